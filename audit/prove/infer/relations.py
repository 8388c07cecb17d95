"""A small condition that holds of each pair in a set of pairs of instances.

The set is cut by direction vector, as dependences are. Each part gets the tightest bounds on some given differences.
Then each bound goes without which the whole is no larger.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from eqopt.audit.prove.logic.linearize import Unknown
from eqopt.audit.prove.logic.solve import Point, Solver
from eqopt.audit.prove.logic.symbols import Expr, both, either, lifted, negate

Terms = Mapping[str, Expr]  # by their text in a rule
Sample = dict[str, int]
Difference = tuple[str, str]
Test = Callable[[Terms], Expr]
EARLIER = "earlier_in_body()"  # a term that is 1 or 0


class Bound(NamedTuple):
    """`left - right` is at most this much."""

    left: str
    right: str
    most: int

    def holds(self, terms: Terms) -> Expr:
        return terms[self.left] - terms[self.right] <= self.most

    def __str__(self) -> str:
        left, right, most = self
        if EARLIER in (left, right):
            return f"not {EARLIER}" if left == EARLIER else EARLIER
        if right == "0":
            return f"{left} < {most + 1}"
        if left == "0":
            return f"{right} >= {-most}"
        if most >= 0:
            return f"{left} < {right} + {most + 1}" if most else f"{left} <= {right}"
        return f"{left} < {right}" if most == -1 else f"{left} + {-most - 1} < {right}"


Relation = list[list[Bound]]  # alternatives


def holds(relation: Relation, terms: Terms) -> Expr:
    return either(*(both(*(bound.holds(terms) for bound in bounds)) for bounds in relation))


@dataclass
class Pairs:
    """Those of one claim for which `region` holds."""

    solver: Solver
    region: Expr
    points: Sequence[Point]
    terms: Terms
    easy: Expr = True  # a special case in which to look first


def sample(sets: Iterable[Pairs], test: Test) -> Sample | None:
    """The terms at some pair that passes the test. Raises Unknown."""
    for each in sets:
        if (model := each.solver.model(both(each.region, test(each.terms)), each.points)) is not None:
            return {text: model.eval(lifted(term), True).as_long() for text, term in each.terms.items()}
    return None


@dataclass
class Search:
    """`numbers` are the likeliest bounds."""

    covered: Sequence[Pairs]
    possible: Sequence[Pairs]  # all that the match runs
    directions: Sequence[Difference]
    differences: Sequence[Difference]  # the least wanted first
    numbers: Sequence[int]

    def relation(self) -> Relation:
        parts: Relation = []
        refined: Relation = []
        while (found := self.outside(parts)) is not None:
            parts.append(signs := [bound for each in self.directions for bound in _signs(*each, found)])
            samples = [found]
            wanted = [each for left, right in self.differences for each in ((left, right), (right, left))]
            tight = [bound for each in wanted if (bound := self.tightest(*each, signs, samples))]
            refined.append([*(bound for bound in tight if bound not in signs), *signs])
        return self.simplified(refined)

    def outside(self, relation: Relation) -> Sample | None:
        """A pair that it does not hold of, if Z3 finds one. One that is missed here fails the proof."""
        for is_easy, each in product((True, False), self.covered):
            with suppress(Unknown):
                pairs = replace(each, region=both(each.region, each.easy)) if is_easy else each
                if (found := sample([pairs], lambda terms: negate(holds(relation, terms)))) is not None:
                    return found
        return None

    def tightest(self, left: str, right: str, within: list[Bound], samples: list[Sample]) -> Bound | None:
        def exceeds(most: int) -> bool:
            found = sample(self.covered, lambda t: both(holds([within], t), t[left] - t[right] > most))
            samples.extend([found] if found else [])
            return found is not None

        def reached() -> int:
            return max(each[left] - each[right] for each in samples)

        high = (max(self.numbers, default=0) + 8) ** 2  # a bound beyond this is not one that the rule makes
        likely = sorted(
            {sign * number + off for number in (0, *self.numbers) for sign in (1, -1) for off in (-2, -1, 0)}
        )
        try:
            if reached() > high or exceeds(high):
                return None
        except Unknown:
            return None
        low = reached()
        with suppress(Unknown):
            while low < high:
                between = [each for each in likely if low <= each < high]
                probe = between[len(between) // 2] if between else (low + high) // 2
                low, high = (max(probe + 1, reached()), high) if exceeds(probe) else (low, probe)
        return Bound(left, right, high)

    def is_within(self, bounds: list[Bound], relation: Relation) -> bool:
        with suppress(Unknown):
            return sample(self.possible, lambda t: both(holds([bounds], t), negate(holds(relation, t)))) is None
        return False

    def simplified(self, relation: Relation) -> Relation:
        for bounds in relation:
            for bound in list(bounds):
                if self.is_within([each for each in bounds if each is not bound], relation):
                    bounds.remove(bound)
        for bounds in sorted(relation, key=len, reverse=True):
            if (others := [each for each in relation if each is not bounds]) and self.is_within(bounds, others):
                relation = others
        return relation


def _signs(left: str, right: str, found: Sample) -> list[Bound]:
    if found[left] == found[right]:
        return [Bound(left, right, 0), Bound(right, left, 0)]
    return [Bound(left, right, -1) if found[left] < found[right] else Bound(right, left, -1)]


def spelled(relation: Relation) -> str:
    """As a condition in a rule; empty if it always holds."""
    alternatives = sorted(
        (sorted(_conjuncts(bounds), key=_plainness) for bounds in relation), key=lambda a: (len(a), a)
    )
    common = [each for each in alternatives[0] if all(each in other for other in alternatives)]
    rests = [[each for each in alternative if each not in common] for alternative in alternatives]
    if not all(rests):
        return " and ".join(common)
    choice = " or ".join(f"({' and '.join(rest)})" if len(rest) > 1 else rest[0] for rest in rests)
    return " and ".join([*common, f"({choice})"]) if common else choice


def _conjuncts(bounds: list[Bound]) -> set[str]:
    def text(bound: Bound) -> str:
        is_equal = bound.most == 0 and Bound(bound.right, bound.left, 0) in bounds and EARLIER not in bound
        return " == ".join(sorted(bound[:2], key=_plainness)) if is_equal else str(bound)

    return set(map(text, bounds))


def _plainness(text: str) -> tuple[int, str]:
    return len(text), text
