"""The verdict on a rule on tensors or vectors: a proof, or a program that is made from a gap in it."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from random import Random

from eqopt.audit.fuzz.shrink import anonymous_text
from eqopt.audit.judge.trials import FAILS, WRONG, Bench, Request, Trial
from eqopt.audit.prove.tensors.programs import programs
from eqopt.audit.prove.tensors.prove import Gap, Proof, Prover, exact_proof, prove
from eqopt.audit.prove.tensors.world import Bounds, widest
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.audit.results import FAILED_PROOF, RuleVerdict, Witness
from eqopt.audit.verify.wording import counted
from eqopt.frontend.ir.ops import Op
from eqopt.rules.language.syntax import Clause, Rule

MOST_GAPS, MOST_PROGRAMS = 24, 48  # that are tried for one case
ONLY_REFINES = "the match cannot replace the result, so write `refine` and not `rewrite`"


@dataclass
class Finding:
    """Of one case."""

    proof: Proof
    witness: Witness | None = None
    needs_limits: bool = False  # a program goes wrong once they are off


def examine(rule: Rule, bench: Bench, skipped: str | None = None) -> Finding:
    """With the guard `skipped` switched off. Raises Unmodelled."""
    prover = Prover(rule, bench.vocabulary, bench.options, skipped)
    gaps = prover.gaps()
    finding = Finding(first := replace(prover.run(gaps)))
    if first.gap is None:
        return finding
    _confirm(finding, rule, bench, skipped, prover.spelled_out(chain([first.gap], gaps)))
    if finding.witness is None and first.has_arithmetic:
        finding.proof = exact = exact_proof(rule, bench.vocabulary, bench.options, skipped, first)
        if exact is not first and exact.gap is not None:
            _confirm(finding, rule, bench, skipped, iter([exact.gap]))
    return finding


def _candidates(gaps: Iterator[Gap], bench: Bench) -> Iterator[tuple[Gap, Op]]:
    random, seen = Random(bench.options.seed), set[str]()
    try:
        for gap in islice(gaps, MOST_GAPS):
            for module in programs(gap, bench.vocabulary, random):
                if (text := anonymous_text(module)) not in seen:
                    seen.add(text)
                    yield gap, module
    except Unmodelled:
        return


def _confirm(finding: Finding, rule: Rule, bench: Bench, skipped: str | None, gaps: Iterator[Gap]) -> None:
    usual = Request((rule.name,), force=(rule.name,), max_rounds=1)
    request = replace(usual, without_guards=(f"{rule.name}.{skipped}",) if skipped else ())
    limits = tuple(f"{rule.name}.{guard.name}" for guard in rule.guards if guard.keyword == "limit")
    for gap, module in islice(_candidates(gaps, bench), MOST_PROGRAMS):
        trial = _judged(bench.rewrite(module, request), rule, bench, gap)
        if trial.fault and not (skipped and _judged(bench.rewrite(module, usual), rule, bench, gap).fault):
            finding.witness = trial.witness(FAILED_PROOF)
            if trial.fault != FAILS:
                return
        elif limits and not (skipped or trial.chosen[rule.name] or finding.needs_limits):
            unlimited = bench.rewrite(module, replace(usual, without_guards=limits))
            finding.needs_limits = _judged(unlimited, rule, bench, gap).fault == WRONG


def _judged(trial: Trial, rule: Rule, bench: Bench, gap: Gap) -> Trial:
    if trial.after is None or not trial.chosen[rule.name] or bench.judge(trial).fault or not gap.is_reverse:
        return trial
    if (back := bench.judge(Trial(trial.after, trial.request, trial.options, trial.before))).fault:
        trial.fault, trial.evidence = ONLY_REFINES, f"with the two the other way round:\n{back.evidence}"
    return trial


def settle(cases: Sequence[Rule], bench: Bench, verdict: RuleVerdict) -> list[Rule]:
    """Adds what the prover says of the cases. Gives those that it leaves to testing."""
    proofs, left = list[Proof](), list[Rule]()
    for rule in cases:
        case = f", in the case `{rule.case}`" * bool(rule.case)
        try:
            finding = examine(rule, bench)
        except Unmodelled as reason:
            verdict.notes.append(f"not proved: {reason}")
            left.append(rule)
            continue
        if (gap := finding.proof.gap) is None:
            proofs.append(finding.proof)
            continue
        verdict.open_obligations.append(gap.obligation)
        verdict.witness = finding.witness
        if verdict.witness:
            return []
        left.append(rule)
        if finding.needs_limits:
            verdict.doubts.append(f"a program goes wrong without a `limit`, so make that a `where`{case}")
        else:
            verdict.doubts.append(f"the proof fails to show that {gap.obligation}{case}, and no program bears that out")
    if not left and not any(proof.applies for proof in proofs):
        verdict.notes.append(f"not proved: it applies to nothing with {', '.join(_bounds(proofs))}")
        return list(cases)
    if not left:
        verdict.proved_for += ["all sizes", *_bounds(proofs), _types(proofs)]
        verdict.axioms = sorted({"==", "no-overflow", *verdict.axioms}.union(*[proof.axioms for proof in proofs]))
        verdict.not_covered += sorted(set().union(*[proof.left_out for proof in proofs]))
    return left


def without(rule: Rule, guard: Clause, bench: Bench) -> tuple[bool, Witness | None]:
    """Whether the rule is proved without the guard, and else a witness from the failed proof."""
    try:
        if guard.keyword == "limit" and _as_written(rule, bench.vocabulary, bench.options).gap is None:
            return True, None
        finding = examine(rule, bench, guard.name)
    except Unmodelled:
        return False, None
    return finding.proof.gap is None, finding.witness


_as_written = lru_cache(16)(prove)  # a proof leaves out every limit, so one serves for them all


def _bounds(proofs: Sequence[Proof]) -> list[str]:
    """Those that all the cases have in common."""
    common, kinds = [Bounds(sys.maxsize, sys.maxsize)], set().union(*[proof.kinds for proof in proofs])
    for proof in proofs:
        is_limited = (not proof.kinds.isdisjoint(["rank", "loops"]), "items" in proof.kinds)
        own = [[n if limits else sys.maxsize for n, limits in zip(x, is_limited, strict=True)] for x in proof.bounds]
        common = widest(Bounds(*map(min, ours, theirs)) for ours in common for theirs in own)
    (rank, items), *others = common
    if others:
        words = [f"ranks up to {rank} with {counted(items, 'item')} in lists"]
        words += [f"up to {each.rank} with {each.items}" for each in others]
    else:
        words = [f"ranks up to {rank}"] * (rank < sys.maxsize)
        words += [f"up to {counted(items, 'item')} in lists"] * (items < sys.maxsize)
    return words + ["one loop more than that rank"] * ("loops" in kinds)


def _types(proofs: Sequence[Proof]) -> str:
    types = next((each.types for each in proofs if each.types), None)
    return (
        f"elements of {', '.join(sorted(map(str, types), key=lambda x: (x[0] != 'i', len(x), x)))}"
        if types
        else "any element type"
    )
