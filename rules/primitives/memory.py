"""What code does to memory, and whether its order matters."""

from __future__ import annotations

from eqopt.egraph.analysis.dependence import Conflict, Iteration, Side, conflict
from eqopt.egraph.solver.formulas import Undecided
from eqopt.egraph.terms import For, MemoryAccess, NameSet, Term, loops, mentioned, nested
from eqopt.egraph.terms.describe import describe
from eqopt.frontend.ir.types import I1
from eqopt.rules.primitives.code import names_in
from eqopt.rules.primitives.registry import Context, No, NoAnswer, Truth, primitive


def _side(context: Context, code: Term) -> Side:
    sides: dict[Term, Side] = context.memo.setdefault("sides", {})
    if code not in sides:
        accesses = context.effects.of(code).accesses
        sides[code] = Side(context.effects, accesses, context.once(names_in, code) if accesses else NameSet())
    return sides[code]


def _refusal(found: Conflict | None) -> Truth:
    def at(iteration: Iteration) -> str:
        return f" ({', '.join(f'{describe(name)} = {value}' for name, value in iteration)})" if iteration else ""

    def evidence() -> str:
        assert found is not None
        first, second = describe(found.first.statement), describe(found.second.statement)
        verb = "touch the same element" if found.exact else "may touch the same memory"
        return f"{first}{at(found.first_at)} and {second}{at(found.second_at)} {verb}"

    return found is None or No(evidence)


@primitive("code* -> truth")
def known_effects(context: Context, *code: Term) -> Truth:
    """The code does nothing but compute, read and write known buffers, waits for no other thread, and ends."""
    unknown = next((found for each in code if (found := context.effects.of(each).unknown)), None)
    return unknown is None or No(lambda: f"{describe(unknown)} has unknown effects or may not end")


@primitive("code code condition? -> truth")
def commute(context: Context, first: Term, second: Term, when: Term | None = None) -> Truth:
    """No known access of one touches a location that the other writes, in iterations that meet the condition."""
    if when is not None:
        for loop in (*nested(first), *nested(second)):
            if isinstance(loop, For) and not loops.is_steady(loop.range) and mentioned(when, [loop.induction]):
                raise Undecided(f"the induction variable of {describe(loop)} may wrap")
    return _refusal(conflict(context.effects, _side(context, first), _side(context, second), when))


@primitive("-> value")
def earlier_in_body(context: Context) -> Term:
    """In a condition of `commute` on two loops: within the loop's body, the second access comes before the first."""
    return context.terms.op("earlier_in_body", I1)


def _spares(context: Context, code: Term, access: Term, writes: bool) -> Truth:
    if not isinstance(access, MemoryAccess):
        raise NoAnswer(f"{describe(access)} is neither a load nor a store")
    (location,) = context.effects.of(access).accesses
    unknown = context.effects.of(code).unknown
    if unknown is not None and not context.effects.is_thread_local(location.storage):
        return No(lambda: f"{describe(unknown)} has unknown effects")
    theirs = _side(context, code)
    ours = Side(context.effects, [location], theirs.local)  # within a loop its own subscripts vary too
    return _refusal(conflict(context.effects, theirs, ours, None, lambda other, _: other == writes))


@primitive("code code -> truth")
def never_writes(context: Context, code: Term, access: Term) -> Truth:
    """The code cannot write the location of this load or store."""
    return _spares(context, code, access, writes=True)


@primitive("code code -> truth")
def never_reads(context: Context, code: Term, access: Term) -> Truth:
    """The code cannot read the location of this load or store."""
    return _spares(context, code, access, writes=False)
