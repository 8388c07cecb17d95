"""Straight-line arithmetic on edge values."""

from __future__ import annotations

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Linear, Value, applied, is_float, width_of

WRAPPING = ("addi", "subi", "muli")
INTEGER_OPS = (*WRAPPING, *WRAPPING, "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui")
FLOAT_OPS = ("addf", "subf", "mulf", "divf", "minimumf", "maximumf", "minnumf", "maxnumf")
FLOAT_EDGES = ("0.0", "-0.0", "1.0", "-1.0", "2.0", "0.1", "0x7F800000", "0xFF800000", "0x7FC00000")


def expressions(b: Builder) -> None:
    """Chains of arith and affine ops that reuse operands, with flags, casts, shifts and divisions."""
    for _ in range(b.between(2, 7)):
        value = step(b)
        if b.chance(20):
            b.returned.append(value)
    if value not in b.returned:
        b.returned.append(value)


def step(b: Builder) -> Value:
    return b.pick(_binary, _binary, _binary, _select, *([] if is_float(b.element) else [_risky, _cast, _affine]))(b)


def flags(b: Builder, op: str) -> str:
    """None, unless it is perturbed."""
    if op in WRAPPING and b.perturb():
        return f" overflow<{b.pick('nsw', 'nuw')}>"
    if op in FLOAT_OPS and b.perturb():
        return f" fastmath<{b.pick('nsz', 'nnan', 'ninf')}>"
    return ""


def _operand(b: Builder, constant: int) -> Value:
    if not b.chance(constant):
        return parts.operand(b)
    if is_float(b.element):
        return b.constant(b.pick(*FLOAT_EDGES), b.element)
    half = 1 << (width_of(b.element) - 1)
    return b.constant(b.pick(0, 1, -1, 2, 3, 4, 8, half - 1, -half), b.element)


def _binary(b: Builder) -> Value:
    op = b.pick(*(FLOAT_OPS if is_float(b.element) else INTEGER_OPS))
    written = flags(b, op)
    return b.binary(op, _operand(b, 10), _operand(b, 45), written)


def _select(b: Builder) -> Value:
    left, right = _operand(b, 0), _operand(b, 40)
    test = parts.compare(b, left, right)
    chosen, other = b.pick((left, right), (right, left), (_operand(b, 50), _operand(b, 50)))
    return b.define(f"arith.select {test}, {chosen}, {other} : {b.element}", b.element)


def _risky(b: Builder) -> Value:
    """A shift or a division, mostly by an amount for which it is defined."""
    if b.chance(50):
        op, amount = b.pick("shli", "shrui", "shrsi"), b.pick(1, 0, 2, width_of(b.element) - 1)
    else:
        op, amount = b.pick(*parts.DIVISIONS), b.pick(2, 1, 3, 4, -1, -2)
    return b.binary(op, _operand(b, 10), parts.operand(b) if b.perturb() else b.constant(amount, b.element))


def _cast(b: Builder) -> Value:
    between = b.pick(*(type_ for type_ in ("i8", "i16", "i64", "index", "i1") if type_ != b.element))
    return parts.convert(b, parts.convert(b, _operand(b, 10), between), b.element)


def _affine(b: Builder) -> Value:
    """Composed affine.apply ops with divisions, over small signed values."""
    first, second = b.symbol(-9, 9), b.symbol(-9, 9) if b.chance(40) else Linear(0)
    inner = first
    for _ in range(b.between(1, 3)):
        expression = inner * b.pick(1, 2, 4, -1, 6) + b.pick(second, first, second * 4) + b.pick(0, 1, -1, 4)
        suffix = f"{b.pick('floordiv', 'mod', 'ceildiv', '*')} {b.pick(2, 3, 4, 1)}"
        value = b.define(f"affine.apply {applied([expression], [suffix])}", "index")
        inner = Linear.of(value.name, 0, 0, "symbol")  # never a subscript, so its range is not needed
    return parts.convert(b, value, b.element)
