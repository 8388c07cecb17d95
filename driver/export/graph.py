"""A saturated e-graph as plain nodes and classes, in JSON and in DOT."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import NamedTuple

from eqopt.egraph.terms import Do, For, If, List, Nil, Pin, Shape, Stmt, Term, Val
from eqopt.extract.labels import label
from eqopt.extract.loop_choices import regrets
from eqopt.extract.problem import CONTEXT, Option
from eqopt.observer import Round

FORMAT_VERSION = 1


class Node(NamedTuple):
    op: str
    children: tuple[Term, ...]  # classes
    cost: float
    is_edge: bool = False  # a one-way edge, as a node whose one child is its target
    regret: float | None = None  # of a form of some statements that has rivals


@dataclass
class PlainGraph:
    """What the functions' bodies reach. Lists are flattened, and the names that a statement binds are left out."""

    classes: dict[Term, list[Node]]
    roots: list[Term]

    @staticmethod
    def of(round_: Round) -> PlainGraph:
        roots = [round_.saturation.graph.find(body) for body in round_.program.bodies.values()]
        rules = {rule.number: rule.name for rule in round_.stage.rules}
        classes: dict[Term, list[Node]] = {}
        pending = list(roots)
        while pending:
            class_ = pending.pop()
            if class_ not in classes:
                classes[class_] = list(dict.fromkeys(_nodes(round_, class_, rules)))
                pending += [child for node in classes[class_] for child in node.children]
        return PlainGraph(dict(sorted(classes.items(), key=lambda item: item[0].id)), roots)


def _nodes(round_: Round, class_: Term, rules: dict[int, str]) -> list[Node]:
    graph, problem = round_.saturation.graph, round_.selection.problem
    if isinstance(class_, Val) and not isinstance(class_, Shape):
        # No extractor is offered a form that needs its own class, as x * 1 does, but it is in the e-graph.
        forms = [problem.node(form) for form in sorted(graph.forms.get(class_, ()), key=lambda form: form.id)]
        return [_value_node(option, rules) for option in (*problem.options(class_), *forms)]
    items = [graph.find(item) for part in class_.uses for item in (part.items if isinstance(part, List) else (part,))]
    # A pin computes nothing: it only says where a value may be computed.
    children = () if isinstance(class_, Pin) else tuple([item for item in items if not isinstance(item, Nil)])
    priced = isinstance(class_, Do | For | If)
    cost = problem.prices.op(class_) * problem.prices.weight(class_) if priced else 0.0
    edges = sorted(graph.edges.get(class_, ()), key=lambda edge: (edge[1], edge[0].id))
    lost = regrets(round_.selection, class_) if class_ in round_.selection.candidates else {}
    rivals = [Node(f"refine {rules[edge[1]]}", edge[:1], 0, True, lost.get(edge)) for edge in edges]
    return [Node(label(class_), children, cost, regret=lost.get(None)), *rivals]


def _value_node(option: Option, rules: dict[int, str]) -> Node:
    if option.rule is None:
        return Node(label(option.form), option.needs, option.cost)
    return Node("in context" if option.rule == CONTEXT else f"refine {rules[option.rule]}", option.needs, 0, True)


def _type(class_: Term) -> str:
    return str(class_.type) if isinstance(class_, Val) else "statement" if isinstance(class_, Stmt) else "sequence"


def to_json(round_: Round) -> str:
    """The format of egraph-serialize, in which a child is any node of its class."""
    graph = PlainGraph.of(round_)
    nodes = {
        f"{class_.id}.{position}": {
            "op": node.op,
            "children": [f"{child.id}.0" for child in node.children],
            "eclass": str(class_.id),
            "cost": float(node.cost),
            **({} if node.regret is None else {"regret": node.regret}),
        }
        for class_, forms in graph.classes.items()
        for position, node in enumerate(forms)
    }
    record = {
        "version": FORMAT_VERSION,
        "nodes": nodes,
        "root_eclasses": [str(root.id) for root in graph.roots],
        "class_data": {str(class_.id): {"type": _type(class_)} for class_ in graph.classes},
    }
    return json.dumps(record, indent=1) + "\n"


def to_dot(round_: Round) -> str:
    """A dashed box for each class. The functions' bodies are filled, and one-way edges are blue."""
    import graphviz

    graph = PlainGraph.of(round_)
    dot = graphviz.Digraph("egraph", graph_attr={"compound": "true"}, node_attr={"shape": "box", "style": "rounded"})
    for class_, forms in graph.classes.items():
        style = {"style": "dashed,filled", "fillcolor": "gray90"} if class_ in graph.roots else {"style": "dashed"}
        cluster = graphviz.Digraph(f"cluster_{class_.id}", graph_attr=style)
        for position, node in enumerate(forms):
            name, colour = f"{class_.id}.{position}", "blue" if node.is_edge else None
            cluster.node(name, graphviz.escape(node.op), color=colour, tooltip=f"cost {node.cost:g}")
            for child in node.children:
                box = None if child is class_ else f"cluster_{child.id}"
                dot.edge(name, f"{child.id}.0", lhead=box, color=colour)
        dot.subgraph(cluster)
    source: str = dot.source
    return source
