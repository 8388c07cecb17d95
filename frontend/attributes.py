"""MLIR attributes. They are immutable, compare by value, and `str` gives their MLIR text."""

from __future__ import annotations

from dataclasses import dataclass

from eqopt.frontend.affine import AffineMap, IntegerSet
from eqopt.frontend.types import Type

DYNAMIC = -(1 << 63)  # marks a dynamic entry of a static_sizes array and its like


class Attribute:
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class IntegerAttr(Attribute):
    """`value` is signed, except at i1 (0 or 1) and at the unsigned types."""

    value: int
    type: Type


@dataclass(frozen=True, slots=True)
class FloatAttr(Attribute):
    """A bit pattern, so that 0.0 and -0.0 differ and a NaN equals itself."""

    bits: int
    type: Type


@dataclass(frozen=True, slots=True)
class DenseAttr(Attribute):
    """`dense<...>` over integers or floats: unsigned bit patterns in row-major order, one alone for a splat."""

    bits: tuple[int, ...]
    type: Type


@dataclass(frozen=True, slots=True)
class StringAttr(Attribute):
    value: str


@dataclass(frozen=True, slots=True)
class SymbolRefAttr(Attribute):
    path: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class TypeAttr(Attribute):
    type: Type


@dataclass(frozen=True, slots=True)
class UnitAttr(Attribute):
    pass


@dataclass(frozen=True, slots=True)
class ArrayAttr(Attribute):
    items: tuple[Attribute, ...]


@dataclass(frozen=True, slots=True)
class DenseArrayAttr(Attribute):
    """`array<i32: 1, 2>`, over an integer type."""

    values: tuple[int, ...]
    element: Type


@dataclass(frozen=True, slots=True)
class DictAttr(Attribute):
    entries: tuple[tuple[str, Attribute], ...]


@dataclass(frozen=True, slots=True)
class AffineMapAttr(Attribute):
    map: AffineMap


@dataclass(frozen=True, slots=True)
class IntegerSetAttr(Attribute):
    set: IntegerSet


@dataclass(frozen=True, slots=True)
class StridedAttr(Attribute):
    strides: tuple[int | None, ...]
    offset: int | None = 0


@dataclass(frozen=True, slots=True)
class FlagsAttr(Attribute):
    """`#arith.overflow<...>` or `#arith.fastmath<...>`. `none` is the empty set, and `fast` all seven."""

    kind: str  # "overflow" or "fastmath"
    flags: frozenset[str]


@dataclass(frozen=True, slots=True)
class OpaqueAttr(Attribute):
    """Any other attribute, kept as its text."""

    text: str
