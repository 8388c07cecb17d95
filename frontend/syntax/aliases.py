"""`#name = ...` and `!name = ...`, which are replaced as text so that other dialects' attributes get them too."""

from __future__ import annotations

import re

from eqopt.frontend.errors import Invalid, require, shorten
from eqopt.frontend.limits import MOST_ALIAS_CHARACTERS, MOST_ALIAS_GROWTH, MOST_BRACKETS

_PARTS = re.compile(r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|//[^\n]*|[#!][\w$.-]+<?|\bloc\s*\(|->|[<>]\s*=|[<>()\[\]{}]')


class Aliases:
    def __init__(self, file_length: int) -> None:
        self._texts: dict[str, str] = {}
        self._budget = min(MOST_ALIAS_GROWTH * max(file_length, 10_000), MOST_ALIAS_CHARACTERS)

    def define(self, name: str, text: str) -> None:
        require("." not in name, "the name of an alias cannot hold a '.'")
        require(name not in self._texts, f"the alias {shorten(name)} is defined twice")
        self._texts[name] = text

    def expand(self, text: str) -> str:
        """The text with no aliases and no comments."""
        if "#" not in text and "!" not in text and "//" not in text:
            return text
        in_location = [False]  # for each open bracket

        def replace(match: re.Match[str]) -> str:
            part = match[0]
            if part[0] == '"' or part == "->" or part[-1] == "=":
                return part
            if part[0] == "/":
                return ""
            if part[-1] in "<([{":
                in_location.append(part[0] == "l" or (in_location[-1] and part in "(["))
            elif part[0] in "#!":
                used = self._use(part, in_location[-1])
                is_result = used[:1] == "(" and text[: match.start()].rstrip().endswith("->")
                return f"({used})" if is_result else used  # a function type that is returned needs brackets
            elif len(in_location) > 1:
                in_location.pop()
            return part

        expanded = _PARTS.sub(replace, text)
        if len(expanded) > len(text):
            _check_nesting(expanded)
        return expanded

    def _use(self, name: str, in_location: bool) -> str:
        text = self._texts.get(name)
        if text is None:
            require(not in_location or "." in name, f"the alias {shorten(name)} is not defined")
            return name  # a dialect's own, or for the grammar to refuse
        self._budget -= len(text)
        if self._budget < 0:
            limit = f"{MOST_ALIAS_GROWTH} times the file, or {MOST_ALIAS_CHARACTERS >> 20} MiB"
            raise Invalid(f"aliases expand to more than the limit of {limit}")
        if not in_location:
            return text
        require(text.startswith("loc"), f"{shorten(name)} is not a location")
        return text[text.find("(") + 1 : -1]


def _check_nesting(text: str) -> None:
    if sum(map(text.count, "<([{")) <= MOST_BRACKETS:
        return
    depth = 0
    for part in _PARTS.findall(text):
        if part[0] != '"' and part != "->":
            depth += (part[-1] in "<([{") - (part[-1] in ">)]}")
            if depth > MOST_BRACKETS:
                raise Invalid(f"with its aliases, this nests deeper than the limit of {MOST_BRACKETS}")
