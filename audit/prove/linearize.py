"""Decides formulas with products of unknowns by incremental linearization (Cimatti et al., TOCL 2018).

Each product becomes an unknown. Where a model then gets products wrong, true facts about them are added: two
multiples of one positive number are equal, or at least that number apart. Z3's own search is slow to see this.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import z3

from eqopt.audit.prove.symbols import Expr, both, implies, pick

MOST_ROUNDS = 60
MOST_LEMMAS = 40  # in one round
_PRODUCT, _QUOTIENT = (z3.Function(name, *[z3.IntSort()] * 3) for name in ("product", "quotient"))
_COMPARISONS = (z3.Z3_OP_LE, z3.Z3_OP_GE, z3.Z3_OP_LT, z3.Z3_OP_GT, z3.Z3_OP_EQ, z3.Z3_OP_DISTINCT)
_ZERO, _ONE = z3.IntVal(0), z3.IntVal(1)
_FACTOR, _NUMBER, _MULTIPLE = z3.Ints("factor number multiple")
_APART = z3.And(
    z3.Implies(z3.Or(_NUMBER == 0, _FACTOR == 0), _MULTIPLE == 0),
    z3.Implies(z3.And(_NUMBER > 0, _FACTOR > 0), _MULTIPLE >= _FACTOR),
    z3.Implies(z3.And(_NUMBER < 0, _FACTOR > 0), _MULTIPLE <= -_FACTOR),
    z3.Implies(z3.And(_NUMBER > 0, _FACTOR < 0), _MULTIPLE <= _FACTOR),
    z3.Implies(z3.And(_NUMBER < 0, _FACTOR < 0), _MULTIPLE >= -_FACTOR),
)
Multiple = tuple[Expr, Expr]  # a number, and what stands for its product with the factor at hand


class Unknown(Exception):
    """Z3 gave no answer."""


class _Linear:
    """A term without products. `notes` are its products, divisions and comparisons, by id."""

    __slots__ = ("notes", "source", "term")

    def __init__(self, source: Expr, term: Expr, notes: frozenset[int]) -> None:
        self.source, self.term, self.notes = source, term, notes


class Linearizer:
    """Remembers terms, as the questions of one proof share most of theirs."""

    def __init__(self, steps: int) -> None:
        self.steps = steps
        self._linear: dict[int, _Linear] = {}
        self._times: dict[tuple[int, int], tuple[Expr, Expr, Expr, frozenset[int]]] = {}
        self._split: dict[tuple[int, int], tuple[Expr, Multiple | None]] = {}
        self.products: dict[int, Expr] = {}
        self.definitions: dict[int, Expr] = {}  # of quotients
        self.differences: dict[int, Expr] = {}  # between the sides of comparisons

    def linear(self, term: Expr) -> _Linear:
        if (found := self._linear.get(term.get_id())) is None:
            found = self._linear[term.get_id()] = _Linear(term, *self._linearized(term))
        return found

    def _linearized(self, term: Expr) -> tuple[Expr, frozenset[int]]:
        children = [self.linear(child) for child in term.children()]
        if not children:
            return term, frozenset()
        kind, parts = term.decl().kind(), [child.term for child in children]
        notes = frozenset[int]().union(*(child.notes for child in children))
        if kind == z3.Z3_OP_MUL:
            result = parts[0]
            for part in parts[1:]:
                result, more = self.times(result, part)
                notes |= more
            return result, notes
        if kind in (z3.Z3_OP_IDIV, z3.Z3_OP_MOD) and not z3.is_int_value(parts[1]):
            (dividend, divisor), quotient = parts, _QUOTIENT(*parts)
            multiple, more = self.times(quotient, divisor)
            remainder, size = dividend - multiple, pick(divisor > 0, divisor, -divisor)
            self.definitions[quotient.get_id()] = implies(divisor != 0, remainder >= 0, remainder < size)
            noted = {quotient.get_id(), self.difference(remainder), self.difference(remainder - divisor)}
            return quotient if kind == z3.Z3_OP_IDIV else remainder, notes | more | noted
        if kind in _COMPARISONS and z3.is_int(parts[0]) and notes:
            notes |= {self.difference(parts[0] - parts[1])}
        return term.decl()(*parts) if notes else term, notes

    def difference(self, term: Expr) -> int:
        self.differences[term.get_id()] = term
        return int(term.get_id())

    def times(self, left: Expr, right: Expr) -> tuple[Expr, frozenset[int]]:
        """Multiplied out, down to products of two atoms."""
        key = left.get_id(), right.get_id()
        if key not in self._times:
            self._times[key] = left, right, *self._multiplied(left, right)
        return self._times[key][2:]

    def _multiplied(self, left: Expr, right: Expr) -> tuple[Expr, frozenset[int]]:
        if z3.is_int_value(left) or z3.is_int_value(right):
            return left * right, frozenset()
        for whole, other in ((left, right), (right, left)):
            kind, children = whole.decl().kind(), whole.children()
            if kind in (z3.Z3_OP_ADD, z3.Z3_OP_SUB, z3.Z3_OP_UMINUS, z3.Z3_OP_ITE, z3.Z3_OP_MUL):
                # Of a product with a number only the other factor, and of a choice only the arms.
                fixed = [z3.is_int_value(each) if kind == z3.Z3_OP_MUL else z3.is_bool(each) for each in children]
                fixed[0] &= not all(fixed)
                parts = [
                    (c, frozenset[int]()) if kept else self.times(c, other)
                    for c, kept in zip(children, fixed, strict=True)
                ]
                return whole.decl()(*[part for part, _ in parts]), frozenset[int]().union(
                    *(notes for _, notes in parts)
                )
        product = _PRODUCT(*sorted((left, right), key=lambda each: each.get_id()))
        self.products[product.get_id()] = product
        return product, frozenset([product.get_id()])

    def split(self, term: Expr, factor: Expr) -> Multiple | None:
        """The part of a linear term that is a multiple of the factor."""
        key = term.get_id(), factor.get_id()
        if key not in self._split:
            self._split[key] = term, self._multiple(term, factor)
        return self._split[key][1]

    def _multiple(self, term: Expr, factor: Expr) -> Multiple | None:
        if term.eq(factor):
            return _ONE, factor
        kind, children = term.decl().kind(), term.children()
        if term.decl().eq(_PRODUCT):
            return next(((b, term) for a, b in (children, children[::-1]) if a.eq(factor)), None)
        if kind not in (z3.Z3_OP_ADD, z3.Z3_OP_SUB, z3.Z3_OP_UMINUS, z3.Z3_OP_ITE, z3.Z3_OP_MUL):
            return None
        fixed = [z3.is_int_value(each) if kind == z3.Z3_OP_MUL else z3.is_bool(each) for each in children]
        parts = [None if kept else self.split(each, factor) for each, kept in zip(children, fixed, strict=True)]
        if not any(parts):
            return None
        filled = [
            (each, each) if kept else part or (_ZERO, _ZERO)
            for each, kept, part in zip(children, fixed, parts, strict=True)
        ]
        return term.decl()(*[number for number, _ in filled]), term.decl()(*[multiple for _, multiple in filled])

    def multiplies(self, formula: Expr) -> bool:
        return any(note in self.products for note in self.linear(formula).notes)

    def solver(self, formula: Expr) -> Expr:
        solver = z3.SimpleSolver()
        solver.set(rlimit=self.steps, ctrl_c=False)
        self.state(solver, formula)
        return solver

    def state(self, solver: Expr, formula: Expr) -> list[int]:
        linear = self.linear(formula)
        notes = sorted(linear.notes)
        solver.add(both(linear.term, *(self.definitions[note] for note in notes if note in self.definitions)))
        return notes

    def search(self, solver: Expr, formula: Expr, rounds: int = MOST_ROUNDS, exact: bool = True) -> Expr:
        """A model of the formula and of what the solver holds, or None. Only the formula's products are made right."""
        solver.push()
        try:
            return self._refined(solver, self.state(solver, formula), rounds, exact)
        finally:
            solver.pop()

    def _refined(self, solver: Expr, notes: list[int], rounds: int, exact: bool) -> Expr:
        products = [self.products[note] for note in notes if note in self.products]
        factors = {each.get_id(): each for product in products for each in product.children()}
        uses = Counter(each.get_id() for product in products for each in product.children())
        terms = [*products, *(self.differences[note] for note in notes if note in self.differences)]
        multiples: list[tuple[Expr, list[Multiple]]] = []
        for _ in range(rounds):
            if (answer := solver.check()) != z3.sat:
                if answer == z3.unsat:
                    return None
                break
            model = solver.model()
            if all(_value(model, each) == _value(model, each.arg(0)) * _value(model, each.arg(1)) for each in products):
                return model
            multiples = multiples or [(factor, self.multiples(terms, factor)) for factor in factors.values()]
            lemmas = sorted(
                (found for each in multiples for found in _violated(model, *each)), key=lambda found: found[0]
            )
            solver.add(
                both(*(_apart(factor, one, other, sign) for _, factor, one, other, sign in lemmas[:MOST_LEMMAS]))
            )
            if not lemmas and not exact:
                break
            if not lemmas:  # with one factor of each product as it is in this model, the formula is linear
                pairs = [sorted(each.children(), key=lambda factor: -uses[factor.get_id()]) for each in products]
                fixed = [first == model.eval(first, True) for first, _ in pairs]
                right = [
                    p == model.eval(first, True) * second for p, (first, second) in zip(products, pairs, strict=True)
                ]
                solver.add(*map(implies, fixed, right))
                if solver.check(both(*fixed)) == z3.sat:
                    return solver.model()
        raise Unknown

    def multiples(self, terms: list[Expr], factor: Expr) -> list[Multiple]:
        found = {0: (_ZERO, _ZERO)}
        for number, multiple in filter(None, (self.split(term, factor) for term in terms)):
            if not z3.is_int_value(number := z3.simplify(number)):
                found.setdefault(number.get_id(), (number, multiple))
        return list(found.values())


def _value(model: Expr, term: Expr) -> int:
    return int(model.eval(term, True).as_long())


def _violated(
    model: Expr, factor: Expr, multiples: list[Multiple]
) -> Iterator[tuple[tuple[bool, int], Expr, Multiple, Multiple, int]]:
    """The differences of multiples that the model gets plainly wrong, each after a rank: the simplest come first."""
    size = _value(model, factor)
    values = [(_value(model, number), _value(model, multiple)) for number, multiple in multiples]
    if all(number * size == multiple for number, multiple in values):
        return
    for j, k in combinations(range(len(multiples)), 2):
        for sign in (1, -1) if j else (1,):
            number, multiple = (values[k][side] - sign * values[j][side] for side in (0, 1))
            direction = (number > 0) - (number < 0)
            beyond = (multiple - direction * size) * direction * size
            if multiple != 0 if not number * size else beyond < 0:
                yield (j > 0, abs(number)), factor, multiples[k], multiples[j], sign


def _apart(factor: Expr, one: Multiple, other: Multiple, sign: int) -> Expr:
    """Of the difference of two multiples, or their sum."""
    number, multiple = (one[side] - other[side] if sign > 0 else one[side] + other[side] for side in (0, 1))
    return z3.substitute(_APART, (_FACTOR, factor), (_NUMBER, number), (_MULTIPLE, multiple))
