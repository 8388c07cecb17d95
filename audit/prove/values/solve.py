"""Asks Z3, and tries edge values where it is slow."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import z3

from eqopt.audit.fuzz.constants import some_bits
from eqopt.audit.prove.values.narrow_floats import constant
from eqopt.audit.prove.values.symbols import Symbolic
from eqopt.audit.semantics.smt.terms import FALSE, Expr, milliseconds

GLANCE = 0.1  # seconds in which most questions are answered
SAMPLES = 100
SLOW_SAMPLES = 3  # that time out too, after which no more are tried
# Z3 stops by its own count of steps, so a busy machine proves as much. The clock is for what it fails to count.
STEPS_PER_SECOND = 2_500_000
CLOCK_FACTOR, CLOCK_SECONDS = 20, 10


class Answer(NamedTuple):
    model: Expr = None
    timed_out: bool = False


class Solver:
    """Remembers its answers, as i64 and index, and the cases of a rule, often ask the same."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Expr, Answer]] = {}

    def find(
        self, formula: Expr, seconds: float, leaves: Sequence[Symbolic] = (), power: Symbolic | None = None
    ) -> Answer:
        """A model of the formula. It implies that `power` is a power of two."""
        formula = formula if formula is FALSE else z3.simplify(formula)
        if z3.is_false(formula):
            return Answer()
        if formula.get_id() not in self._known:
            self._known[formula.get_id()] = formula, _search(formula, seconds, leaves, power)
        return self._known[formula.get_id()][1]


def check(formula: Expr, seconds: float) -> Answer:
    solver = z3.Solver()
    solver.add(formula)
    return limited(solver, seconds)


def limited(solver: Expr, seconds: float) -> Answer:
    steps = int(min(max(seconds * STEPS_PER_SECOND, 1), 2**32 - 1))
    solver.set(rlimit=steps, timeout=milliseconds(CLOCK_FACTOR * max(seconds, 0) + CLOCK_SECONDS), ctrl_c=False)
    answer = solver.check()
    return Answer(solver.model() if answer == z3.sat else None, answer == z3.unknown)


def _spent() -> float:
    """All that Z3 has counted in this process, in seconds."""
    solver = z3.SimpleSolver()
    solver.check()
    return float(solver.statistics().get_key_value("rlimit count")) / STEPS_PER_SECOND


def _search(formula: Expr, seconds: float, leaves: Sequence[Symbolic], power: Symbolic | None) -> Answer:
    answer = check(formula, min(GLANCE, seconds))
    if not answer.timed_out:
        return answer
    random, slow = Random(0), 0
    for _ in range(SAMPLES if leaves and not any(z3.is_real(leaf.term.value) for leaf in leaves) else 0):
        terms = [(leaf.term, constant(some_bits(leaf.type, random), leaf.type).value) for leaf in leaves]
        pins = [(term.value, value) for term, value in terms]
        answer = _pinned(formula, pins + [(t.poison, FALSE) for t, _ in terms if t.poison is not FALSE], GLANCE)
        if answer.model is not None:
            return answer
        if (slow := slow + answer.timed_out) == SLOW_SAMPLES:
            break
    if power is None:
        return check(formula, seconds)
    unknown, deadline = power.term.value, _spent() + seconds
    for position in range(unknown.size()):
        answer = _pinned(formula, [(unknown, z3.BitVecVal(1 << position, unknown.size()))], deadline - _spent())
        if answer.model is not None or answer.timed_out:
            break
    return answer


def _pinned(formula: Expr, pins: list[tuple[Expr, Expr]], seconds: float) -> Answer:
    rest = z3.simplify(z3.substitute(formula, *pins))
    if z3.is_false(rest):
        return Answer()
    # The pins alone are a model if nothing remains, and a small limit must not lose it.
    return check(z3.And(rest, *(a == b for a, b in pins)), math.inf if z3.is_true(rest) else seconds)
