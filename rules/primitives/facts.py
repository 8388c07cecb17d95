"""What follows from the loops and branches around a value."""

from __future__ import annotations

from eqopt.egraph.solver.formulas import negation, value_at
from eqopt.egraph.solver.system import MOST_DEPTH, Instance, System
from eqopt.egraph.terms import Const, InRange, Term
from eqopt.egraph.terms.describe import describe
from eqopt.rules.primitives.registry import Context, No, Truth, Values, primitive


@primitive("condition -> truth")
def always(context: Context, condition: Term) -> Truth:
    """The condition follows from the loops and branches around the value, and those can run."""
    facts = _bearing_on(condition, context.facts)
    # Most claims fail even without wrapping, which is far quicker to see.
    return _follows(context, condition, facts, wrapping=False) and _follows(context, condition, facts, wrapping=True)


@primitive("list condition -> truth")
def implied(context: Context, facts: Values, condition: Term) -> Truth:
    """The condition follows from these facts, which are taken from some `.facts`."""
    return _follows(context, condition, facts, wrapping=True)


def _follows(context: Context, condition: Term, facts: Values, wrapping: bool) -> Truth:
    context.program.questions += 1
    system = System(index_wraps=wrapping)
    here = Instance(system)
    here.assume(facts)
    claim = here.truth(condition)
    around = [(fact.induction, here.number(fact.induction)) for fact in facts if isinstance(fact, InRange)]
    sides = [(side, here.number(side)) for side in condition.kids if condition.head.startswith("arith.cmpi")]
    point = system.solve(negation(claim))
    if point is not None:
        shown = {
            describe(term): value_at(point, number) for term, number in around + sides if not isinstance(term, Const)
        }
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
        found |= {each for each in level if not each.kids and not isinstance(each, Const)}
        level = {kid.plain for each in level for kid in each.kids}
    return found | {each for each in level if not isinstance(each, Const)}
