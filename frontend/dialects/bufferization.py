"""The bufferization dialect, which stands between tensors and memrefs."""

from __future__ import annotations

from functools import partial

from eqopt.frontend.dialects.shared import CAST
from eqopt.frontend.dialects.tensor import require_compatible_shapes, require_dynamic_sizes, require_one_element_type
from eqopt.frontend.errors import require
from eqopt.frontend.ir.constraints import require_types
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I1, MemRefType, OpaqueType, TensorType
from eqopt.frontend.syntax.formats import Draft, Element, View
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo
from eqopt.frontend.syntax.properties import ANY, SEGMENTS, UNIT, integers, optional
from eqopt.frontend.syntax.reader import Reader

_ACCESS = "[[ restrict $restrict ]] [[ writable $writable ]]"
_ACCESS_FLAGS = {"restrict": UNIT, "writable": UNIT}

_record = partial(OpInfo, effect=Effect.UNKNOWN)


class _Ownership(Element, word="ownership"):
    """No text: there is an i1 result for each retained memref."""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.types["results"] = [I1] * len(draft.operands.get("retained", ()))

    def write(self, view: View) -> str:
        return ""


def _verify_alike(op: Op, context: Context) -> None:
    first, second = (op.operands + op.results)[:2]
    require_one_element_type(first, second)
    require_compatible_shapes(first, second)


def _verify_conversion(op: Op, context: Context) -> None:
    """Another dialect's types may stand in for tensors and memrefs."""
    tensor, buffer = op.operands + op.results if op.name == "bufferization.to_buffer" else op.results + op.operands
    fits = isinstance(tensor.type, TensorType | OpaqueType) and isinstance(buffer.type, MemRefType | OpaqueType)
    require(fits, "converts between a tensor and a memref")
    if isinstance(tensor.type, TensorType) and isinstance(buffer.type, MemRefType):
        _verify_alike(op, context)
        require(tensor.type.shape == buffer.type.shape, "cannot change the shape")


def _verify_allocation(op: Op, context: Context) -> None:
    sizes, copies, _ = integers(op, SEGMENTS)
    if copies:
        require(not sizes, "takes no sizes beside a tensor to copy")
    else:
        require_dynamic_sizes(op.operands[:sizes], op.results[0])


def _verify_materialization(op: Op, context: Context) -> None:
    _verify_alike(op, context)
    destination = op.operands[1].type
    if isinstance(destination, TensorType):
        require_types(op.results, [destination], "a result")
        require(not op.properties, "takes restrict and writable only with a memref")
    else:
        require(not op.results and "writable" in op.properties, "needs writable, and has no result, with a memref")


def _verify_dealloc(op: Op, context: Context) -> None:
    memrefs, conditions, retained = integers(op, SEGMENTS)
    require(memrefs == conditions, "expects one condition for each memref")
    require(len(op.results) == retained, "expects one result for each retained memref")


RECORDS = [
    _record(
        "bufferization.alloc_tensor",
        "sizes*:index copy?:result size_hint?:index",
        "result:Tensor",
        "~( $sizes ) [[ copy ~( $copy ) ]] [[ size_hint ~= ~$size_hint ]] attr-dict : type($result)",
        {"memory_space": optional(ANY)},
        verify=_verify_allocation,
    ),
    _record("bufferization.dealloc_tensor", "tensor:Tensor", "", "$tensor attr-dict : type($tensor)"),
    _record("bufferization.clone", "source:AnyMemRef", "result:AnyMemRef", CAST, verify=_verify_alike),
    _record(
        "bufferization.to_tensor",
        "buffer",
        "result",
        f"$buffer {_ACCESS} attr-dict : type($buffer) to type($result)",
        _ACCESS_FLAGS,
        verify=_verify_conversion,
    ),
    _record(
        "bufferization.to_buffer",
        "tensor",
        "result",
        "$tensor [[ read_only $read_only ]] attr-dict : type($tensor) to type($result)",
        {"read_only": UNIT},
        verify=_verify_conversion,
    ),
    _record(
        "bufferization.materialize_in_destination",
        "source:Tensor dest:Shaped",
        "result?",
        f"$source in {_ACCESS} $dest attr-dict : functional($source,$dest,$result)",
        _ACCESS_FLAGS,
        verify=_verify_materialization,
    ),
    _record(
        "bufferization.dealloc",
        "memrefs*:AnyMemRef conditions*:i1 retained*:AnyMemRef",
        "results*:i1",
        "[[ ( $memrefs : type($memrefs) ) if ( $conditions ) ]] [[ retain ( $retained : type($retained) ) ]] "
        "attr-dict ownership()",
        verify=_verify_dealloc,
    ),
]
