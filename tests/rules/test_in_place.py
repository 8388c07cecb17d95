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


KEEP_FIRST = """rule keep-first {
  match  { write @ store(v, m, at...); between...; again @ store(v, m, at...) }
  where  not-overwritten: never_writes(between, write)
  refine again -> {}
}"""
ONE_OF_TWO = """
rule drop-first  { match { first @ store(v, m, at...); store(v, m, at...) } refine first -> {} }
rule drop-second { match { store(v, m, at...); second @ store(v, m, at...) } refine second -> {} }
"""
KEEP_SECOND = """rule keep-second {
  match  { store(_, m, at...); second @ store(_, m, at...) }
  refine { second... }
}"""


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize(
    ("text", "rules"),
    [(KEEP_FIRST, "all"), (ONE_OF_TWO, "user"), (KEEP_FIRST + KEEP_SECOND, "user"), (KEEP_SECOND + KEEP_FIRST, "user")],
    ids=["beside-dead-store", "no-guards", "then-whole-match", "after-whole-match"],
)
def test_changes_that_rest_on_each_other_leave_one_store(tmp_path, text, rules, count):
    path = tmp_path / "mine.rules"
    path.write_text(text)
    stores = "memref.store %x, %m[] : memref<i32>\n" * count
    program = f"func.func @f(%c: i1, %x: i32, %m: memref<i32>) {{ scf.if %c {{ {stores} }} return }}"
    assert census(checked(program, f"--rule-file {path} --rules {rules}"))["stores"] == 1
