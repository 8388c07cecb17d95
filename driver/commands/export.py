"""`eqopt export`: write the egglog program of one round, or its saturated e-graph."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from eqopt.commands.numbers import positive
from eqopt.commands.optimizer_flags import add_flags, options_from
from eqopt.commands.parts import add_via_flag
from eqopt.frontend import files
from eqopt.status import Status
from eqopt.via import read_mlir

SUFFIXES = {".egg": "egglog", ".json": "json", ".dot": "dot", ".gv": "dot"}


def configure(parser: argparse.ArgumentParser) -> None:
    add_flags(parser)
    add_via_flag(parser)
    flag = parser.add_argument
    flag("--format", choices=["egglog", "json", "dot"], help="by default what the suffix of OUT says, or else egglog")
    flag("-o", "--output", metavar="OUT", help="where to write; standard output by default")
    flag("--stage", metavar="NAME", help="such as simplify or loops; by default the first that has rules")
    flag("--round", type=positive, default=1, metavar="N", help="of that stage (default: 1)")
    flag("--list", action="store_true", help="list the rounds of the run, and export none")


def run(arguments: argparse.Namespace) -> int:
    from eqopt.export.graph import to_dot, to_json
    from eqopt.export.program import to_egglog
    from eqopt.export.rounds import find_round, list_rounds
    from eqopt.frontend.text.parser import parse
    from eqopt.pipeline import Optimizer, deep_terms
    from eqopt.progress import prompt_interrupts

    optimizer = Optimizer(options_from(arguments))
    files.keep_apart([arguments.output], [arguments.file, *optimizer.options.rule_files])
    module = parse(read_mlir(arguments.file, arguments.via))
    format_ = arguments.format or SUFFIXES.get(Path(arguments.output or "").suffix, "egglog")
    with prompt_interrupts(), deep_terms():
        if arguments.list:
            text = "".join([f"{line}\n" for line in list_rounds(optimizer, module)])
        else:
            found = find_round(optimizer, module, arguments.stage, arguments.round)
            text = {"egglog": to_egglog, "json": to_json, "dot": to_dot}[format_](found.round)
            print(f"exporting {found}", file=sys.stderr)
    files.write(arguments.output, text)
    return Status.DONE
