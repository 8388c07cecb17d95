"""Index values as integers. Affine arithmetic is exact, while `arith` ops and constants that are folded wrap."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import z3

from eqopt.audit.prove.values.shapes.divisions import Division
from eqopt.audit.prove.values.shapes.lists import Items, Size
from eqopt.audit.prove.values.shapes.paths import Path
from eqopt.audit.prove.values.symbols import Inapplicable, Unmodelled
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, both, either, negate
from eqopt.frontend.ir.types import INDEX

NO_OVERFLOW = "no-overflow"
MOST_INDICES = 3
JOIN, SPLIT = "affine.linearize_index", "affine.delinearize_index"
CONSTANT, OTHER = "constant", "another op"
_HALF = 1 << (INDEX.width - 1)
_EXACT = {"+": operator.add, "-": operator.sub, "*": operator.mul}
# The terms in a list of any length are numbered.
_NUMBER = z3.Function("number", z3.IntSort(), z3.IntSort())
_POISON = z3.Function("poison", z3.IntSort(), z3.BoolSort())


@dataclass(eq=False)
class Value:
    """`makers` has the ops that may make it, fewer as a path goes on; none if that is not modelled."""

    name: str
    number: Expr
    poison: Expr = FALSE
    undefined: Expr = FALSE  # computing it is undefined behaviour
    makers: list[str] = field(default_factory=list)
    op: Indexing | None = None
    term: Expr = None  # its number among the terms

    @property
    def is_constant(self) -> bool:
        return self.makers == [CONSTANT]


class Index(Value):
    """A value that is known to be of that type."""


@dataclass(frozen=True)
class Operands:
    """Any number of indices, in any order."""

    has: Callable[[Expr], Expr]


@dataclass(eq=False)
class Indexing:
    operands: Items
    results: list[Index]
    basis: list[Size]
    is_disjoint: Expr


@lru_cache(1024)
def fits(number: Expr) -> Expr:
    return z3.And(number >= -_HALF, number < _HALF)


@lru_cache(1024)
def _unknown(name: str) -> tuple[Expr, Expr, Expr]:
    return z3.Int(name), z3.Bool(f"{name} is poison"), fits(z3.Int(name))


def unknown(path: Path, name: str, is_constant: bool = False) -> Index:
    number, poison, in_range = _unknown(name)
    path.assume(in_range)
    if is_constant:
        return Index(name, number, makers=[CONSTANT])
    return Index(name, number, poison, makers=[CONSTANT, JOIN, SPLIT, OTHER])


def wrapped(path: Path, number: Expr) -> Expr:
    if isinstance(number, int):
        return z3.IntVal((number + _HALF) % (2 * _HALF) - _HALF)
    if path.decide(fits(number)):
        return number
    result = number + path.fresh(z3.IntSort()) * (2 * _HALF)
    path.facts.append(fits(result))
    return result


def constant(path: Path, count: Expr) -> Index:
    return Index("", wrapped(path, count), makers=[CONSTANT])


def divided(path: Path, dividend: Expr, divisor: Expr) -> tuple[Expr, Expr]:
    """The quotient, rounded down, and the remainder. They are anything where the divisor is 0."""
    dividend, divisor = (z3.IntVal(each) if isinstance(each, int) else each for each in (dividend, divisor))
    key = "divided", dividend.get_id(), divisor.get_id()  # the facts keep both alive, so their numbers are not reused
    if key not in path.memo:
        quotient, rest = path.memo[key] = path.fresh(z3.IntSort()), path.fresh(z3.IntSort())
        if path.decide(divisor > 0):
            path.divisions.append(Division(dividend, divisor, quotient, rest))
            path.facts.append(path.divisions[-1].holds)
        else:
            adds_up = dividend == quotient * divisor + rest
            path.facts.append(z3.Or(divisor == 0, z3.And(adds_up, rest <= 0, rest > divisor)))
    quotient, rest = path.memo[key]
    return quotient, rest


def same(a: Value, b: Value) -> Expr:
    return z3.And(a.poison == b.poison, z3.Or(a.poison, a.number == b.number))


def refines(old: Value, new: Value) -> Expr:
    return either(old.poison, both(negate(new.poison), old.number == new.number))


def _made(number: Expr, operands: Sequence[Value], undefined: Expr = FALSE) -> Index:
    poison = either(*(each.poison for each in operands))
    return Index("", number, poison, either(undefined, *(each.undefined for each in operands)))


def arithmetic(path: Path, name: str, a: Index, b: Index, wraps: bool, folds: bool) -> Index:
    number = _EXACT[name](a.number, b.number)
    if folds and a.is_constant and b.is_constant:
        return constant(path, number)
    if not wraps:
        path.axioms.add(NO_OVERFLOW)
    return _made(wrapped(path, number) if wraps else number, (a, b))


def division(path: Path, head: str, a: Index, b: Index, folds: bool) -> Index:
    path.axioms.add(NO_OVERFLOW)
    quotient, rest = divided(path, a.number, b.number)
    ceiling = z3.If(rest == 0, quotient, quotient + 1)
    number = {"affine.floordiv": quotient, "affine.mod": rest, "affine.ceildiv": ceiling}[head]
    if folds and a.is_constant and b.is_constant and path.decide(b.number > 0):
        return Index("", number, makers=[CONSTANT])
    return _made(number, (a, b), either(b.poison, b.number <= 0))


def unknown_operands(name: str) -> Operands:
    return Operands(z3.Function(f"is in {name}", z3.IntSort(), z3.BoolSort()))


def term_of(path: Path, value: Value) -> Expr:
    if value.term is None:
        value.term = path.fresh(z3.IntSort())
        path.facts += [_NUMBER(value.term) == value.number, _POISON(value.term) == value.poison]
    return value.term


def member(path: Path, name: str, operands: Operands) -> Index:
    value = unknown(path, f"{name} {path.fresh(z3.IntSort())}")
    path.need(operands.has(term_of(path, value)))
    return value


def extreme(path: Path, head: str, values: Sequence[Index], lists: Sequence[Operands]) -> Index:
    """`affine.min` or `affine.max`. There is none of no operands."""
    path.axioms.add(NO_OVERFLOW)
    terms = [term_of(path, value) for value in values]

    def has(term: Expr) -> Expr:
        return either(*(term == each for each in terms), *(each.has(term) for each in lists))

    if not values and not lists:
        raise Inapplicable
    winner, spoiler, any_ = path.fresh(z3.IntSort()), path.fresh(z3.IntSort()), z3.Int("any term")
    poison, number = path.fresh(z3.BoolSort()), _NUMBER(winner)
    beats = number <= _NUMBER(any_) if head == "affine.min" else number >= _NUMBER(any_)
    path.facts += [
        has(winner),
        fits(number),
        z3.Implies(poison, z3.And(has(spoiler), _POISON(spoiler))),
        z3.ForAll([any_], z3.Implies(has(any_), z3.And(beats, z3.Implies(_POISON(any_), poison)))),
    ]
    return Index("", number, poison, either(*(value.undefined for value in values)))


def indexing(path: Path, value: Index) -> Indexing:
    """The op that makes the value. It has run, so it was no undefined behaviour."""
    if value.op is not None:
        return value.op
    if value.makers not in ([JOIN], [SPLIT]):
        raise Unmodelled("Z3 has no model of the op that makes an index")
    path.axioms |= {NO_OVERFLOW, "indexing"}
    path.left_out.add(f"more than {MOST_INDICES} indices")
    name, count = value.name, path.choose(range(1, MOST_INDICES + 1))
    sizes = [unknown(path, f"{name}.basis[{k}]") for k in range(count - path.choose((1, 0)))]
    basis = [Size(path.choose((TRUE, FALSE)), size.number) for size in sizes]
    dynamic = [size for entry, size in zip(basis, sizes, strict=True) if entry.is_dynamic is TRUE]
    spoilt = either(*(size.poison for size in dynamic))
    inner, is_disjoint = [size.number for size in sizes[len(sizes) - count + 1 :]], FALSE
    if value.makers == [JOIN]:
        given, results = [unknown(path, f"{name}.operands[{k}]") for k in range(count)], [value]
        is_disjoint, total = z3.Bool(f"{name} is disjoint"), given[0].number
        for digit, size in zip(given[1:], inner, strict=True):
            outside = z3.If(size < 0, path.fresh(z3.BoolSort()), z3.Or(digit.number < 0, digit.number >= size))
            path.divisions.append(Division(total * size + digit.number, size, total, digit.number))
            total, spoilt = path.divisions[-1].dividend, either(spoilt, z3.And(is_disjoint, outside))
        path.facts.append(same(value, Value("", total, either(spoilt, *(each.poison for each in given)))))
    else:
        given, position = [unknown(path, f"{name}.operands[0]")], path.choose(range(count))
        results = [value if k == position else unknown(path, f"{name}.results[{k}]") for k in range(count)]
        path.need(both(negate(spoilt), *(size.number > 0 for size in sizes)))
        rest = given[0].number
        for result, size in zip(results[:0:-1], inner[::-1], strict=True):
            rest, digit = divided(path, rest, size)
            path.facts += [result.number == digit, result.poison == given[0].poison]
        path.facts += [results[0].number == rest, results[0].poison == given[0].poison]
    op = Indexing(Items.of(given + dynamic), results, basis, is_disjoint)
    for result in results:
        result.op, result.makers = op, list(value.makers)
    return op
