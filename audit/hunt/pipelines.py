"""The passes in a command of `mlir-opt`'s kind, and the commands that stop after each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from eqopt.audit.hunt.tool import Command
from eqopt.frontend.errors import InputError

_PIPELINE = ("pass-pipeline", "p")
_SETTINGS = (
    "allow-unregistered-dialect", "debug", "disable-patterns", "dump-pass-pipeline", "enable-patterns", "irdl-file",
    "load-", "log-", "mlir-", "no-implicit-module", "verify-",
)  # fmt: skip


class Stage(NamedTuple):
    name: str  # of its last pass, as it was written
    command: Command


def stages(command: Command) -> list[Stage]:
    """Every option is taken for a pass, but for those of `mlir-opt` that are known to be none."""
    words = command.words
    options = {k: word.lstrip("-") for k, word in enumerate(words) if k and word.startswith("-") and word != "-"}
    if (k := next((k for k, option in options.items() if option.partition("=")[0] in _PIPELINE), None)) is not None:
        end = k + 1 if "=" in words[k] else k + 2
        text = words[k].partition("=")[2] or "".join(words[k + 1 : end])
        found = [(last, (*words[:k], f"--pass-pipeline={start}", *words[end:])) for last, start in _beginnings(text)]
    else:
        passes = [k for k, option in options.items() if not option.startswith(_SETTINGS)]
        found = [(words[k], _without(words, passes[n + 1 :])) for n, k in enumerate(passes)]
    if not found:
        raise InputError("the command names no pass")
    return [Stage(name, replace(command, words=cut)) for name, cut in found]


def _without(words: Sequence[str], places: Sequence[int]) -> tuple[str, ...]:
    return tuple(word for k, word in enumerate(words) if k not in places)


def _beginnings(text: str) -> Iterator[tuple[str, str]]:
    """Each pass of a textual pipeline, and the pipeline up to it."""
    start, depth, braces, quote = 0, 0, 0, ""
    for k, character in enumerate(text):
        if quote:
            quote = "" if character == quote else quote
        elif character in "'\"":
            quote = character
        elif character in "{}":
            braces += 1 if character == "{" else -1
        elif character in "(,)" and not braces:
            if character != "(" and (name := text[start:k].strip()):
                yield name, text[:k] + ")" * depth
            start, depth = k + 1, depth + (character == "(") - (character == ")")
    if depth or braces or quote or not start:
        raise InputError(f"--pass-pipeline needs the form builtin.module(PASS, ...), with brackets that match: {text}")
