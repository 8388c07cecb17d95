"""Ops on complex numbers and indices, and plain accesses, in terms of scalar ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import product

from eqopt.audit.semantics import memrefs, vectors
from eqopt.audit.semantics.engine import Datum, Definition, Engine, Number, View
from eqopt.audit.semantics.layout import alignment_of, is_tensor, lanes, poison_of, scalar_of
from eqopt.audit.semantics.vectors import casts
from eqopt.frontend.dialects.vector_shared import sizes_of
from eqopt.frontend.interfaces import ACCESS, AFFINE, VECTOR_ACCESS
from eqopt.frontend.ir.attributes import ArrayAttr, DenseAttr, FlagsAttr, FloatAttr, integers_in, mixed
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX, MemRefType
from eqopt.frontend.semantics.meaning import NoMeaning

_NSW, _NUW = (
    Op("arith.addi", properties={"overflowFlags": FlagsAttr("overflow", frozenset([flag]))}) for flag in ("nsw", "nuw")
)


def constant_of(op: Op) -> Datum | None:
    """What a poison op, or a constant of several lanes, holds."""
    if op.name == "ub.poison":
        if is_tensor(op.results[0].type):
            raise NoMeaning("a poison tensor with no fixed shape is not modelled")
        return poison_of(op.results[0].type)
    if op.name in ("arith.constant", "complex.constant") and lanes(op.results[0].type):
        match op.properties["value"]:
            case DenseAttr() as dense:
                return integers_in(dense)
            case ArrayAttr((FloatAttr(real), FloatAttr(imaginary))):
                return real, imaginary
        raise NoMeaning(f"the value of this {op.name} is not a list of numbers")
    return None


def _lanewise(name: str) -> Definition:
    def define(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
        return [tuple(map(partial(engine.scalar, name, scalar_of(op.results[0].type), like=op), *data))]

    return define


def _multiply(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    (a, b), (c, d) = data
    add, subtract, times = (
        partial(engine.scalar, f"arith.{name}", scalar_of(op.results[0].type), like=op)
        for name in ("addf", "subf", "mulf")
    )
    return [(subtract(times(a, c), times(b, d)), add(times(b, c), times(a, d)))]


def _conjugate(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    return [(data[0][0], engine.scalar("arith.negf", scalar_of(op.results[0].type), data[0][1]))]


def _vector_places(engine: Engine, op: Op, view: View, start: Sequence[Number]) -> list[list[Number]] | None:
    """The subscripts of each lane of a vector access; None if it moves one element of the memref."""
    memref, vector = (op.operands[0], op.results[0]) if op.results else (op.operands[1], op.operands[0])
    assert isinstance(memref.type, MemRefType)
    if memref.type.element == vector.type:
        return None
    shape = sizes_of(vector.type)
    if len(shape) > len(start) or (len(shape) > 1 and math.prod(shape[:-1]) > 1 and op.name in AFFINE):
        raise NoMeaning(f"{op.name} of {vector.type} is not modelled")
    if shape:
        engine.require(f"{op.name} along a stride", view.strides[-1] == 1, shape[-1] == 1)
    padding = (0,) * (len(start) - len(shape))
    return [[a + b for a, b in zip(start, padding + point, strict=True)] for point in product(*map(range, shape))]


def accessor(engine: Engine, op: Op) -> Callable[[View, Sequence[Number], Datum], list[Datum]]:
    """A load or store, from its view, its subscripts and what it stores to its results."""
    if casts.is_cast(op.operands[ACCESS[op.name].fixed_operands - 1]):
        return partial(casts.access, engine, op)
    alignment, is_vector = alignment_of(op), op.name in VECTOR_ACCESS

    def access(view: View, start: Sequence[Number], stored: Datum) -> list[Datum]:
        if alignment > 1:
            engine.assume_aligned(view, start, alignment)
        places = _vector_places(engine, op, view, start) if is_vector else None
        if op.results:
            return [engine.load(view, start) if places is None else tuple(engine.load(view, at) for at in places)]
        for at, datum in [(start, stored)] if places is None else zip(places, stored, strict=True):
            engine.store(view, at, datum)
        return []

    return access


def _basis(engine: Engine, op: Op, dynamic: Sequence[Datum]) -> list[Datum]:
    basis = mixed(op.properties["static_basis"], map(engine.number, dynamic))
    if op.name == "affine.delinearize_index":
        for size in basis:
            engine.require("a basis that is not positive", size > 0)
    return [engine.index(size) for size in basis]


def _delinearize(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    rest, digits, basis = data[0], [], _basis(engine, op, data[1:])
    for size in basis[::-1][: len(op.results) - 1]:
        quotient = engine.scalar("arith.floordivsi", INDEX, rest, size)
        digits.append(engine.scalar("arith.subi", INDEX, rest, engine.scalar("arith.muli", INDEX, quotient, size)))
        rest = quotient
    engine.assume_fits(
        *(reduce(partial(engine.scalar, "arith.muli", INDEX, like=like), basis, 1) for like in (_NSW, None))
    )
    if len(basis) == len(op.results):
        engine.assume_below(rest, basis[0])
    return [rest, *reversed(digits)]


def _linearize(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    count = integers_in(op.properties["operandSegmentSizes"])[0]
    basis, total = _basis(engine, op, data[count:]), data[0]
    if len(basis) == count and "disjoint" in op.properties:
        engine.assume_below(total, basis[0])
    for digit, size in zip(data[1:count], basis[len(basis) - count + 1 :], strict=True):
        if "disjoint" in op.properties:  # there and back, which is poison unless 0 <= digit < size
            last = engine.scalar("arith.subi", INDEX, size, 1, like=_NUW)
            digit = engine.scalar("arith.subi", INDEX, last, engine.scalar("arith.subi", INDEX, last, digit, like=_NUW))
        for name, operand in (("arith.muli", size), ("arith.addi", digit)):
            checked, total = (engine.scalar(name, INDEX, total, operand, like=like) for like in (_NSW, None))
            engine.assume_fits(checked, total)
    return [total]


DEFINITIONS: dict[str, Definition] = {
    **memrefs.DEFINITIONS,
    **vectors.DEFINITIONS,
    "affine.delinearize_index": _delinearize,
    "affine.linearize_index": _linearize,
    "complex.create": lambda engine, op, data: [tuple(data)],
    "complex.re": lambda engine, op, data: [data[0][0]],
    "complex.im": lambda engine, op, data: [data[0][1]],
    "complex.add": _lanewise("arith.addf"),
    "complex.sub": _lanewise("arith.subf"),
    "complex.neg": _lanewise("arith.negf"),
    "complex.mul": _multiply,
    "complex.conj": _conjugate,
}
