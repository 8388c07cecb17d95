"""Run time and compile time of kernels: eqopt beside the untouched input, mlir-opt and Polly.

Needs LLVM 22's mlir-opt, mlir-translate and clang (under LLVM_DIR), and numpy. docs/measurements.md has the method.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

from native import Failure, build, kernel_files, time_all, tool
from report import Row, Variant, chart, summary, table
from tqdm import tqdm

from eqopt import InputError, Options, Source
from eqopt.frontend import files
from eqopt.frontend.text.parser import parse
from eqopt.pipeline import Optimizer
from eqopt.pricing import module_cost

CLEAN_UP = "affine-scalrep,affine-loop-invariant-code-motion,canonicalize,cse"
LOOP_PASSES = (
    "",
    "affine-loop-fusion,",
    "affine-loop-unroll-jam{unroll-jam-factor=4},",
    "affine-loop-tile{tile-size=32},",
)


def run_eqopt(text: str, options: Options) -> str:
    """As a command, so that its time is what a user waits."""
    start = "import sys; from eqopt.cli import main; sys.exit(main())"
    command = [sys.executable, "-P", "-c", start, "opt", "--cost", options.cost]
    command += ["--assume-noalias"] * options.assume_noalias + ["--target", options.target] * bool(options.target)
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"eqopt: {done.stderr.strip()}")
    return done.stdout


def run_mlir_opt(text: str, passes: str) -> str:
    return tool("mlir-opt", text, f"--pass-pipeline=builtin.module(func.func({passes}{CLEAN_UP}))")


def compile_all(path: Path, folder: Path, options: Options) -> list[tuple[Variant, Path, str]]:
    """Each distinct variant that builds, with its library and its MLIR."""
    text, built = files.read(path).text, []
    ways = [("input", str), ("eqopt", partial(run_eqopt, options=options)), ("Polly", str)]
    ways += [("mlir-opt", partial(run_mlir_opt, passes=passes)) for passes in LOOP_PASSES]
    for number, (who, optimize) in enumerate(ways):
        library, start = folder / f"{number}.so", time.perf_counter()
        try:
            optimized, middle = optimize(text), time.perf_counter()
            if any((variant.who, earlier) == (who, optimized) for variant, _, earlier in built):
                continue
            build(optimized, library, *(("-mllvm", "-polly") if who == "Polly" else ()), noalias=options.assume_noalias)
        except Failure as failure:
            if who in ("input", "eqopt"):
                raise
            tqdm.write(f"{path.stem}: a build with {who} does not compete: {failure}", file=sys.stderr)
        else:
            built.append((Variant(who, middle - start, time.perf_counter() - middle), library, optimized))
    return built


def measure(paths: list[Path], options: argparse.Namespace, scratch: Path) -> list[Row]:
    """Nothing else runs while a kernel is timed, and a kernel that crashes takes only its own process along."""
    target = None if options.target == "none" else options.target
    settings = Options(cost=options.cost or "speed", target=target, assume_noalias=not options.may_alias)
    optimizer, rows = Optimizer(settings), []
    pool = ThreadPoolExecutor(options.jobs)
    try:
        builds = [pool.submit(compile_all, path, Path(tempfile.mkdtemp(dir=scratch)), settings) for path in paths]
        for each in tqdm(builds, "compiling", disable=None, leave=False):
            each.exception()
    finally:
        pool.shutdown(cancel_futures=True)
    for path, built in zip(tqdm(paths, "timing", disable=None, leave=False), builds, strict=True):
        try:
            variants, libraries, texts = zip(*built.result(), strict=True)
            with ProcessPoolExecutor(1) as child:
                times = child.submit(time_all, texts[0], list(libraries), options.size, options.repeats).result()
        except (Failure, InputError, BrokenProcessPool) as failure:
            tqdm.write(f"{path}: {failure}", file=sys.stderr)
            continue
        for variant, text, seconds in zip(variants, texts, times, strict=True):
            variant.seconds = seconds
            variant.cycles = None if variant.who == "Polly" else module_cost(parse(Source("kernel", text)), optimizer)
            if seconds is None and variant.who != "eqopt":
                tqdm.write(f"{path.stem}: a build with {variant.who} computes other values", file=sys.stderr)
        rows.append(Row(path.stem, list(variants)))
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", type=Path, help="MLIR files, or folders of them")
    parser.add_argument("--size", type=int, default=401, help="each unknown size and index argument (401)")
    parser.add_argument("--repeats", type=int, default=9, help="calls after the first; the least time counts (9)")
    parser.add_argument("--jobs", type=int, default=1, help="kernels compiled at once; timing is always serial (1)")
    parser.add_argument("--cost", type=Path, metavar="FILE", help="a cost file for eqopt")
    parser.add_argument("--target", default="native", help="for eqopt, or none (native)")
    parser.add_argument("--may-alias", action="store_true", help="tell no one that the arguments are distinct")
    parser.add_argument("--chart", type=Path, metavar="OUT", help="draws the speed-ups as .svg or .png")
    options = parser.parse_args()
    paths = kernel_files(options.kernels)
    if not paths or min(options.size, options.jobs) < 1:
        parser.error("there must be a kernel, and --size and --jobs must be 1 or more")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            rows = measure(paths, options, Path(scratch))
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    if rows:
        print(table(rows), summary(rows), sep="\n\n")
        if options.chart:
            chart(rows, options.chart)
    wrong = [row.name for row in rows if not row.best("eqopt")]
    if wrong:
        print(f"eqopt's output computes other values: {', '.join(wrong)}", file=sys.stderr)
    return int(bool(wrong) or len(rows) < len(paths))


if __name__ == "__main__":
    sys.exit(main())
