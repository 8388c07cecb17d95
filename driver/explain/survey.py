"""A finished round as remarks see it: the forms of each class, where it stands, and whether the result uses it."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from functools import cached_property

from eqopt.egraph.terms import BasicBlock, Cons, In, Name, Pin, Pure, Stmt, Term, Then, source_of
from eqopt.egraph.terms.describe import describe
from eqopt.extract.problem import CONTEXT
from eqopt.frontend.errors import Position
from eqopt.observer import Round


def operands(term: Term) -> list[Term]:
    """Its parts, less the names that it binds and the facts that hold around it."""
    return [term.value] if isinstance(term, In) else list(term.uses)


class Survey:
    def __init__(self, round_: Round) -> None:
        self.round = round_
        self.program = round_.program
        self.graph = round_.saturation.graph
        self.selection = round_.selection
        self.find = self.graph.find
        self.rules = {rule.number: rule for rule in round_.stage.rules}
        self._forms: dict[Term, list[Term]] = {}
        self._canonical: dict[Term, Term] = {}
        self._by_key: dict[tuple[object, ...], Term] = {}
        self._sources = {self.canonical(term): op for term, op in reversed(self.program.terms.sources.items())}
        self.places: dict[Term, Position | None] = {}  # by class
        self.original: dict[Term, None] = {}  # the forms that the round began with
        self._spread(alternatives=False)
        self._spread(alternatives=True)

    def canonical(self, form: Term) -> Term:
        """One term for all that are the same node of the e-graph."""
        if form not in self._canonical:
            key = (form.head, form.flags, form.type, *map(self.find, form.kids))
            self._canonical[form] = self._by_key.setdefault(key, form) if isinstance(form, Pure) else form
        return self._canonical[form]

    def forms(self, term: Term) -> list[Term]:
        class_ = self.find(term)
        if class_ not in self._forms:
            found = [class_, *sorted(self.graph.forms.get(class_, ()), key=lambda form: form.id)]
            self._forms[class_] = list(dict.fromkeys(map(self.canonical, found)))
        return self._forms[class_]

    def edges(self, term: Term) -> list[tuple[Term, int]]:
        found = (edge for edge in self.graph.edges.get(self.find(term), ()) if edge[1] != CONTEXT)
        return sorted(found, key=lambda edge: (edge[1], edge[0].id))

    def _spread(self, alternatives: bool) -> None:
        """What has no place of its own takes that of its nearest user, or of what it may replace."""
        pending = deque((body, function.position) for function, body in self.program.bodies.items())
        seen = set()
        while pending:
            term, around = pending.popleft()
            if term in seen:
                continue
            seen.add(term)
            here = self._own_place(term) or around
            self.places.setdefault(self.find(term), here)
            onward = operands(term)
            if alternatives:
                onward += [*self.forms(term), *(target for target, _ in self.edges(term))]
            else:
                self.original[self.canonical(term)] = None
            pending.extend((kid, here) for kid in onward)

    def _own_place(self, term: Term) -> Position | None:
        match term:
            case Cons(first=inner) | Then(first=inner) | Pin(value=inner) | BasicBlock(body=inner):
                return self._own_place(inner)
            case Name():
                op = term.origin.op
            case In() | Pure():
                site = self.program.terms.sites.get(term) if isinstance(term, In) else None
                op = site or self._sources.get(self.canonical(term.plain))
            case _:
                op = source_of(term) if isinstance(term, Stmt) else None
        return op.position if op else None

    def place(self, term: Term) -> Position | None:
        return self._own_place(term) or self.places.get(self.find(term))

    def words(self, value: Term, depth: int = 2) -> str:
        """A value in short, under the user's name if the round began with it."""
        value = value.plain
        source = self._sources.get(self.canonical(value)) if self.canonical(value) in self.original else None
        if isinstance(value, Pure) and source is not None and len(source.results) == 1 and source.results[0].name:
            return f"%{source.results[0].name}"
        if not isinstance(value, Pure) or not depth or value.head.startswith("affine."):
            return describe(value, depth)
        return f"{value.head.partition('#')[0]}({', '.join(self.words(kid, depth - 1) for kid in value.operands)})"

    def chosen_edge(self, class_: Term) -> tuple[Term, int] | None:
        option = self.selection.choice.get(class_)
        if option and option.rule is not None and option.rule != CONTEXT:
            return option.form, option.rule
        return self.selection.taken.get(class_)

    def chosen_form(self, class_: Term) -> Term:
        option = self.selection.choice.get(class_)
        return self.canonical(option.form if option and option.rule is None else class_)

    def needs(self, class_: Term) -> Iterator[Term]:
        """The classes that the chosen form of this one uses."""
        edge, form = self.chosen_edge(class_), self.chosen_form(class_)
        return map(self.find, [edge[0]] if edge else [] if isinstance(form, Pin) else operands(form))

    @cached_property
    def users(self) -> dict[Term, int]:
        """For each class in the chosen program, how many others use it."""
        users = {self.find(body): 1 for body in self.program.bodies.values()}
        pending = list(users)
        while pending:
            for need in self.needs(pending.pop()):
                users[need] = users.get(need, 0) + 1
                pending += [need] * (users[need] == 1)
        return users
