"""What fast-math flags allow, judged for each value that a run shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter import Behaviour
from eqopt.audit.semantics.interpreter.behaviour import Seen
from eqopt.audit.semantics.interpreter.freedoms import LIBRARY, OPEN, Freedoms, freedoms_of
from eqopt.audit.semantics.interpreter.relaxation import REGROUPING
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.semantics.meaning import POISON
from eqopt.frontend.semantics.meaning.scalars import flags_of

FREEING_FLAGS = REGROUPING | {"nsz"}
ANY_ROUNDING = REGROUPING | {LIBRARY, OPEN}  # a value with none of these freedoms is fixed, but for a zero's sign
UNBOUNDED = frozenset(["reassoc", "afn", OPEN])  # the other freedoms allow a few forms only


def flags_among(ops: Sequence[Op]) -> set[str]:
    return {flag for op in ops for flag in flags_of(op.properties)}


def without(behaviour: Behaviour, freedoms: Set[str]) -> Behaviour:
    """With poison for each value that has one of these freedoms."""

    def blank(datum: Datum) -> Datum:
        if isinstance(datum, tuple):
            return tuple(map(blank, datum))
        return POISON if freedoms_of(datum) & freedoms else datum

    def blank_all(seen: list[Seen]) -> list[Seen]:
        return [
            each._replace(
                contents=each.contents and list(map(blank, each.contents)),
                around={k: blank(datum) for k, datum in each.around.items()},
            )
            for each in seen
        ]

    trace = [event._replace(seen=blank_all(event.seen)) for event in behaviour.trace]
    return replace(behaviour, results=blank_all(behaviour.results), memory=blank_all(behaviour.memory), trace=trace)


def added_freedom(before: Behaviour, earned: Freedoms, after: Behaviour, taken: Freedoms) -> str | None:
    """A flag that frees a value of AFTER, and not that value of BEFORE. The two runs show the same things."""
    old = dict(before.scalars())

    def unearned() -> Iterator[tuple[Set[str], Set[str]]]:
        yield taken.leaked, earned.leaked or earned.granted
        for key, scalar in after.scalars():
            if old.get(key, POISON) is not POISON:
                yield freedoms_of(scalar), freedoms_of(old[key]) | earned.leaked

    added = ((new - had) & FREEING_FLAGS for new, had in unearned() if "reassoc" not in had)
    return next((min(flags) for flags in added if flags), None)
