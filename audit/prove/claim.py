"""What a proof method is asked to prove."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from eqopt.audit.prove.logic.solve import Solver
from eqopt.audit.prove.logic.symbols import TRUE, Expr, Symbol, both
from eqopt.audit.prove.models.code import Code
from eqopt.audit.prove.small_models import Recorder, plainest


@dataclass
class Claim:
    """One case of a rule: wherever `given` holds, the changes may be made to the match."""

    solver: Solver
    match: Code
    names: dict[str, Symbol]
    changes: list[tuple[Symbol, Symbol]]  # what is replaced, or None for the whole match; and what replaces it
    given: Expr = TRUE
    proof: Callable[[], None] | None = None  # if it is stated in another logic, to which no other method applies

    def narrowed(self) -> Claim | None:
        """The claim for the plainest loops alone. A gap in it is one in the whole, and is found sooner."""
        if self.proof:
            return None
        given = both(self.given, plainest(self.solver, self.match))
        solver = Recorder(self.solver.theory, given)
        return replace(self, solver=solver, given=given) if solver.is_possible() else None
