"""The choice that an extractor makes: one form for each class that the program needs."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Set
from random import Random
from typing import NamedTuple

from eqopt.egraph.encode.program import Program
from eqopt.egraph.runtime.snapshot import Graph
from eqopt.egraph.terms import UNIT, Goto, In, Pin, Pure, Shape, Term, Val
from eqopt.extract.costs.prices import Prices

CONTEXT = -1  # in place of a rule's number, on the edge from a value in its context to the value alone


class Option(NamedTuple):
    """A node of the class, or with a `rule` an edge to the one class in `needs`."""

    form: Term
    needs: tuple[Term, ...]
    cost: float  # of the node alone, weighted by how often it runs
    rule: int | None = None
    label: str = ""  # of a form of some statements


class Offers(NamedTuple):
    options: dict[Term, list[Option]]
    roots: list[Term]


class Problem:
    """Any choice without a cycle gives a right program: scope and effects are in the edges and statements.

    The first option of a class of values is the input's own form, and first options together have no cycle.
    `eager` are the rules whose edges are taken whatever they cost.
    """

    deadline = math.inf  # by time.monotonic; past it, the input's forms are kept

    def __init__(self, program: Program, graph: Graph, prices: Prices, eager: Set[int], random: Random) -> None:
        self.graph = graph
        self.first_new = program.encoded
        self.prices = prices
        self.eager = eager
        self.random = random
        self.seconds = math.inf  # for an extractor that can stop early
        self.notes: dict[str, float] = {}  # what the extractor has to report
        self._options: dict[Term, list[Option]] = {}
        self.roots = self._roots(program)
        self.offered: set[Term] = set()  # classes of statements

    def offer(self, offers: Offers) -> None:
        """Leaves these choices among statements to the extractor too."""
        self._options |= offers.options
        self.offered |= offers.options.keys()
        self.roots = self.roots + offers.roots

    def _roots(self, program: Program) -> list[Term]:
        """The values that statements use, in any form of the program."""
        find, edges = self.graph.find, self.graph.edges
        pending = list(program.bodies.values())
        seen = set(pending)
        roots = set()
        while pending:
            term = pending.pop()
            onward: list[Term]
            if isinstance(term, Val) and not isinstance(term, Shape):
                roots.add(term)
                onward = [term.label] if isinstance(term, Goto) and isinstance(term.label, Shape) else []
            elif isinstance(term, Pin):
                continue
            else:
                onward = list(term.uses)
                onward += [target for target, _ in edges.get(term, ())]
            for kid in onward:
                kid = find(kid)
                if kid not in seen:
                    seen.add(kid)
                    pending.append(kid)
        return sorted(roots, key=lambda term: term.id)

    def options(self, class_: Term) -> list[Option]:
        found = self._options.get(class_)
        if found is None:
            found = [self.node(class_)]
            others = sorted(self.graph.forms.get(class_, ()), key=lambda form: form.id)
            found += [option for form in others if class_ not in (option := self.node(form)).needs]
            for target, rule in sorted(self.graph.edges.get(class_, ()), key=lambda edge: (edge[0].id, edge[1])):
                if rule != CONTEXT:
                    found.append(Option(target, (target,), 0.0, rule))
            self._options[class_] = found
        return found

    def node(self, form: Term) -> Option:
        find = self.graph.find
        if isinstance(form, In):
            return Option(form, (find(form.value),), 0.0, CONTEXT)
        if not isinstance(form, Pure):
            return Option(form, (), 0.0)
        cost = 0.0 if form.type is UNIT else self.prices.value(form) * self.prices.weight(form)
        return Option(form, tuple([find(kid) for kid in form.kids]), cost)

    def is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def is_eager(self, option: Option) -> bool:
        return option.rule in self.eager

    def reachable(self, choice: Choice) -> list[Term]:
        """The classes that the roots need under a choice, oldest first. A missing class takes its first option."""
        seen, pending = set(self.roots), list(self.roots)
        while pending:
            class_ = pending.pop()
            for need in (choice.get(class_) or self.options(class_)[0]).needs:
                if need not in seen:
                    seen.add(need)
                    pending.append(need)
        return sorted(seen, key=lambda term: term.id)

    def cost(self, choice: Choice) -> float:
        return sum((choice.get(class_) or self.options(class_)[0]).cost for class_ in self.reachable(choice))


Choice = dict[Term, Option]
Extractor = Callable[[Problem], Choice]
