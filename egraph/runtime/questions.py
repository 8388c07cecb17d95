"""The questions that rules put about their matches in one program, and the rows that answer them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, NamedTuple, Protocol

from eqopt.egraph.encode.program import Program
from eqopt.egraph.runtime.budget import Budget
from eqopt.egraph.runtime.database import Member
from eqopt.egraph.runtime.growth import RowLimit
from eqopt.egraph.runtime.snapshot import Graph, Reading
from eqopt.egraph.terms import In, Term, Values
from eqopt.frontend.ir.ops import Op

# Beside loop rules, a rule that leans on context only shows what a new loop would gain, and each copy asks anew.
LOOK_AHEAD = 32  # questions
EFFORT_PER_MATCH = 100  # a match that takes more counts as several


class Reply(NamedTuple):
    """The answer to one match: the guards that held, then either the one that did not or the computed terms."""

    held: Sequence[str]
    stopped: str | None
    computed: Sequence[Term] | None
    one_way: bool | None = None  # for a rule of which this shows only at the match
    is_open: bool | None = None  # of a result with new loops: whether patterns may see it


class Source(NamedTuple):
    """A rule in egglog. With questions, `match` fills the relation Match<n>, and `reply` finishes the rule."""

    match: str
    reply: str | None
    unasked: int  # leading columns of Match<n> on which the answer does not depend


class CompiledRule(Protocol):
    number: int
    name: str
    needs: frozenset[str]  # heads and kinds without which it cannot match
    makes: frozenset[str]
    views: frozenset[str]
    literals: frozenset[str]
    capped: bool  # by Budget.loop_matches

    @property
    def source(self) -> Source: ...


Answerer = Callable[[int, Term, Sequence[Term], Graph], Iterable[Reply]]


class Questions:
    def __init__(self, member: Member, answer: Answerer, program: Program, budget: Budget, copies_loops: bool) -> None:
        self.member = member
        self.answer = answer
        self.program, self.heat = program, program.heat
        self.budget = budget
        self.copies_loops = copies_loops
        self.asked: set[tuple[int, tuple[Term, ...]]] = set()
        self.rows_seen: Counter[int] = Counter()
        self.answered: Counter[tuple[int, Op | None]] = Counter()  # by rule and hot nest
        self.rationed = False  # a rule had more matches than it may
        self.overgrown = False
        # Answers also make terms that are never loaded.
        self.most_made = len(member.terms.all) + RowLimit(budget.nodes, self.heat.budgets).most(len(member.loaded))

    def put(self, matches: Sequence[tuple[CompiledRule, Sequence[list[Any]]]], reading: Reading) -> None:
        """Answers the new ones among the rows of each rule's Match<n>."""
        most_loaded = len(self.member.loaded) + self.budget.nodes * self.heat.budgets
        for rule, rows in matches:
            if len(rows) != self.rows_seen[rule.number]:
                self.rows_seen[rule.number] = len(rows)
                self._put(rule, rows, reading, most_loaded)

    def _put(self, rule: CompiledRule, rows: Sequence[list[Any]], reading: Reading, most_loaded: int) -> None:
        number, member, looks_ahead = rule.number, self.member, self.copies_loops and In.kind in rule.needs
        for root, variables in self._new(rule, rows, reading):
            nest, count = self.heat.charge(root) if rule.capped else (None, 1)
            if looks_ahead and self.answered[number, nest] >= LOOK_AHEAD * self.heat.budgets:
                break
            if rule.capped and self.answered[number, nest] >= self.budget.loop_matches:
                self.rationed = True
                if self.heat.hot_nests:  # another may have matches left
                    continue
                break
            if len(member.terms.all) > self.most_made:
                self.overgrown = True
                break
            if len(member.loaded) > most_loaded or self.budget.is_late():
                break
            self.asked.add((number, variables))
            effort = self.program.effort
            for reply in self.answer(number, root, variables, reading.graph):
                self._record(rule, variables, reply)
            spent = (self.program.effort - effort) // EFFORT_PER_MATCH
            self.answered[number, nest] += max(count, spent) if rule.capped else 1

    def _new(self, rule: CompiledRule, rows: Sequence[list[Any]], reading: Reading) -> Iterator[tuple[Term, Values]]:
        """Oldest first, so that neither a budget nor a tie depends on the order of egglog's rows."""
        start, term, by_root = rule.source.unasked, reading.term, defaultdict(list)
        for row in rows:
            by_root[term(row[0])].append(row)
        roots = sorted(by_root, key=attrgetter("id"))
        if rule.capped and len(rows) > self.budget.loop_matches:
            roots.sort(key=self.heat.runs_around, reverse=True)
        for root in roots:
            found = [tuple(map(term, row[start:])) for row in by_root[root]]
            if len(found) > 1:
                found.sort(key=lambda variables: [each.id for each in variables])
            for variables in found:
                if (rule.number, variables) not in self.asked:
                    yield root, variables

    def _record(self, rule: CompiledRule, variables: Sequence[Term], reply: Reply) -> None:
        member, database = self.member, self.member.database
        database.replies += 1
        # No rule reads a refusal, so only a log needs its rows.
        if reply.computed is not None or database.engine.log is not None:
            for guard in reply.held:
                database.insert("Holds", (database.replies, guard))
            if reply.stopped is not None:
                database.insert("Stopped", (database.replies, reply.stopped))
        if reply.computed is not None:
            database.engine.declare(rule.source.reply or "")
            terms = (*variables, *reply.computed)
            member.add(terms)
            flags = [int(flag) for flag in (reply.one_way, reply.is_open) if flag is not None]
            database.insert(f"Reply{rule.number}", (database.replies, *map(member.number, terms), *flags))
