"""Models of the primitives that take a list of any length apart, or substitute for one."""

from __future__ import annotations

from dataclasses import replace

import z3

from eqopt.audit.prove.control.evaluate import ControlBuilder, control_model, new_length, opaque_list
from eqopt.audit.prove.logic.solve import at
from eqopt.audit.prove.logic.symbols import (
    Expr,
    Inapplicable,
    Many,
    Opaque,
    Symbol,
    Value,
    both,
    either,
    equal,
    implies,
    is_count,
    lifted,
    negate,
    united,
)
from eqopt.audit.prove.logic.theory import BOOL, INT, Theory
from eqopt.audit.prove.models.axioms import List
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import Code, Define, Items, mentions
from eqopt.audit.prove.models.items import alike, nth, refines


def within(position: Expr, size: Expr) -> Expr:
    return both(lifted(position) >= 0, lifted(position) < size)


def is_dense(run: Many) -> bool:
    return bool(run.member.eq(within(run.index, run.length)))


def only_run(items: Symbol) -> Many | None:
    return items[0] if isinstance(items, tuple) and len(items) == 1 and isinstance(items[0], Many) else None


def _known(count: Expr) -> int | None:
    return int(simple.as_long()) if z3.is_int_value(simple := z3.simplify(lifted(count))) else None


def index_at(theory: Theory, run: Many, position: Expr) -> Expr:
    """Of the item at this position. The first has the least index, and without holes the two are one."""
    if is_dense(run):
        return position

    def make() -> Expr:
        found, stray = theory.static("index", INT, run, position), theory.static("stray", INT, run)
        theory.indices[run.index] += [found, stray]
        is_member, is_stray = (at(((run.index, each),), run.member) for each in (found, stray))
        theory.know(
            implies(within(position, run.length), is_member),
            implies(both(equal(position, 0), run.member), found <= run.index),
            either(both(is_stray, negate(within(stray, run.length))), found == position),
        )
        return found

    return theory.once(("index at", run, position), make)


@control_model("[]")
def _item(builder: ControlBuilder, items: List, position: Expr) -> Symbol:
    back = _known(length(items) - position)
    if back is not None and 0 < back <= len(items) and not any(isinstance(each, Many) for each in items[-back:]):
        return items[-back]
    builder.cases.need(within(position, length(items)))
    for number, each in enumerate(items, 1):
        size = length((each,))
        if number == len(items) or builder.cases.decide(lifted(position) < size):
            if not isinstance(each, Many):
                return each
            if each.call[:1] == ("regions",):
                return each.call[1](lifted(position))
            return builder.item_at(each, index_at(builder.theory, each, lifted(position)))
        position = z3.simplify(lifted(position) - size)
    raise Inapplicable


@control_model("sublist")
def _sublist(builder: ControlBuilder, items: List, start: Expr, stop: Expr) -> Symbol:
    """Less some single items at the front."""
    skipped = _known(start)
    if skipped is None or skipped < 0 or _known(length(items) - stop) != 0:
        return NotImplemented
    return NotImplemented if any(isinstance(each, Many) for each in items[:skipped]) else items[skipped:]


@control_model("without")
def _without_words(builder: ControlBuilder, whole: Symbol, part: Symbol) -> Symbol:
    parts = part if isinstance(part, tuple) else (part,)
    if not isinstance(whole, tuple) or not all(isinstance(each, str) for each in whole) or len(parts) != 1:
        return NotImplemented
    return tuple(each for each in whole if not builder.cases.decide(builder.modelled("==", [parts[0], each])))


def is_item(theory: Theory, run: Many, value: Value) -> Expr:
    """Whether the run's item is that very term."""
    return theory.static("is", BOOL, run.item, value)


@control_model("without", axiom=True)
def _without_value(builder: ControlBuilder, whole: Symbol, part: Symbol) -> Symbol:
    """What is left out is identical to the value."""
    theory, run, parts = builder.theory, only_run(whole), part if isinstance(part, tuple) else (part,)
    if run is None or not isinstance(run.item, Value) or len(parts) != 1 or not isinstance(parts[0], Value):
        return NotImplemented
    if run.index in parts[0].indices:
        return NotImplemented

    def make() -> List:
        dropped, size = is_item(theory, run, parts[0]), new_length(theory, "what is left", run, parts)
        member = both(run.member, negate(dropped))
        same = builder.modelled("identical", [run.item, parts[0]])
        theory.know(size <= run.length, implies(member, size > 0), implies(dropped, same))
        return (Many(run.index, member, run.item, size, run.mentions),)

    return theory.once(("without", run, parts), make)


def strangers(theory: Theory, items: Many, others: Many) -> Expr:
    """How many of the items are none of the others."""
    return new_length(theory, "the others", items, others)


@control_model("without", axiom=True)
def _without_list(builder: ControlBuilder, whole: Symbol, part: Symbol) -> Symbol:
    theory, items, others = builder.theory, only_run(whole), only_run(part)
    if items is None or others is None or not isinstance(others.item, Opaque):
        return NotImplemented
    return (opaque_list(theory, "what is left of a list", strangers(theory, items, others)),)


@control_model("product_of", axiom=True)
def _product_of(builder: ControlBuilder, items: List) -> Symbol:
    """A product is 0 only if a factor is, and 1 only if each is 1 or -1."""
    theory, run = builder.theory, only_run(items)
    if run is None or not is_count(run.item):
        return NotImplemented
    product, zero = theory.static("product", INT, run), theory.static("zero at", INT, run)
    theory.indices[run.index].append(zero)
    theory.know(
        implies(both(product == 1, run.member), either(equal(run.item, 1), equal(run.item, -1))),
        implies(product == 0, at(((run.index, zero),), both(run.member, equal(run.item, 0)))),
    )
    return product


@control_model("defining", axiom=True)
def _defining(builder: ControlBuilder, names: List, values: List) -> Symbol:
    if not all(getattr(each, "name", None) for each in names):
        return NotImplemented
    builder.cases.need(equal(length(names), length(values)))
    return Code((Define(names, builder.as_items(values)),), True)


def substituted(builder: ControlBuilder, value: Value, names: Many, values: Items) -> Value:
    """Where the names have these values anyway, the result refines the value."""
    theory = builder.theory

    def differ() -> Expr:
        position = theory.fresh("differs at", INT, [name.variable for name in mentions((names, *values))])
        theory.indices[names.index].append(position)
        ours, theirs = nth(theory, (names,), position), nth(theory, values, position)
        return both(
            within(position, names.length),
            negate(both(alike(ours, theirs), ours.type == theirs.type, negate(theirs.traps))),
        )

    def make() -> Value:
        # Names are left if there are too few values.
        kept = {
            name: both(occurs, names.length > length(values)) if name is names.name else occurs
            for name, occurs in value.mentions.items()
        }
        scope = united([kept, mentions(values)])
        found = theory.unknown("substituted", value.type, scope, value.indices)
        theory.know(*(implies(occurs, scope[name]) for name, occurs in found.mentions.items()))
        promise = both(refines(found, value), implies(found.traps, value.traps))
        theory.know(either(theory.once(("differ", names, values), differ), promise))
        return found

    return theory.once(("substituted list", value, names, values), make)


def substituted_items(builder: ControlBuilder, items: Items, names: Many, values: Items) -> Items:
    def of(each: Value | Many) -> Value | Many:
        if isinstance(each, Value):
            return substituted(builder, each, names, values)
        item = substituted(builder, each.item, names, values)
        may_use = {name: occurs for name, occurs in mentions((each, *values)).items() if name is not names.name}
        if names.name and names.name in each.mentions:
            may_use[names.name] = both(each.mentions[names.name], names.length > length(values))
        return replace(each, item=item, mentions=may_use, name=None, call=())

    return tuple(map(of, items))


def binding(builder: ControlBuilder, names: List, values: List) -> Many | None:
    """The names, if they are all that one statement binds, and the values can be followed by their positions."""
    run = only_run(names)
    followed = all(
        isinstance(each, Value) or (isinstance(each, Many) and is_dense(each) and isinstance(each.item, Value))
        for each in values
    )
    return run if run and run.name and values and followed and not builder.theory.indices_in(values) else None


@control_model("substituted", axiom=True)
def _substituted(builder: ControlBuilder, value: Symbol, names: List, values: List) -> Symbol:
    if type(value) is not Value or (run := binding(builder, names, values)) is None or run.index in value.indices:
        return NotImplemented
    return substituted(builder, value, run, values)
