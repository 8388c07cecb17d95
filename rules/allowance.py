"""How much a rule may compute at one match. docs/language.md states the same figures."""

from __future__ import annotations

from itertools import islice

from eqopt.egraph.terms import Term, Terms, nested

MOST_STEPS = 250_000


class Exhausted(Exception):
    """A match took all its steps, so none of its remaining choices is tried."""


class Allowance:
    """A step is an expression evaluated, an item of a list, a statement of a body, or a new term."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.left = MOST_STEPS + len(terms.all)

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < len(self.terms.all):
            raise Exhausted(f"one match takes more than the limit of {MOST_STEPS:,} steps")

    def spend_on(self, code: Term) -> None:
        """Shared statements count each time, since a few terms can stand for a huge program."""
        self.spend(sum(1 for _ in islice(nested(code), MOST_STEPS + 1)))
