"""Rules to egglog.

A rule with no guard and nothing to compute is one egglog rule. Any other is two: the first records each match, and
the second builds the new term once rows say that the guards hold, and give the computed terms: the parts that
take arithmetic or substitution.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain, pairwise

from eqopt.egraph.encode.encoder import ANY_CONDITION
from eqopt.egraph.runtime.questions import Source
from eqopt.egraph.terms import Const, In
from eqopt.rules.compile.patterns import Column, Query, has_operand_list
from eqopt.rules.compile.sexpr import Expr, Variable, construct, show_relation, show_rule, variables
from eqopt.rules.language.inference import ARITHMETIC, infer
from eqopt.rules.language.syntax import STATEMENTS, Kind, Node, Rule, walk
from eqopt.rules.language.vocabulary import VIEWS, Vocabulary

NIL = construct("Nil")
INEXACT, ONE_WAY, OPEN = Variable("inexact"), Variable("one_way"), Variable("is_open")


@dataclass(frozen=True)
class Settings:
    """How the user wants one rule run."""

    fast_math: bool = False
    forced: bool = False
    factor: int | None = None
    skipped_guards: frozenset[str] = frozenset()


class Compiled:
    """A rule for the saturation loop. The egglog text is made on first use, as most rules never get to run."""

    def __init__(self, number: int, rule: Rule, vocabulary: Vocabulary, settings: Settings) -> None:
        self.number = number
        self.rule = rule
        self.name = rule.name
        self.vocabulary = vocabulary
        self.settings = settings
        self.rationed = rule.builds_loops or "loops" in rule.groups or rule.is_tiling
        self.only_once = settings.forced and rule.answers_to(rule.undoes or "")
        self.in_context = rule.asks_context
        matched = walk(rule.patterns)
        if keywords := set(walk(node for node in matched if node.kind is Kind.KEYWORD)):  # Python compares these
            matched = [node for node in matched if node not in keywords]
        self.literals = frozenset(node.text for node in matched if node.kind is Kind.LITERAL)
        self.needs = frozenset(self._heads(matched)) | ({In.kind} if self.in_context else set())
        self.makes = frozenset(self._heads(walk(new for _, new in rule.changes)))
        views = {"values", *(VIEWS[node.text][0] for node in matched if node.kind is Kind.CALL and node.text in VIEWS)}
        if any(node.kind is Kind.OP and node.text in vocabulary.forms for node in matched):
            views.add("Shaped")
        for block in (node for node in matched if node.kind is Kind.BLOCK):
            views.update(["statements", *["Form"] * rule.is_tiling])
            for first, second in pairwise(block.parts):
                if first.kind is Kind.SPREAD:
                    views.add("Cut" if second.kind is Kind.SPREAD else "Skip")
        self.views = frozenset(views)
        self.capped = self.rationed or bool(views & {"Similar", "Twin"})

    def _heads(self, nodes: list[Node]) -> list[str]:
        heads = []
        for node in nodes:
            if node.kind is Kind.OP:
                heads.append(self.vocabulary.head(node)[0])
            elif node.kind in (Kind.DO, Kind.FOR, Kind.IF, Kind.BASIC_BLOCK):
                heads.append(node.text or STATEMENTS[node.kind].kind)
            elif node.kind is Kind.LITERAL or node.is_constant_name or (node.kind, node.text) == (Kind.CALL, "closed"):
                heads.append(Const.kind)
            elif node.kind is Kind.CALL and node.text in VIEWS:
                heads.append(VIEWS[node.text][0])
        return heads

    @property
    def context_head(self) -> str:
        """The values that must carry their facts for this rule."""
        root = self.rule.patterns[0].bare
        return self.vocabulary.head(root)[0] if root.kind is Kind.OP else ANY_CONDITION

    @cached_property
    def rebuilds_loops(self) -> bool:
        """Whether it copies a loop's body, or joins loops under a new counter."""
        matched = {node.induction.text for node in walk(self.rule.patterns) if node.kind is Kind.FOR}
        made = {node.induction.text for node in self.rule.result.walk() if node.kind is Kind.FOR}
        return "copying" in self.rule.groups or not made <= matched

    @cached_property
    def plan(self) -> Plan:
        return Plan(self)

    @property
    def source(self) -> Source:
        return self.plan.source


class Plan:
    """The egglog text, and the meaning of the columns of its questions and answers."""

    def __init__(self, compiled: Compiled) -> None:
        self.rule = rule = compiled.rule
        self.vocabulary = compiled.vocabulary
        self.number = compiled.number
        self.is_shaped = self.vocabulary.is_shaped(rule)
        self.typing = infer(rule, compiled.vocabulary)
        self.query = query = Query(rule, compiled.vocabulary, compiled.settings.fast_math)
        self.computed: list[tuple[Node, str]] = []  # the parts of the result that Python makes, with their sorts
        guards = [each for each in rule.clauses if each.is_guard and each.name not in compiled.settings.skipped_guards]
        self.guards = [guard.name for guard in guards]
        for test in (guard.value for guard in guards if guard.value.calls("in_input")):
            if value := self._matched(test.parts[0], "Val"):  # the matches that this guard stops would be most of them
                query.in_input(value)
        self.types_checked = self._narrow_types()
        self.exported = _exported(rule.patterns[0].bare)
        one_way = compiled.in_context or compiled.settings.forced or rule.verb == "refine"
        one_way = one_way or (not self.is_shaped and self._drops_an_operand())
        # Whether a rule on tensors drops an operand depends on what its lists hold.
        self.asks_direction = self.is_shaped and not (one_way or rule.on_statements or rule.in_place)
        loops = (node for node in rule.result.walk() if node.kind in (Kind.FOR, Kind.REPEAT))
        self.keeps_counters = all(loop.induction.text in query.names for loop in loops)
        # What a forced rule makes is taken anyway, so the next round sees it.
        is_searched = compiled.rationed and not (compiled.settings.forced or rule.in_place or rule.is_tiling)
        self.asks_to_open = is_searched and not self.keeps_counters
        actions = [self._action(target, new, one_way) for target, new in rule.changes]
        target = rule.changes[0][0]
        self.replaced = query.names[target.text] if target and rule.result.kind is Kind.BLOCK else None  # a statement
        self.columns: list[Variable] = []
        self.source = self._source(actions)

    def _matched(self, node: Node, sort: str) -> Column | None:
        """The variable of a name that the match binds."""
        column = self.query.names.get(node.text) if node.kind is Kind.VARIABLE else None
        return column if column and column.sort == sort else None

    def _narrow_types(self) -> bool:
        """Adds to the query what is known of element types. Tells whether that leaves nothing to check."""
        fixed = {self.typing.of(node) for node in self.query.type_columns}
        for node, column in self.query.type_columns.items():
            variable = self.typing.of(node)
            if variable is not None and variable.element is not None:
                self.query.require(("Element", column, str(variable.element)))
        annotated = [node for node in walk(self.rule.patterns) if node.kind is Kind.TYPED]
        return self.typing.follows_from_match and all(self.typing.of(node) in fixed for node in annotated)

    def _drops_an_operand(self) -> bool:
        """Such a union would leave forms in the class that mention a name which is out of scope elsewhere."""

        def kept(node: Node) -> set[str]:
            if node.kind is Kind.VARIABLE:
                return {node.text}
            passes = node.kind in (Kind.OP, Kind.TYPED) or node.text in ARITHMETIC
            return {name for part in node.parts for name in kept(part)} if passes else set()

        leaves = [node for node in self.rule.patterns[0].walk() if node.kind is Kind.VARIABLE]
        affine = any(node.text.startswith("affine.") for node in self.rule.result.walk())
        return affine or bool({node.text for node in leaves if not node.is_constant_name} - kept(self.rule.result))

    def _action(self, target: Node | None, new: Node, one_way: bool) -> Expr:
        query = self.query
        if new.kind is Kind.BLOCK:
            start, rest = (query.root, query.rest) if target is None else query.suffixes[target.text]
            visible = not self.rule.makes_lanes if self.rule.is_tiling else self.keeps_counters
            is_open = OPEN if self.asks_to_open else int(visible)
            return "Becomes", start, self._sequence(new, rest or NIL), self.number, is_open
        left = query.root if target is None else self._term(target, "Val")
        right = self._compute(new, "Val") if self.is_shaped else self._term(new, "Val")
        if one_way or target is not None:
            return "Refines", left, right, self.number
        return "Equal", left, right, self.number, ("|", INEXACT, ONE_WAY) if self.asks_direction else INEXACT

    def _compute(self, node: Node, sort: str) -> Expr:
        self.computed.append((node, sort))
        return f"{sort}At", Variable(f"h{len(self.computed) - 1}")

    def _term(self, node: Node, sort: str) -> Expr:
        if column := self._matched(node, sort):
            return column
        if self.is_shaped and sort == "Val":
            return self._compute(node, sort)
        if node.kind is Kind.LIST and not node.parts and sort == "Vals":
            return construct("None")
        if node.kind is Kind.BLOCK and sort == "Seq":
            return self._sequence(node, NIL)
        if node.kind is Kind.OP and (type_ := self._type_column(node)):
            head, flags = self.vocabulary.head(node)
            operands = {f"operand{k}": self._term(part, "Val") for k, part in enumerate(node.parts)}
            return construct(f"Op{len(operands)}", head=head, flags=flags, type=type_, **operands)
        return self._compute(node, sort)

    def _type_column(self, node: Node) -> Column | None:
        """Where egglog can build this op by itself: a matched op's type, which is this one's too."""
        head = self.vocabulary.head(node)[0]
        leaves = [part for part in node.walk() if part.kind is Kind.VARIABLE]
        if has_operand_list(head, node) or head.startswith("affine.") or all(leaf.is_constant_name for leaf in leaves):
            return None
        variable = self.typing.of(node)
        if head == "arith.select":  # its condition's shape must be checked
            self.types_checked = False
        matches = (column for op, column in self.query.type_columns.items() if self.typing.of(op) is variable)
        return None if variable is None else next(matches, None)

    def _substitutes(self, block: Node) -> bool:
        """Whether a statement of the block stands for a substitution into those after it."""
        return any(
            part.kind in (Kind.REPEAT, Kind.LOCKSTEP, Kind.BLOCK)
            or (part.kind is Kind.LET and part.results.text not in self.exported)
            for part in block.parts
        )

    def _sequence(self, block: Node, rest: Expr) -> Expr:
        if self._substitutes(block):
            return _then(self._compute(block, "Seq"), rest)
        for part in reversed(block.parts):
            if part.kind is Kind.SPREAD:
                rest = _then(self._term(part.inner, "Seq"), rest)
            else:
                rest = construct("Cons", first=self._statement(part), rest=rest)
        return rest

    def _statement(self, node: Node) -> Expr:
        term = STATEMENTS[node.kind]
        if "tag" in term.fields:  # it needs a fresh one
            return self._compute(node, "Stmt")
        # A substitution in the body reaches what it yields.
        yields = node.yields if node.kind is Kind.FOR and self._substitutes(node.body) else None
        columns = {
            name: self._compute(part, field.sort) if part is yields else self._term(part, field.sort)
            for name, part, field in node.fields
        }
        return construct(term.kind, **columns)

    def _source(self, actions: list[Expr]) -> Source:
        query, number = self.query, self.number
        text = title = f"; {self.rule.name}\n"
        facts: list[Expr] = [("Active", number), *query.steps[0]]
        for position, step in enumerate(query.steps[1:]):
            relation, known = f"Step{number}_{position}", list(dict.fromkeys(variables(facts)))
            text += show_relation(relation, known) + show_rule(facts, [(relation, *known)], "views")
            facts = [("Active", number), (relation, *known), *step]
        let = ("let", INEXACT, reduce(lambda a, b: ("|", a, b), query.inexact or [0]))
        if not self.rule.clauses and not self.computed and self.types_checked and not self.replaced:
            return Source(text + show_rule(facts, [let, *actions], "rewrites", number), None, 0)
        typed = [] if self.rule.on_statements and not self.is_shaped else query.nodes.values()
        relied_on = query.statements if self.replaced else []
        asked = [*query.names.values(), *chain(*query.skipped.values()), *typed, *relied_on, query.context]
        asked += [*query.children.values(), *query.operands.values()]
        self.columns = list(dict.fromkeys(filter(None, asked)))
        suffixes = chain(*query.suffixes.values()) if self.rule.in_place else ()
        used = set(variables(actions))
        types = [column for column in query.type_columns.values() if column in used]
        unasked = [*filter(None, [query.root, query.rest]), *suffixes, *types, INEXACT]
        row = [*unasked, *self.columns]
        match = (f"Match{number}", *row)
        text += show_relation(f"Match{number}", row) + show_rule(facts, [let, match], "rewrites", number)
        serial, numbers = Variable("m"), {column: Variable(f"n{column}") for column in self.columns}
        row = [serial, *numbers.values(), *[Variable(f"h{k}") for k in range(len(self.computed))]]
        row += [ONE_WAY] * self.asks_direction + [OPEN] * self.asks_to_open
        facts = [match, (f"Reply{number}", *row)]
        facts += [("=", column, (f"{column.sort}At", each)) for column, each in numbers.items()]
        facts += [("Holds", serial, guard) for guard in self.guards]
        reply = title + show_relation(f"Reply{number}", row) + show_rule(facts, actions, "views")
        return Source(text, reply, len(unasked))


def _then(first: Expr, rest: Expr) -> Expr:
    return first if rest is NIL else construct("Then", first=first, rest=rest)


def _exported(block: Node) -> frozenset[str]:
    """The rule's names for results that code after the match may use."""
    statements = [part.bare for part in block.parts] if block.kind is Kind.BLOCK else []
    results = [each.results for each in statements if each.kind in (Kind.FOR, Kind.IF, Kind.DO)]
    return frozenset(node.text for each in results for node in each.walk() if node.kind is Kind.VARIABLE)
