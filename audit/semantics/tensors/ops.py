"""Which definition an op on tensors has."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from eqopt.audit.semantics.constants import elements_of
from eqopt.audit.semantics.engine import Datum, Definition, Engine
from eqopt.audit.semantics.layout import is_select, is_tensor, poison_of
from eqopt.audit.semantics.tensors import bufferization, dialect, linalg
from eqopt.frontend.interfaces import LINALG
from eqopt.frontend.ir.ops import Block, Op, Value
from eqopt.frontend.ir.types import ComplexType, MemRefType, TensorType, VectorType, element_of
from eqopt.frontend.semantics.meaning import NoMeaning, has_meaning
from eqopt.frontend.semantics.structured import structured

PARALLEL_INSERT = "tensor.parallel_insert_slice"
_DEFINITIONS = {**dialect.DEFINITIONS, **linalg.DEFINITIONS, **bufferization.DEFINITIONS}


def definition_of(op: Op) -> Definition | None:
    """None for any other op. One with a body gets, after its operands, a function that runs that body."""
    types = [value.type for value in (*op.operands, *op.results)]
    tensors = [type_ for type_ in types if isinstance(type_, TensorType)]
    if not all(map(is_tensor, tensors)):
        return None
    if op.name in LINALG:
        return linalg.structured_definition(op)
    if op.name in _DEFINITIONS or not tensors:
        return _DEFINITIONS.get(op.name)
    if op.name in ("arith.constant", "ub.poison"):
        return _constant(op, tensors[0])
    if is_select(op):
        return lambda engine, op, data: [engine.tensors.select(data[0], data[1], data[2], tensors[0].element)]
    has_lanes = any(isinstance(element_of(type_), ComplexType | VectorType | MemRefType) for type_ in types)
    return dialect.elementwise if has_meaning(op.name) and tensors == types and not has_lanes else None


def _constant(op: Op, type_: TensorType) -> Definition | None:
    if type_.shape is None or None in type_.shape:
        return None
    sizes = [size or 0 for size in type_.shape]
    if op.name == "ub.poison":
        return lambda engine, op, data: [engine.tensors.listed(type_.element, sizes, [poison_of(type_.element)])]
    items = elements_of(op.properties["value"], sizes, type_.element)
    return None if items is None else lambda engine, op, data: [engine.tensors.listed(type_.element, sizes, items)]


def body_of(op: Op) -> tuple[Block, list[Value]] | None:
    """The block that a definition runs, and the values that it passes."""
    if op.name in LINALG:
        body = structured(op).body
        return body, [*body.arguments, *(each.results[0] for each in linalg.index_ops(body))]
    return next(((block, list(block.arguments)) for region in op.regions for block in region.blocks), None)


def parallel_inserts(
    engine: Engine, body: Block, outputs: Sequence[Datum], read: Callable[[Op], Sequence[Datum]]
) -> list[Datum]:
    """The shared outputs of an scf.forall after one iteration. `read` gives an op's operands."""
    shared = dict(zip(body.arguments[len(body.arguments) - len(outputs) :], outputs, strict=True))
    for op in body.ops[-1].regions[0].blocks[0].ops:
        if op.name != PARALLEL_INSERT or op.operands[1] not in shared or not is_tensor(op.operands[1].type):
            raise NoMeaning(f"this {op.name} in scf.forall.in_parallel is not modelled")
        part, _, *dynamic = read(op)
        (shared[op.operands[1]],) = dialect.insert_slice(engine, op, [part, shared[op.operands[1]], *dynamic])
    return list(shared.values())
