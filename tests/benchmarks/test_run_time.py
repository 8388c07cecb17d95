"""The run-time benchmark works, and what eqopt makes of its kernels computes the same bits."""

import subprocess
import sys
from pathlib import Path

import pytest

from eqopt import Options, optimize

FOLDER = Path(__file__).parents[2] / "benchmarks" / "run_time"


def benchmark(*arguments):
    return subprocess.run([sys.executable, FOLDER / "run.py", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("kernel", "rules"),
    [
        ("column-sums", {"distribute", "interchange-rectangle"}),
        ("matmul-dynamic", {"interchange-rectangle", "unroll-jam"}),
        ("substitution-dynamic", {"jam-triangle"}),
        ("elementwise-chain", {"fuse-recompute"}),
    ],
)
def test_the_whole_chain_is_found(kernel, rules):
    text = (FOLDER / "kernels" / f"{kernel}.mlir").read_text()
    assert rules <= set(optimize(text, Options(assume_noalias=True)).applied)


def test_table_and_chart(llvm, tmp_path):
    kernel = FOLDER / "kernels" / "row-sums.mlir"
    done = benchmark(kernel, "--repeats", "1", "--chart", tmp_path / "chart.svg")
    assert done.returncode == 0, done.stderr
    assert "| row-sums |" in done.stdout
    assert "row-sums" in (tmp_path / "chart.svg").read_text()


def test_a_bad_kernel_is_named(llvm, tmp_path):
    (tmp_path / "bad.mlir").write_text("func.func @f( {")
    done = benchmark(tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "bad.mlir" in done.stderr
    assert "Traceback" not in done.stderr
