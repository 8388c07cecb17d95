"""Models of the primitives that tell which names something uses."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import z3

from eqopt.audit.prove.logic.symbols import (
    FALSE,
    Expr,
    Many,
    Name,
    Opaque,
    Symbol,
    Unmodelled,
    Value,
    both,
    either,
    equal,
    negate,
    with_parts,
)
from eqopt.audit.prove.models.axioms.registry import flat, model
from eqopt.audit.prove.models.code import (
    Code,
    binders,
    defined,
    exported,
    mentions,
)
from eqopt.audit.prove.models.evaluate import Evaluator


def _names(symbols: Symbol, of_code: Callable[[Code], list[Name]]) -> list[Name]:
    """Those that can be told; the promise about the others is lost."""
    found = flat(symbols)
    if reason := next((each.reason for each in found if isinstance(each, Opaque)), None):
        raise Unmodelled(reason)
    return [name for each in found for name in (of_code(each) if isinstance(each, Code) else binders((each,)))]


def _free_of(evaluator: Evaluator, users: Symbol, names: Sequence[Name]) -> Expr:
    """The users mention none of the names, and so a value among them does not vary with these."""
    users = tuple(evaluator.as_value(each, None) if isinstance(each, Opaque) else each for each in flat(users))
    promises = [negate(occurs) for name, occurs in with_parts(mentions(users)).items() if name in names]
    zeros = [(name.variable, z3.IntVal(0)) for name in names]
    for value in (each for user in users for each in getattr(user, "bounds", [user]) if isinstance(each, Value)):
        promises += [
            equal(part, z3.substitute(part, *zeros)) for part in (value.term, value.poison, value.traps) if zeros
        ]
    return both(*promises)


@model(axiom=True)
def unused(evaluator: Evaluator, names: Symbol, *users: Symbol) -> Expr:
    return evaluator.theory.answer(
        "unused", (names, users), lambda: _free_of(evaluator, users, _names(names, exported))
    )


@model(axiom=True)
def invariant(evaluator: Evaluator, values: Symbol, *varying: Symbol) -> Expr:
    def promise() -> Expr:
        plain = [evaluator.as_value(each, None) if isinstance(each, Opaque) else each for each in flat(values)]
        traps = [each.traps for value in plain for each in getattr(value, "bounds", [value]) if isinstance(each, Value)]
        traps += [both(each.member, getattr(each.item, "traps", FALSE)) for each in plain if isinstance(each, Many)]
        return both(_free_of(evaluator, values, _names(varying, defined)), negate(either(*traps)))

    return evaluator.theory.answer("invariant", (values, varying), promise)
