"""The remarks on a function that was optimized both with and without versions."""

from __future__ import annotations

from dataclasses import replace

from eqopt.explain.report import Remark, Status
from eqopt.trials import LEAST_GAIN, Trial


def settled(remarks: list[Remark], trial: Trial, fork: int, first_on_trial: int) -> list[Remark]:
    """Without those of the draft that was dropped. The rounds of the plain one lie between these two."""
    found = []
    for remark in remarks:
        if remark.position not in trial.places or remark.round <= fork:
            found.append(remark)
        elif remark.round == first_on_trial:
            found.append(_verdict(remark, trial) if remark.status is Status.CHOSEN else remark)
        elif trial.is_kept == (remark.round > first_on_trial):
            found.append(remark)
    return found


def _verdict(remark: Remark, trial: Trial) -> Remark:
    if trial.cost is None:
        return replace(remark, status=Status.NOT_CHOSEN, evidence="the function's budget for versions ran out")
    if trial.is_kept and remark.position in trial.undone:
        return replace(remark, status=Status.NOT_CHOSEN, evidence=f"these nests would save less than {LEAST_GAIN:.0%}")
    remark = replace(remark, cost=trial.cost, other_cost=trial.other_cost)
    if trial.is_kept:
        return replace(remark, evidence="the function's cost once optimized, if the overlap test passes")
    why = f"once optimized, the nests would save less than {LEAST_GAIN:.0%}"
    return replace(remark, status=Status.NOT_CHOSEN, evidence=why)
