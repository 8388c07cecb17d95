"""Scalars that are known only at run time. Equal terms are one object, in both programs of a pair."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from eqopt.audit.semantics.engine import Datum, Number
from eqopt.frontend.ir.types import I1, INDEX, Type
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.semantics.meaning.affine import combine
from eqopt.frontend.semantics.meaning.scalars import Signature

Truth = Any  # a bool, or a term of type i1
T = TypeVar("T", bound="Term")

_MADE: WeakValueDictionary[object, Any] = WeakValueDictionary()


class Term:
    """Python's operators take it for a signed number, and build terms."""

    def __init__(self, type_: Type, operands: tuple[Datum, ...] = ()) -> None:
        self.type, self.operands = type_, operands
        terms = [each for each in operands if isinstance(each, Term)]
        self.varies: bool = any(each.varies for each in terms)  # within one call
        self.has_address: bool = any(each.has_address for each in terms)

    def __hash__(self) -> int:
        return id(self)

    def __bool__(self) -> bool:
        raise NoMeaning("a shape or rank depends on the inputs")

    def __add__(self, other: Number) -> Number:
        return arithmetic("+", self, other)

    def __mul__(self, other: Number) -> Number:
        return arithmetic("*", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number) -> Number:
        return 0 if other is self else self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __le__(self, other: Number) -> Truth:
        return other is self or made(Condition, "<=", self, other)

    def __ge__(self, other: Number) -> Truth:
        return other is self or made(Condition, "<=", other, self)

    def __lt__(self, other: Number) -> Truth:
        return negation(self >= other)

    def __gt__(self, other: Number) -> Truth:
        return negation(self <= other)

    def __eq__(self, other: object) -> Truth:
        if not isinstance(other, Term | int):
            return NotImplemented
        return other is self or made(Condition, "==", self, other)

    def __ne__(self, other: object) -> Truth:
        return negation(self == other)


class Parameter(Term):
    """A scalar argument, a dynamic size, or the address of the caller's memory. It is never poison."""

    def __init__(self, name: str, type_: Type, role: str) -> None:
        super().__init__(type_)
        self.name, self.role = name, role  # "argument", "size" or "address"
        self.has_address = role == "address"


class Counter(Term):
    """The induction variable of one loop."""

    def __init__(self) -> None:
        super().__init__(INDEX)
        self.varies = True


class Loaded(Term):
    """What one load gives."""

    def __init__(self, type_: Type) -> None:
        super().__init__(type_)
        self.varies = True


class Arithmetic(Term):
    """An affine operator, `min` or `max`, which does not overflow."""

    def __init__(self, kind: str, *operands: Number) -> None:
        super().__init__(INDEX, operands)
        self.kind = kind


class Condition(Term):
    """`<=` or `==` of numbers; `and`, `or` or `not`; or `defined`, which says that its operand is not poison.

    `apart` holds its operand, a test of addresses that is true of any two distinct buffers.
    """

    def __init__(self, kind: str, *operands: Datum) -> None:
        super().__init__(I1, operands)
        self.kind = kind


class Scalar(Term):
    """One result of a pure op. Its constant operands are bit patterns."""

    def __init__(self, op: Signature, result: int, operands: tuple[Datum, ...]) -> None:
        super().__init__(op.result_types[result], operands)
        self.op, self.result = op, result


def made(kind: type[T], *parts: Any, key: object = None) -> T:
    term: T | None = _MADE.get(key := key or (kind, *parts))
    if term is None:
        term = _MADE[key] = kind(*parts)
    return term


def key_of(op: Signature) -> tuple[object, ...]:
    return op.name, frozenset(op.properties.items()), tuple(op.operand_types), tuple(op.result_types)


def scalar(op: Signature, result: int, operands: tuple[Datum, ...]) -> Scalar:
    return made(Scalar, op, result, operands, key=(key_of(op), result, operands))


def arithmetic(kind: str, a: Number, b: Number) -> Number:
    """A divisor must be known to be positive."""
    if isinstance(a, int) and isinstance(b, int):
        value = min(a, b) if kind == "min" else max(a, b) if kind == "max" else combine(kind, a, b)
        if not -(1 << 63) <= value < 1 << 63:
            raise NoMeaning("a size or subscript overflows")
        return value
    if isinstance(a, int) and kind in ("+", "*", "min", "max"):
        a, b = b, a
    if isinstance(b, int) and (kind, b) in (("+", 0), ("*", 1), ("floordiv", 1), ("ceildiv", 1)):
        return a
    return made(Arithmetic, kind, a, b)


def negation(truth: Truth) -> Truth:
    if not isinstance(truth, Term):
        return not truth
    return truth.operands[0] if isinstance(truth, Condition) and truth.kind == "not" else made(Condition, "not", truth)


def _joined(kind: str, truths: Iterable[Truth], neutral: bool) -> Truth:
    listed = list(truths)
    if any(not isinstance(each, Term) and bool(each) != neutral for each in listed):
        return not neutral
    terms = [each for each in listed if isinstance(each, Term)]
    return reduce(lambda a, b: made(Condition, kind, a, b), terms) if terms else neutral


def conjunction(truths: Iterable[Truth]) -> Truth:
    return _joined("and", truths, True)


def disjunction(truths: Iterable[Truth]) -> Truth:
    return _joined("or", truths, False)


def is_same(a: Datum, b: Datum) -> bool:
    return a is b or (isinstance(a, int) and isinstance(b, int) and a == b)
