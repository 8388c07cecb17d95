"""The common vector ops, with a loop for each axis. The others are lowered lane by lane, from their definitions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from eqopt.audit.kernels import terms
from eqopt.audit.kernels.form import Failure
from eqopt.audit.kernels.lower.tables import Table, Tables, formula, moved, stepped
from eqopt.audit.semantics import checks
from eqopt.audit.semantics.engine import Datum, Number, Point, View
from eqopt.audit.semantics.layout import alignment_of, identity_of, split
from eqopt.audit.semantics.vectors import arithmetic
from eqopt.frontend.dialects.vector_arithmetic import combiner_of, indexing_of, loops_of
from eqopt.frontend.dialects.vector_memory import base_axes, mask_axes, vector_of
from eqopt.frontend.dialects.vector_shared import lane_of, sizes_of
from eqopt.frontend.interfaces import AFFINE
from eqopt.frontend.ir.attributes import integers_in, mixed
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, INDEX, VectorType
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.semantics.meaning.scalars import Signature

# Each gives None for a case that it leaves to the op's definition.
Lowering = Callable[[Tables, Op, list[Datum]], Sequence[Datum] | None]
Masked = Callable[[Tables, Op, list[Datum], Table | None], Sequence[Datum] | None]


def _table(tables: Tables, datum: Datum, op: Op) -> Table:
    return datum if isinstance(datum, Table) else tables.listed(lane_of(op.results[0].type), (), [datum])


def _value(table: Table, op: Op) -> list[Datum]:
    return [table if isinstance(op.results[0].type, VectorType) else table.at(())]


def _sizes(op: Op) -> tuple[int, ...]:
    return sizes_of(op.results[0].type)


# Accesses


def access(tables: Tables, op: Op, view: View, start: Point, stored: Datum) -> list[Datum]:
    engine, sizes = tables.engine, sizes_of((op.results or op.operands)[0].type)
    if len(sizes) > len(start) or (len(sizes) > 1 and op.name in AFFINE):
        raise NoMeaning(f"this {op.name} is not covered")
    engine.assume_aligned(view, start, alignment_of(op))
    if sizes:
        engine.require(f"{op.name} along a stride", view.strides[-1] == 1, sizes[-1] == 1)

    def place(point: Point) -> Point:
        return stepped(start, [1] * len(start), [*[0] * (len(start) - len(point)), *point])

    if op.results:
        return [tables.computed(view.buffer.element, sizes, lambda point: engine.load(view, place(point)))]
    with engine.nest(sizes) as point:
        engine.store(view, place(point), stored.at(point))
    return []


def _transferred(
    tables: Tables, op: Op, sizes: Point, indices: Sequence[Datum], masks: Sequence[Table], point: Point
) -> tuple[list[terms.Truth], list[Number]]:
    """When a lane is on, and its place in the base."""
    engine, lane = tables.engine, [point[axis] for axis in mask_axes(op)] or [0]
    conditions, place = [engine.number(mask.at(lane)) == 1 for mask in masks], list(map(engine.number, indices))
    for k, axis, is_promised in zip(point, base_axes(op), integers_in(op.properties["in_bounds"]), strict=True):
        if axis is not None:
            place[axis] = place[axis] + k
            conditions += [place[axis] < sizes[axis]] * (not is_promised)
    return conditions, place


def _inside(tables: Tables, place: Point, sizes: Point) -> Point:
    for index, size in zip(place, sizes, strict=True):
        checks.inside(tables.engine, "a vector access outside a tensor", index, size)
    return place


def _is_plain_transfer(op: Op, base: Datum) -> bool:
    element = base.buffer.element if isinstance(base, View) else base.element
    return bool(vector_of(op).element == element and len(vector_of(op).shape) == len(base_axes(op)))


def _transfer_read(tables: Tables, op: Op, data: list[Datum], mask: Table | None) -> list[Datum] | None:
    (base,), indices, (padding,), masks = split(data, integers_in(op.properties["operandSegmentSizes"]))
    element = vector_of(op).element

    def load(place: Point) -> Datum:
        return (
            tables.engine.load(base, place) if isinstance(base, View) else base.at(_inside(tables, place, base.sizes))
        )

    def lane(point: Point) -> Datum:
        conditions, place = _transferred(tables, op, base.sizes, indices, masks + [mask] * bool(mask), point)
        return tables.engine.when(conditions, partial(load, place), padding, element)

    return [tables.computed(element, _sizes(op), lane)] if _is_plain_transfer(op, base) else None


def _transfer_write(tables: Tables, op: Op, data: list[Datum], mask: Table | None) -> list[Datum] | None:
    (vector,), (base,), indices, masks = split(data, integers_in(op.properties["operandSegmentSizes"]))
    if not _is_plain_transfer(op, base):
        return None
    engine, array = tables.engine, None if isinstance(base, View) else tables.writable(base)

    def store(place: Point, datum: Datum) -> None:
        if array:
            engine.put(array, _inside(tables, place, base.sizes), datum)
        else:
            engine.store(base, place, datum)

    with engine.nest(vector.sizes) as point:
        conditions, place = _transferred(tables, op, base.sizes, indices, masks + [mask] * bool(mask), point)
        engine.when(conditions, partial(store, place, vector.at(point)))
    return [tables.held(array)] if array else []


# Moves


def _broadcast(tables: Tables, op: Op, data: list[Datum]) -> list[Datum]:
    source = _table(tables, data[0], op)

    def origin(point: Point) -> Point:
        last = point[len(point) - len(source.sizes) :]
        return [0 if size == 1 else k for k, size in zip(last, source.sizes, strict=True)]

    return [moved(source, _sizes(op), origin)]


def _transpose(tables: Tables, op: Op, data: list[Datum]) -> list[Datum]:
    order = integers_in(op.properties["permutation"])
    return [moved(data[0], _sizes(op), lambda point: [point[order.index(k)] for k in range(len(order))])]


def _shape_cast(tables: Tables, op: Op, data: list[Datum]) -> list[Datum]:
    old, new = ([k for k, size in enumerate(sizes) if size != 1] for sizes in (data[0].sizes, _sizes(op)))
    keeps_axes = [data[0].sizes[k] for k in old] == [_sizes(op)[k] for k in new]
    groups = [([a], [b]) for a, b in zip(old, new, strict=True)] if keeps_axes else [(old, new)]
    return [tables.reshaped(data[0], _sizes(op), groups)]


def _position(tables: Tables, op: Op, dynamic: Sequence[Datum], whole: Table, part: Point) -> list[Number] | None:
    position = mixed(op.properties["static_position"], iter(dynamic))
    if len(position) + len(part) != len(whole.sizes) or not all(isinstance(k, int | terms.Term) for k in position):
        return None
    for index, size in zip(position, whole.sizes, strict=False):
        tables.engine.require_defined(index, Failure.UNCOVERED)
        inside = terms.conjunction([index >= 0, index < size])
        tables.engine.check(inside, f"{op.name} at a position that is out of range", Failure.UNCOVERED)
    return position


def _extract(tables: Tables, op: Op, data: list[Datum]) -> list[Datum] | None:
    position = _position(tables, op, data[1:], data[0], _sizes(op))
    return None if position is None else _value(moved(data[0], _sizes(op), lambda point: [*position, *point]), op)


def _overlaid(tables: Tables, whole: Table, part: Table, offsets: Point) -> list[Datum]:
    leading = len(whole.sizes) - len(part.sizes)
    lifted = moved(part, [*[1] * leading, *part.sizes], lambda point: point[leading:])
    return [tables.overlaid(whole, lifted, offsets, [1] * len(offsets))]


def _insert(tables: Tables, op: Op, data: list[Datum]) -> list[Datum] | None:
    part = _table(tables, data[0], op)
    position = _position(tables, op, data[2:], data[1], part.sizes)
    return None if position is None else _overlaid(tables, data[1], part, [*position, *[0] * len(part.sizes)])


def _extract_slice(tables: Tables, op: Op, data: list[Datum]) -> list[Datum]:
    offsets, rank = integers_in(op.properties["offsets"]), len(_sizes(op))
    return [tables.sliced(data[0], [*offsets, *[0] * rank][:rank], _sizes(op), [1] * rank)]


def _below(bounds: Point, op: Op) -> list[Datum]:
    def bit(point: Point) -> Datum:
        truth = terms.conjunction(k < bound for k, bound in zip(point or [0], bounds, strict=True))
        return truth if isinstance(truth, terms.Term) else int(truth)

    return [formula(I1, _sizes(op), bit)]


def _create_mask(tables: Tables, op: Op, data: list[Datum]) -> list[Datum]:
    with tables.engine.failing(Failure.UNCOVERED):  # a poison bound gives poison bits
        return _below(list(map(tables.engine.number, data)), op)


# Arithmetic


def _fold(
    tables: Tables, op: Op, start: Datum, sizes: Point, axes: Sequence[int], term: Callable[[Point], Datum], mask: Datum
) -> list[Datum]:
    """Combines the term at each point into the lane that its `axes` name."""
    engine, combine = tables.engine, arithmetic.combiner(tables.engine, op)
    totals = tables.copied(_table(tables, start, op))
    with engine.nest(sizes) as point, engine.failing(Failure.UNCOVERED):
        lane = [point[axis] for axis in axes]
        conditions = [engine.number(mask.at(point)) == 1] if mask else []
        engine.when(conditions, lambda: engine.put(totals, lane, combine(engine.get(totals, lane), term(point))))
    return _value(tables.held(totals), op)


def _reduction(tables: Tables, op: Op, data: list[Datum], mask: Table | None) -> list[Datum] | None:
    source, name = data[0], combiner_of(op) or ""
    if not source.sizes:
        return None
    if data[1:] or mask or name == "arith.addf":
        start = data[1] if data[1:] else identity_of(name, source.element)
        return _fold(tables, op, start, source.sizes, (), source.at, mask)
    return _fold(tables, op, source.at([0]), [source.sizes[0] - 1], (), lambda point: source.at([point[0] + 1]), None)


def _multi_reduction(tables: Tables, op: Op, data: list[Datum], mask: Table | None) -> list[Datum]:
    kept = [k for k in range(len(data[0].sizes)) if k not in integers_in(op.properties["reduction_dims"])]
    return _fold(tables, op, data[1], data[0].sizes, kept, data[0].at, mask)


def _contract(tables: Tables, op: Op, data: list[Datum], mask: Table | None) -> list[Datum]:
    (*factors, result), multiply = indexing_of(op), arithmetic.multiplier(tables.engine, op)

    def product(point: Point) -> Datum:
        lanes = [each.at([point[loop] for loop in loops]) for each, loops in zip(data, factors, strict=False)]
        return multiply(*arithmetic.widened(tables.engine, lanes, data[0].element, lane_of(op.results[0].type)))

    return _fold(tables, op, data[2], [axis.size for axis in loops_of(op)], result, product, mask)


def _fma(tables: Tables, op: Op, data: list[Datum]) -> list[Datum]:
    fuse = partial(tables.engine.scalar, "math.fma", data[0].element)
    return [tables.computed(data[0].element, _sizes(op), lambda point: fuse(*(each.at(point) for each in data)))]


def _outer_product(tables: Tables, op: Op, data: list[Datum], mask: Table | None) -> list[Datum] | None:
    engine, (left, right), element = tables.engine, (data[0], _table(tables, data[1], op)), data[0].element
    select = engine.bind(Signature("arith.select", {}, [I1, element, element], [element]))

    def lane(point: Point) -> Datum:
        factors, multiply = (left.at(point[:1]), right.at(point[1:])), arithmetic.multiplier(engine, op)
        if not data[2:]:
            return multiply(*factors)
        old = data[2].at(point)
        if combiner_of(op) == "arith.addf":
            new = engine.scalar("math.fma", element, *factors, old)
        else:
            new = arithmetic.combiner(engine, op)(old, multiply(*factors))
        return select(mask.at(point), new, old) if mask else new

    return [tables.computed(element, _sizes(op), lane)]


def _mask(tables: Tables, op: Op, data: list[Datum]) -> Sequence[Datum] | None:
    inner = op.regions[0].blocks[0].ops[0]
    is_plain = inner.name in _MASKABLE and len(op.operands) == 1
    return _MASKABLE[inner.name](tables, inner, data[1:], data[0]) if is_plain else None


def _unmasked(lower: Masked) -> Lowering:
    return lambda tables, op, data: lower(tables, op, data, None)


_MASKABLE: dict[str, Masked] = {
    "vector.transfer_read": _transfer_read,
    "vector.transfer_write": _transfer_write,
    "vector.reduction": _reduction,
    "vector.multi_reduction": _multi_reduction,
    "vector.contract": _contract,
    "vector.outerproduct": _outer_product,
}
LOWERINGS: dict[str, Lowering] = {
    **{name: _unmasked(lower) for name, lower in _MASKABLE.items()},
    "vector.mask": _mask,
    "vector.broadcast": _broadcast,
    "vector.transpose": _transpose,
    "vector.shape_cast": _shape_cast,
    "vector.extract": _extract,
    "vector.insert": _insert,
    "vector.extract_strided_slice": _extract_slice,
    "vector.insert_strided_slice": lambda tables, op, data: _overlaid(
        tables, data[1], data[0], integers_in(op.properties["offsets"])
    ),
    "vector.step": lambda tables, op, data: [formula(INDEX, _sizes(op), lambda point: point[0])],
    "vector.create_mask": _create_mask,
    "vector.constant_mask": lambda tables, op, data: _below(integers_in(op.properties["mask_dim_sizes"]), op),
    "vector.fma": _fma,
}
