"""The few primitives in which the less common ops are written, once for both engines."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from eqopt.frontend.ir.affine import AffineMap
from eqopt.frontend.ir.ops import Block, Op, Value
from eqopt.frontend.ir.types import MemRefType, Type
from eqopt.frontend.semantics.meaning.scalars import Function, Signature

Datum = Any  # what a value holds: a scalar, a tuple of them, a View, a Tensor, or a token for anything else
Number = Any  # a signed Python int, or in the solver also a 64-bit vector
Point = Sequence[Number]  # one number for each axis
Group = tuple[Sequence[int], Sequence[int]]  # old axes, and the new ones that hold the same elements


class View(NamedTuple):
    """A memref. Its pointer stands at `base` in the buffer, and `extent` elements from there on are valid."""

    buffer: Any
    base: Number
    extent: Number
    offset: Number
    sizes: tuple[Number, ...]
    strides: tuple[Number, ...]

    def address(self, indices: Sequence[Number]) -> Number:
        """Of an element in the buffer, unchecked."""
        return self.base + self.offset + sum(k * stride for k, stride in zip(indices, self.strides, strict=True))


class Tensor(ABC):
    """It never changes. Its sizes are never poison, though any element may be."""

    __slots__ = ()
    sizes: tuple[Number, ...]

    @abstractmethod
    def at(self, point: Point) -> Datum:
        """Unchecked."""


class Nest(NamedTuple):
    """The loops of a structured op. Each operand is a Tensor, a View or a scalar, and the outputs come last."""

    maps: Sequence[AffineMap]
    operands: Sequence[Datum]
    inputs: int
    sizes: Point
    run: Callable[[Point, Sequence[Datum]], Sequence[Datum]]  # from one element of each operand to the outputs'
    body: Block | None = None  # what `run` runs, unless that is only arithmetic that cannot fail


class Tensors(Protocol):
    """How an engine makes tensors. Nothing here checks sizes or subscripts."""

    def listed(self, element: Type, sizes: Point, items: Sequence[Datum]) -> Tensor:
        """In row-major order; one item alone stands for all."""

    def computed(
        self, element: Type, sizes: Point, compute: Callable[[Point], Datum], ops: Sequence[Op] = ()
    ) -> Tensor:
        """`compute` may fail or have an effect only through the `ops` that it runs."""

    def mapped(self, op: Op, sizes: Point, operands: Sequence[Tensor]) -> list[Tensor]:
        """A scalar op on each element."""

    def written(self, tensor: Tensor, writes: Iterable[tuple[Any, Point, Datum]]) -> Tensor:
        """Each write is a condition, a place and an element. They are made in order, where the condition holds."""

    def sliced(self, tensor: Tensor, offsets: Point, sizes: Point, steps: Point) -> Tensor: ...

    def overlaid(self, tensor: Tensor, part: Tensor, offsets: Point, steps: Point) -> Tensor: ...

    def reshaped(self, tensor: Tensor, sizes: Point, groups: Sequence[Group]) -> Tensor:
        """An axis in no group has size 1."""

    def select(self, condition: Datum, yes: Tensor, no: Tensor, element: Type) -> Tensor: ...

    def iterate(self, nest: Nest) -> list[Tensor]:
        """Runs the iterations in lexicographic order, and gives the outputs that are tensors."""

    def choose(
        self, conditions: Sequence[Any], then: Callable[[], Datum], otherwise: Callable[[], Datum], type_: Type
    ) -> Datum:
        """Runs `then` if all the conditions hold."""

    def exact(self, kind: str, a: Number, b: Number) -> Number:
        """An affine operator. The run leaves the model if it overflows."""

    def restrict(self, op: Op, view: View) -> None:
        """Behaviour is undefined if another op has said this of the same memory."""

    def may_share(self, view: View, always: bool = False, is_copy: bool = False) -> None:
        """Bufferization may have left out a copy from or to the view. That shows `always`, or once it changes."""


class Uses(Protocol):
    @property
    def users(self) -> Mapping[Value, Sequence[Op]]: ...


class Engine(Protocol):
    @property
    def scope(self) -> Uses: ...

    @property
    def tensors(self) -> Tensors: ...

    def scalar(self, name: str, type_: Type, *operands: Datum, like: Op | None = None) -> Datum:
        """A pure op whose operands and result have one type, with the flags of `like`."""

    def bind(self, op: Signature) -> Function:
        """A pure op with one result, as a function of scalars."""

    def when(
        self, conditions: Sequence[Any], action: Callable[[], Datum], otherwise: Datum = None, type_: Type | None = None
    ) -> Datum:
        """Acts only if all hold. Given the type of what the action gives, gives that or else `otherwise`."""

    def spend(self, work: int, /) -> None:
        """Counts work on so many elements against the limit of the run."""

    def number(self, index: Datum) -> Number:
        """An index that must not be poison."""

    def index(self, number: Number) -> Datum: ...

    def require(self, why: str, *alternatives: Any) -> None:
        """Behaviour is undefined unless one of these holds."""

    def assume_fits(self, checked: Datum, wrapped: Datum) -> None:
        """The run leaves the model if only the first is poison: affine arithmetic does not overflow."""

    def assume_below(self, digit: Datum, bound: Datum) -> None:
        """A basis's outer bound takes no part in the result, but MLIR's rewrites lean on it. Poison is within it."""

    def load(self, view: View, indices: Sequence[Number]) -> Datum: ...

    def store(self, view: View, indices: Sequence[Number], datum: Datum) -> None: ...

    def allocate(self, type_: MemRefType, sizes: Sequence[Number], kind: str, alignment: int = 1) -> View: ...

    def assume_aligned(self, view: View, indices: Sequence[Number], alignment: int) -> None:
        """Behaviour is undefined unless the element's address is a multiple of this many bytes."""

    def pointer(self, view: View, escapes: bool) -> Number:
        """The address in bytes of the view's aligned pointer. It `escapes` unless it is only compared."""

    def apart(self, a: View, b: View) -> Any:
        """Whether the two share no element."""

    def free(self, view: View) -> None: ...

    def copy(self, source: View, target: View) -> None: ...

    def global_view(self, name: str) -> View: ...


Definition = Callable[[Engine, Op, list[Datum]], Sequence[Datum]]
