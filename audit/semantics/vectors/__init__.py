"""The vector dialect, in terms of scalar ops and accesses. A vector is a flat tuple in row-major order."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.audit.semantics.engine import Datum, Definition, Engine
from eqopt.audit.semantics.layout import lanes
from eqopt.audit.semantics.vectors import arithmetic, casts, memory, moves
from eqopt.audit.semantics.vectors.masks import UNMASKED, Mask, Masked, selector
from eqopt.frontend.dialects.vector_shared import lane_of, sizes_of
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.semantics.meaning import NoMeaning

_MASKABLE: dict[str, Masked] = {**arithmetic.MASKABLE, **memory.MASKABLE}


def inputs_of(op: Op) -> list[Value]:
    """What its definition is given: its operands, and after those of a vector.mask, those of the op inside."""
    return op.operands + op.regions[0].blocks[0].ops[0].operands if op.name == "vector.mask" else op.operands


def _mask(engine: Engine, op: Op, data: list[Datum]) -> Sequence[Datum]:
    inner, given = op.regions[0].blocks[0].ops[0], data[len(op.operands) :]
    mask = Mask(data[0], data[1] if op.operands[1:] else None)
    if inner.name in _MASKABLE:
        return _MASKABLE[inner.name](engine, inner, given, mask)
    if mask.passthru is None:  # the region is empty, and `inner` is its yield
        return given
    if sizes_of(op.results[0].type) != sizes_of(op.operands[0].type):
        raise NoMeaning("a vector.mask whose passthru does not have the shape of its mask")
    return [tuple(map(selector(engine, lane_of(op.results[0].type)), data[0], given[0], mask.passthru))]


def _unmasked(define: Masked) -> Definition:
    return lambda engine, op, data: define(engine, op, data, UNMASKED)


def _of_fixed_length(define: Definition) -> Definition:
    def checked(engine: Engine, op: Op, data: list[Datum]) -> Sequence[Datum]:
        for value in (*inputs_of(op), *op.results):
            lanes(value.type)  # refuses a vector that is scalable or too long
        return define(engine, op, data)

    return checked


DEFINITIONS: dict[str, Definition] = {
    name: _of_fixed_length(define)
    for name, define in {
        **moves.DEFINITIONS,
        **arithmetic.DEFINITIONS,
        **memory.DEFINITIONS,
        **{name: _unmasked(define) for name, define in _MASKABLE.items()},
        "vector.type_cast": casts.type_cast,
        "vector.mask": _mask,
    }.items()
}
