"""egglog itself. Declaring rules costs more than running them on a small program, so rounds share an engine."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eqopt.egraph.extensions import extension
from eqopt.egraph.terms.constructors import declarations

_start, *_pieces = re.split(r"^;; (\w+)\n", Path(__file__).with_name("views.egg").read_text(), flags=re.M)
VIEWS = {"": _start, **dict(zip(_pieces[::2], _pieces[1::2], strict=True))}  # the nameless one is always declared
# The view that declares each relation, and the sorts of its columns.
RELATIONS: dict[str, tuple[str, list[str]]] = {
    name: (view, sorts.split())
    for view, text in VIEWS.items()
    for name, sorts in re.findall(r"^\(relation (\w+) \((.*)\)\)", text, flags=re.M)
}
# `push` and `pop` copy every rule declared and a report of every iteration run, so an engine slows down with use.
ROUNDS_PER_ENGINE = 32


class Engine:
    """`log`, if given, receives a program that plain egglog replays to the same e-graph. One thread uses it."""

    def __init__(self, views: Collection[str], log: list[str] | None = None, seminaive: bool = True) -> None:
        self.views = {"", *views}
        self.log = log
        self.rounds_left = ROUNDS_PER_ENGINE
        self.egraph = extension("egglog.bindings").EGraph(seminaive=seminaive)
        self._declared: set[str] = set()
        self._undone: list[str] = []  # declared during a round, and so forgotten with it
        self._in_round = False
        self.run(declarations())
        self.run("".join(text for name, text in VIEWS.items() if name in self.views))

    def close(self) -> None:
        """Only the thread that made an e-graph may free it, so that is not left to the garbage collector."""
        del self.egraph

    def run(self, text: str) -> list[Any]:
        if self.log is not None:
            self.log.append(text)
        return self.ask(text)

    def ask(self, text: str) -> list[Any]:
        """Runs commands that the log leaves out."""
        outputs: list[Any] = self.egraph.run_program(*self.egraph.parse_program(text))
        return outputs

    def declare(self, text: str) -> None:
        if text not in self._declared:
            self._declared.add(text)
            self.run(text)
            if self._in_round:
                self._undone.append(text)

    def read(self, relation: str, rows: str) -> None:
        """Fills a relation from lines of tab-separated columns, which egglog takes only from a file."""
        (command,) = self.egraph.parse_program(f'(input {relation} "")')
        handle, path = tempfile.mkstemp(prefix="eqopt-")
        try:
            with open(handle, "wb") as file:
                file.write(rows.encode())
            self.egraph.run_program(type(command)(command.span, relation, path))
        finally:
            os.unlink(path)

    @contextmanager
    def round(self) -> Iterator[None]:
        """Afterwards the e-graph is empty again."""
        while self._undone:
            self.run(self._undone.pop(0))
        self.rounds_left -= 1
        self.ask("(push)")
        self._in_round = True
        try:
            yield
        finally:
            self._in_round = False
            self.ask("(pop)")
