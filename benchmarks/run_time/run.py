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

from native import Failure, Kernel, build, tool
from report import Row, Variant, chart, summary, table
from tqdm import tqdm

from eqopt import InputError, Source
from eqopt.egraph.encode.encoder import Needs, encode
from eqopt.egraph.encode.program import Assumptions, Program
from eqopt.egraph.encode.storage import Callees
from eqopt.extract.costs.prices import CostModel
from eqopt.extract.costs.speed import speed_model
from eqopt.frontend import files
from eqopt.frontend.text.parser import parse
from eqopt.pipeline import deep_terms

CLEAN_UP = "affine-scalrep,affine-loop-invariant-code-motion,canonicalize,cse"
LOOP_PASSES = (
    "",
    "affine-loop-fusion,",
    "affine-loop-unroll-jam{unroll-jam-factor=4},",
    "affine-loop-tile{tile-size=32},",
)


def run_eqopt(text: str, cost: Path | None) -> str:
    start = "import sys; from eqopt.cli import main; sys.exit(main())"
    command = [sys.executable, "-P", "-c", start, "opt", "--assume-noalias", "--cost", cost or "speed"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    if done.returncode:
        raise Failure(f"eqopt: {done.stderr.strip()}")
    return done.stdout


def run_mlir_opt(text: str, passes: str) -> str:
    return tool("mlir-opt", text, f"--pass-pipeline=builtin.module(func.func({passes}{CLEAN_UP}))")


def predict(text: str, model: CostModel) -> float:
    callees = Callees(parse(Source("kernel", text)))
    program = Program(callees, Assumptions(noalias=True))
    with deep_terms():
        for function in callees.functions.values():
            encode(program, function, Needs())
        return model(program).code(list(program.bodies.values()))


def compile_all(path: Path, folder: Path, cost: Path | None) -> list[tuple[Variant, Path, str]]:
    """Each distinct variant that builds, with its library and its MLIR."""
    text, built = files.read(path).text, []
    ways = [("input", str), ("eqopt", partial(run_eqopt, cost=cost)), ("Polly", str)]
    ways += [("mlir-opt", partial(run_mlir_opt, passes=passes)) for passes in LOOP_PASSES]
    for number, (who, optimize) in enumerate(ways):
        library, start = folder / f"{number}.so", time.perf_counter()
        try:
            optimized, middle = optimize(text), time.perf_counter()
            if any((variant.who, earlier) == (who, optimized) for variant, _, earlier in built):
                continue
            build(optimized, library, *(("-mllvm", "-polly") if who == "Polly" else ()))
        except Failure as failure:
            if who in ("input", "eqopt"):
                raise
            tqdm.write(f"{path.stem}: a build with {who} does not compete: {failure}", file=sys.stderr)
        else:
            built.append((Variant(who, middle - start, time.perf_counter() - middle), library, optimized))
    return built


def time_all(path: Path, libraries: list[Path], size: int, repeats: int) -> list[float | None]:
    """The least time of each library, or None where its results differ from those of the first."""
    kernel = Kernel(parse(files.read(path)), size)
    times: dict[Path, list[float]] = {}
    for library in libraries:
        seconds, contents = kernel.time(library), kernel.contents()
        if not times:
            wanted = contents
        if contents == wanted:
            times[library] = [seconds]
    for _ in range(repeats):  # in turns, so that a busy spell slows all alike
        for library, seen in times.items():
            seen.append(kernel.time(library))
    return [min(times[library]) if library in times else None for library in libraries]


def measure(paths: list[Path], options: argparse.Namespace, scratch: Path) -> list[Row]:
    """Nothing else runs while a kernel is timed, and a kernel that crashes takes only its own process along."""
    model, rows = speed_model(options.cost and files.read(options.cost)), []
    pool = ThreadPoolExecutor(options.jobs)
    try:
        builds = [pool.submit(compile_all, path, Path(tempfile.mkdtemp(dir=scratch)), options.cost) for path in paths]
        for each in tqdm(builds, "compiling", disable=None, leave=False):
            each.exception()
    finally:
        pool.shutdown(cancel_futures=True)
    for path, built in zip(tqdm(paths, "timing", disable=None, leave=False), builds, strict=True):
        try:
            variants, libraries, texts = zip(*built.result(), strict=True)
            with ProcessPoolExecutor(1) as child:
                times = child.submit(time_all, path, list(libraries), options.size, options.repeats).result()
        except (Failure, InputError, BrokenProcessPool) as failure:
            tqdm.write(f"{path}: {failure}", file=sys.stderr)
            continue
        for variant, text, seconds in zip(variants, texts, times, strict=True):
            variant.seconds, variant.cycles = seconds, None if variant.who == "Polly" else predict(text, model)
            if seconds is None and variant.who != "eqopt":
                tqdm.write(f"{path.stem}: a build with {variant.who} computes other values", file=sys.stderr)
        rows.append(Row(path.stem, list(variants)))
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    own = Path(__file__).with_name("kernels")
    parser.add_argument("kernels", nargs="*", type=Path, default=[own], help="MLIR files, or folders of them")
    parser.add_argument("--size", type=int, default=401, help="each unknown size and index argument (401)")
    parser.add_argument("--repeats", type=int, default=9, help="calls after the first; the least time counts (9)")
    parser.add_argument("--jobs", type=int, default=1, help="kernels compiled at once; timing is always serial (1)")
    parser.add_argument("--cost", type=Path, metavar="FILE", help="a cost file for eqopt")
    parser.add_argument("--chart", type=Path, metavar="OUT", help="draws the speed-ups as .svg or .png")
    options = parser.parse_args()
    paths = [path for each in options.kernels for path in (sorted(each.glob("*.mlir")) if each.is_dir() else [each])]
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
