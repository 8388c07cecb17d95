"""The most general program that a rule's patterns match."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import (
    FALSE,
    I1,
    TRUE,
    Expr,
    Many,
    Name,
    Range,
    Symbol,
    Unmodelled,
    Value,
    both,
    either,
    equal,
    implies,
    negate,
)
from eqopt.audit.prove.logic.theory import BOOL, Theory
from eqopt.audit.prove.models.axioms import is_constant
from eqopt.audit.prove.models.code import (
    Block,
    Branch,
    Code,
    Effect,
    Items,
    Loop,
    NoAccess,
    Statement,
    Unknown,
    binders,
    exported,
)
from eqopt.audit.prove.models.code import mentions as mentions_of
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.rules.language.syntax import Kind, Node, Rule

Scope = tuple[Name, ...]
_NO_RESULTS = ("store", "memref.copy", "memref.dealloc", "cf.assert")
# Ops with a model of their own: from the operands and the result's type, the value and what holds of the types.
PATTERNS: dict[str, Callable[[Theory, list[Value], Expr], tuple[Value, Expr]]] = {}


def unknown_code(theory: Theory, label: str, scope: Scope) -> Unknown:
    uses = theory.mentions(label, scope)
    defines, hides = theory.name(f"what {label} defines"), theory.name(f"what {label} defines inside")
    in_bounds = {name: theory.fresh(f"bounds in {label} use {name.label}", BOOL) for name in (*scope, defines)}
    theory.know(*(implies(in_bounds[name], occurs) for name, occurs in uses.items()))
    known, loops = theory.fresh(f"{label} has known effects", BOOL), theory.length(f"the loops of {label}")
    return Unknown(label, uses, defines, hides, known, loops, in_bounds)


class Match:
    """`conditions` hold of every program that matches. The rule's names go to the evaluator."""

    def __init__(self, evaluator: Evaluator, cut: tuple[str, str] | None = None) -> None:
        """`cut` names unknown code, and the kind of a statement that it holds."""
        self.cut = cut
        self.evaluator, self.theory, self.names = evaluator, evaluator.theory, evaluator.names
        self.conditions: list[Expr] = []

    def whole(self, rule: Rule) -> Code:
        if not rule.on_statements or len(rule.patterns) > 1:
            raise Unmodelled("the prover has no model of its pattern")
        return self.program(rule.patterns[0])

    def derive(self, evaluator: Evaluator) -> None:
        """Binds the names that depend on the case at hand."""

    def program(self, pattern: Node) -> Code:
        code = self.block(pattern, ())[0]
        if isinstance(last := code.statements[-1], Unknown):
            last.is_last = True
        return code

    def bind(self, node: Node, symbol: Symbol) -> Symbol:
        if node.text in self.names:
            raise Unmodelled(f"`{node.text}` stands twice in the match")
        if node.text != "_":
            self.names[node.text] = symbol
        return symbol

    def block(self, node: Node, scope: Scope) -> tuple[Code, Scope]:
        found: list[Statement] = []
        for part in node.parts:
            is_cut = self.cut and part.kind is Kind.SPREAD and part.inner.text == self.cut[0]
            more = self.pieces(part.inner, scope) if is_cut else (self.statement(part, scope),)
            found += more
            scope += tuple(exported(Code(more)))
        return Code(tuple(found)), scope

    def pieces(self, node: Node, scope: Scope) -> tuple[Statement, ...]:
        """Any statements, one of the kind that is asked for, and any others."""
        assert self.cut is not None
        theory, (label, kind) = self.theory, self.cut
        if "cut" in theory.records:
            raise Unmodelled(f"the prover cannot tell which `{label}` is meant")
        before = unknown_code(theory, f"the start of {label}", scope)
        scope += (before.defines,)
        chosen: Statement = NoAccess(**vars(unknown_code(theory, f"a statement of {label}", scope)))
        if kind:
            values = [theory.unknown(word, None, scope, frozenset()) for word in ("stored", "memref")[kind == "load" :]]
            results = (self.name(replace(node, text="_"), None),) if kind == "load" else ()
            chosen = Effect(kind, (*values, theory.unknown_list("subscripts", scope)), results)
        found = before, chosen, unknown_code(theory, f"the rest of {label}", (*scope, *exported(Code((chosen,)))))
        theory.records["cut"] = [(found,)]
        self.bind(node, Code(found))
        return found

    def statement(self, node: Node, scope: Scope) -> Statement:
        if node.kind in (Kind.NAMED, Kind.SPREAD):
            is_named = node.kind is Kind.NAMED
            found = self.statement(node.inner, scope) if is_named else unknown_code(self.theory, node.inner.text, scope)
            self.bind(node if is_named else node.inner, Code((found,)))
            return found
        if node.kind is Kind.FOR:
            return self.loop(node, scope)
        if node.kind is Kind.IF:
            condition, results = self.value(node.condition, scope, I1), self.binder(node.results)
            (then, inside), (otherwise, other) = self.block(node.then, scope), self.block(node.otherwise, scope)
            firsts, seconds = self.items(node.then_yields, inside), self.items(node.else_yields, other)
            self.alike(results, firsts, seconds)
            return Branch(condition, then, firsts, otherwise, seconds, results)
        if node.kind is Kind.BASIC_BLOCK:
            label, parameters = self.value(node.label, ()), self.binder(node.parameters)
            return Block(label, parameters, self.block(node.body, (*scope, *binders(parameters)))[0])
        operands = self.items(node.operands, scope)
        results = tuple(self.name(part, None) for part in node.results.parts)
        if not results and node.text not in _NO_RESULTS:
            results = (self.theory.names_list("results"),)
        return Effect(node.text, operands, results)

    def loop(self, node: Node, scope: Scope) -> Loop:
        range_, inits = self.range(node.range, scope), self.items(node.inits, scope)
        induction, carried = self.name(node.induction, range_.lower.type), self.binder(node.carried)
        assert induction.name is not None
        self.theory.records.setdefault("range", []).append((range_,))
        around = [name.domain for name in scope if name.domain is not None]
        induction.name.domain = both(*around, range_.lower.term <= induction.term, induction.term < range_.upper.term)
        body, inside = self.block(node.body, (*scope, induction.name, *binders(carried)))
        yields, results = self.items(node.yields, inside), self.binder(node.results)
        self.alike(carried, inits, yields, results)
        return Loop(Kind.FOR, induction, range_, carried, inits, body, yields, results)

    def alike(self, *lists: Items) -> None:
        lengths = [sum(each.length if isinstance(each, Many) else 1 for each in items) for items in lists]
        self.conditions += [equal(lengths[0], length) for length in lengths[1:]]

    def name(self, node: Node, type_: Expr | None) -> Value:
        """One that a statement binds."""
        name = self.theory.name(node.text)
        poison = self.theory.fresh(f"{node.text} is poison", BOOL, [name.variable]) if type_ is None else FALSE
        type_ = self.theory.fresh(f"type of {node.text}") if type_ is None else type_
        found: Value = self.bind(node, Value(name.variable, type_, poison, FALSE, {name: TRUE}, name=name))
        return found

    def binder(self, node: Node) -> Items:
        found: Items = () if node.kind is Kind.LIST else self.bind(node, (self.theory.names_list(node.text),))
        return found

    def again(self, node: Node, scope: Scope) -> Symbol:
        """What stands in two places uses only names that both have."""
        found = self.names[node.text]
        self.conditions += [negate(occurs) for name, occurs in mentions_of(found).items() if name not in scope]
        return found

    def range(self, node: Node, scope: Scope) -> Range:
        found: Range
        if node.kind is Kind.NAMED:
            found = self.bind(node, self.range(node.inner, scope))
        elif node.kind is Kind.VARIABLE and node.text in self.names:
            found = self.again(node, scope)
        elif node.kind is Kind.VARIABLE:
            type_, unsigned = (
                self.theory.fresh(f"type of {node.text}"),
                self.theory.fresh(f"{node.text} unsigned", BOOL),
            )
            words = ("lower", "upper", "step")
            lower, upper, step = (
                self.theory.unknown(f"{node.text}.{word}", type_, scope, frozenset()) for word in words
            )
            found = self.bind(node, Range(lower, upper, step, unsigned))
        elif node.kind is Kind.CALL and node.text == "range":
            lower = self.value(node.parts[0], scope)
            found = Range(lower, *(self.value(part, scope, lower.type) for part in node.parts[1:]))
        else:
            raise Unmodelled("the prover has no model of this pattern for a range")
        if not isinstance(found, Range):
            raise Unmodelled(f"`{node.text}` stands for a range and for a value")
        self.conditions.append(found.lower.type >= 0)
        return found

    def items(self, node: Node, scope: Scope) -> Items:
        found: Items
        if node.kind is Kind.LIST:
            lists = [
                self.items(p.inner, scope) if p.kind is Kind.SPREAD else (self.item(p, scope),) for p in node.parts
            ]
            found = tuple(each for items in lists for each in items)
        elif node.kind is Kind.NAMED:
            found = self.bind(node, self.items(node.inner, scope))
        elif node.text in self.names:
            found = self.again(node, scope)
        else:
            found = self.bind(node, (self.theory.unknown_list(node.text, scope),))
        return found

    def item(self, node: Node, scope: Scope) -> Value:
        """What matches a constant may be poison, which that constant refines."""
        found = self.value(node, scope)
        if node.kind is not Kind.LITERAL and not node.is_constant_name:
            return found
        return replace(found, poison=self.theory.fresh(f"what matches {node.text} is poison", BOOL))

    def value(self, node: Node, scope: Scope, type_: Expr | None = None) -> Value:
        """A pattern looks past flags and through refinements, so it tells the value only where that is not poison."""
        theory, found = self.theory, None
        if node.kind is Kind.VARIABLE and node.text in self.names:
            found = self.again(node, scope)
        elif node.kind is Kind.LITERAL:
            found = self.evaluator.as_value(
                self.evaluator.value(node), theory.fresh("type") if type_ is None else type_
            )
        elif node.is_constant_name:
            found = self.bind(node, theory.unknown(node.text, type_, (), frozenset()))
            self.conditions.append(is_constant(self.evaluator, found))
        elif node.kind is Kind.VARIABLE:
            found = self.bind(node, theory.unknown(node.text, type_, scope, frozenset()))
        else:
            found = theory.unknown(node.text, type_, scope, frozenset())
            if node.kind is Kind.NAMED:
                self.bind(node, found)
            inner = (
                self.value(node.inner, scope, found.type) if node.kind is Kind.NAMED else self.op(node, scope, found)
            )
            self.conditions.append(equal(found.type, inner.type))
            theory.know(either(found.bad, both(found.term == inner.term, negate(inner.bad))))
        if not isinstance(found, Value):
            raise Unmodelled(f"`{node.text}` stands for a range and for a value")
        self.conditions += [] if type_ is None else [equal(found.type, type_)]
        return found

    def op(self, node: Node, scope: Scope, result: Value) -> Value:
        if node.kind is not Kind.OP or any(part.kind is Kind.SPREAD for part in node.parts):
            raise Unmodelled(f"the prover has no model of the pattern `{node.text}`")
        head, flags = self.evaluator.vocabulary.head(node)
        operands = [self.value(part, scope) for part in node.parts]
        if head not in PATTERNS:
            return arithmetic.op(self.theory, head, flags, operands, result.type)
        found, condition = PATTERNS[head](self.theory, operands, result.type)
        self.conditions.append(condition)
        return found
