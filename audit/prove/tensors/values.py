"""What the names of a rule stand for in a proof. Each value stands for one term of whichever program is matched."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from eqopt.audit.prove.tensors.logic import Condition, Number
from eqopt.audit.prove.values.shapes.paths import Path
from eqopt.frontend.ir.types import INDEX
from eqopt.rules.language.inference import TypeVariable

SCALAR, TENSOR, VECTOR = "scalar", "tensor", "vector"
ANY_CONTAINER = frozenset([SCALAR, TENSOR, VECTOR])

# The heads that are no ops, and the `data` of each.
LEAF = "leaf"  # any value; its name
LITERAL = "literal"  # its text; the kids are its sizes
POISON = "poison"  # as the text of a literal
SIZE = "size"  # of the kid: the axis, and whether the keyword `shape` gave it
CLASS = "class"  # whichever term stands for the class of the kid
ELEMENT, LOOP = "body.element", "body.index"  # the position
BODY, SUBSCRIPT = "body", "subscript"  # an Unknown, applied to the kids
SUM = "affine.sum"  # the coefficients, and then the constant


@dataclass(eq=False)
class Layout:
    """What a value may be, but for its sizes and elements. It is narrowed only when something asks."""

    containers: frozenset[str]
    rank: int | None = None
    is_flat: bool = False  # nothing asked for its rank, so one number stands for a whole point
    link: Layout | None = None

    def find(self) -> Layout:
        return self if self.link is None else self.link.find()


class Flags(NamedTuple):
    """Of a scalar op."""

    written: int = 0
    open: str = ""  # if it may have any others: a name for them


@dataclass(eq=False, repr=False)
class Value:
    head: str
    kids: tuple[Value, ...]
    own_layout: Layout
    own_element: TypeVariable
    number: int
    data: Any = None
    fields: dict[str, Any] = field(default_factory=dict)  # of an op that takes keywords
    meaning: Value | None = None  # of a declared op
    is_matched: bool = False
    is_bound: bool = False  # whether it may use what a body is given

    @property
    def layout(self) -> Layout:
        return self.own_layout.find()

    @property
    def element(self) -> TypeVariable:
        return self.own_element.find()

    @property
    def is_scalar(self) -> bool:
        return self.layout.containers == {SCALAR}

    @property
    def is_index(self) -> bool:
        return self.is_scalar and self.element.element == INDEX

    @property
    def constant(self) -> int | None:
        """Of an index that the rule spells out."""
        return self.data[0] if self.head == SUM and not self.kids else None

    @property
    def plain(self) -> Value:
        return self.kids[0] if self.head == CLASS else self

    def parts(self) -> Iterator[Value]:
        """The values that it is computed from, but for its body and its maps."""
        yield from self.kids
        yield from filter(None, [self.meaning])
        for name, given in self.fields.items():
            items = () if name in ("body", "maps") else given if isinstance(given, tuple) else (given,)
            yield from (each for each in items if isinstance(each, Value))


@dataclass(eq=False)
class Unknown:
    """A matched body, or one subscript of a matched map: any function of its variables."""

    name: str
    variables: tuple[Value, ...]
    uses: dict[int, Condition] = field(default_factory=dict)  # for the variables that something asked about
    definition: Value | None = None  # of a body that turned out to be this
    is_written: bool = False  # whether its ops are those of the definition, and not only its value
    is_named: bool = False  # it is that of a named op on complex numbers
    is_safe: Condition = False  # it cannot trap
    equations: list[tuple[Condition, Value]] = field(default_factory=list)  # of a subscript: what it may equal


@dataclass(eq=False)
class OpenMap:
    """A matched map, which gets its subscripts only once the rank of its operand is asked for."""

    name: str
    operand: Value
    loops: int
    subscripts: tuple[Value, ...] | None = None


@dataclass(frozen=True, eq=False)
class Maybe:
    """A truth that differs between programs. Asking for it forks the path."""

    condition: Condition
    path: Path

    def __bool__(self) -> bool:
        return self.path.decide(self.condition)


@dataclass(frozen=True, eq=False)
class Word:
    """A text that differs between programs."""

    is_: Callable[[str], Condition]
    choices: tuple[str, ...] = ()  # if it is one of a few


@dataclass(frozen=True)
class Count:
    """The number in an index constant."""

    value: Value


@dataclass(frozen=True, eq=False)
class TypeOf:
    element: TypeVariable
    owner: Value | None = None  # None for a scalar type


@dataclass(frozen=True, eq=False)
class Opaque:
    """An attribute that rules can only compare and copy."""

    identity: Number
