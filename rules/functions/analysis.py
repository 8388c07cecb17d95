"""What the analyses know of an integer value. Each answer holds unless the value is poison."""

from __future__ import annotations

from eqopt.egraph.analysis import Analysis, Known
from eqopt.egraph.constants import has_constants
from eqopt.egraph.describe import describe
from eqopt.egraph.terms import Term
from eqopt.frontend.types import bit_width
from eqopt.rules.functions.registry import Context, No, NoAnswer, Truth, function
from eqopt.rules.signatures import INTEGER, family_of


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


@function("integer -> truth")
def nonneg(context: Context, value: Term) -> Truth:
    """The value is poison or its sign bit is clear."""
    known = _known(context, value)
    return known.least >= 0 or _only_range(value, known)


@function("integer -> truth")
def nonzero(context: Context, value: Term) -> Truth:
    """The value is poison or not zero."""
    known = _known(context, value)
    return known.unsigned[0] > 0 or known.ones != 0 or _only_range(value, known)


@function("integer -> same")
def least(context: Context, value: Term) -> Term:
    """A constant that the value is never below, as a signed number."""
    return _like(context, _known(context, value).least, value)


@function("integer -> same")
def greatest(context: Context, value: Term) -> Term:
    """A constant that the value is never above, as a signed number."""
    return _like(context, _known(context, value).greatest, value)


@function("integer -> same")
def known_zeros(context: Context, value: Term) -> Term:
    """A mask of bits that are clear in the value."""
    return _like(context, _known(context, value).zeros, value)


@function("integer -> same")
def known_ones(context: Context, value: Term) -> Term:
    """A mask of bits that are set in the value."""
    return _like(context, _known(context, value).ones, value)


@function("value -> truth")
def in_input(context: Context, value: Term) -> Truth:
    """The value was there when the round began. As a limit, it keeps a rule from feeding on its own results."""
    return context.graph.find(value).id < context.program.encoded or No(lambda: f"a rule made {describe(value)}")
