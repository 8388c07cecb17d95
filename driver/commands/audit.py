"""`eqopt audit`: the options that its modes share, and the choice among them."""

from __future__ import annotations

import argparse
import os

from eqopt.commands import audit_pass
from eqopt.commands.numbers import positive
from eqopt.frontend.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="with --pass: programs or folders to try")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--pass", dest="tool", metavar="COMMAND", help="hunt miscompiles in this command")
    parser.add_argument(
        "--assume-noalias", action="store_true", help="different memref arguments are different buffers"
    )
    parser.add_argument("--fast-math", action="store_true", help="every float op counts as fastmath<fast>")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of generated programs and inputs (default 0)")
    parser.add_argument(
        "-j", "--jobs", type=positive, default=os.cpu_count() or 1, metavar="N", help="processes (default: one a core)"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    audit_pass.configure(parser.add_argument_group("options of --pass"))


def run(arguments: argparse.Namespace) -> int:
    if arguments.tool is not None:
        return audit_pass.run(arguments)
    raise InputError("give --pass COMMAND")
