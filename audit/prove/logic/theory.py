"""The unknowns of one proof, and all that is known of them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import z3

from eqopt.audit.prove.logic.symbols import (
    FALSE,
    INDEX,
    TRUE,
    Expr,
    Many,
    Name,
    NameOf,
    Opaque,
    Range,
    Symbol,
    TypeOf,
    Value,
    both,
    either,
    equal,
    implies,
    lifted,
    pick,
)

T = TypeVar("T")
INT, BOOL = z3.IntSort(), z3.BoolSort()
_POWER = z3.Function("2^", INT, INT)


DIVISIONS = (z3.Z3_OP_IDIV, z3.Z3_OP_MOD)


class Shape(NamedTuple):
    """Of a term of Z3."""

    term: Expr
    id: int
    kind: int
    children: list[Expr]
    parts: list[Shape]  # those of the children
    variables: frozenset[int]  # the ids of its constants
    functions: frozenset[int]  # and of its unknown functions
    has_choice: bool  # between numbers
    multiplies: bool  # or divides, by an unknown


@dataclass
class Theory:
    """A fact holds whatever the values of the names' variables and of the indices in it."""

    facts: list[Expr] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)
    # The indices of lists and the numbers of copies, each with the terms at which facts about it are worth stating.
    indices: dict[Expr, list[Expr]] = field(default_factory=dict)
    # Indices, each with a position at which an item is known to exist. Those in `varying` depend on the iteration.
    witnesses: list[tuple[Expr, Expr]] = field(default_factory=list)
    varying: list[tuple[Expr, Expr]] = field(default_factory=list)
    records: dict[str, list[tuple[Symbol, ...]]] = field(default_factory=dict)  # by function: its answer and arguments
    axioms: set[str] = field(default_factory=set)  # those that were used
    ignored: dict[str, None] = field(default_factory=dict)  # why something was taken to be arbitrary
    pivots: dict[Expr, None] = field(default_factory=dict)  # answers on which much depends, so worth a split
    factors: list[Expr] = field(default_factory=list)  # the steps of the match's loops
    made: int = 0
    _memo: dict[Hashable, tuple[object, Symbol]] = field(default_factory=dict)
    _shapes: dict[int, Shape] = field(default_factory=dict)

    def know(self, *facts: Expr) -> None:
        self.facts += [fact for fact in facts if not z3.is_true(fact)]

    def once(self, key: Symbol, make: Callable[[], T]) -> T:
        """Equal keys stand for one term or answer of the optimizer's, so they must give one symbol."""
        hashable = _hashable(key)
        if hashable not in self._memo:
            self._memo[hashable] = key, make()  # the key keeps Z3's numbers in use
        found: T = self._memo[hashable][1]
        return found

    def fresh(self, label: str, sort: Expr = INT, arguments: Sequence[Expr] = ()) -> Expr:
        """An unknown, or an unknown function of the arguments."""
        self.made += 1
        return z3.Function(f"{label}!{self.made}", *[each.sort() for each in arguments], sort)(*arguments)

    def static(self, label: str, sort: Expr, *about: Symbol) -> Expr:
        """Something that the optimizer finds out about terms: the same in every iteration, but not for every index."""
        return self.once((label, about), lambda: self.fresh(label, sort, self.ordered(self.indices_in(about))))

    def answer(self, label: str, about: Symbol, promise: Callable[[], Expr]) -> Expr:
        """An analysis says yes only if the promise holds, and may say no for no reason."""

        def ask() -> Expr:
            found = self.static(label, BOOL, about)
            self.know(implies(found, promise()))
            return found

        return self.once(("answer", label, about), ask)

    def name(self, label: str) -> Name:
        self.names.append(Name(label, self.fresh(label)))
        return self.names[-1]

    def index(self, label: str) -> Expr:
        index = self.fresh(label)
        self.indices[index] = []
        return index

    def ordered(self, indices: Iterable[Expr]) -> list[Expr]:
        return sorted(indices, key=str)

    def shape(self, term: Expr) -> Shape:
        """Z3's own accessors are slow."""
        if (known := self._shapes.get(number := term.get_id())) is None:
            kind, children = term.decl().kind(), term.children()
            parts = [self.shape(child) for child in children]
            own = [number] if not parts and kind == z3.Z3_OP_UNINTERPRETED else []
            has_choice = any(part.has_choice for part in parts) or (kind == z3.Z3_OP_ITE and z3.is_int(term))
            unknowns = [part.kind != z3.Z3_OP_ANUM for part in parts]
            multiplies = sum(unknowns) > 1 if kind == z3.Z3_OP_MUL else kind in DIVISIONS and unknowns[1]
            multiplies = multiplies or any(part.multiplies for part in parts)
            variables = frozenset(own).union(*(part.variables for part in parts))
            called = [term.decl().get_id()] if parts and kind == z3.Z3_OP_UNINTERPRETED else []
            functions = frozenset(called).union(*(part.functions for part in parts)) - {_POWER.get_id()}
            known = Shape(term, number, kind, children, parts, variables, functions, has_choice, multiplies)
            self._shapes[number] = known
        return known

    def variables_in(self, term: Expr) -> frozenset[int]:
        return self.shape(term).variables

    def multiplies(self, term: Expr) -> bool:
        return self.shape(term).multiplies

    def indices_in(self, symbol: Symbol) -> frozenset[Expr]:
        if isinstance(symbol, Value | Opaque):
            return symbol.indices
        if isinstance(symbol, tuple | list):
            return frozenset().union(*map(self.indices_in, symbol))
        if isinstance(symbol, Many):
            return self.indices_in((symbol.member, symbol.item, symbol.length, symbol.call)) - {symbol.index}
        if isinstance(symbol, Range):
            return self.indices_in((*symbol.bounds, symbol.unsigned))
        if isinstance(symbol, TypeOf | NameOf):
            return self.indices_in(symbol.term if isinstance(symbol, TypeOf) else symbol.subject)
        if z3.is_expr(symbol):
            inside = self.variables_in(symbol) if self.indices else ()
            return frozenset(index for index in self.indices if index.get_id() in inside)
        # Code may hold any index.
        return frozenset(self.indices) if hasattr(symbol, "statements") and symbol.is_built else frozenset()

    def power_of_two(self, exponent: Expr) -> Expr:
        """Exact at the exponents that tell types apart."""
        exponent = z3.simplify(lifted(exponent))
        if z3.is_int_value(exponent) and 0 <= exponent.as_long() < 1 << 14:
            return z3.IntVal(1 << exponent.as_long())

        def declare() -> Expr:
            power = _POWER(exponent)
            self.know(power >= 1)
            for k in (0, 1, 7, 31, 63):
                self.know(implies(exponent == k, power == 1 << k), implies(exponent > k, power >= 2 << k))
                self.know(implies(both(exponent >= 0, exponent < k), 2 * power <= 1 << k))
            return power

        return self.once(("power", exponent), declare)

    def width(self, type_: Expr) -> Expr:
        return z3.simplify(pick(equal(type_, INDEX), 64, type_))

    def half(self, type_: Expr) -> Expr:
        return self.power_of_two(self.width(type_) - 1)

    def fits(self, term: Expr, type_: Expr) -> Expr:
        return both(-self.half(type_) <= term, term < self.half(type_))

    def mentions(self, label: str, scope: Iterable[Name], indices: Sequence[Expr] = ()) -> dict[Name, Expr]:
        """Of something that may use any of these names."""
        found = {name: self.fresh(f"{label} uses {name.label}", BOOL, indices) for name in scope}
        for name, flag in found.items():
            name.flags.append(flag)
        return found

    def unknown(self, label: str, type_: Expr | None, scope: Iterable[Name], indices: frozenset[Expr]) -> Value:
        """Any value that could be computed from these names."""
        fixed = self.ordered(indices)
        mentions = self.mentions(label, scope, fixed)
        arguments = fixed + [pick(occurs, name.variable, 0) for name, occurs in mentions.items()]
        type_ = self.fresh(f"type of {label}", INT, fixed) if type_ is None else type_
        term = self.fresh(label, INT, arguments)
        if not indices:
            self.know(either(type_ <= 0, self.fits(term, type_)))
        poison, traps = (self.fresh(f"{label} {word}", BOOL, arguments) for word in ("is poison", "traps"))
        return Value(term, type_, poison, traps, mentions, indices)

    def unknown_list(self, label: str, scope: Iterable[Name], length: Expr | None = None) -> Many:
        index, length = self.index(f"{label} at"), self.length(label) if length is None else length
        item = self.unknown(label, None, scope, frozenset([index]))
        mentions = self.mentions(label, item.mentions)
        for name, occurs in item.mentions.items():
            self.know(implies(both(index >= 0, index < length, occurs), mentions[name]))
        return Many(index, both(index >= 0, index < length), item, length, mentions)

    def names_list(self, label: str, length: Expr | None = None) -> Many:
        """The carried values or the results of a statement."""
        name, index, length = (
            self.name(label),
            self.index(f"{label} at"),
            self.length(label) if length is None else length,
        )
        term, poison = self.fresh(label, INT, [index, name.variable]), self.fresh(label, BOOL, [index, name.variable])
        item = Value(
            term, self.fresh(f"type of {label}", INT, [index]), poison, FALSE, {name: TRUE}, frozenset([index])
        )
        return Many(index, both(index >= 0, index < length), item, length, {name: TRUE}, name)

    def length(self, label: str) -> Expr:
        length = self.fresh(f"length of {label}")
        self.know(length >= 0)
        return length


def _hashable(key: Symbol) -> Hashable:
    if isinstance(key, tuple | list):
        return tuple(map(_hashable, key))
    if isinstance(key, Range):
        return "range", *key.bounds, _hashable(key.unsigned)
    if isinstance(key, TypeOf):
        return "type", _hashable(key.term)
    return ("z3", key.get_id()) if z3.is_expr(key) else key
