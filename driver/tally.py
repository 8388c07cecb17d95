"""What is to be told of the search in one function: the rules that were taken, and the budgets that ran out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from eqopt.egraph.runtime.budget import Stop
from eqopt.frontend.errors import shorten
from eqopt.frontend.ir.literals import spell_name
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.symbols import symbol_of

ROUND_BUDGET = "round budget"
BUDGET_FLAGS = {
    Stop.NODES: "--max-nodes",
    Stop.ITERATIONS: "--max-iterations",
    Stop.MATCHES: "--max-loop-matches",
    Stop.TIME: "--time-limit",
    ROUND_BUDGET: "--max-rounds",
}
MOST_NAMED = 10  # functions in one warning


@dataclass
class Tally:
    chosen: Counter[str] = field(default_factory=Counter)
    stops: set[str] = field(default_factory=set)
    past_limits: dict[str, str] = field(default_factory=dict)  # by rule

    def add(self, other: Tally) -> Tally:
        self.chosen.update(other.chosen)
        self.stops |= other.stops
        self.past_limits |= other.past_limits
        return self


def budget_warnings(tallies: Mapping[Op, Tally]) -> Iterator[str]:
    past_limits = {name: why for tally in tallies.values() for name, why in tally.past_limits.items()}
    yield from (f"rule `{name}` was not applied everywhere: {why}" for name, why in past_limits.items())
    stopped = defaultdict(list)
    for function, tally in tallies.items():
        if tally.stops:
            name = shorten(spell_name(symbol_of(function) or ""))
            stopped[tuple([stop for stop in BUDGET_FLAGS if stop in tally.stops])].append(f"@{name}")
    for stops, names in stopped.items():
        budgets, flags = " and ".join(stops), " and ".join(BUDGET_FLAGS[stop] for stop in stops)
        where = ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
        yield f"the search stopped at its {budgets}; this is the best program so far for {where}; raise {flags}"
