"""The values of subscripts, and of the bounds and conditions around an access.

The sums and products that make up a subscript do not overflow. All other `arith` on an index wraps: a hash is
multiplied, wraps, and only then is cut to size by a remainder.
"""

from __future__ import annotations

from collections.abc import Sequence, Set

from eqopt.egraph.formulas import Sum
from eqopt.egraph.heads import FLAGS
from eqopt.egraph.solver import MOST_DEPTH, SAME_AS, UNDERSTOOD, Instance, System
from eqopt.egraph.terms import Term, signed
from eqopt.frontend.types import INDEX

WORD = 1 << 63  # no index has a greater magnitude
COUNTER = 1 << 62  # nor has a loop counter
_WRAPPING = ("arith.addi", "arith.subi", "arith.muli")
_POLYNOMIAL = (*_WRAPPING, "affine.sum", "affine.mul")


class AtAccess(Instance):
    """The moment of one access, in a system without `index_wraps`."""

    def __init__(self, system: System, local: Set[Term] = frozenset()) -> None:
        super().__init__(system, local)
        self._counters: set[Term] = set()
        self._exact_numbers: dict[Term, Sum] = {}
        self._is_exact = False

    def assume(self, facts: Sequence[Term]) -> None:
        self._counters.update(fact.kids[0] for fact in facts if fact.head == "fact.in")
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
        return term.type != INDEX or (not self._is_exact and self._magnitude(term, MOST_DEPTH) >= WORD)

    def _wraps_inside(self, term: Term, is_inside: bool, depth: int) -> bool:
        """Whether an index may wrap below a division, minimum or cast. Then `h - h / 5 * 5` may wrap as a whole."""
        term = term.plain
        head = SAME_AS.get(term.head, term.head)
        if head not in UNDERSTOOD and head not in _WRAPPING:
            return False
        if not depth or (is_inside and head in _WRAPPING and term.type == INDEX and self.may_wrap(term)):
            return True
        is_inside = is_inside or head not in _POLYNOMIAL
        return any(self._wraps_inside(kid, is_inside, depth - 1) for kid in dict.fromkeys(term.kids))

    def _magnitude(self, term: Term, depth: int) -> int:
        """An upper bound."""
        term = term.plain
        head = SAME_AS.get(term.head, term.head)
        if (value := signed(term)) is not None:
            return abs(value)
        if term in self._counters:
            interval = term.origin.interval
            return max(map(abs, interval)) + 1 if interval else COUNTER
        if not depth or head not in _WRAPPING:
            return WORD
        left = self._magnitude(term.kids[0], depth - 1)
        right = left if left >= WORD or term.kids[1] is term.kids[0] else self._magnitude(term.kids[1], depth - 1)
        return min(left * right if head == "arith.muli" else left + right, WORD)
