"""Searches among programs: for one that a rule gets wrong, as written or with a guard switched off."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count

from eqopt.audit.fuzz.shrink import anonymous_text
from eqopt.audit.judge.supply import Program, Supply
from eqopt.audit.judge.trials import FAILS, Bench, Request, Trial, forcing
from eqopt.audit.results import BUILT_IN_MATCHES, USER_MATCHES, RuleVerdict, Witness
from eqopt.frontend.ir.ops import Op
from eqopt.rules.language.syntax import Rule

ROUNDING_NOTE = "where flags let floats vary, only inputs on which rounding cannot show were compared"
TRIES_PER_MATCH = 10
LEAST_TRIES = 400
ALONE = 150  # programs; if the rule fires on none of them, the other rules may prepare its way
SELDOM = 5  # programs; until the rule has fired on these, the search also mutates those that its guards stop
PATIENCE = 60  # programs that are tried for a wrong result, once the optimizer has failed on one


def factors(cases: Sequence[Rule]) -> tuple[str, ...]:
    """What may follow the rule's name in `--force`."""
    return ("=2", "", "=3") if any("factors" in case.calls for case in cases) else ("",)


def _requests(cases: Sequence[Rule]) -> list[Request]:
    """The ways in which the rule is run, in turn."""
    rule = cases[0]
    alone = forcing(rule, max_rounds=1)
    requests = [replace(alone, force=(rule.name + factor,)) for factor in factors(cases)]
    if not rule.builds_loops:
        return requests
    # A second round reaches the outer loops of a nest. But a rule that undoes itself hides its faults when it is
    # taken twice, so some runs take it at random.
    twice = [replace(request, max_rounds=2) for request in requests]
    return [*twice, alone, *(replace(alone, extractor="random", seed=seed) for seed in range(2))]


def _differ(one: Op, other: Op | None) -> bool:
    return other is None or anonymous_text(one) != anonymous_text(other)


class Search:
    def __init__(self, cases: Sequence[Rule], bench: Bench) -> None:
        self.name, self.bench = cases[0].name, bench
        self.supply = Supply(cases, bench.vocabulary, bench.options)
        self.requests = _requests(cases)
        self.usual_matches = USER_MATCHES if "user" in cases[0].groups else BUILT_IN_MATCHES
        self.guards = tuple(dict.fromkeys(f"{self.name}.{guard.name}" for case in cases for guard in case.guards))
        self.tried = self.fired = self.stopped = 0
        self.lifted = 0  # programs that came out otherwise without a guard, and still agreed with their input

    def programs(self, guard: str | None = None) -> Iterator[tuple[Program, Request]]:
        """The examples and seeds come first, with the guard's own witness ahead of them."""
        deadline = time.process_time() + self.bench.options.search_seconds
        given = sorted(self.supply.given, key=lambda program: program.witness_of != guard)
        seen, together = set[int](), False
        for program in chain(given, (self.supply.draw() for _ in count())):
            if time.process_time() > deadline:
                return
            if program is None or (key := hash(anonymous_text(program.module))) in seen:
                continue
            seen.add(key)
            self.tried += 1
            together |= self.tried > ALONE and not self.fired and not self.stopped
            is_witness = guard is not None and program.witness_of == guard
            for request in self.requests if is_witness else [self.requests[self.tried % len(self.requests)]]:
                yield program, replace(request, rules=None, max_rounds=None) if together else request

    def fires(self, trial: Trial) -> bool:
        self.fired += bool(trial.chosen[self.name])
        return bool(trial.chosen[self.name] or trial.fault)

    def keep_if_near(self, program: Program, request: Request) -> None:
        """While the rule has seldom fired, programs that only its guards stop are worth mutating too."""
        if self.fired < SELDOM and request.rules is not None:
            trial = self.bench.rewrite(program.module, replace(request, without_guards=self.guards))
            if trial.chosen[self.name] or trial.fault:
                self.stopped += 1
                self.supply.reward(program, 0.05)

    def test(self, verdict: RuleVerdict) -> None:
        """Compares before and after, on programs where the rule fires."""
        bench, wanted = self.bench, self.bench.options.matches or self.usual_matches
        for program, request in self.programs():
            trial = bench.rewrite(program.module, request)
            verdict.tried += 1
            if self.fires(trial):
                bench.judge(trial)
            if trial.fault and self.is_to_blame(trial):
                verdict.witness = bench.shrunk(trial, self.name).witness(program.origin)
                return
            if trial.agrees and trial.inputs and _differ(trial.before, trial.after):
                verdict.matched += 1
                verdict.inputs += trial.inputs
                verdict.notes += [ROUNDING_NOTE] * trial.rounds_freely
                self.supply.reward(program)
            is_enough = verdict.matched >= wanted and verdict.reaches_floor
            is_enough |= self.tried >= max(LEAST_TRIES, TRIES_PER_MATCH * wanted)
            if is_enough and self.tried >= len(self.supply.given):
                return

    def is_to_blame(self, trial: Trial) -> bool:
        others = replace(trial.request, force=(), disable=(self.name,))
        return trial.request.rules is not None or not self.bench.run(trial.before, others).fault

    def without(self, guard: str, is_limit: bool = False) -> Witness | None:
        """A program that goes wrong without the guard, and not with it. For a limit the search is shorter."""
        wanted = self.bench.options.matches or self.usual_matches
        most = min(LEAST_TRIES, TRIES_PER_MATCH * max(wanted, BUILT_IN_MATCHES)) + len(self.supply.given)
        bench, fallback, limit = self.bench, None, 0
        for program, request in self.programs(guard):
            if (fallback and self.tried > limit) or (is_limit and self.tried > max(most, wanted)):
                break
            trial = bench.rewrite(program.module, replace(request, without_guards=(f"{self.name}.{guard}",)))
            if not self.fires(trial):
                self.keep_if_near(program, request)
                continue
            guarded = bench.rewrite(program.module, request)
            if guarded.after is None or not _differ(guarded.after, trial.after):
                self.supply.reward(program, 0.2)
                continue
            self.supply.reward(program)  # the guard stopped something here
            if bench.judge(trial).fault and not bench.judge(guarded).fault:
                if program.witness_of == guard:
                    return trial.witness(program.origin)
                if trial.fault != FAILS:
                    return self.small(trial, request).witness(program.origin)
                fallback, limit = fallback or (trial, request, program.origin), limit or self.tried + PATIENCE
            self.lifted += trial.agrees
        return None if fallback is None else self.small(*fallback[:2]).witness(fallback[2])

    def small(self, trial: Trial, guarded: Request) -> Trial:
        small = self.bench.shrunk(trial, self.name)
        return trial if self.bench.run(small.before, guarded).fault else small
