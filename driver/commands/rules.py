"""`eqopt rules`: list the rules, or show some."""

from __future__ import annotations

import argparse

from eqopt.frontend import files
from eqopt.status import Status


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="a rule, group or definition to show in full")
    parser.add_argument("--rule-file", action="append", default=[], metavar="F", help="add the rules of this file")
    form = parser.add_mutually_exclusive_group().add_argument
    form("--functions", action="store_true", help="list the functions that guards and results may call")
    form("--ops", action="store_true", help="list the ops that take keywords, with those")
    form("--markdown", action="store_true", help="write a catalogue of the rules and functions")


def run(arguments: argparse.Namespace) -> int:
    from eqopt import reference
    from eqopt.rules.catalogue import Catalogue

    catalogue = Catalogue([files.read(path) for path in arguments.rule_file])
    functions = catalogue.vocabulary.functions
    definition = catalogue.definitions.get(arguments.name)
    is_function = definition is not None and not any(rule.answers_to(arguments.name) for rule in catalogue.rules)
    rules = [] if is_function else reference.distinct(catalogue.named([arguments.name or "all"]))
    if arguments.functions:
        text = reference.function_list(functions.values())
    elif arguments.ops:
        text = reference.op_list(catalogue.vocabulary.forms.values())
    elif arguments.markdown:
        text = reference.markdown(rules, functions.values())
    elif arguments.name:
        text = reference.sources([definition] if definition and is_function else rules)
    else:
        text = reference.rule_list(rules)
    files.write(None, text)
    return Status.DONE
