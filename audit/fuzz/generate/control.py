"""Structured control flow other than counted loops, and programs that mix everything."""

from __future__ import annotations

from collections.abc import Callable

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Buffer, Linear, Value, applied, typed, types

Body = Callable[[], None]


def branches(b: Builder) -> None:
    """scf.if, affine.if, scf.index_switch and scf.while, on constant, repeated and nested conditions."""
    b.scope.append(parts.condition(b))

    def body(depth: int) -> None:
        if depth and b.chance(35):
            _if(b, lambda: body(depth - 1))
        elif b.chance(45):
            parts.statement(b)
        elif b.chance(25):
            parts.division(b)
        elif b.chance(40):
            b.define(f"arith.select {_condition(b)}, {parts.operand(b)}, {parts.operand(b)} : {b.element}", b.element)

    for _ in range(b.pick(1, 1, 2)):
        construct = b.pick(_if, _if, _if, _if_in_loop, _while, _switch)
        b.returned += [result for result in construct(b, lambda: body(1)) if not b.chance(20)]
    if not b.returned:
        parts.keep(b, parts.operand(b))


def _condition(b: Builder) -> Value:
    if b.chance(20):
        return b.constant(b.between(0, 1), "i1")
    condition = parts.condition(b) if b.chance(25) else parts.operand(b, "i1")
    return b.binary("xori", condition, b.constant(1, "i1")) if b.chance(15) else condition


def _arm(b: Builder, body: Body, dialect: str, shared: list[Value]) -> None:
    """Arms often yield the same value, as `shared` has it."""
    body()
    if shared:
        b.line(f"{dialect}.yield {typed([value if b.chance(30) else parts.operand(b) for value in shared])}")


def _if(b: Builder, body: Body) -> list[Value]:
    shared = [parts.operand(b) for _ in range(b.pick(1, 0, 1, 2))]
    results, assignment = b.results([value.type for value in shared])
    if b.affine and b.ivs and b.ivs[-1].is_affine:
        iv = b.ivs[-1]
        edge = b.pick(iv - iv.low, Linear(iv.high) - iv) - b.pick(0, 1, 2, 9)
        dialect, test = "affine", applied([edge], [b.pick(">= 0", ">= 0", "== 0", "mod 2 == 0")], "set")
    else:
        dialect, test = "scf", _condition(b).name
    header = f"{assignment}{dialect}.if {test}" + (f" -> ({types(results)})" if results else "")
    both = bool(results) or b.chance(40)
    with b.region(header, "" if both else "}"):
        _arm(b, body, dialect, shared)
    if both:
        with b.region("} else"):
            _arm(b, body, dialect, shared)
    b.scope += results
    return results


def _if_in_loop(b: Builder, body: Body) -> list[Value]:
    with b.loop(parts.span(b, 5), [parts.operand(b)]) as loop:
        b.scope += loop.carried
        for value in _if(b, body) or [parts.varying(b)]:
            loop.yields = [parts.mix(b, loop.yields[0], value)]
    return loop.results


def _switch(b: Builder, body: Body) -> list[Value]:
    shared = [parts.operand(b)]
    results, assignment = b.results([b.element])
    selector = b.constant(b.between(0, 3)) if b.chance(35) else b.clamped(0, 3)
    b.line(f"{assignment}scf.index_switch {selector} -> {b.element}")
    for label in [*(f"case {case}" for case in range(b.between(1, 2))), "default"]:
        with b.region(label):
            _arm(b, body, "scf", shared)
    b.scope += results
    return results


def _while(b: Builder, body: Body) -> list[Value]:
    """A loop that counts up to a limit, and so ends. Its condition may forward one value twice."""
    inits = [b.constant(0), *(parts.operand(b) for _ in range(b.between(1, 2)))]
    before = [Value(b.name("a"), init.type) for init in inits]
    after = [Value(b.name("a"), init.type) for init in inits]
    results, assignment = b.results([init.type for init in inits])
    pairs = ", ".join(f"{value} = {init}" for value, init in zip(before, inits, strict=True))
    limit = b.clamped(None, 4) if b.chance(50) else b.constant(b.pick(3, 0, 1))
    with b.region(f"{assignment}scf.while ({pairs}) : ({types(inits)}) -> ({types(inits)})", ""):
        b.scope += before[1:]
        more = b.constant(0, "i1") if b.chance(15) else b.define(f"arith.cmpi slt, {before[0]}, {limit} : index", "i1")
        if b.chance(35):
            _if(b, body)
        forwarded = [before[0], *(parts.operand(b) if b.chance(35) else value for value in before[1:])]
        b.line(f"scf.condition({more}) {typed(forwarded)}")
    with b.region("} do"):
        b.line(f"^bb0({', '.join(f'{value}: {value.type}' for value in after)}):", outdent=1)
        b.scope += after[1:]
        body()
        values = [value if b.chance(30) else parts.mix(b, value, parts.operand(b)) for value in after[1:]]
        b.line(f"scf.yield {typed([b.binary('addi', after[0], b.constant(1)), *values])}")
    b.scope += results[1:]
    return results[1:]


def regions(b: Builder) -> None:
    """Parallel loops of few iterations, scf.execute_region and assertions, perhaps inside a loop."""
    buffer = b.buffer(1)

    def constructs() -> None:
        for _ in range(b.between(1, 2)):
            b.pick(_parallel, _parallel, _executed, _asserted)(b, buffer)

    if b.chance(30):
        with b.loop(parts.span(b, 3)):
            constructs()
    else:
        constructs()
    parts.keep(b, parts.read(b, buffer))


def _parallel(b: Builder, buffer: Buffer) -> None:
    """Each iteration has an element of its own, so their order does not matter."""
    iv, lower, step = b.name("i"), b.between(0, 2), b.pick(1, 1, 2)
    upper, operand = lower + b.pick(1, 1, 0, 2, 3, -1), parts.operand(b)
    bounds = [str(number if b.affine else b.constant(number)) for number in (lower, upper, step)]
    header = "{}.parallel ({}) = ({}) to ({}) step ({})".format("affine" if b.affine else "scf", iv, *bounds)
    with b.region(header):
        place = [Linear.of(iv, lower, max(lower, upper - 1), "dim" if b.affine else "none")]
        b.store(parts.mix(b, b.load(buffer, place), operand), buffer, place)


def _executed(b: Builder, buffer: Buffer) -> None:
    results, assignment = b.results([b.element])
    with b.region(f"{assignment}scf.execute_region -> {b.element}"):
        parts.statement(b, buffer)
        b.line(f"scf.yield {typed([parts.operand(b)])}")
    b.scope += results
    parts.write(b, results[0], buffer)


def _asserted(b: Builder, buffer: Buffer) -> None:
    b.line(f'cf.assert {parts.condition(b) if b.chance(40) else b.constant(1, "i1")}, "holds"')
    parts.statement(b, buffer)


def mixed(b: Builder) -> None:
    """Loops, branches, calls and accesses, nested at random."""
    for rank in (1, b.between(0, 2)):
        b.buffer(rank)
    usual = parts.span(b, 4)

    def block(depth: int) -> None:
        for _ in range(b.between(1, 2) if depth < 2 else b.between(2, 3)):
            kind = b.pick("assign", "statement", *["loop", "loop", "if"] * depth)
            if kind == "assign":
                parts.assign(b, parts.some_buffer(b), parts.some_buffer(b))
            elif kind == "statement":
                parts.statement(b)
            elif kind == "if":
                _if(b, lambda: block(0))
            else:
                span = parts.inner_span(b) if b.chance(30) else usual
                with b.loop(span, [parts.operand(b)] if b.chance(35) else []) as loop:
                    b.scope += loop.carried
                    block(depth - 1)
                    loop.yields = [parts.combine(b, old, parts.operand(b)) for old in loop.carried]

    block(2)
    parts.keep(b, parts.operand(b))
