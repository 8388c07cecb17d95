"""The public functions. Each imports what it needs when called, which keeps `import eqopt` quick."""

from __future__ import annotations

import threading
import time
from collections.abc import Mapping
from contextlib import closing, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from eqopt.extract.plugins import CostModel
from eqopt.frontend.errors import InputError, Source
from eqopt.options import Options

if TYPE_CHECKING:
    from eqopt.frontend.ir.ops import Op
    from eqopt.pipeline import Optimizer

_Z3 = threading.RLock()  # the audit's formulas live in Z3's one main context, which no two threads may use at once


class Module:
    """A verified MLIR module, from `parse` or `optimize`. `str` gives its text."""

    def __init__(self, op: Op) -> None:
        self._op = op

    def text(self, *, generic: bool = False) -> str:
        from eqopt.frontend.text.printer import print_module

        return print_module(self._op, generic=generic)

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """The figures of one call of `optimize`."""

    ops_before: int = 0
    ops_after: int = 0
    rounds: int = 0  # each has an e-graph of its own
    iterations: int = 0
    peak_nodes: int = 0
    stops: tuple[str, ...] = ()  # the budgets at which some round ended
    seconds: float = 0.0
    solver_seconds: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Result:
    module: Module
    applied: Mapping[str, int]  # how often each rule's result was taken
    warnings: tuple[str, ...]  # a budget that ended the search, or a guard that was off
    cost_before: float | None = None  # None if a user's cost model cannot price the whole module
    cost_after: float | None = None
    statistics: Statistics = Statistics()


@dataclass(frozen=True, kw_only=True)
class Verdict:
    name: str  # of the function or the rule
    outcome: str  # "proved", "bounded", "tested", "never applies", "undecided" or "counterexample"
    report: str  # as the command prints it, with bounds and evidence


def parse(text: str, name: str = "<string>") -> Module:
    """Raises InputError, whose message refers to the text by `name`."""
    from eqopt.frontend.text import parser

    return Module(parser.parse(Source(name, text.removeprefix("\ufeff"))))


def optimize(module: Module | str, options: Options | None = None) -> Result:
    """A cheaper, equivalent module. The given one stays as it is."""
    from eqopt.observer import Observer
    from eqopt.pipeline import Optimizer
    from eqopt.stats import Stats, count_ops

    options = options or Options()
    with _Z3 if options.proved_only else nullcontext():
        optimizer = Optimizer(options)
    given, stats, start = _op_of(module), Stats(), time.perf_counter()
    with closing(optimizer):
        outcome = optimizer.run(given, Observer(on_figures=stats.add_round))
    statistics = Statistics(
        seconds=time.perf_counter() - start,
        solver_seconds=stats.solver_seconds,
        ops_before=count_ops(given),
        ops_after=count_ops(outcome.module),
        rounds=len(stats.rounds),
        iterations=len(stats.iterations),
        peak_nodes=stats.peak_nodes,
        stops=tuple(stats.stops),
    )
    return Result(
        module=Module(outcome.module),
        applied=dict(outcome.chosen),
        warnings=tuple(outcome.warnings),
        cost_before=_cost(given, optimizer),
        cost_after=_cost(outcome.module, optimizer),
        statistics=statistics,
    )


def _cost(module: Op, optimizer: Optimizer) -> float | None:
    from eqopt.pricing import module_cost

    try:
        return module_cost(module, optimizer)
    except Exception:
        # The search asks only about ops among which it chooses, so a user's model need not know the others.
        if isinstance(optimizer.options.cost, CostModel):
            return None
        raise


def verify(before: Module | str, after: Module | str, options: Options | None = None) -> list[Verdict]:
    """Whether `after` may replace `before`, by function, under the assumptions and declared ops of `options`."""
    from eqopt import judging
    from eqopt.frontend import files
    from eqopt.rules.catalogue import Catalogue

    options = options or Options()
    vocabulary = Catalogue(files.sources(options.rule_files)).vocabulary
    with _Z3:
        found = judging.compare(_op_of(before), _op_of(after), options, vocabulary)
    return [Verdict(name=each.function, outcome=each.outcome.value, report=str(each)) for each in found]


def audit_rules(
    *rule_files: str | Path | Source, assume_noalias: bool = False, fast_math: bool = False
) -> list[Verdict]:
    """Proves or refutes each rule of the files, as `eqopt audit` does."""
    from eqopt import judging
    from eqopt.audit.judge import report
    from eqopt.audit.judge import verdicts as judge
    from eqopt.audit.judge.commutations import commutations
    from eqopt.audit.results import AuditOptions
    from eqopt.frontend import files
    from eqopt.rules.catalogue import Catalogue

    sources = files.sources(rule_files)
    catalogue = Catalogue(sources)
    with _Z3, closing(judging.OPTIMIZERS):
        bench = judging.bench_for(sources, catalogue.vocabulary, AuditOptions(assume_noalias, fast_math))
        rules = catalogue.user_rules + commutations(catalogue.vocabulary)
        found = [judge.audit_rule(cases, bench) for cases in judge.by_name(rules)]
    return [Verdict(name=each.rule, outcome=each.outcome.value, report=report.rule_text(each)) for each in found]


def _op_of(module: Module | str) -> Op:
    if not isinstance(module, Module | str):
        raise InputError(f"a Module or MLIR text is needed, not a {type(module).__name__}; read a file first")
    return (parse(module) if isinstance(module, str) else module)._op
