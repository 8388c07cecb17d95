"""Follows each loop nest of a module through the rounds. Statements keep their places, and so tell whose they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from eqopt.egraph.encode.encoder import Needs, encode
from eqopt.egraph.encode.storage import Callees, symbol
from eqopt.egraph.terms import BasicBlock, BlockList, Seq, Term, Val, nested, source_of, statements
from eqopt.explain.choices import Choices, Code, Rival, is_loop
from eqopt.explain.listing import listing
from eqopt.explain.summary import Nest, RunnerUp, Step
from eqopt.explain.survey import Survey
from eqopt.extract.costs.prices import Prices
from eqopt.frontend.errors import Position
from eqopt.frontend.interfaces import LOOP
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.semantics.functions import bodies, tables
from eqopt.pipeline import Optimizer, deep_terms

MOST_RUNNERS_UP = 3
SMALL = 0.1  # of a nest's cost; the forms of a smaller part are of little interest
Owners = frozenset[Position]  # nests of the input, by the place of their outermost loop


class _Event(NamedTuple):
    owners: Owners
    what: Step | RunnerUp


class Nests:
    def __init__(self, module: Op, optimizer: Optimizer) -> None:
        """`module` is the one that the rounds will change."""
        self.module = module
        self.optimizer = optimizer
        self.owner: dict[Position | None, Position] = {}
        for loop in module.walk():
            if loop.name in LOOP and loop.position and loop.position not in self.owner:
                self.owner.update({op.position: loop.position for op in loop.walk() if op.position})
        self.before: dict[Op, dict[Position, float]] = defaultdict(dict)
        for function, prices, code in self._encoded():
            for statement in code:
                self.before[function][min(self._owners([statement]), key=_line)] = _cost(prices, [statement])
        # By the terminator of the body to which they led: a function may go back to an earlier body.
        self.events: dict[Op | None, tuple[_Event, ...]] = {}

    def _encoded(self) -> Iterator[tuple[Op, Prices, Code]]:
        """Each function as it is now, with its outermost statements that come from nests."""
        for table in tables(self.module) if self.owner else ():
            callees = Callees(table.op)
            for function in bodies(table.op):
                program = self.optimizer.empty_program(callees)
                encode(program, function, Needs())
                yield function, self.optimizer.cost_model(program), list(self._outermost(program.bodies[function]))

    def _outermost(self, statement: Term) -> Iterator[Term]:
        place = _place(statement)
        if isinstance(statement, BasicBlock | BlockList) or (place and place not in self.owner):
            for inner in (each for kid in statement.kids if isinstance(kid, Seq) for each in statements(kid)):
                yield from self._outermost(inner)
        elif self._owners([statement]):
            yield statement

    def _owners(self, code: Iterable[Term]) -> Owners:
        places = {_place(each) for statement in code for each in nested(statement)}
        return frozenset(self.owner[place] for place in places if place in self.owner)

    def round(self, survey: Survey, number: int) -> None:
        for function, body in survey.program.bodies.items() if self.owner else ():
            assert isinstance(body, BlockList)
            entry = next(statements(body.blocks))
            assert isinstance(entry, BasicBlock)
            last = list(statements(entry.body))[-1:]
            old, new = source_of(last[0]) if last else None, _terminator(function)
            choices = Choices(survey, body)
            steps = self._steps(choices, body, number) if new is not old else ()
            self.events[new] = (*self.events.get(old, ()), *steps, *self._runners_up(choices, number))

    def replace(self, old: Sequence[Op], new: Sequence[Op]) -> None:
        """The last piece of a function keeps its terminator, and so its past."""
        self.events[_terminator(new[-1])] = tuple(
            event for function in (old[-1], *old[:-1]) for event in self.events.get(_terminator(function), ())
        )

    def _steps(self, choices: Choices, body: Term, number: int) -> Iterator[_Event]:
        survey = choices.survey
        stage = survey.round.stage.name
        for rule, old in choices.taken():
            if owners := self._owners(old):
                step = Step(survey.rules[rule].name, _first_place(old), number, stage, any(map(is_loop, old)))
                yield _Event(owners, step)
        for rule, at in survey.selection.decisions(body):
            if isinstance(at, Val) and (place := survey.place(at)) in self.owner:
                yield _Event(frozenset([self.owner[place]]), Step(survey.rules[rule].name, place, number, stage, False))

    def _runners_up(self, choices: Choices, number: int) -> Iterator[_Event]:
        by_nest: dict[Term, list[Rival]] = defaultdict(list)
        for rival in choices.rivals():
            if rival.kept_cost > 0:
                by_nest[rival.kept[0]].append(rival)
        for rivals in by_nest.values():
            for rival in sorted(rivals, key=lambda each: each.cost / each.kept_cost)[:MOST_RUNNERS_UP]:
                rule, place = choices.survey.rules[rival.rewrite.rule].name, _first_place(rival.rewrite.old)
                if owners := self._owners(rival.rewrite.old):
                    code = listing(choices.terms, rival.code)
                    yield _Event(owners, RunnerUp(rule, place, number, rival.cost, rival.kept_cost, code))

    def summaries(self) -> list[Nest]:
        """Once the rounds are over. Nests that a rule joined share one."""
        with deep_terms():
            return list(self._summaries())

    def _summaries(self) -> Iterator[Nest]:
        for function, prices, code in self._encoded():
            events, before = self.events.get(_terminator(function), ()), self.before[function]
            parts = [(self._owners([statement]), statement) for statement in code]
            joins = [owners for owners, what in events if isinstance(what, Step) and what.on_loops]
            for group in _joined([*[frozenset([each]) for each in before], *[owners for owners, _ in parts], *joins]):
                ours = [what for owners, what in events if min(owners, key=_line) in group]
                left = [statement for owners, statement in parts if owners <= group]
                has_loop = any(is_loop(each) for statement in left for each in nested(statement))
                steps, places = [each for each in ours if isinstance(each, Step)], sorted(group, key=_line)
                cost = _cost(prices, left) if has_loop else None
                yield Nest(
                    function=symbol(function, "sym_name"),
                    places=places,
                    cost_before=sum(before[each] for each in places) if group <= before.keys() else None,
                    cost_after=cost,
                    steps=steps,
                    code=listing(prices.terms, left) if has_loop else None,
                    runners_up=_closest([each for each in ours if isinstance(each, RunnerUp)], steps, cost or 0.0),
                )


def _closest(losers: Sequence[RunnerUp], steps: Sequence[Step], cost: float) -> list[RunnerUp]:
    """Those that lost by the least share, one for each rule and place. One that was taken there later did not lose."""
    last_taken = {(step.rule, step.position): step.round for step in steps}
    found: dict[tuple[str, Position | None], RunnerUp] = {}
    for each in sorted(losers, key=lambda x: (x.other_cost < SMALL * cost, x.cost / x.other_cost, -x.round)):
        if last_taken.get((each.rule, each.position), 0) <= each.round:
            found.setdefault((each.rule, each.position), each)
    return list(found.values())[:MOST_RUNNERS_UP]


def _joined(sets: Iterable[Owners]) -> list[Owners]:
    """The unions of those that overlap, in the order of the source."""
    groups: dict[Position, Owners] = {}
    for each in sets:
        whole = each.union(*[groups.get(member, ()) for member in each])
        groups.update(dict.fromkeys(whole, whole))
    return list(dict.fromkeys(groups[place] for place in sorted(groups, key=_line)))


def _cost(prices: Prices, code: Code) -> float:
    """Without the values that are computed outside."""
    return prices.scope(code, (), ()).cost


def _terminator(function: Op) -> Op | None:
    return next(reversed(function.regions[0].blocks[0].ops), None)


def _place(statement: Term) -> Position | None:
    op = source_of(statement)
    return op.position if op else None


def _first_place(code: Code) -> Position | None:
    return next(filter(None, (_place(each) for statement in code for each in nested(statement))), None)


def _line(place: Position) -> tuple[int, int]:
    return place.line, place.column
