"""Symbolic scalars, and connectives that fold constants without calling Z3."""

from __future__ import annotations

from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import z3

from eqopt.frontend.ir.floats import from_float, to_exact
from eqopt.frontend.ir.types import FloatType, IndexType, IntegerType, Type
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, Scalar

Expr = Any  # a z3 expression
TRUE, FALSE = z3.BoolVal(True), z3.BoolVal(False)

_FLOAT_SORTS = {
    "f16": (5, 11), "bf16": (8, 8), "tf32": (8, 11), "f32": (8, 24), "f64": (11, 53), "f128": (15, 113),
    "f8E5M2": (5, 3), "f8E4M3": (4, 4), "f8E3M4": (3, 5),
}  # fmt: skip


class Term(NamedTuple):
    """A bit vector (i1 too) or a float, and whether it is poison. Z3's floats have one NaN, so payloads never show."""

    value: Expr
    poison: Expr = FALSE


def truth(condition: Expr | bool) -> Expr:
    return TRUE if condition is True else FALSE if condition is False else condition


def either(*conditions: Expr) -> Expr:
    if any(condition is TRUE for condition in conditions):
        return TRUE
    rest = list({id(condition): condition for condition in conditions if condition is not FALSE}.values())
    return z3.Or(rest) if len(rest) > 1 else rest[0] if rest else FALSE


def both(*conditions: Expr) -> Expr:
    if any(condition is FALSE for condition in conditions):
        return FALSE
    rest = [condition for condition in conditions if condition is not TRUE]
    return z3.And(rest) if len(rest) > 1 else rest[0] if rest else TRUE


def negate(condition: Expr) -> Expr:
    return FALSE if condition is TRUE else TRUE if condition is FALSE else z3.Not(condition)


def pick(condition: Expr, a: Expr, b: Expr) -> Expr:
    return a if condition is TRUE or a is b else b if condition is FALSE else z3.If(condition, a, b)


@cache
def sort_of(type_: Type, reals: bool = False) -> Expr:
    """With `reals`, a float is a real number."""
    if isinstance(type_, IntegerType | IndexType) and type_.width:
        return z3.BitVecSort(type_.width)
    if isinstance(type_, FloatType) and type_.name in _FLOAT_SORTS:
        return z3.RealSort() if reals else z3.FPSort(*_FLOAT_SORTS[type_.name])
    raise NoMeaning(f"the solver has no sort for {type_}")


def variable(name: str, type_: Type, may_be_poison: bool = True) -> Term:
    return Term(z3.Const(name, sort_of(type_)), z3.Bool(f"{name}.poison") if may_be_poison else FALSE)


def constant(scalar: Scalar, type_: Type, reals: bool = False) -> Term:
    sort = sort_of(type_, reals)
    if scalar is POISON:
        return Term(constant(0, type_, reals).value, TRUE)
    if not isinstance(type_, FloatType):
        return Term(z3.BitVecVal(scalar, sort))
    if not reals:
        return Term(z3.simplify(z3.fpBVToFP(z3.BitVecVal(scalar, type_.width), sort)))
    number = to_exact(scalar, type_)
    if isinstance(number, float) and number != 0:
        raise NoMeaning(f"{number} is not a real number")
    return Term(z3.RealVal(str(Fraction(number))))


def read(model: Expr, term: Term, type_: Type) -> Scalar:
    """The scalar that a model gives to a term."""
    if z3.is_true(model.eval(term.poison, model_completion=True)):
        return POISON
    value = model.eval(term.value, model_completion=True)
    if z3.is_real(value):
        return from_float((value if z3.is_rational_value(value) else value.approx(20)).as_fraction(), type_)
    if z3.is_fp(value):
        if z3.is_true(z3.simplify(z3.fpIsNaN(value))):
            return from_float(float("nan"), type_)
        value = z3.simplify(z3.fpToIEEEBV(value))
    if not z3.is_bv_value(value):
        raise NoMeaning("the solver's model is incomplete")
    return int(value.as_long())


def refines(before: Term, after: Term) -> Expr:
    """`after` may stand where `before` did. Floats are compared as bits, not by IEEE equality."""
    same = TRUE if before.value.eq(after.value) else before.value == after.value
    if same is TRUE and before.poison.eq(after.poison):
        return TRUE
    return either(before.poison, both(negate(after.poison), same))


def milliseconds(seconds: float) -> int:
    """A time limit as Z3 takes it."""
    return int(min(max(1000 * seconds, 1), 2**32 - 1))
