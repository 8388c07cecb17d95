"""Integer ops of arith, index and math, and the ops that only move bits."""

from __future__ import annotations

import operator
from collections.abc import Callable

from eqopt.frontend.meaning.scalars import (
    INDEX_TWINS,
    POISON,
    Builder,
    Function,
    Scalar,
    Signature,
    Undefined,
    signed,
    strict,
)

Binary = Callable[[int, int], int]


def _wrapping(function: Binary) -> Builder:
    def build(op: Signature) -> Function:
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

    return build


def _truncating(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _ceiling(a: int, b: int) -> int:
    return -(-a // b)


def _division(function: Binary, is_signed: bool) -> Builder:
    def build(op: Signature) -> Function:
        width, exact = op.width, "exact" in op.flags
        mask, least = (1 << width) - 1, 1 << (width - 1)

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

    return build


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


def _shift_right(is_signed: bool) -> Builder:
    def build(op: Signature) -> Function:
        width, exact = op.width, "exact" in op.flags
        mask = (1 << width) - 1

        def shift(a: int, b: int) -> Scalar:
            if b >= width or (exact and a >> b << b != a):
                return POISON
            return ((signed(a, width) if is_signed else a) >> b) & mask

        return strict(shift, op)

    return build


def _signed_pick(function: Binary) -> Builder:
    def build(op: Signature) -> Function:
        sign = 1 << (op.width - 1)  # flipping the sign bit turns signed order into unsigned order
        return strict(lambda a, b: function(a ^ sign, b ^ sign) ^ sign, op)

    return build


def _compare(op: Signature) -> Function:
    predicate = op.integer_predicate
    holds, sign = getattr(operator, predicate[-2:]), 1 << (op.width - 1) if predicate[0] == "s" else 0
    return lambda a, b: POISON if a is POISON or b is POISON else int(holds(a ^ sign, b ^ sign))


def _extended(function: Binary, is_signed: bool) -> Builder:
    def build(op: Signature) -> Function:
        width = op.width
        mask = (1 << width) - 1

        def halves(a: int, b: int) -> tuple[int, int]:
            whole = function(signed(a, width), signed(b, width)) if is_signed else function(a, b)
            return whole & mask, (whole >> width) & mask

        return strict(halves, op)

    return build


def _resize(is_signed: bool) -> Builder:
    def build(op: Signature) -> Function:
        source, target, flags = op.width, op.result_width, op.flags

        def resize(a: int) -> Scalar:
            bits = (signed(a, source) if is_signed else a) & ((1 << target) - 1)
            if ("nuw" in flags and bits != a) or ("nsw" in flags and signed(bits, target) != signed(a, source)):
                return POISON
            return bits

        return strict(resize, op)

    return build


def _of_width(function: Function) -> Builder:
    def build(op: Signature) -> Function:
        width = op.width
        return strict(lambda *operands: function(width, *operands) & ((1 << width) - 1), op)

    return build


def _power(width: int, base: int, exponent: int) -> int:
    exponent = signed(exponent, width)
    if exponent >= 0:
        return pow(base, exponent, 1 << width)
    if base == 0:
        raise Undefined("math.ipowi divides by 0")
    return pow(base, -exponent, 1 << width) if abs(signed(base, width)) == 1 else 0


def _constant(op: Signature) -> Function:
    bits = op.constant
    return lambda: bits


def _select(condition: Scalar, a: Scalar, b: Scalar) -> Scalar:
    return POISON if condition is POISON else a if condition else b


BUILDERS: dict[str, Builder] = {
    "arith.constant": _constant,
    "arith.select": lambda op: _select,
    "arith.bitcast": _resize(False),
    "arith.addi": _wrapping(operator.add),
    "arith.subi": _wrapping(operator.sub),
    "arith.muli": _wrapping(operator.mul),
    "arith.andi": _wrapping(operator.and_),
    "arith.ori": _wrapping(operator.or_),
    "arith.xori": _wrapping(operator.xor),
    "arith.divui": _division(operator.floordiv, False),
    "arith.divsi": _division(_truncating, True),
    "arith.ceildivui": _division(_ceiling, False),
    "arith.ceildivsi": _division(_ceiling, True),
    "arith.floordivsi": _division(operator.floordiv, True),
    "arith.remui": _division(operator.mod, False),
    "arith.remsi": _division(lambda a, b: a - b * _truncating(a, b), True),
    "arith.shli": _shift_left,
    "arith.shrui": _shift_right(False),
    "arith.shrsi": _shift_right(True),
    "arith.minui": _wrapping(min),
    "arith.maxui": _wrapping(max),
    "arith.minsi": _signed_pick(min),
    "arith.maxsi": _signed_pick(max),
    "arith.cmpi": _compare,
    "arith.addui_extended": _extended(operator.add, False),
    "arith.mului_extended": _extended(operator.mul, False),
    "arith.mulsi_extended": _extended(operator.mul, True),
    "arith.extui": _resize(False),
    "arith.extsi": _resize(True),
    "arith.trunci": _resize(False),
    "arith.index_cast": _resize(True),
    "arith.index_castui": _resize(False),
    "math.absi": _of_width(lambda width, a: abs(signed(a, width))),
    "math.ctlz": _of_width(lambda width, a: width - a.bit_length()),
    "math.cttz": _of_width(lambda width, a: (a & -a).bit_length() - 1 if a else width),
    "math.ctpop": _of_width(lambda width, a: a.bit_count()),
    "math.ipowi": _of_width(_power),
    "index.sizeof": lambda op: lambda: 64,
    "ub.poison": lambda op: lambda: POISON,
}
BUILDERS |= {name: BUILDERS[twin] for name, twin in INDEX_TWINS.items()}
