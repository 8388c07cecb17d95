"""The vector ops that only move lanes or make them, each as a function of a lane of its result.

A vector is a flat tuple in row-major order. Here a Signature has whole types, and none of them is scalable.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

from eqopt.frontend.dialects.vector_lanes import POISON_INDEX
from eqopt.frontend.dialects.vector_shared import sizes_of
from eqopt.frontend.ir.attributes import Attribute, integers_in
from eqopt.frontend.ir.types import Type, VectorType
from eqopt.frontend.semantics.meaning.scalars import POISON, Signature

Point = tuple[int, ...]  # a lane, by its index on each axis; a scalar has the one lane ()


class Origin(NamedTuple):
    """The lane of an operand that a lane of a result is a copy of."""

    operand: int
    lane: int


def points(sizes: Sequence[int]) -> Iterator[Point]:
    return product(*map(range, sizes))


def lane_at(point: Sequence[int], sizes: Sequence[int]) -> int:
    lane = 0
    for index, size in zip(point, sizes, strict=True):
        lane = lane * size + index
    return lane


def _at(op: Signature, operand: int, point: Sequence[int]) -> Origin:
    return Origin(operand, lane_at(point, sizes_of(op.operand_types[operand])))


def _numbers(op: Signature, key: str) -> tuple[int, ...]:
    return integers_in(op.properties[key])


def _position(op: Signature, vector: Type) -> Point | None:
    position = _numbers(op, "static_position")
    return position if all(0 <= k < size for k, size in zip(position, sizes_of(vector), strict=False)) else None


def _broadcast(op: Signature, result: int, point: Point) -> Origin:
    sizes = sizes_of(op.operand_types[0])
    return _at(op, 0, [k % size for k, size in zip(point[len(point) - len(sizes) :], sizes, strict=True)])


def _shape_cast(op: Signature, result: int, point: Point) -> Origin:
    return Origin(0, lane_at(point, sizes_of(op.result_types[0])))


def _transpose(op: Signature, result: int, point: Point) -> Origin:
    return _at(op, 0, [k for _, k in sorted(zip(_numbers(op, "permutation"), point, strict=True))])


def _extract(op: Signature, result: int, point: Point) -> Origin | None:
    position, rank = _position(op, op.operand_types[0]), len(sizes_of(op.operand_types[0]))
    return None if position is None else _at(op, 0, (*position, *point, 0)[:rank])  # vector<1xT> may stand for T


def _insert(op: Signature, result: int, point: Point) -> Origin | None:
    position = _position(op, op.operand_types[1])
    if position is None:
        return None
    return _at(op, 0, point[len(position) :]) if point[: len(position)] == position else _at(op, 1, point)


def _extract_slice(op: Signature, result: int, point: Point) -> Origin:
    offsets = _numbers(op, "offsets")
    return _at(op, 0, [*map(int.__add__, point, offsets), *point[len(offsets) :]])


def _insert_slice(op: Signature, result: int, point: Point) -> Origin:
    sizes, within = sizes_of(op.operand_types[0]), list(map(int.__sub__, point, _numbers(op, "offsets")))
    leading = len(point) - len(sizes)
    is_inside = all(0 <= k < size for k, size in zip(within, (1,) * leading + sizes, strict=True))
    return _at(op, 0, within[leading:]) if is_inside else _at(op, 1, point)


def _shuffle(op: Signature, result: int, point: Point) -> Origin | None:
    row, sizes = _numbers(op, "mask")[point[0]], sizes_of(op.operand_types[0])
    if row == POISON_INDEX:
        return None
    if not sizes:
        return Origin(row, 0)
    return _at(op, 0, (row, *point[1:])) if row < sizes[0] else _at(op, 1, (row - sizes[0], *point[1:]))


def _interleave(op: Signature, result: int, point: Point) -> Origin:
    lane, operand = divmod(lane_at(point, sizes_of(op.result_types[0])), 2)
    return Origin(operand, lane)


def _deinterleave(op: Signature, result: int, point: Point) -> Origin:
    return _at(op, 0, (*point[:-1], 2 * point[-1] + result))


# From the number of a result and a lane of it to that lane's origin, or to None for poison.
# vector.extract and vector.insert must have their whole position in `static_position`.
MOVES: dict[str, Callable[[Signature, int, Point], Origin | None]] = {
    "vector.broadcast": _broadcast,
    "vector.shape_cast": _shape_cast,
    "vector.transpose": _transpose,
    "vector.extract": _extract,
    "vector.insert": _insert,
    "vector.extract_strided_slice": _extract_slice,
    "vector.insert_strided_slice": _insert_slice,
    "vector.shuffle": _shuffle,
    "vector.interleave": _interleave,
    "vector.deinterleave": _deinterleave,
    "vector.from_elements": lambda op, result, point: Origin(lane_at(point, sizes_of(op.result_types[0])), 0),
    "vector.to_elements": lambda op, result, point: Origin(0, result),
}


def is_set(point: Point, sizes: Sequence[int]) -> bool:
    """In the mask of these signed sizes. One with no axes has one size all the same."""
    return all(k < size for k, size in zip(point or (0,), sizes, strict=True))


# From a lane of the result to its bits.
CONSTANTS: dict[str, Callable[[Signature, Point], int]] = {
    "vector.step": lambda op, point: point[0],
    "vector.constant_mask": lambda op, point: int(is_set(point, _numbers(op, "mask_dim_sizes"))),
}


def origins(op: Signature) -> Sequence[Sequence[Origin | None]]:
    """Of each lane of each result."""
    return _origins(op.name, tuple(op.properties.items()), tuple(op.operand_types), tuple(op.result_types))


@lru_cache(maxsize=256)
def _origins(
    name: str, properties: tuple[tuple[str, Attribute], ...], operands: tuple[Type, ...], results: tuple[Type, ...]
) -> Sequence[Sequence[Origin | None]]:
    op = Signature(name, dict(properties), operands, results)
    return [[MOVES[name](op, k, point) for point in points(sizes_of(type_))] for k, type_ in enumerate(results)]


def lanes_of(value: Any, type_: Type) -> Sequence[Any]:
    return value if isinstance(type_, VectorType) else (value,)


def value_of(lanes: Sequence[Any], type_: Type) -> Any:
    return tuple(lanes) if isinstance(type_, VectorType) else lanes[0]


def move(op: Signature, operands: Sequence[Any]) -> list[Any]:
    """The results of an op of MOVES or CONSTANTS. It never looks into a lane, which may hold anything."""
    if op.name in CONSTANTS:
        return [tuple(CONSTANTS[op.name](op, point) for point in points(sizes_of(op.result_types[0])))]
    given = list(map(lanes_of, operands, op.operand_types))
    return [
        value_of([POISON if origin is None else given[origin.operand][origin.lane] for origin in table], type_)
        for table, type_ in zip(origins(op), op.result_types, strict=True)
    ]
