"""Models of the primitives that look for a value, compute one, or take one from a load or store."""

from __future__ import annotations

from dataclasses import dataclass

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import Expr, Many, Opaque, Symbol, Value, both, either, implies, negate
from eqopt.audit.prove.logic.theory import BOOL, INT, Theory
from eqopt.audit.prove.models.axioms import List, extends, is_constant, item, model
from eqopt.audit.prove.models.code import Code
from eqopt.audit.prove.models.evaluate import MODELS, Evaluator
from eqopt.audit.prove.models.frames import access_in
from eqopt.audit.prove.models.items import alike, refines


@model(axiom=True)
def evaluate(evaluator: Evaluator, tree: Value) -> Value:
    """A constant that refines the tree."""
    theory = evaluator.theory

    def make() -> tuple[Value, Symbol]:
        found = Value(theory.static("evaluated", INT, tree), tree.type, indices=tree.indices)
        return found, theory.answer("evaluate", tree, lambda: refines(found, tree))

    found, is_known = theory.once(("evaluate", tree), make)
    evaluator.cases.need(both(is_known, is_constant(evaluator, found)))
    return found


@extends("substituted", axiom=True)
def _substituted(evaluator: Evaluator, value: Symbol, names: List, values: List) -> Symbol:
    """For one item of a list of names: where that has the new value anyway, the result refines the old."""
    theory = evaluator.theory
    if len(names) != 1 or len(values) != 1 or not all(isinstance(each, Value) for each in (value, *names, *values)):
        return NotImplemented
    (name,), (new,) = names, values
    if name.name is not None:
        return NotImplemented

    def make() -> Value:
        found = theory.unknown(
            "substituted", value.type, {**value.mentions, **new.mentions}, theory.indices_in((value, name, new))
        )
        theory.know(implies(both(alike(name, new), negate(either(new.traps, value.traps))), refines(found, value)))
        return found

    return theory.once(("substituted item", value, name, new), make)


@extends("index_of", axiom=True)
def _index_of(evaluator: Evaluator, items: List, wanted: Symbol) -> Symbol:
    """Some position at which the value stands."""
    if len(items) != 1 or not isinstance(items[0], Many) or not isinstance(wanted, Value):
        return NotImplemented
    position = evaluator.theory.static("position", INT, items, wanted)
    evaluator.cases.need(MODELS["identical"](evaluator, item(evaluator, items, position), wanted))
    return position


def _of_access(name: str) -> None:
    @extends(f".{name}")
    def read(evaluator: Evaluator, code: Symbol) -> Symbol:
        if not isinstance(code, Code) or (access := access_in(code)) is None:
            return NotImplemented
        location = access.operands[access.op == "store" :]
        value = (access.operands if access.op == "store" else access.results)[:1]
        if not location or not value or not isinstance(location[0], Value) or not isinstance(value[0], Value):
            return NotImplemented
        return {"location": location, "memref": location[0], "subscripts": location[1:], "value": value[0]}[name]


for _name in ("location", "memref", "subscripts", "value"):
    _of_access(_name)


@dataclass(eq=False)
class _Fact(Opaque):
    """One of the loops and branches around a value."""

    owner: Value | None = None
    stands_by = True  # as a `Part` does


@extends(".facts")
def _facts(evaluator: Evaluator, owner: Symbol) -> Symbol:
    def make() -> List:
        index, size = evaluator.theory.index("fact"), evaluator.theory.length("the facts")
        fact = _Fact("the prover does not look into facts", frozenset([index]), owner=owner)
        return (Many(index, both(index >= 0, index < size), fact, size),)

    return evaluator.theory.once(("facts", owner), make) if isinstance(owner, Value) else NotImplemented


@extends("implied", axiom=True)
def _implied(evaluator: Evaluator, facts: List, condition: Value) -> Symbol:
    if len(facts) != 1 or not isinstance(fact := getattr(facts[0], "item", None), _Fact):
        return NotImplemented
    found = evaluator.theory.static("implied", BOOL, facts, condition)
    evaluator.theory.records.setdefault("implied", []).append((found, fact.owner, condition))
    return found


def around(theory: Theory, value: Value) -> Expr:
    """True wherever the match computes the value: what follows from its facts."""
    found = [(answer, condition) for answer, owner, condition in theory.records.get("implied", []) if owner is value]
    return both(*(implies(answer, either(condition.bad, arithmetic.holds(condition))) for answer, condition in found))


def _item_by_item(name: str) -> None:
    @extends(name)
    def same(evaluator: Evaluator, left: Symbol, right: Symbol) -> Symbol:
        """Of two lists, such as locations, that are as many values and then one run each."""
        if not isinstance(left, tuple) or not isinstance(right, tuple) or not 1 < len(left) == len(right):
            return NotImplemented
        if not all(
            isinstance(items[-1], Many) and all(isinstance(x, Value) for x in items[:-1]) for items in (left, right)
        ):
            return NotImplemented
        return both(*(MODELS[name](evaluator, (one,), (other,)) for one, other in zip(left, right, strict=True)))


_item_by_item("==")
_item_by_item("identical")
