"""`eqopt experiment`: run a grid of inputs and settings into CSV and plots."""

from __future__ import annotations

import argparse
import importlib.util
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from eqopt.commands.numbers import positive
from eqopt.commands.parts import add_via_flag
from eqopt.frontend import files
from eqopt.status import Status

if TYPE_CHECKING:
    from eqopt.experiment.tables import Results


def configure(parser: argparse.ArgumentParser) -> None:
    flag = parser.add_argument
    flag("plan", metavar="PLAN.toml", help="the inputs and settings")
    flag("inputs", nargs="*", metavar="INPUT", help="files, folders or globs, in place of the plan's")
    flag("-o", "--output", metavar="DIR", help="the folder for results (default: PLAN-results)")
    flag("-j", "--jobs", type=positive, default=1, metavar="N", help="trials at a time (default: 1)")
    flag("--cluster", metavar="ADDRESS", help="run the trials on this Dask scheduler")
    add_via_flag(parser)
    flag("--fresh", action="store_true", help="forget the results that DIR holds, and run everything")


def run(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from eqopt.experiment.journal import Journal
    from eqopt.experiment.plan import read_plan
    from eqopt.experiment.trial import Ending, Trial, run_trials

    plan = read_plan(arguments.plan, arguments.inputs, arguments.via)
    folder = Path(arguments.output or f"{Path(arguments.plan).stem}-results")
    journal = Journal(folder / "journal.jsonl", plan.timeout, arguments.fresh)
    trials = [
        Trial(name, setting, path, options, plan.measure, plan.via)
        for name, path in plan.inputs.items()
        for setting, options in plan.settings.items()
    ]
    left = [trial for trial in trials if journal.get(trial) is None]
    if done := len(trials) - len(left):
        print(f"resuming: {done} of {len(trials)} trials are done; --fresh runs them again", file=sys.stderr)
    interrupted = False
    try:
        with closing(run_trials(left, arguments.jobs, plan.timeout, arguments.cluster)) as running:
            for trial, result in tqdm(running, total=len(trials), initial=done, unit="trial", disable=None):
                journal.add(trial, result)
    except KeyboardInterrupt:
        interrupted = True

    results = {(trial.input, trial.setting): known for trial in trials if (known := journal.get(trial))}
    _report(results, list(plan.settings), folder, plots=not interrupted)
    if interrupted:
        print(f"interrupted after {len(results)} of {len(trials)} trials; the same command resumes", file=sys.stderr)
        return Status.INTERRUPTED
    endings = Counter(result.status for result in results.values())
    tally = ", ".join(f"{count} {status}" for status, count in endings.most_common())
    print(f"{tally}; see {folder / 'results.csv'}", file=sys.stderr)
    if endings[Ending.FAULT]:
        return Status.FAULT
    return Status.BAD_INPUT if endings[Ending.BAD_INPUT] == len(trials) else Status.DONE


def _report(results: Results, settings: list[str], folder: Path, plots: bool) -> None:
    from eqopt.experiment import tables

    summaries = tables.summarize(results, settings)
    files.write(folder / "results.csv", tables.results_csv(results))
    files.write(folder / "summary.csv", tables.summary_csv(summaries))
    files.write(None, tables.summary_text(summaries))
    if not plots or not summaries[0].compared:
        return
    if importlib.util.find_spec("matplotlib") is None:
        print("warning: no plots, as matplotlib is missing; install it and run the same command", file=sys.stderr)
        return
    from eqopt.experiment.plots import draw

    for name, text in draw(tables.comparable(results, settings)).items():
        files.write(folder / name, text)
