"""What the flags that change rounding allow a rule. Each allows only what LLVM's language reference says."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

import z3

from eqopt.audit.prove.values import ops
from eqopt.audit.prove.values.narrow_floats import constant
from eqopt.audit.prove.values.symbols import Facts, Symbolic
from eqopt.audit.semantics.layout import REGROUPED_OPS, ROUNDING_OPS
from eqopt.audit.semantics.smt.terms import Term
from eqopt.egraph.terms.heads import FLAGS
from eqopt.frontend.ir.floats import from_float

ROUNDING_FLAGS = ("afn", "arcp", "contract", "reassoc")

Make = Callable[..., Symbolic]  # an op with no flags, from its head and operands


def with_other_forms(facts: Facts, op: Symbolic) -> Symbolic:
    """A matched op, which may be computed in any form that `contract` or `arcp` allows."""

    def make(head: str, *operands: Symbolic) -> Symbolic:
        return ops.built_in(facts, head, 0, operands, op.type, reals=False)

    value, choices = op.term.value, op.choices
    for form in (*_fused(op, make), *_reciprocal(op, make)):
        choices += (facts.fresh(z3.BoolSort()),)
        value = z3.If(choices[-1], form.term.value, value)
    return replace(op, term=Term(value, op.term.poison), choices=choices)


def _is(op: Symbolic, head: str, flag: str) -> bool:
    return op.head == head and bool(op.flags & FLAGS[flag])


def _fused(op: Symbolic, make: Make) -> Iterator[Symbolic]:
    """A product joins the sum that uses it."""
    subtracts = _is(op, "arith.subf", "contract")
    for k in range(2 if subtracts or _is(op, "arith.addf", "contract") else 0):
        product, addend, negated = op.operands[k], op.operands[1 - k], subtracts and k == 1
        while product.head in ("arith.negf", "arith.extf"):
            product, negated = product.operands[0], negated != (product.head == "arith.negf")
        if _is(product, "arith.mulf", "contract"):
            a, b = (each if each.type == op.type else make("arith.extf", each) for each in product.operands)
            addend = make("arith.negf", addend) if subtracts and k == 0 else addend
            yield make("math.fma", make("arith.negf", a) if negated else a, b, addend)


def _reciprocal(op: Symbolic, make: Make) -> Iterator[Symbolic]:
    """a / b is a * (1 / b), and a / (b / c) is a * (c / b), in either direction."""
    divides = _is(op, "arith.divf", "arcp")
    if not divides and not _is(op, "arith.mulf", "arcp"):
        return
    one = Symbolic(constant(from_float(1.0, op.type), op.type), op.type, is_constant=True)
    if divides:
        yield make("arith.mulf", op.operands[0], make("arith.divf", one, op.operands[1]))
    for a, quotient in [op.operands] if divides else [op.operands, op.operands[::-1]]:
        if _is(quotient, "arith.divf", "arcp"):
            top, bottom = quotient.operands
            inverse = bottom if top.term.value.eq(one.term.value) else make("arith.divf", bottom, top)
            yield make("arith.mulf" if divides else "arith.divf", a, inverse)


def may_regroup(match: Symbolic, result: Symbolic) -> bool:
    """Whether `reassoc` lets the rule be judged over the reals."""
    rounding = [op for op in ops_in(match) if op.head in ROUNDING_OPS]
    is_free = bool(rounding) and all(op.flags & FLAGS["reassoc"] for op in rounding)
    return is_free and (_only_regroups(match, result) or _has_only_reals(match))


def added_flag(match: Symbolic, result: Symbolic) -> str | None:
    """A flag that lets the result round otherwise, and which the match does not have throughout."""
    matched = list(ops_in(match))
    made = [op for op in ops_in(result) if op not in matched]
    rounding = [op for op in matched if op.head in ROUNDING_OPS]
    for flag in ROUNDING_FLAGS:
        had = [op.flags & FLAGS[flag] for op in rounding or matched]
        if any(op.flags & FLAGS[flag] for op in made) and not (all(had) if rounding else any(had)):
            return flag
    return None


def ops_in(value: Symbolic) -> Iterator[Symbolic]:
    pending, seen = [value], set()
    while pending:
        if (op := pending.pop()) not in seen and op.head:
            seen.add(op)
            pending += op.operands
            yield op


def _only_regroups(match: Symbolic, result: Symbolic) -> bool:
    """Over the reals `maximumf` is `maxnumf` and `x / x` is 1, but no freedom in rounding allows either."""
    left, right = ([op for op in ops_in(side) if not op.is_constant] for side in (match, result))
    return all(op.head in REGROUPED_OPS for op in left + right) and (len(left) > 1 or bool(right))


def _has_only_reals(match: Symbolic) -> bool:
    """Whether the flags rule out NaNs, infinities and signed zeros."""
    wanted = FLAGS["nnan"] | FLAGS["ninf"] | FLAGS["nsz"]
    computing = [op for op in ops_in(match) if not op.is_constant and op.head != "arith.select"]
    return all(op.flags & wanted == wanted for op in computing)
