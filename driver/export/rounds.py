"""Finds the round to export. Each round has an e-graph of its own, of the program that the one before left."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.ops import Op
from eqopt.observer import Observer, Round
from eqopt.pipeline import Optimizer


class Found(NamedTuple):
    round: Round
    number: int  # within its stage, from 1

    def __str__(self) -> str:
        round_, iterations = self.round, self.round.saturation.iterations
        functions = len(round_.program.bodies)
        size = f"{functions} function{'s' * (functions != 1)}, {round_.program.size} ops"
        nodes = f"{iterations[-1].nodes} nodes after {len(iterations)} iteration{'s' * (len(iterations) != 1)}"
        return f"--stage {round_.stage.name} --round {self.number}: {size}, {nodes}, {round_.saturation.stop}"


class _Reached(Exception):
    """Ends the run, as later rounds are of no interest."""

    def __init__(self, found: Found) -> None:
        self.found = found


def find_round(optimizer: Optimizer, module: Op, stage: str | None, number: int) -> Found:
    """Without a stage, of the first one that has rules."""
    names = list(dict.fromkeys(each.name for each in optimizer.stages))
    wanted = stage or next((each.name for each in optimizer.stages if each.rules), names[0])
    if wanted not in names:
        raise InputError(f"no stage is called `{wanted}`; with these options there are: {'; '.join(names)}")
    counts: Counter[str] = Counter()

    def look(round_: Round) -> None:
        counts[round_.stage.name] += 1
        if counts[wanted] == number:
            raise _Reached(Found(round_, number))

    try:
        optimizer.run(module, Observer(on_round=look, log=True))
    except _Reached as reached:
        return reached.found
    if not counts:
        raise InputError("there is no e-graph to export: no function with a body was optimized")
    raise InputError(f"stage `{wanted}` has no round {number}, as it ran {counts[wanted]}; --list shows them")


def list_rounds(optimizer: Optimizer, module: Op) -> list[str]:
    counts: Counter[str] = Counter()
    lines = []

    def look(round_: Round) -> None:
        counts[round_.stage.name] += 1
        lines.append(str(Found(round_, counts[round_.stage.name])))

    optimizer.run(module, Observer(on_round=look, log=True))
    return lines
