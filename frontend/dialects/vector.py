"""The vector dialect. Its other modules have the ops that move lanes, combine them, and reach memory."""

from __future__ import annotations

from collections.abc import Callable

from eqopt.frontend.dialects import vector_arithmetic, vector_lanes, vector_memory
from eqopt.frontend.dialects.shared import YIELD, body
from eqopt.frontend.dialects.vector_shared import Axis, axes_of, require_mask, require_type, vector_with
from eqopt.frontend.errors import Invalid, require, shorten
from eqopt.frontend.ir.attributes import OpaqueAttr
from eqopt.frontend.ir.constraints import require_types, types_of
from eqopt.frontend.ir.ops import Block, Op, Region
from eqopt.frontend.ir.types import I1, FunctionType, bit_width
from eqopt.frontend.syntax.formats import Draft, Element, View
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo, Price
from eqopt.frontend.syntax.properties import STRING, keywords, optional
from eqopt.frontend.syntax.reader import Reader

_MARKS = ("no_punctuation", "newline", "comma", "open", "close")
_PUNCTUATION = keywords({f"<{mark}>": OpaqueAttr(f"#vector.punctuation<{mark}>") for mark in _MARKS})

# The ops that vector.mask may hold, and the axes of the mask for each.
_MASKABLE: dict[str, Callable[[Op], list[Axis]]] = {
    "vector.reduction": lambda op: axes_of(op.operands[0].type),
    "vector.multi_reduction": lambda op: axes_of(op.operands[0].type),
    "vector.outerproduct": lambda op: axes_of(op.results[0].type),
    "vector.contract": vector_arithmetic.loops_of,
    "vector.gather": lambda op: axes_of(op.operands[-3].type),
    "vector.transfer_read": lambda op: axes_of(vector_memory.transfer_mask_type(op)),
    "vector.transfer_write": lambda op: axes_of(vector_memory.transfer_mask_type(op)),
}
_TAKES_PASSTHRU = ("vector.transfer_read",)


def _verify_print(op: Op, context: Context) -> None:
    require(all(bit_width(value.type) is not None for value in op.operands), "prints numbers and vectors")
    if "stringLiteral" in op.properties:
        require(not op.operands and "punctuation" not in op.properties, "prints a string with nothing else")


def _verify_mask(op: Op, context: Context) -> None:
    require_mask(op.operands[0])
    *masked, last = body(op.regions[0], (), "vector.yield").ops
    require(len(masked) <= 1, "masks at most one op")
    require_types(last.operands, types_of(op.results), "to yield values")
    for inner in masked:
        require(inner.name in _MASKABLE, f"cannot mask {shorten(inner.name)}")
        require(last.operands == inner.results, "must yield the results of the op that it masks")
        require(not op.operands[1:] or inner.name in _TAKES_PASSTHRU, f"cannot have a passthru for {inner.name}")
    if op.operands[1:]:
        require_types(op.results, [op.operands[1].type], "results")


def _verify_yield(op: Op, context: Context) -> None:
    """The type of a mask is checked here, since by now the masked op has been verified."""
    mask = context.parent
    if mask.name == "vector.mask" and (inner := mask.regions[0].blocks[0].ops[0]) is not op:
        require_type(mask.operands[0], vector_with(_MASKABLE[inner.name](inner), I1), f"the mask of {inner.name}")


class _Masked(Element, word="masked"):
    """`{ op }`. A yield of the op's results goes without saying."""

    def read(self, reader: Reader, draft: Draft) -> None:
        position, region = reader.position(reader.at), reader.region()
        region.blocks = region.blocks or [Block()]
        ops = region.blocks[0].ops
        if not ops or ops[-1].name != "vector.yield":
            ops.append(Op("vector.yield", ops[0].results if ops else ()))
            ops[-1].position = position
        draft.regions[self.name] = [region]

    def write(self, view: View) -> str:
        (region,) = view.op.regions
        if len(region.blocks) != 1 or not region.blocks[0].ops:
            raise Invalid("has no body")
        *masked, last = region.blocks[0].ops
        if len(masked) != 1 or last.operands != masked[0].results or last.attributes or last.location:
            return view.printer.region(region, self.info)
        alone = Block()
        alone.ops = masked
        text = view.printer.region(Region([alone]), self.info)[1:-1].strip()
        is_unnamed = last.operands and all(not value.name or value.name.isdigit() for value in last.operands)
        return f"{{ {text.partition(' = ')[2] if is_unnamed else text} }}"


class _MaskResults(Element, word="masked-results"):
    """`-> f32`, `-> (f32, i1)`, or nothing."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if reader.accept("->"):
            draft.types[self.name] = reader.result_types()

    def write(self, view: View) -> str:
        types = tuple(types_of(view.op.results))
        return str(FunctionType((), types)).removeprefix("() ") if types else ""


RECORDS = [
    *vector_lanes.RECORDS,
    *vector_arithmetic.RECORDS,
    *vector_memory.RECORDS,
    # The op inside does not mean what it would mean outside, so nothing may be moved out of the region or into it.
    OpInfo(
        "vector.mask",
        "mask:Vector passthru?",
        "results*",
        "$mask [[ , $passthru ]] masked($body) attr-dict : type($mask) masked-results($results)",
        regions="body",
        verify=_verify_mask,
        effect=Effect.UNKNOWN,
        price=Price(10, "load", 4),
        single_block=True,
    ),
    OpInfo("vector.yield", "operands*", format=YIELD, verify=_verify_yield, terminator=True),
    OpInfo(
        "vector.print",
        "source?",
        "",
        "[[ $source : type($source) ]] [[ str $stringLiteral ]] [[ punctuation $punctuation ]] attr-dict",
        {
            "punctuation": optional(_PUNCTUATION, OpaqueAttr("#vector.punctuation<newline>")),
            "stringLiteral": optional(STRING),
        },
        verify=_verify_print,
        effect=Effect.UNKNOWN,
        has_custom_form=lambda op: bool(op.operands or op.properties),  # alone, it would take the next op's result
    ),
]
