"""Memrefs. A view keeps its subscripts apart where it can, since a flat address is not affine in dynamic sizes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from eqopt.audit.kernels.form import Array, Failure, Statement
from eqopt.audit.kernels.lower.builder import Builder, require_scalar
from eqopt.audit.kernels.terms import Condition, Parameter, Truth, arithmetic, disjunction, is_same, made
from eqopt.audit.semantics import memrefs
from eqopt.audit.semantics.engine import Datum, Group, Number, Point, View
from eqopt.audit.semantics.layout import alignment_of, bytes_of, map_of
from eqopt.audit.semantics.scope import Scope, initial_contents, type_of_global
from eqopt.frontend.ir.affine import Dim
from eqopt.frontend.ir.attributes import mixed
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX, MemRefType, Type
from eqopt.frontend.semantics.meaning import NoMeaning

_KEEPS_SUBSCRIPTS = ("memref.cast", "memref.memory_space_cast", "memref.assume_alignment", "memref.distinct_objects")


def _whole(point: Point) -> Point:
    return point


class Handle(NamedTuple):
    """The `buffer` of a view."""

    array: Array
    rank: int  # of the view. A definition that flattens one leaves `place` behind
    place: Callable[[Point], Point] | None = _whole  # from the view's subscripts to the array's; else by its address

    @property
    def element(self) -> Type:
        return self.array.element

    @property
    def is_whole(self) -> bool:
        return self.place is _whole


def digits(position: Number, sizes: Point) -> list[Number]:
    """The subscripts at a position in row-major order."""
    found: list[Number] = [0] * len(sizes)
    axes = [k for k, size in enumerate(sizes) if not is_same(size, 1)]
    for k in reversed(axes[1:]):
        size = max(sizes[k], 1) if isinstance(sizes[k], int) else sizes[k]  # nothing is read along an empty axis
        found[k], position = arithmetic("mod", position, size), arithmetic("floordiv", position, size)
    if axes:
        found[axes[0]] = position
    return found


def regrouped(old: Point, new: Point, groups: Sequence[Group], point: Point) -> list[Number]:
    """The subscripts before a reshape, from those after it."""
    found: list[Number] = [0] * len(old)
    for olds, news in groups:
        position: Number = 0
        for k in news:
            position = point[k] if is_same(position, 0) else position * new[k] + point[k]
        for k, digit in zip(olds, digits(position, [old[k] for k in olds]), strict=True):
            found[k] = digit
    return found


class Memory(Builder):
    """The engine, but for its `tensors`, which the function's lowering gives it."""

    tensors: Any

    def __init__(self, scope: Scope, fast_math: bool) -> None:
        super().__init__(fast_math)
        self.scope = scope
        self.stack: list[Array] = []
        self.dead: set[Array] = set()
        self._homes: dict[Array, list[Statement]] = {}  # the body that allocates each
        self._globals: dict[str, View] = {}

    def dense_view(self, array: Array, type_: MemRefType) -> View:
        """What the type leaves open of the layout is row-major."""
        require_scalar(type_.element)
        offset, strides = memrefs.layout_of(type_, array.sizes)
        dense = memrefs.row_major(array.sizes)
        if not all(a is None or is_same(a, b) for a, b in zip((offset, *strides), (0, *dense), strict=True)):
            raise NoMeaning(f"the layout of {type_} is not covered")
        self.kernel.assumes_dense |= any(each is None for each in (offset, *strides))
        return View(Handle(array, len(dense)), 0, math.prod(array.sizes), 0, array.sizes, dense)

    def _locate(self, view: View, indices: Point) -> tuple[Array, Point]:
        array, rank, place = view.buffer
        if array in self.dead:
            raise NoMeaning("memory may be used after it is freed")
        for index, size in zip(indices, view.sizes, strict=True):
            self.require("a subscript is out of bounds", index >= 0)
            self.require("a subscript is out of bounds", index < size)
        if place is not None and rank == len(indices):
            return array, place(indices)
        address = view.address(indices)
        self.require("an access outside the buffer", address >= view.base)
        self.require("an access outside the buffer", address < view.base + view.extent)
        return array, digits(address, array.sizes)

    def load(self, view: View, indices: Point) -> Datum:
        return self.get(*self._locate(view, indices))

    def store(self, view: View, indices: Point, datum: Datum) -> None:
        if view.buffer.array.kind == "constant":
            raise NoMeaning("a constant global may be written")
        self.put(*self._locate(view, indices), datum)

    def allocate(self, type_: MemRefType, sizes: Point, kind: str, alignment: int = 1) -> View:
        array = self.array(type_.element, sizes, kind, alignment)
        self._homes[array] = self.body
        self.stack += [array] * (kind == "stack")
        return self.dense_view(array, type_)

    def unwind(self, height: int) -> None:
        self.dead.update(self.stack[height:])
        del self.stack[height:]

    def free(self, view: View) -> None:
        array = view.buffer.array
        if (
            array.kind != "heap"
            or self._homes[array] is not self.body
            or array in self.dead
            or not is_same(view.base, 0)
        ):
            raise NoMeaning("a buffer is freed elsewhere than in the block that allocates it")
        self.dead.add(array)

    def copy(self, source: View, target: View) -> None:
        if any(view.buffer.array in self.dead for view in (source, target)):
            raise NoMeaning("memory may be used after it is freed")
        self.check(self.apart(source, target), "memref.copy between views that may overlap", Failure.UNCOVERED)
        with self.nest(source.sizes) as point:
            self.store(target, point, self.load(source, point))

    def assume_aligned(self, view: View, indices: Point, alignment: int) -> None:
        array = view.buffer.array
        if bytes_of(array.element) % alignment == 0:
            return
        is_start = view.buffer.is_whole and all(is_same(index, 0) for index in indices)
        if is_start and array.name and self.body is self.kernel.body:
            self.kernel.alignments.add((array.name, alignment))
        elif not is_start or array.alignment % alignment:
            raise NoMeaning("an assumed alignment is not covered")

    def _address(self, array: Array) -> Parameter:
        if array.name is None:
            raise NoMeaning("the address of the function's own memory is taken")
        return made(Parameter, array.name, INDEX, "address")

    def pointer(self, view: View, escapes: bool) -> Number:
        return self._address(view.buffer.array) + view.base * bytes_of(view.buffer.element)

    def apart(self, a: View, b: View) -> Truth:
        """Of the whole arrays, so it may be false of views that are apart."""
        one, other = a.buffer.array, b.buffer.array
        if one is other or not (one.name and other.name):
            return one is not other
        starts = self._address(one), self._address(other)
        ends = [self._address(each) + math.prod(each.sizes) * bytes_of(each.element) for each in (one, other)]
        return made(Condition, "apart", disjunction([ends[0] <= starts[1], ends[1] <= starts[0]]))

    def global_view(self, name: str) -> View:
        if name not in self._globals:
            op = self.scope.find(name)
            type_, contents = type_of_global(op), initial_contents(op)
            require_scalar(type_.element)
            array = Array(type_.element, tuple(type_.shape or ()), "constant", alignment=alignment_of(op))
            array.contents = None if contents is None else tuple(each for each in contents if isinstance(each, int))
            if "constant" not in op.properties:
                array.kind, array.name = "global", f"@{name}"
                self.kernel.shared[array.name] = array
            elif contents is None:
                raise NoMeaning(f"the contents of @{name} are not written out")
            self._globals[name] = self.dense_view(array, type_)
        return self._globals[name]

    def placed(self, op: Op, data: Sequence[Datum], view: View) -> View:
        """A view that the op has made of its first operand, with the way from its subscripts to the array's."""
        source = data[0]
        if op.name in _KEEPS_SUBSCRIPTS or not isinstance(source, View) or view.buffer is not source.buffer:
            return view
        array, _, outer = source.buffer
        inner = outer and self._origin(op, data, view)
        return view._replace(buffer=Handle(array, len(view.sizes), inner and (lambda point: outer(inner(point)))))

    def _origin(self, op: Op, data: Sequence[Datum], view: View) -> Callable[[Point], Point] | None:
        if op.name == "memref.transpose":
            order = [expr.position for expr in map_of(op, "permutation").results if isinstance(expr, Dim)]
            return lambda point: [point[order.index(k)] for k in range(len(order))]
        if op.name in ("memref.expand_shape", "memref.collapse_shape"):
            groups: list[Group] = [([k], group) for k, group in enumerate(memrefs.groups_of(op))]
            groups = groups if op.name == "memref.expand_shape" else [(new, old) for old, new in groups]
            return partial(regrouped, data[0].sizes, view.sizes, groups)
        if op.name != "memref.subview":
            return None
        dynamic = map(self.number, data[1:])
        offsets, _, steps = [mixed(op.properties[f"static_{key}"], dynamic) for key in ("offsets", "sizes", "strides")]
        kept = memrefs.kept_axes(op, getattr(op.results[0].type, "shape", ()))
        return lambda point: [
            offset + point[kept.index(k)] * step if k in kept else offset
            for k, (offset, step) in enumerate(zip(offsets, steps, strict=True))
        ]
