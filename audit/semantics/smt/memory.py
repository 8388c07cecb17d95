"""Symbolic buffers."""

from __future__ import annotations

from dataclasses import dataclass

import z3

from eqopt.audit.semantics.engine import Datum, Number
from eqopt.audit.semantics.smt.data import WORD, Domain, word
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, Term, both, negate, pick, refines
from eqopt.frontend.ir.types import Type
from eqopt.frontend.semantics.meaning import POISON, NoMeaning

MOST_STORES = 2048  # in one chain of array writes


class Contents:
    """An array of scalars. Writes to constant addresses wait in a dict, so static code never meets array theory."""

    def __init__(self, domain: Domain, type_: Type, name: str | None) -> None:
        """With a name it starts with anything but poison, and otherwise unwritten."""
        self.domain, self.type = domain, type_
        sort = domain.sort(type_)
        self.initial = z3.Array(name, WORD, sort) if name else z3.K(WORD, domain.term(0, type_).value)
        self.values = self.initial
        self.poison: Expr = FALSE if name else TRUE  # of every element, until an array is needed
        self.pending: dict[int, Datum] = {}

    def _poison_array(self) -> Expr:
        return z3.K(WORD, self.poison) if self.poison is TRUE or self.poison is FALSE else self.poison

    def _put(self, address: Expr, term: Term) -> None:
        self.values = z3.Store(self.values, address, term.value)
        if term.poison is not self.poison:
            self.poison = z3.Store(self._poison_array(), address, term.poison)

    def _flush(self) -> None:
        if len(self.pending) > MOST_STORES:
            raise NoMeaning(f"a buffer with over {MOST_STORES} known elements is accessed at an unknown place")
        for address, datum in sorted(self.pending.items()):
            self._put(word(address), self.domain.term(datum, self.type))
        self.pending = {}

    def read(self, address: Number) -> Datum:
        if not isinstance(address, int):
            self._flush()
        elif address in self.pending:
            return self.pending[address]
        if self.poison is TRUE:
            return POISON
        return Term(self.values[word(address)], FALSE if self.poison is FALSE else self.poison[word(address)])

    def write(self, guard: Expr, address: Number, datum: Datum) -> None:
        if guard is not TRUE:
            datum = self.domain.merge(guard, datum, self.read(address), self.type)
        if isinstance(address, int):
            self.pending[address] = datum
        else:
            self._flush()
            self._put(address, self.domain.term(datum, self.type))

    def arrays(self) -> list[Expr]:
        self._flush()
        return [self.values, self._poison_array()]

    def overwrite(self, guard: Expr, name: str, world: Expr) -> None:
        """Gives every scalar a value that depends on the state of the outside world."""
        values, poison = (z3.Function(f"{name} {old.sort()}", WORD, old.sort())(world) for old in self.arrays())
        self.values = pick(guard, values, self.values)
        if self.poison is not FALSE:
            self.poison = pick(guard, poison, self._poison_array())

    def refined_by(self, other: Contents) -> Expr:
        """To be negated: it may hold a free address."""
        untouched = self.values is self.initial and other.values is other.initial
        places = sorted(self.pending | other.pending) if untouched else [z3.FreshConst(WORD)]
        pairs = [[self.domain.term(contents.read(place), self.type) for contents in (self, other)] for place in places]
        return both(*(refines(*pair) for pair in pairs))


@dataclass(eq=False)
class Buffer:
    element: Type
    contents: Contents  # one scalar for each lane of each element
    kind: str  # "heap", "stack", "caller" or "constant"
    name: str | None = None  # of the caller's memory
    live: Expr = TRUE
    alignment: int = 1  # in bytes, as the op that made it promises
    written: Expr = FALSE  # by the program itself

    def kill(self, guard: Expr) -> None:
        self.live = both(self.live, negate(guard))
