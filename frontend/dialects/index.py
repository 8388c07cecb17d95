"""The index dialect."""

from __future__ import annotations

from typing import Any

from eqopt.frontend.dialects import arith
from eqopt.frontend.dialects.shared import CAST
from eqopt.frontend.errors import require
from eqopt.frontend.ir.attributes import INTEGER_PREDICATES, OpaqueAttr
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import INDEX, IndexType, IntegerType
from eqopt.frontend.syntax.opinfo import Context, OpInfo
from eqopt.frontend.syntax.properties import BOOL, integer, keywords

_PREDICATE = keywords({name: OpaqueAttr(f"#index<cmp_predicate {name}>") for name in INTEGER_PREDICATES})
_ARITH = {info.name: info for info in arith.RECORDS}
_BINARY = "add mul and or xor mins maxs minu maxu sub shl shrs shru divs divu ceildivs ceildivu floordivs rems remu"
_PAIR = "lhs:index rhs:index"


def _like(model: str, name: str, *signature: Any, **more: Any) -> OpInfo:
    """An op that means what one of arith does at 64 bits."""
    keys = ("role", "meaning", "effect", "price", "commutative", "cast")
    more.update((key, getattr(_ARITH[f"arith.{model}"], key)) for key in keys)
    return OpInfo(f"index.{name}", *signature, **more)


def _verify_cast(op: Op, context: Context) -> None:
    classes = {type(op.operands[0].type), type(op.results[0].type)}
    require(classes == {IndexType, IntegerType}, "casts between index and an integer type")


RECORDS = [
    *(_like(f"{name}i", name, _PAIR, "result:index", "$lhs , $rhs attr-dict") for name in _BINARY.split()),
    _like("index_cast", "casts", "source", "result", CAST, verify=_verify_cast),
    _like("index_castui", "castu", "source", "result", CAST, verify=_verify_cast),
    _like(
        "cmpi", "cmp", _PAIR, "result:i1", "$pred ~( $lhs , $rhs ) attr-dict", {"pred": _PREDICATE}, predicate="pred"
    ),
    _like("constant", "constant", "", "result:index", "attr-dict $value", {"value": integer(INDEX, "an integer")}),
    _like("constant", "bool.constant", "", "result:i1", "attr-dict $value", {"value": BOOL}),
    OpInfo("index.sizeof", "", "result:index", meaning=("index_width",)),
]
