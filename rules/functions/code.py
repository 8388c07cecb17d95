"""Statements: what they use, and whether their order matters."""

from __future__ import annotations

from collections.abc import Iterable

from eqopt.egraph import loops
from eqopt.egraph.dependence import Conflict, Iteration, Side, conflict
from eqopt.egraph.describe import describe
from eqopt.egraph.formulas import Undecided
from eqopt.egraph.terms import Term, bound_by, defined, mentioned, nested, source_of, statements
from eqopt.frontend.attributes import Attribute
from eqopt.frontend.types import I1
from eqopt.rules.functions.registry import Context, No, Result, Truth, function


def _terms(items: Iterable[Result]) -> list[Term]:
    return [term for item in items for term in (item if isinstance(item, tuple) else (item,)) if isinstance(term, Term)]


def _names(items: Iterable[Result]) -> set[Term]:
    """The given names, and those that the given code defines."""
    return {name for term in _terms(items) for name in ((term,) if term.sort == "Val" else defined(term))}


def top_level(code: Term) -> list[Term]:
    return list(statements(code)) if code.sort == "Seq" else [code]


def side(context: Context, code: Term) -> Side:
    accesses = context.effects.of(code).accesses
    return Side(accesses, defined(code) if accesses else frozenset())


def refusal(found: Conflict | None) -> Truth:
    def at(iteration: Iteration) -> str:
        return f" ({', '.join(f'{describe(name)} = {value}' for name, value in iteration)})" if iteration else ""

    def evidence() -> str:
        assert found is not None
        first, second = describe(found.first.statement), describe(found.second.statement)
        verb = "touch the same cell" if found.exact else "may touch the same memory"
        return f"{first}{at(found.first_at)} and {second}{at(found.second_at)} {verb}"

    return found is None or No(evidence)


@function("code* -> count")
def size(context: Context, *code: Term) -> int:
    """The number of statements, at every depth."""
    return sum(1 for each in code for _ in nested(each))


@function("code -> truth")
def has_loops(context: Context, code: Term) -> bool:
    """One of the statements is a loop."""
    return any(statement.kind == "For" for statement in top_level(code))


@function("any any -> truth")
def same_attributes(context: Context, first: Term, second: Term) -> Truth:
    """The two statements, or the loops of the two counters, have the same discardable attributes, yields included."""
    same = _attributes(first) == _attributes(second)
    return same or No(lambda: f"{describe(first)} and {describe(second)} have different attributes")


def _attributes(term: Term) -> dict[int, dict[str, Attribute]]:
    """Those of the op at 0, then those of each terminator."""
    op = source_of(term)
    ops = [op, *(block.ops[-1] for region in op.regions for block in region.blocks if block.ops)] if op else []
    return {place: each.attributes for place, each in enumerate(ops) if each.attributes}


@function("any* -> truth")
def has_min_max(context: Context, *code: Result) -> bool:
    """A minimum or maximum that depends on the loops around it stands inside."""
    pending = _terms(code)
    seen = set(pending)
    while pending:
        term = pending.pop()
        if term.kind == "In" and term.plain.head in ("affine.min", "affine.max", "arith.minsi", "arith.maxsi"):
            return True
        fresh = [kid for kid in term.kids if kid not in seen and (kid.sort != "Val" or kid.weight > 1)]
        seen.update(fresh)
        pending += fresh
    return False


@function("any any* -> truth")
def unused(context: Context, names: Result, *users: Result) -> Truth:
    """The users mention none of the names. Code in place of the names stands for all that it defines for later code."""
    wanted = {
        name
        for term in _terms([names])
        for name in ([term] if term.sort == "Val" else [n for s in top_level(term) for n in _exported(s)])
    }
    found = next((name for user in _terms(users) if (name := mentioned(user, wanted))), None)
    return found is None or No(lambda: f"{describe(found)} is used")


def _exported(statement: Term) -> list[Term]:
    return list(statement.kids[-1].kids) if statement.kind == "For" else bound_by(statement)


@function("any any* -> truth")
def invariant(context: Context, values: Result, *varying: Result) -> Truth:
    """The values depend on none of these names, nor on any that this code defines, and computing them cannot trap."""
    names = _names(varying)
    for value in _terms([values]):
        if name := mentioned(value, names):
            return No(lambda: f"{describe(value)} depends on {describe(name)}")  # noqa: B023
        if value.traps:
            return No(lambda: f"computing {describe(value)} early could trap")  # noqa: B023
    return True


@function("code any* -> truth")
def bounds_invariant(context: Context, body: Term, *varying: Result) -> Truth:
    """The bounds of the body's loops depend neither on these names nor on the body, other than on loop counters."""
    inner = loops.inner_loops(body)
    names = (_names(varying) | defined(body)) - {loop.kids[0] for loop in inner} if inner else set()
    for loop in inner:
        if name := mentioned(loop.kids[1], names):
            return No(lambda: f"the bounds of {describe(loop)} depend on {describe(name)}")  # noqa: B023
    return True


@function("code* -> truth")
def known_effects(context: Context, *code: Term) -> Truth:
    """The code does nothing but compute, read and write known buffers, and it ends."""
    unknown = next((found for each in code if (found := context.effects.of(each).unknown)), None)
    return unknown is None or No(lambda: f"{describe(unknown)} has unknown effects or may not end")


@function("code code condition? -> truth")
def commute(context: Context, first: Term, second: Term, when: Term | None = None) -> Truth:
    """No cell that one writes is touched by the other, in iterations that meet the condition.

    In the condition `i` is a counter of the first and `i'` one of the second. Unknown ops count as touching
    nothing here, so use it together with `known_effects`.
    """
    if when is not None:
        for loop in (*nested(first), *nested(second)):
            if loop.kind == "For" and not loops.is_steady(loop.kids[1]) and mentioned(when, [loop.kids[0]]):
                raise Undecided(f"the counter of {describe(loop)} may wrap")
    return refusal(conflict(context.effects, side(context, first), side(context, second), when))


@function("-> value")
def earlier_in_body(context: Context) -> Term:
    """In a condition of `commute` on two loops: within the loop's body, the second access comes before the first."""
    return context.terms.op("earlier_in_body", I1)


@function("code code -> code")
def stuck_behind(context: Context, code: Term, obstacle: Term) -> Term:
    """Those statements that cannot move up past the obstacle, since they or earlier ones depend on it."""
    stuck: list[Term] = []
    for statement in top_level(code):
        ahead = context.terms.sequence([*top_level(obstacle), *stuck])
        if not (unused(context, ahead, statement) and commute(context, ahead, statement)):
            stuck.append(statement)
    return context.terms.sequence(stuck)
