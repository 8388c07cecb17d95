"""Shows that the result leaves no instance of the match out, by saying in which iteration it runs each.

Z3 is poor at "for all, there is". So this takes an instance that is not covered yet, guesses a formula for the
iteration that runs it, and goes on until the guesses cover all. A wrong guess costs time, and proves nothing.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, permutations, tee

import z3

from eqopt.audit.prove.logic.linearize import Unknown
from eqopt.audit.prove.logic.solve import Point, Solver, at
from eqopt.audit.prove.logic.symbols import Expr, Name, both, either, lifted, negate
from eqopt.audit.prove.schedules.sites import Gap, Instance, Site, instance

MOST_GUESSES = 12


@dataclass
class Cover:
    solver: Solver
    wanted: Instance
    values: dict[Name, Expr]  # of its induction variables
    sites: Sequence[Site]

    def check(self, premise: Expr, points: list[Point]) -> None:
        guesses = [each for site in self.sites if (each := self.by_names(site))]
        for _ in range(MOST_GUESSES):
            question = both(premise, negate(either(*map(self.runs_it, guesses))))
            model = self.solver.model(question, [self.wanted.point, *points, *(each.point for each in guesses)])
            if model is None:
                return
            found, again = tee(each for site in self.sites for each in self.guesses(site, [], model))
            right = (each for each in found if z3.is_true(model.eval(self.runs_it(each), True)))
            if (guess := next(chain(right, (each for each in again if self.breaks_facts(each, model))), None)) is None:
                self.refute(model)
                break
            guesses.append(guess)
        raise Unknown

    def by_names(self, site: Site) -> Instance | None:
        """The plain guess where each loop counts in ones under a name of the match."""
        numbers: Point = ()
        for level in site.place.levels:
            lower, _, step = (self.solver.plain(at(numbers, lifted(each))) for each in level.range)
            if (name := getattr(level.loop.induction, "name", None)) not in self.values or not step.eq(lifted(1)):
                return None
            numbers += ((level.number, self.values[name] - lower),)
        return instance(self.solver.theory, site, [number for _, number in numbers]) if numbers else None

    def runs_it(self, guess: Instance) -> Expr:
        same = [guess.key(name) == value for name, value in self.values.items()]
        return both(guess(guess.site.place.domain), *same)

    def breaks_facts(self, guess: Instance, model: Expr) -> bool:
        """The model is no real case, as it breaks a fact that has not been stated for this iteration yet."""
        facts = self.solver.stated(self.solver.plain(self.runs_it(guess)), [guess.point])
        return not z3.is_true(model.eval(both(*facts), True))

    def refute(self, model: Expr) -> None:
        """Raises Gap if, with the bounds of the model, no iteration at all runs the instance."""
        solver = z3.Solver()
        solver.set(rlimit=3_000_000, timeout=10_000, ctrl_c=False)  # it counts too few steps on products
        solver.add(either(*(model.eval(self.runs_it(instance(self.solver.theory, site))) for site in self.sites)))
        if solver.check() == z3.unsat:
            raise Gap(f"no instance of {self.wanted.site} is left out", model, (self.wanted,))

    def guesses(self, site: Site, numbers: list[Expr], model: Expr) -> Iterator[Instance]:
        """Those that run in the model, given the numbers of the outer loops."""
        levels = site.place.levels
        if len(numbers) == len(levels):
            yield instance(self.solver.theory, site, numbers)
            return
        level, tried = levels[len(numbers)], set()
        outer = tuple(zip([each.number for each in levels], numbers, strict=False))
        lower, upper, step = (at(outer, lifted(each)) for each in level.range)
        for number in self.formulas(site, numbers, model):
            value = model.eval(number, True).as_long()
            if value not in tried and value >= 0 and z3.is_true(model.eval(lower + value * step < upper, True)):
                tried.add(value)
                yield from self.guesses(site, [*numbers, number], model)

    def formulas(self, site: Site, numbers: list[Expr], model: Expr) -> Iterator[Expr]:
        """For the next loop. Each finds it as a digit of an iteration number of the match, as long division would."""
        wanted, levels = self.wanted, site.place.levels

        def position(name: Name, number: int, at_end: bool, *further: Expr) -> Expr:
            chosen = [*numbers, z3.IntVal(number), *further]
            for inner in levels[len(chosen) :]:
                outer = tuple(zip([each.number for each in levels], chosen, strict=False))
                chosen.append(at(outer, lifted(inner.last)) if at_end else z3.IntVal(0))
            (level,) = (each for each in wanted.site.place.levels if each.loop.induction.name is name)
            lower, _, step = (wanted(lifted(each)) for each in level.range)
            return (instance(self.solver.theory, site, chosen).key(name) - lower) / step

        counts = [wanted(level.number) for level in wanted.site.place.levels]
        if len(levels) == len(counts):
            yield counts[len(numbers)]
        if len(levels) < len(counts):
            for (_, outer), (level, inner) in pairwise(zip(wanted.site.place.levels, counts, strict=True)):
                yield outer * z3.simplify(wanted(level.last) + 1) + inner
        for at_end in (False, True):
            for name, count in zip(self.values, counts, strict=True):
                start = position(name, 0, at_end)
                if slope := model.eval(position(name, 1, at_end) - start, True).as_long():
                    yield z3.simplify((count - start) / slope)
        # A skewed loop: the next one further in is fixed by another name, and this one makes up for it.
        for (name, count), (other, its_count) in permutations(zip(self.values, counts, strict=True), 2):
            if len(numbers) + 1 < len(levels):
                inner = its_count - position(other, 0, False)
                yield z3.simplify(count - position(name, 0, False, inner))
        yield z3.IntVal(0)
        yield at(tuple(zip([each.number for each in levels], numbers, strict=False)), lifted(levels[len(numbers)].last))
