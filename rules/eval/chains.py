"""Which results of loop rules may be matched again in their e-graph, and under what names.

A result with new counters is new to every rule, so chains of them would not end by themselves. Their length, their
number and their price bound them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import count

from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import For, Term, bound_by, nested, statements
from eqopt.egraph.terms.substitute import Renaming
from eqopt.frontend.ir.ops import Op

MOST_LINKS = 2  # results with new counters that may lie between the input and a match
BEAM = 6  # results of one rule that are matched again in a round, for each hot nest
SLACK = 0.1  # the share by which such a result may be dearer than what it replaces

Price = Callable[[Sequence[Term]], float]


class Chains:
    def __init__(self, program: Program, price: Price) -> None:
        self.terms = program.terms
        self.first_new = program.encoded
        self.price = price
        self.links: dict[Term, int] = {}  # by induction variable
        self.heat, self.in_cold_code = program.heat, program.is_thorough
        self.opened: Counter[tuple[str, Op | None]] = Counter()  # by rule and hot nest
        self._placeholders: dict[tuple[object, ...], Term] = {}
        self._first: dict[Term, Sequence[Term]] = {}  # by a loop's canonical form: the names that it first had

    def renaming(self, code: Term, first_made: int) -> Renaming:
        """Gives a new loop the names of an earlier one that differs in nothing else, so that they are one node.

        Names older than `first_made` stay, since egglog builds the parts that the result takes from the match.
        """
        names: dict[Term, Term] = {}
        loops = [each for each in statements(code) if isinstance(each, For)]
        if len(loops) == 1 and loops[0].induction not in self.terms.open_inductions:
            own = [name for name in _own_names(loops[0]) if name.id >= first_made]
            placeholders = dict(zip(own, map(self._placeholder, count(), own), strict=False))
            first = self._first.setdefault(Renaming(self.terms, placeholders).apply(loops[0]), own)
            names = {ours: theirs for ours, theirs in zip(own, first, strict=True) if ours is not theirs}
        return Renaming(self.terms, names)

    def _placeholder(self, position: int, name: Term) -> Term:
        """Names are alike only if the same is known of them."""
        origin = name.origin
        key = position, name.type, origin.op, origin.interval, "copying" in origin.made_by
        if key not in self._placeholders:
            self._placeholders[key] = self.terms.name(name.type, origin, name.weight)
        return self._placeholders[key]

    def open(self, rule: str, is_copy: bool, matched: Iterable[Term], old: Sequence[Term], new: Sequence[Term]) -> bool:
        """Lets patterns match the loops of a result, if it is promising. `matched` has the match's counters."""
        links = 1 + max([self.links.get(name, 0) for name in matched], default=0)
        counters = [each.induction for statement in new for each in nested(statement) if isinstance(each, For)]
        if counters and self.terms.open_inductions.issuperset(counters):  # it was reached in another way
            return True
        nest, count = self.heat.charge(self.terms.sequence(old[:1]))
        if is_copy or links > MOST_LINKS or self.opened[rule, nest] + count > BEAM:
            return False
        if nest is None and not self.in_cold_code:  # a step that gains by itself is still taken, and then followed
            return False
        if self.price(new) > (1 + SLACK) * self.price(old):
            return False
        self.opened[rule, nest] += count
        self.links |= {name: links for name in counters if name.id >= self.first_new}
        self.terms.open_inductions.update(counters)
        return True


def _own_names(loop: For) -> list[Term]:
    """All that the loop binds but its results, in a fixed order."""
    bound = dict.fromkeys(name for statement in nested(loop) for name in bound_by(statement))
    return [name for name in bound if name not in loop.results]
