"""Assumptions under which terms get simpler.

The definitions of ranges choose among forms, mostly to spare a minimum or maximum. Once it is known whether a loop is
empty, nearly all those choices are decided or come to the same.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from itertools import combinations

import z3

from eqopt.audit.prove.logic.linearize import GLANCE, Linearizer, Unknown
from eqopt.audit.prove.logic.symbols import Expr, both, implies, negate, rebuilt
from eqopt.audit.prove.logic.theory import Theory

MOST_SPLITS = 6


class Context:
    def __init__(self, theory: Theory, linearizer: Linearizer, assumed: Expr, parent: Context | None = None) -> None:
        self.theory, self.linearizer, self.assumed = theory, linearizer, assumed
        self.depth: int = parent.depth + 1 if parent else 0
        self.solver = linearizer.solver(assumed)
        self.variables = theory.variables_in(assumed)
        self.lemmas: list[Expr] = []  # on which the simplifications rest
        self._simpler: dict[int, tuple[Expr, Expr]] = {}
        self._refuted: dict[tuple[int, int], tuple[Expr, bool]] = {}
        self._models: deque[Expr] = deque(maxlen=8)
        self._children: dict[int, list[Context]] = {}

    def refutes(self, claim: Expr, rounds: int = GLANCE) -> bool:
        """Whether a quick look shows that the claim cannot hold here."""
        if z3.is_true(claim := z3.simplify(claim)) or z3.is_false(claim):
            return bool(z3.is_false(claim))
        if (claim.get_id(), rounds) not in self._refuted:
            try:
                found = not self.has_seen(claim) and self.finds_no_model(claim, rounds)
            except Unknown:
                found = False
            self._refuted[claim.get_id(), rounds] = claim, found
        return self._refuted[claim.get_id(), rounds][1]

    def has_seen(self, claim: Expr) -> bool:
        """Most claims that can hold do so in one of the last few models, which spares a search."""
        return any(self.linearizer.satisfies(model, claim) for model in self._models)

    def finds_no_model(self, claim: Expr, rounds: int) -> bool:
        if (model := self.linearizer.search(self.solver, claim, rounds, exact=False)) is not None:
            self._models.appendleft(model)
        return model is None

    def rules_out(self, claim: Expr) -> bool:
        return self.refutes(self.simplified(claim))

    def uses(self, lemma: Expr) -> bool:
        if found := self.refutes(negate(lemma)):
            self.lemmas.append(lemma)
        return found

    def simplified(self, term: Expr) -> Expr:
        if not self.theory.shape(term).has_choice:
            return term
        if (found := self._simpler.get(term.get_id())) is None:
            found = self._simpler[term.get_id()] = term, self._simplified(term)
        return found[1]

    def _simplified(self, term: Expr) -> Expr:
        if (shape := self.theory.shape(term)).kind != z3.Z3_OP_ITE or not z3.is_int(term):
            return rebuilt(term, [self.simplified(child) for child in shape.children])
        condition = self.simplified(term.arg(0))
        is_fixed = self.theory.variables_in(condition) <= self.variables
        for truth, arm in ((condition, term.arg(1)), (negate(condition), term.arg(2))):
            if is_fixed and self.uses(truth):
                return self.simplified(arm)
        then, otherwise = self.simplified(term.arg(1)), self.simplified(term.arg(2))
        if then.eq(otherwise):
            return then
        if is_fixed and self.theory.variables_in(then + otherwise) <= self.variables:
            for truth, arm in ((condition, otherwise), (negate(condition), then)):
                if self.uses(implies(truth, then == otherwise)):
                    return arm
        return z3.If(condition, then, otherwise)

    def unified(self, term: Expr) -> Expr:
        """With one name for factors that are equal here, as linearization compares only multiples of one factor."""
        for one, other in combinations([z3.simplify(self.simplified(each)) for each in self.theory.factors], 2):
            if self.theory.variables_in(one + other) <= self.variables and self.uses(one == other):
                term = z3.substitute(term, (other, one))
        return term

    @property
    def known(self) -> Expr:
        """All that is assumed, in its simple form."""
        simple = self.unified(z3.simplify(self.simplified(self.assumed)))
        return both(simple, *self.lemmas)

    def binding(self, question: Expr) -> tuple[Expr, Expr]:
        """What is known, less the products that hang on an answer that may be no; and that those answers are no."""
        asked, whole = self.theory.variables_in(question), self.theory.shape(z3.simplify(self.known))
        kept, denials = [], []
        for fact in whole.parts if whole.kind == z3.Z3_OP_AND else [whole]:
            ways = fact.parts if fact.multiplies and fact.kind == z3.Z3_OP_OR else []
            free = (way.term for way in ways if way.kind == z3.Z3_OP_NOT and not way.parts[0].parts)
            denial = next((no for no in free if no.arg(0).get_id() not in asked and not self.refutes(no)), None)
            kept.append(fact.term) if denial is None else denials.append(denial)
        return both(*kept), both(*denials)

    def split(self, cases: Sequence[Expr]) -> list[Context]:
        """One for each of the cases that may hold."""
        if (key := cases[0].get_id()) not in self._children:
            simple = [case for case in map(self.simplified, cases) if not self.refutes(case)]
            self._children[key] = [
                Context(self.theory, self.linearizer, z3.simplify(both(self.known, case)), self) for case in simple
            ]
        return self._children[key]

    def open_choice(self, term: Expr) -> Expr:
        """An answer of an analysis by which the term still chooses among products, if one is worth a split."""
        pending, seen = [self.theory.shape(term)], set()
        while pending and self.depth < MOST_SPLITS:
            shape = pending.pop()
            if shape.id in seen or not shape.has_choice or not shape.multiplies:
                continue
            seen.add(shape.id)
            if shape.kind == z3.Z3_OP_UNINTERPRETED:
                continue
            if shape.kind == z3.Z3_OP_ITE and z3.is_int(shape.term) and not shape.parts[0].parts:
                return shape.children[0]
            pending += shape.parts
        return None
