"""Runs the optimizer on one program, and judges the result."""

from __future__ import annotations

import shlex
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from eqopt.audit.fuzz.shrink import shrink
from eqopt.audit.prove.values.programs import with_meanings
from eqopt.audit.results import AuditOptions, Witness
from eqopt.audit.verify import Outcome, VerifyOptions, verify
from eqopt.audit.verify.decide import BRIEF_SECONDS
from eqopt.audit.verify.pair import ROUNDING_SHOWS
from eqopt.frontend.errors import InputError, InternalError
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.semantics import verifier
from eqopt.frontend.text.printer import print_module
from eqopt.rules.language.syntax import Rule
from eqopt.rules.language.vocabulary import Vocabulary

WRONG, INVALID, FAILS = "wrong result", "invalid IR", "the optimizer fails"
TESTS = 24  # inputs for one program
STEPS = 30_000
SHRINK_SECONDS = 20


@dataclass(frozen=True)
class Request:
    """Options of `eqopt opt`."""

    rules: tuple[str, ...] | None = None
    disable: tuple[str, ...] = ()
    force: tuple[str, ...] = ()
    without_guards: tuple[str, ...] = ()
    extractor: str = "greedy"
    seed: int = 0
    max_rounds: int | None = None
    target: str | None = None

    def __str__(self) -> str:
        words = [f"--rules {','.join(self.rules) or 'none'}"] if self.rules is not None else []
        words += [f"--disable {','.join(self.disable)}"] * bool(self.disable)
        for option, names in (("force", self.force), ("without-guard", self.without_guards)):
            words += [f"--{option} {name}" for name in names]
        words += [f"--max-rounds {self.max_rounds}"] * bool(self.max_rounds)
        words += [f"--target {self.target}"] * bool(self.target)
        return " ".join(words + [f"--extractor {self.extractor} --seed {self.seed}"] * (self.extractor != "greedy"))


def forcing(rule: Rule, factor: str = "", max_rounds: int | None = None) -> Request:
    """The rule alone. If it needs a target, it gets one whose vectors are short enough for small programs."""
    target = "sse2" if rule.is_tiling else None
    return Request((rule.name,), force=(rule.name + factor,), max_rounds=max_rounds, target=target)


# Gives a new module, and how often each rule's result was taken. It is sent to other processes, so it must pickle.
Optimize = Callable[[Op, Request], tuple[Op, Counter[str]]]


@dataclass
class Trial:
    before: Op
    request: Request
    options: str  # all that `eqopt opt` needs to do the same
    after: Op | None = None
    chosen: Counter[str] = field(default_factory=Counter)
    fault: str = ""  # WRONG, INVALID or FAILS
    evidence: str = ""
    needs_aliasing: bool = False
    agrees: bool = False  # with neither this nor a fault, the two could not be compared
    inputs: int = 0  # that counted, for the function that had the fewest
    rounds_freely: bool = False  # some inputs did not count, as flags leave their results open

    def witness(self, origin: str) -> Witness:
        after = None if self.after is None else print_module(self.after, generic=self.fault == INVALID)
        before, options = print_module(self.before), self.options
        return Witness(self.fault, self.evidence, before, after, origin, options, self.needs_aliasing)


@dataclass(frozen=True)
class Bench:
    optimize: Optimize
    vocabulary: Vocabulary
    options: AuditOptions
    rule_files: tuple[str, ...] = ()  # their names

    def rewrite(self, module: Op, request: Request) -> Trial:
        words = [f"--rule-file {shlex.quote(name)}" for name in self.rule_files]
        words += ["--assume-noalias"] * self.options.assume_noalias + ["--fast-math"] * self.options.fast_math
        trial = Trial(module, request, " ".join([*words, str(request)]).strip())
        try:
            trial.after, trial.chosen = self.optimize(module, request)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in egglog is no Exception
            is_slip = isinstance(error, InputError) and not isinstance(error, InternalError)  # in a rule file
            if is_slip and not request.without_guards:
                raise
            trial.fault, trial.evidence = (
                FAILS,
                error.message if isinstance(error, InputError) else f"{type(error).__name__}: {error}",
            )
        return trial

    def judge(self, trial: Trial, tests: int = TESTS, steps: int = STEPS) -> Trial:
        if trial.after is None:
            return trial
        try:
            verifier.verify(trial.after)
        except InputError as error:
            trial.fault, trial.evidence = INVALID, error.message
            return trial
        before, after = (with_meanings(module, self.vocabulary) for module in (trial.before, trial.after))
        if before is None or after is None:
            return trial
        given = self.options
        quick = VerifyOptions(exact_library=True, seed=given.seed, tests=tests, steps=steps, solver=False)
        options = replace(
            quick, assume_noalias=given.assume_noalias, fast_math=given.fast_math, native_seconds=BRIEF_SECONDS
        )
        verdicts = verify(before, after, options)
        for verdict in verdicts:
            if found := verdict.counterexample:
                trial.fault, trial.evidence, trial.needs_aliasing = WRONG, str(found), found.needs_aliasing
        trial.agrees = not trial.fault and all(verdict.outcome is not Outcome.UNDECIDED for verdict in verdicts)
        trial.inputs = min((verdict.tested for verdict in verdicts if verdict.tested), default=0)
        trial.rounds_freely = any(ROUNDING_SHOWS.text in note for verdict in verdicts for note in verdict.notes)
        return trial

    def run(self, module: Op, request: Request) -> Trial:
        return self.judge(self.rewrite(module, request))

    def shrunk(self, trial: Trial, blamed: str | None = None) -> Trial:
        """The same fault on a small program, which the rule `blamed` still rewrites."""
        best = trial

        def still_fails(module: Op) -> bool:
            nonlocal best
            new = self.rewrite(module, trial.request)
            if blamed is None or new.chosen[blamed] or new.fault:
                self.judge(new)
            if new.fault == trial.fault and new.needs_aliasing <= best.needs_aliasing:
                best = new
            return best is new

        shrink(trial.before, still_fails, time.monotonic() + SHRINK_SECONDS)
        return best
