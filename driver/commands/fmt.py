"""`eqopt fmt`: parse, verify and print."""

from __future__ import annotations

import argparse

from eqopt.commands.parts import add_split_flag, add_via_flag, read_modules, write_parts
from eqopt.frontend.text.printer import print_module


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="an MLIR file; standard input by default")
    parser.add_argument("-o", "--output", metavar="OUT", help="where to write; standard output by default")
    add_via_flag(parser)
    add_split_flag(parser)
    parser.add_argument("--print-generic", action="store_true", help="print every op in generic form")


def run(arguments: argparse.Namespace) -> int:
    _, modules = read_modules(arguments)
    generic = arguments.print_generic
    texts = [None if module is None else print_module(module, generic=generic, exact=True) for module in modules]
    return write_parts(arguments.output, texts)
