"""The ops of the vector dialect that programs need to reach memory and to print."""

from __future__ import annotations

from eqopt.frontend.dialects.shared import ACCESS_HINTS, load_and_store, require_rank
from eqopt.frontend.errors import require
from eqopt.frontend.ir.attributes import OpaqueAttr
from eqopt.frontend.ir.constraints import memref_of
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import bit_width, element_of
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo
from eqopt.frontend.syntax.properties import STRING, keywords, optional

_MARKS = ("no_punctuation", "newline", "comma", "open", "close")
_PUNCTUATION = keywords({f"<{mark}>": OpaqueAttr(f"#vector.punctuation<{mark}>") for mark in _MARKS})


def _verify_access(op: Op, context: Context) -> None:
    vector, memref, *indices = op.results + op.operands
    require_rank(memref, len(indices))
    held = memref_of(memref).element
    require(held in (vector.type, element_of(vector.type)), "expects a vector of the memref's elements")


def _verify_print(op: Op, context: Context) -> None:
    require(all(bit_width(value.type) is not None for value in op.operands), "prints numbers and vectors")
    if "stringLiteral" in op.properties:
        require(not op.operands and "punctuation" not in op.properties, "prints a string with nothing else")


RECORDS = [
    *load_and_store("vector.", "$base ~[ $indices ]", ACCESS_HINTS, _verify_access),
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
