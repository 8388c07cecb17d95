"""The way into egglog: terms as rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from eqopt.egraph.constants import literal_bits
from eqopt.egraph.engine import Engine, sections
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
    "Bare": "Bare", "View": "View", "Indexing": "Indexing", "Global": "Global",
}  # fmt: skip


class Database:
    def __init__(self, engine: Engine, terms: Terms, literals: Collection[str]) -> None:
        self.engine = engine
        self.egraph = engine.egraph
        self.run = engine.run
        self.terms = terms
        self.literals = sorted(literals)
        self.loaded = {terms.nil, terms.empty}
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._types_told = 0
        self.run(f"(union (SeqAt {terms.nil.id}) (Nil))\n(union (ValsAt {terms.empty.id}) (None))")

    def sizes(self) -> dict[str, int]:
        return dict(self.engine.ask("(print-size)")[0].sizes)

    def insert(self, relation: str, row: Row) -> None:
        """Queues a row of numbers and strings. The strings are the rules' own, never the program's."""
        if _VIEW_OF.get(relation.removesuffix("Row"), "equal") in self.engine.views:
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
        for relation, rows in self._rows.items():
            if relation.endswith("Row"):
                self.engine.declare(sections("load.egg")[relation.removesuffix("Row")])
            self.engine.read(relation, "".join(["\t".join(map(str, row)) + "\n" for row in rows]))
            if self.engine.log is not None:
                self.engine.log.extend(f"({relation} {' '.join(map(_spelled, row))})" for row in rows)
        self._rows.clear()
        self.run("(run load 1)")


def _spelled(cell: int | str) -> str:
    return f'"{cell}"' if isinstance(cell, str) else str(cell)
