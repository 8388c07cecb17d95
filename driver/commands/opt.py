"""`eqopt opt`: optimize a module."""

from __future__ import annotations

import argparse
import sys
import time
from typing import TYPE_CHECKING

from eqopt.commands.optimizer_flags import add_flags, options_from
from eqopt.commands.parts import add_split_flag, add_via_flag, read_modules, write_parts
from eqopt.frontend import files
from eqopt.frontend.ir.ops import Op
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
    add_via_flag(parser)
    add_split_flag(parser)
    parser.add_argument("--print-generic", action="store_true", help="print every op in generic form")
    parser.add_argument("--stats", metavar="FILE", help="write the figures of each round and iteration as JSON")


def run(arguments: argparse.Namespace) -> int:
    from eqopt.frontend.text.printer import print_module
    from eqopt.pipeline import Optimizer
    from eqopt.stats import Stats

    optimizer = Optimizer(options_from(arguments))
    files.keep_apart([arguments.stats, arguments.output or "-"], optimizer.options.rule_files)
    files.keep_apart([arguments.stats], [arguments.file])  # the result may replace its input
    source, modules = read_modules(arguments)
    texts: list[str | None] = []
    stats, seconds = Stats(), 0.0
    for module in modules:
        if module is None:
            texts.append(None)
            continue
        start = time.perf_counter()
        outcome = _optimize(optimizer, module, stats, count_classes=arguments.stats is not None)
        seconds += time.perf_counter() - start
        for warning in outcome.warnings:
            print(f"warning: {warning}", file=sys.stderr)
        if arguments.verify or arguments.require_proof:
            status = checked(module, outcome.module, optimizer, arguments.require_proof)
            if status is not Status.DONE:
                return status
        texts.append(print_module(outcome.module, generic=arguments.print_generic))
    if optimizer.options.extractor == "ilp":
        print(stats.ilp_remark(), file=sys.stderr)
    if arguments.stats is not None and None not in texts:
        files.write(arguments.stats, stats.to_json(source.name, optimizer.options, seconds))
    return write_parts(arguments.output, texts)


def _optimize(optimizer: Optimizer, module: Op, stats: Stats, count_classes: bool) -> Outcome:
    from eqopt.observer import Observer, Round
    from eqopt.progress import Progress, prompt_interrupts

    progress = Progress()

    def on_round(round_: Round) -> None:
        stats.add_round(round_)
        progress.round(round_.stage.name, round_.program.size)

    with prompt_interrupts(), progress.shown():
        outcome = optimizer.run(module, Observer(on_round, progress.iteration, count_classes=count_classes))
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
