"""The reference interpreter: runs one function on given inputs and reports all that can be observed."""

from eqopt.audit.semantics.interpreter.behaviour import Behaviour, Ending, Inputs, Storage, Window
from eqopt.audit.semantics.interpreter.program import Interpreter
from eqopt.audit.semantics.interpreter.tables import Table

__all__ = ["Behaviour", "Ending", "Inputs", "Interpreter", "Storage", "Table", "Window"]
