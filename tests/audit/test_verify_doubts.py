"""What is not modelled, or hardly tested, is undecided, and the verdict names it."""

from pathlib import Path

import pytest

from eqopt.audit.verify import Outcome, VerifyOptions, verify
from support.pairs import outcomes, read, verdict

PAIRS = Path(__file__).with_name("pairs")
UNDECIDED = {
    "assume-alignment-added": "alignment of 4096",
    "dense-resource-changed": "blob",
    "load-alignment-added": "alignment of 64",
    "private-global-store-dropped": "@count",
    "public-made-private": "less visible",
    "range-added": "llvm.range",
}


def doubts(before, after, **options):
    verdicts = verify(read(before), read(after), VerifyOptions(**options))
    assert not any(each.counterexample for each in verdicts)
    return "\n".join(each.reason for each in verdicts if each.outcome is Outcome.UNDECIDED)


@pytest.mark.parametrize("name", sorted(path.name.partition(".")[0] for path in PAIRS.glob("*.wrong.mlir")))
def test_a_wrong_pair_does_not_pass(name):
    before, after = ((PAIRS / f"{name}{suffix}.mlir").read_text() for suffix in ("", ".wrong"))
    if name in UNDECIDED:
        assert UNDECIDED[name] in doubts(before, after)
    else:
        assert outcomes(before, after) == {"test": Outcome.COUNTEREXAMPLE}
    assert not doubts(before, before)


TEXT = """module {module} {{
  memref.global @g : memref<i32> = dense<1> {table}
  func.func private @use(i32 {parameter}) {declaration}
  func.func {visibility} @f(%m: memref<i32> {argument}) -> (i32 {result}) {function} {{
    %v = memref.load %m[] {load} : memref<i32>
    %g = memref.get_global @g : memref<i32>
    func.call @use(%v) {call} : (i32) -> ()
    return %v : i32
  }}
}}"""
PLACES = ("module", "table", "parameter", "declaration", "visibility", "argument", "result", "function", "load", "call")


def marked(**marks):
    return TEXT.format_map(dict.fromkeys(PLACES, "") | marks)


@pytest.mark.parametrize("function", [None, "f"])
@pytest.mark.parametrize(
    ("place", "text", "name", "may_be_dropped"),
    [
        ("module", "attributes {my.mode = 1}", "my.mode", False),
        ("table", '{my.section = "rom"}', "my.section", False),
        ("parameter", "{llvm.signext}", "llvm.signext", False),
        ("declaration", "attributes {llvm.readnone}", "llvm.readnone", False),
        ("function", "attributes {llvm.emit_c_interface}", "llvm.emit_c_interface", False),
        ("visibility", "nested", "less visible", True),
        ("argument", "{llvm.align = 16}", "llvm.align", True),
        ("result", "{llvm.noundef}", "llvm.noundef", True),
        ("load", "{my.invariant}", "my.invariant", True),
        ("call", "{arg_attrs = [{llvm.noundef}]}", "llvm.noundef", True),
    ],
)
def test_an_attribute_that_is_not_modelled_may_not_differ(place, text, name, may_be_dropped, function):
    plain, other = marked(), marked(**{place: text})
    options = {"function": function, "solver": False, "tests": 10}
    assert name in doubts(plain, other, **options)
    assert bool(doubts(other, plain, **options)) != may_be_dropped
    assert not doubts(other, other, **options)


def test_a_hint_may_differ():
    assert not doubts(marked(), marked(load="{nontemporal = true}", function="attributes {no_inline}"))


def test_a_global_keeps_its_alignment():
    assert "alignment" in doubts(marked(table="{alignment = 64}"), marked())
    assert not doubts(marked(), marked(table="{alignment = 64}"))


def aligned(buffer, index, alignment):
    return f"%v{index} = memref.load {buffer}[%c{index}] {{alignment = {alignment}}} @M;"


ON_STACK = "%t = memref.alloca() {} @M; %v = memref.load %t[%c0] {{alignment = 64}} @M"


@pytest.mark.parametrize("solver", [False, True])
@pytest.mark.parametrize(
    ("before", "after", "is_right"),
    [
        (aligned("%a", 0, 16), aligned("%a", 0, 8), True),
        ("", aligned("%a", 1, 4), True),
        ("%t = memref.assume_alignment %a, 16 @M", aligned("%a", 0, 16), True),
        ("", "%t = memref.alloca() {alignment = 16} @M;" + aligned("%t", 0, 16), True),
        (aligned("%a", 0, 8), aligned("%a", 0, 16), False),
        (aligned("%a", 0, 8), aligned("%a", 1, 8), False),
        (aligned("%a", 0, 8), aligned("%b", 0, 8), False),
        ("", "%v = affine.load %a[0] {alignment = 8} @M", False),
        ("", "%v = vector.load %a[%c0] {alignment = 8} @M, vector<2xi32>", False),
        (ON_STACK.format("{alignment = 64}"), ON_STACK.format(""), False),
    ],
)
def test_after_assumes_only_the_alignment_that_before_does(before, after, is_right, solver):
    found = verdict(before, after, solver=solver)
    assert found.outcome is ((Outcome.PROVED if solver else Outcome.TESTED) if is_right else Outcome.UNDECIDED)


RARELY = "%k = arith.constant 1522756 : i32; %s = arith.muli %x, %x : i32; %p = arith.cmpi eq, %s, %k : i32;"
RARELY += "scf.if %p {{ {} }}"


@pytest.mark.parametrize(
    ("before", "after", "name"),
    [
        ("", '"my.op"() : () -> ()', "my.op"),
        ('"my.op"() {k = 1} : () -> ()', '"my.op"() {k = 2} : () -> ()', "my.op"),
        ('"gpu.barrier"() : () -> ()', "", "gpu.barrier"),
        ('"my.region"() ({ "my.end"() : () -> () }) : () -> ()', "", "my.region"),
    ],
)
def test_an_unknown_op_may_not_differ_where_no_test_comes(before, after, name):
    found = verdict(RARELY.format(before), RARELY.format(after), solver=False)
    assert found.outcome is Outcome.UNDECIDED
    assert name in found.reason


def test_a_change_behind_an_op_that_cannot_be_run_is_undecided():
    text = '%p = arith.cmpi slt, %x, %y : i32; scf.if %p {{ "my.region"() ({{ "my.end"() : () -> () }}) : () -> (); '
    before, after = (f"{text}affine.store {value}, %a[0] @M }}}}".format() for value in ("%x", "%y"))
    assert verdict(before, after).outcome is Outcome.UNDECIDED
    assert verdict(before, before).outcome is Outcome.TESTED


def test_a_difference_that_only_the_solver_sees_is_undecided():
    ask = "%v = func.call @ask() : () -> i32; %k = arith.constant 77777 : i32; %r = arith.cmpi eq, %v, %k : i32"
    found = verdict(ask, ask.replace("77777", "88888"), "i1", "func.func private @ask() -> i32")
    assert found.outcome is Outcome.UNDECIDED
    assert "does not confirm" in found.reason


def test_a_changed_cell_that_no_test_reads_is_undecided():
    text = """memref.global "private" constant @t : memref<3000xi16> = dense<{}>
    func.func @f(%i: index) -> i16 {{
      %t = memref.get_global @t : memref<3000xi16>
      %v = memref.load %t[%i] : memref<3000xi16>
      return %v : i16
    }}"""
    before = text.format(list(range(3000)))
    assert "@t holds other data" in doubts(before, before.replace("2345", "0"))


def test_after_may_not_keep_state_of_its_own():
    text = "{}\nfunc.func @f() {{ %t = memref.{} : memref<i32>\nreturn }}"
    after = text.format('memref.global "private" @t : memref<i32> = dense<0>', "get_global @t")
    assert "@t" in doubts(text.format("", "alloca()"), after)


@pytest.mark.parametrize("nested", ["{}", "module @inner {{ {} }}"])
def test_a_narrow_index_is_undecided_where_it_is_used(nested):
    def module(type_):
        function = nested.format(f"func.func @f(%x: {type_}) -> {type_} {{ return %x : {type_} }}")
        return f"module attributes {{dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>}} {{ {function} }}"

    assert "index 32 bits" in doubts(module("index"), module("index"))
    assert not doubts(module("i32"), module("i32"))


@pytest.mark.parametrize(("linkage", "outcome"), [("weak", Outcome.COUNTEREXAMPLE), ("internal", Outcome.PROVED)])
def test_a_body_that_the_linker_may_replace_says_nothing(linkage, outcome):
    callee = f"func.func @hook() attributes {{llvm.linkage = #llvm.linkage<{linkage}>}} {{ return }}"
    assert verdict("func.call @hook() : () -> ()", "", None, callee).outcome is outcome


def test_too_few_inputs_are_undecided_unless_there_are_no_more():
    assert "only 2 inputs counted" in verdict("", "", solver=False, tests=2).reason
    text = "func.func @f({}) {{ {}\nreturn }}"
    only_zero = text.format("%i: index", "%m = memref.alloca() : memref<1xi8>\nmemref.load %m[%i] : memref<1xi8>")
    assert "only 1 input counted" in doubts(only_zero, only_zero, solver=False)
    for few in (text.format("", 'vector.print str "a"'), text.format("%a: i1, %b: i1", "")):
        assert outcomes(few, few, solver=False) == {"f": Outcome.TESTED}
