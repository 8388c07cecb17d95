"""One egglog e-graph, and the way in for terms."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from eqopt.egraph.constants import literal_bits
from eqopt.egraph.terms import UNIT, VARIADIC, Term, Terms
from eqopt.frontend.types import element_of

Row = Sequence[int | str]
CONSTRUCTORS = {
    "Val": ("Name", "Const", "Op1", "Op2", "Op3", "OpN", "In", "Shape"),
    "Vals": ("None", "Item"),
    "Stmt": ("Do", "For", "If", "Let", "Pin", "Block", "Region"),
    "Seq": ("Nil", "Cons", "Then"),
}
# The section of views.egg that declares each relation with rows from outside.
_VIEW_OF = {
    "Literal": "values", "Element": "values", "Commutative": "values", "Open": "statements",
    "Closed": "Closed", "Skip": "Skip", "Passed": "Passed", "Twin": "Twin",
}  # fmt: skip


@cache
def bindings() -> ModuleType:
    """egglog's Rust extension alone. Importing its package would double the time of a small run."""
    name = "egglog.bindings"
    if name not in sys.modules:
        package = importlib.util.find_spec("egglog")
        spec = package and importlib.machinery.PathFinder.find_spec(name, package.submodule_search_locations)
        if spec is None or spec.loader is None:
            raise ModuleNotFoundError(f"No module named '{name}'")
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return sys.modules[name]


@cache
def _text(file: str) -> str:
    return (Path(__file__).parent / file).read_text()


@cache
def _sections(file: str) -> dict[str, str]:
    _, *pieces = re.split(r"^;; (\w+)\n", _text(file), flags=re.M)
    return dict(zip(pieces[::2], pieces[1::2], strict=True))


class Database:
    """`log`, if given, receives a program that plain egglog replays to the same e-graph."""

    def __init__(
        self, terms: Terms, views: Collection[str], literals: Collection[str], log: list[str] | None, seminaive: bool
    ) -> None:
        self.terms = terms
        self.literals = sorted(literals)
        self.log = log
        self.views = {"equal", *views}
        self.loaded = {terms.nil, terms.empty}
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._loaders: set[str] = set()
        self._types_told = 0
        self._folder = tempfile.TemporaryDirectory(prefix="eqopt-")
        self.egraph = bindings().EGraph(fact_directory=self._folder.name, seminaive=seminaive)
        self.run(_text("schema.egg"))
        self.run(f"(union (SeqAt {terms.nil.id}) (Nil))\n(union (ValsAt {terms.empty.id}) (None))")
        self.run("".join(text for name, text in _sections("views.egg").items() if name in self.views))

    def close(self) -> None:
        self._folder.cleanup()

    def run(self, text: str) -> list[Any]:
        if self.log is not None:
            self.log.append(text)
        return self._execute(text)

    def _execute(self, text: str) -> list[Any]:
        outputs: list[Any] = self.egraph.run_program(*self.egraph.parse_program(text))
        return outputs

    def sizes(self) -> dict[str, int]:
        return dict(self._execute("(print-size)")[0].sizes)

    def insert(self, relation: str, row: Row) -> None:
        """Queues a row of numbers and strings. The strings are the rules' own, never the program's."""
        if _VIEW_OF.get(relation.removesuffix("Row"), "equal") in self.views:
            self._rows[relation].append(row)

    def add(self, roots: Iterable[Term]) -> None:
        """Queues terms, with all their parts."""
        pending, loaded, rows, terms = list(roots), self.loaded, self._rows, self.terms
        while pending:
            term = pending.pop()
            if term in loaded:
                continue
            loaded.add(term)
            kind, kids = term.kind, term.kids
            columns: Row = ()
            if kind == "Op":
                columns = (term.head, term.flags, terms.type_number(term.type))
                kind = f"Op{len(kids)}"
                if term.head in VARIADIC or not 1 <= len(kids) <= 3:
                    kind, kids = "OpN", (terms.list(kids),)
                if term.newest < 0 and term.type is not UNIT:
                    self.insert("ClosedRow", (term.id,))
            elif kind == "List":
                kind, kids = "Item", (kids[0], terms.list(kids[1:]))
            elif kind == "Name":
                columns = (term.flags, terms.type_number(term.type))
                if term in terms.open_counters:
                    self.insert("OpenRow", (term.id,))
            elif kind == "Const":
                columns = (terms.type_number(term.type),)
                self._spell(term)
            elif kind in ("Do", "Shape"):
                columns = (term.head if kind == "Do" else term.flags,)
            rows[kind + "Row"].append((term.id, *columns, *[kid.id for kid in kids]))
            pending.extend(kids)

    def _spell(self, constant: Term) -> None:
        element = element_of(constant.type)
        for text in self.literals if len(constant.bits) == 1 else ():
            if literal_bits(text, element) == constant.bits[0]:
                self.insert("LiteralRow", (constant.id, text))

    def flush(self) -> None:
        """Sends what is queued."""
        for number in range(self._types_told, len(self.terms.types)):
            if hasattr(element := element_of(self.terms.types[number]), "width"):
                self.insert("Element", (number, str(element)))
        self._types_told = len(self.terms.types)
        loaders = _sections("load.egg")
        for relation, rows in self._rows.items():
            kind = relation.removesuffix("Row")
            if kind != relation and kind not in self._loaders:
                self._loaders.add(kind)
                self.run(loaders[kind])
            Path(self._folder.name, "rows").write_text("".join(["\t".join(map(str, row)) + "\n" for row in rows]))
            self._execute(f'(input {relation} "rows")')
            if self.log is not None:
                self.log.extend(f"({relation} {' '.join(map(_spelled, row))})" for row in rows)
        self._rows.clear()
        self.run("(run load 1)")


def _spelled(cell: int | str) -> str:
    return f'"{cell}"' if isinstance(cell, str) else str(cell)
