"""Constants and their bits."""

from __future__ import annotations

from eqopt.egraph import constants
from eqopt.egraph.describe import describe
from eqopt.egraph.terms import Term, signed
from eqopt.frontend.types import bit_width
from eqopt.rules.functions.registry import Context, NoAnswer, function


@function("value -> count")
def width(context: Context, value: Term) -> int:
    """The bits of the value's element type."""
    bits = bit_width(value.type)
    if bits is None:
        raise NoAnswer(f"{value.type} has no width")
    return bits


@function("constant -> count")
def unsigned(context: Context, constant: Term) -> int:
    """The constant as an unsigned number, which does not wrap."""
    return constant.bits[0]


@function("constant -> count")
def signed_(context: Context, constant: Term) -> int:
    """The constant as a signed number, which does not wrap."""
    return signed(constant) or 0


@function("constant -> truth")
def is_pow2(context: Context, constant: Term) -> bool:
    """Exactly one bit is set, the sign bit included."""
    return constant.bits[0].bit_count() == 1


@function("constant -> same")
def log2(context: Context, constant: Term) -> Term:
    """The position of the highest set bit."""
    if not constant.bits[0]:
        raise NoAnswer("0 has no set bit")
    return context.terms.constant((constant.bits[0].bit_length() - 1,), constant.type)


@function("value -> value")
def evaluate(context: Context, tree: Term) -> Term:
    """The constant that a tree of ops over constants computes."""
    result = constants.evaluate(context.terms, tree, context.memo.setdefault("evaluate", {}))
    if result is None:
        raise NoAnswer(f"{describe(tree)} is poison, undefined, or not known exactly")
    return result
