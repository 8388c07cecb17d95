"""Keywords in patterns and results, and declared ops that have attributes."""

from pathlib import Path

import pytest

from eqopt.cli import main
from eqopt.frontend.errors import InputError, Source
from eqopt.frontend.text.printer import print_module
from eqopt.options import Options
from eqopt.pipeline import Optimizer
from support.optimizing import module

EXAMPLES = Path(__file__).parents[2] / "examples"
SLICE = """func.func @f(%t: tensor<8x?xi8>, %i: index) -> tensor<?xi8> {
  %s = tensor.extract_slice %t[2, %i] [1, %i] [1, 3] : tensor<8x?xi8> to tensor<?xi8>
  return %s : tensor<?xi8>
}"""
TURN = "op my.turn(x: tensor, by: size): tensor { }\n"


def forced(rules, program):
    options = Options(rule_files=(Source("my.rules", rules),), rules=(), force=("user",), max_rounds=1)
    return print_module(Optimizer(options).run(module(program)).module)


def turned(attributes):
    return f"""func.func @f(%x: tensor<4xi8>) -> tensor<4xi8> {{
      %a = "my.turn"(%x) {attributes} : (tensor<4xi8>) -> tensor<4xi8>
      %b = "my.turn"(%a) <{{by = 2}}> : (tensor<4xi8>) -> tensor<4xi8>
      return %b : tensor<4xi8>
    }}"""


def test_static_and_dynamic_sizes_are_one_list_and_the_result_is_cast():
    rule = """rule r { match old @ tensor.extract_slice(t, offsets = o, strides = s, dropped = d)
      limit once: in_input(old)
      refine tensor.extract_slice(t, offsets = [o[0] + 1, o[1] * 2], sizes = [1, 5], strides = s, dropped = d) }"""
    result = forced(rule, SLICE)
    assert "%t[3, %0] [1, 5] [1, 3] : tensor<8x?xi8> to tensor<5xi8>" in result
    assert "tensor<5xi8> to tensor<?xi8>" in result


@pytest.mark.parametrize(
    ("keywords", "fires"),
    [
        ("strides = [1, 3]", True),
        ("strides = [1, 1]", False),
        ("dropped = [0]", True),
        ('element = "i8"', True),
        ('element = "f32"', False),
        ("offsets = o, sizes = o", False),
    ],
)
def test_a_keyword_in_a_pattern_is_compared(keywords, fires):
    rule = f"rule r {{ match tensor.extract_slice(t, {keywords}, shape = n) refine blank(n, t) }}"
    assert ("tensor.empty" in forced(rule, SLICE)) == fires


def test_an_op_that_would_be_invalid_is_not_made():
    rule = "rule r { match tensor.extract_slice(t) refine tensor.collapse_shape(t, groups = [[0, 5]]) }"
    assert "collapse_shape" not in forced(rule, SLICE)


@pytest.mark.parametrize(
    ("attributes", "fires"),
    [("<{by = -5}>", True), ("{by = -5 : i32}", True), ("", False), ("{by = -5, more}", False), ('{by = "-5"}', False)],
)
def test_a_declared_op_matches_with_just_its_attributes(attributes, fires):
    rule = TURN + "rule r { match my.turn(my.turn(x, by = a), by = b) refine my.turn(x, by = a + b) }"
    assert ('"my.turn"(%x) <{by = -3 : i64}>' in forced(rule, turned(attributes))) == fires


def test_a_declared_op_takes_any_number_of_operands():
    rules = """op my.mix(a: int, b: int, c: int, d: int): int { }
      op my.zero(): i8 { }
      rule r { match my.mix(a, a, b, b) refine my.zero() }"""
    program = (
        'func.func @f(%x: i8, %y: i8) -> i8 { %r = "my.mix"(%x, %x, %y, %y) : (i8, i8, i8, i8) -> i8 return %r : i8 }'
    )
    assert '"my.zero"() : () -> i8' in forced(rules, program)
    assert "my.zero" not in forced(rules, program.replace("%x, %x, %y", "%x, %y, %y"))


def test_a_case_binds_a_type():
    rule = """rule r { with T, N = i8, 7 | i16, 15
      match arith.negf(arith.sitofp(x : T)) refine arith.negf(arith.sitofp(x + N)) }"""
    program = (
        "func.func @f(%x: {0}) -> f32 {{ %f = arith.sitofp %x : {0} to f32 %r = arith.negf %f : f32 return %r : f32 }}"
    )
    assert "constant 15 : i16" in forced(rule, program.format("i16"))
    assert "constant" not in forced(rule, program.format("i32"))


def test_an_older_file_may_declare_an_op_that_is_now_built_in():
    rules = "op vector.broadcast(a: int): int { }\nrule r { match vector.broadcast(x) refine x }"
    program = """func.func @f(%v: vector<2xi8>) -> vector<2xi8> {
      %r = "vector.broadcast"(%v) : (vector<2xi8>) -> vector<2xi8> return %r : vector<2xi8> }"""
    assert "return %v" in forced(rules, program)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("rule r { match tensor.concat(x, dim = d) refine x }", "1:33: error: `tensor.concat` takes each of"),
        ("rule r { match tensor.concat(x, axis = a, axis = b) refine x }", "at most once"),
        ("rule r { match tensor.concat(x) refine tensor.concat(x) }", "needs `axis = ...`"),
        ("rule r { match tensor.concat(x, axis = a + 1) refine x }", "test more with a guard"),
        ("rule r { match tensor.pad(x, y) refine x }", "takes the operands (tensor)"),
        ("rule r { match arith.addi(x, y, by = z) refine x }", "keywords belong to"),
        ("rule r { match tensor.concat(x) where g: is_pow2(x, y = 1) refine x }", "keywords belong to"),
        ("rule r { match tensor.concat(a..., b..., c...) refine a[0] }", "twice at most"),
        ("rule r { match tensor.concat(x) refine linalg.add(x, x, x, body = x) }", "cannot be given"),
        ("op my.f(x: tensr, by: size): tensor { }", "did you mean `tensor`?"),
        ("op my.f(x: tensor*, y: tensor*): tensor { }", "one operand"),
        ("op my.f(x: tensor, shape: sizes): tensor { }", "that of the result"),
        ("op my.f(x: tensor): tensor { means y }", "`y` is not bound"),
        ("op my.f(x: tensor): tensor { cost x }", "is needed"),
        ("rule r { with T = 3 match arith.negf(x : T) refine x }", "where a type is needed"),
    ],
)
def test_a_mistake_is_located(rules, message):
    with pytest.raises(InputError, match=r"^my\.rules:\d+:\d+") as raised:
        forced(rules, SLICE)
    assert message in str(raised.value)


def test_the_stablehlo_example_is_optimized_and_verified(capfd):
    assert main(["opt", "--rule-file", f"{EXAMPLES}/stablehlo.rules", "--verify", f"{EXAMPLES}/stablehlo.mlir"]) == 0
    out, err = capfd.readouterr()
    assert '"stablehlo.subtract"(%a, %b)' in out and "transpose" not in out
    assert '"stablehlo.dot"(%b, %c)' in out
    assert "undecided" not in err


def test_the_ops_with_keywords_are_listed(capfd):
    assert main(["rules", "--ops", "--rule-file", f"{EXAMPLES}/stablehlo.rules"]) == 0
    out = capfd.readouterr().out
    assert "tensor.concat(tensor*, axis = axis, [shape = sizes], [element = type])" in out
    assert "stablehlo.transpose(tensor, permutation = permutation," in out
