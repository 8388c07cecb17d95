"""Makes the model of a gap small, and plain enough to be written as a program."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import z3

from eqopt.audit.prove.logic.linearize import Unknown
from eqopt.audit.prove.logic.solve import Point, Solver, at
from eqopt.audit.prove.logic.symbols import INDEX, TRUE, Expr, Name, Value, both, either, negate, pick
from eqopt.audit.prove.models.code import Code, Loop, nested
from eqopt.audit.prove.models.code import Unknown as UnknownCode
from eqopt.audit.prove.schedules.sites import Gap

MOST_PROBES = 16  # for a smaller size
BYTE_RANGES = (0, 127), (-128, 0), (-128, 127), (120, 127)
Wish = list[Expr]  # alternatives, the best first


class Recorder(Solver):
    """Remembers which question each model answers, so that it can be asked again."""

    def __init__(self, *arguments: Expr) -> None:
        self.answered: list[tuple[Expr, Expr, list[Point]]] = []
        super().__init__(*arguments)

    def model(self, question: Expr, points: Iterable[Point] = (), requisites: Sequence[Expr] = ()) -> Expr:
        points = list(points)
        if (found := super().model(question, points, requisites)) is not None:
            self.answered.append((found, question, points))
        return found


def base(value: Value, one: Name | None = None) -> Expr:
    """The value where each name that it may use is 0, except that this one is 1."""
    return at(tuple((name.variable, z3.IntVal(int(name is one))) for name in value.mentions), value.term)


def slopes(value: Value) -> dict[Name, Expr]:
    return {name: base(value, name) - base(value) for name in value.mentions if name.domain is not None}


def _is_linear(value: Value) -> Expr:
    """It adds or subtracts the induction variables that it mentions, and uses no other name."""
    term, conditions = base(value), [negate(occurs) for name, occurs in value.mentions.items() if name.domain is None]
    for name, slope in slopes(value).items():
        term += pick(slope == 1, name.variable, pick(slope == -1, -name.variable, 0))
        conditions.append(pick(value.mentions[name], either(slope == 1, slope == -1), slope == 0))
    return both(value.term == term, *conditions)


def loops_of(match: Code) -> list[Loop]:
    return [each for each in nested(match) if isinstance(each, Loop)]


def wishes(match: Code, of_bodies: bool = True) -> list[Wish]:
    """What makes a program easy to write and to read. The first of each speaks of no iteration."""
    found: list[Wish] = []
    for range_ in (loop.range for loop in loops_of(match)):
        for bound in range_.bounds:
            found.append([negate(either(*bound.mentions.values())), _is_linear(bound)])
        type_, step = range_.lower.type, base(range_.step)
        found.append([type_ == each for each in (INDEX, 8, 16, 32, 64)] + [type_ <= 128])
        # With an odd step, a loop that wraps still ends.
        found += [[step == 1, step == 3, step == 2, both(step >= 0, step <= 64)], [negate(range_.unsigned)]]
    for code in (each for each in nested(match) if of_bodies and isinstance(each, UnknownCode)):
        found += [[code.known], [code.loops == 0, code.loops == 1]]
    for range_ in (loop.range for loop in loops_of(match)):
        lower, upper, step = map(base, range_.bounds)
        zeros = tuple((name.variable, z3.IntVal(0)) for bound in range_.bounds for name in bound.mentions)
        found.append([negate(at(zeros, either(*(bound.bad for bound in range_.bounds))))])
        found.append([upper - lower > step, upper > lower, upper == lower])
        found.append([lower == 0, both(lower >= 0, lower <= 8), both(lower >= -200, lower <= 200)])
    return found


def plainest(solver: Solver, match: Code) -> Expr:
    """Each wish for a loop that the rule leaves open. Under these a proof is linear, and so quick."""
    slanted = _slanted(match) if "coefficient" in solver.theory.records else TRUE  # such a rule passes over rectangles
    firsts = [first for first, *_ in wishes(match, of_bodies=False)]
    return both(*(each for each in (slanted, *firsts) if not solver.entails(negate(both(slanted, each)))))


def _slanted(match: Code) -> Expr:
    """An upper bound grows with the induction variable of a loop around it."""
    uppers = [loop.range.upper for loop in loops_of(match)]
    found = (both(upper.mentions[name], slope == 1) for upper in uppers for name, slope in slopes(upper).items())
    return next(found, TRUE)


def _size(match: Code) -> Expr:
    spans = [base(loop.range.upper) - base(loop.range.lower) for loop in loops_of(match)]
    return z3.Sum([z3.IntVal(0), *(pick(span >= 0, span, -span) for span in spans)])


def models(solver: Solver, match: Code, gap: Gap, least_trips: int = 0) -> Iterator[Expr]:
    """The smallest first. It need not show the gap, if the question only said what was not yet known to be right."""
    asked = [each[1:] for each in getattr(solver, "answered", ()) if each[0] is gap.model]
    question, points = asked[0] if asked else (TRUE, [])
    ranges = [loop.range for loop in loops_of(match)]
    roomy = [base(each.upper) - base(each.lower) >= least_trips * base(each.step) for each in ranges if least_trips]
    pinned = [number == gap.model.eval(number, True) for each in gap.instances for _, number in each.numbers]
    for more in ([], pinned)[: 1 + bool(asked and pinned)]:
        with suppress(Unknown):
            search = _Search(solver, both(question, *more, *roomy), points, None if roomy or not asked else gap.model)
            if search.model is not None:
                search.grant(wishes(match))
                search.minimize(_size(match))
                yield search.model
    if gap.model is not None and not least_trips:
        yield gap.model
    # The prover takes a sum that wraps for any number, so its model may not be one in which a real sum goes wrong.
    if gap.model is not None and any(gap.model.eval(each.lower.type, True).as_long() for each in ranges):
        for lower, upper in BYTE_RANGES:
            ends = [both(r.lower.type == 8, base(r.lower) == lower, base(r.upper) == upper) for r in ranges]
            with suppress(Unknown):
                if (search := _Search(solver, TRUE, [], None)).model is not None:
                    search.grant([*([each] for each in ends), *wishes(match)])
                    yield search.model


class _Search:
    def __init__(self, solver: Solver, question: Expr, points: list[Point], model: Expr) -> None:
        self.solver, self.question, self.points = solver, question, points
        self.model = solver.model(question, points) if model is None else model
        self.patience = 2  # questions that may go unanswered

    def holds(self, condition: Expr) -> bool:
        """Whether it can hold too. If so it does from now on."""
        condition = both(*(at(point, condition) for point in [(), *self.points]))
        if not z3.is_true(self.model.eval(self.solver.plain(condition))):
            try:
                found = self.solver.model(both(self.question, condition), self.points) if self.patience else None
            except Unknown:
                found, self.patience = None, self.patience - 1
            if found is None:
                return False
            self.model = found
        self.question = both(self.question, condition)
        return True

    def grant(self, wanted: Sequence[Wish]) -> None:
        if len(wanted) == 1:
            any(map(self.holds, wanted[0]))
        elif wanted and not self.holds(both(*(wish[0] for wish in wanted))):
            self.grant(wanted[: len(wanted) // 2])
            self.grant(wanted[len(wanted) // 2 :])

    def minimize(self, size: Expr) -> None:
        least = 0
        for probe in range(MOST_PROBES):
            if least >= (most := self.model.eval(size, True).as_long()):
                return
            # Z3 often finds the least size as soon as it is near it.
            middle = math.isqrt((least + 1) * most) if most > 4 * least + 4 else (least + most) // 2
            bound = most - 1 if probe % 3 == 0 else middle
            if not self.holds(size <= bound):
                least = bound + 1
