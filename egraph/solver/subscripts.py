"""The values of subscripts, and of the bounds and conditions around an access.

The sums and products that make up a subscript do not overflow. All other `arith` on an index wraps: a hash is
multiplied, wraps, and only then is cut to size by a remainder.
"""

from __future__ import annotations

from collections.abc import Sequence, Set

from eqopt.egraph.solver.formulas import Sum
from eqopt.egraph.solver.system import MOST_DEPTH, SAME_AS, UNDERSTOOD, Instance, System
from eqopt.egraph.terms import InRange, Term
from eqopt.egraph.terms.heads import FLAGS
from eqopt.egraph.terms.linear import ARITHMETIC
from eqopt.egraph.terms.value_ranges import Interval, bounds
from eqopt.frontend.ir.types import INDEX

MOST_INDUCTION = 1 << 62  # no induction variable has a greater magnitude
_POLYNOMIAL = {*ARITHMETIC, "affine.sum", "affine.mul"}


class AtAccess(Instance):
    """The moment of one access, in a system without `index_wraps`."""

    def __init__(self, system: System, local: Set[Term] = frozenset()) -> None:
        super().__init__(system, local)
        self._inductions: set[Term] = set()
        self._exact_numbers: dict[Term, Sum] = {}
        self._is_exact = False

    def assume(self, facts: Sequence[Term]) -> None:
        self._inductions.update(fact.induction for fact in facts if isinstance(fact, InRange))
        super().assume(facts)

    def subscript(self, term: Term) -> Sum:
        if self._wraps_inside(term, False, MOST_DEPTH):
            return self.number(term)
        usual, self.numbers, self._is_exact = self.numbers, self._exact_numbers, True
        number = self.number(term)
        self.numbers, self._is_exact = usual, False
        return number

    def may_wrap(self, term: Term) -> bool:
        if term.flags & FLAGS["nsw"]:
            return False
        return term.type != INDEX or (not self._is_exact and bounds(term, ARITHMETIC, self._leaf, MOST_DEPTH) is None)

    def _wraps_inside(self, term: Term, is_inside: bool, depth: int) -> bool:
        """Whether an index may wrap below a division, minimum or cast. Then `h - h / 5 * 5` may wrap as a whole."""
        term = term.plain
        head = SAME_AS.get(term.head, term.head)
        if head not in UNDERSTOOD:
            return False
        if not depth or (is_inside and head in ARITHMETIC and term.type == INDEX and self.may_wrap(term)):
            return True
        is_inside = is_inside or head not in _POLYNOMIAL
        return any(self._wraps_inside(kid, is_inside, depth - 1) for kid in dict.fromkeys(term.kids))

    def _leaf(self, term: Term) -> Interval | None:
        if term not in self._inductions:
            return None
        most = max(map(abs, term.origin.interval)) + 1 if term.origin.interval else MOST_INDUCTION
        return -most, most
