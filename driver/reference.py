"""The rules and functions at hand, for reading: as a list, and as the page docs/rules.md."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby

from eqopt.audit.judge.unproved import table
from eqopt.rules.language.syntax import Definition, Rule
from eqopt.rules.primitives.fields import FIELDS
from eqopt.rules.primitives.registry import Function, Primitive
from eqopt.rules.shaped.form import Form

_PREFACE = """# Rules and functions

`eqopt rules --markdown > docs/rules.md` writes this page from the rule files and the functions' docstrings.
[The rule language](language.md) says how to read a rule.

- `eqopt rules NAME` shows a rule, group or definition in full, with its reasons and examples.
- `eqopt rules` lists each rule's groups and guards, and `eqopt rules --functions` describes every function.
- `eqopt audit --guards --rules NAME` prints, for each `where`, a program that goes wrong without it."""


def distinct(rules: Iterable[Rule]) -> list[Rule]:
    """The cases of a rule share its name and text."""
    return list({rule.name: rule for rule in rules}.values())


def rule_list(rules: Sequence[Rule]) -> str:
    rows = [("RULE", "GROUPS", "GUARDS")]
    rows += [(rule.name, ", ".join(rule.groups), ", ".join(guard.name for guard in rule.guards)) for rule in rules]
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    return "".join(f"{a:{widths[0]}}  {b:{widths[1]}}  {c}".rstrip() + "\n" for a, b, c in rows)


def sources(items: Iterable[Rule | Definition]) -> str:
    return "\n".join(f"{_comment(each.comment)}{each.text}\n" for each in items)


def _comment(text: str) -> str:
    return "".join(f"// {line}".rstrip() + "\n" for line in text.splitlines())


def function_list(functions: Iterable[Function]) -> str:
    return "".join(f"{_signature(each)}\n    {_manual(each)}\n" for each in functions if each.name.isidentifier())


def op_list(forms: Iterable[Form]) -> str:
    """Each op with its operands and keywords. Those in brackets can be read, but a result need not give them."""
    lines = []
    for form in sorted(forms, key=lambda form: form.name):
        keywords = [
            f"{key} = {kind}" if key in form.required else f"[{key} = {kind}]" for key, kind in form.fields.items()
        ]
        lines.append(
            f"{form.name}({', '.join([*form.operands, *sorted(keywords, key=lambda each: each[0] == '[')])})\n"
        )
    return "".join(lines)


def markdown(rules: Sequence[Rule], functions: Iterable[Function]) -> str:
    named = sorted((each for each in functions if each.name.isidentifier()), key=lambda each: each.topic)
    summaries = [(f"`{rule.name}`", _plain(rule.comment.split("\n\n")[0]), rule.verb, rule.groups[0]) for rule in rules]
    built_in = [rule.name for rule in rules if "user" not in rule.groups]
    unproved = [(f"`{name}`", _plain(table()[name])) for name in built_in if name in table()]
    primitives = [(f"`{_signature(each)}`", _plain(each.comment)) for each in named if isinstance(each, Primitive)]
    fields = [(f"`{name}`", field.kind, _plain(field.meaning)) for name, field in FIELDS.items()]
    by_file = groupby((each for each in named if not isinstance(each, Primitive)), lambda each: each.topic)
    definitions = [(file, ", ".join(f"`{each.name}`" for each in group)) for file, group in by_file]
    sections = [
        _table("Rules", ("rule", "says", "verb", "group"), summaries),
        _table("Rules that are not proved", ("rule", "why"), unproved),
        _table("Primitives", ("function", "gives"), primitives),
        _table("Fields", ("field", "kind", "meaning"), fields),
        _table("Definitions", ("file", "defines"), definitions),
    ]
    return "\n\n".join([_PREFACE, *sections]) + "\n"


def _table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows])
    return "\n".join([f"## {title}", "", *lines])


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
