"""What a copy of a loop's body will cost once it is simplified.

A copy may have constants where the loop had its counter. They fold only in the clean-up after the copy is chosen, so
the clean-up is tried on it beforehand.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import UNIT, Const, Load, Pure, Term, linear
from eqopt.extract.elaborate.outline import as_function, results_of
from eqopt.frontend.interfaces import GET_GLOBAL
from eqopt.frontend.ir.ops import Op

MOST_PREVIEWS = 8  # in a round, for each hot nest


class Previews:
    def __init__(self, program: Program, prices_of: Callable[[Op], tuple[float, float]]) -> None:
        """`prices_of` simplifies a function, and gives its price before and after."""
        self.terms = program.terms
        self.prices_of = prices_of
        self.most = MOST_PREVIEWS * program.heat.budgets
        self.savings: dict[tuple[Term, ...], float] = {}

    def saving(self, old: Sequence[Term], new: Sequence[Term]) -> float:
        """What the clean-up takes off the price of the new statements."""
        key = tuple(new)
        if key not in self.savings and len(self.savings) < self.most and _constant_uses(new) - _constant_uses(old):
            function = as_function(self.terms, new, [name for name in results_of(new) if name in results_of(old)])
            before, after = self.prices_of(function)
            self.savings[key] = max(before - after, 0.0)
        return self.savings.get(key, 0.0)


def _constant_uses(code: Sequence[Term]) -> set[tuple[object, ...]]:
    """Each op with the constants among its operands, and each element of a global that is loaded."""
    found: set[tuple[object, ...]] = set()
    pending, seen = list(code), set(code)
    while pending:
        term = pending.pop()
        if isinstance(term, Load) and term.memref.head.startswith(tuple(GET_GLOBAL)):
            if all(isinstance(each, Const) for each in term.subscripts):
                found.add(term.location)
        elif isinstance(term, Pure) and term.type is not UNIT and term.head not in linear.AFFINE:
            found.update((term.head, kid) for kid in term.kids if isinstance(kid, Const))
        fresh = set(term.kids) - seen
        seen |= fresh
        pending += fresh
    return found
