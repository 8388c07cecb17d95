"""The `tree` extractor: the cheapest form of each class when a shared operand is paid for at every use.

This is what egg's extractor computes. It is exact for that cost, and blind to sharing.
"""

from __future__ import annotations

from eqopt.extract.extractors.cheapest import cheapest_trees
from eqopt.extract.extractors.space import Space
from eqopt.extract.problem import Choice, Problem


def extract(problem: Problem) -> Choice:
    return cheapest_trees(Space(problem).options)
