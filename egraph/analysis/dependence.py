"""Whether two pieces of code touch one memory location, and in which iterations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from operator import sub

from eqopt.egraph.analysis.effects import Access, Effects
from eqopt.egraph.solver.formulas import FALSE, TRUE, Formula, Sum, Undecided, at_most, equal, value_at
from eqopt.egraph.solver.subscripts import AtAccess
from eqopt.egraph.solver.system import MOST_DEPTH, System
from eqopt.egraph.terms import AffineCondition, Branched, InRange, NameSet, Pure, Term, linear, mentioned
from eqopt.egraph.terms.value_ranges import Interval

MOST_QUESTIONS = 2_000  # to the solver about two pieces of code, besides two for each group of accesses

Iteration = tuple[tuple[Term, int], ...]
Offsets = tuple[int, ...]


@dataclass(frozen=True)
class Conflict:
    """The witness of a dependence. `exact` is False where the subscripts could not be compared."""

    first: Access
    second: Access
    first_at: Iteration
    second_at: Iteration
    exact: bool


class Group:
    """Accesses that differ only in the constants of their subscripts."""

    def __init__(self, members: dict[Offsets, Access]) -> None:
        self.members = members
        self.offsets, self.first = next(iter(members.items()))
        self.bounds = [(min(axis), max(axis)) for axis in zip(*members, strict=True)]
        self._parted: dict[tuple[int, ...], dict[Offsets, Group]] = {}

    @cached_property
    def halves(self) -> list[Group]:
        members = sorted(self.members.items())
        return [Group(dict(members[: len(members) // 2])), Group(dict(members[len(members) // 2 :]))]

    def parted(self, axes: tuple[int, ...]) -> dict[Offsets, Group]:
        """By their constants on these axes."""
        if axes not in self._parted:
            parts: dict[Offsets, dict[Offsets, Access]] = defaultdict(dict)
            for offsets, access in self.members.items():
                parts[tuple([offsets[k] for k in axes])][offsets] = access
            self._parted[axes] = {key: self if len(parts) == 1 else Group(part) for key, part in parts.items()}
        return self._parted[axes]


class Side:
    """The accesses of some code."""

    def __init__(self, effects: Effects, accesses: Iterable[Access], local: NameSet) -> None:
        self.local = local  # the names that the code defines
        groups: dict[tuple[bool, object, Hashable], dict[Offsets, Access]] = defaultdict(dict)
        for access in accesses:
            if access not in effects.patterns:
                effects.patterns[access] = _pattern(access)
            pattern, offsets = effects.patterns[access]
            groups[access.writes, access.storage, pattern][offsets] = access
        self.groups = [(key[2], Group(group)) for key, group in groups.items()]


def conflict(
    effects: Effects,
    first: Side,
    second: Side,
    when: Term | None = None,
    matters: Callable[[bool, bool], bool] = lambda one_writes, other_writes: one_writes or other_writes,
) -> Conflict | None:
    """Two accesses to one memory location in iterations that meet `when`, whose primed names are the second side's."""
    search = _Search(effects, first, second, when)
    for pattern, ours in first.groups:
        for other_pattern, theirs in second.groups:
            one, other = ours.first, theirs.first
            may_clash = matters(one.writes, other.writes) and effects.may_alias(one.storage, other.storage)
            if may_clash and (found := search.among((pattern, other_pattern), ours, theirs)):
                return found
    return None


def _pattern(access: Access) -> tuple[Hashable, Offsets]:
    """All that `_meet` sees of an access but the constants in its subscripts, and those constants."""
    parts = [linear.subscript_parts(subscript) for subscript in access.subscripts or ()]
    atoms = None if access.subscripts is None else tuple([frozenset(each.items()) for each, _ in parts])
    storage = access.storage if access.renewed else None
    pattern = access.memref, storage, atoms, access.width, access.facts, access.order, access.renewed
    return pattern, tuple([offset for _, offset in parts])


class _Search:
    """Asks of whole groups first, and halves them only where they may meet. So a long body takes few questions."""

    def __init__(self, effects: Effects, first: Side, second: Side, when: Term | None) -> None:
        self.program = effects.program
        self.ours, self.theirs, self.when = first.local, second.local, when
        self.left = MOST_QUESTIONS + 2 * (len(first.groups) + len(second.groups))
        self.apart: set[Hashable] = set()  # the copies of an unrolled access ask the same few questions

    def among(self, patterns: Hashable, ours: Group, theirs: Group) -> Conflict | None:
        one, other = ours.first, theirs.first
        pairs = _subscript_pairs(one, other, self.ours, self.theirs)
        if not pairs:  # the constants do not matter
            return self._halving(patterns, Group({(): one}), Group({(): other}))
        # Where the subscripts are the same in all iterations, only equal constants meet.
        is_single = one.width == other.width == 1
        fixed = tuple([k for k, pair in enumerate(pairs) if is_single and _move_as_one(*pair, self.ours, self.theirs)])
        mine, others = ours.parted(fixed), theirs.parted(fixed)
        keys = (key for key in min(mine, others, key=len) if key in mine and key in others)
        return next(filter(None, (self._halving(patterns, mine[key], others[key]) for key in keys)), None)

    def _halving(self, patterns: Hashable, ours: Group, theirs: Group) -> Conflict | None:
        one, other, axes = ours.first, theirs.first, zip(ours.bounds, theirs.bounds, strict=True)
        spans = tuple(
            [(low - top, high - bottom) for (low, high), (bottom, top) in axes]
        )  # of our constant less theirs
        if (patterns, spans) in self.apart:
            return None
        self.left -= 1
        self.program.questions += 1
        if self.left < 0:
            raise Undecided("there are too many pairs of accesses to compare")
        if len(ours.members) == len(theirs.members) == 1:
            found = _meet(one, other, self.ours, self.theirs, self.when)
        else:
            own = map(sub, ours.offsets, theirs.offsets)
            shifts = [(low - each, high - each) for (low, high), each in zip(spans, own, strict=True)]
            with suppress(Undecided):
                if _meet(one, other, self.ours, self.theirs, self.when, shifts) is None:
                    self.apart.add((patterns, spans))
                    return None
            is_larger = len(ours.members) >= len(theirs.members)
            mine, others = (ours.halves, [theirs]) if is_larger else ([ours], theirs.halves)
            return next(filter(None, (self._halving(patterns, a, b) for a in mine for b in others)), None)
        if found is None:
            self.apart.add((patterns, spans))
        return found


def _subscript_pairs(one: Access, other: Access, ours: NameSet, theirs: NameSet) -> list[tuple[Term, Term]] | None:
    """None if they cannot be compared."""
    if one.memref is not other.memref or not one.memref or one.subscripts is None or other.subscripts is None:
        return None
    # A view that the code itself makes may be another view in another iteration.
    if mentioned(one.memref, ours) or mentioned(one.memref, theirs):
        return None
    return list(zip(one.subscripts, other.subscripts, strict=True))


def _meet(
    one: Access, other: Access, ours: NameSet, theirs: NameSet, when: Term | None, shifts: Sequence[Interval] = ()
) -> Conflict | None:
    """With `shifts`, each subscript of the first access may be off by any amount between those bounds."""
    compared = _subscript_pairs(one, other, ours, theirs)
    pairs, exact = compared or [], compared is not None
    if when is None and not one.facts and not other.facts and all(a is b for a, b in pairs):
        return Conflict(one, other, (), (), exact)
    system = System(index_wraps=False)
    here, there = _Pair(system, ours), AtAccess(system, theirs)
    here.other, here.accesses = there, (one, other)
    here.assume(_usable(one.facts))
    there.assume(_usable(other.facts))
    for axis, (a, b) in enumerate(pairs):
        left, right = here.subscript(a), there.subscript(b)
        low, high = shifts[axis] if shifts else (0, 0)
        if axis == len(pairs) - 1:
            low, high = low - other.width + 1, high + one.width - 1
        if low or high:
            system.constraints += [at_most(left, right, low), at_most(right, left, -high)]
        else:
            system.constraints.append(equal(left, right))
    for induction in one.renewed if (one.storage, one.renewed) == (other.storage, other.renewed) else ():
        system.constraints.append(equal(here.number(induction), there.number(induction)))  # or the buffers differ
    if when is not None:
        system.constraints.append(here.truth(when))
    inductions = [
        [(fact.induction, side.number(fact.induction)) for fact in access.facts if isinstance(fact, InRange)]
        for side, access in ((here, one), (there, other))
    ]
    point = system.solve()
    if point is None:
        return None
    first_at, second_at = (tuple((name, value_at(point, number)) for name, number in side) for side in inductions)
    return Conflict(one, other, first_at, second_at, exact)


def _usable(facts: Iterable[Term]) -> list[Term]:
    """Arithmetic under an scf.if's condition may wrap, which this system does not model."""
    return [
        fact for fact in facts if not isinstance(fact, Branched) or isinstance(fact.condition.plain, AffineCondition)
    ]


def _move_as_one(one: Term, other: Term, ours: NameSet, theirs: NameSet) -> bool:
    """Whether two subscripts differ by the same constant, whichever iterations they are from."""
    atoms = linear.subscript_parts(one)[0]
    if atoms != linear.subscript_parts(other)[0]:
        return False
    return not any(mentioned(atom, ours) or mentioned(atom, theirs) for atom in atoms)


class _Pair(AtAccess):
    """The first side, which can also speak of the second."""

    other: AtAccess
    accesses: tuple[Access, Access]

    def number(self, term: Term, depth: int = MOST_DEPTH) -> Sum:
        if term.head == "primed" and isinstance(term, Pure):
            return self.other.number(term.source)
        return super().number(term, depth)

    def truth(self, term: Term, depth: int = MOST_DEPTH) -> Formula:
        return self._second_is_earlier() if term.head == "earlier_in_body" else super().truth(term, depth)

    def _second_is_earlier(self) -> Formula:
        """Within one iteration of the outermost loop, with each run of plain statements as one step."""
        formula = FALSE
        levels = list(zip(self.accesses[0].order, self.accesses[1].order, strict=False))
        split = next((depth for depth, (ours, theirs) in enumerate(levels) if ours[0] != theirs[0]), None)
        if split is not None:
            formula = TRUE if levels[split][1][0] < levels[split][0][0] else FALSE
        for (_, induction), _ in reversed(levels[:split]):
            if induction is not None:
                ours, theirs = self.number(induction), self.other.number(induction)
                formula = ("or", at_most(theirs, ours, 1), ("and", equal(ours, theirs), formula))
        return formula
