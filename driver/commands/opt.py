"""`eqopt opt`: optimize a module."""

from __future__ import annotations

import argparse
import sys
import time
from typing import TYPE_CHECKING

from eqopt.commands.numbers import positive
from eqopt.commands.optimizer_flags import add_flags, options_from
from eqopt.commands.parts import add_split_flag, add_via_flag, read_modules, write_parts
from eqopt.frontend import files
from eqopt.frontend.ir.ops import Op
from eqopt.jobs import cores
from eqopt.status import Status

if TYPE_CHECKING:
    from eqopt.observer import Outcome
    from eqopt.pipeline import Optimizer
    from eqopt.stats import Stats


def configure(parser: argparse.ArgumentParser) -> None:
    add_flags(parser)
    parser.add_argument("-o", "--output", metavar="OUT", help="where to write; standard output by default")
    parser.add_argument("--verify", action="store_true", help="check the result against the input before printing it")
    parser.add_argument(
        "--require-proof", action="store_true", help="--verify, and exit with 3 and no output unless all is proved"
    )
    parser.add_argument(
        "-j", "--jobs", type=positive, metavar="N", help="functions and nests at once (default: the cores at hand)"
    )
    add_via_flag(parser)
    add_split_flag(parser)
    parser.add_argument("--print-generic", action="store_true", help="print every op in generic form")
    parser.add_argument("--stats", metavar="FILE", help="write the figures of each round and iteration as JSON")


def run(arguments: argparse.Namespace) -> int:
    started = time.monotonic()
    from eqopt.frontend.text.printer import print_module
    from eqopt.pipeline import Optimizer
    from eqopt.stats import Stats

    optimizer = Optimizer(options_from(arguments))
    files.keep_apart([arguments.stats, arguments.output or "-"], optimizer.options.rule_files)
    files.keep_apart([arguments.stats], [arguments.file])  # the result may replace its input
    deadline, verifies = optimizer.deadline_from(started), arguments.verify or arguments.require_proof
    reading = time.monotonic()
    source, modules = read_modules(arguments)
    texts: list[str | None] = []
    stats, seconds = Stats(), 0.0
    for module in modules:
        if module is None:
            texts.append(None)
            continue
        start = time.monotonic()
        # Checking and printing the result take about as long as reading did.
        until = deadline - (start - reading)
        outcome = _optimize(optimizer, module.clone() if verifies else module, stats, arguments, until)
        seconds += time.monotonic() - start
        for warning in outcome.warnings:
            print(f"warning: {warning}", file=sys.stderr)
        if verifies:
            status = checked(module, outcome.module, optimizer, arguments.require_proof)
            if status is not Status.DONE:
                return status
        texts.append(print_module(outcome.module, generic=arguments.print_generic))
        reading = time.monotonic()
    if optimizer.options.extractor == "ilp":
        print(stats.ilp_remark(), file=sys.stderr)
    if arguments.stats is not None and None not in texts:
        files.write(arguments.stats, stats.to_json(source.name, optimizer.options, seconds))
    return write_parts(arguments.output, texts)


def _optimize(
    optimizer: Optimizer, module: Op, stats: Stats, arguments: argparse.Namespace, deadline: float
) -> Outcome:
    from eqopt.figures import RoundStats
    from eqopt.observer import Observer
    from eqopt.progress import Progress, prompt_interrupts

    progress = Progress()

    def on_figures(figures: RoundStats) -> None:
        stats.add_round(figures)
        progress.round(figures.stage, figures.ops)

    observer = Observer(None, on_figures, progress.iteration, count_classes=arguments.stats is not None)
    with prompt_interrupts(), progress.shown():
        outcome = optimizer.rewrite(module, observer, deadline, arguments.jobs or cores())
    stats.add_outcome(outcome)
    return outcome


def checked(before: Op, after: Op, optimizer: Optimizer, needs_proof: bool = False) -> Status:
    """A counterexample is the command's result, so it goes to standard output. Other verdicts are remarks."""
    from eqopt.audit.verify import Outcome as Reached
    from eqopt.audit.verify.summary import tally, weakest
    from eqopt.judging import compare

    verdicts = compare(before, after, optimizer.options, optimizer.catalogue.vocabulary)
    for verdict in verdicts:
        print(verdict, file=sys.stderr if verdict.counterexample is None else sys.stdout)
    if (least := weakest(verdicts)) is Reached.COUNTEREXAMPLE:
        return Status.REFUTED
    is_nothing = all(verdict.outcome is Reached.UNDECIDED for verdict in verdicts)
    head = (
        "verify"
        if least is not Reached.UNDECIDED
        else f"warning: --verify checked {'nothing' if is_nothing else 'only part'}"
    )
    print(f"{head}: {tally(verdicts)}", file=sys.stderr)
    return Status.UNDECIDED if needs_proof and least is not Reached.PROVED else Status.DONE
