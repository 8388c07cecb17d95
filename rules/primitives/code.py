"""Statements: their parts, and the names that they use."""

from __future__ import annotations

from collections.abc import Iterable

from eqopt.egraph.terms import (
    For,
    Let,
    Name,
    NameSet,
    Term,
    bound_by,
    defined,
    mentioned,
    nested,
    source_of,
    statements,
)
from eqopt.egraph.terms.describe import describe
from eqopt.frontend.ir.attributes import Attribute
from eqopt.rules.primitives.ops import name_of
from eqopt.rules.primitives.registry import Context, No, NoAnswer, Result, Truth, Values, flat, primitive


def top_level(code: Term) -> list[Term]:
    return list(statements(code)) if code.sort == "Seq" else [code]


def _named(context: Context, found: Iterable[Term], names: tuple[str, ...]) -> Values:
    return tuple([each for each in found if name_of(context, each) in names] if names else found)


@primitive("code text* -> list")
def statements_(context: Context, code: Term, *names: str) -> Values:
    """The statements, less those in inner loops and branches; only those with one of the names, if any is given."""
    return _named(context, top_level(code), names)


@primitive("code text* -> list")
def nested_(context: Context, code: Term, *names: str) -> Values:
    """As `statements`, at every depth, outermost first."""
    return _named(context, nested(code), names)


@primitive("any* -> list")
def loop_values(context: Context, *users: Result) -> Values:
    """The ops that these statements and values use, however deep, and that are computed inside some loop."""
    pending, seen = flat(users), dict[Term, None]()
    while pending:
        term = pending.pop()
        if term not in seen and (term.sort != "Val" or (term.weight > 1 and not isinstance(term, Name))):
            seen[term] = None
            pending += term.plain.kids
    return tuple(term for term in seen if term.sort == "Val")


@primitive("code list list -> code")
def replaced(context: Context, code: Term, old: Values, new: Values) -> Term:
    """The code with each statement of the first list, at any depth, replaced by its code in the second."""
    terms, changes = context.terms, dict(zip(old, map(top_level, new), strict=True))

    def statement(term: Term) -> Term:
        return terms.like(term, tuple([sequence(kid) if kid.sort == "Seq" else kid for kid in term.kids]))

    def sequence(term: Term) -> Term:
        parts = [changes[each] if each in changes else [statement(each)] for each in top_level(term)]
        return terms.sequence([each for part in parts for each in part])

    return sequence(code)


@primitive("list list -> code")
def defining(context: Context, names: Values, values: Values) -> Term:
    """A statement that gives these names these values, in place of the one that defined them."""
    if [name.type for name in names if isinstance(name, Name)] != [value.type for value in values]:
        raise NoAnswer("the values do not have the types of the names")
    return context.terms.new(Let, results=names, values=values)


@primitive("any any* -> truth")
def unused(context: Context, names: Result, *users: Result) -> Truth:
    """The users mention none of the names. Code in place of the names stands for all that it defines for later code."""
    wanted = NameSet(
        name
        for term in flat([names])
        for name in ([term] if term.sort == "Val" else [n for s in top_level(term) for n in _exported(s)])
    )
    found = next((name for user in flat(users) if (name := mentioned(user, wanted))), None)
    return found is None or No(lambda: f"{describe(found)} is used")


def _exported(statement: Term) -> Iterable[Term]:
    return statement.results if isinstance(statement, For) else bound_by(statement)


def names_in(owner: Result) -> NameSet:
    """These names, and those that this code defines."""
    return NameSet(name for term in flat([owner]) for name in ((term,) if term.sort == "Val" else defined(term)))


@primitive("any any* -> truth")
def invariant(context: Context, values: Result, *varying: Result) -> Truth:
    """The values depend on none of these names, nor on any that this code defines, and computing them cannot trap."""
    scopes = [context.once(names_in, each) for each in varying]
    for value in flat([values]):
        if name := next(filter(None, (mentioned(value, names) for names in scopes)), None):
            return No(lambda: f"{describe(value)} depends on {describe(name)}")  # noqa: B023
        if value.traps:
            return No(lambda: f"computing {describe(value)} early could trap")  # noqa: B023
    return True


@primitive("any any -> truth")
def same_attributes(context: Context, first: Term, second: Term) -> Truth:
    """The two statements, or the loops of two induction variables, have equal discardable attributes, yields too."""
    same = _attributes(first) == _attributes(second)
    return same or No(lambda: f"{describe(first)} and {describe(second)} have different attributes")


def _attributes(term: Term) -> dict[int, dict[str, Attribute]]:
    """Those of the op at 0, then those of each terminator."""
    op = source_of(term)
    ops = [op, *(block.ops[-1] for region in op.regions for block in region.blocks if block.ops)] if op else []
    return {place: each.attributes for place, each in enumerate(ops) if each.attributes}
