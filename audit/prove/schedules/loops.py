"""Proves that two schedules do the same: parameterized equivalence checking (Kundu, Tatlock and Lerner, PLDI 2009).

1. Each loop of the match counts as one over the integers does.
2. The result computes no bound or condition that could be undefined where the match is not.
3. Each instance in the result is one of the match, and sees the same names.
4. No instance is run twice, and none is left out.
5. Two instances change their order only if they commute.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from itertools import combinations_with_replacement, product

import z3

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.solve import Point, Solver, at
from eqopt.audit.prove.logic.symbols import (
    FALSE,
    TRUE,
    Expr,
    Name,
    Range,
    Unmodelled,
    Value,
    both,
    either,
    equal,
    implies,
    needed,
    negate,
)
from eqopt.audit.prove.models.axioms import EARLIER_IN_BODY, primed_name
from eqopt.audit.prove.models.code import Code, Define, Loop, Substitute, Unknown, binders, defined, mentions, nested
from eqopt.audit.prove.schedules.carried import Chains
from eqopt.audit.prove.schedules.schedule import Schedule
from eqopt.audit.prove.schedules.sites import Event, Gap, Instance, Site, instance
from eqopt.audit.prove.schedules.witnesses import Cover
from eqopt.rules.language.syntax import Kind

WRAPS = "no induction variable of the match wraps"
REORDERED = "two instances change their order only if they commute"


def proofs(solver: Solver, match: Code, result: Code) -> Iterator[Proof]:
    """Not yet checked: one for the accumulators, if the rule regroups any, and one for all else."""
    loops = [each for each in nested(match) if isinstance(each, Loop)]
    varying = [name for loop in loops for name in (loop.induction.name, *binders(loop.carried), *defined(loop.body))]
    variables = {name.variable.get_id() for name in varying}
    solver.theory.factors = []
    solver.splits = [[each, negate(each)] for each in solver.theory.pivots if not each.num_args()]
    for loop in loops:
        lower, upper, step = (solver.plain(bound.term) for bound in loop.range.bounds)
        if variables.isdisjoint(solver.theory.variables_in(lower + upper + step)):
            solver.theory.factors += [step] * bool(solver.theory.variables_in(step))
            solver.splits.append([both(step > 0, lower < upper), both(step > 0, lower >= upper), step <= 0])
    uses_accumulators = bool(solver.theory.axioms & {"identities", "unflagged", "merged"})
    for regrouping in (True, False) if uses_accumulators else (False,):
        yield Proof(solver, match, result, regrouping)


def prove(solver: Solver, match: Code, result: Code) -> None:
    """Raises Gap, Unmodelled or Unknown unless the result may replace the match."""
    for proof in proofs(solver, match, result):
        regrouping = proof.chains.regrouping
        doubtful = proof.doubtful()
        try:
            (Proof(solver, match, result, regrouping, doubtful) if doubtful else proof).check()
        except (Gap, Unmodelled) as failure:
            # A loop that the result rebuilds is best shown wrong by one that wraps.
            if not doubtful or (isinstance(failure, Gap) and failure.obligation not in (WRAPS, REORDERED)):
                raise
            if wrapping := proof.wrapping():
                raise next(iter(wrapping.values())) from None
            proof.check()
        if regrouping and all(map(proof.chains.only_accumulates, proof.chains.chain_of.values())):
            break


class Proof:
    """The `irregular` ranges may wrap or never end. Their loops must stay, and then nothing may change its order."""

    def __init__(
        self, solver: Solver, match: Code, result: Code, regrouping: bool = False, irregular: Set[Range] = frozenset()
    ) -> None:
        self.solver, self.theory, self.result, self.irregular = solver, solver.theory, result, irregular
        self.chains = Chains(solver, regrouping)
        self.source = Schedule(self.theory, match, self.chains, irregular)
        self.source.flow.check_results(self.source.flow.results)
        self.target = Schedule(self.theory, result, self.chains, irregular, self.source)
        self.origins = {site.subject: site for site in self.source.sites if site.event is not Event.ENTER}
        self.entries = [site for site in self.source.sites if site.event is Event.ENTER]
        self.steps = [site for site in self.target.sites if site.event in (Event.RUN, Event.COMPUTE)]
        # Each site that may never return, with the condition on which that is so.
        known = {site: site.subject.known for site in self.steps if isinstance(site.subject, Unknown)}
        self.unknown = {site: TRUE if irregular else negate(flag) for site, flag in known.items()}
        self.unknown = {site: flag for site, flag in self.unknown.items() if not solver.entails(negate(flag))}
        self.splits = [each for each in nested(match) if isinstance(each, Unknown) and each.parts]

    def regularity(self) -> Iterator[tuple[Range, Expr, Expr, Instance]]:
        """For each range of the match: that a loop over it is entered, and that it counts as over the integers."""
        for entry in self.entries:
            range_, reached = entry.subject, instance(self.theory, entry, role=0)
            assert isinstance(range_, Range)
            premise = both(reached.exists, at(reached.point, arithmetic.is_defined(range_)))
            yield range_, premise, at(reached.point, arithmetic.is_regular(self.theory, range_)), reached

    def doubtful(self) -> set[Range]:
        """The ranges of the match that are not readily shown to be regular. Finding one that wraps takes longer."""
        return {
            range_
            for range_, premise, claim, reached in self.regularity()
            if not self.solver.refutes(both(premise, negate(claim)), [reached.point])
        }

    def wrapping(self) -> dict[Range, Gap]:
        """The ranges of the match that may not count as over the integers."""
        found = {}
        for range_, premise, claim, reached in self.regularity():
            try:
                self.require(WRAPS, premise, claim, reached)
            except Gap as gap:
                found[range_] = gap
        return found

    def check(self) -> None:
        self.check_form()
        for site in self.target.sites:
            self.check_step(site) if site in self.steps else self.check_safe(site)
        for one, other in combinations_with_replacement(self.steps, 2):
            if one.subject is other.subject:
                self.check_once(one, other)
        for first, second in product(self.steps, repeat=2):
            self.check_order(first, second)
        # This comes last, as it may give up and so hide a gap.
        for site in self.origins.values():
            if site.event is Event.RUN or site.subject in self.chains.carried_by:
                self.check_covered(site)

    def require(
        self, obligation: str, premise: Expr, claim: Expr, *instances: Instance, points: Sequence[Point] = ()
    ) -> None:
        if z3.is_true(self.solver.plain(claim)):
            return
        reached = [
            self.around(instance(self.theory, each.site, role=0))[0]
            for each in instances
            if each.site in self.target.sites
        ]
        points = [*(each.point for each in instances), *points]
        model = self.solver.model(both(premise, negate(claim)), points, reached)
        if model is not None:
            raise Gap(obligation, model, instances)

    def check_form(self) -> None:
        """What must hold whatever the bounds."""
        for code in self.splits:
            self.require(
                f"the parts of `{code.label}` change their order only if their effects are known", TRUE, code.known
            )
        for code in (each for each in self.origins if isinstance(each, Unknown) and not self.source.scopes[each]):
            if code.defines not in self.target.end.bindings:
                raise Gap(f"what `{code.label}` defines is in scope for later code", self.solver.model(TRUE))
            if code.is_last and self.result.statements[-1] is not code:
                raise Gap(f"`{code.label}` still ends its block", self.solver.model(TRUE))
        self.target.flow.check_results(self.source.flow.results)
        for range_ in self.irregular:
            counts = {sum(site.subject is range_ for site in side.sites) for side in (self.source, self.target)}
            if counts != {1} or not any(
                level.loop.range is range_ for site in self.unknown for level in site.place.levels
            ):
                raise Gap(WRAPS)
            ours, theirs = (_surroundings(side, range_) for side in (self.source, self.target))
            if not ours & theirs:
                raise Gap(WRAPS)
        for loop in (each for each in nested(self.result) if isinstance(each, Loop) and each.kind is Kind.LOCKSTEP):
            inside = list(nested(loop.body))
            bodies = [each for each in inside if not isinstance(each, Substitute | Define)]
            if len(bodies) != 1 or not isinstance(body := bodies[0], Unknown) or body.parts:
                raise Unmodelled("its `lockstep` holds more than one piece of unknown code")
            varying = [body.defines, *(name for each in inside if isinstance(each, Substitute) for name in each.values)]
            shared = negate(either(*(body.bounds_mention.get(name, FALSE) for name in varying)))
            self.require(f"the copies of each loop in `{body.label}` have one range", body.loops > 0, shared)

    # An instance of the match is known by the keys of the loops around it: the values of their induction variables.

    def point(self, site: Site, keys: Sequence[Expr]) -> Point:
        """Of the instance of a site of the match with these keys."""
        bindings, inductions = site.place.bindings, [level.loop.induction.name for level in site.place.levels]
        data = [name for name, binding in bindings.items() if name not in inductions and not binding.carried]
        point = tuple(
            (name.variable, self.source.version(name, keys[: bindings[name].term.num_args()])) for name in data
        )
        for name, level, key in zip(inductions, site.place.levels, keys, strict=True):
            range_ = level.loop.range
            point += (
                (
                    name.variable,
                    at(point, arithmetic.irregular_value(range_, key)) if range_ in self.irregular else key,
                ),
            )
        return point

    def keys(self, range_: Range, point: Point) -> tuple[Expr, Expr, Expr]:
        """The lower and upper bound and the step of a loop's key."""
        if range_ in self.irregular:
            return z3.IntVal(0), at(point, arithmetic.irregular_trips(self.theory, range_)), z3.IntVal(1)
        return at(point, range_.lower.term), at(point, range_.upper.term), at(point, range_.step.term)

    def exists(self, site: Site, keys: Sequence[Expr]) -> Expr:
        point = self.point(site, keys)
        return both(
            *(self.has(level.loop.range, point, key) for level, key in zip(site.place.levels, keys, strict=True))
        )

    def has(self, range_: Range, point: Point, key: Expr) -> Expr:
        lower, upper, step = self.keys(range_, point)
        return both(step > 0, lower <= key, key < upper, z3.simplify((key - lower) % step == 0))

    def values(self, step: Instance) -> list[Expr]:
        """The keys of the instance of the match that this one stands for."""
        return [step.key(name) for name in self.source.scopes[step.site.subject]]

    def precedes(
        self, one: Site, ours: Sequence[Expr], other: Site, theirs: Sequence[Expr], within: Expr = FALSE
    ) -> Expr:
        """In the match."""
        earlier = within if one is other else TRUE if one.order < other.order else FALSE
        shared = sum(a is b for a, b in zip(one.place.levels, other.place.levels, strict=False))
        for mine, yours in reversed(list(zip(ours[:shared], theirs[:shared], strict=True))):
            earlier = either(mine < yours, both(mine == yours, earlier))
        return earlier

    def assumed(self, now: Instance | None, values: dict[Name, Expr]) -> tuple[Expr, list[Point]]:
        """The match enters no loop with bad bounds, unless unknown code that is still to run never returns.

        That is stated for the first iteration of each loop, and for the one with these values.
        """
        facts, points = [], []
        for entry, given in product(self.entries, (values, {})):
            chosen: list[Expr] = []
            for level in entry.place.levels:
                around = self.point(entry, [*chosen, *[z3.IntVal(0)] * (len(entry.place.levels) - len(chosen))])
                chosen.append(given.get(level.loop.induction.name, self.keys(level.loop.range, around)[0]))
            if not given and values and not chosen:
                continue
            points.append(self.point(entry, chosen))
            excuses = []
            for site, may_stop in self.unknown.items():
                other = instance(self.theory, site, role=(entry, bool(given)))
                is_before = self.precedes(self.origins[site.subject], self.values(other), entry, chosen)
                if not z3.is_false(z3.simplify(is_before)):
                    is_due = TRUE if now is None else negate(other.precedes(now))
                    is_one = self.exists(self.origins[site.subject], self.values(other))
                    excuses.append(both(may_stop, other.exists, is_one, is_due, is_before))
            assert isinstance(entry.subject, Range)
            facts.append(
                implies(
                    self.exists(entry, chosen), either(at(points[-1], arithmetic.is_defined(entry.subject)), *excuses)
                )
            )
        return both(*facts), points

    def around(self, step: Instance) -> tuple[Expr, list[Point]]:
        """That the instance runs, and what the match then guarantees."""
        values = {name: step.key(name) for name in step.site.place.bindings if name.domain is not None}
        facts, points = self.theory.once((step.site, step.numbers, step.phase), lambda: self.assumed(step, values))
        return both(step.exists, facts), list(points)

    def check_safe(self, site: Site) -> None:
        step, subject = instance(self.theory, site, role=0), site.subject
        premise, points = self.around(step)
        self.require(
            "each bound and condition is in scope",
            premise,
            step(site.place.has(mentions(subject))),
            step,
            points=points,
        )
        assert isinstance(subject, Range | Value)
        safe = arithmetic.is_defined(subject) if isinstance(subject, Range) else negate(subject.bad)
        self.require(
            "each bound, step and condition is defined where it is computed",
            premise,
            at(step.point, safe),
            step,
            points=points,
        )
        if isinstance(subject, Range) and subject not in self.irregular:
            regular = at(step.point, arithmetic.is_regular(self.theory, subject))
            self.require(
                "no induction variable of the result wraps",
                both(premise, at(step.point, safe)),
                regular,
                step,
                points=points,
            )

    def check_step(self, site: Site) -> None:
        step, origin, bindings = instance(self.theory, site, role=0), self.origins[site.subject], site.place.bindings
        values, (premise, points) = self.values(step), self.around(step)
        points.append(expected := self.point(origin, values))
        uses = needed(mentions(site.subject))
        for name in self.source.scopes[site.subject]:
            if name not in bindings or (bindings[name].key is None) != (origin.place.bindings[name].key is None):
                model = self.solver.model(both(premise, uses[name]), [step.point, *points])
                raise Gap(f"`{name.label}` is in scope for {site}", model, (step,), is_definite=model is not None)
        self.require(
            f"the result runs {site} only where the match does",
            premise,
            self.exists(origin, values),
            step,
            points=points,
        )
        premise = both(premise, self.exists(origin, values))
        for name in (name for name in uses if name not in self.chains.chain_of):
            same = (
                FALSE
                if name not in bindings
                else both(step(bindings[name].usable), equal(step.value(name), at(expected, name.variable)))
            )
            self.require(
                f"{site} sees the same `{name.label}` as in the match",
                both(premise, uses[name]),
                same,
                step,
                points=points,
            )

    def pair(self, one: Site, other: Site) -> tuple[Instance, Instance]:
        return instance(self.theory, one, role=0), instance(self.theory, other, role=1)

    def check_once(self, one: Site, other: Site) -> None:
        first, second = self.pair(one, other)
        same = both(*map(equal, self.values(first), self.values(second)))
        numbers = (
            both(*(a == b for (_, a), (_, b) in zip(first.numbers, second.numbers, strict=True)))
            if one is other
            else FALSE
        )
        premise, points = self.around(first)
        self.require(
            f"no instance of {one} is run twice",
            both(premise, second.exists, same),
            numbers,
            first,
            second,
            points=points,
        )

    def check_covered(self, origin: Site) -> None:
        wanted = instance(self.theory, origin, role=0)
        values = {name: wanted.key(name) for name in self.source.scopes[origin.subject]}
        # Bounds matter to this instance only once it is reached, so no unknown code stands in their way.
        entered = [at(wanted.point, arithmetic.is_defined(level.loop.range)) for level in origin.place.levels]
        facts, points = self.assumed(None, values)
        sites = [site for site in self.steps if site.subject is origin.subject]
        Cover(self.solver, wanted, values, sites).check(both(wanted.exists, facts, *entered), points)

    def check_order(self, one: Site, other: Site) -> None:
        first, second = self.pair(one, other)
        is_stuck = self.irregular and isinstance(one.subject, Unknown)  # a pure value may wait for any loop
        commute = FALSE if is_stuck else self.solver.plain(self.commute(first, second))
        if z3.is_true(commute) or z3.is_false(z3.simplify(reversed_ := self.reversed(first, second))):
            return
        premise, points = self.around(first)
        self.require(REORDERED, both(premise, reversed_), commute, first, second, points=points)

    def reversed(self, first: Instance, second: Instance) -> Expr:
        """The match runs them in this order, and the result in the other."""
        one, other = self.origins[first.site.subject], self.origins[second.site.subject]
        ours, theirs = self.values(first), self.values(second)
        before = self.precedes(one, ours, other, theirs, first.phase < second.phase)
        return both(first.exists, second.exists, before, second.precedes(first))

    def commute(self, first: Instance, second: Instance) -> Expr:
        one, other = first.site, second.site
        conditions = [negate(b.reads.get(a.writes, FALSE)) for a, b in ((one, other), (other, one)) if a.writes]
        if one.writes is not None and one.writes is other.writes and not (one.may_regroup and other.may_regroup):
            conditions.append(FALSE)
        if isinstance(one.subject, Unknown):  # even a pure value may trap, and so cannot pass code that may not return
            conditions.append(one.subject.known)
            if isinstance(other.subject, Unknown):
                guards = [*self.promised(first, second), *self.promised(second, first)]
                conditions += [other.subject.known, either(*guards)]
        return both(*conditions)

    def promised(self, first: Instance, second: Instance) -> Iterator[Expr]:
        """What each `commute` says of the two, with the first in its first piece of code."""
        for answer, *pieces, when in self.theory.records.get("commute", []):
            steps = first, second
            for loops in product(
                *(_loops_around(code, step.site.subject) for code, step in zip(pieces, steps, strict=True))
            ):
                points = [self.point(self.origins[step.site.subject], self.values(step)) for step in steps]
                conditions = [answer]
                for step, point, around in zip(steps, points, loops, strict=True):
                    conditions += [self.is_within(loop, step, point) for loop in around]
                local = [set(defined(code)) for code in pieces]
                ours, theirs = (
                    mentions((step.site.subject, *(loop.range for loop in around), *also))
                    for step, around, also in zip(steps, loops, ([when], []), strict=True)
                )
                # The analysis takes a name that neither piece defines to have one value in both, and in the condition.
                shared = [name for name in ours.keys() & theirs.keys() if not any(name in names for names in local)]
                for name in shared:
                    used = both(ours[name], theirs[name])
                    is_fixed = name not in self.chains.chain_of or not (self.values(first) + self.values(second))
                    conditions.append(
                        implies(used, both(is_fixed, equal(*(at(point, name.variable) for point in points))))
                    )
                if when is not None:
                    conditions.append(self.meets(when, pieces, steps, points, local))
                yield both(*conditions)

    def is_within(self, loop: Loop, step: Instance, point: Point) -> Expr:
        """The instance is one that this loop of a guard's code runs."""
        if loop.induction.name not in self.source.scopes[step.site.subject]:
            return FALSE
        if any(
            level.loop.range is loop.range and level.loop.induction is loop.induction
            for level in self.origins[step.site.subject].place.levels
        ):
            return TRUE
        return self.has(loop.range, point, step.key(loop.induction.name))

    def meets(
        self,
        when: Value,
        pieces: list[Code],
        steps: tuple[Instance, Instance],
        points: list[Point],
        local: list[set[Name]],
    ) -> Expr:
        first, second = steps
        primed = [
            (primed_name(self.theory, name).variable, at(points[1], name.variable))
            for name in local[1]
            if name.domain is not None
        ]
        known = {primed_name(self.theory, name) for name in local[1]} | local[0]
        others = [name for name in when.mentions if name not in known]
        stray = [negate(when.mentions[name]) for name in others if name.label.endswith("'")]
        # `earlier_in_body` counts the steps of a loop's body.
        is_plain = first.site.subject is second.site.subject and all(
            len(code.statements) == 1
            and getattr(code.statements[0], "body", code).statements == (first.site.subject,)
            and isinstance(code.statements[0], Loop)
            for code in pieces
        )
        earlier = second.phase < first.phase if is_plain else self.theory.fresh("earlier", z3.BoolSort())
        holds = at((*points[0], *primed, (EARLIER_IN_BODY, earlier)), arithmetic.holds(when))
        return both(holds, *stray)


def _surroundings(side: Schedule, range_: Range) -> set[object]:
    """A loop that may not end must be entered just when it was, even if nothing runs in it.

    So it is, if both sides run the same code in each of its iterations, or have nothing but the same loops around it.
    """
    (entry,) = (site.place for site in side.sites if site.subject is range_)
    found: set[object] = {
        site.subject
        for site in side.sites
        if site.event is Event.RUN and site.place.depth == entry.depth + 1
        if site.place.levels and site.place.levels[-1].loop.range is range_
    }
    around = tuple(level.loop.range for level in entry.levels)
    return found | {around} if entry.depth == len(around) and all(isinstance(r, Range) for r in around) else found


def _loops_around(code: Code, subject: object) -> Iterator[tuple[Loop, ...]]:
    """For each place at which the unknown code stands in this code, and not under a condition."""
    for statement in code.statements:
        if isinstance(statement, Loop):
            yield from ((statement, *inner) for inner in _loops_around(statement.body, subject))
        elif statement is subject or subject in getattr(statement, "parts", ()):
            yield ()
