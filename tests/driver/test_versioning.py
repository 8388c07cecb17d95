"""Which nests get a run-time overlap test, what is known under it, and how `verify` and `explain` see it."""

import re

import pytest

import eqopt
from eqopt import drafts
from eqopt.audit.verify import Outcome, VerifyOptions, verify
from eqopt.explain.report import Status
from support.explaining import explained
from support.optimizing import census, checked, counterexamples, module, optimized

POINTER = "memref.extract_aligned_pointer_as_index"
FEW = "--rules versioning,interchange"
T = "memref<?x?xi32>"
SIZES = f"%c0 = arith.constant 0 : index\n%n = memref.dim %a, %c0 : {T}"
BY_COLUMNS = f"""affine.for %j = 0 to %n {{
  affine.for %i = 0 to %n {{
    %x = affine.load %a[%i, %j] : {T}
    %y = affine.load %b[%i, %j] : {T}
    %z = arith.addi %x, %y : i32
    affine.store %z, %c[%i, %j] : {T}
  }}
}}"""
BY_ROWS = BY_COLUMNS.replace("[%i, %j]", "[%j, %i]")


def function(*parts, name="f", marks=""):
    return "\n".join([f"func.func @{name}(%a: {T}, %b: {T}, %c: {T}) {marks} {{", SIZES, *parts, "return", "}\n"])


SUM = function(BY_COLUMNS)


def arms(text):
    (branch,) = (op for op in module(text).walk() if op.name == "scf.if")
    return [[op.regions[0].blocks[0].arguments[0].name for op in arm.blocks[0].ops[0].walk() if op.regions]
            for arm in branch.regions]  # fmt: skip


def test_the_first_arm_is_optimized_and_the_second_stays():
    result = checked(SUM, FEW)
    assert arms(result) == [["i", "j"], ["j", "i"]]
    assert census(result)["arith.ori"] == 2, "%a and %b are only read"


def test_it_is_done_by_default_and_only_once():
    once = checked(SUM)
    assert arms(once)[1] == ["j", "i"]
    for flags in ("", "--force versioning", "--force unroll-jam=2"):
        again = optimized(once, flags)
        assert census(again)[POINTER] == 3 and arms(again)[1] == ["j", "i"]


def test_a_second_run_knows_what_the_test_says():
    assert arms(checked(optimized(SUM, "--rules none --force versioning"), "--rules interchange"))[0] == ["i", "j"]


@pytest.mark.parametrize("flags", ["--cost size", "--assume-noalias", "--disable versioning", "--extractor random"])
def test_options_that_leave_one_version(flags):
    assert POINTER not in optimized(SUM, f"{FEW} {flags}")


def test_without_a_gain_the_result_is_as_without_the_rule():
    text = function(BY_ROWS)
    result = eqopt.optimize(text)
    assert str(result.module) == optimized(text, "--disable versioning") and "version-nests" not in result.applied


def test_a_short_nest_is_versioned_only_by_force():
    text = function(BY_COLUMNS.replace("%n", "8"))
    assert POINTER not in optimized(text, FEW) and POINTER in checked(text, f"{FEW} --force versioning")


def test_nests_in_a_row_share_a_test_and_fuse():
    second = BY_ROWS.replace("%a[", "%c[")
    counts = census(checked(function(BY_ROWS, second), "--rules none --force versioning,fuse-loops"))
    assert (counts["scf.if"], counts["loops"]) == (1, 2 + 4)


def test_a_row_that_does_not_pay_goes_back_to_one_version():
    text = function(BY_COLUMNS, "vector.print %n : index", BY_ROWS)
    assert arms(checked(text, FEW)) == [["i", "j"], ["j", "i"]]
    remarks = [each for each in explained(text, rules=("versioning", "interchange")).remarks if "version" in each.rule]
    assert [each.status for each in remarks] == [Status.CHOSEN, Status.NOT_CHOSEN]


def test_nests_inside_a_loop_with_unknown_effects():
    result = checked(function("affine.for %t = 0 to 2 {", "vector.print %t : index", BY_COLUMNS, "}"), FEW)
    assert result.rindex(POINTER) < result.index("affine.for %t") < result.index("scf.if")
    assert arms(result)[0] == ["i", "j"]


def test_each_function_has_its_own_budget_for_copies(monkeypatch):
    text = SUM + function("affine.for %t = 0 to 9 {", BY_COLUMNS, "}", name="g")
    options = eqopt.Options(rules=("versioning", "interchange"))
    monkeypatch.setattr(drafts, "TRIAL_OPS", 50)
    assert [census(str(eqopt.optimize(text, options).module), name)["scf.if"] for name in "fg"] == [1, 1]
    monkeypatch.setattr(drafts, "TRIAL_OPS", 5)
    result = eqopt.optimize(text, options)
    assert census(str(result.module))["scf.if"] == 0
    assert "--max-rounds" in result.warnings[0]
    assert census(optimized(text, f"{FEW} --max-rounds 8"))["scf.if"] == 2


@pytest.mark.parametrize(
    "text",
    [
        function(BY_COLUMNS, marks="attributes {gpu.kernel}"),
        function('%t = "gpu.thread_id"() <{dimension = #gpu<dim x>}> : () -> index', BY_COLUMNS),
        function("scf.forall (%t) in (1) {", BY_COLUMNS, "} {mapping = [#gpu.thread<x>]}"),
        f'"gpu.module"() <{{sym_name = "kernels"}}> ({{\n{SUM}}}) : () -> ()',
        SUM.replace("xi32>", "xi32, 1>"),
    ],
)
def test_never_in_device_code(text):
    assert POINTER not in optimized(text, f"{FEW} --force versioning")


REVERSED = "--rules none --force versioning,interchange"
V = "memref<3x3xi32, strided<[3, 1], offset: ?>>"


def copy(views, source="%s", target="%d"):
    return f"""memref.global @g : memref<4x3xi32> = dense<7>
    func.func @f(%a: memref<4x3xi32>, %b: memref<4x3xi32>, %k: index) {{
      %g = memref.get_global @g : memref<4x3xi32>
      {views}
      affine.for %j = 0 to 3 {{
        affine.for %i = 0 to 3 {{
          %x = affine.load {source}[%i, %j] : {V}
          affine.store %x, {target}[%i, %j] : {V}
          affine.store %x, %b[%i, %j] : memref<4x3xi32>
        }}
      }}
      return
    }}"""


def subview(name, source):
    return f"{name} = memref.subview {source}[%k, 0] [3, 3] [1, 1] : memref<4x3xi32> to {V}\n"


@pytest.mark.parametrize("source", ["%a", "%g"])
def test_the_test_speaks_for_subviews_of_arguments_and_globals(source):
    text = copy(subview("%s", source) + subview("%d", "%b")).replace("affine.store %x, %b", "//")
    assert arms(checked(text, REVERSED))[0] == ["i", "j"]


def test_but_not_for_a_view_that_may_reach_past_its_source():
    cast = f"%d = memref.reinterpret_cast %g to offset: [%k], sizes: [3, 3], strides: [3, 1] : memref<4x3xi32> to {V}\n"
    text = copy(subview("%s", "%a") + cast)
    assert arms(checked(text, REVERSED))[0] == ["j", "i"]


def test_nor_for_a_pair_that_it_does_not_compare():
    text = optimized(SUM, "--rules none --force versioning")
    first, whole = re.search(r"(%\w+) = arith.ori", text)[1], re.search(r"scf.if %\w+", text)[0]
    assert arms(checked(text.replace(whole, f"scf.if {first}"), "--rules interchange"))[0] == ["j", "i"]


SMALL = """func.func @f(%a: memref<2x2xi16>, %b: memref<2x2xi16>) {
  affine.for %j = 0 to 2 {
    affine.for %i = 0 to 2 {
      %x = affine.load %a[%i, %j] : memref<2x2xi16>
      affine.store %x, %b[%i, %j] : memref<2x2xi16>
    }
  }
  return
}"""


def test_verify_proves_versions_with_aliasing_too():
    (verdict,) = verify(module(SMALL), module(optimized(SMALL, REVERSED)), VerifyOptions(solver_seconds=60))
    assert verdict.outcome is Outcome.PROVED, verdict


@pytest.mark.parametrize(("old", "new"), [("constant 8 :", "constant 2 :"), ("cmpi ule", "cmpi ne")])
def test_verify_refutes_a_wrong_test_and_opt_does_not_trust_it(old, new):
    result, plain = optimized(SMALL, REVERSED), optimized(SMALL, "--rules none --force versioning")
    assert old in result and counterexamples(SMALL, result.replace(old, new), tests=200)
    assert arms(optimized(plain.replace(old, new), "--rules none --force interchange"))[0] == ["j", "i"]


MAIN = """func.func @main() {
  %all = memref.alloc() : memref<16xi16>
  affine.for %shift = 0 to 13 {
    affine.for %i = 0 to 16 {
      %x = arith.index_cast %i : index to i16
      affine.store %x, %all[%i] : memref<16xi16>
    }
    %a = memref.reinterpret_cast %all to offset: [6], sizes: [2, 2], strides: [2, 1] : memref<16xi16> to FIXED
    %b = memref.reinterpret_cast %all to offset: [%shift], sizes: [2, 2], strides: [2, 1] : memref<16xi16> to ANY
    %same = memref.cast %a : FIXED to ANY
    func.call @f(%same, %b) {no_inline} : (ANY, ANY) -> ()
    %v = affine.vector_load %all[0] : memref<16xi16>, vector<16xi16>
    vector.print %v : vector<16xi16>
  }
  return
}"""


def test_parts_of_one_buffer_under_llvm(llvm):
    strided = "memref<2x2xi16, strided<[2, 1], offset: {}>>".format
    text = (SMALL.replace("memref<2x2xi16>", "ANY") + MAIN).replace("ANY", strided("?")).replace("FIXED", strided(6))
    result = checked(text, REVERSED)
    assert arms(result)[0] == ["i", "j"] and llvm.run_main(result) == llvm.run_main(text)


def about_versions(text):
    explanation = explained(text, rules=("versioning", "interchange"))
    (remark,) = (each for each in explanation.remarks if each.rule == "version-nests")
    return remark, explanation


def test_explain_gives_both_prices():
    remark, explanation = about_versions(SUM)
    assert remark.status is Status.CHOSEN and remark.cost < remark.other_cost
    assert explanation.rounds[-1].cost == pytest.approx(remark.cost)
    assert [each.status for each in explanation.remarks if "interchange" in each.rule] == [Status.CHOSEN]


def test_explain_tells_why_not():
    remark, _ = about_versions(function(BY_ROWS))
    assert remark.status is Status.NOT_CHOSEN and "less than 20%" in remark.evidence
    assert about_versions(function(BY_COLUMNS.replace("%n", "8")))[0].guard == "may-pay"
    assert about_versions(function(BY_COLUMNS, marks="attributes {gpu.kernel}"))[0].guard == "on-host"
