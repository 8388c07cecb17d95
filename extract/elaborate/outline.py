"""Some statements as a function of their own."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.egraph.terms import UNIT, BasicBlock, BlockList, Do, In, Name, Origin, Term, Terms, defined
from eqopt.extract.elaborate.elaborator import elaborate
from eqopt.frontend.ir.attributes import StringAttr, TypeAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import FunctionType


def as_function(terms: Terms, code: Sequence[Term], results: Sequence[Term]) -> Op:
    """It takes the names that the plain statements use, and stands in no module."""
    sequence = terms.sequence(code)
    arguments = sorted(_names(sequence) - defined(sequence), key=lambda name: name.id)
    end = terms.new(Do, "func.return", tag=terms.untagged, operands=results, regions=terms.nil, results=())
    body = terms.sequence([*code, end])
    block = terms.new(BasicBlock, label=terms.name(UNIT, Origin()), parameters=arguments, body=body)
    region = elaborate(terms, terms.new(BlockList, blocks=terms.sequence([block])), {}, lenient=True)
    type_ = FunctionType(tuple([name.type for name in arguments]), tuple([name.type for name in results]))
    return Op("func.func", (), (), {"sym_name": StringAttr("nest"), "function_type": TypeAttr(type_)}, [region])


def results_of(code: Sequence[Term]) -> list[Term]:
    """The names that the statements leave to later code."""
    return [name for statement in code for name in getattr(statement, "results", ())]


def _names(code: Term) -> set[Term]:
    seen, pending = {code}, [code]
    while pending:
        term = pending.pop()
        fresh = set((term.value,) if isinstance(term, In) else term.kids) - seen
        seen |= fresh
        pending += fresh
    return {term for term in seen if isinstance(term, Name) and term.type is not UNIT}
