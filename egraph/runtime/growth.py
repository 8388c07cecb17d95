"""A limit on the rows of all tables.

Partial matches, and forms seen through edges, can outnumber the nodes by hundreds to one, so the node budget alone does
not bound memory. egglog cannot stop within a step, so growth is extrapolated. docs/cli.md states the figures.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import count, takewhile

from eqopt.egraph.terms import CONSTRUCTORS

ROWS_PER_BUDGETED_NODE = 5
ROWS_PER_NODE = 20
SAFETY_FACTOR = 4  # times the limit, for a figure that is only extrapolated

Sizes = Mapping[str, int]  # rows by table


def count_nodes(sizes: Sizes) -> int:
    return sum(sizes[name] for name in CONSTRUCTORS)


class RowLimit:
    def __init__(self, budgeted_nodes: int) -> None:
        self.base = ROWS_PER_BUDGETED_NODE * budgeted_nodes

    def most(self, sizes: Sizes) -> int:
        return self.base + ROWS_PER_NODE * count_nodes(sizes)

    def is_passed(self, sizes: Sizes) -> bool:
        return sum(sizes.values()) > self.most(sizes)

    def runaways(self, sizes: Sizes, rules: Iterable[int]) -> list[int]:
        """Rules with long patterns, whose partial matches multiply so fast that one more step would be too much."""
        most, found = SAFETY_FACTOR * self.most(sizes), []
        for rule in (rule for rule in rules if f"Step{rule}_1" in sizes):
            steps = [sizes[name] for name in takewhile(sizes.__contains__, (f"Step{rule}_{n}" for n in count()))]
            *_, before, last = [1, count_nodes(sizes), *filter(None, steps)]
            if any(steps) and last * last > most * before:
                found.append(rule)
        return found
