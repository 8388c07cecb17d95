"""`eqopt opt`: optimize a module."""

from __future__ import annotations

import argparse
import sys

from eqopt import files
from eqopt.commands import Status
from eqopt.commands.optimizer_flags import add_flags, options_from
from eqopt.frontend.ir import Op
from eqopt.options import Options


def configure(parser: argparse.ArgumentParser) -> None:
    add_flags(parser)
    parser.add_argument("-o", "--output", metavar="OUT", help="where to write; standard output by default")
    parser.add_argument("--verify", action="store_true", help="check the result against the input before printing it")
    parser.add_argument("--split-input-file", action="store_true", help="treat the parts between `// -----` apart")
    parser.add_argument("--print-generic", action="store_true", help="print every op in generic form")


def run(arguments: argparse.Namespace) -> int:
    from eqopt.frontend.parser import SPLIT_MARKER, parse, split_input
    from eqopt.frontend.printer import print_module
    from eqopt.pipeline import Optimizer

    optimizer = Optimizer(options_from(arguments))
    source = files.read(arguments.file)
    texts = []
    for part in split_input(source) if arguments.split_input_file else [source]:
        module = parse(part)
        outcome = optimizer.run(module)
        for warning in outcome.warnings:
            print(f"warning: {warning}", file=sys.stderr)
        if arguments.verify and not may_replace(module, outcome.module, optimizer.options):
            return Status.REFUTED
        texts.append(print_module(outcome.module, generic=arguments.print_generic))
    files.write(arguments.output, f"\n{SPLIT_MARKER}\n".join(texts))
    return Status.DONE


def may_replace(before: Op, after: Op, options: Options) -> bool:
    """A counterexample is the command's result, so it goes to standard output. Other verdicts are remarks."""
    from eqopt.audit.verify import VerifyOptions, verify

    verdicts = verify(before, after, VerifyOptions(assume_noalias=options.assume_noalias, fast_math=options.fast_math))
    for verdict in verdicts:
        print(verdict, file=sys.stderr if verdict.counterexample is None else sys.stdout)
    return all(verdict.counterexample is None for verdict in verdicts)
