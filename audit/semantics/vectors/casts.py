"""vector.type_cast. Its result is held as the view that it came from, and loads and stores regroup the lanes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from eqopt.audit.semantics.engine import Datum, Engine, Number, View
from eqopt.audit.semantics.layout import alignment_of, bytes_of
from eqopt.frontend.dialects.vector_shared import lane_of, sizes_of
from eqopt.frontend.interfaces import ACCESS, LOAD, STORE
from eqopt.frontend.ir.constraints import memref_of
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import Type
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.semantics.meaning.lanes import lane_at, lanes_of, points, value_of
from eqopt.frontend.semantics.meaning.scalars import width_of

_CAST = "vector.type_cast"


def is_cast(memref: Value) -> bool:
    return isinstance(memref.owner, Op) and memref.owner.name == _CAST


def _regroups(user: Op, cast: Value) -> bool:
    if user.name not in LOAD | STORE:
        return user.name == _CAST
    return user.operands.index(cast) == ACCESS[user.name].fixed_operands - 1 and alignment_of(user) == 1


def _is_padded(element: Type) -> bool:
    """Whether a row of its lanes lies otherwise in memory than so many scalars would."""
    width, row = width_of(lane_of(element)), math.prod(sizes_of(element)[-1:])
    return width != 8 * bytes_of(lane_of(element)) or row.bit_count() != 1


def type_cast(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    for user in engine.scope.users.get(op.results[0], ()):
        if not _regroups(user, op.results[0]):
            raise NoMeaning(f"{user.name} of the result of a {_CAST} is not modelled")
    old, new = memref_of(op.operands[0]).element, memref_of(op.results[0]).element
    if sizes_of(old)[-1:] != sizes_of(new)[-1:] and (_is_padded(old) or _is_padded(new)):
        raise NoMeaning(f"a {_CAST} between scalars and vectors that are padded in memory")
    return data


def access(engine: Engine, op: Op, view: View, start: Sequence[Number], stored: Datum) -> list[Datum]:
    """A load or store through the cast."""
    held, moved = view.buffer.element, (op.results or op.operands)[0].type
    within = start[len(view.sizes) :]
    if not within:
        cells = [[*start, *point] for point in points(sizes_of(moved)[: len(view.sizes) - len(start)])]
        engine.spend(len(cells))
        if op.results:
            return [value_of([lane for cell in cells for lane in lanes_of(engine.load(view, cell), held)], moved)]
        count = math.prod(sizes_of(held))
        for k, cell in enumerate(cells):
            engine.store(view, cell, value_of(lanes_of(stored, moved)[k * count : (k + 1) * count], held))
        return []
    if not all(isinstance(k, int) for k in within):
        raise NoMeaning(f"an access through a {_CAST} at a place that is not constant")
    sizes, count = sizes_of(held)[: len(within)], math.prod(sizes_of(moved))
    fits = all(0 <= k < size for k, size in zip(within, sizes, strict=True))
    engine.require(f"an access outside the result of a {_CAST}", fits)
    outer, first = start[: len(view.sizes)], lane_at(within, sizes) * count * fits
    whole = engine.load(view, outer)
    if op.results:
        return [value_of(whole[first : first + count], moved)]
    engine.store(view, outer, (*whole[:first], *lanes_of(stored, moved), *whole[first + count :]))
    return []
