"""The `speed` cost model: an estimate of cycles."""

from __future__ import annotations

from eqopt.egraph import linear, loops
from eqopt.egraph.heads import name_of
from eqopt.egraph.terms import Term, statements
from eqopt.extract.costs.prices import CostModel, Priced, Prices
from eqopt.frontend.errors import Source


def speed_model(file: Source | None = None) -> CostModel:
    return SpeedPrices


class SpeedPrices(Prices):
    def op(self, term: Term) -> float:
        name = name_of(term.head)
        if term.head in linear.EXTREMES:
            return len(term.kids) - 1.0
        if "div" in name or "rem" in name:
            return 12.0
        return self.program.declared_costs.get(name, 3.0 if "mul" in name or name == "cf.cond_br" else 1.0)

    def weight(self, value: Term) -> float:
        return value.weight

    def repeats(self, statement: Term) -> float:
        return loops.likely_trips(self.terms, statement.kids[1]) if statement.kind == "For" else 1.0

    def loop(self, loop: Term) -> Priced:
        cost, needs = super().loop(loop)
        return Priced(cost + 50 * len(list(statements(loop.kids[4]))), needs)
