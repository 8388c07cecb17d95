"""The axioms on memory, branches and carried values, against the interpreter.

Each is tried by a rule that rests on it, forced on seeded programs whose memrefs may alias.
"""

import random

import pytest

from support.optimizing import counterexamples, optimized

PROGRAMS = 8
HEAD = """func.func private @unknown(memref<4xi8>)
func.func @f(%a: memref<4xi8>, %b: memref<4xi8>, %none: memref<0xi8>, %x: i8, %y: i8, %c: i1, %j: index) -> i8 {
  %c0 = arith.constant 0 : index   %c1 = arith.constant 1 : index   %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i8   %one = arith.constant 1 : i8
  %n = arith.remui %j, %c3 : index
  %own = memref.alloca() : memref<4xi8>   %scalar = memref.alloca() : memref<i8>
  %view = memref.cast %a : memref<4xi8> to memref<?xi8>
"""
MEMREFS = ["%a", "%b", "%own"]


def noise(rng, count=2):
    """Statements that may or may not touch element 0 of %a or %own."""

    def one():
        memref, other, at = *rng.sample(MEMREFS, 2), rng.choice(["%c0", "%c1", "%c1", "%n"])
        load = f"%v{rng.getrandbits(32)}"
        return rng.choice(
            [
                f"memref.store %y, {memref}[{at}] : memref<4xi8>",
                f"memref.store %y, %view[{at}] : memref<?xi8>",
                f"{load} = memref.load {memref}[{at}] : memref<4xi8>  memref.store {load}, %b[%c3] : memref<4xi8>",
                f"scf.if %c {{ memref.store %one, {memref}[{at}] : memref<4xi8> }}",
                f"memref.copy {memref}, {other} : memref<4xi8> to memref<4xi8>",
                f"func.call @unknown({memref}) : (memref<4xi8>) -> ()",
                "vector.print %y : i8",
            ]
        )

    return "\n".join(one() for _ in range(rng.randint(0, count)))


def stored_and_loaded(rng):
    cell = f"{rng.choice(MEMREFS)}[%c0] : memref<4xi8>"
    return f"memref.store %x, {cell}\n{noise(rng)}\n%r = memref.load {cell}"


def stored_twice(rng):
    cell = f"{rng.choice(MEMREFS)}[%c0] : memref<4xi8>"
    return f"memref.store %x, {cell}\n{noise(rng)}\nmemref.store %one, {cell}\n%r = memref.load {cell}"


def stored_back(rng):
    cell = f"{rng.choice(MEMREFS[:2])}[%c0] : memref<4xi8>"
    return f"%r = memref.load {cell}\n{noise(rng, 1)}\nmemref.store %r, {cell}"


def buffer_written(rng):
    return f"memref.store %x, %own[%n] : memref<4xi8>\n{noise(rng, 3)}\n%r = arith.addi %x, %y : i8"


def copied(rng):
    memref, type_ = rng.choice([("%a", "memref<4xi8>"), ("%none", "memref<0xi8>"), ("%view", "memref<?xi8>")])
    return f"{noise(rng)}\nmemref.copy {memref}, {memref} : {type_} to {type_}\n%r = arith.addi %x, %y : i8"


def through_cast(rng):
    return f"{noise(rng)}\nmemref.store %x, %view[%c1] : memref<?xi8>\n%r = memref.load %view[%n] : memref<?xi8>"


def chosen(rng):
    op = rng.choice(["addi", "divui", "remsi"])
    value = f"%d = arith.{op} %x, %y : i8"
    outside, inside = rng.sample([value, ""], 2)
    return f"""{outside}
        %t = arith.cmpi sgt, %y, %zero : i8
        %r = scf.if %t -> i8 {{ {inside}  scf.yield %d : i8 }} else {{ scf.yield %x : i8 }}"""


def carried(rng):
    start, second = rng.choice(["%zero", "%one"]), rng.choice(["%zero", "%one"])
    op, operand = rng.choice(["addi", "muli", "shli"]), rng.choice(["%p", "%p", "%q", "%one"])
    return f"""%s:2 = scf.for %i = %c0 to %n step %c1 iter_args(%p = {start}, %q = {second}) -> (i8, i8) {{
          %u = arith.{op} %p, {operand} : i8
          scf.yield %u, {rng.choice(["%u", "%u", "%x"])} : i8, i8
        }}
        %r = arith.subi %s#0, %s#1 : i8"""


def updated(rng, cell=None, upper="%c3"):
    cell = cell or f"{rng.choice(MEMREFS)}[%c0] : memref<4xi8>"
    steps = [
        f"%l{k} = memref.load {cell}  %s{k} = arith.{rng.choice(['addi', 'muli'])} %l{k}, %y : i8\n{noise(rng, k)}\n"
        + f"memref.store %s{k}, {cell}" * (not k or rng.random() < 0.7)
        for k in range(2)
    ]
    body = "\n".join(rng.sample(steps, 2))
    return f"memref.store %x, {cell}\nscf.for %i = %c0 to {upper} step %c1 {{ {body} }}\n%r = memref.load {cell}"


def scalar_updated(rng):
    return updated(rng, "%scalar[] : memref<i8>", "%n")


def guarded(rng):
    """The load is out of bounds just if the loop is empty."""
    return f"""%last = affine.apply affine_map<()[n] -> (n - 1)>()[%n]
        %twice = arith.addi %n, %n : index
        scf.for %i = %n to %twice step %c1 {{
          %l = memref.load %a[%last] : memref<4xi8>
          %s = arith.{rng.choice(["addi", "muli", "xori"])} %l, {rng.choice(["%x", "%y"])} : i8
          memref.store %s, %a[%i] : memref<4xi8>
        }}
        %r = memref.load %a[%c1] : memref<4xi8>"""


AXIOMS = {
    "never_writes": ("forward-store", stored_and_loaded),
    "never_reads": ("dead-store", stored_twice),
    "memory, a value that is stored back": ("store-back", stored_back),
    "memory, a copy onto itself": ("self-copy", copied),
    "memory, a size of zero": ("empty-copy", copied),
    ".allocation": ("dead-buffer", buffer_written),
    "memref.cast": ("load-through-cast,store-through-cast", through_cast),
    "pin": ("if-to-select", chosen),
    "evaluate, substituted": ("constant-carried-value", carried),
    "index_of": ("repeated-carried-value", carried),
    "same_location, in_register": ("carry-cell", updated),
    "memref.alloca": ("carry-scalar", scalar_updated),
    "implied": ("guard-loop,hoist-load", guarded),
}


@pytest.mark.parametrize("axiom", AXIOMS)
def test_a_rule_that_rests_on_the_axiom_is_right(axiom):
    (rules, body), rng, changed = AXIOMS[axiom], random.Random(axiom), 0
    for _ in range(PROGRAMS):
        before = optimized(f"{HEAD}{body(rng)}\nreturn %r : i8 }}", "--rules none")
        after = optimized(before, f"--rules none --force {rules}")
        if after != optimized(before, "--rules none"):
            changed += 1
            assert not counterexamples(before, after, tests=20)
    assert changed
