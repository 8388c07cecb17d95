"""Memory that changes in ways that the code at hand does not show: other threads, the linker, overlapping strides."""

import pytest

from support.optimizing import census, optimized

CONSTANTS = "%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c2 = arith.constant 2 : index"
PARALLEL = [
    "scf.parallel (%t) = (%c0) to (%c2) step (%c1)",
    "scf.forall (%t) in (2)",
    "affine.parallel (%t) = (0) to (2)",
]
RMW = "%seen = memref.atomic_rmw addi %x, %flag[] : (i32, memref<i32>) -> i32"
GENERIC_RMW = "%seen = memref.generic_atomic_rmw %flag[] : memref<i32> { ^bb0(%o: i32): memref.atomic_yield %x : i32 }"
SYNCHRONIZERS = [
    '"gpu.barrier"() : () -> ()',
    "func.call @wait() : () -> ()",
    "func.call @signal(%flag, %x) : (memref<i32>, i32) -> ()",
    RMW,
    GENERIC_RMW,
]
ALLOCATE = "%m = memref.alloca() : memref<2xi32>"
STORE = "memref.store %x, %m[%c0] : memref<2xi32>"
LOAD = "%v = memref.load %m[%c0] : memref<2xi32>  memref.store %v, %out[%c0] : memref<2xi32>"


def counts(body):
    text = f"""func.func private @wait()
      func.func @signal(%flag: memref<i32>, %x: i32) {{ {RMW} return }}
      func.func @test(%out: memref<2xi32>, %given: memref<2xi32>, %flag: memref<i32>, %x: i32) {{
        {CONSTANTS}
        {body}
        return
      }}"""
    return census(optimized(text, "--assume-noalias --disable unroll-fully,unroll-partly,unroll-jam"), "test")


@pytest.mark.parametrize("loop", PARALLEL)
@pytest.mark.parametrize("barrier", SYNCHRONIZERS)
def test_only_a_thread_s_own_buffer_is_forwarded_across_a_barrier(loop, barrier):
    assert counts(f"{ALLOCATE} {loop} {{ {STORE} {barrier} {LOAD} }}")["loads"] == 1
    assert counts(f"{loop} {{ {ALLOCATE} {STORE} {barrier} {LOAD} }}")["loads"] == 0


def test_workgroup_memory_is_shared_without_a_parallel_loop():
    body = f"{ALLOCATE} {STORE} {SYNCHRONIZERS[0]} %v = memref.load %m[%c0] : memref<2xi32>"
    use = "  vector.print %v : i32"
    assert counts(body + use)["loads"] == 0
    assert counts(body.replace("2xi32>", "2xi32, #gpu.address_space<workgroup>>") + use)["loads"] == 1


def test_a_store_that_another_thread_may_read_stays():
    body = f"{ALLOCATE} {PARALLEL[0]} {{ {STORE} {SYNCHRONIZERS[0]} {STORE} {SYNCHRONIZERS[0]} {LOAD} }}"
    assert counts(body)["stores"] == 3


@pytest.mark.parametrize("barrier", ["", *SYNCHRONIZERS])
def test_a_store_does_not_sink_past_an_atomic(barrier):
    found = counts(f"""affine.for %i = 0 to 100 {{
      %old = affine.load %given[0] : memref<2xi32>
      %new = arith.muli %old, %x : i32
      affine.store %new, %given[0] : memref<2xi32>
      {barrier}
    }}""")
    assert found["carried"] == (0 if barrier else 1)


@pytest.mark.parametrize(("linkage", "loads"), [("internal", 0), ("weak", 2), ("linkonce_odr", 2)])
def test_nothing_is_learnt_from_what_the_linker_may_replace(linkage, loads):
    mark = f"{{llvm.linkage = #llvm.linkage<{linkage}>}}"
    text = f"""memref.global constant @k : memref<i32> = dense<1> {mark}
      func.func @hook() attributes {mark} {{ return }}
      func.func @wrapper() {{ func.call @hook() : () -> ()  return }}
      func.func @test(%m: memref<i32>, %x: i32) -> (i32, i32) {{
        memref.store %x, %m[] : memref<i32>
        func.call @wrapper() : () -> ()
        %k = memref.get_global @k : memref<i32>
        %a = memref.load %m[] : memref<i32>
        %b = memref.load %k[] : memref<i32>
        return %a, %b : i32, i32
      }}"""
    assert census(optimized(text, "--disable inline"), "test")["loads"] == loads


GRID = "memref<?x?xi32>"
CROSSED = f"""{CONSTANTS}
  memref.store %x, %v[%c0, %c1] : {GRID}
  memref.store %y, %v[%c1, %c0] : {GRID}
  %r = memref.load %v[%c0, %c1] : {GRID}
  return %r : i32"""
ARGUMENTS = "%m: memref<8xi32>, %n: index, %s: index, %c: i1, %x: i32, %y: i32"


def cast(stride):
    return (
        f"memref.reinterpret_cast %m to offset: [0], sizes: [%n, %n], strides: [{stride}, 1] : memref<8xi32> to {GRID}"
    )


@pytest.mark.parametrize(("stride", "loads"), [("%n", 0), ("%s", 1), ("1", 1)])
def test_strides_that_the_type_does_not_imply_are_followed_everywhere(stride, loads):
    for text in (
        f"func.func @test({ARGUMENTS}) -> i32 {{ %v = {cast(stride)} {CROSSED} }}",
        f"""func.func @test({ARGUMENTS}, %other: {GRID}) -> i32 {{
          %w = {cast(stride)}  %v = arith.select %c, %w, %other : {GRID}  {CROSSED} }}""",
        f"""func.func private @test(%v: {GRID}, %x: i32, %y: i32) -> i32 {{ {CROSSED} }}
        func.func @caller({ARGUMENTS}) -> i32 {{
          %v = {cast(stride)}  %r = func.call @test(%v, %x, %y) : ({GRID}, i32, i32) -> i32  return %r : i32 }}""",
    ):
        assert census(optimized(text, "--disable inline"), "test")["loads"] == loads


@pytest.mark.parametrize(("stride", "casts"), [("%n", 0), ("%s", 1)])
def test_a_copy_keeps_the_cast_that_makes_it_read_the_strides(stride, casts):
    strided = "memref<?x?xi32, strided<[?, 1]>>"
    text = f"""func.func @test({ARGUMENTS}, %to: {GRID}) {{
      %v = {cast(stride)}
      %w = memref.cast %v : {GRID} to {strided}
      memref.copy %w, %to : {strided} to {GRID}
      return
    }}"""
    assert census(optimized(text))["memref.cast"] == casts


def test_a_subview_may_override_the_strides_too():
    text = f"""func.func @test(%m: {GRID}, %n: index, %s: index, %x: i32, %y: i32) -> i32 {{
      %w = memref.subview %m[0, 0] [%n, %n] [%s, 1] : {GRID} to {GRID}
      %v = memref.cast %w : {GRID} to {GRID}
      {CROSSED}
    }}"""
    assert census(optimized(text))["loads"] == 1
