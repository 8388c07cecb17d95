"""Runs a user's cost model or extractor, and checks what it answers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from numbers import Integral, Real

from eqopt.egraph.encode.program import Program
from eqopt.egraph.terms import UNIT, Const, Do, For, If, Pure, Shape, Term, signed
from eqopt.egraph.terms.trips import mean_trips
from eqopt.extract import plugins
from eqopt.extract.costs.prices import Priced, Prices
from eqopt.extract.costs.strides import Motion, location_of
from eqopt.extract.extractors.space import Space
from eqopt.extract.labels import label, op_name
from eqopt.extract.problem import Choice, Option, Problem
from eqopt.frontend.errors import InputError, shorten
from eqopt.frontend.ir.floats import to_float
from eqopt.frontend.ir.types import FloatType, element_of


class PluggedPrices(Prices):
    def __init__(self, model: plugins.CostModel, program: Program) -> None:
        super().__init__(program)
        self.model = model
        self._around: tuple[For, ...] = ()  # the loops that are being priced, innermost first
        self._motions: dict[tuple[For, ...], Motion] = {}

    @contextmanager
    def _inside(self, loops: tuple[For, ...]) -> Iterator[None]:
        """One statement can stand in several nests, at a different price in each."""
        outer = self._around, self._priced
        self._around, self._priced = loops, {}
        try:
            yield
        finally:
            self._around, self._priced = outer

    def loop(self, loop: For) -> Priced:
        with self._inside((loop, *self._around)):
            return super().loop(loop)

    def _placed(self, statement: Term) -> plugins.PricedOp:
        around, location = tuple([loop for loop in self._around if loop is not statement]), location_of(statement)
        nests = [around[: k + 1] for k in range(len(around))] if location else []
        self._motions.update({loops: Motion(loops) for loops in nests if loops not in self._motions})
        return replace(
            _priced_op(statement),
            trips=mean_trips(statement.range) if isinstance(statement, For) else None,
            loop_trips=tuple([mean_trips(loop.range) for loop in around]),
            strides=tuple([self._motions[loops].stride(location) for loops in nests]),
        )

    def op(self, term: Term) -> float:
        op = _priced_op(term) if isinstance(term, Pure) else self._placed(term)
        cost: object = self.model.cost(op)
        if not isinstance(cost, Real) or not 0 <= float(cost) < math.inf:
            raise InputError(
                f"the cost model gave {shorten(repr(cost))} for {op.name}; a cost is finite, and 0 or more"
            )
        return float(cost)

    def called(self, call: Do) -> float:
        with self._inside(()):  # a body has one price for all its calls
            return self.calls.run(call) if self.model.counts_trips else self.calls.share(call)

    def weight(self, value: Term) -> float:
        return value.weight if self.model.counts_trips else 1.0

    def repeats(self, statement: Term) -> float:
        if self.model.counts_trips:
            return mean_trips(statement.range) if isinstance(statement, For) else 1.0
        return 1 / statement.flags if isinstance(statement, Shape) else 1.0  # the blocks of a shape share its body


def _priced_op(term: Term) -> plugins.PricedOp:
    assert isinstance(term, Pure | Do | For | If)
    if isinstance(term, For):
        operands = term.range.operands + term.inits
    else:
        operands = (term.condition,) if isinstance(term, If) else term.operands
    results = (term,) if isinstance(term, Pure) else term.results
    operands = tuple([operand.plain for operand in operands if operand.type is not UNIT])
    return plugins.PricedOp(
        name=op_name(term),
        operand_types=tuple([str(operand.type) for operand in operands]),
        result_types=tuple([str(result.type) for result in results]),
        constants=tuple([_constant(operand) for operand in operands]),
    )


def _constant(term: Term) -> int | float | None:
    element = element_of(term.type)
    if isinstance(term, Const) and len(term.bits) == 1 and isinstance(element, FloatType):
        return to_float(term.bits[0], element)
    return signed(term)


def extract_with(extractor: plugins.Extractor, problem: Problem) -> Choice:
    space = Space(problem)
    options = {class_: list(dict.fromkeys([space.start[class_], *each])) for class_, each in space.options.items()}
    classes = {class_.id: tuple(map(_node, each)) for class_, each in options.items()}
    answer: object = extractor(plugins.EGraph(classes=classes, roots=tuple([root.id for root in space.roots])))
    if not isinstance(answer, Mapping):
        raise InputError(f"the extractor gave {shorten(repr(answer))}, not a mapping from classes to positions")
    for number, position in answer.items():
        if not isinstance(position, Integral) or not 0 <= int(position) < len(classes.get(number, ())):
            raise InputError(f"the extractor chose node {position!r} of class {number!r}, and there is no such node")
    choice = {class_: each[answer.get(class_.id, 0)] for class_, each in options.items()}
    needed = {class_: choice[class_] for class_ in problem.reachable(choice)}
    try:
        TopologicalSorter({class_: option.needs for class_, option in needed.items()}).prepare()
    except CycleError as error:
        cycle = shorten(", ".join(str(class_.id) for class_ in error.args[1][1:]))
        raise InputError(f"the extractor's choice has a cycle, through the classes {cycle}") from None
    return needed


def _node(option: Option) -> plugins.ENode:
    op = option.label or (label(option.form) if option.rule is None else "refine")
    return plugins.ENode(op=op, children=tuple([need.id for need in option.needs]), cost=option.cost)
