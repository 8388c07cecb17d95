"""What a register tile is made of: iterations that run at once, and a buffer to pack operands into."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.egraph.encode.storage import Buffer
from eqopt.egraph.terms import (
    UNIT,
    Do,
    For,
    If,
    Origin,
    Range,
    Store,
    Term,
    lanes,
    linear,
    loops,
    nested,
    shaped,
    signed,
)
from eqopt.egraph.terms.describe import describe
from eqopt.frontend.ir.attributes import IntegerAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, I64, INDEX, MemRefType, VectorType, bit_width
from eqopt.frontend.syntax.properties import SEGMENTS, i32_array
from eqopt.rules.primitives.ops import alone
from eqopt.rules.primitives.registry import Context, NoAnswer, Values, primitive

MOST_AT_ONCE = 1024  # iterations
MOST_COPIES = 32
ALIGNMENT = 64  # bytes: a cache line, and the widest vector


@primitive("range -> list")
def most_trips(context: Context, range_: Range) -> tuple[int, ...]:
    """[the trip count] if that is known, or else [a bound that a minimum in the upper bound puts on it], or []."""
    return () if (count := lanes.most_trips(context.terms, range_)) is None else (count,)


def _short_loop(context: Context, code: Term, most: int) -> tuple[For, int]:
    loop = alone(code)
    if not isinstance(loop, For) or loop.carried or loop.induction.type != INDEX or loop.range.flags:
        raise NoAnswer(f"{describe(code)} is not one loop that counts an index and carries nothing")
    count = lanes.most_trips(context.terms, loop.range)
    if count is None or count > most:
        raise NoAnswer(f"{describe(loop)} may have more than {most} iterations")
    return loop, count


def _together(context: Context, loop: For, copies: Sequence[lanes.Copy]) -> Term:
    try:
        return context.terms.sequence(lanes.together(loop.body, copies) if copies else [])
    except lanes.Irregular as why:
        raise NoAnswer(str(why)) from None


@primitive("code -> code")
def side_by_side(context: Context, loop: Term) -> Term:
    """A copy of the body for each of a known number of iterations. They advance statement by statement."""
    terms, (loop, count) = context.terms, _short_loop(context, loop, MOST_COPIES)
    if loops.constant_trips(loop.range) is None:
        raise NoAnswer(f"the trip count of {describe(loop)} is not a known number")
    starts = [linear.add(terms, loop.range.lower, number * (signed(loop.range.step) or 0)) for number in range(count)]
    return _together(context, loop, [lanes.Copy(terms, loop.induction, start) for start in starts])


@primitive("code -> code")
def in_lanes(context: Context, loop: Term) -> Term:
    """The iterations, `most_trips` or fewer, as the lanes of the target's vectors. They advance op by op."""
    terms, (loop, left) = context.terms, _short_loop(context, loop, MOST_AT_ONCE)
    lower, upper, step = loop.range.operands
    bits = max([bit_width(each.value.type) or 64 for each in nested(loop) if isinstance(each, Store)], default=64)
    width = 8 * context.program.assumptions.vector_bytes // bits
    if signed(step) != 1 or width < 2:
        raise NoAnswer(f"{describe(loop)} does not count in ones" if width > 1 else "there are no vectors")
    if loops.constant_trips(loop.range) is None:
        mask = shaped.op(
            terms, "vector.create_mask", VectorType((max(left, 1),), I1), [linear.add(terms, upper, lower, -1)]
        )
        body = _together(context, loop, [lanes.Lanes(terms, loop.induction, lower, count=max(left, 1), mask=mask)])
        runs = terms.op("arith.cmpi<slt>", I1, lower, upper)  # what all lanes share needs one that is on
        branch = terms.new(
            If, tag=terms.untagged, condition=runs, then=body, then_yields=(),
            otherwise=terms.nil, else_yields=(), results=(),
        )  # fmt: skip
        return terms.sequence([branch])
    copies: list[lanes.Copy] = []
    while left:  # LLVM keeps a vector in registers only if it fits one, or has a power of two of lanes
        count = left if left < width else 1 << (left.bit_length() - 1)
        copies.append(lanes.Lanes(terms, loop.induction, lower, count=count))
        lower, left = linear.add(terms, lower, count), left - count
    return _together(context, loop, copies)


@primitive("value list -> code")
def new_buffer(context: Context, like: Term, sizes: Values) -> Term:
    """A `memref.alloc` of these sizes, for elements like this value. Nothing but loads and stores may use it."""
    terms, shape = context.terms, tuple(map(signed, sizes))
    if any(size.type != INDEX for size in sizes) or any(length is not None and length < 0 for length in shape):
        raise NoAnswer("a size is no index, or is negative")
    dynamic = [size for size, length in zip(sizes, shape, strict=True) if length is None]
    properties = {"alignment": IntegerAttr(ALIGNMENT, I64), SEGMENTS: i32_array([len(dynamic), 0])}
    op = Op("memref.alloc", (), [MemRefType(shape, like.type)], properties)
    (result,) = op.results
    result.name, context.program.buffers[result] = "scratch", Buffer(read=True)
    buffer = terms.name(result.type, Origin(op, result))
    return terms.new(
        Do, op.name, tag=terms.name(UNIT, Origin(op)), operands=dynamic, regions=terms.nil, results=[buffer]
    )
