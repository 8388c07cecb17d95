"""The terms in which a `commute` guard may speak of two instances: distances, blocks, wavefronts and offsets."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import z3

from eqopt.audit.prove.infer.relations import EARLIER, Difference
from eqopt.audit.prove.infer.spelling import Spelling, literal
from eqopt.audit.prove.logic.solve import Point, at
from eqopt.audit.prove.logic.symbols import INDEX, Expr, Unmodelled, Value, equal, pick
from eqopt.audit.prove.models.code import Loop
from eqopt.audit.prove.schedules.loops import Proof
from eqopt.audit.prove.schedules.sites import Instance
from eqopt.rules.language.syntax import Kind

MOST_SLOPE = 8  # of a wavefront; also the greatest number by which remainders are taken


class _Term(NamedTuple):
    text: str
    value: Expr

    @property
    def atom(self) -> str:
        return f"({self.text})" if " - " in self.text or " + " in self.text else self.text


class _Counter:
    """One loop around one of the instances."""

    def __init__(self, proof: Proof, spelling: Spelling, loop: Loop, point: Point, prime: str) -> None:
        self.spelling, self.range, self.point = spelling, loop.range, point
        self.is_index = proof.solver.entails(equal(loop.induction.type, INDEX))
        self.in_ones = literal(loop.range.step) == 1 or proof.solver.entails(equal(loop.range.step.term, 1))
        self.own = _Term(spelling.term(loop.induction) + prime, at(point, loop.induction.term))
        self.is_fixed = not any(
            name.domain is not None and not proof.solver.entails(z3.Not(occurs))
            for bound in loop.range.bounds
            for name, occurs in bound.mentions.items()
        )

    def indexed(self, term: _Term) -> _Term:
        """Arithmetic on an index does not wrap."""
        return term if self.is_index or term.text.lstrip("-").isdigit() else _Term(f"as_index({term.text})", term.value)

    def bound(self, value: Value) -> _Term:
        if not self.is_fixed:  # the second instance's has no name
            raise Unmodelled("the range varies")
        return self.indexed(_Term(self.spelling.term(value), at(self.point, value.term)))

    def number(self) -> _Term:
        """Of the iteration."""
        own, lower = self.indexed(self.own), self.bound(self.range.lower)
        if self.in_ones:
            return own if lower.text == "0" else _Term(f"{own.text} - {lower.text}", own.value - lower.value)
        step = at(self.point, self.range.step.term)
        return _Term(f"position({self.spelling.term(self.range)}, {self.own.text})", (own.value - lower.value) / step)


class Distances:
    """`counts` are the rule's numbers, by their text. Without any, only directions are told apart."""

    def __init__(
        self, proof: Proof, spelling: Spelling, first: Instance, second: Instance, counts: Mapping[str, int]
    ) -> None:
        self.terms: dict[str, Expr] = {}
        self.directions: list[Difference] = []
        self.differences: list[Difference] = []  # the most wanted last
        sides = []
        for step, prime in ((first, ""), (second, "'")):
            origin = proof.origins[step.site.subject]
            point, counters = proof.point(origin, proof.values(step)), []
            for level in origin.place.levels:
                with suppress(Unmodelled):
                    counters.append(_Counter(proof, spelling, level.loop, point, prime))
            sides.append(counters)
        levels, zero = list(zip(*sides, strict=False)), _Term("0", z3.IntVal(0))
        aligned = [self.aligned(*level) for level in levels]
        for (ours, theirs), pair in zip(levels, aligned, strict=True):
            self.directions.append(self.noted(*((ours.own, theirs.own) if ours.range is theirs.range else pair)))
        in_lockstep = any(level.loop.kind is Kind.LOCKSTEP for site in proof.steps for level in site.place.levels)
        if in_lockstep and first.site.subject is second.site.subject and len(levels) == 1:
            self.directions.append(self.noted(_Term(EARLIER, pick(second.phase < first.phase, 1, 0)), zero))
        if not counts:
            return
        for counter in (each for side in sides for each in side):
            with suppress(Unmodelled):
                self.add(counter.number(), zero)
                for size in (n for text, n in counts.items() if text.isdigit() and 1 < n <= MOST_SLOPE):
                    number = counter.number()
                    self.add(_Term(f"{number.atom} % {size}", number.value % size), zero)
                if counter.in_ones:
                    self.add(counter.bound(counter.range.upper), counter.indexed(counter.own))
        slopes = sorted({1, *(n for text, n in counts.items() if text.isdigit() and n <= MOST_SLOPE)}, reverse=True)
        for rows, columns in pairwise(aligned):
            for slope in slopes:
                self.add(*(_wavefront(*pair, slope) for pair in zip(rows, columns, strict=True)))
        for both, (ours, theirs) in zip(levels, aligned, strict=True):
            sizes = [(text, size) for text, size in counts.items() if size > 1]
            with suppress(Unmodelled):
                for text, size in sizes:
                    self.add(*(_Term(f"{n.atom} / {text}", n.value / size) for n in [c.number() for c in both]))
            self.add(*(each.indexed(each.own) for each in both))
            self.add(ours, theirs)
            for text, size in (each for each in sizes if not each[0].isdigit()):
                self.add(theirs, _Term(f"{ours.text} + {text}", ours.value + size))
        self.differences.sort(key=lambda each: " / " not in each[0])

    def aligned(self, ours: _Counter, theirs: _Counter) -> tuple[_Term, _Term]:
        """Two terms whose difference is a number of iterations, if that can be written."""
        if not (ours.in_ones and theirs.in_ones and ours.range.lower.term.eq(theirs.range.lower.term)):
            with suppress(Unmodelled):
                return ours.number(), theirs.number()
        return ours.indexed(ours.own), theirs.indexed(theirs.own)

    def noted(self, left: _Term, right: _Term) -> Difference:
        self.terms |= dict([left, right])
        return left.text, right.text

    def add(self, left: _Term, right: _Term) -> None:
        if (difference := self.noted(left, right)) not in self.differences:
            self.differences.append(difference)


def _wavefront(row: _Term, column: _Term, slope: int) -> _Term:
    scaled = row.text if slope == 1 else f"{slope} * {row.atom}"
    return _Term(f"{scaled} + {column.text}", slope * row.value + column.value)
