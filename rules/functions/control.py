"""Branches, and ops with regions that patterns do not open."""

from __future__ import annotations

from eqopt.egraph.describe import describe
from eqopt.egraph.substitute import Substitution
from eqopt.egraph.terms import Term, signed, source_of, statements
from eqopt.frontend.attributes import DenseArrayAttr, DenseAttr
from eqopt.frontend.types import bit_width
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, Values, function

MOST_SPECULATED = 32  # terms


@function("value value -> truth")
def identical(context: Context, first: Term, second: Term) -> Truth:
    """The two are one value, whatever loops and branches they stand in."""
    same = context.graph.find(first) is context.graph.find(second)
    return same or No(lambda: f"{describe(first)} is not {describe(second)}")


@function("value list list -> list")
def selects(context: Context, condition: Term, firsts: Values, seconds: Values) -> Values:
    """For each pair, the first value if the condition holds and else the second."""
    pairs = zip(firsts, seconds, strict=False)
    return tuple(a if a is b else context.terms.op("arith.select", a.type, condition, a, b) for a, b in pairs)


@function("value list list -> truth")
def cheap_to_select(context: Context, condition: Term, firsts: Values, seconds: Values) -> Truth:
    """The condition is a plain bit, and the values take few ops after it, none of which leans on the branch."""
    pending, seen = [*firsts, *seconds], set[Term]()
    while pending and len(seen) <= MOST_SPECULATED:
        term = pending.pop()
        if term.kind == "In" and any(fact.kids[0] is condition.plain for fact in term.kids[0].kids):
            return No(lambda: f"{describe(term)} is simplified with the help of the branch")  # noqa: B023
        if term.kind in ("Op", "In") and term.id > condition.plain.id and term not in seen:
            seen.add(term)
            pending += term.plain.kids
    return not pending and condition.plain.head != "affine.holds"


@function("value list list -> value")
def substituted(context: Context, value: Term, names: Values, values: Values) -> Term:
    """The value with these values in place of these names."""
    return Substitution(context.terms, dict(zip(names, values, strict=False))).apply(value)


@function("value -> count")
def entries(context: Context, label: Term) -> int:
    """How many edges lead to the block."""
    return context.program.entries[label]


@function("code constant -> count")
def case_of(context: Context, switch: Term, constant: Term) -> int:
    """Which way a cf.switch or scf.index_switch goes on this constant: 0 for the default, then 1 and up."""
    source = source_of(switch)
    cases = source and (source.properties.get("case_values") or source.properties.get("cases"))
    numbers = cases.values if isinstance(cases, DenseArrayAttr) else cases.bits if isinstance(cases, DenseAttr) else ()
    size = 1 << (bit_width(constant.type) or 0)
    return next((k for k, number in enumerate(numbers, 1) if (number - (signed(constant) or 0)) % size == 0), 0)


@function("code count -> code")
def inlined(context: Context, op: Term, number: int) -> Term:
    """The statements of this region of the op, after which the op's results are what the region yields."""
    terms, regions = context.terms, list(statements(op.kids[2])) if op.kind == "Do" else []
    blocks = list(statements(regions[number].kids[0])) if 0 <= number < len(regions) else []
    body = list(statements(blocks[0].kids[2])) if len(blocks) == 1 and not blocks[0].kids[1].kids else []
    if not body or body[-1].head != "scf.yield":
        raise NoAnswer(f"region {number} of {describe(op)} is not one plain block")
    return terms.sequence([*body[:-1], terms.make("Let", (op.kids[3], body[-1].kids[1]))])


@function("code -> truth")
def no_inline(context: Context, op: Term) -> bool:
    """The op is marked `no_inline`."""
    source = source_of(op)
    return source is not None and "no_inline" in {*source.properties, *source.attributes}
