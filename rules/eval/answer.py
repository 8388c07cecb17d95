"""Answers for the saturation loop: which guards hold for a match, and the terms that its result needs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

from eqopt.egraph.analysis.effects import Effects
from eqopt.egraph.encode.program import Program
from eqopt.egraph.runtime.questions import Reply
from eqopt.egraph.runtime.snapshot import Graph
from eqopt.egraph.solver.formulas import Undecided
from eqopt.egraph.terms import Cons, Const, List, Seq, Stmt, Term, statements
from eqopt.egraph.terms.shaped import conformed
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.types import Type, with_element
from eqopt.rules.allowance import Allowance, Exhausted
from eqopt.rules.compile.plan import Compiled, Plan
from eqopt.rules.compile.sexpr import Variable
from eqopt.rules.eval.block_views import add_block_rows
from eqopt.rules.eval.chains import Chains, Price
from eqopt.rules.eval.confusion import confusion, first_read, stray_value
from eqopt.rules.eval.evaluate import Mismatch
from eqopt.rules.eval.replacements import Replacements
from eqopt.rules.eval.shaped import Completion, free_names
from eqopt.rules.eval.templates import Builder
from eqopt.rules.language.inference import TypeVariable
from eqopt.rules.language.syntax import Kind, Node, Rule
from eqopt.rules.primitives import Context, No, NoAnswer, Result
from eqopt.rules.primitives.registry import PastLimit, Unmet, flat
from eqopt.rules.signatures import admits, related

MOST_WASTED = 50_000  # terms; each choice of `first` may copy a long body before a guard stops it
MOST_VISITED = 100_000  # items, for a built-in rule; each choice may go through a long body
PER_CHOICE = 25  # items that a choice counts as


@dataclass(frozen=True)
class Refusal:
    """A match at which a rule did not fire. Without a guard, its result could not be computed."""

    rule: Rule
    root: Term
    guard: str | None
    evidence: str
    undecided: bool


class Answers:
    """`refusals`, if given, receives each refusal with its evidence. `price` is that of some statements."""

    def __init__(
        self, program: Program, rules: Sequence[Compiled], refusals: list[Refusal] | None, price: Price
    ) -> None:
        self.chains = Chains(program, price)
        self.rules = {rule.number: rule for rule in rules}
        self.context = Context(program, Effects(program))
        add_block_rows(self.context, rules)
        self.refusals = refusals
        self.replacements = Replacements()
        self.past_limits: dict[str, str] = {}  # for each rule, a limit that kept it from applying
        self.exhausted: dict[Rule, str] = {}  # rules whose other matches in this round are not worth as many steps

    def __call__(self, number: int, root: Term, columns: Sequence[Term], graph: Graph) -> Iterator[Reply]:
        compiled, context = self.rules[number], self.context
        plan, query = compiled.plan, compiled.plan.query
        found = dict(zip(plan.columns, columns, strict=True))
        types = {} if plan.rule.on_statements else _types(plan, found)
        if types is None:
            return iter(())
        if plan.rule in self.exhausted:
            self._refuse(plan.rule, root, None, No(partial(self.exhausted.__getitem__, plan.rule)), True)
            return iter(())
        if graph is not context.graph:
            context.graph, context.calls = graph, {}
        facts = query.context and found[query.context]
        context.facts, context.skipped = (
            facts.items if isinstance(facts, List) else (),
            compiled.settings.skipped_guards,
        )
        context.forced, context.factor = compiled.settings.forced, compiled.settings.factor
        builder = Builder(context, compiled.vocabulary, types, affine=plan.rule.on_statements or plan.is_shaped)
        for name, variable in query.names.items():
            term = found[variable]
            if isinstance(term, Const) and len(term.bits) > 1 and name[0].isupper():
                return iter(())
            builder.names[name] = tuple(map(graph.find, term.items)) if isinstance(term, List) else term
        for name, (start, end) in query.skipped.items():
            builder.names[name] = self._between(found[start], found[end], graph)
        builder.kept = frozenset(flat(builder.names[name] for name in plan.exported - {"_"}))
        builder.exported, builder.marks = plan.exported, frozenset([plan.rule.name, *plan.rule.groups])
        if "user" in plan.rule.groups:  # the built-in rules bound their own work
            builder.allowance = Allowance(context.terms)
        builder.found, builder.first_made = dict(builder.names), len(context.terms.all)
        replies = self._completed(plan, builder, root, found) if query.children else self._replies(plan, builder, root)
        if plan.replaced is None:
            return replies
        spreads = [code for code in builder.names.values() if isinstance(code, Seq)]
        matched = {found[variable] for variable in query.statements}.union(*map(statements, spreads))
        return self._admitted(plan.rule, root, found[plan.replaced], matched, replies)

    def _completed(self, plan: Plan, builder: Builder, root: Term, found: dict[Variable, Term]) -> Iterator[Reply]:
        completion, steps = Completion(plan.query, found, builder), self.context.memo.setdefault("steps", {})
        ways = completion.ways()
        if not ways and completion.why_not is not None:
            self._refuse(plan.rule, root, None, completion.why_not, False)
        for names in ways:
            builder.names, builder.found = names, dict(names)
            for reply in self._replies(plan, builder, root):
                for term in reply.computed or ():
                    steps.setdefault(term, 0 if term.id < self.context.program.encoded else steps.get(root, 0) + 1)
                yield reply

    def _replies(self, plan: Plan, builder: Builder, root: Term) -> Iterator[Reply]:
        try:
            yield from self._clauses(plan, builder, root, 0, [])
        except Exhausted as failure:
            self.exhausted[plan.rule] = self.past_limits[plan.rule.name] = str(failure)
            self._refuse(plan.rule, root, None, No(failure.__str__), True)

    def _admitted(
        self, rule: Rule, root: Term, target: Term, matched: set[Term], replies: Iterator[Reply]
    ) -> Iterator[Reply]:
        for reply in replies:
            if reply.computed is None or self.replacements.admit(target, matched):
                yield reply
            else:
                self._refuse(rule, root, None, No(lambda: "its match has already changed in this round"), False)
                yield reply._replace(computed=None)

    def _between(self, start: Term, end: Term, graph: Graph) -> Term:
        between = []
        while isinstance(start, Cons) and graph.find(start) is not end:
            between.append(start.first)
            start = start.rest
        if graph.find(start) is not end:  # the class is known by a `Then`
            rest = list(statements(start))
            between += rest[: len(rest) - sum(1 for _ in statements(end))]
        return self.context.terms.sequence(between)

    def _clauses(self, plan: Plan, builder: Builder, root: Term, start: int, held: list[str]) -> Iterator[Reply]:
        rule, guard = plan.rule, None
        try:
            for position, clause in enumerate(rule.clauses[start:], start):
                guard = clause.name if clause.is_guard else None
                builder.given = builder.matched = dict(builder.names)
                if clause.keyword == "let":
                    builder.names[clause.name] = builder.value(clause.value)
                elif not clause.is_guard:
                    yield from self._choices(plan, builder, root, position, held)
                    return
                elif clause.name in plan.guards:
                    verdict = builder.truth(clause.value)
                    if not verdict:
                        self._refuse(rule, root, guard, builder.refusal(clause.value, verdict), False)
                        yield Reply(held, guard, None)
                        return
                    held = [*held, clause.name]
            guard = None
            if flaw := plan.rule.on_statements and confusion(plan.rule, builder.found, builder.context.graph):
                raise NoAnswer(flaw)
            builder.given = builder.matched = dict(builder.names)
            for target, new in rule.changes:
                old = None if target is None else builder.value(target)
                if new.kind is not Kind.BLOCK:
                    wanted = builder.term(target, old).type if target else root.type
                    builder.seen[new] = builder.as_term(new, builder.value(new), wanted)
                    if plan.is_shaped:
                        builder.seen[new] = conformed(self.context.terms, builder.seen[new], wanted)
                        if builder.seen[new].is_bound and not (old or root).is_bound:
                            raise NoAnswer("the result uses an element or index outside its body")
                    if builder.seen[new].type != wanted:
                        return
                else:
                    builder.replaced = old
                    code = builder.value(new)
                    builder.replaced = None
                    if flaw := "user" in rule.groups and (
                        stray_value(root, code) or first_read(builder.context.effects, code)
                    ):
                        raise NoAnswer(flaw)
            computed = [self._as_sort(node, sort, builder.seen[node]) for node, sort in plan.computed]
            if plan.asks_to_open:
                yield self._linked(rule, builder, root, Reply(held, None, computed))
            else:
                yield Reply(held, None, computed, self._is_one_way(root, *computed) if plan.asks_direction else None)
        except Mismatch:
            return
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            if "user" not in rule.groups:
                raise
            # What a list holds, and what a name stands for, shows only now.
            message = f"rule `{rule.name}` gives a function or statement something that it cannot take ({error})"
            raise InputError(message, rule.position) from error
        except (NoAnswer, Undecided) as failure:
            guard = failure.guard if isinstance(failure, Unmet) else guard
            if isinstance(failure, PastLimit):
                self.past_limits.setdefault(rule.name, str(failure))
            self._refuse(rule, root, guard, No(failure.__str__), isinstance(failure, Undecided))
            yield Reply(held, guard, None)

    def _linked(self, rule: Rule, builder: Builder, root: Term, reply: Reply) -> Reply:
        """The reply for a result with new loops, which other rules may then match."""
        code, parts = builder.seen[rule.result], rule.patterns[0].bare.parts
        assert isinstance(code, Seq)
        is_copy = "copying" in rule.groups
        rename = (lambda term: term) if is_copy else self.chains.renaming(code, builder.first_made).apply
        spreads = [builder.found.get(part.inner.text) for part in parts if part.kind is Kind.SPREAD]
        length = len(parts) + sum([len(list(statements(each))) - 1 for each in spreads if isinstance(each, Seq)])
        old, new = list(islice(statements(root), length)), list(statements(rename(code)))
        is_open = self.chains.open(rule.name, is_copy, flat(builder.found.values()), old, new)
        return reply._replace(computed=list(map(rename, reply.computed or ())), is_open=is_open)

    def _is_one_way(self, old: Term, new: Term) -> bool:
        """A union would leave forms in the class that use a name which is out of scope elsewhere."""
        return old.is_bound or free_names(self.context, old) != free_names(self.context, new)

    def _choices(self, plan: Plan, builder: Builder, root: Term, position: int, held: list[str]) -> Iterator[Reply]:
        clause, names = plan.rule.clauses[position], dict(builder.names)
        choices = builder.listed(clause.value)
        if not choices:
            self._refuse(plan.rule, root, None, No(lambda: f"there is no `{clause.name} {clause.text}`"), False)
        context, is_first = self.context, clause.keyword == "first"
        most_terms = len(context.terms.all) + MOST_WASTED
        most_visited = context.visited + MOST_VISITED + 2 * PER_CHOICE * len(choices)
        for choice in choices:
            if is_first and len(context.terms.all) > most_terms:
                raise PastLimit(f"the failed choices of `{clause.name}` made over {MOST_WASTED:,} terms")
            if is_first and builder.allowance is None and context.visited > most_visited:
                raise PastLimit(f"the failed choices of `{clause.name}` went through over {MOST_VISITED:,} items")
            context.visited += PER_CHOICE
            builder.names = {**names, clause.name: choice}
            replies = list(self._clauses(plan, builder, root, position + 1, held))
            yield from replies
            if is_first and any(reply.computed is not None for reply in replies):
                return

    def _refuse(self, rule: Rule, root: Term, guard: str | None, why: No, undecided: bool) -> None:
        if self.refusals is not None:
            self.refusals.append(Refusal(rule, root, guard, why.evidence(), undecided))

    def _as_sort(self, node: Node, sort: str, result: Result) -> Term:
        terms = self.context.terms
        if sort == "Vals":
            items = result if isinstance(result, tuple) else (result,)
            result = terms.list(items) if all(isinstance(item, Term) for item in items) else None
        elif sort == "Seq" and isinstance(result, Stmt):
            result = terms.sequence([result])
        if not isinstance(result, Term) or result.sort != sort:
            raise InputError("this is not the kind of term that is needed here", node.position)
        return result


def _types(plan: Plan, found: dict[Variable, Term]) -> dict[Node, Type] | None:
    """The type of each node at this match, or None if the match does not have the types that the rule needs."""
    typing = plan.typing
    chosen: dict[TypeVariable, Type] = {}
    for node, column in plan.query.nodes.items():
        variable, type_ = typing.of(node), found[column].type
        if variable is not None and variable not in chosen and not admits(variable.element or variable.family, type_):
            return None
        if variable is not None and chosen.setdefault(variable, type_) != type_:
            return None
    shape = chosen.get(typing.of(plan.rule.patterns[0]) or TypeVariable())
    types = {}
    for node, linked in typing.types.items():
        variable = linked.find()
        if variable not in chosen and variable.element is not None and shape is not None:
            chosen[variable] = with_element(shape, variable.element)
        if variable in chosen:
            types[node] = chosen[variable]
    pairs = [(relation, chosen.get(a.find()), chosen.get(b.find())) for relation, a, b in typing.relations]
    return types if all(a and b and related(relation, a, b) for relation, a, b in pairs) else None
