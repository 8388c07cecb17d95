"""`eqopt fmt`: parse, verify and print."""

from __future__ import annotations

import argparse

from eqopt.frontend import files
from eqopt.frontend.parser import SPLIT_MARKER, parse, split_input
from eqopt.frontend.printer import print_module
from eqopt.status import Status


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="an MLIR file; standard input by default")
    parser.add_argument("-o", "--output", metavar="OUT", help="where to write; standard output by default")
    parser.add_argument(
        "--split-input-file", action="store_true", help=f"treat the parts between `{SPLIT_MARKER}` apart"
    )
    parser.add_argument("--print-generic", action="store_true", help="print every op in generic form")


def run(arguments: argparse.Namespace) -> int:
    source = files.read(arguments.file)
    parts = split_input(source) if arguments.split_input_file else [source]
    texts = [print_module(parse(part), generic=arguments.print_generic, exact=True) for part in parts]
    files.write(arguments.output, f"\n{SPLIT_MARKER}\n".join(texts))
    return Status.DONE
