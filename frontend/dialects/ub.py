"""The ub dialect."""

from eqopt.frontend.ir.attributes import OpaqueAttr
from eqopt.frontend.syntax.opinfo import Effect, OpInfo, Role
from eqopt.frontend.syntax.properties import instance, optional

_POISON = instance(OpaqueAttr, "a poison attribute")._replace(
    read=lambda reader: reader.attribute_in_angles(),
    write=lambda attribute: f"<{attribute}>",
    starts=lambda word: word[:1] == "<",
)

RECORDS = [
    OpInfo(
        "ub.poison",
        "",
        "result",
        "attr-dict [[ $value ]] : type($result)",
        {"value": optional(_POISON, OpaqueAttr("#ub.poison"))},
        role=Role.ELEMENTWISE,
        meaning=("poison",),
    ),
    OpInfo("ub.unreachable", effect=Effect.UNKNOWN, terminator=True),
]
