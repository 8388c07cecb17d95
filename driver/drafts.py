"""Takes some functions through stages. From the stage `versioning` on, each has two drafts, and one is kept."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from eqopt import trials
from eqopt.egraph.runtime.budget import Stop
from eqopt.frontend.ir.ops import Op, Region
from eqopt.frontend.semantics.functions import convergent_op
from eqopt.observer import Draft
from eqopt.rounds import Rounds, size
from eqopt.schedule import Stage, first_trial
from eqopt.tally import ROUND_BUDGET, Tally
from eqopt.trials import Trial

TRIAL_OPS = 400  # that versioning may copy in one function, since each copy is searched


class _Saved(NamedTuple):
    """A function at some point of the run. Rounds make new bodies and leave the old ones whole."""

    body: Region
    tally: Tally


class Drafts:
    """`first` is the stage that cleans up after each round of another."""

    def __init__(self, rounds: Rounds, first: Stage) -> None:
        self.rounds = rounds
        self.scene, self.options = rounds.scene, rounds.options
        self.first = first

    def run(self, wanted: Sequence[Stage], functions: list[Op]) -> None:
        rounds, removed = self.rounds, self.scene.removed
        fork = first_trial(wanted)
        earlier, later = wanted[:fork], [stage for stage in wanted[fork:] if not stage.on_trial]
        self.in_turn(earlier, self.first, functions)
        drafts, gone = {each: self.saved(each) for each in functions if each not in removed}, len(removed)
        rounds.draft = Draft.PLAIN
        self.in_turn(later, self.first, functions)
        # Only the model `speed` knows that one arm of a version is all that runs.
        is_speed = isinstance(self.options.cost, str | Path) and self.options.cost != "size"
        # A schedule may inline late. A callee that one draft no longer needs must not go while another calls it.
        if fork < len(wanted) and is_speed and not rounds.at_random and len(removed) == gone:
            first, *later = [each.without_inlining for each in (self.first, *later)]
            self.try_versions(wanted[fork], drafts, partial(self.in_turn, later, first))

    def in_turn(self, wanted: Sequence[Stage], first: Stage, functions: list[Op]) -> None:
        for stage in wanted:
            clean_up = None if stage is first else first
            functions = [each for each in functions if each not in self.scene.removed]
            chosen = [each for each in functions if clean_up is None or stage.may_match(each)]
            convergent = dict.fromkeys(each for each in chosen if convergent_op(each, self.scene.table))
            if free := [each for each in chosen if each not in convergent]:
                self.rounds.stage(stage, free, clean_up)
            if convergent:
                self.rounds.stage(stage.in_step, list(convergent), clean_up and clean_up.in_step)

    def saved(self, function: Op) -> _Saved:
        return _Saved(function.regions[0], Tally().add(self.rounds.tallies[function]))

    def restore(self, drafts: dict[Op, _Saved]) -> None:
        for function, draft in drafts.items():
            function.regions[0], self.rounds.tallies[function] = draft.body, Tally().add(draft.tally)
        self.scene.callees.graph.refresh()

    def try_versions(self, stage: Stage, drafts: dict[Op, _Saved], optimize: Callable[[list[Op]], None]) -> None:
        """Versions the earlier drafts of optimized functions, optimizes these too, and keeps the ones that pay."""
        rounds = self.rounds
        drafts = {
            each: draft
            for each, draft in drafts.items()
            if (rounds.observer.refusals or trials.has_two_memrefs(each, self.options.assume_noalias))
            and stage.may_match(each)
        }
        if not drafts or not stage.rules:
            return
        if rounds.is_late():
            rounds.stop(list(drafts), Stop.TIME)
            return
        plain = {each: self.saved(each) for each in drafts}
        self.restore(drafts)
        sizes, rounds.draft = {each: size(each) for each in drafts}, Draft.VERSIONED
        places = {each: frozenset(op.position for op in each.walk()) for each in drafts}
        changed = [each for each in rounds.round(stage, list(drafts)) if size(each) > sizes[each]]
        most = math.inf if self.options.max_rounds else TRIAL_OPS
        tried = [each for each in changed if size(each) - sizes[each] <= most * rounds.heat[each].budgets]
        untried = [each for each in changed if each not in tried]
        self.restore({each: draft for each, draft in plain.items() if each not in tried})
        optimize(tried)
        found = [self.judge(Trial(each, places[each]), plain[each], optimize) for each in tried]
        rounds.stop(untried, ROUND_BUDGET)
        rounds.stop(list(drafts) if rounds.is_late() else [], Stop.TIME)
        rounds.observer.on_trials(found + [Trial(each, places[each]) for each in untried])

    def judge(self, trial: Trial, plain: _Saved, optimize: Callable[[list[Op]], None]) -> Trial:
        function = trial.function
        cost, made = self.priced(function)
        idle = {each.op for each in made if not trials.pays(each.fast, each.slow)}
        undone = frozenset(op.position for version in idle for op in trials.slow_arm(version))
        if 0 < len(idle) < len(made):
            trials.undo(function, idle)
            self.scene.elaborated.discard(function)  # so that the unused tests go
            optimize([function])
            cost, made = self.priced(function)
        versioned = self.saved(function)
        self.restore({function: plain})
        other_cost, fast = self.rounds.price(function), sum(each.fast for each in made)
        if is_kept := bool(made) and trials.pays(fast, other_cost - (cost - fast)):
            self.restore({function: versioned})
        return replace(trial, is_kept=is_kept, cost=cost, other_cost=other_cost, undone=undone)

    def priced(self, function: Op) -> tuple[float, list[trials.Version]]:
        prices, program = self.rounds.priced(function)
        body = program.bodies[function]
        return prices.code([body]), list(trials.versions(prices, body))
