"""Axioms for the built-in definitions that recur over unknown code, which the prover cannot follow step by step."""

from __future__ import annotations

from eqopt.audit.prove.logic.symbols import Expr, Many, Opaque, Symbol, Unmodelled, both, implies, negate
from eqopt.audit.prove.logic.theory import BOOL
from eqopt.audit.prove.models.axioms import List, flat, model
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import Code, Unknown, binders, exported
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.audit.prove.models.match import unknown_code


def _unknown(code: Symbol) -> Unknown:
    if isinstance(code, Code) and len(code.statements) == 1 and isinstance(found := code.statements[0], Unknown):
        return found
    raise Unmodelled("the prover expects unknown statements here")


@model(axiom=True)
def stuck_behind(evaluator: Evaluator, code: Code, obstacle: Code) -> Code:
    """The code is its other statements and then these, and the others neither use nor conflict with the obstacle."""
    theory, whole = evaluator.theory, _unknown(code)

    def split() -> Code:
        if whole.parts:
            raise Unmodelled(f"`{whole.label}` is split in two ways")
        free = unknown_code(theory, f"the free part of {whole.label}", tuple(whole.mentions))
        stuck = unknown_code(theory, f"the stuck part of {whole.label}", (*whole.mentions, free.defines))
        whole.parts = free, stuck
        for part in whole.parts:
            theory.know(
                implies(whole.known, part.known), *(implies(part.mentions[n], o) for n, o in whole.mentions.items())
            )
            flags = [theory.fresh(f"uses {part.defines.label}", BOOL, flag.children()) for flag in whole.defines.flags]
            theory.know(*map(implies, flags, whole.defines.flags))
            whole.defines.parts.append((part.defines, flags))
        theory.know(*(negate(free.mentions[name]) for name in exported(obstacle) if name in free.mentions))
        theory.records.setdefault("commute", []).append((True, obstacle, Code((free,)), None))
        return Code((stuck,))

    return theory.once(("stuck_behind", code, obstacle), split)


@model()
def without(evaluator: Evaluator, whole: Symbol, part: Symbol) -> Symbol:
    parts = _unknown(whole).parts
    if _unknown(part) not in parts:
        raise Unmodelled("the prover cannot tell what is left of this code")
    return Code(tuple(each for each in parts if each is not _unknown(part)))


@model(axiom=True)
def bounds_invariant(evaluator: Evaluator, code: Code, *varying: Symbol) -> Expr:
    body = _unknown(code)
    names = [body.defines, *binders(tuple(each for each in flat(varying) if hasattr(each, "name")))]
    promise = both(*(negate(occurs) for name, occurs in body.bounds_mention.items() if name in names))
    return evaluator.theory.answer("bounds_invariant", (code, varying), lambda: promise)


def _opaque_list(evaluator: Evaluator, size: Expr, *call: Symbol) -> List:
    """carried.py says what such a list holds."""

    def make() -> List:
        index = evaluator.theory.index(call[0])
        item = Opaque(f"the prover does not follow the items of `{call[0]}`", frozenset([index]))
        return (Many(index, both(index >= 0, index < size), item, size, call=call),)

    return evaluator.theory.once(call, make)


@model(axiom=True)
def accumulators(evaluator: Evaluator, carried: List, yields: List) -> List:
    size = evaluator.theory.once(("accumulate", carried, yields), lambda: evaluator.theory.length("the accumulators"))
    return _opaque_list(evaluator, size, "accumulators", carried, yields)


def _recorded(name: str) -> None:
    @model(name, axiom=True)
    def answer(evaluator: Evaluator, *arguments: Symbol) -> Expr:
        found = evaluator.theory.static(name, BOOL, arguments)
        evaluator.theory.records.setdefault(name, []).append((found, *arguments))
        return found


def _per_carried_value(name: str) -> None:
    @model(name, axiom=True)
    def items(evaluator: Evaluator, carried: List, *arguments: Symbol) -> List:
        return _opaque_list(evaluator, length(carried), name, carried, *arguments)


for _name in ("only_accumulate", "may_regroup"):
    _recorded(_name)
for _name in ("identities", "unflagged", "merged"):
    _per_carried_value(_name)


@model(axiom=True)
def copies(evaluator: Evaluator, items: List, count: Symbol) -> List:
    return _opaque_list(evaluator, length(items) * count, "copies", items, count)


@model(axiom=True)
def share(evaluator: Evaluator, items: List, number: Symbol, count: Symbol) -> List:
    size = evaluator.theory.once(("share", items, count), lambda: evaluator.theory.length("a share"))
    return _opaque_list(evaluator, size, "share", items, number, count)
