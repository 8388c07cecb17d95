"""The saturation loop: run the rules, answer their questions, and stop at a budget."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple, TypeVar

from eqopt.egraph.encode.program import Program
from eqopt.egraph.runtime.budget import Budget, Crowded, Stop
from eqopt.egraph.runtime.database import Database, symbol
from eqopt.egraph.runtime.engine import Engine
from eqopt.egraph.runtime.growth import RowLimit, count_nodes
from eqopt.egraph.runtime.questions import Answerer, CompiledRule, Questions
from eqopt.egraph.runtime.snapshot import Graph, Snapshot
from eqopt.egraph.terms import Const, For
from eqopt.frontend.errors import InternalError

VIEW_STEPS = 64
# Each iteration walks the whole e-graph. On a large input, a trickle of matches is not worth that.
PATIENCE = 40_000  # the input's nodes times iterations
SPARSE = 20  # nodes for each match
_Figure = TypeVar("_Figure", int, float)


class Search(NamedTuple):
    program: Program
    answer: Answerer


class Contradiction(InternalError):
    def __init__(self, rules: Sequence[str]) -> None:
        super().__init__(f"rule {' or '.join(rules)} equated two different constants")
        self.rules = rules


@dataclass
class Iteration:
    nodes: int
    classes: int | None
    matches: dict[str, int]
    seconds_by_rule: dict[str, float]
    answer_seconds: float  # guards, solvers and substitution
    seconds: float


@dataclass
class Saturation:
    graph: Graph
    stop: Stop
    iterations: list[Iteration] = field(default_factory=list)


@dataclass
class Watch:
    """Optional views of a run."""

    log: list[str] | None = None  # receives the egglog program
    count_classes: bool = False
    seminaive: bool = True
    tick: Callable[[], None] = lambda: None


def saturate(
    searches: Sequence[Search],
    rules: Sequence[CompiledRule],
    commutative: Iterable[str],
    budget: Budget,
    watch: Watch,
    engines: dict[frozenset[str], Engine],
) -> list[Saturation]:
    """Each program comes out as it would alone, or Crowded is raised. They share their iterations.

    `engines` belongs to one numbering of rules, and keeps what can serve the next round.
    """
    wanted = {rule.needs for rule in rules}
    symbols = [_symbols(search.program) for search in searches]
    is_live = [watch.log is not None or any(map(each.issuperset, wanted)) for each in symbols]
    found: Iterator[Saturation] = iter(())
    if live := list(compress(searches, is_live)):
        present = set[str]().union(*compress(symbols, is_live))
        engine = _engine_for(rules, present, watch, engines)
        with engine.round():
            database = _loaded(engine, [search.program for search in live], rules, commutative)
            database.present |= present
            found = iter(_Run(database, live, rules, budget, watch).run())
    return [next(found) if each else Saturation(Graph(), Stop.SATURATED) for each in is_live]


def _symbols(program: Program) -> set[str]:
    return {*map(symbol, program.terms.all), *[relation for relation, _ in program.seeds]}


def _engine_for(
    rules: Sequence[CompiledRule], present: set[str], watch: Watch, engines: dict[frozenset[str], Engine]
) -> Engine:
    views = frozenset(view for rule in rules for view in rule.views)
    if watch.log is not None or not watch.seminaive:
        engine = Engine(views, watch.log, watch.seminaive)
    else:
        if views in engines and not engines[views].rounds_left:
            engines.pop(views).close()
        if views not in engines:
            engines[views] = Engine(views)
        engine = engines[views]
    for rule in rules:
        if rule.needs <= present:
            engine.declare(rule.source.match)
    return engine


def _loaded(
    engine: Engine, programs: Sequence[Program], rules: Sequence[CompiledRule], commutative: Iterable[str]
) -> Database:
    literals = {text for rule in rules for text in rule.literals}
    database = Database(engine, [(program.terms, program.encoded) for program in programs], literals)
    for member, program in zip(database.members, programs, strict=True):
        member.add(program.bodies.values())
        for relation, terms in program.seeds:
            if relation in engine.views:
                member.add(terms)
                database.insert(relation, tuple(map(member.number, terms)))
    for head in commutative:
        database.insert("Commutative", (head,))
    database.flush()
    return database


class _Run:
    def __init__(
        self,
        database: Database,
        searches: Sequence[Search],
        rules: Sequence[CompiledRule],
        budget: Budget,
        watch: Watch,
    ) -> None:
        self.database = database
        self.budget = budget
        self.watch = watch
        self.waiting = list(rules)
        copies_loops = any(For.kind in rule.makes for rule in rules)
        self.questions = [
            Questions(member, search.answer, search.program, budget, copies_loops)
            for member, search in zip(database.members, searches, strict=True)
        ]
        self.is_shared = len(searches) > 1
        self.budgets = min(search.program.heat.budgets for search in searches)
        self.most_added = budget.nodes * self.budgets
        self.declared: dict[int, CompiledRule] = {}
        self.rows_seen: dict[int, int] = {}
        self.resting: dict[int, int] = {}  # the iteration at which each rule returns
        self.rests: Counter[int] = Counter()
        self.retired = False
        self.first_nodes = count_nodes(database.sizes())
        self.inputs = [len(member.loaded) for member in database.members]  # the nodes of each
        self.row_limit = RowLimit(budget.nodes, self.budgets)
        self.snapshot: Snapshot | None = None  # while the tables are as it shows them

    def run(self) -> list[Saturation]:
        iterations: list[Iteration] = []
        stop = Stop.ITERATIONS
        for number in range(self.budget.iterations):
            start = time.perf_counter()
            self.wake(number)
            if cut_short := self.update_views():
                stop = cut_short
                break
            report = self.database.run("(run rewrites 1)")[0].report
            matches = {int(name): count for name, count in report.num_matches_per_rule.items() if count}
            asking, replies = time.perf_counter(), self.database.replies
            self.snapshot = None if report.updated else self.snapshot
            self.answer_questions()
            answered = time.perf_counter()
            nodes = count_nodes(self.database.sizes())
            self.back_off(number, matches, iterations[-1].nodes if iterations else self.first_nodes, nodes)
            timed = report.search_and_apply_time_per_rule.items()
            times = {int(name): spent.total_seconds() for name, spent in timed if int(name) in self.declared}
            classes = self.classes() if self.watch.count_classes else None
            spent = (answered - asking, time.perf_counter() - start)
            iterations.append(Iteration(nodes, classes, self.by_name(matches), self.by_name(times), *spent))
            self.watch.tick()
            if self.budget.is_late():
                stop = Stop.TIME
            elif not (report.updated or self.resting or self.database.replies > replies):
                stop = Stop.SATURATED
            elif nodes > self.first_nodes + self.most_added:
                stop = Stop.NODES
            elif self.is_a_trickle(number, sum(matches.values()), nodes):
                stop = Stop.ITERATIONS
            else:
                continue
            break
        if self.is_shared and stop not in (Stop.SATURATED, Stop.TIME):
            raise Crowded
        if stop is not Stop.SATURATED:  # the last answers are still to be applied, but nothing more is to be matched
            self.database.run("".join(f"(delete (Active {number}))" for number in self.declared))
        if self.database.run(f"(run views {VIEW_STEPS})")[0].report.updated:
            self.snapshot = None
        graphs = (self.snapshot or Snapshot(self.database)).whole()
        for graph in graphs:
            self.check_constants(graph)
        stops = [self.stop_of(each) if stop is Stop.SATURATED else stop for each in self.questions]
        return [Saturation(graph, each, iterations) for graph, each in zip(graphs, stops, strict=True)]

    def stop_of(self, questions: Questions) -> Stop:
        """Once nothing more happens."""
        if self.retired or questions.overgrown:
            return Stop.NODES
        return Stop.MATCHES if questions.rationed else Stop.SATURATED

    def is_a_trickle(self, iteration: int, matches: int, nodes: int) -> bool:
        if self.budget.iterations > Budget.iterations or iteration < 2:  # a user who asks for more gets them all
            return False
        is_long = (iteration + 1) * max(self.inputs) > PATIENCE * self.budgets
        return is_long and (self.is_shared or 0 < matches * SPARSE < nodes)

    def update_views(self) -> Stop | None:
        """In single steps, since each step of a long pattern can multiply its partial matches."""
        for _ in range(VIEW_STEPS):
            if not self.database.run("(run views 1)")[0].report.updated:
                break
            sizes, self.snapshot = self.database.sizes(), None
            if self.is_shared and not self.row_limit.is_far(sizes, self.declared):
                raise Crowded
            if self.row_limit.is_passed(sizes):
                return Stop.NODES
            for number in self.row_limit.runaways(sizes, self.declared):
                self.retire(number)
            if self.budget.is_late():
                return Stop.TIME
        return None

    def by_name(self, figures: dict[int, _Figure]) -> dict[str, _Figure]:
        named: dict[str, _Figure] = {}
        for number, figure in sorted(figures.items()):
            name = self.declared[number].name
            named[name] = named.get(name, 0) + figure
        return named

    def classes(self) -> int:
        return len({row.output for _, row in Snapshot(self.database).nodes()})

    def wake(self, iteration: int) -> None:
        """Declares the rules that could now match; declaring one costs more than running it on a small program."""
        present = self.database.present
        ready = [rule for rule in self.waiting if rule.needs <= present]
        self.waiting = [rule for rule in self.waiting if not rule.needs <= present]
        returning = [number for number, until in self.resting.items() if until <= iteration]
        for rule in ready:
            self.declared[rule.number] = rule
            self.database.engine.declare(rule.source.match)
            self.snapshot = None
        for number in [rule.number for rule in ready] + returning:
            self.resting.pop(number, None)
            self.database.insert("Active", (number,))
        if ready or returning:
            self.database.flush()

    def back_off(self, iteration: int, matches: dict[int, int], before: int, nodes: int) -> None:
        """No iteration can be cut short, so a rule retires if at this growth its next would break the budget."""
        # In a shared e-graph all matches and all growth might be the smallest member's.
        growth = (nodes - before) / (min(self.inputs) if self.is_shared else before)
        most = max(self.budget.backoff, min(self.inputs)) if self.budget.backoff else math.inf
        for number, count in matches.items():
            self.database.present |= self.declared[number].makes
            if self.is_shared and (count * growth > self.most_added or count > most):
                raise Crowded
            if count * growth > self.most_added:
                self.retire(number)
            elif count > most * (1 << self.rests[number]):
                self.rests[number] += 1
                self.resting[number] = iteration + 1 + (1 << self.rests[number])
                self.database.run(f"(delete (Active {number}))")

    def retire(self, number: int) -> None:
        self.retired = True
        self.resting.pop(number, None)
        self.database.run(f"(delete (Active {number}))")

    def answer_questions(self) -> None:
        database, sizes = self.database, self.database.sizes()
        rows = {number: sizes[name] for number in sorted(self.declared) if (name := f"Match{number}") in sizes}
        seen, self.rows_seen = self.rows_seen, rows
        # One member may gain as many rows as another loses.
        changed = [k for k, count in rows.items() if count != seen.get(k, 0) or (self.is_shared and count)]
        if not changed or (self.snapshot and rows == seen):
            return
        self.snapshot = snapshot = Snapshot(database)
        matches = [(self.declared[number], snapshot.rows(f"Match{number}")) for number in changed]
        for index, (questions, reading) in enumerate(zip(self.questions, snapshot.readings, strict=True)):
            questions.put([(rule, by_member[index]) for rule, by_member in matches], reading)
        if database.rows:
            self.snapshot = None
        database.flush()

    def check_constants(self, graph: Graph) -> None:
        for class_, forms in graph.forms.items():
            if isinstance(class_, Const) and sum(isinstance(form, Const) for form in forms) > 1:
                names = sorted({self.declared[rule].name for made, rule in graph.equated if made is class_})
                raise Contradiction(names)
