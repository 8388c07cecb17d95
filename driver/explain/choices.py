"""What one round chose among the forms of a function's loops, and what it passed over."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from eqopt.egraph.runtime.snapshot import Edge
from eqopt.egraph.terms import Cons, For, Seq, Stmt, Term, Then, nested, source_of, statements
from eqopt.explain.survey import Survey
from eqopt.frontend.interfaces import LOOP

Code = list[Term]  # statements


class Rewrite(NamedTuple):
    rule: int
    old: Code  # what it replaced


class Rival(NamedTuple):
    """A form that lost. `code` and `kept` are whole nests, with every inner choice made."""

    rewrite: Rewrite
    code: Code
    kept: Code
    cost: float
    kept_cost: float


def is_loop(statement: Term) -> bool:
    return isinstance(statement, For) or statement.head in LOOP


class Choices:
    def __init__(self, survey: Survey, body: Term) -> None:
        self.survey = survey
        self.selection = survey.selection
        self.terms = survey.program.terms
        self._shapes: dict[Term, object] = {}
        self.path = list(self._walk(body))

    def _walk(self, body: Term) -> Iterator[tuple[Term, Term | None]]:
        """The classes on the way to the chosen code that offer a choice, each with the outermost loop around it."""
        pending: list[tuple[Term, Term | None]] = [(body, None)]
        seen = set()
        while pending:
            term, nest = pending.pop()
            if (class_ := self.survey.find(term)) in seen:
                continue
            seen.add(class_)
            if class_ in self.survey.graph.edges:
                yield class_, nest
            edge = self.selection.taken.get(class_)
            nest = nest or (class_ if is_loop(class_) else None)
            pending += [(kid, nest) for kid in reversed([edge[0]] if edge else _code_in(class_))]

    def taken(self) -> Iterator[Rewrite]:
        """Each comes after those whose results it matched."""
        for class_, _ in self.path:
            if edge := self.selection.taken.get(class_):
                old, new = self._difference(class_, edge[0])
                yield from self._looked_through(old, new)
                yield Rewrite(edge[1], [each for each in old if each not in new])

    def _looked_through(self, old: Code, new: Code) -> list[Rewrite]:
        """A pattern sees inner bodies through edges, and its own edge does not record which.

        They show in the result: it has loops in a shape that first comes about by one of them.
        """
        wanted, found = self._shapes_in(new) - self._shapes_in(old), dict[tuple[Term, Edge], None]()
        pending: deque[tuple[Term, tuple[tuple[Term, Edge], ...]]] = deque((each, ()) for each in old)
        seen = set()
        while pending and wanted:
            term, way = pending.popleft()
            if (class_ := self.survey.find(term)) in seen:
                continue
            seen.add(class_)
            pending += [(kid, way) for kid in _code_in(class_)]
            for edge in self.survey.edges(class_):
                _, after = self._difference(class_, edge[0])
                loops = [loop for each in after for loop in nested(each) if isinstance(loop, For)]
                if all(loop.induction in self.terms.open_inductions for loop in loops):  # or no pattern sees it
                    pending.append((edge[0], onward := (*way, (class_, edge))))
                    if made := wanted & self._shapes_in(after):
                        wanted -= made
                        found.update(dict.fromkeys(onward))
        return [Rewrite(rule, self._difference(class_, target)[0]) for class_, (target, rule) in found]

    def _shapes_in(self, code: Code) -> set[object]:
        return {self._shape(loop) for each in code for loop in nested(each) if isinstance(loop, For)}

    def _shape(self, statement: Term) -> object:
        """Which op stands in which. Copies of a statement have its shape, and count once."""
        if statement not in self._shapes:
            inner = [each for kid in _code_in(statement) for each in statements(kid)]
            self._shapes[statement] = source_of(statement), frozenset(map(self._shape, inner))
        return self._shapes[statement]

    def rivals(self) -> Iterator[Rival]:
        """At each place, the cheapest form that each rule offered in vain."""
        selection, price = self.selection, self.selection.problem.prices.code
        for class_, nest in self.path:
            lost = [edge for edge in self.survey.edges(class_) if edge != selection.taken.get(class_)]
            priced = {edge: prices for edge in lost if (prices := selection.compared.get((class_, edge)))}
            done = set()
            for target, rule in sorted(priced, key=lambda edge: priced[edge][1] - priced[edge][0]):
                matched = self._difference(class_, target)[0]
                if rule in done or not any(map(is_loop, matched)):
                    continue
                kept, code = self._difference(selection.plain(class_), selection.plain(target))
                if nest is not None and kept:
                    whole = selection.plain(nest)
                    kept, code = [whole], [self._replaced(whole, kept, code)]
                if kept and code and kept != code:
                    done.add(rule)
                    yield Rival(
                        Rewrite(rule, matched), code, kept, price(code, selection.paid), price(kept, selection.paid)
                    )

    def _replaced(self, term: Term, old: Code, new: Code) -> Term:
        if not isinstance(term, Seq):
            kids = [self._replaced(kid, old, new) if isinstance(kid, Seq) else kid for kid in term.kids]
            return self.terms.like(term, tuple(kids))
        code = list(statements(term))
        if old[0] in code and code[(start := code.index(old[0])) : start + len(old)] == old:
            return self.terms.sequence([*code[:start], *new, *code[start + len(old) :]])
        return self.terms.sequence([self._replaced(each, old, new) for each in code])

    def _difference(self, first: Term, second: Term) -> tuple[Code, Code]:
        """The statements of two sequences, up to the tail that they share. That may be long, and is not walked."""
        sides: tuple[Code, Code] = [], []
        lengths: tuple[dict[Term, int], dict[Term, int]] = {}, {}  # how many statements come before each suffix
        for pair in zip_longest(self._suffixes(first), self._suffixes(second)):
            for side, (suffix, code) in [(side, each) for side, each in enumerate(pair) if each]:
                lengths[side][suffix] = len(sides[side])
                if suffix in lengths[1 - side]:
                    return sides[0][: lengths[0][suffix]], sides[1][: lengths[1][suffix]]
                sides[side].extend(code)
        return sides

    def _suffixes(self, sequence: Term) -> Iterator[tuple[Term, Code]]:
        """Each with the statements that lie between it and the next."""
        while isinstance(sequence, Cons | Then):
            yield sequence, [sequence.first] if isinstance(sequence, Cons) else list(statements(sequence.first))
            sequence = sequence.rest
        yield sequence, []


def _code_in(term: Term) -> Sequence[Term]:
    return [kid for kid in term.kids if isinstance(kid, Seq | Stmt)]
