"""`eqopt rules`: list the rules, or show some."""

from __future__ import annotations

import argparse
import textwrap

from eqopt import files
from eqopt.commands import Status


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a rule or group to show in full")
    parser.add_argument("--rule-file", action="append", default=[], metavar="F", help="add the rules of this file")


def run(arguments: argparse.Namespace) -> int:
    from eqopt.rules.catalogue import Catalogue

    catalogue = Catalogue([files.read(path) for path in arguments.rule_file])
    rules = {rule.name: rule for rule in catalogue.named([arguments.name or "all"])}.values()
    if arguments.name:
        comments = [textwrap.indent(rule.comment, "// ") + "\n" * bool(rule.comment) for rule in rules]
        text = "\n".join(f"{comment}{rule.text}\n" for comment, rule in zip(comments, rules, strict=True))
    else:
        rows = [("RULE", "GROUPS", "GUARDS")]
        rows += [(rule.name, ", ".join(rule.groups), ", ".join(guard.name for guard in rule.guards)) for rule in rules]
        widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
        text = "".join(f"{a:{widths[0]}}  {b:{widths[1]}}  {c}".rstrip() + "\n" for a, b, c in rows)
    files.write(None, text)
    return Status.DONE
