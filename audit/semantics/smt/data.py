"""Symbolic values of every type. A scalar stays a Python constant for as long as it is one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, auto

import z3

from eqopt.audit.semantics.engine import Datum, Number, Tensor, View
from eqopt.audit.semantics.layout import lanes, scalar_of
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, Term, constant, pick, sort_of
from eqopt.frontend.ir.types import I64, FloatType, FunctionType, IndexType, IntegerType, MemRefType, Type
from eqopt.frontend.semantics.meaning import NoMeaning

WORD = z3.BitVecSort(64)
SIZE_BITS = 4  # of an argument's dynamic size


class Abstraction(Flag):
    """Ways to ask more than the interpreter could confirm. Under any of them a proof counts, and a model does not."""

    NONE = 0
    SIZES = auto()  # a tensor's dynamic sizes have no bound
    FOLDS = auto()  # long reductions are uninterpreted
    FLOATS = auto()  # float ops that round are uninterpreted
    POINTS = auto()  # even a small tensor is compared at one symbolic point


def word(number: Number) -> Expr:
    return z3.BitVecVal(number, WORD) if isinstance(number, int) else number


def pick_number(condition: Expr, a: Number, b: Number) -> Number:
    if condition is FALSE:
        return b
    is_same = a is b or (isinstance(a, int) and isinstance(b, int) and a == b)
    return a if condition is TRUE or is_same else z3.If(condition, word(a), word(b))


def carrier(type_: Type) -> Type:
    """The scalar type of a lane. A 64-bit token stands for an opaque value."""
    if isinstance(type_, MemRefType | FunctionType):
        raise NoMeaning(f"a value of type {type_} is used as data")
    type_ = scalar_of(type_)
    return type_ if isinstance(type_, IntegerType | IndexType | FloatType) else I64


@dataclass(frozen=True)
class Domain:
    reals: bool = False
    abstraction: Abstraction = Abstraction.NONE

    def sort(self, type_: Type) -> Expr:
        return sort_of(carrier(type_), self.reals)

    def term(self, scalar: Datum, type_: Type) -> Term:
        return scalar if isinstance(scalar, Term) else constant(scalar, carrier(type_), self.reals)

    def terms(self, datum: Datum, type_: Type) -> list[Term]:
        return [self.term(scalar, type_) for scalar in (datum if lanes(type_) else [datum])]

    def pack(self, scalars: Sequence[Datum], type_: Type) -> Datum:
        return tuple(scalars) if lanes(type_) else scalars[0]

    def apply(self, name: str, arguments: Sequence[Expr], sort: Expr) -> Expr:
        """An uninterpreted function."""
        return z3.Function(name, *(argument.sort() for argument in arguments), sort)(*arguments)

    def merge(self, condition: Expr, a: Datum, b: Datum, type_: Type) -> Datum:
        if condition is FALSE:
            return b
        if condition is TRUE or a is b or (isinstance(a, int) and isinstance(b, int) and a == b):
            return a
        if isinstance(type_, MemRefType):
            return _merge_views(condition, a, b)
        if isinstance(b, Tensor):
            return a.merged(condition, b)
        if lanes(type_):
            return tuple(self.merge(condition, x, y, scalar_of(type_)) for x, y in zip(a, b, strict=True))
        a, b = self.term(a, type_), self.term(b, type_)
        return Term(pick(condition, a.value, b.value), pick(condition, a.poison, b.poison))


def _merge_views(condition: Expr, a: Datum, b: Datum) -> View:
    if not (isinstance(a, View) and isinstance(b, View) and a.buffer is b.buffer and len(a.sizes) == len(b.sizes)):
        raise NoMeaning("which buffer a memref names depends on the inputs")
    base, extent, offset = (pick_number(condition, x, y) for x, y in zip(a[1:4], b[1:4], strict=True))
    sizes, strides = (tuple(pick_number(condition, *pair) for pair in zip(a[k], b[k], strict=True)) for k in (4, 5))
    return View(a.buffer, base, extent, offset, sizes, strides)
