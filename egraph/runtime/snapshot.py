"""The way out of egglog: its classes as terms."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from typing import Any

from eqopt.egraph.runtime.database import Database
from eqopt.egraph.terms import CONSTRUCTORS, SORTS, Const, Constructor, List, Term
from eqopt.egraph.terms.constructors import from_node

Edge = tuple[Term, int]  # where it leads, and the number of its rule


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
        for sort in SORTS:
            for row in self.tables[sort + "At"].rows:
                term, class_ = every[number(row.inputs[0])], row.output
                rival = known.setdefault(class_, term)
                if rival is not term:
                    known[class_], loser = sorted(
                        (rival, term), key=lambda each: (not isinstance(each, Const), each.id)
                    )
                    others.append((loser, class_))
        self.graph.classes = {term: known[class_] for term, class_ in others}

    def term(self, class_: Any) -> Term:
        if class_ not in self.known:
            self._name_new_classes()
        return self.known[class_]

    def rows(self, relation: str) -> Iterator[list[Any]]:
        return (row.inputs for row in self.tables[relation].rows)

    def nodes(self, sorts: Container[str] = SORTS) -> Iterator[tuple[Constructor, Any]]:
        wanted = [each for each in CONSTRUCTORS.values() if each.kind.sort in sorts]
        return ((constructor, row) for constructor in wanted for row in self.tables[constructor.name].rows)

    def _name_new_classes(self) -> None:
        """Gives a term to each class that egglog's rules made."""
        known = self.known
        waiting: dict[Any, list[tuple[Constructor, Any]]] = defaultdict(list)
        pending = [(constructor, row) for constructor, row in self.nodes() if row.output not in known]
        for constructor, row in pending:  # grows as classes get their terms
            class_ = row.output
            if class_ in known:
                continue
            missing = next((kid for kid in row.inputs[len(constructor.kind.columns) :] if kid not in known), None)
            if missing is not None:
                waiting[missing].append((constructor, row))
            else:
                known[class_] = self._node(constructor, row.inputs)
                pending.extend(waiting.pop(class_, ()))

    def _node(self, constructor: Constructor, row: list[Any]) -> Term:
        egraph, terms, columns = self.egraph, self.terms, zip(constructor.kind.columns, row, strict=False)
        plain = {key: egraph.value_to_string(v) if key == "head" else egraph.value_to_i64(v) for key, v in columns}
        kids = [self.term(column) for column in row[len(plain) :]]
        if constructor.kind.sort == "Stmt":  # a list of binders may share its class with an older list of equal values
            kids = [terms.list(map(self.graph.find, kid.items)) if isinstance(kid, List) else kid for kid in kids]
        return from_node(terms, constructor, plain, tuple(kids))

    def whole(self) -> Graph:
        graph, number = self.graph, self.egraph.value_to_i64
        values = [(constructor, row.output, row) for constructor, row in self.nodes(["Val"])]
        counts = Counter(class_ for _, class_, _ in values)
        for constructor, class_, row in values:
            if counts[class_] > 1:
                graph.forms.setdefault(self.term(class_), []).append(self._node(constructor, row.inputs))
        for relation in ("Refines", "Becomes"):
            for source, target, rule, *_ in self.rows(relation):
                if source != target:
                    graph.edges.setdefault(self.term(source), []).append((self.term(target), number(rule)))
        for left, _, rule, loose in self.rows("Equal"):
            if not number(loose):
                graph.equated.append((self.term(left), number(rule)))
        return graph
