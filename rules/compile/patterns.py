"""What a pattern means: a query, which egglog runs and `explain` retraces."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import NamedTuple

from eqopt.egraph.terms import CONSTRUCTORS, VARIADIC
from eqopt.egraph.terms.constructors import MOST_OPERANDS
from eqopt.egraph.terms.heads import FLAGS
from eqopt.rules.compile.sexpr import Expr, Variable
from eqopt.rules.language.syntax import STATEMENTS, Kind, Node, Rule, walk
from eqopt.rules.language.vocabulary import VIEWS, Vocabulary

THROUGH_AN_EDGE = 1 << 50  # the flag bit that views.egg sets


class Column(Variable):
    """One occurrence of a variable."""

    field = ""  # of the node in which it stands

    @cached_property
    def atoms(self) -> list[Atom]:
        """What the pattern asks of the term that stands here."""
        return []


class Atom(NamedTuple):
    """A row of a constructor or of views.egg that starts with the term, or in lower case a test of the term."""

    relation: str
    node: Node
    columns: tuple[Column | int | str, ...]  # the others


def has_operand_list(head: str, node: Node) -> bool:
    return head in VARIADIC or not 1 <= len(node.parts) <= MOST_OPERANDS


class Query:
    """One rule's match. Its variables start with `v`, and are numbered: no user's text is in them.

    For a rule in place, statements match only as they stand in the input. A change in place reaches every form of the
    program, so it may not rest on an order or a scope that only one rule's result has.
    """

    def __init__(self, rule: Rule, vocabulary: Vocabulary, fast_math: bool) -> None:
        self.vocabulary = vocabulary
        self.in_place = rule.in_place
        self.sees_forms = rule.is_tiling and not rule.in_place
        self.is_users = "user" in rule.groups
        self.exact = False  # whether a constant must be one as it stands
        self.granted = FLAGS["fast"] if fast_math else 0
        self.numbers = count()
        # Given two statements or two operands in one join, egglog 13 may pair all their forms before it looks at what
        # connects them. So the facts come in steps, each of which starts from the rows of the one before.
        self.steps: list[list[Expr]] = [[]]
        self.names: dict[str, Column] = {}  # the rule's names
        self.skipped: dict[str, tuple[Column, Column]] = {}  # the suffixes at which each inner `...` starts and ends
        self.nodes: dict[Node, Column] = {}  # each op, constant and wildcard
        self.children: dict[Node, Column] = {}  # of each op on tensors or vectors; Python takes them apart
        self.operands: dict[Node, Column] = {}  # those operands of such ops that are more than a name
        self.annotated = [node for node in walk(rule.patterns) if node.kind in (Kind.NAMED, Kind.TYPED)]
        self.type_columns: dict[Node, Column] = {}
        self.suffixes: dict[str, tuple[Column, Column]] = {}  # of each named statement, with it and after it
        self.statements: list[Column] = []  # those at the top of the match
        self.inexact: list[Expr] = []  # not zero where the match passed over a flag or through an edge
        self.subjects = [self.variable("Seq" if each.bare.kind is Kind.BLOCK else "Val") for each in rule.patterns]
        self.root = self.subjects[0]
        self.context = self.variable("Vals") if rule.asks_context else None  # the facts that hold around the root
        self.rest: Column | None = None  # what follows the matched statements
        if self.context:
            self.root = self.variable("Val")
            self.require(("=", self.root, ("In", self.context, self.subjects[0])))
        if rule.on_statements:
            self.rest = self.sequence(rule.patterns[0].bare.parts, self.root, top=True)
        else:
            self.match(rule.patterns[0], self.subjects[0], root=True)
        for pattern, subject in zip(rule.patterns[1:], self.subjects[1:], strict=True):
            self.also(pattern, subject)

    def variable(self, sort: str = "i64") -> Column:
        return Column(f"v{next(self.numbers)}", sort)

    def require(self, *facts: Expr) -> None:
        self.steps[-1] += facts

    def row(self, relation: str, node: Node, subject: Column, *columns: Column | str) -> None:
        subject.atoms.append(Atom(relation, node, columns))
        is_term = relation in CONSTRUCTORS
        self.require(("=", subject, (relation, *columns)) if is_term else (relation, subject, *columns))

    def test(self, name: str, node: Node, subject: Column, *wanted: int | str, by: Sequence[Expr] = ()) -> None:
        """Without facts to test it `by`, the rows around it or the rule's types see to it."""
        subject.atoms.append(Atom(name, node, wanted))
        self.require(*by)

    def bind(self, node: Node, subject: Column) -> None:
        if node.text != "_":
            first = self.names.setdefault(node.text, subject)
            self.test("name", node, subject, node.text, by=[("=", first, subject)] * (first != subject))

    def in_input(self, term: Column) -> None:
        number, bound = self.variable(), self.variable()
        self.require(("=", term, (f"{term.sort}At", number)), ("Encoded", bound), ("<", number, bound))

    def part(self, node: Node, sort: str, field: str = "") -> Column:
        """A column that matches the node."""
        column = self.column(node, sort)
        column.field = field
        self.match(node, column)
        return column

    def column(self, node: Node, sort: str) -> Column:
        """Of the variable that a plain name has already, or else of a new one."""
        if node.kind is not Kind.VARIABLE or (sort == "Val" and node.is_constant_name) or node.text == "_":
            return self.variable(sort)
        return Column(self.names.setdefault(node.text, self.variable(sort)), sort)

    def match(self, node: Node, subject: Column, root: bool = False) -> None:
        if node.kind is Kind.NAMED:
            self.bind(node, subject)
            # The name stands for the code as written, which may mention names that a refinement of an operand does not.
            outer = self.exact
            self.exact |= self.is_users and (subject.sort == "Stmt" or node.bare.text == "range")
            self.match(node.inner, subject, root)
            self.exact = outer
        elif node.kind is Kind.TYPED:
            self.match(node.inner, subject, root)
            self.test("type", node, subject, node.text)
        elif node.kind is Kind.LITERAL or (subject.sort == "Val" and node.is_constant_name):
            self.constant(node, subject)
        elif node.kind is Kind.VARIABLE:
            self.bind(node, subject)
            if subject.sort == "Val":
                self.nodes[node] = subject
        elif node.kind is Kind.LIST:
            self.items(node, subject)
        elif node.kind is Kind.BLOCK:
            if rest := self.sequence(node.parts, subject, top=False):
                self.row("Nil", node, rest)
        elif node.kind in STATEMENTS:
            self.statement(node, subject)
        elif node.text in VIEWS:
            relation, sorts = VIEWS[node.text]
            self.row(relation, node, subject, *map(self.part, node.parts, sorts))
            self.nodes[node] = subject
        elif node.text in self.vocabulary.forms:
            self.shaped(node, subject)
        else:
            self.op(node, subject, root)

    def also(self, node: Node, subject: Column) -> None:
        """A pattern after a comma. If it finds a value of its own, that value must be exactly what is written.

        An edge or a flag tells only that the pattern may replace the value, and a result uses it the other way round.
        Such a value may be poison, or out of scope, where the pattern is not.
        """
        if node.bare.kind is Kind.BLOCK:
            self.steps.append([])
            self.sequence(node.bare.parts, subject, top=True)
            return
        is_new, start = node.kind is not Kind.NAMED or node.text not in self.names, len(self.inexact)
        self.match(node, subject)
        if is_new:
            self.require(*[("=", each, 0) for each in self.inexact[start:]])

    def constant(self, node: Node, subject: Column) -> None:
        self.nodes[node] = constant = Column(self.names.get(node.text) or self.variable(), "Val")
        self.inexact.append(inexact := self.variable())
        self.row("HasConst", node, subject, constant, inexact)
        self.require(*[("=", inexact, 0)] * self.exact)
        if node.kind is Kind.LITERAL:
            self.test("literal", node, subject, node.text, by=[("Literal", constant, node.text)])
        else:
            self.bind(node, constant)

    def op(self, node: Node, subject: Column, root: bool) -> None:
        head, written = self.vocabulary.head(node)
        flags, type_ = self.variable(), self.variable()
        self.nodes[node], self.type_columns[node] = subject, type_
        if has_operand_list(head, node):
            operands = self.variable("Vals")
            operands.field = "operands"
            self.items(node, operands)
            self.row("OpN", node, subject, head, flags, type_, operands)
        else:
            if len(self.type_columns) > 2 and self.steps[-1]:
                self.steps.append([])
            columns = [self.column(part, "Val") for part in node.parts]
            self.row(f"Has{len(columns)}", node, subject, head, flags, type_, *columns)
            # Once x + 0 has joined the class of x, every pattern with a sum in it would match there to no purpose.
            self.require(*[("!=", subject, column) for column in dict.fromkeys(columns)])
            for part, column in zip(node.parts, columns, strict=True):
                self.match(part, column)
        if needed := written & ~self.granted:
            self.test("flags", node, flags, needed, by=[("=", ("&", flags, needed), needed)])
        if head == "range":
            self.require(("=", flags, 0))
        elif root:
            self.require(("<", flags, THROUGH_AN_EDGE))
        self.inexact.append(("^", flags, written) if written else flags)

    def shaped(self, node: Node, subject: Column) -> None:
        """Such an op is not seen through edges, or the forms of a long chain of them would multiply."""
        if len(self.children) > 1 and self.steps[-1]:
            self.steps.append([])
        self.nodes[node], self.children[node] = subject, (children := self.variable("Vals"))
        operands, columns, is_open = node.positional, [], False
        varies = self.vocabulary.forms[node.text].has_more_operands or any(x.kind is Kind.SPREAD for x in operands)
        self.require(("Shaped", subject, node.text, self.variable() if varies else len(operands), children))
        for position, part in enumerate(operands):
            is_open |= part.kind is Kind.SPREAD
            if part.kind not in (Kind.SPREAD, Kind.VARIABLE) or part.is_constant_name:
                self.operands[part] = column = self.variable("Val")
                self.require(("Operand", children, self.variable() if is_open else position, column))
                self.match(part, column)
                columns.append(column)
        subject.atoms.append(Atom("Shaped", node, tuple(columns)))

    def items(self, node: Node, subject: Column) -> None:
        is_open = any(part.kind is Kind.SPREAD for part in node.parts)
        self.test("length", node, subject, len(node.parts), is_open, subject.field)
        for part in node.parts:
            if part.kind is Kind.SPREAD:
                self.match(part.inner, subject)
                return
            rest = self.variable("Vals")
            self.row("Item", part, subject, self.part(part, "Val"), rest)
            subject = rest
        self.require(("=", subject, ("None",)))

    def sequence(self, parts: Sequence[Node], subject: Column, top: bool) -> Column | None:
        """Gives what follows the statements, unless a last `...` took it. Only inner bodies are seen through edges."""
        for position, part in enumerate(parts):
            if part.kind is Kind.SPREAD and position == len(parts) - 1:
                if self.sees_forms and not (top or position):
                    self.row("Form", part, subject, self.part(part.inner, "Seq"))
                else:
                    self.match(part.inner, subject)
                return None
            rest = self.variable("Seq")
            if top and position and parts[position - 1].kind is Kind.SPREAD:
                self.steps.append([])
            if part.kind is not Kind.SPREAD:
                statement, link = self.column(part, "Stmt"), "Cons" if top or self.in_place else "Starts"
                if top and position and part.bare.kind is Kind.IF:  # or all ifs on one condition would be paired
                    self.row(link, part, subject, statement, rest)
                    self.steps.append([])
                    self.match(part, statement)
                else:
                    self.match(part, statement)
                    self.row(link, part, subject, statement, rest)
                if self.in_place and not position:  # what follows a statement of the input is of the input too
                    self.in_input(subject)
                if top:
                    self.statements.append(statement)
                if top and part.kind is Kind.NAMED:
                    self.suffixes[part.text] = subject, rest
            elif parts[position + 1].kind is Kind.SPREAD:
                self.row("Cut", part, subject, self.part(part.inner, "Seq"), rest)
                if self.in_place:
                    self.in_input(rest)
            else:
                self.row("Skip", part, subject, rest)
                self.skipped[part.inner.text] = subject, rest
            subject = rest
        return subject

    def statement(self, node: Node, subject: Column) -> None:
        """What the pattern does not write may be anything: a tag, regions, and the results of a bare op."""
        term = STATEMENTS[node.kind]
        written = {name: part for name, part, _ in node.fields}
        if node.kind is Kind.DO and not node.results.parts:
            del written["results"]
        columns = {
            name: self.part(written[name], field.sort, name) if name in written else self.variable(field.sort)
            for name, field in term.fields.items()
        }
        if node.kind is Kind.FOR:
            self.require(("Open", columns["induction"]))
        self.row(term.kind, node, subject, *[node.text for _ in term.columns], *columns.values())
