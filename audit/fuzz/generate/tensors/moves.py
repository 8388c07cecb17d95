"""Ops that move the elements of tensors: slices, pads, concatenations, reshapes, casts and single elements."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.tensors import reshapes, structured
from eqopt.audit.fuzz.generate.tensors.pool import Pool, Size, Tensor, fits
from eqopt.audit.fuzz.generate.terms import Value, listed, names

Window = list[tuple[Value | int, Size, int]]  # the offset, size and stride on each axis
Move = Callable[[Pool, Tensor], Tensor]


def step(pool: Pool) -> None:
    """An op on a recent tensor, and often a second on its result that rules may fold into the first."""
    b = pool.b
    slices, shapes = (_extract_slice, insert_slice), (reshapes.collapse, reshapes.expand)
    follows: dict[Move, Sequence[Move]] = {
        _extract_slice: (*slices, _extract, _pad, _rejoined),
        insert_slice: (*slices, _extract),
        _pad: (*slices, _pad, _extract, structured.transpose),
        _concat: (_extract_slice, _concat, _measure),
        reshapes.collapse: (*shapes, _extract, structured.generic, _measure),
        reshapes.expand: (*shapes, _extract, structured.generic, reshapes.reshape),
        reshapes.cast: (*slices, *shapes, _pad, structured.generic, reshapes.cast),
        insert: (insert, _extract),
        _extract: (insert,),
        **dict.fromkeys([_measure, _rejoined, reshapes.reshape, reshapes.pack], shapes),
    }
    first = b.pick(*slices, *follows)
    source = pool.blank(pool.sizes(b.between(1, 2))) if b.chance(4) else pool.recent(least_rank=1)
    made = first(pool, source)
    if made.sizes and b.chance(60):
        b.pick(*follows[first])(pool, pool.use(made))


def spelled(pool: Pool, size: Size | Value | int) -> tuple[str, int | None]:
    """An item of a list of sizes, and what it tells the type. Some numbers are written as operands."""
    size = Size(size) if isinstance(size, int) else size
    if isinstance(size, Value):
        return size.name, None
    if size.unknown or (pool.is_dynamic and pool.b.chance(15)):
        return pool.index(size).name, None
    return str(size.least), size.least


def slice_of(pool: Pool, window: Window, may_drop: bool = True) -> tuple[str, list[Size], list[int | None]]:
    """The three lists, and the sizes and shape of the slice. It may lack axes of size 1."""
    offsets, sizes, strides = ([spelled(pool, axis[k]) for axis in window] for k in range(3))
    drops = may_drop and pool.b.chance(30)
    kept = [k for k, (_, shown) in enumerate(sizes) if not (drops and shown == 1 and not pool.b.chance(20))]
    text = " ".join(f"[{listed(item for item, _ in items)}]" for items in (offsets, sizes, strides))
    return text, [window[k][1] for k in kept], [sizes[k][1] for k in kept]


def _window(pool: Pool, tensor: Tensor) -> Window:
    """Often the one that was last used at these sizes, or that but for one axis."""
    b = pool.b
    new = [_span(pool, size) for size in tensor.sizes]
    if tensor.sizes in pool.windows and not b.chance(40):
        old, axis = pool.windows[tensor.sizes], b.between(0, len(new) - 1)
        new = [*old[:axis], new[axis], *old[axis + 1 :]] if b.perturb() else old
    pool.windows[tensor.sizes] = new
    return new


def _span(pool: Pool, whole: Size) -> tuple[Value | int, Size, int]:
    b = pool.b
    if whole == Size(0):  # the verifier takes no offset that it can see there
        return b.constant(0), whole, 1
    if not whole.least or b.chance(35):
        return 0, whole, 1
    if whole.unknown and b.chance(50):
        cut = b.between(1, whole.least)
        return b.between(0, cut), whole.plus(-cut), 1
    stride = b.pick(1, 1, 1, 2)
    count = b.between(1, (whole.least + stride - 1) // stride)
    room = whole.least - (count - 1) * stride - 1
    offset = b.clamped(0, room) if room and b.chance(15) else b.between(0, room)
    return offset, Size(0 if b.perturb() and b.chance(20) else count), stride


def _extract_slice(pool: Pool, source: Tensor) -> Tensor:
    text, sizes, shape = slice_of(pool, _window(pool, source))
    return pool.define(f"tensor.extract_slice {source}{text} : {source.type} to", sizes, shape)


def insert_slice(pool: Pool, target: Tensor) -> Tensor:
    b = pool.b
    homes = [each for each in pool.in_scope() if _would_hold(pool, each.sizes, target)]
    part, target = (target, pool.use(b.pick(*homes))) if homes and b.chance(50) else (None, target)
    if not part and b.chance(30) and Size(0) not in target.sizes and fits(wider := [n.plus(1) for n in target.sizes]):
        pool.windows[tuple(wider)] = [(b.between(0, 1), size, 1) for size in target.sizes]
        part, target = target, pool.output(wider, True)
    text, sizes, shape = slice_of(pool, pool.windows[target.sizes] if part else _window(pool, target), not part)
    part = pool.use(pool.cast(part or pool.some(sizes), shape))
    text = f"tensor.insert_slice {part} into {target}{text} : {part.type} into"
    return pool.define(text, target.sizes, target.shape)


def _would_hold(pool: Pool, sizes: tuple[Size, ...], part: Tensor) -> bool:
    return sizes in pool.windows and tuple(size for _, size, _ in pool.windows[sizes]) == part.sizes


def _pad(pool: Pool, source: Tensor) -> Tensor:
    b = pool.b
    margins = [(b.pick(0, 1, 0, 2), b.pick(0, 1)) for _ in source.sizes]
    sizes = [size.plus(sum(pair)) for size, pair in zip(source.sizes, margins, strict=True)]
    if not fits(sizes):
        return _extract_slice(pool, source)
    lows, highs = ([spelled(pool, pair[k]) for pair in margins] for k in range(2))
    columns = zip(sizes, source.shape, lows, highs, strict=True)
    shape = [None if None in (shown, low[1], high[1]) else size.least for size, shown, low, high in columns]
    (result,), assignment = b.results([pool.type_of(shape)])
    lists = f"low[{listed(text for text, _ in lows)}] high[{listed(text for text, _ in highs)}]"
    header = f"{assignment}tensor.pad {source}{' nofold' * b.chance(5)} {lists}"
    with b.region(header, f"}} : {source.type} to {result.type}"):
        indices = pool.entry(["index"] * len(sizes))
        if b.perturb():
            value = parts.convert(b, b.pick(*indices), b.element) if b.chance(60) else parts.division(b)
        else:
            value = pool.scalar()
        b.line(f"tensor.yield {value} : {value.type}")
    b.scope.append(result)
    if Size(0) not in source.sizes:
        pool.windows[tuple(sizes)] = [(low, size, 1) for (low, _), size in zip(margins, source.sizes, strict=True)]
    return pool.add(result, sizes, shape)


def _concat(pool: Pool, source: Tensor) -> Tensor:
    b, axis = pool.b, pool.b.between(0, len(source.sizes) - 1)
    before, after = source.sizes[:axis], source.sizes[axis + 1 :]
    lengths = [b.pick(pool.size(), source.sizes[axis]) for _ in range(b.pick(1, 1, 2, 0))]
    unknowns = [size.unknown for size in (*lengths, source.sizes[axis]) if size.unknown]
    total = Size(sum(size.least for size in (*lengths, source.sizes[axis])), "".join(unknowns[:1]))
    if not fits([*before, total.plus(4 * len(unknowns[1:])), *after]):
        return _extract_slice(pool, source)
    items = b.shuffled([source, *[pool.some([*before, length, *after]) for length in lengths]])
    result = _joined(pool, items, axis, None if unknowns[1:] else total)
    if not unknowns and all(size.least for each in items for size in each.sizes):
        k = b.between(0, len(items) - 1)
        start = sum(each.sizes[axis].least for each in items[:k])
        pool.windows[result.sizes] = [(start * (n == axis), size, 1) for n, size in enumerate(items[k].sizes)]
    return result


def _joined(pool: Pool, items: Sequence[Tensor], axis: int, length: Size | None) -> Tensor:
    columns = list(zip(*[each.shape for each in items], strict=True))
    shape = [max(column, key=lambda size: size is not None) for column in columns]
    shape[axis] = None if None in columns[axis] else sum(columns[axis])
    text = f"tensor.concat dim({axis}) {listed(items)} : ({listed(each.type for each in items)}) ->"
    return pool.define(text, [length if k == axis else size for k, size in enumerate(items[0].sizes)], shape)


def _rejoined(pool: Pool, source: Tensor) -> Tensor:
    """Two slices that meet, or nearly so, in one tensor again."""
    b, axis = pool.b, pool.b.between(0, len(source.sizes) - 1)
    length = source.sizes[axis].least
    if length < 2 or Size(0) in source.sizes:
        return _concat(pool, source)
    cut, items = b.between(1, length - 1), []
    for start, size in ((0, cut), (cut - b.perturb(), length - cut)):
        window: Window = [(start, Size(size), 1) if k == axis else (0, n, 1) for k, n in enumerate(source.sizes)]
        text, sizes, shape = slice_of(pool, window, may_drop=False)
        items.append(pool.use(pool.define(f"tensor.extract_slice {source}{text} : {source.type} to", sizes, shape)))
    return _joined(pool, items, axis, Size(length))


def _extract(pool: Pool, source: Tensor) -> Tensor:
    position = pool.position(source)
    if position is None:
        return _measure(pool, source)
    value = pool.element(source, position)
    pool.b.returned += [value] * pool.b.at_top
    return source


def insert(pool: Pool, target: Tensor) -> Tensor:
    position = pool.position(target)
    if position is None:
        return insert_slice(pool, target)
    value = pool.element(target, position) if pool.b.chance(15) else parts.varying(pool.b)
    text = f"tensor.insert {value} into {target}[{names(position)}] :"
    result = pool.define(text, target.sizes, target.shape)
    if pool.b.at_top and pool.b.chance(30):
        pool.b.returned.append(pool.element(result, position))
    return result


def _measure(pool: Pool, source: Tensor) -> Tensor:
    if pool.b.chance(15):
        size = pool.b.define(f"tensor.rank {source} : {source.type}", "index")
    else:
        size = pool.dim(source, pool.b.between(0, len(source.sizes) - 1))
    value = parts.convert(pool.b, size, pool.b.element)  # for later ops to use
    pool.b.returned += [pool.b.pick(size, value)] * pool.b.at_top
    return source
