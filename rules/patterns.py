"""Patterns to egglog queries."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.egraph.heads import FLAGS
from eqopt.egraph.terms import VARIADIC
from eqopt.rules.check import PART_SORTS
from eqopt.rules.syntax import Kind, Node
from eqopt.rules.vocabulary import VIEWS, Vocabulary

THROUGH_AN_EDGE = 1 << 50  # the flag bit that views.egg sets


class Query:
    """The atoms of one rule's match. Its variables start with `v`, and are numbered: no user's text is in them.

    With `in_place`, statements match only as they stand in the input. A change in place reaches every form of the
    program, so it may not rest on an order or a scope that only one rule's result has.
    """

    def __init__(self, vocabulary: Vocabulary, fast_math: bool, in_place: bool) -> None:
        self.vocabulary = vocabulary
        self.in_place = in_place
        self.granted = FLAGS["fast"] if fast_math else 0
        self.atoms: list[str] = []
        self.sorts: dict[str, str] = {}
        self.names: dict[str, str] = {}  # the rule's names
        self.gaps: dict[str, tuple[str, str]] = {}  # the suffixes at which each gap starts and ends
        self.nodes: dict[Node, str] = {}  # each op, constant and wildcard
        self.type_columns: dict[Node, str] = {}
        self.cells: dict[str, tuple[str, str]] = {}  # each named statement's suffix, and what follows it
        self.statements: list[str] = []  # those at the top of the match
        self.breaks: list[int] = []  # the atoms at which the query goes on to another statement or pattern
        self.slack: list[str] = []  # not zero where the match passed over a flag or through an edge

    def variable(self, sort: str) -> str:
        name = f"v{len(self.sorts)}"
        self.sorts[name] = sort
        return name

    def bind(self, name: str, variable: str) -> None:
        if name != "_" and self.names.setdefault(name, variable) != variable:
            self.atoms.append(f"(= {self.names[name]} {variable})")

    def in_input(self, variable: str) -> None:
        number, bound = self.variable("i64"), self.variable("i64")
        self.atoms.append(f"(= {variable} ({self.sorts[variable]}At {number})) (Encoded {bound}) (< {number} {bound})")

    def part(self, node: Node, sort: str) -> str:
        """A variable that matches the node."""
        variable = self.column(node, sort)
        self.match(node, variable)
        return variable

    def column(self, node: Node, sort: str) -> str:
        """The variable that a plain name has already, or else a new one."""
        if node.kind is not Kind.VARIABLE or (sort == "Val" and node.is_constant_name) or node.text == "_":
            return self.variable(sort)
        if node.text not in self.names:
            self.names[node.text] = self.variable(sort)
        return self.names[node.text]

    def match(self, node: Node, variable: str, root: bool = False) -> None:
        sort = self.sorts[variable]
        if node.kind in (Kind.NAMED, Kind.TYPED):
            if node.kind is Kind.NAMED:
                self.bind(node.text, variable)
            self.match(node.parts[0], variable, root)
        elif node.kind is Kind.LITERAL or (sort == "Val" and node.is_constant_name):
            self.constant(node, variable)
        elif node.kind is Kind.VARIABLE:
            self.bind(node.text, variable)
            if sort == "Val":
                self.nodes[node] = variable
        elif node.kind is Kind.LIST:
            self.items(node.parts, variable)
        elif node.kind is Kind.BLOCK:
            rest = self.sequence(node.parts, variable, top=False)
            self.atoms += [f"(= {rest} (Nil))"] if rest else []
        elif sort == "Stmt":
            self.statement(node, variable)
        elif node.text in VIEWS:
            relation, sorts = VIEWS[node.text]
            columns = [self.part(part, inner) for part, inner in zip(node.parts, sorts, strict=True)]
            self.atoms.append(f"({relation} {variable} {' '.join(columns)})")
            self.nodes[node] = variable
        else:
            self.op(node, variable, root)

    def also(self, node: Node, variable: str) -> None:
        """A pattern after a comma. If it finds a value of its own, that value must be exactly what is written.

        An edge or a flag tells only that the pattern may replace the value, and a result uses it the other way round.
        Such a value may be poison, or out of scope, where the pattern is not.
        """
        is_new, start = node.kind is not Kind.NAMED or node.text not in self.names, len(self.slack)
        self.match(node, variable)
        if is_new:
            self.atoms += [f"(= {slack} 0)" for slack in self.slack[start:]]

    def constant(self, node: Node, variable: str) -> None:
        constant, slack = self.names.get(node.text) or self.variable("Val"), self.variable("i64")
        self.atoms.append(f"(HasConst {variable} {constant} {slack})")
        self.slack.append(slack)
        self.nodes[node] = constant
        if node.kind is Kind.LITERAL:
            self.atoms.append(f'(Literal {constant} "{node.text}")')
        else:
            self.bind(node.text, constant)

    def op(self, node: Node, variable: str, root: bool) -> None:
        head, written = self.vocabulary.head(node)
        flags, type_ = self.variable("i64"), self.variable("i64")
        self.nodes[node], self.type_columns[node] = variable, type_
        if head in VARIADIC or not 1 <= len(node.parts) <= 3:
            operands = self.variable("Vals")
            self.items(node.parts, operands)
            self.atoms.append(f'(= {variable} (OpN "{head}" {flags} {type_} {operands}))')
        else:
            # As with statements, egglog 13 may pair two operands' forms before it looks at the op that joins them.
            self.breaks += [len(self.atoms)] * (len(self.type_columns) > 2 and len(self.atoms) not in self.breaks)
            columns = [self.column(part, "Val") for part in node.parts]
            self.atoms.append(f'(Has{len(columns)} {variable} "{head}" {flags} {type_} {" ".join(columns)})')
            # Once x + 0 has joined the class of x, every pattern with a sum in it would match there to no purpose.
            self.atoms += [f"(!= {variable} {column})" for column in dict.fromkeys(columns)]
            for part, column in zip(node.parts, columns, strict=True):
                self.match(part, column)
        if needed := written & ~self.granted:
            self.atoms.append(f"(= (& {flags} {needed}) {needed})")
        if head == "range":
            self.atoms.append(f"(= {flags} 0)")
        elif root:
            self.atoms.append(f"(< {flags} {THROUGH_AN_EDGE})")
        self.slack.append(f"(^ {flags} {written})" if written else flags)

    def items(self, parts: Sequence[Node], variable: str) -> None:
        for part in parts:
            if part.kind is Kind.SPREAD:
                self.match(part.parts[0], variable)
                return
            rest = self.variable("Vals")
            self.atoms.append(f"(= {variable} (Item {self.part(part, 'Val')} {rest}))")
            variable = rest
        self.atoms.append(f"(= {variable} (None))")

    def sequence(self, parts: Sequence[Node], variable: str, top: bool) -> str | None:
        """Gives what follows the statements, unless a last `...` took it. Only inner bodies are seen through edges."""
        for position, part in enumerate(parts):
            if part.kind is Kind.SPREAD and position == len(parts) - 1:
                self.match(part.parts[0], variable)
                return None
            rest = self.variable("Seq")
            if top and position and parts[position - 1].kind is Kind.SPREAD:
                self.breaks.append(len(self.atoms))
            if part.kind is not Kind.SPREAD:
                statement = self.part(part, "Stmt")
                if top or self.in_place:
                    self.atoms.append(f"(= {variable} (Cons {statement} {rest}))")
                else:
                    self.atoms.append(f"(Starts {variable} {statement} {rest})")
                if self.in_place and not position:  # what follows a statement of the input is of the input too
                    self.in_input(variable)
                if top:
                    self.statements.append(statement)
                if top and part.kind is Kind.NAMED:
                    self.cells[part.text] = variable, rest
            elif parts[position + 1].kind is Kind.SPREAD:
                self.atoms.append(f"(Cut {variable} {self.part(part.parts[0], 'Seq')} {rest})")
                if self.in_place:
                    self.in_input(rest)
            else:
                self.atoms.append(f"(Skip {variable} {rest})")
                self.gaps[part.parts[0].text] = variable, rest
            variable = rest
        return variable

    def statement(self, node: Node, variable: str) -> None:
        if node.kind is Kind.DO:
            operands, results = node.parts
            given = self.part(results, "Vals") if results.parts else self.variable("Vals")
            columns = [self.variable("Val"), self.part(operands, "Vals"), self.variable("Seq"), given]
            self.atoms.append(f'(= {variable} (Do "{node.text}" {" ".join(columns)}))')
            return
        columns = [self.part(part, sort) for part, sort in zip(node.parts, PART_SORTS[node.kind], strict=True)]
        if node.kind is Kind.IF:
            columns.insert(0, self.variable("Val"))
        elif node.kind is Kind.FOR:
            self.atoms.append(f"(Open {columns[0]})")
        constructor = {Kind.FOR: "For", Kind.IF: "If", Kind.BASIC_BLOCK: "Block"}[node.kind]
        self.atoms.append(f"(= {variable} ({constructor} {' '.join(columns)}))")
