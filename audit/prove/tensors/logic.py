"""Formulas that stay plain numbers and truths where they can, and skip the checks of Z3's Python layer where not.

A proof builds thousands of small formulas, and those checks would take longer than solving them.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cache
from typing import Any

import z3

from eqopt.audit.semantics.smt.terms import Expr, truth

Number = Any  # an int, or a Z3 term
Condition = Any  # a bool, or a Z3 term
Point = tuple[Number, ...]
_CONTEXT = z3.main_ctx()
_REF = _CONTEXT.ref()
INT, BOOL = z3.IntSort(), z3.BoolSort()
_numeral = cache(z3.IntVal)


def term(value: Number) -> Expr:
    return truth(value) if isinstance(value, bool) else _numeral(value) if isinstance(value, int) else value


def key(*values: Number) -> Hashable:
    """It stands for the values only while they are kept."""
    return tuple([each if isinstance(each, int) else (each.ast.value,) for each in values])


def _array(values: Sequence[Number]) -> tuple[int, Any]:
    return len(values), (z3.Ast * len(values))(*[term(each).ast for each in values])


def both(*conditions: Condition) -> Condition:
    rest = [each for each in conditions if each is not True]
    if any(each is False for each in rest):
        return False
    return z3.BoolRef(z3.Z3_mk_and(_REF, *_array(rest)), _CONTEXT) if len(rest) > 1 else rest[0] if rest else True


def either(*conditions: Condition) -> Condition:
    rest = [each for each in conditions if each is not False]
    if any(each is True for each in rest):
        return True
    return z3.BoolRef(z3.Z3_mk_or(_REF, *_array(rest)), _CONTEXT) if len(rest) > 1 else rest[0] if rest else False


def negate(condition: Condition) -> Condition:
    return not condition if isinstance(condition, bool) else z3.BoolRef(z3.Z3_mk_not(_REF, condition.ast), _CONTEXT)


def implies(condition: Condition, consequence: Condition) -> Condition:
    if isinstance(condition, bool) or isinstance(consequence, bool):
        return consequence is True or either(negate(condition), consequence)
    return z3.BoolRef(z3.Z3_mk_implies(_REF, condition.ast, consequence.ast), _CONTEXT)


def equal(a: Number, b: Number) -> Condition:
    """Floats are compared by their bits."""
    if isinstance(a, int) and isinstance(b, int):
        return a == b
    a, b = term(a), term(b)
    return a.ast.value == b.ast.value or z3.BoolRef(z3.Z3_mk_eq(_REF, a.ast, b.ast), _CONTEXT)


def all_equal(first: Sequence[Number], second: Sequence[Number]) -> Condition:
    return len(first) == len(second) and both(*map(equal, first, second))


def at_most(a: Number, b: Number) -> Condition:
    if isinstance(a, int) and isinstance(b, int):
        return a <= b
    return z3.BoolRef(z3.Z3_mk_le(_REF, term(a).ast, term(b).ast), _CONTEXT)


def less(a: Number, b: Number) -> Condition:
    return negate(at_most(b, a))


def inside(point: Sequence[Number], sizes: Sequence[Number]) -> Condition:
    return both(*[test for k, size in zip(point, sizes, strict=True) for test in (at_most(0, k), less(k, size))])


def pick(condition: Condition, a: Number, b: Number) -> Number:
    if isinstance(condition, bool) or key(a) == key(b):
        return b if condition is False else a
    a, b = term(a), term(b)
    kind = z3.ArithRef if isinstance(a, z3.ArithRef) else z3.BoolRef if isinstance(a, z3.BoolRef) else None
    return kind(z3.Z3_mk_ite(_REF, condition.ast, a.ast, b.ast), _CONTEXT) if kind else z3.If(condition, a, b)


def chosen(position: Number, items: Sequence[Number], otherwise: Number) -> Number:
    """The item at that position, if there is one."""
    for k, item in enumerate(items):
        otherwise = pick(equal(position, k), item, otherwise)
    return otherwise


def total(*numbers: Number) -> Number:
    constant = sum(each for each in numbers if isinstance(each, int))
    rest = [each for each in numbers if not isinstance(each, int)] + [constant] * bool(constant)
    return z3.ArithRef(z3.Z3_mk_add(_REF, *_array(rest)), _CONTEXT) if len(rest) > 1 else rest[0] if rest else 0


def product(*numbers: Number) -> Number:
    found: Number = 1
    for number in numbers:
        a, b = (number, found) if isinstance(number, int) else (found, number)
        if isinstance(a, int) and (isinstance(b, int) or a in (0, 1)):
            found = b if a == 1 else a and a * b
        else:
            found = z3.ArithRef(z3.Z3_mk_mul(_REF, *_array((a, b))), _CONTEXT)
    return found


def minus(a: Number, b: Number) -> Number:
    return total(a, product(-1, b))


def quotient(a: Number, b: Number) -> Number:
    """It rounds down if `b` is positive, is exact if `b` divides `a`, and is unknown if `b` is 0."""
    if isinstance(b, int) and (b == 1 or (b and isinstance(a, int))):
        return a if b == 1 else a // abs(b) * (b // abs(b))
    return z3.ArithRef(z3.Z3_mk_div(_REF, term(a).ast, term(b).ast), _CONTEXT)


@cache
def _function(name: str, sorts: tuple[Expr, ...]) -> Expr:
    return z3.Function(name, *[{"int": INT, "bool": BOOL}.get(each, each) for each in sorts])


def _sort(value: Number) -> Expr:
    is_bool = isinstance(value, bool | z3.BoolRef)
    return "bool" if is_bool else "int" if isinstance(value, int | z3.ArithRef) else value.sort()


def unknown(name: str, *arguments: Number, sort: Expr = INT) -> Number:
    """An uninterpreted function or constant."""
    word = "int" if sort is INT else "bool" if sort is BOOL else sort
    function = _function(name, (*map(_sort, arguments), word))
    if word is sort:
        return function(*map(term, arguments))
    kind = z3.ArithRef if sort is INT else z3.BoolRef
    return kind(z3.Z3_mk_app(_REF, function.ast, *_array(arguments)), _CONTEXT)


def whether(name: str, *arguments: Number) -> Condition:
    return unknown(name, *arguments, sort=BOOL)


def replaced(value: Number, pairs: Sequence[tuple[Expr, Number]]) -> Number:
    return value if isinstance(value, int) or not pairs else z3.substitute(value, *[(a, term(b)) for a, b in pairs])
