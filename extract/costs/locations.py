"""The memory locations that loads and stores name, as addresses."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from eqopt.egraph.analysis.effects import Effects
from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import Do, For, MemoryAccess, Term, linear
from eqopt.egraph.terms.affine_form import combine
from eqopt.frontend.ir.attributes import StridedAttr
from eqopt.frontend.ir.types import MemRefType, Type, VectorType, bit_width

_LARGEST = 1 << 60  # bytes; keeps absurd shapes and subscripts within a float's range
# The accesses to a run of elements, and where their memref and subscripts stand among the operands.
_RUNS = {"vector.load": slice(None), "vector.store": slice(1, None)}
_RUNS |= dict.fromkeys(["vector.maskedload", "vector.maskedstore"], slice(-2))


@dataclass(eq=False, slots=True)
class Family:
    """Locations in one memref whose subscripts differ only by constants: a uniformly generated set."""

    memref: Term
    storage: Term | str
    axes: tuple[dict[Term, int], ...]  # each subscript, without its constant
    pitches: tuple[int, ...]  # the bytes from one index to the next, by axis
    slopes: dict[Term, int]  # the bytes by which the address moves with each atom
    size: int  # of one element, or of one vector of them
    total: float  # of the memref


class Location(NamedTuple):
    family: Family
    offsets: tuple[int, ...]


class Access(NamedTuple):
    location: Location
    value: Term  # that is loaded or stored
    writes: bool


class Locations:
    def __init__(self, program: Program, guess: float, has_vectors: bool = False) -> None:
        self.has_vectors = has_vectors  # whether it follows the accesses to a run of elements
        self.effects = Effects(program)
        self.guess = int(guess) | 1  # an unknown size is not likely to be a power of two
        self._locations: dict[tuple[tuple[Term, ...], int | None], Location] = {}
        self._families: dict[tuple[object, ...], Family] = {}
        self._overlaps: dict[tuple[Family, Family], bool] = {}

    def access(self, statement: Term) -> Access | None:
        if isinstance(statement, MemoryAccess):
            return Access(self._of(statement.location, None), statement.value, not statement.results)
        if not (self.has_vectors and isinstance(statement, Do) and statement.head in _RUNS):
            return None
        operands = statement.operands
        value = statement.results[0] if statement.results else operands[0 if statement.head == "vector.store" else -1]
        return Access(self._of(operands[_RUNS[statement.head]], bytes_of(value.type)), value, not statement.results)

    def _of(self, spelling: tuple[Term, ...], run: int | None) -> Location:
        if (spelling, run) not in self._locations:
            memref, *subscripts = spelling
            forms = [linear.subscript_parts(subscript) for subscript in subscripts]
            key = (memref, run, *[frozenset(form.coefficients.items()) for form in forms])
            if key not in self._families:
                self._families[key] = self._family(memref, forms, run)
            offsets = tuple([clamp(form.constant) for form in forms])
            self._locations[spelling, run] = Location(self._families[key], offsets)
        return self._locations[spelling, run]

    def _family(self, memref: Term, subscripts: list[linear.Linear], run: int | None) -> Family:
        type_ = memref.type
        assert isinstance(type_, MemRefType)
        size = total = max((bit_width(type_.element) or 64) // 8, 1)
        pitches: list[int] = []
        for length in reversed(type_.shape or ()):
            pitches.insert(0, total)
            total = clamp(total * (length or self.guess))
        if isinstance(type_.layout, StridedAttr):
            pitches = [clamp(size * (self.guess if step is None else step)) for step in type_.layout.strides]
        address = combine(*zip(subscripts, pitches, strict=False))
        slopes = {atom: clamp(slope) for atom, slope in address.coefficients.items()}
        axes = tuple([form.coefficients for form in subscripts])
        known = None not in (type_.shape or ())
        return Family(
            memref,
            self.effects.storage(memref),
            axes,
            tuple(pitches),
            slopes,
            run or size,
            total if known else _LARGEST,
        )

    def rows_cross(self, first: Family, second: Family) -> bool:
        """Whether two independent induction variables pick their rows of one memref, so that the rows meet at times."""
        axes = [(ours, theirs) for ours, theirs in zip(first.axes, second.axes, strict=False) if ours != theirs]
        if first.memref is not second.memref or len(axes) != 1 or first.axes[-1] != second.axes[-1]:
            return False
        inductions = [atom for atoms in axes[0] for atom in atoms if len(atoms) == 1 and atom in self._bounded_by]
        return len(inductions) == 2 and not self._bounds(*inductions) and not self._bounds(*inductions[::-1])

    def _bounds(self, outer: Term, inner: Term) -> bool:
        pending, seen = [inner], {inner}
        while pending and outer not in seen:
            fresh = self._bounded_by.get(pending.pop(), set()) - seen
            seen |= fresh
            pending += fresh
        return outer in seen

    @cached_property
    def _bounded_by(self) -> dict[Term, set[Term]]:
        """For each induction variable, the values from which its bounds are made in any form of its loop."""
        found: dict[Term, set[Term]] = {}
        for loop in [term for term in self.effects.terms.all if isinstance(term, For)]:
            parts, pending = found.setdefault(loop.induction, set()), list[Term]([loop.range])
            while pending:
                fresh = {kid.plain for kid in pending.pop().kids} - parts
                parts |= fresh
                pending += fresh
        return found

    def may_overlap(self, first: Family, second: Family) -> bool:
        """Whether a compiler that compares only buffers and constant offsets must fear that two families meet."""
        if first is second:
            return False
        key = first, second
        if key not in self._overlaps:
            self._overlaps[key] = self.effects.may_alias(first.storage, second.storage)
        return self._overlaps[key]


def clamp(number: int) -> int:
    return max(min(number, _LARGEST), -_LARGEST)


def bytes_of(type_: Type) -> int:
    lanes = math.prod(type_.shape) if isinstance(type_, VectorType) else 1
    return max(clamp(lanes * (bit_width(type_) or 64) // 8), 1)
