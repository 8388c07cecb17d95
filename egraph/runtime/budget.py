"""The limits on one round of saturation, and why a round ends."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass
from enum import StrEnum

from eqopt.frontend.errors import InternalError


@dataclass(frozen=True)
class Budget:
    """For each hot nest of a program. All but `deadline` give the same result on every run."""

    nodes: int = 50_000  # that rules may add
    iterations: int = 16
    loop_matches: int = 200  # of each rule that rebuilds loops; each one copies or analyses a body
    backoff: int = 2_000  # a rule that matches this often in an iteration, and more than once per node, rests
    deadline: float = math.inf  # by time.monotonic

    def is_late(self) -> bool:
        return time.monotonic() > self.deadline


class Stop(StrEnum):
    SATURATED = "saturated"
    NODES = "node budget"
    ITERATIONS = "iteration budget"
    MATCHES = "match budget"
    TIME = "time budget"


class Crowded(InternalError):
    """Programs that share an e-graph might no longer come out as they would alone."""
