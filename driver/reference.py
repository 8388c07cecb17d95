"""The rules and functions at hand, for reading: as a list, and as the page docs/rules.md."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from eqopt.rules.functions.fields import FIELDS
from eqopt.rules.functions.registry import Function, Primitive
from eqopt.rules.syntax import Definition, Rule

_PREFACE = """# Rules and functions

`eqopt rules --markdown > docs/rules.md` writes this page from the rule files and the functions' docstrings.
`eqopt rules NAME` shows a rule or definition in full, and [the rule language](language.md) says how to read it.

Each heading is a group, as is each name under "also in". A guard in italics is a `limit`: it bounds cost or size.
"""


def distinct(rules: Iterable[Rule]) -> list[Rule]:
    """The cases of a rule share its name and text."""
    return list({rule.name: rule for rule in rules}.values())


def rule_list(rules: Sequence[Rule]) -> str:
    rows = [("RULE", "GROUPS", "GUARDS")]
    rows += [(rule.name, ", ".join(rule.groups), ", ".join(guard.name for guard in rule.guards)) for rule in rules]
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    return "".join(f"{a:{widths[0]}}  {b:{widths[1]}}  {c}".rstrip() + "\n" for a, b, c in rows)


def sources(items: Iterable[Rule | Definition]) -> str:
    return "\n".join(textwrap.indent(f"{each.comment}\n".lstrip(), "// ") + f"{each.text}\n" for each in items)


def function_list(functions: Iterable[Function]) -> str:
    return "".join(f"{_signature(each)}\n    {_manual(each)}\n" for each in functions if each.name.isidentifier())


def markdown(rules: Sequence[Rule], functions: Iterable[Function]) -> str:
    by_file: dict[str, list[tuple[str, ...]]] = defaultdict(list)
    for rule in rules:
        guards = (f"*{guard.name}*" if guard.keyword == "limit" else guard.name for guard in rule.guards)
        row = (f"`{rule.name}`", _plain(rule.comment), rule.verb, ", ".join(guards), ", ".join(rule.groups[1:]))
        by_file[rule.groups[0]].append(row)
    by_topic: dict[bool, dict[str, list[tuple[str, ...]]]] = {True: defaultdict(list), False: defaultdict(list)}
    for each in sorted((each for each in functions if each.name.isidentifier()), key=lambda each: each.topic):
        by_topic[isinstance(each, Primitive)][each.topic].append((f"`{_signature(each)}`", _plain(_manual(each))))
    fields: list[tuple[str, ...]] = [(f"`{name}`", field.kind, _plain(field.meaning)) for name, field in FIELDS.items()]
    lines = [_PREFACE, "## Rules", *_tables(by_file, ("rule", "says", "verb", "guards", "also in"))]
    lines += ["", "## Primitives", *_tables(by_topic[True], ("function", "gives"))]
    lines += _tables({"Fields": fields}, ("field", "kind", "meaning"))
    lines += ["", "## Definitions", *_tables(by_topic[False], ("function", "gives"))]
    return "\n".join(lines) + "\n"


def _tables(sections: dict[str, list[tuple[str, ...]]], heads: tuple[str, ...]) -> Iterator[str]:
    for title, rows in sections.items():
        yield from ("", f"### {title}", "", f"| {' | '.join(heads)} |", "|---" * len(heads) + "|")
        yield from (f"| {' | '.join(row)} |" for row in rows)


def _signature(function: Function) -> str:
    pairs = zip(function.names, function.parameters, strict=True)
    parameters = (kind if name == kind.rstrip("*?") else f"{name}: {kind}" for name, kind in pairs)
    return f"{function.name}({', '.join(parameters)}) -> {function.result}"


def _manual(function: Function) -> str:
    return " ".join(function.comment.split())


def _plain(text: str) -> str:
    """For a table's cell. Comments are algebra, in which Markdown would find emphasis and tags."""
    pieces = " ".join(text.split()).split("`")
    pieces[::2] = [piece.translate({ord(sign): f"\\{sign}" for sign in "\\*<~"}) for piece in pieces[::2]]
    return "`".join(pieces).replace("|", "\\|")
