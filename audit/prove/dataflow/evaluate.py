"""A rule's expressions in first-order logic. It follows rules/eval/, and reads the same definitions.

What has no value gets some value here. That is safe, since the rule then does not apply.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import z3

from eqopt.audit.prove.dataflow import program as p
from eqopt.audit.prove.dataflow.formulas import Items, Logic, New, Run, dense, written
from eqopt.audit.prove.dataflow.models import MODELS, UNDEFINED, Copy, Defining, NameOf, Replaced, as_code, must_be
from eqopt.audit.prove.dataflow.program import Code, Range, Value
from eqopt.audit.prove.logic.arithmetic import MOST_INDEX
from eqopt.audit.prove.logic.symbols import FALSE, TRUE, Expr, Symbol, Unmodelled, both, either, implies, negate, pick
from eqopt.audit.prove.logic.theory import BOOL
from eqopt.audit.prove.models.evaluate import MOST_CALLS
from eqopt.rules.eval.evaluate import ON_NUMBERS
from eqopt.rules.language.inference import COMPARISONS, LOGIC
from eqopt.rules.language.syntax import Clause, Definition, Kind, Node

_CLASSES: dict[str, Symbol] = {
    "list": Items | Copy,
    "range": Range,
    "value": Value | Range,
    "condition": Value,
    "text": str,
}
_CLASSES |= {"count": z3.ArithRef, "truth": z3.BoolRef, "code": Code | Replaced | Defining | Copy | list, "any": object}


@dataclass(frozen=True)
class Reader:
    logic: Logic
    skipped: str | None
    names: dict[str, Symbol]
    path: Expr = TRUE  # on which the optimizer is sure to come here
    symbolic: bool = False  # whether comparisons are ops, as in the condition of `implied`
    depth: int = 0

    def clauses(self, clauses: Iterable[Clause]) -> None:
        for clause in clauses:
            if clause.keyword == "where" and clause.name != self.skipped:
                self.logic.know(implies(self.path, self.truth(clause.value)))
            elif clause.keyword == "let":
                self.names[clause.name] = self.value(clause.value)
            elif not clause.is_guard:
                if len(runs := self.listed(clause.value).runs) != 1:
                    raise Unmodelled("the prover cannot choose from this list")
                member, self.names[clause.name] = runs[0](self.logic.fresh)
                self.logic.know(member)

    def only_if(self, condition: Expr) -> Reader:
        return replace(self, path=both(self.path, condition))

    def truth(self, node: Node) -> Expr:
        """A condition that the prover cannot follow may go either way."""
        try:
            return must_be(z3.BoolRef, replace(self, symbolic=False).value(node))
        except Unmodelled as reason:
            self.logic.theory.ignored[str(reason)] = None
            return self.logic.fresh(BOOL)

    def listed(self, node: Node) -> Items:
        return must_be(Items, self.value(node))

    def value(self, node: Node) -> Symbol:
        kind, name = node.kind, node.text
        if kind is Kind.VARIABLE and name in self.names:
            return self.names[name]
        if kind is Kind.LITERAL and name in ("true", "false"):
            return z3.BoolVal(name == "true")
        if kind is Kind.LITERAL and name.lstrip("-").isdigit():
            return z3.IntVal(int(name))
        if kind is Kind.TEXT:
            return name.strip('"')
        if kind is Kind.FIELD:
            return self.modelled(name, [self.value(node.inner)])
        if kind is Kind.LIST:
            return self.items(node.parts)
        if kind is Kind.COMPREHENSION:
            return self.comprehension(node)
        if kind is Kind.CONDITIONAL:
            return self.conditional(node)
        if kind is Kind.BLOCK:
            return self.block(node)
        if kind is not Kind.CALL:
            raise Unmodelled(f"the prover has no model of `{name}` here")
        if name in LOGIC and not self.symbolic:
            first = self.truth(node.parts[0])
            if name == "not":
                return negate(first)
            join, goes_on = (both, first) if name == "and" else (either, negate(first))
            return join(first, self.only_if(goes_on).truth(node.parts[1]))
        if name in (*ON_NUMBERS, *LOGIC):
            return self.operator(name, [self.value(part) for part in node.parts])
        return self.call(node)

    def conditional(self, node: Node) -> Symbol:
        test = self.truth(node.condition)
        then, otherwise = self.only_if(test).value(node.then), self.only_if(negate(test)).value(node.otherwise)
        if then is UNDEFINED or otherwise is UNDEFINED:
            return otherwise if then is UNDEFINED else then
        if not (z3.is_expr(then) and z3.is_expr(otherwise) and then.sort() == otherwise.sort()):
            raise Unmodelled("the prover cannot follow both sides of this `if`")
        return pick(test, then, otherwise)

    def items(self, parts: tuple[Node, ...]) -> Items:
        if all(part.kind is not Kind.SPREAD for part in parts):
            return written(*map(self.value, parts))
        lists = [self.listed(part.inner) if part.kind is Kind.SPREAD else written(self.value(part)) for part in parts]
        return self.logic.of_runs(*(run for items in lists for run in items.runs))

    def comprehension(self, node: Node) -> Items:
        """Its parts are evaluated wherever an item is asked for. `any` and `all` may never come to one."""
        source, names, is_nested = self.listed(node.source), dict(self.names), node.item.kind is Kind.SPREAD

        def on(item: Symbol) -> Reader:
            return replace(self, names={**names, node.text: item}, path=FALSE)

        def made(item: Symbol) -> Symbol:
            return on(item).value(node.item)

        def mapped(run: Run) -> Run:
            def draw(new: New) -> tuple[Expr, Symbol]:
                member, item = run(new)
                member = both(member, on(item).truth(node.condition))
                if not is_nested:
                    return member, made(item)
                if len(runs := on(item).listed(node.item.inner).runs) != 1:
                    raise Unmodelled("the prover cannot follow these lists inside a list")
                inner, item = runs[0](new)
                return both(member, inner), item

            return draw

        found = self.logic.of_runs(*map(mapped, source.runs), is_ordered=source.is_ordered and not is_nested)
        if node.item.kind is Kind.VARIABLE and node.item.text == node.text:
            found = replace(found, facts_of=source.facts_of)
        if is_nested or node.condition.kind is not Kind.LITERAL or node.condition.text != "true":
            return found
        if nth := source.nth:
            found = dense(source.length(), lambda k: made(nth(k)))
        return replace(found, mapped=(source, made))

    def block(self, node: Node) -> Symbol:
        """Several statements are a Python list."""
        inner, found = replace(self, names=dict(self.names)), []
        for part in node.parts:
            if part.kind is Kind.SPREAD:
                code = inner.fitted(inner.value(part.inner), "code")
                found += code if isinstance(code, list) else [code]
            elif (
                part.kind is Kind.REPEAT and part.results.kind is Kind.VARIABLE and part.results.text not in inner.names
            ):
                found.append(
                    copy := replace(inner, names={**inner.names, part.induction.text: z3.IntVal(0)}).copy(part)
                )
                inner.names[part.results.text] = copy
            else:
                raise Unmodelled("the prover has no model of this statement here")
        return found[0] if len(found) == 1 else found or p.NO_CODE

    def copy(self, node: Node) -> Copy:
        if node.range.kind is not Kind.LITERAL or node.range.text != "1":
            raise Unmodelled("the prover follows only a single copy here")
        names, values, yields = map(self.listed, (node.carried, node.inits, node.yields))
        return Copy(must_be(Code, self.block(node.body)), names, values, yields)

    def operator(self, name: str, operands: list[Symbol]) -> Symbol:
        left, right = operands[0], operands[-1]
        if any(isinstance(each, Value) for each in operands) and (self.symbolic or name not in COMPARISONS):
            return _op(name, operands)
        if name in ("==", "!="):
            return self.same(left, right) if name == "==" else negate(self.same(left, right))
        if name not in ("+", "-", "negate", *COMPARISONS):
            raise Unmodelled(f"the prover has no model of `{name}` here")
        return ON_NUMBERS[name](*(must_be(z3.ArithRef, each) for each in operands))

    def same(self, left: Symbol, right: Symbol) -> Expr:
        if isinstance(left, NameOf) and isinstance(right, str):
            return p.is_called(left.term, right)
        if isinstance(left, Items) and isinstance(right, Items) and right.plain == ():
            return left.length() <= 0 if left.nth else negate(self.logic.some(left))
        return must_be(z3.ArithRef, left) == must_be(z3.ArithRef, right)

    def fitted(self, symbol: Symbol, kind: str) -> Symbol:
        if kind == "code" and isinstance(symbol, Items):
            return as_code(self.logic, symbol)
        if not isinstance(symbol, _CLASSES.get(kind, ())) or (kind == "condition" and not _is_condition(symbol)):
            raise Unmodelled(f"the prover finds no {kind} here")
        return symbol

    def call(self, node: Node) -> Symbol:
        function, definition = node.function, node.definition
        if function is None:
            raise Unmodelled(f"the prover has no model of `{node.text}` here")
        kinds = [function.kind(position) for position in range(len(node.parts))]
        arguments = [
            self.fitted(replace(self, symbolic=self.symbolic or kind == "condition").value(part), kind)
            for part, kind in zip(node.parts, kinds, strict=True)
        ]
        if definition is not None and not (definition.is_built_in and node.text in MODELS):
            return self.applied(definition, arguments)
        for each, kind in zip(arguments, kinds, strict=True):
            if kind in ("code", "list") and node.text != "defining":  # no guard is followed on code that is built
                must_be(Code if kind == "code" else Items, each)
        return self.modelled(node.text, arguments)

    def applied(self, definition: Definition, arguments: list[Symbol]) -> Symbol:
        if self.depth >= MOST_CALLS:
            raise Unmodelled(f"`{definition.name}` recurs over something unknown")
        if definition.is_scalar or any(kind[-1] in "*?" for kind in definition.parameters):
            raise Unmodelled(f"the prover cannot follow `{definition.name}` here")
        inner = Reader(self.logic, self.skipped, dict(zip(definition.names, arguments, strict=True)), self.path)
        inner = replace(inner, depth=self.depth + 1)
        inner.clauses(definition.clauses)
        found = replace(inner, symbolic=definition.result == "condition").value(definition.value)
        return inner.fitted(found, definition.result)

    def modelled(self, name: str, arguments: list[Symbol]) -> Symbol:
        if name not in MODELS:
            raise Unmodelled(f"the prover has no model of `{name}` here")
        return MODELS[name](self.logic, *arguments)


def _is_condition(symbol: Symbol) -> bool:
    return isinstance(symbol, Value) and bool(z3.is_bool(symbol.at(z3.Const("any", p.ENVIRONMENTS))[0]))


def _op(name: str, operands: list[Symbol]) -> Value:
    """On indices, or on conditions. Of values of other types it says nothing."""
    functions = {**ON_NUMBERS, "%": p.REMAINDER, "and": both, "or": either, "not": negate}
    values = [each if isinstance(each, Value) else _constant(each) for each in operands]
    if name not in ("+", "-", "%", *COMPARISONS, *LOGIC) or any(_is_condition(x) != (name in LOGIC) for x in values):
        raise Unmodelled(f"the prover has no model of `{name}` on these values")
    is_index = both(*(each.is_index for each in values))

    def at(environment: Expr) -> tuple[Expr, Expr]:
        numbers, faults = zip(*(each.at(environment) for each in values), strict=True)
        traps = numbers[-1] <= 0 if name == "%" else FALSE
        return functions[name](*numbers), either(*faults, traps, negate(is_index))

    return Value(at, is_index)


def _constant(count: Symbol) -> Value:
    if not z3.is_int_value(count) or abs(count.as_long()) >= MOST_INDEX:
        raise Unmodelled("the prover finds no value here")
    return Value(lambda _: (count, FALSE), TRUE)
