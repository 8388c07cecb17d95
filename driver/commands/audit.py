"""`eqopt audit`: the options that its modes share, and the choice among them."""

from __future__ import annotations

import argparse
from pathlib import Path

from eqopt.commands import audit_infer, audit_pass, audit_rules
from eqopt.commands.numbers import positive
from eqopt.frontend.errors import InputError
from eqopt.jobs import cores


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="rule files (default: the built-in rules); with --pass: programs or folders",
    )
    parser.add_argument("--rule-file", action="append", default=[], metavar="F", help="the same as FILE")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument(
        "--guards", action="store_true", help="show each guard necessary, by a program that goes wrong without it"
    )
    modes.add_argument(
        "--self", dest="self_test", type=positive, metavar="N", help="check eqopt itself on N generated programs"
    )
    modes.add_argument("--infer", action="store_true", help="print the rule file with the guards that it lacks")
    modes.add_argument("--pass", dest="tool", metavar="COMMAND", help="hunt miscompiles in this command")
    parser.add_argument(
        "--assume-noalias", action="store_true", help="different memref arguments are different buffers"
    )
    parser.add_argument("--fast-math", action="store_true", help="every float op counts as fastmath<fast>")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="of generated programs and inputs (default 0)")
    parser.add_argument(
        "-j", "--jobs", type=positive, default=cores(), metavar="N", help="processes (default: one a core)"
    )
    parser.add_argument("--cluster", metavar="ADDRESS", help="run the jobs on this Dask scheduler")
    parser.add_argument(
        "--journal", type=Path, metavar="FILE", help="with --pass or --self: keep each result here, and resume from it"
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    audit_rules.configure(parser.add_argument_group("options for rules"))
    audit_pass.configure(parser.add_argument_group("options of --pass"))


def run(arguments: argparse.Namespace) -> int:
    arguments.files += arguments.rule_file
    is_plain = arguments.tool is None and not (arguments.guards or arguments.self_test or arguments.infer)
    if not is_plain and (arguments.unproved or arguments.require_proof):
        raise InputError("--require-proof and --unproved do not go with --guards, --self, --infer or --pass")
    if arguments.via and (arguments.tool is None or not arguments.files):
        raise InputError("--via goes with --pass and files of MLIR")
    if arguments.journal and arguments.tool is None and not arguments.self_test:
        raise InputError("--journal goes with --pass or --self")
    if arguments.tool is not None:
        return audit_pass.run(arguments)
    if arguments.infer:
        return audit_infer.run(arguments)
    return audit_rules.run(arguments)
