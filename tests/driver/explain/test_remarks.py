import pytest

from eqopt.frontend.errors import Source
from eqopt.frontend.text.parser import parse
from eqopt.frontend.text.printer import print_module
from eqopt.options import Options
from eqopt.pipeline import Optimizer
from support.explaining import DIVISIONS, SHIFT, explained, outline


def two_loops(between="", subscript="%i"):
    return f"""func.func private @log()
func.func @f(%a: memref<101xf32>, %b: memref<101xf32>, %x: f32) {{
  affine.for %i = 0 to 100 {{
    affine.store %x, %a[%i] : memref<101xf32>
  }}
  {between}
  affine.for %i = 0 to 100 {{
    %v = affine.load %a[{subscript}] : memref<101xf32>
    affine.store %v, %b[%i] : memref<101xf32>
  }}
  return
}}"""


def test_chosen_and_stopped():
    report = explained(DIVISIONS, SHIFT)
    assert outline(report) == [(4, "to-shift", "chosen", None), (5, "to-shift", "stopped", "power-of-two")]
    chosen, stopped = report.remarks
    assert chosen.cost < chosen.other_cost
    assert chosen.evidence == "gives arith.shrui(%x, 3)"
    assert stopped.message == "stopped by guard `power-of-two` [is_pow2(C)]: C is 6"
    assert report.initial_cost - report.rounds[-1].cost == pytest.approx(chosen.other_cost - chosen.cost)


@pytest.mark.parametrize("verb", ["rewrite", "refine"])
def test_a_dearer_value_loses_with_both_costs(verb):
    rule = f"rule negate {{ match arith.subi(x, y) {verb} arith.addi(x, arith.subi(0, y)) }}"
    program = "func.func @f(%x: i8, %y: i8) -> i8 {\n %d = arith.subi %x, %y : i8\n return %d : i8 }"
    (remark,) = explained(program, rule, cost="size").remarks
    assert (remark.position.line, remark.status, remark.cost, remark.other_cost) == (2, "not-chosen", 2, 1)


def test_only_the_rule_that_led_to_the_choice_is_chosen():
    rules = """rule dearer { match arith.subi(0, arith.subi(x, y)) rewrite arith.muli(arith.subi(x, y), -1) }
               rule cheaper { match arith.subi(0, arith.subi(x, y)) rewrite arith.subi(y, x) }"""
    program = """func.func @f(%x: i8, %y: i8) -> i8 {
      %z = arith.constant 0 : i8
      %d = arith.subi %x, %y : i8
      %n = arith.subi %z, %d : i8
      return %n : i8 }"""
    report = explained(program, rules, cost="size")
    assert outline(report) == [(4, "cheaper", "chosen", None), (4, "dearer", "not-chosen", None)]
    assert [(each.cost, each.other_cost) for each in report.remarks] == [(1, 2), (2, 1)]


def test_an_identity_stands_at_the_op_that_went():
    program = """func.func @f(%x: i8) -> i8 {
      %one = arith.constant 1 : i8
      %a = arith.addi %x, %x : i8
      %b = arith.muli %a, %one : i8
      return %b : i8 }"""
    report = explained(program, "rule one { match arith.muli(x, 1) rewrite x }")
    assert outline(report) == [(4, "one", "chosen", None)]
    assert report.remarks[0].evidence == "gives %a"


def test_a_dearer_loop_loses_with_both_costs():
    report = explained(two_loops(), rules=("peel-first",), without_guards=("peel-first.may-pay",), cost="size")
    assert outline(report) == [(3, "peel-first", "not-chosen", None), (7, "peel-first", "not-chosen", None)]
    assert all(remark.cost > remark.other_cost > 0 for remark in report.remarks)


@pytest.mark.parametrize(
    ("program", "guard", "evidence"),
    [
        (two_loops("func.call @log() : () -> ()"), "known-effects", ["func.call at line 6"]),
        (two_loops(subscript="%i + 1"), "no-dependence-reversed", ["line 4 (%i = ", "line 8 (%i = ", "same element"]),
    ],
)
def test_fusion_tells_what_is_in_its_way(program, guard, evidence):
    report = explained(program, rules=("fuse-loops",), assume_noalias=True)
    assert outline(report) == [(3, "fuse-loops", "stopped", guard)]
    assert all(words in report.remarks[0].evidence for words in evidence)


def test_a_forced_rule_says_so():
    (remark,) = explained(two_loops(), rules=(), force=("fuse-loops",), assume_noalias=True).remarks
    assert remark.message == "fired and chosen: forced"


def test_equal_values_in_different_places_get_their_own_remarks():
    program = """func.func @f(%n: index, %m: memref<index>) {
      affine.for %i = 0 to 14 step 4 {
        %size = affine.min affine_map<(d0) -> (4, 14 - d0)>(%i)
        memref.store %size, %m[] : memref<index>
        affine.if affine_set<(d0) : (8 - d0 >= 0)>(%i) {
          %again = affine.min affine_map<(d0) -> (4, 14 - d0)>(%i)
          memref.store %again, %m[] : memref<index>
        }
      }
      return }"""
    report = explained(program, rules=("affine-min",), everything=True)
    assert [(each.position.line, each.guard) for each in report.remarks] == [(3, "always-wins"), (6, None)]
    assert report.remarks[1].evidence == "gives 4"
    assert "%i = 12" in report.remarks[0].evidence


def test_a_question_that_the_solver_leaves_open():
    program = """func.func @f(%n: i8, %s: i8, %m: memref<i8>) {
      %c0 = arith.constant 0 : i8
      scf.for %i = %c0 to %n step %s : i8 { memref.store %i, %m[] : memref<i8> }
      return }"""
    rule = "rule r { match { l @ for i in _ { _... } } where apart: commute(l, l, i < i') refine {} }"
    (remark,) = explained(program, rule).remarks
    assert (remark.status, remark.guard) == ("undecided", "apart")
    assert "the solver could not decide" in remark.message


def test_limits_are_kept_for_those_who_ask():
    quiet, loud = (explained(two_loops(), rules=("peel-first",), everything=flag) for flag in (False, True))
    assert (quiet.remarks, quiet.omitted) == ([], 2)
    assert outline(loud) == [(3, "peel-first", "stopped", "may-pay"), (7, "peel-first", "stopped", "may-pay")]


@pytest.mark.parametrize("extractor", ["greedy", "random"])
def test_it_explains_the_program_that_opt_prints(extractor):
    options = {"assume_noalias": True, "extractor": extractor}
    report = explained(two_loops(), about=["all"], **options)
    outcome = Optimizer(Options(**options)).run(parse(Source("in.mlir", two_loops())))
    assert print_module(report.results[0]) == print_module(outcome.module)
    assert len(set(outline(report))) == len(report.remarks) > 0


VALUES = """func.func @f(%x: i32, %y: i32) -> i1 {
  %c2 = arith.constant 2 : i32
  %sum = arith.addi %x, %c2 : i32
  %less = arith.cmpi slt, %sum, %y : i32
  return %less : i1 }"""


@pytest.mark.parametrize(
    ("pattern", "part", "reason"),
    [
        ("arith.cmpi<sgt>(x, y)", "arith.cmpi", "is no `arith.cmpi<sgt>`"),
        ("arith.cmpi<slt>(arith.subi(x, _), y)", "arith.subi", "%sum = arith.addi(%x, 2) is no `arith.subi`"),
        ("arith.cmpi<slt>(arith.addi(1, x), y)", "1", "2 is not 1"),
        ("arith.cmpi<slt>(arith.addi<nsw>(x, 2), y)", "arith.addi", "lacks `nsw`"),
        ("arith.cmpi<slt>(arith.addi(x, 2), x)", "x)", "`x` is %x, but %y here"),
        ("arith.cmpi<slt>(x, C)", "C", "`C` needs a constant, and %y is none"),
        ("arith.cmpi<slt>(x, y : i8)", "i8", "%y has type i32, not i8"),
    ],
)
def test_where_a_value_pattern_stopped(pattern, part, reason):
    rule = f"rule r {{ match {pattern} refine true }}"
    (remark,) = explained(VALUES, rule, about=["r"]).remarks
    assert (remark.status, remark.position.line) == ("no-match", 4)
    assert rule[remark.pattern.column - 1 :].startswith(part)
    assert remark.evidence.endswith(reason)


def test_where_a_loop_pattern_stopped():
    program = """func.func @f(%m: memref<9x9xf32>, %x: f32) {
      affine.for %i = 0 to 9 {
        affine.for %j = 0 to 9 { affine.store %x, %m[%i, %j] : memref<9x9xf32> }
        affine.store %x, %m[%i, %i] : memref<9x9xf32>
      }
      return }"""
    remarks = explained(program, rules=("coalesce",), about=["coalesce"]).remarks
    assert [(remark.position.line, remark.evidence) for remark in remarks] == [
        (2, "affine.store at line 4 follows, where the pattern's body ends"),
        (3, "affine.store at line 3 stands where the pattern has a loop"),
    ]


def test_a_rule_with_no_place_to_start_or_left_out():
    assert "with `arith.divui`" in explained(VALUES, SHIFT, about=["to-shift"]).remarks[0].message
    assert "leave this rule out" in explained(VALUES, SHIFT, about=["coalesce"]).remarks[0].message
