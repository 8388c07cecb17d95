"""Joins the optimizer to the audit, which may not import it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache

from eqopt.audit.judge import selftest
from eqopt.audit.judge.trials import Bench, Request
from eqopt.audit.prove.values.programs import NO_MEANING, with_meanings
from eqopt.audit.results import AuditOptions
from eqopt.audit.verify import Outcome, Verdict, VerifyOptions, verify
from eqopt.frontend.errors import Source
from eqopt.frontend.ir.ops import Op
from eqopt.options import Options
from eqopt.pipeline import Optimizer
from eqopt.rules.catalogue import Catalogue
from eqopt.rules.language.syntax import Rule
from eqopt.rules.language.vocabulary import Vocabulary

MOST_OPTIMIZERS = 16  # each keeps tens of megabytes
Texts = tuple[tuple[str, str], ...]  # rule files, each with its name first


@dataclass(frozen=True)
class _Optimize:
    """The optimizer, as the audit calls it. It compares by value, so a worker reuses optimizers from task to task."""

    rule_files: Texts
    assume_noalias: bool
    fast_math: bool

    def __call__(self, module: Op, request: Request) -> tuple[Op, Counter[str]]:
        outcome = OPTIMIZERS.get(self, request).run(module)
        return outcome.module, outcome.chosen


class _Optimizers:
    """Those last used. `lru_cache` could not close the ones that it drops."""

    def __init__(self) -> None:
        self._kept: dict[tuple[_Optimize, Request], Optimizer] = {}

    def get(self, shared: _Optimize, request: Request) -> Optimizer:
        optimizer = self._kept.pop((shared, request), None) or _optimizer(shared, request)
        if len(self._kept) >= MOST_OPTIMIZERS:
            self._kept.pop(next(iter(self._kept))).close()
        self._kept[shared, request] = optimizer
        return optimizer

    def close(self) -> None:
        while self._kept:
            self._kept.popitem()[1].close()


OPTIMIZERS = _Optimizers()


def _optimizer(shared: _Optimize, request: Request) -> Optimizer:
    given = {name: value for name, value in (asdict(shared) | asdict(request)).items() if value is not None}
    given["rule_files"] = tuple(Source(name, text) for name, text in shared.rule_files)
    return Optimizer(Options(**given))


def texts_of(sources: Sequence[Source]) -> Texts:
    return tuple((source.name, source.text) for source in sources)


def bench_for(sources: Sequence[Source], vocabulary: Vocabulary, options: AuditOptions) -> Bench:
    optimize = _Optimize(texts_of(sources), options.assume_noalias, options.fast_math)
    return Bench(optimize, vocabulary, options, tuple(source.name for source in sources))


def self_test(
    numbers: range, families: Sequence[str], names: tuple[str, ...] | None, texts: Texts, options: AuditOptions
) -> selftest.Tally:
    """A task of `audit --self`. It takes names and texts, since sending the rules' trees would slow it by a fifth."""
    rules, bench = _self_test_setting(names, texts, options)
    return selftest.self_test(numbers, families, rules, names, bench)


@lru_cache(1)
def _self_test_setting(names: tuple[str, ...] | None, texts: Texts, options: AuditOptions) -> tuple[list[Rule], Bench]:
    sources = [Source(*each) for each in texts]
    catalogue = Catalogue(sources)
    rules = selftest.structural(catalogue.named(names or ["all"]), catalogue.vocabulary)
    return rules, bench_for(sources, catalogue.vocabulary, options)


def compare(before: Op, after: Op, options: Options, vocabulary: Vocabulary) -> list[Verdict]:
    """Under the optimizer's assumptions, with each declared op taken for what it means."""
    if vocabulary.declarations:
        first, second = with_meanings(before, vocabulary), with_meanings(after, vocabulary)
        if first is None or second is None:
            return [Verdict("module", Outcome.UNDECIDED, reason=NO_MEANING)]
        before, after = first, second
    return verify(before, after, VerifyOptions(assume_noalias=options.assume_noalias, fast_math=options.fast_math))
