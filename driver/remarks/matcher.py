"""A rule's pattern against one place of a finished e-graph, keeping the point at which it got furthest.

egglog only reports whole matches. This retraces a pattern to put a near miss into words; no rewrite depends on it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from eqopt.egraph.constants import literal_bits
from eqopt.egraph.describe import describe
from eqopt.egraph.gaps import MOST_STATEMENTS
from eqopt.egraph.heads import FLAGS, name_of
from eqopt.egraph.terms import UNIT, Term, statements
from eqopt.frontend.types import element_of
from eqopt.remarks.survey import Survey
from eqopt.rules.compile import Compiled
from eqopt.rules.signatures import admits
from eqopt.rules.syntax import Kind, Node
from eqopt.rules.vocabulary import VIEWS, type_word

MOST_STEPS = 5000  # for one pattern at one place
_STATEMENTS = {
    Kind.FOR: ("For", "a loop", ("", "", "carried value", "init", "", "yielded value", "result")),
    Kind.IF: ("If", "an if", ("", "", "yielded value", "", "yielded value", "result")),
    Kind.BASIC_BLOCK: ("Block", "a block", ("", "parameter", "")),
    Kind.DO: ("Do", "", ("operand", "result")),
}
_VIEW_WORDS = {"Twin": "has no block that is alike", "Passed": "is no parameter that branches pass"}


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
        self.commutative = rule.vocabulary.commutative if form.sort == "Val" else ()
        first, *others = rule.rule.patterns
        if rule.rule.on_statements:
            states = self.sequence(first.bare.parts, form, State({}), None)
        else:
            states = self.match(first, form.plain, State({}), only=True)
        for pattern in others:
            states = self.further(pattern, states)
        return states

    def builds(self, node: Node, form: Term, state: State) -> bool:
        """Whether the result of the rule that last matched could be this form. What is computed may be anything."""
        node, survey = node.bare, self.survey
        if node.kind is Kind.VARIABLE and node.text in state.names:
            return survey.find(state.names[node.text]) is survey.find(form)
        if node.kind is not Kind.OP or form.kind == "Const":
            return True
        return form.head == self.rule.vocabulary.head(node)[0] and any(
            all(
                any(self.builds(part, each, state) for each in survey.forms(kid))
                for part, kid in zip(node.parts, kids, strict=False)
            )
            for kids in self.orders(form)
        )

    def further(self, pattern: Node, states: States) -> States:
        for state in states:
            subject = state.names.get(pattern.text) if pattern.kind is Kind.NAMED else None
            yield from [state] if subject is None else self.match(pattern, subject, state)

    def fail(self, state: State, node: Node, reason: Callable[[], str]) -> States:
        if self.miss is None or state.progress > self.miss.progress:
            self.miss = Miss(state.progress, node, reason)
        return iter(())

    def match(self, node: Node, term: Term, state: State, only: bool = False, noun: str = "item") -> States:
        """With `only`, the term itself must match, and not another form of its class."""
        self.steps += 1
        if self.steps > MOST_STEPS:
            return
        if node.kind is Kind.NAMED:
            for named in self.bind(node, term, state):
                yield from self.match(node.parts[0], term, named, only, noun)
        elif node.kind is Kind.TYPED:
            for inner in self.match(node.parts[0], term, state, only):
                if admits(type_word(node.text) or term.type, term.type):
                    yield inner
                else:
                    self.fail(inner, node, lambda: f"{self.shown(term)} has type {term.type}, not {node.text}")
        elif term.sort == "Val" and (node.kind is Kind.LITERAL or node.is_constant_name):
            yield from self.constant(node, term, state)
        elif node.kind is Kind.VARIABLE:
            yield from self.bind(node, term, state)
        elif node.kind is Kind.LIST:
            yield from self.items(node, term.kids, state, noun)
        elif node.kind is Kind.BLOCK:
            yield from self.sequence(node.parts, term, state, node)
        elif node.kind in _STATEMENTS:
            yield from self.statement(node, term, state)
        elif node.text in VIEWS:
            yield from self.view(node, term, state)
        else:
            for form in [term] if only else self.seen_through(term):
                yield from self.op(node, form, state)

    def shown(self, term: Term) -> str:
        source = self.terms.sources.get(term.plain)
        name = source.results[0].name if source and term.plain.kind == "Op" else None
        return f"%{name} = {describe(term, 1)}" if name else describe(term, 2)

    def seen_through(self, term: Term) -> list[Term]:
        """The term, the other forms of its class, and those of all that may replace it."""
        classes = [self.survey.find(term)]
        for class_ in classes:
            onward = [target for target, _ in self.survey.edges(class_)] + [self.survey.find(class_.plain)]
            classes += [each for each in dict.fromkeys(onward) if each not in classes]
        return list(dict.fromkeys([term.plain, *(form for class_ in classes for form in self.survey.forms(class_))]))

    def bind(self, node: Node, term: Term, state: State) -> States:
        old = state.names.get(node.text)
        if old is None:
            return iter([state if node.text == "_" else State({**state.names, node.text: term}, state.progress)])
        if self.key(old) == self.key(term):
            return iter([state.step()])
        return self.fail(state, node, lambda: f"`{node.text}` is {self.shown(old)}, but {self.shown(term)} here")

    def key(self, term: Term) -> object:
        return tuple(map(self.key, term.kids)) if term.kind == "List" else self.survey.find(term)

    def constant(self, node: Node, term: Term, state: State) -> States:
        found = next((form for form in self.seen_through(term) if form.kind == "Const"), None)
        if node.kind is Kind.LITERAL:
            if found and found.bits == (literal_bits(node.text, element_of(found.type)),):
                return iter([state.step()])
            return self.fail(state.step(0.5 if found else 0), node, lambda: f"{self.shown(term)} is not {node.text}")
        if found is None or len(found.bits) > 1:
            wanted = "a splat" if found else "a constant"
            return self.fail(state, node, lambda: f"`{node.text}` needs {wanted}, and {self.shown(term)} is none")
        return self.bind(node, found, state.step())

    def orders(self, form: Term) -> list[tuple[Term, ...]]:
        return [form.kids, form.kids[::-1]] if form.head in self.commutative else [form.kids]

    def op(self, node: Node, form: Term, state: State) -> States:
        head, flags = self.rule.vocabulary.head(node)
        if form.kind != "Op" or form.head != head:
            alike = form.kind == "Op" and name_of(form.head) == node.text
            why = "has attributes that a rewrite would lose" if alike and "#" in form.head else f"is no `{head}`"
            self.fail(state.step(0.5 * alike), node, lambda: f"{self.shown(form)} {why}")
            return
        missing = flags & ~form.flags & ~(FLAGS["fast"] * self.rule.settings.fast_math)
        for kids in self.orders(form):
            for inner in self.items(node, kids, state.step(), "operand"):
                if missing:
                    lacks = ", ".join(word for word in node.modifiers if FLAGS.get(word, 0) & missing)
                    self.fail(inner, node, lambda: f"{self.shown(form)} lacks `{lacks}`")  # noqa: B023
                else:
                    yield inner

    def items(self, node: Node, found: Sequence[Term], state: State, noun: str) -> States:
        parts, found = list(node.parts), list(found)
        if parts and parts[-1].kind is Kind.SPREAD and len(found) >= len(parts) - 1:
            parts[-1], found[len(parts) - 1 :] = parts[-1].parts[0], [self.terms.list(found[len(parts) - 1 :])]
        if len(parts) != len(found):
            has = f"{len(found)} {noun}{'s' * (len(found) != 1)}"
            return self.fail(state, node, lambda: f"the code has {has}, and the pattern {len(parts) or 'none'}")
        return self.each([(part, term, noun) for part, term in zip(parts, found, strict=True)], state)

    def each(self, pairs: Sequence[tuple[Node, Term, str]], state: State) -> States:
        if not pairs:
            yield state
            return
        node, term, noun = pairs[0]
        for inner in self.match(node, term, state, noun=noun):
            yield from self.each(pairs[1:], inner)

    def view(self, node: Node, term: Term, state: State) -> States:
        relation = VIEWS[node.text][0]
        rows = self.rows.get((relation, self.survey.find(term)), [])
        if relation == "Closed" and term.kind == "Op" and term.type is not UNIT:
            closed = all(any(form.kind == "Const" for form in self.seen_through(kid)) for kid in term.kids)
            rows = [(term,)] * closed
        if not rows:
            why = _VIEW_WORDS.get(relation, f"is not `{node.text}`")
            self.fail(state, node, lambda: f"{self.shown(term)} {why}")
        for row in rows:
            yield from self.each(
                [(part, column, "item") for part, column in zip(node.parts, row, strict=True)], state.step()
            )

    def statement(self, node: Node, term: Term, state: State) -> States:
        kind, wanted, nouns = _STATEMENTS[node.kind]
        if term.kind != kind or (kind == "Do" and term.head != node.text):
            found = f"{self.shown(term.kids[0])}, which may trap," if term.kind == "Pin" else describe(term)
            return self.fail(state, node, lambda: f"{found} stands where the pattern has {wanted or f'`{node.text}`'}")
        kids = term.kids[1::2] if kind == "Do" else term.kids[kind == "If" :]
        pairs = list(zip(node.parts, kids, nouns, strict=True))
        return self.each(pairs[:1] if kind == "Do" and not node.parts[1].parts else pairs, state.step())

    def sequence(self, parts: Sequence[Node], cell: Term, state: State, block: Node | None) -> States:
        """The body of a `block` must match to its end; the top of a match need not."""
        if cell.kind == "Then":
            cell = self.terms.sequence(list(statements(cell)))
        if not parts:
            if block is None or cell.kind == "Nil":
                yield state
            else:
                self.fail(state, block, lambda: f"{describe(cell.kids[0])} follows, where the pattern's body ends")
        elif parts[0].kind is Kind.SPREAD:
            yield from self.spread(parts, cell, state, block)
        elif cell.kind == "Nil":
            self.fail(state, parts[0], lambda: "the pattern has one more statement, but none follows")
        else:
            for inner in self.match(parts[0], cell.kids[0], state):
                yield from self.sequence(parts[1:], cell.kids[1], inner, block)

    def spread(self, parts: Sequence[Node], cell: Term, state: State, block: Node | None) -> States:
        if len(parts) == 1:
            yield from self.match(parts[0].parts[0], cell, state)
        elif parts[1].kind is Kind.SPREAD:
            body = list(islice(statements(cell), MOST_STATEMENTS))
            if len(body) > 1 and (any(s.kind == "For" for s in body) or any(s.head == "store" for s in body[:-1])):
                yield state.step()
            else:
                self.fail(state, parts[0], lambda: "the body has no inner loop or earlier store at which to cut it")
        else:
            start, reached = cell, self.rows.get(("Skip", self.survey.find(cell)), [])
            for _ in range(MOST_STATEMENTS):
                for inner in self.sequence(parts[1:], cell, state, block):
                    if cell is start or (cell,) in reached:
                        yield inner
                    else:
                        far = describe(cell.kids[0])
                        self.fail(inner, parts[0], lambda: f"the gap does not reach as far as {far}")  # noqa: B023
                if cell.kind != "Cons":
                    break
                cell = cell.kids[1]
