"""Iterations that run at once do what they do one by one, if they are independent. And the prover asks for that."""

from random import Random

import pytest

from eqopt.audit.prove import statements
from eqopt.audit.prove.logic.symbols import Unmodelled
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.audit.semantics.interpreter import Ending, Inputs, Interpreter
from eqopt.audit.semantics.interpreter.behaviour import Storage, Window
from eqopt.frontend.errors import Source
from eqopt.frontend.ir.types import I32
from eqopt.rules.catalogue import Catalogue
from support.optimizing import module, optimizer

MEMORY, COUNT = "memref<3x16xi32>", 40
PROBE = """rule probe in copying {
  match { for j in r { body... } }
  limit outermost: is_original(j) and known_trips(r) != [2]
  where known: known_effects({ for j in r { body... } })
  where independent: commute({ for j in r { body... } }, { for j in r { body... } }, j < j')
  refine { %s({ for j in r { body... } })... }
}"""
PROBES = {
    "in_lanes": PROBE % "in_lanes",
    "side_by_side": PROBE % "side_by_side",
}


def function(seed):
    """One loop along rows, with inner loops, branches and carried values."""
    random, lines = Random(seed), []

    def value(text):
        lines.append(f"%v{len(lines)} = {text}")
        return f"%v{len(lines) - 1}"

    def computed(known, row):
        loaded = value(f"affine.load %m[{row}, {random.choice(['%j', '%j + 2', '5'])}] : {MEMORY}")
        other = random.choice([*known, value(f"affine.load %n[0, %j{random.choice(['', '', ' + 1'])}] : {MEMORY}")])
        if random.random() < 0.3:
            return value(f"arith.select {value(f'arith.cmpi slt, {loaded}, {other} : i32')}, %three, {other} : i32")
        return value(f"arith.{random.choice(['addi', 'muli', 'subi'])} {loaded}, {other} : i32")

    known = [computed(["%three"], 0)]
    if random.random() < 0.7:
        result = value(f"affine.for %k = 0 to 2 iter_args(%sum = {random.choice([*known, '%three'])}) -> i32 {{")
        total = value(f"arith.addi %sum, {computed(known, '%k')} : i32")
        lines.append(f"affine.yield {total} : i32 }}")
        known.append(result)
    if random.random() < 0.4:
        result = value("scf.if %test -> i32 {")
        lines.append(f"scf.yield {computed(known, 2)} : i32 }} else {{ scf.yield %three : i32 }}")
        known.append(result)
    lines.append(f"affine.store {known[-1]}, %n[0, %j{random.choice(['', '', '', ' + 1'])}] : {MEMORY}")
    upper = random.choice([1, 4, 5, 7, 13, "min affine_map<()[s] -> (s, 9)>()[%size]"])
    return f"""func.func @f{seed}(%m: {MEMORY}, %n: {MEMORY}, %size: index, %test: i1) {{
      %three = arith.constant 3 : i32
      affine.for %j = 1 to {upper} {{ {" ".join(lines)} }}
      return
    }}"""


def observed(top):
    storages = tuple(Storage(I32, tuple(Random(k).sample(range(99), 48))) for k in range(2))
    windows, interpreter = [Window(k, 0, 48, 0, (3, 16), (16, 1)) for k in range(2)], Interpreter(top)
    runs = [
        interpreter.run(f"f{seed}", Inputs((*windows, size, size % 2), storages))
        for seed in range(COUNT)
        for size in (0, 3, 12)
    ]
    assert all(run.ending is Ending.RETURNS for run in runs)
    return [dict(run.scalars()) for run in runs]


@pytest.mark.parametrize("axiom", PROBES)
def test_independent_iterations_may_run_at_once(axiom, tmp_path):
    (tmp_path / "probe.rules").write_text(PROBES[axiom])
    flags = f"--rule-file {tmp_path}/probe.rules --rules probe --force probe --max-rounds 1 --target sse2"
    before = module("\n".join(map(function, range(COUNT))))
    result = optimizer(f"{flags} --assume-noalias").run(before)
    assert result.chosen["probe"] > COUNT / 3
    assert observed(result.module) == observed(before)
    assert observed(optimizer(f"{flags} --without-guard probe.independent").run(before).module) != observed(before)


def prove(text, skipped=None):
    catalogue = Catalogue([Source("probe.rules", text)])
    return statements.prove(catalogue.user_rules[0], catalogue.vocabulary, skipped)


@pytest.mark.parametrize("axiom", PROBES)
def test_a_proof_needs_all_the_iterations_to_commute(axiom):
    assert prove(PROBES[axiom])
    with pytest.raises(Gap):
        prove(PROBES[axiom], "independent")
    with pytest.raises(Gap):
        prove(PROBES[axiom].replace("j < j')", "j + 1 < j')"))


def test_the_prover_does_not_look_into_lanes():
    with pytest.raises(Unmodelled, match="handed to a function"):
        prove(
            PROBES["in_lanes"].replace("refine { in_lanes(", "refine { statements(in_lanes(").replace(")...", "))...")
        )
