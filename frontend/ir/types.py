"""MLIR types. They are immutable, compare by value, and `str` gives their MLIR text."""

from __future__ import annotations

from dataclasses import dataclass

Shape = tuple[int | None, ...]  # None is a dynamic size


class Attribute:
    """The base of those in attributes.py. It stands here because some types hold attributes."""

    __slots__ = ()

    def brief(self) -> str:
        """The text where MLIR leaves out a type that goes without saying."""
        return str(self)


class Type:
    __slots__ = ()


@dataclass(frozen=True, slots=True)
class IntegerType(Type):
    width: int
    prefix: str = "i"  # "i", "si" or "ui"

    def __str__(self) -> str:
        return f"{self.prefix}{self.width}"


@dataclass(frozen=True, slots=True)
class IndexType(Type):
    @property
    def width(self) -> int:
        return 64

    def __str__(self) -> str:
        return "index"


@dataclass(frozen=True, slots=True)
class FloatType(Type):
    name: str
    width: int

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class ComplexType(Type):
    element: Type

    def __str__(self) -> str:
        return f"complex<{self.element}>"


def _sizes(shape: Shape | None) -> str:
    return "*x" if shape is None else "".join("?x" if size is None else f"{size}x" for size in shape)


@dataclass(frozen=True, slots=True)
class VectorType(Type):
    shape: tuple[int, ...]
    element: Type
    scalable: tuple[int, ...] = ()  # the axes written in square brackets

    def __str__(self) -> str:
        sizes = (f"[{n}]x" if axis in self.scalable else f"{n}x" for axis, n in enumerate(self.shape))
        return f"vector<{''.join(sizes)}{self.element}>"


@dataclass(frozen=True, slots=True)
class TensorType(Type):
    shape: Shape | None  # None when unranked
    element: Type
    encoding: Attribute | None = None

    def __str__(self) -> str:
        encoding = "" if self.encoding is None else f", {self.encoding}"
        return f"tensor<{_sizes(self.shape)}{self.element}{encoding}>"


@dataclass(frozen=True, slots=True)
class MemRefType(Type):
    shape: Shape | None  # None when unranked
    element: Type
    layout: Attribute | None = None  # None is the identity layout
    space: Attribute | None = None

    def __str__(self) -> str:
        extras = "".join(f", {extra.brief()}" for extra in (self.layout, self.space) if extra is not None)
        return f"memref<{_sizes(self.shape)}{self.element}{extras}>"


@dataclass(frozen=True, slots=True)
class FunctionType(Type):
    inputs: tuple[Type, ...]
    results: tuple[Type, ...]

    def __str__(self) -> str:
        results = ", ".join(map(str, self.results))
        if len(self.results) != 1 or isinstance(self.results[0], FunctionType):
            results = f"({results})"
        return f"({', '.join(map(str, self.inputs))}) -> {results}"


@dataclass(frozen=True, slots=True)
class OpaqueType(Type):
    """Any other type (`none`, tuples, other dialects'), kept as its text."""

    text: str

    def __str__(self) -> str:
        return self.text


INDEX = IndexType()
I1, I8, I16, I32, I64 = (IntegerType(width) for width in (1, 8, 16, 32, 64))
F16, BF16, F32, F64 = FloatType("f16", 16), FloatType("bf16", 16), FloatType("f32", 32), FloatType("f64", 64)


def element_of(type_: Type) -> Type:
    """The element of a vector or tensor; any other type is its own."""
    return type_.element if isinstance(type_, VectorType | TensorType) else type_


def with_element(type_: Type, element: Type) -> Type:
    """A type of the same shape as `type_`."""
    if isinstance(type_, VectorType):
        return VectorType(type_.shape, element, type_.scalable)
    if isinstance(type_, TensorType):
        return TensorType(type_.shape, element, type_.encoding)
    return element


def bit_width(type_: Type) -> int | None:
    """The bits of one element, if it is a number."""
    element = element_of(type_)
    return element.width if isinstance(element, IntegerType | IndexType | FloatType) else None
