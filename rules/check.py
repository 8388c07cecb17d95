"""What can be wrong with a rule that parses: names, arities, and what may stand where."""

from __future__ import annotations

from collections.abc import Iterable

from eqopt.egraph.terms import VARIADIC
from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import InputError
from eqopt.rules.functions.fields import FIELDS
from eqopt.rules.inference import ARITHMETIC, COMPARISONS, LOGIC, Typing, infer, infer_meaning
from eqopt.rules.kinds import check_definition_kinds, check_kinds, check_meaning
from eqopt.rules.slips import check_shapes, check_slips, check_spellings
from eqopt.rules.syntax import Clause, Declaration, Definition, Kind, Node, Rule
from eqopt.rules.vocabulary import PSEUDO_OPS, VIEWS, Vocabulary, suggestion

_OPERATORS = (*ARITHMETIC, *COMPARISONS, *LOGIC)
_STATEMENTS = (Kind.DO, Kind.FOR, Kind.IF, Kind.BASIC_BLOCK)
# The sort of each part of a statement pattern.
PART_SORTS = {
    Kind.DO: ("Vals", "Vals"),
    Kind.FOR: ("Val", "Val", "Vals", "Vals", "Seq", "Vals", "Vals"),
    Kind.IF: ("Val", "Seq", "Vals", "Seq", "Vals", "Vals"),
    Kind.BASIC_BLOCK: ("Val", "Vals", "Seq"),
}
_SORT_WORDS = {"Val": "a value", "Vals": "a list", "Seq": "statements", "Stmt": "a statement"}


def check_rule(rule: Rule, vocabulary: Vocabulary) -> tuple[dict[str, str], Typing]:
    """Gives the sort of each name that the match binds, and the types."""
    checker = _Checker(vocabulary)
    for pattern in rule.patterns:
        checker.pattern(pattern, "Seq" if pattern.bare.kind is Kind.BLOCK else "Val")
    root = rule.patterns[0].bare
    if root.kind is Kind.BLOCK and (not root.parts or root.parts[0].kind is Kind.SPREAD):
        raise InputError("a match starts with a statement", root.position)
    if root.kind in (Kind.VARIABLE, Kind.LITERAL) and not asks_context(rule):
        raise InputError("a match starts with an op", root.position)
    known = checker.clauses(rule.clauses, set(checker.sorts))
    for target, new in rule.changes:
        on_statements = rule.on_statements
        if target is not None:
            checker.expression(target, known)
            on_statements = target.kind is Kind.VARIABLE and checker.sorts.get(target.text) == "Stmt"
            if on_statements and not any(part.kind is Kind.NAMED and part.text == target.text for part in root.parts):
                raise InputError("only a statement at the top of the match can be replaced", target.position)
            if on_statements and len(rule.changes) > 1:  # extraction could take one change and not the other
                message = "a change of a statement must be the rule's only one; replace the whole match instead"
                raise InputError(message, target.position)
        if on_statements != (new.kind is Kind.BLOCK):
            wanted = "statements in braces" if on_statements else "a value"
            raise InputError(f"this must be {wanted}, like what it replaces", new.position)
        checker.expression(new, set(known))
    return checker.sorts, infer(rule, vocabulary)


def check_user_rule(rule: Rule, vocabulary: Vocabulary) -> None:
    """All that can be known without a program. The built-in rules pass this in the tests, not on each run."""
    for name in {rule.name, *rule.groups[2:]} & {"all", "none"}:
        raise InputError(f"the name `{name}` is reserved", rule.position)
    check_spellings([*rule.patterns, *rule.expressions()])
    check_rule(rule, vocabulary)
    check_kinds(rule)
    check_slips(rule, vocabulary)


def check_definition(definition: Definition, vocabulary: Vocabulary) -> None:
    if definition.name in (*_OPERATORS, *PSEUDO_OPS, *VIEWS, "load", "store"):
        raise InputError(f"the name `{definition.name}` is reserved", definition.position)
    checker = _Checker(vocabulary)
    check_spellings(definition.expressions())
    checker.expression(definition.value, checker.clauses(definition.clauses, set(definition.names)))
    check_definition_kinds(definition)
    check_shapes(definition.expressions(), vocabulary)


def check_declaration(declaration: Declaration, vocabulary: Vocabulary) -> None:
    if declaration.meaning is not None:
        for node in declaration.meaning.walk():
            if node.kind is Kind.OP and node.text in vocabulary.declarations:
                raise InputError("a meaning is written in built-in ops", node.position)
        _Checker(vocabulary).expression(declaration.meaning, {name for name, _ in declaration.parameters})
        check_meaning(declaration, declaration.meaning)
        infer_meaning(declaration, vocabulary)


def asks_context(rule: Rule) -> bool:
    """Whether a value rule leans on the loops and branches around its match."""
    return not rule.on_statements and "always" in rule.calls


class _Checker:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.sorts: dict[str, str] = {}

    def clauses(self, clauses: Iterable[Clause], known: set[str]) -> set[str]:
        """Gives the names that are known after them."""
        guards: set[str] = set()
        for clause in clauses:
            self.expression(clause.value, set(known))
            names = guards if clause.is_guard else known
            if clause.name in names:
                raise InputError(f"the name `{clause.name}` is already taken in this rule", clause.value.position)
            names.add(clause.name)
        return known

    def bind(self, node: Node, sort: str) -> None:
        if node.text.endswith("'"):
            raise InputError("a primed name belongs in the condition of `commute`", node.position)
        if node.text != "_" and self.sorts.setdefault(node.text, sort) != sort:
            was, now = _SORT_WORDS[self.sorts[node.text]], _SORT_WORDS[sort]
            raise InputError(f"`{node.text}` stands for {was} elsewhere, and for {now} here", node.position)

    def pattern(self, node: Node, sort: str) -> None:
        kind, parts = node.kind, node.parts
        if kind in (Kind.VARIABLE, Kind.NAMED):
            self.bind(node, sort)
            for part in parts:
                self.pattern(part, sort)
        elif sort == "Val" and kind in (Kind.LITERAL, Kind.TYPED):
            for part in parts:
                self.pattern(part, sort)
        elif sort == "Val" and kind is Kind.CALL and node.text in VIEWS:
            sorts = VIEWS[node.text][1]
            if len(parts) != len(sorts):
                raise InputError(f"`{node.text}` takes {len(sorts)} operands", node.position)
            for part, inner in zip(parts, sorts, strict=True):
                self.pattern(part, inner)
        elif sort == "Val" and (kind is Kind.OP or (kind is Kind.CALL and node.text in PSEUDO_OPS)):
            self.items(node, self.vocabulary.head(node)[0] in VARIADIC)
        elif sort == "Vals" and kind is Kind.LIST:
            self.items(node, True)
        elif sort == "Seq" and kind is Kind.BLOCK:
            self.block(node)
        elif sort == "Stmt" and kind in _STATEMENTS:
            self.statement_name(node)
            for part, inner in zip(parts, PART_SORTS[kind], strict=True):
                self.pattern(part, inner)
        elif kind is Kind.CALL and node.text not in (*self.vocabulary.functions, *_OPERATORS):
            raise InputError(f"unknown op `{node.text}`{self.vocabulary.nearest(node.text)}", node.position)
        elif kind is Kind.CALL and node.text in ARITHMETIC:
            raise InputError(
                "a pattern names its ops, as in `arith.addi(x, 1)`; operators are for results", node.position
            )
        else:
            raise InputError(f"a pattern for {_SORT_WORDS[sort]} is needed here; test with a guard", node.position)

    def items(self, node: Node, open_ended: bool) -> None:
        for part in node.parts:
            if part.kind is not Kind.SPREAD:
                self.pattern(part, "Val")
            elif open_ended and part is node.parts[-1]:
                self.pattern(part.parts[0], "Vals")
            else:
                raise InputError("`...` may only end a list of any length", part.position)

    def block(self, node: Node) -> None:
        spreads = [part.kind is Kind.SPREAD for part in node.parts]
        for position, part in enumerate(node.parts):
            if not spreads[position]:
                self.pattern(part, "Stmt")
            elif position == len(spreads) - 1 or spreads == [True, True] or (position and not spreads[position + 1]):
                self.pattern(part.parts[0], "Seq")
            else:
                raise InputError("a gap stands between two statements, or at the end", part.position)

    def statement_name(self, node: Node) -> None:
        if node.kind is Kind.DO and node.text not in (*OPS, "load", "store"):
            raise InputError(f"unknown op `{node.text}`{suggestion(node.text, [*OPS, 'load', 'store'])}", node.position)

    def expression(self, node: Node, known: set[str]) -> None:
        """Adds to `known` the names that a statement binds for those after it."""
        kind, parts, name = node.kind, node.parts, node.text
        if kind is Kind.VARIABLE and name.rstrip("'") not in known:
            hint = suggestion(name, known) or f"; the names here are {', '.join(sorted(known))}" * bool(known)
            raise InputError(f"`{name}` is not bound{hint}", node.position)
        if kind is Kind.NAMED or (node.modifiers and kind is not Kind.OP):
            raise InputError("`@` belongs in a match, and angle brackets after an op", node.position)
        if kind is Kind.OP:
            self.vocabulary.head(node)
        elif kind is Kind.CALL and name not in (*_OPERATORS, *PSEUDO_OPS):
            if (function := node.function) is None:
                op = self.vocabulary.nearest(name)
                hint = op if op.endswith(f".{name}`?") else suggestion(name, self.vocabulary.functions) or op
                raise InputError(
                    f"unknown function `{name}`{hint or '; `eqopt rules --functions` lists them'}", node.position
                )
            if not function.takes(len(parts)):
                raise InputError(f"`{name}` takes ({', '.join(function.parameters)})", node.position)
        elif kind is Kind.FIELD and name[1:] not in FIELDS:
            is_op = parts[0].text + name in self.vocabulary.signatures
            hint = "; an op's operands stand in parentheses" if is_op else suggestion(name[1:], FIELDS)
            raise InputError(f"there is no field `{name[1:]}`{hint}", node.position)
        self.statement_name(node)
        if kind in (Kind.FOR, Kind.REPEAT, Kind.LOCKSTEP):
            counter, range_, carried, inits, body, yields, results = parts
            self.expression(range_, known)
            self.expression(inits, known)
            self.body(body, yields, known | _binders(counter) | _binders(carried))
            known |= _binders(results)
        elif kind is Kind.COMPREHENSION:
            self.expression(parts[0], known)
            for part in parts[1:]:
                self.expression(part, known | {name})
        elif kind is Kind.IF:
            self.expression(parts[0], known)
            self.body(parts[1], parts[2], set(known))
            self.body(parts[3], parts[4], set(known))
            known |= _binders(parts[5])
        elif kind in (Kind.LET, Kind.DO):
            binder, value = parts if kind is Kind.LET else parts[::-1]
            self.expression(value, known)
            known |= _binders(binder)
        else:
            inner = set(known) if kind is Kind.BLOCK else known
            for part in parts:
                self.expression(part, inner)

    def body(self, block: Node, yields: Node, known: set[str]) -> None:
        for part in (*block.parts, yields):
            self.expression(part, known)


def _binders(node: Node) -> set[str]:
    return {part.text for part in node.walk() if part.kind is Kind.VARIABLE}
