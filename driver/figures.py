"""The figures of one e-graph, as plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from eqopt.egraph.encode.program import Program
from eqopt.egraph.runtime.budget import Stop
from eqopt.egraph.runtime.saturate import Saturation

DIGITS = 6  # of seconds


@dataclass(frozen=True)
class IterationStats:
    nodes: int
    classes: int | None
    matches_by_rule: dict[str, int]
    seconds_by_rule: dict[str, float]  # as egglog reports them
    solver_seconds: float
    seconds: float


@dataclass(frozen=True)
class RoundStats:
    stage: str
    functions: int
    ops: int
    stop: str
    seconds: float
    extraction: dict[str, float]
    iterations: list[IterationStats]


def figures_of(
    stage: str, programs: Sequence[Program], saturations: Sequence[Saturation], notes: dict[str, float], seconds: float
) -> RoundStats:
    iterations = [
        IterationStats(
            nodes=each.nodes,
            classes=each.classes,
            matches_by_rule=each.matches,
            seconds_by_rule=each.seconds_by_rule,
            solver_seconds=round(each.answer_seconds, DIGITS),
            seconds=round(each.seconds, DIGITS),
        )
        for each in max([each.iterations for each in saturations], key=len)
    ]
    return RoundStats(
        stage=stage,
        functions=sum(len(program.bodies) for program in programs),
        ops=sum(program.size for program in programs),
        stop=next((each.stop for each in saturations if each.stop is not Stop.SATURATED), Stop.SATURATED).value,
        seconds=round(seconds, DIGITS),
        extraction=dict(notes),
        iterations=iterations,
    )
