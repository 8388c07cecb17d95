"""A rule's query against one place of a finished e-graph, keeping the atom at which it got furthest.

egglog only reports whole matches. This retraces the same atoms to put a near miss into words; no rewrite depends on it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice, pairwise
from typing import NamedTuple

from eqopt.egraph.encode.skips import MOST_STATEMENTS
from eqopt.egraph.terms import (
    UNIT,
    Cons,
    Const,
    For,
    List,
    Pin,
    Pure,
    Shaped,
    Store,
    Term,
    Then,
    Val,
    Values,
    statements,
)
from eqopt.egraph.terms.constants import literal_bits
from eqopt.egraph.terms.describe import describe
from eqopt.egraph.terms.heads import FLAGS, name_of
from eqopt.explain.survey import Survey
from eqopt.frontend.ir.types import element_of
from eqopt.rules.compile.patterns import Atom, Column
from eqopt.rules.compile.plan import Compiled
from eqopt.rules.language.syntax import STATEMENTS, Kind, Node
from eqopt.rules.language.vocabulary import VIEWS, type_word
from eqopt.rules.signatures import admits

MOST_STEPS = 5000  # for one pattern at one place
STATEMENT_WORDS = {Kind.FOR: "a loop", Kind.IF: "an if", Kind.BASIC_BLOCK: "a block"}
_ITEM_WORDS = {
    "": "item", "carried": "carried value", **dict.fromkeys(["yields", "then_yields", "else_yields"], "yielded value"),
}  # fmt: skip
_VIEW_WORDS = {
    **dict.fromkeys(["Similar", "Twin"], "has no block that is alike"),
    "Passed": "is no parameter that branches pass",
}


class State(NamedTuple):
    names: dict[str, Term]
    progress: float = 0  # how many ops, constants and statements of the pattern have matched

    def step(self, size: float = 1) -> State:
        return State(self.names, self.progress + size)


class Miss(NamedTuple):
    progress: float
    node: Node
    reason: Callable[[], str]


States = Iterator[State]


class Matcher:
    """Each method in `_RETRACE` takes an atom's node, the term, the state, and the atom's other columns."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.terms = survey.program.terms
        self.miss: Miss | None = None
        self.steps = 0

    @cached_property
    def rows(self) -> dict[tuple[str, Term], list[tuple[Term, ...]]]:
        """What the encoder told the views, by relation and first column."""
        found = defaultdict(list)
        for relation, (first, *others) in self.survey.program.seeds:
            found[relation, self.survey.find(first)].append(tuple(others))
        return found

    def matches(self, rule: Compiled, form: Term) -> States:
        """The ways in which the rule matches this one form. If there is none, `miss` may say why."""
        self.rule, self.miss, self.steps = rule, None, 0
        self.commutative = rule.vocabulary.commutative if isinstance(form, Val) else ()
        self.root, (first, *others) = rule.rule.patterns[0].bare, rule.plan.query.subjects
        states = self.holds(first.atoms, form.plain, State({}))
        for pattern, subject in zip(rule.rule.patterns[1:], others, strict=True):
            states = self.further(pattern, subject, states)
        return states

    def builds(self, node: Node, form: Term, state: State) -> bool:
        """Whether the result of the rule that last matched could be this form. What is computed may be anything."""
        node, survey = node.bare, self.survey
        if node.kind is Kind.VARIABLE and node.text in state.names:
            return survey.find(state.names[node.text]) is survey.find(form)
        if node.kind is not Kind.OP or isinstance(form, Const) or node.text in self.rule.vocabulary.forms:
            return True
        return form.head == self.rule.vocabulary.head(node)[0] and any(
            all(
                any(self.builds(part, each, state) for each in survey.forms(kid))
                for part, kid in zip(node.parts, kids, strict=False)
            )
            for kids in self.orders(form)
        )

    def further(self, pattern: Node, subject: Column, states: States) -> States:
        """Only a pattern that tells more of a name has a place to start from."""
        for state in states:
            term = state.names.get(pattern.text) if pattern.kind is Kind.NAMED else None
            yield from [state] if term is None else self.holds(subject.atoms, term, state)

    def fail(self, state: State, node: Node, reason: Callable[[], str]) -> States:
        if self.miss is None or state.progress > self.miss.progress:
            self.miss = Miss(state.progress, node, reason)
        return iter(())

    def holds(self, atoms: Sequence[Atom], term: Term, state: State) -> States:
        if not atoms:
            yield state
            return
        self.steps += 1
        if self.steps <= MOST_STEPS:
            relation, node, columns = atoms[0]
            term = self.terms.sequence(list(statements(term))) if isinstance(term, Then) else term
            for inner in _RETRACE[relation](self, node, term, state, *columns):
                yield from self.holds(atoms[1:], term, inner)

    def each(self, columns: Sequence[Column], terms: Sequence[Term], state: State) -> States:
        if not columns:
            yield state
            return
        for inner in self.holds(columns[0].atoms, terms[0], state):
            yield from self.each(columns[1:], terms[1:], inner)

    def shown(self, term: Term) -> str:
        source = self.terms.sources.get(term.plain)
        name = source.results[0].name if source and isinstance(term.plain, Pure) else None
        return f"%{name} = {describe(term, 1)}" if name else describe(term, 2)

    def seen_through(self, term: Term) -> list[Term]:
        """The term, the other forms of its class, and those of all that may replace it."""
        classes = [self.survey.find(term)]
        for class_ in classes:
            onward = [target for target, _ in self.survey.edges(class_)] + [self.survey.find(class_.plain)]
            classes += [each for each in dict.fromkeys(onward) if each not in classes]
        return list(dict.fromkeys([term.plain, *(form for class_ in classes for form in self.survey.forms(class_))]))

    def constant_of(self, term: Term) -> Term | None:
        return next((form for form in self.seen_through(term) if isinstance(form, Const)), None)

    def key(self, term: Term) -> object:
        return tuple(map(self.key, term.items)) if isinstance(term, List) else self.survey.find(term)

    def orders(self, form: Term) -> list[Values]:
        return [form.kids, tuple(reversed(form.kids))] if form.head in self.commutative else [form.kids]

    def name(self, node: Node, term: Term, state: State, name: str) -> States:
        old = state.names.get(name)
        if old is None:
            return iter([State({**state.names, name: term}, state.progress)])
        if self.key(old) == self.key(term):
            return iter([state.step()])
        return self.fail(state, node, lambda: f"`{name}` is {self.shown(old)}, but {self.shown(term)} here")

    def typed(self, node: Node, term: Term, state: State, word: str) -> States:
        if admits(type_word(word) or term.type, term.type):
            return iter([state])
        return self.fail(state, node, lambda: f"{self.shown(term)} has type {term.type}, not {word}")

    def constant(self, node: Node, term: Term, state: State, constant: Column, _: Column) -> States:
        if node.kind is Kind.LITERAL:  # the next atom has better words
            return iter([state])
        if (found := self.constant_of(term)) and len(found.bits) == 1:
            return self.holds(constant.atoms, found, state.step())
        wanted = "a splat" if found else "a constant"
        return self.fail(state, node, lambda: f"`{node.text}` needs {wanted}, and {self.shown(term)} is none")

    def literal(self, node: Node, term: Term, state: State, text: str) -> States:
        if (found := self.constant_of(term)) and found.bits == (literal_bits(text, element_of(found.type)),):
            return iter([state.step()])
        return self.fail(state.step(0.5 if found else 0), node, lambda: f"{self.shown(term)} is not {text}")

    def op(self, node: Node, term: Term, state: State, head: str, flags: Column, _: Column, *columns: Column) -> States:
        """At the root the term itself must match, and not another form of its class."""
        for form in [term] if node is self.root else self.seen_through(term):
            if not isinstance(form, Pure) or form.head != head:
                self.other_op(node, form, state, head)
                continue
            for operands in self.orders(form):
                given = [self.terms.list(operands)] if columns[0].sort == "Vals" else operands
                if len(given) == len(columns):
                    yield from self.each([*columns, flags], [*given, form], state.step())
                else:
                    self.length(node, form, state.step(), len(columns), False, "operands")

    def shaped(self, node: Node, term: Term, state: State, *columns: Column) -> States:
        """Which operand stands where is left to the rule's answers, which give their own reasons."""
        for form in [term] if node is self.root else self.survey.forms(term):
            if not isinstance(form, Shaped) or node.text not in (form.head, form.attributes.head):
                self.fail(state, node, lambda: f"{self.shown(form)} is no `{node.text}`")  # noqa: B023
                continue
            for operands in combinations(form.operands, len(columns)):
                yield from self.each(columns, operands, state.step())

    def other_op(self, node: Node, form: Term, state: State, head: str) -> None:
        alike = isinstance(form, Pure) and name_of(form.head) == node.text
        why = "has attributes that a rewrite would lose" if alike and "#" in form.head else f"is no `{head}`"
        self.fail(state.step(0.5 * alike), node, lambda: f"{self.shown(form)} {why}")

    def flags(self, node: Node, form: Term, state: State, needed: int) -> States:
        lacks = ", ".join(word for word in node.modifiers if FLAGS.get(word, 0) & needed & ~form.flags)
        return self.fail(state, node, lambda: f"{self.shown(form)} lacks `{lacks}`") if lacks else iter([state])

    def length(self, node: Node, term: Term, state: State, wanted: int, is_open: bool, field: str) -> States:
        found = len(term.kids)
        if found == wanted or (is_open and found >= wanted - 1):
            return iter([state])
        has = f"{found} {_ITEM_WORDS.get(field, field.removesuffix('s'))}{'s' * (found != 1)}"
        return self.fail(state, node, lambda: f"the code has {has}, and the pattern {wanted or 'none'}")

    def item(self, _: Node, term: List, state: State, *columns: Column) -> States:
        return self.each(columns, [term.items[0], self.terms.list(term.items[1:])], state)

    def view(self, node: Node, term: Term, state: State, *columns: Column) -> States:
        relation = VIEWS[node.text][0]
        rows = self.rows.get((relation, self.survey.find(term)), [])
        if relation == "Closed" and isinstance(term, Pure) and term.type is not UNIT:
            rows = [(term,)] * all(map(self.constant_of, term.operands))
        if not rows:
            why = _VIEW_WORDS.get(relation, f"is not `{node.text}`")
            self.fail(state, node, lambda: f"{self.shown(term)} {why}")
        for row in rows:
            yield from self.each(columns, row, state.step())

    def statement(self, node: Node, term: Term, state: State, *columns: Column | str) -> States:
        if isinstance(term, STATEMENTS[node.kind]) and term.head == node.text:
            return self.each([column for column in columns if isinstance(column, Column)], term.kids, state.step())
        found = f"{self.shown(term.value)}, which may trap," if isinstance(term, Pin) else describe(term)
        wanted = STATEMENT_WORDS.get(node.kind, f"`{node.text}`")
        return self.fail(state, node, lambda: f"{found} stands where the pattern has {wanted}")

    def starts(self, node: Node, term: Term, state: State, *columns: Column) -> States:
        if isinstance(term, Cons):
            return self.each(columns, [term.first, term.rest], state)
        return self.fail(state, node, lambda: "the pattern has one more statement, but none follows")

    def form(self, node: Node, term: Term, state: State, body: Column) -> States:
        return self.holds(body.atoms, term, state)

    def ends(self, node: Node, term: Term, state: State) -> States:
        if isinstance(term, Cons):
            return self.fail(state, node, lambda: f"{describe(term.first)} follows, where the pattern's body ends")
        return iter([state])

    def cut(self, node: Node, term: Term, state: State, *_: Column) -> States:
        body = list(islice(statements(term), MOST_STATEMENTS))
        if any(isinstance(first, For | Store) or isinstance(second, For) for first, second in pairwise(body)):
            return iter([state.step()])
        return self.fail(state, node, lambda: "the body has no inner loop or earlier store at which to cut it")

    def skip(self, node: Node, start: Term, state: State, end: Column) -> States:
        suffix, reached = start, self.rows.get(("Skip", self.survey.find(start)), [])
        for _ in range(MOST_STATEMENTS):
            for inner in self.holds(end.atoms, suffix, state):
                if suffix is start or (suffix,) in reached:
                    yield inner
                else:
                    far = f"`{node.inner.text}...` does not reach as far as {describe(next(statements(suffix)))}"
                    self.fail(inner, node, far.__str__)
            if not isinstance(suffix, Cons):
                break
            suffix = suffix.rest


_RETRACE: dict[str, Callable[..., States]] = {
    "name": Matcher.name, "type": Matcher.typed, "literal": Matcher.literal, "flags": Matcher.flags,
    "length": Matcher.length, "HasConst": Matcher.constant, "Item": Matcher.item, "Cons": Matcher.starts,
    "Starts": Matcher.starts, "Nil": Matcher.ends, "Cut": Matcher.cut, "Skip": Matcher.skip, "Shaped": Matcher.shaped,
    "Form": Matcher.form,
    **dict.fromkeys(["Has1", "Has2", "Has3", "OpN"], Matcher.op),
    **{term.kind: Matcher.statement for term in STATEMENTS.values()},
    **{relation: Matcher.view for relation, _ in VIEWS.values()},
}  # fmt: skip
