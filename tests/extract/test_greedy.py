import eqopt
from support.optimizing import census

FACTOR = "rule factor { match arith.addi(arith.muli(a, x), arith.muli(a, y)) rewrite arith.muli(a, arith.addi(x, y)) }"
EXPAND = "rule expand { match arith.muli(a, arith.addi(x, y)) rewrite arith.addi(arith.muli(a, x), arith.muli(a, y)) }"
REGROUP = "rule regroup { match arith.xori(arith.xori(x, y), z) rewrite arith.xori(x, arith.xori(y, z)) }"


def run(text, rule, cost="size"):
    options = eqopt.Options(rules=("user",), rule_files=(eqopt.Source("mine.rules", rule),), cost=cost)
    return str(eqopt.optimize(text, options).module)


def products(total, returned):
    types = ", ".join(["i32"] * len(returned.split(",")))
    return f"""func.func @f(%a: i32, %x: i32, %y: i32) -> ({types}) {{
      %p = arith.muli %a, %x : i32
      %q = arith.muli %a, %y : i32
      %t = arith.addi %x, %y : i32
      %s = {total} : i32
      return {returned} : {types}
    }}"""


def test_factoring_pays_when_the_products_go():
    assert census(run(products("arith.addi %p, %q", "%s"), FACTOR))["arith.muli"] == 1


def test_factoring_does_not_pay_when_they_are_needed_anyway():
    assert census(run(products("arith.addi %p, %q", "%s, %p, %q"), FACTOR))["arith.muli"] == 2


def test_expanding_pays_when_they_are_needed_anyway():
    assert census(run(products("arith.muli %a, %t", "%s, %p, %q"), EXPAND))["arith.muli"] == 2


def test_work_is_weighed_by_trip_counts():
    text = """func.func @f(%y: index, %z: index, %m: memref<64xindex>) {
      affine.for %i = 0 to 64 {
        %a = arith.xori %i, %y : index
        %b = arith.xori %a, %z : index
        affine.store %b, %m[%i] : memref<64xindex>
      }
      return
    }"""
    ahead, inside = run(text, REGROUP, "speed").split("affine.for")
    assert ahead.count("arith.xori") == inside.count("arith.xori") == 1
