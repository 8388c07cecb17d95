"""Slices, shuffles, masks, reductions and transfers of the vector dialect."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product as cartesian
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
    less,
    minus,
    negate,
    product,
    total,
)
from eqopt.audit.prove.tensors.ops.model import Call, model
from eqopt.audit.prove.tensors.ops.reshapes import positive, reshaped, static_shape
from eqopt.audit.prove.tensors.tensor import Tensor
from eqopt.audit.prove.tensors.values import SCALAR, TENSOR, VECTOR, Flags, Value
from eqopt.audit.prove.tensors.world import World
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.frontend.ir.types import I1, INDEX
from eqopt.rules.shaped.vector import NO_AXIS
from eqopt.rules.signatures import SIGNATURES

_COMBINERS = (
    "addi", "muli", "andi", "ori", "xori", "minsi", "minui", "maxsi", "maxui",
    "addf", "mulf", "minimumf", "maximumf", "minnumf", "maxnumf",
)  # fmt: skip


def _constants(world: World, count: int) -> tuple[Value, ...]:
    return world.any_indices(count, static=True)


# Slices and shuffles


def _window(op: Call, whole: Tensor, offsets: Point, sizes: Point) -> None:
    op.check(len(offsets) == len(sizes) == whole.rank > 0)
    fits = [
        both(at_most(0, k), at_most(total(k, n), end)) for k, n, end in zip(offsets, sizes, whole.sizes, strict=True)
    ]
    op.valid(both(negate(op.poisoned), *fits))


def _any_slice(world: World, whole: Value) -> dict[str, Any]:
    return {key: _constants(world, world.rank(whole)) for key in ("offsets", "shape")}


@model("vector.extract_strided_slice", VECTOR, _any_slice)
def _extract_slice(op: Call, whole: Tensor, offsets: Point, shape: Point) -> Tensor:
    _window(op, whole, offsets, positive(op, shape))
    return Tensor(shape, lambda point: whole.at(tuple(map(total, point, offsets))))


@model("vector.insert_strided_slice", VECTOR, lambda world, _, whole: {"offsets": _constants(world, world.rank(whole))})
def _insert_slice(op: Call, part: Tensor, whole: Tensor, offsets: Point) -> Tensor:
    op.check(part.rank > 0)
    added = whole.rank - part.rank
    _window(op, whole, offsets, sizes := (1,) * added + part.sizes)

    def at(point: Point) -> Element:
        within = tuple(map(minus, point, offsets))
        return pick(inside(within, sizes), part.at(within[added:]), whole.at(point))

    return Tensor(whole.sizes, at)


@model("vector.shuffle", VECTOR, lambda world, *_: {"mask": _constants(world, world.any_length())})
def _shuffle(op: Call, first: Tensor, second: Tensor, mask: Point) -> Tensor:
    """An operand with no axes is one row."""
    op.check(bool(mask) and first.rank == second.rank)
    early, late = (each.sizes[0] if each.rank else 1 for each in (first, second))
    rows = [both(at_most(-1, row), less(row, total(early, late))) for row in mask]
    op.valid(both(negate(op.poisoned), all_equal(first.sizes[1:], second.sizes[1:]), *rows))

    def at(point: Point) -> Element:
        row = logic.chosen(point[0], mask, -1)
        ours, theirs = ((k, *point[1:])[: first.rank] for k in (row, minus(row, early)))
        return pick(equal(row, -1), op.poison, pick(less(row, early), first.at(ours), second.at(theirs)))

    return Tensor((len(mask), *first.sizes[1:]), at)


@model("vector.interleave", VECTOR)
def _interleave(op: Call, even: Tensor, odd: Tensor) -> Tensor:
    op.valid(all_equal(even.sizes, odd.sizes))
    *leading, last = even.sizes or (1,)

    def at(point: Point) -> Element:
        half = logic.quotient(point[-1], 2)
        place = (*point[:-1], half)[: even.rank]
        return pick(equal(product(2, half), point[-1]), even.at(place), odd.at(place))

    return Tensor((*leading, product(2, last)), at)


@model("vector.to_elements", SCALAR, lambda world, _: {"lane": _constants(world, 1)[0]})
def _to_elements(op: Call, source: Tensor, lane: Number) -> Tensor:
    op.valid(inside([lane], [count := product(*source.sizes)]))
    return Tensor((), lambda _: reshaped(op, source, (count,)).at((lane,)))


@model("vector.bitcast", VECTOR, lambda world, source: {"shape": _constants(world, world.rank(source))}, apart=(0,))
def _bitcast(op: Call, source: Tensor, shape: Point) -> Tensor:
    """Elements have no bits here, so only a cast that keeps the type is known."""
    op.check(len(shape) == source.rank)
    op.valid(all_equal(positive(op, shape)[:-1], source.sizes[:-1]))

    def at(point: Point) -> Element:
        ours, theirs = op.op.element, op.op.kids[0].element
        if ours is not theirs and (ours.element is None or ours.element != theirs.element):
            raise Unmodelled("it needs the bits of the elements in a vector.bitcast")
        return source.at(point)

    return Tensor(shape, at)


# Steps and masks


@model("vector.step", VECTOR, lambda world: {"shape": _constants(world, 1)}, element=INDEX)
def _step(op: Call, shape: Point) -> Tensor:
    op.check(len(shape) == 1)
    return Tensor(positive(op, shape), lambda point: Element(point[0]))


def _any_mask(world: World, static: bool = False) -> dict[str, Any]:
    fields = static_shape(world)
    return fields | {"bounds": world.any_indices(max(len(fields["shape"]), 1), static)}


@model("vector.create_mask", VECTOR, _any_mask, element=I1, takes_poison=True)
def _create_mask(op: Call, bounds: Point, shape: Point) -> Tensor:
    """A bound may be any index at all, so a sum that gives one may wrap. That counts as poison."""
    op.check(len(bounds) == max(len(shape), 1))
    fits = both(*[inside([total(bound, 1 << 63)], [1 << 64]) for bound in bounds])
    op.valid(not op.op.is_matched or both(fits, *[less(size, 1 << 63) for size in shape]))

    def at(point: Point) -> Element:
        bit = op.elements.bit(both(*map(less, point or (0,), bounds)), op.op.element)
        return pick(both(fits, negate(op.poisoned)), bit, op.poison)

    return Tensor(positive(op, shape), at)


@model("vector.constant_mask", VECTOR, lambda world: _any_mask(world, static=True), element=I1)
def _constant_mask(op: Call, bounds: Point, shape: Point) -> Tensor:
    mask = _create_mask(op, bounds, shape)
    is_empty = both(*[equal(bound, 0) for bound in bounds])
    op.valid(both(negate(op.poisoned), either(is_empty, inside([minus(bound, 1) for bound in bounds], shape or (1,)))))
    return mask


# Reductions


@model("vector.reduction", SCALAR, lambda world, *_: {"combiner": f"arith.{world.choose(_COMBINERS)}"})
def _reduction(op: Call, source: Tensor, *start: Tensor, combiner: str) -> Tensor:
    """Only that of one lane is known."""
    op.check(source.rank <= 1 and len(start) <= 1 and combiner.removeprefix("arith.") in _COMBINERS)
    world, type_, signature = op.world, op.op.element, SIGNATURES[combiner]
    world.narrow(type_, signature.families[signature.result])

    def item(_: Point) -> Element:
        found, given = source.at((0,) * source.rank), [each.item for each in start]
        if given or combiner == "arith.addf":  # a sum of floats starts from +0.0
            step = world.shared(combiner, [op.op, op.op], type_, Flags())
            found = op.elements.apply(step, [*(given or [op.elements.literal("0", type_)]), found])[0]
        return pick(
            equal(product(*source.sizes), 1), found, op.elements.unknown(f"reduction {op.op.number}", (), type_)
        )

    return Tensor((), item)


# Transfers


def _any_transfer(world: World, base: Value, rank: int, may_repeat: bool) -> dict[str, Any]:
    axes = range(NO_AXIS if may_repeat else 0, world.rank(base))
    along = world.choose(each for each in cartesian(axes, repeat=rank) if _are_distinct(each))
    return {"offsets": world.any_indices(world.rank(base)), "along": along, "in_bounds": _constants(world, rank)}


def _are_distinct(along: Sequence[int]) -> bool:
    return all(along.count(axis) == 1 for axis in along if axis != NO_AXIS)


def _is_on(base: Tensor, place: Point, along: Sequence[int], in_bounds: Point) -> Condition:
    """Only the far end of an axis is tested, and only where nothing is promised."""
    tested = [(axis, promise) for axis, promise in zip(along, in_bounds, strict=True) if axis != NO_AXIS]
    return both(*[implies(equal(promise, 0), less(place[axis], base.sizes[axis])) for axis, promise in tested])


def _spans(op: Call, base: Tensor, offsets: Point, along: Sequence[int], in_bounds: Point, sizes: Point) -> Point:
    """The size of the transfer on each axis of its base. If its first lane is off, so is every other."""
    op.check(len(offsets) == base.rank and len(along) == len(in_bounds) == len(sizes) and _are_distinct(along))
    op.check(all(NO_AXIS <= axis < base.rank for axis in along))
    if op.op.is_matched:
        op.valid(inside(in_bounds, [2] * len(in_bounds)))
    ends = [
        either(equal(promise, 0), at_most(total(offsets[axis], size), base.sizes[axis]))
        for axis, promise, size in zip(along, in_bounds, sizes, strict=True)
        if axis != NO_AXIS
    ]
    op.needs(implies(_is_on(base, offsets, along, in_bounds), both(inside(offsets, base.sizes), *ends)))
    return tuple(sizes[along.index(axis)] if axis in along else 1 for axis in range(base.rank))


def _any_read(world: World, base: Value, _: Value) -> dict[str, Any]:
    fields = static_shape(world)
    return fields | _any_transfer(world, base, len(fields["shape"]), may_repeat=True)


@model("vector.transfer_read", VECTOR, _any_read)
def _read(
    op: Call, base: Tensor, padding: Tensor, offsets: Point, along: Sequence[int], in_bounds: Point, shape: Point
) -> Tensor:
    _spans(op, base, offsets, along, in_bounds, positive(op, shape))

    def at(point: Point) -> Element:
        place = tuple(total(k, point[along.index(axis)]) if axis in along else k for axis, k in enumerate(offsets))
        return pick(_is_on(base, place, along, in_bounds), base.at(place), padding.item)

    return Tensor(shape, at)


@model("vector.transfer_write", TENSOR, lambda world, v, base: _any_transfer(world, base, world.rank(v), False))
def _write(op: Call, vector: Tensor, base: Tensor, offsets: Point, along: Sequence[int], in_bounds: Point) -> Tensor:
    op.check(NO_AXIS not in along)
    spans = _spans(op, base, offsets, along, in_bounds, vector.sizes)

    def at(point: Point) -> Element:
        within = tuple(map(minus, point, offsets))
        return pick(inside(within, spans), vector.at(tuple(within[axis] for axis in along)), base.at(point))

    return Tensor(base.sizes, at)
