"""The verdict on one rule, or on one guard. This is what the worker processes run."""

from __future__ import annotations

import time
from collections.abc import Sequence

from eqopt.audit.proofs import examples
from eqopt.audit.proofs.prove import prove
from eqopt.audit.proofs.results import GuardVerdict, Need, RuleVerdict, Witness
from eqopt.audit.proofs.search import Search
from eqopt.audit.proofs.trials import Bench, Request
from eqopt.audit.proofs.values import Unmodelled
from eqopt.frontend.printer import print_module
from eqopt.rules.syntax import Clause, Kind, Node, Rule
from eqopt.rules.vocabulary import Vocabulary


def by_name(rules: Sequence[Rule]) -> list[list[Rule]]:
    """The cases of each rule."""
    cases: dict[str, list[Rule]] = {}
    for rule in rules:
        cases.setdefault(rule.name, []).append(rule)
    return list(cases.values())


def commutations(vocabulary: Vocabulary) -> list[Rule]:
    """Patterns match a `commutative` op either way round, so its meaning must bear that out."""
    rules = []
    for op in vocabulary.declarations.values():
        if op.commutative and op.meaning is not None:
            left, right = (
                Node(Kind.OP, op.name, tuple(Node(Kind.VARIABLE, x, (), op.position) for x in order), op.position)
                for order in ("xy", "yx")
            )
            rule = Rule(
                f"{op.name} is commutative", groups=(), undoes=None, patterns=(left,), clauses=(), verb="refine",
                changes=((None, right),), examples=(), position=op.position, comment="", text="",
            )  # fmt: skip
            rules.append(rule)
    return rules


def audit_rule(cases: Sequence[Rule], bench: Bench) -> RuleVerdict:
    start, verdict = time.process_time(), RuleVerdict(cases[0].name, str(cases[0].position), len(cases))
    unproved = [rule for rule in cases if not verdict.witness and not _settled(rule, bench, verdict)]
    if not verdict.witness:
        _run_examples(cases[0], bench, verdict)
    if unproved and not cases[0].text:  # it stands for a declaration, and the optimizer knows no such rule
        verdict.doubts.append("Z3 cannot decide this")
    elif unproved and not verdict.witness:
        search = Search(unproved, bench)
        search.test(verdict)
        if not verdict.matched and not verdict.witness:
            verdict.doubts.append(
                f"it fired on {search.fired} programs, but none could be compared with its result"
                if search.fired
                else f"it fired on none of {verdict.tried} programs; give it a `fires` example"
            )
    verdict.notes, verdict.seconds = list(dict.fromkeys(verdict.notes)), time.process_time() - start
    return verdict


def _settled(rule: Rule, bench: Bench, verdict: RuleVerdict) -> bool:
    """Adds what Z3 says of one case. False if the case must be tested."""
    try:
        proof = prove(rule, bench.vocabulary, bench.options)
    except Unmodelled as reason:
        verdict.notes += [f"not proved: {reason}"] * bool(str(reason))
        return False
    case = f", in the case `{rule.case}`" * bool(rule.case)
    verdict.witness = proof.witness
    verdict.timed_out = list(dict.fromkeys(verdict.timed_out + proof.timed_out))
    verdict.proved = [each for each in dict.fromkeys(verdict.proved + proof.proved) if each not in verdict.timed_out]
    verdict.doubts += [proof.doubt + case] * bool(proof.doubt)
    verdict.warnings += [proof.warning + case] * bool(proof.warning)
    verdict.notes += sorted(proof.notes)
    return bool(proof.proved or not proof.timed_out)


def _run_examples(rule: Rule, bench: Bench, verdict: RuleVerdict) -> None:
    for example in rule.examples:
        origin, request = f"the example at {example.position}", Request((rule.name,), force=(rule.name,))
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


def audit_guard(cases: Sequence[Rule], guard: Clause, bench: Bench) -> GuardVerdict:
    """A guard is necessary if any case needs it."""
    start, verdict = time.process_time(), GuardVerdict(cases[0].name, guard.name, Need.EXEMPT)
    if guard.keyword == "limit":
        return verdict
    unproved, verdict.reason = [], "Z3 proves the rule without it"
    for rule in cases:
        try:
            proof = prove(rule, bench.vocabulary, bench.options, guard.name)
        except Unmodelled:
            unproved.append(rule)
            continue
        if proof.witness:
            verdict.witness = proof.witness
            break
        if proof.timed_out or proof.doubt:
            verdict.reason = "Z3 finds nothing wrong without it, but did not decide every type"
            unproved += [rule] * (not proof.proved)
    if unproved and not verdict.witness:
        search = Search(unproved, bench)
        verdict.witness = search.without(guard.name)
        verdict.reason = f"without it the rule fired on {search.fired} of {search.tried} programs, and none went wrong"
    verdict.need, verdict.seconds = Need.NECESSARY if verdict.witness else Need.UNSHOWN, time.process_time() - start
    verdict.reason = "" if verdict.witness else verdict.reason
    return verdict
