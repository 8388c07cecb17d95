"""Decides formulas with products of unknowns by incremental linearization (Cimatti et al., TOCL 2018).

Each product becomes an unknown. Where a model then gets products wrong, true facts about them are added: two
multiples of one positive number are equal, or at least that number apart. Z3's own search is slow to see this.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

import z3

from eqopt.audit.prove.logic.symbols import Expr, both, implies, pick, rebuilt
from eqopt.audit.prove.logic.theory import DIVISIONS, Shape, Theory

MOST_ROUNDS = 60
GLANCE = 4  # rounds, for a question that need not be answered
MOST_CHECKS = 20_000  # for one claim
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


class Linear(NamedTuple):
    """A term without products. `notes` are its products, divisions and comparisons, by id."""

    term: Expr
    notes: frozenset[int] = frozenset()


class Linearizer:
    """Remembers terms, as the questions of one proof share most of theirs."""

    def __init__(self, theory: Theory, steps: int) -> None:
        self.shape, self.steps, self.checks = theory.shape, steps, 0
        self._linear: dict[int, Linear] = {}
        self._times: dict[tuple[int, int], Linear] = {}
        self._split: dict[tuple[int, int], Multiple | None] = {}
        self._numbers: dict[tuple[int, int], Multiple | None] = {}
        self.products: dict[int, Shape] = {}
        self.definitions: dict[int, Expr] = {}  # of quotients, and that products commute
        self.differences: dict[int, Shape] = {}  # between the sides of comparisons

    def linear(self, shape: Shape) -> Linear:
        if not shape.multiplies:
            return Linear(shape.term)
        if shape.id not in self._linear:
            self._linear[shape.id] = self._linearized(shape)
        return self._linear[shape.id]

    def _linearized(self, shape: Shape) -> Linear:
        children = [self.linear(part) for part in shape.parts]
        parts, notes = [child.term for child in children], frozenset[int]().union(*(child.notes for child in children))
        if shape.kind == z3.Z3_OP_MUL:
            result = parts[0]
            for part in parts[1:]:
                result, more = self.times(self.shape(result), self.shape(part))
                notes |= more
            return Linear(result, notes)
        if shape.kind in DIVISIONS and shape.parts[1].kind != z3.Z3_OP_ANUM:
            (dividend, divisor), quotient = parts, self.shape(_QUOTIENT(*parts))
            multiple, more = self.times(quotient, self.shape(divisor))
            remainder, size = dividend - multiple, pick(divisor > 0, divisor, -divisor)
            self.definitions[quotient.id] = implies(divisor != 0, remainder >= 0, remainder < size)
            noted = {quotient.id, self.difference(remainder), self.difference(remainder - divisor)}
            return Linear(quotient.term if shape.kind == z3.Z3_OP_IDIV else remainder, notes | more | noted)
        if shape.kind in _COMPARISONS and isinstance(parts[0], z3.ArithRef):
            notes |= {self.difference(parts[0] - parts[1])}
        return Linear(rebuilt(shape.term, parts), notes)

    def difference(self, term: Expr) -> int:
        shape = self.shape(term)
        return self.differences.setdefault(shape.id, shape).id

    def times(self, left: Shape, right: Shape) -> Linear:
        """Multiplied out, down to products of two atoms."""
        if (left.id, right.id) not in self._times:
            self._times[left.id, right.id] = self._multiplied(left, right)
        return self._times[left.id, right.id]

    def _multiplied(self, left: Shape, right: Shape) -> Linear:
        if z3.Z3_OP_ANUM in (left.kind, right.kind):
            return Linear(left.term * right.term)
        for whole, other in ((left, right), (right, left)):
            if scaled := _scaled(whole):
                parts = [
                    self.times(part, other) if k in scaled else Linear(part.term) for k, part in enumerate(whole.parts)
                ]
                notes = frozenset[int]().union(*(part.notes for part in parts))
                return Linear(rebuilt(whole.term, [part.term for part in parts]), notes)
        product = self.shape(_PRODUCT(*(each.term for each in sorted((left, right), key=lambda each: each.id))))
        self.products[product.id] = product
        self.definitions[product.id] = product.term == _PRODUCT(*product.children[::-1])
        return Linear(product.term, frozenset([product.id]))

    def split(self, whole: Shape, factor: Shape) -> Multiple | None:
        """The part of a linear term that is a multiple of the factor."""
        if whole.id == factor.id:
            return _ONE, factor.term
        if not factor.variables <= whole.variables:
            return None
        if whole.id in self.products:
            return next(((b.term, whole.term) for a, b in (whole.parts, whole.parts[::-1]) if a.id == factor.id), None)
        if (whole.id, factor.id) not in self._split:
            parts = {k: self.split(whole.parts[k], factor) for k in _scaled(whole)}
            sides = [
                [(parts[k] or (_ZERO, _ZERO))[side] if k in parts else child for k, child in enumerate(whole.children)]
                for side in (0, 1)
            ]
            found = (rebuilt(whole.term, sides[0]), rebuilt(whole.term, sides[1])) if any(parts.values()) else None
            self._split[whole.id, factor.id] = found
        return self._split[whole.id, factor.id]

    def solver(self, formula: Expr) -> Expr:
        solver = z3.SimpleSolver()
        solver.set(rlimit=self.steps, ctrl_c=False)
        self.state(solver, formula)
        return solver

    def state(self, solver: Expr, formula: Expr) -> list[int]:
        linear = self.linear(self.shape(formula))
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

    def satisfies(self, model: Expr, formula: Expr) -> bool:
        linear = self.linear(self.shape(formula))
        products = (self.products[note] for note in linear.notes if note in self.products)
        conditions = [linear.term, *(self.definitions[note] for note in linear.notes if note in self.definitions)]
        return all(z3.is_true(model.eval(each, True)) for each in conditions) and not _wrong(model, products)

    def _refined(self, solver: Expr, notes: list[int], rounds: int, exact: bool) -> Expr:
        products = [self.products[note] for note in notes if note in self.products]
        uses = Counter(part.id for product in products for part in product.parts)
        terms = [*products, *(self.differences[note] for note in notes if note in self.differences)]
        for _ in range(min(rounds, MOST_CHECKS - self.checks)):
            self.checks += 1
            if (answer := solver.check()) != z3.sat:
                if answer == z3.unsat:
                    return None
                break
            model = solver.model()
            if not (wrong := _wrong(model, products)):
                return model
            # Of each product, first the factor that more of them share, such as a step.
            lemmas = []
            for place in (0, 1):
                factors = {
                    (each := sorted(product.parts, key=lambda part: -uses[part.id])[place]).id: each
                    for product in wrong
                }
                lemmas = [
                    found
                    for each in factors.values()
                    for found in _violated(model, each.term, self.multiples(terms, each))
                ]
                if lemmas:
                    break
            lemmas.sort(key=lambda found: found[0])
            solver.add(*(_apart(factor, one, other, sign) for _, factor, one, other, sign in lemmas[:MOST_LEMMAS]))
            if not lemmas and rounds > GLANCE and (renamed := self.renamed(model, products)):
                for old, new, same in renamed:
                    solver.add(implies(same, old.term == new.term))
                    products += [new] * all(new.id != each.id for each in products)
                    terms.append(new)
                continue
            if not lemmas and not exact:
                break
            if not lemmas:  # with one factor of each product as it is in this model, the formula is linear
                pairs = [
                    [part.term for part in sorted(each.parts, key=lambda part: -uses[part.id])] for each in products
                ]
                fixed = [first == model.eval(first, True) for first, _ in pairs]
                right = [
                    p.term == model.eval(first, True) * second
                    for p, (first, second) in zip(products, pairs, strict=True)
                ]
                solver.add(*map(implies, fixed, right))
                if solver.check(both(*fixed)) == z3.sat:
                    return solver.model()
        raise Unknown

    def renamed(self, model: Expr, products: list[Shape]) -> list[tuple[Shape, Shape, Expr]]:
        """Where two steps are equal in the model, the new products that say of one what is said of the other."""
        first: dict[tuple[str, int], Shape] = {}
        found, known = [], {each.id for each in products}
        for product in products:
            for factor, other in (product.parts, product.parts[::-1]):
                if factor.parts and factor.id not in self.definitions:
                    twin = first.setdefault((factor.term.decl().name(), _value(model, factor.term)), factor)
                    if (new := self.shape(self.times(twin, other).term)).id not in known:
                        found.append((product, new, twin.term == factor.term))
        return found

    def multiples(self, terms: list[Shape], factor: Shape) -> list[Multiple]:
        found = {0: (_ZERO, _ZERO)}
        for term in terms:
            if (key := (term.id, factor.id)) not in self._numbers:
                multiple = self.split(term, factor)
                number = z3.simplify(multiple[0]) if multiple else None
                self._numbers[key] = (number, multiple[1]) if multiple and not z3.is_int_value(number) else None
            if multiple := self._numbers[key]:
                found.setdefault(multiple[0].get_id(), multiple)
        return list(found.values())


def _scaled(shape: Shape) -> range:
    """The children that are multiplied when the term is: all of a sum's, the arms of a choice, or a last factor."""
    if shape.kind == z3.Z3_OP_MUL:
        place = next((k for k, part in enumerate(shape.parts) if part.kind != z3.Z3_OP_ANUM), 0)
        return range(place, place + 1)
    is_sum = shape.kind in (z3.Z3_OP_ADD, z3.Z3_OP_SUB, z3.Z3_OP_UMINUS)
    return range(1, 3) if shape.kind == z3.Z3_OP_ITE else range(len(shape.parts) if is_sum else 0)


def _value(model: Expr, term: Expr) -> int:
    found = model.eval(term, True)
    return int(z3.Z3_get_numeral_string(found.ctx_ref(), found.ast))


def _wrong(model: Expr, products: Iterable[Shape]) -> list[Shape]:
    return [p for p in products if _value(model, p.term) != math.prod(_value(model, part) for part in p.children)]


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
    old, new = (
        (z3.Ast * 3)(*(each.ast for each in row)) for row in ((_FACTOR, _NUMBER, _MULTIPLE), (factor, number, multiple))
    )
    return z3.BoolRef(z3.Z3_substitute(factor.ctx_ref(), _APART.ast, 3, old, new))  # without `substitute`'s checks
