"""Axioms for the functions that keep a location in a value, which recur over unknown code; and for new names."""

from __future__ import annotations

from dataclasses import dataclass, field

import z3

from eqopt.audit.prove.logic.symbols import FALSE, TRUE, Many, Opaque, Symbol, Value, both
from eqopt.audit.prove.logic.theory import BOOL, Theory
from eqopt.audit.prove.models import cuts  # noqa: F401 (its models come first)
from eqopt.audit.prove.models.axioms import List, extends
from eqopt.audit.prove.models.code import Code, Effect, Statement, Unknown, exported, mentions
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.audit.prove.models.frames import access_in
from eqopt.audit.prove.models.match import unknown_code


@dataclass(eq=False)
class Register:
    """The loads and stores in a body that spell their location as `write`, one of them, does."""

    body: tuple[Statement, ...]
    write: Effect
    closing: Effect  # the last of the stores
    accesses: Unknown = field(init=False)
    others: Unknown = field(init=False)


@dataclass(eq=False)
class Picked(Unknown):
    """Code that is made from the body of a register: its accesses, the others, or with a `start` the body in it."""

    register: Register | None = None
    start: Value | None = None


def _picked(theory: Theory, label: str, register: Register, start: Value | None = None) -> Picked:
    scope = (*mentions((Code(register.body), start)), *exported(Code(register.body)))
    return Picked(**vars(unknown_code(theory, label, scope)), register=register, start=start)


def _register(accesses: Symbol, body: Symbol = None) -> Register | None:
    """That of which these are the accesses, if it is in this body."""
    only = accesses.statements[0] if isinstance(accesses, Code) and len(accesses.statements) == 1 else None
    if not isinstance(only, Picked) or only.register is None or only is not only.register.accesses:
        return None
    return only.register if body is None or getattr(body, "statements", ()) == only.register.body else None


@extends("same_location", axiom=True)
def _same_location(evaluator: Evaluator, body: Code, access: Code) -> Symbol:
    theory, write = evaluator.theory, access_in(access)
    if write is None or write.op != "store" or not isinstance(write.operands[0], Value):
        return NotImplemented
    if not any(pieces == body.statements and pieces[1] is write for (pieces,) in theory.records.get("cut", [])):
        return NotImplemented

    def make() -> Code:
        scope = [*mentions(body), *exported(body)]
        value = theory.unknown("the last value stored", write.operands[0].type, scope, frozenset())
        register = Register(body.statements, write, Effect("store", (value, *write.operands[1:]), ()))
        register.accesses, register.others = (
            _picked(theory, label, register) for label in ("the accesses", "the others")
        )
        theory.records.setdefault("same_location", []).append((register,))
        return Code((register.accesses,))

    return theory.once(("same_location", body.statements, write), make)


@extends("without")
def _others(evaluator: Evaluator, whole: Symbol, part: Symbol) -> Symbol:
    return Code((register.others,)) if (register := _register(part, whole)) else NotImplemented


@extends("statements")
def _stores(evaluator: Evaluator, code: Code, *names: str) -> Symbol:
    theory = evaluator.theory
    if names != ("store",) or (register := _register(code)) is None:
        return NotImplemented

    def make() -> List:
        index, size = theory.index("store"), theory.length("the stores") + 1
        item = Opaque("the prover follows only the last of these stores", frozenset([index]))
        return (Many(index, both(index >= 0, index < size), item, size, call=("stores", register)),)

    return theory.once(("stores", register), make)


@extends("[]")
def _last_store(evaluator: Evaluator, items: List, position: Symbol) -> Symbol:
    call = items[0].call if len(items) == 1 and isinstance(items[0], Many) else ()
    is_last = call[:1] == ("stores",) and z3.is_true(z3.simplify(items[0].length - 1 - position == 0))
    return Code((call[1].closing,)) if is_last else NotImplemented


@extends("in_register", axiom=True)
def _in_register(evaluator: Evaluator, body: Code, accesses: Code, start: Value) -> Symbol:
    """iterations.py says what it does."""
    if (register := _register(accesses, body)) is None:
        return NotImplemented
    theory = evaluator.theory
    return theory.once(
        ("in_register", register, start), lambda: Code((_picked(theory, "the new body", register, start),))
    )


@extends("new_name")
def _new_name(evaluator: Evaluator, like: Value, *key: Symbol) -> Symbol:
    if key or evaluator.active or like.indices:
        return NotImplemented
    theory = evaluator.theory
    name = theory.name("a new name")
    theory.records.setdefault("new_name", []).append((name,))
    return Value(
        name.variable, like.type, theory.fresh("is poison", BOOL, [name.variable]), FALSE, {name: TRUE}, name=name
    )
