"""The builtin dialect."""

from __future__ import annotations

from eqopt.frontend.dialects.shared import body
from eqopt.frontend.errors import require
from eqopt.frontend.ir.attributes import OpaqueAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo, Role
from eqopt.frontend.syntax.properties import SYMBOL_NAME, VISIBILITY, instance, optional

METADATA = "{-# #-}"  # the property of the outermost module that holds the file's resource blobs


def _verify_module(op: Op, context: Context) -> None:
    body(op.regions[0], ())
    require(all("." in name for name in op.attributes), "takes only attributes with a dialect prefix")


RECORDS = [
    OpInfo(
        "builtin.module",
        format="[[ $sym_name ]] attr-dict-with-keyword $body",
        properties={
            "sym_name": optional(SYMBOL_NAME),
            "sym_visibility": VISIBILITY,
            METADATA: optional(instance(OpaqueAttr, "file metadata")),
        },
        regions="body",
        verify=_verify_module,
        effect=Effect.UNKNOWN,
        isolated=True,
        single_block=True,
        no_terminator=True,
        role=Role.SYMBOL_TABLE,
    ),
    OpInfo(
        "builtin.unrealized_conversion_cast",
        "inputs*",
        "outputs*",
        "[[ $inputs : type($inputs) ]] to type($outputs) attr-dict",
        verify=lambda op, _: require(op.results, "expects at least one result"),
    ),
]
