"""The memref ops that make, reshape and ask about views."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import combinations

from eqopt.audit.semantics import checks
from eqopt.audit.semantics.engine import Datum, Definition, Engine, Number, View
from eqopt.audit.semantics.layout import alignment_of, map_of
from eqopt.audit.semantics.scope import referent
from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import ALLOCATION, COMPARISON, playing
from eqopt.frontend.ir.affine import Binary, Dim, Expr, Symbol
from eqopt.frontend.ir.attributes import AffineMapAttr, ArrayAttr, StridedAttr, integers_in, mixed
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX, MemRefType, Shape
from eqopt.frontend.semantics.meaning import NoMeaning, affine_value
from eqopt.frontend.semantics.meaning.scalars import Signature
from eqopt.frontend.syntax.opinfo import Role
from eqopt.frontend.syntax.properties import REDUCTION_KINDS, get

POINTER = "memref.extract_aligned_pointer_as_index"


def row_major(sizes: Sequence[Number]) -> tuple[Number, ...]:
    return tuple(math.prod(sizes[k + 1 :]) for k in range(len(sizes)))


def subscripts_at(position: int, sizes: Sequence[int]) -> list[int]:
    """Of the element at this position in row-major order."""
    return [position // stride % size for stride, size in zip(row_major(sizes), sizes, strict=True)]


def _is_linear(expr: Expr) -> bool:
    if isinstance(expr, Binary):
        return expr.kind in "+*" and _is_linear(expr.left) and _is_linear(expr.right)
    return not isinstance(expr, Symbol)


def layout_of(type_: MemRefType, sizes: Sequence[Number]) -> tuple[Number | None, tuple[Number | None, ...]]:
    """The offset and strides that a type fixes, with None where it leaves one open."""
    layout, rank = type_.layout, len(sizes)
    if isinstance(layout, StridedAttr):
        return layout.offset, layout.strides
    results = layout.map.results if isinstance(layout, AffineMapAttr) else ()
    if layout is None or results == tuple(map(Dim, range(rank))):
        return 0, row_major(sizes)
    if len(results) != 1 or not _is_linear(results[0]):
        raise NoMeaning(f"the layout of {type_} is not strided")
    offset, *steps = (affine_value(results[0], [int(j == k) for j in range(rank)], ()) for k in range(-1, rank))
    return offset, tuple(step - offset for step in steps)


def whole_view(buffer: object, type_: MemRefType, sizes: Sequence[Number]) -> View:
    """The view of a new buffer. What the type leaves open is laid out densely."""
    offset, fixed = layout_of(type_, sizes)
    offset, strides, span = 0 if offset is None else offset, list[Number](), 1
    if type_.layout is None:
        return View(buffer, 0, math.prod(sizes), 0, tuple(sizes), fixed)
    if any(isinstance(n, int) and n < 0 for n in (offset, *fixed)):
        raise NoMeaning(f"{type_} has a negative stride or offset")
    for size, stride in zip(reversed(sizes), reversed(fixed), strict=True):
        strides.insert(0, span if stride is None else stride)
        span = span + ((max(size, 1) if isinstance(size, int) else size) - 1) * strides[0]
    return View(buffer, 0, offset + span, offset, tuple(sizes), tuple(strides))


def _result(op: Op) -> MemRefType:
    type_ = op.results[0].type
    assert isinstance(type_, MemRefType)
    return type_


def _numbers(engine: Engine, data: Sequence[Datum]) -> Iterator[Number]:
    return iter([engine.number(datum) for datum in data])


def _geometry(engine: Engine, op: Op, data: list[Datum]) -> list[list[Number]]:
    dynamic = _numbers(engine, data[1:])
    parts = [mixed(op.properties.get(f"static_{key}"), dynamic) for key in ("offsets", "sizes", "strides")]
    for size in parts[1]:
        engine.require("a negative size", size >= 0)
    return parts


def _reshaped(op: Op, view: View, sizes: Sequence[Number], strides: Sequence[Number]) -> list[View]:
    """The stride of an axis of size 1 is arbitrary, so the result type has the last word."""
    fixed = layout_of(_result(op), sizes)[1]
    strides = [stride if known is None else known for stride, known in zip(strides, fixed, strict=True)]
    return [view._replace(sizes=tuple(sizes), strides=tuple(strides))]


def _allocate(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    type_, dynamic = _result(op), _numbers(engine, data)
    sizes = [next(dynamic) if size is None else size for size in type_.shape or ()]
    if next(dynamic, None) is not None:
        raise NoMeaning(f"{op.name} with symbols is not modelled")
    for size in sizes:
        engine.require("a negative size", size >= 0)
    return [engine.allocate(type_, sizes, "stack" if OPS[op.name].stack else "heap", alignment_of(op))]


def _reallocate(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    old, (new,) = data[0], _allocate(engine, op, data[1:])
    if not all(isinstance(view.sizes[0], int) for view in (old, new)):
        raise NoMeaning("memref.realloc of a size that is not constant")
    kept = min(old.sizes, new.sizes)
    engine.copy(old._replace(sizes=kept), new._replace(sizes=kept))
    engine.free(old)
    return [new]


def _free(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    engine.free(data[0])
    return []


def _copy(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    source, target = data
    engine.require("memref.copy between different ranks", len(source.sizes) == len(target.sizes))
    for a, b in zip(source.sizes, target.sizes, strict=False):
        engine.require("memref.copy between different shapes", a == b)
    engine.copy(source, target)
    return []


def _cast(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    view, type_, why = data[0], _result(op), "memref.cast to a type that does not fit"
    if type_.shape is not None:
        engine.require(why, len(type_.shape) == len(view.sizes))
        offset, strides = layout_of(type_, view.sizes)
        engine.require(why, offset is None or view.offset == offset)
        for size, stride, wanted_size, wanted in zip(view.sizes, view.strides, type_.shape, strides, strict=False):
            engine.require(why, wanted_size is None or size == wanted_size)
            engine.require(why, wanted is None or stride == wanted, size <= 1)
    return [view]


def kept_axes(op: Op, shape: Shape) -> list[int]:
    """Of a slice that drops axes of size 1 to come to this shape."""
    kept: list[int] = []
    for k, size in enumerate(integers_in(op.properties["static_sizes"])):
        if size != 1 or shape[len(kept) : len(kept) + 1] == (1,):
            kept.append(k)
    return kept


def _subview(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    view, (offsets, sizes, steps) = data[0], _geometry(engine, op, data)
    for offset, size, step, bound in zip(offsets, sizes, steps, view.sizes, strict=True):
        for is_short in (step < bound, step > -bound):  # this follows from the rest, unless the solver's product wraps
            engine.require("memref.subview reaches outside its source", size <= 1, is_short)
        for end in (offset, offset + (size - 1) * step):
            for is_inside in (end >= 0, end < bound):
                engine.require("memref.subview reaches outside its source", size == 0, is_inside)
    kept = kept_axes(op, _result(op).shape or ())
    view = view._replace(offset=view.offset + sum(n * stride for n, stride in zip(offsets, view.strides, strict=True)))
    return _reshaped(op, view, [sizes[k] for k in kept], [steps[k] * view.strides[k] for k in kept])


def _reinterpret(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    (offset,), sizes, strides = _geometry(engine, op, data)
    return [data[0]._replace(offset=offset, sizes=tuple(sizes), strides=tuple(strides))]


def _view(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    source, type_, dynamic = data[0], _result(op), _numbers(engine, data[1:])
    if type_.element != source.buffer.element:
        raise NoMeaning("memref.view, which reads bytes as another type, is not modelled")
    shift, sizes = next(dynamic), tuple(next(dynamic) if size is None else size for size in type_.shape or ())
    for holds in (shift >= 0, shift <= source.extent, *(size >= 0 for size in sizes)):
        engine.require("memref.view reaches outside its source", holds)
    return [View(source.buffer, source.base + shift, source.extent - shift, 0, sizes, row_major(sizes))]


def groups_of(op: Op) -> list[tuple[int, ...]]:
    return [integers_in(group) for group in get(op, "reassociation", ArrayAttr).items]


def _expand(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    view, sizes = data[0], mixed(op.properties["static_output_shape"], _numbers(engine, data[1:]))
    strides = []
    for group, size, stride in zip(groups_of(op), view.sizes, view.strides, strict=True):
        parts = [sizes[k] for k in group]
        checks.equal(engine, "memref.expand_shape changes the number of elements", math.prod(parts), size)
        strides += [stride * inner for inner in row_major(parts)]
    return _reshaped(op, view, sizes, strides or [1] * len(sizes))


def _collapse(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    view, sizes, strides = data[0], [], []
    for group in groups_of(op):
        axes = [k for k in group if not (isinstance(view.sizes[k], int) and view.sizes[k] == 1)] or [group[-1]]
        parts = [view.sizes[k] for k in axes]
        sizes.append(math.prod(parts))
        strides.append(view.strides[axes[-1]])
        for k, inner in zip(axes, row_major(parts), strict=True):
            engine.require(
                "memref.collapse_shape over a gap", view.strides[k] == inner * strides[-1], view.sizes[k] <= 1
            )
    return _reshaped(op, view, sizes, strides)


def _reshape(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    view, shape = data
    if not isinstance(shape.sizes[0], int):
        raise NoMeaning("memref.reshape to a rank that is not constant")
    as_index = engine.bind(Signature("arith.index_cast", {}, [shape.buffer.element], [INDEX]))
    sizes = tuple(engine.number(as_index(engine.load(shape, [k]))) for k in range(shape.sizes[0]))
    engine.require("memref.reshape changes the number of elements", math.prod(sizes) == math.prod(view.sizes))
    return _cast(engine, op, [view._replace(sizes=sizes, strides=row_major(sizes))])


def _transpose(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    view, order = data[0], [expr.position for expr in map_of(op, "permutation").results if isinstance(expr, Dim)]
    return _reshaped(op, view, [view.sizes[k] for k in order], [view.strides[k] for k in order])


def _metadata(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    view = data[0]
    return [
        view._replace(offset=0, sizes=(), strides=()),
        *map(engine.index, (view.offset, *view.sizes, *view.strides)),
    ]


def _dim(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    sizes, axis = data[0].sizes, engine.number(data[1])
    if not isinstance(axis, int):
        raise NoMeaning("memref.dim of an axis that is not constant")
    engine.require("memref.dim of an axis that does not exist", 0 <= axis < len(sizes))
    return [engine.index(sizes[axis] if 0 <= axis < len(sizes) else 0)]


def _distinct(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    for a, b in combinations(data, 2):
        engine.require(f"{op.name} of views that overlap", engine.apart(a, b))
    return data


def _pointer(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    pending, seen = list(op.results), set[Op]()
    while pending:
        users = [each for each in engine.scope.users.get(pending.pop(), ()) if each.name not in COMPARISON]
        if any(each.name != "arith.addi" for each in users):
            return [engine.index(engine.pointer(data[0], True))]
        pending += [each.results[0] for each in users if each not in seen]
        seen.update(users)
    return [engine.index(engine.pointer(data[0], False))]


def _assume_alignment(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    engine.assume_aligned(data[0], [0] * len(data[0].sizes), alignment_of(op))
    return data[: len(op.results)]


def _atomic(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    (operand, view), indices = data[:2], list(_numbers(engine, data[2:]))
    kind, old = REDUCTION_KINDS[integers_in(op.properties["kind"])[0]], engine.load(view, indices)
    new = operand if kind == "assign" else engine.scalar(f"arith.{kind}", op.results[0].type, old, operand)
    engine.store(view, indices, new)
    return [old]


DEFINITIONS: dict[str, Definition] = {
    **dict.fromkeys(ALLOCATION, _allocate),
    **dict.fromkeys(playing(Role.PREFETCH), lambda engine, op, data: []),
    "memref.realloc": _reallocate,
    "memref.dealloc": _free,
    "memref.copy": _copy,
    "memref.get_global": lambda engine, op, data: [engine.global_view(referent(op) or "")],
    "memref.cast": _cast,
    "memref.memory_space_cast": lambda engine, op, data: data,
    "memref.assume_alignment": _assume_alignment,
    "memref.distinct_objects": _distinct,
    "memref.subview": _subview,
    "memref.reinterpret_cast": _reinterpret,
    "memref.view": _view,
    "memref.expand_shape": _expand,
    "memref.collapse_shape": _collapse,
    "memref.reshape": _reshape,
    "memref.transpose": _transpose,
    "memref.extract_strided_metadata": _metadata,
    POINTER: _pointer,
    "memref.dim": _dim,
    "memref.rank": lambda engine, op, data: [engine.index(len(data[0].sizes))],
    "memref.atomic_rmw": _atomic,
}
