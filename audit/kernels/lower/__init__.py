"""From a function to its kernel: a third engine for the definitions in `audit.semantics`."""

from eqopt.audit.kernels.lower.function import lowered

__all__ = ["lowered"]
