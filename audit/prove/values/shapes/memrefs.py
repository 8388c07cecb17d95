"""A memref on one path. Its rank and the op that makes it are chosen only when the rule or the proof asks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import z3

from eqopt.audit.prove.values.shapes import indices, views
from eqopt.audit.prove.values.shapes.indices import NO_OVERFLOW, OTHER, Index
from eqopt.audit.prove.values.shapes.lists import Items, Size
from eqopt.audit.prove.values.shapes.paths import Path
from eqopt.audit.prove.values.shapes.views import FORMS, MOST_RANK, VIEWS, Form, MemrefType, View, ViewOp
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, both, either, negate
from eqopt.frontend import interfaces

ALLOCATIONS = ("memref.alloc", "memref.alloca")
DETAILS = {views.TRANSPOSE: "permutation", views.COLLAPSE: "reassociation", views.EXPAND: "reassociation"}


def matched_views() -> list[str]:
    """The ops that `view(...)` matches."""
    kinds = [name for name, info in interfaces.VIEW.items() if name in interfaces.VALUE and len(info.result_slots) == 1]
    if missing := set(kinds) - set(VIEWS):
        raise Unmodelled(f"Z3 has no model of {min(missing)}")
    return kinds


class Memref:
    """One that the program has. `user` is the view of it through which it was reached."""

    def __init__(self, path: Path, name: str, user: Memref | None = None) -> None:
        self.path, self.name, self.user = path, name, user
        self.makers = [*VIEWS, *ALLOCATIONS, OTHER]
        self.is_matched = False  # as a view, so that its source is laid out as its type says
        self.seen: Memref = self  # what a rule finds in its place, which an edge may lead from

    @property
    def kind(self) -> str:
        self.makers = [self.path.choose(self.makers)] if len(self.makers) > 1 else self.makers
        return self.makers[0]

    @cached_property
    def form(self) -> Form:
        self.path.axioms |= {"view", NO_OVERFLOW}
        self.path.left_out |= {f"ranks above {MOST_RANK}", "layouts that are not strided"}
        return self.user.variant[0] if self.user else self.path.choose(FORMS)

    @cached_property
    def variant(self) -> tuple[Form, Any]:
        if self.kind not in VIEWS:
            raise Unmodelled("Z3 has no model of the op that makes a memref")
        return self.path.choose(views.variants(self.kind, self.form))

    @cached_property
    def type(self) -> MemrefType:
        type_ = views.unknown_type(self.name, self.form)
        self._assume_indices(type_.shape)
        return type_

    def _assume_indices(self, sizes: Iterable[Size]) -> None:
        for size in sizes:
            self.path.assume(indices.fits(size.number))

    @cached_property
    def source(self) -> Memref:
        return Memref(self.path, f"{self.name}.source", self)

    @cached_property
    def op(self) -> ViewOp:
        if self.kind == views.REINTERPRET:  # it is the same on a source of any rank
            self.path.need(self.form.is_ranked)
            op = views.unknown_op(self.name, self.kind, None, FORMS[0], self.type)
        else:
            op = views.unknown_op(self.name, self.kind, self.variant[1], self.variant[0], self.type)
            self.path.need(views.is_valid(op, self.source.type)[0])
        self._assume_indices(entry for entries in op.numbers.values() for entry in entries)
        return op

    @cached_property
    def view(self) -> View:
        """Asked for last, when the path has settled what is known of the op."""
        facts, own = self.path.facts, views.unknown_view(self.name, self.form.rank)
        if self.is_matched or "op" in self.__dict__:
            op, is_known = self.op, self.is_matched or "variant" in self.__dict__
            own = views.applied(op, self.source.view if is_known else views.unknown_view(self.source.name, 0))
        facts.append(views.has_shape(own, self.type))
        if self.user and self.user.is_matched:
            facts.append(either(own.poison, views.conforms(own, self.type)))
        return own

    @cached_property
    def operands(self) -> Items:
        return Items(((TRUE, self.source.seen), *self._given([n for each in self.op.numbers.values() for n in each])))

    @cached_property
    def allocated_with(self) -> Items:
        if self.kind not in ALLOCATIONS:
            raise Unmodelled("Z3 has no model of the buffer under a view")
        self.path.need(self.form.is_ranked)
        sizes = views.open_sizes(self.name, self.type)
        for entry, size in zip(sizes, self.view.sizes, strict=True):
            self.path.facts += [entry.number == size, negate(both(entry.is_dynamic, views.is_poison(entry)))]
        return Items(self._given(sizes))

    def _given(self, entries: Sequence[Size]) -> tuple[tuple[Expr, Index], ...]:
        return tuple(
            (entry.is_dynamic, Index(f"{self.name}.operand[{k}]", entry.number, views.is_poison(entry)))
            for k, entry in enumerate(entries)
            if entry.is_dynamic is not FALSE
        )

    def behind_an_edge(self) -> Memref:
        """A value that this one refines. Nothing is known of it but the type."""
        self.seen = _Refined(self.path, f"{self.name}.unrefined", self)
        return self.seen

    def size(self, axis: Index) -> Index:
        number, poison = z3.IntVal(0), either(axis.poison, axis.number < 0, axis.number >= self.form.rank)
        for k, size in enumerate(self.view.sizes):
            number = z3.If(axis.number == k, size, number)
        self.path.facts.append(indices.fits(number))
        return Index("", number, either(self.view.poison, poison))


class _Refined(Memref):
    def __init__(self, path: Path, name: str, refinement: Memref) -> None:
        super().__init__(path, name)
        self.refinement = refinement

    @cached_property
    def form(self) -> Form:
        return self.refinement.form

    @cached_property
    def type(self) -> MemrefType:
        return self.refinement.type

    @cached_property
    def view(self) -> View:
        raise Unmodelled("Z3 has no model of a view that a pattern may have looked through")


class Rebuilt(Memref):
    """A view of the program on another source, perhaps with another permutation or reassociation."""

    def __init__(self, old: Memref, source: Memref, detail: Any) -> None:
        super().__init__(old.path, f"{old.name} of {source.name}")
        if isinstance(source, Rebuilt):
            raise Unmodelled("Z3 has no model of a new view of a new view")
        self.makers, self.form, self.type, self.source = [old.kind], old.form, old.type, source
        self.op = old.op if detail == old.op.detail else replace(old.op, detail=detail)
        self.operands = Items(((TRUE, source), *old.operands.entries[1:]))
        self.is_accepted = old.path.fresh(z3.BoolSort())  # by `is_valid`

    @property
    def fits_source(self) -> bool:
        """Whether the op has a meaning on a source of this rank."""
        if self.kind in (views.CAST, views.SPACE_CAST, views.REINTERPRET):
            return True
        if self.kind == views.SUBVIEW:
            return self.source.form == Form(len(self.op.numbers["static_sizes"]))
        return (self.source.form, self.op.detail) in views.variants(self.kind, self.form)

    @cached_property
    def view(self) -> View:
        return views.applied(self.op, self.source.view)

    @property
    def is_valid(self) -> Expr:
        return either(self.is_accepted, views.is_valid(self.op, self.source.type)[1])
