"""Which program a hunt tries next. It learns what the tool changes from results in their order, not from timing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from random import Random

from eqopt.audit.fuzz import generate
from eqopt.audit.hunt.examine import Case, Cleared, Ending, Finding

# Most passes leave most families alone. After a family's programs came back unchanged n times in a row, it sits out
# n turns, up to this many.
LONGEST_REST = 20
MUTANT_SHARE = 0.6  # of the programs, once the tool has changed some
MOST_MUTATIONS = 3  # in a row
LEAST_LEAD = 16


def generated(families: Iterable[str] | None, seed: int) -> Iterator[Case]:
    labelled = generate.labelled(families, seed)
    return (Case(f"{family} #{number} of seed {seed}", family, text) for family, number, text in labelled)


def heeded(number: int) -> int:
    """How many results bear on the program with this number. The rest may still be running."""
    return max(0, number - max(LEAST_LEAD, number // 4))


class Supply:
    def __init__(self, cases: Iterable[Case], seed: int, mutates: bool) -> None:
        """If it `mutates`, it mixes in mutants of the programs that the tool changed, and goes on with those alone."""
        self._cases, self._random, self._mutates = iter(cases), Random(seed), mutates
        self._unchanged = Counter[str]()  # in a row, by origin
        self._rested = Counter[str]()
        self._changed: dict[str, list[Case]] = {}  # by origin

    def learn(self, case: Case, result: Finding | Cleared) -> None:
        ending = result.ending if isinstance(result, Cleared) else None
        if not case.mutations:
            self._unchanged[case.origin] = self._unchanged[case.origin] + 1 if ending is Ending.UNCHANGED else 0
        # The mutants of a program that went wrong would mostly meet the same fault.
        if self._mutates and ending is Ending.AGREED and len(case.mutations) < MOST_MUTATIONS:
            self._changed.setdefault(case.origin, []).append(case)

    def next(self) -> Case | None:
        wants_mutant = self._changed and self._random.random() < MUTANT_SHARE
        return (not wants_mutant and self._fresh()) or self._mutant()

    def _fresh(self) -> Case | None:
        for case in self._cases:
            if self._rested[case.origin] >= min(self._unchanged[case.origin], LONGEST_REST):
                self._rested[case.origin] = 0
                return case
            self._rested[case.origin] += 1
        return None

    def _mutant(self) -> Case | None:
        if not self._changed:
            return None
        parent = self._random.choice(self._random.choice(list(self._changed.values())))
        name = parent.name if parent.mutations else f"a mutant of {parent.name}"
        return replace(parent, name=name, mutations=(*parent.mutations, self._random.getrandbits(32)))
