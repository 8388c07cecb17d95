"""The pure scalar ops in Z3: the twin of `eqopt.frontend.meaning`.

Flags that make poison (nsw, nuw, exact, nnan, ninf) are encoded. Flags that only widen the set of allowed results
(nsz, reassoc, arcp, contract, afn) are not: the term is the strict IEEE result, or the exact one if the operands are
reals. Library functions are uninterpreted, so a model that leans on one needs confirming.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import z3

from eqopt.audit.smt.terms import FALSE, TRUE, Expr, Term, both, constant, either, negate, pick, sort_of
from eqopt.frontend.attributes import FLOAT_PREDICATES, ROUNDINGS, Attribute
from eqopt.frontend.meaning import POISON, NoMeaning, has_meaning
from eqopt.frontend.meaning.scalars import INDEX_TWINS, Signature
from eqopt.frontend.types import FloatType, Type

NEAREST = z3.RNE()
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
    op, name = Signature(name, properties, operand_types, result_types), INDEX_TWINS.get(name, name)
    if not operands:
        scalar = POISON if name == "ub.poison" else 64 if name == "index.sizeof" else op.constant
        return Encoded((constant(scalar, result_types[0], reals),))
    if name == "arith.select":
        condition, a, b = operands
        taken = condition.value == 1
        return Encoded(
            (Term(pick(taken, a.value, b.value), either(condition.poison, pick(taken, a.poison, b.poison))),)
        )
    if name in _DIVISIONS:
        return _divide(op, name, *operands)

    values, poison = [term.value for term in operands], either(*(term.poison for term in operands))
    on_floats = any(isinstance(type_, FloatType) for type_ in (*operand_types, *result_types))
    table = _INTEGER if not on_floats else _REAL if reals else _FLOAT
    undefined = FALSE
    if name in table:
        made = table[name](op, *values)
        results = [term if isinstance(term, Term) else Term(term) for term in (made if type(made) is list else [made])]
    else:
        results = [Term(_uninterpreted(op, k, values, reals)) for k in range(len(result_types))]
        if name == "math.ipowi":
            undefined = both(negate(poison), values[0] == 0, values[1] < 0)
    poison = either(poison, breaks_promise(op.flags, [*values, *(term.value for term in results)]))
    return Encoded(tuple(Term(term.value, either(poison, term.poison)) for term in results), undefined, name in table)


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


def _rounded(quotient: Expr, remainder: Expr, when: Expr, by: int) -> Expr:
    return z3.If(z3.And(remainder != 0, when), quotient + by, quotient)


_DIVISIONS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "arith.divui": z3.UDiv,
    "arith.remui": z3.URem,
    "arith.ceildivui": lambda a, b: _rounded(z3.UDiv(a, b), z3.URem(a, b), TRUE, 1),
    "arith.divsi": operator.truediv,
    "arith.remsi": z3.SRem,
    "arith.ceildivsi": lambda a, b: _rounded(a / b, z3.SRem(a, b), (a ^ b) >= 0, 1),
    "arith.floordivsi": lambda a, b: _rounded(a / b, z3.SRem(a, b), (a ^ b) < 0, -1),
}


def _divide(op: Signature, name: str, a: Term, b: Term) -> Encoded:
    signed = name.endswith("si")
    undefined = either(b.poison, b.value == 0)
    if signed:
        undefined = either(undefined, both(b.value == -1, either(a.poison, a.value == 1 << (op.width - 1))))
    remainder = z3.SRem if signed else z3.URem
    term = _flagged(op, _DIVISIONS[name](a.value, b.value), exact=lambda: remainder(a.value, b.value) != 0)
    return Encoded((Term(term.value, either(a.poison, term.poison)),), undefined)


def _wrapping(function: Callable[[Expr, Expr], Expr]) -> Callable[..., Term]:
    def term(op: Signature, a: Expr, b: Expr) -> Term:
        value, extra = function(a, b), op.width if function is operator.mul else 1

        def wraps(extend: Callable[[int, Expr], Expr]) -> Expr:
            return function(extend(extra, a), extend(extra, b)) != extend(extra, value)

        return _flagged(op, value, nsw=lambda: wraps(z3.SignExt), nuw=lambda: wraps(z3.ZeroExt))

    return term


def _shift(function: Callable[[Expr, Expr], Expr]) -> Callable[..., Term]:
    def term(op: Signature, a: Expr, b: Expr) -> Term:
        value = function(a, b)
        lost = _flagged(
            op, value, nsw=lambda: value >> b != a, nuw=lambda: z3.LShR(value, b) != a, exact=lambda: value << b != a
        )
        return Term(value, either(z3.UGE(b, op.width), lost.poison))

    return term


def _resize(extend: Callable[[int, Expr], Expr]) -> Callable[..., Term]:
    def term(op: Signature, a: Expr) -> Term:
        cut = op.width - op.result_width
        if cut <= 0:
            return Term(extend(-cut, a) if cut else a)
        value = z3.Extract(op.result_width - 1, 0, a)
        return _flagged(op, value, nsw=lambda: z3.SignExt(cut, value) != a, nuw=lambda: z3.ZeroExt(cut, value) != a)

    return term


def _product(extend: Callable[[int, Expr], Expr]) -> Callable[..., list[Expr]]:
    return lambda op, a, b: [a * b, z3.Extract(2 * op.width - 1, op.width, extend(op.width, a) * extend(op.width, b))]


def _compare_integers(op: Signature, a: Expr, b: Expr) -> Expr:
    predicate = op.integer_predicate
    return _bit((getattr(z3, predicate.upper()) if predicate[0] == "u" else getattr(operator, predicate[-2:]))(a, b))


def _zeros(op: Signature, a: Expr, positions: Sequence[int]) -> Expr:
    count = z3.BitVecVal(op.width, op.width)
    for zeros, position in reversed(list(enumerate(positions))):
        count = z3.If(z3.Extract(position, position, a) == 1, z3.BitVecVal(zeros, op.width), count)
    return count


_INTEGER: dict[str, Callable[..., Expr]] = {
    "arith.addi": _wrapping(operator.add),
    "arith.subi": _wrapping(operator.sub),
    "arith.muli": _wrapping(operator.mul),
    "arith.andi": lambda op, a, b: a & b,
    "arith.ori": lambda op, a, b: a | b,
    "arith.xori": lambda op, a, b: a ^ b,
    "arith.shli": _shift(operator.lshift),
    "arith.shrsi": _shift(operator.rshift),
    "arith.shrui": _shift(z3.LShR),
    "arith.minsi": lambda op, a, b: z3.If(a < b, a, b),
    "arith.maxsi": lambda op, a, b: z3.If(a < b, b, a),
    "arith.minui": lambda op, a, b: z3.If(z3.ULT(a, b), a, b),
    "arith.maxui": lambda op, a, b: z3.If(z3.ULT(a, b), b, a),
    "arith.cmpi": _compare_integers,
    "arith.addui_extended": lambda op, a, b: [a + b, _bit(z3.ULT(a + b, a))],
    "arith.mului_extended": _product(z3.ZeroExt),
    "arith.mulsi_extended": _product(z3.SignExt),
    "arith.extsi": _resize(z3.SignExt),
    "arith.index_cast": _resize(z3.SignExt),
    **{f"arith.{name}": _resize(z3.ZeroExt) for name in ("extui", "trunci", "index_castui", "bitcast")},
    "math.absi": lambda op, a: z3.If(a < 0, -a, a),
    "math.ctlz": lambda op, a: _zeros(op, a, range(op.width)[::-1]),
    "math.cttz": lambda op, a: _zeros(op, a, range(op.width)),
    "math.ctpop": lambda op, a: reduce(operator.add, (z3.LShR(a, k) & 1 for k in range(op.width))),
}


# Floats


def _commuted(function: Callable[..., Expr]) -> Callable[..., Expr]:
    """One operand order, so that a + b and b + a are one term and need no bit-blasting."""
    return lambda op, a, b, *rest: function(NEAREST, *sorted((a, b), key=lambda value: int(value.get_id())), *rest)


def _extreme(greatest: bool, skips_nan: bool) -> Callable[..., Expr]:
    def term(op: Signature, a: Expr, b: Expr) -> Expr:
        less = z3.Or(z3.fpLT(a, b), z3.And(z3.fpIsNegative(a), z3.fpIsPositive(b)))
        chosen = z3.If(less, b, a) if greatest else z3.If(less, a, b)
        return z3.If(z3.fpIsNaN(a), b if skips_nan else a, z3.If(z3.fpIsNaN(b), a if skips_nan else b, chosen))

    return term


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


def _to_integer(signed: bool) -> Callable[..., Term]:
    def term(op: Signature, a: Expr) -> Term:
        width, whole = op.result_width, z3.fpRoundToIntegral(z3.RTZ(), a)
        # A limit too large for the type rounds to infinity, which still parts the finite values rightly.
        limit = z3.simplify(z3.fpUnsignedToFP(NEAREST, z3.BitVecVal(1 << (width - signed), width + 1), a.sort()))
        least = z3.fpNeg(limit) if signed else z3.fpPlusZero(a.sort())
        fits = z3.And(z3.Not(z3.fpIsInf(a)), z3.fpGEQ(whole, least), z3.fpLT(whole, limit))
        return Term((z3.fpToSBV if signed else z3.fpToUBV)(z3.RTZ(), a, z3.BitVecSort(width)), z3.Not(fits))

    return term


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


def _from_integer(convert: Callable[..., Expr], extension: int) -> Callable[..., Expr]:
    """It looks through an extension that keeps the number, for the same reason."""
    return lambda op, a: convert(NEAREST, a.arg(0) if z3.is_app_of(a, extension) else a, sort_of(op.result_types[0]))


def _whole(mode: Expr) -> Callable[..., Expr]:
    return lambda op, a: z3.fpRoundToIntegral(mode, a)


_FLOAT: dict[str, Callable[..., Expr]] = {
    "arith.addf": _commuted(z3.fpAdd),
    "arith.mulf": _commuted(z3.fpMul),
    "arith.subf": lambda op, a, b: z3.fpSub(NEAREST, a, b),
    "arith.divf": lambda op, a, b: z3.fpDiv(NEAREST, a, b),
    "arith.negf": lambda op, a: z3.fpNeg(a),
    "arith.maximumf": _extreme(True, skips_nan=False),
    "arith.minimumf": _extreme(False, skips_nan=False),
    "arith.maxnumf": _extreme(True, skips_nan=True),
    "arith.minnumf": _extreme(False, skips_nan=True),
    "arith.cmpf": _compare_floats,
    "arith.bitcast": _bitcast,
    "arith.extf": _convert,
    "arith.truncf": _convert,
    "arith.sitofp": _from_integer(z3.fpSignedToFP, z3.Z3_OP_SIGN_EXT),
    "arith.uitofp": _from_integer(z3.fpUnsignedToFP, z3.Z3_OP_ZERO_EXT),
    "arith.fptosi": _to_integer(True),
    "arith.fptoui": _to_integer(False),
    "math.absf": lambda op, a: z3.fpAbs(a),
    "math.copysign": lambda op, a, b: z3.If(z3.fpIsNegative(b), z3.fpNeg(z3.fpAbs(a)), z3.fpAbs(a)),
    "math.sqrt": lambda op, a: z3.fpSqrt(NEAREST, a),
    "math.fma": _commuted(z3.fpFMA),
    "math.ceil": _whole(z3.RTP()),
    "math.floor": _whole(z3.RTN()),
    "math.trunc": _whole(z3.RTZ()),
    "math.round": _whole(z3.RNA()),
    "math.roundeven": _whole(NEAREST),
    "math.isnan": lambda op, a: _bit(z3.fpIsNaN(a)),
    "math.isinf": lambda op, a: _bit(z3.fpIsInf(a)),
    "math.isnormal": lambda op, a: _bit(z3.fpIsNormal(a)),
    "math.isfinite": lambda op, a: _bit(z3.Not(z3.Or(z3.fpIsNaN(a), z3.fpIsInf(a)))),
}

_REAL: dict[str, Callable[..., Expr]] = {
    "arith.addf": lambda op, a, b: a + b,
    "arith.subf": lambda op, a, b: a - b,
    "arith.mulf": lambda op, a, b: a * b,
    "arith.divf": lambda op, a, b: Term(a / b, b == 0),
    "arith.negf": lambda op, a: -a,
    "arith.cmpf": _compare_floats,
    **{f"arith.{name}": lambda op, a, b: z3.If(a < b, b, a) for name in ("maximumf", "maxnumf")},
    **{f"arith.{name}": lambda op, a, b: z3.If(a < b, a, b) for name in ("minimumf", "minnumf")},
    **{f"arith.{name}": lambda op, a: a for name in ("extf", "truncf")},
    "math.absf": lambda op, a: z3.If(a < 0, -a, a),
    "math.fma": lambda op, a, b, c: a * b + c,
}
