"""What the prover takes for granted: a model of each primitive, which promises no more than the primitive does.

docs/axioms.md states them in words, and the tests hold each against the interpreter.
"""

from eqopt.audit.prove.models.axioms import names, ranges  # noqa: F401
from eqopt.audit.prove.models.axioms.lists import item
from eqopt.audit.prove.models.axioms.registry import AXIOMS, List, extends, flat, model
from eqopt.audit.prove.models.axioms.statements import EARLIER_IN_BODY, primed_name
from eqopt.audit.prove.models.axioms.values import is_constant

__all__ = ["AXIOMS", "EARLIER_IN_BODY", "List", "extends", "flat", "is_constant", "item", "model", "primed_name"]
