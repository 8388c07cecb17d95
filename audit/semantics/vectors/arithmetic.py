"""Products and reductions. docs/semantics.md gives the order in which they combine floats."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, product

from eqopt.audit.semantics.engine import Datum, Definition, Engine
from eqopt.audit.semantics.layout import identity_of
from eqopt.audit.semantics.vectors.masks import Mask, Masked, selector
from eqopt.audit.semantics.vectors.moves import converter
from eqopt.frontend.dialects.vector_arithmetic import combiner_of, indexing_of, kind_of, loops_of
from eqopt.frontend.dialects.vector_shared import lane_of, sizes_of
from eqopt.frontend.ir.attributes import TRUE, FlagsAttr, integers_in
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import FloatType, IntegerType, Type
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.semantics.meaning.lanes import lane_at, lanes_of, points, value_of
from eqopt.frontend.semantics.meaning.scalars import Function, width_of

# MLIR's lowerings of a contraction differ in how they group its sums, and in whether they fuse its products.
_FREELY = Op("vector.contract", properties={"fastmath": FlagsAttr("fastmath", frozenset(["reassoc", "contract"]))})


def rounds_freely(op: Op) -> bool:
    """It is a contraction of floats, which counts as having `reassoc` and `contract`."""
    return op.name == _FREELY.name and combiner_of(op) in ("arith.addf", "arith.mulf")


def _element(op: Op) -> Type:
    return lane_of(op.results[0].type)


def combiner(engine: Engine, op: Op) -> Function:
    name = combiner_of(op)
    if name is None:
        raise NoMeaning(f"{op.name} cannot combine {_element(op)} by <{kind_of(op)}>")
    return partial(engine.scalar, name, _element(op), like=_FREELY if rounds_freely(op) else op)


def multiplier(engine: Engine, op: Op) -> Function:
    name = "arith.mulf" if isinstance(_element(op), FloatType) else "arith.muli"
    return partial(engine.scalar, name, _element(op), like=_FREELY if rounds_freely(op) else op)


def _fold(engine: Engine, op: Op, start: Datum, terms: Iterable[tuple[int, Datum]], mask: Mask) -> list[Datum]:
    """Combines each term into its lane of the result, in order. The mask has a bit for each term."""
    type_, combine, select = op.results[0].type, combiner(engine, op), selector(engine, _element(op))
    totals = list(lanes_of(start, type_))
    for number, (lane, term) in enumerate(terms):
        totals[lane] = select(mask.bit(number), combine(totals[lane], term), totals[lane])
    return [value_of(totals, type_)]


def _reduction(engine: Engine, op: Op, data: list[Datum], mask: Mask) -> list[Datum]:
    terms, name = list(data[0]), combiner_of(op) or ""
    engine.spend(len(terms))
    if data[1:]:
        start = data[1]
    elif mask.bits is None and name != "arith.addf":  # LLVM starts a sum from +0.0
        start = terms.pop(0)
    else:
        start = identity_of(name, _element(op))
    return _fold(engine, op, start, ((0, term) for term in terms), mask)


def _multi_reduction(engine: Engine, op: Op, data: list[Datum], mask: Mask) -> list[Datum]:
    sizes, reduced = sizes_of(op.operands[0].type), integers_in(op.properties["reduction_dims"])
    engine.spend(len(data[0]))
    kept = [axis for axis in range(len(sizes)) if axis not in reduced]
    targets = (lane_at([point[axis] for axis in kept], sizes_of(op.results[0].type)) for point in points(sizes))
    return _fold(engine, op, data[1], zip(targets, data[0], strict=True), mask)


def widened(engine: Engine, lanes: Sequence[Datum], source: Type, target: Type) -> list[Datum]:
    is_wider = type(source) is type(target) and width_of(source) < width_of(target)
    if source != target and not is_wider:
        raise NoMeaning(f"a vector.contract of {source} into {target} is not modelled")
    name = "arith.extsi" if isinstance(source, IntegerType) else "arith.extf"
    return list(map(converter(engine, name, source, target), lanes))


def _contract(engine: Engine, op: Op, data: list[Datum], mask: Mask) -> list[Datum]:
    counts, multiply = [axis.size for axis in loops_of(op)], multiplier(engine, op)
    engine.spend(2 * math.prod(counts))
    lhs, rhs = (widened(engine, factor, lane_of(op.operands[0].type), _element(op)) for factor in data[:2])
    layouts = [(loops, [counts[loop] for loop in loops]) for loops in indexing_of(op)]
    places = ([lane_at([point[loop] for loop in loops], sizes) for loops, sizes in layouts] for point in points(counts))
    return _fold(engine, op, data[2], ((lane, multiply(lhs[left], rhs[right])) for left, right, lane in places), mask)


def _outer_product(engine: Engine, op: Op, data: list[Datum], mask: Mask) -> list[Datum]:
    pairs, multiply = list(product(data[0], lanes_of(data[1], op.operands[1].type))), multiplier(engine, op)
    engine.spend(len(pairs))
    if not data[2:]:  # MLIR's lowering heeds no mask then
        return [tuple(multiply(*pair) for pair in pairs)]
    if combiner_of(op) != "arith.addf":
        return _fold(engine, op, data[2], enumerate(multiply(*pair) for pair in pairs), mask)
    fuse, select = partial(engine.scalar, "math.fma", _element(op)), selector(engine, _element(op))
    return [tuple(select(mask.bit(lane), fuse(*pairs[lane], old), old) for lane, old in enumerate(data[2]))]


def _fma(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    return [tuple(map(partial(engine.scalar, "math.fma", _element(op)), *data))]


def _scan(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    """As MLIR lowers it: an inclusive scan ignores its initial value, and the second result is the last slice."""
    sizes, (axis,) = sizes_of(op.operands[0].type), integers_in(op.properties["reduction_dim"])
    engine.spend(len(data[0]))
    combine, results, ends = combiner(engine, op), list(data[0]), []
    for point, initial in zip(points(sizes[:axis] + sizes[axis + 1 :]), data[1], strict=True):
        line = [lane_at((*point[:axis], k, *point[axis:]), sizes) for k in range(sizes[axis])]
        terms = [data[0][lane] for lane in line]
        totals = accumulate(terms if op.properties["inclusive"] == TRUE else [initial, *terms[:-1]], combine)
        for lane, total in zip(line, totals, strict=True):
            results[lane] = total
        ends.append(results[line[-1]])
    return [tuple(results), tuple(ends)]


DEFINITIONS: dict[str, Definition] = {"vector.fma": _fma, "vector.scan": _scan}
MASKABLE: dict[str, Masked] = {
    "vector.reduction": _reduction,
    "vector.multi_reduction": _multi_reduction,
    "vector.contract": _contract,
    "vector.outerproduct": _outer_product,
}
