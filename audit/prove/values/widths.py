"""What a value rule says about widths: its guards on widths alone, and the widths that it singles out."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from eqopt.audit.prove.values import counts
from eqopt.audit.semantics.smt.terms import FALSE
from eqopt.frontend.ir.types import bit_width
from eqopt.rules.eval.evaluate import ON_NUMBERS
from eqopt.rules.language.inference import COMPARISONS, TypeVariable, Typing
from eqopt.rules.language.syntax import Kind, Node, Rule, reached
from eqopt.rules.language.vocabulary import Vocabulary
from eqopt.rules.signatures import named_type

WIDEST = 2048  # that a rule can single out
WIDEST_VALUE = 128  # a larger number is taken for a width only in a clause or as a shift
MOST_TURNS = 4  # of one comparison, as `width(x) % 3 == 0` has no last
_SHIFTS = ("arith.shli", "arith.shrsi", "arith.shrui", "<<", ">>")
_OPERATORS: dict[str, Callable[..., int]] = {
    **ON_NUMBERS, "and": lambda a, b: a and b, "or": lambda a, b: a or b, "not": lambda a: not a,
}  # fmt: skip


class Formula(NamedTuple):
    """An expression of widths and whole numbers alone. `value` gives None where it has none."""

    variables: frozenset[TypeVariable]
    value: Callable[[Mapping[TypeVariable, int]], int | None]


class Widths:
    def __init__(self, rule: Rule, typing: Typing, vocabulary: Vocabulary) -> None:
        self.rule, self.typing = rule, typing
        self.lets = {clause.name: clause.value for clause in rule.clauses if clause.keyword == "let"}
        self.formulas: dict[Node, Formula | None] = {}
        trees = [*rule.patterns, *rule.expressions()]
        declared = [vocabulary.declarations.get(node.text) for tree in trees for node in tree.walk()]
        trees += [op.meaning for op in dict.fromkeys(declared) if op and op.meaning]
        # Of a user's definitions only the numbers count, as their names are not the rule's.
        self.inner = [node for node in reached(trees) if node.definition and not node.definition.is_built_in]
        self.inner = reached(each for call in self.inner if call.definition for each in call.definition.expressions())
        self.nodes = [node for tree in trees for node in tree.walk()]
        self.nodes += [node for node in self.inner if node.kind is Kind.LITERAL]

    def asked(self) -> bool:
        return any(node.calls("width") for node in (*self.nodes, *self.inner))

    def guards(self, skipped: str | None) -> list[Formula]:
        """The rule does not apply where one of these is false."""
        guards = [clause for clause in self.rule.clauses if clause.is_guard and clause.name != skipped]
        parts = [part for guard in guards for part in conjuncts(guard.value)]
        return [formula for part in parts if (formula := self.operand(part))]

    def singled_out(self) -> set[int]:
        """With their neighbours: where a comparison turns, where a number starts to fit, and what is named."""
        amounts = {node for clause in self.rule.clauses for node in clause.value.walk()} | {*self.inner}
        amounts |= {node.parts[-1] for node in self.nodes if node.text in _SHIFTS and node.parts}
        found = set[int]()
        for node in self.nodes:
            formula = self.formula(node)
            if node.kind is Kind.TYPED and (named := named_type(node.text)):
                found.add(bit_width(named) or 0)
            elif formula and formula.variables and node.text in COMPARISONS:
                found.update(_turns(formula))
            elif formula and not formula.variables and (number := abs(formula.value({}) or 0)):
                found |= {number.bit_length(), number.bit_length() + 1}
                found |= {number} if number <= WIDEST_VALUE or node in amounts else set()
        return {near for width in found for near in (width - 1, width, width + 1) if 1 <= near <= WIDEST}

    def operand(self, node: Node) -> Formula | None:
        """A count that becomes a constant wraps, so it is none."""
        return None if node in self.typing.types else self.formula(node)

    def formula(self, node: Node) -> Formula | None:
        if node not in self.formulas:
            self.formulas[node] = self._formula(node)
        return self.formulas[node]

    def _formula(self, node: Node) -> Formula | None:
        name = node.text
        if node.kind is Kind.LITERAL and name.lstrip("-").isdigit():
            return _number(int(name))
        if node.kind is Kind.VARIABLE and name in self.lets:
            return self.operand(self.lets[name])
        if node.kind is not Kind.CALL:
            return None
        if node.calls("width") and (variable := self.typing.of(node.parts[0])):
            if variable.element:
                return _number(bit_width(variable.element))
            return Formula(frozenset([variable]), lambda widths: widths[variable])
        parts = [formula for part in node.parts if (formula := self.operand(part))]
        return _applied(name, parts) if name in _OPERATORS and len(parts) == len(node.parts) else None


def conjuncts(node: Node, joint: str = "and") -> list[Node]:
    is_joint = (node.kind, node.text) == (Kind.CALL, joint)
    return [each for part in node.parts for each in conjuncts(part, joint)] if is_joint else [node]


def _number(number: int | None) -> Formula:
    return Formula(frozenset(), lambda _: number)


def _applied(name: str, parts: list[Formula]) -> Formula:
    def value(widths: Mapping[TypeVariable, int]) -> int | None:
        operands = [part.value(widths) for part in parts]
        return None if None in operands or counts.is_defined(name, operands) is FALSE else _OPERATORS[name](*operands)

    variables = frozenset[TypeVariable]().union(*(part.variables for part in parts))
    return Formula(variables, value) if variables else _number(value({}))


def _turns(comparison: Formula) -> Iterator[int]:
    """The last or first widths at which it holds, as all widths grow together, and as each does alone."""
    variables = comparison.variables
    alone = [(frozenset([each]), rest) for each in variables for rest in (8, 32) if len(variables) > 1]
    for growing, rest in [(variables, 0), *alone]:
        answers = [
            comparison.value({each: width if each in growing else rest for each in variables})
            for width in range(1, WIDEST + 1)
        ]
        for width in islice((k for k in range(1, WIDEST) if answers[k - 1] != answers[k]), MOST_TURNS):
            yield width if answers[width - 1] else width + 1
