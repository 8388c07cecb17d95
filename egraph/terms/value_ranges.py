"""Ranges and known bits of integers, and what each op makes of them.

A fact holds in every lane of a value that is not poison. Overflow flags are not used: code that overflows in spite of
them keeps the behaviour that it has in practice.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from functools import cache, reduce
from operator import add, and_, mul, or_, sub, xor
from typing import NamedTuple

from eqopt.egraph.terms import AffineSum, Pure, Term, signed
from eqopt.frontend.interfaces import meaning

Interval = tuple[int, int]  # both ends included
WORD = 1 << 63  # no index has a greater magnitude
_UNBOUNDED = 192  # a width at which no op on indices wraps


class Known(NamedTuple):
    """Signed bounds, both included, and masks of the bits that are surely clear and surely set."""

    width: int
    least: int
    greatest: int
    zeros: int = 0
    ones: int = 0

    @property
    def mask(self) -> int:
        return (1 << self.width) - 1

    @property
    def unsigned(self) -> tuple[int, int]:
        if self.least >= 0 or self.greatest < 0:
            return self.least & self.mask, self.greatest & self.mask
        return self.ones, self.mask & ~self.zeros

    @property
    def trailing_zeros(self) -> int:
        return (~self.zeros & (self.zeros + 1)).bit_length() - 1


@cache
def anything(width: int) -> Known:
    return Known(width, -(1 << width >> 1), (1 << width >> 1) - 1)


def _as_signed(bits: int, width: int) -> int:
    return bits - (bits >> (width - 1) << width)


def between(width: int, least: int, greatest: int) -> Known:
    """A range of whole numbers, wrapped to the width. The bits that both ends start with are known."""
    mask = (1 << width) - 1
    low, high = _as_signed(least & mask, width), _as_signed(greatest & mask, width)
    if high - low != greatest - least or low > high:
        return anything(width)
    shared = mask & -(1 << ((low ^ high) & mask).bit_length())
    return Known(width, low, high, shared & ~low, shared & low)


def with_bits(width: int, zeros: int, ones: int) -> Known:
    mask, sign = (1 << width) - 1, 1 << (width - 1)
    zeros, ones = zeros & mask, ones & mask
    low, high = ones | (sign & ~zeros), mask & ~zeros & ~(sign & ~ones)
    return Known(width, _as_signed(low, width), _as_signed(high, width), zeros, ones)


def meet(a: Known, b: Known) -> Known:
    """Both hold. Facts that contradict each other are of a value that never exists, so either one will do."""
    both = Known(a.width, max(a.least, b.least), min(a.greatest, b.greatest), a.zeros | b.zeros, a.ones | b.ones)
    return both if both.least <= both.greatest and not both.zeros & both.ones else a


def join(a: Known, b: Known) -> Known:
    """One of them holds."""
    return Known(a.width, min(a.least, b.least), max(a.greatest, b.greatest), a.zeros & b.zeros, a.ones & b.ones)


def aligned(known: Known, zeros: int) -> Known:
    return meet(known, with_bits(known.width, (1 << min(zeros, known.width)) - 1, 0)) if zeros else known


def _add(width: int, a: Known, b: Known) -> Known:
    return aligned(between(width, a.least + b.least, a.greatest + b.greatest), min(a.trailing_zeros, b.trailing_zeros))


def _subtract(width: int, a: Known, b: Known) -> Known:
    return aligned(between(width, a.least - b.greatest, a.greatest - b.least), min(a.trailing_zeros, b.trailing_zeros))


def _multiply(width: int, a: Known, b: Known) -> Known:
    corners = [x * y for x in (a.least, a.greatest) for y in (b.least, b.greatest)]
    return aligned(between(width, min(corners), max(corners)), a.trailing_zeros + b.trailing_zeros)


def _by_constant(shift: Callable[[Known, int], Known]) -> Callable[[int, Known, Known], Known]:
    return lambda width, a, b: shift(a, b.least) if 0 <= b.least == b.greatest < width else anything(width)


def _shift_left(a: Known, by: int) -> Known:
    moved = with_bits(a.width, ~(~a.zeros << by), a.ones << by)
    return meet(moved, between(a.width, a.least << by, a.greatest << by))


def _shift_right(a: Known, by: int) -> Known:
    moved = with_bits(a.width, ~((a.mask & ~a.zeros) >> by), a.ones >> by)
    return meet(moved, between(a.width, a.unsigned[0] >> by, a.unsigned[1] >> by))


def _quotient(rounding: str) -> Callable[[int, Known, Known], Known]:
    """By a positive number. A quotient that is rounded toward zero lies between the other two."""

    def transfer(width: int, a: Known, b: Known) -> Known:
        if b.least <= 0:
            return anything(width)
        lows = [-(-a.least // by) if rounding == "upward" else a.least // by for by in (b.least, b.greatest)]
        highs = [a.greatest // by if rounding == "downward" else -(-a.greatest // by) for by in (b.least, b.greatest)]
        return between(width, min(lows), max(highs))

    return transfer


def _remainder(width: int, a: Known, b: Known) -> Known:
    most = max(-b.least, b.greatest, 1) - 1
    return between(width, max(-most, min(a.least, 0)), min(most, max(a.greatest, 0)))


def _sign_cast(width: int, a: Known) -> Known:
    return meet(between(width, a.least, a.greatest), with_bits(width, a.zeros, a.ones))


def _zero_cast(width: int, a: Known) -> Known:
    return meet(between(width, *a.unsigned), with_bits(width, a.zeros | ~a.mask, a.ones))


def _unsigned(pick: Callable[[int, int], int]) -> Callable[[int, Known, Known], Known]:
    return lambda width, a, b: between(width, pick(a.unsigned[0], b.unsigned[0]), pick(a.unsigned[1], b.unsigned[1]))


def _signed(pick: Callable[[int, int], int]) -> Callable[..., Known]:
    return lambda width, *all_: between(
        width, reduce(pick, [a.least for a in all_]), reduce(pick, [a.greatest for a in all_])
    )


# By the start of an op's meaning. Each takes the result's width and what is known of the operands.
_BY_MEANING: dict[tuple[object, ...], Callable[..., Known]] = {
    ("wrapping", add): _add,
    ("wrapping", sub): _subtract,
    ("wrapping", mul): _multiply,
    ("wrapping", and_): lambda w, a, b: with_bits(w, a.zeros | b.zeros, a.ones & b.ones),
    ("wrapping", or_): lambda w, a, b: with_bits(w, a.zeros & b.zeros, a.ones | b.ones),
    ("wrapping", xor): lambda w, a, b: with_bits(
        w, a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros
    ),
    ("shift_left",): _by_constant(_shift_left),
    ("shift_right", False): _by_constant(_shift_right),
    ("shift_right", True): _by_constant(lambda a, by: between(a.width, a.least >> by, a.greatest >> by)),
    ("divide", False, "toward_zero"): lambda w, a, b: between(w, 0, a.unsigned[1] // max(b.unsigned[0], 1)),
    ("divide", False, "remainder"): lambda w, a, b: between(w, 0, min(a.unsigned[1], max(b.unsigned[1], 1) - 1)),
    **{("divide", True, rounding): _quotient(rounding) for rounding in ("toward_zero", "downward", "upward")},
    ("divide", True, "remainder"): _remainder,
    **{("pick", pick, True): _signed(pick) for pick in (min, max)},
    **{("pick", pick, False): _unsigned(pick) for pick in (min, max)},
    ("select",): lambda w, condition, a, b: join(a, b),
    **dict.fromkeys([("resize", True), ("truncate",)], _sign_cast),
    ("resize", False): _zero_cast,
    ("count",): lambda w, a: between(w, 0, w),
}
TRANSFERS: dict[str, Callable[..., Known]] = {
    **{name: transfer for start, transfer in _BY_MEANING.items() for name in meaning(*start)},
    "affine.floordiv": _quotient("downward"),
    "affine.ceildiv": _quotient("upward"),
    "affine.mul": _multiply,
    "affine.mod": lambda w, a, b: between(w, 0, max(b.greatest, 1) - 1),
    "affine.min": _signed(min),
    "affine.max": _signed(max),
}


def of_op(op: Pure, width: int, operands: Sequence[Known]) -> Known:
    """The op is a sum, or one of `TRANSFERS`."""
    if not isinstance(op, AffineSum):
        return TRANSFERS[op.head](width, *operands)
    total = between(width, op.constant, op.constant)
    for operand, weight in zip(operands, op.bits, strict=False):
        total = _add(width, total, _multiply(width, operand, between(width, weight, weight)))
    return total


def bounds(term: Term, through: Container[str], leaf: Callable[[Term], Interval | None], depth: int) -> Interval | None:
    """Of an expression in some ops on indices. None if a leaf has none, or if any step may overflow."""
    term = term.plain
    if (value := signed(term)) is not None:
        return value, value
    if not depth or term.head not in through or not isinstance(term, Pure):
        return leaf(term)
    known = {}
    for operand in dict.fromkeys(term.operands):
        if (interval := bounds(operand, through, leaf, depth - 1)) is None:
            return None
        known[operand] = Known(_UNBOUNDED, *interval)
    result = of_op(term, _UNBOUNDED, [known[operand] for operand in term.operands])
    return (result.least, result.greatest) if result.least > -WORD and result.greatest < WORD else None
