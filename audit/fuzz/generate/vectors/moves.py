"""Ops that move the lanes of vectors."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from eqopt.audit.fuzz.generate.terms import Value, listed, names, shaped_type, width_of
from eqopt.audit.fuzz.generate.vectors.pool import MOST_RANK, Pool, Vector, fits, mask_type

Move = Callable[[Pool, Vector], Vector]


def step(pool: Pool) -> Vector:
    """An op on a recent vector, and now and then the same kind again on its result."""
    usual: list[Move] = [
        _extract,
        _insert,
        _broadcast,
        _transpose,
        _shape_cast,
        _extract_slice,
        _insert_slice,
        _shuffle,
    ]
    rare: list[Move] = [_extract, _interleave, _bitcast, _rebuilt, _put_back, _moved_mask]
    op = pool.b.pick(*usual, *usual, *rare)
    made = op(pool, pool.recent())
    return op(pool, pool.use(made)) if made.shape and pool.b.chance(25) else made


def _position(pool: Pool, vector: Vector) -> list[Value | int]:
    """Low numbers come up most, so that positions meet."""
    b = pool.b
    position: list[Value | int] = []
    for size in vector.shape[: b.between(1, len(vector.shape))]:
        number = b.pick(0, size - 1, b.between(0, size - 1))
        position.append((b.clamped(0, size - 1) if b.chance(50) else b.constant(number)) if b.chance(15) else number)
    return position


def _extract(pool: Pool, source: Vector, position: Sequence[Value | int] = ()) -> Vector:
    position = position or _position(pool, source)
    shape = source.shape[len(position) :]
    return pool.define(f"vector.extract {source}[{listed(position)}] : {pool.type_of(shape)} from {source.type}", shape)


def _insert(pool: Pool, target: Vector) -> Vector:
    b = pool.b
    if len(target.shape) < MOST_RANK and b.chance(30) and fits(shape := (pool.size(), *target.shape)):
        part, target, position = target, pool.some(shape), list[Value | int]([b.between(0, shape[0] - 1)])
    else:
        position = _position(pool, target)
        part = pool.some(target.shape[len(position) :])
    return _inserted(pool, part, target, position)


def _inserted(pool: Pool, part: Vector, target: Vector, position: Sequence[Value | int]) -> Vector:
    text = f"vector.insert {part}, {target}[{listed(position)}] : {part.type} into {target.type}"
    return pool.define(text, target.shape)


def _broadcast(pool: Pool, source: Vector) -> Vector:
    b = pool.b
    shape = [pool.size() for _ in range(b.pick(1, 1, 0))]
    shape += [pool.size() if size == 1 and b.chance(70) else size for size in source.shape]
    if not fits(shape):
        return _extract(pool, source)
    return pool.define(f"vector.broadcast {source} : {source.type} to {pool.type_of(shape)}", shape)


def _transpose(pool: Pool, source: Vector) -> Vector:
    order = pool.b.shuffled(range(len(source.shape)))
    shape = [source.shape[axis] for axis in order]
    return pool.define(f"vector.transpose {source}, {order} : {source.type} to {pool.type_of(shape)}", shape)


def _shape_cast(pool: Pool, source: Vector) -> Vector:
    b, left, shape = pool.b, math.prod(source.shape), []
    for _ in range(b.between(0, MOST_RANK - 1)):
        shape.append(b.pick(*[size for size in (2, 3, 4, 1) if left % size == 0]))
        left //= shape[-1]
    shape = b.shuffled([*shape, left])
    return pool.define(f"vector.shape_cast {source} : {source.type} to {pool.type_of(shape)}", shape)


def _box(pool: Pool, whole: tuple[int, ...]) -> tuple[list[int], list[int]]:
    """Offsets and sizes."""
    sizes = [pool.b.pick(size, pool.b.between(1, size)) for size in whole]
    return [pool.b.between(0, size - part) for size, part in zip(whole, sizes, strict=True)], sizes


def _lists(offsets: Sequence[int], sizes: Sequence[int]) -> str:
    return f"{{offsets = {list(offsets)}, sizes = {list(sizes)}, strides = {[1] * len(sizes)}}}"


def _extract_slice(pool: Pool, source: Vector) -> Vector:
    return _sliced(pool, source, *_box(pool, source.shape[: pool.b.between(1, len(source.shape))]))


def _sliced(pool: Pool, source: Vector, offsets: list[int], sizes: list[int]) -> Vector:
    shape = (*sizes, *source.shape[len(sizes) :])
    text = f"vector.extract_strided_slice {source} {_lists(offsets, sizes)} : {source.type} to {pool.type_of(shape)}"
    return pool.define(text, shape)


def _insert_slice(pool: Pool, target: Vector) -> Vector:
    offsets, sizes = _box(pool, target.shape)
    return _with_slice(pool, pool.some(sizes[pool.b.pick(0, 0, len(sizes) - 1) :]), target, offsets)


def _with_slice(pool: Pool, part: Vector, target: Vector, offsets: list[int]) -> Vector:
    lists = f"{{offsets = {offsets}, strides = {[1] * len(part.shape)}}}"
    text = f"vector.insert_strided_slice {part}, {target} {lists} : {part.type} into {target.type}"
    return pool.define(text, target.shape)


def _put_back(pool: Pool, target: Vector) -> Vector:
    """A part of it, mostly where that came from."""
    b = pool.b
    if b.chance(50):
        position = _position(pool, target)
        part = pool.use(_extract(pool, target, position))
        return _inserted(pool, part, target, [0] * len(position) if b.perturb() else position)
    offsets, sizes = _box(pool, target.shape)
    part = pool.use(_sliced(pool, target, offsets, sizes))
    return _with_slice(pool, part, target, [0] * len(offsets) if b.perturb() else offsets)


def _moved_mask(pool: Pool, source: Vector) -> Vector:
    """A mask that is taken from a larger one, or transposed, chooses between two vectors."""
    b, shape, type_ = pool.b, source.shape, mask_type(source.shape)
    how = b.pick("row", "slice", "transpose")
    if how == "row":
        whole = pool.mask([2, *shape])
        text = f"vector.extract {whole}[{b.between(0, 1)}] : {type_} from {whole.type}"
    elif how == "slice":
        whole, offsets = pool.mask([size + 1 for size in shape]), [b.between(0, 1) for _ in shape]
        text = f"vector.extract_strided_slice {whole} {_lists(offsets, shape)} : {whole.type} to {type_}"
    else:
        order = b.shuffled(range(len(shape)))
        whole = pool.mask([shape[order.index(axis)] for axis in range(len(shape))])
        text = f"vector.transpose {whole}, {order} : {whole.type} to {type_}"
    operands = f"{b.define(text, type_, 'k')}, {source}, {pool.some(shape)}"
    return pool.define(f"arith.select {operands} : {type_}, {source.type}", shape)


def _shuffle(pool: Pool, source: Vector) -> Vector:
    b, (count, *rest) = pool.b, source.shape
    other = pool.some(source.shape)
    woven = [k // 2 + k % 2 * count for k in range(2 * count)]
    any_order = [-1 if b.perturb() else b.between(0, 2 * count - 1) for _ in range(pool.size())]
    mask = b.pick(any_order, any_order, list(range(count)), list(range(count, 2 * count)), woven)
    mask = mask if fits([len(mask), *rest]) else mask[:1]
    return pool.define(f"vector.shuffle {source}, {other} {mask} : {source.type}, {other.type}", [len(mask), *rest])


def _interleave(pool: Pool, source: Vector) -> Vector:
    b, (*rest, last) = pool.b, source.shape
    if last % 2 == 0 and b.chance(50):
        halves, assignment = b.results([pool.type_of([*rest, last // 2])] * 2)
        b.line(f"{assignment}vector.deinterleave {source} : {source.type} -> {halves[0].type}")
        b.scope += halves
        return [pool.add(half, [*rest, last // 2]) for half in halves][-1]
    if not fits(shape := [*rest, 2 * last]):
        return _extract(pool, source)
    text = f"vector.interleave {source}, {pool.some(source.shape)} : {source.type} -> {pool.type_of(shape)}"
    return pool.define(text, shape)


def _bitcast(pool: Pool, source: Vector) -> Vector:
    """To narrower integers and back, since the pool has one element type."""
    b, (*rest, last) = pool.b, source.shape
    if b.element == "f32":  # the bits of a NaN are open
        return _shuffle(pool, source)
    width = max(width_of(b.element) // 2, 8)
    narrow = shaped_type("vector", [*rest, last * width_of(b.element) // width], f"i{width}")
    bits = b.define(f"vector.bitcast {source} : {source.type} to {narrow}", narrow)
    b.returned += [bits] * (b.at_top and b.chance(40))
    return pool.define(f"vector.bitcast {bits} : {narrow} to {source.type}", source.shape)


def _rebuilt(pool: Pool, source: Vector) -> Vector:
    """From its own lanes, mostly in their order."""
    b, count = pool.b, math.prod(source.shape)
    if count > 6:
        return _extract(pool, source)
    if len(source.shape) == 1 and b.chance(50):
        text = f": {b.element} from {source.type}"
        items = [b.define(f"vector.extract {source}[{lane}] {text}", b.element) for lane in range(count)]
    else:
        items, assignment = b.results([b.element] * count)
        b.line(f"{assignment}vector.to_elements {source} : {source.type}")
        b.scope += items
    items = b.shuffled(items) if b.chance(30) else items
    return pool.define(f"vector.from_elements {names(items)} : {source.type}", source.shape)
