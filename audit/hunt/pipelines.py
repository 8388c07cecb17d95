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
    words = list(command.words)
    options = {k: word.lstrip("-") for k, word in enumerate(words) if k and word.startswith("-") and word != "-"}
    for k, option in options.items():
        name, equals, text = option.partition("=")
        if name in _PIPELINE:
            if not equals:
                text = words.pop(k + 1) if k + 1 < len(words) else ""
            return [
                Stage(last, replace(command, words=(*words[:k], f"--pass-pipeline={start}", *words[k + 1 :])))
                for last, start in _beginnings(text)
            ]
    passes = [k for k, option in options.items() if not option.startswith(_SETTINGS)]
    if not passes:
        raise InputError("the command names no pass")
    return [Stage(words[k], replace(command, words=_without(words, passes[n + 1 :]))) for n, k in enumerate(passes)]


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
