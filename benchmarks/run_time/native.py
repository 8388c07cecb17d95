"""Compiles a kernel with LLVM's tools, and calls it on seeded data."""

from __future__ import annotations

import ctypes
import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np

from eqopt import Source
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import MemRefType, Type
from eqopt.frontend.text.parser import parse

TOOLS = Path(os.environ.get("LLVM_DIR", "/usr/lib/llvm-22"), "bin")
CLANG = ("-O3", "-march=native")
PATIENCE = 60  # seconds, for one run of a tool
LOWERING = (
    "--llvm-request-c-wrappers", "--expand-strided-metadata", "--affine-expand-index-ops", "--lower-affine",
    "--convert-scf-to-cf", "--arith-expand", "--convert-vector-to-llvm", "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)  # fmt: skip
ELEMENTS = {
    "f32": np.float32, "f64": np.float64, "i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64,
    "index": np.int64,
}  # fmt: skip


class Failure(Exception):
    """A tool failed, or the kernel cannot be called."""


def tool(name: str, text: str, *flags: str) -> str:
    try:
        done = subprocess.run([TOOLS / name, *flags], input=text, capture_output=True, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        raise Failure(f"{name} took over {PATIENCE} s") from None
    except OSError as error:
        raise Failure(f"{name}: {error}") from None
    if done.returncode:
        raise Failure(f"{name}: {done.stderr.strip().partition(os.linesep)[0]}")
    return done.stdout


def build(text: str, library: Path, *flags: str, noalias: bool = True) -> None:
    """With `noalias` on each pointer argument, all who compete know what `--assume-noalias` tells eqopt."""
    module = tool("mlir-translate", tool("mlir-opt", text, *LOWERING), "--mlir-to-llvmir")
    if noalias:
        module = re.sub(r"(?m)^define .*$", lambda head: re.sub(r"\bptr %", "ptr noalias %", head[0]), module)
    tool("clang", module, *CLANG, *flags, "-w", "-fPIC", "-shared", "-xir", "-", "-lm", "-o", str(library))


class Kernel:
    """The one function of a module, with data for its arguments. `size` stands for each unknown size."""

    def __init__(self, module: Op, size: int) -> None:
        functions = [op for op in module.walk() if op.name == "func.func" and op.regions[0].blocks]
        if len(functions) != 1 or any(op.name == "func.return" and op.operands for op in functions[0].walk()):
            raise Failure("a kernel is one function that leaves its results in its memrefs")
        self.symbol = f"_mlir_ciface_{functions[0].properties['sym_name'].value}"
        self.size = size
        self.random = np.random.default_rng(0)
        self.buffers: list[tuple[np.ndarray, np.ndarray]] = []  # each with its first contents
        self.arguments = [self._argument(value.type) for value in functions[0].regions[0].blocks[0].arguments]

    def _argument(self, type_: Type) -> object:
        is_memref = isinstance(type_, MemRefType) and type_.shape is not None and type_.layout is None
        element = ELEMENTS.get(str(type_.element if is_memref else type_))
        if element is None:
            raise Failure(f"cannot pass a {type_}")
        shape = [self.size if length is None else length for length in type_.shape] if is_memref else []
        is_float = np.issubdtype(element, np.floating)
        data = np.array(self.random.uniform(0.5, 1.5 if is_float else 12, shape), dtype=element)
        if not is_memref:
            return np.ctypeslib.as_ctypes_type(element)(self.size if str(type_) == "index" else data.item())
        if is_float and len(shape) == 2 and shape[0] == shape[1]:
            data[np.diag_indices_from(data)] += 2 * shape[0]  # so that solvers stay finite
        self.buffers.append((data, data.copy()))
        fields = [data.ctypes.data, data.ctypes.data, 0, *shape, *[step // data.itemsize for step in data.strides]]
        return (ctypes.c_int64 * len(fields))(*fields)

    def time(self, library: Path) -> float:
        """The seconds that one call takes."""
        function = getattr(ctypes.CDLL(str(library)), self.symbol)
        for data, first in self.buffers:
            np.copyto(data, first)
        start = time.perf_counter()
        function(*self.arguments)
        return time.perf_counter() - start

    def contents(self) -> list[bytes]:
        """The bits of each buffer after the last call, with all NaNs made alike."""
        return [np.where(data != data, np.nan, data).astype(data.dtype).tobytes() for data, _ in self.buffers]


def time_all(text: str, libraries: list[Path], size: int, repeats: int) -> list[float | None]:
    """The least time of each build of a kernel, or None where its results differ from those of the first."""
    kernel = Kernel(parse(Source("kernel", text)), size)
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


def kernel_files(given: list[Path]) -> list[Path]:
    """Files, and those in folders. By default, the kernels beside this file."""
    given = given or [Path(__file__).with_name("kernels")]
    return [path for each in given for path in (sorted(each.glob("*.mlir")) if each.is_dir() else [each])]
