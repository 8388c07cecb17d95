"""Ranges and known bits of the classes of integer values."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property, reduce

from eqopt.egraph.encode.program import Program
from eqopt.egraph.runtime.snapshot import Graph
from eqopt.egraph.terms import AffineSum, Const, InRange, Pure, Range, Term, loops
from eqopt.egraph.terms.value_ranges import TRANSFERS, Known, aligned, anything, between, join, meet, of_op
from eqopt.frontend.ir.types import bit_width


class Analysis:
    """Answers for one round. The forms of a class are equal, so what holds of one holds of the class."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._graph = Graph()
        self._members: dict[Term, list[Term]] = {}
        self._known: dict[Term, Known] = {}

    def of(self, value: Term, graph: Graph) -> Known:
        """The value must be an integer of at least one bit."""
        if graph is not self._graph:
            members = defaultdict(list)
            for term, class_ in graph.classes.items():
                members[class_].append(term)
            for class_, terms in members.items():
                if len(terms) != len(self._members.get(class_, ())):
                    self._known.pop(class_, None)
            self._graph, self._members = graph, members
        return self._class(value)

    def _class(self, value: Term) -> Known:
        class_ = self._graph.find(value.plain)
        known = self._known.get(class_)
        if known is None:
            known = self._known[class_] = anything(bit_width(class_.type) or 1)  # for a class that contains itself
            for form in (class_, *self._members.get(class_, ())):
                known = meet(known, self._form(form, known.width))
            self._known[class_] = known
        return known

    def _form(self, form: Term, width: int) -> Known:
        if isinstance(form, Const):
            return reduce(join, [between(width, bits, bits) for bits in form.bits])
        if form in self._ranges:
            lower, upper, step = [self._class(bound) for bound in self._ranges[form].operands]
            inside = between(width, lower.least, max(lower.least, upper.greatest - 1))
            return aligned(inside, min(lower.trailing_zeros, step.trailing_zeros))
        has_transfer = isinstance(form, AffineSum) or form.head in TRANSFERS
        if has_transfer and isinstance(form, Pure) and all(bit_width(operand.type) for operand in form.operands):
            return of_op(form, width, [self._class(operand) for operand in form.operands])
        return anything(width)

    @cached_property
    def _ranges(self) -> dict[Term, Range]:
        """Of the input's induction variables that cannot wrap."""
        facts = (term for term in self.program.terms.all[: self.program.encoded] if isinstance(term, InRange))
        return {fact.induction: fact.range for fact in facts if loops.is_steady(fact.range)}
