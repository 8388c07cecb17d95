"""A rule that asks for too much stops at a limit of docs/language.md, and the user is told."""

import cProfile

import pytest

import eqopt
from eqopt.pipeline import Optimizer

LOOP = """func.func @f(%m: memref<?xi32>, %n: index, %v: i32) {
  %w = arith.addi %v, %v : i32
  affine.for %i = 0 to %n {
    affine.store %w, %m[%i] : memref<?xi32>
  }
  return
}"""
ON_LOOP = "match { for i in r { b0... } } "
ON_SUM = "match arith.addi(x, y) let l0 = [x] "


def run(body):
    source = eqopt.Source("mine.rules", f"rule big {{ {body} }}")
    return eqopt.optimize(LOOP, eqopt.Options(rules=("user",), rule_files=(source,)))


def chain(clause, count=40):
    return " ".join(clause.replace("NEW", str(number + 1)).replace("OLD", str(number)) for number in range(count))


def copied(outer, inner, count):
    return ON_LOOP + f"refine {{ for i in r {{ {outer} K in {count} {{ {inner} L in {count} {{ b0... }} }} }} }}"


TOO_MUCH = {
    "repeats": (copied("repeat", "repeat", 1000), "1000000 copies are too many; the limit is 1,024"),
    "locksteps": (copied("lockstep", "repeat", 33), "1089 copies"),
    "choices": (ON_SUM + chain("each kNEW in [1, 2]") + " where no: k1 == 3 rewrite x", "250,000 steps"),
    "spreads": (ON_SUM + chain("let lNEW = [lOLD..., lOLD...]") + " rewrite l40[0]", "250,000 steps"),
    "copies": (ON_SUM + chain("let lNEW = copies(lOLD, 1000)") + " rewrite l40[0]", "250,000 items"),
    "splices": (ON_LOOP + chain("let bNEW = { bOLD...; bOLD... }") + " refine { for i in r { b40... } }", "steps"),
    "shared loops": (
        ON_LOOP + chain("let bNEW = { for i in r { bOLD... } for i in r { bOLD... } }") + " refine { b40... }",
        "steps",
    ),
    "bits": (ON_SUM + "where big: 1 << 20000 > 0 rewrite x", "14000 bits"),
}


@pytest.mark.parametrize("name", TOO_MUCH)
def test_the_rule_does_not_apply_and_a_warning_says_why(name):
    body, words = TOO_MUCH[name]
    result = run(body)
    (warning,) = result.warnings
    assert "rule `big`" in warning
    assert words in warning
    assert str(result.module).count("affine.store") == str(result.module).count("arith.addi") == 1


def test_nested_copies_within_the_limit_are_made():
    made = "for j in r { let i = j; repeat K in 3 { repeat L in 3 { b0... } } }"
    source = eqopt.Source("mine.rules", f"rule big {{ {ON_LOOP} refine {{ {made} }} }}")
    options = eqopt.Options(rules=("user",), rule_files=(source,), force=("big",), max_rounds=1)
    assert str(eqopt.optimize(LOOP, options).module).count("affine.store") == 9


@pytest.mark.parametrize("depth", [65, 1_000_000])
def test_parentheses_count_as_nesting(depth):
    with pytest.raises(eqopt.InputError, match=r"mine.rules:1:\d+: error: a rule may nest 64 deep"):
        run(f"match arith.subi(x, 0) rewrite {'(' * depth}x{')' * depth}")


def test_nesting_up_to_the_limit_is_read():
    assert not run(f"match arith.subi(x, 0) rewrite {'(' * 64}x{')' * 64}").warnings


def test_adjacent_ifs_are_not_found_by_pairing_all_ifs_on_a_condition():
    (joining,) = [rule for rule in Optimizer(eqopt.Options()).rules if rule.name == "join-ifs"]
    assert [query.count("(If ") for query in joining.source.match.split("(rule ")[1:]] == [1, 1]


def long_body(count, source, target):
    """`K` in a subscript is the number of the statement, and `%jK` a loaded index."""
    statement = f"""%jK = affine.load %places[%i + K] : memref<9999xindex>
      %xK = {source} : memref<9999xi32>
      %yK = arith.addi %xK, %v : i32
      {target} : memref<9999xi32>
    """
    body = "".join(statement.replace("K", str(k)) for k in range(count))
    loop = f"affine.for %i = 0 to 1000 {{ {body} }}"
    return f"func.func @f(%m: memref<9999xi32>, %places: memref<9999xindex>, %v: i32) {{ {loop} return }}"


@pytest.mark.parametrize(
    ("rule", "source", "target"),
    [
        ("hoist-many-loads", "affine.load %m[2 * K]", "affine.store %yK, %m[2 * K + 1]"),
        ("guard-loop", "memref.load %m[%jK]", "memref.store %yK, %m[%jK]"),
    ],
)
def test_the_calls_made_grow_no_faster_than_a_loop_body(rule, source, target):
    def calls(count):
        with cProfile.Profile() as profile:
            eqopt.optimize(long_body(count, source, target), eqopt.Options(rules=(rule,), max_rounds=1))
        return sum(entry.callcount for entry in profile.getstats())

    calls(2)  # loads the rules
    assert calls(240) < 3.3 * calls(80)


def test_a_built_in_rule_gives_up_on_pairing_all_accesses_and_says_so():
    text = long_body(100, "affine.load %m[5000 + K]", "affine.store %yK, %m[%i + K]")
    warnings = eqopt.optimize(text, eqopt.Options(rules=("split-at-store",))).warnings
    assert any("`split-at-store`" in each and "100,000 items" in each for each in warnings)
