"""The statements that a rule builds from an unknown program. It follows `eqopt.rules.eval.templates`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import (
    FALSE,
    I1,
    TRUE,
    Expr,
    Many,
    Name,
    Opaque,
    Range,
    Symbol,
    Unmodelled,
    Value,
    both,
    either,
    equal,
    pick,
)
from eqopt.audit.prove.logic.theory import BOOL
from eqopt.audit.prove.models.code import Block, Branch, Code, Define, Effect, Items, Loop, Statement, Substitute
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.rules.language.syntax import Definition, Kind, Node

Pending = dict[Name, Value | Items]


def length(items: Sequence[Symbol]) -> Expr:
    return sum(each.length if isinstance(each, Many) else 1 for each in items)


class Builder(Evaluator):
    exported: frozenset[str] = frozenset()  # the rule's names for results that later code may use

    def inside(self, definition: Definition) -> Self:
        inner = super().inside(definition)
        inner.exported = frozenset()
        return inner

    def code(self, node: Node) -> Code:
        return self.body(node, None)[0]

    def body(self, block: Node, yields: Node | None, pending: Pending | None = None) -> tuple[Code, Items]:
        """What it yields stands under the substitution that ends the block, if one does."""
        inner = self.fork()
        found, values = inner.statements(block.parts, yields)
        code = Code(tuple(found), True)
        return Code((Substitute(pending, code),), True) if pending is not None else code, values

    def statements(self, parts: Sequence[Node], yields: Node | None) -> tuple[list[Statement], Items]:
        found: list[Statement] = []
        pending: Pending = {}
        for position, part in enumerate(parts):
            if pending and part.kind is not Kind.LET:
                rest, values = self.statements(parts[position:], yields)
                return [*found, Substitute(pending, Code(tuple(rest), True))], values
            if part.kind is Kind.LET:
                found += self.bind(part.results, self.under(pending, self.value(part.values)), pending)
            elif part.kind in (Kind.REPEAT, Kind.LOCKSTEP):
                found.append(copies := self.copies(part))
                found += self.bind(part.results, copies.results, pending)
            elif part.kind in (Kind.SPREAD, Kind.BLOCK):
                inner = self.fitted(self.value(part.inner if part.kind is Kind.SPREAD else part), "code").statements
                # What the outer block yields does not stand under a substitution that ends the inner.
                found += [*inner, *[Define((), ())] * any(isinstance(each, Substitute) for each in inner[-1:])]
            else:
                found.append(self.statement(part))
        return found + [Substitute(pending)] * bool(pending), self.values(yields)

    def under(self, pending: Pending, symbol: Symbol) -> Symbol:
        """With the substitutions that the `let`s just before have made."""
        if not pending or not isinstance(symbol, Value | Range | Many | tuple | Code | Opaque):
            return symbol
        if isinstance(symbol, tuple):
            found = [
                pending.get(each.name, (each,)) if _is_names(each) else (self.under(pending, each),) for each in symbol
            ]
            return tuple(each for items in found for each in items)  # type: ignore[union-attr]
        if isinstance(symbol, Range):
            return Range(*self.under(pending, symbol.bounds), symbol.unsigned)  # type: ignore[call-arg]
        if not isinstance(symbol, Value | Many) or (
            (used := pending.keys() & symbol.mentions) and isinstance(symbol, Many)
        ):
            raise Unmodelled("the prover cannot follow a `let` that comes right after a substitution")
        if isinstance(symbol, Many):
            return symbol
        return arithmetic.substituted(self.theory, symbol, {name: pending[name] for name in pending if name in used})  # type: ignore[misc]

    def values(self, node: Node | None) -> Items:
        return self.as_items(self.listed(node)) if node else ()

    def as_items(self, symbol: Symbol, type_: Expr | None = None) -> Items:
        items = symbol if isinstance(symbol, tuple) else (symbol,)
        return tuple(each if isinstance(each, Many) else self.as_value(each, type_) for each in items)

    def bind(self, binder: Node, values: Symbol, pending: Pending) -> list[Statement]:
        if binder.kind is Kind.LIST:
            return []
        if binder.text not in self.given:
            self.names[binder.text] = values
            return []
        names = self.named(binder)
        values = self.as_items(values, names[0].type if len(names) == 1 and isinstance(names[0], Value) else None)
        self.cases.need(equal(length(names), length(values)))
        if binder.text in self.exported:
            return [Define(names, values)]
        if len(names) != 1 or (isinstance(names[0], Value) and not isinstance(values[0], Value)):
            raise Unmodelled(f"the prover cannot tell which value goes to which name of `{binder.text}`")
        (name,) = names
        assert name.name is not None
        if isinstance(name, Value):
            self.cases.need(equal(name.type, values[0].type))
        if values != names:
            pending[name.name] = values if isinstance(name, Many) else values[0]
        return []

    def named(self, binder: Node) -> Items:
        given = self.given[binder.text]
        names: Items = given if isinstance(given, tuple) else (given,)
        if not all(getattr(each, "name", None) for each in names):
            raise Unmodelled(f"the prover cannot tell which names `{binder.text}` stands for")
        return names

    def binder(self, node: Node, like: Items) -> Items:
        if node.kind is Kind.LIST:
            names: Items = ()
        elif node.text in self.given:
            names = self.named(node)
        else:
            names = self.names[node.text] = (self.theory.names_list(node.text, length(like)),)
        self.cases.need(equal(length(names), length(like)))
        return names

    def statement(self, node: Node) -> Statement:
        if node.kind is Kind.FOR:
            return self.loop(node)
        if node.kind is Kind.BASIC_BLOCK:
            return Block(
                self.as_value(self.value(node.label), None), self.values(node.parameters), self.code(node.body)
            )
        if node.kind is Kind.IF:
            condition = self.as_value(self.value(node.condition), I1)
            (then, firsts), (otherwise, seconds) = (
                self.body(node.then, node.then_yields),
                self.body(node.otherwise, node.else_yields),
            )
            self.cases.need(both(equal(condition.type, I1), equal(length(firsts), length(seconds))))
            return Branch(condition, then, firsts, otherwise, seconds, self.binder(node.results, firsts))
        operands, results = self.items(node.operands.parts), list[Value | Many]()
        for part in node.results.parts:
            lists = [run for item, run in self.theory.records.get("[]", []) if item is self.given.get(part.text)]
            if lists:  # the first of a list of names stands for the list, which must then have no other
                results.append(lists[0])
                continue
            if part.text in self.given:
                results += self.named(part)
            else:
                name = self.theory.name(part.text)
                poison, type_ = self.theory.fresh("is poison", BOOL, [name.variable]), self.theory.fresh("type")
                results.append(Value(name.variable, type_, poison, FALSE, {name: TRUE}, self.active, name))
            self.names[part.text] = results[-1]
        return Effect(node.text, operands, tuple(results))

    def loop(self, node: Node) -> Loop:
        range_, inits, inner = self.fitted(self.value(node.range), "range"), self.values(node.inits), self.fork()
        if node.induction.text in self.given:
            (induction,) = self.named(node.induction)
            if not isinstance(induction, Value) or induction.name is None or induction.name.domain is None:
                raise Unmodelled(f"`{node.induction.text}` is no induction variable of the match")
            self.cases.need(equal(induction.type, range_.lower.type))
        else:
            name = self.theory.name(node.induction.text)
            around = [
                each.domain for each in {**range_.lower.mentions, **range_.upper.mentions} if each.domain is not None
            ]
            name.domain = both(*around, range_.lower.term <= name.variable, name.variable < range_.upper.term)
            induction = Value(name.variable, range_.lower.type, mentions={name: TRUE}, indices=self.active, name=name)
            inner.names[node.induction.text] = induction
        carried = inner.binder(node.carried, inits)
        body, yields = inner.body(node.body, node.yields)
        self.cases.need(equal(length(inits), length(yields)))
        return Loop(Kind.FOR, induction, range_, carried, inits, body, yields, self.binder(node.results, inits))

    def copies(self, node: Node) -> Loop:
        """All the copies at once: their number is an index."""
        count, inits, theory = self.fitted(self.value(node.range), "count"), self.values(node.inits), self.theory
        self.cases.need(count >= 0)
        number = theory.index(node.induction.text)
        carried: Items = (theory.names_list(node.carried.text, length(inits)),) if inits else ()

        def one() -> tuple[Code, Items]:
            inner, pending = self.fork(), Pending()
            inner.names[node.induction.text], inner.active = number, self.active | {number}
            if inner.bind(node.carried, carried, pending):
                raise Unmodelled("the copies carry the results of the match")
            return inner.body(node.body, node.yields, pending)

        cases = self.cases.of(one)
        if len(cases) != 1:
            raise Unmodelled("the copies differ in form")
        self.for_all(both(number >= 0, number < count), either(both(cases[0].path, cases[0].needs)))
        body, yields = cases[0].result
        # The last copy may yield more or fewer values than the first takes.
        last = pick(equal(count, 0), length(inits), length(yields))
        size = last if node.kind is Kind.REPEAT else length(yields) * count
        results = (theory.names_list(node.results.text, size),) if yields else ()
        return Loop(node.kind, number, count, carried, inits, body, yields, results)


def _is_names(symbol: Symbol) -> bool:
    return isinstance(symbol, Many) and symbol.name is not None
