"""Small rule files and programs whose outcome does not depend on the built-in library."""

from collections import Counter

from eqopt.frontend.errors import Source
from eqopt.frontend.text.parser import parse
from eqopt.observer import Observer
from eqopt.options import Options
from eqopt.pipeline import Optimizer

RULES = """
rule regroup { match arith.addi(arith.addi(x, y), z) rewrite arith.addi(x, arith.addi(y, z)) }
rule factor { match arith.addi(arith.muli(x, y), arith.muli(x, z)) rewrite arith.muli(x, arith.addi(y, z)) }
rule double { match arith.muli(x, 2) rewrite arith.addi(x, x) }
rule times-one { match arith.muli(x, 1) rewrite x }
rule minus-self { match arith.subi(x, x) refine 0 }
rule plus-zero { match arith.addi(x, 0) rewrite x }
"""


def function(body, results="%r", arguments="abcd"):
    """`body` has lines such as `r = addi a b`, all on i32, where an operand may be a number."""
    lines, constants = [], {}
    for line in body.strip().splitlines():
        name, _, op, *operands = line.split()
        constants.update({f"%k{each}": each for each in operands if each.isdigit()})
        operands = [f"%k{each}" if each.isdigit() else f"%{each}" for each in operands]
        lines.append(f"%{name} = arith.{op} {', '.join(operands)} : i32")
    types = ", ".join(["i32"] * results.count("%"))
    header = f"func.func @f({', '.join(f'%{each}: i32' for each in arguments)}) -> ({types}) {{"
    lines[:0] = [f"{name} = arith.constant {value} : i32" for name, value in constants.items()]
    return "\n".join([header, *lines, f"return {results} : {types}", "}\n"])


def long_sum(terms):
    """Regrouping gives it a class for every subset of its terms."""
    names = [f"x{k}" for k in range(terms)]
    lines = [f"s{k} = addi {f's{k - 1}' if k > 1 else 'x0'} x{k}" for k in range(1, terms)]
    return function("\n".join(lines), f"%s{terms - 1}", names)


# Each rule here opens the way for the next: times-one, minus-self, plus-zero.
CHAIN = function("p = muli a 1\nq = subi p a\nr = addi b q")


def run(text, observer=None, **options):
    """Gives the outcome, and every round."""
    options = {"rule_files": (Source("algebra.rules", RULES),), "rules": ("user",), "cost": "size", **options}
    rounds = []
    observer = observer or Observer()
    observer.on_round = rounds.append
    return Optimizer(Options(**options)).run(parse(Source("input.mlir", text)), observer), rounds


def arithmetic(module):
    """How many there are of each arith op, constants aside."""
    names = (op.name for op in module.walk() if op.name.startswith("arith.") and op.name != "arith.constant")
    return Counter(name.removeprefix("arith.") for name in names)
