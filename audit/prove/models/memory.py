"""Memory as an array of bytes, so that two locations may be one, lie apart, or overlap in part.

A memref's term stands for the view: its buffer, offset, sizes and strides.
"""

from __future__ import annotations

from dataclasses import dataclass

import z3

from eqopt.audit.prove.logic.symbols import Expr, both, implies, negate, pick
from eqopt.audit.prove.logic.theory import BOOL, INT

BYTES, MEMORY = z3.ArraySort(INT, BOOL), z3.ArraySort(INT, INT)
WORLD = z3.DeclareSort("World")  # all else: the trace, which buffers exist, and what other threads may touch
POISON = z3.IntVal(-1)  # as the content of a byte
NOTHING, _SPOILT = z3.K(INT, False), z3.K(INT, POISON)

CELLS = z3.Function("bytes of the memref", INT, BYTES)
_PLACE = z3.Function("element", INT, INT, INT)
_BYTES = z3.Function("bytes of the element", INT, BYTES)
_IN_BOUNDS = z3.Function("in bounds", INT, BOOL)
_ENCODED = z3.Function("encoded", INT, INT, MEMORY)
_DECODED = z3.Function("decoded", INT, MEMORY, INT)
_IS_POISON = z3.Function("decodes as poison", INT, MEMORY, BOOL)
_MAY_READ, _MAY_WRITE = (z3.Function(f"may {verb}", WORLD, INT, BOOL) for verb in ("read", "write"))
_CONTENT_IF, _MEMBER_IF = (z3.If(z3.Bool("if"), *z3.Consts("then else", sort)).decl() for sort in (INT, BOOL))


@dataclass(frozen=True)
class State:
    """`running` says that this point is reached. The rest of a state that has stopped stays as it is."""

    running: Expr
    world: Expr
    memory: Expr

    def then(self, world: Expr = None, memory: Expr = None, returns: Expr = True) -> State:
        """After a step, which is made only if the point is reached."""
        return State(
            both(self.running, returns),
            self.world if world is None else pick(self.running, world, self.world),
            self.memory if memory is None else pick(self.running, memory, self.memory),
        )

    def only_if(self, condition: Expr) -> State:
        return self.then(returns=condition)


def mixed(bytes_: Expr, inside: Expr, outside: Expr) -> Expr:
    """The first memory at these bytes, and the second at the others."""
    return z3.Map(_CONTENT_IF, bytes_, inside, outside)


def within(bytes_: Expr, memory: Expr) -> Expr:
    return mixed(bytes_, memory, _SPOILT)


def apart_from(bytes_: Expr, memory: Expr) -> Expr:
    return mixed(bytes_, _SPOILT, memory)


def union(first: Expr, second: Expr) -> Expr:
    return second if first.eq(NOTHING) else z3.Map(_MEMBER_IF, first, first, second)


def disjoint(first: Expr, second: Expr) -> Expr:
    return z3.Map(_MEMBER_IF, first, second, NOTHING) == NOTHING


@dataclass(frozen=True)
class Location:
    """One element. `subscripts` is a number that stands for the list."""

    memref: Expr
    subscripts: Expr
    is_computed: Expr  # no operand is poison or undefined

    @property
    def place(self) -> Expr:
        return _PLACE(self.memref, self.subscripts)

    @property
    def bytes(self) -> Expr:
        return _BYTES(self.place)

    @property
    def exists(self) -> Expr:
        return both(self.is_computed, _IN_BOUNDS(self.place))

    def allows(self, world: Expr, writing: bool) -> Expr:
        """The buffer is alive, and the access neither races nor writes what is read-only."""
        return both(self.exists, _MAY_READ(world, self.place), *[_MAY_WRITE(world, self.place)] * writing)

    def keeps_rights(self, before: Expr, after: Expr) -> Expr:
        return both(*(self.allows(before, writing) == self.allows(after, writing) for writing in (False, True)))

    def read(self, memory: Expr) -> tuple[Expr, Expr]:
        """The term, and whether it is poison."""
        content = within(self.bytes, memory)
        return _DECODED(self.place, content), _IS_POISON(self.place, content)

    def written(self, memory: Expr, term: Expr, poison: Expr) -> Expr:
        return mixed(self.bytes, pick(poison, _SPOILT, _ENCODED(self.place, term)), memory)

    def holds(self, memory: Expr, term: Expr, poison: Expr) -> Expr:
        """True of the memory that a store of this value leaves."""
        found, is_poison = self.read(memory)
        return both(is_poison == poison, implies(negate(poison), found == term))

    def round_trip(self, memory: Expr, lost: Expr) -> Expr:
        """True for some bytes `lost`: to store what was loaded changes nothing, but may spread poison."""
        return self.written(memory, *self.read(memory)) == apart_from(lost, memory)

    def is_inside(self, byte: Expr) -> Expr:
        """True of every byte."""
        return implies(both(self.exists, self.bytes[byte]), CELLS(self.memref)[byte])
