"""What `verify` is asked, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from eqopt.audit.semantics.interpreter import Behaviour, Inputs, Window
from eqopt.audit.verify.compare import Difference
from eqopt.audit.verify.wording import counted, show, show_buffer
from eqopt.frontend.ir.types import Type


@dataclass(frozen=True)
class VerifyOptions:
    function: str | None = None  # all of them by default
    assume_noalias: bool = False
    fast_math: bool = False
    poison_arguments: bool = False  # scalar arguments, and the elements of tensors, may be poison
    exact_library: bool = False  # a folded or rewritten libm call must give what this machine's libm does
    seed: int = 0
    tests: int = 200  # inputs that count, per function
    steps: int = 1_000_000  # for one run; all runs of a function get three times this
    solver: bool = True
    solver_seconds: float = 5.0  # per function
    unroll: int = 4  # iterations that the solver follows, of a loop whose trip count is not constant
    native_seconds: float = 60.0  # for all native runs of a function


class Outcome(Enum):
    PROVED = "proved"
    BOUNDED = "bounded"
    TESTED = "tested"
    COUNTEREXAMPLE = "counterexample"
    UNDECIDED = "undecided"


class Cell(NamedTuple):
    label: str  # of a result, an argument or a global
    point: tuple[int, ...]


@dataclass(frozen=True)
class Counterexample:
    """Inputs on which BEFORE was seen to be defined, and AFTER to do something else."""

    function: str
    parameters: tuple[tuple[str, Type], ...]
    inputs: Inputs
    difference: Difference
    before: Behaviour
    after: Behaviour
    cell: Cell | None = None  # the first that differs, in a native run

    @property
    def needs_aliasing(self) -> bool:
        """The arguments alias, and the difference went away when they were parted."""
        return self.inputs.aliased

    def arguments(self) -> list[dict[str, str]]:
        described = []
        for k, ((name, type_), datum) in enumerate(zip(self.parameters, self.inputs.arguments, strict=True)):
            value = self._describe(k, datum) if isinstance(datum, Window) else show(datum, type_)
            described.append({"name": name, "type": str(type_), "value": value})
        return described

    def _describe(self, k: int, window: Window) -> str:
        storage = self.inputs.storages[window.storage]
        text = f"@{storage.symbol}" if storage.symbol else show_buffer(window, storage)
        for (name, _), other in zip(self.parameters[:k], self.inputs.arguments, strict=False):
            if isinstance(other, Window) and other.storage == window.storage:
                text += f" (aliases {name}, shifted by {window.base + window.offset - other.base - other.offset})"
                break
        return text + " (unknown code holds it too)" * (k in self.inputs.exposed)

    def __str__(self) -> str:
        lines = ["{name} : {type} = {value}".format_map(argument) for argument in self.arguments()]
        return "\n".join([*lines, str(self.difference)])


@dataclass(frozen=True)
class Verdict:
    function: str
    outcome: Outcome
    counterexample: Counterexample | None = None
    reason: str = ""  # why it is undecided, or tested and not proved
    tested: int = 0  # inputs that counted
    bounds: tuple[str, ...] = ()  # of a bounded proof
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        tested = f"tested on {counted(self.tested, 'input')}"
        if self.counterexample is not None:
            marks = " (needs aliased arguments)" * self.counterexample.needs_aliasing
            head, lines = f"counterexample{marks}", str(self.counterexample).splitlines()
        elif self.outcome is Outcome.BOUNDED:
            head, lines = f"proved up to a bound: {'; '.join(self.bounds)}", [f"also {tested}"] * bool(self.tested)
        elif self.outcome is Outcome.TESTED:
            head, lines = tested, [f"not proved: {self.reason}"] * bool(self.reason)
        else:
            head, lines = "proved" if self.outcome is Outcome.PROVED else f"undecided: {self.reason}", []
        return "\n  ".join([f"@{self.function}: {head}", *lines, *self.notes])

    def to_json(self) -> dict[str, object]:
        record: dict[str, object] = {"function": self.function, "outcome": self.outcome.value}
        record |= {"reason": self.reason, "tested": self.tested, "bounds": self.bounds, "notes": self.notes}
        if found := self.counterexample:
            record["counterexample"] = {
                "needs_aliasing": found.needs_aliasing,
                "arguments": found.arguments(),
                "difference": found.difference._asdict(),
            }
        return record
