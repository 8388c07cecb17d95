"""Builds the scalar body that a named linalg op stands for, op for op as MLIR does."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.frontend.errors import Invalid, require, shorten
from eqopt.frontend.ir import types as t
from eqopt.frontend.ir.attributes import Attribute, FloatAttr, IntegerAttr
from eqopt.frontend.ir.constraints import is_signless
from eqopt.frontend.ir.literals import read_float
from eqopt.frontend.ir.ops import Block, Op, Value

_ON_FLOATS = {
    **{name: f"math.{name}" for name in ("exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf")},
    "abs": "math.absf",
    "negf": "arith.negf",
}
# The op for floats, integers, i1 and complex numbers.
_BINARY = {
    "add": ("arith.addf", "arith.addi", "arith.ori", "complex.add"),
    "sub": ("arith.subf", "arith.subi", None, "complex.sub"),
    "mul": ("arith.mulf", "arith.muli", "arith.andi", "complex.mul"),
    "div": ("arith.divf", "arith.divsi", None, "complex.div"),
    "div_unsigned": (None, "arith.divui", None, None),
    "max_signed": ("arith.maximumf", "arith.maxsi", "arith.maxsi", None),
    "min_signed": ("arith.minimumf", "arith.minsi", "arith.minsi", None),
    "max_unsigned": (None, "arith.maxui", None, None),
    "min_unsigned": (None, "arith.minui", None, None),
    "powf": ("math.powf", None, None, None),
}
# The kinds of linalg.elementwise, and how many operands each takes.
ARITY = dict.fromkeys([*_ON_FLOATS, "reciprocal", "square"], 1) | dict.fromkeys(_BINARY, 2) | {"select": 3}


def scalar_type(type_: t.Type) -> t.Type:
    """What the body sees of an operand. A vector counts as one scalar."""
    return type_.element if isinstance(type_, t.TensorType | t.MemRefType) else type_


class Body:
    """A block that is being filled. Its methods raise Invalid where MLIR has no op for the types."""

    def __init__(self, operand_types: Sequence[t.Type], unsigned: bool = False) -> None:
        self.block = Block(map(scalar_type, operand_types))
        self.unsigned = unsigned  # how `cast` takes integers

    def op(self, name: str, type_: t.Type, *operands: Value, **properties: Attribute) -> Value:
        self.block.ops.append(Op(name, operands, [type_], properties))
        return self.block.ops[-1].results[0]

    def finish(self, result: Value) -> Block:
        wanted = self.block.arguments[-1].type
        require(result.type == wanted, f"computes {shorten(result.type)}, but its output holds {shorten(wanted)}")
        self.block.ops.append(Op("linalg.yield", [result]))
        return self.block

    def real(self, text: str, type_: t.FloatType) -> Value:
        return self.op("arith.constant", type_, value=FloatAttr(read_float(text, type_), type_))

    def apply(self, kind: str, *operands: Value) -> Value:
        """One of the functions in ARITY."""
        last, type_ = operands[-1], operands[-1].type
        if kind == "select":
            if operands[0].type in (t.I1, t.with_element(type_, t.I1)) and operands[1].type == type_:
                return self.op("arith.select", type_, *operands)
        elif kind in _BINARY:
            classes = (isinstance(type_, t.FloatType), is_signless(type_) and type_ != t.I1, type_ == t.I1)
            for name, fits in zip(_BINARY[kind], (*classes, _part(type_) is not None), strict=True):
                if name and fits and operands[0].type == type_:
                    return self.op(name, type_, *operands)
        elif isinstance(type_, t.FloatType):
            if kind == "reciprocal":
                return self.apply("div", self.real("1.0", type_), last)
            return self.apply("mul", last, last) if kind == "square" else self.op(_ON_FLOATS[kind], type_, last)
        raise Invalid(f"has no '{kind}' for ({shorten(', '.join(str(value.type) for value in operands))})")

    def cast(self, value: Value, target: t.Type | None = None) -> Value:
        """By default to the type of the output."""
        source, target = value.type, target or self.block.arguments[-1].type
        if source == target:
            return value
        if part := _part(target):
            if _part(source):
                assert isinstance(source, t.ComplexType)
                halves = [self.op(name, source.element, value) for name in ("complex.re", "complex.im")]
                return self.op("complex.create", target, *[self.cast(half, part) for half in halves])
            if source != t.INDEX:
                return self.op("complex.create", target, self.cast(value, part), self.real("0.0", part))
        elif name := self._conversion(source, target):
            return self.op(f"arith.{name}", target, value)
        raise Invalid(f"cannot cast {shorten(source)} to {shorten(target)}")

    def _conversion(self, source: t.Type, target: t.Type) -> str | None:
        sign, growth = "u" if self.unsigned else "s", (t.bit_width(target) or 0) - (t.bit_width(source) or 0)
        if is_signless(target):
            if is_signless(source):
                return f"ext{sign}i" if growth > 0 else "trunci"
            return f"fpto{sign}i" if isinstance(source, t.FloatType) else "index_cast" if source == t.INDEX else None
        if isinstance(target, t.FloatType):
            if isinstance(source, t.FloatType) and growth:
                return "extf" if growth > 0 else "truncf"
            return f"{sign}itofp" if is_signless(source) else None
        return None


def _part(type_: t.Type) -> t.FloatType | None:
    return type_.element if isinstance(type_, t.ComplexType) and isinstance(type_.element, t.FloatType) else None


def product(body: Body, left: Value, right: Value, total: Value) -> Value:
    return body.apply("add", total, body.apply("mul", body.cast(left), body.cast(right)))


def quantized_product(
    body: Body, left: Value, right: Value, left_zero: Value, right_zero: Value, total: Value
) -> Value:
    factors = [body.apply("sub", body.cast(x), body.cast(zero)) for x, zero in ((left, left_zero), (right, right_zero))]
    return body.apply("add", total, body.apply("mul", *factors))


def pooled(kind: str, body: Body, element: Value, _window: Value, total: Value) -> Value:
    body.unsigned = kind.endswith("unsigned")
    return body.apply(kind, total, body.cast(element))


def random_number(body: Body, least: Value, most: Value, seed: Value, _output: Value) -> Value:
    """A step of a linear congruential generator for each subscript, scaled to the range."""

    def number(value: int, type_: t.Type) -> Value:
        return body.cast(body.op("arith.constant", t.I64, value=IntegerAttr(value, t.I64)), type_)

    offset = number(2**31 - 1, t.F64)
    column, row = (body.cast(body.op("linalg.index", t.INDEX, dim=IntegerAttr(dim, t.I64)), t.I32) for dim in (1, 0))
    for subscript in (row, column):
        scaled = body.apply("mul", body.apply("add", subscript, seed), number(1103515245, t.I32))
        seed = body.apply("add", scaled, number(12345, t.I32))
    positive = body.apply("add", offset, body.cast(seed, t.F64))
    scale = body.apply("mul", body.apply("sub", most, least), body.real("2.3283064e-10", t.F64))
    return body.cast(body.apply("add", body.apply("mul", positive, scale), least))


def same_body(first: Block, second: Block) -> bool:
    """Whether two blocks differ only in names and locations. `second` holds no regions."""
    if len(first.ops) != len(second.ops) or len(first.arguments) != len(second.arguments):
        return False
    twins = dict(zip(first.arguments, second.arguments, strict=True))
    for ours, theirs in zip(first.ops, second.ops, strict=True):
        alike = (ours.name, ours.properties, ours.attributes) == (theirs.name, theirs.properties, theirs.attributes)
        if not alike or ours.regions or len(ours.results) != len(theirs.results):
            return False
        if [twins.get(value) for value in ours.operands] != theirs.operands:
            return False
        twins.update(zip(ours.results, theirs.results, strict=True))
    return all(value.type == twin.type for value, twin in twins.items())
