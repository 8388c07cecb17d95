"""From an e-graph and a choice of values to one plain term: picks a form for each sequence, inner ones first."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from typing import NamedTuple

from eqopt.egraph.runtime.snapshot import Edge
from eqopt.egraph.terms import Cons, In, List, Pin, Pure, Shape, Term, Then, Val, linear, statements
from eqopt.extract.problem import CONTEXT, Choice, Problem

COMPARED_WHOLE = 32  # statements; past these, two forms are compared by the sum of their statements' prices
Saving = Callable[[list[Term], list[Term]], float]  # from old statements and new: what simplifying the new ones gains


class Form(NamedTuple):
    term: Term
    forced: int  # how many edges of forced rules it takes
    ends: int = 0  # and how many of rules that are no mere steps


class Decision(NamedTuple):
    """A rule's result that the program takes, and the class at which it does."""

    rule: int
    at: Term


@dataclass(frozen=True)
class Policy:
    """How the results of each rule are weighed. Rules go by number."""

    forced: Set[int] = frozenset()
    at_random: bool = False
    once: Set[int] = frozenset()  # forced rules that undo themselves, and so are not taken from their own result
    steps: Set[int] = frozenset()  # taken only if the result of some other rule is taken inside theirs
    rebuilding: Set[int] = frozenset()
    margin: float = 0.0  # the share by which those must win
    copying: Set[int] = frozenset()  # `saving` is asked of theirs
    saving: Saving | None = None


class Selection:
    """A sequence for which the choice has no option takes its cheapest form."""

    def __init__(self, problem: Problem, choice: Choice, policy: Policy) -> None:
        self.policy = policy
        self.problem = problem
        self.terms = problem.prices.terms
        self.graph = problem.graph
        self.choice = {class_: option for class_, option in choice.items() if class_ not in problem.offered}
        self.dictated = {class_: option for class_, option in choice.items() if class_ in problem.offered}
        self.forced, self.at_random = policy.forced, policy.at_random
        self.candidates: dict[Term, dict[Edge | None, Term]] = defaultdict(dict)  # each form that a class could take
        self.taken: dict[Term, Edge] = {}
        self.compared: dict[tuple[Term, Edge], tuple[float, float]] = {}  # prices without the edge, and with it
        self._values: dict[Term, Term] = {}
        self._forms: dict[Term, Form | None] = {}  # None while a class is being chosen
        self._lengths = {self.terms.nil: 0.0}
        self._sums = {self.terms.nil: 0.0}
        self._previewed: set[tuple[Term, Edge]] = set()
        self._paid: set[Term] | None = None
        self._equated: dict[Term, set[int]] = defaultdict(set)
        for class_, rule in self.graph.equated:
            self._equated[class_].add(rule)

    def value(self, term: Term) -> Term:
        result = self._values.get(term)
        if result is None:
            class_ = self.graph.find(term)
            option = self.choice.get(class_)
            form = option.form if option else class_
            if isinstance(form, In) and not (option and option.rule not in (None, CONTEXT)):
                result = self.value(form.value)
            elif option and option.rule is not None:
                result = self.value(form)
            elif isinstance(form, Shape):
                result = self.terms.replace(form, body=self.plain(form.body))
            else:
                result = linear.rebuild(self.terms, form, [self.value(kid) for kid in form.kids])
            source = self.terms.sources.get(term.plain)
            if source is not None and isinstance(result, Pure):
                self.terms.sources.setdefault(result, source)
            self._values[term] = result
        return result

    def plain(self, code: Term) -> Term:
        form = self.code(code)
        assert form is not None
        return form.term

    def code(self, term: Term) -> Form | None:
        """The best form of a statement or sequence, or None if the way to it leads through itself."""
        class_ = self.graph.find(term)
        if class_ in self._forms:
            return self._forms[class_]
        self._forms[class_] = None
        edges = sorted(self.graph.edges.get(class_, ()), key=lambda edge: (edge[1], edge[0].id))
        if self.at_random and edges:
            edges = edges[self.problem.random.randint(0, len(edges)) :][:1]
        if option := self.dictated.get(class_):
            edges = [edge for edge in edges if edge == (option.form, option.rule)]
        best = own = self._own(class_)
        if own and edges:
            self.candidates[class_][None] = own.term
        for edge in edges if own else ():
            if not option and self.problem.is_late():
                break
            other = self._own(edge[0]) if edge[1] in self.policy.once else self.code(edge[0])
            if other is None or own is None or best is None:
                continue
            after = self._after(class_)
            is_step = edge[1] in self.policy.steps
            if is_step and other.ends <= after.ends and not (self.at_random or option or edge[1] in self.forced):
                continue
            # A rule that is not forced may open the way to a forced one, but not multiply its uses.
            most = own.forced if own.forced > after.forced else own.forced + 1
            forced = other.forced + 1 if edge[1] in self.forced else min(other.forced, most)
            other = Form(other.term, forced, other.ends + (not is_step))
            self.candidates[class_][edge] = other.term
            if option or self._is_better(class_, edge, other, best):
                best, self.taken[class_] = other, edge
        if best is None:
            del self._forms[class_]
        else:
            self._forms[class_] = best
        return best

    def _after(self, class_: Term) -> Form:
        rest = self._forms.get(self.graph.find(class_.rest)) if isinstance(class_, Cons | Then) else None
        return rest or Form(self.terms.nil, 0)

    def _own(self, term: Term) -> Form | None:
        kids, forced, ends, binders = [], 0, 0, term.binders
        for position, kid in enumerate(term.kids):
            if position in binders:
                kids.append(kid)
            elif isinstance(kid, Val):
                kids.append(self.value(kid))
            elif isinstance(kid, List):
                kids.append(self.terms.list([self.value(item) for item in kid.items]))
            elif (form := self.code(kid)) is not None:
                kids.append(form.term)
                forced, ends = forced + form.forced, ends + form.ends
            else:
                return None
        if isinstance(term, Then):
            first, rest = kids
            return Form(self.terms.sequence(list(statements(first)), rest), forced, ends)
        return Form(self.terms.like(term, tuple(kids)), forced, ends)

    def _is_better(self, class_: Term, edge: Edge, other: Form, best: Form) -> bool:
        if self.at_random or other.forced != best.forced:
            return self.at_random or other.forced > best.forced
        if edge[1] in self.problem.eager and edge[1] not in self.forced:
            return True
        rival = self.taken.get(class_)
        old, new = self.prices(best.term, other.term)
        old -= self._saving(class_, rival, best.term)
        if new * self._handicap(edge) >= old * self._handicap(rival):
            self._previewed.add((class_, edge))
        new -= self._saving(class_, edge, other.term)
        self.compared[class_, edge] = old, new
        return new * self._handicap(edge) < (old - abs(old) * 1e-9) * self._handicap(rival)

    def _saving(self, class_: Term, edge: Edge | None, form: Term) -> float:
        """What a copy would still lose to the clean-up. It is dear to find out, so only a loser is asked."""
        if edge is None or (class_, edge) not in self._previewed or edge[1] not in self.policy.copying:
            return 0.0
        old, new, *_ = self._difference(self.candidates[class_][None], form)
        return self.policy.saving(old, new) if self.policy.saving else 0.0

    def _handicap(self, edge: Edge | None) -> float:
        return 1 + self.policy.margin * (edge is not None and edge[1] in self.policy.rebuilding)

    def _difference(self, first: Term, second: Term) -> tuple[list[Term], list[Term], Term, Term]:
        """The statements of two plain sequences up to where they are the same, or up to a limit; and what is left."""
        ours: list[Term] = []
        theirs: list[Term] = []
        while first is not second and len(ours) + len(theirs) < COMPARED_WHOLE:
            if isinstance(first, Cons) and self._length(first) >= self._length(second):
                ours.append(first.first)
                first = first.rest
            else:
                assert isinstance(second, Cons)
                theirs.append(second.first)
                second = second.rest
        return ours, theirs, first, second

    def prices(self, first: Term, second: Term) -> tuple[float, float]:
        """Of two plain sequences, up to where they are the same."""
        ours, theirs, first, second = self._difference(first, second)
        code, paid = self.problem.prices.code, self.paid
        tails = (0.0, 0.0) if first is second else (self._sum(first), self._sum(second))
        return code(ours, paid) + tails[0] - min(tails), code(theirs, paid) + tails[1] - min(tails)

    @property
    def paid(self) -> set[Term]:
        """The values of the input, which cost the same in every form as long as they stand outside it."""
        if self._paid is None:
            self._paid = {self.value(term) for term in list(self.terms.sources) if term.id < self.problem.first_new}
        return self._paid

    def _length(self, sequence: Term) -> float:
        return _suffix_sum(sequence, self._lengths, lambda statement: 1)

    def _sum(self, sequence: Term) -> float:
        return _suffix_sum(sequence, self._sums, lambda statement: self.problem.prices.code([statement], self.paid))

    def decisions(self, body: Term) -> Iterator[Decision]:
        """The rules to which the chosen form of a function is due."""
        pending, seen = [body], {body}
        while pending and (self.graph.edges or self.graph.equated):
            term = pending.pop()
            class_ = self.graph.find(term)
            option, edge = self.choice.get(class_), self.taken.get(class_)
            if option and option.rule not in (None, CONTEXT):
                edge = option.form, option.rule or 0
            form = option.form if option else class_
            if isinstance(term, Val) and (term is not class_ or (not edge and form is not class_)):
                yield from (Decision(rule, term) for rule in sorted(self._equated.get(class_, ())))
            if term is not class_ and class_ not in self._equated:
                form = term  # it is in that class only through its children
            onward = list(form.uses)
            if edge:
                yield Decision(edge[1], class_)
                onward = [edge[0]]
            elif isinstance(form, In | Pin):
                onward = [form.value] if isinstance(form, In) else []
            pending += [kid for kid in onward if kid not in seen]
            seen.update(onward)


def _suffix_sum(sequence: Term, known: dict[Term, float], measure: Callable[[Term], float]) -> float:
    """The sum over a plain sequence. `known` holds those of its suffixes, which many sequences share."""
    prefix = []
    while sequence not in known:
        assert isinstance(sequence, Cons)
        prefix.append((sequence, measure(sequence.first)))
        sequence = sequence.rest
    total = known[sequence]
    for suffix, amount in reversed(prefix):
        total = known[suffix] = amount + total
    return total
