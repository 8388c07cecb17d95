"""A rule's expressions on one path. Definitions are read; only the primitives have models."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import z3

from eqopt.audit.prove.values.shapes import indices
from eqopt.audit.prove.values.shapes.indices import Index, Operands
from eqopt.audit.prove.values.shapes.lists import Items
from eqopt.audit.prove.values.shapes.paths import Path
from eqopt.audit.prove.values.shapes.primitives import MODELS, Condition, as_count, as_index, equal, field
from eqopt.audit.prove.values.symbols import Result, Unmodelled
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, either, negate, truth
from eqopt.egraph.terms import AFFINE_DIVISIONS
from eqopt.egraph.terms.linear import EXTREMES
from eqopt.rules.eval.evaluate import MOST_SHIFT, ON_NUMBERS
from eqopt.rules.language.inference import ARITHMETIC, COMPARISONS, LOGIC
from eqopt.rules.language.syntax import Clause, Definition, Kind, Node

MOST_DEPTH = 24  # of calls of definitions
_WRAPPING = {"arith.addi": "+", "arith.subi": "-", "arith.muli": "*"}


class Scope(NamedTuple):
    names: dict[str, Result]
    is_affine: bool = False  # whether operators on an index are
    in_formula: bool = False
    depth: int = 0


class Evaluator:
    """Limits are left out, and so is the guard `skipped`."""

    def __init__(self, path: Path, skipped: str | None) -> None:
        self.path, self.skipped = path, skipped

    def run(self, clauses: Sequence[Clause], scope: Scope) -> None:
        for clause in clauses:
            if clause.keyword == "let":
                scope.names[clause.name] = self.value(clause.value, scope)
            elif not clause.is_guard:  # whichever item the rule takes, it must be right
                items = self.value(clause.value, scope)
                is_open = isinstance(items, Operands)
                scope.names[clause.name] = (
                    indices.member(self.path, clause.name, items) if is_open else self.path.choose(self.listed(items))
                )
            elif clause.keyword == "where" and clause.name != self.skipped:
                self.path.need(self.truth(clause.value, scope))

    def value(self, node: Node, scope: Scope) -> Result:
        kind, text = node.kind, node.text
        if kind is Kind.VARIABLE and text in scope.names:
            return scope.names[text]
        if kind is Kind.LITERAL and text.lstrip("-").isdigit():
            return int(text)
        if kind is Kind.LITERAL and text in ("true", "false"):
            return truth(text == "true")
        if kind is Kind.TEXT:
            return text.strip('"')
        if kind is Kind.FIELD:
            return field(self.path, self.value(node.inner, scope), text[1:])
        if kind is Kind.CONDITIONAL:
            holds = self.path.decide(self.truth(node.condition, scope._replace(in_formula=False)))
            return self.value(node.then if holds else node.otherwise, scope)
        if kind is Kind.LIST:
            return Items(tuple(entry for part in node.parts for entry in self.entries(part, scope)))
        if kind is Kind.COMPREHENSION:
            return self.comprehension(node, scope)
        if kind is Kind.OP:
            return self.op(node, [self.value(p.inner if p.kind is Kind.SPREAD else p, scope) for p in node.parts])
        if kind is not Kind.CALL:
            raise Unmodelled(f"Z3 has no model of `{text}` beside affine ops and memrefs")
        if text in LOGIC:
            return self.logic(node, scope)
        if text in ARITHMETIC or text in COMPARISONS:
            operands = [self.value(part, scope) for part in node.parts]
            return self.compute(text, operands, scope) if text in ARITHMETIC else self.compare(text, scope, *operands)
        return self.call(node, scope)

    def entries(self, node: Node, scope: Scope) -> Sequence[tuple[Expr, Result]]:
        if node.kind is not Kind.SPREAD:
            return [(TRUE, self.value(node, scope))]
        return self.items(self.value(node.inner, scope)).entries

    def items(self, result: Result) -> Items:
        if not isinstance(result, Items):
            raise Unmodelled("Z3 has no model of this use of a list")
        return result

    def listed(self, result: Result) -> list[Result]:
        return self.items(result).listed(self.path)

    def comprehension(self, node: Node, scope: Scope, until: bool | None = None) -> Items:
        """With `until` the items are conditions, and the first with that truth is the last."""
        found: list[tuple[Expr, Result]] = []
        for item in self.listed(self.value(node.source, scope)):
            inner = scope._replace(names={**scope.names, node.text: item})
            if not self.path.decide(self.truth(node.condition, inner._replace(in_formula=False))):
                continue
            if until is not None and node.item.kind is Kind.SPREAD:
                raise Unmodelled("Z3 has no model of `any` or `all` over several lists")
            found += self.entries(node.item, inner)
            if until is not None and self.path.decide(_as_truth(found[-1][1])) == until:
                break
        return Items(tuple(found))

    def truth(self, node: Node, scope: Scope) -> Expr:
        return _as_truth(self.value(node, scope))

    def logic(self, node: Node, scope: Scope) -> Result:
        if scope.in_formula:
            parts = [_as_condition(self.value(part, scope)) for part in node.parts]
            joined = {"and": z3.And, "or": z3.Or, "not": z3.Not}[node.text](*(part.holds for part in parts))
            return Condition(joined, either(*(part.is_void for part in parts)))
        first = self.truth(node.parts[0], scope)
        if node.text == "not":
            return negate(first)
        is_true = self.path.decide(first)
        return self.truth(node.parts[1], scope) if is_true == (node.text == "and") else truth(is_true)

    def op(self, node: Node, given: Sequence[Result], folds: bool = True) -> Index:
        path, head = self.path, node.text
        if head in EXTREMES:
            spread = [each for item in given for each in (item.listed(path) if isinstance(item, Items) else [item])]
            values = [as_index(path, each) for each in spread if not isinstance(each, Operands)]
            return indices.extreme(path, head, values, [each for each in spread if isinstance(each, Operands)])
        is_known = head in (*AFFINE_DIVISIONS, "affine.mul") or (head in _WRAPPING and Index in map(type, given))
        if not is_known or node.modifiers or len(given) != 2:
            raise Unmodelled(f"Z3 has no model of {head} over the integers")
        a, b = (as_index(path, each) for each in given)
        if head in AFFINE_DIVISIONS:
            return indices.division(path, head, a, b, folds)
        return indices.arithmetic(path, _WRAPPING.get(head, "*"), a, b, head in _WRAPPING, folds)

    def compute(self, name: str, operands: list[Result], scope: Scope) -> Result:
        path = self.path
        if name == "negate":
            name, operands = "-", [0, *operands]
        if any(isinstance(each, Index) for each in operands):
            if name in "+-*" or (name in "/%" and scope.is_affine):
                a, b = (as_index(path, each) for each in operands)
                if name in "/%":
                    return indices.division(path, "affine.floordiv" if name == "/" else "affine.mod", a, b, True)
                return indices.arithmetic(path, name, a, b, not scope.is_affine, True)
            raise Unmodelled(f"Z3 has no model of `{name}` on an index over the integers")
        counts = [as_count(path, each) for each in operands]
        if name in "/%":
            path.need(counts[1] != 0)
        if all(isinstance(each, int) for each in counts):
            path.need(name not in ("<<", ">>") or 0 <= counts[1] <= MOST_SHIFT)
        elif name in "/%":
            return indices.divided(path, *counts)[name == "%"]
        elif name not in "+-*":
            raise Unmodelled(f"Z3 has no model of `{name}` over the integers")
        return ON_NUMBERS[name](*counts)

    def compare(self, name: str, scope: Scope, left: Result, right: Result) -> Result:
        if scope.in_formula and any(isinstance(each, Index) for each in (left, right)):
            a, b = as_index(self.path, left), as_index(self.path, right)
            return Condition(ON_NUMBERS[name](a.number, b.number), either(a.poison, b.poison, a.undefined, b.undefined))
        if name not in ("==", "!="):
            return truth(ON_NUMBERS[name](as_count(self.path, left), as_count(self.path, right)))
        if any(isinstance(each, Index) for each in (left, right)):
            left, right = as_index(self.path, left), as_index(self.path, right)
        same = equal(self.path, left, right)
        return same if name == "==" else negate(same)

    def call(self, node: Node, scope: Scope) -> Result:
        function, name = node.function, node.text
        if function is None or (node.definition is None and name not in MODELS):
            raise Unmodelled(f"Z3 has no model of `{name}`")
        if node.definition is None and name in ("any", "all") and node.parts[0].kind is Kind.COMPREHENSION:
            arguments = [self.comprehension(node.parts[0], scope, name == "any")]
        elif node.definition is None and name in ("no", "undefined"):  # the rest are words for `explain`
            arguments = []
        else:
            arguments = [self.argument(part, function.kind(k), scope) for k, part in enumerate(node.parts)]
        if node.definition is not None:
            return self.applied(node.definition, arguments, scope.depth + 1)
        return MODELS[name](self.path, *arguments)

    def applied(self, definition: Definition, arguments: list[Result], depth: int) -> Result:
        if depth > MOST_DEPTH or definition.parameters != definition.kinds:
            raise Unmodelled(f"Z3 has no model of `{definition.name}`")
        scope = Scope(dict(zip(definition.names, arguments, strict=True)), not definition.is_scalar, False, depth)
        self.run(definition.clauses, scope)
        return self.argument(definition.value, definition.result, scope)

    def argument(self, node: Node, kind: str, scope: Scope) -> Result:
        if kind == "condition":
            return _as_condition(self.value(node, scope._replace(in_formula=True)))
        result = self.value(node, scope)
        if kind in ("integer", "constant", "same"):
            return as_index(self.path, result)
        return as_count(self.path, result) if kind == "count" else _as_truth(result) if kind == "truth" else result


def _as_truth(result: Result) -> Expr:
    if not z3.is_bool(result):
        raise Unmodelled("Z3 has no model of this condition")
    return result


def _as_condition(result: Result) -> Condition:
    return result if isinstance(result, Condition) else Condition(_as_truth(result), FALSE)
