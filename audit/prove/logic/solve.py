"""Asks Z3, with the facts of a theory stated at the points that a question speaks of."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product

import z3

from eqopt.audit.prove.logic.context import Context
from eqopt.audit.prove.logic.linearize import MOST_ROUNDS, Linearizer, Unknown
from eqopt.audit.prove.logic.symbols import TRUE, Expr, Unmodelled, both, either, negate
from eqopt.audit.prove.logic.theory import Shape, Theory

STEPS = 10_000_000  # of Z3's own, for one check, so that a busy machine proves as much
SEEDS = 3
MOST_INSTANCES = 5000  # of facts, in one question
Point = tuple[tuple[Expr, Expr], ...]  # terms for the variables of names and the numbers of copies


def at(point: Point, term: Expr) -> Expr:
    return z3.substitute(term, *point) if point and z3.is_expr(term) else term


class Solver:
    """`given` holds throughout. It is about the terms of the match, and not about any one iteration."""

    def __init__(self, theory: Theory, given: Expr) -> None:
        self.theory, self.linearizer = theory, Linearizer(theory, STEPS)
        self.splits: list[list[Expr]] = []  # each a list of cases, of which one holds; used where unknowns multiply
        self._general: list[Shape] = []
        self._stated = len(theory.facts)
        self._sorted = 0
        self._answers: dict[int, tuple[Expr, Expr]] = {}
        whole = both(given, *theory.facts, *self.at_witnesses(theory.facts, theory.witnesses))
        self.settled = self._settled(whole)
        self._sides = [(z3.Ast * len(self.settled))(*(pair[side].ast for pair in self.settled)) for side in (0, 1)]
        self.root = Context(theory, self.linearizer, self.plain(whole))
        parts = theory.shape(self.root.assumed)
        linear = [each.term for each in parts.parts if not each.multiplies and parts.kind == z3.Z3_OP_AND]
        # Many questions need nothing that is given, or no product in it, and are quicker without.
        self._bare, self._linear = (Context(theory, self.linearizer, each) for each in (TRUE, both(*linear)))

    def _settled(self, whole: Expr) -> Point:
        """The unknown conditions and types that have only one value. Questions are much smaller without them."""
        solver = self.linearizer.solver(whole)
        if solver.check() != z3.sat:
            return ()
        unknowns = [each() for each in solver.model().decls() if each.arity() == 0]
        values = {
            each: solver.model().eval(each) for each in unknowns if z3.is_bool(each) or str(each).startswith("type")
        }
        while (
            values and (answer := solver.check(either(*(each != value for each, value in values.items())))) != z3.unsat
        ):
            model = solver.model() if answer == z3.sat else None
            values = {each: value for each, value in values.items() if model and model.eval(each, True).eq(value)}
        return tuple(values.items())

    def plain(self, term: Expr) -> Expr:
        if self.settled and isinstance(term, z3.BoolRef):  # `z3.substitute` would check each pair anew
            term = z3.BoolRef(z3.Z3_substitute(term.ctx_ref(), term.ast, len(self.settled), *self._sides))
        else:
            term = at(self.settled, term)
        return z3.simplify(term)

    def is_possible(self) -> bool:
        """False if the rule can never apply."""
        return bool(self.root.solver.check() != z3.unsat)

    def entails(self, claim: Expr) -> bool:
        """Whether a quick look shows that this follows from what is given."""
        return self.root.refutes(self.plain(negate(claim)))

    def model(self, question: Expr, points: Iterable[Point] = (), requisites: Sequence[Expr] = ()) -> Expr:
        """One in which the question holds, or None. Raises Unknown.

        The question is known to have none where one of the `requisites` has none.
        """
        question, unknown = self.completed(question, points := list(points)), None
        if self.theory.varying and not z3.is_false(question):
            return self.point_by_point(question, points)
        if question.get_id() in self._answers:
            return self._answers[question.get_id()][1]
        model = None
        for case, simple in self.open_cases(self.root, question, list(map(self.plain, requisites)), self.splits):
            try:
                model = self.searched(case, simple)
            except Unknown as error:
                unknown = error
            if model is not None:
                break
        if model is None and unknown:
            raise unknown
        self._answers[question.get_id()] = question, model
        return model

    def point_by_point(self, question: Expr, points: Sequence[Point]) -> Expr:
        """Where the rule goes through the operands of a minimum or maximum.

        The facts at their witnesses are so many that each point gets only its own, and only once the earlier ones fail.
        A model needs none of them if each witness is the first item, at which they are stated anyway.
        """
        witnesses = [witness for _, witness in (*self.theory.witnesses, *self.theory.varying)]
        are_first = [at(point, witness) == 0 for point in [(), *points] for witness in witnesses]
        if (model := self.persisted(both(self.root.assumed, question, *are_first))) is not None:
            return model
        general = [each.term for each in self.general()]
        facts = self.theory.once(("varying", general), lambda: both(*self.at_witnesses(general, self.theory.varying)))
        for point in points or [()]:
            if self.root.refutes(question):
                return None
            question = both(question, self.plain(at(point, facts)))
        return self.persisted(both(self.root.assumed, question))

    def at_witnesses(self, facts: Sequence[Expr], witnesses: Sequence[tuple[Expr, Expr]]) -> list[Expr]:
        return [at((pair,), fact) for pair in witnesses for fact in facts if pair[0] in self.theory.indices_in(fact)]

    def searched(self, case: Context, question: Expr) -> Expr:
        """First without the promises of analyses that may as well have said no: their products slow the search."""
        binding, denials = case.binding(question)
        if self.persisted(both(binding, question)) is None:
            return None
        model = self.persisted(both(binding, denials, question))
        return self.persisted(both(case.known, question)) if model is None else model

    def persisted(self, formula: Expr, seed: int = 0) -> Expr:
        """A search depends on the models that Z3 happens to give, so one that fails is worth another seed."""
        solver = self.linearizer.solver(both(*(each == value for each, value in self.settled)))
        solver.set(random_seed=seed)
        try:
            return self.linearizer.search(solver, formula)
        except Unknown:
            if seed + 1 == SEEDS:
                raise
            return self.persisted(formula, seed + 1)

    def refutes(self, question: Expr, points: Iterable[Point] = ()) -> bool:
        """Whether the question is shown to have no model, without a search for one."""
        return next(self.open_cases(self.root, self.completed(question, points), [], self.splits), None) is None

    def completed(self, question: Expr, points: Iterable[Point]) -> Expr:
        if z3.is_false(question := self.plain(question)):
            return question
        later = self.theory.facts[self._stated :]
        return both(question, *map(self.plain, later), *self.stated(question, list(points)))

    def open_cases(
        self, context: Context, question: Expr, requisites: list[Expr], splits: Sequence[list[Expr]]
    ) -> Iterator[tuple[Context, Expr]]:
        """Those in which the question is not refuted, each with the form that it has there."""
        if context is self.root and (self._bare.refutes(question, 2) or self._linear.refutes(question, 1)):
            return
        if splits and self.theory.multiplies(question):
            for case in context.split([self.plain(each) for each in splits[0]]):
                yield from self.open_cases(case, question, requisites, splits[1:])
        elif context is self.root or not any(map(context.rules_out, requisites)):
            question = z3.simplify(context.unified(z3.simplify(context.simplified(question))))
            if self.theory.multiplies(question) and (flag := context.open_choice(question)) is not None:
                yield from self.open_cases(context, question, requisites, [[flag, negate(flag)]])
            elif not context.refutes(question, MOST_ROUNDS // 2):
                yield context, question

    def stated(self, question: Expr, points: Sequence[Point]) -> list[Expr]:
        """The facts that bear on the question, at each point and for each index that may matter there."""
        found, budget = dict[int, Expr](), MOST_INSTANCES
        functions, left = set(self.theory.shape(question).functions), list(self.general())
        terms_for = cache(lambda index: self.terms_for(index, points))
        while related := [fact for fact in left if not fact.functions or not functions.isdisjoint(fact.functions)]:
            taken = {each.id for each in related}
            left = [fact for fact in left if fact.id not in taken]
            for fact in related:
                functions |= fact.functions
                indices = self.theory.ordered(self.theory.indices_in(fact.term))
                for point in [(), *points]:
                    point = tuple(pair for pair in point if pair[0].get_id() in fact.variables)
                    others = [index for index in indices if not any(index.eq(variable) for variable, _ in point)]
                    choices = list(map(terms_for, others))
                    if (budget := budget - math.prod(map(len, choices))) < 0:
                        raise Unmodelled("a proof would need too many facts about the items of its lists")
                    for terms in product(*choices) if point or others else ():
                        instance = self.plain(at((*point, *zip(others, terms, strict=True)), fact.term))
                        if instance.get_id() != fact.id:
                            found[instance.get_id()] = instance
        return list(found.values())

    def terms_for(self, index: Expr, points: Sequence[Point]) -> list[Expr]:
        terms = [self.plain(at(point, term)) for term in self.theory.indices[index] for point in points or [()]] or [
            index
        ]
        return list({term.get_id(): term for term in terms}.values())

    def general(self) -> list[Shape]:
        """The facts that have a variable or an index."""
        theory = self.theory
        variables = {each.get_id() for each in (*theory.indices, *(name.variable for name in theory.names))}
        facts = [theory.shape(self.plain(fact)) for fact in theory.facts[self._sorted :]]
        self._general += [fact for fact in facts if not variables.isdisjoint(fact.variables)]
        self._sorted = len(theory.facts)
        return self._general
