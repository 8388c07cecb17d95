"""Reductions that are left uninterpreted, so that their length does not matter.

Two of them agree if they start alike and each step does. That is an induction, and the solver is given its instances.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product

import z3

from eqopt.audit.semantics.engine import Datum, Number, Point
from eqopt.audit.semantics.layout import lanes
from eqopt.audit.semantics.smt.data import WORD, Domain
from eqopt.audit.semantics.smt.formulas import below
from eqopt.audit.semantics.smt.terms import FALSE, Expr, Term, both, either, negate, refines, truth
from eqopt.frontend.ir.types import Type


class Fold:
    def __init__(
        self,
        domain: Domain,
        counts: Point,
        start: Sequence[Datum],
        step: Callable[[Point, Sequence[Datum]], Sequence[Datum]],
        types: Sequence[Type],
    ) -> None:
        self._domain, self._step, self._rank, self.types = domain, step, len(counts), list(types)
        self._loops = [k for k, count in enumerate(counts) if not (isinstance(count, int) and count == 1)]
        self.counts: list[Number] = [counts[k] for k in self._loops]
        self.start, self.results = self.terms(start), self.anything()

    def anything(self) -> list[Datum]:
        def scalars(type_: Type) -> list[Term]:
            return [Term(z3.FreshConst(self._domain.sort(type_)), z3.FreshBool()) for _ in range(lanes(type_) or 1)]

        return [self._domain.pack(scalars(type_), type_) for type_ in self.types]

    def terms(self, data: Sequence[Datum]) -> list[Term]:
        return [
            term for datum, type_ in zip(data, self.types, strict=True) for term in self._domain.terms(datum, type_)
        ]

    def step(self, turn: Point, carried: Sequence[Datum]) -> list[Term]:
        loops = dict(zip(self._loops, turn, strict=True))
        return self.terms(self._step([loops.get(k, 0) for k in range(self._rank)], carried))


def _among(folds: Sequence[Fold], terms: Iterable[Term]) -> list[Fold]:
    """Those whose results the terms mention."""
    seen: set[int] = set()
    pending = [part for term in terms for part in term]
    while pending:
        if (expr := pending.pop()).get_id() not in seen:
            seen.add(expr.get_id())
            pending += expr.children()
    return [fold for fold in folds if any(part.get_id() in seen for term in fold.terms(fold.results) for part in term)]


def inductions(olds: Sequence[Fold], news: Sequence[Fold]) -> Iterator[Expr]:
    """Facts that hold for some value of their new variables. A step that is worked out may add folds to the lists."""
    pending, done = list(product(olds, news)), set()
    while pending:
        old, new = pair = pending.pop()
        same_counts = both(*(truth(a == b) for a, b in zip(old.counts, new.counts, strict=False)))
        if pair in done or old.types != new.types or len(old.counts) != len(new.counts) or same_counts is FALSE:
            continue
        done.add(pair)
        # The step where the two part, if there is one. Ops are monotone in poison, so one accumulator serves both.
        turn, carried = [z3.FreshConst(WORD) for _ in old.counts], old.anything()
        before, after = old.step(turn, carried), new.step(turn, carried)
        steps_agree = either(negate(both(*map(below, turn, old.counts))), both(*map(refines, before, after)))
        premise = both(same_counts, *map(refines, old.start, new.start), steps_agree)
        yield either(negate(premise), both(*map(refines, old.terms(old.results), new.terms(new.results))))
        pending += product(_among(olds, before), _among(news, after))
