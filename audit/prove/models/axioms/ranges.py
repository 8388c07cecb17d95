"""Models of what the analyses know of bounds and ranges."""

from __future__ import annotations

from eqopt.audit.prove.logic.symbols import (
    INDEX,
    Expr,
    Range,
    Symbol,
    Value,
    both,
    either,
    equal,
    implies,
    negate,
)
from eqopt.audit.prove.logic.theory import INT
from eqopt.audit.prove.models.axioms.registry import List, flat, model
from eqopt.audit.prove.models.evaluate import Evaluator


def _in_loops(value: Value) -> Expr:
    """The induction variables in the value are within their bounds."""
    return both(*(implies(occurs, name.domain) for name, occurs in value.mentions.items() if name.domain is not None))


@model(axiom=True)
def interval(evaluator: Evaluator, value: Value) -> List:
    theory = evaluator.theory
    least, greatest = theory.static("least", INT, value), theory.static("greatest", INT, value)
    within = implies(_in_loops(value), least <= value.term, value.term <= greatest)
    plain = [negate(occurs) for name, occurs in value.mentions.items() if name.domain is None]
    known = theory.answer("interval", value, lambda: both(within, negate(value.bad), *plain))
    return (least, greatest) if evaluator.cases.decide(known) else ()


@model(axiom=True)
def is_steady(evaluator: Evaluator, range_: Range) -> Expr:
    theory, (lower, upper, step) = evaluator.theory, (bound.term for bound in range_.bounds)
    as_signed = implies(range_.unsigned, lower >= 0, upper >= 0, step >= 0)
    ends = either(equal(range_.lower.type, INDEX), step == 1, upper - 1 + step < theory.half(range_.lower.type))
    return theory.answer("is_steady", range_, lambda: both(as_signed, ends))


@model(axiom=True)
def known_trips(evaluator: Evaluator, range_: Range) -> List:
    theory, (lower, upper, step) = evaluator.theory, (bound.term for bound in range_.bounds)
    count = theory.static("trips", INT, range_)
    runs = both(count > 0, step > 0, is_steady(evaluator, range_), negate(range_.step.bad))
    exact = both(runs, lower + (count - 1) * step < upper, upper <= lower + count * step)
    empty = both(count == 0, either(upper == lower, both(upper < lower, implies(range_.unsigned, upper >= 0))))
    promise = both(either(empty, exact), equal(range_.lower.bad, range_.upper.bad))
    return (count,) if evaluator.cases.decide(theory.answer("known_trips", range_, lambda: promise)) else ()


@model(axiom=True)
def never_poison(evaluator: Evaluator, *values: Symbol) -> Expr:
    """The primitive trusts each argument of the function, which the semantics allow only in the bounds of a loop."""
    granted = [bound for (range_,) in evaluator.theory.records.get("range", []) for bound in range_.bounds]
    plain = [evaluator.as_value(each, None) for symbol in flat(values) for each in getattr(symbol, "bounds", [symbol])]
    promise = negate(either(*(each.poison for each in plain if each in granted)))
    return evaluator.theory.answer("never_poison", values, lambda: promise)
