"""The random pieces that families are made of: operands, ranges, subscripts, views, calls and statements."""

from __future__ import annotations

from dataclasses import replace

from eqopt.audit.fuzz.generate.builder import AXES, Builder
from eqopt.audit.fuzz.generate.terms import Buffer, IntegerRange, Linear, Range, Value, is_float, names, types, width_of

INTEGER_PREDICATES = ("slt", "eq", "ne", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_PREDICATES = ("olt", "oeq", "one", "oge", "ult", "ueq", "une", "uno")
DIVISIONS = ("divsi", "divui", "remsi", "remui", "ceildivsi", "floordivsi", "ceildivui")

# Values


def operand(b: Builder, type_: str | None = None) -> Value:
    """A value in scope, most often a recent one; or else an argument or a constant."""
    type_ = type_ or b.element
    near = [value for value in reversed(b.scope) if value.type == type_]
    if near and not b.chance(30):
        return b.pick(*near[: b.pick(2, 6)])
    if type_ == "i1" or not b.chance(30):
        return b.parameter(type_)
    return b.constant(b.pick(1, 0, 2, 3, 7, -1), type_)


def convert(b: Builder, value: Value, type_: str) -> Value:
    """An integer as a scalar of another type."""
    if value.type == type_:
        return value
    if is_float(type_):
        value, op = convert(b, value, "i32"), "sitofp"
    elif "index" in (value.type, type_):
        op = "index_cast"
    else:
        op = "trunci" if width_of(value.type) > width_of(type_) else b.pick("extsi", "extui")
    return b.define(f"arith.{op} {value} : {value.type} to {type_}", type_)


def mix(b: Builder, old: Value, new: Value) -> Value:
    """Folds `new` into `old` in a way that shows the order and the number of such updates."""
    suffix = "f" if is_float(old.type) else "i"
    if b.chance(30):
        return b.binary(f"sub{suffix}", new, old)
    return b.binary(f"add{suffix}", b.binary(f"mul{suffix}", old, b.constant(3, old.type)), new)


def combine(b: Builder, left: Value, right: Value) -> Value:
    ops = ("subf", "addf", "mulf") if is_float(left.type) else ("subi", "addi", "addi", "xori", "muli")
    return b.binary(b.pick(*ops), left, right)


def varying(b: Builder, type_: str | None = None) -> Value:
    """A value that differs from one iteration of the open loops to the next."""
    if not b.ivs:
        return operand(b, type_)
    position = b.ivs[-1]
    for weight, iv in enumerate(b.ivs[:-1]):
        position += iv * (5 + 6 * weight)
    return convert(b, b.index(position), type_ or b.element)


def condition(b: Builder) -> Value:
    if b.ivs and b.chance(40):
        left, right = b.index(b.pick(*b.ivs)), b.constant(b.between(0, 3))
    elif b.chance(40):
        return operand(b, "i1")
    else:
        left, right = b.parameter(b.element), operand(b)
    return compare(b, left, right)


def compare(b: Builder, left: Value, right: Value) -> Value:
    op, predicates = ("cmpf", FLOAT_PREDICATES) if is_float(left.type) else ("cmpi", INTEGER_PREDICATES)
    return b.define(f"arith.{op} {b.pick(*predicates)}, {left}, {right} : {left.type}", "i1")


def division(b: Builder) -> Value:
    """A division of loop invariants. It may trap, so it must stay under whatever guards it."""
    type_ = "i32" if is_float(b.element) else b.element
    divisor = b.constant(b.pick(2, -1, 3), type_) if b.chance(25) else b.parameter(type_)
    return convert(b, b.binary(b.pick(*DIVISIONS), b.parameter(type_), divisor), b.element)


# Ranges


def span(b: Builder, most: int = 7) -> Range:
    """A loop's range: mostly constant and from zero, but also dynamic, strided, empty or of one trip."""
    lower = Linear(b.pick(0, 0, 0, 0, 1, 2))
    step = Linear(b.pick(1, 1, 1, 1, 1, 2, 3))
    if b.perturb():
        lower = b.symbol(-1, 3) if b.chance(60) else Linear(-1)
    if not b.affine and b.perturb():
        step = b.symbol(1, 3)
    if b.chance(25):
        return Range(lower, b.size(most), step)
    trips = b.pick(1, 0, -2) if b.perturb() else b.between(2, most)
    return Range(lower, Linear(lower.constant + trips + step.constant // 2), step)


def like(b: Builder, model: Range) -> Range:
    """The same range, unless it is perturbed."""
    if not b.perturb():
        return model
    return b.pick(
        replace(model, upper=model.upper - 1),
        replace(model, upper=model.upper + 1),
        replace(model, lower=model.lower + 1),
        replace(model, lower=model.lower + 1, upper=model.upper + 1),
        replace(model, step=model.step + 1),
    )


def inner_span(b: Builder, most: int = 4) -> Range:
    """The range of a nested loop, which may depend on the loop around it."""
    own = span(b, most)
    if not b.ivs or not b.chance(10 + b.perturbation // 2):
        return own
    outer = b.ivs[-1]
    return b.pick(
        replace(own, upper=outer + b.between(0, 1)),
        replace(own, lower=outer + b.between(0, 1)),
        replace(own, lower=outer, upper=outer + 2),
        replace(own, ceiling=outer + 1),
    )


def narrow_span(b: Builder, type_: str, unsigned: bool) -> IntegerRange:
    """A fixed-width range. At i8 its length, or the product of two, may not fit its type."""
    if b.chance(25):
        lower, step = b.constant(b.pick(0, 1), type_), b.constant(b.pick(1, 2, 7), type_)
        return IntegerRange(lower, b.clamped(0 if unsigned else None, 18, type_), step, unsigned)
    wide = [(120, 135, 2), (0, 200, 25), (200, 250, 5)] if unsigned else [(-100, 100, 25), (-3, 4, 1), (110, 124, 3)]
    bounds = b.pick((0, 3, 1), (1, 6, 2), (0, 12, 1), (0, 17, 1), (0, 23, 1), (5, 2, 1), *wide)
    lower, upper, step = (b.constant(bound, type_) for bound in bounds)
    return IntegerRange(lower, upper, step, unsigned)


# Memory


def subscripts(b: Builder, rank: int, ivs: list[Linear] | None = None) -> list[Linear]:
    """One induction variable to an axis, innermost last; or perturbed: shifted, strided, reversed or fixed."""
    ivs = b.ivs if ivs is None else ivs
    if not ivs:
        return [Linear(b.pick(0, 0, 1, 2)) for _ in range(rank)]
    chosen = ([Linear(0)] * rank + ivs)[len(ivs) :]
    if rank == 2 and b.perturb():
        chosen.reverse()
    return [_stray(b, iv, ivs) if b.perturb() else iv for iv in chosen]


def _stray(b: Builder, iv: Linear, ivs: list[Linear]) -> Linear:
    other = b.pick(*ivs)
    shifts = (iv + 1, iv + 1, iv + 1, iv + 2)
    return b.pick(*shifts, Linear(b.between(0, 2)), iv * 2, iv * -1, other, iv + other)


def some_buffer(b: Builder, rank: int | None = None) -> Buffer:
    fitting = [buffer for buffer in b.buffers if rank in (None, buffer.rank)]
    return b.pick(*fitting) if fitting else b.buffer(1 if rank is None else rank)


def read(b: Builder, buffer: Buffer | None = None) -> Value:
    buffer = buffer or some_buffer(b)
    return b.load(buffer, subscripts(b, buffer.rank))


def write(b: Builder, value: Value, buffer: Buffer | None = None) -> None:
    buffer = buffer or some_buffer(b)
    b.store(value, buffer, subscripts(b, buffer.rank))


def update(b: Builder, value: Value, buffer: Buffer, place: list[Linear] | None = None) -> None:
    place = subscripts(b, buffer.rank) if place is None else place
    b.store(mix(b, b.load(buffer, place), value), buffer, place)


def assign(b: Builder, target: Buffer, source: Buffer) -> None:
    """`target[...] = f(source[...])`, or an update of the target."""
    value = read(b, source)
    if b.chance(25):
        update(b, value, target)
    else:
        write(b, combine(b, value, read(b) if b.perturb() else b.parameter(b.element)), target)


def allocate(b: Builder, rank: int, op: str = "alloc") -> Buffer:
    """Fresh, unwritten memory."""
    return Buffer(*b.define(f"memref.{op}() : {b.memref(rank)}", b.memref(rank), "t"), rank)


def fill(b: Builder, buffer: Buffer) -> None:
    """Writes every element of a buffer, by a copy or by loops."""
    if b.chance(50):
        copy(b, b.buffer(buffer.rank), buffer)
        return
    ivs = [b.name("i") for _ in range(buffer.rank)]
    axes = zip(ivs, AXES[buffer.rank], strict=True)
    loops = "".join(f"affine.for {iv} = 0 to ${axis} {{ " for iv, axis in axes)
    store = f"affine.store {b.parameter(b.element)}, {buffer.name}[{', '.join(ivs)}] : {buffer.type}"
    b.line(loops + store + " }" * buffer.rank)


def copy(b: Builder, source: Buffer, target: Buffer) -> None:
    b.line(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")


def free(b: Builder, buffer: Buffer) -> None:
    b.line(f"memref.dealloc {buffer.name} : {buffer.type}")


def global_buffer(b: Builder) -> Buffer:
    type_ = b.memref(1)
    literal = "5.0" if is_float(b.element) else "5"
    b.declarations["state"] = f'memref.global "private" @state : {type_} = dense<{literal}>'
    return Buffer(*b.define(f"memref.get_global @state : {type_}", type_, "g"), 1)


def view(b: Builder, buffer: Buffer) -> Buffer:
    """Another name for the same storage: a cast, a window, or a choice between it and another buffer."""
    if buffer.type != b.memref(buffer.rank):
        return buffer
    kind = b.pick("cast", "window", "window", "select")
    if kind == "select":
        other = b.pick(buffer, *(other for other in b.buffers if other.type == buffer.type))
        text = f"arith.select {b.parameter('i1')}, {buffer.name}, {other.name} : {buffer.type}"
        return Buffer(*b.define(text, buffer.type, "w"), buffer.rank)
    if kind == "window" and buffer.rank == 1:
        offset, size, stride = b.between(0, 2), b.pick(4, 2, 6), b.pick(1, 1, 2)
        b.reach("length", offset + (size - 1) * stride + 1)
        type_ = f"memref<{size}x{b.element}, strided<[{stride}], offset: {offset}>>"
        text = f"memref.subview {buffer.name}[{offset}] [{size}] [{stride}] : {buffer.type} to {type_}"
        return Buffer(*b.define(text, type_, "w"), 1, size)
    type_ = f"memref<{'?x' * buffer.rank}{b.element}>"
    return Buffer(*b.define(f"memref.cast {buffer.name} : {buffer.type} to {type_}", type_, "w"), buffer.rank)


# Calls


def call(b: Builder, stem: str, operands: list[Value], result: str = "", body: list[str] | None = None) -> None:
    """Calls a private function, declaring it if it is new. Its parameters are %p0, %p1 and so on."""
    parameters = ", ".join(f"%p{n}: {value.type}" for n, value in enumerate(operands))
    rest = f"({parameters if body else types(operands)})" + (f" -> {result}" if result else "")
    if body:
        rest += " {\n" + "".join(f"  {line}\n" for line in body) + "}"
    key = stem + rest
    b.declarations.setdefault(key, "")
    symbol = f"@{stem}{list(b.declarations).index(key)}"
    b.declarations[key] = f"func.func private {symbol}{rest}"
    text = f"func.call {symbol}({names(operands)}) : ({types(operands)}) -> ({result})"
    if result:
        b.define(text, result)
    else:
        b.line(text)


def emit(b: Builder, value: Value) -> None:
    """Hands a value to a function with no body, which makes it and its order visible."""
    call(b, "emit", [value])


def some_call(b: Builder, buffer: Buffer | None = None) -> None:
    """A call with or without a body, which reads, writes or leaves alone a buffer."""
    buffer, element = buffer or some_buffer(b), b.element
    place = f"%p0[{', '.join('0' * buffer.rank)}] : {buffer.type}"
    subtract = "arith.subf" if is_float(element) else "arith.subi"
    kind = b.pick("opaque", "opaque", "emit", "source", "poke", "peek", "pure")
    if kind == "opaque":
        call(b, kind, [buffer.value])
    elif kind == "emit":
        emit(b, operand(b))
    elif kind == "source":
        call(b, kind, [], element)
    elif kind == "poke":
        body = [f"%old = affine.load {place}", f"%new = {subtract} %p1, %old : {element}"]
        call(b, kind, [buffer.value, operand(b)], body=[*body, f"affine.store %new, {place}", "return"])
    elif kind == "peek":
        call(b, kind, [buffer.value], element, [f"%v = affine.load {place}", f"return %v : {element}"])
    else:
        body = [f"%v = {subtract} %p0, %p1 : {element}", f"return %v : {element}"]
        call(b, kind, [operand(b), operand(b)], element, body)


# Statements


def statement(b: Builder, buffer: Buffer | None = None) -> None:
    """One statement with no loop in it, on `buffer` or on any."""
    buffer = buffer or some_buffer(b)
    kind = b.pick("write", "write", "read", "read", "update", "call", "call", "view", "copy", "guarded", "divide")
    peers = [other for other in b.buffers if other.type == buffer.type == b.memref(other.rank) and other != buffer]
    if kind == "read":
        keep(b, read(b, buffer))
    elif kind == "update":
        update(b, operand(b), buffer)
    elif kind == "call":
        some_call(b, view(b, buffer) if b.chance(25) else buffer)
    elif kind == "view":
        update(b, operand(b), view(b, buffer))
    elif kind == "copy" and peers:
        copy(b, *b.pick((buffer, peers[-1]), (peers[-1], buffer)))
    elif kind == "guarded":
        with b.region(f"scf.if {condition(b)}"):
            update(b, division(b) if b.chance(25) else operand(b), buffer)
    elif kind == "divide" and b.chance(50):
        keep(b, division(b))
    else:
        write(b, operand(b), buffer)


def keep(b: Builder, value: Value) -> None:
    """Makes a value visible: as a result where it can be one, or else through memory of its own."""
    if b.at_top:
        b.returned.append(value)
    elif value.type == b.element:
        with b.scoped():
            update(b, value, b.buffer(0))
    else:
        emit(b, value)
