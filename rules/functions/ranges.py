"""Arithmetic on loop ranges. New ranges count in `index`; `nth` and `offset` cast back to the old counter's type."""

from __future__ import annotations

from eqopt.egraph import linear, loops
from eqopt.egraph.analysis import TRANSFERS
from eqopt.egraph.describe import describe
from eqopt.egraph.linear import add, divide, extreme, multiply
from eqopt.egraph.terms import Term, Terms, mentioned, signed
from eqopt.frontend.types import I1, INDEX, Type, bit_width
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, function


def cast(terms: Terms, value: Term, type_: Type) -> Term:
    if value.type == type_:
        return value
    if (number := signed(value)) is not None:
        return terms.constant((number % (1 << (bit_width(type_) or 64)),), type_)
    return terms.op("arith.index_cast", type_, value)


class Span:
    """A range in `index` arithmetic, which must not overflow even where the loop is empty."""

    def __init__(self, context: Context, range_: Term) -> None:
        self.type = range_.kids[0].type
        if not loops.is_steady(range_) or (bit_width(self.type) or 0) > 64:
            raise NoAnswer(f"a counter from {describe(range_)} may wrap")
        terms = self.terms = context.terms
        self.lower, self.upper, self.step = (cast(terms, bound, INDEX) for bound in range_.kids)
        if (stride := signed(self.step)) is not None and stride <= 0:
            raise NoAnswer("the step is not positive")
        # Clamping keeps a bound from being an affine dimension, so it is left out where nothing can overflow.
        tame = self.type != INDEX and (bit_width(self.type) or 0) < 64
        tame = tame or bool(loops.interval(self.lower) and loops.interval(self.upper))
        tame = tame or loops.constant_trips(range_) is not None
        self.end = self.upper if tame else extreme(terms, "affine.max", [self.lower, self.upper])
        end = self.upper if signed(self.lower) == 0 and stride == 1 else self.end
        # An empty inner loop's step need not be positive if the loop is never reached.
        divisor = extreme(terms, "affine.max", [self.step, terms.index(1)])
        self.signed_trips = divide(terms, "ceildiv", add(terms, end, self.lower, -1), divisor)

    @property
    def trips(self) -> Term:
        known = loops.interval(self.signed_trips)
        if known and known[0] >= 0:
            return self.signed_trips
        return extreme(self.terms, "affine.max", [self.signed_trips, self.terms.index(0)])

    def at(self, number: Term) -> Term:
        return add(self.terms, self.lower, multiply(self.terms, number, self.step))

    def whole_groups(self, factor: int) -> Term:
        """The iterations in whole groups; below zero only if the loop is empty."""
        if not 1 < factor <= 1024 or (signed(self.step) or 1) * factor >= 1 << 62:
            raise NoAnswer(f"{factor} is no usable factor")
        size = self.terms.index(factor)
        return multiply(self.terms, divide(self.terms, "floordiv", self.signed_trips, size), size)

    def not_before_start(self, value: Term) -> Term:
        known = loops.interval(add(self.terms, value, self.lower, -1))
        return value if known and known[0] >= 0 else extreme(self.terms, "affine.max", [self.lower, value])

    def between(self, lower: Term, upper: Term) -> Term:
        return loops.make_range(self.terms, lower, upper, self.step)


@function("range -> value")
def lower(context: Context, range_: Term) -> Term:
    """The lower bound."""
    return range_.kids[0]


@function("range -> value")
def upper(context: Context, range_: Term) -> Term:
    """The upper bound, which is not reached."""
    return range_.kids[1]


@function("range -> value")
def step(context: Context, range_: Term) -> Term:
    """The step."""
    return range_.kids[2]


@function("range -> count")
def trips(context: Context, range_: Term) -> int:
    """The trip count, where it is a known number."""
    count = loops.constant_trips(range_)
    if count is None:
        raise NoAnswer(f"the trip count of {describe(range_)} is not a known number")
    return count


@function("range -> count")
def likely_trips(context: Context, range_: Term) -> int:
    """An estimate of the trip count, for limits."""
    return int(loops.likely_trips(context.terms, range_))


@function("range -> value")
def trip_count(context: Context, range_: Term) -> Term:
    """The trip count as an index value, never below zero."""
    return Span(context, range_).trips


@function("range range -> truth")
def same_trips(context: Context, first: Term, second: Term) -> Truth:
    """The two ranges have one trip count."""
    same = first is second or Span(context, first).trips is Span(context, second).trips
    return same or No(lambda: f"one runs {describe(first)}, and the other {describe(second)}")


@function("range any -> value")
def nth(context: Context, range_: Term, number: Term | int) -> Term:
    """The counter in the iteration of this number, counted from 0."""
    if number == 0:
        return range_.kids[0]
    span = Span(context, range_)
    number = context.terms.index(number) if isinstance(number, int) else cast(context.terms, number, INDEX)
    return cast(context.terms, span.at(number), span.type)


@function("range value -> value")
def position(context: Context, range_: Term, counter: Term) -> Term:
    """The number of the iteration in which the counter has this value."""
    span, terms = Span(context, range_), context.terms
    return divide(terms, "floordiv", add(terms, cast(terms, counter, INDEX), span.lower, -1), span.step)


@function("value range range -> value")
def matching(context: Context, counter: Term, own: Term, other: Term) -> Term:
    """The other range's counter, in the iteration with the same number."""
    if own is other:
        return counter
    terms, source, target = context.terms, Span(context, own), Span(context, other)
    if source.step is not target.step:
        return nth(context, other, position(context, own, counter))
    shifted = add(terms, add(terms, cast(terms, counter, INDEX), source.lower, -1), target.lower)
    return cast(terms, shifted, target.type)


@function("range count -> range")
def groups(context: Context, range_: Term, factor: int) -> Term:
    """One iteration for each whole group of that many."""
    span, terms = Span(context, range_), context.terms
    whole = span.whole_groups(factor)
    if signed(span.step) is None:  # a multiple of an unknown step could overflow
        return loops.make_range(terms, terms.index(0), whole, terms.index(factor))
    return loops.make_range(terms, span.lower, span.at(whole), multiply(terms, span.step, terms.index(factor)))


@function("range value count -> value")
def member(context: Context, range_: Term, group: Term, number: int) -> Term:
    """The old counter for one member of a group, given the counter over `groups`."""
    span, terms = Span(context, range_), context.terms
    stride = signed(span.step)
    value = span.at(add(terms, group, number)) if stride is None else add(terms, group, number * stride)
    return cast(terms, value, span.type)


@function("range count -> range")
def leftover(context: Context, range_: Term, factor: int) -> Term:
    """The iterations after the last whole group; plainly empty if the factor is known to divide the trip count."""
    span = Span(context, range_)
    whole = span.whole_groups(factor)
    if whole is span.signed_trips:
        return span.between(span.upper, span.upper)
    return span.between(span.not_before_start(span.at(whole)), span.upper)


@function("range any any -> range")
def slice_(context: Context, range_: Term, start: Term | int, stop: Term | int) -> Term:
    """Iterations `start` up to `stop`, by number. Both are clamped to those that the range has."""
    span, terms = Span(context, range_), context.terms
    count = span.trips

    def counter(number: Term | int) -> Term:
        number = terms.index(number) if isinstance(number, int) else number
        atoms, excess = linear.parts(add(terms, number, count, -1))
        if signed(number) != 0 and (atoms or excess > 0):
            number = extreme(terms, "affine.min", [number, count])
        return span.at(extreme(terms, "affine.max", [number, terms.index(0)]) if number is not count else number)

    return span.between(counter(start), span.upper if stop is count else counter(stop))


@function("range value -> value")
def narrowed(context: Context, range_: Term, counter: Term) -> Term:
    """A counter over `slice` or `leftover`, at the type of the old range."""
    return cast(context.terms, counter, range_.kids[0].type)


def _runs(terms: Terms, range_: Term) -> bool:
    lower, upper, _ = range_.kids
    if lower.type != INDEX or range_.flags:
        return bool(loops.constant_trips(range_))
    length = loops.interval(add(terms, upper, lower, -1))
    return length is not None and length[0] > 0


def _may_be_poison(context: Context, range_: Term) -> bool:
    """Of a bound or the step. Loop counters and sizes never are, and a function's arguments are taken not to be."""
    pending, seen = list(range_.kids), set()
    while pending:
        term = pending.pop().plain
        if term in seen or term.kind == "Const" or term.head == "memref.dim":
            continue
        seen.add(term)
        if term.kind == "Name":
            if term not in context.program.arguments and term not in context.terms.open_counters:
                return True
        elif term.head != "affine.sum" and (term.flags or term.head not in TRANSFERS or ".sh" in term.head):
            return True
        pending += term.kids
    return False


@function("range range -> truth")
def may_enter_first(context: Context, inner: Term, outer: Term) -> Truth:
    """Entering the inner loop is defined even where the outer one is empty, and would never have reached it."""
    if _runs(context.terms, outer):
        return True
    if (loops.interval(inner.kids[2]) or (0, 0))[0] <= 0:
        return No(lambda: f"the outer loop may be empty, and the step {describe(inner.kids[2])} may not be positive")
    return not _may_be_poison(context, inner) or No(lambda: "the outer loop may be empty, and an inner bound poison")


@function("range range -> range")
def product(context: Context, outer: Term, inner: Term) -> Term:
    """One iteration for each pair, counted from 0 in the outer range's type."""
    first, second, terms = Span(context, outer), Span(context, inner), context.terms
    zero, count = terms.index(0), multiply(terms, first.trips, second.trips)
    if not _runs(terms, outer) and _may_be_poison(context, inner):  # zero times poison is poison
        count = terms.op("arith.select", INDEX, terms.op("arith.cmpi<sgt>", I1, first.trips, zero), count, zero)
    bounds = (zero, count, terms.index(1))
    return loops.make_range(terms, *[cast(terms, bound, first.type) for bound in bounds])


@function("range range -> truth")
def product_fits(context: Context, outer: Term, inner: Term) -> Truth:
    """The product of the trip counts fits the outer counter's type."""
    type_ = outer.kids[0].type
    width = bit_width(type_) or 64
    counts = loops.constant_trips(outer), loops.constant_trips(inner)
    if counts[0] is not None and counts[1] is not None:
        return counts[0] * counts[1] < 1 << (width - 1) or No(lambda: f"the trip count does not fit {type_}")
    return width == 64 or No(lambda: f"the trip count may not fit {type_}")


@function("value -> value")
def as_index(context: Context, value: Term) -> Term:
    """An integer as an index, with its sign."""
    return cast(context.terms, value, INDEX)


@function("value -> truth")
def is_original(context: Context, counter: Term) -> Truth:
    """No rule of the group `copying` made the loop with this counter."""
    made = counter.kind == "Name" and "copying" in counter.origin.made_by
    return not made or No(lambda: "the loop was already unrolled or peeled")


def _slopes(context: Context, inner: Term, counter: Term) -> list[list[tuple[int, Term]]]:
    """The lower bounds and the upper, each as a coefficient of the counter and what is left."""
    sides = []
    for bound, head in zip(inner.kids, ("affine.max", "affine.min"), strict=False):
        side = []
        for each in bound.plain.kids if bound.plain.head == head else (bound,):
            slope = linear.parts(each)[0].get(counter, 0)
            rest = add(context.terms, each, counter, -slope)
            if abs(slope) > 1 or mentioned(rest, [counter]) or rest.traps:
                raise NoAnswer(f"{describe(each)} is not the counter plus or minus an invariant")
            side.append((slope, rest))
        sides.append(side)
    return sides


def _unit_ranges(*ranges: Term) -> None:
    if any(signed(each.kids[2]) != 1 or each.kids[0].type != INDEX or each.flags for each in ranges):
        raise NoAnswer("both loops must count an index in steps of 1")


@function("range value range -> range")
def hull(context: Context, inner: Term, counter: Term, outer: Term) -> Term:
    """A range with every value that the inner counter takes, whatever the outer counter."""
    _unit_ranges(inner, outer)
    if (counter, inner) in context.memo.get("sections", ()):  # it would only gain bounds that never win
        raise NoAnswer("the nest was just interchanged")
    terms, span = context.terms, Span(context, outer)
    first, last = span.lower, add(terms, span.end, -1)
    lows, highs = _slopes(context, inner, counter)
    starts = [add(terms, rest, first if slope > 0 else last, slope) for slope, rest in lows]
    ends = [add(terms, rest, last if slope > 0 else first, slope) for slope, rest in highs]
    return span.between(extreme(terms, "affine.max", starts), extreme(terms, "affine.min", ends))


@function("range value range value -> range")
def section(context: Context, outer: Term, counter: Term, inner: Term, given: Term) -> Term:
    """The values of the outer counter for which the inner range holds the given value."""
    _unit_ranges(inner, outer)
    terms = context.terms
    starts, ends = [outer.kids[0]], [outer.kids[1]]
    lows, highs = _slopes(context, inner, counter)
    for slope, rest in lows:  # slope * counter + rest <= given
        if slope > 0:
            ends.append(linear.total(terms, [(given, 1), (rest, -1)], 1))
        elif slope < 0:
            starts.append(add(terms, rest, given, -1))
    for slope, rest in highs:  # given < slope * counter + rest
        if slope > 0:
            starts.append(linear.total(terms, [(given, 1), (rest, -1)], 1))
        elif slope < 0:
            ends.append(add(terms, rest, given, -1))
    bounds = extreme(terms, "affine.max", starts), extreme(terms, "affine.min", ends)
    found = loops.make_range(terms, *bounds, outer.kids[2])
    context.memo.setdefault("sections", {})[given, found] = None
    return found
