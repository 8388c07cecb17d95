"""Which statements may be replaced in place in one round.

Of two equal stores, one rule may remove the first and another the second. Each is right only while the other's stays.
"""

from __future__ import annotations

from collections.abc import Set

from eqopt.egraph.terms import Term


class Replacements:
    """Admits changes that could be made one after another, each on a match that is still whole.

    One that is not admitted waits for the next round.
    """

    def __init__(self) -> None:
        self.replaced: set[Term] = set()
        self.relied_on: set[Term] = set()
        self.replaced_for_earlier: set[Term] = set()  # because of statements ahead of them
        self.rewritten: set[Term] = set()

    def admit_in_place(self, target: Term, matched: Set[Term], is_first: bool) -> bool:
        """A change that can come first or last closes no circle. `is_first` tells if the match starts at the target."""
        others = matched - {target}
        if target in self.relied_on and not self.replaced.isdisjoint(others):
            return False
        if not is_first:
            if target in self.rewritten:
                return False
            self.replaced_for_earlier.add(target)
        self.replaced.add(target)
        self.relied_on |= others
        return True

    def admit_whole(self, matched: Set[Term]) -> bool:
        """The result may keep a statement, with any change to it, and drop those ahead that the change rests on."""
        if not self.replaced_for_earlier.isdisjoint(matched):
            return False
        self.rewritten |= matched
        return True
