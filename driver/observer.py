"""What a run of the optimizer shows to its caller."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from eqopt.egraph.encode.program import Program
from eqopt.egraph.encode.storage import Callees
from eqopt.egraph.runtime.saturate import Saturation
from eqopt.extract.select import Decision, Selection
from eqopt.figures import RoundStats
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
    """One pass over a function, or over those that are one program."""

    stage: Stage
    program: Program
    saturation: Saturation
    selection: Selection
    decisions: list[Decision]
    refusals: list[Refusal]
    log: list[str]  # the egglog program
    removed: Sequence[Op] = ()  # private functions that lost their last use
    draft: Draft = Draft.SHARED


@dataclass
class Observer:
    """What a caller wants to see. With `on_round` every round runs here, by itself, and none is spared."""

    on_round: Callable[[Round], None] | None = None  # the terms are large, so none is kept unless this keeps it
    on_figures: Callable[[RoundStats], None] = lambda figures: None
    on_iteration: Callable[[], None] = lambda: None
    refusals: bool = False
    log: bool = False
    count_classes: bool = False
    seminaive: bool = True
    on_start: Callable[[Op], None] = lambda module: None  # gets the copy that the rounds change
    on_trials: Callable[[Sequence[Trial]], None] = lambda trials: None  # after the rounds on trial of some functions
    # A function has been cut into pieces, or pieces have been joined.
    on_replace: Callable[[Sequence[Op], Sequence[Op], Callees], None] = lambda old, new, callees: None


@dataclass
class Outcome:
    module: Op
    chosen: Counter[str] = field(default_factory=Counter)  # how often each rule's result was taken
    warnings: list[str] = field(default_factory=list)
