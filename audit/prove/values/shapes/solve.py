"""Asks Z3 about nonlinear integer arithmetic."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import z3

from eqopt.audit.prove.values.shapes.divisions import Division, theorems
from eqopt.audit.prove.values.shapes.paths import assert_all
from eqopt.audit.prove.values.solve import Answer, limited
from eqopt.audit.semantics.smt.terms import Expr

# Whether Z3 finds such a proof turns on luck, so several short attempts do better than a long one.
_SHARES = (0.02, 0.05, 0.1, 0.1)
_MULTIPLIED_OUT = z3.Then(
    z3.Repeat(z3.Then("simplify", "propagate-values", "solve-eqs"), 6), z3.With("simplify", som=True), "smt"
)


class Solver:
    """Tries first the tactic that last gave an answer, since the paths of one rule are alike."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.tactics = ["multiplied out", "linear", "plain", "hinted"]

    def satisfy(self, formulas: Sequence[Expr], divisions: Sequence[Division] = ()) -> Answer:
        for (seed, share), tactic in product(enumerate(_SHARES), list(self.tactics)):
            solver = _MULTIPLIED_OUT.solver() if tactic in ("multiplied out", "hinted") else z3.SimpleSolver()
            solver.set(random_seed=seed)
            if tactic == "linear":  # products are taken for unknowns, so a model shows nothing
                solver.set("arith.nl", False)
            assert_all(solver, [*formulas, *theorems(divisions if tactic in ("linear", "hinted") else ())])
            answer = limited(solver, self.seconds * share)
            if answer == Answer() or (answer.model is not None and tactic != "linear"):
                self.tactics.remove(tactic)
                self.tactics.insert(0, tactic)
                return answer
        return Answer(timed_out=True)
