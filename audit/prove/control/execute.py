"""Symbolic execution that also follows the positions which one list has for the items of another."""

from __future__ import annotations

from eqopt.audit.prove.control.evaluate import remainder
from eqopt.audit.prove.control.lists import within
from eqopt.audit.prove.control.regions import NUMBERS, numbers
from eqopt.audit.prove.execution.execute import Execution
from eqopt.audit.prove.logic.solve import at
from eqopt.audit.prove.logic.symbols import Expr, Unmodelled, Value, both, either, implies, negate
from eqopt.audit.prove.logic.theory import INT
from eqopt.audit.prove.models.code import Effect


def follow_lookups(execution: Execution) -> None:
    """As in `handed[index_of(taken, x)]` for each `x`."""
    theory = execution.theory
    varying = [term for terms in theory.indices.values() for term in terms if theory.indices_in(term)]
    points = [tuple((index, each) for index in theory.indices) for each in execution.positions]
    execution.positions = [*dict.fromkeys([*execution.positions, *(at(p, term) for term in varying for p in points)])]


def selected(execution: Execution, switch: Effect) -> Expr:
    """Which way a switch goes: 1 and up for the first case that has the bits of its operand, or else 0."""
    theory, operand = execution.theory, switch.operands[0]
    if not isinstance(operand, Value):
        raise Unmodelled(f"the prover cannot tell the operand of `{switch.op}`")
    cases, found = numbers(theory, switch, NUMBERS[switch.op]), theory.fresh("selected", INT)
    modulus = theory.power_of_two(theory.width(operand.type))

    def has(position: Expr) -> Expr:
        difference = at(((cases.index, position),), cases.item) - operand.term
        return both(within(position, cases.length), remainder(difference, modulus) == 0)

    execution.positions.append(found - 1)
    execution.facts += [operand.type >= 0, either(found == 0, has(found - 1))]  # the operand is an integer
    execution.facts += [implies(either(found == 0, k < found - 1), negate(has(k))) for k in execution.positions]
    return found
