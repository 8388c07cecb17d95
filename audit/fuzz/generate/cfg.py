"""Control-flow graphs with similar blocks, pass-through blocks, back edges and switches."""

from __future__ import annotations

from collections.abc import Callable

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Linear, Value, is_float, typed

Recipe = Callable[[Value, Value], Value]  # writes a block's ops, given two operands


def graphs(b: Builder) -> None:
    """Blocks that are alike but for their operands, in diamonds, switches and loops; and near misses."""
    if is_float(b.element):
        b.element = "i32"
    value = b.argument(b.element)
    for _ in range(b.pick(1, 1, 2)):
        value = b.pick(_fan, _fan, _fan, _latches, _rotated)(b, value)
    b.returned.append(value)


def _label(b: Builder) -> str:
    return b.name("bb").replace("%", "^")


def _edge(label: str, values: list[Value]) -> str:
    return f"{label}({typed(values)})" if values else label


def _start(b: Builder, label: str, argument_types: list[str]) -> list[Value]:
    arguments = [Value(b.name("a"), type_) for type_ in argument_types]
    listed = f"({', '.join(f'{value}: {value.type}' for value in arguments)})" if arguments else ""
    b.line(f"{label}{listed}:", outdent=1)
    return arguments


def _recipe(b: Builder) -> Recipe:
    """The ops of a set of similar blocks. Each use may be perturbed, and so spoil the likeness."""
    op = b.pick("subi", "addi", "xori", "muli", "", "")
    effect = b.pick("emit", "store", "load", "source", "none", "none")
    buffer = parts.some_buffer(b, 1) if effect in ("store", "load") else None

    def write(left: Value, right: Value) -> Value:
        if effect == "source":
            parts.call(b, "source", [right], b.element)
            right = b.scope[-1]
        elif buffer and effect == "load":
            right = b.load(buffer, [Linear(int(b.perturb()))])
        value = (
            b.binary("ori" if b.perturb() else op, *((right, left) if b.perturb() else (left, right))) if op else right
        )
        if effect == "emit":
            parts.emit(b, b.parameter("i16") if b.perturb() else value)
        elif buffer and effect == "store":
            b.store(left, buffer, [Linear(int(b.perturb()))])
        return value if op or effect in ("source", "load") else left

    return write


def _fan(b: Builder, value: Value) -> Value:
    """A conditional branch or a switch to similar blocks, which then meet. One may be out of reach."""
    recipe, join = _recipe(b), _label(b)
    arms = [_label(b) for _ in range(b.pick(2, 2, 3, 4))]
    count = b.pick(0, 0, 1, 2)
    edges = [_edge(arm, [b.pick(value, parts.operand(b)) for _ in range(count)]) for arm in arms]
    if b.perturb():
        edges[-1] = b.pick(_edge(arms[0], [parts.operand(b) for _ in range(count)]), _edge(join, [value, value]))
    if len(arms) == 2:
        test = b.constant(b.between(0, 1), "i1") if b.chance(15) else parts.condition(b)
        b.line(f"cf.cond_br {test}, {edges[0]}, {edges[1]}")
    else:
        selector = b.constant(b.between(0, 3), "i32") if b.chance(15) else b.clamped(-1, 2, "i32")
        cases = ", ".join(f"{case}: {edge}" for case, edge in enumerate(edges[1:]))
        b.line(f"cf.switch {selector} : i32, [default: {edges[0]}, {cases}]")
    spare = parts.operand(b) if b.chance(50) else b.parameter(b.element)
    for arm in arms:
        with b.scoped():
            arguments = _start(b, arm, [b.element] * count)
            left, right = [*arguments, value, b.parameter(b.element)][:2] if count != 1 else (arguments[0], spare)
            result = recipe(left, right)
            if b.perturb():  # the arm goes on in a block of its own, which uses the arm's values
                tail = _label(b)
                b.line(f"cf.br {tail}")
                _start(b, tail, [])
                result = parts.mix(b, result, left)
            b.line(f"cf.br {_edge(join, [result, result if b.perturb() else spare])}")
    first, second = _start(b, join, [b.element] * 2)
    return parts.mix(b, first, second) if b.chance(50) else first


def _count(b: Builder, trips: Value) -> tuple[Value, Value]:
    """The next trip's number, and whether to make that trip."""
    limit = b.clamped(None, 4) if b.chance(50) else b.constant(b.between(1, 3))
    following = b.binary("addi", trips, b.constant(1))
    return following, b.define(f"arith.cmpi slt, {trips}, {limit} : index", "i1")


def _latches(b: Builder, value: Value) -> Value:
    """A loop with two similar back edges. Its header also takes a value that may never change."""
    recipe, steady = _recipe(b), parts.operand(b)
    header, body, done, *latches = (_label(b) for _ in range(5))
    b.line(f"cf.br {_edge(header, [b.constant(0), value, steady])}")
    trips, total, passed = _start(b, header, ["index", b.element, b.element])
    following, more = _count(b, trips)
    b.line(f"cf.cond_br {more}, {body}, {done}")
    with b.scoped():
        _start(b, body, [])
        b.line(f"cf.cond_br {parts.compare(b, trips, b.constant(1))}, {latches[0]}, {latches[1]}")
        for latch in latches:
            with b.scoped():
                _start(b, latch, [])
                result = recipe(total, b.pick(passed, b.parameter(b.element)))
                b.line(f"cf.br {_edge(header, [following, result, total if b.perturb() else b.pick(passed, steady)])}")
    _start(b, done, [])
    return parts.mix(b, total, passed)


def _rotated(b: Builder, value: Value) -> Value:
    """A loop whose entry and latch are alike. The entry dominates the body, which may use what it defines."""
    recipe, count = _recipe(b), b.between(0, 1)
    entry, body, latch, done = (_label(b) for _ in range(4))
    b.line(f"cf.br {_edge(entry, [value] * count)}")
    with b.scoped():
        left = [*_start(b, entry, [b.element] * count), value][0]
        kept = recipe(left, b.parameter(b.element))
    b.line(f"cf.br {_edge(body, [b.constant(0), kept])}")
    trips, total = _start(b, body, ["index", b.element])
    mixed = parts.mix(b, total, b.pick(kept, left) if b.chance(60) else b.parameter(b.element))
    following, more = _count(b, trips)
    b.line(f"cf.cond_br {more}, {_edge(latch, [mixed] * count)}, {done}")
    with b.scoped():
        left = [*_start(b, latch, [b.element] * count), mixed][0]
        b.line(f"cf.br {_edge(body, [following, recipe(left, b.parameter(b.element))])}")
    _start(b, done, [])
    return mixed
