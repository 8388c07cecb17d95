"""Appends statements to a kernel."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from eqopt.audit.kernels import terms
from eqopt.audit.kernels.form import Allocate, Array, Check, Failure, If, Kernel, Load, Loop, Repeat, Statement, Store
from eqopt.audit.kernels.terms import Arithmetic, Condition, Counter, Loaded, Parameter, Term, Truth, made
from eqopt.audit.semantics.engine import Datum, Number, Point
from eqopt.audit.semantics.layout import EITHER_ZERO, with_fast_math
from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import FloatType, IndexType, IntegerType, Type
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, Undefined, bind, is_exact
from eqopt.frontend.semantics.meaning.scalars import Function, Signature, signed

MOST_STATEMENTS = 50_000


def require_scalar(type_: Type) -> None:
    if not isinstance(type_, IntegerType | IndexType | FloatType) or not 0 < type_.width <= 64:
        raise NoMeaning(f"values of type {type_} are not covered")


class Builder:
    def __init__(self, fast_math: bool) -> None:
        self.kernel, self.fast_math = Kernel(), fast_math
        self.body = self.kernel.body
        self.loops: list[Loop | Repeat] = []
        self.failure = Failure.UNDEFINED  # of what the op at hand requires
        self._checked: list[set[object]] = [set()]  # by the bodies that are open
        self._count = 0

    def add(self, statement: Statement) -> None:
        self._count += 1
        if self._count > MOST_STATEMENTS:
            raise NoMeaning(f"it comes to over {MOST_STATEMENTS} statements")
        self.body.append(statement)

    def spend(self, work: int) -> None:
        if work > MOST_STATEMENTS:
            raise NoMeaning(f"an op comes to over {MOST_STATEMENTS} statements")

    # Control

    @contextmanager
    def into(self, body: list[Statement]) -> Iterator[None]:
        outer, self.body = self.body, body
        self._checked.append(set())
        yield
        self._checked.pop()
        self.body = outer

    @contextmanager
    def inside(self, loop: Loop | Repeat) -> Iterator[None]:
        self.add(loop)
        self.loops.append(loop)
        with self.into(loop.body):
            yield
        self.loops.pop()

    @contextmanager
    def nest(self, sizes: Point) -> Iterator[list[Number]]:
        """Loops over each point, in row-major order."""
        with ExitStack() as stack:
            point: list[Number] = [0 if terms.is_same(size, 1) else Counter() for size in sizes]
            for counter, size in zip(point, sizes, strict=True):
                if isinstance(counter, Counter):
                    stack.enter_context(self.inside(Loop(counter, 0, size, 1)))
            yield point

    def choose(
        self, conditions: Sequence[Any], then: Callable[[], Datum], otherwise: Callable[[], Datum], type_: Type | None
    ) -> Datum:
        condition = terms.conjunction(conditions)
        if not isinstance(condition, Term):
            return then() if condition else otherwise()
        cell, branch = type_ and self.array(type_, ()), If(condition)
        self.add(branch)
        for body, action in ((branch.body, then), (branch.otherwise, otherwise)):
            with self.into(body):
                datum = action()
                if cell:
                    self.put(cell, (), datum)
        return cell and self.get(cell, ())

    def when(
        self, conditions: Sequence[Any], action: Callable[[], Datum], otherwise: Datum = None, type_: Type | None = None
    ) -> Datum:
        return self.choose(conditions, action, lambda: otherwise, type_)

    def check(self, condition: Truth, why: str, failure: Failure) -> None:
        if isinstance(condition, Term):
            if any((condition, failure) in done for done in self._checked):
                return
            self._checked[-1].add((condition, failure))
        elif condition:
            return
        self.add(Check(condition, why, failure))

    @contextmanager
    def failing(self, failure: Failure) -> Iterator[None]:
        """What it means, within the block, if something required does not hold."""
        outer, self.failure = self.failure, failure
        yield
        self.failure = outer

    def require(self, why: str, *alternatives: Truth) -> None:
        self.check(terms.disjunction(alternatives), why, self.failure)

    # Arrays

    def array(self, element: Type, sizes: Point, kind: str = "value", alignment: int = 1) -> Array:
        require_scalar(element)
        array = Array(element, tuple(sizes), kind, alignment=alignment)
        self.add(Allocate(array))
        return array

    def get(self, array: Array, point: Point) -> Loaded:
        self.add(Load(array, tuple(point), result := Loaded(array.element)))
        return result

    def put(self, array: Array, point: Point, datum: Datum) -> None:
        self.add(Store(array, tuple(point), datum))

    # Scalars

    def require_defined(self, datum: Datum, failure: Failure) -> None:
        if isinstance(datum, Term) and not isinstance(datum, Counter | Parameter | Arithmetic):
            self.check(made(Condition, "defined", datum), "an index or a condition is poison", failure)
        elif datum is POISON:
            self.check(False, "an index or a condition is poison", failure)

    def number(self, index: Datum, width: int = 64) -> Number:
        self.require_defined(index, self.failure)
        return index if isinstance(index, Term) else 0 if index is POISON else signed(index, width)

    def index(self, number: Number) -> Datum:
        return number % (1 << 64) if isinstance(number, int) else number

    def assume_fits(self, checked: Datum, wrapped: Datum) -> None:
        self.require_defined(checked, Failure.OUT_OF_MODEL)

    def assume_below(self, digit: Datum, bound: Datum) -> None:
        if digit is not POISON:
            index, size = (each if isinstance(each, Term) else signed(each, 64) for each in (digit, bound))
            for holds in (index >= 0, index < size):
                self.check(holds, "an index passes the outer bound of its basis", Failure.MISFIT)

    def scalar(self, name: str, type_: Type, *operands: Datum, like: Op | None = None) -> Datum:
        # A contraction is taken in its stated order, which is one of those that it allows.
        properties = like.properties if like and like.name != "vector.contract" else {}
        flags = {key: value for key, value in properties.items() if key in OPS[name].properties}
        return self.bind(Signature(name, flags, [type_] * len(operands), [type_]))(*operands)

    def bind(self, op: Signature) -> Function:
        op = with_fast_math(op) if self.fast_math else op
        for type_ in (*op.operand_types, *op.result_types):
            require_scalar(type_)
        primitive, *arguments = OPS[op.name].meaning
        if primitive == "expansion":
            return lambda *operands: arguments[0](
                lambda name, *parts: self.scalar(name, op.result_types[0], *parts), *operands
            )
        if primitive == "power":
            raise NoMeaning(f"{op.name} is not covered")

        def apply(*operands: Datum) -> Datum:
            if primitive == "divide":
                self._require_divisible(op, arguments[0], *operands)
            if primitive == "select" and isinstance(operands[0], int):
                return operands[1 if operands[0] else 2]
            if not any(isinstance(each, Term) for each in operands):
                self.kernel.calls_library_on_constants |= not is_exact(op.name)
                if is_exact(op.name) and op.name not in EITHER_ZERO:
                    try:
                        return bind(*op)(*operands)
                    except Undefined:  # a check has said so
                        return POISON
            results = tuple(terms.scalar(op, k, operands) for k in range(len(op.result_types)))
            return results[0] if len(results) == 1 else results

        return apply

    def _require_divisible(self, op: Signature, is_signed: bool, dividend: Datum, divisor: Datum) -> None:
        below = self.number(divisor, op.width)
        self.require(f"{op.name} by 0", below != 0)
        if is_signed:
            least = -(1 << (op.width - 1))
            if op.width == 1:
                raise NoMeaning(f"{op.name} of i1 is not covered")
            self.when(
                [below == -1],
                lambda: self.require(f"{op.name} overflows", self.number(dividend, op.width) != least),
            )
