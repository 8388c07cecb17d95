"""The primitives of the rule language: what is written in Python, and so is trusted. Rule files define the rest."""

from eqopt.rules.primitives import (  # noqa: F401
    analysis,
    calls,
    code,
    dense,
    equality,
    facts,
    integers,
    lists,
    memory,
    ops,
    settings,
    tensors,
    tiles,
    vectors,
    versions,
)
from eqopt.rules.primitives.registry import PRIMITIVES, Context, No, NoAnswer, Result

__all__ = ["PRIMITIVES", "Context", "No", "NoAnswer", "Result"]
