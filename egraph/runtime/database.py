"""The way into egglog: terms as rows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from eqopt.egraph.runtime.engine import RELATIONS, Engine
from eqopt.egraph.terms import CONSTRUCTORS, SORTS, UNIT, Const, Pure, Shaped, Term, Terms
from eqopt.egraph.terms.constants import literal_bits
from eqopt.egraph.terms.constructors import to_node
from eqopt.frontend.ir.types import element_of

Row = Sequence[int | str]


@cache
def _loader(table: str) -> str | None:
    """For a table with terms in it: a relation with their numbers in their place, and a rule that looks them up.

    Rows of numbers arrive far quicker than commands.
    """
    constructor = CONSTRUCTORS.get(table)
    sorts = [constructor.kind.sort, *constructor.columns.values()] if constructor else RELATIONS.get(table, ("", []))[1]
    if not any(sort in SORTS for sort in sorts):
        return None
    names = [f"c{k}" for k in range(len(sorts))]
    found = [f"({sort}At {name})" if sort in SORTS else name for name, sort in zip(names, sorts, strict=True)]
    action = f"(union {found[0]} ({table} {' '.join(found[1:])}))" if constructor else f"({table} {' '.join(found)})"
    return (
        f"(relation {table}Row ({' '.join('i64' if sort in SORTS else sort for sort in sorts)}))\n"
        f"(rule (({table}Row {' '.join(names)})) ({action}) :ruleset load)"
    )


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
        """Queues a row, with terms by number. Its strings are the rules' own, never the program's."""
        if relation not in RELATIONS or RELATIONS[relation][0] in self.engine.views:
            self._rows[relation].append(row)

    def add(self, roots: Iterable[Term]) -> None:
        """Queues terms, with all their parts."""
        pending, loaded, rows, terms = list(roots), self.loaded, self._rows, self.terms
        while pending:
            term = pending.pop()
            if term in loaded:
                continue
            loaded.add(term)
            constructor, plain, kids = to_node(terms, term)
            if isinstance(term, Const):
                self._spell(term)
            elif isinstance(term, Shaped):
                self._take_apart(term, *kids)
            elif term.newest < 0 and term.type is not UNIT and isinstance(term, Pure) and not term.is_bound:
                self.insert("Closed", (term.id, term.id))
            elif term in terms.open_inductions:
                self.insert("Open", (term.id,))
            rows[constructor].append((term.id, *plain, *[kid.id for kid in kids]))
            pending.extend(kids)

    def _take_apart(self, op: Shaped, children: Term) -> None:
        for name in dict.fromkeys([op.head, op.attributes.head]):
            self.insert("Shaped", (op.id, name, len(op.operands), children.id))
        for position, operand in enumerate(op.operands):
            self.insert("Operand", (children.id, position, operand.id))

    def _spell(self, constant: Term) -> None:
        element = element_of(constant.type)
        for text in self.literals if len(constant.bits) == 1 else ():
            if literal_bits(text, element) == constant.bits[0]:
                self.insert("Literal", (constant.id, text))

    def flush(self) -> None:
        """Sends what is queued."""
        for number in range(self._types_told, len(self.terms.types)):
            if hasattr(element := element_of(self.terms.types[number]), "width"):
                self.insert("Element", (number, str(element)))
        self._types_told = len(self.terms.types)
        for table, rows in self._rows.items():
            relation = table
            if loader := _loader(table):
                self.engine.declare(loader)
                relation += "Row"
            self.engine.read(relation, "".join(["\t".join(map(str, row)) + "\n" for row in rows]))
            if self.engine.log is not None:
                self.engine.log.extend(f"({relation} {' '.join(map(_spelled, row))})" for row in rows)
        self._rows.clear()
        self.run("(run load 1)")


def _spelled(column: int | str) -> str:
    return f'"{column}"' if isinstance(column, str) else str(column)
