"""What the analyses know of integers and ranges. A fact about a value holds unless the value is poison."""

from __future__ import annotations

from eqopt.egraph.analysis.ranges import Analysis
from eqopt.egraph.terms import AffineSum, Const, Name, Range, Term, loops
from eqopt.egraph.terms.constants import has_constants
from eqopt.egraph.terms.describe import describe
from eqopt.egraph.terms.trips import mean_trips
from eqopt.egraph.terms.value_ranges import TRANSFERS, Known
from eqopt.frontend.interfaces import meaning
from eqopt.frontend.ir.types import bit_width
from eqopt.rules.primitives.registry import Context, No, NoAnswer, Result, Truth, flat, primitive
from eqopt.rules.signatures import INTEGER, family_of

# Without flags, that is. A shift by the width or more is poison.
_MAKES_NO_POISON = TRANSFERS.keys() - meaning("shift_left").keys() - meaning("shift_right").keys()


def _known(context: Context, value: Term) -> Known:
    if family_of(value.type) not in INTEGER or not bit_width(value.type):
        raise NoAnswer(f"{describe(value)} is no integer with bits")
    memo = context.memo.setdefault("analysis", {})
    if not memo:
        memo[Analysis] = Analysis(context.program)
    known: Known = memo[Analysis].of(value, context.graph)
    return known


def _like(context: Context, number: int, value: Term) -> Term:
    if not has_constants(value.type):
        raise NoAnswer(f"{value.type} has no constants")
    return context.terms.constant((number % (1 << (bit_width(value.type) or 0)),), value.type)


def _only_range(value: Term, known: Known) -> No:
    return No(lambda: f"{describe(value)} is only known to lie between {known.least} and {known.greatest}")


@primitive("integer -> truth")
def nonneg(context: Context, value: Term) -> Truth:
    """The value is poison or its sign bit is clear."""
    known = _known(context, value)
    return known.least >= 0 or _only_range(value, known)


@primitive("integer -> same")
def least(context: Context, value: Term) -> Term:
    """A constant that the value is never below, as a signed number."""
    return _like(context, _known(context, value).least, value)


@primitive("integer -> same")
def greatest(context: Context, value: Term) -> Term:
    """A constant that the value is never above, as a signed number."""
    return _like(context, _known(context, value).greatest, value)


@primitive("integer -> same")
def known_zeros(context: Context, value: Term) -> Term:
    """A mask of bits that are clear in the value."""
    return _like(context, _known(context, value).zeros, value)


@primitive("integer -> same")
def known_ones(context: Context, value: Term) -> Term:
    """A mask of bits that are set in the value."""
    return _like(context, _known(context, value).ones, value)


@primitive("value -> list")
def interval(context: Context, value: Term) -> tuple[int, ...]:
    """The least and greatest value of an affine expression in constants and induction variables, or else []."""
    return loops.interval(value) or ()


@primitive("range -> truth")
def is_steady(context: Context, range_: Range) -> Truth:
    """The induction variable rises from the lower bound, as a signed number, and does not wrap."""
    return loops.is_steady(range_) or No(lambda: f"an induction variable from {describe(range_)} may wrap")


@primitive("range -> list")
def known_trips(context: Context, range_: Range) -> tuple[int, ...]:
    """[the trip count] if that is a known number, or else []."""
    return () if (count := loops.constant_trips(range_)) is None else (count,)


@primitive("range -> count")
def likely_trips(context: Context, range_: Range) -> int:
    """An estimate of the trip count, for limits."""
    return int(mean_trips(range_))


@primitive("any* -> truth")
def never_poison(context: Context, *values: Result) -> Truth:
    """The values are not poison, given that induction variables, sizes and the function's arguments are not."""
    pending, seen = flat(values), set()
    while pending:
        term = pending.pop().plain
        if term in seen or isinstance(term, Const) or term.head == "memref.dim":
            continue
        seen.add(term)
        if isinstance(term, Name):
            is_safe = term in context.program.arguments or term in context.terms.open_inductions
        else:
            is_safe = isinstance(term, AffineSum) or (not term.flags and term.head in _MAKES_NO_POISON)
        if not is_safe:
            return No(lambda: f"{describe(term)} may be poison")  # noqa: B023
        pending += term.kids
    return True
