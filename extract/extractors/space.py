"""The search space that `tree`, `ilp` and users' extractors share: a plain e-graph in which nothing is special.

Eager edges are settled here, by leaving a class no other option. So any choice without a cycle is a legal one.
"""

from __future__ import annotations

from collections.abc import Iterable

from eqopt.egraph.terms import Term
from eqopt.extract.extractors import greedy
from eqopt.extract.problem import Choice, Option, Problem


class Space:
    """`start` has an option for every class and no cycle. Where the program needs a class, it is greedy's."""

    def __init__(self, problem: Problem) -> None:
        self.roots = problem.roots
        self.components = _strong_components(problem)  # two classes can be on one cycle only if they share one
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
                options = [
                    each for each in eager if self.components[each.needs[0]] != self.components[class_]
                ] or options
                start = options[0]
            self.options[class_], self.start[class_] = options, start
            pending += _needs(options)


def _needs(options: Iterable[Option]) -> list[Term]:
    return [need for option in options for need in option.needs]


def _strong_components(problem: Problem) -> dict[Term, int]:
    """Of the classes that any choice may need."""
    import networkx  # slow to load, and a user's cost model needs none of it

    needs: dict[Term, list[Term]] = {}
    pending = list(problem.roots)
    while pending:
        if (class_ := pending.pop()) not in needs:
            needs[class_] = _needs(problem.options(class_))
            pending += needs[class_]
    components = networkx.strongly_connected_components(networkx.from_dict_of_lists(needs, networkx.DiGraph))
    return {class_: number for number, members in enumerate(components) for class_ in members}
