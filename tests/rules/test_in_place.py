"""A change in place is always taken, so it must not rest on code that the result may lack."""

import pytest

from support.optimizing import census, checked

TWO_IFS = """
func.func @f(%c: i1, %m: memref<i32>, %n: memref<i32>) {
  scf.if %c {
    %x = memref.load %n[] : memref<i32>
    memref.store %x, %m[] : memref<i32>
  }
  scf.if %c {
    %later = memref.load %m[] : memref<i32>
    vector.print %later : i32
  }
  return
}
"""


@pytest.mark.parametrize("seed", range(6))
def test_a_load_is_not_forwarded_from_an_if_that_stays_apart(seed):
    counts = census(checked(TWO_IFS, f"--rules join-ifs,forward-store --extractor random --seed {seed} --max-rounds 1"))
    assert counts["loads"] == 2


def test_it_is_forwarded_once_the_ifs_are_joined():
    counts = census(checked(TWO_IFS, "--rules join-ifs,forward-store"))
    assert (counts["scf.if"], counts["loads"]) == (1, 1)


def test_a_pattern_in_place_does_not_look_through_a_result_that_is_not_chosen(tmp_path):
    rules = tmp_path / "mine.rules"
    rules.write_text("""
      rule swap-loads {
        match  { x = load(m, at...); y = load(n, to...) }
        refine { y = load(n, to...); x = load(m, at...) }
      }
      rule second-is-first {
        match  { if _ { first = load(m, at...); second = load(m, at...); _... } }
        refine second -> first
      }""")
    text = """
      func.func @f(%c: i1, %m: memref<i32>) {
        scf.if %c {
          %a = memref.load %m[] : memref<i32>
          %b = memref.load %m[] : memref<i32>
          vector.print %a : i32
          vector.print %b : i32
        }
        return
      }"""
    result = checked(text, f"--rule-file {rules} --rules user")
    assert result.count("vector.print %a") == 2
