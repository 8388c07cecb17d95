"""Finishes a match on tensors or vectors. egglog finds the ops; their operand lists and keywords are matched here."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from eqopt.egraph.terms import List, Name, Shaped, Term, Values
from eqopt.egraph.terms.describe import describe
from eqopt.rules.compile.patterns import Query
from eqopt.rules.compile.sexpr import Variable
from eqopt.rules.eval.evaluate import Evaluator, Mismatch
from eqopt.rules.language.syntax import Kind, Node
from eqopt.rules.language.vocabulary import type_word
from eqopt.rules.primitives import Context, Result
from eqopt.rules.primitives.registry import No, shown
from eqopt.rules.signatures import admits

Names = dict[str, Result]


class Completion:
    """Of one row of a rule's query. If there is no way to complete it, `why_not` may say why."""

    def __init__(self, query: Query, found: Mapping[Variable, Term], evaluator: Evaluator) -> None:
        self.query, self.found, self.evaluator = query, found, evaluator
        self.context = evaluator.context
        self.why_not: No | None = None
        self.ops = {node: self._op(found[query.nodes[node]], found[kids]) for node, kids in query.children.items()}

    def _op(self, class_: Term, children: Term) -> Shaped:
        terms, items = self.context.terms, cast(List, children).items
        op = terms.op(terms.records[items[0].flags].name, class_.type, *items)
        if op is not class_:
            self.context.graph.classes.setdefault(op, class_)
        return cast(Shaped, op)

    def ways(self) -> list[Names]:
        """A name before `@` stands for the form that matched, so that its fields can be read."""
        names = dict(self.evaluator.names)
        for node in self.query.annotated:
            if node.kind is Kind.NAMED and node.bare in self.ops:
                names[node.text] = self.ops[node.bare]
            column = self.query.nodes.get(node.bare) if node.kind is Kind.TYPED else None
            if column and not admits(type_word(node.text) or frozenset(), self.found[column].type):
                return []
        states = [names]
        for node, op in self.ops.items():
            parts = self.evaluator.vocabulary.forms[node.text].parts(self.context, op)
            if parts is None:
                self.why_not = No(lambda: f"{describe(op, 1)} has attributes or types that the pattern does not cover")  # noqa: B023
                return []
            states = [each for state in states for each in self._operands(node.positional, parts.operands, state)]
            states = [state for state in states if self._keywords(node, parts.fields, state)]
        return states

    def _operands(self, patterns: Sequence[Node], operands: Values, names: Names) -> Iterator[Names]:
        if not patterns:
            yield from [] if operands else [dict(names)]
            return
        first, *rest = patterns
        find = self.context.graph.find
        if first.kind is Kind.SPREAD:
            most = len(operands) - sum(each.kind is not Kind.SPREAD for each in rest)
            is_last = all(each.kind is not Kind.SPREAD for each in rest)
            for count in range(max(most, 0) if is_last else 0, most + 1):
                if self._bind(first.inner, tuple(map(find, operands[:count])), inner := dict(names)):
                    yield from self._operands(rest, operands[count:], inner)
        elif operands and (column := self.query.operands.get(first)):
            if self.found[column] is find(operands[0]):
                yield from self._operands(rest, operands[1:], names)
        elif operands and self._bind(first, find(operands[0]), inner := dict(names)):
            yield from self._operands(rest, operands[1:], inner)

    def _keywords(self, node: Node, fields: Mapping[str, Result], names: Names) -> bool:
        kinds = self.evaluator.vocabulary.forms[node.text].fields
        for keyword in node.keywords:
            pattern, found = keyword.inner, fields[keyword.text]
            if pattern.kind is Kind.VARIABLE:
                if not self._bind(pattern, found, names):
                    return False
                continue
            try:
                type_ = found.type if isinstance(found, Term) else None
                wanted = self.evaluator.keyword(pattern, kinds[keyword.text], type_)
            except Mismatch:
                return False
            if not self._agree(keyword.text, wanted, found):
                return False
        return True

    def _bind(self, variable: Node, found: Result, names: Names) -> bool:
        return variable.text == "_" or self._agree(variable.text, names.setdefault(variable.text, found), found)

    def _agree(self, name: str, wanted: Result, found: Result) -> bool:
        if wanted is found or self.evaluator.classes(wanted) == self.evaluator.classes(found):
            return True
        self.why_not = No(lambda: f"`{name}` is {shown(wanted)}, but {shown(found)} here")
        return False


def free_names(context: Context, value: Term) -> int:
    """A bit for each name that the value uses. All forms in a class must have the same."""
    known: dict[Term, int] = context.memo.setdefault("free_names", {})
    if value not in known:
        bits = 1 << value.flags if isinstance(value, Name) else 0
        for kid in value.kids if value.newest >= 0 else ():
            bits |= free_names(context, kid)
        known[value] = bits
    return known[value]
