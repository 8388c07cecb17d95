"""Proves or refutes one case of a value rule, at every choice of types."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import replace

import z3

from eqopt.audit.prove.values import lanes
from eqopt.audit.prove.values.claim import Claim, require_plain
from eqopt.audit.prove.values.coverage import Choice, Coverage, free_types
from eqopt.audit.prove.values.fast_math import added_flag, may_regroup
from eqopt.audit.prove.values.narrow_floats import DIGITS, read
from eqopt.audit.prove.values.programs import program
from eqopt.audit.prove.values.proof import Proof
from eqopt.audit.prove.values.shapes.prove import is_about_shapes, prove_shapes
from eqopt.audit.prove.values.solve import GLANCE, Answer, Solver, check
from eqopt.audit.prove.values.symbolic import node_types
from eqopt.audit.prove.values.symbols import Symbolic, Unmodelled, UnmodelledType
from eqopt.audit.results import AuditOptions, Witness
from eqopt.audit.semantics.smt.scalars import ORDERED_ZEROS
from eqopt.audit.semantics.smt.terms import FALSE, Expr, both, sort_of
from eqopt.audit.verify.wording import show
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.types import FloatType, Type, bit_width
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.frontend.text.printer import print_module
from eqopt.rules.language.inference import infer
from eqopt.rules.language.syntax import Rule
from eqopt.rules.language.vocabulary import Vocabulary

AFTER_A_TIMEOUT = 0.1  # the share of the time that types as wide or wider then get


def prove(rule: Rule, vocabulary: Vocabulary, options: AuditOptions, skipped: str | None = None) -> Proof:
    """With the guard `skipped` taken as true. Raises Unmodelled."""
    if is_about_shapes(rule):
        return prove_shapes(rule, options, skipped)
    require_plain(rule)
    if limits := [clause for clause in rule.clauses if clause.keyword == "limit"]:
        unlimited = replace(rule, clauses=tuple(clause for clause in rule.clauses if clause not in limits))
        with suppress(InputError):  # a limit may be what fixes a type
            if not (proof := _Prover(unlimited, vocabulary, options, skipped).run()).witness:
                return proof
            proof = _Prover(rule, vocabulary, options, skipped).run()
            if not proof.witness and skipped is None:
                proof.doubt = "it is wrong without a `limit`, which `audit --guards` names; make that a `where`"
            return proof
    return _Prover(rule, vocabulary, options, skipped).run()


class _Prover:
    def __init__(self, rule: Rule, vocabulary: Vocabulary, options: AuditOptions, skipped: str | None) -> None:
        self.rule, self.vocabulary, self.options, self.skipped = rule, vocabulary, options, skipped
        self.typing = infer(rule, vocabulary)
        self.solver, self.proof = Solver(), Proof()
        self.seconds = options.solver_seconds
        self.shared_choice: str | None = None

    def claim(self, choice: Choice, **reading: bool) -> Claim:
        return Claim(self.rule, self.vocabulary, node_types(self.typing, choice), skipped=self.skipped, **reading)

    def run(self) -> Proof:
        proof, too_wide, unmodelled = self.proof, math.inf, None
        coverage = Coverage(self.rule, self.typing, self.vocabulary, self.skipped)
        proof.gaps = coverage.gaps()
        is_scalar = lanes.is_scalar(self.rule.patterns[0])
        obstacle = None if is_scalar else lanes.obstacle(self.rule, self.vocabulary)
        for choice in coverage.choices:
            label = tuple(map(str, free_types(choice)))
            widest = max(bit_width(type_) or 0 for type_ in choice.values())
            self.seconds = self.options.solver_seconds * (AFTER_A_TIMEOUT if widest >= too_wide else 1)
            try:
                claim = self.claim(choice)
                if claim.right is None or not self.may_hold(claim.reaches()):
                    continue
                decided = self.decide(claim, choice, " and ".join(label))
            except UnmodelledType as reason:
                unmodelled = reason
                proof.gaps.types |= _least_modelled(choice)
                continue
            if proof.witness or proof.doubt:
                proof.refuted_at = label if proof.witness else ()
                return proof
            obstacle = obstacle or self.shared_choice
            proof.notes |= claim.facts.bounds
            proof.axioms = sorted({*proof.axioms, *claim.facts.axioms})
            (proof.proved if decided else proof.timed_out).append(label)
            if not decided:
                too_wide = min(too_wide, widest)
        if obstacle or not (is_scalar or lanes.has_one_shape(self.rule, self.vocabulary)):
            proof.gaps.others.add("vectors and tensors" if obstacle else "tensors")
            proof.notes |= {f"not proved on vectors: {obstacle}"} if obstacle else set()
        if not proof.proved and not proof.timed_out:
            if unmodelled:
                raise unmodelled
            if not coverage.is_whole or (proof.gaps.types and coverage.widths.asked()):
                proof.doubt = "its guards hold at none of the types that are covered, but may at others"
            else:
                proof.warning = self.why_never()
        return proof

    def may_hold(self, formula: Expr) -> bool:
        return z3.is_true(z3.simplify(formula)) or self.solver.find(formula, self.seconds) != Answer()

    def why_never(self) -> str:
        claims = []
        for choice in Coverage(self.rule, self.typing, self.vocabulary, guarded=False).choices:
            with suppress(UnmodelledType):
                claims.append(self.claim(choice))
        for count in range(1, len(self.rule.clauses) + 3):
            if claims and not any(self.may_hold(claim.reaches(count)) for claim in claims):
                guard = max(claims, key=lambda claim: len(claim.steps)).steps[count - 1][0]
                if guard is not None:
                    earlier = " once the guards before it hold" * (self.rule.guards[0].name != guard)
                    return f"the guard `{guard}` is never true{earlier}"
                break
        return "it cannot apply at any type that was tried"

    def ask(self, claim: Claim, backwards: bool = False) -> Answer:
        power = claim.powers_of_two(self.skipped)
        return self.solver.find(claim.wrong(backwards), self.seconds, claim.matcher.leaves, power)

    def decide(self, claim: Claim, choice: Choice, label: str) -> bool:
        """False if time ran out."""
        has_floats = any(isinstance(type_, FloatType) for type_ in choice.values())
        forwards = self.claim(choice, fast_math=self.options.fast_math, relaxed=True) if has_floats else claim
        assert forwards.right is not None
        self.shared_choice = lanes.shared_choice(forwards.left, forwards.right)
        if flag := added_flag(forwards.left, forwards.right):
            self.proof.doubt = f"the result has the flag {flag} and the match need not, so it may compute other values"
            return True
        answer = (self.over_reals(choice) if may_regroup(forwards.left, forwards.right) else None) or self.ask(forwards)
        if answer.model is not None:
            self.proof.witness = self.witness(forwards, answer.model, label, backwards=False)
        elif self.rule.verb == "rewrite":
            other = self.ask(claim, backwards=True)
            if other.model is not None:
                self.proof.witness = self.witness(claim, other.model, label, backwards=True)
            return not (answer.timed_out or other.timed_out)
        return not answer.timed_out

    def over_reals(self, choice: Choice) -> Answer | None:
        """None if the rule does not hold there, so that the bits must decide."""
        for relaxed in (False, True):
            try:
                claim = self.claim(choice, reals=True, fast_math=self.options.fast_math, relaxed=relaxed)
            except Unmodelled:  # such as an infinite literal
                return None
            if claim.right is not None and (answer := self.ask(claim)).model is None and self.may_hold(claim.reaches()):
                self.proof.notes.add("floats were taken as real numbers, as its flags allow")
                return answer
        return None

    def witness(self, claim: Claim, model: Expr, label: str, backwards: bool) -> Witness:
        assert claim.right is not None
        if claim.facts.opaque:  # the model may give such an op a meaning that it does not have
            name = min(claim.facts.opaque)
            is_declared = name in self.vocabulary.declarations
            raise Unmodelled(f"{name} is declared without `means`" if is_declared else f"Z3 has no model of {name}")
        model, leaves = _plainest(claim, claim.wrong(backwards), model), claim.matcher.leaves
        lines = [f"{leaf.name} = {_shown(model, leaf)}" for leaf in leaves]
        lines += [
            f"{name} = poison, through a flag that the pattern passes over"
            for name, value in claim.matcher.names.items()
            if value.operands and _shown(model, value) == "poison" and _leans_on_flags(claim, model)
        ]
        lines.append(f"the match gives {_shown(model, claim.left)}, and the result {_shown(model, claim.right)}")
        summary = f"at {label}" + f", in the case `{self.rule.case}`" * bool(self.rule.case)
        if backwards:
            summary += ": the two sides are not equal"
            lines.append("the match may not replace the result, so try `refine` in place of `rewrite`")
        before, after = (print_module(program(side, leaves, model)) for side in (claim.left, claim.right))
        return Witness(summary, "\n".join(lines), before, after, "Z3")


def _least_modelled(choice: Choice) -> set[Type]:
    """The types that are to blame where Z3 has no model of a rule."""
    without_sort = set()
    for type_ in choice.values():
        try:
            sort_of(type_)
        except NoMeaning:
            without_sort.add(type_)
    return without_sort - DIGITS.keys() or without_sort or set(choice.values())


def _leans_on_flags(claim: Claim, model: Expr) -> bool:
    return any(z3.is_true(model.eval(flag)) for flag in claim.matcher.unseen_flags)


def _shown(model: Expr, value: Symbolic) -> str:
    if z3.is_true(model.eval(value.undefined, model_completion=True)):
        return "undefined behaviour"
    return show(read(model, value.term, value.type), value.type)


def _plainest(claim: Claim, formula: Expr, model: Expr) -> Expr:
    """A model with zeros as a run takes them, and as little poison and as small numbers as come quickly."""
    leaves, right = claim.matcher.leaves, claim.right
    assert right is not None
    poisons = [*claim.matcher.unseen_flags, *(leaf.term.poison for leaf in leaves), right.term.poison]
    wishes = [ORDERED_ZEROS, *(z3.Not(poison) for poison in poisons if poison is not FALSE)]
    numbers = [leaf.term.value for leaf in leaves if z3.is_bv(leaf.term.value) and (bit_width(leaf.type) or 0) > 4]
    wishes += [z3.And(number >= -size, number <= size) for size in (8, 3) for number in numbers]
    for wish in wishes:
        better = model if z3.is_true(model.eval(wish, True)) else check(both(formula, wish), 5 * GLANCE).model
        if better is not None:
            formula, model = both(formula, wish), better
    return model
