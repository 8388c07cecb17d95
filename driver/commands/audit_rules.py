"""`eqopt audit`, `--guards` and `--self`: the modes that judge rules."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from eqopt.audit.results import (
    BUILT_IN_MATCHES,
    LEAST_PROGRAMS,
    USER_MATCHES,
    AuditOptions,
    GuardVerdict,
    Need,
    Outcome,
    RuleVerdict,
)
from eqopt.commands.numbers import positive, seconds
from eqopt.frontend import files
from eqopt.frontend.errors import InputError, Source
from eqopt.status import Status

if TYPE_CHECKING:
    from eqopt.audit.judge.trials import Bench
    from eqopt.rules.language.syntax import Rule

T = TypeVar("T")
PROGRAMS_PER_TASK = 10


def configure(group: argparse._ArgumentGroup) -> None:
    add, usual = group.add_argument, AuditOptions()
    add("--rules", metavar="A,B", help="only these rules or groups")
    add(
        "--solver-time",
        type=seconds,
        default=usual.solver_seconds,
        metavar="S",
        help="for Z3, on one rule at one choice of types, counted in its own steps (default %(default)g)",
    )
    add(
        "--matches",
        type=positive,
        metavar="N",
        help="test a rule that Z3 cannot model on N programs that match it "
        f"(default {USER_MATCHES}, and {BUILT_IN_MATCHES} for a built-in rule; at least {LEAST_PROGRAMS})",
    )
    add(
        "--search-time",
        type=seconds,
        default=usual.search_seconds,
        metavar="S",
        help="search for those programs, or for one guard's witness, for at most S seconds (default %(default)g)",
    )
    add("--fresh", action="store_true", help="search without the stored seeds of the built-in rules")
    add("--require-proof", action="store_true", help="exit with 3 unless every rule is proved")
    add(
        "--unproved",
        choices=("check", "write"),
        help="the stored table of the built-in rules that are not proved, which `opt --proved-only` reads",
    )


def options_of(arguments: argparse.Namespace) -> AuditOptions:
    return AuditOptions(
        assume_noalias=arguments.assume_noalias,
        fast_math=arguments.fast_math,
        seed=arguments.seed,
        solver_seconds=arguments.solver_time,
        matches=arguments.matches,
        search_seconds=arguments.search_time,
        stored=not arguments.fresh,
    )


def run(arguments: argparse.Namespace) -> int:
    from eqopt.audit.judge.commutations import commutations
    from eqopt.judging import bench_for
    from eqopt.rules.catalogue import Catalogue

    for name in arguments.files:
        if name.endswith(".mlir"):
            raise InputError(f"{name} is a program; audit takes rule files, unless --pass COMMAND is given")
    if arguments.unproved and (arguments.files or arguments.assume_noalias or arguments.fast_math):
        raise InputError("--unproved is about the built-in rules, with no assumption")
    sources = tuple(files.read(name) for name in dict.fromkeys(arguments.files))
    catalogue = Catalogue(sources)
    names = None if arguments.rules is None else tuple(name.strip() for name in arguments.rules.split(","))
    options = options_of(arguments)
    bench = bench_for(sources, catalogue.vocabulary, options)
    if arguments.self_test:
        return _self_test(catalogue.named(names or ["all"]), names, sources, bench, arguments)
    rules = catalogue.named(names or ["user" if sources else "all"])
    if arguments.guards:
        return _guards(rules, catalogue.rules, bench, arguments)
    return _rules(rules + commutations(catalogue.vocabulary), bench, arguments)


def _gather(
    tasks: Sequence[Callable[[], T]],
    arguments: argparse.Namespace,
    unit: str,
    text: Callable[[T], str],
    scale: int = 1,
    known: Sequence[T] = (),
    keep: Callable[[T], None] = lambda result: None,
) -> tuple[list[T], bool]:
    """The results, each shown as it arrives, and whether Ctrl-C cut them short. Those `known` come first."""
    from tqdm import tqdm

    from eqopt.audit.pools import in_order

    results: list[T] = []
    with tqdm(
        total=len(known) + len(tasks), unit=unit, unit_scale=scale > 1 and scale, disable=None, leave=False
    ) as bar:

        def receive(result: T) -> None:
            results.append(result)
            if len(results) > len(known):
                keep(result)
            if not arguments.json:
                with tqdm.external_write_mode():
                    files.write(None, text(result))
                    sys.stdout.flush()
            bar.update()

        try:
            for result in known:
                receive(result)
            in_order(tasks, arguments.jobs, receive, arguments.cluster)
        except KeyboardInterrupt:
            return results, True
    return results, False


def _finish(arguments: argparse.Namespace, text: str, data: dict[str, Any], interrupted: bool, status: Status) -> int:
    from eqopt.audit.judge.report import FORMAT_VERSION

    record = {"version": FORMAT_VERSION, "seed": arguments.seed, "interrupted": interrupted, **data}
    files.write(None, json.dumps(record, indent=2) + "\n" if arguments.json else text)
    if interrupted:
        raise KeyboardInterrupt
    return status


def _rules(rules: list[Rule], bench: Bench, arguments: argparse.Namespace) -> int:
    from eqopt.audit.judge import report
    from eqopt.audit.judge import verdicts as judge

    tasks = [partial(judge.audit_rule, cases, bench) for cases in judge.by_name(rules)]
    verdicts: list[RuleVerdict]
    verdicts, interrupted = _gather(tasks, arguments, " rules", report.rule_text)
    for verdict in verdicts:
        for warning in verdict.warnings:
            print(f"{verdict.position}: warning: in rule `{verdict.rule}`, {warning}", file=sys.stderr)
    outcomes = {verdict.outcome for verdict in verdicts}
    is_open = Outcome.UNDECIDED in outcomes or (arguments.require_proof and outcomes - {Outcome.PROVED})
    is_stale = arguments.unproved and not interrupted and not _update_table(verdicts, arguments.unproved == "write")
    status = Status.UNDECIDED if is_open or is_stale else Status.DONE
    status = Status.REFUTED if Outcome.COUNTEREXAMPLE in outcomes else status
    data = {"rules": [report.rule_data(verdict) for verdict in verdicts]}
    return _finish(arguments, report.rules_summary(verdicts), data, interrupted, status)


def _update_table(verdicts: list[RuleVerdict], may_write: bool) -> bool:
    """Whether the table of unproved rules now agrees with the verdicts."""
    from eqopt.audit.judge import unproved
    from eqopt.rules.built_in import library

    names = {rule.name for rule in library().rules}
    old, new = unproved.table(), {name: why for name, why in unproved.updated(verdicts).items() if name in names}
    if may_write:
        files.write(str(unproved.TABLE.resolve()), unproved.text(new))
        return True
    for name in sorted(old.keys() ^ new.keys()):
        fault = "is not proved, but the table lacks it" if name in new else "is in the table, but is no unproved rule"
        print(f"{unproved.TABLE.name}: `{name}` {fault}; --unproved write mends that", file=sys.stderr)
    return old.keys() == new.keys()


def _guards(rules: list[Rule], others: list[Rule], bench: Bench, arguments: argparse.Namespace) -> int:
    from eqopt.audit.judge import report
    from eqopt.audit.judge import verdicts as judge

    tasks = judge.guard_audits(rules, others, bench)
    verdicts: list[GuardVerdict]
    verdicts, interrupted = _gather(tasks, arguments, " guards", report.guard_text)
    needs = {verdict.need for verdict in verdicts}
    status = Status.UNDECIDED if Need.UNSHOWN in needs else Status.DONE
    status = Status.REFUTED if Need.MISDECLARED in needs else status
    data = {"guards": [report.guard_data(verdict) for verdict in verdicts]}
    return _finish(arguments, report.guards_summary(verdicts), data, interrupted, status)


def _self_test(
    rules: list[Rule],
    names: tuple[str, ...] | None,
    sources: Sequence[Source],
    bench: Bench,
    arguments: argparse.Namespace,
) -> int:
    from importlib.metadata import version

    from eqopt.audit.fuzz import generate
    from eqopt.audit.journal import Journal
    from eqopt.audit.judge import report
    from eqopt.audit.judge.selftest import Tally, structural
    from eqopt.judging import self_test, texts_of

    numbers, rules = range(arguments.self_test), structural(rules, bench.vocabulary)
    families = generate.known(arguments.families and arguments.families.split(","))
    shares = [numbers[start : start + PROGRAMS_PER_TASK] for start in numbers[::PROGRAMS_PER_TASK]]
    journal = Journal(
        arguments.journal, [version("eqopt"), repr(bench.optimize), asdict(bench.options), names, families]
    )
    stored = {share: journal.get([share.start, share.stop]) for share in shares}
    setting = families, names, texts_of(sources), bench.options
    tasks = [partial(self_test, share, *setting) for share in shares if not stored[share]]
    known = [Tally.from_data(data) for data in stored.values() if data]

    def keep(tally: Tally) -> None:
        journal.add([tally.numbers.start, tally.numbers.stop], tally.as_data())

    tallies, interrupted = _gather(tasks, arguments, " programs", report.faults_text, PROGRAMS_PER_TASK, known, keep)
    total, shown = Tally(), list(dict.fromkeys(rule.name for rule in rules))
    for tally in tallies:
        total.add(tally)
    status = Status.REFUTED if total.faults else Status.DONE
    return _finish(arguments, report.self_text(total, shown), report.self_data(total, shown), interrupted, status)
