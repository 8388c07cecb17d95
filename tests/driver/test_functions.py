"""Function-like ops of other dialects: what `opt` does to them, and what `verify` and `explain` say of that."""

import json

import pytest

from eqopt.audit.verify import VerifyOptions, runnable, verify
from eqopt.explain.page import page
from eqopt.frontend.errors import InputError, Source
from support.explaining import explained
from support.optimizing import census, module, optimized

ADD_ZERO = "%c0 = arith.constant 0 : i32\n%y = arith.addi %x, %c0 : i32\n"
STORE = "memref.store %y, %m[] : memref<i32>\n"
BARRIER = '"gpu.barrier"() : () -> ()\n'
SHARED = "memref<i32, #gpu.address_space<workgroup>>"


def function(op, body, arguments="%x: i32", name="f", type_="(i32) -> i32"):
    return (
        f'"{op}"() <{{function_type = {type_}, sym_name = "{name}"}}> ({{\n^bb0({arguments}):\n{body}\n}}) : () -> ()\n'
    )


def llvm_function(body, name="f"):
    return function("llvm.func", f'{body}"llvm.return"(%y) : (i32) -> ()', name=name, type_="!llvm.func<i32 (i32)>")


def gpu_module(*parts):
    return f'"gpu.module"() <{{sym_name = "k"}}> ({{\n{"".join(parts)}}}) : () -> ()\n'


def kernel(body, shared=False):
    arguments = "%m: memref<i32>, %x: i32" + f", %w: {SHARED}" * shared
    attributes = f'gpu.kernel, sym_name = "f", workgroup_attributions = {int(shared)} : i64'
    return f""""gpu.func"() <{{function_type = (memref<i32>, i32) -> ()}}> ({{
    ^bb0({arguments}):\n{body}"gpu.return"() : () -> ()\n}}) {{{attributes}}} : () -> ()\n"""


def verdicts(before, after, **options):
    return verify(module(before), module(after), VerifyOptions(tests=20, **options))


def outcomes(before, after, **options):
    return {each.function: each.outcome.value for each in verdicts(before, after, **options)}


DEVICE = f"func.func @f(%x: i32) -> i32 {{ {ADD_ZERO} return %y : i32 }}\n"
PROGRAMS = {
    "gpu.func": (gpu_module(kernel(ADD_ZERO + STORE)), {"k::f": "bounded"}),
    "func.func on a GPU": (gpu_module(DEVICE), {"k::f": "bounded"}),
    "llvm.func": (llvm_function(ADD_ZERO), {"f": "proved"}),
    "a user's": (function("my.func", f'{ADD_ZERO}"my.return"(%y) : (i32) -> ()'), {"f": "proved"}),
    "deep": (f'"my.binary"() ({{ module @m {{ {DEVICE} }} }}) : () -> ()', {"my.binary#1::m::f": "proved"}),
}


@pytest.mark.parametrize("kind", PROGRAMS)
def test_body_is_optimized_and_compared(kind):
    program, expected = PROGRAMS[kind]
    result = optimized(program)
    assert not census(result)["arith.addi"]
    assert outcomes(program, result) == expected
    wrong = program.replace("constant 0", "constant 1")
    assert outcomes(program, wrong) == dict.fromkeys(expected, "counterexample")
    assert not explained(program).opaque


@pytest.mark.parametrize("kind", PROGRAMS)
def test_mlir_accepts_the_result(llvm, kind):
    assert "arith.addi" not in llvm.opt(optimized(PROGRAMS[kind][0]))


def test_unknown_branches_keep_their_operands_and_their_meaning_stays_undecided(llvm):
    program = llvm_function(
        ADD_ZERO.replace("%y", "%z") + '"llvm.br"(%z, %x)[^next] : (i32, i32) -> ()\n^next(%y: i32, %unused: i32):\n'
    )
    result = optimized(program)
    assert '"llvm.br"(%x, %x)' in result and llvm.opt(result)
    assert outcomes(program, result) == {"f": "undecided"}


@pytest.mark.parametrize("flags", ["", "--assume-noalias"])
def test_no_access_to_workgroup_memory_crosses_a_barrier(llvm, flags):
    body = f"memref.store %x, %w[] : {SHARED}\n{BARRIER}%y = memref.load %w[] : {SHARED}\n{STORE}"
    result = optimized(gpu_module(kernel(body, shared=True)), flags)
    assert (census(result)["loads"], census(result)["stores"]) == (1, 2) and "workgroup(" in llvm.opt(result)
    assert not census(optimized(gpu_module(kernel(body.replace(BARRIER, ""), shared=True)), flags))["loads"]


def test_a_change_around_a_barrier_is_never_called_checked():
    body = f"memref.store %x, %w[] : {SHARED}\n{BARRIER}%y = memref.load %w[] : {SHARED}\n{STORE}"
    forwarded = body.replace(STORE, STORE.replace("%y", "%x"))
    before, after = (gpu_module(kernel(each, shared=True)) for each in (body, forwarded))
    (verdict,) = verdicts(before, after, assume_noalias=True)
    assert "undecided: threads may meet at gpu.barrier" in str(verdict)


def test_a_dropped_store_to_an_attribution_is_no_counterexample():
    before, after = (gpu_module(kernel(each, shared=True)) for each in (f"memref.store %x, %w[] : {SHARED}\n", ""))
    assert outcomes(before, after) == {"k::f": "undecided"}


def test_a_private_one_may_be_specialised_to_its_callers():
    before = llvm_function(ADD_ZERO).replace('"f"}', '"f", sym_visibility = "private"}')
    after = before.replace("constant 0", "constant 1")
    assert (outcomes(before, after), outcomes(before, after, function="f")) == (
        {"f": "undecided"},
        {"f": "counterexample"},
    )


def test_arms_and_loops_around_a_collective_op_stay():
    arm = '%y = "gpu.subgroup_reduce"(%x) <{op = #gpu<all_reduce_op add>}> : (i32) -> i32\n' + STORE
    loop = f"affine.for %i = 0 to 4 {{ {arm} }}\n"
    arms = f"%c = arith.trunci %x : i32 to i1\nscf.if %c {{ {BARRIER} }} else {{ {BARRIER} }}\n"
    for body, flags, name in ((loop, "--force unroll", "loops"), (arms, "--force equal-arms", "scf.if")):
        assert census(optimized(gpu_module(kernel(body)), flags))[name] == 1
        (entry,) = explained(gpu_module(kernel(body))).opaque
        assert entry.message.startswith("gpu.func @f: not restructured: threads may have to reach gpu.")
    plain = f"{BARRIER}affine.for %i = 0 to 4 {{ vector.print %x : i32 }}\n"
    assert not census(optimized(gpu_module(kernel(plain)), "--force unroll"))["loops"]


def test_calls_resolve_in_the_nearest_module():
    def callee(body):
        return f"func.func private @g(%m: memref<i32>, %y: i32) attributes {{no_inline}} {{ {body} return }}\n"

    body = f"""{ADD_ZERO}{STORE}%z = arith.muli %x, %x : i32
    func.call @g(%m, %z) : (memref<i32>, i32) -> ()
    %v = memref.load %m[] : memref<i32>\nvector.print %v : i32\n"""
    assert census(optimized(callee("") + gpu_module(callee(STORE), kernel(body))))["loads"] == 1
    assert census(optimized(callee(STORE) + gpu_module(callee(""), kernel(body))))["loads"] == 0


def test_the_arguments_of_an_unknown_function_are_not_taken_for_affine_symbols():
    body = 'affine.for %i = 0 to %n { vector.print %i : index }\n"{}.return"() : () -> ()'
    results = [
        optimized(function(f"{dialect}.func", body.replace("{}", dialect), "%n: index", type_="(index) -> ()"))
        for dialect in ("gpu", "my")
    ]
    assert ["affine.for" in each for each in results] == [True, False]


RETURN = '"my.return"(%y) : (i32) -> ()'
SKIPPED = {
    "a graph region": function("ml_program.subgraph", ADD_ZERO + RETURN),
    "ahead of its definition": function("my.func", f"%z = arith.addi %y, %y : i32\n{ADD_ZERO}{RETURN}"),
    "no terminator": function("my.func", ADD_ZERO),
    "values from outside": '%x = "my.source"() : () -> i32\n' + function("my.func", ADD_ZERO + RETURN, "%u: i32"),
}


@pytest.mark.parametrize("reason", SKIPPED)
def test_a_body_that_may_not_run_in_order_is_skipped_and_listed(reason):
    program = SKIPPED[reason]
    assert "%y = arith.addi %x, %c0" in optimized(program)
    (entry,) = explained(program).opaque
    assert (entry.symbol, entry.reach) == ("f", "skipped") and reason in entry.reason
    assert outcomes(program, program.replace("constant 0", "constant 1")) == {"<module>": "undecided"}


def test_explain_lists_what_is_opaque_in_each_format():
    program = """func.func @f(%c: i1) {
  scf.if %c {
    "my.<loop>"() ({ "my.inner"() ({ "my.op"() : () -> () }) : () -> () }) : () -> ()
  }
  return
}
%c = arith.constant 0 : i32
""" + function("llvm.func", '"llvm.return"(%x) : (i32) -> ()', name="g")
    report = explained(program)
    assert report.text().splitlines()[:3] == [
        "in.mlir:3:5: opaque: my.<loop>: regions not entered: the op is unknown",
        "in.mlir:7:6: opaque: arith.constant: skipped: it stands outside any function",
        "in.mlir:8:1: opaque: llvm.func @g: skipped: it has no op that eqopt knows",
    ]
    assert "3 left opaque" in report.summary
    assert json.loads(report.json())["opaque"][2] == {
        "op": "llvm.func", "symbol": "g", "line": 8, "column": 1, "status": "skipped",
        "reason": "it has no op that eqopt knows",
    }  # fmt: skip
    html = page(report, Source("in.mlir", program))
    assert html.count('class="remark opaque"') == 3 and "my.<loop>" not in html


@pytest.mark.parametrize("type_", ["tensor<4xf32>", "memref<4xf32>"])
@pytest.mark.parametrize("op", ["arith.mulf %x, %x : f32", "func.call @g(%x) : (f32) -> f32"])
def test_a_structured_op_is_listed_only_if_its_body_is_not_entered(type_, op):
    program = f"""func.func private @g(f32) -> f32
    func.func @f(%a: {type_}) {{
      {"%b =" * ("tensor" in type_)} linalg.map ins(%a : {type_}) outs(%a : {type_}) (%x: f32, %o: f32) {{
        %y = {op}
        linalg.yield %y : f32
      }}
      return
    }}"""
    expected = ["linalg.map: regions not entered: its body holds func.call"] * ("call" in op)
    assert [each.message for each in explained(program).opaque] == expected


def test_what_else_changes_on_such_an_op_is_undecided():
    program = gpu_module(kernel(ADD_ZERO + STORE))
    assert outcomes(program, program.replace("gpu.kernel, ", "")) == {"k::f": "undecided"}
    assert outcomes(program, program.replace('"k"}>', '"k", targets = [#nvvm.target]}>')) == {
        "k::<module>": "undecided"
    }
    assert outcomes(program, gpu_module(DEVICE.replace("@f", "@g"))) == {"k::<module>": "undecided"}


def test_a_function_alone_is_not_cleared_if_what_an_unknown_op_calls_has_changed():
    caller = """func.func @main(%x: i32) {
      "llvm.call"(%x) <{callee = @outer}> : (i32) -> ()
      return }\n""" + llvm_function('%y = "llvm.call"(%x) <{callee = @f}> : (i32) -> i32\n', "outer")
    before, after = (caller + llvm_function(ADD_ZERO.replace("constant 0", f"constant {k}")) for k in (0, 1))
    assert outcomes(before, after, function="main")["f"] == "undecided"
    assert outcomes(before, before, function="main") == {"main": "proved"}
    (verdict,) = verdicts(before, after, function="f")
    with pytest.raises(InputError, match="another dialect"):
        runnable(module(before), verdict.counterexample)


def test_a_private_constant_that_only_such_a_function_reads_is_compared():
    table = 'memref.global "private" constant @t : memref<i32> = dense<{}>\n'
    reader = llvm_function("%m = memref.get_global @t : memref<i32>\n%y = memref.load %m[] : memref<i32>\n")
    assert outcomes(table.format(1) + reader, table.format(2) + reader) == {"t": "undecided"}
