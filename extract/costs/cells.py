"""The cells that loads and stores name, as addresses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from eqopt.egraph import linear
from eqopt.egraph.effects import Effects
from eqopt.egraph.program import Program
from eqopt.egraph.terms import Term
from eqopt.frontend.attributes import StridedAttr
from eqopt.frontend.types import MemRefType, bit_width

_LARGEST = 1 << 60  # bytes; keeps absurd shapes and subscripts within a float's range


@dataclass(eq=False, slots=True)
class Family:
    """Cells of one memref whose subscripts differ only by constants."""

    memref: Term
    storage: Term | str
    axes: tuple[dict[Term, int], ...]  # each subscript, without its constant
    pitches: tuple[int, ...]  # the bytes from one index to the next, by axis
    slopes: dict[Term, int]  # the bytes by which the address moves with each atom
    size: int  # of one cell
    total: float  # of the memref


class Cell(NamedTuple):
    family: Family
    offsets: tuple[int, ...]


class Cells:
    def __init__(self, program: Program, guess: float) -> None:
        self.effects = Effects(program)
        self.guess = int(guess) | 1  # an unknown size is not likely to be a power of two
        self._cells: dict[tuple[Term, ...], Cell] = {}
        self._families: dict[tuple[object, ...], Family] = {}
        self._overlaps: dict[tuple[Family, Family], bool] = {}

    def of(self, access: Term) -> Cell:
        spelling = access.kids[1].kids[access.head == "store" :]
        cell = self._cells.get(spelling)
        if cell is None:
            parts = [linear.subscript_parts(subscript) for subscript in spelling[1:]]
            key = (spelling[0], *[frozenset(atoms.items()) for atoms, _ in parts])
            if key not in self._families:
                self._families[key] = self._family(spelling[0], tuple([atoms for atoms, _ in parts]))
            cell = self._cells[spelling] = Cell(self._families[key], tuple([clamp(offset) for _, offset in parts]))
        return cell

    def _family(self, memref: Term, axes: tuple[dict[Term, int], ...]) -> Family:
        type_ = memref.type
        assert isinstance(type_, MemRefType)
        size = total = max((bit_width(type_.element) or 64) // 8, 1)
        pitches: list[int] = []
        for length in reversed(type_.shape or ()):
            pitches.insert(0, total)
            total = clamp(total * (length or self.guess))
        if isinstance(type_.layout, StridedAttr):
            pitches = [clamp(size * (self.guess if step is None else step)) for step in type_.layout.strides]
        slopes: dict[Term, int] = {}
        for atoms, pitch in zip(axes, pitches, strict=False):
            for atom, factor in atoms.items():
                slopes[atom] = clamp(slopes.get(atom, 0) + factor * pitch)
        known = None not in (type_.shape or ())
        return Family(
            memref, self.effects.storage(memref), axes, tuple(pitches), slopes, size, total if known else _LARGEST
        )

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
