"""Models of the primitives that compare, name and convert values."""

from __future__ import annotations

from dataclasses import replace

import z3

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import (
    FALSE,
    INDEX,
    TRUE,
    Expr,
    Many,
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
    is_count,
    is_truth,
    lifted,
    negate,
    pick,
)
from eqopt.audit.prove.logic.theory import INT
from eqopt.audit.prove.models.axioms.lists import plain_list
from eqopt.audit.prove.models.axioms.registry import List, model
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import (
    Branch,
    Code,
    Loop,
    Unknown,
    only,
)
from eqopt.audit.prove.models.evaluate import MODELS, Evaluator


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
    if isinstance(subject, Code) and not isinstance(statement := only(subject), Unknown):
        return lifted(
            name
            == (
                "for"
                if isinstance(statement, Loop)
                else "if"
                if isinstance(statement, Branch)
                else getattr(statement, "op", "")
            )
        )
    if not isinstance(subject, Value):
        raise Unmodelled("the prover does not know what this is called")
    if name == "constant":
        return is_constant(evaluator, subject)
    if name not in ("affine.min", "affine.max"):
        raise Unmodelled(f"the prover has no model of {name} here")
    found = operands_of(evaluator, subject)
    promise = lambda: both(equal(subject.type, INDEX), *arithmetic.is_extreme(theory, subject, name, found))  # noqa: E731
    return theory.answer(name, subject, promise)


def operands_of(evaluator: Evaluator, value: Value) -> tuple[Many]:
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
    if len(plain_list(names)) != len(plain_list(values)) or not all(getattr(each, "name", None) for each in names):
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
    evaluator.theory.records.setdefault("coefficient", []).append((number, value, atom))
    evaluator.theory.know(arithmetic.STEEP(number) == number)
    return pick(number == 0, 0, pick(number == 1, 1, pick(number == -1, -1, arithmetic.STEEP(number))))
