"""A kernel as one LLVM function. It takes a table of words, and gives 0 or the number of the check that ended it."""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from eqopt.audit.kernels.form import (
    Allocate,
    Array,
    Check,
    Failure,
    If,
    Kernel,
    Leave,
    Load,
    Loop,
    Repeat,
    Statement,
    Store,
)
from eqopt.audit.kernels.native.scalars import IS_POISON, IS_ROUNDED, Assembly, Held, literal, register, stored_as
from eqopt.audit.kernels.terms import Arithmetic, Condition, Parameter, Scalar, Term, Truth
from eqopt.audit.semantics.engine import Datum, Number, Point
from eqopt.frontend.ir.types import I1, FloatType, Type
from eqopt.frontend.semantics.meaning.scalars import width_of

MOST_ELEMENTS = 1 << 28  # of one array
MOST_ON_STACK, MOST_STACK = 1024, 1 << 15  # elements of one array, and of all
SHORT_LOOP = 64  # trips, within which the run is not asked to stop

STOP, BACKWARDS = "stop", "backwards"
STOPPED = Check(False, "it was stopped", Failure.UNCOVERED)
TOO_LARGE = Check(False, f"an array has over {MOST_ELEMENTS} elements", Failure.UNCOVERED)
ROUNDING_DECIDES = Check(False, "a branch or subscript depends on a float that is free to vary", Failure.UNCOVERED)
_OUTSIDE = Check(False, "an access is outside its array", Failure.UNCOVERED)


class Emitter:
    """`slots` gives the place in the table of each parameter, of each array's pointers, and of each result's sizes."""

    def __init__(self, kernel: Kernel, marks_rounding: bool) -> None:
        self.code = code = Assembly(marks_rounding)
        self.do = code.do
        self.slots: dict[object, int] = {STOP: 0, BACKWARDS: 1}
        self.checks: dict[Check, int] = {}
        self.given: list[Array] = []  # those that the caller points to
        self.allocated: list[Array] = []  # those that it must free
        self._entry: list[str] = []
        self._known = ChainMap[object, Held]()
        self._pointers: dict[Array, tuple[str, str]] = {}
        self._results, self._stack, self._exits = set(kernel.results.values()), 0, list[str]()
        self._body(kernel.body)
        for array in self._results:
            for axis, size in enumerate(array.sizes):
                code.lines.append(f"store i64 {self._number(size)}, ptr {self._slot((array, axis))}")
        ends = [f"failed{number}:\nret i32 {number}" for number in self.checks.values()]
        head = ["declare ptr @calloc(i64, i64)", "declare void @free(ptr)", *sorted(code.declarations)]
        head.append("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)")
        self.text = "\n".join(
            [*head, "define i32 @run(ptr %table) {", *self._entry, *code.lines, "ret i32 0", *ends, "}"]
        )

    def _once(self, instruction: str) -> str:
        self._entry.append(f"%e{len(self._entry)} = {instruction}")
        return f"%e{len(self._entry) - 1}"

    def _slot(self, key: object) -> str:
        return self._once(f"getelementptr i64, ptr %table, i64 {self.slots.setdefault(key, len(self.slots))}")

    def _label(self) -> str:
        self.code.lines.append("")
        return f"b{len(self.code.lines)}"

    def _require(self, condition: str, check: Check) -> None:
        number, label = self.checks.setdefault(check, len(self.checks) + 1), self._label()
        self.code.lines += [f"br i1 {condition}, label %{label}, label %failed{number}", f"{label}:"]

    # Terms

    def _held(self, datum: Datum, type_: Type) -> Held:
        if not isinstance(datum, Term):
            return literal(datum, type_)
        if datum not in self._known:
            self._known[datum] = self._compute(datum)
        return self._known[datum]

    def _compute(self, term: Term) -> Held:
        if isinstance(term, Scalar):
            operands = list(map(self._held, term.operands, term.op.operand_types))
            return self.code.apply(term.op, term.result, operands)
        if isinstance(term, Arithmetic):
            return Held(self._arithmetic(term.kind, *map(self._number, term.operands)))
        if isinstance(term, Condition):
            return Held(self._condition(term))
        assert isinstance(term, Parameter)
        return Held(self._from_memory(self._once(f"load {stored_as(term.type)}, ptr {self._slot(term)}"), term.type))

    def _number(self, number: Number) -> str:
        if not isinstance(number, Term):
            return str(number)
        return self.code.resized(self._held(number, number.type).value, width_of(number.type), 64, number.type != I1)

    def _truth(self, truth: Truth) -> str:
        return self._held(truth, I1).value if isinstance(truth, Term) else str(int(truth))

    def _arithmetic(self, kind: str, a: str, b: str) -> str:
        if kind in ("+", "*"):
            return self.do(f"{'add' if kind == '+' else 'mul'} i64 {a}, {b}")
        if kind in ("min", "max"):
            return self.code.call(f"llvm.s{kind}", "i64", a, b)
        b = self.code.call("llvm.smax", "i64", b, "1")
        rest = self.do(f"srem i64 {a}, {b}")
        is_off = self.do(f"icmp {'sgt' if kind == 'ceildiv' else 'slt'} i64 {rest}, 0")
        if kind == "mod":
            return self.do(f"add i64 {rest}, {self.code.pick(is_off, 'i64', b, '0')}")
        step = self.code.pick(is_off, "i64", "1" if kind == "ceildiv" else "-1", "0")
        return self.do(f"add i64 {self.do(f'sdiv i64 {a}, {b}')}, {step}")

    def _condition(self, term: Condition) -> str:
        if term.kind in ("<=", "=="):
            a, b = map(self._number, term.operands)
            return self.do(f"icmp {'sle' if term.kind == '<=' else 'eq'} i64 {a}, {b}")
        if term.kind == "defined":
            shadow = self._held(term.operands[0], term.operands[0].type).shadow
            if self.code.marks_rounding:
                self._require(self.do(f"icmp ne i8 {shadow}, {IS_ROUNDED}"), ROUNDING_DECIDES)
            return self.do(f"icmp eq i8 {shadow}, 0")
        a, *rest = map(self._truth, term.operands)
        if term.kind == "apart":
            return a
        return self.do(f"xor i1 {a}, 1" if term.kind == "not" else f"{term.kind} i1 {a}, {rest[0]}")

    # Arrays

    def _from_memory(self, value: str, type_: Type) -> str:
        is_padded = not isinstance(type_, FloatType) and stored_as(type_) != register(type_)
        return self.do(f"trunc {stored_as(type_)} {value} to {register(type_)}") if is_padded else value

    def _count(self, array: Array) -> str:
        return self._number(math.prod(array.sizes))

    def _allocate(self, array: Array) -> None:
        lines, type_, count = self.code.lines, stored_as(array.element), math.prod(array.sizes)
        is_small = isinstance(count, int) and 0 <= count <= min(MOST_ON_STACK, MOST_STACK - self._stack)
        if is_small and array not in self._results:
            self._stack += count
            data, shadows = (self._once(f"alloca [{count} x {each}]") for each in (type_, "i8"))
            lines.append(f"store [{count} x {type_}] zeroinitializer, ptr {data}" * (count == 1))
            if count > 1:
                end = self.do(f"ptrtoint ptr getelementptr ({type_}, ptr null, i64 {count}) to i64")
                lines.append(f"call void @llvm.memset.p0.i64(ptr {data}, i8 0, i64 {end}, i1 false)")
        else:
            total = "1"
            for size in map(self._number, array.sizes):
                total = self.do(f"mul i64 {total}, {size}")
                self._require(
                    self.do(f"icmp ule i64 {self.do(f'or i64 {total}, {size}')}, {MOST_ELEMENTS * 2 - 1}"), TOO_LARGE
                )
            self._require(self.do(f"icmp ule i64 {total}, {MOST_ELEMENTS}"), TOO_LARGE)
            self.allocated.append(array)
            width = {"float": 32, "double": 64}.get(type_) or int(type_[1:])
            data, shadows = self._renew((array, "data"), total, width // 8), self._renew((array, "shadows"), total, 1)
        lines.append(
            f"call void @llvm.memset.p0.i64(ptr {shadows}, i8 {IS_POISON}, i64 {self._count(array)}, i1 false)"
        )
        self._pointers[array] = data, shadows

    def _renew(self, key: object, count: str, size: int) -> str:
        """What an earlier iteration allocated here is out of reach by now."""
        slot = self._slot(key)
        self.code.lines.append(f"call void @free(ptr {self.do(f'load ptr, ptr {slot}')})")
        pointer = self.do(f"call ptr @calloc(i64 {self.do(f'add i64 {count}, 1')}, i64 {size})")
        self.code.lines.append(f"store ptr {pointer}, ptr {slot}")
        self._require(self.do(f"icmp ne ptr {pointer}, null"), TOO_LARGE)
        return pointer

    def _cell(self, array: Array, point: Point) -> tuple[str, str]:
        if array not in self._pointers:
            self.given.append(array)
            data, shadows = (self._once(f"load ptr, ptr {self._slot((array, part))}") for part in ("data", "shadows"))
            self._pointers[array] = data, shadows
        position: Number = 0
        for axis, (index, size) in enumerate(zip(point, array.sizes, strict=True)):
            position = position * size + index if axis else index
        place, (data, shadows) = self._number(position), self._pointers[array]
        self._require(self.do(f"icmp ult i64 {place}, {self._count(array)}"), _OUTSIDE)  # whatever the kernel checks
        return (
            self.do(f"getelementptr inbounds {stored_as(array.element)}, ptr {data}, i64 {place}"),
            self.do(f"getelementptr inbounds i8, ptr {shadows}, i64 {place}"),
        )

    def _load(self, load: Load) -> None:
        type_, (data, shadow) = load.array.element, self._cell(load.array, load.point)
        value = self._from_memory(self.do(f"load {stored_as(type_)}, ptr {data}"), type_)
        is_plain = load.array.kind == "constant"
        marks = "0" if is_plain else self.do(f"and i8 {self.do(f'load i8, ptr {shadow}')}, {IS_POISON | IS_ROUNDED}")
        self._known[load.result] = Held(value, marks)

    def _store(self, store: Store) -> None:
        type_, (data, shadow) = store.array.element, self._cell(store.array, store.point)
        value, marks = self._held(store.value, type_)
        if stored_as(type_) != register(type_):
            value = self.do(f"zext {register(type_)} {value} to {stored_as(type_)}")
        self.code.lines += [f"store {stored_as(type_)} {value}, ptr {data}", f"store i8 {marks}, ptr {shadow}"]

    # Statements

    @contextmanager
    def _scope(self) -> Iterator[None]:
        self._known = self._known.new_child()
        yield
        self._known = self._known.parents

    def _body(self, body: Sequence[Statement]) -> None:
        lines = self.code.lines
        for statement in body:
            match statement:
                case Allocate(array):
                    self._allocate(array)
                case Load():
                    self._load(statement)
                case Store():
                    self._store(statement)
                case Check(condition):
                    self._require(self._truth(condition), statement)
                case Leave(condition):
                    test, label = self._truth(condition), self._label()
                    lines += [f"br i1 {test}, label %{self._exits[-1]}, label %{label}", f"{label}:"]
                case If(condition, then, otherwise):
                    test, labels, end = self._truth(condition), (self._label(), self._label()), self._label()
                    lines.append(f"br i1 {test}, label %{labels[0]}, label %{labels[1]}")
                    for label, arm in zip(labels, (then, otherwise), strict=True):
                        lines.append(f"{label}:")
                        with self._scope():
                            self._body(arm)
                        lines.append(f"br label %{end}")
                    lines.append(f"{end}:")
                case Repeat():
                    with self._repeating():
                        self._poll()
                        self._body(statement.body)
                case Loop():
                    self._loop(statement)

    @contextmanager
    def _repeating(self) -> Iterator[str]:
        top, end = self._label(), self._label()
        self.code.lines += [f"br label %{top}", f"{top}:"]
        self._exits.append(end)
        with self._scope():
            yield end
        self._exits.pop()
        self.code.lines += [f"br label %{top}", f"{end}:"]

    def _poll(self) -> None:
        self._require(self.do(f"icmp eq i64 {self.do(f'load volatile i64, ptr {self._slot(STOP)}')}, 0"), STOPPED)

    def _loop(self, loop: Loop) -> None:
        lines, (lower, upper, step) = self.code.lines, map(self._number, (loop.lower, loop.upper, loop.step))
        trips, turns = self._arithmetic("ceildiv", self.do(f"sub i64 {upper}, {lower}"), step), self._once("alloca i64")
        lines.append(f"store i64 0, ptr {turns}")
        with self._repeating() as end:
            turn = self.do(f"load i64, ptr {turns}")
            test, label = self.do(f"icmp slt i64 {turn}, {trips}"), self._label()
            lines += [f"br i1 {test}, label %{label}, label %{end}", f"{label}:"]
            lines.append(f"store i64 {self.do(f'add nsw i64 {turn}, 1')}, ptr {turns}")
            span = loop.upper - loop.lower
            if not (isinstance(span, int) and span <= SHORT_LOOP and _is_flat(loop)):
                self._poll()
            if loop.is_parallel:
                is_reversed = self.do(f"icmp ne i64 {self._once(f'load i64, ptr {self._slot(BACKWARDS)}')}, 0")
                turn = self.code.pick(
                    is_reversed, "i64", self.do(f"add i64 {trips}, {self.do(f'xor i64 {turn}, -1')}"), turn
                )
            self._known[loop.counter] = Held(self.do(f"add i64 {lower}, {self.do(f'mul i64 {turn}, {step}')}"))
            self._body(loop.body)


def _is_flat(loop: Loop) -> bool:
    return not any(isinstance(statement, Loop | Repeat | If) for statement in loop.body)
