"""A rule's expressions on an unknown program. It follows rules/eval/, and reads the same definitions."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import z3

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import (
    I1,
    INDEX,
    TRUE,
    Expr,
    Inapplicable,
    Many,
    Opaque,
    Range,
    Symbol,
    Unmodelled,
    Value,
    both,
    either,
    equal,
    implies,
    is_count,
    is_truth,
    lifted,
    negate,
)
from eqopt.audit.prove.logic.theory import BOOL, INT, Theory
from eqopt.audit.prove.models.cases import Cases
from eqopt.audit.prove.models.code import Code, Cut, Part
from eqopt.rules.eval.evaluate import MOST_SHIFT, ON_NUMBERS, OPERATOR_OPS, PREDICATE_OF
from eqopt.rules.language.inference import ARITHMETIC, COMPARISONS, LOGIC
from eqopt.rules.language.syntax import Clause, Definition, Kind, Node, reached
from eqopt.rules.language.vocabulary import Vocabulary

MOST_CALLS = 12  # one inside another; a deeper recursion is one over something unknown
_AFFINE = {"affine.mul": "*", "affine.floordiv": "/", "affine.mod": "%"}
_WRAPPING = {"arith.addi": "+", "arith.subi": "-", "arith.muli": "*", "arith.divsi": "/", "arith.remsi": "%"}

# The models of functions, and of fields under their name with its dot. axioms/ fills this.
MODELS: dict[str, Callable[..., Symbol]] = {}


class Evaluator:
    """`skipped` is a guard to leave out. Limits always are, so that a proof shows them to bound nothing but cost."""

    def __init__(self, theory: Theory, vocabulary: Vocabulary, skipped: str | None = None) -> None:
        self.theory, self.vocabulary, self.skipped = theory, vocabulary, skipped
        self.cases = Cases(theory)
        self.names: dict[str, Symbol] = {}
        self.given = self.names  # those that were bound outside the statements being built
        self.affine = True
        self.symbolic = False  # whether comparisons are ops, as in the condition of `commute`
        self.active: frozenset[Expr] = frozenset()  # the indices of the lists and copies being gone through
        self.depth = 0
        self.cut: int | str | None = None  # the clause or definition for which the match was cut

    def fork(self, **names: Symbol) -> Self:
        """One that has these names too, and whose own names do not leak."""
        inner = copy.copy(self)
        inner.names, inner.given = {**self.names, **names}, {**self.given, **names}
        return inner

    def clauses(self, clauses: Iterable[Clause]) -> None:
        for clause in clauses:
            if clause.keyword == "where" and clause.name != self.skipped:
                self.cases.need(self.whole(lambda: self.truth(clause.value)))  # noqa: B023
            elif not clause.is_guard:
                found = self.or_opaque(clause.value)
                self.names[clause.name] = found if clause.keyword == "let" else self.chosen(found)

    def whole(self, evaluate: Callable[[], Symbol]) -> Symbol:
        return self.cases.joined(self.cases.of(evaluate))

    def or_opaque(self, node: Node) -> Symbol:
        try:
            return self.whole(lambda: self.value(node))
        except Unmodelled as reason:
            inside = reached([node])
            given = [self.names.get(each.text) for each in node.walk() if each.kind is Kind.VARIABLE]
            makes_names = any(each.kind is Kind.BLOCK or each.text == "new_name" for each in inside)
            makes_names |= any(getattr(each, "makes_names", getattr(each, "is_built", False)) for each in given)
            return Opaque(str(reason), self.active | self.theory.indices_in(given), makes_names)

    def chosen(self, items: Symbol) -> Symbol:
        """Any one item. `first` picks one of those that `each` would."""
        if isinstance(items, Opaque):
            return Opaque(items.reason, items.indices, items.makes_names)
        parts = [each.item for each in items if isinstance(each, Many) and isinstance(each.item, Part)]
        if self.cut is None and len(parts) == len(items) == 1:
            raise Cut(parts[0], len(self.names))
        if self.cut == len(self.names):  # the match shows the one that is chosen
            items = tuple(each for each in items if not isinstance(getattr(each, "item", None), Part))
        if not items:
            raise Inapplicable
        item = next((each for k, each in enumerate(items[:-1]) if self.cases.decide(self.choice(items, k))), items[-1])
        if not isinstance(item, Many):
            return item
        at = self.theory.static("chosen", INT, items, len(self.names))
        self.cases.need(z3.substitute(item.member, (item.index, at)))
        return self.item_at(item, at)

    def choice(self, items: Symbol, position: int) -> Expr:
        return self.theory.static("chooses", BOOL, items, position, len(self.names))

    def item_at(self, items: Many, at: Expr) -> Symbol:
        def instance(symbol: Symbol) -> Symbol:
            if z3.is_expr(symbol):
                return z3.substitute(symbol, (items.index, lifted(at)))
            if isinstance(symbol, Opaque):
                return Opaque(symbol.reason, indices, symbol.makes_names)
            if not isinstance(symbol, Value):
                raise Unmodelled("the prover has no model of the items of this list")
            term, type_, poison, traps = map(instance, (symbol.term, symbol.type, symbol.poison, symbol.traps))
            return Value(term, type_, poison, traps, {k: instance(v) for k, v in symbol.mentions.items()}, indices)

        indices = self.theory.indices_in((items, at))
        self.theory.once(("stated at", items.index, at), lambda: self.theory.indices[items.index].append(lifted(at)))
        return self.theory.once(("item", items, at), lambda: instance(items.item))

    def value(self, node: Node) -> Symbol:
        kind, name = node.kind, node.text
        if kind is Kind.VARIABLE:
            return MODELS["'"](self, self.names[name[:-1]]) if name.endswith("'") else self.names[name]
        if kind is Kind.LITERAL:
            return int(name) if name.lstrip("-").isdigit() else {"true": True, "false": False}.get(name, name)
        if kind is Kind.TEXT:
            return name.strip('"')
        if kind is Kind.LIST:
            return self.items(node.parts)
        if kind is Kind.FIELD:
            return self.modelled(name, [self.value(node.inner)])
        if kind is Kind.CONDITIONAL:
            return self.value(node.then if self.test(node.condition) else node.otherwise)
        if kind is Kind.COMPREHENSION:
            return self.comprehension(node)
        if kind is Kind.KEYWORD:
            raise Unmodelled("the prover of statements has no model of an op that takes keywords")
        if kind is Kind.OP or (kind is Kind.CALL and name in ("range", "goto")):
            return self.op(*self.vocabulary.head(node), self.items(node.parts))
        if kind is not Kind.CALL:
            return self.code(node)
        if name in LOGIC and not self.symbolic:
            if name == "not":
                return negate(self.truth(node.parts[0]))
            return self.truth(node.parts[1]) if self.test(node.parts[0]) == (name == "and") else name == "or"
        if name in (*ARITHMETIC, *COMPARISONS, *LOGIC):
            operands = [self.value(part) for part in node.parts]
            return self.compare(name, *operands) if name in COMPARISONS else self.compute(name, operands)
        return self.call(node)

    def code(self, node: Node) -> Code:
        raise Unmodelled("the prover has no model of statements here")

    def items(self, parts: Sequence[Node]) -> tuple[Symbol, ...]:
        lists = [self.listed(part.inner) if part.kind is Kind.SPREAD else (self.value(part),) for part in parts]
        return tuple(each for items in lists for each in items)

    def listed(self, node: Node) -> tuple[Symbol, ...]:
        return tuple(self.fitted(self.value(node), "list"))

    def comprehension(self, node: Node) -> tuple[Symbol, ...]:
        found: list[Symbol] = []
        for each in self.listed(node.source):
            if isinstance(each, Many):
                found += self.mapped(node, each)
            elif (inner := self.fork(**{node.text: each})).test(node.condition):
                found += inner.items([node.item])
        return tuple(found)

    def mapped(self, node: Node, items: Many) -> list[Many]:
        inner = self.fork(**{node.text: items.item})
        inner.active |= {items.index}

        def one() -> Symbol:
            return inner.value(node.item) if inner.test(node.condition) else None

        if node.item.kind is Kind.SPREAD:
            raise Unmodelled("the prover has no model of lists inside a list of any length")
        ignored, cases = dict(self.theory.ignored), self.cases.of(one)
        if getattr(items.item, "stands_by", False):
            self.theory.ignored = ignored
        self.for_all(items.member, either(*(both(case.path, case.needs) for case in cases)))
        if not (kept := [case for case in cases if case.result is not None]):
            return []
        only = self.cases.of(lambda: self.cases.joined(kept))
        if len(only) != 1:
            raise Unmodelled("the items of a list of any length differ in form")
        fixed = self.theory.ordered(self.active)
        item, is_whole = only[0].result, len(kept) == len(cases)
        member = items.member if is_whole else both(items.member, either(*(case.path for case in kept)))
        length = items.length if is_whole else self.theory.fresh("length", INT, fixed)
        self.theory.know(length >= 0, length <= items.length, implies(member, length > 0))
        mentions = {name: self.theory.fresh("uses", BOOL, fixed) for name in getattr(item, "mentions", ())}
        self.theory.know(*(implies(both(member, item.mentions[name]), occurs) for name, occurs in mentions.items()))
        return [Many(items.index, member, item, length, mentions)]

    def for_all(self, member: Expr, needs: Expr) -> None:
        """The rule applies only if this is needed in vain by no item or copy."""
        applies = self.theory.fresh("applies", BOOL, self.theory.ordered(self.active))
        self.theory.know(implies(both(applies, member), needs))
        self.cases.need(applies)

    def test(self, node: Node) -> bool:
        inner = self.fork() if self.symbolic else self
        inner.symbolic = False
        return self.cases.decide(inner.truth(node))

    def truth(self, node: Node) -> Expr:
        """A condition that the prover cannot follow may go either way."""
        try:
            return self.fitted(self.value(node), "truth")
        except Unmodelled as reason:
            return self.arbitrary(str(reason), BOOL)

    def arbitrary(self, reason: str, sort: Expr) -> Expr:
        self.theory.ignored[reason] = None
        indices = self.active | self.theory.indices_in(tuple(self.names.values()))
        return self.theory.fresh("arbitrary", sort, self.theory.ordered(indices))

    def fitted(self, symbol: Symbol, kind: str) -> Symbol:
        """As an argument or result of this kind."""
        if kind in ("value", "integer", "float", "constant", "same", "condition") and not isinstance(symbol, Range):
            return self.as_value(symbol, I1 if kind == "condition" else None)
        if kind == "count" and isinstance(symbol, Value):
            return MODELS["signed"](self, symbol)
        if kind == "truth" and isinstance(symbol, Value):
            return MODELS["signed"](self, symbol) != 0
        if kind == "code" and isinstance(symbol, tuple):  # all the statements of some code are that code
            symbol = tuple(
                each.call[1] if getattr(each, "call", ())[:1] == ("statements",) else each for each in symbol
            )
        if kind == "code" and isinstance(symbol, tuple) and all(isinstance(each, Code) for each in symbol):
            return Code(tuple(each for code in symbol for each in code.statements), True)
        classes = {"list": tuple, "range": Range, "code": Code, "value": Range}
        if not {"count": is_count, "truth": is_truth}.get(kind, lambda _: isinstance(_, classes.get(kind, object)))(
            symbol
        ):
            raise Unmodelled(symbol.reason if isinstance(symbol, Opaque) else f"the prover finds no {kind} here")
        return symbol

    def as_value(self, symbol: Symbol, type_: Expr | None) -> Value:
        theory = self.theory
        if isinstance(symbol, Value):
            return symbol
        if isinstance(symbol, Opaque) and not symbol.makes_names:
            theory.ignored[symbol.reason] = None
            some = theory.once(symbol, lambda: theory.unknown("some value", None, theory.names, symbol.indices))
            return some if type_ is None else arithmetic.retyped(theory, some, type_)  # it may be a count
        if is_truth(symbol):
            return arithmetic.bit(theory, symbol)
        if is_count(symbol) and type_ is not None:
            return arithmetic.constant(theory, symbol, type_)
        raise Unmodelled(symbol.reason if isinstance(symbol, Opaque) else "the prover finds no value here")

    def alike(self, operands: Sequence[Symbol], usual: Expr | None = None) -> list[Value]:
        """Values of one type, or the rule does not apply."""
        typed = next((each.type for each in operands if isinstance(each, Value)), None)
        given = [self.as_value(each, typed) if isinstance(each, Opaque) else each for each in operands]
        type_ = next((each.type for each in given if isinstance(each, Value)), usual)
        values = [self.as_value(each, type_) for each in given]
        for each in values:
            self.cases.need(equal(each.type, values[0].type))
        return values

    def op(self, head: str, flags: int, given: Sequence[Symbol]) -> Symbol:
        theory = self.theory
        if head == "range":
            return Range(*self.alike(given, INDEX))
        if head in ("affine.min", "affine.max"):
            operands = [each if isinstance(each, Many) else self.as_value(each, INDEX) for each in given]
            if not operands:
                raise Inapplicable
            if any(isinstance(each, Many) and not isinstance(each.item, Value) for each in operands):
                raise Unmodelled(f"the prover cannot follow the operands of {head}")
            for each in operands:
                self.cases.need(equal(each.type, INDEX) if isinstance(each, Value) else TRUE)
            if all(isinstance(each, Many) for each in operands):
                self.cases.need(sum(each.length for each in operands if isinstance(each, Many)) > 0)
            return arithmetic.extreme(theory, head, operands)
        if head in (*_AFFINE, "affine.ceildiv"):
            left, right = self.alike(given, INDEX)
            self.cases.need(equal(left.type, INDEX))
            if head == "affine.ceildiv":
                return theory.once((head, left, right), lambda: arithmetic.ceiling(theory, left, right))
            return arithmetic.operator_(theory, _AFFINE[head], left, right, affine=True)
        if head in _WRAPPING and not flags:
            left, right = self.alike(given)
            return arithmetic.operator_(theory, _WRAPPING[head], left, right, affine=False)
        if head == "arith.select":
            values = [self.as_value(given[0], I1), *self.alike(given[1:])]
        elif head.partition("<")[0] in (
            "arith.cmpi",
            "arith.andi",
            "arith.ori",
            "arith.xori",
            "arith.minsi",
            "arith.maxsi",
        ):
            values = self.alike(given)
        else:
            return self.modelled(head, given)
        if head in ("arith.minsi", "arith.maxsi"):
            return arithmetic.extreme(theory, head, values)
        return arithmetic.op(theory, head, flags, values, I1 if "cmpi" in head else values[-1].type)

    def compute(self, name: str, operands: list[Symbol]) -> Symbol:
        if all(map(is_count, operands)) and name in ON_NUMBERS:
            return self.count(name, *operands)
        values = self.alike(operands)
        if len(values) == 1:
            other = self.as_value(0 if name == "negate" else -1, values[0].type)
            name, values = ("-", [other, *values]) if name == "negate" else ("^", [*values, other])
        if name in ("+", "-", "*", "/", "%"):
            return arithmetic.operator_(self.theory, name, values[0], values[1], self.affine)
        return self.op(f"arith.{OPERATOR_OPS[name][0]}", 0, values)

    def count(self, name: str, *operands: Expr) -> Expr:
        left, right = operands[0], operands[-1]
        if name in ("/", "%", "<<", ">>"):
            self.cases.need(right != 0 if name in "/%" else both(right >= 0, right <= MOST_SHIFT))
        if all(isinstance(each, int) for each in operands) or name in ("+", "-", "negate"):
            return ON_NUMBERS[name](*operands)
        if name in ("*", "<<"):
            return arithmetic.times(lifted(left), lifted(right) if name == "*" else self.theory.power_of_two(right))
        if name in ("/", "%"):
            quotient = arithmetic.floor_division(left, right)
            return quotient if name == "/" else left - quotient * right
        raise Unmodelled(f"the prover has no model of `{name}` on unknown counts")

    def compare(self, name: str, left: Symbol, right: Symbol) -> Symbol:
        if self.symbolic and any(isinstance(each, Value | Opaque) for each in (left, right)):
            return self.op(f"arith.cmpi<{PREDICATE_OF[name]}>", 0, [left, right])
        if name in ("==", "!="):
            same = MODELS["=="](self, left, right)
            return same if name == "==" else negate(same)
        return ON_NUMBERS[name](self.fitted(left, "count"), self.fitted(right, "count"))

    def call(self, node: Node) -> Symbol:
        function, arguments = node.function, []
        assert function is not None
        if node.text in ("any", "all") and node.definition is None and node.parts[0].kind is Kind.COMPREHENSION:
            return self.until_decided(node)
        for position, part in enumerate(node.parts):
            inner, kind = self, function.kind(position)
            if kind == "condition":
                inner = self.fork()
                inner.symbolic = True
            arguments.append(self.fitted(inner.value(part), kind))
        if node.definition is None or (node.definition.is_built_in and node.text in MODELS):
            return self.modelled(node.text, arguments)
        definition = node.definition
        if self.depth >= MOST_CALLS:
            raise Unmodelled(f"`{node.text}` recurs over something unknown")

        def cases() -> Symbol:
            try:
                return self.cases.of(lambda: self.applied(definition, arguments))
            except Unmodelled as reason:
                return reason

        found = self.theory.once((definition, arguments), cases) if definition.is_pure else cases()
        if isinstance(found, Unmodelled):
            raise Unmodelled(f"the prover cannot follow `{node.text}`" if definition.is_public else str(found))
        return self.cases.joined(found)

    def until_decided(self, node: Node) -> Expr:
        """`any` and `all` stop at the item that decides, so a later one that has no value need not end the attempt."""
        cases = self.cases.of(lambda: self.modelled(node.text, [self.listed(node.parts[0])]))
        if node.text == "all":
            return either(*(both(case.path, case.needs, case.result) for case in cases))
        return negate(either(*(both(case.path, case.needs, negate(case.result)) for case in cases)))

    def applied(self, definition: Definition, arguments: list[Symbol]) -> Symbol:
        inner, last = self.inside(definition), len(definition.names) - 1
        if last >= 0 and definition.parameters[last].endswith("*"):
            arguments = [*arguments[:last], tuple(arguments[last:])]
        inner.names = inner.given = dict(zip(definition.names, [*arguments, ()], strict=False))
        inner.active = self.theory.indices_in(arguments) if definition.is_pure else self.active
        inner.clauses(definition.clauses)
        inner.symbolic = definition.result == "condition"
        found = inner.value(definition.value)
        if definition.result == "code" and isinstance(found, tuple):
            found = MODELS["as code"](inner, found, definition, arguments)
        return inner.fitted(found, definition.result)

    def inside(self, definition: Definition) -> Self:
        inner = copy.copy(self)
        inner.affine, inner.symbolic, inner.depth = not definition.is_scalar, False, self.depth + 1
        return inner

    def modelled(self, name: str, arguments: Sequence[Symbol]) -> Symbol:
        if name not in MODELS:
            raise Unmodelled(f"the prover has no model of `{name}`")
        return MODELS[name](self, *arguments)
