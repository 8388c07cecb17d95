"""The way out of egglog: its classes as terms."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from eqopt.egraph.database import CONSTRUCTORS, Database
from eqopt.egraph.terms import Term

Edge = tuple[Term, int]  # where it leads, and the number of its rule
_PLAIN_COLUMNS = {"Op1": 3, "Op2": 3, "Op3": 3, "OpN": 3, "Do": 1, "Shape": 1}


@dataclass
class Graph:
    """A saturated e-graph. A class is known by one term: its constant, or else its oldest."""

    classes: dict[Term, Term] = field(default_factory=dict)  # for each term that is not the one for its class
    forms: dict[Term, list[Term]] = field(default_factory=dict)  # of each class of values that has several
    edges: dict[Term, list[Edge]] = field(default_factory=dict)  # one-way, from values and from sequences
    equated: list[Edge] = field(default_factory=list)  # the class that each union made, and its rule

    def find(self, term: Term) -> Term:
        return self.classes.get(term, term)


class Snapshot:
    def __init__(self, database: Database) -> None:
        self.egraph = database.egraph
        self.terms = database.terms
        self.tables = self.egraph.freeze().functions
        self.known: dict[Any, Term] = {}
        self.graph = Graph()
        number, every, known, others = self.egraph.value_to_i64, self.terms.all, self.known, []
        for sort in CONSTRUCTORS:
            for row in self.tables[sort + "At"].rows:
                term, class_ = every[number(row.inputs[0])], row.output
                rival = known.setdefault(class_, term)
                if rival is not term:
                    known[class_], loser = sorted((rival, term), key=lambda each: (each.kind != "Const", each.id))
                    others.append((loser, class_))
        self.graph.classes = {term: known[class_] for term, class_ in others}

    def term(self, class_: Any) -> Term:
        if class_ not in self.known:
            self._name_new_classes()
        return self.known[class_]

    def rows(self, relation: str) -> Iterator[list[Any]]:
        return (row.inputs for row in self.tables[relation].rows)

    def _name_new_classes(self) -> None:
        """Gives a term to each class that egglog's rules made."""
        known = self.known
        waiting: dict[Any, list[tuple[str, Any]]] = defaultdict(list)
        kinds = [kind for kinds in CONSTRUCTORS.values() for kind in kinds]
        pending = [(kind, row) for kind in kinds for row in self.tables[kind].rows if row.output not in known]
        for kind, row in pending:  # grows as classes get their terms
            class_ = row.output
            if class_ in known:
                continue
            missing = next((kid for kid in row.inputs[_PLAIN_COLUMNS.get(kind, 0) :] if kid not in known), None)
            if missing is not None:
                waiting[missing].append((kind, row))
            else:
                known[class_] = self._node(kind, row.inputs)
                pending.extend(waiting.pop(class_, ()))

    def _node(self, kind: str, columns: list[Any]) -> Term:
        egraph, terms = self.egraph, self.terms
        if kind in ("Name", "Const"):
            number: int = egraph.value_to_i64(columns[0])
            return (terms.names if kind == "Name" else terms.all)[number]
        kids = tuple([self.term(column) for column in columns[_PLAIN_COLUMNS.get(kind, 0) :]])
        if kind.startswith("Op"):
            head, flags = egraph.value_to_string(columns[0]), egraph.value_to_i64(columns[1])
            type_ = terms.types[egraph.value_to_i64(columns[2])]
            return terms.make("Op", kids[0].kids if kind == "OpN" else kids, head, flags, type_)
        if kind == "Item":
            return terms.list((kids[0], *kids[1].kids))
        if kind == "In":
            return terms.within(*kids)
        if kind == "Shape":
            return terms.make(kind, kids, "", egraph.value_to_i64(columns[0]))
        # A list of binders may share its class with an older list of values that equal them.
        kids = tuple([terms.list(map(self.graph.find, kid.kids)) if kid.kind == "List" else kid for kid in kids])
        return terms.make(kind, kids, egraph.value_to_string(columns[0]) if kind == "Do" else "")

    def whole(self) -> Graph:
        graph, number = self.graph, self.egraph.value_to_i64
        rows = [(kind, row.output, row) for kind in CONSTRUCTORS["Val"] for row in self.tables[kind].rows]
        counts = Counter(class_ for _, class_, _ in rows)
        for kind, class_, row in rows:
            if counts[class_] > 1:
                graph.forms.setdefault(self.term(class_), []).append(self._node(kind, row.inputs))
        for relation in ("Refines", "Becomes"):
            for source, target, rule, *_ in self.rows(relation):
                if source != target:
                    graph.edges.setdefault(self.term(source), []).append((self.term(target), number(rule)))
        for left, _, rule, loose in self.rows("Equal"):
            if not number(loose):
                graph.equated.append((self.term(left), number(rule)))
        return graph
