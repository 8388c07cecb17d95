"""A limit on the rows of all tables.

Partial matches, and forms seen through edges, can outnumber the nodes by hundreds to one, so the node budget alone does
not bound memory. egglog cannot stop within a step, so growth is extrapolated. docs/compile-time.md states the figures.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, takewhile

from eqopt.egraph.runtime.budget import Budget
from eqopt.egraph.terms import CONSTRUCTORS

ROWS_PER_BUDGETED_NODE = 5
ROWS_PER_NODE = 20
SAFETY_FACTOR = 4  # times the limit, for a figure that is only extrapolated

Sizes = Mapping[str, int]  # rows by table


def count_nodes(sizes: Sizes) -> int:
    return sum(sizes[name] for name in CONSTRUCTORS)


class RowLimit:
    def __init__(self, budgeted_nodes: int, budgets: int = 1) -> None:
        self.base = ROWS_PER_BUDGETED_NODE * max(budgeted_nodes * budgets, Budget.nodes)

    def most(self, nodes: int) -> int:
        return self.base + ROWS_PER_NODE * nodes

    def is_passed(self, sizes: Sizes) -> bool:
        return sum(sizes.values()) > self.most(count_nodes(sizes))

    def runaways(self, sizes: Sizes, rules: Iterable[int]) -> list[int]:
        """Rules with long patterns, whose partial matches multiply so fast that one more step would be too much."""
        nodes, found = count_nodes(sizes), []
        for rule, steps in _steps(sizes, rules):
            *_, before, last = [1, nodes, *filter(None, steps)]
            if any(steps) and last * last > SAFETY_FACTOR * self.most(nodes) * before:
                found.append(rule)
        return found

    def is_far(self, sizes: Sizes, rules: Iterable[int]) -> bool:
        """Whether no part of these rows could pass the limit, or be a runaway."""
        longest = max([count for _, steps in _steps(sizes, rules) for count in steps], default=0)
        return sum(sizes.values()) <= self.base and longest * longest <= SAFETY_FACTOR * self.base


def _steps(sizes: Sizes, rules: Iterable[int]) -> Iterator[tuple[int, list[int]]]:
    """The partial matches of each rule with a long pattern."""
    for rule in (rule for rule in rules if f"Step{rule}_1" in sizes):
        yield rule, [sizes[name] for name in takewhile(sizes.__contains__, (f"Step{rule}_{n}" for n in count()))]
