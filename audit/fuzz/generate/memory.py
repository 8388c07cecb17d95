"""Loads, stores and calls that meet in the same few elements."""

from __future__ import annotations

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Buffer, Linear, is_float


def _storage(b: Builder) -> Buffer:
    """An argument, a global or an initialised temporary."""
    kind = b.pick("argument", "argument", "argument", "alloc", "alloca", "global")
    if kind == "argument":
        return b.buffer(1)
    buffer = parts.global_buffer(b) if kind == "global" else parts.allocate(b, 1, kind)
    if kind != "global":
        parts.fill(b, buffer)
    b.buffers.append(buffer)
    return buffer


def straight_line(b: Builder) -> None:
    """Repeated loads and stores through aliases, casts and subviews; dead and nearly dead buffers."""
    if b.chance(25):
        _scratch(b)
        return
    buffer = _storage(b)
    place = [b.symbol(0, 2) if b.chance(20) else Linear(b.between(0, 2))]
    aliases = [buffer, parts.view(b, buffer) if b.chance(50) else _storage(b)]
    for step in range(b.between(2, 4)):
        if step and b.chance(55):
            _interfere(b, b.pick(*aliases), place)
        _access(b, buffer, [place[0] + 1] if b.perturb() else place)
    if b.chance(40):
        parts.keep(b, parts.read(b, b.pick(*aliases)))


def _access(b: Builder, buffer: Buffer, place: list[Linear]) -> None:
    if b.chance(50):
        parts.keep(b, b.load(buffer, place))
    else:
        b.store(parts.operand(b) if b.chance(40) else b.argument(b.element), buffer, place)


def _interfere(b: Builder, buffer: Buffer, place: list[Linear]) -> None:
    """Something between two accesses, which may or may not touch their element."""
    kind = b.pick("access", "access", "statement", "loop", "branch", "vector", "hashed")
    if kind == "statement":
        parts.statement(b, buffer)
    elif kind == "loop":
        with b.loop(parts.span(b, 3)):
            _access(b, buffer, b.pick(place, b.ivs[-1:]))
    elif kind == "branch":
        with b.region(f"scf.if {parts.condition(b)}"):
            _access(b, buffer, place)
    elif kind == "hashed":  # the product is a multiple of 3 until it wraps
        product = b.binary("muli", b.parameter("index"), b.constant(3 << 61))
        slot = b.binary("remsi", product, b.constant(3))
        _access(b, buffer, [Linear.of(slot.name, 0, 2, "none")])
    elif kind == "vector" and buffer.size is None and b.element != "index":
        start, type_ = b.between(0, 1), f"vector<2x{b.element}>"
        b.reach("length", start + 2)
        where = f"{buffer.name}[{b.constant(start)}] : {buffer.type}, {type_}"
        if b.chance(50):
            parts.keep(b, b.define(f"vector.load {where}", type_))
        else:
            b.line(f"vector.store {b.parameter(type_)}, {where}")
    else:
        _access(b, buffer, place if b.chance(60) else parts.subscripts(b, 1))


def _scratch(b: Builder) -> None:
    """A buffer that is only written, unless one last use keeps it alive."""
    op = b.pick("alloc", "alloc", "alloca")
    scratch = parts.allocate(b, 1, op)
    alias = parts.view(b, scratch) if b.chance(40) else scratch
    if b.chance(50):
        parts.fill(b, scratch)
    b.store(b.parameter(b.element), alias, [Linear(0)])
    if b.chance(50):
        with b.loop(parts.span(b, 4)):
            parts.write(b, parts.read(b), scratch)
    use = b.pick("none", "none", "load", "call", "copy")
    if use == "load":
        parts.keep(b, b.load(alias, [Linear(0)]))
    elif use == "call":
        parts.some_call(b, alias)
    elif use == "copy":
        parts.copy(b, scratch, b.buffer(1))
    if op == "alloc" and not b.chance(30):
        parts.free(b, scratch)
    parts.keep(b, parts.operand(b))


def fixed_locations(b: Builder) -> None:
    """A loop that updates, reads or overwrites one element on every trip, while other accesses may reach it."""
    buffer = _storage(b)
    alias = parts.view(b, buffer) if b.chance(30) else buffer
    if b.chance(25):
        with b.loop(parts.span(b, 3)):
            _location_loop(b, buffer, alias, list(b.ivs))
    elif b.chance(15):  # out of bounds on some inputs, which is harmless if the loop does not run
        _location_loop(b, buffer, alias, [Linear.of(b.argument("index", "n").name, 0, 6, "symbol")])
    else:
        _location_loop(b, buffer, alias, [Linear(b.between(0, 2))])
    parts.keep(b, parts.read(b, buffer))


def _location_loop(b: Builder, buffer: Buffer, alias: Buffer, fixed: list[Linear]) -> None:
    if b.chance(30):
        b.store(parts.operand(b), buffer, fixed)
    with b.loop(parts.span(b, 5)):
        place = parts.subscripts(b, 1) if b.chance(b.perturbation // 2) else fixed
        other = alias if b.perturb() else b.buffer(1)
        kind = b.pick("update", "update", "update", "read", "read", "write", "guarded")
        if b.perturb():
            _interfere(b, alias, fixed)
        if kind == "update":
            value = parts.mix(b, b.load(buffer, place), parts.read(b, other) if b.chance(60) else parts.varying(b))
            if b.perturb():
                _interfere(b, alias, fixed)
            b.store(value, buffer, place)
        elif kind == "read":
            parts.update(b, b.load(buffer, place), other)
        elif kind == "write":
            b.store(parts.varying(b) if b.chance(50) else b.parameter(b.element), buffer, place)
        else:
            with b.region(f"scf.if {parts.condition(b)}"):
                parts.update(b, parts.varying(b), buffer, place)
        if b.perturb():
            _interfere(b, alias, fixed)


def tables(b: Builder) -> None:
    """A loop that reads several fixed elements of a table: an argument, or a global that may be constant."""
    kind = b.pick("argument", "argument", "global", "constant")
    table, target = b.buffer(1) if kind == "argument" else _global_table(b, kind == "constant"), b.buffer(1)
    if kind != "constant" and b.chance(40):
        b.store(parts.operand(b), table, [Linear(b.between(0, 4))])
    with b.loop(parts.span(b, 5), [parts.operand(b)]) as loop:
        for k in range(b.pick(4, 5, 2)):
            loop.yields = [parts.mix(b, loop.yields[0], b.load(table, [Linear(k)]))]
        if b.chance(40):
            parts.write(b, loop.yields[0], table if kind != "constant" and b.perturb() else target)
    if b.chance(20):
        parts.copy(b, target, target)
    parts.keep(b, loop.results[0])


def _global_table(b: Builder, is_constant: bool) -> Buffer:
    type_, point = f"memref<5x{b.element}>", ".0" * is_float(b.element)
    contents = ", ".join(f"{b.between(0, 9)}{point}" for _ in range(5))
    b.declarations["table"] = (
        f'memref.global "private" {"constant " * is_constant}@table : {type_} = dense<[{contents}]>'
    )
    return Buffer(*b.define(f"memref.get_global @table : {type_}", type_, "g"), 1, 5)


def calls(b: Builder) -> None:
    """Calls to functions with and without bodies, between accesses and in and between loops."""
    buffer = _storage(b)
    span = parts.span(b, 4)
    looped = b.chance(60)
    for step in range(b.pick(2, 2, 3)):
        if step and (not looped or b.chance(50)):
            parts.some_call(b, parts.view(b, buffer) if b.chance(30) else parts.some_buffer(b))
        if not looped:
            _access(b, buffer, [Linear(0)])
            continue
        with b.loop(span):
            if b.chance(50):
                parts.some_call(b)
            if b.chance(25):
                parts.emit(b, parts.read(b, buffer))
            elif b.chance(50):
                parts.update(b, parts.operand(b), buffer)
            else:
                parts.assign(b, b.buffer(1), buffer)
    parts.keep(b, parts.operand(b))
