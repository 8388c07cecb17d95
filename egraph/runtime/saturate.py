"""The saturation loop: run the rules, answer their questions, and stop at a budget."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol, TypeVar

from eqopt.egraph.encode.program import Program
from eqopt.egraph.runtime.database import Database
from eqopt.egraph.runtime.engine import Engine
from eqopt.egraph.runtime.growth import RowLimit, count_nodes
from eqopt.egraph.runtime.snapshot import Graph, Snapshot
from eqopt.egraph.terms import Const, For, In, Term
from eqopt.frontend.errors import InternalError

VIEW_STEPS = 64
# Each iteration walks the whole e-graph. On a large input, a trickle of matches is not worth that.
PATIENCE = 40_000  # the input's nodes times iterations
SPARSE = 20  # nodes for each match
# Beside loop rules, a rule that leans on context only shows what a new loop would gain, and each copy asks anew.
LOOK_AHEAD = 32  # questions
_Figure = TypeVar("_Figure", int, float)


@dataclass(frozen=True)
class Budget:
    """Limits on one round. All but `seconds` give the same result on every run."""

    nodes: int = 50_000  # that rules may add
    iterations: int = 16
    loop_matches: int = 200  # of each rule that rebuilds loops; each one copies or analyses a body
    backoff: int = 2_000  # a rule that matches this often in an iteration, and more than once per node, rests
    seconds: float | None = None


class Contradiction(InternalError):
    def __init__(self, rules: Sequence[str]) -> None:
        super().__init__(f"rule {' or '.join(rules)} equated two different constants")
        self.rules = rules


class Stop(StrEnum):
    SATURATED = "saturated"
    NODES = "node budget"
    ITERATIONS = "iteration budget"
    MATCHES = "match budget"
    TIME = "time budget"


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
    program: Program,
    rules: Sequence[CompiledRule],
    answer: Answerer,
    commutative: Iterable[str],
    budget: Budget,
    watch: Watch,
    engines: dict[frozenset[str], Engine],
) -> Saturation:
    """`engines` belongs to one numbering of rules, and keeps what can serve the next round."""
    present = {_symbol(term) for term in program.terms.all}
    present.update(relation for relation, _ in program.seeds)
    if not any(rule.needs <= present for rule in rules) and watch.log is None:
        return Saturation(Graph(), Stop.SATURATED)
    views = frozenset(view for rule in rules for view in rule.views)
    literals = {text for rule in rules for text in rule.literals}
    if watch.log is not None or not watch.seminaive:
        engine = Engine(views, watch.log, watch.seminaive)
    else:
        engine = engines[views] = engines.get(views) or Engine(views)
    for rule in rules:
        if rule.needs <= present:
            engine.declare(rule.source.match)
    with engine.round():
        database = Database(engine, program.terms, literals)
        database.add(program.bodies.values())
        for relation, terms in program.seeds:
            if relation in views:
                database.add(terms)
                database.insert(relation, [term.id for term in terms])
        database.insert("Encoded", (program.encoded,))
        for head in commutative:
            database.insert("Commutative", (head,))
        database.flush()
        return _Run(database, rules, answer, budget, watch, present).run()


def _symbol(term: Term) -> str:
    """As in a rule's `needs`."""
    return term.head if "head" in term.columns else term.kind


class _Run:
    def __init__(
        self,
        database: Database,
        rules: Sequence[CompiledRule],
        answer: Answerer,
        budget: Budget,
        watch: Watch,
        present: set[str],
    ) -> None:
        self.database = database
        self.answer = answer
        self.budget = budget
        self.watch = watch
        self.present = present
        self.waiting = list(rules)
        self.copies_loops = any(For.kind in rule.makes for rule in rules)
        self.declared: dict[int, CompiledRule] = {}
        self.asked: set[tuple[int, tuple[Term, ...]]] = set()
        self.rows_seen: dict[int, int] = {}
        self.answered: Counter[int] = Counter()
        self.resting: dict[int, int] = {}  # the iteration at which each rule returns
        self.rests: Counter[int] = Counter()
        self.replies = 0
        self.rationed = False
        self.retired = False
        self.first_nodes = count_nodes(database.sizes())
        self.row_limit = RowLimit(max(budget.nodes, Budget.nodes))
        # Answers also make terms that are never loaded.
        self.most_made = len(database.terms.all) + self.row_limit.most(database.sizes())
        self.deadline = None if budget.seconds is None else time.monotonic() + budget.seconds

    def run(self) -> Saturation:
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
            asking = time.perf_counter()
            self.answer_questions()
            answered = time.perf_counter()
            nodes = count_nodes(self.database.sizes())
            self.back_off(number, matches, nodes / (iterations[-1].nodes if iterations else self.first_nodes) - 1)
            timed = report.search_and_apply_time_per_rule.items()
            times = {int(name): spent.total_seconds() for name, spent in timed if int(name) in self.declared}
            classes = self.classes() if self.watch.count_classes else None
            spent = (answered - asking, time.perf_counter() - start)
            iterations.append(Iteration(nodes, classes, self.by_name(matches), self.by_name(times), *spent))
            self.watch.tick()
            if not report.updated and not self.resting:
                stop = Stop.NODES if self.retired else Stop.MATCHES if self.rationed else Stop.SATURATED
            elif nodes > self.first_nodes + self.budget.nodes:
                stop = Stop.NODES
            elif self.out_of_time():
                stop = Stop.TIME
            elif (
                self.budget.iterations <= Budget.iterations  # a user who asks for more gets them all
                and (number + 1) * self.first_nodes > PATIENCE
                and 0 < sum(matches.values()) * SPARSE < nodes
                and number >= 2
            ):
                stop = Stop.ITERATIONS
            else:
                continue
            break
        if stop is not Stop.SATURATED:  # the last answers are still to be applied, but nothing more is to be matched
            self.database.run("".join(f"(delete (Active {number}))" for number in self.declared))
        self.database.run(f"(run views {VIEW_STEPS})")
        graph = Snapshot(self.database).whole()
        self.check_constants(graph)
        return Saturation(graph, stop, iterations)

    def update_views(self) -> Stop | None:
        """In single steps, since each step of a long pattern can multiply its partial matches."""
        for _ in range(VIEW_STEPS):
            if not self.database.run("(run views 1)")[0].report.updated:
                break
            sizes = self.database.sizes()
            if self.row_limit.is_passed(sizes):
                return Stop.NODES
            for number in self.row_limit.runaways(sizes, self.declared):
                self.retire(number)
            if self.out_of_time():
                return Stop.TIME
        return None

    def out_of_time(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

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
        ready = [rule for rule in self.waiting if rule.needs <= self.present]
        self.waiting = [rule for rule in self.waiting if not rule.needs <= self.present]
        returning = [number for number, until in self.resting.items() if until <= iteration]
        for rule in ready:
            self.declared[rule.number] = rule
            self.database.engine.declare(rule.source.match)
        for number in [rule.number for rule in ready] + returning:
            self.resting.pop(number, None)
            self.database.insert("Active", (number,))
        if ready or returning:
            self.database.flush()

    def back_off(self, iteration: int, matches: dict[int, int], growth: float) -> None:
        """No iteration can be cut short, so a rule retires if at this growth its next would break the budget."""
        for number, count in matches.items():
            self.present |= self.declared[number].makes
            if count * growth > self.budget.nodes:
                self.retire(number)
            elif self.budget.backoff and count > max(self.budget.backoff, self.first_nodes) << self.rests[number]:
                self.rests[number] += 1
                self.resting[number] = iteration + 1 + (1 << self.rests[number])
                self.database.run(f"(delete (Active {number}))")

    def retire(self, number: int) -> None:
        self.retired = True
        self.resting.pop(number, None)
        self.database.run(f"(delete (Active {number}))")

    def answer_questions(self) -> None:
        database, sizes = self.database, self.database.sizes()
        rows = {number: sizes[name] for number in self.declared if (name := f"Match{number}") in sizes}
        changed = [number for number, count in rows.items() if count != self.rows_seen.get(number, 0)]
        self.rows_seen = rows
        if not changed:
            return
        snapshot = Snapshot(database)
        most_terms = len(database.loaded) + self.budget.nodes
        for number in changed:
            rule = self.declared[number]
            start = rule.source.unasked
            found = [(snapshot.term(row[0]), row[start:]) for row in snapshot.rows(f"Match{number}")]
            # Oldest first, so that a budget cuts off the same matches on every run.
            for root, classes in sorted(found, key=lambda match: match[0].id):
                variables = tuple([snapshot.term(class_) for class_ in classes])
                if (number, variables) in self.asked:
                    continue
                if In.kind in rule.needs and self.copies_loops and self.answered[number] >= LOOK_AHEAD:
                    break
                if rule.capped and self.answered[number] >= self.budget.loop_matches:
                    self.rationed = True
                    break
                if len(database.terms.all) > self.most_made:
                    self.retired = True
                    break
                if len(database.loaded) > most_terms or self.out_of_time():
                    break
                self.asked.add((number, variables))
                self.answered[number] += 1
                for reply in self.answer(number, root, variables, snapshot.graph):
                    self.record(rule, variables, reply)
        database.flush()

    def record(self, rule: CompiledRule, variables: Sequence[Term], reply: Reply) -> None:
        database = self.database
        self.replies += 1
        for guard in reply.held:
            database.insert("Holds", (self.replies, guard))
        if reply.stopped is not None:
            database.insert("Stopped", (self.replies, reply.stopped))
        if reply.computed is not None:
            database.engine.declare(rule.source.reply or "")
            terms = (*variables, *reply.computed)
            database.add(terms)
            flags = [int(flag) for flag in (reply.one_way, reply.is_open) if flag is not None]
            database.insert(f"Reply{rule.number}", (self.replies, *[term.id for term in terms], *flags))
            self.present.update(map(_symbol, reply.computed))

    def check_constants(self, graph: Graph) -> None:
        for class_, forms in graph.forms.items():
            if isinstance(class_, Const) and sum(isinstance(form, Const) for form in forms) > 1:
                names = sorted({self.declared[rule].name for made, rule in graph.equated if made is class_})
                raise Contradiction(names)
