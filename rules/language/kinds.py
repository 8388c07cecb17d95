"""Whether each expression of a rule is bound, and of the kind that its place needs: a value, a list, code and so on.

Evaluation would find the same mistakes, but only on a program that the rule matches.
"""

from __future__ import annotations

from collections.abc import Iterable

from eqopt.frontend.errors import InputError
from eqopt.rules.language.inference import ARITHMETIC, COMPARISONS, LOGIC
from eqopt.rules.language.syntax import Clause, Declaration, Definition, Kind, Node, Rule, reached, walk
from eqopt.rules.language.vocabulary import suggestion
from eqopt.rules.primitives.fields import FIELDS

# The kinds that an expression may turn out to have. A "value" is one that is not known to be constant.
Kinds = frozenset[str]
VALUE, CONSTANT, COUNT, TRUTH, RANGE, LIST, CODE, TEXT = (
    frozenset([word]) for word in ("value", "constant", "count", "truth", "range", "list", "code", "text")
)
TERM = VALUE | CONSTANT
OPERAND = TERM | COUNT | TRUTH
ANY = OPERAND | RANGE | LIST | CODE | TEXT
BY_WORD = {
    "value": TERM, "integer": TERM, "float": TERM, "constant": CONSTANT, "same": CONSTANT, "count": COUNT,
    "truth": TRUTH, "condition": OPERAND, "range": RANGE, "list": LIST, "code": CODE, "text": TEXT,
    "any": ANY,
}  # fmt: skip
_WORDS = {
    VALUE: "a value", CONSTANT: "a constant", COUNT: "a number with no type",
    TRUTH: "a condition", RANGE: "a range", LIST: "a list", CODE: "code", TERM: "a value", OPERAND: "a value",
    TEXT: "a text",
}  # fmt: skip
_CURES = {
    (VALUE, CONSTANT): "only an upper-case name is known to be constant, and `always` asks of other values",
    (VALUE, TRUTH): "to ask of such values, use `always`",
    (COUNT, TRUTH): "compare it with something",
    (LIST, OPERAND): "spread it with `...`, or take an item with `[0]`",
    (VALUE, LIST): "put it in square brackets",
}


def matched_by(pattern: Node, sort: str, field: str) -> Kinds:
    """What a pattern finds in a place of this sort, which may be a field of a statement."""
    if sort != "Val":
        return LIST if sort == "Vals" else CODE
    if field == "range" or (pattern.kind, pattern.text) == (Kind.CALL, "range"):
        return RANGE
    return CONSTANT if pattern.is_constant_name or pattern.kind is Kind.LITERAL else VALUE


def before_result(rule: Rule, matched: dict[str, Kinds]) -> Checker:
    """Checks a rule as far as its last clause."""
    checker = Checker(matched, typed=not (rule.on_statements or rule.in_place))
    for node in walk(rule.patterns):
        if node.kind is Kind.TYPED:
            checker.annotation(node)
    checker.primes = any(node.calls("commute") for node in reached(clause.value for clause in rule.clauses))
    checker.clauses(rule.clauses)
    checker.primes = False
    return checker


def check_definition(definition: Definition) -> None:
    checker = Checker({}, typed=False)
    for name, kind, parameter in zip(definition.names, definition.kinds, definition.parameters, strict=True):
        checker.names[name] = LIST if parameter.endswith("*") else BY_WORD[kind] | (LIST if "?" in parameter else set())
    checker.primes = definition.result == "condition" or any(
        n.calls("commute") for n in reached(definition.expressions())
    )
    checker.clauses(definition.clauses)
    checker.argument(definition.value, definition.result)


def check_meaning(declaration: Declaration, meaning: Node) -> None:
    Checker({name: VALUE for name, _ in declaration.parameters}, typed=True).need(meaning, OPERAND)


class Checker:
    """For expressions whose functions and arities are right. Only a `typed` rule can give a number a type."""

    def __init__(self, names: dict[str, Kinds], typed: bool) -> None:
        self.names = names
        self.typed = typed
        self.primes = False  # whether a primed name has a meaning
        self.symbolic = False  # whether this is inside a condition for a solver

    def clauses(self, clauses: Iterable[Clause]) -> None:
        guards: dict[str, Kinds] = {}
        for clause in clauses:
            if clause.is_guard:
                self.truth(clause.value)
            elif clause.keyword != "let":
                self.need(clause.value, LIST)
            found = self.of(clause.value) if clause.keyword == "let" else ANY
            names = guards if clause.is_guard else self.names
            if clause.name in names:
                raise InputError(f"the name `{clause.name}` is already taken in this rule", clause.value.position)
            names[clause.name] = found

    def annotation(self, node: Node) -> None:
        if not self.typed:
            raise InputError(
                "a type can be given only in a rule that replaces one value; test `width(x)`", node.position
            )

    def need(self, node: Node, wanted: Kinds, words: str = "") -> Kinds:
        found = self.of(node)
        if not found & wanted:
            subject = f"`{node.text}`" if node.kind is Kind.VARIABLE else "this"
            cures = (f"; {cure}" for (had, needed), cure in _CURES.items() if had == found and needed <= wanted)
            what, words = _WORDS.get(found, "of another kind"), words or _WORDS.get(wanted, "one item")
            raise InputError(f"{subject} is {what}, where {words} is needed{next(cures, '')}", node.position)
        return found & wanted

    def truth(self, node: Node) -> None:
        self.need(node, TRUTH | (TERM if self.symbolic else CONSTANT), "a condition on constants")

    def test(self, node: Node) -> None:
        outer, self.symbolic = self.symbolic, False
        self.truth(node)
        self.symbolic = outer

    def items(self, parts: tuple[Node, ...], wanted: Kinds) -> list[Kinds]:
        spreads = [self.need(part.inner, LIST) for part in parts if part.kind is Kind.SPREAD]
        return [self.need(part, wanted) for part in parts if part.kind is not Kind.SPREAD] + [TERM] * len(spreads)

    def of(self, node: Node) -> Kinds:
        kind, name = node.kind, node.text
        if kind is Kind.VARIABLE:
            if name.rstrip("'") not in (known := self.names):
                hint = suggestion(name, known) or f"; the names here are {', '.join(sorted(known))}" * bool(known)
                raise InputError(f"`{name}` is not bound{hint}", node.position)
            if name.endswith("'") and (not self.primes or not self.names[name[:-1]] & VALUE):
                raise InputError(
                    "a primed name is a loop's induction variable, in the condition of `commute`", node.position
                )
            return self.names[name.rstrip("'")]
        if kind is Kind.LITERAL:
            return COUNT if name.lstrip("-").isdigit() else CONSTANT
        if kind is Kind.TYPED:
            self.annotation(node)
            return _computed([self.need(node.inner, OPERAND)])
        if kind is Kind.LIST:
            self.items(node.parts, ANY)
            return LIST
        if kind is Kind.TEXT:
            return TEXT
        if kind is Kind.FIELD:
            wanted = TERM | RANGE | CODE | (LIST if name == ".names" else CODE)
            self.need(node.inner, wanted, "a value, a range or a statement")
            return BY_WORD[FIELDS[name[1:]].kind]
        if kind is Kind.CONDITIONAL:
            self.test(node.condition)
            return self.of(node.then) | self.of(node.otherwise)
        if kind is Kind.COMPREHENSION:
            self.need(node.source, LIST)
            outer, self.names = self.names, {**self.names, name: ANY}
            self.test(node.condition)
            self.items((node.item,), ANY)
            self.names = outer
            return LIST
        if kind is Kind.SPREAD:
            raise InputError(
                "`...` spreads a list among operands or items, not among a function's arguments", node.position
            )
        if kind is Kind.CALL and name == "shared":  # its parts are checked when it is evaluated
            return VALUE
        if kind is Kind.OP or (kind is Kind.CALL and name in ("range", "goto")):
            operands = self.items(tuple(node.positional), OPERAND)
            for keyword in node.keywords:
                self.of(keyword.inner)
            if node.keywords:
                return VALUE
            return RANGE if name == "range" else _computed(operands) if operands else VALUE
        if kind is Kind.CALL:
            return self.operator(node) if name in (*ARITHMETIC, *COMPARISONS, *LOGIC) else self.call(node)
        outer = dict(self.names)
        self.statement(node)
        self.names = outer
        return CODE

    def operator(self, node: Node) -> Kinds:
        if node.text in ARITHMETIC:
            operands = [self.need(part, OPERAND) for part in node.parts]
            counts = [each & (COUNT | TRUTH) for each in operands]
            return COUNT if counts == operands else _computed(operands) | (COUNT if all(counts) else frozenset())
        if node.text in LOGIC:
            for part in node.parts:
                self.truth(part)
        elif node.text in ("==", "!="):
            first, second = node.parts
            left = self.of(first)
            self.need(second, left | OPERAND if left & OPERAND else left, "something like the left side")
        else:
            for part in node.parts:
                self.need(
                    part, OPERAND if self.symbolic else CONSTANT | COUNT | TRUTH, "" if self.symbolic else "a constant"
                )
        return TRUTH

    def call(self, node: Node) -> Kinds:
        function = node.function
        assert function is not None
        if node.calls("without"):  # it gives what it takes
            items, left_out = node.parts
            whole = self.need(items, LIST | CODE, "a list or code")
            self.need(left_out, CODE | LIST if whole == CODE else ANY, "one of its items or statements")
            return whole
        for position, part in enumerate(node.parts):
            self.argument(part, function.kind(position))
        return BY_WORD[function.result]

    def argument(self, node: Node, word: str) -> None:
        wanted, outer = BY_WORD[word], self.symbolic
        words = "a whole number" if word == "count" else _WORDS.get(wanted, "")
        if word == "count" or (self.typed and word in ("integer", "float", "constant")):
            wanted |= COUNT | CONSTANT
        wanted |= {"truth": CONSTANT, "code": LIST, "value": RANGE}.get(word, wanted)
        self.symbolic = outer or word == "condition"
        self.need(node, wanted, words)
        self.symbolic = outer

    def bind(self, binder: Node, kinds: Kinds) -> None:
        """A name that the match or a clause bound keeps its kind."""
        if binder.kind is Kind.VARIABLE:
            known = self.names.setdefault(binder.text, kinds)
            if not known & kinds:
                what, wanted = _WORDS.get(known, "of another kind"), _WORDS[kinds]
                raise InputError(f"`{binder.text}` is {what}, but here it is bound to {wanted}", binder.position)

    def body(self, block: Node, yields: Node | None = None) -> None:
        outer = dict(self.names)
        for part in block.parts:
            self.statement(part)
        if yields is not None:
            self.need(yields, LIST)
            self.items(yields.parts if yields.kind is Kind.LIST else (), OPERAND)
        self.names = outer

    def statement(self, node: Node) -> None:
        kind = node.kind
        if kind is Kind.BLOCK:
            self.body(node)
        elif kind is Kind.SPREAD:
            self.argument(node.inner, "code")
        elif kind is Kind.LET:
            found = self.of(node.values)
            if node.results.text in self.names:
                self.need(node.results, VALUE | LIST, "a name that a statement binds")
                self.need(node.values, OPERAND | LIST, "a value or a list")
            self.names.setdefault(node.results.text, found)
        elif kind is Kind.DO:
            self.items(node.operands.parts, OPERAND)
            for result in node.results.parts:
                self.bind(result, VALUE)
        elif kind is Kind.IF:
            self.need(node.condition, OPERAND)
            self.body(node.then, node.then_yields)
            self.body(node.otherwise, node.else_yields)
            self.bind(node.results, LIST)
        elif kind is Kind.BASIC_BLOCK:
            self.need(node.label, VALUE, "a block's label")
            self.need(node.parameters, LIST)
            self.body(node.body)
        else:
            self.loop(node)

    def loop(self, node: Node) -> None:
        outer = dict(self.names)
        self.need(node.inits, LIST)
        if node.kind is Kind.FOR:
            self.need(node.range, RANGE)
            self.bind(node.induction, VALUE)
        else:
            self.need(node.range, COUNT | CONSTANT, "a whole number")
            self.names[node.induction.text] = COUNT
        self.bind(node.carried, LIST)
        self.body(node.body, node.yields)
        self.names = outer
        self.bind(node.results, LIST)


def _computed(operands: list[Kinds]) -> Kinds:
    """An op on constants alone is a constant."""
    varies = VALUE if any(each & VALUE for each in operands) else frozenset()
    return varies | (CONSTANT if all(each - VALUE for each in operands) else frozenset())
