"""Matches at which a rule's names do not mean what its pattern shows. They arise among the results of loop rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from eqopt.egraph.runtime.snapshot import Graph
from eqopt.egraph.terms import Do, For, Seq, Stmt, Term, nested
from eqopt.rules.language.syntax import Kind, Node, Rule
from eqopt.rules.primitives import Result
from eqopt.rules.primitives.registry import flat


def confusion(rule: Rule, names: Mapping[str, Result], graph: Graph) -> str | None:
    """Why the rule must leave this match alone, if it must."""
    nodes = list(rule.patterns[0].walk())
    loops = [node for node in nodes if node.kind is Kind.FOR]
    if not loops or rule.in_place:  # such a rule sees only the input
        return None

    def inside(node: Node) -> list[Term]:
        pieces = [names.get(each.inner.text) for each in node.walk() if each.kind is Kind.SPREAD]
        return [found for piece in pieces if isinstance(piece, Seq) for found in nested(piece)]

    # Loops that `distribute` has made share their names, which a substitution could not tell apart.
    bound = Counter(flat(names[text] for text in {each.text for loop in loops for each in loop.binders} & names.keys()))
    bound.update(each.induction for each in inside(nodes[0]) if isinstance(each, For) and each.induction in bound)
    if any(count > 1 for count in bound.values()):
        return "two of its loops share a name in this round"
    # A pattern sees an inner loop in any of its forms, while `name @` stands for the outer one as it is written.
    for node in nodes:
        whole = names.get(node.text)
        if (
            node.kind is Kind.NAMED
            and isinstance(whole, Stmt)
            and any(each in loops for each in node.bare.walk() if each is not node.bare)
        ):
            own = {graph.find(each) for each in nested(whole)}
            if any(isinstance(each, Do) and graph.find(each) not in own for each in inside(node)):
                return f"a rule has rewritten the body of `{node.text}` in this round"
    return None
