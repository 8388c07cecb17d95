"""Ranges of loop counters. A range is the op `range` over a lower bound, an upper bound and a step."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.egraph import linear
from eqopt.egraph.terms import UNIT, Term, Terms, signed, statements
from eqopt.frontend.types import INDEX, bit_width

UNSIGNED = 1  # the flag of a range whose counter is compared as unsigned
GUESSED_TRIPS = 100.0  # of a loop whose bounds are unknown
Interval = tuple[int, int]


def make_range(terms: Terms, *bounds: Term, flags: int = 0) -> Term:
    return terms.op("range", UNIT, *bounds, flags=flags)


def axes(terms: Terms, bounds: Sequence[Term], rank: int) -> list[Term]:
    """The ranges of a parallel loop, from its lower bounds, then its upper bounds, then its steps."""
    return [make_range(terms, *bounds[axis : 3 * rank : rank]) for axis in range(rank)]


def is_steady(range_: Term) -> bool:
    """Whether the counter rises from the lower bound without wrapping, as a signed number."""
    lower, upper, step = (signed(bound) for bound in range_.kids)
    if range_.flags == UNSIGNED and any(bound is None or bound < 0 for bound in (lower, upper, step)):
        return False
    type_ = range_.kids[0].type
    if type_ == INDEX or step == 1:
        return True
    return upper is not None and step is not None and upper - 1 + step < 1 << ((bit_width(type_) or 1) - 1)


def constant_trips(range_: Term) -> int | None:
    lower, upper, step = range_.kids
    stride = signed(step)
    if lower is upper:
        return 0
    (lower_atoms, start), (upper_atoms, end) = linear.parts(lower), linear.parts(upper)
    if lower_atoms != upper_atoms:
        return None
    if range_.flags == UNSIGNED and (lower_atoms or min(start, end) < 0):
        return None
    if end <= start:
        return 0
    return -((start - end) // stride) if stride and stride > 0 and is_steady(range_) else None


def interval(term: Term, depth: int = 6) -> Interval | None:
    """Bounds on a value made of constants and loop counters, for estimates."""
    term = term.plain
    if term.kind == "Name":
        return term.origin.interval
    if (value := signed(term)) is not None:
        return value, value
    if not depth or (term.head not in linear.AFFINE and term.head not in linear.EXTREMES):
        return None
    found = [interval(kid, depth - 1) for kid in term.kids]
    known = [each for each in found if each is not None]
    if len(known) < len(found):
        return None
    lows, highs = zip(*known, strict=True)
    if term.head in linear.EXTREMES:
        pick = min if term.head == "affine.min" else max
        return pick(lows), pick(highs)
    if term.head == "affine.sum":
        ends = [sorted((low * factor, high * factor)) for (low, high), factor in zip(known, term.bits, strict=False)]
        return sum(end[0] for end in ends) + term.bits[-1], sum(end[1] for end in ends) + term.bits[-1]
    if term.head == "affine.mul" or lows[1] != highs[1] or lows[1] <= 0:
        return None
    if term.head == "affine.mod":
        return 0, lows[1] - 1
    rounding = lows[1] - 1 if term.head == "affine.ceildiv" else 0
    return (lows[0] + rounding) // lows[1], (highs[0] + rounding) // lows[1]


def counter_interval(range_: Term) -> Interval | None:
    lower, upper = interval(range_.kids[0]), interval(range_.kids[1])
    return (lower[0], max(lower[0], upper[1] - 1)) if lower and upper and is_steady(range_) else None


def likely_trips(terms: Terms, range_: Term) -> float:
    """An estimate of the mean trip count."""
    exact = constant_trips(range_)
    if exact is not None:
        return float(exact)
    lower, upper, step = range_.kids
    stride = max(signed(step) or 1, 1)
    if lower.type != INDEX:
        return GUESSED_TRIPS
    spans = []
    for end in upper.plain.kids if upper.plain.head == "affine.min" else (upper,):
        span = linear.add(terms, end, lower, -1)
        if known := interval(span):
            spans.append((max(known[0], 0) + max(known[1], 0)) / 2)
    return max(min(spans, default=GUESSED_TRIPS) / stride, 0.5)


def segments(body: Term) -> list[list[Term]]:
    """A body cut into its loops and the runs of other statements between them."""
    found: list[list[Term]] = []
    for statement in statements(body):
        if statement.kind == "For" or not found or found[-1][0].kind == "For":
            found.append([])
        found[-1].append(statement)
    return found


def inner_loops(body: Term) -> list[Term]:
    """The loops of a body, and theirs in turn; not those under a condition."""
    loops = [statement for statement in statements(body) if statement.kind == "For"]
    return [found for loop in loops for found in (loop, *inner_loops(loop.kids[4]))]
