"""The `size` cost model: the number of ops, constants aside."""

from __future__ import annotations

from eqopt.egraph.analysis.structured import is_structured, space
from eqopt.egraph.terms import Do, For, Goto, If, Nil, Shape, Shaped, Term, linear, shaped
from eqopt.egraph.terms.heads import name_of
from eqopt.extract.costs.prices import Prices
from eqopt.frontend.interfaces import BRANCH

# Fractions break ties towards the form that later rules and elaboration make more of.
JUMP = 0.5
AFFINE = 0.9


class SizePrices(Prices):
    def op(self, term: Term) -> float:
        if isinstance(term, For):
            return 2.0  # with its terminator
        if isinstance(term, If):
            return 2.0 if isinstance(term.otherwise, Nil) and not term.else_yields else 3.0
        if term.head in BRANCH and isinstance(term, Do):
            targets = [each.label for each in term.operands if isinstance(each, Goto)]
            if not BRANCH[term.head].fixed_operands:
                return JUMP
            if BRANCH[term.head].successors == 2 and len(set(targets)) == 1:
                return 2.0 + JUMP  # as a jump, it would go, when its target is joined to it
        if isinstance(term, Shaped) and term.head not in self.program.declared_costs:
            return self._shaped(term) / len(shaped.results(self.terms, term))
        if term.head in self.terms.shapes and len(self.terms.shapes[term.head].result_types) > 1:
            return 1 / len(self.terms.shapes[term.head].result_types)
        if term.head in linear.AFFINE:
            return AFFINE
        if term.head in linear.EXTREMES:
            return 1.0 + len(term.kids) / 1000
        return self.program.declared_costs.get(name_of(term.head), 1.0)

    def _shaped(self, op: Shaped) -> float:
        """With its body, even one that custom syntax does not show."""
        yields = space(self.program, op).yields if is_structured(op) else op.attributes.yields
        inside = sum(
            each.head != "body.element" and (bool(each.kids) or is_structured(op)) for each in shaped.bound_in(yields)
        )
        ties = max(len(op.operands), 1) + (op.head == "linalg.generic") + shaped.is_size_of_op(op)
        return 1.0 + bool(yields) + inside + ties / 1000

    def called(self, call: Do) -> float:
        return self.calls.share(call)

    def weight(self, value: Term) -> float:
        return 1.0

    def repeats(self, statement: Term) -> float:
        return 1 / statement.flags if isinstance(statement, Shape) else 1.0
