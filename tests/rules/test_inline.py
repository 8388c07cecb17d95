"""The rule `inline`: its guards, the price of a call, and the removal of what it leaves unused."""

import re

import pytest

import eqopt
from eqopt.pricing import module_cost
from support.explaining import explained
from support.optimizing import census, checked, module, optimized, optimizer

SQUARE = "%y = arith.muli %x, %x : i32\n"
CALL = "%r = func.call @g(%x) : (i32) -> i32\n"
LOOP = f"affine.for %i = 0 to 10 {{ {CALL} vector.print %r : i32 }}\n"


def chain(count):
    return "".join(f"%t{k + 1} = arith.muli %t{k}, %x : i32\n" for k in range(count)).replace("%t0", "%x")


def long(count):
    return chain(count - 1) + f"%y = arith.xori %t{count - 1}, %x : i32\n"


def program(callee=SQUARE, caller=CALL + "vector.print %r : i32\n", head="private @g(%x: i32) -> i32"):
    return f"func.func {head} {{\n{callee}return %y : i32\n}}\nfunc.func @f(%x: i32) {{\n{caller}return\n}}\n"


def calls(count):
    return "".join(f"%r{k + 1} = func.call @g(%r{k}) : (i32) -> i32\n" for k in range(count)).replace("%r0", "%x") + (
        f"vector.print %r{count} : i32\n"
    )


def functions(text):
    return re.findall(r"func\.func (?:\w+ )?@(\w+)", text)


def test_a_small_private_function_goes_and_its_body_meets_the_caller():
    caller = "%c = arith.constant 7 : i32\n%r = func.call @g(%c) : (i32) -> i32\nvector.print %r : i32\n"
    result = checked(program(caller=caller))
    assert functions(result) == ["f"] and "arith.constant 49" in result


def test_a_public_function_stays_and_so_does_one_that_was_never_called():
    result = checked(program(head="@g(%x: i32) -> i32") + "func.func private @idle() { return }")
    assert functions(result) == ["g", "f", "idle"] and not census(result)["func.call"]


@pytest.mark.parametrize(
    "user",
    [
        "func.func @h() -> ((i32) -> i32) { %p = func.constant @g : (i32) -> i32 return %p : (i32) -> i32 }",
        '"my.table"() {entries = [{to = @g}]} : () -> ()',
        '"my.table"() {entry = #my.ref<@"g">} : () -> ()',
        'func.func @h(%x: i32) { "my.loop"() ({ ' + CALL + '"my.end"() : () -> () }) : () -> () return }',
    ],
)
def test_any_other_mention_keeps_the_function(user):
    result = optimized(program() + user)
    assert "g" in functions(result) and not census(result, "f")["func.call"]


def test_an_attribute_that_exports_it_keeps_the_function():
    result = checked(program(head="private @g(%x: i32) -> i32 attributes {llvm.emit_c_interface}"))
    assert "g" in functions(result) and not census(result)["func.call"]


ALLOCA = "%m = memref.alloca() : memref<i32>\nmemref.store %x, %m[] : memref<i32>\n"
ALLOCA += '"my.use"(%m) : (memref<i32>) -> ()\n' + SQUARE
CYCLE = f"cf.br ^again\n^again:\n{CALL}%c = arith.trunci %r : i32 to i1\ncf.cond_br %c, ^again, ^done\n^done:\n"
UNRANKED = "%m = memref.alloc() : memref<i32>\n%u = memref.cast %m : memref<i32> to memref<*xi32>\n"
UNRANKED += '"my.use"(%u) : (memref<*xi32>) -> ()\n' + SQUARE
HEAD = "private @g(%x: i32) -> i32 attributes "
MUTUAL = "func.func @h(%x: i32) -> i32 attributes {no_inline} { " + CALL + "return %r : i32 }"
STOPPED = [
    ("final-body", program(head=HEAD + "{llvm.linkage = #llvm.linkage<linkonce_odr>}")),
    ("one-block", program(SQUARE + '"my.br"()[^on] : () -> ()\n^on:\n')),
    ("not-marked", program(head=HEAD + "{no_inline}")),
    ("not-marked", program().replace("@g(%x) :", "@g(%x) {no_inline} :")),
    ("not-recursive", program(CALL + SQUARE)),
    ("not-recursive", program(CALL.replace("@g", "@h") + SQUARE) + MUTUAL),
    ("stack-stays-out-of-loops", program(ALLOCA, LOOP)),
    ("stack-stays-out-of-loops", program(ALLOCA, CYCLE)),
    ("stack-stays-out-of-loops", program(UNRANKED, LOOP)),
    ("no-llvm-ops", program('%p = "llvm.intr.stacksave"() : () -> !llvm.ptr\n' + SQUARE)),
    ("plain-attributes", program(head=HEAD + "{arm_streaming}")),
    ("plain-arguments", program(head="private @g(%x: i32 {llvm.noundef}) -> i32")),
    ("small", program(long(41), calls(2))),
]


@pytest.mark.parametrize(("guard", "text"), STOPPED, ids=[guard for guard, _ in STOPPED])
def test_guard_keeps_the_call(guard, text):
    report = explained(text, about=["inline"], rules=("inline",))
    assert guard in {remark.guard for remark in report.remarks}
    assert census(str(eqopt.Module(report.results[0])), "f")["func.call"]


@pytest.mark.parametrize(
    "text", [program(ALLOCA), program(SQUARE, LOOP), program(long(40), calls(2)), program(long(99))]
)
def test_the_same_guards_let_these_through(text):
    assert functions(checked(text)) == ["f"]


def test_a_stack_allocation_does_not_reach_a_loop_by_way_of_another_function():
    inner = program(ALLOCA).replace("@f", "private @h")
    text = inner + "func.func @f(%x: i32) { affine.for %i = 0 to 10 { func.call @h(%x) : (i32) -> () } return }"
    assert not census(checked(text), "f")["memref.alloca"]


def test_what_may_trap_or_assumes_stays_under_its_condition():
    text = """func.func private @g(%x: i32, %m: memref<4xi32>, %i: index) {
      %a = memref.assume_alignment %m, 64 : memref<4xi32>
      %q = arith.divui %x, %x : i32
      memref.store %q, %a[%i] : memref<4xi32>
      return
    }
    func.func @f(%x: i32, %m: memref<4xi32>, %n: index) {
      affine.for %i = 0 to %n { func.call @g(%x, %m, %i) : (i32, memref<4xi32>, index) -> () }
      return
    }"""
    result = checked(text, "--rules inline")
    assert result.index("affine.for") < min(result.index("assume_alignment"), result.index("divui"))


def test_an_affine_loop_whose_bound_is_no_symbol_any_more_becomes_scf(llvm):
    text = """func.func private @g(%m: memref<8xindex>, %n: index) {
      affine.for %i = 0 to %n { affine.store %n, %m[%i] : memref<8xindex> }
      return
    }
    func.func @f(%m: memref<8xindex>, %sizes: memref<2xindex>) {
      affine.for %k = 0 to 2 {
        %n = affine.load %sizes[%k] : memref<2xindex>
        func.call @g(%m, %n) : (memref<8xindex>, index) -> ()
      }
      return
    }"""
    result = optimized(text, "--rules inline --force inline")
    assert census(result)["scf.for"] == 1 and not census(result)["func.call"] and llvm.opt(result)


COPY = """func.func private @g(%a: memref<64xi32>, %b: memref<64xi32>) {
  affine.for %i = 0 to 64 { %v = affine.load %a[%i] : memref<64xi32>  affine.store %v, %b[%i] : memref<64xi32> }
  return
}
"""


def test_loops_of_two_callees_fuse():
    call = "call @g({}) : (memref<64xi32>, memref<64xi32>) -> ()\n"
    head = "func.func @f(%a: memref<64xi32>, %b: memref<64xi32>, %c: memref<64xi32>) {\n"
    text = COPY + head + call.format("%a, %b") + call.format("%b, %c") + "return }"
    assert census(checked(text, "--assume-noalias --rules inline,fuse --force fuse"))["loops"] == 1


def test_a_loop_keeps_its_distinct_arguments():
    text = (
        COPY
        + """func.func private @get() -> memref<64xi32>
    func.func @f(%a: memref<64xi32>) {
      %b = call @get() : () -> memref<64xi32>
      call @g(%a, %b) : (memref<64xi32>, memref<64xi32>) -> ()
      return
    }"""
    )
    assert "g" in functions(optimized(text, "--assume-noalias")) and "g" not in functions(optimized(text))


def test_functions_on_tensors_and_with_unknown_ops(llvm):
    text = """func.func private @g(%x: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
      %y = linalg.matmul ins(%x, %x : tensor<4096x4096xf32>, tensor<4096x4096xf32>) outs(%x : tensor<4096x4096xf32>)
        -> tensor<4096x4096xf32>
      %z = "my.map"(%y) ({ "my.use"(%x) : (tensor<4096x4096xf32>) -> () })
        : (tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
      return %z : tensor<4096x4096xf32>
    }
    func.func @f(%a: tensor<4096x4096xf32>) -> tensor<4096x4096xf32> {
      %b = call @g(%a) : (tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
      %c = call @g(%b) : (tensor<4096x4096xf32>) -> tensor<4096x4096xf32>
      return %c : tensor<4096x4096xf32>
    }"""
    result = optimized(text)
    assert functions(result) == ["f"] and census(result)["linalg.matmul"] == 2 and llvm.opt(result)
    assert len(set(re.findall(r'"my.use"\((%\w+)\)', result))) == 2


def test_a_call_costs_its_body_and_more():
    short, longer = (module_cost(module(program(long(n))), optimizer("")) for n in (2, 12))
    assert longer - short == pytest.approx(2 * 10 * 3, rel=0.01)  # ten products, in @g and at its call
    (remark,) = explained(program(long(12)), about=["inline"]).remarks
    assert remark.status == "chosen" and 10 < remark.other_cost - remark.cost < 12


def test_a_constant_bound_counts_in_the_price_of_the_call_too():
    text = """func.func @g(%n: index) { affine.for %i = 0 to %n { vector.print %i : index } return }
    func.func @f() { %n = arith.constant 1000000000000 : index  call @g(%n) : (index) -> ()  return }"""
    assert not census(optimized(text))["func.call"]


@pytest.mark.parametrize(
    ("visibility", "ops", "uses", "inlined"),
    [
        ("private", 30, 1, True),
        ("", 30, 1, False),
        ("private", 2, 2, True),
        ("private", 5, 2, False),
        ("", 2, 2, False),
    ],
)
def test_under_size_a_call_goes_only_if_the_module_shrinks(visibility, ops, uses, inlined):
    text = program(long(ops), calls(uses), f"{visibility} @g(%x: i32) -> i32")
    result = checked(text, "--cost size --rules inline")
    assert functions(result) == (["f"] if inlined else ["g", "f"])
    assert census(result)["ops"] < census(text)["ops"] if inlined else census(result) == census(text)
    report = explained(text, cost="size", rules=("inline",))
    assert report.initial_cost == ops + uses + 3 and report.rounds[-1].cost <= report.initial_cost


def test_under_size_a_call_that_stays_takes_the_gain_away():
    text = program(long(2), calls(2)).replace("@g(%x) :", "@g(%x) {no_inline} :")
    assert census(optimized(text, "--cost size --rules inline"))["func.call"] == 2


def ladder(depth, fan):
    def level(k):
        body = "".join(f"%r{j + 1} = call @g{k + 1}(%r{j}) : (i32) -> i32\n" for j in range(fan))
        return f"func.func {'private' * bool(k)} @g{k}(%r0: i32) -> i32 {{ {body} return %r{fan} : i32 }}\n"

    return (
        "".join(map(level, range(depth)))
        + f"func.func private @g{depth}(%x: i32) -> i32 {{ {SQUARE} return %y : i32 }}"
    )


def test_a_long_chain_of_calls_collapses():
    assert functions(optimized(ladder(60, 1))) == ["g0"]


@pytest.mark.parametrize("flags", ["", "--cost size"])
def test_calls_that_double_at_each_level_do_not_blow_up(flags):
    assert census(optimized(ladder(60, 2), flags))["ops"] < 400


def test_without_the_rule_nothing_is_removed():
    dead = f"%no = arith.constant false\nscf.if %no {{ {CALL} vector.print %r : i32 }}\n"
    assert functions(optimized(program(caller=dead), "--disable inline")) == ["g", "f"]
