"""What generators hold of the program that they are writing: values, subscripts, loop ranges and buffers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Value(NamedTuple):
    name: str
    type: str

    def __str__(self) -> str:
        return self.name


def is_float(type_: str) -> bool:
    return type_.rstrip(">").endswith(("f16", "f32", "f64"))


def width_of(type_: str) -> int:
    """The bits of one element."""
    return 64 if type_ == "index" else int(type_.rstrip(">").split("x")[-1][1:])


def names(values: list[Value]) -> str:
    return ", ".join(value.name for value in values)


def types(values: list[Value]) -> str:
    return ", ".join(value.type for value in values)


def typed(values: list[Value]) -> str:
    """`%a, %b : i32, i32`, as terminators take their operands."""
    return f"{names(values)} : {types(values)}" if values else ""


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def shaped_type(kind: str, shape: Sequence[int | None], element: str) -> str:
    sizes = "".join("?x" if size is None else f"{size}x" for size in shape)
    return f"{kind}<{sizes}{element}>"


def dense(numbers: Sequence[int], shape: Sequence[int], element: str) -> str:
    """The attribute with these elements in row-major order. One number makes a splat."""
    items = [f"{n}.0" if is_float(element) else str(bool(n)).lower() if element == "i1" else str(n) for n in numbers]
    for size in reversed(shape) if len(items) > 1 else ():
        items = [f"[{listed(items[start : start + size])}]" for start in range(0, len(items), size)]
    return f"dense<{items[0]}>"


def indexing_map(loops: int, subscripts: Iterable[int | str]) -> str:
    """A number among the subscripts stands for that loop."""
    results = listed(f"d{each}" if isinstance(each, int) else each for each in subscripts)
    return f"affine_map<({listed(f'd{loop}' for loop in range(loops))}) -> ({results})>"


class Variable(NamedTuple):
    """An index value that stays within low..high. Its role is what affine ops may use it as."""

    name: str
    low: int
    high: int
    role: str  # "dim", "symbol" or "none"


@dataclass(frozen=True)
class Linear:
    """A constant plus multiples of variables. Knowing its range is what keeps subscripts in bounds."""

    constant: int = 0
    terms: tuple[tuple[int, Variable], ...] = ()

    @staticmethod
    def of(name: str, low: int, high: int, role: str) -> Linear:
        return Linear(0, ((1, Variable(name, low, max(low, high), role)),))

    def __add__(self, other: Linear | int) -> Linear:
        if isinstance(other, int):
            return Linear(self.constant + other, self.terms)
        return Linear(self.constant + other.constant, self.terms + other.terms)

    def __mul__(self, factor: int) -> Linear:
        return Linear(self.constant * factor, tuple((scale * factor, variable) for scale, variable in self.terms))

    def __sub__(self, other: Linear | int) -> Linear:
        return self + other * -1

    @property
    def low(self) -> int:
        return self.constant + sum(min(scale * v.low, scale * v.high) for scale, v in self.terms)

    @property
    def high(self) -> int:
        return -(self * -1).low

    @property
    def is_affine(self) -> bool:
        return all(variable.role != "none" for _, variable in self.terms)

    def text(self, spelling: dict[Variable, str] | None = None) -> str:
        """As an affine expression: over `spelling`, or else over SSA names as in a subscript."""
        parts = []
        for scale, variable in self.terms:
            inline = f"symbol({variable.name})" if variable.role == "symbol" else variable.name
            name = inline if spelling is None else spelling[variable]
            parts.append(name if scale == 1 else f"{name} * {scale}")
        if self.constant or not parts:
            parts.append(str(self.constant))
        return " + ".join(parts).replace("+ -", "- ")


def applied(expressions: list[Linear], suffixes: list[str] | None = None, kind: str = "map") -> str:
    """An affine map or set with its operands. Each suffix follows one expression, as `>= 0` or `mod 2` may."""
    variables = list(dict.fromkeys(variable for expression in expressions for _, variable in expression.terms))
    dims = {v: f"d{n}" for n, v in enumerate(v for v in variables if v.role != "symbol")}
    symbols = {v: f"s{n}" for n, v in enumerate(v for v in variables if v.role == "symbol")}
    results = [expression.text(dims | symbols) for expression in expressions]
    if suffixes:
        results = [f"({result}) {suffix}" for result, suffix in zip(results, suffixes, strict=True)]
    header = f"({', '.join(dims.values())})[{', '.join(symbols.values())}]"
    operands = f"({', '.join(v.name for v in dims)})[{', '.join(v.name for v in symbols)}]"
    return f"affine_{kind}<{header} {'->' if kind == 'map' else ':'} ({', '.join(results)})>{operands}"


@dataclass(frozen=True)
class Range:
    """From the greatest of `lower` and `floor` up to the least of `upper` and `ceiling`."""

    lower: Linear
    upper: Linear
    step: Linear = field(default_factory=lambda: Linear(1))
    floor: Linear | None = None
    ceiling: Linear | None = None


@dataclass(frozen=True)
class IntegerRange:
    """The range of an scf.for over a fixed-width integer."""

    lower: Value
    upper: Value
    step: Value
    unsigned: bool = False


@dataclass
class Loop:
    """An open loop. Its body replaces `yields`, which at first passes the carried values on unchanged."""

    iv: Value
    carried: list[Value]
    yields: list[Value]
    results: list[Value]


class Buffer(NamedTuple):
    """A memref. Most grow to fit their subscripts; a window has a fixed `size`."""

    name: str
    type: str
    rank: int
    size: int | None = None

    @property
    def value(self) -> Value:
        return Value(self.name, self.type)
