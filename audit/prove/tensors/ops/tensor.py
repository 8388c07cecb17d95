"""The ops of the tensor dialect that are no reshapes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.elements import Element, pick
from eqopt.audit.prove.tensors.logic import (
    Condition,
    Number,
    Point,
    all_equal,
    at_most,
    both,
    either,
    equal,
    implies,
    inside,
    minus,
    negate,
    product,
    total,
)
from eqopt.audit.prove.tensors.ops.model import Call, model
from eqopt.audit.prove.tensors.ops.reshapes import listed, listing
from eqopt.audit.prove.tensors.tensor import Everywhere, Tensor
from eqopt.audit.prove.tensors.values import BODY, SCALAR, TENSOR, Unknown, Value
from eqopt.audit.prove.tensors.world import World, type_variable
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.frontend.ir.types import INDEX


def _any_shape(world: World, *_: Value) -> dict[str, Any]:
    return {"shape": world.any_indices(world.any_rank())}


def _not_negative(numbers: Point) -> Condition:
    return both(*[at_most(0, each) for each in numbers])


@model("tensor.empty", TENSOR, _any_shape)
def _empty(op: Call, shape: Point) -> Tensor:
    op.needs(_not_negative(shape))
    return Tensor(shape, lambda _: op.poison)


@model("tensor.splat", TENSOR, _any_shape)
def _splat(op: Call, value: Tensor, shape: Point) -> Tensor:
    op.needs(_not_negative(shape))
    return Tensor(shape, lambda _: value.item)


model("tensor.from_elements", TENSOR, listing)(listed)


def _any_generator(world: World) -> dict[str, Any]:
    loops = world.loops(world.any_rank())
    body = world.shared(BODY, loops, type_variable(), Unknown(world.name("body"), loops))
    return {"shape": world.any_indices(len(loops)), "body": body}


@model("tensor.generate", TENSOR, _any_generator)
def _generate(op: Call, shape: Point, body: Callable[[Point], tuple[Element, Condition]]) -> Tensor:
    op.needs(_not_negative(shape))
    everywhere = Everywhere(shape, lambda point: body(point)[1], lambda point: point)

    def at(point: Point) -> Element:
        everywhere.visit(point)
        return body(point)[0]

    return Tensor(shape, at, everywhere=lambda: [everywhere])


@model("tensor.extract", SCALAR)
def _extract(op: Call, source: Tensor, *place: Number) -> Tensor:
    op.check(len(place) == source.rank)
    op.needs(inside(place, source.sizes))
    return Tensor((), lambda _: source.at(place))


@model("tensor.insert", TENSOR)
def _insert(op: Call, value: Tensor, whole: Tensor, *place: Number) -> Tensor:
    op.check(len(place) == whole.rank)
    op.needs(inside(place, whole.sizes))
    return Tensor(whole.sizes, lambda point: pick(all_equal(point, place), value.item, whole.at(point)))


@model("tensor.dim", SCALAR, element=INDEX, apart=(0,))
def _dim(op: Call, source: Tensor, axis: Number) -> Tensor:
    op.needs(inside([axis], [source.rank]))
    return Tensor((), lambda _: Element(logic.chosen(axis, source.sizes, 0)))


@model("tensor.rank", SCALAR, element=INDEX, apart=(0,))
def _rank(op: Call, source: Tensor) -> Tensor:
    return Tensor((), lambda _: Element(source.rank))


@model("tensor.cast", TENSOR, lambda world, source: {"shape": world.any_indices(world.rank(source))})
def _cast(op: Call, source: Tensor, shape: Point) -> Tensor:
    """Only the sizes that are constants enter its type."""
    op.check(len(shape) == source.rank)
    fixed = map(op.world.is_static, op.op.fields["shape"])
    sizes = tuple(map(logic.pick, fixed, shape, source.sizes))
    if op.op.is_matched:
        op.valid(both(all_equal(sizes, shape), negate(op.poisoned)))
    op.poisoned = False
    op.needs(all_equal(sizes, source.sizes))
    return Tensor(sizes, source.at)


def _any_window(world: World, whole: Value, part: Value | None = None) -> dict[str, Any]:
    rank = world.rank(whole)
    dropped = world.subset(rank, None if part is None else rank - world.rank(part))
    offsets, sizes, strides = (world.any_indices(rank) for _ in range(3))
    sizes = tuple(world.index(1) if axis in dropped else size for axis, size in enumerate(sizes))
    return {"offsets": offsets, "sizes": sizes, "strides": strides, "dropped": dropped}


def _window(op: Call, whole: Tensor, offsets: Point, sizes: Point, strides: Point, dropped: Sequence[int]) -> list[int]:
    """The axes that the slice keeps. One of size 0 is never out of bounds."""
    op.check(len(offsets) == len(sizes) == len(strides) == whole.rank)
    op.needs(_not_negative(sizes))
    for offset, size, stride, bound in zip(offsets, sizes, strides, whole.sizes, strict=True):
        last = total(offset, product(minus(size, 1), stride))
        op.needs(either(equal(size, 0), inside([offset, last], [bound, bound])))
    return [axis for axis in range(whole.rank) if axis not in dropped]


def _are_ones(sizes: Point, axes: Sequence[int]) -> Condition:
    return both(*[equal(size, 1) for axis, size in enumerate(sizes) if axis in axes])


def _steps(op: Call, count: Number, size: Number, stride: Number) -> Number:
    distance, most = product(count, stride), product(minus(size, 1), stride)
    if not isinstance(stride, int):
        rises, falls = (
            both(at_most(0, distance), at_most(distance, most)),
            both(at_most(most, distance), at_most(distance, 0)),
        )
        op.lemma(implies(inside([count], [size]), logic.pick(at_most(0, stride), rises, falls)))
    return distance


@model("tensor.extract_slice", TENSOR, _any_window)
def _extract_slice(
    op: Call, whole: Tensor, offsets: Point, sizes: Point, strides: Point, dropped: Sequence[int] = ()
) -> Tensor:
    kept = _window(op, whole, offsets, sizes, strides, dropped)
    op.valid(_are_ones(sizes, dropped))

    def at(point: Point) -> Element:
        counts = [point[kept.index(axis)] if axis in kept else 0 for axis in range(whole.rank)]
        steps = [_steps(op, *each) for each in zip(counts, sizes, strides, strict=True)]
        return whole.at(tuple(map(total, offsets, steps)))

    return Tensor(tuple(sizes[axis] for axis in kept), at)


@model("tensor.insert_slice", TENSOR, lambda world, part, whole: _any_window(world, whole, part))
def _insert_slice(
    op: Call,
    part: Tensor,
    whole: Tensor,
    offsets: Point,
    sizes: Point,
    strides: Point,
    dropped: Sequence[int] = (),
) -> Tensor:
    """The verifier finds the dropped axes for itself, so a rule may name others and still make a valid op."""
    kept = _window(op, whole, offsets, sizes, strides, dropped)
    op.check(part.rank <= whole.rank)
    if len(kept) != part.rank:
        raise Unmodelled("it does not say which axes a new tensor.insert_slice has `dropped`")
    op.needs(_are_ones(sizes, dropped))
    op.needs(all_equal(part.sizes, [sizes[axis] for axis in kept]))
    op.needs(
        both(*[either(at_most(size, 1), negate(equal(step, 0))) for size, step in zip(sizes, strides, strict=True)])
    )

    def at(point: Point) -> Element:
        counts, hits = [], []
        for distance, size, stride in zip(map(minus, point, offsets), sizes, strides, strict=True):
            is_still = either(equal(stride, 0), equal(size, 1))
            counts.append(0 if is_still is True else logic.pick(is_still, 0, logic.quotient(distance, stride)))
            hits.append(equal(_steps(op, counts[-1], size, stride), distance))
        is_there = both(*hits, inside(counts, sizes))
        return pick(is_there, part.at(tuple(counts[axis] for axis in kept)), whole.at(point))

    return Tensor(whole.sizes, at)


def _any_padding(world: World, source: Value) -> dict[str, Any]:
    low, high = (world.any_indices(world.rank(source)) for _ in range(2))
    return {"low": low, "high": high, "value": world.leaf([SCALAR], source.element)}


@model("tensor.pad", TENSOR, _any_padding)
def _pad(op: Call, source: Tensor, low: Point, high: Point, value: Tensor) -> Tensor:
    op.check(len(low) == len(high) == source.rank)
    op.needs(_not_negative(low + high))

    def at(point: Point) -> Element:
        within = tuple(map(minus, point, low))
        return pick(inside(within, source.sizes), source.at(within), value.item)

    return Tensor(tuple(map(total, low, source.sizes, high)), at)


def _any_axis(world: World, *parts: Value) -> dict[str, Any]:
    for part in parts:
        world.alike(part, parts[0])
    return {"axis": world.choose(range(world.rank(parts[0])) if parts else ())}


@model("tensor.concat", TENSOR, _any_axis)
def _concat(op: Call, *parts: Tensor, axis: int) -> Tensor:
    op.check(len({part.rank for part in parts}) == 1 and 0 <= axis < parts[0].rank)

    def size(k: int, column: Point) -> Number:
        """Where they differ, the type takes any one that is static."""
        op.needs(agree := k == axis or both(*[equal(each, column[0]) for each in column]))
        other = logic.unknown(f"size {k} of op {op.op.number}")
        return total(*column) if k == axis else column[0] if op.op.is_matched else logic.pick(agree, column[0], other)

    def at(point: Point) -> Element:
        found, start = None, 0
        for part in parts:
            own = part.at((*point[:axis], minus(point[axis], start), *point[axis + 1 :]))
            found = own if found is None else pick(at_most(start, point[axis]), own, found)
            start = total(start, part.sizes[axis])
        return found or op.poison

    return Tensor(tuple(size(*each) for each in enumerate(zip(*[part.sizes for part in parts], strict=True))), at)
