"""The ops of the vector dialect. Their sizes are constants, so the verifier checks what is undefined on tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.elements import Element, pick
from eqopt.audit.prove.tensors.logic import Point, all_equal, both, either, equal, inside, negate
from eqopt.audit.prove.tensors.ops.model import Call, model
from eqopt.audit.prove.tensors.ops.reshapes import listed, listing, positive, static_shape
from eqopt.audit.prove.tensors.tensor import Tensor
from eqopt.audit.prove.tensors.values import VECTOR, Value
from eqopt.audit.prove.tensors.world import World


@model("vector.from_elements", VECTOR, listing)
def _from_elements(op: Call, *items: Tensor, shape: Point) -> Tensor:
    op.check(bool(items))
    return listed(op, *items, shape=shape)


@model("vector.broadcast", VECTOR, static_shape)
def _broadcast(op: Call, source: Tensor, shape: Point) -> Tensor:
    op.check((added := len(shape) - source.rank) >= 0)
    pairs = zip(source.sizes, positive(op, shape)[added:], strict=True)
    op.valid(both(*[either(equal(size, 1), equal(size, wanted)) for size, wanted in pairs]))
    repeats = [equal(size, 1) for size in source.sizes]
    return Tensor(shape, lambda point: source.at(tuple(map(logic.pick, repeats, [0] * source.rank, point[added:]))))


@model("vector.transpose", VECTOR, lambda world, source: {"permutation": world.permutation(world.rank(source))})
def _transpose(op: Call, source: Tensor, permutation: Sequence[int]) -> Tensor:
    op.check(sorted(permutation) == list(range(source.rank)))
    sizes = tuple(source.sizes[axis] for axis in permutation)
    return Tensor(sizes, lambda point: source.at(tuple(point[permutation.index(k)] for k in range(source.rank))))


def _any_position(world: World, whole: Value) -> dict[str, Any]:
    return {"position": world.any_indices(world.choose(range(world.rank(whole) + 1)))}


def _is_proper(op: Call, whole: Tensor, position: Point) -> logic.Condition:
    """Any other position gives poison."""
    op.check(len(position) <= whole.rank)
    return both(negate(op.poisoned), inside(position, whole.sizes[: len(position)]))


@model("vector.extract", "part", _any_position, takes_poison=True)
def _extract(op: Call, whole: Tensor, position: Point) -> Tensor:
    is_proper = _is_proper(op, whole, position)
    return Tensor(whole.sizes[len(position) :], lambda point: pick(is_proper, whole.at(position + point), op.poison))


def _any_place(world: World, part: Value, whole: Value) -> dict[str, Any]:
    return {"position": world.any_indices(max(world.rank(whole) - world.rank(part), 0))}


@model("vector.insert", VECTOR, _any_place, takes_poison=True)
def _insert(op: Call, part: Tensor, whole: Tensor, position: Point) -> Tensor:
    is_proper, depth = _is_proper(op, whole, position), len(position)
    op.valid(all_equal(part.sizes, whole.sizes[depth:]))

    def at(point: Point) -> Element:
        return pick(
            is_proper, pick(all_equal(point[:depth], position), part.at(point[depth:]), whole.at(point)), op.poison
        )

    return Tensor(whole.sizes, at)
