"""Holds the axioms on blocks and regions against the interpreter.

A probe is a rule that is right just if some functions keep their promises. It is forced on generated programs, where it
must fire and change nothing that can be seen. With a promise broken it must go wrong, or it tests nothing.
"""

from random import Random

import pytest

import eqopt
from eqopt.frontend.errors import InputError
from support.optimizing import counterexamples

PROGRAMS = 8


def blocks(random):
    """Two arms that are alike or nearly so, a block that only jumps on, and a join."""
    pick = random.choice

    def arm(name, op, order):
        left, right = [f"%{name}0", pick(["%x", "%y"])][::order]
        return f"""^{name}:
          %{name}0 = func.call @next() : () -> i8
          %{name}1 = arith.{op} {left}, {right} : i8
          vector.print %{name}1 : i8
          cf.br ^join({pick(["%x", "%x", "%y"])} : i8)"""

    op = pick(["subi", "addi"])
    return f"""func.func private @next() -> i8
    func.func @f(%p: i1, %x: i8, %y: i8) -> i8 {{
      %way = arith.constant {pick([-1, 0, 1, 2])} : i8
      cf.cond_br %p, ^on(%x, %y : i8, i8), ^on(%y, %x : i8, i8)
    ^on(%u: i8, %v: i8):
      cf.br ^choice({pick(["%u, %v", "%v, %u"])} : i8, i8)
    ^choice(%w: i8, %z: i8):
      vector.print %z : i8
      vector.print {pick(["%w", "%w", "%u"])} : i8
      %never = arith.constant false
      cf.cond_br %never, ^choice(%z, %w : i8, i8), ^fork
    ^fork:
      cf.cond_br %p, ^a, ^switch
    ^switch:
      cf.switch %way : i8, [default: ^b, {pick([1, 2])}: ^b, -1: ^join(%x : i8)]
    {arm("a", op, 1)}
    {arm("b", pick([op, op, "muli"]), pick([1, 1, -1]))}
    ^join(%r: i8):
      return %r : i8
    }}"""


def regions(random):
    """One op of each kind, which runs its region never, once or more often."""
    pick = random.choice
    return f"""func.func @f(%x: i8, %y: i8, %m: memref<4x4xi8>) -> (i8, i8, i8) {{
      %start = arith.constant {pick([0, 2, 2])} : i8
      %two = arith.constant 2 : i8
      %way = arith.constant {pick([1, 3, 5])} : index
      %w:3 = scf.while (%i = %start, %a = %x) : (i8, i8) -> (i8, i8, i8) {{
        %more = arith.cmpi slt, %i, %two : i8
        vector.print %a : i8
        scf.condition(%more) {pick(["%a, %i, %y", "%y, %i, %a"])} : i8, i8, i8
      }} do {{
      ^bb0(%b: i8, %j: i8, %c: i8):
        %k = arith.addi %j, %two : i8
        scf.yield %k, {pick(["%b", "%c"])} : i8, i8
      }}
      %s = scf.index_switch %way -> i8
        case 5 {{ scf.yield %x : i8 }} case 3 {{ scf.yield %y : i8 }} default {{ scf.yield %two : i8 }}
      affine.parallel (%u, %v) = (1, 0) to (2, {pick([0, 1, 2, 4])}) step (1, {pick([1, 2])}) {{
        affine.store %x, %m[%u, %v] : memref<4x4xi8>
      }}
      return %w#0, %w#2, %s : i8, i8, i8
    }}"""


MERGE = """match { block l(ps) { _... } }, l @ similar(labels)
  where closed: self_contained(l)
  let common = shared_block(labels)
  let xs = differing_inputs(l, labels)
  where g: same_code(l.body, common.body, common.parameters, xs) and without(xs, l.inputs) == []
  refine { block l(ps) { cf.br(goto(common, xs...)) } }"""
BYPASS = """match j @ goto(l, values...), l @ forwards(ps, next)
  where g: l.live_out == [] refine j -> substituted(next, ps, values)"""
SOURCE = """match p @ passed(x)
  where g: all([identical(other, x) for other in without(p.incoming, [p])]) refine p -> x"""
SWITCH = "match { s @ cf.switch(C, targets...) } refine { cf.br(targets[case_of(s, C)]) }"
CASE = "match { op @ scf.index_switch(C) } refine { inlined(op, case_of(op, C))... }"
ONCE = """match { op @ scf.while(inits...) }
  where g: evaluate(first_test(op)) == false refine { inlined(op, 0, inits)... }"""
CARRIED = """match { op @ scf.while(inits...) } each K in positions(inits) let p = parameters(op, 0)[K]
  where g: carried_round(op)[K] == p refine p -> inits[K]"""
TRIP = """match { op @ affine.parallel(_...) }
  where g: product_of([trips(r) for r in axes(op)]) == 1 refine { inlined(op, 0, lowers(axes(op)))... }"""

# By the axioms that it rests on: the programs, the probe, and a change that breaks a promise.
PROBES = {
    "same_code, similar, .body, .inputs": (blocks, MERGE, ("inputs(l,", "inputs(labels[0],"), ("g",)),
    "forwards, .live_out": (blocks, BYPASS, ("l.live_out == []", "true"), ()),
    "substituted": (blocks, BYPASS, ("ps, values)", "ps, [last(values), values[0]])"), ()),
    "passed, .incoming, without": (blocks, SOURCE, ("p.incoming,", "[x],"), ()),
    "branches": (blocks, SWITCH, ("case_of(s, C)", "0"), ()),
    "attribute, defining": (regions, CASE, ("case_of(op, C)", "1"), ()),
    ".regions": (regions, ONCE, ("== false", "== true"), ()),
    ".regions, without": (regions, CARRIED, ("carried_round(op)[K] == p", "K == 1"), ()),
    "product_of": (regions, TRIP, ("== 1", ">= 1"), ()),
}


def outcomes(writer, probe, skipped=()):
    """For each program on which it fires, whether it goes wrong. Blocks that only nearly match are proposed too."""
    rules = (eqopt.Source("probe.rules", f"rule probe {{ {probe.replace(' refine', ' limit near: true refine')} }}"),)
    without = tuple(f"probe.{guard}" for guard in ("near", *skipped))
    options = eqopt.Options(rule_files=rules, rules=(), force=("probe",), without_guards=without, max_rounds=1)
    for seed in range(PROGRAMS):
        program = writer(Random(seed))
        try:
            result = eqopt.optimize(program, options)
            if result.applied:
                yield bool(counterexamples(program, str(result.module)))
        except (InputError, eqopt.InternalError):  # it has left a name out of scope
            yield True


@pytest.mark.parametrize("axioms", PROBES)
def test_the_functions_keep_their_promises(axioms):
    writer, probe, (kept, broken), skipped = PROBES[axioms]
    assert set(outcomes(writer, probe)) == {False}
    assert kept in probe and any(outcomes(writer, probe.replace(kept, broken), skipped))


def test_same_code_tells_near_misses_apart():
    assert any(outcomes(blocks, MERGE, ("g",)))
