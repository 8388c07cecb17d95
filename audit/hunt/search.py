"""Feeds cases to worker processes until they or the time run out."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from eqopt.audit.fuzz import generate
from eqopt.audit.hunt.examine import Case, Cleared, Ending, Examiner, Finding
from eqopt.audit.hunt.faults import Fault, Faults
from eqopt.audit.hunt.tool import Kind
from eqopt.audit.workers import Pool, WorkerDied, workers

TICK_SECONDS = 0.5

# Most passes leave most families alone. After a family's programs came back unchanged n times in a row, it sits out
# n turns, up to this many.
LONGEST_REST = 20


@dataclass(frozen=True)
class HuntOptions:
    jobs: int = 1
    seconds: float = math.inf  # after which no new case is started
    programs: float = math.inf
    shrink_seconds: float = 30  # for each fault
    stop_after: int | None = None  # miscompiles
    folder: Path | None = None  # for reproducers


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


def generated(families: Iterable[str] | None, seed: int) -> Iterator[Case]:
    labelled = generate.labelled(families, seed)
    return (Case(f"{family} #{number} of seed {seed}", family, text) for family, number, text in labelled)


def hunt(
    examiner: Examiner,
    cases: Iterable[Case],
    options: HuntOptions,
    progress: Callable[[Report], None] = lambda report: None,
) -> Report:
    """On Ctrl-C it returns what it has, marked as interrupted."""
    search = _Search(examiner, iter(cases), options)
    try:
        with workers(options.jobs) as pool:
            while search.step(pool):
                progress(search.report)
    except KeyboardInterrupt:
        search.report.interrupted = True
    return search.report


class _Search:
    def __init__(self, examiner: Examiner, cases: Iterator[Case], options: HuntOptions) -> None:
        self._examiner, self._cases, self._options = examiner, cases, options
        self._faults = Faults(options.folder, str(examiner.tool))
        self._start = time.monotonic()
        self._running: dict[Future[Any], Case | Fault] = {}  # what is being examined, or shrunk
        self._started = 0
        self._unchanged: Counter[str] = Counter()  # in a row, by origin
        self._rested: Counter[str] = Counter()
        self.report = Report(self._faults.all)

    def step(self, pool: Pool) -> bool:
        """Keeps every worker busy and takes in what is ready. False once there is nothing left to do."""
        while len(self._running) < self._options.jobs and self._wants_more() and (case := self._next_case()):
            self._running[pool.submit(partial(self._examiner.examine, case))] = case
        if not self._running:
            return False
        done, _ = wait(self._running, TICK_SECONDS, FIRST_COMPLETED)
        self.report.seconds = time.monotonic() - self._start
        for future in [future for future in self._running if future in done]:
            subject = self._running.pop(future)
            if isinstance(future.exception(), WorkerDied):
                if isinstance(subject, Case):  # a fault stays as it was found
                    self._record(subject, Cleared(Ending.UNDECIDED, f"a fault in eqopt, on {subject.name}: it crashed"))
            elif isinstance(subject, Fault):
                self._faults.settle(subject, future.result())
            elif fault := self._record(subject, future.result()):
                deadline = time.monotonic() + self._options.shrink_seconds
                self._running[pool.submit(partial(self._examiner.reduce, fault.finding, deadline))] = fault
        return True

    def _wants_more(self) -> bool:
        enough = self._options.stop_after is not None and len(self.report.miscompiles) >= self._options.stop_after
        return not enough and self.report.seconds < self._options.seconds and self._started < self._options.programs

    def _next_case(self) -> Case | None:
        for case in self._cases:
            if self._rested[case.origin] >= min(self._unchanged[case.origin], LONGEST_REST):
                self._rested[case.origin] = 0
                self._started += 1
                return case
            self._rested[case.origin] += 1
        return None

    def _record(self, case: Case, result: Finding | Cleared) -> Fault | None:
        self.report.tried += 1
        unchanged = isinstance(result, Cleared) and result.ending is Ending.UNCHANGED
        self._unchanged[case.origin] = self._unchanged[case.origin] + 1 if unchanged else 0
        if isinstance(result, Finding):
            return self._faults.add(result, self.report.seconds)
        self.report.cleared[result.ending] += 1
        if result.ending is Ending.UNDECIDED:
            self.report.undecided[result.reason] += 1
        elif result.ending is Ending.UNREADABLE:
            self.report.unreadable.append(result.reason)
        return None
