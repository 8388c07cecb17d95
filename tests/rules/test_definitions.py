"""`def`: functions in rule files, their preconditions, and the primitives under them."""

import json
from collections import Counter

import pytest

import eqopt
from eqopt.cli import main
from eqopt.rules.built_in import library
from eqopt.rules.language.check import check_definition
from eqopt.rules.language.vocabulary import Vocabulary
from eqopt.rules.primitives import PRIMITIVES
from support.explaining import DIVISIONS, explained
from support.optimizing import counterexamples

SHIFT = """
// The shift that multiplies by C.
def exponent(C: constant): same {
  where power-of-two: is_pow2(C)
  yield log2(C)
}
rule to-shift { match arith.divui(x, C) rewrite arith.shrui(x, exponent(C)) }
"""
SUM = """func.func @f(%x: i32, %y: i32) -> i32 {
  %s = arith.addi %x, %y : i32
  return %s : i32
}"""


def run(rules, program=SUM, **options):
    sources = (eqopt.Source("my.rules", rules),)
    return eqopt.optimize(program, eqopt.Options(rule_files=sources, rules=(), force=("user",), **options))


def number(expression, definitions=""):
    """What the expression gives where `x + y` is matched."""
    result = run(
        f"{definitions}\nrule r {{ match sum @ arith.addi(x, y) let n = 0 + {expression} refine cast(n, x.type) }}"
    )
    found = [line.split()[-3] for line in str(result.module).splitlines() if "arith.constant" in line]
    return int(found[0]) if found else None


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("sum([a * b for a in [1, 2, 3] if a != 2 for b in counts(a)])", 9),
        ("length([[a, a]... for a in [x, y]])", 4),
        ("(1 if x == y else 2 if sum.operands[0] == x else 3)", 2),
        ('(1 if name_of(sum) == "arith.addi" and x.type == "i32" else 0)', 1),
        ("(1 if any([10 / a > 1 for a in [1, 0]]) else 0)", 1),
        ("(1 if all([10 / a < 1 for a in [1, 0]]) else 0)", 0),
        ("last(share([1, 2, 3, 4, 5, 6], 1, 3))", 4),
        ("length(x.operands)", None),
        ('undefined("{} is odd", x)', None),
    ],
)
def test_expressions(expression, value):
    assert number(expression) == value


def test_recursion_and_lists_of_arguments():
    definitions = """
    def fibonacci(n: count): count { yield n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2) }
    def total(first: count, others: count*): count { yield first + sum(others) }
    def sized(items: list?): count { yield length(items) }"""
    assert number("fibonacci(40)", definitions) == 102334155
    assert number("total(1) + total(1, 2, 3) + sized() + sized([x, y])", definitions) == 9


@pytest.mark.parametrize(
    ("body", "limit"),
    [("f(n + 1)", "nest deeper than the limit"), ("0 if n > 900 else f(2 * n + 1) + length(counts(200000))", "steps")],
)
def test_a_definition_that_does_not_end_meets_a_limit(body, limit):
    result = run(f"def f(n: count): count {{ yield {body} }} rule r {{ match arith.addi(x, y) refine f(0) }}")
    assert not result.applied and limit in " ".join(result.warnings)


def test_a_rule_inherits_preconditions():
    assert run(SHIFT, DIVISIONS).applied == {"to-shift": 1}
    (stopped,) = [each for each in explained(DIVISIONS, SHIFT).remarks if each.guard]
    assert (stopped.position.line, stopped.guard, stopped.condition) == (5, "power-of-two", "is_pow2(C)")
    unguarded = run(SHIFT, DIVISIONS, without_guards=("to-shift.power-of-two",))
    assert unguarded.applied == {"to-shift": 2}
    assert counterexamples(DIVISIONS, str(unguarded.module))


def test_a_users_rule_inherits_those_of_built_in_functions():
    rule = """rule pairs in copying {
      match  { for i in r { body... } }
      limit  once: is_original(i)
      refine {
        for k in groups(r, 2) { repeat C in 2 { let i = member(r, k, C); body... } }
        for m in leftover(r, 2) { let i = narrowed(r, m); body... }
      }
    }"""
    program = """func.func @f() {
      %low = arith.constant 120 : i8  %high = arith.constant 127 : i8  %step = arith.constant 5 : i8
      scf.for %i = %low to %high step %step : i8 { vector.print %i : i8 }
      return
    }"""
    assert [each.guard for each in explained(program, rule).remarks] == ["no-wrap"]
    assert counterexamples(program, str(run(rule, program, without_guards=("pairs.no-wrap",)).module))


def audited(rules, tmp_path, capsys, *flags):
    (tmp_path / "my.rules").write_text(rules)
    status = main(["audit", str(tmp_path / "my.rules"), "--json", "--jobs", "1", *flags])
    return status, json.loads(capsys.readouterr().out)


def test_the_prover_reads_definitions(tmp_path, capsys):
    status, report = audited(SHIFT, tmp_path, capsys)
    assert (status, report["rules"][0]["outcome"]) == (0, "proved")
    status, report = audited(SHIFT, tmp_path, capsys, "--guards")
    assert (status, [(each["guard"], each["need"]) for each in report["guards"]]) == (
        0,
        [("power-of-two", "necessary")],
    )


@pytest.mark.parametrize(
    "rules",
    [
        # Not the built-in function of that name, on which the prover would split its cases.
        "def is_pow2(C: constant): truth { yield C != 0 }\n" + SHIFT,
        # Wrong at one width alone, which only the definition names.
        "def f(x: integer): count { yield 1 if width(x) == 27 else 0 } rule r { match arith.subi(x, x) refine f(x) }",
        "def f(x: integer, C: constant): integer { yield x if C < 2 else x * C }"
        "rule r { match arith.muli(x, C) refine f(x, C) }",
    ],
)
def test_a_wrong_definition_is_refuted(rules, tmp_path, capsys):
    status, report = audited(rules, tmp_path, capsys)
    assert (status, report["rules"][0]["outcome"]) == (1, "counterexample")


def test_a_users_definition_hides_a_built_in_one_from_their_rules_alone():
    rules = """def positions(items: list): list { yield [] }
    rule r { match arith.addi(x, y) each K in positions([x]) refine x }"""
    assert not run(rules).applied
    loop = """func.func @f(%x: i8) -> i8 {
      %r = affine.for %i = 0 to 3 iter_args(%a = %x) -> i8 { affine.yield %a : i8 }
      return %r : i8
    }"""
    options = eqopt.Options(rule_files=(eqopt.Source("my.rules", rules),), rules=("unchanged-carried-value",))
    assert "unchanged-carried-value" in eqopt.optimize(loop, options).applied


def test_the_new_syntax_takes_no_names():
    rule = """rule r {
      match  { op @ if def { then... } else { return... } }
      refine { if def { then... } else { return... } op... }
    }"""
    assert not run(rule).applied


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def f(x: thing): count { yield 1 }", "1:10: error: unknown kind `thing`"),
        ("def f(x: count*, y: count): count { yield 1 }", "only the last parameter"),
        ("def f(x: list): count { each y in x yield 1 }", "a definition has one value"),
        ("def f(x: count): count { yield y }", "`y` is not bound"),
        ("def f(x: count): list { yield x }", "where a list is needed"),
        ("def f(x: code): code { yield x.bdy }", "no field `bdy`; did you mean `body`"),
        (
            "def f(): count { yield 1 }\ndef f(): count { yield 2 }",
            "2:5: error: `f` is already defined at my.rules:1:5",
        ),
        ("def range(): count { yield 1 }", "is reserved"),
        ("def f(r: range): value { yield _end(r) }", "unknown function `_end`"),
    ],
)
def test_errors(text, message):
    with pytest.raises(eqopt.InputError) as raised:
        run(text)
    assert message in str(raised.value)


def test_the_built_in_definitions_pass_what_users_must():
    for definition in library().definitions:
        check_definition(definition, Vocabulary((), library().definitions))


def test_no_primitive_does_the_work_of_one_rule():
    served = Counter(name for calls in {rule.name: rule.calls for rule in library().rules}.values() for name in calls)
    assert {name for name in PRIMITIVES if served[name] < 2} == {
        "earlier_in_body",  # a word in the conditions of `commute`, like a primed name
        *("callee", "extents", "enclosing", "testable", "has_overlap_test"),  # they only read
        "disjoint",  # it spells one expression
        "side_by_side",  # `in_lanes` with scalars
    }


def test_each_function_says_what_it_means():
    assert [name for name, each in PRIMITIVES.items() if not each.comment or "\n" in each.comment] == []
    assert [each.name for each in library().definitions if each.is_public and not each.comment] == []
