"""The `greedy` extractor: starts from the input, and takes each change that lowers the cost of the whole.

Work that other values need anyway is free, and work that a change leaves unneeded is its gain.
"""

from __future__ import annotations

from collections import Counter

from eqopt.egraph.terms import Const, Shaped, Term
from eqopt.extract.extractors.cheapest import cheapest_trees
from eqopt.extract.problem import Choice, Option, Problem

LOOK_BACK = 6  # levels of operands whose release counts as a gain
LOOK_AHEAD = 24  # levels of a new form
MOST_VISITED = 128  # classes priced for one change, or a dense e-graph would take quadratic time
TIE = 1e-6  # a constant wins over a value that is free only because others need it
Plan = dict[Term, Option]  # the options that one change brings in


def extract(problem: Problem) -> Choice:
    choice = _Greedy(problem).run()
    if any(isinstance(class_, Shaped) for class_ in problem.graph.forms):
        return min(choice, _regrouped(problem, choice), key=problem.cost)
    return choice


def _regrouped(problem: Problem, choice: Choice) -> Choice:
    """The best of all groupings of each chain of products, which no single change may lead to. The rest stays."""
    options: dict[Term, list[Option]] = {}
    pending = list(problem.roots)
    while pending:
        if (class_ := pending.pop()) not in options:
            kept = choice.get(class_) or problem.options(class_)[0]
            is_open = isinstance(class_, Shaped) and kept.rule is None
            options[class_] = [kept, *[each for each in problem.options(class_) if is_open and each.rule is None]]
            pending += [need for option in options[class_] for need in option.needs]
    found = cheapest_trees(options)
    return found if found.keys() >= set(problem.roots) else choice


class _Greedy:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.settled: Choice = {}  # these depend on settled classes alone, so they close no cycle
        self.users: Counter[Term] = Counter()

    def current(self, class_: Term) -> Option:
        return self.settled.get(class_) or self.problem.options(class_)[0]

    def hold(self, needs: tuple[Term, ...] | list[Term], change: int) -> None:
        """Adds or drops one user of each class, and passes that on from those that come or go."""
        pending, users = list(needs), self.users
        while pending:
            class_ = pending.pop()
            users[class_] += change
            if users[class_] == (1 if change > 0 else 0):
                pending.extend(self.current(class_).needs)

    def run(self) -> Choice:
        self.hold(self.problem.roots, 1)
        for class_ in self.problem.reachable({}):
            if class_ not in self.settled:
                options = self.problem.options(class_)
                self.settle(
                    {class_: options[0]} if len(options) == 1 or self.problem.is_late() else self.improve(class_)
                )
        return self.settled

    def settle(self, plan: Plan) -> None:
        for class_, option in plan.items():  # operands come first
            old = self.current(class_)
            self.settled[class_] = option
            if option is not old and self.users[class_]:
                self.hold(option.needs, 1)
                self.hold(old.needs, -1)

    def released(self, class_: Term) -> set[Term]:
        """The classes that only this one needs."""
        drops: Counter[Term] = Counter()
        found, level = set(), [class_]
        for _ in range(LOOK_BACK):
            needs = [need for each in level for need in self.current(each).needs]
            drops.update(needs)
            level = [need for need in dict.fromkeys(needs) if drops[need] == self.users[need] and need not in found]
            found.update(level)
        return found

    def improve(self, class_: Term) -> Plan:
        released = self.released(class_)
        best: dict[Term, tuple[float, Option] | None] = {}  # None while a class is being priced

        def is_free(need: Term) -> bool:
            return need in self.settled and self.users[need] > 0 and need not in released

        def price(option: Option) -> float:
            """With shared operands counted once."""
            total, seen, pending = option.cost, set(option.needs), list(set(option.needs))
            while pending:
                need = pending.pop()
                entry = best.get(need)
                if entry is not None and not (self.users[need] and need not in released):
                    total += entry[1].cost
                    fresh = [each for each in entry[1].needs if each not in seen]
                    seen.update(fresh)
                    pending += dict.fromkeys(fresh)
            return total

        def choose(need: Term, depth: int) -> bool:
            if is_free(need) or need in best:
                return is_free(need) or best[need] is not None
            if not depth or len(best) > MOST_VISITED:
                return need in self.settled
            best[need] = None
            chosen: tuple[float, Option] | None = None
            for option in [self.settled[need]] if need in self.settled else self.problem.options(need):
                if all([choose(each, depth - 1) for each in option.needs]):  # noqa: C419
                    cost = -1.0 if self.problem.is_eager(option) else price(option)
                    cost -= TIE * isinstance(option.form, Const)
                    if chosen is None or cost < chosen[0] - abs(chosen[0]) * 1e-9:
                        chosen = cost, option
            best[need] = chosen
            return chosen is not None

        choose(class_, LOOK_AHEAD)
        plan: Plan = {}

        def collect(need: Term) -> None:
            entry = best.get(need)
            if entry is not None and need not in plan and need not in self.settled:
                for each in entry[1].needs:
                    collect(each)
                plan[need] = entry[1]

        collect(class_)
        return plan or {class_: self.problem.options(class_)[0]}
