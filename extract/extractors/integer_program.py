"""A mixed integer program, and the way into HiGHS."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

LARGEST_COST = 1e12  # HiGHS takes 1e20 for infinity, and trip counts multiply past that
POLL_SECONDS = 0.1


class Solution(NamedTuple):
    values: Sequence[float] | None  # by column
    bound: float  # no solution costs less
    optimal: bool


class _Column(NamedTuple):
    start: float
    cost: float
    least: float
    most: float
    whole: bool


class IntegerProgram:
    """Minimises the sum of its columns' costs."""

    def __init__(self) -> None:
        self._columns: list[_Column] = []
        self._rows: list[tuple[Mapping[int, float], float, float]] = []

    def column(self, start: float, cost: float = 0, least: float = 0, most: float = 1, whole: bool = True) -> int:
        """Adds a variable and gives its number. The `start` values together must be a solution."""
        self._columns.append(_Column(float(start), cost, float(least), most, whole))
        return len(self._columns) - 1

    def row(self, coefficients: Mapping[int, float], least: float, most: float = math.inf) -> None:
        self._rows.append((coefficients, least, most))

    def solve(self, seconds: float) -> Solution:
        import highspy

        costs = [column.cost for column in self._columns if column.cost]
        unit = max(min(costs, default=1.0), max(costs, default=1.0) / LARGEST_COST)
        solver = highspy.Highs()
        settings = {"output_flag": False, "mip_rel_gap": 0.0, "time_limit": max(seconds, 0.0)}
        for name, value in settings.items():
            solver.setOptionValue(name, value)
        kinds = (highspy.HighsVarType.kContinuous, highspy.HighsVarType.kInteger)
        for number, column in enumerate(self._columns):
            solver.addCol(column.cost / unit, column.least, column.most, 0, [], [])
            solver.changeColIntegrality(number, kinds[column.whole])
        for coefficients, least, most in self._rows:
            solver.addRow(least, most, len(coefficients), list(coefficients), list(coefficients.values()))
        start = highspy.HighsSolution()
        start.col_value = [column.start for column in self._columns]
        solver.setSolution(start)
        _run_interruptibly(solver)

        status, info = solver.getModelStatus(), solver.getInfo()
        optimal = status == highspy.HighsModelStatus.kOptimal
        bounded = optimal or status == highspy.HighsModelStatus.kTimeLimit
        solved = info.primal_solution_status == highspy.kSolutionStatusFeasible
        values = list(solver.getSolution().col_value) if solved else None
        return Solution(values, info.mip_dual_bound * unit if bounded else -math.inf, optimal)


def _run_interruptibly(solver: Any) -> None:
    """Python sees Ctrl-C only between its own instructions, so the solver gets a thread."""
    solver.HandleUserInterrupt = True
    thread = solver.startSolve()
    try:
        while not solver.wait(POLL_SECONDS)[0]:
            pass
    finally:
        solver.cancelSolve()
        thread.join()
        solver.HandleUserInterrupt = False  # the callback would keep the solver alive
