"""Rule text to syntax trees."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, reduce
from pathlib import Path
from typing import Any

from lark import Lark, Token, Tree, UnexpectedInput

from eqopt.frontend.errors import InputError, Position, Source
from eqopt.rules.language.complaints import complaint
from eqopt.rules.language.syntax import Clause, Declaration, Definition, Example, Kind, Node, Rule, RuleFile
from eqopt.rules.primitives.registry import KINDS

MOST_DEPTH = 64
MOST_NODES = 1000
MOST_DIGITS = 1000
MOST_CASES = 256
MOST_LOOPS = 4
WORD_LITERALS = ("true", "false", "inf", "nan")
Parsed = Tree[Token]
_BRACKETS = {"LPAR": 1, "LSQB": 1, "LBRACE": 1, "RPAR": -1, "RSQB": -1, "RBRACE": -1}
_TOO_LARGE = f"a rule may nest {MOST_DEPTH} deep and have {MOST_NODES} terms at most"


@cache
def _lark() -> Lark:
    """Threads may share it: each parse has its own state, and no lexer callback is given."""
    return Lark((Path(__file__).parent / "grammar.lark").read_text(), parser="lalr", propagate_positions=True)


def parse_rules(source: Source, *groups: str) -> RuleFile:
    """Every rule of the file is in the given groups. Its calls are not linked yet."""
    source = Source(source.name, source.text.removeprefix("\ufeff"))  # text from Python may still have its mark
    try:
        tree = _parse(source)
    except UnexpectedInput as error:
        raise complaint(error, source, _lark()) from None
    reader = _Reader(source, groups)
    items: list[Any] = tree.children
    rules = [rule for item in items if item.data == "rule" for rule in reader.rules(item)]
    declarations = [reader.declaration(item) for item in items if item.data == "declaration"]
    definitions = [reader.definition(item) for item in items if item.data == "definition"]
    return RuleFile(tuple(rules), tuple(declarations), tuple(definitions))


def _parse(source: Source) -> Parsed:
    """Brackets are counted as they are read, since parentheses leave no trace in the tree."""
    parser, depth = _lark().parse_interactive(source.text), -1  # a rule's own braces do not count
    token = None
    for token in parser.iter_parse():
        depth += _BRACKETS.get(token.type, 0)
        if depth > MOST_DEPTH:
            raise InputError(_TOO_LARGE, Position(source, token.line or 1, token.column or 1))
    tree: Parsed = parser.feed_eof(token)  # type: ignore[no-untyped-call]
    return tree


def _once_each(words: Iterable[Any], place: Callable[[Any], Position]) -> None:
    """Of tokens, or of trees by their kind."""
    seen = set()
    for word in words:
        text = str(word if isinstance(word, Token) else word.data)
        if text in seen:
            raise InputError(f"`{text}` is given twice", place(word))
        seen.add(text)


class _Reader:
    def __init__(self, source: Source, groups: tuple[str, ...]) -> None:
        self.source = source
        self.groups = groups
        self.lines = source.text.split("\n")
        self.case: dict[str, Any] = {}
        self.depth = self.nodes = 0

    def at(self, item: Any) -> Position:
        place = item if isinstance(item, Token) else item.meta
        return Position(self.source, place.line or 1, place.column or 1)

    def written(self, tree: Any) -> str:
        return self.source.text[tree.meta.start_pos : tree.meta.end_pos]

    def rules(self, tree: Any) -> list[Rule]:
        cases = tree.children[3]
        if cases is None:
            return [self.rule(tree, {}, "")]
        names, *rows = cases.children
        if len(rows) > MOST_CASES:
            raise InputError(f"a rule may have {MOST_CASES} cases at most", self.at(rows[MOST_CASES]))
        _once_each(names.children, self.at)
        for row in rows:
            if len(row.children) != len(names.children):
                raise InputError(f"this case needs {len(names.children)} entries", self.at(row))
        return [self.rule(tree, dict(zip(names.children, r.children, strict=True)), self.written(r)) for r in rows]

    def rule(self, tree: Any, case: dict[str, Any], case_text: str) -> Rule:
        name, groups, undoes, _, parts, clauses, result, examples = tree.children
        self.case, self.nodes = case, 0
        verb, *sides = result.children
        changes: list[tuple[Node | None, Node]]
        if result.data == "whole":
            changes = [(None, self.node(sides[0]))]
        else:
            changes = [(self.node(side.children[0]), self.node(side.children[1])) for side in sides]
        return Rule(
            name=str(name),
            groups=tuple(dict.fromkeys([*self.groups, *map(str, groups.children if groups else ())])),
            undoes=str(undoes.children[0]) if undoes else None,
            patterns=tuple(self.node(part) for part in parts.children),
            clauses=tuple(self.clause(clause) for clause in clauses.children),
            verb=str(verb.children[0]),
            changes=tuple(changes),
            examples=tuple(self.example(*example.children) for example in examples.children),
            position=self.at(tree),
            comment=self.comment_above(tree.meta.line),
            text=self.written(tree),
            case=case_text,
        )

    def clause(self, tree: Any) -> Clause:
        name, value = tree.children
        keyword = "let" if tree.data == "define" else str(tree.data)
        text = re.sub(r"//.*", "", self.written(tree)).split(":" if keyword in ("where", "limit") else str(name), 1)[1]
        return Clause(keyword, str(name), self.node(value), " ".join(text.split()))

    def example(self, verb: Token, text: Token) -> Example:
        return Example(verb == "fires", text[3:-3] if text.startswith('"""') else text[1:-1], self.at(text))

    def comment_above(self, line: int) -> str:
        start = line - 1
        while start > 0 and self.lines[start - 1].lstrip().startswith("//"):
            start -= 1
        return "\n".join(text.strip().removeprefix("//").strip() for text in self.lines[start : line - 1])

    def declaration(self, tree: Any) -> Declaration:
        name, parameters, result, traits = tree.children
        self.case, self.nodes = {}, 0
        _once_each(traits.children, self.at)
        _once_each([each.children[0] for each in parameters.children], self.at)
        given = {trait.data: trait.children for trait in traits.children}
        price = self.node(given["cost"][0]) if "cost" in given else None
        cost = "1"
        if price and price.kind is Kind.LITERAL:
            cost, price = self.written(given["cost"][0]), None
            if not re.fullmatch(r"\d{1,9}(\.\d+)?", cost):
                raise InputError("a cost is a decimal number below a billion", self.at(given["cost"][0]))
        words = [each.children for each in parameters.children]
        return Declaration(
            name=str(name),
            parameters=tuple((str(name), word + (mark or "")) for name, word, mark in words),
            result=str(result),
            cost=float(cost),
            price=price,
            meaning=self.node(given["means"][0]) if "means" in given else None,
            commutative="commutative" in given,
            position=self.at(name),
        )

    def definition(self, tree: Any) -> Definition:
        name, formals, result, clauses, value = tree.children
        self.case, self.nodes = {}, 0
        names, kinds, marks = ([each.children[column] for each in formals.children] for column in range(3))
        _once_each(names, self.at)
        for kind in (*kinds, result):
            if kind not in KINDS:
                raise InputError(f"unknown kind `{kind}`; there are {', '.join(KINDS)}", self.at(kind))
        for mark in filter(None, marks[:-1]):
            raise InputError(f"only the last parameter may have a `{mark}`", self.at(mark))
        for clause in (each for each in clauses.children if each.data in ("each", "first")):
            raise InputError(
                "a definition has one value; to go through a list, write `[... for x in ...]`", self.at(clause)
            )
        return Definition(
            name=str(name),
            names=tuple(map(str, names)),
            parameters=tuple(kind + (mark or "") for kind, mark in zip(kinds, marks, strict=True)),
            result=str(result),
            comment=self.comment_above(tree.meta.line),
            topic=Path(self.source.name).stem,
            clauses=tuple(self.clause(clause) for clause in clauses.children),
            value=self.node(value),
            position=self.at(name),
            text=self.written(tree),
            is_built_in="user" not in self.groups,
        )

    def node(self, tree: Any) -> Node:
        position = self.at(tree)
        self.depth += 1
        self.nodes += 1
        if self.depth > MOST_DEPTH or self.nodes > MOST_NODES:
            raise InputError(_TOO_LARGE, position)
        node: Node = getattr(self, f"read_{tree.data}")(position, *tree.children)
        self.depth -= 1
        return node

    def read_variable(self, at: Position, name: Token) -> Node:
        chosen = self.case.get(name)
        if chosen is not None and chosen.data == "literal":
            return replace(self.node(chosen), position=at)
        text = str(name if chosen is None else chosen.children[0])
        if "." in text:
            raise InputError(f"`{name}` stands for the op `{text}`, so it needs operands", at)
        return Node(Kind.LITERAL if text in WORD_LITERALS else Kind.VARIABLE, text, (), at)

    def read_text(self, at: Position, text: Token) -> Node:
        return Node(Kind.TEXT, str(text), (), at)

    def read_path(self, at: Position, path: Token) -> Node:
        """`loop.body` looks like the name of an op to the lexer."""
        name, *fields = path.split(".")
        return reduce(lambda node, field: Node(Kind.FIELD, f".{field}", (node,), at), fields, self.word(name, at))

    def word(self, name: str, at: Position) -> Node:
        return self.read_variable(at, Token("NAME", name))

    def read_field(self, at: Position, term: Parsed, field: Token) -> Node:
        return Node(Kind.FIELD, f".{field}", (self.node(term),), self.at(field))

    def read_conditional(self, at: Position, then: Parsed, condition: Parsed, otherwise: Parsed) -> Node:
        return Node(Kind.CONDITIONAL, "", (self.node(condition), self.node(then), self.node(otherwise)), at)

    def read_comprehension(self, at: Position, item: Parsed, loops: Any) -> Node:
        """Each further `for` is an inner comprehension, spread into the outer."""
        if len(loops.children) > MOST_LOOPS:
            raise InputError(f"a list may have {MOST_LOOPS} `for`s at most", at)
        node = self.node(item)
        for generator in reversed(loops.children):
            name, items, test = generator.children
            condition = self.node(test) if test else Node(Kind.LITERAL, "true", (), at)
            found = Node(Kind.COMPREHENSION, str(name), (self.node(items), condition, node), self.at(name))
            node = Node(Kind.SPREAD, "", (found,), at)
        return found

    def read_number(self, at: Position, digits: Token) -> Node:
        return self.read_literal(at, None, digits)

    def read_literal(self, at: Position, minus: Token | None, digits: Token) -> Node:
        if len(digits) > MOST_DIGITS or re.fullmatch(r"[\d.]+[eE][-+]?\d{4,}", digits):
            raise InputError("this number is too long", at)
        text = str(int(digits, 16)) if digits.startswith("0x") else str(digits)
        return Node(Kind.LITERAL, (minus or "") + text, (), at)

    def read_unary(self, at: Position, operator: Token, operand: Parsed) -> Node:
        inner = self.node(operand)
        if operator == "-" and inner.kind is Kind.LITERAL and (inner.text[0].isdigit() or inner.text == "inf"):
            return Node(Kind.LITERAL, "-" + inner.text, (), at)
        return Node(Kind.CALL, "negate" if operator == "-" else str(operator), (inner,), at)

    def read_binary(self, at: Position, left: Parsed, operator: Token, right: Parsed) -> Node:
        return Node(Kind.CALL, str(operator), (self.node(left), self.node(right)), self.at(operator))

    def read_subscript(self, at: Position, items: Parsed, index: Parsed) -> Node:
        return Node(Kind.CALL, "[]", (self.node(items), self.node(index)), at)

    def read_named(self, at: Position, name: Token, inner: Parsed) -> Node:
        return Node(Kind.NAMED, str(name), (self.node(inner),), at)

    def read_annotated(self, at: Position, inner: Parsed, word: Token) -> Node:
        chosen = self.case.get(word)
        if chosen is not None and chosen.data == "literal":
            raise InputError(f"`{word}` stands for a number, where a type is needed", self.at(word))
        return Node(Kind.TYPED, str(chosen.children[0] if chosen else word), (self.node(inner),), self.at(word))

    def read_keyword(self, at: Position, name: Token, inner: Parsed) -> Node:
        return Node(Kind.KEYWORD, str(name), (self.node(inner),), at)

    def read_list(self, at: Position, arguments: Any) -> Node:
        return Node(Kind.LIST, "", tuple([self.node(item) for item in arguments.children]), at)

    def read_spread(self, at: Position, inner: Parsed) -> Node:
        return Node(Kind.SPREAD, "", (self.node(inner),), at)

    def read_call(self, at: Position, head: Any, arguments: Parsed) -> Node:
        name, modifiers = self.head(head)
        kind = Kind.OP if "." in name else Kind.CALL
        return Node(kind, name, self.read_list(at, arguments).parts, at, modifiers)

    def head(self, tree: Any) -> tuple[str, tuple[str, ...]]:
        name, written = tree.children
        for word in [name, *re.findall(r"\w+", written or "")]:
            if word in self.case and self.case[word].data == "literal":
                raise InputError(f"`{word}` stands for a number, where an op or a flag is needed", self.at(tree))
        words = [self.case[w].children[0] if w in self.case else w for w in re.findall(r"\w+", written or "")]
        if name in self.case:
            name, more = self.case[name].children
            words = re.findall(r"\w+", more or "") + words
        return str(name), tuple(map(str, words))

    def name(self, token: Token | None, at: Position) -> Node:
        """A binder; where none is written, the empty list."""
        return Node(Kind.LIST, "", (), at) if token is None else Node(Kind.VARIABLE, str(token), (), self.at(token))

    def read_block(self, at: Position, *statements: Parsed) -> Node:
        return Node(Kind.BLOCK, "", tuple([self.node(statement) for statement in statements]), at)

    def read_yield_(self, at: Position, values: Parsed) -> Node:
        raise InputError("`yield` may only end the body of a for, if, repeat or lockstep", at)

    def body(self, block: Any, at: Position) -> tuple[Node, Node]:
        """The statements of a body, and what it yields."""
        statements = list(block.children) if block else []
        last = statements.pop() if statements and statements[-1].data == "yield_" else None
        return self.read_block(at, *statements), self.node(last.children[0]) if last else self.name(None, at)

    def read_operation(self, at: Position, result: Token | None, call: Parsed) -> Node:
        op = self.node(call)
        if op.modifiers and "." not in op.text:
            raise InputError(f"`{op.text}` takes nothing in angle brackets", op.position)
        results = Node(Kind.LIST, "", (self.name(result, at),) if result else (), at)
        return Node(Kind.DO, op.text, (Node(Kind.LIST, "", op.parts, at), results), op.position)

    def read_let(self, at: Position, names: Token, values: Parsed) -> Node:
        return Node(Kind.LET, "", (self.name(names, at), self.node(values)), at)

    def read_loop(self, at: Position, results: Token, name: Token, range_: Parsed, carry: Any, block: Any) -> Node:
        carried, inits = (carry.children[0], self.node(carry.children[1])) if carry else (None, self.name(None, at))
        head = (self.name(name, at), self.node(range_), self.name(carried, at), inits)
        return Node(Kind.FOR, "", (*head, *self.body(block, at), self.name(results, at)), at)

    def read_repeat(self, at: Position, *parts: Any) -> Node:
        return replace(self.read_loop(at, *parts), kind=Kind.REPEAT)

    def read_lockstep(self, at: Position, results: Token, copy: Token, count: Parsed, block: Parsed) -> Node:
        return replace(self.read_loop(at, results, copy, count, None, block), kind=Kind.LOCKSTEP)

    def read_branch(self, at: Position, results: Token | None, condition: Parsed, then: Any, otherwise: Any) -> Node:
        arms = (*self.body(then, at), *self.body(otherwise, at))
        return Node(Kind.IF, "", (self.node(condition), *arms, self.name(results, at)), at)

    def read_basic_block(self, at: Position, label: Token, parameters: Token, body: Parsed) -> Node:
        return Node(Kind.BASIC_BLOCK, "", (self.name(label, at), self.name(parameters, at), self.node(body)), at)
