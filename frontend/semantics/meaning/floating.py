"""The primitives on floats.

Types up to f64 compute in Python's floats and round once more. For +, -, *, / and sqrt that equals rounding once,
since a double has over twice the digits of each narrower type. The other exact ops go through fractions.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from typing import Any

from eqopt.frontend.ir.attributes import FLOAT_PREDICATES, ROUNDINGS
from eqopt.frontend.ir.floats import from_float, to_exact, to_float
from eqopt.frontend.ir.types import F32, F64, FloatType, Type
from eqopt.frontend.semantics.meaning.scalars import (
    POISON,
    Function,
    NoMeaning,
    Scalar,
    Signature,
    signed,
    strict,
    width_of,
)

INF, NAN = math.inf, math.nan


@cache
def decoder(type_: Type) -> Callable[[int], Any]:
    """Bits to a float, or to a Fraction where a float is too narrow."""
    if not isinstance(type_, FloatType):
        raise NoMeaning(f"{type_} is not a float type")
    if type_ in (F32, F64):
        pack, unpack = (
            struct.Struct("I" if type_ == F32 else "Q").pack,
            struct.Struct("f" if type_ == F32 else "d").unpack,
        )
        return lambda bits: unpack(pack(bits))[0]
    return partial(to_exact, type_=type_) if type_.width > 64 else cache(partial(to_float, type_=type_))


def _flagged(function: Function, op: Signature) -> Function:
    """Adds poison: from operands, and from what `nnan` and `ninf` rule out."""
    no_nan, no_inf = "nnan" in op.flags, "ninf" in op.flags
    if not (no_nan or no_inf):
        return strict(function, op)
    types = [*op.operand_types, *op.result_types]
    watched = [(k, decoder(type_)) for k, type_ in enumerate(types) if isinstance(type_, FloatType)]

    def checked(*operands: int) -> Any:
        result = function(*operands)
        values = (*operands, result)
        for k, decode in watched:
            x = decode(values[k])
            if (no_nan and x != x) or (no_inf and x in (INF, -INF)):
                return POISON
        return result

    return strict(checked, op)


def _numeric(op: Signature, function: Function, wide: Function | None = None) -> Function:
    """An op from floats to a float of the same type. `wide` does the same at f80 and f128."""
    type_, compute = op.result_types[0], function if op.width <= 64 else wide
    decode = decoder(type_)
    if compute is None:
        raise NoMeaning(f"{op.name} on {type_} is not modelled")
    if len(op.operand_types) == 2:
        return _flagged(lambda a, b: from_float(compute(decode(a), decode(b)), type_), op)
    return _flagged(lambda *operands: from_float(compute(*map(decode, operands)), type_), op)


def _negative(x: Any) -> bool:
    return bool(x < 0 or (x == 0 and math.copysign(1, x) < 0))


def _divide(a: Any, b: Any) -> Any:
    return a / b if b else a * math.copysign(INF, b)


def _arithmetic(op: Signature, function: Function) -> Function:
    function = _divide if function is operator.truediv else function

    def wide(a: Any, b: Any) -> Any:
        if isinstance(a, Fraction) and isinstance(b, Fraction):
            return function(a, b)
        if function in (operator.add, operator.sub) and (a == 0) != (b == 0):
            return function(a or 0, b or 0)
        # Beside a zero, an infinity or NaN, only a number's sign matters.
        return function(*(x if isinstance(x, float) else 1.0 if x > 0 else -1.0 for x in (a, b)))

    return _numeric(op, function, wide)


def _extreme(op: Signature, pick: Function, beside_nan: str) -> Function:
    def extreme(a: Any, b: Any) -> Any:
        if a != a or b != b:
            return (b if a != a else a) if beside_nan == "number" else NAN
        return pick((a, not _negative(a)), (b, not _negative(b)))[0]

    return _numeric(op, extreme, extreme)


def _fused(a: float, b: float, c: float) -> float | Fraction:
    if not (a and b and math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    return Fraction(a) * Fraction(b) + Fraction(c) if math.isfinite(c) else c


_WHOLE: dict[str, Function] = {
    "upward": math.ceil, "downward": math.floor, "toward_zero": math.trunc, "to_nearest_even": round,
    "to_nearest_away": lambda x: int(abs(x)) + (abs(x) % 1 >= 0.5),
}  # fmt: skip


def _whole(op: Signature, rounding: str) -> Function:
    function = _WHOLE[rounding]
    return _numeric(op, lambda x: math.copysign(function(x), x) if math.isfinite(x) else x)


def _total(function: Function, poles: dict[float, float] | None = None, odd: bool = False) -> Function:
    """C's results where Python raises."""

    def total(*operands: float) -> float:
        try:
            return float(function(*operands))
        except OverflowError:
            return math.copysign(INF, operands[0]) if odd else INF
        except ValueError:
            return (poles or {}).get(operands[0], NAN)

    return total


def _power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError) as error:
        if isinstance(error, ValueError) and base:
            return NAN
        return math.copysign(INF, base) if exponent % 2 == 1 else INF


def _integer_power(op: Signature) -> Function:
    type_, width = op.result_types[0], width_of(op.operand_types[1])
    if op.width > 64 or width > 64:
        raise NoMeaning(f"{op.name} on {type_} is not modelled")
    return _flagged(lambda a, n: from_float(_power(to_float(a, type_), signed(n, width)), type_), op)


def _sine_and_cosine(op: Signature) -> Function:
    one = op._replace(result_types=op.result_types[:1])
    sine, cosine = _library(one, "sin"), _library(one, "cos")
    return lambda a: (sine(a), cosine(a))


def _sign(op: Signature, change: str) -> Function:
    if "FNU" in str(op.result_types[0]):  # no negative zero, or no sign at all
        raise NoMeaning(f"{op.name} on {op.result_types[0]} is not modelled")
    sign = 1 << (op.width - 1)
    return _flagged(partial(operator.xor, sign) if change == "flip" else lambda a, b=0: a & ~sign | b & sign, op)


def _compare(op: Signature) -> Function:
    predicate, decode = op.choice("predicate", FLOAT_PREDICATES), decoder(op.operand_types[0])
    unordered = int(predicate[0] == "u" or predicate == "true")
    holds = getattr(operator, predicate[1:], lambda a, b: predicate in ("ord", "true"))

    def compare(a: int, b: int) -> int:
        x, y = decode(a), decode(b)
        return unordered if x != x or y != y else int(holds(x, y))

    return _flagged(compare, op)


def _classify(op: Signature, kind: str) -> Function:
    least = {"f16": -14, "bf16": -126, "tf32": -126, "f32": -126, "f64": -1022}.get(str(op.operand_types[0]), 0)
    if kind == "normal" and not least:
        raise NoMeaning(f"{op.name} on {op.operand_types[0]} is not modelled")
    tests: dict[str, Function] = {
        "nan": lambda x: x != x,
        "inf": lambda x: abs(x) == INF,
        "finite": lambda x: abs(x) < INF,
        "normal": lambda x: 2.0**least <= abs(x) < INF,
    }
    test, decode = tests[kind], decoder(op.operand_types[0])
    return _flagged(lambda a: int(test(decode(a))), op)


def _convert(op: Signature) -> Function:
    target, mode = op.result_types[0], op.choice("roundingmode", ROUNDINGS)
    decode, decode_target = decoder(op.operand_types[0]), decoder(target)
    if mode != ROUNDINGS[0] and ("FN" in str(target) or op.result_width > 64):
        raise NoMeaning(f"rounding {mode} to {target} is not modelled")

    patterns = range(1 << op.result_width if "FN" in str(target) else 0)  # of a small type with no infinity
    finite = sorted(filter(math.isfinite, map(decode_target, patterns)))

    def convert(a: int) -> int:
        x = decode(a)
        if finite and not finite[0] <= x <= finite[-1]:
            raise NoMeaning(f"MLIR does not say what {x} becomes in {target}")
        bits = from_float(x, target)
        if mode == ROUNDINGS[0] or x != x or (nearest := decode_target(bits)) == x:
            return bits
        inner = bits - (abs(nearest) > abs(x))  # the neighbour towards zero; the other is one pattern up
        if mode == "to_nearest_away":
            tie = abs(nearest) != INF and decode_target(inner) + decode_target(inner + 1) == 2 * x
            return inner + 1 if tie else bits
        return int(inner + (mode == ("downward" if x < 0 else "upward")))

    return _flagged(convert, op)


def _from_integer(op: Signature, is_signed: bool) -> Function:
    width, target = op.width, op.result_types[0]

    def convert(a: int) -> int:
        n = signed(a, width) if is_signed else a
        return from_float(float(n) if abs(n) < 1 << 53 else Fraction(n), target)

    return strict(convert, op)


def _to_integer(op: Signature, is_signed: bool) -> Function:
    count, decode = 1 << op.result_width, decoder(op.operand_types[0])
    least = -count // 2 if is_signed else 0

    def convert(a: int) -> Scalar:
        x = decode(a)
        return int(x) % count if abs(x) < INF and least <= int(x) < least + count else POISON

    return strict(convert, op)


_SPECIAL: dict[str, Function] = {
    **{name: _total(getattr(math, name), {0: -INF}) for name in ("log", "log2", "log10")},
    "log1p": _total(math.log1p, {-1: -INF}),
    "atanh": _total(math.atanh, {-1: -INF, 1: INF}),
    "sinh": _total(math.sinh, odd=True),
    "rsqrt": _total(lambda x: _divide(1.0, math.sqrt(x))),
    "powf": _power,
}


def _library(op: Signature, name: str) -> Function:
    return _numeric(op, _SPECIAL.get(name) or _total(getattr(math, name)))


PRIMITIVES: dict[str, Callable[..., Function]] = {
    "arithmetic": _arithmetic,
    "remainder": lambda op: _library(op, "fmod"),
    "square_root": lambda op: _library(op, "sqrt"),
    "fused": lambda op: _numeric(op, _fused),
    "sign": _sign,
    "extreme": _extreme,
    "whole": _whole,
    "compare_floats": _compare,
    "classify": _classify,
    "convert": _convert,
    "from_integer": _from_integer,
    "to_integer": _to_integer,
    "library": _library,
    "integer_power": _integer_power,
    "sine_and_cosine": _sine_and_cosine,
}
