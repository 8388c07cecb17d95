"""Which storage a statement may read and write."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from eqopt.egraph.encode.encoder import STRUCTURED
from eqopt.egraph.encode.program import Program
from eqopt.egraph.encode.storage import Buffer, may_not_end
from eqopt.egraph.terms import (
    Branched,
    Do,
    For,
    If,
    InRange,
    MemoryAccess,
    Name,
    Pure,
    Seq,
    Store,
    Term,
    bound_by,
    linear,
    loops,
    overlap,
    signed,
    source_of,
    statements,
)
from eqopt.egraph.terms.heads import global_name, name_of, property_of
from eqopt.frontend.dialects import OPS
from eqopt.frontend.dialects.memref_views import has_implied_strides
from eqopt.frontend.interfaces import ALLOCATION, DIRECT_CALL, MEMREF_CAST, VECTOR_ACCESS
from eqopt.frontend.ir.attributes import StridedAttr, mixed
from eqopt.frontend.ir.types import MemRefType, VectorType
from eqopt.frontend.syntax.opinfo import Effect


@dataclass(frozen=True, slots=True, eq=False)
class Access:
    """`subscripts` index `memref`; None stands for any of its elements."""

    statement: Term
    writes: bool
    storage: Term | str  # the memref under all views, with any overlap test that it passed; or a global's name
    memref: Term | None = None
    subscripts: tuple[Term, ...] | None = None
    width: int = 1  # elements from the last subscript on
    facts: tuple[Term, ...] = ()  # the loops and conditions around it, outermost first
    order: tuple[tuple[int, Term | None], ...] = ()  # per level of loops: its segment, and its induction variable
    renewed: tuple[Term, ...] = ()  # the induction variables of the loops around the storage's allocation


class Footprint(NamedTuple):
    accesses: tuple[Access, ...]
    unknown: Term | None  # the first statement that may do anything, never end, or synchronize with another thread


class Effects:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.terms = program.terms
        self._footprints: dict[Term, Footprint] = {}
        self.patterns: dict[Access, tuple[Hashable, tuple[int, ...]]] = {}  # what dependence.py remembers
        self._apart: dict[tuple[Term, Term], bool] = {}

    def of(self, code: Term) -> Footprint:
        """Of a statement or a sequence."""
        found = self._footprints.get(code)
        if found is None:
            found = self._footprints[code] = self._sequence(code) if isinstance(code, Seq) else self._statement(code)
        return found

    def _sequence(self, sequence: Term) -> Footprint:
        parts = [self.of(statement) for statement in statements(sequence)]
        return _joined(parts)

    def _statement(self, statement: Term) -> Footprint:
        if isinstance(statement, For):
            return self._loop(statement)
        if isinstance(statement, If):
            arms = []
            for head, arm in (("fact.true", self.of(statement.then)), ("fact.false", self.of(statement.otherwise))):
                fact = self.terms.new(Branched, head, condition=statement.condition)
                arms.append(Footprint(tuple(replace(a, facts=(fact, *a.facts)) for a in arm.accesses), arm.unknown))
            return _joined(arms)
        if isinstance(statement, MemoryAccess):
            writes = isinstance(statement, Store)
            return Footprint((self.element(statement, writes, statement.memref, statement.subscripts),), None)
        if isinstance(statement, Do):
            return (
                Footprint((self._vector(statement),), None) if statement.head in VECTOR_ACCESS else self._op(statement)
            )
        return _joined([self.of(kid) for kid in statement.kids if isinstance(kid, Seq)])

    def _loop(self, loop: For) -> Footprint:
        fact = self.terms.new(InRange, "fact.in", induction=loop.induction, range=loop.range)
        made = {name for each in statements(loop.body) if each.head in ALLOCATION for name in bound_by(each)}
        accesses = []
        for number, segment in enumerate(loops.segments(loop.body)):
            induction = segment[0].induction if isinstance(segment[0], For) else None
            for access in (access for each in segment for access in self.of(each).accesses):
                order = ((number, induction), *(access.order if induction else ()))
                renewed = (loop.induction, *access.renewed) if access.renewed or access.storage in made else ()
                accesses.append(replace(access, facts=(fact, *access.facts), order=order, renewed=renewed))
        return Footprint(tuple(accesses), self.of(loop.body).unknown if loops.is_steady(loop.range) else loop)

    def _vector(self, statement: Do) -> Access:
        writes = not statement.results
        value, memref, *subscripts = (*statement.results, *statement.operands)
        access, vector = self.element(statement, writes, memref, subscripts), value.type
        flat = isinstance(vector, VectorType) and len(vector.shape) == 1 and not vector.scalable
        # A vector may run past the end of its row, so only one-dimensional buffers are exact.
        if isinstance(vector, VectorType) and flat and access.memref is memref and len(subscripts) == 1:
            return replace(access, width=vector.shape[0])
        return replace(access, subscripts=None)

    def _op(self, statement: Do) -> Footprint:
        head, operands, source = statement.head, statement.operands, source_of(statement)
        reads: Sequence[int | str]
        writes: Sequence[int | str]
        info, unknown = OPS.get(head), None
        if head in DIRECT_CALL and source and (summary := self.program.callees.summary(source)).known:
            reads, writes = sorted(summary.reads, key=str), sorted(summary.writes, key=str)
        elif head in STRUCTURED:
            inside = self.of(statement.regions)
            return Footprint(inside.accesses, statement if source and may_not_end(source) else inside.unknown)
        elif info is None or info.effect is Effect.UNKNOWN:
            return Footprint((), statement)
        else:  # its own accesses count even if it may do anything, as that leaves out private buffers
            reads, writes = info.reads, (*info.writes, *info.frees)
            unknown = statement if info.synchronizes or not self._only_computes(statement) else None
        places = [(place, False) for place in reads] + [(place, True) for place in writes]
        storages = [(p if isinstance(p, str) else self.storage(operands[p]), writes) for p, writes in places]
        return Footprint(tuple(Access(statement, writes, storage) for storage, writes in storages), unknown)

    def allocates(self, statement: Term) -> bool:
        """Whether the op itself, or the function that it calls, may make a buffer."""
        if statement.head in DIRECT_CALL and (call := source_of(statement)):
            return self.program.callees.summary(call).allocates
        return isinstance(statement, Do) and statement.head in OPS and OPS[statement.head].allocates

    def _only_computes(self, statement: Term) -> bool:
        """Whether the regions that were not encoded hold pure ops alone."""
        source = source_of(statement)
        inside = [OPS.get(op.name) for op in source.walk()][1:] if source and source.regions else []
        return all(info and info.effect in (Effect.PURE, Effect.MAY_TRAP) for info in inside)

    def element(self, statement: Term, writes: bool, memref: Term, subscripts: Sequence[Term]) -> Access:
        """An access to one element, in terms of the outermost memref to which the subscripts translate."""
        while isinstance(memref, Pure):
            name = name_of(memref.head)
            if name in MEMREF_CAST and getattr(memref.source.type, "shape", None) is not None:
                memref = memref.source
            elif name == "memref.subview" and (outer := self._through_subview(memref, subscripts)) is not None:
                memref, subscripts = memref.source, outer
            else:
                break
        exact = tuple(subscripts) if self._is_as_typed(memref) and _has_distinct_elements(memref) else None
        return Access(statement, writes, self.storage(memref), memref, exact)

    def _is_as_typed(self, memref: Term) -> bool:
        """Whether it has the strides that its type implies."""
        in_doubt = has_implied_strides(memref.type) and self.program.callees.overrides_strides
        return not in_doubt or self.buffer(memref) is not None

    def _through_subview(self, view: Pure, subscripts: Sequence[Term]) -> list[Term] | None:
        _, *operands = view.operands
        dynamic, keys = iter(operands), ("static_offsets", "static_sizes", "static_strides")
        offsets, _, strides = [self.terms.indices(mixed(property_of(self.terms, view, key), dynamic)) for key in keys]
        if len(offsets) != len(subscripts) or any(signed(stride) is None for stride in strides):
            return None
        axes = zip(offsets, subscripts, strides, strict=True)
        return [linear.add(self.terms, offset, index, signed(stride) or 0) for offset, index, stride in axes]

    def storage(self, memref: Term) -> Term | str:
        while isinstance(memref, Pure):
            if (symbol := global_name(self.terms, memref)) is not None:
                return symbol
            info = OPS.get(name_of(memref.head))
            if info is None or info.view_of is None:
                break
            memref = memref.operands[info.view_of]
        return memref

    def buffer(self, storage: Term | str) -> Buffer | None:
        """How the storage is used, if the function allocates it."""
        if not isinstance(storage, Name) or storage.origin.value is None:
            return None
        made_here = storage.origin.op is not None and storage.origin.op.name in ALLOCATION
        return self.program.buffers.get(storage.origin.value) if made_here else None

    def is_private(self, storage: Term | str) -> bool:
        """Whether no other name and no unknown op can reach the storage."""
        buffer = self.buffer(storage)
        return buffer is not None and not buffer.escapes

    def is_thread_local(self, storage: Term | str) -> bool:
        """Whether it is private to one thread too. Otherwise any unknown op may be a barrier that lets others at it."""
        buffer = self.buffer(storage)
        return buffer is not None and not buffer.escapes and not buffer.shared

    def may_alias(self, first: Term | str, second: Term | str) -> bool:
        if first == second:
            return True
        if overlap.is_tested(first) or overlap.is_tested(second):
            return not self._tested_apart(first, second) and self.may_alias(*map(self._untested, (first, second)))
        if any(isinstance(each, Term) and self._is_alias(each) for each in (first, second)):
            return True
        if self.is_private(first) or self.is_private(second):
            return False
        kinds = {self._kind(first), self._kind(second)}
        if "other" in kinds:
            return not self._declared_distinct(first, second)
        if kinds == {"argument"}:
            return not self.program.assumptions.noalias
        return kinds == {"argument", "global"}

    def _tested_apart(self, first: Term | str, second: Term | str) -> bool:
        """Both must be marked: another view of the same argument may reach past the range that was compared."""
        if not overlap.is_tested(first) or not overlap.is_tested(second):
            return False
        key = first, second
        if key not in self._apart:
            (one, condition), (other, _) = first.operands, second.operands
            tests = overlap.tests_in(condition)
            self._apart[key] = one is not other and any({*each.kids} == {one, other} for each in tests)
        return self._apart[key]

    def _untested(self, storage: Term | str) -> Term | str:
        return self.storage(storage.source) if overlap.is_tested(storage) else storage

    def _is_alias(self, storage: Term) -> bool:
        """A name that a rule made may stand for any buffer."""
        return isinstance(storage, Name) and (storage.origin.value is None or storage.origin.value.owner is None)

    def _kind(self, storage: Term | str) -> str:
        if isinstance(storage, str):
            return "global"
        if storage in self.program.arguments:
            return "noalias" if self.program.arguments[storage] else "argument"
        return "allocated" if self.buffer(storage) else "other"

    def _declared_distinct(self, first: Term | str, second: Term | str) -> bool:
        """Two results of one memref.distinct_objects, whose operands are the same buffers in every iteration."""
        if not isinstance(first, Pure) or not isinstance(second, Pure) or first.operands != second.operands:
            return False
        if not name_of(first.head) == name_of(second.head) == "memref.distinct_objects":
            return False
        one, other = (self.terms.shapes[each.head].result for each in (first, second))
        return one != other and "other" not in (self._kind(first.operands[one]), self._kind(first.operands[other]))


def _joined(parts: Sequence[Footprint]) -> Footprint:
    unknown = next((part.unknown for part in parts if part.unknown), None)
    return Footprint(tuple([access for part in parts for access in part.accesses]), unknown)


def _has_distinct_elements(memref: Term) -> bool:
    """Whether different subscripts within bounds are different elements."""
    type_ = memref.type
    if not isinstance(type_, MemRefType) or type_.shape is None:
        return False
    if type_.layout is None:
        return True
    if not isinstance(type_.layout, StridedAttr) or not all(type_.layout.strides):
        return False
    axes = sorted(zip((abs(s or 0) for s in type_.layout.strides), type_.shape, strict=True), key=lambda a: a[0])
    return all(size is not None and stride * size <= wider for (stride, size), (wider, _) in pairwise(axes))
