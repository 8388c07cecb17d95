"""The tensors that a program has so far, with their sizes at run time, and the ops that make one from nothing."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Value, dense, is_float, listed, names, shaped_type

MOST_ELEMENTS = 60  # of a tensor, and iterations of an op
USUAL_UNKNOWN = 4
SYMBOLS = ("m", "n")  # the sizes that the input decides

Shape = Sequence[int | None]


class Size(NamedTuple):
    """A number, plus an unknown that is not negative."""

    least: int
    unknown: str = ""

    def plus(self, number: int) -> Size:
        return Size(self.least + number, self.unknown)

    @property
    def fixed(self) -> int | None:
        return None if self.unknown else self.least


class Tensor(NamedTuple):
    """Or a memref. Its type has `shape`, which may hide a size that is fixed."""

    name: str
    sizes: tuple[Size, ...]
    shape: tuple[int | None, ...]
    type: str

    def __str__(self) -> str:
        return self.name

    @property
    def value(self) -> Value:
        return Value(self.name, self.type)


def fits(sizes: Iterable[Size]) -> bool:
    """Whether so many elements, or iterations, are quick to run."""
    return math.prod(max(size.least, 1) + USUAL_UNKNOWN * bool(size.unknown) for size in sizes) <= MOST_ELEMENTS


class Pool:
    """Its tensors all have the builder's element type. One that `is_closed` takes no more of them as arguments."""

    kind = "tensor"

    def __init__(self, b: Builder, is_closed: bool = False) -> None:
        self.b, self.is_closed = b, is_closed
        if b.element == "index":  # named ops do not compute on it
            b.element = "f32"
        self.is_dynamic = b.chance(35)
        self.flags = b.pick("", "", " fastmath<reassoc>", " fastmath<fast>") if is_float(b.element) else ""
        self.unknowns: dict[str, Value] = {}
        self.windows: dict[tuple[Size, ...], list[tuple[Value | int, Size, int]]] = {}  # the last slice of each shape
        self._all: list[Tensor] = []
        self._unused: list[Tensor] = []
        self._given: set[str] = set()  # the unknowns that are sizes of arguments

    # Sizes

    def size(self) -> Size:
        b = self.b
        if self.is_dynamic and b.chance(35):
            return Size(0, b.pick("n", "n", *SYMBOLS))
        return Size(0 if b.perturb() and b.chance(30) else b.pick(2, 3, 2, 3, 4, 1))

    def sizes(self, rank: int) -> list[Size]:
        sizes: list[Size] = []
        for _ in range(rank):
            size = self.b.pick(*sizes) if sizes and self.b.chance(20) else self.size()
            sizes.append(size if fits([*sizes, size]) else Size(1))
        return sizes

    def shape(self, sizes: Sequence[Size]) -> list[int | None]:
        return [None if self.is_dynamic and self.b.chance(10) else size.fixed for size in sizes]

    def index(self, size: Size) -> Value:
        if not size.unknown:
            return self.b.constant(size.least)
        if size.unknown not in self.unknowns:
            self.unknowns[size.unknown] = self.b.clamped(0, USUAL_UNKNOWN)
        value = self.unknowns[size.unknown]
        return self.b.binary("addi", value, self.b.constant(size.least)) if size.least else value

    def open_sizes(self, sizes: Sequence[Size], shape: Shape) -> str:
        """The operands that give what a type leaves out."""
        return names([self.index(size) for size, shown in zip(sizes, shape, strict=True) if shown is None])

    def dim(self, tensor: Tensor, axis: int) -> Value:
        return self.b.define(f"{self.kind}.dim {tensor}, {self.b.constant(axis)} : {tensor.type}", "index", "d")

    # Tensors at hand

    def type_of(self, shape: Shape) -> str:
        return shaped_type(self.kind, shape, self.b.element)

    def add(self, value: Value, sizes: Sequence[Size | None], shape: Shape) -> Tensor:
        """A size that is not given becomes a new unknown."""
        tensor = Tensor(value.name, (), tuple(shape), value.type)
        for axis, size in enumerate(sizes):
            if size is None:
                size = Size(0, f"{value} {axis}")
                self.unknowns[size.unknown] = self.dim(tensor, axis)
            tensor = tensor._replace(sizes=(*tensor.sizes, size))
        self._all.append(tensor)
        self._unused.append(tensor)
        return tensor

    def define(self, text: str, sizes: Sequence[Size | None], shape: Shape) -> Tensor:
        """Of an op whose text ends in the type of its result."""
        type_ = self.type_of(shape)
        return self.add(self.b.define(f"{text} {type_}", type_, "t"), sizes, shape)

    def use(self, tensor: Tensor) -> Tensor:
        self._unused = [other for other in self._unused if other != tensor]
        return tensor

    def in_scope(self) -> list[Tensor]:
        """The newest first."""
        return [tensor for tensor in reversed(self._all) if self.b.sees(tensor.value)]

    def recent(self, least_rank: int = 0) -> Tensor:
        near = [tensor for tensor in self.in_scope() if len(tensor.sizes) >= least_rank]
        if near:
            return self.use(self.b.pick(*near[: self.b.pick(1, 1, 1, 3)]))
        return self.fresh(self.sizes(max(least_rank, self.b.pick(1, 2, 2, 3))))

    def some(self, sizes: Sequence[Size]) -> Tensor:
        near = [tensor for tensor in self.in_scope() if list(tensor.sizes) == list(sizes)]
        return self.use(self.b.pick(*near)) if near and not self.b.chance(45) else self.fresh(sizes)

    def output(self, sizes: Sequence[Size], is_read: bool) -> Tensor:
        if self.b.chance(30):
            return self.some(sizes)
        return self.filled(sizes, self.scalar()) if is_read or self.b.chance(10) else self.blank(sizes)

    def cast(self, tensor: Tensor, shape: Shape) -> Tensor:
        if tuple(shape) == tensor.shape:
            return tensor
        return self.define(f"{self.kind}.cast {self.use(tensor)} : {tensor.type} to", tensor.sizes, shape)

    def finish(self) -> None:
        """Returns the tensors that nothing uses, and now and then one that has a use."""
        returned = [tensor for tensor in self._unused if self.b.sees(tensor.value)]
        if not (returned or self.b.returned) or self.b.chance(15):
            returned.append(self.recent())
        self.b.returned += [tensor.value for tensor in returned]

    # New tensors

    def scalar(self) -> Value:
        return self.b.constant(0, self.b.element) if self.b.chance(40) else parts.operand(self.b)

    def fresh(self, sizes: Sequence[Size]) -> Tensor:
        b, shape = self.b, [size.fixed for size in sizes]
        how = b.pick("fill", "splat", "constant", "constant", "elements", "generate") if b.chance(30) else "argument"
        count = 0 if None in shape else math.prod(size.least for size in sizes)
        if how == "argument" and self.can_take(sizes):
            return self.argument(sizes, self.shape(sizes))
        if how == "fill":
            return self.filled(sizes, self.scalar())
        if how == "splat":
            open_sizes = self.open_sizes(sizes, shape)
            text = f"tensor.splat {self.scalar()}{f'[{open_sizes}]' * bool(open_sizes)} :"
        elif how == "constant" and count:
            numbers = [b.between(-2, 5) for _ in range(b.pick(count, 1))]
            text = f"arith.constant {dense(numbers, [size.least for size in sizes], b.element)} :"
        elif how == "elements" and 0 < count <= 6:
            text = f"tensor.from_elements {names([parts.operand(b) for _ in range(count)])} :"
        else:
            return self.use(self.generated(sizes))
        return self.use(self.define(text, sizes, shape))

    def can_take(self, sizes: Sequence[Size]) -> bool:
        """Whether `verify` will often give an argument these sizes."""
        free = {Size(0, name) for name in SYMBOLS if name in self._given or name not in self.unknowns}
        return not self.is_closed and all(size in free or not size.unknown for size in sizes)

    def argument(self, sizes: Sequence[Size], shape: Shape) -> Tensor:
        """Its type shows each fixed size, unless the caller is the program itself."""
        b, shown = self.b, shape if self.is_closed else [size.fixed for size in sizes]
        value = b.argument(self.type_of(shown), "t")
        for axis, size in enumerate(sizes):
            if size.unknown and size.unknown not in self.unknowns:
                text = f"{self.kind}.dim {value}, {b.constant(axis)} : {value.type}"
                self.unknowns[size.unknown] = b.up_front(text, "index", "d")
                self._given.add(size.unknown)
        return self.use(self.cast(self.use(self.add(value, sizes, shown)), shape))

    def blank(self, sizes: Sequence[Size]) -> Tensor:
        """It stays out of the pool, since its poison would hide faults."""
        shape = self.shape(sizes)
        type_ = self.type_of(shape)
        value = self.b.define(f"tensor.empty({self.open_sizes(sizes, shape)}) : {type_}", type_, "e")
        return Tensor(value.name, tuple(sizes), tuple(shape), type_)

    def filled(self, sizes: Sequence[Size], value: Value) -> Tensor:
        out = self.blank(sizes)
        text = f"linalg.fill ins({value} : {value.type}) outs({out} : {out.type}) ->"
        return self.use(self.define(text, sizes, out.shape))

    def generated(self, sizes: Sequence[Size]) -> Tensor:
        b, shape = self.b, self.shape(sizes)
        (result,), assignment = b.results([self.type_of(shape)])
        with b.region(f"{assignment}tensor.generate {self.open_sizes(sizes, shape)}", f"}} : {result.type}"):
            value = parts.operand(b)
            for index in self.entry(["index"] * len(sizes)):
                value = parts.mix(b, value, parts.convert(b, index, b.element))
            b.line(f"tensor.yield {value} : {value.type}")
        b.scope.append(result)
        return self.add(result, sizes, shape)

    def entry(self, types: Sequence[str]) -> list[Value]:
        """The arguments of the body that has just been opened."""
        values = [Value(self.b.name("a"), type_) for type_ in types]
        self.b.line(f"^bb0({listed(f'{value}: {value.type}' for value in values)}):", outdent=1)
        return values

    # Elements

    def position(self, tensor: Tensor) -> list[Value] | None:
        """Subscripts within bounds; None if the tensor may be empty."""
        b = self.b
        if not all(size.least for size in tensor.sizes):
            return None
        return [
            b.clamped(0, size.least - 1) if b.chance(20) else b.constant(b.between(0, min(size.least - 1, 2)))
            for size in tensor.sizes
        ]

    def element(self, tensor: Tensor, position: list[Value]) -> Value:
        op = "tensor.extract" if self.kind == "tensor" else "memref.load"
        return self.b.define(f"{op} {tensor}[{names(position)}] : {tensor.type}", self.b.element)
