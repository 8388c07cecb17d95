"""eqopt: an MLIR optimizer built on equality saturation. docs/python.md describes this API."""

from eqopt.api import Module, Result, Statistics, Verdict, audit_rules, optimize, parse, verify
from eqopt.extract.plugins import CostModel, EGraph, ENode, PricedOp
from eqopt.frontend.errors import InputError, InternalError, Source
from eqopt.options import Options

__all__ = [
    "CostModel",
    "EGraph",
    "ENode",
    "InputError",
    "InternalError",
    "Module",
    "Options",
    "PricedOp",
    "Result",
    "Source",
    "Statistics",
    "Verdict",
    "audit_rules",
    "optimize",
    "parse",
    "verify",
]
