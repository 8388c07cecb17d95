"""A pattern after a comma finds only values that equal it, since the result uses them in its place."""

import pytest

from support.optimizing import census, checked

FORWARDED = """func.func @f(%m: memref<i32>, %x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %a = arith.addi %x, %zero : i32
  %b = arith.addi %a, %x : i32
  memref.store %b, %m[] : memref<i32>
  %v = memref.load %m[] : memref<i32>
  return %v : i32
}"""
# The load gives x + z too, but comes after the use of (x + y) + z.
LOADED_LATER = """func.func @f(%m: memref<i8>, %n: memref<i8>, %x: i8, %y: i8, %z: i8) -> i8 {
  %xy = arith.addi %x, %y : i8
  %xyz = arith.addi %xy, %z : i8
  memref.store %xyz, %n[] : memref<i8>
  %xz = arith.addi %x, %z : i8
  memref.store %xz, %m[] : memref<i8>
  %v = memref.load %m[] : memref<i8>
  return %v : i8
}"""
# Where x + z overflows it is poison, but then it is not selected.
SHARED = """func.func @f(%c: i1, %x: i8, %y: i8, %z: i8) -> (i8, i8) {
  %xy = arith.addi %x, %y : i8
  %xyz = arith.addi %xy, %z : i8
  %xz = arith.addi %x, %z FLAGS : i8
  %s = arith.select %c, %xz, %x : i8
  return %xyz, %s : i8, i8
}"""
EXTRACTORS = ["--extractor greedy", "--extractor ilp", *(f"--extractor random --seed {seed}" for seed in range(4))]


def test_a_store_is_forwarded_while_its_value_is_simplified():
    counts = census(checked(FORWARDED))
    assert (counts["loads"], counts["stores"], counts["arith.addi"]) == (0, 1, 1)


@pytest.mark.parametrize("flags", EXTRACTORS)
@pytest.mark.parametrize("text", [FORWARDED, LOADED_LATER], ids=["forwarded", "loaded-later"])
def test_a_forwarded_load_does_not_stand_in_for_what_was_stored(text, flags):
    assert census(checked(text, flags))["stores"] == census(text)["stores"]


@pytest.mark.parametrize(("flags", "sums"), [("", 2), ("overflow<nsw>", 3), ("overflow<nuw>", 3)])
def test_a_sum_is_shared_only_if_it_has_no_flag(flags, sums):
    assert census(checked(SHARED.replace("FLAGS", flags), "--cost size"))["arith.addi"] == sums
