"""Loops and their ranges."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.egraph.terms import For, Name, Range, Term, Terms, linear, signed, statements
from eqopt.egraph.terms.value_ranges import Interval, bounds
from eqopt.frontend.ir.types import INDEX, bit_width

UNSIGNED = 1  # the flag of a range whose induction variable is compared as unsigned
_AFFINE = linear.AFFINE.union(linear.EXTREMES)


def make_range(terms: Terms, lower: Term, upper: Term, step: Term, flags: int = 0) -> Range:
    return terms.new(Range, "range", flags, lower=lower, upper=upper, step=step)


def axes(terms: Terms, operands: Sequence[Term], rank: int) -> list[Range]:
    """The ranges of a parallel loop, from its lower bounds, then its upper bounds, then its steps."""
    return [make_range(terms, operands[k], operands[rank + k], operands[2 * rank + k]) for k in range(rank)]


def is_steady(range_: Range) -> bool:
    """Whether the induction variable rises from the lower bound without wrapping, as a signed number."""
    lower, upper, step = (signed(bound) for bound in range_.operands)
    if range_.flags == UNSIGNED and any(bound is None or bound < 0 for bound in (lower, upper, step)):
        return False
    type_ = range_.lower.type
    if type_ == INDEX or step == 1:
        return True
    return upper is not None and step is not None and upper - 1 + step < 1 << ((bit_width(type_) or 1) - 1)


def constant_trips(range_: Range) -> int | None:
    lower, upper, step = range_.operands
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


def interval(term: Term) -> Interval | None:
    """Bounds on an affine expression in constants and induction variables."""
    return bounds(term, _AFFINE, lambda leaf: leaf.origin.interval if isinstance(leaf, Name) else None, depth=6)


def induction_interval(range_: Range) -> Interval | None:
    lower, upper = interval(range_.lower), interval(range_.upper)
    return (lower[0], max(lower[0], upper[1] - 1)) if lower and upper and is_steady(range_) else None


def segments(body: Term) -> list[list[Term]]:
    """A body cut into its loops and the runs of other statements between them."""
    found: list[list[Term]] = []
    for statement in statements(body):
        if isinstance(statement, For) or not found or isinstance(found[-1][0], For):
            found.append([])
        found[-1].append(statement)
    return found


def inner_loops(body: Term) -> list[For]:
    """The loops of a body, and theirs in turn; not those under a condition."""
    loops = [statement for statement in statements(body) if isinstance(statement, For)]
    return [found for loop in loops for found in (loop, *inner_loops(loop.body))]
