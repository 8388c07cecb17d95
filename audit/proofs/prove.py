"""Proves or refutes one case of a value rule, at every choice of types."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import z3

from eqopt.audit.interpreter.leeway import REGROUPING
from eqopt.audit.proofs import widths
from eqopt.audit.proofs.claim import Claim, require_plain
from eqopt.audit.proofs.programs import program
from eqopt.audit.proofs.results import AuditOptions, Witness
from eqopt.audit.proofs.solve import GLANCE, Answer, Solver, check
from eqopt.audit.proofs.symbolic import node_types
from eqopt.audit.proofs.values import Symbolic, Unmodelled
from eqopt.audit.semantics.layout import REGROUPED_OPS, ROUNDING_OPS
from eqopt.audit.smt.terms import FALSE, TRUE, Expr, both, read
from eqopt.audit.verify.wording import show
from eqopt.egraph.heads import FLAGS
from eqopt.frontend.printer import print_module
from eqopt.frontend.types import FloatType, bit_width
from eqopt.rules.inference import infer
from eqopt.rules.syntax import Rule
from eqopt.rules.vocabulary import Vocabulary

AFTER_A_TIMEOUT = 0.1  # the share of the time that types as wide or wider then get


@dataclass
class Proof:
    proved: list[tuple[str, ...]] = field(default_factory=list)
    timed_out: list[tuple[str, ...]] = field(default_factory=list)
    witness: Witness | None = None
    doubt: str = ""
    warning: str = ""
    notes: set[str] = field(default_factory=set)


def prove(rule: Rule, vocabulary: Vocabulary, options: AuditOptions, skipped: str | None = None) -> Proof:
    """With the guard `skipped` taken as true. Raises Unmodelled."""
    require_plain(rule)
    return _Prover(rule, vocabulary, options, skipped).run()


class _Prover:
    def __init__(self, rule: Rule, vocabulary: Vocabulary, options: AuditOptions, skipped: str | None) -> None:
        self.rule, self.vocabulary, self.options, self.skipped = rule, vocabulary, options, skipped
        self.typing = infer(rule, vocabulary)
        self.solver, self.proof = Solver(), Proof()
        self.seconds = options.solver_seconds

    def claim(self, choice: widths.Choice, reals: bool = False, fast_math: bool = False) -> Claim:
        types = node_types(self.typing, choice)
        return Claim(self.rule, self.vocabulary, types, skipped=self.skipped, reals=reals, fast_math=fast_math)

    def run(self) -> Proof:
        proof, claims, too_wide = self.proof, [], math.inf
        choices, complete = widths.choices(self.rule, self.typing)
        if not complete:
            proof.notes.add(f"only {len(choices)} of its combinations of types were tried")
        for choice in choices:
            claims.append(claim := self.claim(choice))
            if claim.right is None:
                continue
            label = tuple(map(str, widths.free_types(choice)))
            widest = max(bit_width(type_) or 0 for type_ in choice.values())
            self.seconds = self.options.solver_seconds * (AFTER_A_TIMEOUT if widest >= too_wide else 1)
            decided = self.decide(claim, choice, " and ".join(label))
            if proof.witness or proof.doubt:
                return proof
            proof.notes |= claim.facts.bounds
            (proof.proved if decided else proof.timed_out).append(label)
            if not decided:
                too_wide = min(too_wide, widest)
        if not any(self.may_hold(claim.reaches()) for claim in claims):
            proof.proved, proof.timed_out, proof.warning = [], [], self.why_never(claims)
        return proof

    def may_hold(self, formula: Expr) -> bool:
        return formula is TRUE or self.solver.find(formula, self.options.solver_seconds) != Answer()

    def why_never(self, claims: list[Claim]) -> str:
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

    def decide(self, claim: Claim, choice: widths.Choice, label: str) -> bool:
        """False if time ran out."""
        has_floats = any(isinstance(type_, FloatType) for type_ in choice.values())
        forwards = self.claim(choice, fast_math=True) if self.options.fast_math and has_floats else claim
        if flag := _added_flag(forwards):
            self.proof.doubt = f"the result has the flag {flag} and the match need not, so it may compute other values"
            return True
        answer = (self.over_reals(choice) if _may_regroup(forwards) else None) or self.ask(forwards)
        if answer.model is not None:
            self.proof.witness = self.witness(forwards, answer.model, label, backwards=False)
        elif self.rule.verb == "rewrite":
            other = self.ask(claim, backwards=True)
            if other.model is not None:
                self.proof.witness = self.witness(claim, other.model, label, backwards=True)
            return not (answer.timed_out or other.timed_out)
        return not answer.timed_out

    def over_reals(self, choice: widths.Choice) -> Answer | None:
        """None if the rule does not hold there, so that the bits must decide."""
        try:
            claim = self.claim(choice, reals=True, fast_math=self.options.fast_math)
        except Unmodelled:  # such as an infinite literal
            return None
        if claim.right is None or (answer := self.ask(claim)).model is not None or not self.may_hold(claim.reaches()):
            return None
        self.proof.notes.add("floats were taken as real numbers, as its flags allow")
        return answer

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


def _leans_on_flags(claim: Claim, model: Expr) -> bool:
    return any(z3.is_true(model.eval(flag)) for flag in claim.matcher.unseen_flags)


def _shown(model: Expr, value: Symbolic) -> str:
    if z3.is_true(model.eval(value.undefined, model_completion=True)):
        return "undefined behaviour"
    return show(read(model, value.term, value.type), value.type)


def _plainest(claim: Claim, formula: Expr, model: Expr) -> Expr:
    """A model with as little poison, and as small numbers, as come quickly."""
    leaves, right = claim.matcher.leaves, claim.right
    assert right is not None
    poisons = [*claim.matcher.unseen_flags, *(leaf.term.poison for leaf in leaves), right.term.poison]
    wishes = [z3.Not(poison) for poison in poisons if poison is not FALSE]
    numbers = [leaf.term.value for leaf in leaves if z3.is_bv(leaf.term.value) and (bit_width(leaf.type) or 0) > 4]
    wishes += [z3.And(number >= -size, number <= size) for size in (8, 3) for number in numbers]
    for wish in wishes:
        better = model if z3.is_true(model.eval(wish, True)) else check(both(formula, wish), 5 * GLANCE).model
        if better is not None:
            formula, model = both(formula, wish), better
    return model


def _ops(value: Symbolic | None) -> Iterator[Symbolic]:
    pending, seen = [value] if value else [], set()
    while pending:
        if (op := pending.pop()) not in seen and op.head:
            seen.add(op)
            pending += op.operands
            yield op


def _may_regroup(claim: Claim) -> bool:
    """Whether each op of the match that rounds has a flag that lets this rule round otherwise."""
    fuses = any(op.head == "math.fma" for side in (claim.left, claim.right) for op in _ops(side))

    def is_free(op: Symbolic) -> bool:
        own = "arcp" if op.head == "arith.divf" else "contract" if fuses else "reassoc"
        return bool(op.flags & (FLAGS["reassoc"] | FLAGS[own]))

    rounding = [op for op in _ops(claim.left) if op.head in ROUNDING_OPS]
    return bool(rounding) and all(map(is_free, rounding)) and (_only_regroups(claim) or _has_only_reals(claim))


def _only_regroups(claim: Claim) -> bool:
    """Over the reals `maximumf` is `maxnumf` and `x / x` is 1, but no freedom in rounding allows either."""
    left, right = ([op for op in _ops(side) if not op.is_constant] for side in (claim.left, claim.right))
    return all(op.head in REGROUPED_OPS for op in left + right) and (len(left) > 1 or bool(right))


def _has_only_reals(claim: Claim) -> bool:
    """Whether the match's flags rule out NaNs, infinities and signed zeros."""
    wanted = FLAGS["nnan"] | FLAGS["ninf"] | FLAGS["nsz"]
    computing = [op for op in _ops(claim.left) if not op.is_constant and op.head != "arith.select"]
    return all(op.flags & wanted == wanted for op in computing)


def _added_flag(claim: Claim) -> str | None:
    """A flag that lets the result round otherwise, and which the match does not have throughout."""
    matched = list(_ops(claim.left))
    made = [op for op in _ops(claim.right) if op not in matched]
    rounding = [op for op in matched if op.head in ROUNDING_OPS]
    for flag in sorted(REGROUPING):
        had = [op.flags & FLAGS[flag] for op in rounding or matched]
        if any(op.flags & FLAGS[flag] for op in made) and not (all(had) if rounding else any(had)):
            return flag
    return None
