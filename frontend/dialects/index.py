"""The index dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from eqopt.frontend.attributes import INTEGER_PREDICATES, OpaqueAttr
from eqopt.frontend.dialects.shared import CAST
from eqopt.frontend.errors import require
from eqopt.frontend.ir import Op
from eqopt.frontend.opinfo import Effect, OpInfo
from eqopt.frontend.properties import BOOL, integer, keywords
from eqopt.frontend.types import INDEX, IndexType, IntegerType

if TYPE_CHECKING:
    from eqopt.frontend.verifier import Context

_PREDICATE = keywords({name: OpaqueAttr(f"#index<cmp_predicate {name}>") for name in INTEGER_PREDICATES})


def _binary(names: str, effect: Effect = Effect.PURE) -> list[OpInfo]:
    signature = ("lhs:index rhs:index", "result:index", "$lhs , $rhs attr-dict")
    return [OpInfo(f"index.{name}", *signature, effect=effect) for name in names.split()]


def _verify_cast(op: Op, context: Context) -> None:
    classes = {type(op.operands[0].type), type(op.results[0].type)}
    require(classes == {IndexType, IntegerType}, "casts between index and an integer type")


RECORDS = [
    *_binary("add mul maxs maxu mins minu and or xor sub shl shrs shru"),
    *_binary("divs divu ceildivs ceildivu floordivs rems remu", Effect.MAY_TRAP),
    *(OpInfo(name, "source", "result", CAST, verify=_verify_cast) for name in ("index.casts", "index.castu")),
    OpInfo("index.cmp", "lhs:index rhs:index", "result:i1", "$pred ~( $lhs , $rhs ) attr-dict", {"pred": _PREDICATE}),
    OpInfo("index.sizeof", "", "result:index"),
    OpInfo("index.constant", "", "result:index", "attr-dict $value", {"value": integer(INDEX, "an integer")}),
    OpInfo("index.bool.constant", "", "result:i1", "attr-dict $value", {"value": BOOL}),
]
