"""The rules and functions at hand, for reading: as a list, and as the page docs/rules.md."""

from __future__ import annotations

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from eqopt.rules.functions import FUNCTIONS
from eqopt.rules.functions.registry import Function
from eqopt.rules.syntax import Rule

_PREFACE = """# Rules and functions

`eqopt rules --markdown > docs/rules.md` writes this page from the rule files and the functions' docstrings.
`eqopt rules NAME` shows a rule in full, and [the rule language](language.md) says how to read it.

Each heading is a group, as is each name under "also in". A guard in italics is a `limit`: it bounds cost or size.
"""
_KINDS = """
A `count` is a whole number with no type, `code` is one statement or several, and a `condition` is a formula that a
solver is asked about. `same` is a constant of the operand's type. `*` marks a parameter that repeats, and `?` one that
may be left out.
"""


def distinct(rules: Iterable[Rule]) -> list[Rule]:
    """The cases of a rule share its name and text."""
    return list({rule.name: rule for rule in rules}.values())


def rule_list(rules: Sequence[Rule]) -> str:
    rows = [("RULE", "GROUPS", "GUARDS")]
    rows += [(rule.name, ", ".join(rule.groups), ", ".join(guard.name for guard in rule.guards)) for rule in rules]
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    return "".join(f"{a:{widths[0]}}  {b:{widths[1]}}  {c}".rstrip() + "\n" for a, b, c in rows)


def function_list() -> str:
    return "".join(f"{_signature(function)}\n    {_manual(function)}\n" for function in FUNCTIONS.values())


def markdown(rules: Sequence[Rule]) -> str:
    by_file: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    for rule in rules:
        guards = (f"*{guard.name}*" if guard.keyword == "limit" else guard.name for guard in rule.guards)
        row = (f"`{rule.name}`", _plain(rule.comment), rule.verb, ", ".join(guards), ", ".join(rule.groups[1:]))
        by_file[rule.groups[0]].append(row)
    by_module: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    for function in FUNCTIONS.values():
        topic = (inspect.getdoc(inspect.getmodule(function.run)) or "").partition(".")[0]
        by_module[topic].append((f"`{_signature(function)}`", _plain(_manual(function))))
    lines = [_PREFACE, "## Rules", *_tables(by_file, ("rule", "says", "verb", "guards", "also in"))]
    lines += ["", "## Functions", _KINDS.rstrip(), *_tables(dict(sorted(by_module.items())), ("function", "gives"))]
    return "\n".join(lines) + "\n"


def _tables(sections: dict[str, list[tuple[str, ...]]], heads: tuple[str, ...]) -> Iterator[str]:
    for title, rows in sections.items():
        yield from ("", f"### {title}", "", f"| {' | '.join(heads)} |", "|---" * len(heads) + "|")
        yield from (f"| {' | '.join(row)} |" for row in rows)


def _signature(function: Function) -> str:
    names = list(inspect.signature(function.run).parameters)[1:]
    pairs = zip(names, function.parameters, strict=False)
    parameters = (kind if name.rstrip("_") == kind.rstrip("*?") else f"{name}: {kind}" for name, kind in pairs)
    return f"{function.name}({', '.join(parameters)}) -> {function.result}"


def _manual(function: Function) -> str:
    return " ".join((function.run.__doc__ or "").split())


def _plain(text: str) -> str:
    """For a table's cell. Comments are algebra, in which Markdown would find emphasis and tags."""
    pieces = " ".join(text.split()).split("`")
    pieces[::2] = [piece.translate({ord(sign): f"\\{sign}" for sign in "\\*<~"}) for piece in pieces[::2]]
    return "`".join(pieces).replace("|", "\\|")
