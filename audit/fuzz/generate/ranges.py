"""Integers that are known to lie in a range, whose ends are near the limits of a narrower type."""

from __future__ import annotations

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Value

ENDS = (0, 1, 2, 7, 8, 9, 100, 127, 128, 200, 255, 256, 32767, 32768, 65535, -1, -2, -100, -128, -129)
TOTAL_OPS = ("addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui")


def bounded(b: Builder) -> None:
    """Arithmetic, shifts, divisions and comparisons of clamped, masked and extended values."""
    type_ = b.pick("i32", "i32", "i64", "index")
    values = [_in_range(b, type_), _in_range(b, type_)]
    for _ in range(b.between(1, 4)):
        left, right = values[-1], b.pick(*values, b.constant(b.pick(*ENDS), type_))
        kind = b.pick("total", "total", "compare", "shift", "divide")
        if kind == "compare":
            test = parts.compare(b, *b.shuffled([left, right]))
            values.append(b.define(f"arith.select {test}, {left}, {b.constant(b.pick(*ENDS), type_)} : {type_}", type_))
        elif kind == "shift":
            values.append(b.binary(b.pick("shli", "shrui", "shrsi"), left, b.clamped(0, b.pick(3, 9, 20), type_)))
        elif kind == "divide":
            low = b.pick(1, 2, 100, -3, -128)
            divisor = b.clamped(low, low + b.pick(0, 2, 120) if low > 0 else -1, type_)
            values.append(b.binary(b.pick(*parts.DIVISIONS), left, divisor))
        else:
            left, right = b.shuffled([left, right])
            values.append(b.binary(b.pick(*TOTAL_OPS), left, right))
    b.returned.append(values[-1])


def _in_range(b: Builder, type_: str) -> Value:
    kind = b.pick("clamped", "clamped", "masked", "extended")
    if kind == "masked":
        return b.binary(b.pick("andi", "remui"), b.argument(type_), b.constant(b.pick(3, 127, 255, 65535), type_))
    if kind == "extended":
        return parts.convert(b, b.argument(b.pick("i8", "i16")), type_)
    low, high = sorted((b.pick(*ENDS), b.pick(*ENDS)))
    return b.clamped(low, high, type_)
