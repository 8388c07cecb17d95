"""Feeds cases to worker processes until they or the time run out."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from eqopt.audit.hunt.examine import Case, Cleared, Ending, Examiner, Finding, as_data, from_data
from eqopt.audit.hunt.faults import Fault, Faults
from eqopt.audit.hunt.supply import Supply, heeded
from eqopt.audit.hunt.tool import Kind
from eqopt.audit.journal import Journal
from eqopt.audit.pools import pool_of
from eqopt.audit.workers import Pool, WorkerDied

TICK_SECONDS = 0.5


@dataclass(frozen=True)
class HuntOptions:
    jobs: int = 1
    seconds: float = math.inf  # after which no new case is started
    programs: float = math.inf
    shrink_seconds: float = 30  # for each fault
    stop_after: int | None = None  # miscompiles
    folder: Path | None = None  # for reproducers
    mutates: bool = False
    cluster: str | None = None
    journal: Path | None = None


@dataclass
class Report:
    faults: list[Fault]
    tried: int = 0
    cleared: Counter[Ending] = field(default_factory=Counter)
    undecided: Counter[str] = field(default_factory=Counter)  # by reason
    unreadable: list[str] = field(default_factory=list)  # the error for each
    seconds: float = 0
    interrupted: bool = False

    @property
    def miscompiles(self) -> list[Fault]:
        return [fault for fault in self.faults if fault.finding.kind is Kind.MISCOMPILE]

    @property
    def changed(self) -> int:
        """The programs that came back changed, and so were to be compared."""
        wrong = sum(fault.count for fault in self.miscompiles)
        return self.cleared[Ending.AGREED] + self.cleared[Ending.UNDECIDED] + wrong

    @property
    def mostly_undecided(self) -> bool:
        return 2 * self.cleared[Ending.UNDECIDED] > self.changed


def hunt(
    examiner: Examiner,
    cases: Iterable[Case],
    options: HuntOptions,
    progress: Callable[[Report], None] = lambda report: None,
) -> Report:
    """On Ctrl-C it returns what it has, marked as interrupted."""
    search = _Search(examiner, cases, options)
    try:
        with pool_of(options.jobs, options.cluster) as pool:
            while search.step(pool):
                progress(search.report)
    except KeyboardInterrupt:
        search.report.interrupted = True
        search.record_the_rest()
    return search.report


class _Search:
    """Results are recorded in the order of their cases, so the report does not depend on the workers."""

    def __init__(self, examiner: Examiner, cases: Iterable[Case], options: HuntOptions) -> None:
        self._examiner, self._options = examiner, options
        self._supply = Supply(cases, examiner.options.seed, options.mutates)
        self._faults = Faults(options.folder, str(examiner.tool))
        self._journal = Journal(options.journal, [str(examiner.tool), str(examiner.prepare), asdict(examiner.options)])
        self._start = time.monotonic()
        self._cases: list[Case] = []
        self._results: dict[int, Finding | Cleared] = {}
        self._running: dict[Future[Any], int | Fault] = {}  # the number of a case, or what is being shrunk
        self._learnt = self._waiting = 0  # results that the supply has; findings that are not yet recorded
        self.report = Report(self._faults.all)

    def step(self, pool: Pool) -> bool:
        """Keeps every worker busy and takes in what is ready. False once there is nothing left to do."""
        self._record_in_order(pool)
        if self._has_enough() and not self._is_shrinking():
            return False
        while len(self._running) < pool.size and self._wants_more(pool) and self._start_one(pool):
            self._record_in_order(pool)
        if not self._running:
            return False
        done, _ = wait(self._running, TICK_SECONDS, FIRST_COMPLETED)
        self.report.seconds = time.monotonic() - self._start
        for future in done:
            self._take(self._running.pop(future), future)
        return True

    def _is_shrinking(self) -> bool:
        return any(isinstance(subject, Fault) for subject in self._running.values())

    def _has_enough(self) -> bool:
        return self._options.stop_after is not None and len(self.report.miscompiles) >= self._options.stop_after

    def _wants_more(self, pool: Pool) -> bool:
        is_within = self.report.seconds < self._options.seconds and len(self._cases) < self._options.programs
        return is_within and self._waiting < 2 * pool.size and not self._has_enough()

    def _learn(self, count: int) -> bool:
        while self._learnt < count and self._learnt in self._results:
            self._supply.learn(self._cases[self._learnt], self._results[self._learnt])
            self._learnt += 1
        return self._learnt >= count

    def _start_one(self, pool: Pool) -> bool:
        number = len(self._cases)
        case = self._supply.next() if self._learn(heeded(number)) else None
        if case is None and self._learnt >= heeded(number) and self._learn(number):
            case = self._supply.next()  # the last results may give something to mutate
        if case is None:
            return False
        self._cases.append(case)
        if known := self._journal.get(asdict(case)):
            self._keep(number, from_data(case, known))
        else:
            self._running[pool.submit(partial(self._examiner.examine, case))] = number
        return True

    def _keep(self, number: int, result: Finding | Cleared) -> None:
        self._results[number] = result
        self._waiting += isinstance(result, Finding)

    def _take(self, subject: int | Fault, future: Future[Any]) -> None:
        has_died = isinstance(future.exception(), WorkerDied)
        if isinstance(subject, Fault):
            if not has_died:  # else the fault stays as it was found
                self._journal.add(subject.finding.input, as_data(future.result()))
                self._faults.settle(subject, future.result())
        elif has_died:
            self._keep(
                subject, Cleared(Ending.UNDECIDED, f"a fault in eqopt, on {self._cases[subject].name}: it crashed")
            )
        else:
            self._journal.add(asdict(self._cases[subject]), as_data(future.result()))
            self._keep(subject, future.result())

    def _record_in_order(self, pool: Pool) -> None:
        """Whether a finding is a known fault depends on what the last one was shrunk to."""
        while (result := self._results.get(self.report.tried)) and not self._has_enough():
            if isinstance(result, Finding) and self._is_shrinking():
                return
            if (fault := self._record(result)) is None:
                continue
            if known := self._journal.get(fault.finding.input):
                shrunk = from_data(fault.finding.case, known)
                assert isinstance(shrunk, Finding)
                self._faults.settle(fault, shrunk)
            else:
                task = partial(self._examiner.reduce, fault.finding, self._options.shrink_seconds)
                self._running[pool.submit(task)] = fault

    def record_the_rest(self) -> None:
        for number in [each for each in sorted(self._results) if each >= self.report.tried]:
            self._record(self._results[number])

    def _record(self, result: Finding | Cleared) -> Fault | None:
        self.report.tried += 1
        if isinstance(result, Finding):
            self._waiting -= 1
            return self._faults.add(result, self.report.seconds)
        self.report.cleared[result.ending] += 1
        if result.ending is Ending.UNDECIDED:
            self.report.undecided[result.reason] += 1
        elif result.ending is Ending.UNREADABLE:
            self.report.unreadable.append(result.reason)
        return None
