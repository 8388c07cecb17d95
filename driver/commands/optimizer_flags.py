"""The options that `opt`, `explain` and `export` share."""

from __future__ import annotations

import argparse
from dataclasses import fields
from typing import Any

from eqopt.extract.costs.targets import NAMED
from eqopt.options import EXTRACTORS, Options


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _schedule(text: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(_names(stage)) for stage in text.split("/"))


def add_flags(parser: argparse.ArgumentParser) -> None:
    """A flag that is not given leaves no attribute, so the defaults stand in Options alone."""
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="an MLIR file; standard input by default")

    def section(title: str) -> Any:
        return parser.add_argument_group(title, argument_default=argparse.SUPPRESS).add_argument

    def default(name: str) -> str:
        return f" (default: {getattr(Options, name)})"

    flag = section("rules")
    flag("--rules", action="extend", type=_names, metavar="A,B", help="only these rules or groups; `none` for no rule")
    flag("--disable", action="extend", type=_names, metavar="A,B", help="all but these")
    flag("--rule-file", action="append", dest="rule_files", metavar="F", help="add the rules of this file")
    flag("--force", action="extend", type=_names, metavar="RULE[=FACTOR]", help="take it wherever its guards hold")
    flag("--without-guard", action="append", dest="without_guards", metavar="RULE.GUARD", help="treat it as true")
    flag("--proved-only", action="store_true", help="use no rule that is only tested")
    flag = section("assumptions")
    flag("--assume-noalias", action="store_true", help="different memref arguments are different buffers")
    flag("--fast-math", action="store_true", help="every float op counts as fastmath<fast>")
    flag = section("extraction")
    flag("--cost", metavar="speed|size|FILE", help="the cost model" + default("cost"))
    flag("--target", metavar="NAME|native", help=f"price for this processor: {', '.join(NAMED)}, or the host")
    flag("--extractor", choices=EXTRACTORS, help="how forms are chosen" + default("extractor"))
    flag("--ilp-time-limit", type=float, metavar="SECONDS", help="for each extraction" + default("ilp_time_limit"))
    flag("--seed", type=int, metavar="N", help="for the random extractor" + default("seed"))
    flag("--compute-tolerance", type=float, metavar="F", help="extra work in fusion" + default("compute_tolerance"))
    flag = section("search")
    flag("--schedule", type=_schedule, metavar="A,B/C", help="stages of rules or groups; the first also cleans up")
    flag("--max-nodes", type=int, metavar="N", help="nodes that rules may add in a round" + default("max_nodes"))
    flag("--max-iterations", type=int, metavar="N", help="in a round" + default("max_iterations"))
    flag("--max-rounds", type=int, metavar="N", help="of a stage (default: 8, and fewer in long, cold code)")
    flag("--max-loop-matches", type=int, metavar="N", help="of a loop rule in a round" + default("max_loop_matches"))
    flag("--backoff", type=int, metavar="N", help="matches after which a rule rests; 0 for never" + default("backoff"))
    flag("--time-limit", type=float, metavar="SECONDS", help="for the whole run")


def options_from(arguments: argparse.Namespace) -> Options:
    given = {field.name: getattr(arguments, field.name) for field in fields(Options) if field.name in arguments}
    values: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}
    return Options(**values)
