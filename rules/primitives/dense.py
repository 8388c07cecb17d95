"""Ops on constant tensors and vectors."""

from __future__ import annotations

from eqopt.egraph.analysis.dense import Folder
from eqopt.egraph.terms import Term
from eqopt.egraph.terms.describe import describe
from eqopt.rules.primitives.registry import Context, NoAnswer, primitive


@primitive("value -> value")
def evaluate_dense(context: Context, op: Term) -> Term:
    """The constant that an op on constant tensors or vectors gives. It has at most 256 elements, or as many as they."""
    memo = context.memo.setdefault("evaluate_dense", {})
    if not memo:
        memo[Folder] = Folder(context.program)
    found: Term | None = memo[Folder].constant(op)
    if found is None:
        raise NoAnswer(f"{describe(op, 1)} is no constant, or too large a one")
    return found
