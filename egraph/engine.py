"""egglog itself. Declaring rules costs more than running them on a small program, so rounds share an engine."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from eqopt.egraph.extensions import extension


@cache
def sections(file: str) -> dict[str, str]:
    """The parts of an .egg file, by the name in the `;; name` line over each. The start has the empty name."""
    start, *pieces = re.split(r"^;; (\w+)\n", (Path(__file__).parent / file).read_text(), flags=re.M)
    return {"": start, **dict(zip(pieces[::2], pieces[1::2], strict=True))}


class Engine:
    """`log`, if given, receives a program that plain egglog replays to the same e-graph."""

    def __init__(self, views: Collection[str], log: list[str] | None = None, seminaive: bool = True) -> None:
        self.views = {"equal", *views}
        self.log = log
        self.egraph = extension("egglog.bindings").EGraph(seminaive=seminaive)
        self._declared: set[str] = set()
        self._undone: list[str] = []  # declared during a round, and so forgotten with it
        self._in_round = False
        self.run(sections("schema.egg")[""])
        self.run("".join(text for name, text in sections("views.egg").items() if name in self.views))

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
        """Fills a relation from lines of tab-separated cells, which egglog takes only from a file."""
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
        self.ask("(push)")
        self._in_round = True
        try:
            yield
        finally:
            self._in_round = False
            self.ask("(pop)")
