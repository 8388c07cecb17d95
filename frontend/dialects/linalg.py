"""The linalg dialect. A structured op is a nest of loops, a map from them to each operand, and a scalar body."""

from __future__ import annotations

from collections.abc import Mapping

from eqopt.frontend.dialects import linalg_syntax, linalg_unstructured  # noqa: F401 (the first holds directives)
from eqopt.frontend.dialects.linalg_checks import verify_index, verify_structured, verify_yield
from eqopt.frontend.dialects.linalg_maps import drop_memo
from eqopt.frontend.dialects.linalg_named import CASTING, ELEMENTWISE_KIND, ITERATOR, MATMULS, NAMED, TYPE_FUNCTION
from eqopt.frontend.ir.attributes import DenseAttr
from eqopt.frontend.ir.types import I64, TensorType, VectorType
from eqopt.frontend.syntax.opinfo import Effect, OpInfo, Role
from eqopt.frontend.syntax.properties import I64_ARRAY, MAP, STRING, Kind, array_of, integer, optional

_OPERANDS = "[[ ins ~( $inputs : type($inputs) ) ]] [[ outs ~( $outputs : type($outputs) ) ]]"
_NAMED = f"inherent() attr-dict {_OPERANDS} more-attributes() returns() implied-body()"
_WITH_MAPS = f"maps($indexing_maps) {_NAMED} usual-maps()"
_TIED = f"inherent() more-attributes() {_OPERANDS} tied-results()"
_MAPS = array_of(MAP)


def _structured(
    name: str, syntax: str, properties: Mapping[str, Kind], operands: str = "inputs* outputs*:Shaped"
) -> OpInfo:
    return OpInfo(
        name,
        operands,
        "results*",
        syntax,
        properties,
        regions="body",
        verify=verify_structured,
        settle=drop_memo,
        effect=Effect.UNKNOWN,
        pure_on_tensors=True,
        role=Role.LINALG,
        single_block=True,
        equal_runs=name == "linalg.reduce",
    )


def _steps(count: int) -> Kind:
    types = (TensorType((count,), I64), VectorType((count,), I64))
    return optional(Kind(f"a dense {types[0]}", lambda each: isinstance(each, DenseAttr) and each.type in types))


def _named(name: str) -> OpInfo:
    if axes := {"linalg.transpose": "permutation", "linalg.broadcast": "dimensions"}.get(name):
        syntax = f"{_TIED} {axes} = ${axes} attr-dict implied-body()"
        return _structured(name, syntax, {axes: I64_ARRAY}, "inputs:Shaped outputs:Shaped")
    properties = {"cast": optional(TYPE_FUNCTION)} if name in CASTING else {}
    if name in MATMULS:
        return _structured(name, _WITH_MAPS, properties | {"indexing_maps": optional(_MAPS)})
    if name == "linalg.contract":
        return _structured(name, f"indexing_maps = $indexing_maps {_NAMED}", properties | {"indexing_maps": _MAPS})
    if windows := NAMED[name].windows:
        properties = dict.fromkeys(("strides", "dilations"), _steps(windows))
    return _structured(name, _NAMED, properties)


_STRUCTURED = [
    _structured(
        "linalg.generic",
        f"traits() inherent() more-attributes() {_OPERANDS} attrs() $body returns()",
        {
            "indexing_maps": _MAPS,
            "iterator_types": array_of(ITERATOR),
            **dict.fromkeys(("doc", "library_call"), optional(STRING)),
        },
    ),
    _structured("linalg.map", f"payload() {_TIED} attr-dict payload-body()", {}, "inputs*:Shaped outputs:Shaped"),
    _structured(
        "linalg.reduce",
        f"payload() {_TIED} dimensions = $dimensions attr-dict payload-body()",
        {"dimensions": I64_ARRAY},
        "inputs*:Shaped outputs*:Shaped",
    ),
    _structured(
        "linalg.elementwise", f"kind ~= ~$kind {_WITH_MAPS}", {"kind": ELEMENTWISE_KIND, "indexing_maps": _MAPS}
    ),
    *map(_named, NAMED),
]
_PARENTS = tuple(info.name for info in _STRUCTURED)

RECORDS = [
    *_STRUCTURED,
    OpInfo(
        "linalg.yield",
        "operands*",
        format="$operands attr-dict [[ : type($operands) ]]",
        verify=verify_yield,
        terminator=True,
        parents=_PARENTS,
        role=Role.YIELD,
    ),
    OpInfo(
        "linalg.index",
        "",
        "result:index",
        "$dim attr-dict : type($result)",
        {"dim": integer(I64, "a loop's number", lambda value: value >= 0)},
        verify=verify_index,
        effect=Effect.UNKNOWN,  # it means nothing outside its body
        parents=_PARENTS,
    ),
    *linalg_unstructured.RECORDS,
]
