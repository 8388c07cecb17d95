"""Whether two pieces of code touch one memory location, and in which iterations."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass

from eqopt.egraph.analysis.effects import Access, Effects
from eqopt.egraph.solver.formulas import FALSE, TRUE, Formula, Sum, at_most, equal, value_at
from eqopt.egraph.solver.subscripts import AtAccess
from eqopt.egraph.solver.system import MOST_DEPTH, System
from eqopt.egraph.terms import AffineCondition, Branched, InRange, Pure, Term, linear, mentioned
from eqopt.egraph.terms.affine_form import combine

Iteration = tuple[tuple[Term, int], ...]


@dataclass(frozen=True)
class Conflict:
    """The witness of a dependence. `exact` is False where the subscripts could not be compared."""

    first: Access
    second: Access
    first_at: Iteration
    second_at: Iteration
    exact: bool


@dataclass(frozen=True)
class Side:
    accesses: Iterable[Access]
    local: Set[Term]  # the names that this side defines


def conflict(
    effects: Effects,
    first: Side,
    second: Side,
    when: Term | None = None,
    matters: Callable[[Access, Access], bool] = lambda one, other: one.writes or other.writes,
) -> Conflict | None:
    """Two accesses to one memory location in iterations that meet `when`, whose primed names are the second side's."""
    seconds = [(access, *_pattern(access)) for access in _distinct(second.accesses)]
    asked = set()  # the copies of an unrolled access ask the same few questions
    for one in _distinct(first.accesses):
        pattern, offsets = _pattern(one)
        for other, other_pattern, other_offsets in seconds:
            if matters(one, other) and effects.may_alias(one.storage, other.storage):
                question = pattern, other_pattern, tuple([a - b for a, b in zip(offsets, other_offsets, strict=False)])
                if question in asked:
                    continue
                asked.add(question)
                found = _meet(one, other, first.local, second.local, when)
                if found:
                    return found
    return None


def _distinct(accesses: Iterable[Access]) -> list[Access]:
    return list(
        {(a.writes, a.storage, a.memref, a.subscripts, a.width, a.facts, a.order): a for a in accesses}.values()
    )


def _pattern(access: Access) -> tuple[object, list[int]]:
    """All that `_meet` sees of an access but the constants in its subscripts, and those constants."""
    parts = [linear.subscript_parts(subscript) for subscript in access.subscripts or ()]
    atoms = None if access.subscripts is None else tuple([frozenset(each.items()) for each, _ in parts])
    storage = access.storage if access.renewed else None
    return (access.memref, storage, atoms, access.width, access.facts, access.order, access.renewed), [
        offset for _, offset in parts
    ]


def _meet(one: Access, other: Access, ours: Set[Term], theirs: Set[Term], when: Term | None) -> Conflict | None:
    pairs: list[tuple[Term, Term]] = []
    exact = False
    if one.memref is other.memref and one.memref and one.subscripts is not None and other.subscripts is not None:
        # A view that the code itself makes may be another view in another iteration.
        exact = not mentioned(one.memref, ours) and not mentioned(one.memref, theirs)
        pairs = list(zip(one.subscripts, other.subscripts, strict=True)) if exact else []
    if one.width == other.width == 1 and any(_always_differ(a, b, ours, theirs) for a, b in pairs):
        return None
    if when is None and not one.facts and not other.facts and all(a is b for a, b in pairs):
        return Conflict(one, other, (), (), exact)
    system = System(index_wraps=False)
    here, there = _Pair(system, ours), AtAccess(system, theirs)
    here.other, here.accesses = there, (one, other)
    here.assume(_usable(one.facts))
    there.assume(_usable(other.facts))
    for axis, (a, b) in enumerate(pairs):
        left, right = here.subscript(a), there.subscript(b)
        if axis == len(pairs) - 1 and max(one.width, other.width) > 1:
            system.constraints.append(at_most(left, combine((right, 1), constant=other.width - 1)))
            system.constraints.append(at_most(right, combine((left, 1), constant=one.width - 1)))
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


def _always_differ(one: Term, other: Term, ours: Set[Term], theirs: Set[Term]) -> bool:
    (atoms, offset), (other_atoms, other_offset) = linear.subscript_parts(one), linear.subscript_parts(other)
    if atoms != other_atoms or offset == other_offset:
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
