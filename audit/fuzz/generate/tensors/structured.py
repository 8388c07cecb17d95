"""Structured ops, generic and named, on the tensors or the memrefs of a pool."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.tensors import bodies
from eqopt.audit.fuzz.generate.tensors.pool import Pool, Size, Tensor, fits
from eqopt.audit.fuzz.generate.terms import Value, indexing_map, is_float, listed, typed, types

MOST_RANK = 3

Subscripts = Sequence[int | str]
Body = Callable[[list[Value]], list[Value]]


def step(pool: Pool) -> Tensor:
    """One op that reads a recent tensor."""
    op = pool.b.pick(generic, generic, generic, generic, elementwise, elementwise, *_NAMED)
    return op(pool, pool.recent())


def emit(
    pool: Pool,
    head: str,
    ins: Sequence[Tensor | Value],
    outs: Sequence[Tensor],
    tail: str = "",
    body: Body | None = None,
) -> Tensor:
    """Gives the last result, or on memrefs the last output. An op with a `tail` does not spell its result's type."""
    b, on_tensors = pool.b, pool.kind == "tensor"
    inputs, outputs = ([Value(each.name, each.type) for each in group] for group in (ins, outs))
    results, assignment = b.results([out.type for out in outs] * on_tensors)
    text = f"{assignment}linalg.{head}{f' ins({typed(inputs)})' * bool(ins)} outs({typed(outputs)}){tail}"
    arrow = f" -> ({types(results)})" * (on_tensors and not tail)
    if body is None:
        b.line(text + arrow)
    else:
        with b.region(text, "}" + arrow):
            elements = [each.type.rstrip(">").rpartition("<")[2].rpartition("x")[2] for each in inputs + outputs]
            b.line(f"linalg.yield {typed(body(pool.entry(elements)))}")
    b.scope += results
    made = [pool.add(result, out.sizes, out.shape) for result, out in zip(results, outs, strict=False)]
    return (made or outs)[-1]


def generic_head(loops: int, maps: Sequence[Subscripts], reduced: Sequence[int] = ()) -> str:
    iterators = listed('"reduction"' if loop in reduced else '"parallel"' for loop in range(loops))
    written = listed(indexing_map(loops, each) for each in maps)
    return f"generic {{indexing_maps = [{written}], iterator_types = [{iterators}]}}"


def generic(pool: Pool, source: Tensor, onto: Tensor | None = None) -> Tensor:
    """With `onto`, which has the sizes of the source, it is element-wise and that is its output."""
    b = pool.b
    loops, subscripts = (list(source.sizes), list(range(len(source.sizes)))) if onto else _space(pool, source)
    every = list(range(len(loops)))
    reduced = [loop for loop in every if not onto and b.chance(50)] if b.chance(30) or every[MOST_RANK:] else []
    kept = [loop for loop in every if loop not in reduced][:MOST_RANK]
    reduced = [loop for loop in every if loop not in kept]
    ins: list[tuple[Tensor | Value, Subscripts]] = [(source, subscripts)]
    if b.chance(5):
        ins.clear()
    for _ in range(b.pick(0, 1, 1, 2)):
        ins.append(b.pick(*ins) if ins and b.chance(10) else _input(pool, loops))
    for loop in reduced:  # some operand must give each loop its size
        if not any(loop in each for _, each in ins):
            ins.append((pool.some([loops[loop]]), [loop]))
    ins = b.shuffled(ins)
    is_read = b.chance(90 if reduced else 15)
    outs: list[tuple[Tensor, Subscripts]] = [
        (onto, every) if onto else _output(pool, loops, kept, is_read or bool(reduced))
    ]
    if not onto and b.chance(10):
        outs.append(_output(pool, loops, kept, is_read or bool(reduced)))

    def body(given: list[Value]) -> list[Value]:
        terms = [bodies.formula(pool, given[: len(ins)], loops) for _ in outs]
        pairs = zip(given[len(ins) :], terms, strict=True)
        return [bodies.accumulated(pool, total, term) if is_read else term for total, term in pairs]

    head = generic_head(len(loops), [each for _, each in (*ins, *outs)], reduced)
    return emit(pool, head, [each for each, _ in ins], [each for each, _ in outs], body=body)


def _space(pool: Pool, source: Tensor) -> tuple[list[Size], list[int | str]]:
    """The sizes of some loops, and the subscripts at which they read the source."""
    b, axes = pool.b, range(len(source.sizes))
    order = b.shuffled(axes) if b.chance(30) else list(axes)
    loops, subscripts = [source.sizes[axis] for axis in order], list[int | str](map(order.index, axes))
    if order and Size(0) not in loops and b.chance(10 + b.perturbation):
        loop = b.between(0, len(loops) - 1)
        size, index = loops[loop], f"d{loop}"
        ways: list[tuple[str, Size]] = [(f"{index} floordiv 2", size)]
        if size.least:
            ways += [("0", Size(2)), (f"{index} mod {size.least}", size.plus(1))]
        if size.least > 1:
            ways += [(f"{index} + 1", size.plus(-1)), (f"{index} + d{len(loops)}", size.plus(-1))]
            ways += [(f"{index} * 2", Size((size.least + 1) // 2)), (f"{size.least - 1} - {index}", Size(size.least))]
        subscript, loops[loop] = b.pick(*ways)
        subscripts[order[loop]] = subscript
        loops += [Size(2)] * subscript.endswith(f"+ d{len(loops)}")
    elif len(loops) < MOST_RANK and b.chance(20) and fits([*loops, size := pool.size()]):
        loops.append(size)
    return loops, subscripts


def _input(pool: Pool, loops: Sequence[Size]) -> tuple[Tensor | Value, Subscripts]:
    b = pool.b
    if b.chance(10):
        return parts.operand(b), []
    chosen = [loop for loop in range(len(loops)) if not b.chance(20)][:MOST_RANK]
    chosen = b.shuffled(chosen) if b.chance(30) else chosen
    if 0 < len(chosen) < MOST_RANK and b.perturb() and fits(loops[loop] for loop in [*chosen, chosen[0]]):
        chosen.append(chosen[0])  # a diagonal
    return pool.some([loops[loop] for loop in chosen]), chosen


def _output(pool: Pool, loops: Sequence[Size], kept: list[int], is_read: bool) -> tuple[Tensor, Subscripts]:
    b = pool.b
    chosen = b.shuffled(kept) if b.chance(25) else kept
    sizes = [loops[loop] for loop in chosen]
    if len(chosen) < MOST_RANK and Size(0) not in loops and b.perturb():  # some elements may be left as they were
        subscript, size = (chosen[0], sizes[0]) if chosen and b.chance(40) else ("0", Size(b.pick(1, 2)))
        if fits([*sizes, size]):
            return pool.output([*sizes, size], True), [*chosen, subscript]
    return pool.output(sizes, is_read), chosen


def elementwise(pool: Pool, source: Tensor, onto: Tensor | None = None) -> Tensor:
    b, floats = pool.b, is_float(pool.b.element)
    how = b.pick("named", "named", "named", "copy", "map", "kind", "fill", "arith")
    if how == "fill":
        return emit(pool, "fill", [pool.scalar()], [onto or source])
    ins = [source] if how == "copy" else b.shuffled([source, pool.some(source.sizes)])
    if how == "arith" and pool.kind == "tensor":
        left, right = (pool.use(pool.cast(each, source.shape)) for each in ins)
        op = b.pick("addf", "mulf", "subf") if floats else b.pick("addi", "muli", "subi", "xori", "andi")
        return pool.define(f"arith.{op} {left}, {right} :", source.sizes, source.shape)
    out = onto or pool.output(source.sizes, False)
    if how == "map":
        *ins, out = (pool.use(pool.cast(each, out.shape)) for each in (*ins, out))
        return emit(pool, f"map {{ arith.{'subf' if floats else 'subi'} }}", ins, [out], " ")
    name = b.pick("add", "sub", "mul", "add", "max")
    if how == "kind":
        name = f"elementwise kind=#linalg.elementwise_kind<{name.replace('max', 'max_signed')}>"
    return emit(pool, "copy" if how == "copy" else name, ins, [out])


def _onto(pool: Pool, sizes: Sequence[Size], shape: Sequence[int | None], is_read: bool) -> Tensor:
    """An output for an op whose verifier wants its sizes shown just as the input's are."""
    return pool.use(pool.cast(pool.output(sizes, is_read), shape))


def transpose(pool: Pool, source: Tensor) -> Tensor:
    if not source.sizes:  # mlir-opt's verifier crashes on it
        return _broadcast(pool, source)
    order = pool.b.shuffled(range(len(source.sizes)))
    out = _onto(pool, [source.sizes[axis] for axis in order], [source.shape[axis] for axis in order], False)
    return emit(pool, "transpose", [source], [out], f" permutation = {order}")


def _broadcast(pool: Pool, source: Tensor) -> Tensor:
    sizes, shape, axis, size = list(source.sizes), list(source.shape), pool.b.between(0, len(source.sizes)), pool.size()
    if len(sizes) >= MOST_RANK or not fits([*sizes, size]):
        return _reduce(pool, source)
    sizes.insert(axis, size)
    shape.insert(axis, size.fixed)
    return emit(pool, "broadcast", [source], [_onto(pool, sizes, shape, False)], f" dimensions = [{axis}]")


def _reduce(pool: Pool, source: Tensor) -> Tensor:
    b, axes = pool.b, range(len(source.sizes))
    kept = [axis for axis in axes if b.chance(50)]
    out = _onto(pool, [source.sizes[axis] for axis in kept], [source.shape[axis] for axis in kept], True)
    op = b.pick("addf", "maximumf", "mulf") if is_float(b.element) else b.pick("addi", "maxsi", "muli", "xori")
    reduced = [axis for axis in axes if axis not in kept]
    return emit(pool, f"reduce {{ arith.{op} }}", [source], [out], f" dimensions = {reduced}")


def _convolution(pool: Pool, source: Tensor) -> Tensor:
    b, sizes = pool.b, source.sizes
    if not 0 < len(sizes) <= MOST_RANK or not all(size.least for size in sizes):
        return generic(pool, source)
    window = [Size(b.between(1, min(size.least, 2))) for size in sizes]
    results = [size.plus(1 - width.least) for size, width in zip(sizes, window, strict=True)]
    if len(sizes) < MOST_RANK:
        return emit(pool, f"conv_{len(sizes)}d", [source, pool.some(window)], [pool.output(results, True)])
    (batch, width, channels), stride = sizes, 1 if sizes[1].unknown else b.pick(1, 2)
    name, kernel, outputs = b.pick(
        ("conv_1d_nwc_wcf", [window[1], channels, Size(2)], Size(2)),
        ("depthwise_conv_1d_nwc_wc", [window[1], channels], channels),
        (f"pooling_nwc_{b.pick('sum', 'max')}", [window[1]], channels),
    )
    steps = Size((width.least - window[1].least) // stride + 1, width.unknown)
    head = f"{name} {{strides = dense<{stride}> : tensor<1xi64>, dilations = dense<1> : tensor<1xi64>}}"
    return emit(pool, head, [source, pool.some(kernel)], [pool.output([batch, steps, outputs], True)])


_NAMED = (transpose, transpose, _broadcast, _reduce, _convolution)
