"""Row-wise fusion, and temporaries that shrink to one row."""

import re
from pathlib import Path

import pytest

from eqopt import Options, optimize
from support.explaining import explained
from support.optimizing import checked, counterexamples, optimized

SOFTMAX = (Path(__file__).parents[2] / "benchmarks/run_time/kernels/softmax-rows.mlir").read_text()
ROWS = """func.func @f(%m: memref<6x4xi32> {{llvm.noalias}}, %n: index) {{
  %t = memref.alloc() : memref<6x4xi32>
  affine.for %i = 1 to 6 {{
    {inside}
    affine.for %j = 0 to 4 {{
      %x = affine.load %m[%i, %j] : memref<6x4xi32>
      affine.store %x, %t[{row}, %j] : memref<6x4xi32>
    }}
    affine.for %j = 0 to 4 {{
      %y = affine.load %t[{row}, 3 - %j] : memref<6x4xi32>
      affine.store %y, %m[%i, %j] : memref<6x4xi32>
    }}
  }}
  return
}}"""


def allocated(text):
    return re.findall(r"memref.alloc\(.*: memref<(.*)>", text)


def test_a_softmax_loses_its_temporaries_and_is_still_jammed():
    result = optimize(SOFTMAX, Options(assume_noalias=True))
    assert set(allocated(str(result.module))) == {"1000xf32"} and "unroll-jam" in result.applied


def test_a_small_softmax_keeps_its_values():
    text = SOFTMAX.replace("600", "7").replace("1000", "33")
    forced = "--assume-noalias --force contract-buffer --force fuse-loops --force unroll-jam=2"
    assert "7x33xf32" not in allocated(checked(text, forced))


def test_a_row_of_unknown_length():
    text = ROWS.format(inside="", row="%i").replace(
        "%t = memref.alloc() : memref<6x4", "%t = memref.alloc(%n) : memref<6x?"
    )
    text = re.sub(r"(%t\[.*\] : memref<6x)4", r"\1?", text)
    assert allocated(checked(text, "--rules none --force contract-buffer")) == ["?xi32"]


@pytest.mark.parametrize(
    ("inside", "row", "is_jammed"),
    [("", "0", False), ("%u = memref.alloc() : memref<6x4xi32>", "0", True)],
    ids=["shared", "made in each iteration"],
)
def test_iterations_conflict_in_a_buffer_only_if_they_share_it(inside, row, is_jammed):
    text = ROWS.format(inside=inside, row=row)
    text = text.replace("%t[", "%u[") if inside else text
    remarks = explained(text, about=("unroll-jam",), rules=(), force=("unroll-jam=2",)).remarks
    stopped = [each for each in remarks if (each.position.line, each.guard) == (3, "no-dependence-reversed")]
    assert bool(stopped) != is_jammed
    assert not counterexamples(text, optimized(text, "--rules none --force unroll-jam=2"))
