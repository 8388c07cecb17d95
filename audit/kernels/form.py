"""The statements of a kernel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from eqopt.audit.kernels.terms import Counter, Loaded, Parameter, Truth
from eqopt.audit.semantics.engine import Datum, Number, Point
from eqopt.frontend.ir.types import Type


@dataclass(eq=False)
class Array:
    """Scalars in row-major order. It has a `name` if it is the caller's: an argument or a mutable global."""

    element: Type
    sizes: tuple[Number, ...]
    kind: str = "value"  # or as of the interpreter's buffers
    name: str | None = None
    contents: Sequence[int] | None = None  # of a constant, or what a global starts with
    alignment: int = 1


@dataclass(eq=False)
class Allocate:
    """Each element is poison."""

    array: Array


@dataclass(eq=False)
class Load:
    """Checks that stand before an access keep it in bounds."""

    array: Array
    point: Point
    result: Loaded


@dataclass(eq=False)
class Store:
    array: Array
    point: Point
    value: Datum


@dataclass(eq=False)
class Loop:
    counter: Counter
    lower: Number
    upper: Number
    step: Number
    is_parallel: bool = False
    body: list[Statement] = field(default_factory=list)


@dataclass(eq=False)
class If:
    condition: Truth
    body: list[Statement] = field(default_factory=list)
    otherwise: list[Statement] = field(default_factory=list)


@dataclass(eq=False)
class Repeat:
    """Runs its body until that comes to a Leave whose condition holds."""

    body: list[Statement] = field(default_factory=list)


@dataclass(eq=False)
class Leave:
    condition: Truth


class Failure(Enum):
    """What it means if a check does not hold."""

    UNDEFINED = auto()
    MISFIT = auto()  # of a view or an outer bound: the input does not count for BEFORE, and AFTER may yet be right
    OUT_OF_MODEL = auto()  # the input does not count
    ABORTS = auto()  # which is defined, whatever would have come after
    UNCOVERED = auto()  # from here on, the kernel does not say what the function does


@dataclass(eq=False)
class Check:
    condition: Truth
    why: str
    failure: Failure


Statement = Allocate | Load | Store | Loop | If | Repeat | Leave | Check


@dataclass
class Kernel:
    body: list[Statement] = field(default_factory=list)
    arguments: list[Parameter | Array] = field(default_factory=list)
    shared: dict[str, Array] = field(default_factory=dict)  # the caller's memrefs and globals, by name
    results: dict[str, Array] = field(default_factory=dict)
    alignments: set[tuple[str, int]] = field(default_factory=set)  # that it assumes of the caller's memory
    assumes_dense: bool = False  # an argument's type leaves its layout open
    calls_library_on_constants: bool = False


def assumes_more(before: Kernel, after: Kernel) -> str | None:
    """What no run would show."""
    for name, alignment in sorted(after.alignments):
        if not any(name == other and known % alignment == 0 for other, known in before.alignments):
            return f"AFTER assumes an alignment of {name} that BEFORE does not"
    if any(after.results[label].alignment % old.alignment for label, old in before.results.items()):
        return "AFTER returns a buffer with less alignment"
    return None if before.shared.keys() == after.shared.keys() else "the two use different globals"


def walk(body: Sequence[Statement], depth: int = 0) -> Iterator[tuple[Statement, int]]:
    """Each statement, and the number of loops around it."""
    for statement in body:
        yield statement, depth
        if isinstance(statement, Loop | Repeat):
            yield from walk(statement.body, depth + 1)
        elif isinstance(statement, If):
            yield from walk(statement.body + statement.otherwise, depth)
