"""The ops that keep elements in row-major order.

The point with a given number is an unknown function of that number and the sizes. Lemmas say that it is the inverse of
numbering, so Z3 never has to divide.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product as cartesian
from math import prod
from typing import Any

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.elements import Element, pick
from eqopt.audit.prove.tensors.logic import Number, Point, all_equal, at_most, both, equal, implies, inside, product
from eqopt.audit.prove.tensors.ops.model import Call, model
from eqopt.audit.prove.tensors.tensor import Tensor
from eqopt.audit.prove.tensors.values import TENSOR, VECTOR, Value
from eqopt.audit.prove.tensors.world import World

Groups = Sequence[Sequence[int]]


def row_major(point: Sequence[Number], sizes: Sequence[Number]) -> Number:
    number: Number = 0
    for k, size in zip(point, sizes, strict=True):
        number = logic.total(product(number, size), k)
    return number


def _point(number: Number, sizes: Point) -> Point:
    return (
        (number,) if len(sizes) == 1 else tuple(logic.unknown(f"axis {k}", number, *sizes) for k in range(len(sizes)))
    )


def numbered(op: Call, point: Point, sizes: Point) -> Number:
    number = row_major(point, sizes)
    if len(sizes) > 1:
        is_inverse = both(inside([number], [product(*sizes)]), all_equal(_point(number, sizes), point))
        op.lemma(implies(inside(point, sizes), is_inverse))
    return number


def unnumbered(op: Call, number: Number, sizes: Point) -> Point:
    point = _point(number, sizes)
    if len(sizes) > 1:
        is_proper = both(inside([number], [product(*sizes)]), *[at_most(0, size) for size in sizes])
        op.lemma(implies(is_proper, both(inside(point, sizes), equal(row_major(point, sizes), number))))
    return point


def _flat(op: Call, source: Tensor, number: Number) -> Element:
    return source.flat(number) if source.flat else source.at(unnumbered(op, number, source.sizes))


def reshaped(op: Call, source: Tensor, sizes: Point, ours: Groups = (), theirs: Groups = ()) -> Tensor:
    """Where the groups of its axes and of the source's have equal products, each pair is a reshape of its own."""

    def at(point: Point) -> Element:
        number = numbered(op, point, sizes)
        if ours:
            place, agree = list[Number](), [inside(point, sizes)]
            for mine, others in zip(ours, theirs, strict=True):
                inner, outer = tuple(sizes[k] for k in mine), tuple(source.sizes[k] for k in others)
                place += unnumbered(op, numbered(op, tuple(point[k] for k in mine), inner), outer)
                agree += [equal(product(*inner), product(*outer)), *[at_most(0, size) for size in outer]]
            is_same = both(equal(numbered(op, tuple(place), source.sizes), number), inside(place, source.sizes))
            op.lemma(implies(both(*agree), both(is_same, all_equal(place, _point(number, source.sizes)))))
            if source.flat:  # for its lemmas
                source.at(tuple(place))
        return _flat(op, source, number)

    return Tensor(sizes, at, flat=lambda number: _flat(op, source, number))


def _regrouping(op: Call, few: Point, many: Point, groups: Groups) -> None:
    axes = [axis for group in groups for axis in group]
    op.check(len(groups) == len(few) and all(groups) and (not groups or axes == list(range(len(many)))))
    op.valid(bool(groups) or both(*[equal(size, 1) for size in many]))


@model("tensor.collapse_shape", TENSOR, lambda world, source: {"groups": world.groups(world.rank(source))})
def _collapse(op: Call, source: Tensor, groups: Groups) -> Tensor:
    op.check(all(0 <= axis < source.rank for group in groups for axis in group))
    sizes = tuple(product(*[source.sizes[axis] for axis in group]) for group in groups)
    _regrouping(op, sizes, source.sizes, groups)
    return reshaped(op, source, sizes, [[k] for k in range(len(sizes))], groups)


def _any_expansion(world: World, source: Value) -> dict[str, Any]:
    rank = world.any_rank(world.rank(source))
    return {"groups": world.groups(rank, world.rank(source)), "shape": world.any_indices(rank)}


@model("tensor.expand_shape", TENSOR, _any_expansion)
def _expand(op: Call, source: Tensor, groups: Groups, shape: Point) -> Tensor:
    _regrouping(op, source.sizes, shape, groups)
    op.needs(both(*[at_most(0, size) for size in shape]))
    op.needs(all_equal(source.sizes, [product(*[shape[axis] for axis in group]) for group in groups]))
    return reshaped(op, source, shape, groups, [[k] for k in range(source.rank)])


@model("tensor.reshape", TENSOR, lambda world, *_: {"shape": world.any_indices(world.any_rank())}, apart=(1,))
def _reshape(op: Call, source: Tensor, listed: Tensor, shape: Point) -> Tensor:
    """The sizes are some function of the second operand. Of a new one, only those that are constants enter the type."""
    name = f"list {op.op.kids[1].plain.number}"
    sizes = tuple(logic.unknown(f"size {k} of {name}") for k in range(len(shape)))
    op.check(listed.rank == 1)
    op.valid(equal(listed.sizes[0], len(shape)))
    op.poisoned = op.op.is_matched and op.poisoned
    op.needs(both(logic.whether(f"{name} has no poison"), equal(product(*sizes), product(*source.sizes))))
    for given, wanted, size in zip(op.op.fields["shape"], shape, sizes, strict=True):
        op.needs(both(at_most(0, size), implies(op.op.is_matched or op.world.is_static(given), equal(wanted, size))))
    return reshaped(op, source, sizes)


def static_shape(world: World, *_: Value) -> dict[str, Any]:
    return {"shape": world.any_indices(world.any_rank(), static=True)}


def positive(op: Call, shape: Point) -> Point:
    op.valid(both(*[at_most(1, size) for size in shape]))
    return shape


@model("vector.shape_cast", VECTOR, static_shape)
def _shape_cast(op: Call, source: Tensor, shape: Point) -> Tensor:
    op.valid(equal(product(*source.sizes), product(*positive(op, shape))))
    return reshaped(op, source, shape)


def listing(world: World, *items: Value) -> dict[str, Any]:
    """Each shape that has so many elements."""
    if not items:
        return static_shape(world)
    shapes = cartesian(range(1, len(items) + 1), repeat=world.any_rank())
    return {"shape": tuple(map(world.index, world.choose(each for each in shapes if prod(each) == len(items))))}


def listed(op: Call, *items: Tensor, shape: Point) -> Tensor:
    op.valid(both(equal(product(*shape), len(items)), *[at_most(0, size) for size in shape]))

    def flat(number: Number) -> Element:
        found = op.poison
        for k, item in enumerate(items):
            found = pick(equal(number, k), item.item, found)
        return found

    return Tensor(shape, lambda point: flat(row_major(point, shape)), flat=flat)
