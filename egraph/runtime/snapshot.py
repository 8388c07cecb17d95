"""The way out of egglog: its classes as terms.

egglog's rows come in an order that depends on all that it holds and has held. Terms are made in an order of their own,
since their age breaks ties.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from eqopt.egraph.runtime.budget import Crowded
from eqopt.egraph.runtime.database import Database, Member
from eqopt.egraph.terms import CONSTRUCTORS, SORTS, Const, Constructor, List, Name, Term
from eqopt.egraph.terms.constructors import from_node

Edge = tuple[Term, int]  # where it leads, and the number of its rule
Node = tuple[Constructor, Any, list[Any]]  # with its class and its columns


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
    """egglog's tables at one moment, with a reading of them for each member."""

    def __init__(self, database: Database) -> None:
        self.engine = database.engine
        self.tables = self.egraph.freeze().functions
        number, count = self.egraph.value_to_i64, len(database.members)
        loaded = [(number(row.inputs[0]), row.output) for sort in SORTS for row in self.tables[sort + "At"].rows]
        by_member = [loaded] if count == 1 else [[] for _ in range(count)]
        for entry in loaded if count > 1 else ():
            by_member[entry[0] % count].append(entry)
        self.readings = [Reading(self, *each) for each in zip(database.members, by_member, strict=True)]

    @property
    def egraph(self) -> Any:
        """Not kept here, where it would outlive `Engine.close`."""
        return self.engine.egraph

    def nodes(self, sorts: Container[str] = SORTS) -> Iterator[tuple[Constructor, Any]]:
        wanted = [each for each in CONSTRUCTORS.values() if each.kind.sort in sorts]
        return ((constructor, row) for constructor in wanted for row in self.tables[constructor.name].rows)

    def rows(self, relation: str) -> list[list[list[Any]]]:
        """Those of each member. The first column is a class."""
        rows = [row.inputs for row in self.tables[relation].rows]
        if len(self.readings) == 1:
            return [rows]
        found: list[list[list[Any]]] = [[] for _ in self.readings]
        for row in rows:
            found[self._owner(row[0])].append(row)
        return found

    def _owner(self, class_: Any) -> int:
        if len(self.readings) == 1:
            return 0
        if class_ not in self._owners:
            _ = self.new_nodes
        if (owner := self._owners[class_]) is None:
            raise Crowded
        return owner

    @cached_property
    def _owners(self) -> dict[Any, int | None]:
        """The member of each class. The empty sequence and the empty list belong to all."""
        owners: dict[Any, int | None] = {}
        for index, reading in enumerate(self.readings):
            shared = owners.keys() & reading.known.keys()
            if len(shared) > 2:
                raise Crowded
            owners |= dict.fromkeys(reading.known, index) | dict.fromkeys(shared)
        return owners

    @cached_property
    def new_nodes(self) -> list[dict[int, list[Node]]]:
        """Of the classes that egglog's rules made, by member and height. Each class has only its lowest nodes."""
        owners, height = self._owners, 0
        found: list[dict[int, list[Node]]] = [defaultdict(list) for _ in self.readings]
        waiting: dict[Any, list[Node]] = defaultdict(list)
        pending = [
            (constructor, row.output, row.inputs)
            for constructor in CONSTRUCTORS.values()
            if constructor.kind not in (Name, Const)
            for row in self.tables[constructor.name].rows
            if row.output not in owners
        ]
        while pending:
            reached = {}
            for node in (node for node in pending if node[1] not in owners):
                constructor, class_, columns = node
                kids = columns[len(constructor.kind.columns) :]
                if (missing := next((kid for kid in kids if kid not in owners), None)) is not None:
                    waiting[missing].append(node)
                    continue
                members = {owners[kid] for kid in kids} - {None} if len(found) > 1 else {0}
                if len(members) != 1 or (owner := members.pop()) is None:
                    raise Crowded
                reached[class_] = owner
                found[owner][height].append(node)
            owners |= reached
            pending, height = [node for class_ in reached for node in waiting.pop(class_, ())], height + 1
        return found

    def whole(self) -> list[Graph]:
        """The graph of each member."""
        values = [(constructor, row.output, row) for constructor, row in self.nodes(["Val"])]
        counts = Counter([class_ for _, class_, _ in values])
        forms: list[list[Node]] = [[] for _ in self.readings]
        for constructor, class_, row in values:
            if counts[class_] > 1:
                forms[self._owner(class_)].append((constructor, class_, row.inputs))
        parts = zip(self.readings, forms, self.rows("Refines"), self.rows("Becomes"), self.rows("Equal"), strict=True)
        return [reading.whole(nodes, refines + becomes, equal) for reading, nodes, refines, becomes, equal in parts]


class Reading:
    """One member's classes."""

    def __init__(self, snapshot: Snapshot, member: Member, loaded: Iterable[tuple[int, Any]]) -> None:
        self.snapshot = snapshot
        self.member = member
        self.terms = member.terms
        self.known: dict[Any, Term] = {}
        self._is_whole = False
        every, known, others, stride, first = self.terms.all, self.known, [], member.stride, member.first
        for number, class_ in loaded:
            term = every[(number - first) // stride]
            rival = known.setdefault(class_, term)
            if rival is not term:
                if (not isinstance(term, Const), term.id) < (not isinstance(rival, Const), rival.id):
                    known[class_], term = term, rival
                others.append((term, class_))
        self.graph = Graph({term: known[class_] for term, class_ in sorted(others, key=lambda each: each[0].id)})

    def term(self, class_: Any) -> Term:
        term = self.known.get(class_)
        if term is None and not self._is_whole:
            self._is_whole = True
            for nodes in self.snapshot.new_nodes[self.member.index].values():
                for node, plain, kids in self._in_order(nodes):
                    if node[1] not in self.known:
                        self.known[node[1]] = self._made(node[0], plain, kids)
            term = self.known.get(class_)
        if term is None:
            raise Crowded
        return term

    def _in_order(self, nodes: Iterable[Node]) -> list[tuple[Node, dict[str, Any], list[Term]]]:
        """Each with its plain columns and its children."""
        egraph, found = self.snapshot.egraph, []
        for node in nodes:
            kind, columns = node[0].kind, node[2]
            plain = {
                key: egraph.value_to_string(value) if key == "head" else egraph.value_to_i64(value)
                for key, value in zip(kind.columns, columns, strict=False)
            }
            found.append((node, self.member.own(kind, plain), list(map(self.term, columns[len(plain) :]))))
        return sorted(found, key=lambda each: (each[0][0].name, [kid.id for kid in each[2]], *each[1].values()))

    def _made(self, constructor: Constructor, plain: dict[str, Any], kids: list[Term]) -> Term:
        if constructor.kind.sort == "Stmt":  # a list of binders may share its class with an older list of equal values
            kids = [self.terms.list(map(self.graph.find, kid.items)) if isinstance(kid, List) else kid for kid in kids]
        return from_node(self.terms, constructor, plain, tuple(kids))

    def whole(self, forms: Iterable[Node], edges: Iterable[list[Any]], equal: Iterable[list[Any]]) -> Graph:
        graph, term, number = self.graph, self.term, self.snapshot.egraph.value_to_i64
        for (constructor, class_, _), plain, kids in self._in_order(forms):
            graph.forms.setdefault(term(class_), []).append(self._made(constructor, plain, kids))
        found = [(term(source), term(target), number(rule)) for source, target, rule, *_ in edges if source != target]
        for source, target, rule in sorted(found, key=lambda edge: (edge[0].id, edge[1].id, edge[2])):
            graph.edges.setdefault(source, []).append((target, rule))
        equated = [(term(left), number(rule)) for left, _, rule, loose in equal if not number(loose)]
        graph.equated = sorted(equated, key=lambda edge: (edge[0].id, edge[1]))
        return graph
