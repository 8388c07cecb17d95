"""What can be wrong with a rule that parses: the ops and functions that it names, and what may stand where."""

from __future__ import annotations

from collections.abc import Iterable

from eqopt.egraph.terms import VARIADIC
from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import InputError
from eqopt.rules.language import kinds
from eqopt.rules.language.declared import DeclaredForm
from eqopt.rules.language.inference import ARITHMETIC, COMPARISONS, LOGIC, infer, infer_meaning
from eqopt.rules.language.lints import lint_nodes, lint_rule, lint_spellings
from eqopt.rules.language.syntax import Declaration, Definition, Kind, Node, Rule, reached, walk
from eqopt.rules.language.vocabulary import PSEUDO_OPS, VIEWS, Vocabulary, suggestion
from eqopt.rules.primitives.fields import FIELDS
from eqopt.rules.shaped.form import FIELD_KINDS

_OPERATORS = (*ARITHMETIC, *COMPARISONS, *LOGIC)
_SORT_WORDS = {"Val": "a value", "Vals": "a list", "Seq": "statements", "Stmt": "a statement"}


def check_user_rule(rule: Rule, vocabulary: Vocabulary) -> None:
    """All that can be known without a program. The built-in rules pass this in the tests, not on each run."""
    for name in {rule.name, *rule.groups[2:]} & {"all", "none"}:
        raise InputError(f"the name `{name}` is reserved", rule.position)
    lint_spellings([*rule.patterns, *rule.expressions()])
    _check_keywords(rule.patterns, vocabulary, False)
    match = _Patterns(vocabulary)
    for pattern in rule.patterns:
        match.pattern(pattern, "Seq" if pattern.bare.kind is Kind.BLOCK else "Val")
    root = rule.patterns[0].bare
    if root.kind is Kind.BLOCK and (not root.parts or root.parts[0].kind is Kind.SPREAD):
        raise InputError("a match starts with a statement", root.position)
    if root.kind in (Kind.VARIABLE, Kind.LITERAL) and not rule.asks_context:
        raise InputError("a match starts with an op", root.position)
    _check_words(rule.expressions(), vocabulary)
    checker = kinds.before_result(rule, match.kinds)
    for target, new in rule.changes:
        on_statements = rule.on_statements
        if target is not None:
            checker.need(target, kinds.TERM | kinds.CODE, "a value or a statement")
            on_statements = target.kind is Kind.VARIABLE and match.sorts.get(target.text) == "Stmt"
            if on_statements and not any(part.kind is Kind.NAMED and part.text == target.text for part in root.parts):
                raise InputError("only a statement at the top of the match can be replaced", target.position)
            if on_statements and len(rule.changes) > 1:  # extraction could take one change and not the other
                message = "a change of a statement must be the rule's only one; replace the whole match instead"
                raise InputError(message, target.position)
        if on_statements != (new.kind is Kind.BLOCK):
            wanted = "statements in braces" if on_statements else "a value"
            raise InputError(f"this must be {wanted}, like what it replaces", new.position)
        is_range = target is None and root.text == "range"
        checker.need(new, kinds.CODE if on_statements else kinds.RANGE if is_range else kinds.OPERAND)
    infer(rule, vocabulary)
    lint_rule(rule, vocabulary)


def check_definition(definition: Definition, vocabulary: Vocabulary) -> None:
    if definition.name in (*_OPERATORS, *PSEUDO_OPS, *VIEWS, "load", "store"):
        raise InputError(f"the name `{definition.name}` is reserved", definition.position)
    lint_spellings(definition.expressions())
    _check_words(definition.expressions(), vocabulary)
    kinds.check_definition(definition)
    lint_nodes(definition.expressions(), vocabulary)


def check_declaration(declaration: Declaration, vocabulary: Vocabulary) -> None:
    if isinstance(form := vocabulary.forms.get(declaration.name), DeclaredForm):
        names = {name: kinds.BY_WORD[FIELD_KINDS[kind]] for name, kind in form.fields.items()}
        names |= {name: kinds.LIST if word.endswith("*") else kinds.VALUE for name, word in form.inputs.items()}
        for value, wanted in ((declaration.meaning, kinds.TERM), (declaration.price, kinds.COUNT)):
            for node in reached([value] if value else []):
                if node.kind is Kind.OP and node.text in vocabulary.declarations:
                    raise InputError("a meaning is written in built-in ops", node.position)
            if value:
                _check_words([value], vocabulary)
                kinds.Checker(names, typed=True).need(value, wanted)
    elif declaration.meaning is not None:
        for node in declaration.meaning.walk():
            if node.kind is Kind.OP and node.text in vocabulary.declarations:
                raise InputError("a meaning is written in built-in ops", node.position)
        _check_words([declaration.meaning], vocabulary)
        kinds.check_meaning(declaration, declaration.meaning)
        infer_meaning(declaration, vocabulary)


def _check_words(expressions: Iterable[Node], vocabulary: Vocabulary) -> None:
    """The ops, functions and fields exist."""
    _check_keywords(expressions := list(expressions), vocabulary, True)
    for node in walk(expressions):
        kind, name, at = node.kind, node.text, node.position
        if kind is Kind.NAMED or (node.modifiers and kind is not Kind.OP):
            raise InputError("`@` belongs in a match, and angle brackets after an op", at)
        if kind is Kind.OP:
            vocabulary.head(node)
        elif kind is Kind.CALL and name not in (*_OPERATORS, *PSEUDO_OPS):
            if (function := node.function) is None:
                op = vocabulary.nearest(name)
                hint = op if op.endswith(f".{name}`?") else suggestion(name, vocabulary.functions) or op
                raise InputError(f"unknown function `{name}`{hint or '; `eqopt rules --functions` lists them'}", at)
            if not function.takes(len(node.parts)):
                raise InputError(f"`{name}` takes ({', '.join(function.parameters)})", at)
        elif kind is Kind.FIELD and name[1:] not in FIELDS:
            is_op = node.inner.text + name in vocabulary.signatures
            hint = "; an op's operands stand in parentheses" if is_op else suggestion(name[1:], FIELDS)
            raise InputError(f"there is no field `{name[1:]}`{hint}", at)
        _check_statement_name(node)


def _check_keywords(expressions: Iterable[Node], vocabulary: Vocabulary, is_result: bool) -> None:
    for node in walk(expressions):
        form = vocabulary.forms.get(node.text) if node.kind is Kind.OP else None
        given = [keyword.text for keyword in node.keywords]
        for keyword in node.keywords:
            if node.kind is Kind.OP:
                vocabulary.head(node)
            if form is None:
                raise InputError(
                    "keywords belong to ops on tensors or vectors, and to declared attributes", keyword.position
                )
            if keyword.text not in form.fields or given.count(keyword.text) > 1:
                raise InputError(f"`{node.text}` takes each of {', '.join(form.fields)} at most once", keyword.position)
        if form is None:
            continue
        if derived := is_result and [each for each in node.keywords if each.text in form.read_only]:
            raise InputError(f"`{derived[0].text}` follows from the rest, so it cannot be given", derived[0].position)
        if missing := is_result and [name for name in form.required if name not in given]:
            raise InputError(f"a new `{node.text}` needs `{missing[0]} = ...`", node.position)
        if all(part.kind is not Kind.SPREAD for part in node.parts) and form.words(len(node.positional)) is None:
            raise InputError(f"`{node.text}` takes the operands ({', '.join(form.operands)})", node.position)


def _check_statement_name(node: Node) -> None:
    if node.kind is Kind.DO and node.text not in (known := [*OPS, "load", "store"]):
        raise InputError(f"unknown op `{node.text}`{suggestion(node.text, known)}", node.position)


class _Patterns:
    """Checks a match, and finds the sort and the kinds of each name that it binds."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.sorts: dict[str, str] = {}
        self.kinds: dict[str, kinds.Kinds] = {}

    def bind(self, node: Node, sort: str, field: str) -> None:
        name = node.text
        if name.endswith("'"):
            raise InputError("a primed name belongs in the condition of `commute`", node.position)
        if name == "_":
            return
        if self.sorts.setdefault(name, sort) != sort:
            was, now = _SORT_WORDS[self.sorts[name]], _SORT_WORDS[sort]
            raise InputError(f"`{name}` stands for {was} elsewhere, and for {now} here", node.position)
        self.kinds[name] = kinds.matched_by(node.bare, sort, field).union(self.kinds.get(name, ()))

    def pattern(self, node: Node, sort: str, field: str = "") -> None:
        kind, parts = node.kind, node.parts
        if kind in (Kind.VARIABLE, Kind.NAMED) or (sort == "Val" and kind in (Kind.LITERAL, Kind.TYPED)):
            if kind in (Kind.VARIABLE, Kind.NAMED):
                self.bind(node, sort, field)
            for part in parts:
                self.pattern(part, sort, field)
        elif sort == "Val" and kind is Kind.CALL and node.text in VIEWS:
            _, sorts = VIEWS[node.text]
            if len(parts) != len(sorts):
                raise InputError(f"`{node.text}` takes {len(sorts)} operands", node.position)
            for part, inner in zip(parts, sorts, strict=True):
                self.pattern(part, inner)
        elif sort == "Val" and kind is Kind.OP and node.text in self.vocabulary.forms:
            self.shaped(node)
        elif sort == "Val" and (kind is Kind.OP or (kind is Kind.CALL and node.text in PSEUDO_OPS)):
            self.items(node, self.vocabulary.head(node)[0] in VARIADIC)
        elif sort == "Vals" and kind is Kind.LIST:
            self.items(node, True)
        elif sort == "Seq" and kind is Kind.BLOCK:
            self.block(node)
        elif sort == "Stmt" and kind in (Kind.DO, Kind.FOR, Kind.IF, Kind.BASIC_BLOCK):
            _check_statement_name(node)
            for name, part, declared in node.fields:
                self.pattern(part, declared.sort, name)
        elif kind is Kind.CALL and node.text not in (*self.vocabulary.functions, *_OPERATORS):
            raise InputError(f"unknown op `{node.text}`{self.vocabulary.nearest(node.text)}", node.position)
        elif kind is Kind.CALL and node.text in ARITHMETIC:
            message = "a pattern names its ops, as in `arith.addi(x, 1)`; operators are for results"
            raise InputError(message, node.position)
        else:
            raise InputError(f"a pattern for {_SORT_WORDS[sort]} is needed here; test with a guard", node.position)

    def shaped(self, node: Node) -> None:
        self.vocabulary.head(node)
        if sum(part.kind is Kind.SPREAD for part in node.parts) > 2:
            raise InputError("an op's operands have `...` twice at most", node.position)
        for part in node.positional:
            if part.kind is Kind.SPREAD and part.inner.kind is not Kind.VARIABLE:
                raise InputError("a name stands before `...`", part.position)
            self.pattern(*((part.inner, "Vals") if part.kind is Kind.SPREAD else (part, "Val")))
        for keyword in node.keywords:
            value, word = keyword.inner, FIELD_KINDS[self.vocabulary.forms[node.text].fields[keyword.text]]
            if value.kind is Kind.VARIABLE:
                self.bind(value, "Vals" if word == "list" else "Val", "")
                self.kinds[value.text] = kinds.BY_WORD[word]
            elif any(each.kind not in (Kind.LIST, Kind.LITERAL, Kind.TEXT) for each in value.walk()):
                raise InputError(
                    "here stands a name, or numbers or a text to compare; test more with a guard", value.position
                )

    def items(self, node: Node, open_ended: bool) -> None:
        for part in node.parts:
            if part.kind is not Kind.SPREAD:
                self.pattern(part, "Val")
            elif open_ended and part is node.parts[-1]:
                self.pattern(part.inner, "Vals")
            else:
                raise InputError("`...` may only end a list of any length", part.position)

    def block(self, node: Node) -> None:
        spreads = [part.kind is Kind.SPREAD for part in node.parts]
        for position, part in enumerate(node.parts):
            if not spreads[position]:
                self.pattern(part, "Stmt")
            elif position == len(spreads) - 1 or spreads == [True, True] or (position and not spreads[position + 1]):
                self.pattern(part.inner, "Seq")
            else:
                raise InputError("`...` stands between two statements, or at the end", part.position)
