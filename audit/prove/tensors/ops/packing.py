"""linalg.pack and linalg.unpack. A tiled axis is a reshape of two: which tile, and where in it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from eqopt.audit.prove.tensors.elements import Element, pick
from eqopt.audit.prove.tensors.logic import Number, Point, all_equal, at_most, both, equal, inside, less, product, total
from eqopt.audit.prove.tensors.ops.model import Call, model
from eqopt.audit.prove.tensors.ops.reshapes import numbered, unnumbered
from eqopt.audit.prove.tensors.tensor import Tensor
from eqopt.audit.prove.tensors.values import TENSOR, Value
from eqopt.audit.prove.tensors.world import World


def _any_tiling(world: World, plain: Value, packed: Value) -> dict[str, Any]:
    rank = world.rank(plain)
    tiled = world.choose(world.permutations(world.subset(rank, world.rank(packed) - rank)))
    return {"tiled": tiled, "tiles": world.any_indices(len(tiled)), "permutation": world.permutation(rank)}


def _groups(
    op: Call, plain: Tensor, packed: Tensor, tiled: Sequence[int], tiles: Point, order: Sequence[int]
) -> list[tuple[int, ...]]:
    """For each axis of the plain tensor, those of the packed one. They have room for it."""
    rank = plain.rank
    op.check(sorted(order) == list(range(rank)) and len(set(tiled) & set(order)) == len(tiled) == len(tiles))
    op.check(packed.rank == rank + len(tiles))
    op.needs(both(all_equal(packed.sizes[rank:], tiles), *[at_most(1, tile) for tile in tiles]))
    groups = [(order.index(k), *([rank + tiled.index(k)] if k in tiled else [])) for k in range(rank)]
    for size, group in zip(plain.sizes, groups, strict=True):
        op.needs((at_most if group[1:] else equal)(size, product(*_of(packed.sizes, group))))
    return groups


def _of(point: Point, group: Sequence[int]) -> Point:
    return tuple(point[axis] for axis in group)


@model("linalg.pack", TENSOR, lambda world, source, out, *_: _any_tiling(world, source, out))
def _pack(
    op: Call,
    source: Tensor,
    out: Tensor,
    *padding: Tensor,
    tiled: Sequence[int],
    tiles: Point,
    permutation: Sequence[int],
) -> Tensor:
    op.check(len(padding) <= 1)
    groups = _groups(op, source, out, tiled, tiles, permutation)
    for axis, tile in zip(tiled, tiles, strict=True):  # only the last tile may be padded
        op.needs(less(product(*_of(out.sizes, groups[axis])), total(source.sizes[axis], tile if padding else 1)))

    def at(point: Point) -> Element:
        place = tuple(numbered(op, _of(point, group), _of(out.sizes, group)) for group in groups)
        return pick(inside(place, source.sizes), source.at(place), padding[0].item if padding else op.poison)

    return Tensor(out.sizes, at)


@model("linalg.unpack", TENSOR, lambda world, source, out: _any_tiling(world, out, source))
def _unpack(
    op: Call, source: Tensor, out: Tensor, tiled: Sequence[int], tiles: Point, permutation: Sequence[int]
) -> Tensor:
    groups = _groups(op, out, source, tiled, tiles, permutation)

    def at(point: Point) -> Element:
        place: dict[int, Number] = {}
        for index, group in zip(point, groups, strict=True):
            place.update(zip(group, unnumbered(op, index, _of(source.sizes, group)), strict=True))
        return source.at(tuple(place[axis] for axis in range(source.rank)))

    return Tensor(out.sizes, at)
