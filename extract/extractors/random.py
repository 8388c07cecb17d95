"""The `random` extractor: any legal form, for testing that every form is right."""

from __future__ import annotations

from eqopt.egraph.terms import Term
from eqopt.extract.problem import Choice, Problem

MOST_DEPTH = 12  # of new forms, which could otherwise wander through the whole e-graph


def extract(problem: Problem) -> Choice:
    choice: Choice = {}
    open_: set[Term] = set()

    def choose(class_: Term, depth: int) -> bool:
        if class_ in choice or class_ in open_:
            return class_ in choice
        open_.add(class_)
        options = problem.options(class_)
        for option in problem.random.sample(options, len(options)) if depth else options[:1]:
            if all([choose(need, max(depth - 1, 0)) for need in option.needs]):  # noqa: C419
                choice[class_] = option
                break
        open_.remove(class_)
        return class_ in choice

    for class_ in problem.reachable({}):
        choose(class_, MOST_DEPTH)
    return choice
