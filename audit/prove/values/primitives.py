"""The rule language's functions in Z3. A value rule that calls any other function is tested, not proved.

A model takes the `Facts` and then the function's arguments. It promises no more than the function does: an analysis
may always answer "no", and says nothing of a poison value.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

import z3

from eqopt.audit.prove.values.symbols import Facts, Inapplicable, Result, Symbolic
from eqopt.audit.semantics.smt.terms import Expr, Term
from eqopt.frontend.ir.types import bit_width


def bits(value: Symbolic) -> Expr:
    if not z3.is_bv(value.term.value):
        raise Inapplicable
    return value.term.value


def _log2(facts: Facts, constant: Symbolic) -> Symbolic:
    number = bits(constant)
    facts.need(number != 0)

    def higher(lower: Expr, position: int) -> Expr:
        return z3.If(z3.Extract(position, position, number) == 1, z3.BitVecVal(position, number.size()), lower)

    highest = reduce(higher, range(1, number.size()), z3.BitVecVal(0, number.size()))
    return Symbolic(Term(highest), constant.type, is_constant=True)


MODELS: dict[str, Callable[..., Result]] = {
    "width": lambda facts, x: bit_width(x.type),
    "unsigned": lambda facts, c: z3.ZeroExt(1, bits(c)),
    "signed": lambda facts, c: bits(c),
    "log2": _log2,
    "forced": lambda facts: facts.fresh(z3.BoolSort()),
    "in_input": lambda facts, x: facts.fresh(z3.BoolSort()),
    "always": lambda facts, x: facts.unless_poison(x, bits(x) == 1),
    "nonneg": lambda facts, x: facts.unless_poison(x, bits(x) >= 0),
    "least": lambda facts, x: facts.some_constant(x, lambda bound, value: bound <= value, bits(x)),
    "greatest": lambda facts, x: facts.some_constant(x, lambda bound, value: bound >= value, bits(x)),
    "known_zeros": lambda facts, x: facts.some_constant(x, lambda mask, value: mask & value == 0, ~bits(x)),
    "known_ones": lambda facts, x: facts.some_constant(x, lambda mask, value: mask & value == mask, bits(x)),
}
