"""Two searches that apply one rewrite at a time, with eqopt's own loop rules, guards and cost model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from eqopt import EGraph, Options, Source
from eqopt.egraph.terms import Term
from eqopt.extract.elaborate.elaborator import elaborate
from eqopt.extract.select import Selection
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module
from eqopt.observer import Observer, Round
from eqopt.pipeline import Optimizer, deep_terms
from eqopt.pricing import module_cost

STEPS = ("loops", "register-tiling")
# Each pass first takes every match of some rules that only prepare, and then each match of the others that pays. It is
# undone unless the program ends up cheaper.
PASSES = [
    (
        ("distribute", "sink-sum", "carry-sum", "strip-mine", "strip-mine-lower", "strip-mine-upper", "pack-panel"),
        ("register-tile", "vectorize"),
    ),
    ((), ("fuse-recompute", "fuse-loops", "contract-buffer")),
    (("carry-scalar", "carry-in-cell", "distribute"), ("interchange-rectangle", "interchange-triangle")),
    ((), ("fuse-loops", "shift-and-fuse", "skew", "tile", "split-at-store", "peel-first", "peel-last")),
    (("reduction-init",), ("unroll-jam",)),
    ((), ("jam-triangle", "jam-skewed", "unroll-jam", "coalesce", "unroll-fully", "unroll-partly")),
]
MOST_STEPS = 12  # of one rule in a pass, or of the beam search
PATIENCE = 4  # steps of the beam search that find nothing cheaper


class Step(NamedTuple):
    cost: float  # of the whole program afterwards, before it is cleaned up
    site: Term
    text: Callable[[], str]


class State(NamedTuple):
    text: str
    cost: float


class Rewriter:
    """For a module of one function."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.cleaner = Optimizer(replace(options, disable=(*STEPS, "hoisting", "versioning")))
        self.finisher = Optimizer(replace(options, disable=(*STEPS, "versioning")))
        self.steppers: dict[tuple[str, ...], Optimizer] = {}

    def start(self, text: str) -> State:
        return _run(self.cleaner, text)

    def finish(self, state: State) -> State:
        return _run(self.finisher, state.text)

    def steps(self, state: State, rules: tuple[str, ...] = STEPS) -> list[Step]:
        """Each rewrite that applies, the cheapest first. One iteration matches the program alone, and no result."""
        if rules not in self.steppers:
            one = {"schedule": (("none",), rules), "max_rounds": 1, "max_iterations": 1, "extractor": _keep}
            self.steppers[rules] = Optimizer(replace(self.options, **one))
        found: list[Step] = []
        _run(self.steppers[rules], state.text, Observer(lambda round_: found.extend(_steps_in(state.text, round_))))
        return sorted(found, key=lambda step: step.cost)

    def take(self, step: Step) -> State:
        return self.start(step.text())


def _keep(graph: EGraph) -> dict[int, int]:
    return {c: k for c, nodes in graph.classes.items() for k, node in enumerate(nodes) if node.op == "keep"}


def _run(optimizer: Optimizer, text: str, observer: Observer | None = None) -> State:
    module = optimizer.run(parse(Source("kernel", text)), observer).module
    return State(print_module(module), module_cost(module, optimizer))


def _steps_in(text: str, round_: Round) -> Iterator[Step]:
    problem, (body,) = round_.selection.problem, round_.program.bodies.values()
    kept = {class_: each for class_ in problem.offered for each in problem.options(class_) if each.rule is None}

    def printed(code: Term) -> str:
        module = parse(Source("kernel", text))
        (function,) = [op for op in module.walk() if op.name == "func.func"]
        with deep_terms():
            function.regions[0] = elaborate(round_.program.terms, code, {}, affine_scope=True)
        return print_module(module)

    for class_ in (each for each in problem.reachable(kept) if each in kept):
        for option in (each for each in problem.options(class_) if each.rule is not None):
            code = Selection(problem, kept | {class_: option}, round_.selection.policy).plain(body)
            yield Step(problem.prices.code([code]), class_, partial(printed, code))


def fixed_order(rewriter: Rewriter, text: str) -> State:
    def sweep(state: State, rules: Sequence[str], must_pay: bool) -> State:
        """A rule applies as often as it had places to begin with; `distribute` also to what it has made."""
        for rule in rules:
            steps = rewriter.steps(state, (rule,))
            for _ in range(MOST_STEPS if rule == "distribute" else len({step.site for step in steps})):
                after = rewriter.take(steps[0]) if steps else state
                if after.text == state.text or (must_pay and after.cost >= state.cost):
                    break
                state, steps = after, rewriter.steps(after, (rule,))
        return state

    state = rewriter.start(text)
    for preparing, paying in PASSES:
        state = min(state, sweep(sweep(state, preparing, False), paying, True), key=lambda each: each.cost)
    return rewriter.finish(state)


def beam_search(rewriter: Rewriter, text: str, width: int) -> list[State]:
    """The cheapest program after each step, and last the best of them, finished."""
    beam = [rewriter.start(text)]
    seen, leaders, best, idle = {beam[0].text}, [], beam[0], 0
    while beam and len(leaders) < MOST_STEPS and idle < PATIENCE:
        steps = sorted((step for state in beam for step in rewriter.steps(state)), key=lambda step: step.cost)
        beam = []
        for step in steps[: 2 * width]:
            if len(beam) < width and (after := rewriter.take(step)).text not in seen:
                seen.add(after.text)
                beam.append(after)
        if beam:
            leaders.append(leader := min(beam, key=lambda each: each.cost))
            best, idle = (leader, 0) if leader.cost < 0.99 * best.cost else (best, idle + 1)
    return [*leaders, rewriter.finish(best)]
