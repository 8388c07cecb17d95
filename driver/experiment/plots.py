"""Results as pictures. matplotlib is the optional extra `plots`."""

from __future__ import annotations

import io
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from eqopt.experiment.tables import Columns, against_baseline

# Names are the user's text, not formulas; and the same results give the same file.
STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "eqopt"}
DASHES = ("-", "--", "-.", ":")  # settings often tie, and their lines then coincide
QUICKEST = 1e-4  # seconds; a logarithmic axis has no zero


def draw(columns: Columns) -> dict[str, str]:
    """SVG text by file name."""
    costs = {setting: against_baseline(columns, setting) for setting in columns}
    times = {setting: [max(each.cpu_seconds or 0, QUICKEST) for each in column] for setting, column in columns.items()}
    with matplotlib.rc_context(STYLE):
        return {
            "cost.svg": _sorted_curves(costs, f"cost of the result, relative to {next(iter(columns))}"),
            "time.svg": _sorted_curves(times, "CPU seconds to optimize"),
        }


def _sorted_curves(series: Mapping[str, Sequence[float]], title: str) -> str:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    lines = [
        axes.stairs(sorted(values), baseline=None, linestyle=dashes, linewidth=1.6)
        for values, dashes in zip(series.values(), cycle(DASHES))
    ]
    axes.set(title=title, xlabel="inputs, sorted for each setting by itself (lower is better)")
    spread = max(map(max, series.values())) / min(map(min, series.values()))
    if spread > 5:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if spread < 1000 else (1,)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(alpha=0.3)
    axes.legend(lines, list(series))
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()
