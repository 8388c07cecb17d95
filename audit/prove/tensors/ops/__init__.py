"""A model of each op that takes keywords, but for the structured ops. It shares no code with the interpreter."""

from eqopt.audit.prove.tensors.ops import lanes, packing, reshapes, tensor, vector  # noqa: F401
from eqopt.audit.prove.tensors.ops.model import MODELS

__all__ = ["MODELS"]
