"""The figures of a run as plain data: what `--stats` writes, and what experiments sum up."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from eqopt.egraph.runtime.budget import Stop
from eqopt.figures import DIGITS, IterationStats, RoundStats
from eqopt.frontend.interfaces import FUNCTION, SYMBOL_TABLE
from eqopt.frontend.ir.ops import Op
from eqopt.observer import Outcome
from eqopt.options import Options

FORMAT_VERSION = 1


@dataclass
class Stats:
    """Keeps no terms, so it may outlive the rounds."""

    rounds: list[RoundStats] = field(default_factory=list)
    chosen: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)

    def add_round(self, figures: RoundStats) -> None:
        self.rounds.append(figures)

    def add_outcome(self, outcome: Outcome) -> None:
        self.chosen.update(outcome.chosen)
        self.warnings += outcome.warnings

    @property
    def iterations(self) -> list[IterationStats]:
        return [iteration for round_ in self.rounds for iteration in round_.iterations]

    @property
    def peak_nodes(self) -> int:
        return max((iteration.nodes for iteration in self.iterations), default=0)

    @property
    def solver_seconds(self) -> float:
        return sum(iteration.solver_seconds for iteration in self.iterations)

    @property
    def stops(self) -> list[str]:
        """The budgets at which some round ended."""
        return sorted({round_.stop for round_ in self.rounds} - {Stop.SATURATED})

    @property
    def solves(self) -> list[dict[str, float]]:
        """The notes of the `ilp` extractor."""
        return [round_.extraction for round_ in self.rounds if "gap" in round_.extraction]

    @property
    def gap(self) -> float:
        return max((solve["gap"] for solve in self.solves), default=0.0)

    @property
    def improved(self) -> int:
        """How many of them beat the greedy result."""
        return sum(solve["cost"] < solve["greedy_cost"] * (1 - 1e-9) for solve in self.solves)

    def ilp_remark(self) -> str:
        if not self.solves:
            return "ilp: optimality gap 0%; there was no choice to make"
        count, late = len(self.solves), sum(solve["gap"] > 0 for solve in self.solves)
        gap = f"gap up to {100 * self.gap:.3g}%; {late} of {count} extractions hit the time limit" if late else "gap 0%"
        return f"ilp: optimality {gap}; cheaper than greedy in {self.improved} of {count} extractions"

    def to_json(self, file: str, options: Options, seconds: float) -> str:
        from importlib.metadata import version

        rounds = [asdict(round_) for round_ in self.rounds]
        scale = 1000 if version("egglog").startswith("13.") else 1  # its bindings give milliseconds as microseconds
        for times in (iteration["seconds_by_rule"] for round_ in rounds for iteration in round_["iterations"]):
            times.update({rule: round(scale * spent, DIGITS) for rule, spent in times.items()})
        record = {
            "version": FORMAT_VERSION,
            "file": file,
            "options": {each.name: _finite(getattr(options, each.name)) for each in fields(options)},
            "seconds": round(seconds, DIGITS),
            "chosen": dict(sorted(self.chosen.items())),
            "warnings": self.warnings,
            "rounds": rounds,
        }
        return json.dumps(record, indent=2, default=str) + "\n"


def count_ops(module: Op) -> int:
    return sum(op.name not in SYMBOL_TABLE and op.name not in FUNCTION for op in module.walk())


def _finite(value: Any) -> Any:
    """JSON has no infinity; a limit that is none is null."""
    return None if value == float("inf") else value
