"""Ranges and known bits of the classes of integer values.

A fact holds in every lane of a value that is not poison. Overflow flags are not used: code that overflows in spite of
them keeps the behaviour that it has in practice.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, cached_property, reduce
from operator import add, and_, mul, or_, sub, xor
from typing import NamedTuple

from eqopt.egraph import loops
from eqopt.egraph.program import Program
from eqopt.egraph.snapshot import Graph
from eqopt.egraph.terms import Term
from eqopt.frontend.interfaces import meaning
from eqopt.frontend.types import bit_width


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


def _aligned(known: Known, zeros: int) -> Known:
    return meet(known, with_bits(known.width, (1 << min(zeros, known.width)) - 1, 0)) if zeros else known


def _add(width: int, a: Known, b: Known) -> Known:
    return _aligned(between(width, a.least + b.least, a.greatest + b.greatest), min(a.trailing_zeros, b.trailing_zeros))


def _subtract(width: int, a: Known, b: Known) -> Known:
    return _aligned(between(width, a.least - b.greatest, a.greatest - b.least), min(a.trailing_zeros, b.trailing_zeros))


def _multiply(width: int, a: Known, b: Known) -> Known:
    corners = [x * y for x in (a.least, a.greatest) for y in (b.least, b.greatest)]
    return _aligned(between(width, min(corners), max(corners)), a.trailing_zeros + b.trailing_zeros)


def _by_constant(shift: Callable[[Known, int], Known]) -> Callable[[int, Known, Known], Known]:
    return lambda width, a, b: shift(a, b.least) if 0 <= b.least == b.greatest < width else anything(width)


def _shift_left(a: Known, by: int) -> Known:
    moved = with_bits(a.width, ~(~a.zeros << by), a.ones << by)
    return meet(moved, between(a.width, a.least << by, a.greatest << by))


def _shift_right(a: Known, by: int) -> Known:
    moved = with_bits(a.width, ~((a.mask & ~a.zeros) >> by), a.ones >> by)
    return meet(moved, between(a.width, a.unsigned[0] >> by, a.unsigned[1] >> by))


def _quotient(width: int, a: Known, b: Known) -> Known:
    """Rounded either way, a quotient by a positive number lies between these."""
    if b.least <= 0:
        return anything(width)
    least = min(a.least // b.least, a.least // b.greatest)
    return between(width, least, max(-(-a.greatest // b.least), -(-a.greatest // b.greatest)))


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
    ("divide", True, "toward_zero"): _quotient,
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
    **dict.fromkeys(["arith.floordivsi", "arith.ceildivsi", "affine.floordiv", "affine.ceildiv"], _quotient),
    "affine.mul": _multiply,
    "affine.mod": lambda w, a, b: between(w, 0, max(b.greatest, 1) - 1),
    "affine.min": _signed(min),
    "affine.max": _signed(max),
}


def _weighted_sum(operands: Sequence[Known], weights: Sequence[int]) -> Known:
    total = between(64, weights[-1], weights[-1])
    for operand, weight in zip(operands, weights, strict=False):
        total = _add(64, total, _multiply(64, operand, between(64, weight, weight)))
    return total


class Analysis:
    """Answers for one round. The forms of a class are equal, so what holds of one holds of the class."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._graph = Graph()
        self._members: dict[Term, list[Term]] = {}
        self._known: dict[Term, Known] = {}

    def of(self, value: Term, graph: Graph) -> Known:
        """The value must be an integer of at least one bit."""
        if graph is not self._graph:
            members = defaultdict(list)
            for term, class_ in graph.classes.items():
                members[class_].append(term)
            for class_, terms in members.items():
                if len(terms) != len(self._members.get(class_, ())):
                    self._known.pop(class_, None)
            self._graph, self._members = graph, members
        return self._class(value)

    def _class(self, value: Term) -> Known:
        class_ = self._graph.find(value.plain)
        known = self._known.get(class_)
        if known is None:
            known = self._known[class_] = anything(bit_width(class_.type) or 1)  # for a class that contains itself
            for form in (class_, *self._members.get(class_, ())):
                known = meet(known, self._form(form, known.width))
            self._known[class_] = known
        return known

    def _form(self, form: Term, width: int) -> Known:
        if form.kind == "Const":
            return reduce(join, [between(width, bits, bits) for bits in form.bits])
        if form.kind == "Name" and form in self._ranges:
            lower, upper, step = [self._class(bound) for bound in self._ranges[form].kids]
            inside = between(width, lower.least, max(lower.least, upper.greatest - 1))
            return _aligned(inside, min(lower.trailing_zeros, step.trailing_zeros))
        if form.head == "affine.sum":
            return _weighted_sum([self._class(kid) for kid in form.kids], form.bits)
        if form.kind == "Op" and form.head in TRANSFERS and all(bit_width(kid.type) for kid in form.kids):
            operands = [self._class(kid) for kid in form.kids]
            return TRANSFERS[form.head](width, *operands)
        return anything(width)

    @cached_property
    def _ranges(self) -> dict[Term, Term]:
        """Of the input's loop counters that cannot wrap."""
        facts = (term for term in self.program.terms.all[: self.program.encoded] if term.head == "fact.in")
        return {fact.kids[0]: fact.kids[1] for fact in facts if loops.is_steady(fact.kids[1])}
