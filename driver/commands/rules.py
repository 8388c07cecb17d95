"""`eqopt rules`: list the rules, or show some."""

from __future__ import annotations

import argparse
import textwrap

from eqopt.frontend import files
from eqopt.status import Status


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a rule or group to show in full")
    parser.add_argument("--rule-file", action="append", default=[], metavar="F", help="add the rules of this file")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--functions", action="store_true", help="list the functions that guards and results may call")
    form("--markdown", action="store_true", help="write a catalogue of the rules and functions")


def run(arguments: argparse.Namespace) -> int:
    from eqopt import reference
    from eqopt.rules.catalogue import Catalogue

    catalogue = Catalogue([files.read(path) for path in arguments.rule_file])
    rules = reference.distinct(catalogue.named([arguments.name or "all"]))
    if arguments.functions:
        text = reference.function_list()
    elif arguments.markdown:
        text = reference.markdown(rules)
    elif arguments.name:
        comments = [textwrap.indent(rule.comment, "// ") + "\n" * bool(rule.comment) for rule in rules]
        text = "\n".join(f"{comment}{rule.text}\n" for comment, rule in zip(comments, rules, strict=True))
    else:
        text = reference.rule_list(rules)
    files.write(None, text)
    return Status.DONE
