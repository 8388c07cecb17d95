"""The way into egglog: terms as rows.

Small programs share a database, since setting one up costs more than they do. They share no term but the empty
sequence and the empty list, so no rule sees two of them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, lru_cache
from typing import Any

from eqopt.egraph.runtime.engine import RELATIONS, Engine
from eqopt.egraph.terms import CONSTRUCTORS, SORTS, UNIT, Const, Name, Pure, Shaped, Term, Terms
from eqopt.egraph.terms.constants import literal_bits
from eqopt.egraph.terms.constructors import to_node
from eqopt.frontend.ir.types import element_of

Row = tuple[int | str, ...]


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
    """`programs` are the terms of each member, and how many of them are its input."""

    def __init__(self, engine: Engine, programs: Sequence[tuple[Terms, int]], literals: Collection[str]) -> None:
        self.engine = engine
        self.run = engine.run
        self.literals = sorted(literals)
        self.rows: dict[str, list[Row]] = defaultdict(list)  # queued
        self.present: set[str] = set()  # what has been queued, as in a rule's `needs`
        self.replies = 0
        count, most = len(programs), max(encoded for _, encoded in programs)
        # Numbers interleave, and all inputs end below one bound.
        self.members = [
            Member(self, terms, k, count, (most - encoded) * count + k) for k, (terms, encoded) in enumerate(programs)
        ]
        self.insert("Encoded", (most * count,))
        for member in self.members:
            self.insert("Nil", (member.number(member.terms.nil),))
            self.insert("None", (member.number(member.terms.empty),))

    def sizes(self) -> dict[str, int]:
        return dict(self.engine.ask("(print-size)")[0].sizes)

    def insert(self, relation: str, row: Row) -> None:
        """Queues a row, with terms by number. Its strings are the rules' own, never the program's."""
        if relation not in RELATIONS or RELATIONS[relation][0] in self.engine.views:
            self.rows[relation].append(row)

    def flush(self) -> None:
        """Sends what is queued."""
        for member in self.members:
            member.tell_types()
        has_terms = False
        for table, rows in self.rows.items():
            relation = table
            if loader := _loader(table):
                self.engine.declare(loader)
                relation, has_terms = relation + "Row", True
            line = "\t".join(["%s"] * len(rows[0])) + "\n"
            self.engine.read(relation, "".join(map(line.__mod__, rows)))
            if self.engine.log is not None:
                self.engine.log.extend(f"({relation} {' '.join(map(_spelled, row))})" for row in rows)
        self.rows.clear()
        if has_terms:
            self.run("(run load 1)")


class Member:
    """One program in a database, and the numbers by which egglog knows its terms, names and types."""

    def __init__(self, database: Database, terms: Terms, index: int, stride: int, first: int) -> None:
        self.database = database
        self.terms = terms
        self.index, self.stride, self.first = index, stride, first
        self.loaded = {terms.nil, terms.empty}
        self._types_told = 0

    def number(self, term: Term) -> int:
        return self.first + term.id * self.stride

    def _type(self, number: int) -> int:
        """That of ranges and facts is never above 0."""
        return number * self.stride + self.index if number else -self.index

    def own(self, kind: type[Term], plain: dict[str, Any]) -> dict[str, Any]:
        """A node's plain columns as the member's terms number them."""
        for key in ("type", "id", *["flags"] * (kind is Name)) if self.stride > 1 else ():
            if key in plain:
                plain[key] = max(plain[key], 0) // self.stride
        return plain

    def add(self, roots: Iterable[Term]) -> None:
        """Queues terms, with all their parts."""
        pending, loaded, terms, database = list(roots), self.loaded, self.terms, self.database
        index, stride, first, rows, present = self.index, self.stride, self.first, database.rows, database.present
        while pending:
            term = pending.pop()
            if term in loaded:
                continue
            loaded.add(term)
            constructor, kids = to_node(terms, term)
            row: list[int | str] = [first + term.id * stride]
            for key in term.columns:
                if key == "head":
                    row.append(term.head)
                elif key == "type":
                    row.append(self._type(terms.type_number(term.type)))
                elif key == "id" or constructor == "Name":
                    row.append(getattr(term, key) * stride + index)
                else:
                    row.append(term.flags)
            for kid in kids:
                row.append(first + kid.id * stride)
            rows[constructor].append(tuple(row))
            pending += kids
            present.add(symbol(term))
            if term.sort == "Val":
                self._describe(term, kids)

    def _describe(self, value: Term, kids: Sequence[Term]) -> None:
        if isinstance(value, Const):
            self._spell(value)
        elif isinstance(value, Shaped):
            self._take_apart(value, *kids)
        elif value.newest < 0 and value.type is not UNIT and isinstance(value, Pure) and not value.is_bound:
            self.database.insert("Closed", (self.number(value), self.number(value)))
        elif value in self.terms.open_inductions:
            self.database.insert("Open", (self.number(value),))

    def _take_apart(self, op: Shaped, children: Term) -> None:
        for name in dict.fromkeys([op.head, op.attributes.head]):
            self.database.insert("Shaped", (self.number(op), name, len(op.operands), self.number(children)))
        for position, operand in enumerate(op.operands):
            self.database.insert("Operand", (self.number(children), position, self.number(operand)))

    def _spell(self, constant: Term) -> None:
        element = element_of(constant.type)
        for text in self.database.literals if len(constant.bits) == 1 else ():
            if _literal_bits(text, element) == constant.bits[0]:
                self.database.insert("Literal", (self.number(constant), text))

    def tell_types(self) -> None:
        for number in range(self._types_told, len(self.terms.types)):
            if hasattr(element := element_of(self.terms.types[number]), "width"):
                self.database.insert("Element", (self._type(number), str(element)))
        self._types_told = len(self.terms.types)


_literal_bits = lru_cache(maxsize=1 << 10)(literal_bits)


def symbol(term: Term) -> str:
    """As in a rule's `needs`."""
    return term.head if "head" in term.columns else term.kind


def _spelled(column: int | str) -> str:
    return f'"{column}"' if isinstance(column, str) else str(column)
