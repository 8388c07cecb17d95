"""The items of a list of any length, one position at a time."""

from __future__ import annotations

from collections.abc import Sequence

import z3

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.solve import Point, at
from eqopt.audit.prove.logic.symbols import Expr, Many, Symbol, Unmodelled, Value, both, either, equal, lifted, negate
from eqopt.audit.prove.logic.theory import Theory


def moved(value: Value, point: Point) -> Value:
    """With these terms for variables and indices."""
    term, type_, poison, traps = (at(point, each) for each in (value.term, value.type, value.poison, value.traps))
    return Value(term, type_, poison, traps, {name: at(point, occurs) for name, occurs in value.mentions.items()})


def nth(theory: Theory, items: Sequence[Symbol], position: Expr) -> Value:
    """Of a list that is not empty, and whose runs have no holes. It means nothing past the end."""
    first, *rest = items
    if not isinstance(first.item if isinstance(first, Many) else first, Value):
        raise Unmodelled("the prover cannot follow the items of this list")
    value = moved(first.item, ((first.index, lifted(position)),)) if isinstance(first, Many) else first
    if not rest:
        return value
    size = first.length if isinstance(first, Many) else 1
    return arithmetic.merge(theory, position < size, value, nth(theory, rest, z3.simplify(position - size)))


def position_in(items: Sequence[Symbol], value: Value) -> Expr:
    """Where the value stands among the names that a statement binds, or None if it is none of them."""
    start = lifted(0)
    for each in items:
        if each is value:
            return z3.simplify(start)
        if isinstance(each, Many) and each.name and value.term.decl().eq(each.item.term.decl()):
            found = moved(each.item, ((each.index, value.term.arg(0)),))
            if found.term.eq(value.term) and found.poison.eq(value.poison) and found.traps.eq(value.traps):
                return z3.simplify(start + value.term.arg(0))
        start += each.length if isinstance(each, Many) else 1
    return None


def refines(new: Value, old: Value) -> Expr:
    return either(old.poison, both(negate(new.poison), equal(old.term, new.term)))


def alike(one: Value, other: Value) -> Expr:
    return both(refines(one, other), refines(other, one))
