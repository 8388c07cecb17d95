"""Rules to egglog.

A rule with no guard and nothing to compute is one egglog rule. Any other is two: the first records each match, and
the second builds the new term once rows say that the guards hold, and give the holes: the parts that take
arithmetic or substitution.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise

from eqopt.egraph.encode import ANY_CONDITION
from eqopt.egraph.saturate import Source
from eqopt.egraph.terms import VARIADIC
from eqopt.rules.check import PART_SORTS, asks_context, check_rule
from eqopt.rules.inference import ARITHMETIC, Typing
from eqopt.rules.patterns import Query
from eqopt.rules.syntax import Kind, Node, Rule
from eqopt.rules.vocabulary import VIEWS, Vocabulary

_KINDS = {Kind.FOR: "For", Kind.IF: "If", Kind.BASIC_BLOCK: "Block"}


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
        self.rationed = rule.builds_loops or "loops" in rule.groups
        self.only_once = settings.forced and rule.answers_to(rule.undoes or "")
        self.in_context = asks_context(rule)
        matched = [node for pattern in rule.patterns for node in pattern.walk()]
        self.literals = frozenset(node.text for node in matched if node.kind is Kind.LITERAL)
        self.needs = frozenset(self._heads(matched)) | ({"In"} if self.in_context else set())
        self.makes = frozenset(self._heads([node for _, new in rule.changes for node in new.walk()]))
        views = {"values", *(VIEWS[node.text][0] for node in matched if node.kind is Kind.CALL and node.text in VIEWS)}
        for block in (node for node in matched if node.kind is Kind.BLOCK):
            views.add("statements")
            for first, second in pairwise(block.parts):
                if first.kind is Kind.SPREAD:
                    views.add("Cut" if second.kind is Kind.SPREAD else "Skip")
        self.views = frozenset(views)
        self.capped = self.rationed or "Twin" in views

    def _heads(self, nodes: list[Node]) -> list[str]:
        heads = []
        for node in nodes:
            if node.kind is Kind.OP:
                heads.append(self.vocabulary.head(node)[0])
            elif node.kind is Kind.DO or node.kind in _KINDS:
                heads.append(_KINDS.get(node.kind, node.text))
            elif node.kind is Kind.LITERAL or node.is_constant_name or (node.kind, node.text) == (Kind.CALL, "closed"):
                heads.append("Const")
            elif node.kind is Kind.CALL and node.text in VIEWS:
                heads.append(VIEWS[node.text][0])
        return heads

    @property
    def context_head(self) -> str:
        """The values that must carry their facts for this rule."""
        root = self.rule.patterns[0].bare
        return self.vocabulary.head(root)[0] if root.kind is Kind.OP else ANY_CONDITION

    @cached_property
    def plan(self) -> Plan:
        return Plan(self)

    @property
    def source(self) -> Source:
        return self.plan.source


class Plan:
    """The egglog text, and the meaning of the columns of its questions and answers."""

    typing: Typing

    def __init__(self, compiled: Compiled) -> None:
        self.rule = rule = compiled.rule
        self.vocabulary = compiled.vocabulary
        self.number = compiled.number
        self.sorts, self.typing = check_rule(rule, compiled.vocabulary)
        self.query = query = Query(compiled.vocabulary, compiled.settings.fast_math, rule.in_place)
        self.holes: list[tuple[Node, str]] = []
        self.facts: str | None = None
        self.root = matched = query.variable("Seq" if rule.on_statements else "Val")
        if compiled.in_context:
            self.facts, matched = query.variable("Vals"), query.variable("Val")
            query.atoms.append(f"(= {self.root} (In {self.facts} {matched}))")
        self.rest: str | None = None
        for position, pattern in enumerate(rule.patterns):
            block = pattern.bare.kind is Kind.BLOCK
            variable = query.variable("Seq" if block else "Val") if position else matched
            query.breaks += [len(query.atoms)] * bool(position and block)
            if block:
                rest = query.sequence(pattern.bare.parts, variable, top=True)
                self.rest = self.rest if position else rest
            elif position:
                query.also(pattern, variable)
            else:
                query.match(pattern, variable, root=True)
        self._narrow_to_input(compiled.settings.skipped_guards)
        self.types_checked = self._narrow_types()
        self.exported = _exported(rule.patterns[0].bare)
        one_way = compiled.in_context or compiled.settings.forced or rule.verb == "refine" or self._drops_an_operand()
        actions = " ".join([self._action(target, new, one_way) for target, new in rule.changes])
        self.guards = [
            each.name for each in rule.clauses if each.is_guard and each.name not in compiled.settings.skipped_guards
        ]
        target = rule.changes[0][0]
        self.replaced = query.names[target.text] if target and rule.result.kind is Kind.BLOCK else None  # a statement
        self.columns: list[str] = []
        self.source = self._source(actions)

    def _narrow_to_input(self, skipped: frozenset[str]) -> None:
        """Adds each guard `in_input(x)` to the query as well, since the matches that it stops would be most of them."""
        for test in (guard.value for guard in self.rule.clauses if guard.is_guard and guard.name not in skipped):
            if test.calls("in_input") and self.sorts.get(test.parts[0].text) == "Val":
                self.query.in_input(self.query.names[test.parts[0].text])

    def _narrow_types(self) -> bool:
        """Adds to the query what is known of element types. Tells whether that leaves nothing to check."""
        fixed = {self.typing.of(node) for node in self.query.type_columns}
        for node, column in self.query.type_columns.items():
            variable = self.typing.of(node)
            if variable is not None and variable.element is not None:
                self.query.atoms.append(f'(Element {column} "{variable.element}")')
        annotated = [node for pattern in self.rule.patterns for node in pattern.walk() if node.kind is Kind.TYPED]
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

    def _action(self, target: Node | None, new: Node, one_way: bool) -> str:
        if new.kind is Kind.BLOCK:
            start, rest = (self.root, self.rest) if target is None else self.query.cells[target.text]
            # A fresh counter ends the chain of rules for this round, so there is nothing to see behind the edge.
            fresh = (n for n in new.walk() if n.kind in (Kind.FOR, Kind.REPEAT) and n.parts[0].text not in self.sorts)
            return f"(Becomes {start} {self._sequence(new, rest or '(Nil)')} {self.number} {int(not any(fresh))})"
        left, right = self.root if target is None else self._term(target, "Val"), self._term(new, "Val")
        if one_way or target is not None:
            return f"(Refines {left} {right} {self.number})"
        return f"(Equal {left} {right} {self.number} slack)"

    def _hole(self, node: Node, sort: str) -> str:
        self.holes.append((node, sort))
        return f"({sort}At h{len(self.holes) - 1})"

    def _term(self, node: Node, sort: str) -> str:
        if node.kind is Kind.VARIABLE and node.text in self.query.names and self.sorts[node.text] == sort:
            return self.query.names[node.text]
        if node.kind is Kind.LIST and not node.parts and sort == "Vals":
            return "(None)"
        if node.kind is Kind.BLOCK and sort == "Seq":
            return self._sequence(node, "(Nil)")
        if node.kind is Kind.OP and (type_ := self._type_column(node)):
            head, flags = self.vocabulary.head(node)
            operands = " ".join([self._term(part, "Val") for part in node.parts])
            return f'(Op{len(node.parts)} "{head}" {flags} {type_} {operands})'
        return self._hole(node, sort)

    def _type_column(self, node: Node) -> str | None:
        """Where egglog can build this op by itself: a matched op's type, which is this one's too."""
        head = self.vocabulary.head(node)[0]
        leaves = [part for part in node.walk() if part.kind is Kind.VARIABLE]
        if head in VARIADIC or head.startswith("affine.") or all(leaf.is_constant_name for leaf in leaves):
            return None
        variable = self.typing.of(node)
        if head == "arith.select":  # its condition's shape must be checked
            self.types_checked = False
        matches = (column for op, column in self.query.type_columns.items() if self.typing.of(op) is variable)
        return next(matches, None) if variable is not None and 1 <= len(node.parts) <= 3 else None

    def _substitutes(self, block: Node) -> bool:
        """Whether a statement of the block stands for a substitution into those after it."""
        return any(
            part.kind in (Kind.REPEAT, Kind.LOCKSTEP, Kind.BLOCK)
            or (part.kind is Kind.LET and part.parts[0].text not in self.exported)
            for part in block.parts
        )

    def _sequence(self, block: Node, rest: str) -> str:
        if self._substitutes(block):
            whole = self._hole(block, "Seq")
            return whole if rest == "(Nil)" else f"(Then {whole} {rest})"
        for part in reversed(block.parts):
            if part.kind is Kind.SPREAD:
                spliced = self._term(part.parts[0], "Seq")
                rest = spliced if rest == "(Nil)" else f"(Then {spliced} {rest})"
            else:
                rest = f"(Cons {self._statement(part)} {rest})"
        return rest

    def _statement(self, node: Node) -> str:
        if node.kind is Kind.LET:
            return f"(Let {self._term(node.parts[0], 'Vals')} {self._term(node.parts[1], 'Vals')})"
        if node.kind not in (Kind.FOR, Kind.BASIC_BLOCK):
            return self._hole(node, "Stmt")  # it needs a fresh tag
        parts = list(zip(node.parts, PART_SORTS[node.kind], strict=True))
        # A substitution in the body reaches what it yields.
        yields = node.parts[5] if node.kind is Kind.FOR and self._substitutes(node.parts[4]) else None
        columns = [self._hole(part, sort) if part is yields else self._term(part, sort) for part, sort in parts]
        return f"({_KINDS[node.kind]} {' '.join(columns)})"

    def _in_steps(self) -> tuple[str, str]:
        """Rules that match the first statements into rows, and the atoms that remain.

        Given two statements in one query, egglog 13 may pair all their operand lists before it looks at their order.
        """
        query, text, atoms = self.query, "", [f"(Active {self.number})"]
        for step, (start, end) in enumerate(pairwise([0, *query.breaks])):
            atoms += query.atoms[start:end]
            known = list(dict.fromkeys(re.findall(r" (v\d+)\b", " ".join(atoms))))
            relation = f"Step{self.number}_{step}"
            row = f"({relation} {' '.join(known)})"
            text += f"(relation {relation} ({' '.join(query.sorts[variable] for variable in known)}))\n"
            text += f"(rule ({' '.join(atoms)}) ({row}) :ruleset views)\n"
            atoms = [f"(Active {self.number})", row]
        return text, " ".join(atoms + query.atoms[max(query.breaks, default=0) :])

    def _source(self, actions: str) -> Source:
        query, number = self.query, self.number
        steps, atoms = self._in_steps()
        slack = reduce(lambda a, b: f"(| {a} {b})", query.slack) if query.slack else "0"
        title = f"; {self.rule.name}\n"
        if not self.rule.clauses and not self.holes and self.types_checked and not self.replaced:
            text = f'(rule ({atoms})\n      ((let slack {slack}) {actions})\n      :ruleset rewrites :name "{number}")'
            return Source(title + steps + text, None, 0)
        gaps = [variable for gap in query.gaps.values() for variable in gap]
        typed = [] if self.rule.on_statements else query.nodes.values()
        relied_on = query.statements if self.replaced else []
        asked = [*query.names.values(), *gaps, *typed, *relied_on, *filter(None, [self.facts])]
        self.columns = list(dict.fromkeys(asked))
        cells = [variable for cell in query.cells.values() for variable in cell] if self.rule.in_place else []
        types = [column for column in query.type_columns.values() if f" {column} " in actions]
        passengers = [self.root, *filter(None, [self.rest]), *cells, *types]
        row = " ".join([*passengers, "slack", *self.columns])
        sorts = " ".join(query.sorts.get(column, "i64") for column in row.split())
        match = (
            f"{title}{steps}(relation Match{number} ({sorts}))\n"
            f"(rule ({atoms})\n      ((let slack {slack}) (Match{number} {row}))\n"
            f'      :ruleset rewrites :name "{number}")'
        )
        numbers = ["m", *(f"n{column}" for column in self.columns), *(f"h{k}" for k in range(len(self.holes)))]
        lookups = [f"(= {column} ({query.sorts[column]}At n{column}))" for column in self.columns]
        guards = [f'(Holds m "{guard}")' for guard in self.guards]
        reply = (
            f"{title}(relation Reply{number} ({' '.join('i64' for _ in numbers)}))\n"
            f"(rule ((Match{number} {row}) (Reply{number} {' '.join(numbers)}) {' '.join(lookups + guards)})\n"
            f"      ({actions})\n      :ruleset views)"
        )
        return Source(match, reply, len(passengers) + 1)


def _exported(block: Node) -> frozenset[str]:
    """The rule's names for results that code after the match may use."""
    statements = [part.bare for part in block.parts] if block.kind is Kind.BLOCK else []
    results = [each.parts[-1] for each in statements if each.kind in (Kind.FOR, Kind.IF, Kind.DO)]
    return frozenset(node.text for each in results for node in each.walk() if node.kind is Kind.VARIABLE)
