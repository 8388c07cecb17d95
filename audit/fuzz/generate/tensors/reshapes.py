"""Ops that give the elements of a tensor another shape or layout, or its type other sizes."""

from __future__ import annotations

import math
from collections.abc import Sequence

from eqopt.audit.fuzz.generate.tensors.pool import Pool, Size, Tensor
from eqopt.audit.fuzz.generate.tensors.structured import MOST_RANK
from eqopt.audit.fuzz.generate.terms import listed, names


def collapse(pool: Pool, source: Tensor) -> Tensor:
    groups = [[0]]
    for axis in range(1, len(source.sizes)):
        groups += [[]] * pool.b.chance(35)
        groups[-1].append(axis)
    if len(groups) == len(source.sizes) and len(groups) < MOST_RANK and not pool.b.perturb():
        return expand(pool, source)
    if set(source.shape) == {1} and pool.b.chance(50):
        groups = []
    sizes = [_product([source.sizes[axis] for axis in group]) for group in groups]
    shown = [[source.shape[axis] for axis in group] for group in groups]
    shape = [None if None in numbers else math.prod(n or 0 for n in numbers) for numbers in shown]
    return pool.define(f"tensor.collapse_shape {source} {groups} : {source.type} into", sizes, shape)


def _product(sizes: Sequence[Size]) -> Size | None:
    factors = [size for size in sizes if size != Size(1)]
    if len(factors) == 1:
        return factors[0]
    return None if any(size.unknown for size in factors) else Size(math.prod(size.least for size in factors))


def expand(pool: Pool, source: Tensor) -> Tensor:
    b, rank = pool.b, len(source.sizes)
    if rank > MOST_RANK or (rank == MOST_RANK and not b.chance(30)):
        return collapse(pool, source)
    axis = b.between(0, rank - 1)
    whole = source.sizes[axis]
    factor = 1 if whole.unknown else b.pick(*[n for n in (2, 3, 4, 1) if whole.least % n == 0])
    is_open = source.shape[axis] is None
    pair = b.shuffled([(Size(factor), False), (Size(whole.least // factor, whole.unknown), is_open)])
    axes = [(size, shown is None) for size, shown in zip(source.sizes, source.shape, strict=True)]
    axes[axis : axis + 1] = pair
    groups = [[k] if k < axis else [k, k + 1] if k == axis else [k + 1] for k in range(rank)]
    output = listed(pool.index(size) if is_open else size.least for size, is_open in axes)
    text = f"tensor.expand_shape {source} {groups} output_shape [{output}] : {source.type} into"
    return pool.define(text, [size for size, _ in axes], [None if is_open else size.least for size, is_open in axes])


def cast(pool: Pool, source: Tensor) -> Tensor:
    shape = [None if pool.b.chance(40) else size.fixed for size in source.sizes]
    return pool.define(f"tensor.cast {source} : {source.type} to", source.sizes, shape)


def reshape(pool: Pool, source: Tensor) -> Tensor:
    """To the same sizes in another order, perhaps with two of them joined."""
    b = pool.b
    sizes = b.shuffled([*source.sizes, *[Size(1)] * b.chance(20)])
    if len(sizes) > 1 and b.chance(50) and (joined := _product(sizes[:2])):
        sizes[:2] = [joined]
    type_ = f"tensor<{len(sizes)}xindex>"
    given = b.define(f"tensor.from_elements {names([pool.index(size) for size in sizes])} : {type_}", type_)
    return pool.define(f"tensor.reshape {source}({given}) : ({source.type}, {type_}) ->", sizes, pool.shape(sizes))


def pack(pool: Pool, source: Tensor) -> Tensor:
    """Into tiles along one axis, and mostly back."""
    b, axes = pool.b, range(len(source.sizes))
    if None in source.shape or 0 in source.shape or len(axes) >= MOST_RANK:
        return cast(pool, source)
    axis, tile, order = b.pick(*axes), b.pick(2, 2, 1, 3), b.shuffled(axes)
    outer = [Size(-(-size.least // tile)) if k == axis else size for k, size in enumerate(source.sizes)]
    layout = f"outer_dims_perm = {order} inner_dims_pos = [{axis}] inner_tiles = [{tile}]"

    def moved(op: str, tensor: Tensor, padding: str, sizes: Sequence[Size]) -> Tensor:
        out = pool.use(pool.cast(pool.output(sizes, False), [size.least for size in sizes]))
        text = f"linalg.{op} {pool.use(tensor)}{padding} {layout} into {out} : {tensor.type} ->"
        return pool.define(text, sizes, out.shape)

    def packed(tensor: Tensor) -> Tensor:
        padding = f" padding_value({pool.scalar()} : {b.element})" if tensor.sizes[axis].least % tile else ""
        return moved("pack", tensor, padding, [*[outer[k] for k in order], Size(tile)])

    tiles = packed(source)
    if b.chance(25):
        return tiles
    back = moved("unpack", tiles, "", source.sizes)
    return packed(back) if b.chance(30) else back
