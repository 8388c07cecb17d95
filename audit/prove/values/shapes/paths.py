"""Symbolic execution: a rule is evaluated once for each way in which its conditions may fall."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import z3

from eqopt.audit.prove.values.shapes.divisions import Division
from eqopt.audit.prove.values.symbols import Inapplicable, Unmodelled
from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, truth

T = TypeVar("T")
MOST_PATHS = 20_000
MOST_BRANCHES = 200  # on one path
_PRUNING_STEPS = 20_000


class Path:
    """`trail` has, for each branch on the way, the arms that are still to be taken. This path takes the first."""

    def __init__(self, trail: list[list[int]]) -> None:
        self.trail, self.depth, self.made, self._asserted = trail, 0, 0, 0
        self.conditions: list[Expr] = []  # of the arms taken
        self.facts: list[Expr] = []
        self.axioms: set[str] = set()
        self.left_out: set[str] = set()  # in words, what no path covers
        self.divisions: list[Division] = []
        self.memo: dict[object, Expr] = {}

    def fresh(self, sort: Expr) -> Expr:
        self.made += 1
        return z3.Const(f"?{self.made}", sort)

    def only_if(self, condition: Expr) -> Expr:
        """An answer that may be false for no reason."""
        answer = self.fresh(z3.BoolSort())
        self.facts.append(z3.Implies(answer, condition))
        return answer

    def need(self, condition: Expr | bool) -> None:
        if truth(condition) is FALSE:
            raise Inapplicable
        self.conditions.append(truth(condition))

    def assume(self, condition: Expr) -> None:
        """As `need`, of something that `decide` will be asked."""
        self.need(condition)
        self.memo["decided", condition.get_id()] = True

    def branch(self, conditions: Sequence[Expr]) -> int:
        """The position of a condition that holds. Where none does, the rule does not apply."""
        if self.depth == len(self.trail):
            if self.depth == MOST_BRANCHES:
                raise Unmodelled(f"it branches more than {MOST_BRANCHES} times")
            if not (arms := [k for k, condition in enumerate(conditions) if self._may_hold(condition)]):
                raise Inapplicable
            self.trail.append(arms)
        arm, self.depth = self.trail[self.depth][0], self.depth + 1
        self.need(conditions[arm])
        return arm

    def choose(self, options: Sequence[T]) -> T:
        return options[self.branch([TRUE] * len(options))]

    def decide(self, condition: Expr | bool) -> bool:
        if (condition := truth(condition)) is TRUE or condition is FALSE:
            return condition is TRUE
        key = "decided", condition.get_id()
        if key not in self.memo:
            self.memo[key] = self.branch([condition, z3.Not(condition)]) == 0
        return bool(self.memo[key])

    def _may_hold(self, condition: Expr) -> bool:
        if condition is TRUE or condition is FALSE:
            return condition is TRUE
        assert_all(self._solver, self.conditions[self._asserted :])
        self._asserted = len(self.conditions)
        return bool(self._solver.check(condition) != z3.unsat)

    @cached_property
    def _solver(self) -> Expr:
        solver = z3.SimpleSolver()
        solver.set(rlimit=_PRUNING_STEPS, ctrl_c=False)
        return solver


def assert_all(solver: Expr, conditions: Sequence[Expr]) -> None:
    """As `solver.add`, without its checks, which take longer than most of these questions."""
    for condition in conditions:
        if condition is not TRUE:
            z3.Z3_solver_assert(solver.ctx.ref(), solver.solver, condition.as_ast())


def paths(start: Sequence[int] = ()) -> Iterator[Path]:
    """Those that take these arms first. Each must be run to its end before the next is asked for."""
    trail = [[arm] for arm in start]
    for _ in range(MOST_PATHS):
        yield Path(trail)
        while trail and len(trail[-1]) == 1:
            trail.pop()
        if not trail:
            return
        del trail[-1][0]
    raise Unmodelled(f"it has more than {MOST_PATHS:,} paths")
