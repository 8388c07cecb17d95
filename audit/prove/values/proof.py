"""What Z3 says of one case of a value rule."""

from __future__ import annotations

from dataclasses import dataclass, field

from eqopt.audit.prove.values.coverage import Gaps
from eqopt.audit.results import Witness


@dataclass
class Proof:
    proved: list[tuple[str, ...]] = field(default_factory=list)
    timed_out: list[tuple[str, ...]] = field(default_factory=list)
    gaps: Gaps = field(default_factory=Gaps)
    witness: Witness | None = None
    refuted_at: tuple[str, ...] = ()  # the types of the witness
    gap: str = ""  # an obligation that fails, for which no program was built
    constants: dict[str, int] = field(default_factory=dict)  # the bits of those at which it fails
    doubt: str = ""
    warning: str = ""
    notes: set[str] = field(default_factory=set)
    axioms: list[str] = field(default_factory=list)
