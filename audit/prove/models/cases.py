"""Evaluation by cases. Where the optimizer would decide one way or the other, both are followed."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import z3

from eqopt.audit.prove.logic import arithmetic
from eqopt.audit.prove.logic.symbols import (
    FALSE,
    Expr,
    Inapplicable,
    Many,
    Range,
    Symbol,
    Unmodelled,
    Value,
    both,
    either,
    is_count,
    is_truth,
    lifted,
    negate,
    pick,
)
from eqopt.audit.prove.logic.theory import Theory

MOST_CASES = 64  # of one expression
MOST_RUNS = 20_000  # in all


class Case(NamedTuple):
    """Where `path` holds, the result is this one if `needs` holds too, and else there is none."""

    path: Expr
    needs: Expr
    result: Symbol


@dataclass
class _Run:
    script: tuple[bool, ...] = ()  # the first decisions; later ones are yes
    taken: dict[int, tuple[Expr, bool]] = field(default_factory=dict)
    needs: list[Expr] = field(default_factory=list)


class Cases:
    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self._run = _Run()
        self._runs = 0

    def decide(self, truth: Expr) -> bool:
        if isinstance(truth, bool):
            return truth
        if z3.is_true(simple := z3.simplify(truth)) or z3.is_false(simple):
            return bool(z3.is_true(simple))
        run = self._run
        usual = run.script[len(run.taken)] if len(run.taken) < len(run.script) else True
        return run.taken.setdefault(truth.get_id(), (truth, usual))[1]

    def need(self, truth: Expr) -> None:
        """Without this, the rule does not apply."""
        if z3.is_false(truth := lifted(truth)):
            raise Inapplicable
        self._run.needs.append(truth)

    def of(self, evaluate: Callable[[], Symbol]) -> list[Case]:
        """Runs it once for each way that its decisions can go."""
        found, scripts, outer = list[Case](), [tuple[bool, ...]()], self._run
        while scripts:
            self._runs += 1
            if len(found) > MOST_CASES or self._runs > MOST_RUNS:
                raise Unmodelled("there are too many cases")
            run = self._run = _Run(scripts.pop())
            try:
                result = evaluate()
                path = both(*(truth if taken else negate(truth) for truth, taken in run.taken.values()))
                found.append(Case(path, both(*run.needs), result))
            except Inapplicable:
                pass
            finally:
                self._run = outer
            decisions = tuple(taken for _, taken in run.taken.values())
            scripts += [(*decisions[:k], False) for k in range(len(run.script), len(decisions))]
        return found

    def joined(self, cases: Sequence[Case]) -> Symbol:
        """One result for all the cases. Where they differ in form, the caller splits into cases too."""
        self.need(either(*(both(case.path, case.needs) for case in cases)))
        result = cases[-1].result
        for case in reversed(cases[:-1]):
            if (result := self._merged(case.path, case.result, result)) is None:
                return next((case for case in cases[:-1] if self.decide(case.path)), cases[-1]).result
        return result

    def _merged(self, condition: Expr, then: Symbol, otherwise: Symbol) -> Symbol:
        if then is otherwise:
            return then
        if (is_truth(then) and is_truth(otherwise)) or (is_count(then) and is_count(otherwise)):
            return pick(condition, then, otherwise)
        if isinstance(then, Value) and isinstance(otherwise, Value):
            return arithmetic.merge(self.theory, condition, then, otherwise)
        if isinstance(then, Range) and isinstance(otherwise, Range):
            return Range(
                *self._merged(condition, (*then.bounds, then.unsigned), (*otherwise.bounds, otherwise.unsigned))
            )
        for truth, run, one in ((condition, then, otherwise), (negate(condition), otherwise, then)):
            if _are_values(run) and isinstance(one, Value) and not self.theory.indices_in((condition, one)):
                return self._run_or_one(truth, run, one)
        if isinstance(then, tuple) and isinstance(otherwise, tuple) and len(then) == len(otherwise):
            items = tuple(self._merged(condition, *pair) for pair in zip(then, otherwise, strict=True))
            return None if any(each is None for each in items) else items
        return None

    def _run_or_one(self, condition: Expr, run: Many, one: Value) -> Many:
        """One run for both, or all that is made of the list would be made twice."""

        def make() -> Many:
            item = arithmetic.merge(self.theory, condition, run.item, one)
            member, length = pick(condition, run.member, run.index == 0), pick(condition, run.length, 1)
            self.theory.indices[run.index].append(lifted(0))
            names = {**run.mentions, **one.mentions}
            uses = {n: pick(condition, run.mentions.get(n, FALSE), one.mentions.get(n, FALSE)) for n in names}
            return Many(run.index, member, item, length, uses)

        return self.theory.once(("run or one", condition, run, one), make)


def _are_values(symbol: Symbol) -> bool:
    return isinstance(symbol, Many) and isinstance(symbol.item, Value) and not symbol.name and not symbol.call
