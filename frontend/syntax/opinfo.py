"""The record that describes a known op: its signature, syntax, effects, meaning and price."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeVar

from eqopt.frontend.errors import Invalid, require
from eqopt.frontend.ir.constraints import CLASSES, DERIVED, FIXED
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import Type
from eqopt.frontend.syntax.properties import I32_ARRAY, SEGMENTS, Kind, integers

T = TypeVar("T")


class Effect(Enum):
    PURE = auto()  # touches no memory and cannot trap
    MAY_TRAP = auto()  # touches no memory, but is undefined behaviour on some operands
    MEMORY = auto()  # does only what `reads`, `writes`, `frees` and `allocates` say
    NESTED = auto()  # does what its regions do
    UNKNOWN = auto()


class Role(Enum):
    """What an op is. interfaces.py answers from this."""

    OTHER = auto()
    SYMBOL_TABLE = auto()
    FUNCTION = auto()
    CALL = auto()
    INDIRECT_CALL = auto()
    RETURN = auto()
    GLOBAL = auto()
    GET_GLOBAL = auto()
    FOR = auto()  # one induction variable, then carried values
    PARALLEL = auto()
    WHILE = auto()
    IF = auto()
    SWITCH = auto()  # runs one of its regions
    SCOPE = auto()  # runs its region once
    YIELD = auto()  # hands all its operands to the op around it
    BRANCH = auto()  # tests its fixed operands, and passes the others to its successors
    ALLOCATION = auto()  # of a fresh buffer
    LOAD = auto()  # of one element
    STORE = auto()
    VECTOR_ACCESS = auto()
    PREFETCH = auto()
    MEMREF_CAST = auto()  # a view with the same subscripts
    SHAPE_QUERY = auto()
    INDEXING = auto()  # between one index and several
    CONSTANT = auto()  # its `value` is the result
    ELEMENTWISE = auto()  # on numbers, lane by lane; rules infer its types from its slots
    LINALG = auto()  # a structured op, as semantics/structured.py describes it


class Price(NamedTuple):
    """In cycles, on the machine of `--cost speed`. `busy` is how long the op holds its unit."""

    latency: float
    unit: str
    busy: float = 1.0


class Context(Protocol):
    """What an op's `verify` may ask about the op's surroundings."""

    @property
    def parent(self) -> Op: ...
    def lookup(self, name: str, kind: str) -> Op: ...
    def require_symbol_table(self) -> None: ...
    def require_affine(self, operands: list[Value], dims: int) -> None: ...
    def require_no_dims(self, symbols: list[Value]) -> None: ...


class Slot(NamedTuple):
    """A named operand, result or region, or a run of them."""

    name: str
    arity: str  # "" for one, "?" for at most one, "*" for any number
    constraint: str  # a key of CLASSES, FIXED or DERIVED
    source: str  # the slot that a derived type follows from

    def implied_type(self, types: Mapping[str, Sequence[Type]]) -> Type | None:
        if self.source:
            return DERIVED[self.constraint](types[self.source][0])
        return FIXED.get(self.constraint)


def _slots(text: str) -> tuple[Slot, ...]:
    slots = []
    for word in text.split():
        head, _, constraint = word.partition(":")
        constraint, _, source = (constraint or "Any").removesuffix(")").partition("(")
        if not source and constraint not in CLASSES and constraint not in FIXED:
            constraint, source = "same", constraint
        name = head.rstrip("?*")
        slots.append(Slot(name, head[len(name) :], constraint, source))
    return tuple(slots)


def divide(items: list[T], slots: tuple[Slot, ...], noun: str, sizes: Sequence[int] = ()) -> dict[str, list[T]]:
    """Deals `items` out to their slots. `sizes` is needed where several slots vary."""
    if not sizes:
        fixed = sum(not slot.arity for slot in slots)
        if len(items) < fixed or (len(items) > fixed == len(slots)):
            least = "" if fixed == len(slots) else "at least "
            raise Invalid(f"expects {least}{fixed} {noun}{'s' * (fixed != 1)}, but has {len(items)}")
        sizes = [len(items) - fixed if slot.arity else 1 for slot in slots]
    if len(sizes) != len(slots) or sum(sizes) != len(items):
        raise Invalid(f"has {SEGMENTS} that do not match its operands")
    groups, start = {}, 0
    for slot, size in zip(slots, sizes, strict=True):
        if size != 1 and (size < 0 or not slot.arity or (size and slot.arity == "?")):
            raise Invalid(f"cannot have {size} {noun}s as '{slot.name}'")
        groups[slot.name] = items[start : start + size]
        start += size
    return groups


@dataclass(frozen=True, eq=False)
class OpInfo:
    """`operands`, `results` and `regions` list slots as `name:constraint`.

    A name may end in `?` or `*`. A constraint is a class or type from constraints.py, the name of a slot
    with the same type, or a function of one such as `element(memref)`. formats.py explains `format`.
    """

    name: str
    operands: str = ""
    results: str = ""
    format: str = "attr-dict"
    properties: Mapping[str, Kind] = field(default_factory=dict)
    regions: str = ""
    successors: int | None = 0  # None for any number
    verify: Callable[[Op, Context], None] | None = None  # raises Invalid; runs once the signature holds
    settle: Callable[[Op], None] | None = None  # tidies the attributes of an op that was just read
    equal_runs: bool = False  # its operand slots are equally long, so it has no operandSegmentSizes

    effect: Effect = Effect.PURE  # MEMORY goes without saying beside the next four, and NESTED beside regions
    reads: tuple[int, ...] = ()  # positions of memref operands
    writes: tuple[int, ...] = ()
    frees: tuple[int, ...] = ()
    allocates: bool = False
    synchronizes: bool = False  # it orders all of a thread's accesses, as an acq_rel atomic does
    view_of: int | None = None  # the operand whose storage the first result shares
    pure_on_tensors: bool = False  # with no memref among its operands it is MAY_TRAP, whatever `effect` says
    assumes: bool = False  # MLIR calls it pure, but lowers it to an assumption, which must stay under its test

    role: Role = Role.OTHER
    meaning: tuple[Any, ...] = ()  # a primitive of meaning/, and its arguments
    price: Price | None = None  # None for the usual price of its dialect
    commutative: bool = False
    identity: str = ""  # if it is associative and commutative: a literal, "least" or "greatest"
    cast: str = ""  # a key of CASTS
    predicate: str = ""  # the property that holds a comparison's predicate
    symbol: str = ""  # the property that names the symbol that it uses
    non_affine: str = ""  # the op that takes plain values where this one has an affine map or set
    stack: bool = False  # it allocates on the stack, or frees what its region allocated there

    terminator: bool = False
    parents: tuple[str, ...] = ()  # where it may stand; anywhere if empty
    isolated: bool = False  # its regions use no value from outside
    single_block: bool = False
    no_terminator: bool = False
    implicit_terminator: str | None = None  # custom syntax may leave it out; implies `single_block`
    has_custom_form: Callable[[Op], bool] | None = None  # False where the format could be misread
    properties_in_dictionary: bool = False  # its generic form has no `<{...}>`

    def __post_init__(self) -> None:
        touches = self.reads or self.writes or self.frees or self.allocates
        if self.effect is Effect.PURE and (touches or self.regions):
            object.__setattr__(self, "effect", Effect.MEMORY if touches else Effect.NESTED)

    @cached_property
    def operand_slots(self) -> tuple[Slot, ...]:
        return _slots(self.operands)

    @cached_property
    def result_slots(self) -> tuple[Slot, ...]:
        return _slots(self.results)

    @cached_property
    def region_slots(self) -> tuple[Slot, ...]:
        return _slots(self.regions)

    @cached_property
    def fixed_operands(self) -> int:
        """How many come before the subscripts of an access, or before what a branch passes on."""
        return sum(not slot.arity for slot in self.operand_slots)

    @cached_property
    def segmented(self) -> bool:
        return sum(bool(slot.arity) for slot in self.operand_slots) > 1 and not self.equal_runs

    @cached_property
    def kinds(self) -> Mapping[str, Kind]:
        """Every property, operandSegmentSizes included."""
        return {**self.properties, SEGMENTS: I32_ARRAY} if self.segmented else self.properties

    def groups(self, op: Op) -> dict[str, list[Value]]:
        """The op's operands and results by the names of their slots."""
        sizes = (integers(op, SEGMENTS) or (0,)) if self.segmented else ()
        if self.equal_runs:
            size, rest = divmod(len(op.operands), len(self.operand_slots))
            require(not rest, f"expects as many {' as '.join(slot.name for slot in self.operand_slots)}")
            sizes = (size,) * len(self.operand_slots)
        groups = divide(op.operands, self.operand_slots, "operand", sizes)
        groups.update(divide(op.results, self.result_slots, "result"))
        return groups
