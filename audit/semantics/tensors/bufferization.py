"""The ops between tensors and memrefs. Each one copies; where MLIR may share the memory instead, it says so."""

from __future__ import annotations

from functools import partial

from eqopt.audit.semantics import checks
from eqopt.audit.semantics.engine import Datum, Definition, Engine, Tensor, View
from eqopt.audit.semantics.layout import split
from eqopt.audit.semantics.tensors import nests
from eqopt.audit.semantics.tensors.dialect import empty, unwritten
from eqopt.frontend.ir.attributes import integers_in
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, MemRefType
from eqopt.frontend.semantics.meaning import NoMeaning


def _segments(op: Op, data: list[Datum]) -> list[list[Datum]]:
    return split(data, integers_in(op.properties["operandSegmentSizes"]))


def _allocate_tensor(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    sizes, copied, _ = _segments(op, data)
    return copied or empty(engine, op, sizes)


def _to_tensor(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    (view,) = data
    if "restrict" in op.properties:
        engine.tensors.restrict(op, view)
    engine.tensors.may_share(view, always="writable" in op.properties)
    return nests.copy(engine, view, unwritten(engine, view.buffer.element, view.sizes))


def _new_buffer(engine: Engine, op: Op, data: list[Datum]) -> list[View]:
    source, type_ = data[0], op.results[0].type
    assert isinstance(type_, MemRefType)
    view = engine.allocate(type_, source.sizes, "heap")
    nests.copy(engine, source, view)
    engine.tensors.may_share(view, is_copy=True)
    if isinstance(source, View):
        engine.tensors.may_share(source)
    if "read_only" in op.properties:
        view.buffer.kind = "constant"
    return [view]


def _materialize(engine: Engine, op: Op, data: list[Datum]) -> list[Tensor]:
    source, target = data
    checks.same_sizes(engine, f"{op.name} between different shapes", source.sizes, target.sizes)
    if not isinstance(target, View):
        return [source]
    if "restrict" in op.properties:
        engine.tensors.restrict(op, target)
    return nests.copy(engine, source, target) if len(source.sizes) == len(target.sizes) else []


def _is_same_allocation(a: View, b: View) -> bool:
    same = a.buffer is b.buffer and (a.base is b.base or a.base == b.base)
    if not isinstance(same, bool):
        raise NoMeaning("bufferization.dealloc of arguments that may alias")
    return same


def _deallocate(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    views, conditions, retained = _segments(op, data)

    def is_owned(view: View) -> Datum:
        owned = 0
        for other, condition in zip(views, conditions, strict=True):
            if _is_same_allocation(view, other):
                owned = engine.scalar("arith.ori", I1, owned, condition)
        return owned

    for k, view in enumerate(views):
        if not any(_is_same_allocation(view, other) for other in (*retained, *views[:k])):
            engine.when([engine.number(is_owned(view)) == 1], partial(engine.free, view))
    return [is_owned(view) for view in retained]


DEFINITIONS: dict[str, Definition] = {
    "bufferization.alloc_tensor": _allocate_tensor,
    "bufferization.clone": _new_buffer,
    "bufferization.dealloc": _deallocate,
    "bufferization.dealloc_tensor": lambda engine, op, data: [],
    "bufferization.materialize_in_destination": _materialize,
    "bufferization.to_buffer": _new_buffer,
    "bufferization.to_tensor": _to_tensor,
}
