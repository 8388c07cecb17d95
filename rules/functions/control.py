"""Branches, and ops with regions that patterns do not open."""

from __future__ import annotations

import math

from eqopt.egraph import loops
from eqopt.egraph.describe import describe
from eqopt.egraph.substitute import Substitution
from eqopt.egraph.terms import Term, defined, signed, source_of, statements
from eqopt.frontend.attributes import integers_in
from eqopt.frontend.types import bit_width
from eqopt.rules.functions.ranges import trips
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, Values, function

MOST_SPECULATED = 32  # terms
_EXITS = ("scf.yield", "affine.yield", "scf.condition", "scf.reduce")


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
    pending, seen, find = [*firsts, *seconds], set[Term](), context.graph.find
    while pending and len(seen) <= MOST_SPECULATED:
        term = pending.pop()
        if term.kind == "In" and any(find(fact.kids[0]) is find(condition.plain) for fact in term.kids[0].kids):
            return No(lambda: f"{describe(term)} is simplified with the help of the branch")  # noqa: B023
        if term.kind in ("Op", "In") and term.id > condition.plain.id and term not in seen:
            seen.add(term)
            pending += term.plain.kids
    return not pending and not is_affine_test(context, condition)


@function("value -> truth")
def is_affine_test(context: Context, condition: Term) -> bool:
    """It is the condition of an affine.if."""
    return condition.plain.head == "affine.holds"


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
    numbers = integers_in(source.properties.get("case_values") or source.properties.get("cases")) if source else ()
    size = 1 << (bit_width(constant.type) or 0)
    return next((k for k, number in enumerate(numbers, 1) if (number - (signed(constant) or 0)) % size == 0), 0)


def _only_block(op: Term, number: int) -> tuple[Term, list[Term]]:
    """The parameters and statements of a region."""
    regions = list(statements(op.kids[2])) if op.kind == "Do" else []
    blocks = list(statements(regions[number].kids[0])) if 0 <= number < len(regions) else []
    body = list(statements(blocks[0].kids[2])) if len(blocks) == 1 else []
    if not body or body[-1].head not in _EXITS:
        raise NoAnswer(f"region {number} of {describe(op)} is not one plain block")
    return blocks[0].kids[1], body


@function("code count list? -> code")
def inlined(context: Context, op: Term, number: int, arguments: Values = ()) -> Term:
    """The statements of this region of the op, run on the arguments. The op's results are then what it yields."""
    terms, (taken, (*body, exit_)) = context.terms, _only_block(op, number)
    yielded = exit_.kids[1].kids[exit_.head == "scf.condition" :]
    for names, given in ((taken.kids, arguments), (op.kids[3].kids, yielded)):
        if [name.type for name in names] != [value.type for value in given]:
            raise NoAnswer(f"region {number} of {describe(op)} takes or yields other values")
    code = terms.sequence([*body, terms.make("Let", (op.kids[3], terms.list(yielded)))])
    if not arguments:
        return code
    values = dict(zip(taken.kids, arguments, strict=True))
    return Substitution(terms, values, defined(terms.sequence(body))).apply(code)


@function("code count -> list")
def parameters(context: Context, op: Term, number: int) -> Values:
    """The arguments of this region of the op."""
    return _only_block(op, number)[0].kids


def _test(loop: Term) -> Values:
    """The operands of an scf.while's scf.condition."""
    exit_ = _only_block(loop, 0)[1][-1]
    if exit_.head != "scf.condition":
        raise NoAnswer(f"{describe(loop)} has no condition")
    return exit_.kids[1].kids


@function("code -> value")
def while_condition(context: Context, loop: Term) -> Term:
    """The condition of an scf.while."""
    return _test(loop)[0]


@function("code -> value")
def first_test(context: Context, loop: Term) -> Term:
    """The condition of an scf.while, on its inits."""
    return substituted(context, _test(loop)[0], parameters(context, loop, 0), loop.kids[1].kids)


@function("code -> list")
def handed_on(context: Context, loop: Term) -> Values:
    """What the test of an scf.while hands to the body, or at last to the results."""
    return _test(loop)[1:]


@function("code -> list")
def carried_round(context: Context, loop: Term) -> Values:
    """What the body of an scf.while yields. For an argument of the body stands what the test handed it."""
    handed = dict(zip(parameters(context, loop, 1), _test(loop)[1:], strict=True))
    return tuple(handed.get(value, value) for value in _only_block(loop, 1)[1][-1].kids[1].kids)


@function("code -> truth")
def has_results(context: Context, statement: Term) -> bool:
    """The statement has at least one result."""
    return statement.kind in ("Do", "For", "If") and bool(statement.kids[-1].kids)


@function("code -> list")
def axes(context: Context, loop: Term) -> Values:
    """The range of each counter of an scf.parallel or affine.parallel."""
    source = source_of(loop)
    if source is None or loop.head not in ("scf.parallel", "affine.parallel"):
        raise NoAnswer(f"{describe(loop)} is no parallel loop")
    rank, bounds = len(source.regions[0].blocks[0].arguments), loop.kids[1].kids
    if loop.head == "affine.parallel":
        bounds += context.terms.indices(integers_in(source.properties["steps"]))
    return tuple(loops.axes(context.terms, bounds, rank))


@function("list -> count")
def iterations(context: Context, ranges: Values) -> int:
    """The product of the trip counts, where each is a known number."""
    return math.prod(trips(context, range_) for range_ in ranges)


@function("list -> list")
def lowers(context: Context, ranges: Values) -> Values:
    """The lower bound of each range."""
    return tuple(range_.kids[0] for range_ in ranges)


@function("code -> truth")
def no_inline(context: Context, op: Term) -> bool:
    """The op is marked `no_inline`."""
    source = source_of(op)
    return source is not None and "no_inline" in {*source.properties, *source.attributes}
