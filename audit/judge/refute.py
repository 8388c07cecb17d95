"""What the prover says of a rule on statements. Where a proof fails, the rule runs on programs made from the gap."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field, replace
from itertools import takewhile

from eqopt.audit.judge.trials import FAILS, STEPS, Bench, Request, Trial, forcing
from eqopt.audit.prove import counterexample, small_models, statements
from eqopt.audit.prove.claim import Claim
from eqopt.audit.prove.logic.linearize import Unknown
from eqopt.audit.prove.logic.symbols import Unmodelled
from eqopt.audit.prove.models.code import Loop, nested
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.audit.prove.values.widths import conjuncts
from eqopt.audit.results import FAILED_PROOF, Witness
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.text.parser import parse
from eqopt.rules.language.syntax import Clause, Kind, Rule
from eqopt.rules.language.vocabulary import Vocabulary

NO_OVERFLOW = "no-overflow"
MOST_INSTANCES = 5_000_000  # of a program that is run
STEPS_PER_INSTANCE = 40
TESTS = 2  # inputs, as the programs read little but what they write
PATIENCE = 6  # programs that are tried for a wrong result, once the optimizer has failed on one
ROOMY = (40, 1100)  # trips, for a rule whose limits pass over small loops


@dataclass
class Attempt:
    """The proof of one case of a rule. With no `failure`, all the claims are proved; else the last is not."""

    claims: list[Claim] = field(default_factory=list)
    failure: Gap | Unknown | Unmodelled | None = None

    @property
    def is_open(self) -> bool:
        """The prover followed the whole rule, and found a case in which it has no reason to be right."""
        gap = self.failure
        return isinstance(gap, Gap) and gap.is_definite and not self.claims[-1].solver.theory.ignored

    @property
    def reason(self) -> str:
        if not isinstance(self.failure, Gap):
            return str(self.failure) or "Z3 gave no answer"
        guesses = "".join(f"; {reason}" for reason in list(self.claims[-1].solver.theory.ignored)[:1])
        return f"the prover cannot show that {self.failure.obligation}{guesses}"

    @property
    def axioms(self) -> set[str]:
        return {NO_OVERFLOW}.union(*(claim.solver.theory.axioms for claim in self.claims))

    def scope(self, rule: Rule) -> list[str]:
        """In words, what the proof covers."""
        loops = [each for each in nested(self.claims[0].match) if isinstance(each, Loop)]
        words = ["any body", "any bounds and steps"] if loops else ["any statements and values"]
        words += ["any number of carried values"] * any(loop.carried for loop in loops)
        for clause in _choices(rule):
            values = [claim.names.get(clause.name) for claim in self.claims]
            if all(isinstance(value, int) for value in values):
                words.append(f"{clause.name} = {' or '.join(map(str, sorted(set(values))))}")  # type: ignore[type-var]
        return words


def attempt(rule: Rule, vocabulary: Vocabulary, skipped: str | None = None, is_narrowed: bool = False) -> Attempt:
    """One that `is_narrowed` to the plainest loops is quick and proves nothing, but may find a gap."""
    found, claims = Attempt(), statements.claims(rule, vocabulary, skipped)
    if is_narrowed:
        claims = filter(None, map(Claim.narrowed, takewhile(lambda each: counterexample.can_write(each.match), claims)))
    try:
        for claim in claims:
            found.claims.append(claim)
            if failures := statements.failures(claim):
                found.failure = failures[0]
                break
    except (Unmodelled, Unknown) as failure:
        return Attempt([], failure)
    return found


def _choices(rule: Rule) -> list[Clause]:
    return [clause for clause in rule.clauses if clause.keyword in ("each", "first")]


def is_lifted_by_forcing(limit: Clause) -> bool:
    return any(part.calls("forced") for part in conjuncts(limit.value, "or"))


class Refuter:
    """Looks for a program that the rule gets wrong: as written, or without the guard `skipped` and not with it."""

    def __init__(self, rule: Rule, bench: Bench, skipped: str | None = None) -> None:
        self.rule, self.bench, self.skipped = rule, bench, skipped
        self.deadline = self.most_programs = math.inf
        self.seen: set[str] = set()  # programs
        self.has_fired = False
        self.too_long = 0  # the instances of the smallest program that was not run
        self.needed: list[str] = []  # limits without which a program went wrong
        self.crash: Trial | None = None
        # `is_original` holds of every loop that is given, and without it a rule would match its own result.
        self.limits = [
            each.name
            for each in rule.guards
            if each.keyword == "limit" and not is_lifted_by_forcing(each) and each.name != skipped
            if not all(part.calls("is_original") for part in conjuncts(each.value, "and"))
        ]

    def decide(self) -> tuple[Attempt, Witness | None]:
        """The proof or the most telling failure, and the program that bears it out."""
        has_loops = any(node.kind is Kind.FOR for node in self.rule.patterns[0].walk())
        plain = attempt(self.rule, self.bench.vocabulary, self.skipped, is_narrowed=True) if has_loops else Attempt()
        if found := self.witness(plain):
            return plain, found
        whole = attempt(self.rule, self.bench.vocabulary, self.skipped)
        found = self.witness(whole)
        return plain if whole.failure and plain.is_open and not (found or whole.is_open) else whole, found

    def witness(self, failed: Attempt) -> Witness | None:
        if not isinstance(gap := failed.failure, Gap) or not counterexample.can_write(failed.claims[-1].match):
            return None
        self.deadline = time.process_time() + self.bench.options.search_seconds
        for least_trips in (0, *ROOMY):
            if (not least_trips or self.needed) and (trial := self.shown(failed.claims[-1], gap, least_trips)):
                return trial.witness(FAILED_PROOF)
        return self.crash.witness(FAILED_PROOF) if self.crash else None

    def shown(self, claim: Claim, gap: Gap, least_trips: int) -> Trial | None:
        factors = [claim.names.get(each.name) for each in _choices(self.rule) if each.value.calls("factors")]
        factor = "".join(f"={each}" for each in factors[:1] if isinstance(each, int) and 2 <= each <= 1024)
        guarded = forcing(self.rule, factor, 1)
        for model in small_models.models(claim.solver, claim.match, gap, least_trips):
            for program in counterexample.programs(claim, gap, model):
                if time.process_time() > self.deadline or len(self.seen) > self.most_programs:
                    return None
                if program.instances > MOST_INSTANCES:
                    self.too_long = min(self.too_long or program.instances, program.instances)
                    break
                if program.text not in self.seen and (trial := self.run(program, guarded)):
                    return trial
        return None

    def run(self, program: counterexample.Program, guarded: Request) -> Trial | None:
        self.seen.add(program.text)
        try:
            module = parse(Source(FAILED_PROOF, program.text))
        except InputError:  # the model has bounds that no program can
            return None

        def without(*guards: str) -> Trial:
            request = replace(guarded, without_guards=tuple(f"{self.rule.name}.{guard}" for guard in guards))
            trial = self.bench.rewrite(module, request)
            is_changed = bool(trial.chosen[self.rule.name])
            self.has_fired |= is_changed
            return (
                self.bench.judge(trial, TESTS, STEPS + STEPS_PER_INSTANCE * program.instances) if is_changed else trial
            )

        if (trial := without(*filter(None, [self.skipped]))).fault:
            if self.skipped and without().fault:
                return None
            if trial.fault != FAILS:
                return trial
            self.crash, self.most_programs = self.crash or trial, min(self.most_programs, len(self.seen) + PATIENCE)
        elif self.limits and not (self.skipped or self.needed or trial.chosen) and without(*self.limits).fault:
            self.needed = [name for name in self.limits if without(name).fault] or self.limits
        return None
