"""Whether each expression of a rule is the kind of thing that its place needs: a value, a list, code and so on.

Evaluation would find the same slips, but only on a program that the rule matches.
"""

from __future__ import annotations

from collections.abc import Iterable

from eqopt.frontend.errors import InputError
from eqopt.rules.functions.fields import FIELDS
from eqopt.rules.inference import ARITHMETIC, COMPARISONS, LOGIC
from eqopt.rules.syntax import Clause, Declaration, Definition, Kind, Node, Rule, reached
from eqopt.rules.vocabulary import VIEWS

# The kinds that an expression may turn out to have. A "value" is one that is not known to be constant.
Kinds = frozenset[str]
VALUE, CONSTANT, COUNT, TRUTH, RANGE, LIST, CODE, TEXT = (
    frozenset([word]) for word in ("value", "constant", "count", "truth", "range", "list", "code", "text")
)
TERM = VALUE | CONSTANT
OPERAND = TERM | COUNT | TRUTH
ANY = OPERAND | RANGE | LIST | CODE | TEXT
_BY_WORD = {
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
_PARTS = {
    Kind.FOR: (VALUE, RANGE, LIST, LIST, CODE, LIST, LIST),
    Kind.IF: (VALUE, CODE, LIST, CODE, LIST, LIST),
    Kind.BASIC_BLOCK: (VALUE, LIST, CODE),
    Kind.DO: (LIST, LIST),
}


def check_kinds(rule: Rule) -> None:
    """For a rule whose names and arities are right."""
    checker = _Kinds(typed=not (rule.on_statements or rule.in_place))
    for pattern in rule.patterns:
        checker.pattern(pattern, CODE if pattern.bare.kind is Kind.BLOCK else VALUE)
    checker.primes = any(node.calls("commute") for node in reached(clause.value for clause in rule.clauses))
    checker.clauses(rule.clauses)
    checker.primes = False
    for target, new in rule.changes:
        if target is not None:
            checker.need(target, TERM | CODE, "a value or a statement")
        is_range = target is None and rule.patterns[0].bare.text == "range"
        checker.need(new, CODE if new.kind is Kind.BLOCK else RANGE if is_range else OPERAND)


def check_definition_kinds(definition: Definition) -> None:
    checker = _Kinds(typed=False)
    for name, kind, parameter in zip(definition.names, definition.kinds, definition.parameters, strict=True):
        checker.names[name] = (
            LIST if parameter.endswith("*") else _BY_WORD[kind] | (LIST if "?" in parameter else set())
        )
    checker.primes = definition.result == "condition" or any(
        n.calls("commute") for n in reached(definition.expressions())
    )
    checker.clauses(definition.clauses)
    checker.argument(definition.value, definition.result, definition.name)


def check_meaning(declaration: Declaration, meaning: Node) -> None:
    checker = _Kinds(typed=True)
    checker.names = {name: VALUE for name, _ in declaration.parameters}
    checker.need(meaning, OPERAND)


class _Kinds:
    """Only a `typed` rule can give a number the type that its place needs."""

    def __init__(self, typed: bool) -> None:
        self.typed = typed
        self.primes = False  # whether a primed name has a meaning
        self.names: dict[str, Kinds] = {}
        self.within: str | None = None  # the function whose condition this is

    def clauses(self, clauses: Iterable[Clause]) -> None:
        for clause in clauses:
            if clause.is_guard:
                self.truth(clause.value)
            elif clause.keyword == "let":
                self.names[clause.name] = self.of(clause.value)
            else:
                self.need(clause.value, LIST)
                self.names[clause.name] = ANY

    def pattern(self, node: Node, kinds: Kinds) -> None:
        if node.kind is Kind.TYPED:
            self.annotation(node)
        if kinds == VALUE and (node.bare.is_constant_name or node.bare.kind is Kind.LITERAL):
            kinds = CONSTANT
        elif (node.bare.kind, node.bare.text) == (Kind.CALL, "range"):
            kinds = RANGE
        if node.kind in (Kind.VARIABLE, Kind.NAMED):
            self.names[node.text] = self.names.get(node.text, kinds) | kinds
        for position, part in enumerate(node.parts):
            if node.kind in (Kind.NAMED, Kind.TYPED, Kind.BLOCK, Kind.SPREAD):
                self.pattern(part, kinds)
            elif node.kind in _PARTS:
                self.pattern(part, _PARTS[node.kind][position])
            elif part.kind is Kind.SPREAD or (node.text in VIEWS and VIEWS[node.text][1][position] == "Vals"):
                self.pattern(part, LIST)
            else:
                self.pattern(part, VALUE)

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
        self.need(node, TRUTH | (TERM if self.within else CONSTANT), "a condition on constants")

    def test(self, node: Node) -> None:
        outer, self.within = self.within, None
        self.truth(node)
        self.within = outer

    def items(self, parts: tuple[Node, ...], wanted: Kinds) -> list[Kinds]:
        spreads = [self.need(part.parts[0], LIST) for part in parts if part.kind is Kind.SPREAD]
        return [self.need(part, wanted) for part in parts if part.kind is not Kind.SPREAD] + [TERM] * len(spreads)

    def of(self, node: Node) -> Kinds:
        kind, name = node.kind, node.text
        if kind is Kind.VARIABLE:
            if name.endswith("'") and (not self.primes or not self.names[name[:-1]] & VALUE):
                raise InputError("a primed name is a loop's counter, in the condition of `commute`", node.position)
            return self.names[name.rstrip("'")]
        if kind is Kind.LITERAL:
            return COUNT if name.lstrip("-").isdigit() else CONSTANT
        if kind is Kind.TYPED:
            self.annotation(node)
            return _computed([self.need(node.parts[0], OPERAND)])
        if kind is Kind.LIST:
            self.items(node.parts, ANY)
            return LIST
        if kind is Kind.TEXT:
            return TEXT
        if kind is Kind.FIELD:
            self.need(
                node.parts[0],
                TERM | RANGE | CODE | (LIST if name == ".names" else CODE),
                "a value, a range or a statement",
            )
            return _BY_WORD[FIELDS[name[1:]].kind]
        if kind is Kind.CONDITIONAL:
            self.test(node.parts[0])
            return self.of(node.parts[1]) | self.of(node.parts[2])
        if kind is Kind.COMPREHENSION:
            self.need(node.parts[0], LIST)
            outer, self.names = self.names, {**self.names, name: ANY}
            self.test(node.parts[1])
            self.items(node.parts[2:], ANY)
            self.names = outer
            return LIST
        if kind is Kind.SPREAD:
            raise InputError(
                "`...` spreads a list among operands or items, not among a function's arguments", node.position
            )
        if kind is Kind.OP or (kind is Kind.CALL and name in ("range", "goto")):
            operands = self.items(node.parts, OPERAND)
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
            left = self.of(node.parts[0])
            self.need(node.parts[1], left | OPERAND if left & OPERAND else left, "something like the left side")
        else:
            for part in node.parts:
                self.need(
                    part, OPERAND if self.within else CONSTANT | COUNT | TRUTH, "" if self.within else "a constant"
                )
        return TRUTH

    def call(self, node: Node) -> Kinds:
        function = node.function
        assert function is not None
        if node.calls("without"):  # it gives what it takes
            whole = self.need(node.parts[0], LIST | CODE, "a list or code")
            self.need(node.parts[1], CODE | LIST if whole == CODE else ANY, "one of its items or statements")
            return whole
        for position, part in enumerate(node.parts):
            self.argument(part, function.kind(position), node.text)
        return _BY_WORD[function.result]

    def argument(self, node: Node, word: str, function: str) -> None:
        wanted, outer = _BY_WORD[word], self.within
        words = "a whole number" if word == "count" else _WORDS.get(wanted, "")
        if word == "count" or (self.typed and word in ("integer", "float", "constant")):
            wanted |= COUNT | CONSTANT
        wanted |= {"truth": CONSTANT, "code": LIST, "value": RANGE}.get(word, wanted)
        self.within = function if word == "condition" else outer
        self.need(node, wanted, words)
        self.within = outer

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
        kind, parts = node.kind, node.parts
        if kind is Kind.BLOCK:
            self.body(node)
        elif kind is Kind.SPREAD:
            self.argument(parts[0], "code", "")
        elif kind is Kind.LET:
            found = self.of(parts[1])
            if parts[0].text in self.names:
                self.need(parts[0], VALUE | LIST, "a name that a statement binds")
                self.need(parts[1], OPERAND | LIST, "a value or a list")
            self.names.setdefault(parts[0].text, found)
        elif kind is Kind.DO:
            self.items(parts[0].parts, OPERAND)
            for result in parts[1].parts:
                self.bind(result, VALUE)
        elif kind is Kind.IF:
            self.need(parts[0], OPERAND)
            self.body(*parts[1:3])
            self.body(*parts[3:5])
            self.bind(parts[5], LIST)
        elif kind is Kind.BASIC_BLOCK:
            self.need(parts[0], VALUE, "a block's label")
            self.need(parts[1], LIST)
            self.body(parts[2])
        else:
            self.loop(node)

    def loop(self, node: Node) -> None:
        counter, range_, carried, inits, body, yields, results = node.parts
        outer = dict(self.names)
        self.need(inits, LIST)
        if node.kind is Kind.FOR:
            self.need(range_, RANGE)
            self.bind(counter, VALUE)
        else:
            self.need(range_, COUNT | CONSTANT, "a whole number")
            self.names[counter.text] = COUNT
        self.bind(carried, LIST)
        self.body(body, yields)
        self.names = outer
        self.bind(results, LIST)


def _computed(operands: list[Kinds]) -> Kinds:
    """An op on constants alone is a constant."""
    varies = VALUE if any(each & VALUE for each in operands) else frozenset()
    return varies | (CONSTANT if all(each - VALUE for each in operands) else frozenset())
