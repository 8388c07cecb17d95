"""Scalar ops, with the 8-bit floats that Z3 lacks: those with no infinity, and f8E5M2, which it cannot add.

Such a value is held in an f16. That has over twice the digits, so a result that is rounded there and then to the
narrow type is the one that a single rounding gives.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cache

import z3

from eqopt.audit.semantics.smt import scalars, terms
from eqopt.audit.semantics.smt.scalars import NEAREST, Encoded
from eqopt.audit.semantics.smt.terms import Expr, Term, either
from eqopt.frontend.ir.attributes import Attribute
from eqopt.frontend.ir.floats import FLOAT_TYPES, from_float, to_float
from eqopt.frontend.ir.types import F16, F32, FloatType, Type
from eqopt.frontend.semantics import meaning
from eqopt.frontend.semantics.meaning import NoMeaning, Scalar
from eqopt.frontend.semantics.meaning.scalars import flags_of

DIGITS: dict[Type, int] = {
    FLOAT_TYPES[name]: digits
    for name, digits in (("f8E4M3FN", 4), ("f8E4M3FNUZ", 4), ("f8E4M3B11FNUZ", 4), ("f8E5M2FNUZ", 3), ("f8E5M2", 3))
}
_NEVER_ROUND = (
    "arith.negf", "math.absf", "math.copysign", "arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf",
)  # fmt: skip
_EXACT_FMA = z3.FPSort(8, 72)  # holds any a * b + c of these types


def has_one_zero(type_: Type) -> bool:
    return type_ in DIGITS and math.isnan(to_float(0x80, type_))


def sort_of(type_: Type, reals: bool = False) -> Expr:
    return terms.sort_of(F16 if type_ in DIGITS else type_, reals)


@cache
def constant(bits: int, type_: Type, reals: bool = False) -> Term:
    if type_ in DIGITS:
        bits, type_ = from_float(to_float(bits, type_), F16), F16
    return terms.constant(bits, type_, reals)


def read(model: Expr, term: Term, type_: Type) -> Scalar:
    bits = terms.read(model, term, F16 if type_ in DIGITS else type_)
    return from_float(to_float(bits, F16), type_) if type_ in DIGITS and isinstance(bits, int) else bits


def rounded(value: Expr, type_: Type) -> Expr:
    """The nearest value of the type. As in LLVM, what is too large becomes infinity, or else NaN."""
    if type_ not in DIGITS or not z3.is_fp(value):
        return value
    value = scalars.unextended(value)
    if value.ebits() + value.sbits() < 16:  # too narrow for the numbers below
        value = z3.fpFPToFP(NEAREST, value, sort_of(type_))
    digits, least, size = DIGITS[type_], to_float(1, type_), z3.fpAbs(value)
    largest = max(filter(math.isfinite, (to_float(bits, type_) for bits in range(0x70, 0x80))))
    held, unbounded = sort_of(type_), z3.FPSort(8, digits)
    normal = z3.fpFPToFP(NEAREST, size, unbounded)
    # The last digit of a sum with this number is worth the least subnormal.
    offset = z3.FPVal(least * 2.0 ** (value.sbits() - 1), value.sort())
    subnormal = z3.fpSub(NEAREST, z3.fpAdd(NEAREST, size, offset), offset)
    is_subnormal = z3.fpLT(size, z3.FPVal(least * 2 ** (digits - 1), value.sort()))
    result = z3.If(is_subnormal, z3.fpFPToFP(NEAREST, subnormal, held), z3.fpFPToFP(NEAREST, normal, held))
    too_large = constant(from_float(math.inf, type_), type_).value
    result = z3.If(z3.fpGT(normal, z3.FPVal(largest, unbounded)), too_large, result)
    is_negative = z3.And(z3.fpIsNegative(value), z3.Not(z3.And(has_one_zero(type_), z3.fpIsZero(result))))
    return z3.If(is_negative, z3.fpNeg(result), result)


def _bitcast(value: Expr, source: Type, target: Type) -> Expr:
    if source in DIGITS:
        table = {held: bits for bits, held in enumerate(_held_bits(source))}
        nan = z3.BitVecVal(from_float(math.nan, source), 8)
        value = z3.If(z3.fpIsNaN(value), nan, _looked_up(z3.fpToIEEEBV(value), table, 8))
    elif isinstance(source, FloatType):
        value = z3.fpToIEEEBV(value)
    if target in DIGITS:
        value = _looked_up(value, dict(enumerate(_held_bits(target))), 16)
    return z3.fpBVToFP(value, sort_of(target)) if isinstance(target, FloatType) else value


def _held_bits(type_: Type) -> list[int]:
    return [from_float(to_float(bits, type_), F16) for bits in range(256)]


def _looked_up(key: Expr, table: Mapping[int, int], width: int) -> Expr:
    """A tree of choices on the bits of a key that the table has."""

    def among(keys: list[int], position: int) -> Expr:
        if len(keys) == 1:
            return z3.BitVecVal(table[keys[0]], width)
        zeros, ones = ([each for each in keys if each >> position & 1 == bit] for bit in (0, 1))
        if not (zeros and ones):
            return among(keys, position - 1)
        return z3.If(is_set[position], among(ones, position - 1), among(zeros, position - 1))

    is_set = [z3.Extract(k, k, key) == 1 for k in range(key.size())]
    return among(list(table), key.size() - 1)


def from_count(count: Expr, type_: Type) -> Expr:
    return rounded(z3.fpSignedToFP(NEAREST, count, sort_of(F32 if type_ in DIGITS else type_)), type_)


def encode(
    name: str,
    properties: Mapping[str, Attribute],
    operands: Sequence[Term],
    operand_types: Sequence[Type],
    result_types: Sequence[Type],
    reals: bool,
) -> Encoded:
    if not any(type_ in DIGITS for type_ in (*operand_types, *result_types)):
        return scalars.encode(name, properties, operands, operand_types, result_types, reals)
    given, wanted = ([F16 if each in DIGITS else each for each in types] for types in (operand_types, result_types))
    if reals or name in ("arith.select", "ub.poison"):
        return scalars.encode(name, properties, operands, given, wanted, reals)
    meaning.bind(name, properties, operand_types, result_types)  # raises where MLIR leaves the op open
    inputs, type_ = operands, result_types[0]
    if name == "arith.bitcast":
        return Encoded((Term(_bitcast(inputs[0].value, operand_types[0], type_), inputs[0].poison),))
    if name == "math.fma":
        inputs = [Term(z3.fpFPToFP(NEAREST, each.value, _EXACT_FMA), each.poison) for each in operands]
    elif name == "arith.truncf":
        wanted = given
    elif name in ("arith.sitofp", "arith.uitofp"):
        wanted = [F32]
    plain = {key: value for key, value in properties.items() if key != "fastmath"}
    encoded = scalars.encode(name, plain, inputs, given, wanted)
    if not encoded.interpreted:
        raise NoMeaning(f"Z3 has no model of {name} at this type")
    value = encoded.results[0].value if name in _NEVER_ROUND else rounded(encoded.results[0].value, type_)
    broken = scalars.breaks_promise(flags_of(properties), [*(each.value for each in operands), value])
    return Encoded((Term(value, either(encoded.results[0].poison, broken)),))
