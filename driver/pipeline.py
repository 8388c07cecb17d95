"""The optimizer: rounds of encoding, saturation, extraction and elaboration."""

from __future__ import annotations

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from eqopt import trials
from eqopt.egraph.encode.encoder import Needs, encode
from eqopt.egraph.encode.program import Assumptions, Program
from eqopt.egraph.encode.storage import Callees
from eqopt.egraph.runtime.engine import Engine
from eqopt.egraph.runtime.saturate import Budget, Contradiction, Stop, Watch, saturate
from eqopt.egraph.runtime.snapshot import Graph
from eqopt.egraph.terms import For
from eqopt.extract import loop_choices
from eqopt.extract.costs.prices import Prices
from eqopt.extract.elaborate.elaborator import elaborate
from eqopt.extract.elaborate.emit_values import NotAffine
from eqopt.extract.extractors import greedy
from eqopt.extract.problem import Problem
from eqopt.extract.select import Decision, Policy, Saving, Selection
from eqopt.extraction import cost_model_for, extractor_for, machine_for
from eqopt.frontend import files
from eqopt.frontend.errors import BrokenRule, InputError, InternalError
from eqopt.frontend.interfaces import DIRECT_CALL, FOR
from eqopt.frontend.ir.ops import Op, Region
from eqopt.frontend.ir.types import INDEX
from eqopt.frontend.limits import room_to_nest
from eqopt.frontend.semantics.functions import Table, bodies, convergent_op, device_functions, is_affine_scope, tables
from eqopt.frontend.semantics.verifier import verify
from eqopt.observer import Draft, Observer, Outcome, Round
from eqopt.options import Options
from eqopt.previews import Previews
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.compile.plan import Compiled
from eqopt.rules.eval import declared
from eqopt.rules.eval.answer import Answers, Refusal
from eqopt.schedule import Stage, compile_rules, idle_options, inlines, proved_only, stages, versions
from eqopt.settled import Settled
from eqopt.trials import Trial

BATCH = 12_000  # ops; small functions share an e-graph, since setting one up costs more than they do
MOST_ROUNDS = 8  # of a stage, unless the user says otherwise
WORK = 8_000  # ops times rounds in one stage: a larger batch gets fewer rounds, though never none
TRIAL_OPS = 400  # that versioning may copy in one module, since each copy is searched
FUSION_LOSS = 0.03  # the share that a fusion may add to the price, on the way to a smaller temporary
RANDOM_ROUNDS = 2  # random extraction never settles
ROUND_BUDGET = "round budget"
BUDGET_FLAGS = {
    Stop.NODES: "--max-nodes",
    Stop.ITERATIONS: "--max-iterations",
    Stop.MATCHES: "--max-loop-matches",
    Stop.TIME: "--time-limit",
    ROUND_BUDGET: "--max-rounds",
}


class Optimizer:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.catalogue = Catalogue(files.sources(options.rule_files))
        self.rules = compile_rules(self.catalogue, options)
        self.left_out: list[str] = []  # warnings
        if options.proved_only:
            self.rules, self.left_out = proved_only(self.catalogue, self.rules, options)
        self.stages = stages(self.catalogue, self.rules, options)
        self.machine = machine_for(options)
        self.cost_model = cost_model_for(options.cost, self.machine)
        self.extractor = extractor_for(options.extractor)
        self.engines: dict[frozenset[str], Engine] = {}

    def empty_program(self, callees: Callees, on_device: bool = False) -> Program:
        options, vocabulary = self.options, self.catalogue.vocabulary
        assumptions = Assumptions(options.assume_noalias, options.fast_math, options.compute_tolerance)
        if options.target is not None and not on_device:
            machine = self.machine
            assumptions = replace(assumptions, vector_bytes=int(machine.vector_bytes), registers=int(machine.registers))
        return declared.program_for(vocabulary, callees, assumptions)

    def run(self, module: Op, observer: Observer | None = None) -> Outcome:
        """Leaves the given module as it is."""
        with deep_terms():
            run = _Run(self, Outcome(module.clone()), observer or Observer())
            run.observer.on_start(run.outcome.module)
            with run.blaming():
                outermost = None
                for table in tables(run.outcome.module):
                    callees = Callees(table.op, table.index_width, outermost)
                    outermost = outermost or callees
                    run.on_device = device_functions(table)
                    for batch in _batches(bodies(table.op)):
                        run.batch(table, callees, batch)
                    run.remove_unused(callees)  # what was inlined may have let other calls go
                return run.finish()


class _Saved(NamedTuple):
    """A function at some point of the run. Rounds make new bodies and leave the old ones whole."""

    body: Region
    chosen: Counter[str]


class _Run:
    def __init__(self, optimizer: Optimizer, outcome: Outcome, observer: Observer) -> None:
        self.optimizer = optimizer
        self.options = options = optimizer.options
        self.outcome = outcome
        self.observer = observer
        self.random = Random(options.seed)
        self.at_random = options.extractor == "random"
        self.rounds = options.max_rounds or (RANDOM_ROUNDS if self.at_random else MOST_ROUNDS)
        self.deadline = None if options.time_limit is None else time.monotonic() + options.time_limit
        self.made_by: dict[Op, frozenset[str]] = {}
        self.elaborated: set[Op] = set()
        self.once_called: set[Op] = set()  # by the time that a call in their module was inlined
        self.removed: set[Op] = set()
        self.on_device: set[Op] = set()
        self.reshaped_by: set[str] = set()  # rules whose results were taken with no check of their types
        self.stops: dict[str, None] = {}
        self.past_limits: dict[str, str] = {}  # by rule
        self.chosen: dict[Op, Counter[str]] = defaultdict(Counter)  # by function
        self.draft = Draft.SHARED
        self.trial_ops = math.inf if options.max_rounds else TRIAL_OPS

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """A user's rule can be wrong in ways that show only in what it makes."""
        try:
            yield
        except (InternalError, AttributeError, LookupError, ValueError) as error:
            names = error.rules if isinstance(error, Contradiction) else self.reshaped_by
            rule = next((rule for rule in self.optimizer.catalogue.user_rules if rule.name in names), None)
            if rule is None:
                raise
            what = error if isinstance(error, InternalError) else "what it made is no program"
            message = f"rule `{rule.name}` seems to be wrong: {what}; try `eqopt audit`"
            raise BrokenRule(message, rule.position) from error

    def batch(self, table: Table, callees: Callees, functions: list[Op]) -> None:
        if not (wanted := self.stages_at(callees.index_width, functions)):
            return
        first = wanted[0]
        fork = next((k for k, stage in enumerate(wanted) if stage.on_trial), len(wanted))
        earlier, later = wanted[:fork], [stage for stage in wanted[fork:] if not stage.on_trial]
        self.draft = Draft.SHARED
        self.in_turn(earlier, first, table, callees, functions)
        drafts, removed = {each: self.saved(each) for each in functions if each not in self.removed}, len(self.removed)
        self.draft = Draft.PLAIN
        self.in_turn(later, first, table, callees, functions)
        # Only the model `speed` knows that one arm of a version is all that runs.
        is_speed = isinstance(self.options.cost, str | Path) and self.options.cost != "size"
        # A schedule may inline late. A callee that one draft no longer needs must not go while another calls it.
        if fork < len(wanted) and is_speed and not self.at_random and len(self.removed) == removed:
            first, *later = [replace(each, rules=[r for r in each.rules if not inlines(r)]) for each in (first, *later)]
            self.try_versions(wanted[fork], drafts, callees, partial(self.in_turn, later, first, table, callees))

    def in_turn(self, wanted: list[Stage], first: Stage, table: Table, callees: Callees, functions: list[Op]) -> None:
        for stage in wanted:
            clean_up = None if stage is first else first
            functions = [each for each in functions if each not in self.removed]
            chosen = [each for each in functions if clean_up is None or _may_match(stage, each)]
            convergent = dict.fromkeys(each for each in chosen if convergent_op(each, table))
            if free := [each for each in chosen if each not in convergent]:
                self.stage(stage, callees, free, clean_up)
            if convergent:
                self.stage(_in_step(stage), callees, list(convergent), clean_up and _in_step(clean_up))

    def saved(self, function: Op) -> _Saved:
        return _Saved(function.regions[0], self.chosen[function].copy())

    def restore(self, drafts: dict[Op, _Saved], callees: Callees) -> None:
        for function, draft in drafts.items():
            function.regions[0], self.chosen[function] = draft.body, draft.chosen.copy()
        callees.graph.refresh()

    def try_versions(
        self, stage: Stage, drafts: dict[Op, _Saved], callees: Callees, optimize: Callable[[list[Op]], None]
    ) -> None:
        """Versions the earlier drafts of optimized functions, optimizes these too, and keeps the ones that pay."""
        drafts = {
            each: draft
            for each, draft in drafts.items()
            if _may_match(stage, each)
            and (self.observer.refusals or trials.has_two_memrefs(each, self.options.assume_noalias))
        }
        if not drafts or not stage.rules or (self.deadline is not None and time.monotonic() > self.deadline):
            return
        plain, warnings = {each: self.saved(each) for each in drafts}, (dict(self.stops), dict(self.past_limits))
        self.restore(drafts, callees)
        sizes, self.draft = {each: _size(each) for each in drafts}, Draft.VERSIONED
        places = {each: frozenset(op.position for op in each.walk()) for each in drafts}
        changed = [each for each in self.round(stage, callees, list(drafts)) if _size(each) > sizes[each]]
        tried = []
        for function in sorted(changed, key=lambda each: -self.priced(each, callees)[0]):
            if (copied := _size(function) - sizes[function]) <= self.trial_ops:
                self.trial_ops -= copied
                tried.append(function)
        tried = [each for each in changed if each in tried]
        self.restore({each: draft for each, draft in plain.items() if each not in tried}, callees)
        optimize(tried)
        found = [self.judge(Trial(each, places[each]), plain[each], callees, optimize) for each in tried]
        if not any(each.is_kept for each in found):
            self.stops, self.past_limits = warnings
        if len(tried) < len(changed):
            self.stops[ROUND_BUDGET] = None
        self.observer.on_trials(found + [Trial(each, places[each]) for each in changed if each not in tried])

    def judge(self, trial: Trial, plain: _Saved, callees: Callees, optimize: Callable[[list[Op]], None]) -> Trial:
        function = trial.function
        cost, made = self.priced(function, callees)
        idle = {each.op for each in made if not trials.pays(each.fast, each.slow)}
        undone = frozenset(op.position for version in idle for op in trials.slow_arm(version))
        if 0 < len(idle) < len(made):
            trials.undo(function, idle)
            self.elaborated.discard(function)  # so that the unused tests go
            optimize([function])
            cost, made = self.priced(function, callees)
        versioned = self.saved(function)
        self.restore({function: plain}, callees)
        other_cost, fast = self.priced(function, callees)[0], sum(each.fast for each in made)
        if is_kept := bool(made) and trials.pays(fast, other_cost - (cost - fast)):
            self.restore({function: versioned}, callees)
        return replace(trial, is_kept=is_kept, cost=cost, other_cost=other_cost, undone=undone)

    def priced(self, function: Op, callees: Callees) -> tuple[float, list[trials.Version]]:
        program = self.optimizer.empty_program(callees)
        encode(program, function, Needs())
        prices, body = self.optimizer.cost_model(program), program.bodies[function]
        return prices.code([body]), list(trials.versions(prices, body))

    def stages_at(self, index_width: int, functions: list[Op]) -> list[Stage]:
        """New bounds and trip counts are known to fit an index of 64 bits only, and terms hold no wider one."""
        if index_width == INDEX.width:
            return self.optimizer.stages
        is_narrow = 0 < index_width < INDEX.width
        what = "loops are not restructured" if is_narrow else "nothing is rewritten"
        warning = f"{what} where `index` has {index_width} bits"
        matters = not is_narrow or any(op.name in FOR for each in functions for op in each.walk())
        if matters and warning not in self.outcome.warnings:
            self.outcome.warnings.append(warning)
        if not is_narrow:
            return []
        return [replace(stage, rules=list(filter(_keeps_loops, stage.rules))) for stage in self.optimizer.stages]

    def stage(self, stage: Stage, callees: Callees, functions: list[Op], clean_up: Stage | None) -> None:
        """Rounds, for as long as they find something cheaper."""
        settled = Settled() if clean_up and not self.at_random else None
        for number in range(self.rounds):
            if self.deadline is not None and time.monotonic() > self.deadline:
                self.stops[Stop.TIME] = None
                return
            if number and not self.options.max_rounds and (number + 1) * sum(map(_size, functions)) > WORK:
                break
            closed = settled.closed_loops(functions) if settled else frozenset()
            functions = self.round(stage, callees, functions, clean_up, closed)
            if not functions:
                return
            if clean_up is not None:
                self.stage(clean_up, callees, functions, None)
            if stage.tiles:
                return
            stage = replace(stage, rules=[rule for rule in stage.rules if not rule.only_once])
        if not self.at_random:
            self.stops[ROUND_BUDGET] = None

    def round(
        self,
        stage: Stage,
        callees: Callees,
        functions: list[Op],
        clean_up: Stage | None = None,
        closed: frozenset[Op] = frozenset(),
    ) -> list[Op]:
        """Gives the functions that changed."""
        start, options, observer = time.perf_counter(), self.options, self.observer
        program = self.optimizer.empty_program(callees, not self.on_device.isdisjoint(functions))
        vocabulary = self.optimizer.catalogue.vocabulary
        inlining = {rule.number for rule in stage.rules if inlines(rule)}
        program.inlines, called = bool(inlining), list(callees.graph.uses) if inlining else []
        program.on_device = self.on_device
        views = {view for rule in stage.rules for view in rule.views}
        in_context = frozenset(rule.context_head for rule in stage.rules if rule.in_context)
        for function in functions:
            encode(program, function, Needs(in_context, "Skip" in views, self.made_by, closed))

        refusals: list[Refusal] = []
        log: list[str] = []
        prices = self.optimizer.cost_model(program)
        answers = Answers(program, stage.rules, refusals if observer.refusals else None, prices.code)
        left = None if self.deadline is None else self.deadline - time.monotonic()
        budget = Budget(options.max_nodes, options.max_iterations, options.max_loop_matches, options.backoff, left)
        watch = Watch(log if observer.log else None, observer.count_classes, observer.seminaive, observer.on_iteration)
        saturation = saturate(
            program, stage.rules, answers, vocabulary.commutative, budget, watch, self.optimizer.engines
        )
        self.past_limits |= answers.past_limits
        if saturation.stop is not Stop.SATURATED:
            self.stops[saturation.stop] = None

        saving = Previews(program, partial(self.simplified_price, clean_up, callees)).saving if clean_up else None
        selection = self.select(stage, program, saturation.graph, prices, saving)
        decisions: list[Decision] = []
        changed = [function for function in functions if self.rebuild(function, program, selection, decisions)]
        callees.graph.refresh()
        removed = []
        if any(decision.rule in inlining for decision in decisions):
            self.once_called.update(called)
            removed = self.remove_unused(callees)
        seconds = time.perf_counter() - start
        observer.on_round(
            Round(stage, program, saturation, selection, decisions, refusals, log, seconds, removed, self.draft)
        )
        return [function for function in changed if function not in self.removed]

    def select(self, stage: Stage, program: Program, graph: Graph, prices: Prices, saving: Saving | None) -> Selection:
        forced = {rule.number for rule in stage.rules if rule.settings.forced}
        eager = forced | {rule.number for rule in stage.rules if rule.rule.in_place or stage.on_trial}
        problem = Problem(program, graph, prices, eager, self.random)
        problem.seconds = min(self.options.ilp_time_limit, (self.deadline or math.inf) - time.monotonic())
        policy = Policy(
            forced=forced,
            at_random=self.at_random,
            once={rule.number for rule in stage.rules if rule.only_once},
            steps={rule.number for rule in stage.rules if stage.tiles and not rule.rule.makes_lanes},
            rebuilding={rule.number for rule in stage.rules if rule.rebuilds_loops or stage.contracts},
            margin=-FUSION_LOSS if stage.contracts else prices.margin,
            copying={rule.number for rule in stage.rules if "copying" in rule.rule.groups and not stage.tiles},
            saving=saving,
        )
        if not (graph.edges or graph.forms):
            return Selection(problem, {}, policy)
        if self.options.extractor in ("greedy", "random") or forced or not any(r.rationed for r in stage.rules):
            return Selection(problem, self.optimizer.extractor(problem), policy)
        priced = Selection(problem, greedy.extract(problem), policy)
        problem.offer(loop_choices.offers(priced, program.bodies.values(), {r.number: r.name for r in stage.rules}))
        selection = Selection(problem, self.optimizer.extractor(problem), policy)
        selection.compared = priced.compared
        return selection

    def simplified_price(self, clean_up: Stage, callees: Callees, function: Op) -> tuple[float, float]:
        """Before and after, of a function that stands in no module."""
        aside = _Run(self.optimizer, Outcome(function), Observer())
        aside.deadline = self.deadline
        before = self.priced(function, callees)[0]
        aside.stage(replace(clean_up, rules=[r for r in clean_up.rules if not inlines(r)]), callees, [function], None)
        return before, self.priced(function, callees)[0]

    def remove_unused(self, callees: Callees) -> list[Op]:
        if self.once_called.isdisjoint(callees.functions.values()):
            return []
        removed = callees.graph.remove_unused(self.once_called)
        self.removed.update(removed)
        return removed

    def rebuild(self, function: Op, program: Program, selection: Selection, decisions: list[Decision]) -> bool:
        if function in self.elaborated and not (selection.graph.edges or selection.graph.equated):
            return False
        body = selection.plain(program.bodies[function])
        taken = list(selection.decisions(program.bodies[function]))
        if not taken and function in self.elaborated:
            return False
        self.elaborated.add(function)
        rules = {self.optimizer.rules[decision.rule].rule for decision in taken}
        self.reshaped_by.update(rule.name for rule in rules if rule.on_statements or rule.in_place)
        before = _size(function)
        try:
            lenient, is_small = bool(self.options.without_guards), self.options.cost == "size"
            function.regions[0] = elaborate(
                program.terms, body, self.made_by, lenient, is_affine_scope(function), shares_fills=is_small
            )
        except NotAffine:
            return False
        decisions += taken
        self.chosen[function].update(self.optimizer.rules[decision.rule].name for decision in taken)
        return bool(taken) or _size(function) < before

    def finish(self) -> Outcome:
        for chosen in self.chosen.values():
            self.outcome.chosen.update(chosen)
        warnings = self.outcome.warnings
        warnings += [f"guard {guard} is off: the result may be wrong" for guard in self.options.without_guards]
        warnings += idle_options(self.optimizer.catalogue, self.options) + self.optimizer.left_out
        warnings += [f"rule `{name}` was not applied everywhere: {why}" for name, why in self.past_limits.items()]
        if self.stops:
            budgets, flags = " and ".join(self.stops), " and ".join(BUDGET_FLAGS[stop] for stop in self.stops)
            warnings.append(f"the search stopped at its {budgets}; this is the best program so far; raise {flags}")
        try:
            verify(self.outcome.module)
        except InputError as error:
            if not self.options.without_guards:
                raise InternalError(f"the result is not valid: {error.message}") from None
            warnings.append(f"the result is not valid: {error.message}")
        return self.outcome


def deep_terms() -> AbstractContextManager[None]:
    """Terms nest as deep as the program is long."""
    return room_to_nest(frames=50_000_000)


def _size(function: Op) -> int:
    return sum(1 for _ in function.walk())


def _may_match(stage: Stage, function: Op) -> bool:
    if stage.on_calls:
        return any(op.name in DIRECT_CALL for op in function.walk())
    if stage.contracts and not any(map(_makes_rows, function.walk())):
        return False
    on_loops = all(For.kind in rule.needs or rule.in_context for rule in stage.rules)
    return not on_loops or any(op.name in FOR for op in function.walk())


def _makes_rows(op: Op) -> bool:
    return op.name == "memref.alloc" and len(getattr(op.results[0].type, "shape", None) or ()) > 1


def _keeps_loops(compiled: Compiled) -> bool:
    if versions(compiled):
        return False
    return not compiled.rationed or ("hoisting" in compiled.rule.groups and "user" not in compiled.rule.groups)


def _in_step(stage: Stage) -> Stage:
    """Without the rules that copy or merge code, and so change which of a GPU's threads reach an op together."""
    return replace(stage, rules=[r for r in stage.rules if _keeps_loops(r) and "same_code" not in r.rule.calls])


def _batches(functions: Sequence[Op]) -> Iterator[list[Op]]:
    batch: list[Op] = []
    size = 0
    for function in functions:
        if batch and size + _size(function) > BATCH:
            yield batch
            batch, size = [], 0
        batch.append(function)
        size += _size(function)
    if batch:
        yield batch
