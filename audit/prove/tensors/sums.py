"""Elements as polynomials with sums over loops, for rules that regroup products.

Two polynomials are equal if their monomials pair off, each pair by a bijection of its loops. That uses only the laws
of a commutative ring, so it holds for integers of any width, and for floats as far as they count as real numbers.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations, product
from typing import NamedTuple

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.elements import Element, flags_of, has_flag
from eqopt.audit.prove.tensors.logic import Condition, Number, Point, both, either, equal, implies, negate
from eqopt.audit.prove.tensors.values import Value
from eqopt.audit.prove.tensors.world import World

REALS = "reals"
OPERATIONS = {
    **{f"arith.{name}i": ("integers", name) for name in ("add", "sub", "mul")},
    **{f"arith.{name}f": (REALS, name) for name in ("add", "sub", "mul")},
    "arith.ori": ("bits", "add"),
    "arith.andi": ("bits", "mul"),
}
MOST_MONOMIALS, MOST_FACTORS, MOST_LOOPS = 5, 4, 3  # every pairing of them is written out


class Monomial(NamedTuple):
    """A product, summed over loops."""

    sign: int  # 0 if only its poison counts
    loops: Point
    extents: Point
    factors: tuple[Element, ...]

    def at(self, point: Point) -> Monomial:
        pairs = list(zip(self.loops, point, strict=True))
        factors = [Element(*[logic.replaced(part, pairs) for part in each[:2]]) for each in self.factors]
        return self._replace(loops=point, factors=tuple(factors))

    @property
    def is_poison(self) -> Condition:
        """In the iteration that its loops stand for."""
        return both(logic.inside(self.loops, self.extents), either(*[each.poison for each in self.factors]))


class Polynomial(NamedTuple):
    """It always has a monomial with no loops, so a factor's poison shows even beside an empty sum."""

    algebra: str
    monomials: tuple[Monomial, ...]
    may_regroup: Condition = True  # its flags allow any grouping
    is_harmless: Condition = True  # no flag makes poison of a grouping


def polynomial(element: Element, algebra: str) -> Polynomial:
    found: Polynomial | None = element.expand() if element.expand else None
    is_kept = found is not None and found.algebra == algebra
    return found if found and is_kept else Polynomial(algebra, (Monomial(1, (), (), (Element(*element[:2]),)),))


def _special(flag: str, value: Number) -> Condition:
    return logic.whether(f"breaks {flag}", value)


def combined(world: World, op: Value, operands: Sequence[Element]) -> Polynomial:
    algebra, name = OPERATIONS[op.head]
    left, right = (polynomial(each, algebra) for each in operands)
    if name == "mul":
        others = [each.at(world.point(len(each.loops))) for each in right.monomials]
        monomials = [
            Monomial(a.sign * b.sign, a.loops + b.loops, a.extents + b.extents, a.factors + b.factors)
            for a, b in product(left.monomials, others)
        ]
    else:
        sign = 1 if name == "add" else -1
        monomials = [*left.monomials, *[each._replace(sign=sign * each.sign) for each in right.monomials]]
    if algebra != REALS:
        may_regroup, is_harmless = True, both(*[negate(has_flag(op, flag)) for flag in flags_of(op.head)])
    else:
        may_regroup, is_harmless = bool(world.fast_math) or has_flag(op, "reassoc"), True

        # No NaN or infinity arises over the reals, but one that is given must not meet a flag that it did not before.
        def promised(factor: Element) -> Element:
            broken = [both(has_flag(op, flag), _special(flag, factor.value)) for flag in ("nnan", "ninf")]
            return factor if world.fast_math else Element(factor.value, either(factor.poison, *broken))

        monomials = [each._replace(factors=tuple(map(promised, each.factors))) for each in monomials]
    return Polynomial(
        algebra,
        tuple(monomials),
        both(left.may_regroup, right.may_regroup, may_regroup),
        both(left.is_harmless, right.is_harmless, is_harmless),
    )


def accumulated(step: Element, before: Element, start: Element, loops: Point, extents: Point) -> Polynomial | None:
    """The result of a fold, if its step adds to `before` something that does not depend on it."""
    found: Polynomial | None = step.expand() if step.expand else None
    if found is None:
        return None

    def depends(monomial: Monomial) -> bool:
        parts = [part for factor in monomial.factors for part in factor[:2]]
        pairs = [(before.value, start.value), (before.poison, False)]
        return any(equal(part, logic.replaced(part, pairs)) is not True for part in parts)

    carried = [each for each in found.monomials if depends(each)]
    if len(carried) != 1 or (carried[0].sign, carried[0].loops, len(carried[0].factors)) != (1, (), 1):
        return None
    if equal((kept := carried[0].factors[0]).value, before.value) is not True:
        return None
    first = polynomial(start, found.algebra)

    def passed(factor: Element) -> Element:
        pairs = [(before.value, factor.value), (before.poison, factor.poison)]
        return Element(factor.value, logic.replaced(kept.poison, pairs))

    added = [each for each in found.monomials if each is not carried[0]]
    if equal(kept.poison, before.poison) is not True:
        added += [each._replace(sign=0, factors=tuple(map(passed, each.factors))) for each in first.monomials]
    return Polynomial(
        found.algebra,
        (
            *first.monomials,
            *[each._replace(loops=loops + each.loops, extents=extents + each.extents) for each in added],
        ),
        both(first.may_regroup, found.may_regroup),
        both(first.is_harmless, found.is_harmless),
    )


def regrouped(world: World, before: Element, after: Element, zero: Number) -> tuple[Condition, str]:
    """A condition whose validity shows that `after` refines `before`, and the algebra in which."""
    found = next((made for each in (before, after) if each.expand and (made := each.expand())), None)
    if found is None:
        return False, ""
    ours, theirs = (polynomial(each, found.algebra) for each in (before, after))
    sides = [[each for each in side.monomials if each.sign] for side in (ours, theirs)]
    every = ours.monomials + theirs.monomials
    if max(map(len, sides)) > MOST_MONOMIALS or any(
        len(x.factors) > MOST_FACTORS or x.loops[MOST_LOOPS:] for x in every
    ):
        return False, ""
    if found.algebra == REALS and not any(each.loops for each in every):  # a lone op needs more than `reassoc`
        return False, ""
    world.fact(both(*[negate(_special(flag, zero)) for flag in ("nnan", "ninf")]))
    poison = [_is_covered(each.at(world.point(len(each.loops))), ours.monomials) for each in theirs.monomials]
    return both(
        ours.may_regroup, theirs.is_harmless, *poison, _pair_off(world, sides[0], sides[1], zero)
    ), found.algebra


def _is_covered(monomial: Monomial, others: Sequence[Monomial]) -> Condition:
    """If it is poison, so is one of the others, in an iteration made of its own indices and zeros."""
    points = [(other, point) for other in others for point in product((*monomial.loops, 0), repeat=len(other.loops))]
    return implies(monomial.is_poison, either(*[other.at(point).is_poison for other, point in points]))


def _pair_off(world: World, ours: list[Monomial], theirs: list[Monomial], zero: Number) -> Condition:
    """Each alternative has indices of its own, so that it must hold at all of them."""

    def vanishes(monomial: Monomial) -> Condition:
        at = monomial.at(world.point(len(monomial.loops)))
        return implies(logic.inside(at.loops, at.extents), either(*[equal(each.value, zero) for each in at.factors]))

    def agree(a: Monomial, b: Monomial, order: Sequence[int]) -> Condition:
        a = a.at(world.point(len(a.loops)))
        values = [[each.value for each in side.factors] for side in (a, b.at(tuple(a.loops[k] for k in order)))]
        is_same = either(*[logic.all_equal(values[0], each) for each in permutations(values[1])])
        fits = logic.all_equal([a.extents[k] for k in order], b.extents)
        return both(fits, implies(logic.inside(a.loops, a.extents), is_same))

    def paired(a: Monomial, b: Monomial) -> Condition:
        is_alike = (a.sign, len(a.loops), len(a.factors)) == (b.sign, len(b.loops), len(b.factors))
        return is_alike and either(*[agree(a, b, order) for order in permutations(range(len(a.loops)))])

    pairs = [[paired(a, b) for b in theirs] for a in ours]
    gone = [list(map(vanishes, side)) for side in (ours, theirs)]

    def rest(k: int, left: frozenset[int]) -> Condition:
        if k == len(ours):
            return both(*[gone[1][j] for j in sorted(left)])
        ways = [both(pairs[k][j], rest(k + 1, left - {j})) for j in sorted(left) if pairs[k][j] is not False]
        return either(*ways, both(gone[0][k], rest(k + 1, left)))

    return rest(0, frozenset(range(len(theirs))))
