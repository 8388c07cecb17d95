"""Users' rules on statements that are each right alone stay right beside other rules."""

import pytest

from eqopt.cli import main
from support.optimizing import census, checked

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
KEEP_SECOND_IN_IF = """rule keep-second-in-if {
  match  { if c { store(_, m, at...); second @ store(_, m, at...) } }
  refine { if c { second... } }
}"""
NO_GAIN = "rule no-gain { match { a @ store(v, m, at...); b @ store(v, m, at...) } refine { b...; a... } }"
ARGUMENTS = "%c: i1, %x: i32, %a: memref<i32>, %b: memref<i32>, %m: memref<i32>"


@pytest.fixture
def run(tmp_path):
    def counts(rules, body, flags=""):
        path = tmp_path / "mine.rules"
        path.write_text(rules)
        return census(checked(f"func.func @f({ARGUMENTS}) {{ {body} return }}", f"--rule-file {path} {flags}"))

    return counts


def stores(*buffers):
    return "".join(f"memref.store %x, %{buffer}[] : memref<i32>\n" for buffer in buffers)


@pytest.mark.parametrize("count", [2, 3, 4])
@pytest.mark.parametrize(
    ("rules", "selection"),
    [
        pytest.param(KEEP_FIRST, "all", id="beside-dead-store"),
        pytest.param(ONE_OF_TWO, "user", id="no-guards"),
        pytest.param(KEEP_FIRST + KEEP_SECOND, "user", id="whole-match"),
        pytest.param(KEEP_FIRST + KEEP_SECOND_IN_IF, "user", id="nested"),
        pytest.param(NO_GAIN + KEEP_FIRST, "user", id="never-chosen"),
    ],
)
def test_of_equal_stores_one_stays(run, rules, selection, count):
    assert run(rules, f"scf.if %c {{ {stores(*'m' * count)} }}", f"--rules {selection}")["stores"] == 1


def test_a_rule_does_not_remove_both_of_two_statements_for_each_other(run):
    rule = """rule twin {
      match  { store(v, before); middle @ store(v, here); store(v, after) }
      where  repeated: here == before or here == after
      refine middle -> {} }"""
    assert run(rule, stores("a", "m", "m", "b"), "--rules user")["stores"] == 3


def test_a_load_that_gains_a_use_stays(run):
    rule = """rule unused-load {
      match  { read @ x = load(_); y = load(m); store(y, to); func.return() }
      where  not-used: unused(x, m, to)
      refine read -> {} }"""
    body = """%first = memref.load %m[] : memref<i32>
      %second = memref.load %m[] : memref<i32>
      memref.store %second, %a[] : memref<i32>"""
    assert run(rule, body)["loads"] == 1


@pytest.mark.parametrize("result", ["second -> { memref.copy(b, c) }", "{ first...; memref.copy(b, c) }"])
def test_a_buffer_that_gains_a_reader_is_not_dead(run, result):
    rule = f"""rule copy-the-copy {{
      match  {{ first @ memref.copy(a, b); second @ memref.copy(a, c) }}
      where  same-shape: shapes_agree(b, c)
      refine {result} }}"""
    body = """%local = memref.alloca() : memref<i32>
      memref.copy %a, %local : memref<i32> to memref<i32>
      memref.copy %a, %b : memref<i32> to memref<i32>"""
    assert run(rule, body, "--force copy-the-copy")["memref.copy"] == 1


@pytest.mark.parametrize("seed", range(12))
def test_a_store_of_poison_does_not_stand_in_for_one_of_zero(run, seed):
    rule = "rule zero-again { match { store(0, m); again @ store(0, m) } refine again -> {} }"
    body = """%zero = arith.constant 0 : i32
      %sum = arith.addi %x, %x overflow<nsw> : i32
      %none = arith.subi %sum, %sum : i32
      memref.store %none, %m[] : memref<i32>
      memref.store %zero, %m[] : memref<i32>"""
    counts = run(rule, body, f"--disable dead-store --extractor random --seed {seed}")
    assert counts["stores"] > counts["arith.subi"]


def test_a_rule_gets_a_turn_at_what_the_loop_rules_made(run):
    body = f"affine.for %i = 0 to 3 {{ {stores('m')} }}"
    assert run(KEEP_FIRST, body, "--rules user --force unroll-fully")["stores"] == 1


def test_export_finds_the_stage_of_a_users_rule(tmp_path):
    rules, program, out = tmp_path / "mine.rules", tmp_path / "in.mlir", tmp_path / "out.egg"
    rules.write_text(KEEP_FIRST)
    program.write_text(f"func.func @f({ARGUMENTS}) {{ {stores('m', 'm')} return }}")
    assert main(["export", str(program), "--rule-file", str(rules), "--rules", "user", "-o", str(out)]) == 0
    assert "; keep-first" in out.read_text()
