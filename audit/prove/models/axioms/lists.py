"""Models of the primitives on lists and counts, and of those that only steer the search."""

from __future__ import annotations

import z3

from eqopt.audit.prove.logic.symbols import (
    Expr,
    Inapplicable,
    Many,
    NameOf,
    Symbol,
    Unmodelled,
    both,
    either,
    implies,
    lifted,
    pick,
)
from eqopt.audit.prove.logic.theory import BOOL, INT
from eqopt.audit.prove.models.axioms.registry import List, model
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.evaluate import MODELS, Evaluator


def plain_list(items: List) -> List:
    if any(isinstance(each, Many) for each in items):
        raise Unmodelled("the prover cannot go through a list of any length here")
    return items


def _number(count: Symbol) -> int:
    if z3.is_int_value(simple := z3.simplify(lifted(count))):
        return int(simple.as_long())
    raise Unmodelled("the prover needs a known number here")


MODELS |= {
    "length": lambda _, items: length(items),
    "sum": lambda _, items: sum(plain_list(items)),
    "sublist": lambda _, items, start, stop: plain_list(items)[max(_number(start), 0) : max(_number(stop), 0)],
    "no": lambda *_: False,
    "name_of": lambda _, subject: NameOf(subject),
}


@model()
def undefined(evaluator: Evaluator, *_: Symbol) -> Symbol:
    raise Inapplicable


@model("[]")
def item(evaluator: Evaluator, items: List, position: Symbol) -> Symbol:
    if len(items) == 1 and isinstance(run := items[0], Many) and run.member.eq(_dense(run)):
        evaluator.cases.need(both(position >= 0, position < run.length))
        found = evaluator.item_at(run, position)
        if run.name and isinstance(position, int) and position == 0:
            evaluator.theory.records.setdefault("[]", []).append((found, run))
        return found
    if not 0 <= (at := _number(position)) < len(plain_list(items[: max(at, 0) + 1])):
        raise Inapplicable
    return items[at]


def _dense(run: Many) -> Expr:
    return both(run.index >= 0, run.index < run.length)


@model()
def counts(evaluator: Evaluator, stop: Symbol) -> List:
    if isinstance(stop, int) and stop <= 64:
        return tuple(range(stop))

    def make() -> List:
        index, size = evaluator.theory.index("position"), z3.simplify(pick(lifted(stop) > 0, stop, 0))
        return (Many(index, both(index >= 0, index < size), index, size),)

    return evaluator.theory.once(("counts", stop), make)


@model()
def all_(evaluator: Evaluator, items: List) -> Expr:
    def of(each: Symbol) -> Expr:
        if not isinstance(each, Many):
            return evaluator.fitted(each, "truth")
        return evaluator.theory.answer("all", each, lambda: implies(each.member, evaluator.fitted(each.item, "truth")))

    return both(*map(of, items))


@model()
def any_(evaluator: Evaluator, items: List) -> Expr:
    return either(*(evaluator.fitted(each, "truth") for each in plain_list(items)))


# What only steers the search may be anything.

for _name in ("forced", "is_original", "in_input", "is_older", "same_attributes"):
    MODELS[_name] = lambda evaluator, *about, name=_name: evaluator.theory.static(name, BOOL, about)
for _name in ("likely_trips", "option"):
    MODELS[_name] = lambda evaluator, *about, name=_name: evaluator.theory.static(name, INT, about)


@model()
def factors(evaluator: Evaluator, *usual: Symbol) -> List:
    evaluator.theory.records["factors"] = [usual]
    return usual
