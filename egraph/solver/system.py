"""Questions of integer arithmetic over terms."""

from __future__ import annotations

from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import permutations, product
from operator import add, mul, sub

from eqopt.egraph.solver.formulas import (
    ZERO,
    Formula,
    Point,
    Sum,
    Undecided,
    affine_point,
    at_most,
    constant,
    equal,
    negation,
    nonlinear_point,
)
from eqopt.egraph.terms import (
    AffineCondition,
    AffineSum,
    Branched,
    InRange,
    Pure,
    Range,
    Term,
    loops,
    mentioned,
    signed,
)
from eqopt.egraph.terms.affine_form import AffineForm, combine
from eqopt.egraph.terms.heads import FLAGS
from eqopt.frontend.interfaces import SIGNED_DIVISION, meaning
from eqopt.frontend.ir.types import INDEX, bit_width

MOST_DEPTH = 12  # deeper operands count as unknown numbers
MOST_VARIABLES = 60


class System:
    """Constraints over integer variables. Without `index_wraps`, an unknown index may be any integer."""

    def __init__(self, index_wraps: bool) -> None:
        self.index_wraps = index_wraps
        self.count = 0
        self.constraints: list[Formula] = []
        self.products: list[tuple[Sum, Sum, Sum]] = []  # the first is the product of the others
        self.shared: dict[Term, Sum] = {}

    def variable(self) -> Sum:
        self.count += 1
        return AffineForm({self.count - 1: 1}, 0)

    def product(self, left: Sum, right: Sum) -> Sum:
        for factor, other in ((left, right), (right, left)):
            if not factor.coefficients:
                return combine((other, factor.constant))
        result = self.variable()
        for earlier, *factors in self.products:
            for (shared, ours), (other, theirs) in product(permutations((left, right)), permutations(factors)):
                if shared == other:
                    self.constraints.append(_multiples(shared, ours, result, theirs, earlier))
        self.products.append((result, left, right))
        return result

    def solve(self, *more: Formula) -> Point | None:
        """A solution, or None if there is none."""
        if self.count > MOST_VARIABLES:
            raise Undecided("the question is too large for the solver")
        formula = ("and", *self.constraints, *more)
        point = affine_point(formula)
        if point is not None and self.products:  # isl took each product for a free variable
            point = nonlinear_point(self.count, formula, self.products)
        return None if point is None else dict.fromkeys(range(self.count), 0) | point


def _multiples(unit: Sum, count: Sum, total: Sum, other_count: Sum, other_total: Sum) -> Formula:
    """Two multiples of a positive unit are equal, or at least a unit apart. Z3 is slow to see this."""
    below = ("and", at_most(count, other_count, 1), at_most(combine((total, 1), (unit, 1)), other_total))
    above = ("and", at_most(other_count, count, 1), at_most(combine((other_total, 1), (unit, 1)), total))
    return ("or", at_most(unit, ZERO), below, above, ("and", equal(count, other_count), equal(total, other_total)))


@dataclass
class Instance:
    """One moment of a run. The names in `local` have values of their own in it; all others are shared."""

    system: System
    local: Set[Term] = frozenset()

    def __post_init__(self) -> None:
        self.numbers: dict[Term, Sum] = {}
        self.unknowns: dict[Term, Sum] = {}

    def number(self, term: Term, depth: int = MOST_DEPTH) -> Sum:
        """The term's value as a signed integer."""
        term = term.plain
        if (value := signed(term)) is not None:
            return constant(value)
        known = self.numbers.get(term)
        if known is None:
            known = self._computed(term, depth) if depth and isinstance(term, Pure) else None
            known = self.numbers[term] = self._unknown(term) if known is None else known
        return known

    def _unknown(self, term: Term) -> Sum:
        known = self.unknowns if self.local and mentioned(term, self.local) else self.system.shared
        if term not in known:
            is_free = term.type == INDEX and not self.system.index_wraps
            known[term] = self.system.variable() if is_free else self._bounded(term)
        return known[term]

    def _bounded(self, term: Term) -> Sum:
        variable, half = self.system.variable(), 1 << (max(bit_width(term.type) or 64, 1) - 1)
        self.system.constraints += [at_most(constant(-half), variable), at_most(variable, constant(half), 1)]
        return variable

    def may_wrap(self, term: Term) -> bool:
        """Of a sum, difference or product. With nsw an overflow is poison, of which anything may be assumed."""
        return not term.flags & FLAGS["nsw"] and (term.type != INDEX or self.system.index_wraps)

    def _wrapped(self, term: Term, exact: Sum) -> Sum:
        if not self.may_wrap(term):
            return exact
        result, turns = self._bounded(term), self.system.variable()
        self.system.constraints.append(equal(exact, combine((result, 1), (turns, 1 << (bit_width(term.type) or 0)))))
        return result

    def _computed(self, term: Pure, depth: int) -> Sum | None:
        system, head = self.system, SAME_AS.get(term.head, term.head)
        if head not in UNDERSTOOD:
            return None
        if head == "arith.index_cast":
            narrows = (bit_width(term.source.type) or 0) > (bit_width(term.type) or 0)
            return None if narrows else self.number(term.source, depth - 1)
        if head in SIGNED_DIVISION and term.traps:
            return None
        operands = [self.number(operand, depth - 1) for operand in term.operands]
        if isinstance(term, AffineSum):
            return combine(*zip(operands, term.bits, strict=False), constant=term.constant)
        if head in ("arith.addi", "arith.subi"):
            return self._wrapped(term, combine((operands[0], 1), (operands[1], 1 if head == "arith.addi" else -1)))
        if head in ("arith.muli", "affine.mul"):
            product = system.product(*operands)
            return product if head == "affine.mul" else self._wrapped(term, product)
        if head in ("affine.min", "affine.max"):
            result = system.variable()
            system.constraints += [at_most(result, x) if head == "affine.min" else at_most(x, result) for x in operands]
            system.constraints.append(("or", *[equal(result, operand) for operand in operands]))
            return result
        _, divisor = term.operands
        if head in SIGNED_DIVISION and (signed(divisor) or 0) <= 0:
            return None
        return self._divided(head, *operands)

    def _divided(self, head: str, dividend: Sum, divisor: Sum) -> Sum:
        quotient = self.system.variable()
        remainder = combine((dividend, 1), (self.system.product(quotient, divisor), -1))
        down = ("and", at_most(ZERO, remainder), at_most(remainder, divisor, 1))
        up = ("and", at_most(remainder, ZERO), at_most(combine((remainder, -1)), divisor, 1))
        rounding: Formula = up if "ceildiv" in head else down
        if head in ("arith.divsi", "arith.remsi"):
            rounding = ("or", ("and", at_most(ZERO, dividend), down), ("and", at_most(dividend, ZERO, 1), up))
        # A divisor that is not positive is undefined only where the division runs, so it may not count as a fact.
        is_positive = not divisor.coefficients and divisor.constant > 0
        self.system.constraints.append(rounding if is_positive else ("or", at_most(divisor, ZERO), rounding))
        return remainder if head in ("affine.mod", "arith.remsi") else quotient

    def truth(self, term: Term, depth: int = MOST_DEPTH) -> Formula:
        """When a condition holds."""
        term = term.plain
        operands = term.operands if isinstance(term, Pure) else ()
        if isinstance(term, AffineCondition):
            return ("and", *[("=" if is_equal else ">=", self.number(each)) for each, is_equal in term.constraints])
        if depth and term.head in ("arith.andi", "arith.ori"):
            return (term.head[6:-1], *[self.truth(operand, depth - 1) for operand in operands])
        if depth and term.head == "arith.xori":
            negated, mask = operands
            if signed(mask) == -1:
                return negation(self.truth(negated, depth - 1))
        if term.head.partition("<")[0] in _INTEGER_COMPARISON:
            predicate = term.head[term.head.index("<") + 1 : -1]
            left, right = [self._unsigned(each) if predicate[0] == "u" else self.number(each) for each in operands]
            if predicate in ("eq", "ne"):
                return equal(left, right) if predicate == "eq" else negation(equal(left, right))
            low, high = (left, right) if predicate[1] == "l" else (right, left)
            return at_most(low, high, int(predicate[2] == "t"))
        return at_most(self.number(term), ZERO, 1)  # true is -1

    def _unsigned(self, term: Term) -> Sum:
        size = 1 << (bit_width(term.type) or 0)
        result = combine((self.number(term), 1), (self.system.variable(), size))
        self.system.constraints += [at_most(ZERO, result), at_most(result, constant(size), 1)]
        return result

    def in_range(self, induction: Sum, range_: Range) -> Formula:
        """Uses a fresh variable for the iteration's number, so it may be assumed but not negated."""
        starts, ends = self._bounds(range_.lower, "affine.max"), self._bounds(range_.upper, "affine.min")
        formula = ("and", *[at_most(x, induction) for x in starts], *[at_most(induction, x, 1) for x in ends])
        if (step := self.number(range_.step)) == constant(1):
            return formula
        lower, turn = self.number(range_.lower), self.system.variable()
        reached = equal(induction, combine((lower, 1), (self.system.product(turn, step), 1)))
        return (*formula, at_most(ZERO, turn), at_most(ZERO, step, 1), reached)

    def _bounds(self, bound: Term, extreme: str) -> list[Sum]:
        """Each operand bounds the counter. To say which is the tightest would double isl's work with each loop."""
        bound = bound.plain
        is_extreme = isinstance(bound, Pure) and SAME_AS.get(bound.head, bound.head) == extreme
        return [self.number(each, MOST_DEPTH - 1) for each in bound.kids] if is_extreme else [self.number(bound)]

    def assume(self, facts: Sequence[Term]) -> None:
        for fact in facts:
            if isinstance(fact, Branched):
                tests = _conjuncts(fact.condition) if fact.holds else [fact.condition]
                holds = ("and", *map(self.truth, tests))
                self.system.constraints.append(holds if fact.holds else negation(holds))
            elif isinstance(fact, InRange) and loops.is_steady(fact.range):
                self.system.constraints.append(self.in_range(self.number(fact.induction), fact.range))


_READ_AS = {
    "arith.addi": ("wrapping", add), "arith.subi": ("wrapping", sub), "arith.muli": ("wrapping", mul),
    "affine.min": ("pick", min, True), "affine.max": ("pick", max, True), "arith.index_cast": ("resize", True),
}  # fmt: skip
_INTEGER_COMPARISON = meaning("compare")
SAME_AS = {name: head for head, start in _READ_AS.items() for name in meaning(*start)}
UNDERSTOOD = {
    *SAME_AS.values(), "affine.sum", "affine.mul", "affine.floordiv", "affine.ceildiv", "affine.mod",
    "arith.divsi", "arith.remsi", "arith.floordivsi", "arith.ceildivsi",
}  # fmt: skip


def _conjuncts(condition: Term, depth: int = 4) -> list[Term]:
    """What holds if `a ? b : false` does. `truth` must not look into it, since `b` may be poison where it is false."""
    condition = condition.plain
    if depth and isinstance(condition, Pure) and condition.head == "arith.select":
        *tests, otherwise = condition.operands
        if signed(otherwise) == 0:
            return [conjunct for test in tests for conjunct in _conjuncts(test, depth - 1)]
    return [condition]
