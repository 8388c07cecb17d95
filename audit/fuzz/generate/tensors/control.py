"""Tensors that pass through loops, branches, blocks and calls."""

from __future__ import annotations

from collections.abc import Callable

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.tensors import moves, structured
from eqopt.audit.fuzz.generate.tensors.pool import USUAL_UNKNOWN, Pool, Size, Tensor
from eqopt.audit.fuzz.generate.terms import Linear, Range, Value, names, types


def step(pool: Pool) -> None:
    pool.b.pick(_loop, _loop, _tiles, _forall, _branch, _branch, _blocks, _call, _call)(pool, pool.recent(1))


def plain_step(pool: Pool) -> None:
    pool.b.pick(structured.step, moves.step)(pool)


def _updated(pool: Pool, tensor: Tensor) -> Tensor:
    """Another tensor of just its type."""
    b = pool.b
    if b.chance(30):
        plain_step(pool)
    how = b.pick("generic", "generic", "named", "named", "insert", "slice", "other", "same", "nested")
    if how in ("generic", "named"):
        op = structured.generic if how == "generic" else structured.elementwise
        new = op(pool, tensor, tensor if b.chance(50) else pool.output(tensor.sizes, True))
    elif how == "insert" and tensor.sizes:
        new = moves.insert(pool, tensor)
    elif how == "slice" and tensor.sizes:
        new = moves.insert_slice(pool, tensor)
    elif how == "nested" and len(b.ivs) < 2:
        new = b.pick(_branch, _loop)(pool, tensor)
    else:
        new = tensor if how == "same" else pool.some(tensor.sizes)
    return pool.use(pool.cast(new if new.sizes == tensor.sizes else tensor, tensor.shape))


def _alike(pool: Pool, value: Value, model: Tensor) -> Tensor:
    """A result or a block argument."""
    pool.b.scope.append(value)
    return pool.add(value, model.sizes, model.shape)


def _loop(pool: Pool, init: Tensor) -> Tensor:
    b = pool.b
    inits = [pool.some(init.sizes), init] if b.chance(35) else [init]
    with b.loop(parts.span(b, 3), [each.value for each in inits]) as loop:
        carried = [_alike(pool, *pair) for pair in zip(loop.carried, inits, strict=True)]
        loop.yields = [_updated(pool, each).value for each in carried]
        if len({each.type for each in inits}) == 1 and b.perturb():
            loop.yields.reverse()
    return [_alike(pool, *pair) for pair in zip(loop.results, inits, strict=True)][-1]


def _tile(pool: Pool, whole: Tensor, start: Value, rows: int) -> tuple[Tensor, str]:
    """Some rows of the tensor, worked on, and the lists that say where they belong."""
    window: moves.Window = [(start, Size(rows), 1), *[(0, size, 1) for size in whole.sizes[1:]]]
    source = whole if pool.b.chance(60) else pool.some(whole.sizes)
    text, sizes, shape = moves.slice_of(pool, window)
    return _updated(pool, pool.define(f"tensor.extract_slice {source}{text} : {source.type} to", sizes, shape)), text


def _rows(pool: Pool, whole: Tensor) -> int:
    return pool.b.pick(1, 2) if whole.sizes[0].fixed in (2, 4, 6) else 1


def _tiles(pool: Pool, init: Tensor) -> Tensor:
    b, rows, size = pool.b, _rows(pool, init), init.sizes[0]
    if Size(0) in init.sizes:
        return _loop(pool, init)
    end = Linear.of(pool.index(size).name, 0, USUAL_UNKNOWN, "none") if size.unknown else Linear(size.least)
    with b.loop(Range(Linear(0), end, Linear(rows)), [init.value]) as loop:
        whole = _alike(pool, loop.carried[0], init)
        part, text = _tile(pool, whole, loop.iv, rows)
        text = f"tensor.insert_slice {part} into {whole}{text} : {part.type} into"
        loop.yields = [pool.define(text, init.sizes, init.shape).value]
    return _alike(pool, loop.results[0], init)


def _forall(pool: Pool, init: Tensor) -> Tensor:
    b, rows = pool.b, _rows(pool, init)
    if Size(0) in init.sizes:
        return _loop(pool, init)
    (result,), assignment = b.results([init.type])
    iv, shared = Value(b.name("i"), "index"), Value(b.name("a"), init.type)
    bounds = f"({iv}) = (0) to ({moves.spelled(pool, init.sizes[0])[0]}) step ({rows})"
    with b.region(f"{assignment}scf.forall {bounds} shared_outs({shared} = {init}) -> ({init.type})"):
        b.ivs.append(Linear.of(iv.name, 0, USUAL_UNKNOWN, "none"))
        # Only its own rows of the shared tensor are an iteration's to read.
        part, text = _tile(pool, Tensor(shared.name, init.sizes, init.shape, init.type), iv, rows)
        with b.region("scf.forall.in_parallel"):
            b.line(f"tensor.parallel_insert_slice {part} into {shared}{text} : {part.type} into {shared.type}")
    return _alike(pool, result, init)


def two_arms(pool: Pool, arm: Callable[[], None], between: str) -> None:
    """The second arm is often the first again, perhaps on one other value."""
    b = pool.b
    with b.recorded() as first:
        arm()
    b.line(between, outdent=1)
    if b.chance(40):
        with b.scoped():
            return arm()
    words = set(" ".join(first).translate(str.maketrans(",()[]", "     ")).split())
    tensors = {tensor.value: tensor.sizes for tensor in pool.in_scope()}
    scalars = [value for value in (*b.arguments, *b.scope) if value.type == b.element]
    used = [value for value in (*tensors, *scalars) if value.name in words]
    swaps = {}
    if used and not b.chance(25):
        old = b.pick(*used)
        others = [each for each in tensors if each.type == old.type and tensors[each] == tensors.get(old)]
        swaps[old.name] = (b.pick(*others) if others else b.argument(old.type)).name
    return b.repeat(first, swaps)


def _branch(pool: Pool, tensor: Tensor) -> Tensor:
    b = pool.b
    condition = b.constant(b.pick(1, 0), "i1") if b.chance(15) else parts.condition(b)
    (result,), assignment = b.results([tensor.type])
    with b.region(f"{assignment}scf.if {condition} -> ({tensor.type})"):
        two_arms(pool, lambda: b.line(f"scf.yield {_updated(pool, tensor)} : {tensor.type}"), "} else {")
    return _alike(pool, result, tensor)


def _blocks(pool: Pool, tensor: Tensor) -> Tensor:
    b = pool.b
    left, right, join = (f"^{b.name('block')[1:]}" for _ in range(3))
    b.line(f"cf.cond_br {parts.condition(b)}, {left}, {right}")
    b.line(f"{left}:", outdent=1)
    two_arms(pool, lambda: b.line(f"cf.br {join}({_updated(pool, tensor)} : {tensor.type})"), f"{right}:")
    result = Value(b.name("a"), tensor.type)
    b.line(f"{join}({result}: {result.type}):", outdent=1)
    return _alike(pool, result, tensor)


def _call(pool: Pool, tensor: Tensor) -> Tensor:
    """Of a new private function, once or twice."""
    b, symbol = pool.b, f"@{pool.b.name('f')[1:]}"
    inner = Pool(b.callee(), is_closed=True)
    sizes = [Size(0, f"size {axis}") if size.unknown else size for axis, size in enumerate(tensor.sizes)]
    inner.argument(sizes, tensor.shape)
    for _ in range(b.pick(1, 1, 2)):
        plain_step(inner)
    made = inner.recent()
    inner.b.returned = [made.value]
    b.declarations[symbol] = inner.b.text(f"private {symbol}")
    outside = dict(zip(sizes, tensor.sizes, strict=True))
    known = [outside.get(size) if size.unknown else size for size in made.sizes]
    for turn in range(b.pick(1, 1, 2)):
        given = pool.use(pool.cast(pool.some(tensor.sizes), tensor.shape)) if turn else tensor
        arguments = [given.value, *[parts.operand(b, each.type) for each in inner.b.arguments[1:]]]
        result = pool.define(f"func.call {symbol}({names(arguments)}) : ({types(arguments)}) ->", known, made.shape)
    return result
