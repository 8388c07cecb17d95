"""What the prover takes for granted: a model of each primitive, which promises no more than the primitive does.

docs/axioms.md states them in words, and the tests hold each against the interpreter.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from typing import TypeVar

import z3

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import (
    FALSE,
    INDEX,
    TRUE,
    Expr,
    Inapplicable,
    Many,
    Name,
    NameOf,
    Opaque,
    Range,
    Symbol,
    TypeOf,
    Unmodelled,
    Value,
    both,
    either,
    equal,
    implies,
    is_count,
    is_truth,
    lifted,
    negate,
    pick,
    with_parts,
)
from eqopt.audit.prove.logic.theory import BOOL, INT
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import (
    Branch,
    Code,
    Effect,
    Loop,
    Unknown,
    binders,
    defined,
    exported,
    mentions,
    nested,
)
from eqopt.audit.prove.models.evaluate import MODELS, Evaluator
from eqopt.rules.language.syntax import Kind

_Model = TypeVar("_Model", bound=Callable[..., Symbol])
List = tuple[Symbol, ...]
AXIOMS: set[str] = set()  # the names of the models that promise something


def model(*names: str, axiom: bool = False) -> Callable[[_Model], _Model]:
    """Registers a model under these names, or its own. An `axiom` promises something, so verdicts list it."""

    def register(body: _Model) -> _Model:
        for name in names or [body.__name__.rstrip("_")]:

            @wraps(body)
            def listed(evaluator: Evaluator, *arguments: Symbol, name: str = name) -> Symbol:
                evaluator.theory.axioms.add(name)
                return body(evaluator, *arguments)

            MODELS[name] = listed if axiom else body
            AXIOMS.update([name] * axiom)
        return body

    return register


def extends(name: str, axiom: bool = False) -> Callable[[_Model], _Model]:
    """Registers a model for some arguments. For others it returns NotImplemented, and the one before is asked."""

    def register(body: _Model) -> _Model:
        earlier = MODELS.get(name)

        def first(evaluator: Evaluator, *arguments: Symbol) -> Symbol:
            if (found := body(evaluator, *arguments)) is not NotImplemented:
                evaluator.theory.axioms.update([name] * axiom)
                return found
            if earlier is None:
                raise Unmodelled(f"the prover has no model of `{name}` here")
            return earlier(evaluator, *arguments)

        MODELS[name] = first
        AXIOMS.update([name] * axiom)
        return body

    return register


def flat(symbol: Symbol) -> list[Symbol]:
    return [inner for each in symbol for inner in flat(each)] if isinstance(symbol, tuple) else [symbol]


# Lists


def _plain(items: List) -> List:
    if any(isinstance(each, Many) for each in items):
        raise Unmodelled("the prover cannot go through a list of any length here")
    return items


def _number(count: Symbol) -> int:
    if z3.is_int_value(simple := z3.simplify(lifted(count))):
        return int(simple.as_long())
    raise Unmodelled("the prover needs a known number here")


MODELS |= {
    "length": lambda _, items: length(items),
    "sum": lambda _, items: sum(_plain(items)),
    "sublist": lambda _, items, start, stop: _plain(items)[max(_number(start), 0) : max(_number(stop), 0)],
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
    if not 0 <= (at := _number(position)) < len(_plain(items[: max(at, 0) + 1])):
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
    return either(*(evaluator.fitted(each, "truth") for each in _plain(items)))


# What only steers the search may be anything.

for _name in ("forced", "is_original", "in_input", "is_older", "same_attributes"):
    MODELS[_name] = lambda evaluator, *about, name=_name: evaluator.theory.static(name, BOOL, about)
for _name in ("likely_trips", "option"):
    MODELS[_name] = lambda evaluator, *about, name=_name: evaluator.theory.static(name, INT, about)


@model()
def factors(evaluator: Evaluator, *usual: Symbol) -> List:
    evaluator.theory.records["factors"] = [usual]
    return usual


# Values


def _same(evaluator: Evaluator, label: str, left: Symbol, right: Symbol) -> Expr:
    theory = evaluator.theory
    if left is right:
        return TRUE
    if isinstance(left, Opaque) or isinstance(right, Opaque):
        raise Unmodelled((left if isinstance(left, Opaque) else right).reason)
    if isinstance(left, str) and not isinstance(right, str):
        left, right = right, left
    if isinstance(left, NameOf) and isinstance(right, str):
        return is_named(evaluator, left.subject, right)
    if isinstance(left, TypeOf) and isinstance(right, TypeOf | str):
        return equal(left.term, _type(right))
    if isinstance(left, Value) or isinstance(right, Value):
        if label == "identical" and not (isinstance(left, Value) and isinstance(right, Value)):
            return FALSE
        type_ = (left if isinstance(left, Value) else right).type
        one, other = evaluator.as_value(left, type_), evaluator.as_value(right, type_)
        theory.axioms.add("==")
        promise = both(equal(one.type, other.type), equal(one.poison, other.poison), equal(one.term, other.term))
        if label == "identical":  # one term
            names = {**one.mentions, **other.mentions}
            uses = [equal(one.mentions.get(name, FALSE), other.mentions.get(name, FALSE)) for name in names]
            promise = both(promise, equal(one.traps, other.traps), *uses)
        return TRUE if one is other else theory.answer(label, (one, other), lambda: promise)
    if isinstance(left, Range) and isinstance(right, Range):
        parts = both(*(_same(evaluator, label, *pair) for pair in zip(left.bounds, right.bounds, strict=True)))
        pair = frozenset((*each.bounds, each.unsigned.get_id()) for each in (left, right))
        promise = both(parts, equal(left.unsigned, right.unsigned))
        found = theory.once((label, pair), lambda: theory.answer(label, (left, right), lambda: promise))
        theory.pivots[found] = None
        return found
    if isinstance(left, tuple) and isinstance(right, tuple):
        return _same_lists(evaluator, label, left, right)
    if any(test(left) and test(right) for test in (is_count, is_truth)):
        return equal(left, right)
    if isinstance(left, str):
        return lifted(left == right)
    raise Unmodelled("the prover cannot compare these")


def _same_lists(evaluator: Evaluator, label: str, left: List, right: List) -> Expr:
    if not left or not right:
        return equal(length(left), length(right))
    if not any(isinstance(each, Many) for each in (*left, *right)):
        pairs = zip(left, right, strict=True) if len(left) == len(right) else [(0, 1)]
        return both(*(_same(evaluator, label, *pair) for pair in pairs))
    if len(left) != 1 or len(right) != 1 or not isinstance(left[0], Many) or not isinstance(right[0], Many):
        raise Unmodelled("the prover cannot compare these lists")
    evaluator.theory.axioms.add("==")
    answer = evaluator.theory.answer(label, (left, right), lambda: length(left) == length(right))
    evaluator.theory.records.setdefault("==", []).append((answer, left[0], right[0]))
    return answer


MODELS["=="] = lambda evaluator, left, right: _same(evaluator, "==", left, right)
MODELS["identical"] = lambda evaluator, left, right: _same(evaluator, "identical", left, right)


def _type(symbol: TypeOf | str) -> Expr:
    if isinstance(symbol, TypeOf):
        return symbol.term
    if symbol != "index" and not (symbol[:1] == "i" and symbol[1:].isdigit() and int(symbol[1:])):
        raise Unmodelled(f"the prover has no model of the type {symbol}")
    return INDEX if symbol == "index" else z3.IntVal(int(symbol[1:]))


def is_constant(evaluator: Evaluator, value: Value) -> Expr:
    number = _at_zero(value)
    unused = [negate(occurs) for occurs in value.mentions.values()]
    return evaluator.theory.answer("constant", value, lambda: both(value.term == number, negate(value.bad), *unused))


def is_named(evaluator: Evaluator, subject: Symbol, name: str) -> Expr:
    theory = evaluator.theory
    if isinstance(subject, Code) and not isinstance(only := _only(subject), Unknown):
        return lifted(
            name == ("for" if isinstance(only, Loop) else "if" if isinstance(only, Branch) else getattr(only, "op", ""))
        )
    if not isinstance(subject, Value):
        raise Unmodelled("the prover does not know what this is called")
    if name == "constant":
        return is_constant(evaluator, subject)
    if name not in ("affine.min", "affine.max"):
        raise Unmodelled(f"the prover has no model of {name} here")
    found = _operands(evaluator, subject)
    promise = lambda: both(equal(subject.type, INDEX), arithmetic.is_extreme(theory, subject, name, found))  # noqa: E731
    return theory.answer(name, subject, promise)


def _operands(evaluator: Evaluator, value: Value) -> tuple[Many]:
    if value.indices:
        raise Unmodelled("the prover has no model of the operands of a list's items")
    return evaluator.theory.once(
        ("operands", value), lambda: (evaluator.theory.unknown_list("operands", value.mentions),)
    )


@model()
def signed(evaluator: Evaluator, value: Value) -> Expr:
    if z3.is_int_value(simple := z3.simplify(value.term)) and not value.mentions:
        return simple.as_long()
    evaluator.cases.need(is_constant(evaluator, value))
    return _at_zero(value)


def _at_zero(value: Value) -> Expr:
    return z3.substitute(value.term, *((name.variable, z3.IntVal(0)) for name in value.mentions))


@model()
def width(evaluator: Evaluator, value: Value) -> Expr:
    return pick(value.type >= 0, evaluator.theory.width(value.type), evaluator.theory.static("width", INT, value.type))


@model()
def cast(evaluator: Evaluator, value: Symbol, type_: Symbol) -> Value:
    if not isinstance(type_, TypeOf | str):
        raise Unmodelled("the prover finds no type here")
    to = _type(type_)
    if is_count(value):
        return evaluator.as_value(value, to)
    value = evaluator.as_value(value, None)
    between = both(value.type >= 0, to >= 0, either(equal(value.type, INDEX), equal(to, INDEX)))
    evaluator.cases.need(either(equal(value.type, to), between))
    return arithmetic.cast(evaluator.theory, value, to)


@model(axiom=True)
def substituted(evaluator: Evaluator, value: Symbol, names: List, values: List) -> Symbol:
    if len(_plain(names)) != len(_plain(values)) or not all(getattr(each, "name", None) for each in names):
        raise Unmodelled("the prover cannot tell which names are substituted")
    pairs = {name.name: evaluator.as_value(new, None) for name, new in zip(names, values, strict=True)}
    if isinstance(value, Range):
        return replace(
            value,
            **{key: substituted(evaluator, getattr(value, key), names, values) for key in ("lower", "upper", "step")},
        )
    return arithmetic.substituted(evaluator.theory, value, pairs)


@model()
def coefficient(evaluator: Evaluator, value: Value, atom: Value) -> Expr:
    """Any number. The usual ones stand apart, so that a product with them stays linear."""
    number = evaluator.theory.static("coefficient", INT, value, atom)
    return pick(number == 0, 0, pick(number == 1, 1, pick(number == -1, -1, arithmetic.STEEP(number))))


# Ranges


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
    plain = [evaluator.as_value(each, None) for symbol in flat(values) for each in getattr(symbol, "bounds", [symbol])]
    return evaluator.theory.answer("never_poison", values, lambda: negate(either(*(each.poison for each in plain))))


# Names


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


# Statements


def _only(code: Code) -> Symbol:
    if len(code.statements) != 1:
        raise Unmodelled("the prover expects one statement here")
    return code.statements[0]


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
            return TypeOf(owner.type) if name == "type" else _operands(evaluator, owner)
        owner = _only(owner) if isinstance(owner, Code) else owner
        key = "unsigned" if name == "is_unsigned" else name
        if not isinstance(owner, Range | Loop | Branch | Effect) or not hasattr(owner, key):
            raise Unmodelled(f"the prover has no model of `.{name}` here")
        return getattr(owner, key)

    return read


_FIELDS = "lower upper step is_unsigned induction range carried inits yields body results condition then otherwise"
MODELS |= {f".{name}": _field(name) for name in (*_FIELDS.split(), "type", "operands")}
