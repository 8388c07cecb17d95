"""What a run of the optimizer shows to its caller."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from eqopt.egraph.encode.program import Program
from eqopt.egraph.runtime.saturate import Saturation
from eqopt.extract.select import Decision, Selection
from eqopt.frontend.ir.ops import Op
from eqopt.rules.eval.answer import Refusal
from eqopt.schedule import Stage
from eqopt.trials import Trial


class Draft(Enum):
    """From the stage `versioning` on, a function is optimized twice. `Observer.on_trials` tells which draft is kept."""

    SHARED = auto()
    PLAIN = auto()
    VERSIONED = auto()


@dataclass
class Round:
    """One pass over a batch of functions."""

    stage: Stage
    program: Program
    saturation: Saturation
    selection: Selection
    decisions: list[Decision]
    refusals: list[Refusal]
    log: list[str]  # the egglog program
    seconds: float
    removed: Sequence[Op] = ()  # private functions that lost their last use
    draft: Draft = Draft.SHARED


@dataclass
class Observer:
    """What a caller wants to see. The round's terms are large, so none is kept unless `on_round` keeps it."""

    on_round: Callable[[Round], None] = lambda round_: None
    on_iteration: Callable[[], None] = lambda: None
    refusals: bool = False
    log: bool = False
    count_classes: bool = False
    seminaive: bool = True
    on_start: Callable[[Op], None] = lambda module: None  # gets the copy that the rounds change
    on_trials: Callable[[Sequence[Trial]], None] = lambda trials: None  # after the rounds on trial of each batch


@dataclass
class Outcome:
    module: Op
    chosen: Counter[str] = field(default_factory=Counter)  # how often each rule's result was taken
    warnings: list[str] = field(default_factory=list)
