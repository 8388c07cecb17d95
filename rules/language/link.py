"""Ties each call to the definition that it names."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from eqopt.frontend.errors import InputError
from eqopt.rules.language.syntax import Definition, Kind, RuleFile, walk


def link(files: Sequence[RuleFile], outer: Mapping[str, Definition]) -> dict[str, Definition]:
    """Gives the files' own definitions. They hide the outer ones, so that a new built-in name breaks no rule file."""
    own: dict[str, Definition] = {}
    for definition in (each for file in files for each in file.definitions):
        if (first := own.setdefault(definition.name, definition)) is not definition:
            raise InputError(f"`{definition.name}` is already defined at {first.position}", definition.position)
    scope = {**{name: each for name, each in outer.items() if each.is_public}, **own}
    for file in files:
        expressions = [each for rule in file.rules for each in rule.expressions()]
        expressions += [each for definition in file.definitions for each in definition.expressions()]
        expressions += [node for each in file.declarations for node in (each.meaning, each.price) if node]
        for node in (node for node in walk(expressions) if node.kind is Kind.CALL):
            node.definition = scope.get(node.text)
    return own
