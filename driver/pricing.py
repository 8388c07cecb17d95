"""The cost of a program, as `explain` and `experiment` report it."""

from __future__ import annotations

from eqopt.egraph.encode.encoder import Needs, encode
from eqopt.egraph.encode.storage import Callees
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.semantics.functions import bodies, tables
from eqopt.pipeline import Optimizer, deep_terms

DIGITS = 6


def function_cost(function: Op, callees: Callees, optimizer: Optimizer) -> float:
    """Encoded afresh: an extractor's figure is for a term that elaboration has yet to clean up."""
    with deep_terms():
        program = optimizer.empty_program(callees)
        encode(program, function, Needs())
        return optimizer.cost_model(program).code([program.bodies[function]])


def function_costs(module: Op, optimizer: Optimizer) -> dict[Op, float]:
    costs = {}
    for table in tables(module):
        callees = Callees(table.op)
        for function in bodies(table.op):
            costs[function] = function_cost(function, callees, optimizer)
    return costs


def module_cost(module: Op, optimizer: Optimizer) -> float:
    """Each function counts once."""
    return round(sum(function_costs(module, optimizer).values()), DIGITS)
