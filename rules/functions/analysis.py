"""What the analyses know of a value."""

from __future__ import annotations

from eqopt.egraph.terms import Term, signed
from eqopt.rules.functions.registry import Context, function


@function("integer -> truth")
def nonneg(context: Context, value: Term) -> bool:
    """The value is poison or its sign bit is clear."""
    value = context.graph.find(value).plain
    return value.head == "arith.extui" or (signed(value) is not None and (signed(value) or 0) >= 0)
