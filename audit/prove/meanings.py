"""A declared op with attributes or whole tensors, spelled out in the ops that it means."""

from __future__ import annotations

from eqopt.egraph.encode.encoder import Encoder, Needs
from eqopt.egraph.encode.program import Assumptions
from eqopt.egraph.encode.storage import Callees
from eqopt.egraph.terms import BasicBlock, BlockList, Do
from eqopt.extract.elaborate.elaborator import elaborate
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.rules.eval import declared
from eqopt.rules.language.vocabulary import Vocabulary


def spelled_out(op: Op, vocabulary: Vocabulary) -> tuple[list[Op], Value] | None:
    """Ops on the same operands, and the value that they give. None if the declaration does not cover this op."""
    program = declared.program_for(
        vocabulary, Callees(Op("builtin.module", regions=[Region([Block()])])), Assumptions()
    )
    encoder, terms, operands = Encoder(program, Needs(), set()), program.terms, list(dict.fromkeys(op.operands))
    if not encoder.is_shaped(op):
        return None
    parameters = encoder.bind(operands, None)
    encoder.shaped(op, [])
    if (meaning := declared.meaning(vocabulary, program, encoder.values[op.results[0]])) is None:
        return None
    exit_ = terms.new(Do, "func.return", tag=terms.untagged, operands=[meaning], regions=terms.nil, results=())
    code = terms.new(BasicBlock, label=terms.untagged, parameters=parameters, body=terms.sequence([exit_]))
    (block,) = elaborate(terms, terms.new(BlockList, blocks=terms.sequence([code])), {}, affine_scope=False).blocks
    given = dict(zip(block.arguments, operands, strict=True))
    for each in (inner for outer in block.ops for inner in outer.walk()):
        each.operands = [given.get(value, value) for value in each.operands]
    return block.ops[:-1], block.ops[-1].operands[0]
