"""How a model is registered."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from eqopt.audit.prove.logic.symbols import (
    Symbol,
    Unmodelled,
)
from eqopt.audit.prove.models.evaluate import MODELS, Evaluator

_Model = TypeVar("_Model", bound=Callable[..., Symbol])
List = tuple[Symbol, ...]
AXIOMS: set[str] = set()  # the names of the models that promise something


def model(*names: str, axiom: bool = False) -> Callable[[_Model], _Model]:
    """Registers a model under these names, or its own. An `axiom` promises something, so verdicts list it."""

    def register(body: _Model) -> _Model:
        for name in names or [body.__name__.rstrip("_")]:

            @wraps(body)
            def listed(evaluator: Evaluator, *arguments: Symbol, name: str = name) -> Symbol:
                evaluator.theory.axioms.add(name)
                return body(evaluator, *arguments)

            MODELS[name] = listed if axiom else body
            AXIOMS.update([name] * axiom)
        return body

    return register


def extends(name: str, axiom: bool = False) -> Callable[[_Model], _Model]:
    """Registers a model for some arguments. For others it returns NotImplemented, and the one before is asked."""

    def register(body: _Model) -> _Model:
        earlier = MODELS.get(name)

        def first(evaluator: Evaluator, *arguments: Symbol) -> Symbol:
            if (found := body(evaluator, *arguments)) is not NotImplemented:
                evaluator.theory.axioms.update([name] * axiom)
                return found
            if earlier is None:
                raise Unmodelled(f"the prover has no model of `{name}` here")
            return earlier(evaluator, *arguments)

        MODELS[name] = first
        AXIOMS.update([name] * axiom)
        return body

    return register


def flat(symbol: Symbol) -> list[Symbol]:
    return [inner for each in symbol for inner in flat(each)] if isinstance(symbol, tuple) else [symbol]
