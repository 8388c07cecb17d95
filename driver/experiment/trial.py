"""One input under one setting, and the figures that come of it."""

from __future__ import annotations

import gc
import importlib
import time
from collections.abc import Generator, Sequence
from concurrent.futures import as_completed
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, partial
from pathlib import Path

from eqopt.audit.pools import pool_of
from eqopt.audit.workers import WorkerDied
from eqopt.egraph.solver.formulas import forget_answers
from eqopt.experiment import plugins
from eqopt.frontend.errors import InputError, Source, shorten
from eqopt.frontend.text.parser import parse
from eqopt.observer import Observer
from eqopt.options import Options
from eqopt.pipeline import Optimizer
from eqopt.pricing import module_cost
from eqopt.stats import Stats, count_ops
from eqopt.via import Via, read_mlir


class Ending(StrEnum):
    OK = "ok"
    BAD_INPUT = "bad input"
    TIMEOUT = "timeout"
    FAULT = "fault"


@dataclass(frozen=True)
class Trial:
    input: str
    setting: str
    path: Path
    options: Options
    measure: str
    via: Via | None = None


@dataclass(frozen=True)
class Result:
    """The columns of results.csv, after the input and the setting."""

    status: str
    ops_before: int | None = None
    ops_after: int | None = None
    cost_before: float | None = None
    cost_after: float | None = None
    seconds: float | None = None
    cpu_seconds: float | None = None
    solver_seconds: float | None = None
    rounds: int | None = None
    iterations: int | None = None
    peak_nodes: int | None = None
    rewrites: int | None = None
    stops: str = ""
    ilp_improved: int | None = None
    ilp_gap: float | None = None
    message: str = ""


def run_trials(
    trials: Sequence[Trial], jobs: int, timeout: float, cluster: str | None = None
) -> Generator[tuple[Trial, Result]]:
    """Results come as they are ready, so that none is lost to Ctrl-C. Closing the generator ends every worker."""
    if not trials:
        return
    with pool_of(min(jobs, len(trials)), cluster, _warm_up) as pool:
        running = {pool.submit(partial(run_trial, trial), timeout): trial for trial in trials}
        for future in as_completed(running):
            try:
                result = future.result()
            except TimeoutError:
                result = Result(Ending.TIMEOUT, message=f"not done after {timeout:g} s")
            except WorkerDied as error:
                result = Result(Ending.FAULT, message=f"the process died with status {error.exitcode}")
            yield running[future], result


def _warm_up() -> None:
    """So that no trial pays for what a process does once."""
    for library in ("islpy", "z3", "highspy", "networkx"):
        importlib.import_module(library)
    _optimizer(Options()).run(
        parse(Source("", "func.func @f(%x: i1) -> i1 { %y = arith.ori %x, %x : i1 return %y : i1 }"))
    )
    gc.freeze()
    gc.disable()  # as in `eqopt opt`; it collects between trials


def run_trial(trial: Trial) -> Result:
    try:
        return _measure(trial)
    except InputError as error:
        return Result(Ending.BAD_INPUT, message=_first_words(error))
    except Exception as error:
        return Result(Ending.FAULT, message=f"{type(error).__name__}: {shorten(error, 200)}")


def _first_words(error: InputError) -> str:
    """Without the excerpt, and with the first line of what a tool said."""
    return " ".join(str(error).split("\n")[: 1 if error.position else 2])


@cache
def _optimizer(options: Options) -> Optimizer:
    return Optimizer(plugins.loaded(options))


def _measure(trial: Trial) -> Result:
    module = parse(Source(trial.input, read_mlir(trial.path, trial.via).text))
    optimizer, stats = _optimizer(trial.options), Stats()
    judge = _optimizer(replace(trial.options, cost=trial.measure))
    forget_answers()
    gc.collect()
    start, cpu_start = time.perf_counter(), time.process_time()
    outcome = optimizer.run(module, Observer(on_figures=stats.add_round))
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return Result(
        Ending.OK,
        ops_before=count_ops(module),
        ops_after=count_ops(outcome.module),
        cost_before=module_cost(module, judge),
        cost_after=module_cost(outcome.module, judge),
        seconds=round(seconds, 4),
        cpu_seconds=round(cpu_seconds, 4),
        solver_seconds=round(stats.solver_seconds, 4),
        rounds=len(stats.rounds),
        iterations=len(stats.iterations),
        peak_nodes=stats.peak_nodes,
        rewrites=outcome.chosen.total(),
        stops="; ".join(stats.stops),
        ilp_improved=stats.improved if trial.options.extractor == "ilp" else None,
        ilp_gap=stats.gap if trial.options.extractor == "ilp" else None,
        message="; ".join(outcome.warnings),
    )
