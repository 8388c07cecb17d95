"""Basic blocks."""

from __future__ import annotations

from eqopt.egraph.describe import describe
from eqopt.egraph.formulas import Undecided
from eqopt.egraph.terms import Term
from eqopt.rules.functions.registry import Context, No, Truth, primitive


@primitive("value* -> truth")
def self_contained(context: Context, *labels: Term) -> Truth:
    """No result or argument of these blocks is used in another."""
    used = context.program.used_outside
    if any(label.id >= context.program.encoded for label in labels):
        raise Undecided("the uses in a copy of a block are not known until the next round")
    label = next((label for label in labels if label in used), None)
    return label is None or No(lambda: f"%{used[label].name or '_'} of {describe(label)} is used in another block")


@primitive("value value -> truth")
def only_passed(context: Context, parameter: Term, value: Term) -> Truth:
    """Every branch to the parameter's block passes this value for it, or the parameter itself."""
    find = context.graph.find
    incoming = context.program.incoming.get(parameter, [parameter])
    other = next((each for each in incoming if find(each) is not find(value)), None)
    return other is None or No(lambda: f"another branch passes {describe(other)}")


@primitive("value -> count")
def entries(context: Context, label: Term) -> int:
    """How many edges lead to the block."""
    return context.program.entries[label]
