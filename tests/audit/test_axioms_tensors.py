"""Holds the axioms on tensors against the interpreter. Each probe is a rule that is right just if its axiom is."""

from random import Random

import pytest

import eqopt
from eqopt.audit.semantics.interpreter import Ending, Inputs, Interpreter
from support.optimizing import counterexamples, module

PROGRAMS = 25
ROW, OPEN = "tensor<3xi8>", "tensor<?xi8>"
GENERIC = "op @ linalg.generic(x, y, out)"
REBUILT = "linalg.generic(x, %s, out, maps = op.maps, iterators = op.iterators, body = %s)"


def elementwise(random):
    names, lines = ["%a", "%b"], []
    for k in range(random.choice([1, 1, 2])):
        op, flags = random.choice(["subi", "addi", "addi"]), random.choice(["", "overflow<nsw>"])
        lines.append(f"%v{k} = arith.{op} {random.choice(names)}, {random.choice(names)} {flags} : i8")
        names.append(f"%v{k}")
    maps = ", ".join(["affine_map<(i) -> (i)>"] * 3)
    return f"""func.func @f(%x: {ROW}, %y: {ROW}, %out: {ROW}) -> {ROW} {{
      %r = linalg.generic {{indexing_maps = [{maps}], iterator_types = ["parallel"]}}
          ins(%x, %y : {ROW}, {ROW}) outs(%out : {ROW}) {{
        ^bb0(%a: i8, %b: i8, %c: i8): {" ".join(lines)} linalg.yield {names[-1]} : i8
      }} -> {ROW}
      return %r : {ROW}
    }}"""


def element(random):
    made = random.choice([
        f"tensor.splat %v : {ROW}", f"linalg.fill ins(%v : i8) outs(%t : {ROW}) -> {ROW}",
        f"arith.constant dense<4> : {ROW}", f"arith.constant dense<[4, 4, 5]> : {ROW}",
        f"tensor.insert %v into %t[%i] : {ROW}",
    ])  # fmt: skip
    return f"""func.func @f(%v: i8, %t: {ROW}) -> i8 {{
      %i = arith.constant {random.randrange(3)} : index
      %j = arith.constant {random.randrange(3)} : index
      %u = {made}
      %r = tensor.extract %u[%j] : {ROW}
      return %r : i8
    }}"""


def sizes(random):
    first, second = (random.choice(["%n", "%m", "%k", "%zero", "%less", "%least"]) for _ in range(2))
    return f"""func.func @f(%t: {OPEN}, %v: i8) -> i1 {{
      %zero = arith.constant 0 : index
      %least = arith.constant {-(2**63)} : index
      %n = tensor.dim %t, %zero : {OPEN}
      %u = linalg.fill ins(%v : i8) outs(%t : {OPEN}) -> {OPEN}
      %m = tensor.dim %u, %zero : {OPEN}
      %k = affine.apply affine_map<()[n] -> (n + 2)>()[%n]
      %less = affine.apply affine_map<()[n] -> (n - 1)>()[%m]
      %r = arith.cmpi sle, {first}, {second} : index
      return %r : i1
    }}"""


PROBES = {
    "at_most": (sizes, "arith.cmpi<sle>(a, b) where holds: at_most(a, b) refine true"),
    "uniform": (element, "tensor.extract(t, _) where holds: uniform(t) != [] refine uniform(t)[0]"),
    "depends_on": (
        elementwise,
        f"""{GENERIC} limit once: x != y where holds: not depends_on(op.formula, elements(op.operands)[1])
            refine {REBUILT % ("x", "op.formula")}""",
    ),
    "is_like": (
        elementwise,
        f"""{GENERIC} let e = elements(op.operands) let model = arith.addi(e[1], e[0])
            where holds: is_like(op.formula, model) refine {REBUILT % ("y", "model")}""",
    ),
}


@pytest.mark.parametrize("axiom", PROBES)
def test_a_rule_that_rests_on_the_axiom_alone_is_right(axiom):
    program, rule = PROBES[axiom]
    rules = eqopt.Source("probe.rules", f"rule probe {{ match {rule} }}")
    options, fired = eqopt.Options(rule_files=(rules,), rules=(), force=("probe",), max_rounds=1), 0
    for seed in range(PROGRAMS):
        result = eqopt.optimize(text := program(Random(seed)), options)
        fired += bool(result.applied)
        assert not counterexamples(text, str(result.module), tests=12), text
    assert 0 < fired < PROGRAMS


@pytest.mark.parametrize("axiom", ["true-types"])
@pytest.mark.parametrize("size", [2, 3, 4])
def test_no_tensor_has_other_sizes_than_its_type(axiom, size):
    text = f"""func.func @f() -> {ROW} {{
      %n = arith.constant {size} : index
      %t = tensor.empty(%n) : {OPEN}
      %r = tensor.cast %t : {OPEN} to {ROW}
      return %r : {ROW}
    }}"""
    assert (Interpreter(module(text)).run("f", Inputs()).ending is Ending.RETURNS) == (size == 3)


@pytest.mark.parametrize("axiom", ["reals"])
@pytest.mark.parametrize("seed", range(3))
def test_floats_that_need_no_rounding_may_be_regrouped(axiom, seed):
    random = Random(seed)

    def matrix(name, rows, columns):
        numbers = [[float(random.randint(1, 9)) for _ in range(columns)] for _ in range(rows)]
        return f"%{name} = arith.constant dense<{numbers}> : tensor<{rows}x{columns}xf32>"

    def product(name, left, right, rows, inner, columns):
        out = f"tensor<{rows}x{columns}xf32>"
        return f"""%{name}0 = arith.constant dense<0.0> : {out}
          %{name} = linalg.matmul ins(%{left}, %{right} : tensor<{rows}x{inner}xf32>, tensor<{inner}x{columns}xf32>)
                                  outs(%{name}0 : {out}) -> {out}"""

    given = "\n".join([matrix("a", 2, 3), matrix("b", 3, 4), matrix("c", 4, 2)])
    groupings = [
        (product("p", "a", "b", 2, 3, 4), product("r", "p", "c", 2, 4, 2)),
        (product("p", "b", "c", 3, 4, 2), product("r", "a", "p", 2, 3, 2)),
    ]
    texts = [
        f"func.func @f() -> tensor<2x2xf32> {{ {given}\n{first}\n{second}\nreturn %r : tensor<2x2xf32> }}"
        for first, second in groupings
    ]
    assert not counterexamples(*texts)
