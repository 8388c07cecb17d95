"""What goes into a run, and what comes out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from eqopt.audit.semantics.engine import Datum
from eqopt.frontend.ir.types import Type


class Storage(NamedTuple):
    """Memory that the caller owns. With a `symbol` it is that global."""

    element: Type
    contents: tuple[Datum, ...]
    symbol: str | None = None


class Window(NamedTuple):
    """A memref argument: a View of the storage with that number."""

    storage: int
    base: int
    extent: int
    offset: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]


class Inputs(NamedTuple):
    arguments: tuple[Datum, ...] = ()  # bit patterns, tuples of them, Tables and Windows
    storages: tuple[Storage, ...] = ()
    seed: int = 0  # fixes what unknown calls and ops return and write
    exposed: frozenset[int] = frozenset()  # the arguments that unknown code can reach without being handed them
    used_globals: bool = False  # mutable globals hold what earlier calls may have left, not their initial values
    other_threads: bool = False  # at an atomic op, they see and may change all memory that is not the function's own

    @property
    def aliased(self) -> bool:
        used = [argument.storage for argument in self.arguments if isinstance(argument, Window)]
        return len(set(used)) < len(used) or bool(self.exposed) or any(self.storages[k].symbol for k in used)


class Seen(NamedTuple):
    """One value or buffer, as an observer sees it."""

    label: str
    type: Type  # of an element
    contents: list[Datum] | None  # None for a memref that is freed or poison
    sizes: tuple[int, ...] | None = None  # None unless it is a memref or a tensor
    place: object = None  # which of the caller's memory it is; for a new buffer, the first result that has it
    around: Mapping[int, Datum] = {}  # the rest of its allocation, by distance from its first element
    alignment: int = 1
    is_tensor: bool = False


class Event(NamedTuple):
    """A print, or an unknown call or op: what it could see, and what it did."""

    label: str
    seen: list[Seen]
    results: list[Datum]
    writes: list[tuple[int, int, Datum]]  # operand, position in row-major order, new content


class Alignment(NamedTuple):
    """The buffer's address plus `offset` is a multiple of `bytes`."""

    buffer: str | None  # None for one that the program allocated
    offset: int
    bytes: int

    def implies(self, other: Alignment) -> bool:
        return (
            self.buffer == other.buffer and self.bytes % other.bytes == (self.offset - other.offset) % other.bytes == 0
        )


class Ending(Enum):
    RETURNS = "returns"
    ABORTS = "fails an assertion"
    DIVERGES = "never ends"
    UNDEFINED = "has undefined behaviour"
    OUT_OF_MODEL = "leaves the model"
    UNSPECIFIED = "does what MLIR does not define"
    TOO_LONG = "runs past the step limit"
    MAY_NOT_END = "is still in a loop with no trip count at the step limit"
    UNKNOWN = "cannot be run"

    @property
    def is_defined(self) -> bool:
        return self in (Ending.RETURNS, Ending.ABORTS, Ending.DIVERGES)


@dataclass
class Behaviour:
    ending: Ending = Ending.RETURNS
    reason: str = ""
    results: list[Seen] = field(default_factory=list)
    memory: list[Seen] = field(default_factory=list)
    trace: list[Event] = field(default_factory=list)
    steps: int = 0
    guessed: set[str] = field(default_factory=set)  # ops that MLIR defines, but that ran as unknown ones
    made_up_addresses: bool = False  # it took one that another program might not have seen alike
    library: Counter[str] = field(default_factory=Counter)  # calls of inexact functions
    written: set[str] = field(default_factory=set)  # others' buffers that it wrote to or freed, which may be read-only
    alignments: set[Alignment] = field(default_factory=set)  # that it assumed, and that no allocation promised
    races: set[str | None] = field(default_factory=set)  # the buffers' names; None for those that it allocated
    may_synchronize: bool = False  # unknown code or an atomic op ran in a parallel loop
    misfit: str = ""  # why a view that it made is poison
    mismatch: tuple[int, ...] = ()  # it is undefined because two sizes do not fit, and might not be were they equal
    overlaps: bool = (
        False  # a structured op wrote to memory that another of its iterations used through another operand
    )
    sharing_may_show: bool = False  # it might go otherwise if a tensor and a memref share their memory

    def scalars(self) -> Iterator[tuple[object, Datum]]:
        """Each one that the run shows, with a key for where it does."""
        for moment, all_seen in enumerate([self.results + self.memory, *(event.seen for event in self.trace)]):
            for seen in all_seen:
                for place, item in (
                    *enumerate(seen.contents or ()),
                    *(((k,), item) for k, item in seen.around.items()),
                ):
                    for lane, scalar in enumerate(item if isinstance(item, tuple) else [item]):
                        yield (moment, seen.label, place, lane), scalar


class Stop(Exception):
    """Ends a run early."""

    def __init__(self, ending: Ending, reason: str = "") -> None:
        super().__init__(reason)
        self.ending = ending
