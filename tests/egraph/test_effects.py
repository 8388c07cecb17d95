"""Storage, not names: a load is forwarded past a statement exactly when that cannot write its cell."""

import pytest

from support.optimizing import census, checked

M = "memref<8xi32>"
PRELUDE = f"""
memref.global @g : {M} = dense<0>
func.func private @opaque()
func.func private @takes({M})
func.func @reads(%m: {M}) -> i32 {{
  %x = affine.load %m[0] : {M}
  return %x : i32
}}
func.func @writes(%m: {M}, %v: i32) {{
  affine.store %v, %m[2] : {M}
  return
}}
func.func @writes_global(%v: i32) {{
  %m = memref.get_global @g : {M}
  func.call @writes(%m, %v) : ({M}, i32) -> ()
  return
}}
"""
WINDOW = "memref<4xi32, strided<[1], offset: 2>>"


def is_forwarded(buffer, between, flags=""):
    text = f"""{PRELUDE}
    func.func @test(%a: {M}, %b: {M}, %own: {M} {{llvm.noalias}},
                    %v: i32, %w: i32, %p: i1, %four: vector<4xi32>) -> i32 {{
      %local = memref.alloca() : {M}
      %global = memref.get_global @g : {M}
      affine.store %v, {buffer}[2] : {M}
      {between}
      %x = affine.load {buffer}[2] : {M}
      return %x : i32
    }}"""
    return census(checked(text, f"--rules forward-store {flags}"), "test")["loads"] == 0


def through_window(cell):
    return f"%s = memref.subview %a[2] [4] [1] : {M} to {WINDOW}\naffine.store %w, %s[{cell}] : {WINDOW}"


@pytest.mark.parametrize(
    ("buffer", "between", "forwarded"),
    [
        ("%a", f"affine.store %w, %a[3] : {M}", True),
        ("%a", f"affine.store %w, %b[3] : {M}", False),
        ("%own", f"affine.store %w, %b[2] : {M}", True),
        ("%a", f"affine.store %w, %local[2] : {M}", True),
        ("%a", f"affine.store %w, %global[2] : {M}", False),
        ("%a", through_window(1), True),
        ("%a", through_window(0), False),
        ("%a", f"affine.vector_store %four, %a[3] : {M}, vector<4xi32>", True),
        ("%a", f"affine.vector_store %four, %a[0] : {M}, vector<4xi32>", False),
        ("%a", f"affine.for %i = 3 to 8 {{ affine.store %w, %a[%i] : {M} }}", True),
        ("%a", f"affine.for %i = 0 to 8 step 2 {{ affine.store %w, %a[%i] : {M} }}", False),
        ("%a", f"affine.for %i = 1 to 8 step 2 {{ affine.store %w, %a[%i] : {M} }}", True),
        ("%a", f"scf.if %p {{ affine.store %w, %a[2] : {M} }}", False),
        ("%local", f"memref.copy %a, %local : {M} to {M}", False),
        ("%local", f"%m = arith.select %p, %local, %a : {M}\naffine.store %w, %m[2] : {M}", False),
        ("%a", f"%r = func.call @reads(%a) : ({M}) -> i32", True),
        ("%a", f"func.call @writes(%a, %w) : ({M}, i32) -> ()", False),
        ("%a", f"func.call @writes(%local, %w) : ({M}, i32) -> ()", True),
        ("%global", "func.call @writes_global(%w) : (i32) -> ()", False),
        ("%a", "func.call @opaque() : () -> ()", False),
        ("%local", "func.call @opaque() : () -> ()", True),
        ("%local", f"func.call @takes(%local) : ({M}) -> ()", False),
        ("%a", '"other.op"() : () -> ()', False),
    ],
)
def test_what_may_write_a_cell(buffer, between, forwarded):
    assert is_forwarded(buffer, between) == forwarded


def test_assume_noalias_parts_arguments_from_each_other_alone():
    assert is_forwarded("%a", f"affine.store %w, %b[2] : {M}", "--assume-noalias")
    assert not is_forwarded("%a", f"affine.store %w, %global[2] : {M}", "--assume-noalias")
