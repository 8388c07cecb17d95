"""Constants and their bits, and what always holds of values."""

from __future__ import annotations

from eqopt.egraph import constants
from eqopt.egraph.describe import describe
from eqopt.egraph.formulas import negation
from eqopt.egraph.solver import MOST_DEPTH, Instance, System, value_at
from eqopt.egraph.terms import Term, signed
from eqopt.frontend.types import bit_width
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, Values, function


@function("value -> count")
def width(context: Context, value: Term) -> int:
    """The bits of the value's element type."""
    bits = bit_width(value.type)
    if bits is None:
        raise NoAnswer(f"{value.type} has no width")
    return bits


@function("constant -> count")
def unsigned(context: Context, constant: Term) -> int:
    """The constant as an unsigned number, which does not wrap."""
    return constant.bits[0]


@function("constant -> count")
def signed_(context: Context, constant: Term) -> int:
    """The constant as a signed number, which does not wrap."""
    return signed(constant) or 0


@function("constant -> truth")
def is_pow2(context: Context, constant: Term) -> bool:
    """Exactly one bit is set, the sign bit included."""
    return constant.bits[0].bit_count() == 1


@function("constant -> same")
def log2(context: Context, constant: Term) -> Term:
    """The position of the highest set bit."""
    if not constant.bits[0]:
        raise NoAnswer("0 has no set bit")
    return context.terms.constant((constant.bits[0].bit_length() - 1,), constant.type)


@function("value -> value")
def evaluate(context: Context, tree: Term) -> Term:
    """The constant that a tree of ops over constants computes."""
    result = constants.evaluate(context.terms, tree, context.memo.setdefault("evaluate", {}))
    if result is None:
        raise NoAnswer(f"{describe(tree)} is poison, undefined, or not known exactly")
    return result


@function("condition -> truth")
def always(context: Context, condition: Term) -> Truth:
    """The condition follows from the loops and branches around the value, and those can run."""
    facts = _bearing_on(condition, context.facts)
    # Most claims fail even without wrapping, which is far quicker to see.
    return _follows(condition, facts, wrapping=False) and _follows(condition, facts, wrapping=True)


def _follows(condition: Term, facts: Values, wrapping: bool) -> Truth:
    system = System(index_wraps=wrapping)
    here = Instance(system)
    here.assume(facts)
    claim = here.truth(condition)
    counters = [(fact.kids[0], here.number(fact.kids[0])) for fact in facts if fact.head == "fact.in"]
    sides = [(side, here.number(side)) for side in condition.kids if condition.head.startswith("arith.cmpi")]
    point = system.solve(negation(claim))
    if point is not None:
        shown = {describe(term): value_at(point, number) for term, number in counters + sides if term.kind != "Const"}
        return No(lambda: "it fails where " + ", ".join(f"{name} = {value}" for name, value in shown.items()))
    return wrapping or system.solve() is not None or No(lambda: "the code here cannot run, which proves nothing")


def _bearing_on(condition: Term, facts: Values) -> Values:
    """The facts that share a name with the condition, or with another such fact."""
    names, left = _leaves(condition), {fact: _leaves(fact) for fact in facts}
    while related := [fact for fact, leaves in left.items() if not names.isdisjoint(leaves)]:
        names.update(*[left.pop(fact) for fact in related])
    return tuple(fact for fact in facts if fact not in left)


def _leaves(term: Term) -> set[Term]:
    """As far down as the solver looks."""
    found, level = set(), {term}
    for _ in range(MOST_DEPTH):
        found |= {each for each in level if not each.kids and each.kind != "Const"}
        level = {kid.plain for each in level for kid in each.kids}
    return found | {each for each in level if each.kind != "Const"}
