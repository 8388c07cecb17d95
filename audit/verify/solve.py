"""Asks the solver about one function, and has the interpreter confirm what it finds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqopt.audit.semantics.interpreter import Inputs
from eqopt.audit.semantics.layout import REGROUPED_OPS, ROUNDING_OPS, scalar_of
from eqopt.audit.semantics.vectors.arithmetic import rounds_freely
from eqopt.audit.verify.floats import FREEING_FLAGS, flags_among
from eqopt.audit.verify.pair import Judgement, Pair, Why
from eqopt.audit.verify.shrink import shrink
from eqopt.audit.verify.verdict import Outcome, Verdict
from eqopt.frontend.dialects.vector_arithmetic import combiner_of
from eqopt.frontend.ir.attributes import DenseAttr, FloatAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import FloatType, element_of
from eqopt.frontend.semantics.meaning.scalars import flags_of

OVER_THE_REALS = "floats were taken as real numbers, as reassoc allows"
_ROUNDING = ROUNDING_OPS | {  # and the ops that are made of those
    "affine.parallel", "complex.add", "complex.mul", "complex.sub", "linalg.softmax",
    "memref.atomic_rmw", "vector.fma",
    "vector.contract", "vector.multi_reduction", "vector.outerproduct", "vector.reduction", "vector.scan",
}  # fmt: skip


def added_flags(pair: Pair) -> str | None:
    """Names one of an op in AFTER that no op of its name has in BEFORE; or no op, if BEFORE has none of its name."""
    had: dict[str, set[str]] = {}
    for op in pair.before_ops:
        had.setdefault(op.name, set()).update(flags_of(op.properties))
    anywhere = flags_among(pair.before_ops)
    added = {
        flag for op in pair.after_ops for flag in flags_of(op.properties) if flag not in had.get(op.name, anywhere)
    }
    if pair.options.fast_math or not added & FREEING_FLAGS:
        return None
    return f"AFTER adds the flag {min(added & FREEING_FLAGS)} to a kind of op that did not have it"


def _on_floats(op: Op) -> bool:
    values = (*op.operands, *op.results)
    return any(isinstance(scalar_of(element_of(value.type)), FloatType) for value in values)


def _other_float_ops(ops: Sequence[Op]) -> set[tuple[str, object]]:
    """Over the reals there is no NaN or signed zero, so a change among these would pass unseen."""
    computing = (op for op in ops if op.name.startswith(("arith.", "math.")) and op.name not in REGROUPED_OPS)
    found = {(op.name, op.properties.get("predicate")) for op in computing if op.operands and _on_floats(op)}
    combiners = {combiner_of(op) for op in ops if op.name.startswith("vector.") and "kind" in op.properties}
    return {*found, *((name, None) for name in combiners - REGROUPED_OPS if name and name.endswith("f"))}


def _may_regroup(pair: Pair) -> bool:
    rounding = [op for op in pair.before_ops if op.name in _ROUNDING and _on_floats(op)]
    is_flagged = all("reassoc" in flags_of(op.properties) or rounds_freely(op) for op in rounding)
    only_regroups = _other_float_ops(pair.before_ops) == _other_float_ops(pair.after_ops)
    return bool(rounding) and (pair.options.fast_math or (is_flagged and only_regroups))


def _is_float_table(value: object) -> bool:
    return isinstance(value, DenseAttr) and isinstance(element_of(value.type), FloatType)


def _folds_floats(pair: Pair) -> bool:
    """A folded constant is rounded, so over the reals the two differ by a little."""
    old, new = (
        {value for op in ops if isinstance(value := op.properties.get("value"), FloatAttr) or _is_float_table(value)}
        for ops in (pair.before_ops, pair.after_ops)
    )
    return old != new


def solve(pair: Pair, verdict: Verdict, in_doubt: bool) -> Verdict:
    """Takes the verdict of the tests. Only a proof with no bounds settles their doubts."""
    from eqopt.audit.semantics.smt.prover import Question, prove

    options = pair.options
    if added := added_flags(pair):
        return replace(verdict, reason=added)
    judgements: list[Judgement] = []

    def confirm(inputs: Inputs) -> bool:
        judgements.append(pair.judge(inputs))
        return judgements[-1].counterexample is not None or judgements[-1].allowed

    scopes, reason, doubt = (pair.before.scope, pair.after.scope), "", None
    shares = {False: 0.3, True: 0.7} if _may_regroup(pair) else {False: 1.0}
    for reals, share in shares.items():
        flags = (options.assume_noalias, options.fast_math, options.poison_arguments, reals)
        question = Question(
            *scopes, pair.name, pair.watched, *flags, options.unroll, bool(pair.atomic), pair.is_structured
        )
        proof = prove(question, share * options.solver_seconds, confirm)
        found, excuse, _ = judgements.pop() if judgements else Judgement()
        if found is not None:
            return Verdict(verdict.function, Outcome.COUNTEREXAMPLE, shrink(pair, found))
        if excuse is not None and excuse.why in (Why.UNMODELLED, Why.IN_DOUBT):
            return replace(verdict, outcome=Outcome.UNDECIDED, reason=excuse.text)
        if proof.obstacle is None and not (proof.bounds and in_doubt):
            outcome = Outcome.BOUNDED if proof.bounds else Outcome.PROVED
            notes = verdict.notes + (OVER_THE_REALS,) * reals
            return replace(verdict, outcome=outcome, bounds=proof.bounds, notes=notes)
        reason = proof.obstacle or reason
        if proof.unconfirmed and not (reals and _folds_floats(pair)):
            doubt = reason + f"; it may need another thread that synchronizes with {pair.atomic}" * bool(pair.atomic)
    return replace(verdict, outcome=Outcome.UNDECIDED, reason=doubt) if doubt else replace(verdict, reason=reason)
