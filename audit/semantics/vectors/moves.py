"""The ops that move lanes or bits, and the masks. frontend/semantics/meaning/lanes.py says where each lane goes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial, reduce

from eqopt.audit.semantics.engine import Datum, Definition, Engine
from eqopt.audit.semantics.vectors.masks import selector
from eqopt.frontend.dialects.vector_shared import lane_of, sizes_of
from eqopt.frontend.ir.attributes import DYNAMIC, INTEGER_PREDICATES, IntegerAttr, integers_in, mixed
from eqopt.frontend.ir.constraints import types_of
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, I64, INDEX, FloatType, IntegerType, Type
from eqopt.frontend.semantics.meaning import POISON, NoMeaning
from eqopt.frontend.semantics.meaning.lanes import CONSTANTS, MOVES, lanes_of, move, points, value_of
from eqopt.frontend.semantics.meaning.scalars import Function, Signature, width_of
from eqopt.frontend.syntax.properties import i64_array


def _signature(op: Op) -> Signature:
    return Signature(op.name, op.properties, types_of(op.operands), types_of(op.results))


def _comparison(engine: Engine, predicate: str) -> Function:
    properties = {"predicate": IntegerAttr(INTEGER_PREDICATES.index(predicate), I64)}
    return engine.bind(Signature("arith.cmpi", properties, [INDEX, INDEX], [I1]))


def _all(engine: Engine, bits: Sequence[Datum]) -> Datum:
    return reduce(partial(engine.scalar, "arith.andi", I1), bits)


def _positioned(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    """vector.extract or vector.insert. At a position that is not known, it chooses among all that are in range."""
    static, type_ = op.properties["static_position"], op.results[0].type
    first = len(data) - integers_in(static).count(DYNAMIC)
    dynamic = data[first:]

    def at(indices: Sequence[int]) -> Datum:
        position = i64_array(mixed(static, iter(indices)))
        return move(_signature(op)._replace(properties={"static_position": position}), data)[0]

    if all(isinstance(index, int) for index in dynamic):
        return [at(dynamic)]
    axes = zip(integers_in(static), sizes_of(op.operands[first - 1].type), strict=False)
    equal, select = _comparison(engine, "eq"), selector(engine, lane_of(type_))
    chosen = [POISON] * math.prod(sizes_of(type_))
    for indices in points([size for index, size in axes if index == DYNAMIC]):
        engine.spend(len(chosen))
        is_there = _all(engine, list(map(equal, dynamic, indices)))
        chosen = list(map(partial(select, is_there), lanes_of(at(indices), type_), chosen))
    return [value_of(chosen, type_)]


def _create_mask(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    sizes, less = sizes_of(op.results[0].type) or (1,), _comparison(engine, "slt")
    engine.spend(math.prod(sizes))
    axes = [[less(k, bound) for k in range(size)] for size, bound in zip(sizes, data, strict=True)]
    return [tuple(_all(engine, [bits[k] for bits, k in zip(axes, point, strict=True)]) for point in points(sizes))]


def converter(engine: Engine, name: str, source: Type, target: Type) -> Function:
    """An arith cast, or none where the type stays."""
    return (lambda datum: datum) if source == target else engine.bind(Signature(name, {}, [source], [target]))


def _bitcast(engine: Engine, op: Op, data: list[Datum]) -> list[Datum]:
    """The first lane has the lowest bits. A lane is poison if any of its bits comes from one that is."""
    source, target = lane_of(op.operands[0].type), lane_of(op.results[0].type)
    old, new, count = width_of(source), width_of(target), math.prod(sizes_of(op.results[0].type))
    if old * len(data[0]) != new * count:
        raise NoMeaning(f"{op.name} of an index that does not have 64 bits")
    if source == target:
        return data
    engine.spend(count + len(data[0]))
    before, wide, after = map(IntegerType, (old, max(old, new), new))
    to_bits = converter(engine, "arith.bitcast", source if isinstance(source, FloatType) else before, before)
    from_bits = converter(engine, "arith.bitcast", after, target if isinstance(target, FloatType) else after)
    widen, narrow = converter(engine, "arith.extui", before, wide), converter(engine, "arith.trunci", wide, after)
    words = [widen(to_bits(lane)) for lane in data[0]]

    def part(word: int, start: int) -> Datum:
        gap = word * old - start
        return engine.scalar("arith.shli" if gap > 0 else "arith.shrui", wide, words[word], abs(gap))

    def lane(start: int) -> Datum:
        parts = [part(word, start) for word in range(start // old, (start + new - 1) // old + 1)]
        return from_bits(narrow(reduce(partial(engine.scalar, "arith.ori", wide), parts)))

    return [tuple(map(lane, range(0, new * count, new)))]


DEFINITIONS: dict[str, Definition] = {
    **dict.fromkeys([*MOVES, *CONSTANTS], lambda engine, op, data: move(_signature(op), data)),
    "vector.extract": _positioned,
    "vector.insert": _positioned,
    "vector.create_mask": _create_mask,
    "vector.bitcast": _bitcast,
}
