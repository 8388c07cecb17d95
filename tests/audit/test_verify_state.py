"""State that outlives a call, races, and inputs on which only AFTER is undefined."""

import pytest

from eqopt.audit.semantics.scope import Scope
from eqopt.audit.semantics.smt.prover import Question, prove
from eqopt.audit.verify import Outcome
from support.pairs import outcomes, program, verdict

PASSING = (Outcome.PROVED, Outcome.BOUNDED, Outcome.TESTED)
NEW = "%t = memref.alloc() @M; affine.store %y, %t[0] @M; affine.store %y, %t[1] @M;"
TOUCH = "func.call @touch(%t) : (memref<2xi32>) -> ();"
SET = "affine.store %x, %t[0] @M;"
FREE = "memref.dealloc %t @M;"
PART = "memref<1xi32, strided<[1], offset: 1>>"
SECOND = f"%r = memref.subview %t[1] [1] [1] @M to {PART};"
DECLARED = f"func.func private @get() -> memref<2xi32>\nfunc.func private @part({PART})"
GET = "%t = func.call @get() : () -> memref<2xi32>;"
GIVE_PART = f"func.call @part(%r) : ({PART}) -> ();"
WRITE_BACK = "%v = affine.load %a[0] @M; affine.store %v, %a[0] @M;"
RETURN_NEW = "%r = memref.alloc() {{alignment = {}}} @M"

WRONG = {
    "store after a call": (NEW + TOUCH + SET, NEW + TOUCH, None),
    "free after a call": (NEW + TOUCH, NEW + TOUCH + FREE, None),
    "heap to stack": (NEW + TOUCH, NEW.replace("alloc(", "alloca(") + TOUCH, None),
    "beside a returned view": (NEW + SET + SECOND, NEW + SECOND, PART),
    "beside a view in a call": (NEW + SET + SECOND + GIVE_PART + FREE, NEW + SECOND + GIVE_PART + FREE, None),
    "less aligned result": (RETURN_NEW.format(64), RETURN_NEW.format(16), "memref<2xi32>"),
    "write to an argument": ("", WRITE_BACK, None),
    "copy onto itself": ("", "memref.copy %a, %a @M to memref<2xi32>", None),
    "atomic on an argument": ("", '%v = memref.atomic_rmw addi %one, %a[%c0] : (i32, memref<2xi32>) -> i32;'
        "affine.store %v, %a[0] @M", None),
    "store to unknown memory": (GET + SET, GET, None),
    "write to unknown memory": (GET, GET + WRITE_BACK.replace("%a", "%t"), None),
    "unknown memory twice": (
        GET + GET.replace("%t", "%u") + SET + "affine.store %y, %u[0] @M",
        GET + GET.replace("%t", "%u") + "affine.store %y, %u[0] @M;" + SET,
        None,
    ),
    "subview past its source": (
        "%r = affine.load %a[0] @M",
        "%s = memref.subview %a[0] [%n] [1] @M to memref<?xi32, strided<[1]>>;"
        "%w = memref.reinterpret_cast %s to offset: [0], sizes: [2], strides: [1]"
        " : memref<?xi32, strided<[1]>> to memref<2xi32>; %r = affine.load %w[0] @M",
        "i32",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", WRONG)
def test_tests_refute_it_and_the_solver_does_not_prove_it(name):
    before, after, result = WRONG[name]
    assert verdict(before, after, result, DECLARED, solver=False).outcome is Outcome.COUNTEREXAMPLE
    scopes = [Scope(program(body, result, DECLARED)) for body in (before, after)]
    assert prove(Question(*scopes, "test", ()), 60, lambda inputs: False).obstacle
    assert verdict(before, before, result, DECLARED).outcome in PASSING


MISFIT = "%d = memref.cast %a @M to memref<?xi32>; %w = memref.cast %d : memref<?xi32> to memref<3xi32>;"
RIGHT = {
    "store before a free": (NEW + TOUCH + SET + FREE, NEW + TOUCH + FREE, None),
    "leak": (NEW + TOUCH + FREE, NEW + TOUCH, None),
    "more aligned result": (RETURN_NEW.format(16), RETURN_NEW.format(64), "memref<2xi32>"),
    "write dropped": (WRITE_BACK, "", None),
    "speculated view": ("", MISFIT, None),
    "less poison in a print": (
        "%s = arith.addi %x, %y overflow<nsw> : i32; vector.print %s : i32",
        "%s = arith.addi %x, %y : i32; vector.print %s : i32",
        None,
    ),
}


@pytest.mark.parametrize("name", RIGHT)
def test_it_passes(name):
    assert verdict(*RIGHT[name]).outcome in PASSING


def loops(body, kind):
    bounds = "%i = 0 to 2" if kind == "for" else "(%i) = (0) to (2)"
    return f"affine.{kind} {bounds} {{ {body} }};"


ATOMIC = "%v = memref.atomic_rmw addi %x, %a[%c0] : (i32, memref<2xi32>) -> i32;"


@pytest.mark.parametrize(
    ("body", "races"),
    [
        ("affine.store %x, %a[0] @M", True),
        ("%v = affine.load %a[0] @M; affine.store %v, %a[%i] @M", True),
        ("memref.copy %b, %a @M to memref<2xi32>", True),
        ("%v = arith.constant dense<1> : vector<2xi32>; vector.store %v, %a[%c0] @M, vector<2xi32>", True),
        (ATOMIC + "%w = affine.load %a[0] @M", True),
        (ATOMIC, False),
        ("%v = affine.load %b[0] @M; affine.store %v, %a[%i] @M", False),
        ("%t = memref.alloca() @M;" + SET, False),
    ],
)
def test_a_new_race_is_a_difference_even_if_each_order_gives_the_same(body, races):
    found = verdict(loops(body, "for"), loops(body, "parallel"), assume_noalias=True)
    assert found.counterexample.difference.kind == "race" if races else found.outcome in PASSING
    assert verdict(loops(body, "parallel"), loops(body, "parallel")).outcome in PASSING


def test_threads_that_may_wait_for_each_other_are_not_judged_in_order():
    start = 'affine.store %x, %t[0] @M; "my.barrier"() : () -> ();'
    bodies = (start + "%v = affine.load %t[0] @M; affine.store %v, %a[%i] @M", start + "affine.store %x, %a[%i] @M")
    found = verdict(*(NEW + loops(body, "parallel") for body in bodies))
    assert found.outcome is Outcome.UNDECIDED
    assert "synchronize" in found.reason
    moved = "%k = arith.addi %x, %y : i32;"
    body = bodies[0].replace("%x", "%k")
    assert verdict(NEW + loops(moved + body, "parallel"), NEW + moved + loops(body, "parallel")).outcome in PASSING


GENERIC = "%v = memref.generic_atomic_rmw %a[%c0] @M { ^bb0(%o: i32): memref.atomic_yield %x : i32 };"
PUT, GET = "affine.store %y, %b[0] @M;", "%r = affine.load %b[1] @M;"


@pytest.mark.parametrize("solver", [False, True])
@pytest.mark.parametrize("atomic", [ATOMIC, GENERIC])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PUT + "ATOMIC" + GET, "ATOMIC" + PUT + GET),
        ("ATOMIC" + PUT + GET, PUT + "ATOMIC" + GET),
        (PUT + "ATOMIC" + GET, PUT + GET + "ATOMIC"),
        (PUT + GET + "ATOMIC", PUT + "ATOMIC" + GET),
        (PUT + "ATOMIC" + PUT + GET, PUT + "ATOMIC" + GET),
    ],
)
def test_an_access_may_not_cross_an_atomic_op(before, after, atomic, solver):
    before, after = (body.replace("ATOMIC", atomic) for body in (before, after))
    found = verdict(before, after, "i32", assume_noalias=True, solver=solver)
    assert found.outcome is Outcome.UNDECIDED
    assert "another thread" in found.reason and "atomic_rmw" in found.reason


def test_the_solver_sees_an_atomic_op_that_no_test_reaches():
    rare = "%k = arith.constant 91237 : i32; %z = arith.xori %x, %k : i32; %t = arith.cmpi eq, %z, %one : i32;"
    before, after = (
        f"{rare} %p = arith.cmpi eq, %y, %k : i32; scf.if %p {{ scf.if %t {{ {body} }} }}"
        for body in (PUT + ATOMIC, ATOMIC + PUT)
    )
    assert verdict(before, after, assume_noalias=True, solver=False).outcome is Outcome.TESTED
    found = verdict(before, after, assume_noalias=True)
    assert found.outcome is Outcome.UNDECIDED
    assert "atomic_rmw" in found.reason


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (PUT + PUT + ATOMIC, PUT + ATOMIC),
        (NEW + "affine.store %y, %t[0] @M;" + ATOMIC, NEW + ATOMIC + "affine.store %y, %t[0] @M;"),
        (NEW + PUT + ATOMIC.replace("%a", "%t"), NEW + ATOMIC.replace("%a", "%t") + PUT),
    ],
)
def test_an_atomic_op_orders_only_what_other_threads_can_see(before, after):
    assert verdict(before, after, assume_noalias=True).outcome is Outcome.PROVED


def test_threads_may_share_a_buffer_in_a_memory_space():
    new, put = "%t = memref.alloc() : memref<2xi32, 3>;", "affine.store %y, %t[0] : memref<2xi32, 3>;"
    assert "memory space" in verdict(new + put + ATOMIC, new + ATOMIC + put).reason


def test_a_copy_that_overlaps_only_in_after_is_not_dropped():
    before = (
        "%u = affine.load %a[0] @M; %v = affine.load %a[1] @M; affine.store %u, %b[0] @M; affine.store %v, %b[1] @M"
    )
    after = "memref.copy %a, %b @M to memref<2xi32>"
    assert "overlap" in verdict(before, after).reason
    assert verdict(before, after).outcome is Outcome.UNDECIDED
    assert verdict(before, after, assume_noalias=True).outcome is Outcome.PROVED


@pytest.mark.parametrize(
    "endless",
    [
        "func.call @f(%c) : (i1) -> ()",
        "%a = arith.constant 0 : i8\n%b = arith.constant 127 : i8\n%s = arith.constant 2 : i8\n"
        "scf.for %i = %a to %b step %s : i8 { }",
    ],
)
def test_an_input_on_which_only_after_may_not_end_is_not_dropped(endless):
    text = "func.func @f(%c: i1) {{ scf.if %c {{ {} }}\nreturn }}"
    assert outcomes(text.format(""), text.format(endless), solver=False) == {"f": Outcome.UNDECIDED}


def test_a_global_may_have_left_its_initial_value():
    text = """memref.global "private" @g : memref<i32> = dense<0>
    func.func @f() {{
      %one = arith.constant 1 : i32
      %g = memref.get_global @g : memref<i32>
      %old = memref.load %g[] : memref<i32>
      %new = arith.addi %old, %one : i32
      memref.store {}, %g[] : memref<i32>
      return
    }}"""
    assert outcomes(text.format("%new"), text.format("%one"), solver=False) == {"f": Outcome.UNDECIDED}
    assert outcomes(text.format("%new"), text.format("%new"), solver=False) == {"f": Outcome.TESTED}
