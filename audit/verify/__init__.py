"""Decides whether one module may replace another, function by function."""

from eqopt.audit.verify.decide import verify
from eqopt.audit.verify.replay import runnable
from eqopt.audit.verify.verdict import Counterexample, Outcome, Verdict, VerifyOptions

__all__ = ["Counterexample", "Outcome", "Verdict", "VerifyOptions", "runnable", "verify"]
