"""The rule language's counts in Z3. A count never wraps, so a symbolic one is a signed bit vector that grows."""

from __future__ import annotations

import z3

from eqopt.audit.semantics.smt.terms import TRUE, Expr, both, truth
from eqopt.rules.eval.evaluate import MOST_BITS, ON_NUMBERS

Count = Expr  # or an int
LONGEST_SHIFT = 128  # to the left, by a symbolic amount


def bits_of(count: Count) -> int:
    return int(count.bit_length() + 1 if isinstance(count, int) else count.size())


def resized(count: Count, width: int) -> Expr:
    """The count as a bit vector of this width, wrapped if it does not fit."""
    if isinstance(count, int):
        return z3.BitVecVal(count, width)
    extra = width - count.size()
    return z3.SignExt(extra, count) if extra > 0 else z3.Extract(width - 1, 0, count) if extra else count


def compare(name: str, left: Count, right: Count) -> Expr:
    if isinstance(left, int) and isinstance(right, int):
        return truth(ON_NUMBERS[name](left, right))
    width = max(bits_of(left), bits_of(right))
    return ON_NUMBERS[name](resized(left, width), resized(right, width))


def is_defined(name: str, operands: list[Count]) -> Expr:
    if name in ("/", "%"):
        return compare("!=", operands[1], 0)
    if name in ("<<", ">>"):
        return both(compare(">=", operands[1], 0), compare("<=", operands[1], MOST_BITS))
    return TRUE


def compute(name: str, operands: list[Count]) -> Count:
    """As Python computes, where `is_defined` holds and no symbolic shift to the left exceeds LONGEST_SHIFT."""
    if all(isinstance(each, int) for each in operands):
        return ON_NUMBERS[name](*operands)
    sizes = [bits_of(each) for each in operands]
    width = sum(sizes) if name == "*" else max(sizes) + 1
    if name == "<<":
        width += operands[1] if isinstance(operands[1], int) else LONGEST_SHIFT
    values = [resized(each, width) for each in operands]
    if name == "/":
        return (values[0] - values[0] % values[1]) / values[1]  # Z3's % floors, as Python's does
    return ON_NUMBERS[name](*values)
