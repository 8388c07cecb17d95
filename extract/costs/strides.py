"""How far an access moves from one iteration of a loop to the next. What is not one known number is None."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from eqopt.egraph.terms import Do, For, MemoryAccess, Term, Values, defined, linear, signed
from eqopt.extract.costs.prices import varies_with
from eqopt.frontend.interfaces import ACCESS
from eqopt.frontend.ir.attributes import StridedAttr
from eqopt.frontend.ir.types import MemRefType


class Motion:
    """One step of the last of some nested loops, innermost first. The others stay in the same iteration."""

    def __init__(self, loops: Sequence[For]) -> None:
        *inner, loop = loops
        self._moves = {loop.induction: signed(loop.range.step.plain)}
        changing = defined(loop)
        self._varies = varies_with(changing)
        for each in reversed(inner):  # the loop over a tile starts where the outer one stands
            move = None if self._varies(each.range.step.plain) else self._change(each.range.lower)
            self._moves[each.induction] = move
            if move == 0:
                changing = changing - {each.induction}
                self._varies = varies_with(changing)

    def stride(self, location: Values) -> int | None:
        """In elements, of a memref and its subscripts."""
        memref, *subscripts = location
        if self._varies(memref.plain):
            return None
        return _dot(zip(map(self._change, subscripts), _pitches(memref), strict=True))

    def _change(self, value: Term) -> int | None:
        return _dot(
            (self._moves.get(atom.plain, None if self._varies(atom.plain) else 0), factor)
            for atom, factor in linear.subscript_parts(value).coefficients.items()
        )


def location_of(statement: Term) -> Values:
    """The memref and the subscripts of a load or store, of elements or of vectors. Nothing for any other op."""
    if isinstance(statement, MemoryAccess):
        return statement.location
    if isinstance(statement, Do) and statement.head in ACCESS:
        for position, operand in enumerate(statement.operands):
            if isinstance(operand.type, MemRefType):
                return statement.operands[position : position + 1 + len(operand.type.shape or ())]
    return ()


def _pitches(memref: Term) -> Sequence[int | None]:
    type_ = memref.type
    assert isinstance(type_, MemRefType)
    if isinstance(type_.layout, StridedAttr):
        return type_.layout.strides
    pitches: list[int | None] = []
    pitch = 1 if type_.layout is None else None
    for length in reversed(type_.shape or ()):
        pitches.insert(0, pitch)
        pitch = None if pitch is None or length is None else pitch * length
    return pitches


def _dot(pairs: Iterable[tuple[int | None, int | None]]) -> int | None:
    total = 0
    for move, factor in pairs:
        if move != 0:
            if move is None or factor is None:
                return None
            total += move * factor
    return total
