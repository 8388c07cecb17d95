"""What an audit is asked, and what it finds."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

# A built-in rule has stored seeds and the self-test as well, and there are many of them.
BUILT_IN_MATCHES, USER_MATCHES = 15, 200
# The floor of "tested": programs that the rule changed, and inputs on which they were compared in all.
LEAST_PROGRAMS, LEAST_INPUTS = 10, 50
FAILED_PROOF = "the failed proof"  # as the origin of a witness


@dataclass(frozen=True)
class AuditOptions:
    assume_noalias: bool = False
    fast_math: bool = False
    seed: int = 0
    solver_seconds: float = 2.0  # for one rule at one choice of types; counted in steps of Z3
    matches: int | None = None  # programs on which a rule that Z3 cannot model must fire
    search_seconds: float = 60.0  # of processor time, for those programs or for one guard's witness
    stored: bool = True  # whether a built-in rule's search starts from its stored seeds


class Outcome(StrEnum):
    PROVED = "proved"
    TESTED = "tested"
    VACUOUS = "never applies"
    UNDECIDED = "undecided"
    COUNTEREXAMPLE = "counterexample"


@dataclass(frozen=True)
class Witness:
    """A program that a rule gets wrong."""

    summary: str
    evidence: str  # the inputs, and what differs on them
    before: str
    after: str | None
    origin: str  # "Z3", a failed proof, a family of programs, or an example
    options: str = ""  # with which `eqopt opt` makes `after`
    needs_aliasing: bool = False


@dataclass
class RuleVerdict:
    rule: str
    position: str
    cases: int = 1
    proved: list[tuple[str, ...]] = field(default_factory=list)  # each entry is one choice of types
    proved_for: list[str] = field(default_factory=list)  # of a rule on statements: in words, all that the proof covers
    open_obligations: list[str] = field(default_factory=list)  # at which its proof failed
    timed_out: list[tuple[str, ...]] = field(default_factory=list)
    not_covered: list[str] = field(default_factory=list)  # in words, what else a proved case may apply to
    axioms: list[str] = field(default_factory=list)  # on which the proof rests, by name
    tried: int = 0  # programs
    matched: int = 0  # those that it changed, and which could be compared
    inputs: int = 0  # on which those were compared
    examples: int = 0
    witness: Witness | None = None
    doubts: list[str] = field(default_factory=list)  # why it is undecided
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: float = 0

    @property
    def reaches_floor(self) -> bool:
        return self.matched >= LEAST_PROGRAMS and self.inputs >= LEAST_INPUTS

    @property
    def outcome(self) -> Outcome:
        if self.witness:
            return Outcome.COUNTEREXAMPLE
        if self.doubts:
            return Outcome.UNDECIDED
        if self.matched:
            return Outcome.TESTED
        return Outcome.PROVED if self.proved or self.proved_for else Outcome.VACUOUS


class Need(StrEnum):
    NECESSARY = "necessary"
    EXEMPT = "exempt"
    UNSHOWN = "possibly needless"
    MISDECLARED = "needed for soundness"  # though it is a limit


@dataclass
class GuardVerdict:
    rule: str
    guard: str
    need: Need
    witness: Witness | None = None
    reason: str = ""  # what was tried in vain
    seconds: float = 0
