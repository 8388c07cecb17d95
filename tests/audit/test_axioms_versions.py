"""Holds the axioms of versioning against the interpreter, and shows that its prover refuses wrong rules."""

import re
from random import Random

import pytest

import eqopt
from eqopt.audit.prove import statements
from eqopt.audit.prove.logic.symbols import Unmodelled
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.audit.semantics.interpreter import Inputs, Storage, Window
from eqopt.audit.semantics.interpreter.memory import strided
from eqopt.audit.semantics.interpreter.program import Interpreter
from eqopt.audit.semantics.memrefs import row_major
from eqopt.frontend.ir.types import IntegerType
from eqopt.rules.catalogue import Catalogue
from support.optimizing import counterexamples, module, optimized

FORCED = "--rules none --force versioning"
ROOM = 120  # elements of the buffer that all views share


def shape(random, element):
    """A memref type, and a function that draws views of it."""
    sizes = [random.choice([None, None, 1, 2, 3]) for _ in range(random.randint(0, 2))]
    strides = [random.choice([None, None, 1, 2, 5, -1, -3]) for _ in sizes]
    offset, is_dense = random.choice([None, 0, 21]), random.random() < 0.3

    def words(numbers):
        return ["?" if each is None else str(each) for each in numbers]

    def draw():
        actual = tuple(random.randint(0, 3) if size is None else size for size in sizes)
        steps = tuple(random.randint(-4, 4) if stride is None else stride for stride in strides)
        start = random.randint(-3, 25) if offset is None else offset
        base = random.randint(25, 50) - (0 if is_dense else start // 2)
        return Window(0, base, ROOM - base, *((0, actual, row_major(actual)) if is_dense else (start, actual, steps)))

    layout = "" if is_dense else f", strided<[{', '.join(words(strides))}], offset: {words([offset])[0]}>"
    return f"memref<{'x'.join([*words(sizes), element])}{layout}>", len(sizes), draw


def the_test_alone(first, second):
    """A function that returns the test on two memrefs of these types and ranks."""
    at = [", ".join(["%i"] * rank) for _, rank in (first, second)]
    text = f"""func.func @f(%a: {first[0]}, %b: {second[0]}) -> i1 {{
      affine.for %i = 0 to 1 {{
        %x = affine.load %a[{at[0]}] : {first[0]}
        affine.store %x, %b[{at[1]}] : {second[0]}
      }}
      %no = arith.constant false
      return %no : i1
    }}"""
    return module(re.sub(r"scf.if (%\w+).*return %no", r"return \1", optimized(text, FORCED), flags=re.S))


@pytest.mark.parametrize("axiom", ["disjoint"])
def test_the_test_passes_just_where_the_ranges_lie_apart(axiom):
    random, answers = Random(0), []
    for _ in range(40):
        element = IntegerType(random.choice([1, 8, 16, 32, 64]))
        kinds = [shape(random, str(element)) for _ in range(2)]
        interpreter = Interpreter(the_test_alone(*[kind[:2] for kind in kinds]))
        for seed in range(60):
            views = tuple(draw() for _, _, draw in kinds)
            (passes,) = interpreter.run("f", Inputs(views, (Storage(element, (0,) * ROOM),), seed)).results[0].contents
            a, b = (strided(view.base + view.offset, view.sizes, view.strides) for view in views)
            assert passes in (0, 1)
            if a and b:
                assert passes == (max(a) < min(b) or max(b) < min(a)), (kinds, views)
                answers.append(passes)
    assert min(answers.count(0), answers.count(1)) > 100


STATEMENTS = [
    "affine.for %i = 0 to 3 {{ %x = affine.load {p}[%i] : {T}\naffine.store %x, {q}[%i + 1] : {T} }}",
    "affine.for %i = 0 to 4 {{ affine.store {old}, {p}[%i] : {T}\naffine.store %v, {q}[3 - %i] : {T} }}",
    "affine.store {old}, {p}[2] : {T}",
    "vector.print {old} : i8",
    "{new} = affine.load {p}[1] : {T}",
    "{new} = arith.divui {old}, %v : i8",
    "{new} = affine.for %i = 0 to 2 iter_args(%s = {old}) -> i8 {{\n%x = affine.load {p}[%i] : {T}\n"
    "affine.store %s, {q}[%i] : {T}\naffine.yield %x : i8 }}",
]


def in_a_row(random):
    values, lines = ["%v"], []
    for k, line in enumerate(random.choices(STATEMENTS, [4, 4, 2, 1, 1, 1, 1], k=6)):
        p, q = random.sample(["%a", "%b", "%c"], 2)
        lines.append(line.format(p=p, q=q, old=values[-1], new=f"%v{k}", T="memref<4xi8>"))
        values += [f"%v{k}"] * line.startswith("{new}")
    head = "func.func @f(%a: memref<4xi8>, %b: memref<4xi8>, %c: memref<4xi8>, %v: i8) -> i8 {"
    return "\n".join([head, *lines, f"return {values[-1]} : i8", "}"])


@pytest.mark.parametrize("axiom", ["further_nests"])
@pytest.mark.parametrize("flags", [FORCED, "--force versioning --force fuse-loops"])
def test_versions_do_what_the_nests_did(axiom, flags):
    tests = 0
    for seed in range(12):
        result = optimized(text := in_a_row(Random(seed)), flags)
        tests += result.count("scf.if")
        assert not counterexamples(text, result, tests=40)
    assert tests > 12


PROBE = """rule probe {
  match   { nest @ for i in range { body... }; rest... }
  let     more = further_nests(rest)
  let     pairs = may_overlap(nest.accesses)
  refine  { if disjoint(pairs) { nest...; more... } else { nest...; more... } without(rest, more)... }
}"""


def proof(text):
    catalogue = Catalogue([eqopt.Source("probe.rules", text)])
    return statements.prove(catalogue.user_rules[0], catalogue.vocabulary)


def test_the_probe_is_proved_by_the_axioms():
    claims = proof(PROBE)
    assert claims and all({"disjoint", "further_nests"} <= claim.solver.theory.axioms for claim in claims)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("else { nest...; more... }", ""),
        ("else { nest...; more... }", "else { more...; nest... }"),
        ("{ nest...; more... }", "{ more...; nest... }"),
        ("{ nest...; more... }", "{ nest... }"),
        ("without(rest, more)...", "rest..."),
        ("without(rest, more)...", ""),
        ("more... } else { nest...; more... } without(rest, more)...", "rest... } else { nest...; rest... }"),
        ("disjoint(pairs)", "arith.cmpi<eq>(i, range.lower)"),
        ("disjoint(pairs)", "arith.cmpi<eq>(arith.divsi(range.upper, range.lower), 0)"),
        ("nest @ for i in range { body... }", "nest @ r = for i in range carry a = inits { body...; yield next }"),
        ("further_nests(rest)", "stuck_behind(rest, nest)"),
    ],
)
def test_a_wrong_rule_is_not_proved(old, new):
    assert old in PROBE
    with pytest.raises((Gap, Unmodelled)):
        proof(PROBE.replace(old, new))
