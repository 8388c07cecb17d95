"""Results as tables: every trial, and each setting against the first."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, fields
from statistics import geometric_mean
from typing import NamedTuple

from eqopt.experiment.trial import Ending, Result

Results = Mapping[tuple[str, str], Result]  # by input and setting
Columns = Mapping[str, Sequence[Result]]  # by setting, with the same inputs in each
ROUNDING = 1e-6  # costs this close are a tie


class Summary(NamedTuple):
    """The columns of summary.csv."""

    setting: str
    ok: int
    failed: int
    compared: int
    ops_after: int
    cost_ratio: float | None
    wins: int
    ties: int
    losses: int
    cpu_seconds: float


def comparable(results: Results, settings: Sequence[str]) -> Columns:
    """Only the inputs that every setting finished, as a mean over different inputs says nothing."""
    finished = {key for key, result in results.items() if result.status == Ending.OK}
    inputs = [name for name, setting in results if setting == settings[0]]
    shared = [name for name in inputs if all((name, setting) in finished for setting in settings)]
    return {setting: [results[name, setting] for name in shared] for setting in settings}


def ratio(cost: float | None, base: float | None) -> float:
    """One is added to both, since a function may cost nothing."""
    return ((cost or 0) + 1) / ((base or 0) + 1)


def against_baseline(columns: Columns, setting: str) -> list[float]:
    baseline = next(iter(columns.values()))
    return [ratio(ours.cost_after, theirs.cost_after) for ours, theirs in zip(columns[setting], baseline, strict=True)]


def summarize(results: Results, settings: Sequence[str]) -> list[Summary]:
    columns = comparable(results, settings)
    summaries = []
    for setting, column in columns.items():
        endings = [result.status == Ending.OK for (_, name), result in results.items() if name == setting]
        ratios = against_baseline(columns, setting)
        wins, losses = sum(each < 1 - ROUNDING for each in ratios), sum(each > 1 + ROUNDING for each in ratios)
        gains = [ratio(result.cost_after, result.cost_before) for result in column]
        summaries.append(
            Summary(
                setting,
                ok=endings.count(True),
                failed=endings.count(False),
                compared=len(column),
                ops_after=sum(result.ops_after or 0 for result in column),
                cost_ratio=round(geometric_mean(gains), 4) if gains else None,
                wins=wins,
                ties=len(column) - wins - losses,
                losses=losses,
                cpu_seconds=round(sum(result.cpu_seconds or 0 for result in column), 2),
            )
        )
    return summaries


def results_csv(results: Results) -> str:
    header = ["input", "setting", *[each.name for each in fields(Result)]]
    return _csv([header, *[(*key, *astuple(result)) for key, result in results.items()]])


def summary_csv(summaries: Sequence[Summary]) -> str:
    return _csv([Summary._fields, *summaries])


def summary_text(summaries: Sequence[Summary]) -> str:
    rows = [["-" if cell is None else str(cell) for cell in row] for row in (Summary._fields, *summaries)]
    first, *widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join(["  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) + "\n" for row in rows])


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe stands before it."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
