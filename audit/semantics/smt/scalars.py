"""The primitives of `eqopt.frontend.semantics.meaning` in Z3.

Flags that make poison (nsw, nuw, exact, nnan, ninf) are encoded. Flags that only widen the set of allowed results
(nsz, reassoc, arcp, contract, afn) are not: the term is the strict IEEE result, or the exact one if the operands are
reals. Library functions are uninterpreted, and the zero that maxnumf or minnumf gives is left to `SWAPS_ZEROS`, so a
model that leans on either needs confirming.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import z3

from eqopt.audit.semantics.layout import EITHER_ZERO
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, Term, both, constant, either, negate, pick, sort_of
from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.attributes import FLOAT_PREDICATES, ROUNDINGS, Attribute
from eqopt.frontend.ir.floats import from_float
from eqopt.frontend.ir.types import FloatType, Type
from eqopt.frontend.semantics.meaning import NoMeaning, evaluate, has_meaning
from eqopt.frontend.semantics.meaning.scalars import Signature, width_of

_COMMUTE = ("arith.addf", "arith.mulf", "math.fma")  # in their first two operands
ROUNDS = frozenset([*_COMMUTE, "arith.subf", "arith.divf", "math.sqrt"])
_NEUTRAL = {"arith.addf": -0.0, "arith.mulf": 1.0, "arith.divf": 1.0}
NEAREST = z3.RNE()
SWAPS_ZEROS = {name: z3.Bool(f"{name} takes 0.0 for less than -0.0") for name in EITHER_ZERO}
ORDERED_ZEROS = both(*map(negate, SWAPS_ZEROS.values()))
_MODES = dict(zip(ROUNDINGS, (NEAREST, z3.RTN(), z3.RTP(), z3.RTZ(), z3.RNA()), strict=True))


class Encoded(NamedTuple):
    results: tuple[Term, ...]
    undefined: Expr = FALSE
    interpreted: bool = True  # False if an uninterpreted function stands for the op


def encode(
    name: str,
    properties: Mapping[str, Attribute],
    operands: Sequence[Term],
    operand_types: Sequence[Type],
    result_types: Sequence[Type],
    reals: bool = False,
) -> Encoded:
    """One op on element types. Raises NoMeaning for an op or type that is not covered."""
    if not has_meaning(name):
        raise NoMeaning(f"the meaning of {name} is not known")
    op, (primitive, *arguments) = Signature(name, properties, operand_types, result_types), OPS[name].meaning
    if primitive == "expansion":
        return _expand(arguments[0], operands, result_types[0], reals)
    if not operands:
        return Encoded((constant(evaluate(name, properties, (), (), result_types)[0], result_types[0], reals),))
    if primitive == "select":
        condition, a, b = operands
        taken = condition.value == 1
        return Encoded(
            (Term(pick(taken, a.value, b.value), either(condition.poison, pick(taken, a.poison, b.poison))),)
        )
    if primitive == "divide":
        return _divide(op, *arguments, *operands)

    values, poison = [term.value for term in operands], either(*(term.poison for term in operands))
    on_floats = any(isinstance(type_, FloatType) for type_ in (*operand_types, *result_types))
    table = _INTEGER if not on_floats else _REAL if reals else _FLOAT
    undefined = FALSE
    made = table[primitive](op, *arguments, *values) if primitive in table else None
    if made is not None:
        results = [term if isinstance(term, Term) else Term(term) for term in (made if type(made) is list else [made])]
    else:
        results = [Term(_uninterpreted(op, k, values, reals)) for k in range(len(result_types))]
        if primitive == "power":
            undefined = both(negate(poison), values[0] == 0, values[1] < 0)
    poison = either(poison, breaks_promise(op.flags, [*values, *(term.value for term in results)]))
    return Encoded(
        tuple(Term(each.value, either(poison, each.poison)) for each in results), undefined, made is not None
    )


def encode_opaquely(op: Signature, operands: Sequence[Term]) -> tuple[Term, Expr]:
    """One of `ROUNDS` as an uninterpreted function, but beside its neutral element, and the fact that it commutes."""
    values = [term.value for term in operands]
    if op.name == "arith.subf":  # IEEE 754 defines it so
        op, values = op._replace(name="arith.addf"), [values[0], z3.simplify(z3.fpNeg(values[1]))]
    commutes = op.name in _COMMUTE
    values[:2] = _ordered(*values[:2]) if commutes else values[:2]
    result = _uninterpreted(op, 0, values, False)
    if op.name in _NEUTRAL:
        neutral = constant(from_float(_NEUTRAL[op.name], op.result_types[0]), op.result_types[0]).value
        result = values[0] if values[1].eq(neutral) else values[1] if commutes and values[0].eq(neutral) else result
    poison = either(*(term.poison for term in operands), breaks_promise(op.flags, [*values, result]))
    swapped = [*values[1::-1], *values[2:]]
    return Term(result, poison), result == _uninterpreted(op, 0, swapped, False) if commutes else TRUE


def _expand(define: Callable[..., Term], operands: Sequence[Term], type_: Type, reals: bool) -> Encoded:
    steps: list[Encoded] = []

    def apply(name: str, *inputs: Term | int) -> Term:
        terms = [constant(each, type_, reals) if isinstance(each, int) else each for each in inputs]
        steps.append(encode(name, {}, terms, [type_] * len(terms), [type_], reals))
        return steps[-1].results[0]

    result = define(apply, *operands)
    return Encoded((result,), either(*(step.undefined for step in steps)), all(step.interpreted for step in steps))


def breaks_promise(flags: frozenset[str], values: Sequence[Expr]) -> Expr:
    """Whether an op's operands and results hold what `nnan` or `ninf` rules out."""
    tests = [test for flag, test in (("nnan", z3.fpIsNaN), ("ninf", z3.fpIsInf)) if flag in flags]
    return either(*(test(value) for test in tests for value in values if z3.is_fp(value)))


def _uninterpreted(op: Signature, k: int, values: Sequence[Expr], reals: bool) -> Expr:
    name = ("math.sin", "math.cos")[k] if op.name == "math.sincos" else op.name
    label = " ".join(map(str, (name, *op.operand_types, op.result_types[k])))
    return z3.Function(label, *(value.sort() for value in values), sort_of(op.result_types[k], reals))(*values)


def _bit(condition: Expr) -> Expr:
    return pick(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def _flagged(op: Signature, value: Expr, **broken: Callable[[], Expr]) -> Term:
    return Term(value, either(*(test() for flag, test in broken.items() if flag in op.flags)))


# Integers


def _divide(op: Signature, signed: bool, rounding: str, a: Term, b: Term) -> Encoded:
    x, y = a.value, b.value
    undefined = either(b.poison, y == 0)
    if signed:
        undefined = either(undefined, both(y == -1, either(a.poison, x == 1 << (op.width - 1))))
    quotient, remainder = (x / y, z3.SRem(x, y)) if signed else (z3.UDiv(x, y), z3.URem(x, y))
    if rounding == "upward":
        quotient = z3.If(z3.And(remainder != 0, (x ^ y) >= 0 if signed else TRUE), quotient + 1, quotient)
    elif rounding == "downward" and signed:
        quotient = z3.If(z3.And(remainder != 0, (x ^ y) < 0), quotient + -1, quotient)
    term = _flagged(op, remainder if rounding == "remainder" else quotient, exact=lambda: remainder != 0)
    return Encoded((Term(term.value, either(a.poison, term.poison)),), undefined)


def _wrapping(op: Signature, function: Callable[[Expr, Expr], Expr], a: Expr, b: Expr) -> Term:
    value, extra = function(a, b), op.width if function is operator.mul else 1

    def wraps(extend: Callable[[int, Expr], Expr]) -> Expr:
        return function(extend(extra, a), extend(extra, b)) != extend(extra, value)

    return _flagged(op, value, nsw=lambda: wraps(z3.SignExt), nuw=lambda: wraps(z3.ZeroExt))


def _shifted(op: Signature, value: Expr, a: Expr, b: Expr) -> Term:
    lost = _flagged(
        op, value, nsw=lambda: value >> b != a, nuw=lambda: z3.LShR(value, b) != a, exact=lambda: value << b != a
    )
    return Term(value, either(z3.UGE(b, op.width), lost.poison))


def _pick(op: Signature, which: object, signed: bool, a: Expr, b: Expr) -> Expr:
    return z3.If(a < b if signed else z3.ULT(a, b), *((a, b) if which is min else (b, a)))


def _resize(op: Signature, signed: bool, a: Expr) -> Term:
    cut = op.width - op.result_width
    if cut <= 0:
        return Term((z3.SignExt if signed else z3.ZeroExt)(-cut, a) if cut else a)
    value = z3.Extract(op.result_width - 1, 0, a)
    return _flagged(op, value, nsw=lambda: z3.SignExt(cut, value) != a, nuw=lambda: z3.ZeroExt(cut, value) != a)


def _extended(op: Signature, function: Callable[[Expr, Expr], Expr], signed: bool, a: Expr, b: Expr) -> list[Expr]:
    if function is operator.add and not signed:
        return [a + b, _bit(z3.ULT(a + b, a))]
    wide = [(z3.SignExt if signed else z3.ZeroExt)(op.width, each) for each in (a, b)]
    return [function(a, b), z3.Extract(op.width + width_of(op.result_types[1]) - 1, op.width, function(*wide))]


def _compare_integers(op: Signature, a: Expr, b: Expr) -> Expr:
    predicate = op.integer_predicate
    return _bit((getattr(z3, predicate.upper()) if predicate[0] == "u" else getattr(operator, predicate[-2:]))(a, b))


def _count(op: Signature, bits: str, a: Expr) -> Expr:
    if bits == "ones":
        return reduce(operator.add, (z3.LShR(a, k) & 1 for k in range(op.width)))
    count = z3.BitVecVal(op.width, op.width)
    for zeros in reversed(range(op.width)):
        position = zeros if bits == "trailing" else op.width - 1 - zeros
        count = z3.If(z3.Extract(position, position, a) == 1, z3.BitVecVal(zeros, op.width), count)
    return count


# Each takes the op, the arguments in its record, and the operands.
_INTEGER: dict[str, Callable[..., Expr]] = {
    "wrapping": _wrapping,
    "shift_left": lambda op, a, b: _shifted(op, a << b, a, b),
    "shift_right": lambda op, signed, a, b: _shifted(op, a >> b if signed else z3.LShR(a, b), a, b),
    "pick": _pick,
    "compare": _compare_integers,
    "extended": _extended,
    "resize": _resize,
    **dict.fromkeys(("truncate", "bitcast"), lambda op, a: _resize(op, False, a)),
    "absolute": lambda op, a: z3.If(a < 0, -a, a),
    "count": _count,
}


# Floats


def _ordered(a: Expr, b: Expr) -> list[Expr]:
    """One operand order, so that a + b and b + a are one term and need no bit-blasting."""
    return sorted((a, b), key=lambda value: int(value.get_id()))


def _arithmetic(op: Signature, function: Callable[..., Expr], a: Expr, b: Expr) -> Expr:
    if function in (operator.add, operator.mul):
        return (z3.fpAdd if function is operator.add else z3.fpMul)(NEAREST, *_ordered(a, b))
    return (z3.fpSub if function is operator.sub else z3.fpDiv)(NEAREST, a, b)


def _extreme(op: Signature, which: object, beside_nan: str, a: Expr, b: Expr) -> Expr:
    less = z3.Or(z3.fpLT(a, b), z3.And(z3.fpIsNegative(a), z3.fpIsPositive(b)))
    if op.name in SWAPS_ZEROS:
        less = z3.Xor(less, z3.And(SWAPS_ZEROS[op.name], z3.fpIsZero(a), z3.fpIsZero(b)))
    chosen, skips_nan = z3.If(less, b, a) if which is max else z3.If(less, a, b), beside_nan == "number"
    return z3.If(z3.fpIsNaN(a), b if skips_nan else a, z3.If(z3.fpIsNaN(b), a if skips_nan else b, chosen))


def _sign(op: Signature, change: str, a: Expr, b: Expr = None) -> Expr:
    if change == "copy":
        return z3.If(z3.fpIsNegative(b), z3.fpNeg(z3.fpAbs(a)), z3.fpAbs(a))
    return z3.fpNeg(a) if change == "flip" else z3.fpAbs(a)


_RELATIONS = {"eq": z3.fpEQ, "ne": z3.fpNEQ, "lt": z3.fpLT, "le": z3.fpLEQ, "gt": z3.fpGT, "ge": z3.fpGEQ}


def _compare_floats(op: Signature, a: Expr, b: Expr) -> Expr:
    predicate, real = op.choice("predicate", FLOAT_PREDICATES), z3.is_real(a)
    if predicate in ("true", "false"):
        return _bit(TRUE if predicate == "true" else FALSE)
    unordered = FALSE if real else z3.Or(z3.fpIsNaN(a), z3.fpIsNaN(b))
    if predicate in ("ord", "uno"):
        return _bit(unordered if predicate == "uno" else negate(unordered))
    test = (getattr(operator, predicate[1:]) if real else _RELATIONS[predicate[1:]])(a, b)
    return _bit(either(unordered, test) if predicate[0] == "u" else both(negate(unordered), test))


def _bitcast(op: Signature, a: Expr) -> Expr:
    bits, target = z3.fpToIEEEBV(a) if z3.is_fp(a) else a, op.result_types[0]
    return z3.fpBVToFP(bits, sort_of(target)) if isinstance(target, FloatType) else bits


def _to_integer(op: Signature, signed: bool, a: Expr) -> Term:
    width, whole = op.result_width, z3.fpRoundToIntegral(z3.RTZ(), a)
    # A limit too large for the type rounds to infinity, which still parts the finite values rightly.
    limit = z3.simplify(z3.fpUnsignedToFP(NEAREST, z3.BitVecVal(1 << (width - signed), width + 1), a.sort()))
    least = z3.fpNeg(limit) if signed else z3.fpPlusZero(a.sort())
    fits = z3.And(z3.Not(z3.fpIsInf(a)), z3.fpGEQ(whole, least), z3.fpLT(whole, limit))
    return Term((z3.fpToSBV if signed else z3.fpToUBV)(z3.RTZ(), a, z3.BitVecSort(width)), z3.Not(fits))


def unextended(a: Expr) -> Expr:
    """A float as it was before any exact conversion, so that a chain of casts needs no bit-blasting."""
    while z3.is_app_of(a, z3.Z3_OP_FPA_TO_FP) and a.num_args() == 2 and z3.is_fp(source := a.arg(1)):
        if source.ebits() > a.ebits() or source.sbits() > a.sbits():
            break
        a = source
    return a


def _convert(op: Signature, a: Expr) -> Expr:
    a, sort = unextended(a), sort_of(op.result_types[0])
    return a if a.sort() == sort else z3.fpFPToFP(_MODES[op.choice("roundingmode", ROUNDINGS)], a, sort)


def _from_integer(op: Signature, signed: bool, a: Expr) -> Expr:
    """It looks through an extension that keeps the number, for the same reason."""
    convert, extension = (z3.fpSignedToFP, z3.Z3_OP_SIGN_EXT) if signed else (z3.fpUnsignedToFP, z3.Z3_OP_ZERO_EXT)
    return convert(NEAREST, a.arg(0) if z3.is_app_of(a, extension) else a, sort_of(op.result_types[0]))


_CLASSES = {
    "nan": z3.fpIsNaN, "inf": z3.fpIsInf, "normal": z3.fpIsNormal,
    "finite": lambda a: z3.Not(z3.Or(z3.fpIsNaN(a), z3.fpIsInf(a))),
}  # fmt: skip

_FLOAT: dict[str, Callable[..., Expr]] = {
    "arithmetic": _arithmetic,
    "square_root": lambda op, a: z3.fpSqrt(NEAREST, a),
    "fused": lambda op, a, b, c: z3.fpFMA(NEAREST, *_ordered(a, b), c),
    "sign": _sign,
    "extreme": _extreme,
    "whole": lambda op, rounding, a: z3.fpRoundToIntegral(_MODES[rounding], a),
    "compare_floats": _compare_floats,
    "classify": lambda op, kind, a: _bit(_CLASSES[kind](a)),
    "bitcast": _bitcast,
    "convert": _convert,
    "from_integer": _from_integer,
    "to_integer": _to_integer,
}

_REAL: dict[str, Callable[..., Expr]] = {
    "arithmetic": lambda op, function, a, b: Term(function(a, b), b == 0 if function is operator.truediv else FALSE),
    "fused": lambda op, a, b, c: a * b + c,
    "sign": lambda op, change, a, *_: -a if change == "flip" else z3.If(a < 0, -a, a) if change == "clear" else None,
    "extreme": lambda op, which, beside_nan, a, b: _pick(op, which, True, a, b),
    "compare_floats": _compare_floats,
    "convert": lambda op, a: a,
}
