"""The search space that `tree`, `ilp` and users' extractors share: a plain e-graph in which nothing is special.

Eager edges are settled here, by leaving a class no other option. So any choice without a cycle is a legal one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from eqopt.egraph.terms import Term
from eqopt.extract import greedy
from eqopt.extract.problem import Choice, Option, Problem


class Space:
    """`start` has an option for every class and no cycle. Where the program needs a class, it is greedy's."""

    def __init__(self, problem: Problem) -> None:
        self.roots = problem.roots
        # Two classes can be on one cycle only if they have the same number here.
        self.knots = _strong_components(self.roots, lambda class_: _needs(problem.options(class_)))
        picked = greedy.extract(problem)
        used = set(problem.reachable(picked))
        self.options: dict[Term, list[Option]] = {}
        self.start: Choice = {}
        pending = list(self.roots)
        while pending:
            class_ = pending.pop()
            if class_ in self.options:
                continue
            options = [each for each in dict.fromkeys(problem.options(class_)) if class_ not in each.needs]
            eager = [each for each in options if problem.is_eager(each)]
            if class_ in used:
                start = picked.get(class_) or options[0]
                options = eager if start in eager else options
            else:
                # An eager edge that may close a cycle cannot be made a must.
                options = [each for each in eager if self.knots[each.needs[0]] != self.knots[class_]] or options
                start = options[0]
            self.options[class_], self.start[class_] = options, start
            pending += _needs(options)


def _needs(options: Iterable[Option]) -> list[Term]:
    return [need for option in options for need in option.needs]


def _strong_components(roots: Iterable[Term], onward: Callable[[Term], list[Term]]) -> dict[Term, int]:
    """Gabow's path-based algorithm. Each class gets the visit number of the first of its component."""
    visits: dict[Term, int] = {}
    components: dict[Term, int] = {}
    unplaced: list[Term] = []
    heads: list[Term] = []
    path = [iter(roots)]
    owners: list[Term] = []
    while path:
        class_ = next(path[-1], None)
        if class_ is None:
            path.pop()
            if owners and owners.pop() is heads[-1]:
                head = heads.pop()
                while head not in components:
                    components[unplaced.pop()] = visits[head]
        elif class_ not in visits:
            visits[class_] = len(visits)
            for stack in (unplaced, heads, owners):
                stack.append(class_)
            path.append(iter(onward(class_)))
        elif class_ not in components:
            while visits[heads[-1]] > visits[class_]:
                heads.pop()
    return components
