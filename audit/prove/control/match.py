"""The most general program that the patterns on blocks and regions match."""

from __future__ import annotations

from eqopt.audit.prove.control.blocks import ARITY, Jump, jump, recorded
from eqopt.audit.prove.control.regions import NUMBERS, SWITCH, WITH_REGIONS, numbers, with_regions
from eqopt.audit.prove.logic.solve import at
from eqopt.audit.prove.logic.symbols import FALSE, I1, Expr, Many, Unmodelled, Value, both, equal
from eqopt.audit.prove.models.build import length
from eqopt.audit.prove.models.code import Block, Code, Effect, Items, Statement
from eqopt.audit.prove.models.evaluate import Evaluator
from eqopt.audit.prove.models.match import Match, Scope
from eqopt.rules.built_in import library
from eqopt.rules.language.syntax import Kind, Node, Rule, walk

BRANCHES = {"cf.br": 0, "cf.cond_br": 1, SWITCH: 1}  # with the number of operands before the targets
_CALLS = ("goto", "passed", "similar", "forwards", "twin", "bare")


def is_on_control(rule: Rule) -> bool:
    """Whether it matches a block, a branch, or an op with regions that is no `for` or `if`; or looks into a callee."""
    return "callee" in rule.calls or any(
        node.kind is Kind.BASIC_BLOCK
        or (node.kind is Kind.DO and node.text in (*BRANCHES, *WITH_REGIONS))
        or (node.kind is Kind.CALL and node.text in _CALLS)
        for node in walk(rule.patterns)
    )


class ControlMatch(Match):
    """`derived` has the patterns whose rows a definition makes: its name, its arguments, and the names of the row."""

    def __init__(self, evaluator: Evaluator, cut: tuple[str, str] | None = None) -> None:
        super().__init__(evaluator, cut)
        self.elsewhere = self.theory.name("what other blocks define")  # and so is in no scope
        self.derived: list[tuple[str, list[object], tuple[Node, ...]]] = []

    def whole(self, rule: Rule) -> Code:
        """A rule on a value matches no code."""
        root, *others = rule.patterns
        code = self.program(root) if rule.on_statements else Code()
        if not rule.on_statements:
            if root.kind is not Kind.NAMED or not rule.in_place or root.inner.kind is not Kind.CALL:
                raise Unmodelled("the prover has no model of its pattern")
            self.bind(root, self.passed(root.inner) if root.inner.text == "passed" else self.target(root.inner, ()))
        for pattern in others:
            if pattern.kind is not Kind.NAMED or not isinstance(label := self.names.get(pattern.text), Value):
                raise Unmodelled("the prover has no model of its pattern")
            self.view(pattern.inner, label)
        return code

    def derive(self, evaluator: Evaluator) -> None:
        for name, arguments, parts in self.derived:
            definition = next(each for each in library().definitions if each.name == name)
            inner = evaluator.fork()
            inner.skipped = None
            for part, column in zip(parts, inner.applied(definition, arguments), strict=True):
                evaluator.names[part.text] = column

    def statement(self, node: Node, scope: Scope) -> Statement:
        if node.kind is Kind.DO and node.text in BRANCHES:
            return self.branch(node, scope)
        found = super().statement(node, scope)
        if node.kind is Kind.BASIC_BLOCK:
            assert isinstance(found, Block)
            self.theory.records.setdefault("block", []).append((found.label, found))
        elif node.kind is Kind.DO and node.text in WITH_REGIONS:
            assert isinstance(found, Effect)
            found, valid = with_regions(self.theory, found, scope)
            self.conditions.append(valid)
        return found

    def branch(self, node: Node, scope: Scope) -> Effect:
        fixed, parts = BRANCHES[node.text], node.operands.parts
        if node.operands.kind is not Kind.LIST or any(part.kind is Kind.SPREAD for part in parts[:fixed]):
            raise Unmodelled(f"the prover cannot tell the targets of `{node.text}` from its other operands")
        operands: Items = tuple(
            self.item(part, scope) if node.text == SWITCH else self.value(part, scope, I1) for part in parts[:fixed]
        )
        for part in parts[fixed:]:
            operands += self.items(part.inner, scope) if part.kind is Kind.SPREAD else (self.target(part, scope),)
        found, targets = Effect(node.text, operands, ()), length(operands) - fixed
        if node.text == SWITCH:  # an attribute that repeats one number lists it once
            self.conditions.append(numbers(self.theory, found, NUMBERS[SWITCH]).length < targets)
        else:
            self.conditions.append(equal(targets, fixed + 1))
        return found

    def target(self, node: Node, scope: Scope) -> Jump:
        found: Jump
        if node.kind is Kind.NAMED:
            found = self.bind(node, self.target(node.inner, scope))
        elif node.kind is Kind.VARIABLE and isinstance(self.names.get(node.text), Jump):
            found = self.again(node, scope)
        elif node.kind is Kind.VARIABLE:
            found = self.bind(node, self.any_jump(node.text, scope))
        elif node.text == "goto" and node.parts and node.parts[0].kind is Kind.VARIABLE:
            arguments = self.items(Node(Kind.LIST, "", node.parts[1:], node.position), scope)
            found = self.valid_jump(self.value(node.parts[0], ()), arguments)
        else:
            raise Unmodelled("the prover has no model of this pattern for a jump")
        return found

    def any_jump(self, label: str, scope: Scope) -> Jump:
        target = self.theory.unknown(f"{label}.label", None, (), frozenset())
        return self.valid_jump(target, (self.theory.unknown_list(f"{label}.arguments", scope),))

    def valid_jump(self, label: Value, arguments: Items) -> Jump:
        self.conditions.append(ARITY(label.term) == length(arguments))
        return jump(self.theory, label, arguments)

    def plain_names(self, node: Node) -> tuple[Node, ...]:
        if any(
            part.kind is not Kind.VARIABLE or part.is_constant_name or part.text in self.names for part in node.parts
        ):
            raise Unmodelled(f"the prover expects new names in `{node.text}`")
        if len(names := [part.text for part in node.parts if part.text != "_"]) > len(set(names)):
            raise Unmodelled(f"a name stands twice in `{node.text}`")
        return node.parts

    def passed(self, node: Node) -> Value:
        """Of what the edges pass, only its likeness to other terms tells anything."""
        theory, name = self.theory, self.theory.name("the parameter")
        type_, scope = theory.fresh("type of the parameter"), (self.elsewhere, name)
        parameter = theory.unknown("the parameter", type_, scope, frozenset())
        self.conditions.append(parameter.mentions[name])
        self.bind(node.parts[0], theory.unknown(self.plain_names(node)[0].text, type_, scope, frozenset()))
        incoming = theory.unknown_list("incoming", scope)
        theory.know(incoming.item.type == type_)
        theory.records.setdefault("passed", []).append((parameter, incoming))
        theory.axioms.add("passed")
        return parameter

    def view(self, node: Node, label: Value) -> None:
        if node.kind is not Kind.CALL or node.text not in ("similar", "twin", "forwards", "bare"):
            raise Unmodelled(f"the prover has no model of the pattern `{node.text}` here")
        parts = self.plain_names(node)
        row = self.similar(label) if node.text in ("similar", "twin") else self.forwards(label)
        if node.text in ("twin", "bare"):
            self.derived.append((f"_{node.text}", [label, *row], parts))
            return
        for part, column in zip(parts, row, strict=True):
            self.bind(part, column)

    def similar(self, label: Value) -> list[object]:
        """Any labels, with this one among them."""
        labels, own = self.theory.unknown_list("labels", ()), self.theory.fresh("position of the label")
        self.theory.indices[labels.index].append(own)
        self.conditions.append(at(((labels.index, own),), both(labels.member, labels.item.term == label.term)))
        self.theory.axioms.add("similar")
        return [(labels,)]

    def forwards(self, label: Value) -> list[object]:
        """The block computes nothing, so what it passes on cannot trap."""
        if recorded(self.theory, "forwards", label):
            raise Unmodelled("the label is matched twice")
        arity: Expr = ARITY(label.term)
        parameters = self.theory.names_list("parameters", arity)
        assert parameters.name is not None
        onward = self.any_jump("next", (parameters.name,))
        for run in onward.arguments:
            assert isinstance(run, Many)
            run.item.traps = FALSE
        self.conditions.append(arity >= 0)
        self.theory.records.setdefault("forwards", []).append((label, (parameters,), onward))
        self.theory.axioms.add("forwards")
        return [(parameters,), onward]
