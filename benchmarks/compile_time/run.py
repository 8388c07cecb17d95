"""How long `eqopt opt` takes: to start, beside xDSL's equality saturation, and as programs grow beside mlir-opt.

Every figure is the wall time of a whole command. docs/compile-time.md gives the method and the results.
"""

from __future__ import annotations

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import programs

HERE = Path(__file__).resolve().parent
LLVM = Path(os.environ.get("LLVM_DIR", "/usr/lib/llvm-22")) / "bin"
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), str(LLVM), os.environ.get("PATH", "")])
XDSL_PASSES = 'eqsat-create-eclasses,apply-eqsat-pdl{{pdl_file="{}"}},eqsat-add-costs{{default=1}},eqsat-extract'
START_UP_RUNS = 9
PEER_SECONDS = 20
TIMED_OUT = 124  # the status of timeout(1)
SIZES = (1_000, 10_000, 100_000)
DEPTHS = (2, 4, 8, 16)


class Timing(NamedTuple):
    seconds: float
    megabytes: int
    output: str | None  # None if the command ran out of time

    def __str__(self) -> str:
        return f"over {PEER_SECONDS} s" if self.output is None else f"{self.seconds:.2f} s, {self.megabytes:,} MB"


def tool(name: str) -> str:
    found = shutil.which(name, path=SEARCH_PATH)
    if found is None:
        sys.exit(f"error: cannot find {name}; docs/compile-time.md says how to install it")
    return found


def once(command: Sequence[str], text: str) -> Timing:
    with tempfile.TemporaryFile("w+") as source, tempfile.TemporaryFile("w+") as result:
        source.write(text)
        source.seek(0)
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=source, stdout=result, env={**os.environ, "PATH": SEARCH_PATH}) as child:
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if os.waitstatus_to_exitcode(status) == TIMED_OUT:
            return Timing(seconds, 0, None)
        if status:
            sys.exit(f"error: {' '.join(command)} failed")
        result.seek(0)
        return Timing(seconds, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10), result.read())


def medians(commands: Sequence[Sequence[str]], text: str, runs: int) -> list[Timing]:
    """The commands take turns, so that a busy spell slows them all."""
    turns = [[once(command, text) for command in commands] for _ in range(runs)]
    return [statistics.median_high(timings) for timings in zip(*turns, strict=True)]


def table(*header: str) -> None:
    print()
    row(*header)
    print("|---" * len(header) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def start_up(arguments: argparse.Namespace) -> None:
    commands = {
        "python -c 'import egglog'": [sys.executable, "-c", "import egglog"],
        "eqopt opt": [tool("eqopt"), "opt"],
        "eqopt fmt": [tool("eqopt"), "fmt"],
    }
    table("20 lines of", "command", "seconds", "times the import")
    for shape, ops in (("expression", 15), ("loops", 18)):
        timings = medians(list(commands.values()), programs.SHAPES[shape](ops), START_UP_RUNS)
        for name, timing in zip(commands, timings, strict=True):
            row(shape, f"`{name}`", f"{timing.seconds:.2f}", f"{timing.seconds / timings[0].seconds:.2f}")


def xdsl(arguments: argparse.Namespace) -> None:
    tool("mlir-opt")  # xDSL compiles its patterns with it
    ours = [tool("eqopt"), "opt", f"--rule-file={HERE / 'four.rules'}", "--rules=four", "--cost=size"]
    theirs = [tool(arguments.xdsl_opt), "-p", XDSL_PASSES.format(HERE / "four.pdl.mlir")]
    once(theirs, programs.expression(15))  # warmed up, as eqopt is
    timings = medians([ours, theirs], programs.expression(arguments.ops), arguments.runs)
    table(f"{arguments.ops:,} ops, four rules", "seconds", "times eqopt's", "MB", "additions and multiplications left")
    for name, timing in zip(("eqopt", "xDSL"), timings, strict=True):
        left = timing.output.count("arith.addi") + timing.output.count("arith.muli")
        row(name, f"{timing.seconds:.2f}", f"{timing.seconds / timings[0].seconds:.1f}", timing.megabytes, f"{left:,}")


def growth(arguments: argparse.Namespace) -> None:
    commands = {
        "eqopt": [tool("eqopt"), "opt"],
        "mlir-opt": [tool("mlir-opt"), "--canonicalize", "--cse"],
        "xDSL": ["timeout", str(PEER_SECONDS), tool(arguments.xdsl_opt), "-p", "canonicalize,cse"],
    }
    medians(list(commands.values()), programs.expression(15), 1)  # warmed up
    table("shape", "ops", *commands, "times mlir-opt's", "growth")
    for name in arguments.shape or programs.SHAPES:
        last, left = None, dict(commands)
        for ops in (size for size in SIZES if size <= arguments.up_to):
            found = dict(
                zip(left, medians(list(left.values()), programs.SHAPES[name](ops), arguments.runs), strict=True)
            )
            ours, cells = found["eqopt"].seconds, [found.get(each, "not run") for each in commands]
            row(
                name,
                f"{ops:,}",
                *cells,
                f"{ours / found['mlir-opt'].seconds:.0f}",
                f"{ours / last:.1f}" if last else "",
            )
            last = ours
            if "xDSL" in found and found["xDSL"].seconds * 5 > PEER_SECONDS:  # the next size would be past its time
                del left["xDSL"]


def depth(arguments: argparse.Namespace) -> None:
    commands = [[tool("eqopt"), "opt", "--assume-noalias"], [tool("mlir-opt"), "--affine-loop-tile", "--canonicalize"]]
    table("loops in the nest", "eqopt", "mlir-opt")
    for each in DEPTHS:
        row(each, *medians(commands, programs.nest(each), arguments.runs))


PARTS = {"start-up": start_up, "xdsl": xdsl, "growth": growth, "depth": depth}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part, and not all")
    parser.add_argument("--shape", action="append", choices=programs.SHAPES, help="grow this shape, and not all")
    parser.add_argument("--up-to", type=int, default=SIZES[-1], metavar="OPS", help="leave out larger programs")
    parser.add_argument("--runs", type=int, default=1, help="report the median of this many (default: 1)")
    parser.add_argument("--ops", type=int, default=5_000, help="in the comparison with xDSL (default: 5000)")
    parser.add_argument("--xdsl-opt", default="xdsl-opt", metavar="PATH", help="if xDSL is in another environment")
    arguments = parser.parse_args()
    if min(arguments.runs, arguments.ops) < 1:
        parser.error("--runs and --ops take a number above zero")
    once([tool("eqopt"), "opt"], programs.loops(12))  # so that no figure includes writing caches
    for name in arguments.only or PARTS:
        PARTS[name](arguments)


if __name__ == "__main__":
    main()
