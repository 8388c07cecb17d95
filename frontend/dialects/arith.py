"""The arith dialect."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from eqopt.frontend import types as t
from eqopt.frontend.attributes import FLOAT_PREDICATES, INTEGER_PREDICATES, ROUNDINGS
from eqopt.frontend.constraints import is_signless, require_types
from eqopt.frontend.dialects.shared import FAST, type_of
from eqopt.frontend.errors import Invalid, require, shorten
from eqopt.frontend.formats import Draft, Element, View
from eqopt.frontend.ir import Op
from eqopt.frontend.opinfo import Effect, OpInfo
from eqopt.frontend.properties import ANY, FASTMATH, OVERFLOW, UNIT, Kind, enumeration, optional
from eqopt.frontend.reader import Reader

if TYPE_CHECKING:
    from eqopt.frontend.verifier import Context

# The syntax and the properties of each kind of flag.
Flags = tuple[str, Mapping[str, Kind]]
_PLAIN: Flags = ("attr-dict", {})
_WRAPS: Flags = ("[[ overflow ~$overflowFlags ]] attr-dict", {"overflowFlags": OVERFLOW})
_EXACT: Flags = ("[[ exact $isExact ]] attr-dict", {"isExact": UNIT})
_FAST: Flags = (FAST, {"fastmath": FASTMATH})
_EXTENDS: Flags = (FAST, {"fastmath": optional(FASTMATH)})  # here MLIR tells `none` from no flags
_ROUNDING = optional(enumeration(ROUNDINGS, t.I32))
_ROUNDS: Flags = (f"[[ $roundingmode ]] {FAST}", {"roundingmode": _ROUNDING, **_EXTENDS[1]})


def _binary(names: str, class_: str, flags: Flags = _PLAIN, effect: Effect = Effect.PURE) -> list[OpInfo]:
    signature = ("lhs:result rhs:result", f"result:{class_}", f"$lhs , $rhs {flags[0]} : type($result)", flags[1])
    return [OpInfo(f"arith.{name}", *signature, effect=effect) for name in names.split()]


def _frame(type_: t.Type) -> tuple[object, t.Type]:
    """What a cast keeps, and the element that it changes."""
    if isinstance(type_, t.MemRefType):
        return ("memref", type_.shape), type_.element
    return t.with_element(type_, t.I1), t.element_of(type_)


def _verify_cast(test: Callable[[t.Type, t.Type], bool] | None, op: Op, context: Context) -> None:
    before, after = op.operands[0].type, op.results[0].type
    (frame, element), (new_frame, new_element) = _frame(before), _frame(after)
    if frame != new_frame or (test and not test(element, new_element)):
        raise Invalid(f"cannot cast {shorten(before)} to {shorten(after)}")


def _cast(
    names: str, source: str, result: str, test: Callable[[t.Type, t.Type], bool] | None = None, flags: Flags = _PLAIN
) -> list[OpInfo]:
    signature = (f"in:{source}", f"out:{result}", f"$in {flags[0]} : type($in) to type($out)", flags[1])
    return [OpInfo(f"arith.{name}", *signature, verify=partial(_verify_cast, test)) for name in names.split()]


def _widens(before: t.Type, after: t.Type) -> bool:
    return (t.bit_width(before) or 0) < (t.bit_width(after) or 0)


def _narrows(before: t.Type, after: t.Type) -> bool:
    return _widens(after, before)


def _crosses_index(before: t.Type, after: t.Type) -> bool:
    return (before == t.INDEX and is_signless(after)) or (after == t.INDEX and is_signless(before))


def _keeps_bits(before: t.Type, after: t.Type) -> bool:
    numbers = all(is_signless(each) or isinstance(each, t.FloatType) for each in (before, after))
    return numbers and t.bit_width(before) == t.bit_width(after)


def _scaling(name: str, test: Callable[[t.Type, t.Type], bool], flags: Flags) -> OpInfo:
    syntax = f"$in , $scale {flags[0]} : type($in) , type($scale) to type($out)"
    return OpInfo(
        name, "in:FloatLike scale:FloatLike", "out:FloatLike", syntax, flags[1], verify=partial(_verify_cast, test)
    )


def _compare(name: str, class_: str, predicates: tuple[str, ...], flags: Flags) -> OpInfo:
    syntax = f"$predicate , $lhs , $rhs {flags[0]} : type($lhs)"
    properties = {"predicate": enumeration(predicates), **flags[1]}
    return OpInfo(name, f"lhs:{class_} rhs:lhs", "result:bool(lhs)", syntax, properties)


class _SelectTypes(Element, word="select-types"):
    """The result's type, after the condition's unless that is i1."""

    def read(self, reader: Reader, draft: Draft) -> None:
        first = reader.type()
        condition, result = (first, reader.type()) if reader.accept(",") else (t.I1, first)
        draft.types.update(condition=[condition], result=[result])

    def write(self, view: View) -> str:
        condition, result = view.op.operands[0].type, view.op.results[0].type
        return str(result) if condition == t.I1 else f"{condition}, {result}"


def _verify_select(op: Op, context: Context) -> None:
    if op.operands[0].type != t.I1:
        require_types(op.operands[:1], [t.with_element(op.results[0].type, t.I1)], "a condition")


def _verify_constant(op: Op, context: Context) -> None:
    type_ = op.results[0].type
    require(type_of(op.properties["value"]) == type_, "expects a value of the type of its result")
    require(not isinstance(type_, t.IntegerType) or is_signless(type_), "expects a signless integer type")


RECORDS = [
    OpInfo("arith.constant", "", "result", "attr-dict typed($value,$result)", {"value": ANY}, verify=_verify_constant),
    *_binary("addi muli subi shli", "IntLike", _WRAPS),
    *_binary("andi ori xori maxsi maxui minsi minui", "IntLike"),
    *_binary("shrsi shrui", "IntLike", _EXACT),
    *_binary("divsi divui", "IntLike", _EXACT, Effect.MAY_TRAP),
    *_binary("ceildivsi ceildivui floordivsi remsi remui", "IntLike", effect=Effect.MAY_TRAP),
    *_binary("addf mulf maximumf minimumf maxnumf minnumf subf divf remf", "FloatLike", _FAST),
    OpInfo("arith.negf", "operand:result", "result:FloatLike", f"$operand {FAST} : type($result)", _FAST[1]),
    OpInfo(
        "arith.addui_extended",
        "lhs:sum rhs:sum",
        "sum:IntLike overflow:bool(sum)",
        "$lhs , $rhs attr-dict : type($sum) , type($overflow)",
    ),
    *(
        OpInfo(name, "lhs:low rhs:low", "low:IntLike high:low", "$lhs , $rhs attr-dict : type($low)")
        for name in ("arith.mulsi_extended", "arith.mului_extended")
    ),
    *_cast("extsi extui", "FixedIntLike", "FixedIntLike", _widens),
    *_cast("trunci", "FixedIntLike", "FixedIntLike", _narrows, _WRAPS),
    *_cast("extf", "FloatLike", "FloatLike", _widens, _EXTENDS),
    *_cast("truncf", "FloatLike", "FloatLike", _narrows, _ROUNDS),
    *_cast("sitofp uitofp", "FixedIntLike", "FloatLike"),
    *_cast("fptosi fptoui", "FloatLike", "FixedIntLike"),
    *_cast("index_cast index_castui", "Any", "Any", _crosses_index),
    *_cast("bitcast", "Any", "Any", _keeps_bits),
    _scaling("arith.scaling_extf", _widens, _EXTENDS),
    _scaling("arith.scaling_truncf", _narrows, _ROUNDS),
    _compare("arith.cmpi", "IntLike", INTEGER_PREDICATES, _PLAIN),
    _compare("arith.cmpf", "FloatLike", FLOAT_PREDICATES, _FAST),
    OpInfo(
        "arith.select",
        "condition:BoolLike true_value:result false_value:result",
        "result",
        "$condition , $true_value , $false_value attr-dict : select-types()",
        verify=_verify_select,
    ),
]
