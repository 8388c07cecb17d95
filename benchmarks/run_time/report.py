"""The table, the summary and the chart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import correlation, geometric_mean

CONTESTANTS = ("eqopt", "mlir-opt", "Polly")
CLEAR = 1.2  # two run times differ clearly if one is this many times the other


@dataclass
class Variant:
    """One way to compile a kernel. `seconds` is None if it failed, or computed other values than the input."""

    who: str
    optimize_seconds: float = 0.0
    build_seconds: float = 0.0
    cycles: float | None = None  # as the cost model predicts
    seconds: float | None = None


@dataclass
class Row:
    name: str
    variants: list[Variant]

    def best(self, who: str) -> Variant | None:
        right = [each for each in self.variants if each.who == who and each.seconds]
        return min(right, key=lambda each: each.seconds, default=None)

    def gain(self, who: str) -> float:
        """A peer with no right result counts as the input, and so does one that is slower."""
        best = self.best(who)
        gain = self.best("input").seconds / best.seconds if best else 1.0
        return max(gain, 1.0) if who in CONTESTANTS[1:] else gain


def table(rows: Sequence[Row]) -> str:
    titles = ["kernel", "input, ms", *CONTESTANTS, "predicted", *[f"{who}, s" for who in ("input", *CONTESTANTS)]]
    lines = [titles, ["---", *["--:"] * (len(titles) - 1)]]
    for row in rows:
        gains = [f"{row.gain(who):.2f}" if row.best(who) else "none" for who in CONTESTANTS]
        bests = [row.best(who) for who in ("input", *CONTESTANTS)]
        spent = [f"{best.optimize_seconds + best.build_seconds:.1f}" if best else "" for best in bests]
        predicted = f"{_predicted(row):.2f}" if row.best("eqopt") else ""
        lines.append([row.name, f"{row.best('input').seconds * 1e3:.2f}", *gains, predicted, *spent])
    means = [f"**{geometric_mean([row.gain(who) for row in rows]):.2f}**" for who in CONTESTANTS]
    lines.append(["**geometric mean**", "", *means, *[""] * 5])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def summary(rows: Sequence[Row]) -> str:
    rows = [row for row in rows if row.best("eqopt")]
    if not rows:
        return ""
    slowest = max(rows, key=lambda row: row.best("eqopt").optimize_seconds)
    leads = {row.name: row.gain("eqopt") / max(row.gain(who) for who in CONTESTANTS[1:]) for row in rows}
    last = min(leads, key=leads.__getitem__)
    lines = [
        f"Lead over each kernel's best peer: {geometric_mean(leads.values()):.2f}, and {leads[last]:.2f} on {last}.",
        f"`eqopt opt` took at most {slowest.best('eqopt').optimize_seconds:.1f} s, on {slowest.name}.",
        ranking(rows),
    ]
    predicted, measured = [_predicted(row) for row in rows], [row.gain("eqopt") for row in rows]
    if len(set(predicted)) > 2:
        lines.append(f"Rank correlation of predicted and measured speed-up: {_spearman(predicted, measured):.2f}.")
    return "\n".join(lines)


def ranking(rows: Sequence[Row]) -> str:
    pairs = [
        sorted(pair, key=lambda each: each.seconds)
        for row in rows
        for pair in combinations([each for each in row.variants if each.seconds and each.cycles], 2)
    ]
    clear = [fast.cycles < slow.cycles for fast, slow in pairs if slow.seconds > CLEAR * fast.seconds]
    return (
        f"Of {len(clear)} pairs of versions of one kernel whose run times differ by over {CLEAR - 1:.0%}, "
        f"the cost model prices the faster one lower in {sum(clear)}."
    )


def _predicted(row: Row) -> float:
    return row.best("input").cycles / row.best("eqopt").cycles


def _spearman(first: Sequence[float], second: Sequence[float]) -> float:
    def ranks(values: Sequence[float]) -> list[float]:
        return [sum(other < value for other in values) + values.count(value) / 2 for value in values]

    return correlation(ranks(first), ranks(second))


def chart(rows: Sequence[Row], path: Path) -> None:
    from matplotlib import rcParams
    from matplotlib.figure import Figure

    rcParams["svg.fonttype"] = "none"
    rows = sorted(rows, key=lambda row: row.gain("eqopt"))
    figure = Figure(figsize=(7.5, 1.2 + 0.21 * len(rows)), layout="constrained")
    axes, places = figure.subplots(), range(len(rows))
    axes.axvline(1, color="black", linewidth=0.8)
    for who, marker in zip(CONTESTANTS, "osx", strict=True):
        axes.plot([row.gain(who) for row in rows], places, marker, markersize=5, label=who, zorder=3 + (who == "eqopt"))
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:g}")
    axes.set_xlabel("speed-up over the input (right is faster)")
    axes.set_yticks(places, [row.name for row in rows], parse_math=False)
    axes.set_ylim(-1, len(rows))
    axes.grid(color="0.9")
    figure.legend(loc="outside upper center", ncols=len(CONTESTANTS), frameon=False)
    figure.savefig(path)
