"""`eqopt audit --infer`: a rule file again, with the guards that its unsound rules lack."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from eqopt.audit.results import AuditOptions, Outcome
from eqopt.commands.audit_rules import options_of
from eqopt.frontend import files
from eqopt.frontend.errors import InputError, Source
from eqopt.status import Status

if TYPE_CHECKING:
    from eqopt.rules.language.syntax import Rule
    from eqopt.rules.language.vocabulary import Vocabulary

_NOT_CODE = re.compile(r'//.*|"""(?s:.*?)"""|"[^"\n]*"')
_VERB = re.compile(r"(?<![\w.-])(?:rewrite|refine)(?![\w-]) *")


def run(arguments: argparse.Namespace) -> int:
    from eqopt.audit.judge import report
    from eqopt.audit.judge import verdicts as judge
    from eqopt.judging import bench_for
    from eqopt.rules.catalogue import Catalogue

    if len(arguments.files) != 1 or arguments.json:
        raise InputError("--infer takes one rule file, and prints a rule file, not JSON")
    source, options = files.read(arguments.files[0]), options_of(arguments)
    names = [name.strip() for name in (arguments.rules or "user").split(",")]

    def selected(catalogue: Catalogue) -> list[list[Rule]]:
        return judge.by_name([rule for rule in catalogue.named(names) if rule in catalogue.user_rules])

    catalogue = Catalogue([source])
    found = [(cases[0], _guards(cases, catalogue.vocabulary, options)) for cases in selected(catalogue)]
    for rule, guards in reversed(found):  # so that the positions of the others hold
        source = Source(source.name, _inserted(source.text, rule, guards))
    files.write(None, source.text)

    # The verdict is on the text that was printed.
    catalogue = Catalogue([source])
    bench, outcomes = bench_for([source], catalogue.vocabulary, options), set()
    for cases in selected(catalogue):
        outcomes.add((verdict := judge.audit_rule(cases, bench)).outcome)
        print(report.rule_text(verdict), end="", file=sys.stderr)
    if Outcome.COUNTEREXAMPLE in outcomes:
        return Status.REFUTED
    return Status.DONE if outcomes <= {Outcome.PROVED} else Status.UNDECIDED


def _guards(cases: Sequence[Rule], vocabulary: Vocabulary, options: AuditOptions) -> list[str]:
    from eqopt.audit.prove.infer import commute as loops
    from eqopt.audit.prove.values import advice
    from eqopt.audit.prove.values.infer import infer

    guards: list[str] = []
    if cases[0].on_statements and loops.is_proved(cases, vocabulary):
        notes = list(loops.needless_strength(cases, vocabulary))
    elif cases[0].on_statements:
        guards = loops.commute_guard(cases, vocabulary)
        notes = ["no guard was found"] * (not guards)
    elif advice.holds(cases, vocabulary, options):
        notes = list(advice.needless_strength(cases, vocabulary, options))
    else:
        guards = infer(cases, vocabulary, options)
        notes = ["no guard was found"] * (not guards) + list(advice.other_repairs(cases, vocabulary, options))
    for note in [*(f"added `{guard}`" for guard in guards), *notes]:
        print(f"{cases[0].position}: note: in rule `{cases[0].name}`, {note}", file=sys.stderr)
    return guards


def _inserted(text: str, rule: Rule, guards: Sequence[str]) -> str:
    """The guards go before the result, and are laid out as it is."""
    line_start = sum(len(line) + 1 for line in text.split("\n")[: rule.position.line - 1])
    *_, verb = _VERB.finditer(_NOT_CODE.sub(lambda found: " " * len(found[0]), rule.text))
    at = text.index(rule.text, line_start + rule.position.column - 1) + verb.start()
    before = text[text.rfind("\n", 0, at) + 1 : at]
    if before.strip():
        return text[:at] + "".join(f"{guard} " for guard in guards) + text[at:]
    keyword = "where".ljust(len(verb[0])) if verb[0] != "refine " else "where "
    return text[:at] + "".join(f"{keyword}{guard.removeprefix('where ')}\n{before}" for guard in guards) + text[at:]
