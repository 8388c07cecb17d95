"""Saturation beside a fixed order of passes and a beam search, by measured run time. docs/study.md has the method."""

from __future__ import annotations

import argparse
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from native import build, kernel_files, time_all
from report import CLEAR, Row, Variant, ranking
from rivals import Rewriter, State, beam_search, fixed_order

from eqopt import Options, optimize
from eqopt.frontend import files

SEARCHES = ("saturation", "fixed order", "beam search")
OPTIONS = Options(assume_noalias=True, target="native")


def saturation(text: str) -> State:
    result = optimize(text, OPTIONS)
    return State(str(result.module), result.cost_after)


def search(path: Path, width: int, scratch: Path) -> list[tuple[Variant, Path]]:
    """The input, each search's result, and every other program that led the beam."""
    text, found = files.read(path).text, []
    searches = {
        "input": lambda: [State(text, optimize(text, replace(OPTIONS, rules=())).cost_before)],
        "saturation": lambda: [saturation(text)],
        "fixed order": lambda: [fixed_order(Rewriter(OPTIONS), text)],
        "beam search": lambda: beam_search(Rewriter(OPTIONS), text, width),
    }
    for who, run in searches.items():
        start = time.process_time()
        *on_the_way, last = run()
        found.append((Variant(who, time.process_time() - start, cycles=last.cost), last))
        found += [(Variant("on the way", cycles=each.cost), each) for each in on_the_way[:-1:2]]
    libraries = [Path(tempfile.mkdtemp(dir=scratch), "kernel.so") for _ in found]
    for (_, state), library in zip(found, libraries, strict=True):
        build(state.text, library)
    return [(variant, library) for (variant, _), library in zip(found, libraries, strict=True)]


def table(rows: list[Row]) -> str:
    def against(who: str) -> str:
        ratios = [row.gain(who) / row.gain(SEARCHES[0]) for row in rows]
        return f"{sum(each > CLEAR for each in ratios)}, {sum(each < 1 / CLEAR for each in ratios)}"

    lines = [["kernel", *SEARCHES], ["---", *["--:"] * len(SEARCHES)]]
    lines += [[row.name, *[f"{row.gain(who):.2f}" for who in SEARCHES]] for row in rows]
    lines.append(["geometric mean", *[f"{geometric_mean([row.gain(who) for row in rows]):.2f}" for who in SEARCHES]])
    lines.append([f"faster, slower than saturation by {CLEAR - 1:.0%}", "", *map(against, SEARCHES[1:])])
    lines.append(["search, s", *[f"{sum(row.best(who).optimize_seconds for row in rows):.0f}" for who in SEARCHES]])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", type=Path, help="MLIR files, or folders of them")
    parser.add_argument("--width", type=int, default=3, help="of the beam (3)")
    parser.add_argument("--repeats", type=int, default=15, help="calls after the first; the least time counts (15)")
    parser.add_argument("--jobs", type=int, default=1, help="kernels searched at once; timing is always serial (1)")
    options = parser.parse_args()
    paths, rows = kernel_files(options.kernels), []
    with tempfile.TemporaryDirectory() as scratch:
        with ProcessPoolExecutor(options.jobs) as pool:
            built = list(pool.map(partial(search, width=options.width, scratch=Path(scratch)), paths))
        for path, pairs in zip(paths, built, strict=True):
            variants, libraries = map(list, zip(*pairs, strict=True))
            for variant, seconds in zip(
                variants, time_all(files.read(path).text, libraries, 401, options.repeats), strict=True
            ):
                variant.seconds = seconds
            rows.append(Row(path.stem, variants))
    if wrong := [row.name for row in rows if not all(each.seconds for each in row.variants)]:
        print(f"a search computes other values: {', '.join(wrong)}", file=sys.stderr)
        return 1
    print(table(rows), ranking(rows), sep="\n\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
