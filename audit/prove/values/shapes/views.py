"""Memref types and the ops that make views, at one rank, with sizes, offsets and strides left to the solver."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, pairwise, permutations
from typing import Any, NamedTuple

import z3

from eqopt.audit.prove.values.shapes.indices import fits
from eqopt.audit.prove.values.shapes.lists import Items, Size, unknown_sizes
from eqopt.audit.semantics.memrefs import row_major
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, both, either, negate, truth

MOST_RANK = 3
CAST, SPACE_CAST, SUBVIEW, REINTERPRET, COLLAPSE, EXPAND, TRANSPOSE, BYTES, ALIGNED = VIEWS = tuple(
    f"memref.{name}"
    for name in (
        "cast", "memory_space_cast", "subview", "reinterpret_cast", "collapse_shape", "expand_shape", "transpose",
        "view", "assume_alignment",
    )
)  # fmt: skip
_INT, _BOOL = z3.IntSort(), z3.BoolSort()
# Layouts are numbered, the identity with 0. Position 0 is the offset, and the strides follow.
_IS_STRIDED = z3.Function("is strided", _INT, _BOOL)
_LEAVES_OPEN = z3.Function("leaves open", _INT, _INT, _BOOL)
_FIXES = z3.Function("fixes", _INT, _INT, _INT)
_SHIFTED = z3.Function("shifted", _INT, _INT, _INT)
_FITS_BYTES = z3.Function("has bytes", _INT, _INT, _BOOL)
_IS_ALIGNED = z3.Function("is aligned", _INT, _INT, _INT, _BOOL)
_remembered = lru_cache(4096)  # paths share most of their formulas


class Form(NamedTuple):
    """The rank that a memref has when the program runs, and whether its type tells it."""

    rank: int
    is_ranked: bool = True


FORMS = [Form(rank, is_ranked) for is_ranked in (True, False) for rank in range(MOST_RANK + 1)]


@dataclass(frozen=True, eq=False)
class MemrefType:
    form: Form
    shape: list[Size]  # empty without a rank
    layout: Expr
    element: Expr
    space: Expr

    @cached_property
    def is_plain(self) -> Expr:
        return self.layout == 0

    @cached_property
    def declared(self) -> list[Size]:
        """The offset and strides, unless the layout is the identity."""
        return [Size(_LEAVES_OPEN(self.layout, k), _FIXES(self.layout, k)) for k in range(len(self.shape) + 1)]

    @cached_property
    def stated(self) -> list[Size]:
        """The offset and strides, as far as the type alone tells them."""
        implied = [Size(FALSE, 0)]
        for k, stride in enumerate(row_major([size.number for size in self.shape])):
            implied.append(Size(either(*(z3.Or(s.is_dynamic, s.number == 0) for s in self.shape[k + 1 :])), stride))
        pairs = zip(implied, self.declared, strict=True)
        return [Size(*map(z3.If, [self.is_plain] * 2, a, b)) for a, b in pairs]

    @cached_property
    def strides(self) -> Items:
        """As the field of that name gives them."""
        known = z3.Or(self.is_plain, _IS_STRIDED(self.layout))
        return Items(tuple((known, size) for size in self.stated if self.form.is_ranked))

    def fixed(self, sizes: Sequence[Expr]) -> list[Size]:
        """The offset and strides that it prescribes for a view of these sizes."""
        pairs = zip((0, *row_major(sizes)), self.declared, strict=True)
        return [Size(z3.And(self.layout != 0, b.is_dynamic), z3.If(self.is_plain, a, b.number)) for a, b in pairs]


@dataclass(frozen=True, eq=False)
class View:
    base: Expr
    offset: Expr
    sizes: list[Expr]
    strides: list[Expr]
    poison: Expr


@dataclass(frozen=True, eq=False)
class ViewOp:
    """`detail` is the permutation, the reassociation, or the axes that a subview keeps."""

    kind: str
    detail: Any
    numbers: dict[str, list[Size]]  # by attribute, in the order of the operands
    result: MemrefType


@_remembered
def unknown_type(name: str, form: Form) -> MemrefType:
    layout = z3.Int(f"{name}.layout") if form.is_ranked else z3.IntVal(0)
    shape = unknown_sizes(f"{name}.shape", form.rank * form.is_ranked)
    return MemrefType(form, shape, layout, z3.Int(f"{name}.element"), z3.Int(f"{name}.space"))


@_remembered
def unknown_view(name: str, rank: int) -> View:
    sizes, strides = ([z3.Int(f"{name}.{part}[{k}]") for k in range(rank)] for part in ("sizes", "strides"))
    return View(z3.Int(f"{name}.base"), z3.Int(f"{name}.offset"), sizes, strides, z3.Bool(f"{name} is poison"))


@_remembered
def unknown_op(name: str, kind: str, detail: Any, source: Form, result: MemrefType) -> ViewOp:
    rank, window = result.form.rank, ("static_offsets", "static_sizes", "static_strides")
    counts = {
        SUBVIEW: dict.fromkeys(window, source.rank),
        REINTERPRET: dict(zip(window, (1, rank, rank), strict=True)),
        EXPAND: {"static_output_shape": rank},
    }.get(kind, {})
    numbers = {key: unknown_sizes(f"{name}.{key}", count) for key, count in counts.items()}
    if kind == BYTES:
        numbers = {"shift": [Size(TRUE, z3.Int(f"{name}.shift"))], "sizes": open_sizes(name, result)}
    elif kind == ALIGNED:
        numbers = {"alignment": [Size(FALSE, z3.Int(f"{name}.alignment"))]}
    return ViewOp(kind, detail, numbers, result)


def open_sizes(name: str, type_: MemrefType) -> list[Size]:
    """Those of an op that takes an operand for each "?" of its type."""
    given = [z3.Int(f"{name}.size[{k}]") for k in range(len(type_.shape))]
    return [Size(s.is_dynamic, z3.If(s.is_dynamic, n, s.number)) for s, n in zip(type_.shape, given, strict=True)]


def is_poison(entry: Size) -> Expr:
    """Of the operand that stands for a "?"."""
    return z3.Bool(f"{entry.number.sexpr()} is poison")


def _groupings(many: int, few: int) -> list[Any]:
    if few == 0 or few > many:
        return [()] * (few == 0)
    cuts = combinations(range(1, many), few - 1)
    return [tuple(tuple(range(a, b)) for a, b in pairwise((0, *each, many))) for each in cuts]


@_remembered
def variants(kind: str, result: Form) -> list[tuple[Form, Any]]:
    """The forms of the source and the details with which the op may give this result."""
    rank, ranks = result.rank, range(MOST_RANK + 1)
    if kind in (CAST, SPACE_CAST):  # one from an unranked memref of another rank is poison
        unranked = [Form(each, False) for each in (ranks if result.is_ranked else [rank] * (kind == SPACE_CAST))]
        return [(form, None) for form in (Form(rank), *unranked)]
    options: dict[str, list[tuple[Form, Any]]] = {
        SUBVIEW: [(Form(each), kept) for each in ranks for kept in combinations(range(each), rank)],
        REINTERPRET: [(form, None) for form in FORMS],
        COLLAPSE: [(Form(each), groups) for each in ranks for groups in _groupings(each, rank)],
        EXPAND: [(Form(each), groups) for each in ranks for groups in _groupings(rank, each)],
        TRANSPOSE: [(Form(rank), order) for order in permutations(range(rank))],
        BYTES: [(Form(1), None)],
        ALIGNED: [(Form(rank), None)],
    }
    return options[kind] if result.is_ranked else []


def same_size(a: Size, b: Size) -> Expr:
    return z3.And(a.is_dynamic == b.is_dynamic, z3.Or(a.is_dynamic, a.number == b.number))


@_remembered
def same_type(a: MemrefType, b: MemrefType) -> Expr:
    if a.form.is_ranked != b.form.is_ranked or len(a.shape) != len(b.shape):
        return FALSE
    return both(a.layout == b.layout, a.element == b.element, a.space == b.space, *map(same_size, a.shape, b.shape))


@_remembered
def has_shape(view: View, type_: MemrefType) -> Expr:
    """What holds of every memref."""
    stated = [z3.And(size.number >= 0, fits(size.number)) for size in type_.shape]
    return both(*stated, either(view.poison, both(_has_sizes(view, type_), *(size >= 0 for size in view.sizes))))


def _has_sizes(view: View, type_: MemrefType) -> Expr:
    return both(*(z3.Or(s.is_dynamic, s.number == size) for s, size in zip(type_.shape, view.sizes, strict=False)))


@_remembered
def conforms(view: View, type_: MemrefType) -> Expr:
    """The view is as the type says. The stride of an axis of one element is arbitrary."""
    if not type_.form.is_ranked or len(view.sizes) != type_.form.rank:
        return truth(not type_.form.is_ranked)
    offset, *strides = type_.fixed(view.sizes)
    axes = zip(strides, view.strides, view.sizes, strict=True)
    return both(
        _has_sizes(view, type_),
        z3.Or(offset.is_dynamic, offset.number == view.offset),
        *(z3.Or(fixed.is_dynamic, fixed.number == stride, size <= 1) for fixed, stride, size in axes),
    )


@_remembered
def is_valid(op: ViewOp, source: MemrefType) -> tuple[Expr, Expr]:
    """A condition that is necessary for MLIR's verifier to accept the op, and one that is sufficient."""
    kind, result = op.kind, op.result
    if (source.form, op.detail) not in variants(kind, result.form):
        return FALSE, FALSE
    asked = [source.element == result.element] * (kind != BYTES) + [source.space == result.space] * (kind != SPACE_CAST)
    if kind == SUBVIEW:
        sizes = op.numbers["static_sizes"]
        asked += map(same_size, [sizes[k] for k in op.detail], result.shape)
        asked += [same_size(size, Size(FALSE, 1)) for k, size in enumerate(sizes) if k not in op.detail]
    elif kind == TRANSPOSE:
        asked += map(same_size, [source.shape[k] for k in op.detail], result.shape)
        asked += map(same_size, [source.stated[k + 1] for k in (-1, *op.detail)], result.stated)
    elif kind in (COLLAPSE, EXPAND):
        few, many = (result.shape, source.shape) if kind == COLLAPSE else (source.shape, result.shape)
        for size, group in zip(few, op.detail, strict=True):
            is_dynamic = either(*(many[k].is_dynamic for k in group))
            asked.append(same_size(size, Size(is_dynamic, math.prod(many[k].number for k in group))))
        asked += [same_size(size, Size(FALSE, 1)) for size in many if not few]
    elif kind == ALIGNED:
        asked.append(same_type(source, result))
    if kind in (COLLAPSE, EXPAND):
        return both(*asked), both(*asked, source.is_plain, result.is_plain)
    return both(*asked), both(*asked) if kind in (TRANSPOSE, ALIGNED) else FALSE


@_remembered
def applied(op: ViewOp, view: View) -> View:
    """As `eqopt.audit.semantics.memrefs` defines the op."""
    kind, rank = op.kind, op.result.form.rank
    given = {key: [entry.number for entry in entries] for key, entries in op.numbers.items()}
    base, offset, sizes, strides = view.base, view.offset, view.sizes, view.strides
    needs = [negate(both(entry.is_dynamic, is_poison(entry))) for entries in op.numbers.values() for entry in entries]
    if kind in (CAST, SPACE_CAST) and len(sizes) != rank:
        return View(base, offset, [z3.IntVal(0)] * rank, [z3.IntVal(0)] * rank, TRUE)
    if kind == CAST:
        needs.append(conforms(view, op.result))
    elif kind == ALIGNED:
        needs.append(_IS_ALIGNED(base, offset, *given["alignment"]))
    elif kind == BYTES:
        (shift,), sizes = given["shift"], given["sizes"]
        needs.append(_FITS_BYTES(base, shift))
        base, offset, strides = _SHIFTED(base, shift), z3.IntVal(0), list(row_major(sizes))
    elif kind == REINTERPRET:
        (offset,), sizes, strides = given.values()
    elif kind == SUBVIEW:
        starts, counts, steps = given.values()
        for start, count, step, bound in zip(starts, counts, steps, sizes, strict=True):
            last = start + (count - 1) * step
            needs.append(z3.Or(count == 0, z3.And(count > 0, start >= 0, start < bound, last >= 0, last < bound)))
        offset += sum(start * stride for start, stride in zip(starts, strides, strict=True))
        sizes, strides = [counts[k] for k in op.detail], [steps[k] * strides[k] for k in op.detail]
    elif kind == TRANSPOSE:
        sizes, strides = [sizes[k] for k in op.detail], [strides[k] for k in op.detail]
    elif kind == EXPAND:
        sizes, strides = given["static_output_shape"], [] if op.detail else [z3.IntVal(1)] * rank
        for group, size, stride in zip(op.detail, view.sizes, view.strides, strict=True):
            parts = [sizes[k] for k in group]
            needs.append(math.prod(parts) == size)
            strides += [stride * inner for inner in row_major(parts)]
    elif kind == COLLAPSE:
        sizes, strides = [], []
        for group in op.detail:
            parts, stride = [view.sizes[k] for k in group], view.strides[group[-1]]
            for k in group:
                stride = z3.If(view.sizes[k] == 1, stride, view.strides[k])
            for k, inner in zip(group, row_major(parts), strict=True):
                needs.append(z3.Or(view.sizes[k] <= 1, view.strides[k] == inner * stride))
            sizes, strides = [*sizes, math.prod(parts)], [*strides, stride]
    if kind in (BYTES, REINTERPRET):
        needs += [size >= 0 for size in sizes]
    elif kind in (SUBVIEW, EXPAND, COLLAPSE):  # the type has the last word
        pairs = zip(op.result.fixed(sizes)[1:], strides, strict=True)
        strides = [z3.If(fixed.is_dynamic, stride, fixed.number) for fixed, stride in pairs]
    return View(base, offset, sizes, strides, either(view.poison, negate(both(*needs))))


@_remembered
def refines(old: View, new: View) -> Expr:
    if len(old.sizes) != len(new.sizes):
        return old.poison
    axes = zip(old.sizes, new.sizes, old.strides, new.strides, strict=True)
    alike = [z3.And(size == other, z3.Or(size <= 1, a == b)) for size, other, a, b in axes]
    return either(old.poison, both(negate(new.poison), old.base == new.base, old.offset == new.offset, *alike))
