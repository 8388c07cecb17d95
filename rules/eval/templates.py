"""The statements of a rule's result, for one match: fresh names, substitution and copies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Self, cast

from eqopt.egraph.terms import (
    UNIT,
    BasicBlock,
    Do,
    For,
    If,
    Let,
    MemoryAccess,
    Name,
    Origin,
    Seq,
    Stmt,
    Term,
    Values,
    defined,
    loops,
    nested,
    source_of,
    statements,
)
from eqopt.egraph.terms.substitute import Substitution, with_induction
from eqopt.frontend.errors import InputError, shorten
from eqopt.frontend.interfaces import BRANCH, RETURN
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, MemRefType
from eqopt.rules.eval.evaluate import Evaluator, Mismatch
from eqopt.rules.language.syntax import Definition, Kind, Node
from eqopt.rules.primitives import NoAnswer, Result
from eqopt.rules.primitives.code import top_level
from eqopt.rules.primitives.registry import PastLimit

MOST_COPIES = 1024
Built = tuple[list[Term], tuple[Term, ...]]  # statements, and the values that they yield


class Builder(Evaluator):
    """A binder that the match or a clause bound keeps its name; any other gets a fresh one."""

    found: dict[str, Result]  # what the match bound
    matched: dict[str, Result]  # what the match and the clauses bound, even inside a definition
    exported: frozenset[str]  # the rule's names for results that later code may use
    kept: frozenset[Term]  # those results
    marks: frozenset[str]  # for the loops that the rule makes
    first_made: int  # the number of the first term that was made at this match
    facts: tuple[Term, ...] = ()
    replaced: Term | None = None  # the statement that is being changed in place
    copies = 1  # that the `repeat`s and `lockstep`s around this statement make of it

    def inside(self, definition: Definition) -> Self:
        inner = super().inside(definition)
        inner.exported, inner.replaced = frozenset(), None
        return inner

    def code(self, node: Node) -> Term:
        return self.body(node, None)[0]

    def body(self, block: Node, yields: Node | None) -> tuple[Term, Values]:
        outer, self.names = self.names, dict(self.names)
        found, values = self.statements(block.parts, yields)
        self.names = outer
        self.seen[block] = sequence = self.terms.sequence(found)
        if self.allowance:
            self.allowance.spend_on(sequence)
        if yields is not None:
            self.seen[yields] = values
        return sequence, values

    def statements(self, parts: Sequence[Node], yields: Node | None) -> Built:
        found: list[Term] = []
        pending: dict[Term, Term] = {}
        for position, part in enumerate(parts):
            if pending and part.kind is not Kind.LET:
                rest, values = self.substituted(self.statements(parts[position:], yields), pending)
                return found + rest, values
            if part.kind is Kind.LET:
                values = self.value(part.values)
                if pending:
                    values = self.applied(Substitution(self.terms, pending), values)
                found += self.bind(part.results, values, pending)
            elif part.kind in (Kind.REPEAT, Kind.LOCKSTEP):
                copies, values = self.repeat(part) if part.kind is Kind.REPEAT else self.lockstep(part)
                found += copies + self.bind(part.results, values, pending)
            elif part.kind in (Kind.SPREAD, Kind.BLOCK):
                found += top_level(self.argument(part.inner if part.kind is Kind.SPREAD else part, "code"))
            else:
                self.seen[part] = statement = self.statement(part)
                found.append(statement)
        return found, self.substituted(([], self.values(yields)), pending)[1]

    def values(self, node: Node | None) -> tuple[Term, ...]:
        return tuple([self.as_term(node, each, None) for each in self.listed(node)]) if node else ()

    def applied(self, substitution: Substitution, result: Result) -> Result:
        if isinstance(result, tuple):
            return tuple([self.applied(substitution, each) for each in result])
        return substitution.apply(result) if isinstance(result, Term) else result

    def bind(self, binder: Node, values: Result, pending: dict[Term, Term]) -> list[Term]:
        """`let`: names what is new, defines what later code may use, and substitutes for any other name."""
        if binder.kind is Kind.LIST:
            return []
        if binder.text not in self.given:
            self.names[binder.text] = values
            return []
        names = self.binder(binder, None)
        values = values if isinstance(values, tuple) else (values,)
        if len(names) != len(values):
            raise Mismatch
        pairs = {name: self.as_term(binder, value, name.type) for name, value in zip(names, values, strict=True)}
        if any(name.type != value.type for name, value in pairs.items()):
            raise Mismatch
        if binder.text in self.exported:
            return [self.terms.new(Let, results=pairs, values=pairs.values())] if pairs else []
        pending.update(pairs)
        for name in (name for name, value in pairs.items() if name is value):
            del pending[name]
        return []

    def substituted(self, built: Built, values: dict[Term, Term], copy: bool = False) -> Built:
        """What the statements define is renamed too: what is known of a name may not hold of its copy."""
        if not values and not copy:
            return built
        sequence = self.terms.sequence(built[0])
        if self.allowance:
            self.allowance.spend_on(sequence)
        renamed = defined(sequence) - (set() if copy else self.kept)
        substitution = Substitution(self.terms, values, renamed, self.facts)
        if not copy and "copying" not in self.marks:
            self.terms.open_inductions.update(
                [substitution.done[name] for name in renamed & self.terms.open_inductions]
            )
        return list(statements(substitution.apply(sequence))), self.applied(substitution, built[1])

    def binder(self, node: Node, like: Iterable[Term] | None, weight: float = 1.0) -> tuple[Term, ...]:
        """The names for a binder: those that it already stands for, or fresh ones like the given values."""
        if node.kind is Kind.LIST:
            return ()
        if node.text in self.given or like is None:
            names = _names(self.given[node.text])
            if not all(isinstance(name, Name) for name in names):
                raise InputError(f"`{node.text}` must stand for names that a statement binds", node.position)
            self.seen[node] = self.given[node.text]
            return names
        self.seen[node] = self.names[node.text] = tuple([self.terms.name(v.type, Origin(), weight) for v in like])
        return _names(self.names[node.text])

    def statement(self, node: Node) -> Term:
        if node.kind is Kind.BASIC_BLOCK:
            label, parameters = self.term(node, self.value(node.label)), self.values(node.parameters)
            return self.terms.new(BasicBlock, label=label, parameters=parameters, body=self.code(node.body))
        return {Kind.FOR: self.loop, Kind.IF: self.branch}.get(node.kind, self.effect)(node)

    def branch(self, node: Node) -> Term:
        terms, condition = self.terms, self.as_term(node, self.value(node.condition), I1)
        then, then_yields = self.body(node.then, node.then_yields)
        if any(part.kind is Kind.FOR for part in node.then.parts):
            then = terms.sequence([self.tested(each, condition) for each in statements(then)])
        otherwise, else_yields = self.body(node.otherwise, node.else_yields)
        if then is otherwise and not then_yields:  # it may be the very sequence that the `if` is to replace
            then = otherwise = terms.sequence(self.substituted((list(statements(then)), ()), {}, copy=True)[0])
        results = self.binder(node.results, then_yields)
        _same_types([condition], [terms.constant((0,), I1)])
        _same_types(then_yields, else_yields, results)
        tag = next((each.tag for each in self.matched.values() if isinstance(each, If)), terms.untagged)
        return terms.new(
            If, tag=tag, condition=condition, then=then, then_yields=then_yields,
            otherwise=otherwise, else_yields=else_yields, results=results,
        )  # fmt: skip

    def tested(self, statement: Term, condition: Term) -> Term:
        """A loop directly under a test of its upper bound keeps that fact, from which rules learn that it runs."""
        if not isinstance(statement, For) or statement.range.upper not in condition.kids:
            return statement
        terms, range_ = self.terms, statement.range
        upper = terms.within(terms.list([terms.op("fact.true", UNIT, condition)]), range_.upper)
        return terms.replace(statement, range=terms.replace(range_, upper=upper))

    def effect(self, node: Node) -> Term:
        terms, operands = self.terms, self.values(node.operands)
        results: tuple[Term, ...] = ()
        source = None
        if node.text in ("load", "store"):
            first = int(node.text == "store")
            type_ = operands[first].type if len(operands) > first else None
            rank = len(operands) - first - 1
            if not isinstance(type_, MemRefType) or type_.shape is None or len(type_.shape) != rank:
                raise Mismatch
            model = self.first_access()
            source = Op(f"{model.name.partition('.')[0] if model else 'memref'}.{node.text}")
            source.position = model.position if model else None
            for binder in node.results.parts:
                results = self.binder(binder, [terms.name(type_.element, Origin())])
                self.names[binder.text] = results[0]
        tag = terms.name(UNIT, Origin(source)) if source else terms.untagged
        return self.as_replaced(
            terms.new(Do, node.text, tag=tag, operands=operands, regions=terms.nil, results=results)
        )

    def as_replaced(self, statement: Do) -> Term:
        """A copy, dealloc or access of one element that replaces its like keeps its attributes and location."""
        old = self.replaced
        if not isinstance(old, Do) or old.head != statement.head or old.head in BRANCH or old.head in RETURN:
            return statement
        if isinstance(old, MemoryAccess):
            (ours,), (theirs,) = (self.context.effects.of(each).accesses for each in (statement, old))
            if ours.subscripts is None or (ours.memref, ours.subscripts) != (theirs.memref, theirs.subscripts):
                return statement
        return self.terms.replace(statement, tag=old.tag)

    def first_access(self) -> Op | None:
        """The first load or store in the match. New ones take their dialect from it."""
        code = (each for each in self.matched.values() if isinstance(each, Stmt | Seq))
        return next(
            (source_of(found) for each in code for found in nested(each) if isinstance(found, MemoryAccess)), None
        )

    def loop(self, node: Node) -> Term:
        terms = self.terms
        range_, inits = self.argument(node.range, "range"), self.values(node.inits)
        outer, facts = self.names, self.facts
        self.names = dict(outer)
        if node.induction.text in self.given:
            (induction,) = self.binder(node.induction, None)
            if "user" in self.marks and (known := induction.origin.interval):  # it may get values that it did not have
                now = loops.induction_interval(range_)
                induction.origin.interval = now and (min(known[0], now[0]), max(known[1], now[1]))
        else:
            old = [each for each in self.matched.values() if isinstance(each, Term) and each in terms.open_inductions]
            origin = old[0].origin if old else Origin()
            origin = replace(origin, interval=loops.induction_interval(range_), made_by=origin.made_by | self.marks)
            induction = terms.name(range_.lower.type, origin, max([each.weight for each in old], default=1.0))
            self.seen[node.induction] = self.names[node.induction.text] = induction
            self.facts = (*facts, terms.op("fact.in", UNIT, induction, range_))
        carried = self.binder(node.carried, inits, induction.weight)
        body, yields = self.body(node.body, node.yields)
        self.names, self.facts = outer, facts
        results = self.binder(node.results, inits, range_.weight)
        _same_types([induction], [range_.lower])
        _same_types(inits, carried, yields, results)
        return terms.new(
            For,
            induction=induction,
            range=range_,
            carried=carried,
            inits=inits,
            body=body,
            yields=yields,
            results=results,
        )

    def copy(self, node: Node, number: int, carried: tuple[Term, ...]) -> Built:
        outer, pending = self.names, dict[Term, Term]()
        self.names = {**outer, node.induction.text: number}
        self.bind(node.carried, carried, pending)
        built = self.substituted(self.statements(node.body.parts, node.yields), pending, copy=True)
        self.names = outer
        return built

    @contextmanager
    def numbered(self, node: Node) -> Iterator[range]:
        """The numbers of the copies to make. Nested counts multiply."""
        outer, count = self.copies, self.argument(node.range, "count")
        if count < 0:
            raise NoAnswer(f"there cannot be {count} copies")
        if (total := max(count, outer * count)) > MOST_COPIES:
            raise PastLimit(f"{shorten(total)} copies are too many; the limit is {MOST_COPIES:,}")
        self.copies *= count
        try:
            yield range(count)
        finally:
            self.copies = outer

    def repeat(self, node: Node) -> Built:
        """Copies one after another, each starting from what the last one yields."""
        found, values = [], self.values(node.inits)
        with self.numbered(node) as numbers:
            for number in numbers:
                more, values = self.copy(node, number, values)
                found += more
        return found, values

    def lockstep(self, node: Node) -> Built:
        """Copies that advance together and share their loops. It yields what all of them yield."""
        with self.numbered(node) as numbers:
            copies = [self.copy(node, number, ()) for number in numbers]
        bodies = [self.terms.sequence(found) for found, _ in copies]
        return self.interleaved(bodies), tuple(value for _, values in copies for value in values)

    def interleaved(self, bodies: Sequence[Term]) -> list[Term]:
        terms, found = self.terms, []
        for group in zip(*[loops.segments(body) for body in bodies], strict=True):
            copies = [statement for segment in group for statement in segment]
            if not isinstance(first := copies[0], For):
                found += copies
                continue
            fused = [cast(For, with_induction(terms, copy, first.induction)) for copy in copies]
            lists = {
                name: [value for loop in fused for value in getattr(loop, name)]
                for name, field in For.fields.items()
                if field.sort == "Vals"
            }
            found.append(
                terms.replace(first, body=terms.sequence(self.interleaved([loop.body for loop in fused])), **lists)
            )
        return found


def _names(bound: Result) -> tuple[Term, ...]:
    return bound if isinstance(bound, tuple) else (bound,)


def _same_types(first: Sequence[Term], *others: Sequence[Term]) -> None:
    if any([value.type for value in other] != [value.type for value in first] for other in others):
        raise Mismatch
