"""Rounds of encoding, saturation, extraction and elaboration, on some functions in step."""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random
from typing import NamedTuple, TypeVar

from eqopt.configured import Configured
from eqopt.egraph.encode.encoder import Needs, encode
from eqopt.egraph.encode.heat import Heat
from eqopt.egraph.encode.program import Program
from eqopt.egraph.encode.storage import Callees
from eqopt.egraph.runtime.budget import Budget, Crowded, Stop
from eqopt.egraph.runtime.saturate import Contradiction, Search, Watch, saturate
from eqopt.egraph.runtime.snapshot import Graph
from eqopt.extract import loop_choices
from eqopt.extract.costs.prices import Prices
from eqopt.extract.elaborate.elaborator import elaborate
from eqopt.extract.elaborate.emit_values import NotAffine
from eqopt.extract.extractors import greedy
from eqopt.extract.problem import Problem
from eqopt.extract.select import Decision, Saving, Selection
from eqopt.figures import figures_of
from eqopt.frontend.errors import BrokenRule, InternalError
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.semantics.functions import Table, is_affine_scope
from eqopt.observer import Draft, Observer, Round
from eqopt.previews import Previews
from eqopt.rules.eval.answer import Answers, Refusal
from eqopt.schedule import Stage, inlines
from eqopt.settled import Settled
from eqopt.tally import ROUND_BUDGET, Tally

MOST_ROUNDS = 8  # of a stage, unless the user says otherwise
RANDOM_ROUNDS = 2  # random extraction never settles
WORK = 8_000  # ops times rounds in one stage: a longer function gets fewer rounds, but never none
WORK_PER_NEST = 1_000  # more, for each hot one
SMALL = 200  # ops; such functions share egglog, unless they have a hot nest
SHARED_OPS = 1_000
JOINT_OPS = 12_000  # that are one program, where calls are inlined
FUSION_LOSS = 0.03  # the share that a fusion may add to the price, on the way to a smaller temporary
SEARCH_SHARE = 0.6  # of the time that is left; the rest is for extraction
_Item = TypeVar("_Item")


@dataclass
class Scene:
    """One module's functions as the run has left them so far."""

    table: Table
    callees: Callees
    on_device: set[Op] = field(default_factory=set)
    made_by: dict[Op, frozenset[str]] = field(default_factory=dict)  # the rules that made each loop
    elaborated: set[Op] = field(default_factory=set)
    once_called: set[Op] = field(default_factory=set)  # by the time that a call was inlined
    removed: set[Op] = field(default_factory=set)
    reshaped_by: set[str] = field(default_factory=set)  # rules whose results were taken with no check of their types

    def remove_unused(self) -> list[Op]:
        if self.once_called.isdisjoint(self.callees.functions.values()):
            return []
        removed = self.callees.graph.remove_unused(self.once_called)
        self.removed.update(removed)
        return removed


class _Encoded(NamedTuple):
    program: Program
    seconds: float


class Rounds:
    """Each function is a program of its own, but where calls are inlined or the observer wants one egglog program."""

    def __init__(self, optimizer: Configured, scene: Scene, observer: Observer, deadline: float) -> None:
        self.optimizer = optimizer
        self.options = options = optimizer.options
        self.scene = scene
        self.observer = observer
        self.deadline = deadline
        self.at_random = options.extractor == "random"
        self.rounds = options.max_rounds or (RANDOM_ROUNDS if self.at_random else MOST_ROUNDS)
        self.randoms: dict[Op, Random] = defaultdict(partial(Random, options.seed))
        self.tallies: dict[Op, Tally] = defaultdict(Tally)
        self.heat: dict[Op, Heat] = {}  # of each function in its last round
        self.effort: Counter[Op] = Counter()
        self.crowded: set[str] = set()  # stages in which sharing has failed
        self.draft = Draft.SHARED
        self.on_change: Callable[[], None] = lambda: None  # after a round that is not on trial

    def is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def stage(self, stage: Stage, functions: list[Op], clean_up: Stage | None) -> None:
        """Rounds, for as long as they find something cheaper."""
        settled = Settled() if clean_up and not self.at_random else None
        start = {each: self.effort[each] for each in functions}
        heat: dict[Op, Heat] = {}  # as the stage found it, or each copy of a nest would bring a new budget

        def is_spent(function: Op, rounds: int) -> bool:
            first = heat[function]
            is_long = (rounds + 1) * size(function) > WORK + WORK_PER_NEST * first.hot_nests
            return is_long or self.effort[function] - start[function] > first.effort

        for number in range(self.rounds):
            if self.is_late():
                self.stop(functions, Stop.TIME)
                return
            if number and not self.options.max_rounds:
                spent = {each for each in functions if is_spent(each, number)}
                self.stop([] if self.at_random else list(spent), ROUND_BUDGET)
                functions = [each for each in functions if each not in spent]
            closed = settled.closed_loops(functions) if settled else frozenset()
            functions = self.round(stage, functions, clean_up, closed)
            if not functions:
                return
            heat = self.heat | heat
            if clean_up is not None:
                self.stage(clean_up, functions, None)
            if stage.tiles:
                return
            if stage.policy.once:
                stage = replace(stage, rules=[rule for rule in stage.rules if not rule.only_once])
        if not self.at_random:
            self.stop(functions, ROUND_BUDGET)

    def stop(self, functions: Sequence[Op], budget: str) -> None:
        for function in functions:
            self.tallies[function].stops.add(budget)

    def round(
        self, stage: Stage, functions: list[Op], clean_up: Stage | None = None, closed: frozenset[Op] = frozenset()
    ) -> list[Op]:
        """Gives the functions that changed."""
        changed: set[Op] = set()
        small: list[_Encoded] = []
        for group in self.programs(stage, functions):
            encoded = self.encode(stage, group, closed)
            if self.may_share(stage, encoded.program):
                small.append(encoded)
            else:
                changed.update(self.search(stage, [encoded], clean_up))
        for members in packed(small, lambda each: each.program.size, SHARED_OPS):
            try:
                changed.update(self.search(stage, members, clean_up))
            except Crowded:
                self.crowded.add(stage.name)
                for group in [list(member.program.bodies) for member in members]:
                    changed.update(self.search(stage, [self.encode(stage, group, closed)], clean_up))
        if changed and self.draft is not Draft.VERSIONED:
            self.on_change()
        return [function for function in functions if function in changed and function not in self.scene.removed]

    def programs(self, stage: Stage, functions: list[Op]) -> Iterator[list[Op]]:
        """A callee may go with its last call, so the calls in all functions are weighed together."""
        graph, joint = self.scene.callees.graph, functions if self.observer.log else []
        if not joint and stage.inlines:
            joint = [each for each in functions if any(map(graph.final_callee, graph.outline(each).calls))]
        together = set(joint)
        for group in (*packed(joint, size, JOINT_OPS), *[[each] for each in functions if each not in together]):
            if left := [each for each in group if each not in self.scene.removed]:
                yield left

    def may_share(self, stage: Stage, program: Program) -> bool:
        """A user's pattern might join two programs, and an observer of rounds wants each one's own figures."""
        if program.size > SMALL or program.heat.hot_nests or self.observer.on_round or stage.name in self.crowded:
            return False
        return self.options.extractor == "greedy" and not (stage.inlines or stage.has_users_rules)

    def encode(self, stage: Stage, functions: list[Op], closed: frozenset[Op]) -> _Encoded:
        start, scene = time.perf_counter(), self.scene
        program = self.optimizer.empty_program(scene.callees, not scene.on_device.isdisjoint(functions))
        program.inlines, program.on_device = stage.inlines, scene.on_device
        program.is_thorough = bool(self.options.max_rounds) or stage.has_users_rules
        for function in functions:
            encode(program, function, Needs(stage.in_context, stage.skips, scene.made_by, closed))
        self.heat |= dict.fromkeys(functions, program.heat)
        return _Encoded(program, time.perf_counter() - start)

    def search(self, stage: Stage, members: Sequence[_Encoded], clean_up: Stage | None) -> list[Op]:
        """One e-graph. Gives the functions that changed; if Crowded is raised, none has."""
        start, optimizer, observer = time.perf_counter(), self.optimizer, self.observer
        programs, options, scene = [each.program for each in members], self.options, self.scene
        called = list(scene.callees.graph.uses) if stage.inlines else []
        refusals: list[Refusal] = []
        log: list[str] = []
        prices = [optimizer.cost_model(program) for program in programs]
        answers = [
            Answers(program, stage.rules, refusals if observer.refusals else None, priced.code)
            for program, priced in zip(programs, prices, strict=True)
        ]
        until = (now := time.monotonic()) + SEARCH_SHARE * (self.deadline - now)
        budget = Budget(options.max_nodes, options.max_iterations, options.max_loop_matches, options.backoff, until)
        watch = Watch(log if observer.log else None, observer.count_classes, observer.seminaive, observer.on_iteration)
        searches, commutative = list(map(Search, programs, answers)), optimizer.catalogue.vocabulary.commutative
        saturations = saturate(searches, stage.rules, commutative, budget, watch, optimizer.engines)

        changed: list[Op] = []
        for program, priced, answered, saturation in zip(programs, prices, answers, saturations, strict=True):
            preview = clean_up and partial(self.simplified_price, clean_up, next(iter(program.bodies)))
            saving = Previews(program, preview).saving if preview else None
            selection = self.select(stage, program, saturation.graph, priced, saving)
            decisions: list[Decision] = []
            changed += [
                function for function in program.bodies if self.rebuild(function, selection, program, decisions)
            ]
            stops = {saturation.stop, Stop.TIME if self.is_late() else Stop.SATURATED} - {Stop.SATURATED}
            for function in program.bodies:
                self.tallies[function].add(Tally(stops={*stops}, past_limits=answered.past_limits))
                self.effort[function] += program.effort // len(program.bodies)
            scene.callees.graph.refresh()
            removed = []
            if stage.inlines and any(inlines(optimizer.rules[decision.rule]) for decision in decisions):
                scene.once_called.update(called)
                removed = scene.remove_unused()
            if observer.on_round:
                observer.on_round(
                    Round(stage, program, saturation, selection, decisions, refusals, log, removed, self.draft)
                )
        seconds = time.perf_counter() - start + sum(each.seconds for each in members)
        observer.on_figures(figures_of(stage.name, programs, saturations, selection.problem.notes, seconds))
        return changed

    def select(self, stage: Stage, program: Program, graph: Graph, prices: Prices, saving: Saving | None) -> Selection:
        forced = stage.policy.forced
        problem = Problem(program, graph, prices, stage.eager, self.randoms[next(iter(program.bodies))])
        problem.deadline = self.deadline
        problem.seconds = min(self.options.ilp_time_limit, SEARCH_SHARE * (self.deadline - time.monotonic()))
        margin = -FUSION_LOSS if stage.contracts else prices.margin
        policy = replace(stage.policy, at_random=self.at_random, margin=margin, saving=saving)
        if not (graph.edges or graph.forms):
            return Selection(problem, {}, policy)
        if self.options.extractor in ("greedy", "random") or forced or not any(r.rationed for r in stage.rules):
            return Selection(problem, self.optimizer.extractor(problem), policy)
        priced = Selection(problem, greedy.extract(problem), policy)
        problem.offer(loop_choices.offers(priced, program.bodies.values(), {r.number: r.name for r in stage.rules}))
        selection = Selection(problem, self.optimizer.extractor(problem), policy)
        selection.compared = priced.compared
        return selection

    def priced(self, function: Op) -> tuple[Prices, Program]:
        program = self.optimizer.empty_program(self.scene.callees)
        encode(program, function, Needs())
        return self.optimizer.cost_model(program), program

    def price(self, function: Op) -> float:
        prices, program = self.priced(function)
        return prices.code([program.bodies[function]])

    def simplified_price(self, clean_up: Stage, owner: Op, function: Op) -> tuple[float, float]:
        """Before and after, of a function that stands in no module."""
        aside = Rounds(self.optimizer, Scene(self.scene.table, self.scene.callees), Observer(), self.deadline)
        before = self.price(function)
        aside.stage(clean_up.without_inlining, [function], None)
        self.effort[owner] += aside.effort[function]
        return before, self.price(function)

    def rebuild(self, function: Op, selection: Selection, program: Program, decisions: list[Decision]) -> bool:
        elaborated = self.scene.elaborated
        if function in elaborated and not (selection.graph.edges or selection.graph.equated):
            return False
        body = selection.plain(program.bodies[function])
        taken = list(selection.decisions(program.bodies[function]))
        if not taken and function in elaborated:
            return False
        elaborated.add(function)
        rules = [self.optimizer.rules[number].rule for number in {decision.rule for decision in taken}]
        self.scene.reshaped_by.update(rule.name for rule in rules if rule.on_statements or rule.in_place)
        before = math.inf if taken else size(function)
        try:
            lenient, is_small = bool(self.options.without_guards), self.options.cost == "size"
            function.regions[0] = elaborate(
                program.terms, body, self.scene.made_by, lenient, is_affine_scope(function), shares_fills=is_small
            )
        except NotAffine:
            return False
        decisions += taken
        self.tallies[function].chosen.update(self.optimizer.rules[decision.rule].name for decision in taken)
        return bool(taken) or size(function) < before


@contextmanager
def blaming(optimizer: Configured, reshaped_by: set[str]) -> Iterator[None]:
    """A user's rule can be wrong in ways that show only in what it makes."""
    try:
        yield
    except BrokenRule:
        raise
    except (InternalError, AttributeError, LookupError, ValueError) as error:
        names = error.rules if isinstance(error, Contradiction) else reshaped_by
        rule = next((rule for rule in optimizer.catalogue.user_rules if rule.name in names), None)
        if rule is None:
            raise
        what = error if isinstance(error, InternalError) else "what it made is no program"
        raise BrokenRule(f"rule `{rule.name}` seems to be wrong: {what}; try `eqopt audit`", rule.position) from error


def size(function: Op) -> int:
    return sum(1 for _ in function.walk())


def packed(items: Sequence[_Item], weight: Callable[[_Item], int], most: int) -> list[list[_Item]]:
    """Runs of the items that weigh no more than this, unless one alone does."""
    runs: list[list[_Item]] = []
    load = math.inf
    for item in items:
        load += (own := weight(item))
        if load > most:
            runs.append([])
            load = own
        runs[-1].append(item)
    return runs
