"""Masked accesses, gathers and transfers. A lane that is off touches nothing, wherever it lies."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

from eqopt.audit.semantics.engine import Datum, Definition, Engine, Number
from eqopt.audit.semantics.layout import alignment_of, split
from eqopt.audit.semantics.vectors.bases import Base, base_of
from eqopt.audit.semantics.vectors.masks import UNMASKED, Mask, Masked, selector
from eqopt.audit.semantics.vectors.moves import converter
from eqopt.frontend.dialects.vector_memory import base_axes, mask_axes, vector_of
from eqopt.frontend.dialects.vector_shared import lane_of, sizes_of
from eqopt.frontend.ir.attributes import integers_in
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, I64, INDEX, IntegerType
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.semantics.meaning.lanes import lane_at, lanes_of, points, value_of
from eqopt.frontend.semantics.meaning.scalars import width_of


class Place(NamedTuple):
    """Where a lane is accessed, if all its conditions hold."""

    conditions: list[Any]
    indices: Sequence[Number]


def _on(engine: Engine, *bits: Datum) -> list[Any]:
    """A bit that is poison is undefined behaviour, as a branch on it would be."""
    return [engine.number(bit) == 1 for bit in bits]


def _finish(op: Op, base: Base, places: Sequence[Place], vector: Datum) -> list[Datum]:
    """`vector` is the last operand: what is stored, or what a lane that is off gives."""
    base.engine.spend(len(places))
    if op.name in _LOADS:
        return [tuple(base.read(*place, lane) for place, lane in zip(places, vector, strict=True))]
    for place, lane in zip(places, vector, strict=True):
        base.write(*place, lane)
    return base.results()


def _row(engine: Engine, op: Op, data: list[Datum]) -> tuple[Base, list[Number], tuple[int, ...]]:
    """The base, the subscripts of the first lane, and the sizes of the vector."""
    base, start = base_of(engine, data[0], op.operands[0].type), list(map(engine.number, data[1:-2]))
    sizes = sizes_of(op.operands[-1].type)
    if len(sizes) > len(start):
        raise NoMeaning(f"{op.name} of a vector with more axes than its memref")
    base.assume_aligned(start, alignment_of(op))
    return base, start, sizes


def _masked(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    base, start, sizes = _row(engine, op, data)
    places = [
        Place(
            _on(engine, bit),
            [*start[: -len(sizes)], *(a + b for a, b in zip(start[-len(sizes) :], point, strict=True))],
        )
        for point, bit in zip(points(sizes), data[-2], strict=True)
    ]
    return _finish(op, base, places, data[-1])


def _packed(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    """The lanes that are on lie next to each other in memory."""
    base, start, sizes = _row(engine, op, data)
    if len(sizes) > 1:
        raise NoMeaning(f"{op.name} of a vector with several axes is not modelled")
    places, count, widen = [], 0, converter(engine, "arith.extui", I1, I64)
    for bit in data[-2]:
        places.append(Place(_on(engine, bit), [*start[:-1], start[-1] + engine.number(count)]))
        count = engine.scalar("arith.addi", I64, count, widen(bit))
    return _finish(op, base, places, data[-1])


def _scattered(engine: Engine, op: Op, data: list[Datum], mask: Mask) -> tuple[Base, list[Place]]:
    """In a dense base an index may run on into other rows, as those that MLIR's vectorizer makes do."""
    base, (*offsets, indices, bits, _) = base_of(engine, data[0], op.operands[0].type), data[1:]
    if not offsets:
        raise NoMeaning(f"{op.name} on a base with no axes")
    width = width_of(lane_of(op.operands[-3].type))
    widen = converter(engine, "arith.extsi" if width < 64 else "arith.trunci", IntegerType(width), I64)
    leading, sizes = list(map(engine.number, offsets[:-1])), base.sizes
    is_flat = base.is_dense and len(sizes) > 1
    if is_flat:
        base.flatten()

    def check(last: Datum) -> Datum:
        for index, size in zip(leading, sizes, strict=False):
            engine.require(f"{op.name} from a row that does not exist", index >= 0)
            engine.require(f"{op.name} from a row that does not exist", index < size)
        base.assume_aligned(subscripts(last), alignment_of(op))
        return engine.index(engine.number(last))

    def subscripts(last: Datum) -> list[Number]:
        point = [*leading, engine.number(last)]
        return [lane_at(point, sizes)] if is_flat else point

    places = []
    for lane, (index, bit) in enumerate(zip(indices, bits, strict=True)):
        conditions, last = _on(engine, bit, mask.bit(lane)), engine.scalar("arith.addi", I64, offsets[-1], widen(index))
        # The index of a lane that is off may be poison.
        places.append(Place(conditions, subscripts(engine.when(conditions, partial(check, last), 0, INDEX))))
    return base, places


def _gather(engine: Engine, op: Op, data: list[Datum], mask: Mask) -> list[Datum]:
    return _finish(op, *_scattered(engine, op, data, mask), data[-1])


def _scatter(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    base, places = _scattered(engine, op, data, UNMASKED)
    engine.spend(math.comb(len(places), 2))
    for one, other in combinations(places, 2):
        differ = partial(engine.require, "vector.scatter to one place twice", one.indices[-1] != other.indices[-1])
        engine.when(one.conditions + other.conditions, differ)
    return _finish(op, base, places, data[-1])


def _transferred(
    op: Op, base: Base, indices: Sequence[Datum], own: Sequence[Datum], mask: Mask
) -> Iterator[tuple[Place, int]]:
    """Each element of the base that a transfer moves, in the vector's order, and the lane of the mask for it.

    Only the far end of an axis is tested, as in MLIR's lowerings. So an index below 0 is undefined behaviour.
    """
    engine, axes, vector = base.engine, base_axes(op), vector_of(op)
    if (vector.element, vector.shape[len(axes) :]) != (lane_of(base.element), sizes_of(base.element)):
        raise NoMeaning(f"a {op.name} that takes {base.element} for other elements is not modelled")
    start, sizes, masked = list(map(engine.number, indices)), vector.shape[: len(axes)], mask_axes(op)
    promises = integers_in(op.properties["in_bounds"])
    engine.spend(math.prod(sizes))
    for point in points(sizes):
        lane = lane_at([point[axis] for axis in masked], [sizes[axis] for axis in masked])
        conditions, at = _on(engine, mask.bit(lane), *(bits[lane] for bits in own)), list(start)
        for k, axis, is_promised in zip(point, axes, promises, strict=True):
            if axis is not None:
                at[axis] = start[axis] + k
                if not is_promised:
                    conditions.append(start[axis] < base.sizes[axis] - k)  # a sum could wrap
        yield Place(conditions, at), lane


def _transfer_read(engine: Engine, op: Op, data: list[Datum], mask: Mask) -> list[Datum]:
    (source,), indices, (padding,), own = split(data, integers_in(op.properties["operandSegmentSizes"]))
    base, result, bits = base_of(engine, source, op.operands[0].type), list[Datum](), []
    for place, lane in _transferred(op, base, indices, own, mask):
        part = lanes_of(base.read(*place, padding), base.element)
        result += part
        bits += [mask.bit(lane)] * len(part)
    if mask.passthru is None:
        return [tuple(result)]
    return [tuple(map(selector(engine, lane_of(base.element)), bits, result, mask.passthru))]


def _transfer_write(engine: Engine, op: Op, data: list[Datum], mask: Mask) -> list[Datum]:
    (vector,), (target,), indices, own = split(data, integers_in(op.properties["operandSegmentSizes"]))
    base = base_of(engine, target, op.operands[1].type)
    count = math.prod(sizes_of(base.element))
    for k, (place, _) in enumerate(_transferred(op, base, indices, own, mask)):
        base.write(*place, value_of(vector[k * count : (k + 1) * count], base.element))
    return base.results()


_LOADS = ("vector.maskedload", "vector.expandload", "vector.gather")
DEFINITIONS: dict[str, Definition] = {
    "vector.maskedload": _masked,
    "vector.maskedstore": _masked,
    "vector.expandload": _packed,
    "vector.compressstore": _packed,
    "vector.scatter": _scatter,
}
MASKABLE: dict[str, Masked] = {
    "vector.gather": _gather,
    "vector.transfer_read": _transfer_read,
    "vector.transfer_write": _transfer_write,
}
