"""Holds the axiom on calls against the interpreter, and shows that its prover refuses wrong rules."""

from random import Random

import pytest

import eqopt
from eqopt.audit.prove import statements
from eqopt.audit.prove.logic.symbols import Unmodelled
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.rules.catalogue import Catalogue
from support.optimizing import counterexamples

PROGRAMS = 12
PROBE = """rule probe {
  match   { call @ func.call(arguments...) }
  let     f = callee(call)
  where   final-body: f.has_final_body
  where   one-block: f.is_one_block
  refine  { applied(f.body, f.parameters, arguments, f.yields, call.results)... }
}"""
STATEMENTS = [
    "vector.print {a} : i8\n{new} = arith.subi {a}, {b} : i8",
    "memref.store {a}, %m[] : memref<i8>\n{new} = arith.muli {a}, {b} : i8",
    "{new} = memref.load %m[] : memref<i8>",
    "{new} = arith.divui {a}, %y : i8",
    "{new}s = memref.alloca() : memref<i8>\nmemref.store {a}, {new}s[] : memref<i8>\n"
    "{new} = memref.load {new}s[] : memref<i8>",
    "{new} = affine.for %i = 0 to 3 iter_args(%s = {a}) -> i8 {{ %t = arith.addi %s, {b} : i8  affine.yield %t : i8 }}",
]
FORK = "%odd = arith.trunci %x : i8 to i1\ncf.cond_br %odd, ^odd, ^on\n^odd:\nvector.print %x : i8\ncf.br ^on\n^on:"
TYPE = "(i8, i8, memref<i8>) -> (i8, i8)"


def calling(random):
    """Each function may call those before it, also under a condition. Some are weak, and some have several blocks."""
    texts = []
    for number in range(4):
        values, lines = ["%x", "%y"], []
        for k in range(4):
            a, b, new = random.choice(values), random.choice(values), f"%v{k}"
            if number and k % 2:
                call = f"%p, %q = func.call @f{random.randrange(number)}({a}, %y, %m) : {TYPE}"
                lines.append(f"""{new}c = arith.cmpi ule, {a}, {b} : i8
                {new} = scf.if {new}c -> i8 {{ {call}\nscf.yield {random.choice(["%p", "%q"])} : i8 }}
                else {{ scf.yield {b} : i8 }}""")
            else:
                lines.append(random.choice(STATEMENTS).format(a=a, b=b, new=new))
            values.append(new)
        kind = random.choice(["plain", "plain", "weak", "blocks"])
        marks = "attributes {llvm.linkage = #llvm.linkage<weak>}" * (kind == "weak")
        lines += [FORK] * (kind == "blocks")
        lines.append(f"return {values[-1]}, {random.choice(values)} : i8, i8")
        head = f"func.func @f{number}(%x: i8, %y: i8, %m: memref<i8>) -> (i8, i8) {marks}"
        texts.append(head + " {\n" + "\n".join(lines) + "\n}\n")
    return "".join(texts)


def runs(*skipped):
    options = eqopt.Options(
        rule_files=(eqopt.Source("probe.rules", PROBE),), rules=("probe",), force=("probe",), max_rounds=1,
        without_guards=skipped,
    )  # fmt: skip
    for seed in range(PROGRAMS):
        text = calling(Random(seed))
        yield text, eqopt.optimize(text, options)


@pytest.mark.parametrize("axiom", ["callee"])
def test_a_call_runs_its_callees_body(axiom):
    fired = 0
    for text, result in runs():
        fired += result.applied.get("probe", 0)
        assert not counterexamples(text, str(result.module), tests=10)
    assert fired > PROGRAMS


@pytest.mark.parametrize("guard", ["final-body", "one-block"])
def test_the_programs_show_a_broken_promise(guard):
    assert any(counterexamples(text, str(result.module)) for text, result in runs(f"probe.{guard}"))


def proof(text):
    catalogue = Catalogue([eqopt.Source("probe.rules", text)])
    return statements.prove(catalogue.user_rules[0], catalogue.vocabulary)


def test_the_probe_is_proved_by_the_axiom():
    claims = proof(PROBE)
    assert claims and all("callee" in claim.solver.theory.axioms for claim in claims)


RESULT = "applied(f.body, f.parameters, arguments, f.yields, call.results)..."


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("f.has_final_body", "true"),
        ("f.is_one_block", "true"),
        ("where   one-block", "limit   one-block"),
        ("applied(f.body,", "applied({},"),
        ("applied(f.body,", "applied({ f.body...; f.body... },"),
        ("f.yields,", "arguments,"),
        ("f.yields,", "f.parameters,"),
        ("arguments, f.yields", "call.results, f.yields"),
        ("arguments, f.yields", "[arguments[0] for x in arguments], f.yields"),
        (RESULT, "f.body...; defining(call.results, f.yields)..."),
        (RESULT, "applied(f.body, f.parameters, arguments, [], [])..."),
        (RESULT, f"call...; {RESULT}"),
        (RESULT, ""),
    ],
)
def test_a_wrong_rule_is_not_proved(old, new):
    assert old in PROBE
    with pytest.raises((Gap, Unmodelled)):
        proof(PROBE.replace(old, new))
