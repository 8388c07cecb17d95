"""Verdicts on pairs of programs: wrong rewrites are refuted, and allowed ones never are."""

from pathlib import Path

import pytest

from eqopt.audit.semantics.scope import Scope
from eqopt.audit.semantics.smt.prover import Question, prove
from eqopt.audit.verify import Outcome, VerifyOptions, runnable, verify
from eqopt.audit.verify.pair import Pair, Side
from support.pairs import outcomes, program, read, verdict

WRONG = sorted(Path(__file__).with_name("miscompiles").glob("*.wrong.mlir"))


def pair_of(wrong):
    return read(wrong.with_name(wrong.name.replace(".wrong", "")).read_text()), read(wrong.read_text())


@pytest.mark.parametrize("wrong", WRONG, ids=lambda path: path.stem)
def test_testing_alone_refutes_each_miscompile(wrong):
    (found,) = verify(*pair_of(wrong), VerifyOptions(function="test", solver=False))
    assert found.outcome is Outcome.COUNTEREXAMPLE
    assert not found.counterexample.needs_aliasing


# The others multiply and divide 64-bit unknowns, which takes Z3 too long for a test.
LINEAR = [path for path in WRONG if not path.name.startswith(("affine-", "coalesce-scf", "coalesce-affine-two"))]


@pytest.mark.parametrize("wrong", LINEAR, ids=lambda path: path.stem)
def test_the_solver_alone_finds_an_input_that_the_interpreter_confirms(wrong):
    scopes = [Scope(module) for module in pair_of(wrong)]
    pair, found = Pair(*(Side(scope, False) for scope in scopes), "test", VerifyOptions()), []
    prove(Question(*scopes, "test", ()), 60, lambda inputs: found.append(pair.judge(inputs).counterexample))
    assert found[0] is not None


NSW = "%r = arith.addi %x, %y overflow<nsw> : i32"
WRAP = "%r = arith.addi %x, %y : i32"
ALLOC = "%t = memref.alloc() @M;"
STORE = "memref.store %x, %a[%c0] @M;"

# In each, the second may replace the first, and the first may not replace the second.
ONE_WAY = {
    "poison": (NSW, WRAP, "i32"),
    "undefined": ("%d = arith.divui %x, %y : i32", "", None),
    "unwritten": (ALLOC + "%r = memref.load %t[%c0] @M", WRAP, "i32"),
    "out of bounds": ("%v = memref.load %a[%n] @M", "", None),
    "freed twice": (
        ALLOC + "%p = arith.cmpi eq, %x, %y : i32; scf.if %p { memref.dealloc %t @M }; memref.dealloc %t @M",
        "",
        None,
    ),
    "nnan": ("%r = arith.maximumf %f, %g fastmath<nnan> : f32", "%r = arith.maximumf %f, %g : f32", "f32"),
    "step": ("scf.for %i = %c0 to %c0 step %n { }", "", None),
}


@pytest.mark.parametrize("name", ONE_WAY)
def test_refinement_runs_one_way(name):
    before, after, result = ONE_WAY[name]
    assert verdict(before, after, result).outcome is Outcome.PROVED
    assert verdict(after, before, result).outcome is Outcome.COUNTEREXAMPLE


def test_dead_buffers_and_leaks_do_not_show():
    assert verdict(ALLOC + "memref.store %x, %t[%c0] @M; memref.dealloc %t @M", ALLOC).outcome is Outcome.PROVED


def test_the_solver_finds_an_input_that_testing_misses():
    square = "%k = arith.constant 1522756 : i32; %s = arith.muli %x, %x : i32; %r = arith.cmpi eq, %s, %k : i32"
    assert verdict(square, "%r = arith.constant false", "i1", solver=False).outcome is Outcome.TESTED
    x = verdict(square, "%r = arith.constant false", "i1").counterexample.inputs.arguments[0]
    assert x * x % 2**32 == 1522756


def test_a_difference_that_needs_aliasing_is_marked():
    load = "%r = memref.load %b[%c1] @M;"
    found = verdict(STORE + load, load + STORE, "i32")
    assert found.counterexample.needs_aliasing
    assert "needs aliased arguments" in str(found)
    assert verdict(STORE + load, load + STORE, "i32", assume_noalias=True).outcome is Outcome.PROVED
    distinct = "%u, %w = memref.distinct_objects %a, %b : memref<2xi32>, memref<2xi32>;"
    assert verdict(distinct + STORE + load, load + STORE, "i32").outcome is Outcome.PROVED


TOUCH = "func.call @touch(%a) : (memref<2xi32>) -> ();"
TICK = "func.call @tick() : () -> ();"
LOAD = "%r = memref.load %a[%c0] @M;"
OP = '"my.op"(%x) : (i32) -> ();'


@pytest.mark.parametrize(("first", "second"), [(TOUCH, LOAD), (TOUCH + LOAD, STORE), (TICK + LOAD, OP)])
def test_unknown_code_keeps_its_place(first, second):
    assert verdict(first + second, first + second, "i32").outcome is Outcome.PROVED
    assert verdict(first + second, second + first, "i32", assume_noalias=True).outcome is Outcome.COUNTEREXAMPLE


def test_unknown_code_reaches_an_argument_only_through_an_alias():
    assert verdict(TICK + LOAD, LOAD + TICK, "i32").counterexample.needs_aliasing
    assert verdict(TICK + LOAD, LOAD + TICK, "i32", assume_noalias=True).outcome is Outcome.PROVED


def test_an_op_that_mlir_defines_is_never_the_ground_of_a_refutation():
    splat = "%t = tensor.splat %x : tensor<2xi32, 1>; %r = tensor.extract %t[%c0] : tensor<2xi32, 1>"  # an encoding
    assert verdict(splat, splat, "i32").outcome is Outcome.PROVED
    found = verdict(splat, "%r = arith.muli %x, %one : i32", "i32")
    assert found.outcome is Outcome.UNDECIDED
    assert "tensor.extract" in found.reason


def regrouped(flags, last="%g"):
    before = f"%s = arith.addf %f, %g {flags} : f32; %r = arith.addf %s, %g {flags} : f32"
    return before, f"%s = arith.addf %g, {last} {flags} : f32; %r = arith.addf %f, %s {flags} : f32", "f32"


def test_regrouping_floats_needs_reassoc_and_the_verdict_says_how_it_was_judged():
    assert verdict(*regrouped("")).outcome is Outcome.COUNTEREXAMPLE
    assert "rounding cannot show" in str(verdict(*regrouped("fastmath<reassoc>"), solver=False))
    assert verdict(*regrouped("fastmath<reassoc>", "%f")).outcome is Outcome.COUNTEREXAMPLE
    proved = verdict(*regrouped(""), fast_math=True, solver_seconds=10)
    assert proved.outcome is Outcome.PROVED
    assert "real numbers" in str(proved)


@pytest.mark.parametrize(("flags", "outcome"), [("", Outcome.COUNTEREXAMPLE), ("fastmath<nsz>", Outcome.TESTED)])
def test_the_sign_of_zero_shows_without_nsz(flags, outcome):
    before = f"%z = arith.constant 0.0 : f32; %r = arith.addf %f, %z {flags} : f32"
    assert verdict(before, "%r = arith.maximumf %f, %f : f32", "f32").outcome is outcome


def test_a_folded_library_call_may_differ_in_its_last_bit():
    before = "%k = arith.constant 1.0 : f32; %r = math.exp %k : f32"
    assert verdict(before, "%r = arith.constant 0x402DF855 : f32", "f32").outcome is Outcome.UNDECIDED
    assert verdict("%r = math.exp %f : f32", "%r = math.exp %g : f32", "f32").outcome is Outcome.COUNTEREXAMPLE


def test_a_loop_that_may_not_end_must_stay():
    loop = "scf.while : () -> () { %p = arith.cmpi eq, %x, %one : i32; scf.condition(%p) } do { scf.yield }"
    assert verdict(loop, "").counterexample.difference.before == "never ends"
    assert verdict("", loop).counterexample.difference.after == "never ends"
    assert verdict(loop, loop).outcome is Outcome.BOUNDED


def test_an_affine_sum_may_be_regrouped_without_regard_to_overflow():
    before = "%r = affine.apply affine_map<(d0) -> ((d0 - (d0 floordiv 2) * 2) * 4)>(%n)"
    after = """%c4 = arith.constant 4 : index; %even = affine.apply affine_map<(d0) -> ((d0 floordiv 2) * 2)>(%n)
        %p = arith.muli %n, %c4 overflow<nsw> : index; %q = arith.muli %even, %c4 : index
        %r = arith.subi %p, %q : index"""
    assert verdict(before, after, "index").outcome is Outcome.TESTED


def test_the_outer_bound_of_a_delinearization_is_a_promise():
    after = "%r = arith.constant 0 : index"
    for basis, outcome in (("1, 4", Outcome.PROVED), ("4", Outcome.COUNTEREXAMPLE)):
        before = f"%r, %s = affine.delinearize_index %n into ({basis}) : index, index"
        assert verdict(before, after, "index").outcome is outcome


def test_a_failed_assertion_shows():
    check = '%p = arith.cmpi ne, %x, %one : i32; cf.assert %p, "one"'
    assert verdict(check, check).outcome is Outcome.PROVED
    assert verdict(check, "").counterexample.difference.before == "fails an assertion"


def test_a_parallel_loop_may_run_in_any_order():
    body = "%v = affine.load %a[0] @M; %w = arith.addi %v, %one : i32; affine.store %w, %a[%i] @M"
    ordered, parallel = f"affine.for %i = 0 to 2 {{ {body} }}", f"affine.parallel (%i) = (0) to (2) {{ {body} }}"
    assert verdict(ordered, parallel).outcome is Outcome.COUNTEREXAMPLE
    assert verdict(parallel, ordered).outcome is Outcome.PROVED


def test_poison_arguments_are_tried_on_request():
    select = "%p = arith.cmpi eq, %x, %x : i32; %r = arith.select %p, %x, %y : i32"
    mixed = "%z = arith.subi %y, %y : i32; %r = arith.addi %x, %z : i32"
    assert verdict(select, mixed, "i32").outcome is Outcome.PROVED
    assert verdict(select, mixed, "i32", poison_arguments=True).outcome is Outcome.COUNTEREXAMPLE


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("%z = arith.constant 0 : i32; %d = arith.divsi %x, %z : i32", "undefined behaviour"),
        ("affine.for %i = 0 to 1000000000 { " + STORE + " func.call @tick() : () -> () }", "step limit"),
        ('"my.region"() ({ "my.end"() : () -> () }) : () -> ()', "my.region"),
    ],
)
def test_with_no_input_left_the_verdict_is_undecided(body, reason):
    found = verdict(body, body, solver_seconds=0.3)
    assert found.outcome is Outcome.UNDECIDED
    assert reason in found.reason


def test_a_private_function_may_be_specialised_to_its_callers():
    text = """func.func private @inner(%x: i32) -> i32 { %k = arith.constant 5 : i32
        return RESULT : i32 }
      func.func @outer() -> i32 { %k = arith.constant 5 : i32
        %r = call @inner(%k) : (i32) -> i32
        return %r : i32 }"""
    modules = [read(text.replace("RESULT", name)) for name in ("%x", "%k")]
    assert [found.outcome for found in verify(*modules)] == [Outcome.UNDECIDED, Outcome.PROVED]
    assert verify(*modules, VerifyOptions(function="inner"))[0].outcome is Outcome.COUNTEREXAMPLE


def test_a_store_to_a_global_shows():
    text = "memref.global @g : memref<i32> = dense<4>\n"
    text += "func.func @f(%x: i32) {\n%g = memref.get_global @g : memref<i32>\nSTORE\nreturn }"
    stores, idle = (read(text.replace("STORE", line)) for line in ("memref.store %x, %g[] : memref<i32>", ""))
    assert verify(stores, stores)[0].outcome is Outcome.PROVED
    assert verify(stores, idle)[0].counterexample.difference.where == "@g"


@pytest.mark.parametrize(
    ("before", "after", "result"),
    [
        (STORE + "%r = memref.load %b[%c1] @M", "%r = memref.load %b[%c1] @M;" + STORE, "i32"),
        (TOUCH + LOAD, LOAD + TOUCH, "i32"),
        regrouped(""),
    ],
)
def test_a_saved_counterexample_shows_its_difference_natively(llvm, before, after, result):
    found = verdict(before, after, result).counterexample
    printed = [llvm.run_main(runnable(program(body, result), found)) for body in (before, after)]
    assert printed[0] != printed[1]


SETS_GLOBAL = """memref.global {} @g : memref<i32> = dense<{}>
func.func @f(%x: i32) {{
  %g = memref.get_global @g : memref<i32>
  memref.store %x, %g[] : memref<i32>
  return
}}"""


@pytest.mark.parametrize("function", [None, "f"])
@pytest.mark.parametrize(
    ("visibility", "after"),
    [
        ("", "func.func @f(%x: i32) { return }"),
        ("", SETS_GLOBAL.format('"private"', 1)),
        ('"private"', SETS_GLOBAL.format('"private"', 2)),
    ],
)
def test_a_global_that_is_dropped_hidden_or_changed_leaves_doubt(visibility, after, function):
    before = SETS_GLOBAL.format(visibility, 1)
    assert outcomes(before, after, function=function)["g"] is Outcome.UNDECIDED
    assert outcomes(before, before, function=function) == {"f": Outcome.PROVED}


def test_after_may_not_promise_that_arguments_are_distinct():
    text = "func.func @f(%a: memref<i32>{}, %b: memref<i32>) {{ return }}"
    plain, marked = text.format(""), text.format(" {llvm.noalias}")
    assert outcomes(plain, marked) == {"f": Outcome.UNDECIDED}
    assert outcomes(marked, plain) == outcomes(plain, marked, assume_noalias=True) == {"f": Outcome.PROVED}


def returning(first, second):
    return f"""memref.global "private" constant @one : memref<i32> = dense<1>
    func.func @f() -> (memref<i32>, memref<i32>) {{
      %x = arith.constant 1 : i32
      %a = memref.alloc() : memref<i32>
      %b = memref.alloc() : memref<i32>
      %one = memref.get_global @one : memref<i32>
      memref.store %x, %a[] : memref<i32>
      memref.store %x, %b[] : memref<i32>
      return %{first}, %{second} : memref<i32>, memref<i32>
    }}"""


@pytest.mark.parametrize(
    ("before", "after", "is_right"),
    [
        ("a b", "b a", True),
        ("a one", "a b", True),
        ("a b", "a a", False),
        ("a a", "a b", False),
        ("a b", "a one", False),
    ],
)
def test_the_caller_owns_returned_buffers(before, after, is_right):
    texts = returning(*before.split()), returning(*after.split())
    assert outcomes(*texts) == {"f": Outcome.PROVED if is_right else Outcome.COUNTEREXAMPLE}
    proof = prove(Question(*(Scope(read(text)) for text in texts), "f", ()), 60, lambda inputs: False)
    assert (proof.obstacle is None) == is_right


def test_a_flag_on_one_op_is_no_licence_for_another():
    product = "%p = arith.mulf %f, %g fastmath<reassoc> : f32;"
    found = verdict(
        product + "%r = arith.addf %f, %g : f32", product + "%r = arith.addf %f, %g fastmath<reassoc> : f32", "f32"
    )
    assert found.outcome is Outcome.UNDECIDED
    assert "adds the flag reassoc" in found.reason


def test_reassoc_does_not_make_one_maximum_the_other():
    text = "%p = arith.mulf %f, %f fastmath<reassoc> : f32; %r = arith.{} %p, %g : f32"
    assert verdict(text.format("maximumf"), text.format("maxnumf"), "f32").outcome is Outcome.COUNTEREXAMPLE


def test_the_step_limit_counts_each_view_that_unknown_code_sees_again():
    text = """func.func private @use(memref<1xi8, strided<[1], offset: ?>>)
    func.func @test(%m: memref<100xi8>) {
      affine.for %i = 0 to 100 {
        %cell = memref.subview %m[%i] [1] [1] : memref<100xi8> to memref<1xi8, strided<[1], offset: ?>>
        func.call @use(%cell) : (memref<1xi8, strided<[1], offset: ?>>) -> ()
      }
      return
    }"""
    (found,) = verify(read(text), read(text), VerifyOptions(solver=False, steps=20_000))
    assert found.outcome is Outcome.UNDECIDED
    assert "step limit" in found.reason


def test_inputs_are_found_where_many_subscripts_must_fit():
    indices, type_ = [f"%i{k}" for k in range(12)], f"memref<{'2x' * 12}i32>"
    parameters = ", ".join(f"{index}: index" for index in indices)
    load = f"%r = memref.load %m[{', '.join(indices)}] : {type_}"
    text = f"func.func @f(%m: {type_}, {parameters}) -> i32 {{\n{load}\nreturn %r : i32 }}"
    assert outcomes(text, text, solver=False) == {"f": Outcome.TESTED}


def test_a_stride_that_wraps_does_not_fit_a_subview():
    view = "memref<4xi32, strided<[?]>>"
    head = "func.func @f(%m: memref<8xi32>, %s: index) -> i32 {\n%c1 = arith.constant 1 : index\n"
    before = f"%v = memref.subview %m[0] [4] [%s] : memref<8xi32> to {view}\n%r = memref.load %v[%c1] : {view}"
    after = "%small = arith.constant 3 : index\n%i = arith.remui %s, %small : index\n"
    after += "%r = memref.load %m[%i] : memref<8xi32>"
    texts = (f"{head}{body}\nreturn %r : i32 }}" for body in (before, after))
    assert outcomes(*texts, solver_seconds=60) == {"f": Outcome.PROVED}
