"""Asks Z3 about nonlinear integer arithmetic."""

from __future__ import annotations

from collections.abc import Sequence

import z3

from eqopt.audit.proofs.shapes.divisions import Division, theorems
from eqopt.audit.proofs.shapes.paths import assert_all
from eqopt.audit.proofs.solve import Answer, limited
from eqopt.audit.semantics.smt.terms import Expr

# Whether Z3 finds such a proof turns on luck, so several short attempts do better than a long one.
_SHARES = (0.02, 0.03, 0.05, 0.1, 0.1, 0.2, 0.2, 0.3)
_MULTIPLIED_OUT = z3.Then(
    z3.Repeat(z3.Then("simplify", "propagate-values", "solve-eqs"), 6), z3.With("simplify", som=True), "smt"
)


def satisfy(formulas: Sequence[Expr], seconds: float, divisions: Sequence[Division]) -> Answer:
    hints = list(theorems(divisions))
    if hints:  # with these, most claims follow though products are taken for unknowns
        solver = z3.SimpleSolver()
        solver.set("arith.nl", False)
        assert_all(solver, [*formulas, *hints])
        if (answer := limited(solver, seconds * _SHARES[0])) == Answer():
            return answer
    for seed, share in enumerate(_SHARES):
        solver = (_MULTIPLIED_OUT.solver if seed % 2 == 0 else z3.SimpleSolver)()
        solver.set(random_seed=seed)
        assert_all(solver, [*formulas, *hints] if seed % 4 > 1 else formulas)
        if not (answer := limited(solver, seconds * share)).timed_out:
            break
    return answer
