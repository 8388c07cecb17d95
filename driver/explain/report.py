"""Remarks as plain data, as text and as JSON."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from itertools import groupby

from eqopt.explain.summary import Nest, figure, nest_lines, place_fields
from eqopt.frontend.errors import Position, excerpt
from eqopt.frontend.ir.ops import Op

FORMAT_VERSION = 1
SHORT_CONDITION = 48  # characters; a longer guard would bury its evidence


class Status(StrEnum):
    CHOSEN = "chosen"
    NOT_CHOSEN = "not-chosen"
    STOPPED = "stopped"
    UNDECIDED = "undecided"
    NO_MATCH = "no-match"

    @property
    def words(self) -> str:
        return self.replace("-", " ")


@dataclass(frozen=True)
class Remark:
    """What became of one rule at one place. Only a rule that matches nowhere has no position."""

    rule: str
    status: Status
    position: Position | None
    round: int
    guard: str | None = None
    condition: str | None = None  # the guard as written
    evidence: str = ""
    cost: float | None = None  # of the rule's result
    other_cost: float | None = None  # of the form that it beat or lost to
    pattern: Position | None = None  # the part of the rule at which matching stopped
    minor: bool = False  # left out unless the user asks
    routine: bool = False  # a rule that tries every op on tensors found that this one is not its kind

    @property
    def message(self) -> str:
        if self.status in (Status.CHOSEN, Status.NOT_CHOSEN):
            head = "fired and chosen" if self.status is Status.CHOSEN else "fired but not chosen"
            if self.cost is not None and self.other_cost is not None:
                head += f", cost {figure(self.cost)} against {figure(self.other_cost)}"
        elif self.status is Status.NO_MATCH:
            head = "no match" + (f" at {self.pattern}" if self.pattern else "")
        else:
            head = f"stopped by guard `{self.guard}`" if self.guard else "no result could be built"
            if self.condition and (len(self.condition) <= SHORT_CONDITION or not self.evidence):
                head += f" [{self.condition}]"
            head += ", which the solver could not decide" * (self.status is Status.UNDECIDED)
        return f"{head}: {self.evidence}" if self.evidence else head


class Reach(StrEnum):
    """How much of an op the optimizer left alone."""

    SKIPPED = "skipped"
    REGIONS = "regions-not-entered"
    CONTROL_FLOW = "not-restructured"


@dataclass(frozen=True)
class Opaque:
    op: str
    symbol: str | None
    position: Position | None
    reach: Reach
    reason: str

    @property
    def message(self) -> str:
        name = self.op + (f" @{self.symbol}" if self.symbol else "")
        return f"{name}: {self.reach.replace('-', ' ')}: {self.reason}"


@dataclass(frozen=True)
class RoundSummary:
    number: int
    stage: str
    iterations: int
    nodes: int
    stop: str
    chosen: int  # how many results of rules it took
    cost: float  # of the whole input after it


@dataclass
class Explanation:
    """`remarks` are in the order of the source; `omitted` counts the minor ones that were left out."""

    file: str
    results: list[Op] = field(default_factory=list)  # one optimized module for each given
    nests: list[Nest] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    omitted: int = 0
    opaque: list[Opaque] = field(default_factory=list)
    initial_cost: float = 0.0
    rounds: list[RoundSummary] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    pictures: dict[int, str] = field(default_factory=dict)  # SVG, by round
    everything: bool = False  # the text leaves out no nest

    @property
    def summary(self) -> str:
        counts = [(sum(remark.status is status for remark in self.remarks), status) for status in Status]
        parts = [f"{count} {status.words}" for count, status in counts if count] or ["no remarks"]
        final = self.rounds[-1].cost if self.rounds else self.initial_cost
        more = f" ({self.omitted} more with --all)" if self.omitted else ""
        more += f"; {len(self.opaque)} left opaque" * bool(self.opaque)
        return f"{', '.join(parts)}{more}; cost {figure(self.initial_cost)} -> {figure(final)}"

    def text(self) -> str:
        """The remarks on one place share its source line."""
        lines = list(nest_lines(self.nests, self.everything))
        for position, group in groupby(self.remarks, lambda remark: remark.position):
            remarks, at = list(group), position or self.file
            lines += [f"{at}: remark: {each.rule}: {each.message}" for each in remarks if not each.routine]
            if routine := dict.fromkeys(each.rule for each in remarks if each.routine):
                lines.append(f"{at}: note: also tried: {', '.join(routine)}")
            lines += [excerpt(position)] if position else []
        lines += [f"{each.position or self.file}: opaque: {each.message}" for each in self.opaque]
        return "\n".join([*lines, self.summary, ""])

    def json(self) -> str:
        document = {
            "version": FORMAT_VERSION,
            "file": self.file,
            "initial_cost": self.initial_cost,
            "rounds": [asdict(round_) for round_ in self.rounds],
            "nests": [nest.fields() for nest in self.nests],
            "remarks": [_fields(remark) for remark in self.remarks],
            "omitted": self.omitted,
            "opaque": [_opaque_fields(each) for each in self.opaque],
            "warnings": self.warnings,
        }
        return json.dumps(document, indent=2) + "\n"


def _fields(remark: Remark) -> dict[str, object]:
    return {
        "rule": remark.rule,
        "status": remark.status,
        **place_fields(remark.position),
        "round": remark.round,
        "message": remark.message,
        "guard": remark.guard,
        "condition": remark.condition,
        "evidence": remark.evidence or None,
        "cost": remark.cost,
        "other_cost": remark.other_cost,
        "pattern": remark.pattern and str(remark.pattern),
    }


def _opaque_fields(opaque: Opaque) -> dict[str, object]:
    place = place_fields(opaque.position)
    return {"op": opaque.op, "symbol": opaque.symbol, **place, "status": opaque.reach, "reason": opaque.reason}
