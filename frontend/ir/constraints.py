"""What an op's record may ask of the type of an operand or result."""

from __future__ import annotations

from collections.abc import Callable

from eqopt.frontend.errors import Invalid, shorten
from eqopt.frontend.ir import types as t
from eqopt.frontend.ir.ops import Value


def is_signless(type_: t.Type) -> bool:
    return isinstance(type_, t.IntegerType) and type_.prefix == "i"


def _is_int(type_: t.Type) -> bool:
    return is_signless(type_) or isinstance(type_, t.IndexType)


def _is_ranked(type_: t.Type) -> bool:
    return isinstance(type_, t.MemRefType) and type_.shape is not None


def _is_complex(type_: t.Type) -> bool:
    return isinstance(type_, t.ComplexType) and isinstance(type_.element, t.FloatType)


# By name: how a message says it, and the test. "Like" admits vectors and tensors of the type too.
CLASSES: dict[str, tuple[str, Callable[[t.Type], bool]]] = {
    "Any": ("any type", lambda _: True),
    "Int": ("a signless integer or index", _is_int),
    "Integer": ("an integer", lambda type_: isinstance(type_, t.IntegerType)),
    "IntLike": ("a signless integer or index", lambda type_: _is_int(t.element_of(type_))),
    "FixedIntLike": ("a signless integer", lambda type_: is_signless(t.element_of(type_))),
    "BoolLike": ("i1", lambda type_: t.element_of(type_) == t.I1),
    "FloatLike": ("a float", lambda type_: isinstance(t.element_of(type_), t.FloatType)),
    "Complex": ("a complex of floats", _is_complex),
    "Vector": ("a vector", lambda type_: isinstance(type_, t.VectorType)),
    "Tensor": ("a tensor", lambda type_: isinstance(type_, t.TensorType)),
    "RankedTensor": ("a ranked tensor", lambda type_: isinstance(type_, t.TensorType) and type_.shape is not None),
    "Shaped": ("a tensor or memref", lambda type_: isinstance(type_, t.TensorType | t.MemRefType)),
    "MemRef": ("a ranked memref", _is_ranked),
    "AnyMemRef": ("a memref", lambda type_: isinstance(type_, t.MemRefType)),
    "Function": ("a function", lambda type_: isinstance(type_, t.FunctionType)),
}

FIXED: dict[str, t.Type] = {"index": t.INDEX, "i1": t.I1}


def _element(type_: t.Type) -> t.Type:
    if not isinstance(type_, t.MemRefType | t.TensorType | t.ComplexType):
        raise Invalid(f"cannot take an element of {shorten(type_)}")
    return type_.element


# A type that follows from another, as in `element(memref)`.
DERIVED: dict[str, Callable[[t.Type], t.Type]] = {
    "same": lambda type_: type_,
    "element": _element,
    "bool": lambda type_: t.with_element(type_, t.I1),
}


def _keeps_bits(before: t.Type, after: t.Type) -> bool:
    numbers = all(is_signless(each) or isinstance(each, t.FloatType) for each in (before, after))
    return numbers and t.bit_width(before) == t.bit_width(after)


# How the element of a cast's result may differ from that of its operand.
CASTS: dict[str, Callable[[t.Type, t.Type], bool]] = {
    "wider": lambda a, b: (t.bit_width(a) or 0) < (t.bit_width(b) or 0),
    "narrower": lambda a, b: (t.bit_width(a) or 0) > (t.bit_width(b) or 0),
    "as wide": _keeps_bits,
    "index": lambda a, b: (a == t.INDEX and is_signless(b)) or (b == t.INDEX and is_signless(a)),
}


def types_of(values: list[Value]) -> list[t.Type]:
    return [value.type for value in values]


def memref_of(value: Value) -> t.MemRefType:
    if not isinstance(value.type, t.MemRefType):
        raise Invalid(f"expects a memref, but has {shorten(value.type)}")
    return value.type


def shape_of(value: Value) -> t.Shape:
    shape = memref_of(value).shape
    if shape is None:
        raise Invalid("expects a ranked memref")
    return shape


def require_types(values: list[Value], expected: list[t.Type] | tuple[t.Type, ...], what: str) -> None:
    found = types_of(values)
    if found != list(expected):
        have, want = (shorten(", ".join(map(str, types)), 200) for types in (found, expected))
        raise Invalid(f"expects {what} of types ({want}), but has ({have})")
