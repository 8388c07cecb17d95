"""Learns a formula from examples. A set of examples is a bit mask, and a condition is the sets on which it holds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

MOST_CONJUNCTS = 4
MOST_STEPS = 30_000


class Feature(NamedTuple):
    good: int
    bad: int
    worth: float  # below 1: what remains of a conjunction's score if it has this part too


def best_conjunction(features: Sequence[Feature], wanted: int, bad: int, least: float) -> tuple[int, ...] | None:
    """The positions of features that together hold on no bad example, and on the most wanted ones for their number."""
    best, record, steps = None, least, MOST_STEPS

    def extend(chosen: tuple[int, ...], open_: list[int], good: int, left: int, worth: float) -> None:
        nonlocal best, record, steps
        if not left:
            best, record = chosen, good.bit_count() * worth
            return
        if len(chosen) == MOST_CONJUNCTS:
            return
        scores = {k: (good & features[k].good).bit_count() * worth * features[k].worth for k in open_}
        open_ = [k for k in open_ if scores[k] > record]
        newest = 1 << (left.bit_length() - 1)  # some part must rule it out
        for k in sorted((k for k in open_ if not features[k].bad & newest), key=lambda k: -scores[k]):
            if scores[k] > record and (steps := steps - 1) > 0:
                open_ = [other for other in open_ if other != k]
                extend((*chosen, k), open_, good & features[k].good, left & features[k].bad, worth * features[k].worth)

    extend((), list(range(len(features))), wanted, bad, 1.0)
    return None if best is None else tuple(sorted(best))
