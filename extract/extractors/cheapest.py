"""The cheapest tree in each class, when a shared operand is paid for at every use."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Mapping, Sequence

from eqopt.egraph.terms import Term
from eqopt.extract.problem import Choice, Option

# The tree of a long chain is exponentially large, and in floats one op more would vanish in it.
UNITS = 1 << 20  # whole numbers to one unit of cost
MOST = 1 << 2048  # trees past this cost are all alike, so the input's form stays


def cheapest_trees(options: Mapping[Term, Sequence[Option]]) -> Choice:
    """Knuth's generalisation of Dijkstra's algorithm. Operands settle before their users, so there is no cycle."""
    classes = {class_.id: class_ for class_ in options}
    totals: dict[Term, int] = {}
    choice: Choice = {}
    users: dict[Term, list[tuple[Term, int]]] = defaultdict(list)
    ready: list[tuple[int, int, int]] = []  # ties go to the earlier option

    def offer(class_: Term, position: int) -> None:
        option = options[class_][position]
        missing = next((need for need in option.needs if need not in totals), None)
        if missing is not None:
            users[missing].append((class_, position))
        else:
            total = round(option.cost * UNITS) + sum(totals[need] for need in option.needs)
            heapq.heappush(ready, (min(total, MOST), position, class_.id))

    for class_, forms in options.items():
        for position in range(len(forms)):
            offer(class_, position)
    while ready:
        total, position, number = heapq.heappop(ready)
        class_ = classes[number]
        if class_ not in totals:
            totals[class_], choice[class_] = total, options[class_][position]
            for user in users.pop(class_, ()):
                offer(*user)
    return choice
