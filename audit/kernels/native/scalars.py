"""The primitives of `eqopt.frontend.semantics.meaning` in LLVM IR, with no undefined behaviour of their own.

Each value has a shadow byte beside it. `f16` and `bf16` are held in a `float`.
"""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.attributes import FLOAT_PREDICATES, ROUNDINGS
from eqopt.frontend.ir.floats import to_float
from eqopt.frontend.ir.types import BF16, F16, F32, F64, I1, FloatType, Type
from eqopt.frontend.semantics.meaning import POISON, NoMeaning
from eqopt.frontend.semantics.meaning.scalars import Scalar, Signature, width_of

IS_POISON, IS_ROUNDED, IS_UNTOUCHED = 1, 2, 4  # the bits of a shadow; the last is only for the caller's memory

_FORMATS = {
    F16: (10, -14, 65504.0),
    BF16: (7, -126, 3.3895313892515355e38),
    F32: (23, -126, 0.0),
    F64: (52, -1022, 0.0),
}
_INTEGER = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}
_BITWISE = {operator.and_: "and", operator.or_: "or", operator.xor: "xor"}
_FLOAT = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul", operator.truediv: "fdiv"}
_WHOLE = {"upward": "ceil", "downward": "floor", "toward_zero": "trunc", "to_nearest_even": "rint"}


class Held(NamedTuple):
    value: str
    shadow: str = "0"


def register(type_: Type) -> str:
    if not isinstance(type_, FloatType):
        return f"i{width_of(type_)}"
    if type_ not in _FORMATS:
        raise NoMeaning(f"{type_} cannot be run natively")
    return "double" if type_ == F64 else "float"


def _double(number: float) -> str:
    return f"0x{struct.pack('>d', number).hex()}"


def literal(scalar: Scalar, type_: Type) -> Held:
    bits = 0 if scalar is POISON else scalar
    text = _double(to_float(bits, type_)) if isinstance(type_, FloatType) else str(bits)
    return Held(text, str(IS_POISON * (scalar is POISON)))


class Assembly:
    """The instructions of one function."""

    def __init__(self, marks_rounding: bool) -> None:
        self.lines: list[str] = []
        self.declarations: set[str] = set()
        self.marks_rounding = marks_rounding

    def do(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return name

    def call(self, name: str, type_: str, *operands: str, more: str = "") -> str:
        """The operands have the result's type. `more` is a last, constant one with its own."""
        if name.startswith("llvm."):
            name += "." + {"float": "f32", "double": "f64"}.get(type_, type_)
        types = [type_] * len(operands) + more.split()[:1]
        self.declarations.add(f"declare {type_} @{name}({', '.join(types)}) nobuiltin")
        return self.do(
            f"call {type_} @{name}({', '.join([*(f'{type_} {x}' for x in operands), *[more] * bool(more)])})"
        )

    def pick(self, condition: str, type_: str, a: str, b: str) -> str:
        return a if a == b else self.do(f"select i1 {condition}, {type_} {a}, {type_} {b}")

    def joined(self, shadows: Sequence[str]) -> str:
        first, *rest = dict.fromkeys(each for each in shadows if each != "0") or ["0"]
        for shadow in rest:
            first = self.do(f"or i8 {first}, {shadow}")
        return first

    def resized(self, value: str, source: int, target: int, is_signed: bool) -> str:
        if source == target:
            return value
        return self.do(
            f"{'trunc' if target < source else 'sext' if is_signed else 'zext'} i{source} {value} to i{target}"
        )

    def apply(self, op: Signature, result: int, operands: Sequence[Held]) -> Held:
        primitive, *arguments = OPS[op.name].meaning
        if primitive == "select":
            condition, a, b = operands
            shadow = self.joined([condition.shadow, self.pick(condition.value, "i8", a.shadow, b.shadow)])
            return Held(self.pick(condition.value, register(op.result_types[0]), a.value, b.value), shadow)
        step = _Step(self, op, result, [each.value for each in operands], [each.shadow for each in operands])
        if not hasattr(step, primitive):
            raise NoMeaning(f"{op.name} cannot be run natively")
        value = getattr(step, primitive)(*arguments)
        step.keep_promises(value)
        return Held(value, self.joined(step.shadows))


class _Step:
    """One op. Each primitive is a method, which gives the value and adds to the shadows."""

    def __init__(self, code: Assembly, op: Signature, result: int, values: list[str], shadows: list[str]) -> None:
        self.code, self.do, self.op, self.result, self.values, self.shadows = code, code.do, op, result, values, shadows
        self.source, self.target = op.operand_types[0], op.result_types[result]
        self.type, self.width = register(self.source), op.width

    def _poison_if(self, condition: str) -> None:
        self.shadows.append(self.do(f"zext i1 {condition} to i8"))

    def _poison_unless_equal(self, type_: str, a: str, b: str) -> None:
        self._poison_if(self.do(f"icmp ne {type_} {a}, {b}"))

    def _binary(self, name: str) -> str:
        return self.do(f"{name} {self.type} {self.values[0]}, {self.values[1]}")

    def keep_promises(self, result: str) -> None:
        tests = [test for flag, test in (("nnan", "nan"), ("ninf", "inf")) if flag in self.op.flags]
        for value, type_ in zip([*self.values, result], [*self.op.operand_types, self.target], strict=True):
            for test in tests if isinstance(type_, FloatType) else ():
                self._poison_if(self._is(test, value, type_))

    # Integers

    def _widely(self, name: str, is_signed: bool) -> str:
        a, b = (self.code.resized(each, self.width, 2 * self.width, is_signed) for each in self.values)
        return self.do(f"{name} i{2 * self.width} {a}, {b}")

    def wrapping(self, function: Callable[..., Any]) -> str:
        value = self._binary((_INTEGER | _BITWISE)[function])
        for is_signed in [flag == "nsw" for flag in sorted(self.op.flags & {"nsw", "nuw"})]:
            wide = self.code.resized(value, self.width, 2 * self.width, is_signed)
            self._poison_unless_equal(f"i{2 * self.width}", wide, self._widely(_INTEGER[function], is_signed))
        return value

    def extended(self, function: Callable[..., Any], is_signed: bool) -> str:
        whole = self._widely(_INTEGER[function], is_signed)
        part = self.do(f"lshr i{2 * self.width} {whole}, {self.width * self.result}")
        return self.code.resized(part, 2 * self.width, width_of(self.target), False)

    def divide(self, is_signed: bool, rounding: str) -> str:
        """A check has ended the run if it would trap."""
        (a, b), type_, sign = self.values, self.type, "s" if is_signed else "u"
        rest = self.do(f"{sign}rem {type_} {a}, {b}")
        if rounding == "remainder":
            return rest
        quotient, is_inexact = self.do(f"{sign}div {type_} {a}, {b}"), self.do(f"icmp ne {type_} {rest}, 0")
        if "exact" in self.op.flags:
            self._poison_if(is_inexact)
        if rounding == "toward_zero":
            return quotient
        if is_signed:
            signs = self.do(f"icmp {'sge' if rounding == 'upward' else 'slt'} {type_} {self._binary('xor')}, 0")
            is_inexact = self.do(f"and i1 {is_inexact}, {signs}")
        one = self.code.resized(is_inexact, 1, self.width, False)
        return self.do(f"{'add' if rounding == 'upward' else 'sub'} {type_} {quotient}, {one}")

    def _shift(self, name: str, undoing: Sequence[str]) -> str:
        (a, b), type_ = self.values, self.type
        self._poison_if(is_far := self.do(f"icmp ugt {type_} {b}, {self.width - 1}"))
        amount = self.code.pick(is_far, type_, "0", b)
        value = self.do(f"{name} {type_} {a}, {amount}")
        for back in undoing:
            self._poison_unless_equal(type_, a, self.do(f"{back} {type_} {value}, {amount}"))
        return value

    def shift_left(self) -> str:
        return self._shift("shl", [back for flag, back in (("nuw", "lshr"), ("nsw", "ashr")) if flag in self.op.flags])

    def shift_right(self, is_signed: bool) -> str:
        return self._shift("ashr" if is_signed else "lshr", ["shl"] * ("exact" in self.op.flags))

    def pick(self, function: Callable[..., Any], is_signed: bool) -> str:
        return self.code.call(f"llvm.{'s' if is_signed else 'u'}{function.__name__}", self.type, *self.values)

    def compare(self) -> str:
        return self._binary(f"icmp {self.op.integer_predicate}")

    def resize(self, is_signed: bool = False) -> str:
        target = width_of(self.target)
        value = self.code.resized(self.values[0], self.width, target, is_signed)
        for flag in sorted(self.op.flags & {"nsw", "nuw"}):
            self._poison_unless_equal(
                self.type, self.values[0], self.code.resized(value, target, self.width, flag == "nsw")
            )
        return value

    truncate = resize

    def bitcast(self) -> str:
        if {self.source, self.target} & {F16, BF16}:
            raise NoMeaning(f"{self.op.name} of a 16-bit float cannot be run natively")
        if isinstance(self.source, FloatType):
            self._mark_unless("false")  # the sign of a zero would show
        return self.do(f"bitcast {self.type} {self.values[0]} to {register(self.target)}")

    def absolute(self) -> str:
        return self.code.call("llvm.abs", self.type, *self.values, more="i1 false")

    def count(self, bits: str) -> str:
        name = {"leading": "ctlz", "trailing": "cttz", "ones": "ctpop"}[bits]
        return self.code.call(f"llvm.{name}", self.type, *self.values, more="i1 false" * (bits != "ones"))

    # Floats

    def _wide(self, value: str, type_: Type) -> str:
        return value if type_ == F64 else self.do(f"fpext float {value} to double")

    def _doubles(self) -> list[str]:
        return [self._wide(each, self.source) for each in self.values]

    def _narrowed(self, double: str) -> str:
        """To a 16-bit type by adding, and taking away, a number whose last digit is the type's there."""
        assert isinstance(self.target, FloatType)
        code, (digits, least, greatest) = self.code, _FORMATS[self.target]
        if self.target.width == 16:
            bits = self.do(f"and i64 {self.do(f'bitcast double {double} to i64')}, {0x7FF << 52}")
            bits = code.call(
                "llvm.smin", "i64", code.call("llvm.smax", "i64", bits, str((1023 + least) << 52)), str(1223 << 52)
            )
            large = self.do(f"bitcast i64 {self.do(f'add i64 {bits}, {(52 - digits) << 52}')} to double")
            size = code.call("llvm.fabs", "double", double)
            size = self.do(f"fsub double {self.do(f'fadd double {size}, {large}')}, {large}")
            size = code.pick(
                self.do(f"fcmp ogt double {size}, {_double(greatest)}"), "double", _double(float("inf")), size
            )
            double = code.call("llvm.copysign", "double", size, double)
        return double if self.target == F64 else self.do(f"fptrunc double {double} to float")

    def _mark_unless(self, is_exact: str) -> None:
        if self.code.marks_rounding:
            self.shadows.append(self.code.pick(is_exact, "i8", "0", str(IS_ROUNDED)))

    def _mark_product(self, a: str, b: str, product: str) -> None:
        error = self.code.call("llvm.fma", "double", a, b, self.do(f"fneg double {product}"))
        self._mark_unless(self.do(f"fcmp oeq double {error}, 0.0"))

    def _mark_sum(self, a: str, b: str, total: str) -> None:
        for one, other in ((a, b), (b, a)):
            self._mark_unless(self.do(f"fcmp oeq double {self.do(f'fsub double {total}, {one}')}, {other}"))

    def arithmetic(self, function: Callable[..., Any]) -> str:
        name = _FLOAT[function]
        value = (
            self._binary(name)
            if self.width > 16
            else self._narrowed(self.do(f"{name} double {', '.join(self._doubles())}"))
        )
        if self.code.marks_rounding:
            (a, b), result = self._doubles(), self._wide(value, self.target)
            mark = self._mark_sum if name in ("fadd", "fsub") else self._mark_product
            mark(*((a, b, result) if name in ("fadd", "fmul") else (result, b, a)))
        return value

    def fused(self) -> str:
        if self.width > 16:
            value = self.code.call("llvm.fma", self.type, *self.values)
        else:
            value = self._narrowed(self.code.call("llvm.fma", "double", *self._doubles()))
        if self.code.marks_rounding:
            a, b, c = self._doubles()
            self._mark_product(a, b, product := self.do(f"fmul double {a}, {b}"))
            self._mark_sum(product, c, self._wide(value, self.target))
        return value

    def _inexact(self, double: str) -> str:
        self._mark_unless("false")
        return self._narrowed(double)

    def library(self, name: str) -> str:
        if name == "rsqrt":
            return self._inexact(self.do(f"fdiv double 1.0, {self.code.call('llvm.sqrt', 'double', *self._doubles())}"))
        return self._inexact(self.code.call({"powf": "pow"}.get(name, name), "double", *self._doubles()))

    def remainder(self) -> str:
        return self.library("fmod")

    def square_root(self) -> str:
        return self.library("llvm.sqrt")

    def sine_and_cosine(self) -> str:
        return self.library(("sin", "cos")[self.result])

    def integer_power(self) -> str:
        exponent = self.do(f"sitofp {register(self.op.operand_types[1])} {self.values[1]} to double")
        return self._inexact(self.code.call("pow", "double", self._wide(self.values[0], self.source), exponent))

    def sign(self, change: str) -> str:
        if change == "flip":
            return self.do(f"fneg {self.type} {self.values[0]}")
        if change == "copy":
            self._mark_unless(self.do(f"fcmp une {self.type} {self.values[1]}, 0.0"))
        return self.code.call("llvm.fabs" if change == "clear" else "llvm.copysign", self.type, *self.values)

    def extreme(self, function: Callable[..., Any], beside_nan: str) -> str:
        (a, b), pick = self.values, self.code.pick
        value = self.code.call(f"llvm.{function.__name__}imum", self.type, a, b)
        for one, other in ((a, b), (b, a)) if beside_nan == "number" else ():
            value = pick(self._is("nan", one, self.source), self.type, other, value)
        return value

    def whole(self, rounding: str) -> str:
        return self.code.call(f"llvm.{_WHOLE.get(rounding, 'round')}", self.type, *self.values)

    def compare_floats(self) -> str:
        return self._binary(f"fcmp {self.op.choice('predicate', FLOAT_PREDICATES)}")

    def _is(self, kind: str, value: str, type_: FloatType | Type) -> str:
        name, infinity = register(type_), _double(float("inf"))
        if kind == "nan":
            return self.do(f"fcmp uno {name} {value}, 0.0")
        size = self.code.call("llvm.fabs", name, value)
        test = self.do(f"fcmp {'oeq' if kind == 'inf' else 'olt'} {name} {size}, {infinity}")
        if kind != "normal":
            return test
        assert isinstance(type_, FloatType)
        return self.do(f"and i1 {test}, {self.do(f'fcmp oge {name} {size}, {_double(2.0 ** _FORMATS[type_][1])}')}")

    def classify(self, kind: str) -> str:
        return self._is(kind, self.values[0], self.source)

    def convert(self) -> str:
        if self.op.choice("roundingmode", ROUNDINGS) != ROUNDINGS[0]:
            raise NoMeaning(f"{self.op.name} with a rounding mode cannot be run natively")
        register(self.target)
        value = self._narrowed(double := self._doubles()[0])
        if self.code.marks_rounding:
            self._mark_unless(self.do(f"fcmp oeq double {double}, {self._wide(value, self.target)}"))
        return value

    def from_integer(self, is_signed: bool) -> str:
        name, target = "sitofp" if is_signed else "uitofp", register(self.target)
        if width_of(self.target) > 16:
            return self.do(f"{name} {self.type} {self.values[0]} to {target}")
        return self._narrowed(self.do(f"{name} {self.type} {self.values[0]} to double"))

    def to_integer(self, is_signed: bool) -> str:
        count = 2.0 ** width_of(self.target)
        least, whole = -count / 2 * is_signed, self.code.call("llvm.trunc", "double", *self._doubles())
        below, above = (
            self.do(f"fcmp {test} double {whole}, {_double(bound)}")
            for test, bound in (("ult", least), ("uge", least + count))
        )
        self._poison_if(is_outside := self.do(f"or i1 {below}, {above}"))
        safe = self.code.pick(is_outside, "double", "0.0", whole)
        return self.do(f"{'fptosi' if is_signed else 'fptoui'} double {safe} to {register(self.target)}")


def stored_as(type_: Type) -> str:
    """The type of an element in memory."""
    if isinstance(type_, FloatType):
        return register(type_)
    return f"i{8 if type_ == I1 else max(8, 1 << (width_of(type_) - 1).bit_length())}"
