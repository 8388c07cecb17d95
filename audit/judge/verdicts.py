"""The verdict on one rule, or on one guard. This is what the worker processes run."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from random import Random

from eqopt.audit.judge import examples, tensors
from eqopt.audit.judge.instances import Instances
from eqopt.audit.judge.refute import Refuter, attempt, is_lifted_by_forcing
from eqopt.audit.judge.search import Search
from eqopt.audit.judge.supply import stored
from eqopt.audit.judge.trials import Bench, forcing
from eqopt.audit.judge.unproved import table as unproved_rules
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.audit.prove.statements import is_on_code
from eqopt.audit.prove.values.coverage import Gaps
from eqopt.audit.prove.values.programs import meaningless_ops
from eqopt.audit.prove.values.prove import prove
from eqopt.audit.prove.values.symbols import Unmodelled
from eqopt.audit.results import (
    FAILED_PROOF,
    LEAST_INPUTS,
    LEAST_PROGRAMS,
    GuardVerdict,
    Need,
    Outcome,
    RuleVerdict,
    Witness,
)
from eqopt.audit.verify.wording import counted
from eqopt.frontend.text.printer import print_module
from eqopt.rules.language.syntax import Clause, Rule
from eqopt.rules.language.vocabulary import Vocabulary

SHORT_TURN = 10.0  # seconds and
SHORT_MATCHES = 30  # programs for the search, once those made from a gap have shown nothing


def by_name(rules: Sequence[Rule]) -> list[list[Rule]]:
    """The cases of each rule."""
    cases: dict[str, list[Rule]] = {}
    for rule in rules:
        cases.setdefault(rule.name, []).append(rule)
    return list(cases.values())


def audit_rule(cases: Sequence[Rule], bench: Bench) -> RuleVerdict:
    start, verdict = time.process_time(), RuleVerdict(cases[0].name, str(cases[0].position), len(cases))
    gaps, unproved, searcher = Gaps(), [], bench
    if shaped := [rule for rule in cases if is_on_tensors(rule, bench.vocabulary)]:
        unproved += tensors.settle(shaped, bench, verdict)
        searcher = _hurried(bench) if verdict.doubts else bench
    for rule in (each for each in cases if each not in shaped):
        if verdict.witness:
            break
        if not is_on_code(rule):
            unproved += [rule] * (not _settled(rule, bench, verdict, gaps))
        elif refuter := _unsettled(rule, bench, verdict):
            unproved.append(rule)
            if (refuter.has_fired or refuter.too_long) and verdict.doubts:
                searcher = _hurried(bench)
    verdict.proved_for = [] if unproved else list(dict.fromkeys(verdict.proved_for))
    # A type counts as proved only if it is for every case that admits it.
    missed = set(map(str, gaps.types))
    verdict.proved = [types for types in verdict.proved if missed.isdisjoint(types)] or verdict.proved
    verdict.not_covered = [] if verdict.witness else verdict.not_covered + gaps.words()
    if not verdict.witness:
        _run_examples(cases[0], bench, verdict)
    if verdict.outcome is Outcome.VACUOUS and not unproved and is_on_code(cases[0]):
        if any(example.fires for example in cases[0].examples):
            verdict.doubts.append("the prover finds that it never applies, though it fires on an example")
        else:
            verdict.warnings.append("its guards can never hold together")
    if unproved and not cases[0].text:  # it stands for a declaration, and the optimizer knows no such rule
        verdict.doubts.append("Z3 cannot decide this")
    elif lack := _lack_of_meaning(unproved, bench):
        verdict.doubts.append(lack)
    elif unproved and not verdict.witness:
        search = Search(unproved, searcher)
        search.test(verdict)
        if not verdict.reaches_floor and not verdict.witness and not verdict.doubts:
            verdict.doubts.append(_too_little(verdict, search))
    verdict.notes, verdict.seconds = list(dict.fromkeys(verdict.notes)), time.process_time() - start
    return verdict


def is_on_tensors(rule: Rule, vocabulary: Vocabulary) -> bool:
    return vocabulary.is_shaped(rule) and not is_on_code(rule)


def _hurried(bench: Bench) -> Bench:
    seconds = min(bench.options.search_seconds, SHORT_TURN)
    return replace(bench, options=replace(bench.options, search_seconds=seconds, matches=SHORT_MATCHES))


def _lack_of_meaning(cases: Sequence[Rule], bench: Bench) -> str:
    """Why no program that these cases rewrite can be compared with its result, if that is so."""
    names = sorted({name for rule in cases for name in meaningless_ops(rule, bench.vocabulary)})
    return f"give {', '.join(names)} a `means`; without one, nothing can be compared" if names else ""


def _too_little(verdict: RuleVerdict, search: Search) -> str:
    if not search.fired:
        return f"it fired on none of {verdict.tried} programs; give it a `fires` example"
    if not verdict.matched:
        return f"it fired on {counted(search.fired, 'program')}, but none could be compared with a changed result"
    return (
        f"only {counted(verdict.matched, 'program')} and {counted(verdict.inputs, 'input')} were compared, where "
        f"{LEAST_PROGRAMS} and {LEAST_INPUTS} are needed; give it more `fires` examples, or raise --search-time"
    )


def _settled(rule: Rule, bench: Bench, verdict: RuleVerdict, gaps: Gaps) -> bool:
    """Adds what Z3 says of one case. False if the case must be tested."""
    try:
        proof = prove(rule, bench.vocabulary, bench.options)
    except Unmodelled as reason:
        verdict.notes += [f"not proved: {reason}"] * bool(str(reason))
        return False
    case = f", in the case `{rule.case}`" * bool(rule.case)
    verdict.witness = proof.witness or (_at_constants(rule, proof.constants, bench) if proof.gap else None)
    gaps.add(proof.gaps)
    verdict.timed_out = list(dict.fromkeys(verdict.timed_out + proof.timed_out))
    verdict.proved = [each for each in dict.fromkeys(verdict.proved + proof.proved) if each not in verdict.timed_out]
    verdict.doubts += [doubt + case for doubt in (proof.doubt, proof.gap) if doubt]
    verdict.warnings += [proof.warning + case] * bool(proof.warning)
    verdict.notes += sorted(proof.notes)
    verdict.axioms = sorted({*verdict.axioms, *proof.axioms})
    return not proof.gap and bool(proof.proved or not proof.timed_out)


def _at_constants(rule: Rule, constants: dict[str, int], bench: Bench) -> Witness | None:
    """The rule's own pattern with the constants at which its proof fails, if that goes wrong."""
    if not (instances := Instances(rule, bench.vocabulary)).types:
        return None
    trial = bench.rewrite(instances.make(Random(0), constants), forcing(rule))
    is_wrong = trial.fault or (trial.chosen[rule.name] and bench.judge(trial).fault)
    return trial.witness(FAILED_PROOF) if is_wrong else None


def _unsettled(rule: Rule, bench: Bench, verdict: RuleVerdict) -> Refuter | None:
    """Adds what the prover says of one case of a rule on statements. None if it is proved."""
    refuter, case = Refuter(rule, bench), f", in the case `{rule.case}`" * bool(rule.case)
    proof, verdict.witness = refuter.decide()
    if proof.failure is None:
        verdict.proved_for += proof.scope(rule) if proof.claims else []
        verdict.axioms = sorted({*verdict.axioms, *proof.axioms})
        return None
    verdict.open_obligations += [proof.failure.obligation] if isinstance(proof.failure, Gap) else []
    if verdict.witness:
        return refuter
    if refuter.needed:
        names = " and ".join(f"`{name}`" for name in refuter.needed)
        verdict.doubts.append(f"a program goes wrong without the limit {names}, so make it a `where`{case}")
    elif proof.is_open:
        why = f"a program that shows it would run {refuter.too_long:,} iterations" if refuter.too_long else ""
        verdict.doubts.append(f"{proof.reason}{case}, and {why or 'no program was found that goes wrong'}")
    else:
        verdict.notes.append(f"not proved: {proof.reason}{case}")
    return refuter


def _run_examples(rule: Rule, bench: Bench, verdict: RuleVerdict) -> None:
    for example in rule.examples:
        origin, request = f"the example at {example.position}", forcing(rule)
        trial = bench.rewrite(examples.module_of(example), request)
        if trial.fault or (trial.chosen[rule.name] and bench.judge(trial).fault):
            verdict.witness = trial.witness(origin)
            return
        if bool(trial.chosen[rule.name]) != example.fires:
            summary = "it does not fire on a `fires` example" if example.fires else "it fires on a `skips` example"
            after = None if example.fires or trial.after is None else print_module(trial.after)
            verdict.witness = Witness(summary, "", print_module(trial.before), after, origin, trial.options)
            return
        verdict.examples += 1


def guard_audits(rules: Sequence[Rule], others: Sequence[Rule], bench: Bench) -> list[Callable[[], GuardVerdict]]:
    """One for each guard of the rules. A precondition is audited once, on all of `others` that inherit it."""
    audits: list[Callable[[], GuardVerdict]] = []
    heirs: dict[Clause, list[list[Rule]]] = {}
    for cases in by_name(rules):
        rule = cases[0]
        audits += [partial(audit_guard, cases, guard, bench) for guard in rule.clauses if guard.is_guard]
        for guard in (each for each in rule.guards if each in rule.inherited):
            if not (rule.inherited[guard].is_built_in and "user" in rule.groups):  # those come audited
                heirs[guard] = by_name([each for each in others if guard in each.inherited])
    return audits + [partial(_audit_precondition, found, guard, bench) for guard, found in heirs.items()]


def _audit_precondition(heirs: list[list[Rule]], guard: Clause, bench: Bench) -> GuardVerdict:
    """It is necessary if any rule needs it."""
    for cases in sorted(heirs, key=lambda cases: all(each.witness_of != guard.name for each in stored(cases[0]))):
        if (verdict := audit_guard(cases, guard, bench)).witness:
            break
    return verdict


def audit_guard(cases: Sequence[Rule], guard: Clause, bench: Bench) -> GuardVerdict:
    """A guard is necessary if any case needs it. No case may need a limit."""
    start, verdict = time.process_time(), GuardVerdict(cases[0].name, guard.name, Need.EXEMPT)
    is_limit = guard.keyword == "limit"
    unproved, verdict.reason = [], "Z3 proves the rule without it"
    is_known = bench.options.stored and "user" not in cases[0].groups and cases[0].name not in unproved_rules()
    for rule in () if is_limit and is_known else cases:  # a proof leaves out every limit
        if is_on_code(rule) or bench.vocabulary.is_shaped(rule):
            is_proved, verdict.witness = (_without if is_on_code(rule) else tensors.without)(rule, guard, bench)
            unproved += [rule] * (not is_proved)
            if verdict.witness:
                break
            continue
        try:
            proof = prove(rule, bench.vocabulary, bench.options, guard.name)
        except Unmodelled:
            unproved.append(rule)
            continue
        if proof.witness:
            verdict.witness = proof.witness
            break
        if proof.timed_out or proof.doubt or proof.gap:
            verdict.reason = "Z3 finds nothing wrong without it, but did not decide every type"
            unproved += [rule] * (not proof.proved)
    if lack := _lack_of_meaning(unproved, bench):
        verdict.reason = lack
    elif unproved and is_limit and not verdict.witness and is_lifted_by_forcing(guard):
        verdict.reason = "forcing lifts it, so the rule is tested without it"
    elif unproved and not verdict.witness:
        search = Search(unproved, bench)
        verdict.witness = search.without(guard.name, is_limit)
        verdict.reason = _in_vain(search, is_limit)
    needed, needless = (Need.MISDECLARED, Need.EXEMPT) if is_limit else (Need.NECESSARY, Need.UNSHOWN)
    verdict.need, verdict.seconds = needed if verdict.witness else needless, time.process_time() - start
    verdict.reason = "" if verdict.witness else verdict.reason
    return verdict


_as_written = lru_cache(1)(attempt)  # a proof leaves out every limit, so one serves for them all


def _without(rule: Rule, guard: Clause, bench: Bench) -> tuple[bool, Witness | None]:
    """Whether a rule on statements is proved without the guard, and else a witness from the failed proof."""
    if bench.options.stored and any(each.witness_of == guard.name for each in stored(rule)):
        return False, None  # the search starts from that
    refuter = Refuter(rule, bench, guard.name)
    if guard.keyword == "limit":
        proof = _as_written(rule, bench.vocabulary)
        witness = refuter.witness(proof) if proof.is_open and not is_lifted_by_forcing(guard) else None
    else:
        proof, witness = refuter.decide()
    return proof.failure is None, witness


def _in_vain(search: Search, is_limit: bool) -> str:
    if not is_limit:
        return f"without it the rule fired on {search.fired} of {search.tried} programs, and none went wrong"
    if not search.lifted:
        return f"not put to the test: none of {search.tried} programs showed a difference without it"
    return f"without it {search.lifted} of {search.tried} programs came out otherwise, and none went wrong"
