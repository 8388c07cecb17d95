"""A model of each primitive in first-order logic. docs/proving-dataflow.md states them in words."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

import z3

from eqopt.audit.prove.dataflow import program as p
from eqopt.audit.prove.dataflow.formulas import Items, Logic, New, dense, written
from eqopt.audit.prove.dataflow.program import Code, Range, Value
from eqopt.audit.prove.logic.symbols import FALSE, Expr, Symbol, Unmodelled, both, either, implies, lifted, negate, pick
from eqopt.audit.prove.logic.theory import BOOL, INT
from eqopt.audit.prove.models.axioms import AXIOMS

T = TypeVar("T")
_Model = TypeVar("_Model", bound=Callable[..., Symbol])
MODELS: dict[str, Callable[..., Symbol]] = {}  # fields stand under their name with its dot
UNDEFINED = object()
_IS_ALLOCATED, _ESCAPES, _IS_VIEWED = (z3.Function(name, p.TERMS, BOOL) for name in ("allocated", "escapes", "viewed"))
_TOUCHES, _IS_USER = z3.Function("touches", p.EVENTS, p.TERMS, BOOL), z3.Function("is_user", p.PLACES, p.TERMS, BOOL)
_IS_FACT = z3.Function("is_fact", p.TERMS, p.ACCESSES, BOOL)


class Access(NamedTuple):
    term: Expr


class Buffer(NamedTuple):
    memref: Expr


class NameOf(NamedTuple):
    term: Expr


@dataclass(frozen=True, eq=False)
class Copy:
    """One copy of the code, with the values for the names. As a list, it is what the copy yields."""

    code: Code
    names: Items
    values: Items
    yields: Items


class Defining(NamedTuple):
    names: Items
    values: Symbol


class Replaced(NamedTuple):
    code: Code
    old: Items
    new: Callable[[Symbol], Symbol]


def model(name: str = "", axiom: bool = False) -> Callable[[_Model], _Model]:
    def register(body: _Model) -> _Model:
        key = name or body.__name__.rstrip("_")

        def listed(logic: Logic, *arguments: Symbol) -> Symbol:
            logic.theory.axioms.update([key] * axiom)
            return body(logic, *arguments)

        MODELS[key] = listed
        AXIOMS.update([key] * axiom)
        return body

    return register


def must_be(kind: type[T], symbol: Symbol) -> T:
    if not isinstance(symbol, kind):
        raise Unmodelled(f"the prover finds no {kind.__name__.lower()} here")
    return symbol


def _known(part: Symbol) -> Symbol:
    if part is None:
        raise Unmodelled("the prover knows too little of an argument here")
    return part


def term_of(symbol: Symbol) -> Expr:
    """Of one statement or value of the program."""
    return p.TERM(_known(symbol.place)) if isinstance(symbol, Code) else _known(must_be(Value, symbol).term)


def _answer(logic: Logic, promise: Expr) -> Expr:
    """An analysis says yes only if the promise holds, and may say no for no reason."""
    return both(logic.fresh(BOOL), promise)


# Lists

MODELS["no"] = lambda *_: FALSE
MODELS["undefined"] = lambda *_: UNDEFINED
MODELS["length"] = lambda _, items: items.length()
MODELS["counts"] = lambda _, stop: dense(pick(stop > 0, stop, 0), lambda k: k)
MODELS["all"] = lambda logic, items: logic.every(items, partial(must_be, z3.BoolRef))
MODELS["any"] = lambda logic, items: logic.some(items, partial(must_be, z3.BoolRef))
MODELS["name_of"] = lambda _, subject: NameOf(term_of(subject))
MODELS["identical"] = lambda _, one, other: p.CLASS(term_of(one)) == p.CLASS(term_of(other))


def _is_zero(count: Expr) -> bool:
    return bool(z3.is_true(z3.simplify(count == 0)))


@model("[]")
def item(logic: Logic, items: Items, position: Expr) -> Symbol:
    if items.nth:
        return items.nth(z3.simplify(position))
    if items.rest and _is_zero(position):
        return items.runs[0](logic.fresh)[1]
    if len(items.runs) != 1:
        raise Unmodelled("the prover cannot tell which item is meant")
    return logic.one_of(items, is_last=_is_zero(items.length() - 1 - position))


@model()
def sublist(logic: Logic, items: Items, start: Expr, stop: Expr) -> Items:
    if items.rest and _is_zero(start - 1) and _is_zero(stop - items.length()):
        return items.rest
    nth, length = _known(items.nth), items.length()

    def run(new: New) -> tuple[Expr, Symbol]:
        return both((k := new(INT)) >= 0, k >= start, k < stop, k < length), nth(k)

    return logic.of_runs(run, is_ordered=True)


@model()
def index_of(logic: Logic, items: Items, wanted: Symbol) -> Expr:
    return p.POSITION(_known(items.term), term_of(wanted))


@model()
def without(logic: Logic, whole: Symbol, part: Symbol) -> Symbol:
    def is_dropped(each: Symbol) -> Expr:
        parts = part if isinstance(part, Items) else written(part)
        return logic.some(parts, lambda other: term_of(each) == term_of(other))

    items = _known(whole.statements) if isinstance(whole, Code) else must_be(Items, whole)
    kept, more = logic.filtered(items, lambda each: negate(is_dropped(each))), logic.fresh(INT)
    if isinstance(whole, Code):
        return replace(as_code(logic, kept), body_of=whole.body_of)
    return replace(
        kept, length=lambda: items.length() - pick(logic.some(items, is_dropped), pick(more > 0, more, 1), 0)
    )


# Statements


def as_code(logic: Logic, items: Items) -> Code:
    """Of a list of single statements."""
    samples = [must_be(Code, run(logic.fresh)[1]) for run in items.runs]
    sides = {each.side for each in samples if _known(each.place) is not None}
    side = sides.pop() if len(sides) == 1 and items.is_ordered else ""
    return Code(lambda place: logic.some(items, lambda each: each.holds(place)), items, side=side)


def _named(logic: Logic, items: Items, names: tuple[str, ...]) -> Items:
    return logic.filtered(items, lambda each: p.is_called(term_of(each), *names)) if names else items


@model()
def statements(logic: Logic, code: Code, *names: str) -> Items:
    return _named(logic, _known(code.statements) if code.place is None else written(code), names)


@model()
def nested(logic: Logic, code: Code, *names: str) -> Items:
    if code.statements is None and code.place is None:
        raise Unmodelled("the prover does not follow the statements of code that `replaced` has made")
    return _named(logic, logic.of_runs(lambda new: (code.holds(place := new(p.PLACES)), p.statement(place))), names)


@model(axiom=True)
def perfect_nest(logic: Logic, loop: Code) -> Items:
    if loop.side != "producer" or loop.place is None:
        raise Unmodelled("the prover follows only the nest of the matched loop")
    return dense(p.DEPTH, lambda k: p.statement(p.LOOP(k)))


@model(axiom=True)
def replaced(logic: Logic, code: Code, old: Items, new: Items) -> Symbol:
    source, made = _known(new.mapped)
    if source is not old:
        raise Unmodelled("the prover cannot tell which code replaces which statement")
    if any(made(run(logic.fresh)[1]) is not p.NO_CODE for run in old.runs):
        return Replaced(code, old, made)

    def is_gone(place: Expr, each: Code) -> Expr:
        return logic.exists(
            lambda new: both(p.INSIDE(place, outer := new(p.PLACES)), code.holds(outer), p.TERM(outer) == term_of(each))
        )

    def holds(place: Expr) -> Expr:
        return both(code.holds(place), negate(logic.some(old, lambda each: is_gone(place, each))))

    return Code(holds, side=code.side)


@model(axiom=True)
def defining(logic: Logic, names: Items, values: Symbol) -> Defining:
    return Defining(names, values)


def _of_statement(name: str, read: Callable[[Expr], Symbol]) -> None:
    MODELS[name] = lambda _, code: read(term_of(must_be(Code, code)))


def _location(term: Expr) -> Items:
    memref, rest = written(p.value(p.MEMREF(term))), p.values(p.SUBSCRIPTS(term))
    return Items((*memref.runs, *rest.runs), lambda: rest.length() + 1, rest=rest)


def _range(term: Expr) -> Range:
    bounds = (replace(p.value(bound(term)), is_index=p.IS_INDEX(p.INDUCTION(term))) for bound in p.BOUNDS)
    return Range(*bounds, loop=term)  # type: ignore[misc]


_of_statement(".memref", lambda term: p.value(p.MEMREF(term)))
_of_statement(".value", lambda term: p.value(p.VALUE(term)))
_of_statement(".induction", lambda term: p.value(p.INDUCTION(term)))
_of_statement(".subscripts", lambda term: p.values(p.SUBSCRIPTS(term)))
_of_statement(".carried", lambda term: p.values(p.CARRIED(term)))
_of_statement(".location", _location)
_of_statement(".range", _range)
MODELS[".body"] = lambda logic, code: p.body(logic, _known(must_be(Code, code).place))
for _name in ("lower", "upper", "step"):
    MODELS[f".{_name}"] = lambda _, range_, name=_name: getattr(must_be(Range, range_), name)


# Names and values


@model(axiom=True)
def unused(logic: Logic, name: Symbol, *users: Symbol) -> Expr:
    """Of all that it promises, only that the name is not the memref of a load or store."""
    term, pieces = term_of(must_be(Value, name)), [must_be(Code, each) for each in users]

    def is_another(place: Expr) -> Expr:
        is_used = both(p.is_access(place), either(*(each.holds(place) for each in pieces)))
        return implies(is_used, p.MEMREF(p.TERM(place)) != term)

    return _answer(logic, implies(p.IS_NAME(term), logic.for_all(is_another, p.PLACES)))


@model(axiom=True)
def is_steady(logic: Logic, range_: Range) -> Expr:
    return _answer(logic, p.IS_STEADY(_known(range_.loop)))


@model(axiom=True)
def substituted(logic: Logic, old: Symbol, names: Items, values: Items) -> Symbol:
    if isinstance(old, Range):
        return Range(*(substituted(logic, each, names, values) for each in (old.lower, old.upper, old.step)))
    lists, inner = (_known(names.term), _known(values.term)), must_be(Value, old)

    def at(environment: Expr) -> tuple[Expr, Expr]:
        number, is_bad = inner.at(p.UPDATED(environment, *lists))
        return number, either(is_bad, negate(p.BIND(*lists)))

    return Value(at, inner.is_index)


# Accesses


@model(".accesses", axiom=True)
def accesses(logic: Logic, code: Symbol) -> Items:
    holds = must_be(Code, code).holds
    return logic.of_runs(lambda new: (holds(p.MADE_BY(access := new(p.ACCESSES))), Access(access)))


MODELS[".statement"] = lambda _, access: p.statement(p.MADE_BY(must_be(Access, access).term))
MODELS[".writes"] = lambda _, access: p.WRITES(must_be(Access, access).term)


@model(".facts")
def facts(logic: Logic, access: Symbol) -> Items:
    owner = must_be(Access, access).term
    found = logic.of_runs(lambda new: (_IS_FACT(fact := new(p.TERMS), owner), p.value(fact)))
    return replace(found, facts_of=owner)


@model(axiom=True)
def implied(logic: Logic, facts: Items, condition: Value) -> Expr:
    access = _known(facts.facts_of)

    def holds(event: Expr) -> Expr:
        return implies(both(p.IS_LISTED(event), p.ACCESS(event) == access), either(*condition.at(p.ENVIRONMENT(event))))

    return _answer(logic, logic.for_all(holds, p.EVENTS))


@model(".is_exact", axiom=True)
def is_exact(logic: Logic, access: Symbol) -> Expr:
    place = p.MADE_BY(must_be(Access, access).term)
    memref, subscripts = p.MEMREF(p.TERM(place)), p.values(p.SUBSCRIPTS(p.TERM(place)))

    def are_apart(one: Expr, other: Expr) -> Expr:
        meet = both(p.OVERLAP(one, other), *(both(p.IS_NOW(e), p.PLACE(e) == place) for e in (one, other)))
        ours, theirs = p.ENVIRONMENT(one), p.ENVIRONMENT(other)
        return implies(meet, logic.every(subscripts, lambda each: each.at(ours)[0] == each.at(theirs)[0]))

    is_plain = both(p.is_access(place), p.TOP(place) == p.PRODUCER, p.IS_NAME(memref), p.IS_FIXED(memref))
    return _answer(logic, implies(is_plain, logic.for_all(are_apart, p.EVENTS, p.EVENTS)))


@model(".allocates", axiom=True)
def allocates(logic: Logic, code: Symbol) -> Expr:
    holds = must_be(Code, code).holds
    return logic.exists(lambda new: both(holds(place := new(p.PLACES)), p.ALLOCATES(p.TERM(place))))


@model(axiom=True)
def known_effects(logic: Logic, *pieces: Code) -> Expr:
    def is_known(place: Expr) -> Expr:
        return implies(either(*(each.holds(place) for each in pieces)), p.IS_KNOWN(place))

    return _answer(logic, logic.for_all(is_known, p.PLACES))


@model(axiom=True)
def commute(logic: Logic, first: Code, second: Code, when: Symbol = None) -> Expr:
    if when is not None or {first.side, second.side} != {"producer", "later"}:
        raise Unmodelled("the prover follows only a `commute` of the loop with later statements")

    def are_apart(one: Expr, other: Expr) -> Expr:
        seen = [
            both(p.IS_NOW(e), p.IS_LISTED(e), code.holds(p.PLACE(e))) for e, code in ((one, first), (other, second))
        ]
        return implies(both(*seen, either(p.IS_WRITE(one), p.IS_WRITE(other))), negate(p.OVERLAP(one, other)))

    return _answer(logic, logic.for_all(are_apart, p.EVENTS, p.EVENTS))


# Buffers. An event touches a memref if it does a buffer that the memref's allocation has made.


def _is_own(memref: Expr) -> Expr:
    return both(_IS_ALLOCATED(memref), negate(_ESCAPES(memref)))


def _goes_through(place: Expr, memref: Expr) -> Expr:
    return both(p.is_access(place), p.CLASS(p.MEMREF(p.TERM(place))) == p.CLASS(memref))


@model(".allocation", axiom=True)
def allocation(logic: Logic, value: Symbol) -> Items:
    memref = term_of(must_be(Value, value))

    def spreads(one: Expr, other: Expr) -> Expr:
        return implies(both(_TOUCHES(one, memref), p.OVERLAP(one, other)), _TOUCHES(other, memref))

    promises = (
        logic.for_all(lambda e: implies(_goes_through(p.PLACE(e), memref), _TOUCHES(e, memref)), p.EVENTS),
        logic.for_all(lambda e: implies(_TOUCHES(e, memref), p.IS_PRIVATE(e)), p.EVENTS),
        logic.for_all(spreads, p.EVENTS, p.EVENTS),
    )
    logic.know(implies(_is_own(memref), *promises))
    return dense(pick(_IS_ALLOCATED(memref), 1, 0), lambda _: Buffer(memref))


MODELS[".escapes"] = lambda _, buffer: _ESCAPES(must_be(Buffer, buffer).memref)


@model(".is_viewed", axiom=True)
def is_viewed(logic: Logic, buffer: Symbol) -> Expr:
    """Without views, the memref is the name that the allocation defines, and the only way to the buffer."""
    memref = must_be(Buffer, buffer).memref

    def is_direct(place: Expr, reaches: Expr) -> Expr:
        return implies(both(reaches, p.is_access(place)), p.MEMREF(p.TERM(place)) == memref)

    is_fixed = either(allocates(logic, p.top_statement(lifted(p.PRODUCER), "producer")), p.IS_FIXED(memref))
    is_alone = both(_is_own(memref), negate(_IS_VIEWED(memref)))
    by_events = logic.for_all(lambda event: is_direct(p.PLACE(event), _TOUCHES(event, memref)), p.EVENTS)
    by_terms = logic.for_all(lambda place: is_direct(place, _goes_through(place, memref)), p.PLACES)
    logic.know(implies(is_alone, p.IS_NAME(memref), is_fixed, by_events, by_terms))
    return _IS_VIEWED(memref)


@model(".users", axiom=True)
def users(logic: Logic, buffer: Symbol) -> Items:
    memref = must_be(Buffer, buffer).memref

    def is_by_user(event: Expr) -> Expr:
        return implies(both(_TOUCHES(event, memref), negate(p.IS_FREE(event))), _IS_USER(p.PLACE(event), memref))

    def stands_once(place: Expr, other: Expr) -> Expr:
        return implies(both(_IS_USER(place, memref), p.CLASS(p.TERM(place)) == p.CLASS(p.TERM(other))), place == other)

    promises = (
        logic.for_all(is_by_user, p.EVENTS),
        logic.for_all(lambda place: implies(_goes_through(place, memref), _IS_USER(place, memref)), p.PLACES),
        logic.for_all(stands_once, p.PLACES, p.PLACES),
    )
    logic.know(implies(_is_own(memref), *promises))
    return logic.of_runs(lambda new: (_IS_USER(place := new(p.PLACES), memref), p.statement(place)))
