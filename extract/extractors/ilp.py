"""The `ilp` extractor: the cheapest choice with shared work counted once, by integer programming.

The problem falls into parts that share only classes which every choice needs. HiGHS solves each by itself, started
from the greedy result, which stays unless the solver finds something cheaper.
"""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from graphlib import TopologicalSorter

import networkx

from eqopt.egraph.terms import Term
from eqopt.extract.extractors.integer_program import IntegerProgram
from eqopt.extract.extractors.space import Space
from eqopt.extract.problem import Choice, Option, Problem

ROUNDING = 1e-9  # costs this close are equal


def extract(problem: Problem) -> Choice:
    """Notes the cost of the result, a lower bound on any other, and the gap between them as a fraction."""
    deadline = time.monotonic() + problem.seconds
    space = Space(problem)
    certain = _certain(space)
    choice, slack = dict(space.start), 0.0
    for classes in sorted(_parts(space, certain), key=len):  # so that a hard part starves no easy one
        part = _Part(space, classes, certain)
        part.improve(deadline)
        choice.update(part.best)
        slack += part.slack
    cost = problem.cost(choice)
    gap = slack / cost if slack else 0.0
    problem.notes.update(greedy_cost=problem.cost(space.start), cost=cost, bound=cost - slack, gap=gap)
    return choice


def _certain(space: Space) -> set[Term]:
    """Classes that every choice needs."""
    found, pending = set(space.roots), list(space.roots)
    while pending:
        first, *others = space.options[pending.pop()]
        fresh = set(first.needs).intersection(*[option.needs for option in others]) - found
        found |= fresh
        pending += fresh
    return found


def _parts(space: Space, certain: set[Term]) -> list[list[Term]]:
    """Groups of classes whose choices bear on each other."""
    graph = networkx.Graph()
    graph.add_nodes_from(space.options)
    for class_, options in space.options.items():
        for need in (need for option in options for need in option.needs):
            if need not in certain or space.components[need] == space.components[class_]:
                graph.add_edge(class_, need)
    # The order of the classes is that of the solver's columns, so it may not be that of a set.
    order = {class_: position for position, class_ in enumerate(space.options)}
    parts = [sorted(part, key=order.__getitem__) for part in networkx.connected_components(graph)]
    return [part for part in parts if any(len(space.options[class_]) > 1 for class_ in part)]


class _Part:
    def __init__(self, space: Space, classes: list[Term], certain: set[Term]) -> None:
        self.components = space.components
        self.options = {class_: _distinct(space.options[class_], space.start[class_]) for class_ in classes}
        self.roots = dict.fromkeys(class_ for class_ in classes if class_ in certain)
        self.best = self.needed(space.start)
        self.bound = sum(min(option.cost for option in self.options[root]) for root in self.roots)

    @property
    def slack(self) -> float:
        """How much cheaper than the best so far a choice might be."""
        slack = _cost(self.best) - self.bound
        return slack if slack > _cost(self.best) * ROUNDING else 0.0

    def needed(self, choice: Choice) -> Choice:
        found: Choice = {}
        pending = list(self.roots)
        while pending:
            class_ = pending.pop()
            if class_ in self.options and class_ not in found:
                found[class_] = choice[class_]
                pending += choice[class_].needs
        return found

    def improve(self, deadline: float) -> None:
        if not self.slack or time.monotonic() >= deadline:
            return
        program, taken = self.formulate()
        solution = program.solve(deadline - time.monotonic())
        if solution.values is not None:
            values = solution.values
            found = self.needed({class_: option for (class_, option), column in taken.items() if values[column] > 0.5})
            if _cost(found) < _cost(self.best) * (1 - ROUNDING):
                self.best = found
        self.bound = math.inf if solution.optimal else max(self.bound, solution.bound)

    def formulate(self) -> tuple[IntegerProgram, dict[tuple[Term, Option], int]]:
        """A class that is in use takes one option, whose operands are in use and stand on lower levels."""
        program, best = IntegerProgram(), self.best
        in_use = {each: program.column(each in best, least=each in self.roots) for each in self.options}
        sizes = Counter(self.components[class_] for class_ in self.options)
        ranks = self.ranks()
        levels = {
            class_: program.column(ranks.get(class_, 0), most=sizes[self.components[class_]] - 1, whole=False)
            for class_ in self.options
            if sizes[self.components[class_]] > 1
        }
        taken = {}
        for class_, options in self.options.items():
            takers: dict[Term, list[int]] = defaultdict(list)
            for option in options:
                taken[class_, option] = program.column(best.get(class_) == option, cost=option.cost)
                for need in dict.fromkeys(option.needs):
                    takers[need].append(taken[class_, option])
            program.row({in_use[class_]: -1, **{taken[class_, option]: 1 for option in options}}, 0, 0)
            for need, columns in takers.items():
                if need in self.options and need not in self.roots:
                    program.row({in_use[need]: 1, **dict.fromkeys(columns, -1)}, 0)
                if self.components[need] == self.components[class_]:
                    size = sizes[self.components[need]]
                    program.row({levels[class_]: 1, levels[need]: -1, **dict.fromkeys(columns, -size)}, 1 - size)
        return program, taken

    def ranks(self) -> dict[Term, int]:
        """Levels that the best choice meets."""
        ranks = {}
        counts: Counter[int] = Counter()
        needs = {class_: [need for need in option.needs if need in self.best] for class_, option in self.best.items()}
        for class_ in TopologicalSorter(needs).static_order():
            ranks[class_] = counts[self.components[class_]]
            counts[self.components[class_]] += 1
        return ranks


def _distinct(options: Iterable[Option], start: Option) -> list[Option]:
    """The cheapest for each set of operands. Commuted forms would only give the solver more to try."""
    cheapest = {frozenset(start.needs): start}
    for option in options:
        if option.cost < cheapest.setdefault(frozenset(option.needs), option).cost:
            cheapest[frozenset(option.needs)] = option
    return list(dict.fromkeys([start, *cheapest.values()]))


def _cost(choice: Choice) -> float:
    return sum(option.cost for option in choice.values())
