"""Models of the primitives on statements, and of their fields."""

from __future__ import annotations

from collections.abc import Callable

import z3

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import (
    TRUE,
    Expr,
    Many,
    Name,
    Opaque,
    Range,
    Symbol,
    TypeOf,
    Unmodelled,
    Value,
    both,
)
from eqopt.audit.prove.logic.theory import BOOL
from eqopt.audit.prove.models.axioms.ranges import is_steady
from eqopt.audit.prove.models.axioms.registry import List, model
from eqopt.audit.prove.models.axioms.values import is_named, operands_of
from eqopt.audit.prove.models.code import (
    Branch,
    Code,
    Effect,
    Loop,
    Unknown,
    defined,
    nested,
    only,
)
from eqopt.audit.prove.models.evaluate import MODELS, Evaluator
from eqopt.rules.language.syntax import Kind


@model()
def statements(evaluator: Evaluator, code: Code, *names: str) -> List:
    found: list[Symbol] = []
    for each in code.statements:
        if isinstance(each, Unknown) and names == ("for",):
            index = evaluator.theory.once(("loops of", each), lambda: evaluator.theory.index("loop"))
            loop = Opaque(f"the prover does not look into `{each.label}`", frozenset([index]), makes_names=False)
            found.append(Many(index, both(index >= 0, index < each.loops), loop, each.loops))
        elif not isinstance(each, Loop | Branch | Effect) or getattr(each, "kind", Kind.FOR) is not Kind.FOR:
            raise Unmodelled(f"the prover does not look into `{getattr(each, 'label', 'this code')}`")
        elif not names or any(z3.is_true(is_named(evaluator, Code((each,)), name)) for name in names):
            found.append(Code((each,), code.is_built))
    return tuple(found)


@model(axiom=True)
def known_effects(evaluator: Evaluator, *pieces: Code) -> Expr:
    def promise() -> Expr:
        found = [each for code in pieces for each in nested(code) if defined(code) is not None]
        steady = [is_steady(evaluator, each.range) for each in found if isinstance(each, Loop)]
        return both(*steady, *(each.known for each in found if isinstance(each, Unknown)))

    return evaluator.theory.answer("known_effects", pieces, promise)


@model("'")
def primed(evaluator: Evaluator, induction: Symbol) -> Value:
    if not isinstance(induction, Value) or induction.name is None or induction.name.domain is None:
        raise Unmodelled("only an induction variable of the match can be primed in a proof")
    other = primed_name(evaluator.theory, induction.name)
    return evaluator.theory.once(
        ("'", induction), lambda: Value(other.variable, induction.type, mentions={other: TRUE})
    )


def primed_name(theory: Symbol, name: Name) -> Name:
    found: Name = theory.once(("primed", name), lambda: theory.name(f"{name.label}'"))
    return found


EARLIER_IN_BODY = z3.Bool("earlier in body")


@model(axiom=True)
def earlier_in_body(evaluator: Evaluator) -> Value:
    return arithmetic.bit(evaluator.theory, EARLIER_IN_BODY)


@model(axiom=True)
def commute(evaluator: Evaluator, first: Code, second: Code, when: Value | None = None) -> Expr:
    """The schedule reads the promise from the record, pair by pair."""
    defined(first), defined(second)
    answer = evaluator.theory.static("commute", BOOL, first, second, when)
    if evaluator.theory.indices_in(answer) & evaluator.active:
        raise Unmodelled("the prover has no model of `commute` for each item of a list")
    evaluator.theory.records.setdefault("commute", []).append((answer, first, second, when))
    return answer


def _field(name: str) -> Callable[[Evaluator, Symbol], Symbol]:
    def read(evaluator: Evaluator, owner: Symbol) -> Symbol:
        if isinstance(owner, Opaque):
            raise Unmodelled(owner.reason)
        if isinstance(owner, Value) and name in ("type", "operands"):
            return TypeOf(owner.type) if name == "type" else operands_of(evaluator, owner)
        owner = only(owner) if isinstance(owner, Code) else owner
        key = "unsigned" if name == "is_unsigned" else name
        if not isinstance(owner, Range | Loop | Branch | Effect) or not hasattr(owner, key):
            raise Unmodelled(f"the prover has no model of `.{name}` here")
        return getattr(owner, key)

    return read


_FIELDS = "lower upper step is_unsigned induction range carried inits yields body results condition then otherwise"
MODELS |= {f".{name}": _field(name) for name in (*_FIELDS.split(), "type", "operands")}
