"""What a rule's expressions stand for in a proof."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import z3

from eqopt.audit.semantics.smt.terms import FALSE, TRUE, Expr, Term, both, either, negate, sort_of
from eqopt.frontend.ir.types import Type


class Unmodelled(Exception):
    """Z3 cannot stand for this rule, which must be tested on programs. The message says why."""


class UnmodelledType(Unmodelled):
    """At these types, that is. Others may do."""


class Inapplicable(Exception):
    """The rule cannot apply at these types."""


@dataclass(frozen=True, eq=False)
class Symbolic:
    """A value, with the op that makes it, so that a model can be turned back into a program."""

    term: Term
    type: Type
    is_constant: bool = False
    undefined: Expr = FALSE  # computing it is undefined behaviour
    name: str = ""
    head: str = ""
    flags: int = 0
    operands: tuple[Symbolic, ...] = ()
    choices: tuple[Expr, ...] = ()  # the signs of zeros that `nsz` leaves open
    arms: tuple[Expr, Symbolic, Symbolic] | None = None  # of `a if c else b`


Result = Any  # a Symbolic, a count, a Z3 condition, or a literal's text


@dataclass
class Facts:
    """Gathers what is known while one rule is evaluated."""

    contracts: list[Expr] = field(default_factory=list)  # of the answers of analyses; always true
    needs: list[Expr] = field(default_factory=list)  # without which the rule does not apply
    path: Expr = TRUE  # `and` and `or` skip their second operand
    bounds: set[str] = field(default_factory=set)
    axioms: set[str] = field(default_factory=set)  # the primitives whose promises were used
    opaque: set[str] = field(default_factory=set)  # the ops that uninterpreted functions stand for
    answers: dict[object, Symbolic] = field(default_factory=dict)
    made: int = 0
    calls: int = 0  # of definitions
    skipped: str | None = None  # a guard that is taken to hold
    is_precise: bool = False  # analyses know all there is; good for examples, and no basis for a proof

    def fresh(self, sort: Expr) -> Expr:
        """Numbered from 0 in each evaluation, so that i64 and index give the very same formula."""
        self.made += 1
        return z3.Const(f"?{self.made}", sort)

    def need(self, condition: Expr) -> None:
        self.needs.append(either(negate(self.path), condition))
        if self.needs[-1] is FALSE:
            raise Inapplicable

    def only_if(self, condition: Expr) -> Expr:
        """An answer that may be false for no reason."""
        if self.is_precise:
            return condition
        answer = self.fresh(z3.BoolSort())
        self.contracts.append(either(negate(answer), condition))
        return answer

    def unless_poison(self, value: Symbolic, condition: Expr) -> Expr:
        return self.only_if(either(value.term.poison, condition))

    def some_constant(self, value: Symbolic, holds: Callable[[Expr, Expr], Expr], best: Expr) -> Symbolic:
        """Any constant for which `holds(constant, value)`, unless the value is poison. None is better than `best`."""
        if self.is_precise:
            return Symbolic(Term(best), value.type, is_constant=True)
        question = value, holds.__code__  # asked twice, an analysis gives one answer
        if question not in self.answers:
            answer = self.fresh(sort_of(value.type))
            self.contracts.append(either(value.term.poison, holds(answer, value.term.value)))
            self.answers[question] = Symbolic(Term(answer), value.type, is_constant=True)
        return self.answers[question]

    def taken(self) -> Expr:
        """What has been needed since the last call."""
        needs, self.needs = both(*self.needs), []
        return needs
