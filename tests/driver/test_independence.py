"""A function comes out the same whatever stands beside it."""

import pytest

import eqopt
from eqopt.egraph.encode.heat import MOST_HOT
from eqopt.egraph.runtime.engine import ROUNDS_PER_ENGINE
from eqopt.frontend.text.printer import print_module
from eqopt.observer import Observer
from eqopt.pipeline import Optimizer
from support.algebra import long_sum
from support.nests import by_columns, function, stages, texts
from support.optimizing import module, optimized

SMALL = [stages(f"f{k}", k) for k in range(5)]
SUM = long_sum(6).replace("@f", "@sum")
NO_RULE = """func.func @no_rule(%a: f32, %b: f32) -> (f32, f32) {
  %x = arith.mulf %a, %b : f32
  %y = arith.mulf %b, %a : f32
  return %x, %y : f32, f32
}
"""
MIXED = [NO_RULE, *SMALL, function("grid", by_columns("%a", "%b")), SUM]


def rounds_of(text, **options):
    found = []
    outcome = Optimizer(eqopt.Options(**options)).run(module(text), Observer(on_figures=found.append))
    return outcome, found


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--assume-noalias",
        "--cost size",
        "--extractor random",
        "--max-loop-matches 1",
        "--max-nodes 30",
        "--backoff 3",
    ],
)
def test_each_function_is_as_it_is_alone(flags):
    alone = {name: body for text in MIXED for name, body in texts(optimized(text, flags)).items()}
    assert len(alone) == len(MIXED)
    assert texts(optimized("".join(MIXED), flags)) == alone
    assert texts(optimized("".join(reversed(MIXED)), flags)) == alone


def test_an_optimizer_in_long_use_renews_its_engines_and_gives_the_same():
    optimizer = Optimizer(eqopt.Options())
    first = print_module(optimizer.run(module(SUM)).module)
    engines = set(optimizer.engines.values())
    assert {print_module(optimizer.run(module(SUM)).module) for _ in range(ROUNDS_PER_ENGINE)} == {first}
    assert engines and engines.isdisjoint(optimizer.engines.values())


def test_optimizers_share_only_the_rules_that_they_set_up_alike():
    plain, forcing = (Optimizer(eqopt.Options(force=force)).rules for force in ((), ("fold",)))
    assert {each.name for each in plain if each not in forcing} == {"fold"}


def test_small_functions_share_egglog_until_a_budget_is_near():
    assert len(SMALL) in {each.functions for each in rounds_of("".join(SMALL))[1] if each.stage == "loops"}
    assert {each.functions for each in rounds_of("".join(SMALL), max_nodes=30)[1] if each.stage == "loops"} == {1}


def test_a_callee_is_seen_as_it_was_whichever_comes_first():
    callee = stages("callee", 0).replace(") {", ") attributes {no_inline} {", 1)
    caller = stages("caller", 2).replace("return", "func.call @callee(%m) : (memref<8x128xi32>) -> ()\nreturn")
    first, second = texts(optimized(callee + caller)), texts(optimized(caller + callee))
    assert first == second and "call @callee" in first["caller"]
    assert first["callee"] == texts(optimized(callee))["callee"]


def test_equal_functions_are_searched_once_and_keep_their_own_names():
    one, other = stages("one", 1), stages("other", 1).replace("%x", "%loaded").replace("%m", "%rows")
    (alone, rounds), (both, shared) = rounds_of(one), rounds_of(one + other)
    assert [(each.stage, each.functions) for each in shared] == [(each.stage, 1) for each in rounds]
    assert both.chosen == alone.chosen + alone.chosen
    assert texts(optimized(one + other))["other"] == texts(optimized(other))["other"]


def test_functions_that_differ_in_a_mark_are_not_taken_for_equal():
    body = by_columns("%a", "%b")
    text = function("apart", body, marks=" {llvm.noalias}") + function("plain", body)
    found = texts(optimized(text, "--disable versioning"))
    assert found["apart"].index("to 72") < found["apart"].index("to 64")
    assert found["plain"].index("to 64") < found["plain"].index("to 72")


def test_a_warning_names_the_functions_that_reached_the_budget():
    text = stages("long", 0, count=6) + stages("short", 1, count=1)
    (warning,) = eqopt.optimize(text, eqopt.Options(max_loop_matches=3)).warnings
    assert "match budget" in warning and "@long" in warning and "@short" not in warning


def test_each_hot_nest_has_its_own_matches():
    """They share a buffer, so they stay in one e-graph."""
    text = function("f", *["affine.for %t = 0 to 9 {" + by_columns("%a", "%a") + "}"] * 3)
    options = eqopt.Options(rules=("interchange-rectangle",), max_loop_matches=2, max_rounds=1)
    assert eqopt.optimize(text, options).applied["interchange-rectangle"] >= 3


def test_only_the_hottest_of_many_related_nests_count_as_hot():
    nests = [f"affine.for %t = 0 to {times} {{" + by_columns("%a", "%a") + "}" for times in range(2, 14)]
    rounds = []
    Optimizer(eqopt.Options(rules=())).run(module(function("f", *nests)), Observer(rounds.append))
    heat = rounds[0].program.heat
    assert set(heat.hot) == set(list(heat.runs)[-MOST_HOT:]) and len(heat.runs) > MOST_HOT


def test_a_stage_starts_no_round_once_its_effort_is_spent(monkeypatch):
    monkeypatch.setattr("eqopt.egraph.encode.heat.EFFORT", 1)
    outcome, rounds = rounds_of(SMALL[0])
    assert sum(each.stage == "loops" for each in rounds) == 1 and "round budget" in outcome.warnings[0]
    outcome, rounds = rounds_of(SMALL[0], max_rounds=8)
    assert sum(each.stage == "loops" for each in rounds) > 1 and not outcome.warnings
