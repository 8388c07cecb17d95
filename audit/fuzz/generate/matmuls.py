"""Matrix products in loops, wide enough for strips, panels and register tiles of short vectors."""

from __future__ import annotations

from contextlib import ExitStack

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.builder import Builder
from eqopt.audit.fuzz.generate.terms import Buffer, Linear, Range, Value, is_float


def matmuls(b: Builder) -> None:
    """On a rectangle or a triangle, summed in memory or in a carried value; an operand may be transposed."""
    b.element = b.pick("f32", "i32", "i64", "f32")
    b.distinct = not b.chance(20)
    result = b.buffer(2)
    with b.loop(_span(b, b.pick(4, 6, 8, 9, 13))):
        i, width = b.ivs[-1], b.pick(8, 4, 7, 12, 16, 19)
        lower, upper = Range(Linear(0), i + b.pick(1, 0, 2)), Range(i + b.pick(0, 1), Linear(width))
        columns, depth = b.pick(*[_span(b, width)] * 3, lower, upper), _span(b, b.pick(4, 2, 7))
        b.pick(_carried, _in_memory)(b, result, i, columns, depth)


def _span(b: Builder, trips: int) -> Range:
    if b.chance(15):
        return Range(Linear(0), b.symbol(0, trips))
    lower = Linear(b.pick(0, 0, 0, 1))
    return Range(lower, lower + trips, Linear(2 if b.perturb() else 1))


def _carried(b: Builder, result: Buffer, i: Linear, columns: Range, depth: Range) -> None:
    with b.loop(columns):
        j = b.ivs[-1]
        start = b.load(result, [i, j]) if b.chance(50) else b.constant(0, b.element)
        with b.loop(depth, [start]) as loop:
            loop.yields = [_step(b, loop.carried[0], result, i, j, b.ivs[-1])]
        b.store(loop.results[0], result, parts.subscripts(b, 2, [i, j]))


def _in_memory(b: Builder, result: Buffer, i: Linear, columns: Range, depth: Range) -> None:
    order = b.pick(1, -1)
    with ExitStack() as nest:
        for span in (columns, depth)[::order]:
            nest.enter_context(b.loop(span))
        j, k = b.ivs[-2:][::order]
        place = parts.subscripts(b, 2, [i, j])
        b.store(_step(b, b.load(result, place), result, i, j, k), result, place)


def _step(b: Builder, total: Value, result: Buffer, i: Linear, j: Linear, k: Linear) -> Value:
    left, right = (
        b.load(result if b.perturb() else b.buffer(2), parts.subscripts(b, 2, ivs))
        for ivs in ([i, k], b.pick([k, j], [k, j], [j, k]))
    )
    suffix = "f" if is_float(b.element) else "i"
    term = b.binary(f"mul{suffix}", left, right)
    return parts.mix(b, total, term) if b.chance(25) else b.binary(f"add{suffix}", total, term)
