"""The costs and statistics that `optimize` gives."""

import pickle

import eqopt
from support.explaining import DIVISIONS, explained

UNDONE = """func.func @f(%x: i32, %y: i32) -> i32 {
  %sum = arith.addi %x, %y : i32
  %back = arith.subi %sum, %y : i32
  return %back : i32
}"""


def test_costs_are_those_of_explain():
    result, report = eqopt.optimize(DIVISIONS), explained(DIVISIONS)
    assert result.cost_before == report.initial_cost > result.cost_after == report.rounds[-1].cost
    assert result.statistics.rounds == len(report.rounds)
    assert result.statistics.iterations == sum(each.iterations for each in report.rounds)


def test_statistics():
    figures = eqopt.optimize(UNDONE).statistics
    assert (figures.ops_before, figures.ops_after, figures.stops) == (3, 1, ())
    assert figures.peak_nodes > 3
    assert figures.seconds > figures.solver_seconds >= 0
    assert eqopt.optimize(UNDONE, eqopt.Options(max_iterations=1)).statistics.stops == ("iteration budget",)


def test_a_model_need_not_know_the_ops_that_offer_no_choice():
    class Table(eqopt.CostModel):
        def __init__(self, names):
            self.costs = dict.fromkeys(names, 2)

        def cost(self, op):
            return self.costs[op.name]

    def costs(*names):
        result = eqopt.optimize(UNDONE, eqopt.Options(cost=Table(["arith.addi", "arith.subi", *names])))
        assert "arith" not in str(result.module)
        return result.cost_before, result.cost_after

    assert costs("func.return") == (6, 2)
    assert costs() == (None, None)


def test_a_result_can_come_from_another_process():
    result = eqopt.optimize(UNDONE, eqopt.Options(extractor=lambda graph: {}))
    copy = pickle.loads(pickle.dumps(result))
    assert (str(copy.module), copy.cost_after, copy.statistics) == (
        str(result.module),
        result.cost_after,
        result.statistics,
    )
