"""A program under change, and the places in it that a change can take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeVar

from eqopt.audit.fuzz.shrink.draft import Draft
from eqopt.frontend.interfaces import FOR, FUNCTION, LOAD, RETURN, STORE
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import MemRefType

T = TypeVar("T")
ACCESSES = {*LOAD, *STORE, "vector.load", "vector.store"}


class NoPlace(Exception):
    """The program has nothing that this change applies to."""


class Mutant(Draft):
    def __init__(self, module: Op, random: Random) -> None:
        super().__init__(module)
        self.random = random
        self.code = [op for op in self.ops if self.function(op)]
        # Most structural guards are about what enters or leaves a region or a block.
        self.links = [op for op in self.code if op.regions or (self.is_terminator(op) and op.name not in RETURN)]

    def pick(self, options: Sequence[T]) -> T:
        if not options:
            raise NoPlace
        return self.random.choice(options)

    def visible(self, op: Op) -> list[Value]:
        """The values defined ahead of the op, in its block and those around it."""
        values: list[Value] = []
        while op.name not in FUNCTION:
            for block in dict.fromkeys([self.block[op], self.region[op].blocks[0]]):
                earlier = block.ops[: block.ops.index(op)] if block is self.block[op] else block.ops
                values += [*block.arguments, *(value for each in earlier for value in each.results)]
            op = self.parent[op]
        return values

    def insert(self, place: Op, *ops: Op) -> None:
        self.splice(place, [*ops, place])

    def statement(self) -> Op:
        return self.pick([op for op in self.code if op.name != "arith.constant" and not self.is_terminator(op)])

    def access(self) -> tuple[Op, Value]:
        """A load or store, and its memref."""
        op = self.pick([op for op in self.code if op.name in ACCESSES])
        return op, self.pick([value for value in op.operands if isinstance(value.type, MemRefType)])

    def behind(self, op: Op) -> list[Op]:
        """The ops that can use the op's results, in its block."""
        siblings = self.block[op].ops
        return [inner for each in siblings[siblings.index(op) + 1 :] for inner in each.walk()]

    def producer(self) -> Op:
        return self.pick([op for op in self.code if op.results and (op.regions or op.name in ACCESSES)])

    def loops_around(self, op: Op) -> list[Op]:
        around = self.parent.get(op)
        if around is None:
            return []
        return self.loops_around(around) + ([around] if around.name in FOR else [])


Change = Callable[[Mutant], None]
