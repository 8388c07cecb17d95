"""Models on tensors under eqopt, beside MLIR's plain lowering, numpy on OpenBLAS, and XLA, all on one core.

Needs LLVM 22 and jax. docs/measurements.md has the method.
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import jax
import numpy as np
from native import Kernel, build, tool

from eqopt import Options, Source, optimize
from eqopt.frontend.text.parser import parse

REPEATS = 30
TO_LOOPS = (
    "--one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map",
    "--buffer-results-to-out-params=hoist-static-allocs modify-public-functions", "--buffer-deallocation-pipeline",
    "--convert-linalg-to-affine-loops", "--canonicalize", "--cse",
)  # fmt: skip


def product(rows: int, inner: int, columns: int) -> str:
    a, b, c = (f"tensor<{m}x{n}xf32>" for m, n in ((rows, inner), (inner, columns), (rows, columns)))
    return f"""func.func @product(%a: {a}, %b: {b}) -> {c} {{
      %zero = arith.constant 0.0 : f32
      %empty = tensor.empty() : {c}
      %zeros = linalg.fill ins(%zero : f32) outs(%empty : {c}) -> {c}
      %c = linalg.matmul ins(%a, %b : {a}, {b}) outs(%zeros : {c}) -> {c}
      return %c : {c}
    }}"""


def model(library, x, w, down, up, bias):
    return library.maximum(x @ w.T + x @ (down @ up) + bias, 0)


CASES = {
    "product of 256": (product(256, 256, 256), lambda _, a, b: a @ b),
    "product of 1,024": (product(1024, 1024, 1024), lambda _, a, b: a @ b),
    "64 by 4,096 by 1,000": (product(64, 4096, 1000), lambda _, a, b: a @ b),
    "examples/model.mlir": ((Path(__file__).parents[2] / "examples/model.mlir").read_text(encoding="utf-8"), model),
}


def optimized(text: str) -> str:
    loops = tool("mlir-opt", str(optimize(text, Options(fast_math=True)).module), *TO_LOOPS)
    return str(optimize(loops, Options(fast_math=True, assume_noalias=True, target="native")).module)


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(text: str, function: Callable[..., object], scratch: Path) -> list[float]:
    """The least times of eqopt's output, the input, numpy and XLA."""
    plain, ours, theirs = tool("mlir-opt", text, *TO_LOOPS), scratch / "eqopt.so", scratch / "input.so"
    build(optimized(text), ours)
    build(plain, theirs)
    kernel = Kernel(parse(Source("model", plain)), 0)
    *inputs, result = [data for data, _ in kernel.buffers]
    kernel.time(ours)
    np.testing.assert_allclose(result, function(np, *inputs), rtol=1e-4)
    compiled, on_device = jax.jit(partial(function, jax.numpy)), list(map(jax.device_put, inputs))
    timers = [
        partial(kernel.time, ours),
        partial(seconds, partial(function, np, *inputs)),
        partial(seconds, lambda: compiled(*on_device).block_until_ready()),
    ]
    first, *others = map(min, zip(*[[timer() for timer in timers] for _ in range(REPEATS)], strict=True))
    return [first, min(kernel.time(theirs) for _ in range(2)), *others]


def main() -> None:
    if len(cores := os.sched_getaffinity(0)) > 1:  # the libraries count their threads as they load
        os.sched_setaffinity(0, {min(cores)})
        os.execv(sys.executable, [sys.executable, *sys.argv])
    print("| model | eqopt, ms | input | numpy | XLA |\n|---|--:|--:|--:|--:|")
    for name, (text, function) in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            ours, *others = measure(text, function, Path(scratch))
        print(f"| {name} | {ours * 1e3:.2f} | {' | '.join(f'{each / ours:.2f}' for each in others)} |")


if __name__ == "__main__":
    main()
