"""What the expressions of a rule stand for when the program is unknown.

A count is an int or a Z3 integer, a truth a bool or a Z3 condition, a text a str, and a list a tuple in which a `Many`
stands for any number of items. Both are settled when the rule fires. A `Value` is settled only when the program runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import z3

Expr = Any  # of Z3
Symbol = Any  # any of the above
TRUE, FALSE = z3.BoolVal(True), z3.BoolVal(False)
# A type is a number: an integer type is its width, and any other but `index` is negative.
INDEX, I1 = z3.IntVal(0), z3.IntVal(1)


class Unmodelled(Exception):
    """The prover cannot stand for this. The message says what."""


class Inapplicable(Exception):
    """The rule does not apply in the case at hand."""


@dataclass(eq=False)
class Name:
    """What is bound: an induction variable, a list of carried values or results, or all that some code defines.

    `variable` is the value of an induction variable. For the others it tells one binding from another.
    """

    label: str
    variable: Expr
    domain: Expr = None  # of an induction variable: its bounds, and those of the loops around it
    flags: list[Expr] = field(default_factory=list)  # the unknowns that say whether something mentions it
    # If the code that defines it is split: the names of the parts, each with a flag of its own for each of these.
    parts: list[tuple[Name, list[Expr]]] = field(default_factory=list)


Mentions = Mapping[Name, Expr]  # whether each name occurs in a term


@dataclass(eq=False)
class Value:
    """`term` is a signed integer, or a number that stands for a value of another type. True is -1."""

    term: Expr
    type: Expr
    poison: Expr = FALSE
    traps: Expr = FALSE  # computing it is undefined behaviour
    mentions: Mentions = field(default_factory=dict)
    indices: frozenset[Expr] = frozenset()  # see `Theory.static`
    name: Name | None = None  # if it is one

    @property
    def bad(self) -> Expr:
        return either(self.poison, self.traps)


@dataclass(frozen=True, eq=False)
class Range:
    lower: Value
    upper: Value
    step: Value
    unsigned: Expr = FALSE

    @property
    def bounds(self) -> tuple[Value, Value, Value]:
        return self.lower, self.upper, self.step


@dataclass(eq=False)
class Many:
    """Any number of items: one `item` for each value of `index` at which `member` holds."""

    index: Expr
    member: Expr
    item: Symbol
    length: Expr
    mentions: Mentions = field(default_factory=dict)
    name: Name | None = None  # if the items are the names that a statement binds
    call: tuple[Symbol, ...] = ()  # the function that gave it and its arguments, if only an axiom tells of it


@dataclass(frozen=True, eq=False)
class TypeOf:
    term: Expr


@dataclass(frozen=True, eq=False)
class NameOf:
    """The text that `name_of` gives."""

    subject: Symbol


@dataclass(eq=False)
class Opaque:
    """What the prover cannot follow. Where a value is needed, it is any value."""

    reason: str
    indices: frozenset[Expr] = frozenset()
    makes_names: bool = True  # whether it may hold a name that the match does not know


def _joined(conditions: Sequence[Expr], neutral: Expr, decisive: Expr, make: Callable[..., Expr]) -> Expr:
    """Z3's own `And`, `Or` and `is_true` check their arguments, which is slow."""
    kept = [each for each in map(lifted, conditions) if each.ast.value != neutral.ast.value]
    if any(each.ast.value == decisive.ast.value for each in kept):
        return decisive
    if len(kept) < 2:
        return kept[0] if kept else neutral
    return z3.BoolRef(make(neutral.ctx_ref(), len(kept), (z3.Ast * len(kept))(*(each.ast for each in kept))))


def both(*conditions: Expr) -> Expr:
    return _joined(conditions, TRUE, FALSE, z3.Z3_mk_and)


def either(*conditions: Expr) -> Expr:
    return _joined(conditions, FALSE, TRUE, z3.Z3_mk_or)


def negate(condition: Expr) -> Expr:
    if (condition := lifted(condition)).ast.value in (TRUE.ast.value, FALSE.ast.value):
        return lifted(condition.ast.value == FALSE.ast.value)
    return z3.BoolRef(z3.Z3_mk_not(condition.ctx_ref(), condition.ast))


def implies(condition: Expr, *consequences: Expr) -> Expr:
    return either(negate(condition), both(*consequences))


def pick(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    then, otherwise = lifted(then), lifted(otherwise)
    if then.eq(otherwise) or z3.is_true(condition):
        return then
    return otherwise if z3.is_false(condition) else z3.If(condition, then, otherwise)


def equal(left: Expr, right: Expr) -> Expr:
    left, right = lifted(left), lifted(right)
    if z3.is_int_value(left) and z3.is_int_value(right):
        return lifted(left.eq(right))
    return TRUE if left.eq(right) else left == right


def lifted(constant: Expr) -> Expr:
    if isinstance(constant, bool):
        return TRUE if constant else FALSE
    return z3.IntVal(constant) if isinstance(constant, int) else constant


def is_count(symbol: Symbol) -> bool:
    return type(symbol) is int or z3.is_int(symbol)


def is_truth(symbol: Symbol) -> bool:
    return isinstance(symbol, bool) or z3.is_bool(symbol)


def united(mentions: Iterable[Mentions]) -> dict[Name, Expr]:
    found: dict[Name, Expr] = {}
    for each in mentions:
        for name, occurs in each.items():
            found[name] = either(found[name], occurs) if name in found else occurs
    return found


def with_parts(mentions: Mentions) -> dict[Name, Expr]:
    """Also whether each part is mentioned, of a name that has parts."""
    found = dict(mentions)
    for name, occurs in mentions.items():
        for part, flags in name.parts:
            found[part] = either(found.get(part, FALSE), z3.substitute(occurs, *zip(name.flags, flags, strict=False)))
    return found


def needed(mentions: Mentions) -> dict[Name, Expr]:
    """With the parts of a name in its place."""
    return {name: occurs for name, occurs in with_parts(mentions).items() if not name.parts}


def rebuilt(term: Expr, children: Sequence[Expr]) -> Expr:
    """With other children of the same sorts. This is several times as quick as to apply the term's function."""
    array = (z3.Ast * len(children))(*[child.ast for child in children])
    made = z3.Z3_update_term(term.ctx_ref(), term.ast, len(children), array)
    return (z3.BoolRef if isinstance(term, z3.BoolRef) else z3.ArithRef)(made, term.ctx)
