"""The optimizer: takes the functions of a module through the stages."""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace

from eqopt import pieces
from eqopt.configured import Configured
from eqopt.egraph.encode.storage import Callees
from eqopt.frontend.errors import InputError, InternalError
from eqopt.frontend.interfaces import FOR
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX
from eqopt.frontend.limits import room_to_nest
from eqopt.frontend.semantics.functions import bodies, device_functions, tables
from eqopt.frontend.semantics.verifier import verify
from eqopt.observer import Observer, Outcome
from eqopt.rounds import Scene, blaming
from eqopt.schedule import Stage, first_trial, idle_options, keeps_loops
from eqopt.tally import Tally, budget_warnings
from eqopt.tasks import Task, Tasks, is_much


class Optimizer(Configured):
    def deadline_from(self, start: float) -> float:
        return math.inf if self.options.time_limit is None else start + self.options.time_limit

    def run(self, module: Op, observer: Observer | None = None) -> Outcome:
        """Leaves the given module as it is."""
        deadline = self.deadline_from(time.monotonic())
        with deep_terms():
            return self.rewrite(module.clone(), observer or Observer(), deadline)

    def rewrite(self, module: Op, observer: Observer, deadline: float, jobs: int | None = None) -> Outcome:
        """In place. With `jobs` it may fork, so that is only for a process of eqopt's own."""
        run = _Run(self, Outcome(module), observer, deadline, jobs)
        with deep_terms():
            observer.on_start(module)
            with blaming(self, run.reshaped_by):
                outermost = None
                for table in tables(module):
                    callees = Callees(table.op, table.index_width, outermost)
                    outermost = outermost or callees
                    run.table(Scene(table, callees, device_functions(table), reshaped_by=run.reshaped_by))
                return run.finish()


class _Run:
    def __init__(
        self, optimizer: Optimizer, outcome: Outcome, observer: Observer, deadline: float, jobs: int | None
    ) -> None:
        self.optimizer, self.options = optimizer, optimizer.options
        self.outcome = outcome
        self.observer = observer
        self.deadline, self.jobs = deadline, jobs
        self.reshaped_by: set[str] = set()
        self.tallies: dict[Op, Tally] = defaultdict(Tally)  # by function

    def table(self, scene: Scene) -> None:
        """Functions meet only in the stages that inline. After those, one with unrelated nests is cut into pieces."""
        functions = bodies(scene.table.op)
        if not functions or not (stages := self.stages_at(scene.callees.index_width, functions)):
            return
        self.tallies |= {function: Tally() for function in functions}
        tasks = Tasks(self.optimizer, scene, stages[0], self.observer, self.deadline, self.jobs)
        has_sequel = any(table.op is not scene.table.op for table in tables(scene.table.op))
        if self.observer.log:
            self.count(tasks.together(Task(functions, stages), has_sequel))
            return
        start, end = _inlining_span(stages)
        graph = scene.callees.graph
        callers = [each for each in functions if start < end and graph.outline(each).calls]
        linked = {*callers, *[callee for each in callers for callee in graph.callees(each)]}
        on_host = [each for each in functions if each not in scene.on_device]
        cuttable = set(filter(pieces.has_nests, on_host if self.may_cut() else ()))
        staged = [each for each in functions if each in linked or each in cuttable]
        whole = [each for each in functions if each not in linked and each not in cuttable]
        is_parallel = has_sequel or bool(cuttable) or is_much(functions)

        self.count(tasks.apart([Task(staged, stages[:start])], is_parallel))
        if callers:
            self.count(
                tasks.together(Task([each for each in staged if each in linked], stages[start:end]), is_parallel)
            )
        staged = [each for each in staged if each not in scene.removed]
        cuts = {each: found for each in staged if each in cuttable and (found := self.cut(each, scene))}
        parts = [piece.function for each in cuts.values() for piece in each]
        later = Task([each for each in staged if each not in cuts] + parts, stages[end:])
        found_tallies = tasks.apart([Task(whole, stages), later], has_sequel)
        for function, its_pieces in cuts.items():
            found_tallies[function] = self.join(function, its_pieces, found_tallies, scene)
        self.count(found_tallies)
        self.count(tasks.apart([Task(list(cuts), stages[:1])], has_sequel))  # each piece has its own constants
        scene.remove_unused()  # what was inlined may have let other calls go

    def count(self, tallies: Mapping[Op, Tally]) -> None:
        for function, tally in tallies.items():
            self.tallies[function].add(tally)

    def may_cut(self) -> bool:
        """Other settings may ask for a rewrite of unrelated nests, such as their fusion."""
        options = self.options
        if options.rules is not None or options.schedule is not None or options.force or options.cost == "size":
            return False
        return not any(rule.on_statements for rule in self.optimizer.catalogue.user_rules)

    def cut(self, function: Op, scene: Scene) -> list[pieces.Piece]:
        if time.monotonic() > self.deadline:
            return []
        if found := pieces.cut(function):
            self.observer.on_replace([function], [piece.function for piece in found], scene.callees)
        return found

    def join(self, function: Op, parts: list[pieces.Piece], tallies: dict[Op, Tally], scene: Scene) -> Tally:
        function.regions[0], total = pieces.joined(function, parts), Tally()
        scene.elaborated.discard(function)
        scene.callees.graph.refresh()
        self.observer.on_replace([piece.function for piece in parts], [function], scene.callees)
        for piece in parts:
            total.add(tallies.pop(piece.function, Tally()))
        return total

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
        return [replace(stage, rules=list(filter(keeps_loops, stage.rules))) for stage in self.optimizer.stages]

    def finish(self) -> Outcome:
        for tally in self.tallies.values():
            self.outcome.chosen.update(tally.chosen)
        warnings = self.outcome.warnings
        warnings += [f"guard {guard} is off: the result may be wrong" for guard in self.options.without_guards]
        warnings += idle_options(self.optimizer.catalogue, self.options) + self.optimizer.left_out
        warnings += budget_warnings(self.tallies)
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


def _inlining_span(stages: list[Stage]) -> tuple[int, int]:
    """The stages in which a call may be inlined. The first cleans up after all, and a trial takes in all after it."""
    found = [k for k, stage in enumerate(stages) if stage.inlines]
    if not found:
        return 1, 1
    trial = first_trial(stages)
    if found[0] == 0 or trial < found[-1]:
        return min(found[0], trial), len(stages)
    return found[0], found[-1] + 1
