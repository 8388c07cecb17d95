"""The functions that guards and results may call. Each answers a question or computes one small term."""

from eqopt.rules.functions import (  # noqa: F401
    analysis,
    blocks,
    code,
    control,
    facts,
    globals,
    indexing,
    integers,
    lists,
    memory,
    nests,
    ranges,
    recompute,
    reductions,
    shapes,
    views,
)
from eqopt.rules.functions.registry import FUNCTIONS, Context, No, NoAnswer, Result

__all__ = ["FUNCTIONS", "Context", "No", "NoAnswer", "Result"]
