"""Runs the stages of many functions: equal ones once, small ones together, and side by side where that is allowed."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from eqopt.configured import Configured
from eqopt.drafts import Drafts
from eqopt.egraph.runtime.budget import Stop
from eqopt.figures import RoundStats
from eqopt.frontend.ir.flat import Flat, Numbering, flatten, ops_in, unflatten
from eqopt.frontend.ir.ops import Op, Region
from eqopt.jobs import Done, can_fork, side_by_side
from eqopt.observer import Observer
from eqopt.pieces import loop_depth
from eqopt.rounds import SHARED_OPS, SMALL, Rounds, Scene, blaming, packed, size
from eqopt.schedule import Stage
from eqopt.tally import Tally


class Task(NamedTuple):
    functions: list[Op]
    stages: Sequence[Stage]


class _Body(NamedTuple):
    """A function's new body, as it may serve an equal function or another process."""

    flat: Flat
    labels: list[Any]  # those that its first body did not have
    made_by: dict[int, frozenset[str]]
    is_elaborated: bool
    tally: Tally


class _Report(NamedTuple):
    bodies: list[_Body]
    once_called: list[str]
    reshaped_by: set[str]


class Tasks:
    """With `jobs`, work may run in forked processes. `first` is the stage that cleans up."""

    def __init__(
        self, optimizer: Configured, scene: Scene, first: Stage, observer: Observer, deadline: float, jobs: int | None
    ) -> None:
        self.optimizer, self.scene, self.first = optimizer, scene, first
        self.observer, self.deadline, self.jobs = observer, deadline, jobs

    def together(self, task: Task, has_sequel: bool) -> dict[Op, Tally]:
        """Each function sees the others change, as inlining needs."""
        self.scene.callees.graph.note_mentions()  # here, so that a forked process and this one agree
        tallies = self._run([task], self.scene, has_sequel)
        self.scene.callees.graph.refresh()
        self.scene.remove_unused()
        return tallies

    def apart(self, wanted: Sequence[Task], has_sequel: bool) -> dict[Op, Tally]:
        """Each function sees the others as they were before, so that no order of work shows in the result."""
        tasks: list[Task] = []
        twins: dict[Op, Op] = {}
        for functions, stages in (task for task in wanted if task.stages):
            twins |= {} if self.observer.on_round else self._twins(functions)
            distinct = [each for each in functions if each not in twins]
            tasks += [Task(run, stages) for run in packed(distinct, _load, SHARED_OPS)]
        if not tasks:
            return {}
        before = {each: each.regions[0] for each in twins.values()}
        scene = replace(self.scene, callees=self.scene.callees.frozen())
        tallies = self._run(tasks, scene, has_sequel)
        bodies = {each: self._pack(each, region, tallies[each]) for each, region in before.items()}
        tallies |= {twin: self._unpack(twin, bodies[model]) for twin, model in twins.items()}
        self.scene.callees.graph.refresh()
        return tallies

    def _twins(self, functions: Sequence[Op]) -> dict[Op, Op]:
        """For each function that differs from an earlier one in names alone, that one."""
        scene, models = self.scene, dict[Hashable, Op]()
        sizes = {each: size(each) for each in functions}
        counts, found = Counter(sizes.values()), {}
        for function in (each for each in functions if counts[sizes[each]] > 1):
            marks = (*function.properties.items(), *function.attributes.items())
            key = (
                function.name,
                *[item for item in marks if item[0] != "sym_name"],
                flatten(function.regions[0], Numbering()),
                tuple(self._made_by(function).items()),
                function in scene.on_device,
                function in scene.elaborated,
            )
            if (model := models.setdefault(key, function)) is not function:
                found[function] = model
        return found

    def _run(self, tasks: list[Task], scene: Scene, has_sequel: bool) -> dict[Op, Tally]:
        # Once egglog has run here nothing can be forked, so a sequel with several tasks counts too.
        is_parallel = (self.jobs or 1) > 1 and (len(tasks) > 1 or has_sequel)
        if self.jobs and (is_parallel or self.deadline < math.inf) and can_fork():
            return self._forked(tasks, scene, self.jobs)
        tallies: dict[Op, Tally] = {}
        for task in self._in_order(tasks):
            rounds = Rounds(self.optimizer, scene, self.observer, self.deadline)
            Drafts(rounds, self.first).run(task.stages, task.functions)
            tallies |= {each: rounds.tallies[each] for each in task.functions}
        return tallies

    def _in_order(self, tasks: list[Task]) -> list[Task]:
        """Under a time limit the short ones go first, or one long search could leave them all undone."""
        if self.deadline == math.inf:
            return tasks
        return sorted(tasks, key=lambda task: max((loop_depth(each), size(each)) for each in task.functions))

    def _forked(self, tasks: list[Task], scene: Scene, processes: int) -> dict[Op, Tally]:
        tasks, done, head = self._in_order(tasks), set(), 0
        reports: dict[int, _Report] = {}
        figures: dict[int, list[RoundStats]] = defaultdict(list)
        for number, message in side_by_side([partial(self._work, t, scene) for t in tasks], processes, self.deadline):
            if isinstance(message, Done):
                done.add(number)
            elif isinstance(message, RoundStats):
                figures[number].append(message)
            else:
                reports[number] = message
            self._tell(figures.pop(head, ()))  # in the order of the tasks, however they finish
            while head in done:
                head += 1
                self._tell(figures.pop(head, ()))
        self._tell(each for number in sorted(figures) for each in figures[number])
        tallies = {function: Tally() for task in tasks for function in task.functions}
        for number, report in reports.items():
            for function, body in zip(tasks[number].functions, report.bodies, strict=True):
                tallies[function] = self._unpack(function, body)
            self.scene.once_called.update(filter(None, map(self.scene.callees.functions.get, report.once_called)))
            self.scene.reshaped_by |= report.reshaped_by
        for function in (each for number, task in enumerate(tasks) if number not in done for each in task.functions):
            tallies[function].stops.add(Stop.TIME)
        return tallies

    def _tell(self, figures: Iterable[RoundStats]) -> None:
        for each in figures:
            self.observer.on_figures(each)

    def _work(self, task: Task, scene: Scene, send: Callable[[Any], None]) -> None:
        """In a forked process. Under a time limit it reports each right program on the way."""
        observer = Observer(on_figures=send, count_classes=self.observer.count_classes)
        rounds = Rounds(self.optimizer, scene, observer, self.deadline)
        before = {each: each.regions[0] for each in task.functions}
        names = {function: name for name, function in self.scene.callees.functions.items()}

        def report() -> None:
            bodies = [self._pack(each, region, rounds.tallies[each]) for each, region in before.items()]
            send(_Report(bodies, [names[each] for each in scene.once_called if each in names], scene.reshaped_by))

        if self.deadline < math.inf:
            rounds.on_change = report
        with blaming(self.optimizer, scene.reshaped_by):
            Drafts(rounds, self.first).run(task.stages, task.functions)
            report()

    def _made_by(self, function: Op) -> dict[int, frozenset[str]]:
        made_by = self.scene.made_by
        return {k: made_by[op] for k, op in enumerate(ops_in(function.regions[0]) if made_by else ()) if op in made_by}

    def _pack(self, function: Op, first_body: Region, tally: Tally) -> _Body:
        labels = _labels(first_body)
        known, flat = len(labels), flatten(function.regions[0], labels)
        return _Body(flat, list(labels)[known:], self._made_by(function), function in self.scene.elaborated, tally)

    def _unpack(self, function: Op, body: _Body) -> Tally:
        function.regions[0] = region = unflatten(body.flat, [*_labels(function.regions[0]), *body.labels])
        ops = list(ops_in(region)) if body.made_by else []
        self.scene.made_by.update({ops[k]: rules for k, rules in body.made_by.items()})
        if body.is_elaborated:
            self.scene.elaborated.add(function)
        return body.tally


def _labels(region: Region) -> Numbering[Any]:
    labels = Numbering[Any]()
    flatten(region, labels)
    return labels


def _load(function: Op) -> int:
    """A function that may take long is a task by itself."""
    ops = size(function)
    return ops if ops <= SMALL and loop_depth(function) < 2 else SHARED_OPS


def is_much(functions: Sequence[Op]) -> bool:
    """Whether they are more than one task."""
    return len(packed(functions, _load, SHARED_OPS)) > 1
