"""The primitives on integers, and those that only move bits."""

from __future__ import annotations

import operator
from collections.abc import Callable

from eqopt.frontend.semantics.meaning.scalars import POISON, Function, Scalar, Signature, Undefined, signed, strict

Binary = Callable[[int, int], int]


def _wrapping(op: Signature, function: Binary) -> Function:
    width, flags = op.width, op.flags
    mask, nsw, nuw = (1 << width) - 1, "nsw" in flags, "nuw" in flags
    if not flags:
        return lambda a, b: POISON if a is POISON or b is POISON else function(a, b) & mask

    def checked(a: int, b: int) -> Scalar:
        whole = function(a, b)
        bits = whole & mask
        if (nuw and whole != bits) or (nsw and function(signed(a, width), signed(b, width)) != signed(bits, width)):
            return POISON
        return bits

    return strict(checked, op)


def _truncating(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _divide(op: Signature, is_signed: bool, rounding: str) -> Function:
    width, exact = op.width, "exact" in op.flags
    mask, least = (1 << width) - 1, 1 << (width - 1)
    functions: dict[str, Binary] = {
        "toward_zero": _truncating if is_signed else operator.floordiv,
        "upward": lambda a, b: -(-a // b),
        "downward": operator.floordiv,
        "remainder": (lambda a, b: a - b * _truncating(a, b)) if is_signed else operator.mod,
    }
    function = functions[rounding]

    def divide(a: Scalar, b: Scalar) -> Scalar:
        # As in LLVM, poison counts as the value that would trap.
        if b is POISON or b == 0:
            raise Undefined(f"{op.name} by {b}")
        if is_signed and b == mask and a in (least, POISON):
            raise Undefined(f"{op.name} overflows")
        if a is POISON:
            return POISON
        if is_signed:
            a, b = signed(a, width), signed(b, width)
        return POISON if exact and a % b else function(a, b) & mask

    return divide


def _shift_left(op: Signature) -> Function:
    width, flags = op.width, op.flags
    mask = (1 << width) - 1

    def shift(a: int, b: int) -> Scalar:
        if b >= width:
            return POISON
        bits = (a << b) & mask
        if ("nuw" in flags and bits >> b != a) or ("nsw" in flags and signed(bits, width) >> b != signed(a, width)):
            return POISON
        return bits

    return strict(shift, op)


def _shift_right(op: Signature, is_signed: bool) -> Function:
    width, exact = op.width, "exact" in op.flags
    mask = (1 << width) - 1

    def shift(a: int, b: int) -> Scalar:
        if b >= width or (exact and a >> b << b != a):
            return POISON
        return ((signed(a, width) if is_signed else a) >> b) & mask

    return strict(shift, op)


def _pick(op: Signature, function: Binary, is_signed: bool) -> Function:
    sign = 1 << (op.width - 1)  # flipping the sign bit turns signed order into unsigned order
    return strict(lambda a, b: function(a ^ sign, b ^ sign) ^ sign, op) if is_signed else _wrapping(op, function)


def _compare(op: Signature) -> Function:
    predicate = op.integer_predicate
    holds, sign = getattr(operator, predicate[-2:]), 1 << (op.width - 1) if predicate[0] == "s" else 0
    return lambda a, b: POISON if a is POISON or b is POISON else int(holds(a ^ sign, b ^ sign))


def _extended(op: Signature, function: Binary, is_signed: bool) -> Function:
    width = op.width
    mask = (1 << width) - 1

    def halves(a: int, b: int) -> tuple[int, int]:
        whole = function(signed(a, width), signed(b, width)) if is_signed else function(a, b)
        return whole & mask, (whole >> width) & mask

    return strict(halves, op)


def _resize(op: Signature, is_signed: bool = False) -> Function:
    source, target, flags = op.width, op.result_width, op.flags

    def resize(a: int) -> Scalar:
        bits = (signed(a, source) if is_signed else a) & ((1 << target) - 1)
        if ("nuw" in flags and bits != a) or ("nsw" in flags and signed(bits, target) != signed(a, source)):
            return POISON
        return bits

    return strict(resize, op)


def _of_width(op: Signature, function: Function) -> Function:
    width = op.width
    return strict(lambda *operands: function(width, *operands) & ((1 << width) - 1), op)


_COUNTS: dict[str, Binary] = {
    "leading": lambda width, a: width - a.bit_length(),
    "trailing": lambda width, a: (a & -a).bit_length() - 1 if a else width,
    "ones": lambda width, a: a.bit_count(),
}


def _power(width: int, base: int, exponent: int) -> int:
    exponent = signed(exponent, width)
    if exponent >= 0:
        return pow(base, exponent, 1 << width)
    if base == 0:
        raise Undefined("math.ipowi divides by 0")
    return pow(base, -exponent, 1 << width) if abs(signed(base, width)) == 1 else 0


def _always(scalar: Scalar) -> Function:
    return lambda: scalar


# Each takes the op and the arguments in its record.
PRIMITIVES: dict[str, Callable[..., Function]] = {
    "constant": lambda op: _always(op.constant),
    "poison": lambda op: _always(POISON),
    "index_width": lambda op: _always(64),
    "select": lambda op: lambda condition, a, b: POISON if condition is POISON else a if condition else b,
    "wrapping": _wrapping,
    "divide": _divide,
    "shift_left": _shift_left,
    "shift_right": _shift_right,
    "pick": _pick,
    "compare": _compare,
    "extended": _extended,
    **dict.fromkeys(("resize", "truncate", "bitcast"), _resize),
    "absolute": lambda op: _of_width(op, lambda width, a: abs(signed(a, width))),
    "count": lambda op, bits: _of_width(op, _COUNTS[bits]),
    "power": lambda op: _of_width(op, _power),
}
