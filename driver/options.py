"""The settings of the optimizer."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

from eqopt.extract.plugins import CostModel, Extractor
from eqopt.frontend.errors import InputError, Source

EXTRACTORS = ("greedy", "tree", "ilp", "random")  # each is a module of eqopt.extract.extractors


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the option of `eqopt opt` with that name; docs/cli.md describes them."""

    rules: tuple[str, ...] | None = None
    disable: tuple[str, ...] = ()
    rule_files: tuple[str | Path | Source, ...] = ()
    cost: str | Path | CostModel = "speed"
    extractor: str | Extractor = "greedy"
    ilp_time_limit: float = 10.0
    seed: int = 0
    force: tuple[str, ...] = ()
    without_guards: tuple[str, ...] = ()
    assume_noalias: bool = False
    fast_math: bool = False
    compute_tolerance: float = 0.3
    schedule: tuple[tuple[str, ...], ...] | None = None
    max_nodes: int = 50_000
    max_iterations: int = 16
    max_rounds: int | None = None
    max_loop_matches: int = 200
    backoff: int = 2_000
    time_limit: float | None = None
    proved_only: bool = False
    target: str | None = None

    def __post_init__(self) -> None:
        for name in ("rules", "disable", "rule_files", "force", "without_guards"):
            if isinstance(getattr(self, name), str | Path):
                raise InputError(f"{name} takes a tuple, as in ({getattr(self, name)!r},)")
        if not isinstance(self.cost, str | Path | CostModel):
            raise InputError("cost takes `speed`, `size`, a path, or an instance of a subclass of CostModel")
        if not (isinstance(self.extractor, str) or callable(self.extractor)):
            raise InputError("extractor takes a name or a function")
        if not isinstance(self.target, str | None):
            raise InputError("target takes a name")
        if self.schedule is not None and any(isinstance(stage, str) for stage in self.schedule):
            raise InputError("schedule takes a tuple of names for each stage, as in (('values',), ('fuse', 'peel'))")
        least = {"compute_tolerance": 0, "max_nodes": 0, "max_loop_matches": 0, "backoff": 0, "time_limit": 0}
        for name, bound in {**least, "ilp_time_limit": 0, "max_iterations": 1, "max_rounds": 1}.items():
            value = getattr(self, name)
            if value is not None and (math.isnan(value) or value < bound):
                raise InputError(f"--{name.replace('_', '-')} must be {bound} or more")
