"""Arithmetic on vectors: lane by lane, under masks, and across lanes."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.terms import indexing_map, is_float, listed
from eqopt.audit.fuzz.generate.vectors.pool import Pool, Vector, fits


def step(pool: Pool) -> Vector:
    """One op on a recent vector."""
    return pool.b.pick(_lanewise, _lanewise, _select, _reduce, _reduce, _contract, _outer)(pool, pool.recent())


def _maskable(pool: Pool, text: str, space: Sequence[int], shape: Sequence[int]) -> Vector:
    """The op, now and then under a mask on its iteration space."""
    if not pool.b.chance(20):
        return pool.define(text, shape)
    mask = pool.mask(space)
    return pool.define(f"vector.mask {mask} {{ {text} }} : {mask.type} -> {pool.type_of(shape)}", shape)


def _kind(pool: Pool) -> str:
    others = ("maximumf", "minimumf") if is_float(pool.b.element) else ("minsi", "maxui", "and", "or", "xor")
    return pool.b.pick("add", "add", "add", "mul", *others)


def _lanewise(pool: Pool, source: Vector) -> Vector:
    b, other = pool.b, pool.some(source.shape)
    if is_float(b.element) and b.chance(25):
        return pool.define(f"vector.fma {source}, {other}, {pool.some(source.shape)} : {source.type}", source.shape)
    return pool.add(parts.combine(b, *b.shuffled([source.value, other.value])), source.shape)


def _select(pool: Pool, source: Vector) -> Vector:
    mask, other = pool.mask(source.shape), pool.some(source.shape)
    return pool.define(f"arith.select {mask}, {source}, {other} : {mask.type}, {source.type}", source.shape)


def _reduce(pool: Pool, source: Vector) -> Vector:
    b, axes = pool.b, range(len(source.shape))
    if len(axes) == 1 and not b.chance(25):
        start = f", {pool.some([])}" if b.chance(50) else ""
        text = f"vector.reduction <{_kind(pool)}>, {source}{start} : {source.type} into {b.element}"
        return _maskable(pool, text, source.shape, [])
    reduced = [axis for axis in axes if b.chance(50)] or [axes[-1]]
    init = pool.some([source.shape[axis] for axis in axes if axis not in reduced])
    text = f"vector.multi_reduction <{_kind(pool)}>, {source}, {init} {reduced} : {source.type} to {init.type}"
    return _maskable(pool, text, source.shape, init.shape)


def _contract(pool: Pool, source: Vector) -> Vector:
    """Over the last axis of the source. Often a sum follows, which a product from zero could take in."""
    b, rank = pool.b, len(source.shape)
    space = [*source.shape, *[pool.size()] * b.chance(60)]
    if not fits(space):
        return _reduce(pool, source)
    inner, columns = rank - 1, list(range(rank, len(space)))
    right, out = b.shuffled([inner, *columns]), [*range(inner), *columns]
    other, shape = pool.some([space[loop] for loop in right]), [space[loop] for loop in out]
    start = pool.use(pool.add(b.constant(0, pool.type_of(shape)), shape)) if b.chance(50) else pool.some(shape)
    maps = listed(indexing_map(len(space), each) for each in (range(rank), right, out))
    iterators = listed('"reduction"' if loop == inner else '"parallel"' for loop in range(len(space)))
    kind = _kind(pool) if b.perturb() else "add"
    traits = f"{{indexing_maps = [{maps}], iterator_types = [{iterators}], kind = #vector.kind<{kind}>}}"
    text = f"vector.contract {traits} {source}, {other}, {start} : {source.type}, {other.type} into {start.type}"
    result = _maskable(pool, text, space, shape)
    if b.chance(40):
        terms = b.shuffled([pool.use(result).value, pool.some(shape).value])
        return pool.add(b.binary("addf" if is_float(b.element) else "addi", terms[0], terms[1]), shape)
    return result


def _outer(pool: Pool, source: Vector) -> Vector:
    other = [pool.size()] * (not pool.b.chance(25))
    if len(source.shape) > 1 or not fits(shape := [*source.shape, *other]):
        return _contract(pool, source)
    right, start = pool.some(other), f", {pool.some(shape)}" if pool.b.chance(50) else ""
    return pool.define(f"vector.outerproduct {source}, {right}{start} : {source.type}, {right.type}", shape)
