"""How much each loop nest runs, which decides how far it is searched. docs/compile-time.md states the figures."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from eqopt.egraph.terms import Seq, Term, source_of, statements
from eqopt.frontend.ir.ops import Op

HOT = 10_000  # ops that a nest runs in one call of its function
MOST_HOT = 8  # nests of one program. A whole network in one function would take minutes
OPS_PER_MATCH = 500  # a match on a longer loop counts as several
EFFORT = 50_000  # of one stage on any function
EFFORT_PER_DECADE = 15_000  # more, for each factor of ten by which a nest is hot
MOST_EFFORT = 200_000


@dataclass
class Heat:
    """A hot nest has each budget to itself. The other code of a function shares one."""

    nests: dict[Op, Op] = field(default_factory=dict)  # the outermost loop around each loop
    sizes: dict[Op, int] = field(default_factory=dict)  # the ops in each loop
    runs: Counter[Op] = field(default_factory=Counter)  # the ops that each nest runs, by estimate

    @cached_property
    def hot(self) -> dict[Op, int]:
        """The hot nests with their runs, once all is encoded."""
        return {nest: count for nest, count in self.runs.most_common(MOST_HOT) if count >= HOT}

    @property
    def hot_nests(self) -> int:
        return len(self.hot)

    @property
    def budgets(self) -> int:
        """How many times the function gets a budget that cannot be told apart by nest."""
        return max(self.hot_nests, 1)

    @property
    def effort(self) -> float:
        """What a stage may spend before it starts no further round."""
        decades = [1 + math.log10(count / HOT) for count in self.hot.values()]
        return min(EFFORT + EFFORT_PER_DECADE * sum(decades), MOST_EFFORT)

    def charge(self, code: Term) -> tuple[Op | None, int]:
        """For a match that starts here: the hot nest that pays, if any, and how many matches it counts as."""
        if (loop := self._first_loop(code)) is None:
            return None, 1
        nest = self.nests[loop]
        return nest if nest in self.hot else None, max(self.sizes[loop] // OPS_PER_MATCH, 1)

    def runs_around(self, code: Term) -> int:
        loop = self._first_loop(code)
        return self.runs[self.nests[loop]] if loop else 0

    def _first_loop(self, code: Term) -> Op | None:
        first = next(statements(code), None) if isinstance(code, Seq) else None
        loop = source_of(first) if first else None
        return loop if loop in self.nests else None
