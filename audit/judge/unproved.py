"""Which rules are not proved. A table holds the answer for the built-in ones, as proving them all takes minutes."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from eqopt.audit.results import AuditOptions, Outcome, RuleVerdict
from eqopt.rules.language.syntax import Rule
from eqopt.rules.language.vocabulary import Vocabulary

TABLE = Path(__file__).parent / "unproved.toml"
_HEADING = "# The built-in rules that are not proved, and why. `eqopt audit --unproved check` holds this true.\n"


@cache
def table() -> Mapping[str, str]:
    return tomllib.loads(TABLE.read_text(encoding="utf-8"))


def updated(verdicts: Sequence[RuleVerdict]) -> dict[str, str]:
    """The table as these verdicts have it. A reason that it already gives stays."""
    proved = {each.rule for each in verdicts if each.outcome is Outcome.PROVED}
    reasons = {each.rule: "; ".join([*each.doubts, *each.notes][:1]) or each.outcome.value for each in verdicts}
    return {
        name: why.removeprefix("not proved: ") for name, why in (reasons | {**table()}).items() if name not in proved
    }


def text(reasons: Mapping[str, str]) -> str:
    return _HEADING + "".join(f"{name} = {json.dumps(reasons[name])}\n" for name in sorted(reasons))


def is_proved(rule: Rule, vocabulary: Vocabulary, options: AuditOptions) -> bool:
    """Of one case of a rule. A user's is proved now."""
    return _prove(rule, vocabulary, options) if "user" in rule.groups else rule.name not in table()


@lru_cache(1024)
def _prove(rule: Rule, vocabulary: Vocabulary, options: AuditOptions) -> bool:
    from eqopt.audit.judge.commutations import commutations
    from eqopt.audit.judge.refute import attempt
    from eqopt.audit.prove.statements import is_on_code
    from eqopt.audit.prove.tensors import prove as tensors
    from eqopt.audit.prove.values.prove import prove
    from eqopt.audit.prove.values.symbols import Unmodelled

    # A pattern matches a `commutative` op either way round, so that is part of the rule.
    ops = {node.text for pattern in rule.patterns for node in pattern.walk()} if rule.text else set()
    if not all(_prove(each, vocabulary, options) for each in commutations(vocabulary) if each.result.text in ops):
        return False
    if is_on_code(rule):
        return attempt(rule, vocabulary).failure is None
    try:
        if vocabulary.is_shaped(rule):
            found = tensors.prove(rule, vocabulary, options)
            return found.gap is None and found.applies
        proof = prove(rule, vocabulary, options)
    except Unmodelled:
        return False
    return not (proof.witness or proof.doubt or proof.gap) and bool(proof.proved or not proof.timed_out)
