"""Stages, back-off and budgets do what their options say."""

import pytest

from eqopt.egraph.runtime.budget import Stop
from eqopt.frontend.errors import InputError
from eqopt.frontend.text.printer import print_module
from support.algebra import CHAIN, arithmetic, long_sum, run

LOOP = "affine.for %i = 0 to 2 { affine.store %x, %m[%i] : memref<2xi32> }\n"
LOOPS = f"func.func @f(%m: memref<2xi32>, %x: i32) {{\n{LOOP * 3}return\n}}"


def matches(round_, rule):
    return [iteration.matches.get(rule, 0) for iteration in round_.saturation.iterations]


def test_a_run_within_its_budgets_saturates_in_silence():
    outcome, rounds = run(CHAIN)
    assert {round_.saturation.stop for round_ in rounds} == {Stop.SATURATED}
    assert (arithmetic(outcome.module), outcome.warnings) == ({}, [])


def test_stages_run_in_the_order_given():
    forwards = run(CHAIN, schedule=(("none",), ("times-one",), ("minus-self",), ("plus-zero",)))[0]
    backwards = run(CHAIN, schedule=(("none",), ("plus-zero",), ("minus-self",), ("times-one",)))[0]
    assert arithmetic(forwards.module) == {}
    assert arithmetic(backwards.module) == {"subi": 1, "addi": 1}


def test_the_first_stage_cleans_up_after_the_others():
    outcome, rounds = run(CHAIN, schedule=(("minus-self", "plus-zero"), ("times-one",)))
    assert [round_.stage.name for round_ in rounds][:3] == ["minus-self,plus-zero", "times-one", "minus-self,plus-zero"]
    assert arithmetic(outcome.module) == {}


def test_a_schedule_runs_no_rule_that_it_leaves_out_or_that_is_disabled():
    assert set(run(CHAIN, schedule=(("times-one",),))[0].chosen) == {"times-one"}
    assert set(run(CHAIN, schedule=(("user",),), disable=("minus-self",))[0].chosen) == {"times-one"}


def test_a_schedule_may_not_leave_out_a_forced_rule():
    with pytest.raises(InputError, match="times-one"):
        run(CHAIN, schedule=(("plus-zero",),), force=("times-one",))


@pytest.mark.parametrize("schedule", [(("times-won",),), ("times-one",)])
def test_a_bad_schedule_is_refused(schedule):
    with pytest.raises(InputError):
        run(CHAIN, schedule=schedule)


def test_iteration_and_round_budgets():
    outcome, rounds = run(CHAIN, max_iterations=1, max_rounds=2)
    assert [len(round_.saturation.iterations) for round_ in rounds] == [1, 1]
    assert arithmetic(outcome.module) == {"addi": 1}
    assert "iteration budget and round budget" in outcome.warnings[0]
    assert arithmetic(run(CHAIN, max_iterations=1, max_rounds=3)[0].module) == {}


def test_node_budget():
    outcome, (round_, *_) = run(long_sum(12), max_nodes=500, backoff=0)
    assert round_.saturation.stop is Stop.NODES
    assert all(iteration.nodes < 600 for iteration in round_.saturation.iterations[:-1])
    assert "node budget" in outcome.warnings[0]
    assert arithmetic(outcome.module) == {"addi": 11}


def test_loop_match_budget():
    outcome, _ = run(LOOPS, rules=("unroll-fully",), cost="speed", max_loop_matches=1, max_rounds=1)
    assert outcome.chosen == {"unroll-fully": 1}
    assert "match budget" in outcome.warnings[0]


def test_time_budget():
    outcome, rounds = run(CHAIN, time_limit=0)
    assert rounds == []
    assert "time budget" in outcome.warnings[0]
    assert arithmetic(outcome.module).total() == 3


def test_a_rule_that_backs_off_rests_and_then_loses_no_match():
    _, (eager, *_) = run(long_sum(5), backoff=0)
    _, (resting, *_) = run(long_sum(5), backoff=1, max_iterations=99)
    assert all(matches(eager, "regroup")[:-1])
    counts = matches(resting, "regroup")
    rest = counts.index(0)
    assert counts[rest : rest + 2] == [0, 0]
    assert counts[rest + 2] > 0
    assert resting.saturation.stop is eager.saturation.stop is Stop.SATURATED
    assert resting.saturation.iterations[-1].nodes == eager.saturation.iterations[-1].nodes


def test_budgets_give_the_same_result_on_every_run():
    results = {print_module(run(long_sum(9), max_nodes=300, extractor="random")[0].module) for _ in range(3)}
    assert len(results) == 1


def test_a_rule_that_explodes_retires_before_it_breaks_the_node_budget():
    _, (round_, *_) = run(long_sum(20), max_nodes=5000, extractor="random", max_rounds=1)
    assert round_.saturation.stop is Stop.NODES
    assert max(iteration.nodes for iteration in round_.saturation.iterations) < 15_000
