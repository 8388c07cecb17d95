"""The few primitives in which the less common ops are written, once for both engines."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import MemRefType, Type
from eqopt.frontend.semantics.meaning.scalars import Function, Signature

if TYPE_CHECKING:
    from eqopt.audit.semantics.scope import Scope

Datum = Any  # what a value holds: a scalar, a tuple of them, a View, or a token for anything else
Number = Any  # a signed Python int, or in the solver also a 64-bit vector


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


class Engine(Protocol):
    @property
    def scope(self) -> Scope: ...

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

    def load(self, view: View, indices: Sequence[Number]) -> Datum: ...

    def store(self, view: View, indices: Sequence[Number], datum: Datum) -> None: ...

    def allocate(self, type_: MemRefType, sizes: Sequence[Number], kind: str, alignment: int = 1) -> View: ...

    def assume_aligned(self, view: View, indices: Sequence[Number], alignment: int) -> None:
        """Behaviour is undefined unless the element's address is a multiple of this many bytes."""

    def apart(self, a: View, b: View) -> Any:
        """Whether the two share no element."""

    def free(self, view: View) -> None: ...

    def copy(self, source: View, target: View) -> None: ...

    def global_view(self, name: str) -> View: ...


Definition = Callable[[Engine, Op, list[Datum]], Sequence[Datum]]
