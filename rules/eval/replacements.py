"""Which statements may be replaced in place in one round.

A rule may remove a statement because of its neighbours, and each of those because of it. Only one of them may go.
"""

from __future__ import annotations

from collections.abc import Set

from eqopt.egraph.terms import Term


class Replacements:
    """Admits changes that could be made one after another, each on a match that is still whole."""

    def __init__(self) -> None:
        self.replaced: set[Term] = set()
        self.relied_on: set[Term] = set()

    def admit(self, target: Term, matched: Set[Term]) -> bool:
        """A change that can come first or last closes no circle. Any other waits for the next round."""
        others = matched - {target}
        if target in self.relied_on and not self.replaced.isdisjoint(others):
            return False
        self.replaced.add(target)
        self.relied_on |= others
        return True
