"""The choices among forms of statements, as classes that any extractor can read.

A loop's price is no sum over its parts: a stride or a chain shows only in the whole nest. So each form is priced whole,
with the best choices inside it, and its node costs its *regret*: how much dearer it is than the best form of its class.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from eqopt.egraph.runtime.snapshot import Edge
from eqopt.egraph.terms import Seq, Stmt, Term
from eqopt.extract.problem import Offers, Option
from eqopt.extract.select import Selection

LEAST_REGRET = 0.01  # of a form that lost though it is no dearer, as by the margin


def regrets(selection: Selection, class_: Term) -> dict[Edge | None, float]:
    """For each form that the class could take, the chosen one first. None stands for its own."""
    forms, taken = selection.candidates[class_], selection.taken.get(class_)
    found = {taken: 0.0}
    for edge, form in forms.items():
        if edge != taken:
            best, other = selection.prices(forms[taken], form)
            found[edge] = max(other - best, LEAST_REGRET)
    return found


def offers(selection: Selection, bodies: Iterable[Term], names: Mapping[int, str]) -> Offers:
    """`names` are those of the rules. An edge that is taken whatever it costs leaves no choice."""
    bodies = list(bodies)
    for body in bodies:
        selection.plain(body)
    open_ = {
        class_
        for class_, forms in selection.candidates.items()
        if len(forms) > 1 and not any(edge[1] in selection.problem.eager for edge in forms if edge)
    }

    def nearest(terms: Iterable[Term]) -> tuple[Term, ...]:
        """The first choices on the way into these."""
        found, seen, pending = [], set(), list(terms)
        while pending:
            class_ = selection.graph.find(pending.pop())
            if isinstance(class_, Seq | Stmt) and class_ not in seen:
                seen.add(class_)
                if class_ in open_:
                    found.append(class_)
                else:
                    pending += selection.taken[class_][:1] if class_ in selection.taken else class_.kids
        return tuple(sorted(found, key=lambda each: each.id))

    def option(class_: Term, edge: Edge | None, regret: float) -> Option:
        if edge is None:
            return Option(class_, nearest(class_.kids), regret, label="keep")
        return Option(edge[0], nearest(edge[:1]), regret, edge[1], f"apply {names[edge[1]]}")

    options = {
        class_: [option(class_, *each) for each in regrets(selection, class_).items()]
        for class_ in sorted(open_, key=lambda each: each.id)
    }
    return Offers(options, list(nearest(bodies)))
