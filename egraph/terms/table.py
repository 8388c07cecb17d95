"""The table that interns terms, and walks over them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

from eqopt.egraph.terms.schema import FORMS, KINDS, UNIT, Attributes, Cons, In, List, Name, Origin, Shaped, Term
from eqopt.frontend.interfaces import ELEMENTWISE, NEVER_TRAPS, SHAPED, SIGNED_DIVISION, UNSIGNED_DIVISION
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX, TensorType, Type

WEIGHTED = ("affine.sum", "affine.holds")
VARIADIC = frozenset([*WEIGHTED, "affine.min", "affine.max", "goto", "attributes", "linalg.structured"])
_Kind = TypeVar("_Kind", bound=Term)


@dataclass(frozen=True, slots=True)
class OpShape:
    """All that a pure op is, but for its operands and flags."""

    name: str
    properties: tuple[tuple[str, Any], ...]
    attributes: tuple[tuple[str, Any], ...]
    result_types: tuple[Type, ...]
    result: int


@dataclass
class Terms:
    """The table of terms for one e-graph."""

    all: list[Term] = field(default_factory=list)
    types: list[Type] = field(default_factory=list)
    shapes: dict[str, OpShape] = field(default_factory=dict)  # by head, for ops that carry attributes
    heads: dict[OpShape, str] = field(default_factory=dict)
    records: list[OpShape] = field(default_factory=list)  # of `Attributes`, by number
    record_numbers: dict[OpShape, int] = field(default_factory=dict)
    open_inductions: set[Term] = field(default_factory=set)  # of loops that rules may still match in this round
    normal_sums: set[Term] = field(default_factory=set)  # egglog may also make others, of equal atoms
    sources: dict[Term, Op] = field(default_factory=dict)  # the first op that computed a value
    sites: dict[Term, Op] = field(default_factory=dict)  # the same for a value in its context, for remarks
    names: list[Term] = field(default_factory=list)
    index_width: int = INDEX.width  # constants of a narrower index are kept sign-extended
    _type_numbers: dict[Type, int] = field(default_factory=dict)
    _types_by_id: dict[int, tuple[int, Type]] = field(default_factory=dict)
    _rows: list[tuple[int, ...]] = field(default_factory=list)
    _row_numbers: dict[tuple[int, ...], int] = field(default_factory=dict)
    _indices: dict[int, Term] = field(default_factory=dict)
    _table: dict[tuple[object, ...], Term] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.type_number(UNIT)
        self.nil = self.make("Nil")
        self.empty = self.make("List")
        self.untagged = self.name(UNIT, Origin())  # for statements that come from no op

    def type_number(self, type_: Type) -> int:
        known = self._types_by_id.get(id(type_))  # hashing a type is slow
        if known is None:
            number = self._type_numbers.setdefault(type_, len(self.types))
            if number == len(self.types):
                self.types.append(type_)
            known = self._types_by_id[id(type_)] = number, type_
        return known[0]

    def make(self, kind: str, kids: tuple[Term, ...] = (), head: str = "", flags: int = 0, type_: Type = UNIT) -> Term:
        number = 0 if type_ is UNIT else self.type_number(type_)
        key = kids if kind == "List" else (kind, head, flags, number, kids)
        term = self._table.get(key)
        if term is None:
            is_shaped = kind == "Op" and kids and type(kids[0]) is Attributes
            class_ = Shaped if is_shaped else FORMS.get((kind, head)) or KINDS[kind]
            term = self._table[key] = class_(len(self.all), head, flags, self.types[number], kids)
            self.all.append(term)
            if kind == "Op":
                term.traps = term.traps or may_trap(term)
                if head in WEIGHTED:
                    term.bits = self._rows[flags]
        return term

    def new(self, kind: type[_Kind], head: str = "", flags: int = 0, **given: Term | Iterable[Term]) -> _Kind:
        """A term from all its fields."""
        return cast(_Kind, self.make(kind.kind, tuple([self._child(given[name]) for name in kind.fields]), head, flags))

    def replace(self, term: _Kind, **changed: Term | Iterable[Term]) -> _Kind:
        """The term with some fields changed."""
        kids = dict(zip(term.fields, term.kids, strict=True)) | {key: self._child(new) for key, new in changed.items()}
        return cast(_Kind, self.like(term, tuple(kids.values())))

    def _child(self, given: Term | Iterable[Term]) -> Term:
        return given if isinstance(given, Term) else self.list(given)

    def like(self, term: Term, kids: tuple[Term, ...]) -> Term:
        return term if kids == term.kids else self.make(term.kind, kids, term.head, term.flags, term.type)

    def name(self, type_: Type, origin: Origin, weight: float = 1.0) -> Term:
        term = Name(len(self.all), "", len(self.names), self.types[self.type_number(type_)], ())
        term.newest, term.origin, term.weight = term.flags, origin, weight
        self.all.append(term)
        self.names.append(term)
        return term

    def constant(self, bits: Sequence[int], type_: Type) -> Term:
        """Bit patterns, since egglog takes 0.0 and -0.0 for one float and its integers have 64 bits."""
        pattern = tuple(bits[:1] if len(set(bits)) == 1 else bits)
        term = self.make("Const", (), ",".join([f"{each:x}" for each in pattern]), 0, type_)
        term.bits = pattern
        return term

    def index(self, value: int) -> Term:
        if value not in self._indices:
            self._indices[value] = self.constant((value % (1 << 64),), INDEX)
        return self._indices[value]

    def indices(self, items: Iterable[int | Term]) -> tuple[Term, ...]:
        return tuple(self.index(item) if isinstance(item, int) else item for item in items)

    def op(self, head: str, type_: Type, *operands: Term, flags: int = 0) -> Term:
        return self.make("Op", operands, head, flags, type_)

    def weighted(self, head: str, type_: Type, operands: Sequence[Term], weights: tuple[int, ...]) -> Term:
        """An op with a row of integers, such as the coefficients of a sum. `flags` numbers the row."""
        if weights not in self._row_numbers:
            self._row_numbers[weights] = len(self._rows)
            self._rows.append(weights)
        return self.make("Op", tuple(operands), head, self._row_numbers[weights], type_)

    def within(self, facts: Term, value: Term) -> Term:
        return self.make("In", (facts, value), "", 0, value.type)

    def list(self, items: Iterable[Term]) -> List:
        kids = tuple(items)
        return self._table.get(kids) or self.make("List", kids)  # type: ignore[return-value]

    def sequence(self, items: Sequence[Term], rest: Term | None = None) -> Term:
        result = rest or self.nil
        for item in reversed(items):
            result = self.make("Cons", (item, result))
        return result


def signed(term: Term) -> int | None:
    """The value of an integer constant or splat."""
    if term.kind != "Const" or len(term.bits) != 1:
        return None
    width: int = 64 if term.type is INDEX else getattr(getattr(term.type, "element", term.type), "width", 64)
    bits = term.bits[0]
    return bits - (1 << width) if width and bits >> (width - 1) else bits


def statements(sequence: Term) -> Iterator[Term]:
    pending = [sequence]
    while pending:
        suffix = pending.pop()
        while isinstance(suffix, Cons):
            first, suffix = suffix.kids
            yield first
        pending.extend(reversed(suffix.kids))


def nested(term: Term) -> Iterator[Term]:
    """Each statement of a sequence or statement, at every depth, outermost first."""
    pending = [term]
    while pending:
        term = pending.pop()
        if term.sort == "Stmt":
            yield term
        pending.extend([kid for kid in reversed(term.kids) if kid.sort in ("Stmt", "Seq")])


def bound_by(statement: Term) -> list[Term]:
    """The names that a statement itself binds. Its tag is none of them, so copies share it."""
    binders = [statement.kids[position] for position in sorted(statement.binders)]
    names = [name for binder in binders for name in (binder.kids if binder.kind == "List" else (binder,))]
    return [name for name in names if name.type is not UNIT or statement.kind == "Block"]


def defined(term: Term) -> set[Term]:
    """The names bound anywhere inside."""
    return {name for statement in nested(term) for name in bound_by(statement)}


class NameSet(frozenset[Term]):
    """For asking `mentioned` of many terms."""

    @cached_property
    def oldest(self) -> float:
        return min([name.newest for name in self], default=math.inf)


def mentioned(term: Term, names: Iterable[Term]) -> Term | None:
    """One of the names that occurs inside, if any does."""
    wanted = names if isinstance(names, NameSet) else NameSet(names)
    oldest = wanted.oldest
    seen: set[Term] = set()
    pending = [term]
    while pending:
        term = pending.pop()
        if term in wanted:
            return term
        if term.newest >= oldest and term not in seen:
            seen.add(term)
            pending.extend((term.value,) if isinstance(term, In) else term.kids)
    return None


def source_of(statement: Term) -> Op | None:
    """The op that a statement came from."""
    tag = statement.kids[0] if statement.kids else statement
    return tag.origin.op if tag.kind == "Name" else None


AFFINE_DIVISIONS = frozenset(["affine.floordiv", "affine.ceildiv", "affine.mod"])
_SAFE_ON_SCALARS = frozenset([*(ELEMENTWISE.keys() & NEVER_TRAPS.keys()), "affine.sum", "goto", "range"])


def may_trap(term: Term) -> bool:
    """Whether the op itself may be undefined behaviour on these operands."""
    if term.head in _SAFE_ON_SCALARS and not isinstance(term.type, TensorType):
        return False
    name = term.head.partition("#")[0]
    if name in AFFINE_DIVISIONS:
        *others, least = term.kids[1].kids if term.kids[1].head == "affine.max" else term.kids[1:]
        return (signed(least) or 0) <= 0 or not all(map(_is_argument, others))
    if name in UNSIGNED_DIVISION or name in SIGNED_DIVISION:
        divisor = signed(term.kids[1])
        return not divisor or (divisor == -1 and name in SIGNED_DIVISION)
    if name in ("memref.dim", "tensor.dim") and len(term.kids) > 1:
        axis, shape = signed(term.kids[-1]), getattr(term.kids[-2].type, "shape", None)
        return axis is None or not 0 <= axis < len(shape or ())
    if isinstance(term, Shaped) and name in SHAPED:
        # Ops on tensors keep their order even if they are safe: a read that passes a write costs a copy of the buffer.
        return name not in NEVER_TRAPS or any(isinstance(each.type, TensorType) for each in (term, *term.kids))
    return term.head.endswith("!") or _may_mismatch(term)  # heads.py marks the other ops that may trap


def _may_mismatch(term: Term) -> bool:
    """An element-wise op on several tensors, whose types leave open whether they have one shape."""
    if not isinstance(term.type, TensorType) or (term.type.shape is not None and None not in term.type.shape):
        return False
    tensors = {kid for kid in term.kids if isinstance(kid.type, TensorType)}
    return len(tensors) > 1 and term.head.partition("#")[0].partition("<")[0] in ELEMENTWISE


def _is_argument(term: Term) -> bool:
    """These are taken not to be poison, by which no division may be."""
    term = term.kids[0] if term.head == "arith.index_cast" else term
    return term.kind == "Name" and term.origin.is_argument
