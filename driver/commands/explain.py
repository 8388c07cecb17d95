"""`eqopt explain`: tell which rules fired, which did not, and why."""

from __future__ import annotations

import argparse
import sys

from eqopt.commands.optimizer_flags import add_flags, options_from
from eqopt.commands.parts import add_split_flag, add_via_flag, read_modules, write_result
from eqopt.frontend import files
from eqopt.status import Status


def configure(parser: argparse.ArgumentParser) -> None:
    add_flags(parser)
    flag = parser.add_argument_group("report").add_argument
    flag("--rule", action="append", default=[], metavar="NAME", help="all about this rule or group, near misses too")
    flag("--all", action="store_true", help="minor remarks too: limits, guards of value rules, forms not chosen")
    flag("--json", action="store_true", help="write JSON in place of text")
    flag("--html", metavar="OUT", help="also write a page with both programs, the costs and the e-graph")
    flag("-o", "--output", metavar="OUT", help="where to write the remarks; standard output by default")
    flag("--verify", action="store_true", help="check the result against the input first")
    add_via_flag(parser)
    add_split_flag(parser)
    flag("--print-generic", action="store_true", help="show the result in generic form on the page")


def run(arguments: argparse.Namespace) -> int:
    from eqopt.commands.opt import checked
    from eqopt.explain.page import page
    from eqopt.explain.run import explain
    from eqopt.pipeline import Optimizer

    optimizer = Optimizer(options_from(arguments))
    files.keep_apart([arguments.html, arguments.output], [arguments.file, *optimizer.options.rule_files])
    source, parsed = read_modules(arguments)
    parts = list(parsed)
    modules = [module for module in parts if module is not None]
    names = [name.strip() for text in arguments.rule for name in text.split(",")]
    report = explain(
        optimizer, modules, source.name, rules=names, everything=arguments.all, pictures=bool(arguments.html)
    )
    for warning in report.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    pairs = zip(modules, report.results, strict=True)
    refuted = arguments.verify and any(checked(*pair, optimizer) is Status.REFUTED for pair in pairs)
    whole = len(modules) == len(parts)
    if arguments.html:
        write_result(arguments.html, page(report, source, arguments.print_generic), whole)
    if arguments.html != "-" or arguments.output:
        write_result(arguments.output, report.json() if arguments.json else report.text(), whole)
    return Status.REFUTED if refuted else Status.DONE if whole else Status.BAD_INPUT
