"""Small random changes to a program. One that a rule matches becomes a near miss, where a missing guard shows."""

from __future__ import annotations

from random import Random

from eqopt.audit.fuzz.mutate import dependences, local
from eqopt.audit.fuzz.mutate.mutant import Mutant, NoPlace
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.semantics.verifier import verify

ATTEMPTS = 20
_CHANGES = [change for change, weight in (local.WEIGHTS | dependences.WEIGHTS).items() for _ in range(weight)]


def mutate(module: Op, random: Random) -> Op:
    """A valid module, one to three changes away."""
    wanted = random.choice((1, 1, 2, 3))
    for _ in range(ATTEMPTS):
        mutant = Mutant(module.clone(), random)
        try:
            random.choice(_CHANGES)(mutant)
            verify(mutant.module)
        except (NoPlace, InputError):
            continue
        module, wanted = mutant.module, wanted - 1
        if not wanted:
            break
    return module
