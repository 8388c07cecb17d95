"""Division by an unknown, as a quotient and a remainder, with instances of two theorems that Z3 is slow to find."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, permutations

import z3

from eqopt.audit.semantics.smt.terms import Expr


@dataclass(frozen=True, eq=False)
class Division:
    """Four numbers, of which nothing is claimed unless `holds`."""

    dividend: Expr
    divisor: Expr
    quotient: Expr
    rest: Expr

    @cached_property
    def _key(self) -> tuple[int, ...]:
        return tuple(each.get_id() for each in (self.dividend, self.divisor, self.quotient, self.rest))

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Division) and self._key == other._key

    @cached_property
    def holds(self) -> Expr:
        return z3.And(
            self.dividend == self.quotient * self.divisor + self.rest, self.rest >= 0, self.rest < self.divisor
        )


@lru_cache(4096)
def is_unique(a: Division, b: Division) -> Expr:
    alike = z3.And(a.holds, b.holds, a.dividend == b.dividend, a.divisor == b.divisor)
    return z3.Implies(alike, z3.And(a.quotient == b.quotient, a.rest == b.rest))


@lru_cache(4096)
def in_one_step(first: Division, second: Division) -> tuple[Division, Division]:
    """Where the second divides the first's quotient: the division by the product, and that of its remainder."""
    rest = second.rest * first.divisor + first.rest
    whole = Division(first.dividend, second.divisor * first.divisor, second.quotient, rest)
    return whole, Division(rest, first.divisor, second.rest, first.rest)


def theorems(divisions: Sequence[Division]) -> Iterator[Expr]:
    derived: list[Division] = []
    for first, second in permutations(divisions, 2):
        if second.dividend.eq(first.quotient):
            derived += (made := in_one_step(first, second))
            yield z3.Implies(z3.And(first.holds, second.holds), z3.And(*(each.holds for each in made)))
    yield from (is_unique(a, b) for a, b in combinations([*divisions, *derived], 2))
