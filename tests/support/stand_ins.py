"""One meaning, of the many allowed, for other dialects' regions and branches, so that a test can run them."""

from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.ops import Op


def with_stand_ins(module):
    """An unknown op runs each of its regions once, and an unknown branch is taken. Both still leave their trace."""
    for block in [block for op in module.walk() for region in op.regions for block in region.blocks]:
        block.ops = [new for op in block.ops for new in _stand_in(op)]
    return module


def _stand_in(op):
    if op.name in OPS:
        return [op]
    if len(op.successors) == 1:
        target = op.successors.pop()
        return [op, Op("cf.br", op.operands[: len(target.arguments)], successors=[target])]
    if not all(len(region.blocks) == 1 and not region.blocks[0].arguments for region in op.regions):
        return [op]
    regions, op.regions = op.regions, []
    for region in regions:
        region.blocks[0].ops.append(Op("scf.yield"))
    return [*(Op("scf.execute_region", regions=[region]) for region in regions), op]
