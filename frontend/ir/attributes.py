"""MLIR attributes. They are immutable, compare by value, and `str` gives their MLIR text."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from eqopt.frontend.ir.affine import AffineMap, IntegerSet
from eqopt.frontend.ir.literals import quote, spell_bits, spell_name
from eqopt.frontend.ir.types import I1, I64, MemRefType, TensorType, Type, VectorType, bit_width
from eqopt.frontend.ir.types import Attribute as Attribute

DYNAMIC = -(1 << 63)  # marks a dynamic entry of a static_sizes array and its like
_MOST_LISTED = 4096  # elements; a longer table is printed in hex
FLAGS = {"overflow": ("nsw", "nuw"), "fastmath": ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")}
# Enumerations, in the order of their numbers.
INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
FLOAT_PREDICATES = (
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true",
)  # fmt: skip
ROUNDINGS = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class IntegerAttr(Attribute):
    """`value` is signed, except at i1 (0 or 1) and at the unsigned types."""

    value: int
    type: Type

    def __str__(self) -> str:
        return spell_bits(self.value & 1, I1) if self.type == I1 else f"{self.value} : {self.type}"

    def brief(self) -> str:
        return str(self.value) if self.type == I64 else str(self)


@dataclass(frozen=True, slots=True)
class FloatAttr(Attribute):
    """A bit pattern, so that 0.0 and -0.0 differ and a NaN equals itself."""

    bits: int
    type: Type

    def __str__(self) -> str:
        return f"{spell_bits(self.bits, self.type)} : {self.type}"


@dataclass(frozen=True, slots=True)
class DenseAttr(Attribute):
    """`dense<...>` over integers or floats: unsigned bit patterns in row-major order, one alone for a splat."""

    bits: tuple[int, ...]
    type: Type

    def __str__(self) -> str:
        assert isinstance(self.type, VectorType | TensorType | MemRefType)
        width = bit_width(self.type.element) or 0
        if len(self.bits) > _MOST_LISTED and width in (8, 16, 32, 64):
            data = b"".join([bits.to_bytes(width // 8, "little") for bits in self.bits])
            return f'dense<"0x{data.hex().upper()}"> : {self.type}'
        texts = {bits: spell_bits(bits, self.type.element) for bits in set(self.bits)}
        rows = [texts[bits] for bits in self.bits]
        if len(rows) > 1:
            for size in filter(None, reversed(self.type.shape or ())):
                rows = [f"[{', '.join(rows[start : start + size])}]" for start in range(0, len(rows), size)]
        return f"dense<{''.join(rows)}> : {self.type}"


@dataclass(frozen=True, slots=True)
class StringAttr(Attribute):
    value: str

    def __str__(self) -> str:
        return quote(self.value)


@dataclass(frozen=True, slots=True)
class SymbolRefAttr(Attribute):
    path: tuple[str, ...]

    def __str__(self) -> str:
        return "::".join(f"@{spell_name(name)}" for name in self.path)


@dataclass(frozen=True, slots=True)
class TypeAttr(Attribute):
    type: Type

    def __str__(self) -> str:
        return str(self.type)


@dataclass(frozen=True, slots=True)
class UnitAttr(Attribute):
    def __str__(self) -> str:
        return "unit"


@dataclass(frozen=True, slots=True)
class ArrayAttr(Attribute):
    items: tuple[Attribute, ...]

    def __str__(self) -> str:
        return f"[{', '.join(item.brief() for item in self.items)}]"


@dataclass(frozen=True, slots=True)
class DenseArrayAttr(Attribute):
    """`array<i32: 1, 2>`, over an integer type."""

    values: tuple[int, ...]
    element: Type

    def __str__(self) -> str:
        values = (spell_bits(value & 1, I1) if self.element == I1 else str(value) for value in self.values)
        return f"array<{self.element}{': ' if self.values else ''}{', '.join(values)}>"


@dataclass(frozen=True, slots=True)
class DictAttr(Attribute):
    entries: tuple[tuple[str, Attribute], ...]

    def __str__(self) -> str:
        return spell_dictionary(self.entries)


@dataclass(frozen=True, slots=True)
class AffineMapAttr(Attribute):
    map: AffineMap

    def __str__(self) -> str:
        return f"affine_map<{self.map}>"


@dataclass(frozen=True, slots=True)
class IntegerSetAttr(Attribute):
    set: IntegerSet

    def __str__(self) -> str:
        return f"affine_set<{self.set}>"


@dataclass(frozen=True, slots=True)
class StridedAttr(Attribute):
    strides: tuple[int | None, ...]
    offset: int | None = 0

    def __str__(self) -> str:
        offset, *strides = ("?" if each is None else str(each) for each in (self.offset, *self.strides))
        return f"strided<[{', '.join(strides)}]{'' if self.offset == 0 else f', offset: {offset}'}>"


@dataclass(frozen=True, slots=True)
class FlagsAttr(Attribute):
    """`#arith.overflow<...>` or `#arith.fastmath<...>`. `none` is the empty set, and `fast` all seven."""

    kind: str  # "overflow" or "fastmath"
    flags: frozenset[str]

    def __str__(self) -> str:
        flags = [flag for flag in FLAGS[self.kind] if flag in self.flags]
        if len(flags) == len(FLAGS["fastmath"]):
            flags = ["fast"]
        return f"#arith.{self.kind}<{(', ' if self.kind == 'overflow' else ',').join(flags) or 'none'}>"


@dataclass(frozen=True, slots=True)
class OpaqueAttr(Attribute):
    """Any other attribute, kept as its text."""

    text: str
    type: Type | None = field(default=None, compare=False)  # the one that its text ends in, if any

    def __str__(self) -> str:
        return self.text


TRUE, FALSE = IntegerAttr(1, I1), IntegerAttr(0, I1)


def integers_in(attribute: Attribute | None) -> tuple[int, ...]:
    """A list of numbers, in any of the ways that MLIR stores one. Any other attribute has none."""
    match attribute:
        case IntegerAttr(value):
            return (value,)
        case DenseArrayAttr(values):
            return values
        case ArrayAttr(items):
            return tuple(number for item in items for number in integers_in(item))
        case DenseAttr(bits, type_):
            return bits * math.prod(getattr(type_, "shape", ())) if len(bits) == 1 else bits
    return ()


def mixed(static: Attribute | None, dynamic: Iterator[T]) -> list[int | T]:
    """Sizes as MLIR keeps them: numbers, with the next operand for each that is marked dynamic."""
    return [next(dynamic) if number == DYNAMIC else number for number in integers_in(static)]


def spell_dictionary(entries: Iterable[tuple[str, Attribute]]) -> str:
    texts = (spell_name(key) + ("" if isinstance(value, UnitAttr) else f" = {value}") for key, value in entries)
    return f"{{{', '.join(texts)}}}"
