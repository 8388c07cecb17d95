"""Proves one case of a rule on tensors or vectors, path by path, within ever wider bounds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

import z3

from eqopt.audit.prove.tensors import logic, sums
from eqopt.audit.prove.tensors.build import Builder
from eqopt.audit.prove.tensors.claim import Claim
from eqopt.audit.prove.tensors.evaluate import Meaningless, SymbolicEvaluator
from eqopt.audit.prove.tensors.match import Matcher
from eqopt.audit.prove.tensors.meaning import INEXACT
from eqopt.audit.prove.tensors.named import empty_context
from eqopt.audit.prove.tensors.values import Maybe, TypeOf, Value
from eqopt.audit.prove.tensors.world import Bounds, World, widest
from eqopt.audit.prove.values.shapes.paths import Path, assert_all, paths
from eqopt.audit.prove.values.shapes.solve import Solver
from eqopt.audit.prove.values.solve import Answer, check, limited
from eqopt.audit.prove.values.symbols import Inapplicable, Unmodelled
from eqopt.audit.results import AuditOptions
from eqopt.audit.semantics.smt.terms import Expr
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.floats import FLOAT_TYPES
from eqopt.frontend.ir.types import IntegerType, Type
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.rules.eval.evaluate import Mismatch
from eqopt.rules.language.syntax import Clause, Kind, Rule, walk
from eqopt.rules.language.vocabulary import Vocabulary
from eqopt.rules.primitives import Context, NoAnswer
from eqopt.rules.primitives.registry import PastLimit

# Each of these bounds is tried in turn, if the work within some narrower ones was at most so much.
LEVELS = [
    (Bounds(*bounds), Bounds(*narrower), most)
    for bounds, narrower, most in [
        ((2, 1), (0, 0), 0), ((3, 1), (2, 1), 2000), ((3, 2), (3, 1), 1500), ((2, 2), (2, 1), 3000),
        ((3, 3), (3, 2), 1200), ((2, 3), (2, 2), 1200), ((1, 3), (2, 2), 8000), ((3, 4), (3, 3), 600),
        ((2, 4), (2, 3), 600), ((4, 4), (3, 4), 100), ((5, 4), (4, 4), 0),
    ]
]  # fmt: skip
UNTIL_IT_APPLIES = 3000  # the work that is allowed in place of those, while the rule applies on no path
MOST_WORK = 4000  # within one of those, unless it is the first at which the rule applies
CLAIM_WORK = 4  # a path counts as 1
EXACT_TYPES = (*map(IntegerType, (8, 1, 16, 32, 64)), *[FLOAT_TYPES[name] for name in ("f32", "f16", "bf16", "f64")])
_GLANCE = 0.05  # of the solver's time, for the plainest way to ask
_shared_context = cache(empty_context)


@dataclass
class Gap:
    """A path on which an obligation may not hold."""

    obligation: str
    builder: Builder
    match: Value
    formulas: list[Expr]  # of a counterexample
    is_reverse: bool = False  # it is only as a `rewrite` that the rule fails
    arms: Sequence[int] = ()  # that the path had taken when the rule came to its result
    constants: Sequence[Value] = ()  # the leaves that must be


@dataclass
class Proof:
    bounds: Sequence[Bounds] = ()  # within each, every path is proved
    kinds: set[str] = field(default_factory=set)  # what the bounds limited
    types: Sequence[Type] = ()  # of the elements, unless it holds for any
    applies: bool = False
    gap: Gap | None = None
    has_arithmetic: bool = False  # on the path of the gap, and outside of folds
    axioms: set[str] = field(default_factory=set)
    left_out: set[str] = field(default_factory=set)


class _NoAnswerFromZ3(Unmodelled):
    pass


def prove(rule: Rule, vocabulary: Vocabulary, options: AuditOptions, skipped: str | None = None) -> Proof:
    """With the guard `skipped` taken as true, and so every limit. Raises Unmodelled."""
    proof = Prover(rule, vocabulary, options, skipped).run()
    return exact_proof(rule, vocabulary, options, skipped, proof)


def exact_proof(rule: Rule, vocabulary: Vocabulary, options: AuditOptions, skipped: str | None, first: Proof) -> Proof:
    """An attempt that knows what scalar ops compute, if the first may have failed for want of that."""
    if not first.has_arithmetic:
        return first
    try:
        return Prover(rule, vocabulary, options, skipped, EXACT_TYPES).run()
    except Unmodelled:
        return first


class Prover:
    def __init__(
        self, rule: Rule, vocabulary: Vocabulary, options: AuditOptions, skipped: str | None, types: Sequence[Type] = ()
    ) -> None:
        if len(rule.patterns) > 1 or rule.in_place or rule.on_statements or rule.asks_context:
            raise Unmodelled("a rule on tensors is proved only if it replaces one value by another")
        self.rule, self.vocabulary, self.options, self.types = rule, vocabulary, options, types
        limits = {each.name for each in (*rule.clauses, *rule.inherited) if each.keyword == "limit"}
        wheres = {each.name for each in (*rule.clauses, *rule.inherited) if each.keyword == "where"}
        self.skipped = frozenset(filter(None, [skipped, *(limits - wheres)]))
        self.clauses = self._needed_clauses()
        self.solver, self.proof = Solver(options.solver_seconds), Proof(types=types)
        self.work = 0  # within the last bounds

    def _needed_clauses(self) -> list[Clause]:
        found = list[Clause]()
        for clause in reversed(self.rule.clauses):
            later = walk([self.rule.result, *(each.value for each in found)])
            is_unused = not any(node.kind is Kind.VARIABLE and node.text == clause.name for node in later)
            is_skipped = clause.keyword == "limit" or (clause.is_guard and clause.name in self.skipped)
            if not is_skipped and not (clause.keyword == "let" and is_unused):
                found.insert(0, clause)
        return found

    def run(self, gaps: Iterator[Gap] | None = None) -> Proof:
        """Up to the first gap. If more `gaps` are drawn after that, the proof means nothing."""
        self.proof.gap = gap = next(gaps or self.gaps(), None)
        if gap is not None and not self.types and not gap.builder.meaning.folds:
            self.proof.has_arithmetic = gap.builder.meaning.elements.has_arithmetic
        return self.proof

    def gaps(self) -> Iterator[Gap]:
        proof, work = self.proof, {Bounds(0, 0): 0}
        for bounds, narrower, most in LEVELS:
            if narrower not in work or work[narrower] > (most if proof.applies else max(most, UNTIL_IT_APPLIES)):
                continue
            if proof.bounds and "items" not in proof.kinds and bounds.rank <= proof.bounds[0].rank:
                work[bounds] = work[narrower]
            if bounds in work or any(bounds.within(each) for each in proof.bounds):
                continue
            self.work, may_stop = 0, bool(proof.bounds and proof.applies)
            try:
                for path in paths():
                    yield from self.on(path, bounds, proof.bounds)
                    if may_stop and self.work > MOST_WORK:
                        break
                else:
                    work[bounds], proof.bounds = self.work, widest([*proof.bounds, bounds])
            except _NoAnswerFromZ3:
                if not may_stop:
                    raise
                return

    def spelled_out(self, gaps: Iterator[Gap]) -> Iterator[Gap]:
        """A few of each with the ranks that it leaves open."""
        for gap in gaps:
            bounds = gap.builder.world.bounds
            if any(each.layout.is_flat for each in gap.builder.meaning.top.tensors):
                yield from islice((x for path in paths(gap.arms) for x in self.on(path, bounds, is_lazy=False)), 3)
            else:
                yield gap

    def on(self, path: Path, bounds: Bounds, done: Sequence[Bounds] = (), is_lazy: bool = True) -> Iterator[Gap]:
        """The gap on this path, if it has one and lies outside of what is `done`."""
        builder = Builder(world := World(path, bounds, self.types, self.options.fast_math))
        try:
            gap = self._gap(builder, done, is_lazy)
        except PastLimit as error:
            raise Unmodelled(str(error)) from None
        except (Inapplicable, NoAnswer, Mismatch):
            gap = None
        except (InputError, NoMeaning, z3.Z3Exception) as error:
            raise Unmodelled(getattr(error, "message", None) or str(error)) from None
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
            if "user" not in self.rule.groups:
                raise
            raise Unmodelled(f"it gives a function something that it cannot take ({error})") from None
        self.work += 1
        self.proof.kinds |= world.kinds
        self.proof.left_out |= path.left_out
        self.proof.axioms |= path.axioms
        yield from filter(None, [gap])

    def _gap(self, builder: Builder, done: Sequence[Bounds], is_lazy: bool) -> Gap | None:
        world, shared = builder.world, _shared_context()
        context = Context(shared.program, shared.effects, skipped=self.skipped)
        evaluator = SymbolicEvaluator(context, self.vocabulary, builder)
        match = (matcher := Matcher(evaluator)).root(self.rule.patterns[0])
        try:
            result, obligation = self._result(evaluator, match), ""
        except Meaningless as name:
            result, obligation = None, f"the new {name} has a meaning"
        builder.meaning.is_final = is_lazy
        builder.meaning.top.scalars.clear()
        arms = [each[0] for each in world.path.trail[: world.path.depth]]
        self.work += CLAIM_WORK
        if any(world.used.within(each) for each in done):
            return None
        gap = self._compared(builder, match, result, obligation)
        return gap and replace(gap, arms=arms, constants=matcher.constants)

    def _compared(self, builder: Builder, match: Value, result: Value | None, obligation: str) -> Gap | None:
        world = builder.world
        if result is None:
            claim = Claim(builder.meaning, match, match)
            claim.goals = {obligation: False}
            return self._refuted(builder, match, claim)
        try:
            if gap := self._refuted(builder, match, Claim(builder.meaning, match, result)):
                return gap
            if self.rule.verb == "rewrite":
                world.path.axioms.add("true-types")
                world.fact(logic.negate(INEXACT))
                if gap := self._refuted(builder, match, Claim(builder.meaning, result, match, is_forward=False)):
                    gap.is_reverse = True
            return gap
        except (NoAnswer, Mismatch) as error:
            raise Unmodelled(f"a model refuses an op that it had accepted ({error})") from None

    def _result(self, evaluator: SymbolicEvaluator, match: Value) -> Value:
        """`first` is taken for `each`."""
        world, builder = evaluator.world, evaluator.builder
        for clause in self.clauses:
            if clause.is_guard:
                holds = evaluator.truth(clause.value)
                world.fact(holds.condition if isinstance(holds, Maybe) else bool(holds))
            elif clause.keyword == "let":
                evaluator.names[clause.name] = evaluator.value(clause.value)
            else:
                evaluator.names[clause.name] = world.choose(evaluator.listed(clause.value))
        node = self.rule.result
        result: Value = evaluator.as_term(node, evaluator.value(node), TypeOf(match.element, match))
        result = builder.given_to(result, (), ())
        world.alike(result, match)
        world.unify(result.element, match.element)
        builder.same_static_sizes(result, match)
        return result

    def _refuted(self, builder: Builder, match: Value, claim: Claim) -> Gap | None:
        path = builder.world.path

        def given() -> list[Expr]:
            return [*path.conditions, *map(logic.term, claim.given)]

        def failure(goal: logic.Condition) -> list[Expr]:
            return [*given(), logic.term(logic.negate(goal))]

        self.proof.applies = self.proof.applies or self._solve(given()) != Answer()
        if (self._solve if self.types else self._glance)(failure(logic.both(*claim.goals.values()))) == Answer():
            return None
        for words in claim.goals:
            if not self.types and self._glance(failure(claim.goals[words])) == Answer():
                continue
            if words == claim.refines and not self.types and claim.regroup() == sums.REALS:
                path.axioms.add("reals")
            answer = self._solve(failure(claim.goals[words]))
            if answer.timed_out:
                raise _NoAnswerFromZ3(f"Z3 cannot tell whether {words}")
            if answer.model is not None:
                return Gap(words, builder, match, failure(claim.goals[words]))
        return None

    def _glance(self, formulas: list[Expr]) -> Answer:
        solver = z3.SimpleSolver()
        assert_all(solver, formulas)
        return limited(solver, self.options.solver_seconds * _GLANCE)

    def _solve(self, formulas: list[Expr]) -> Answer:
        if self.types:  # bit vectors and floats need Z3's own tactics
            return check(z3.And(formulas), self.options.solver_seconds)
        answer = self._glance(formulas)
        return self.solver.satisfy(formulas) if answer.timed_out else answer
