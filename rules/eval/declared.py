"""What the declaration of a user's op on tensors says of one such op: its price and its meaning."""

from __future__ import annotations

from functools import partial

from eqopt.egraph.analysis.effects import Effects
from eqopt.egraph.encode.program import Assumptions, Program
from eqopt.egraph.encode.storage import Callees
from eqopt.egraph.terms import Shaped, Term
from eqopt.egraph.terms.shaped import conformed
from eqopt.frontend.errors import InputError
from eqopt.rules.allowance import Allowance, Exhausted
from eqopt.rules.eval.evaluate import Evaluator, Mismatch
from eqopt.rules.language.declared import DeclaredForm
from eqopt.rules.language.syntax import Node
from eqopt.rules.language.vocabulary import Vocabulary
from eqopt.rules.primitives import Context, NoAnswer, Result

MOST_PRICE = 10**100


def program_for(vocabulary: Vocabulary, callees: Callees, assumptions: Assumptions) -> Program:
    """An empty one, which knows the declared ops."""
    costs = {name: op.cost for name, op in vocabulary.declarations.items()}
    prices = {name: partial(price, vocabulary) for name in costs if name in vocabulary.forms}
    return Program(callees, assumptions, declared_costs=costs, declared_shaped={**prices})


def price(vocabulary: Vocabulary, program: Program, op: Term) -> float | None:
    """None unless its `cost` is an expression that has a value here."""
    node = vocabulary.declarations[op.head].price
    found = _value(vocabulary, program, op, node)
    if node and found is not None and not isinstance(found, int):
        raise InputError("a cost is a whole number, such as `volume(shape(x))`", node.position)
    return None if found is None else float(min(max(found, 0), MOST_PRICE))


def meaning(vocabulary: Vocabulary, program: Program, op: Term) -> Term | None:
    """The op in built-in ones. None if it has no meaning, or none of its type on these operands and attributes."""
    found = _value(vocabulary, program, op, vocabulary.declarations[op.head].meaning)
    found = conformed(program.terms, found, op.type) if isinstance(found, Term) else None
    return found if found and found.type == op.type and not found.is_bound else None


def _value(vocabulary: Vocabulary, program: Program, op: Term, node: Node | None) -> Result:
    form, context = vocabulary.forms[op.head], Context(program, Effects(program))
    assert isinstance(form, DeclaredForm) and isinstance(op, Shaped)
    if node is None or (parts := form.parts(context, op)) is None:
        return None
    evaluator = Evaluator(context, vocabulary, {}, affine=True)
    evaluator.allowance = Allowance(program.terms)
    try:
        return evaluator.declared(form, *parts, node)
    except (NoAnswer, Mismatch, Exhausted):
        return None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        message = f"the declaration of `{op.head}` gives a function something that it cannot take ({error})"
        raise InputError(message, node.position) from error
