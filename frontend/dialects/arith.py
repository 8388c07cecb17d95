"""The arith dialect."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from operator import add, and_, mul, or_, sub, truediv, xor
from typing import Any

from eqopt.frontend.dialects.shared import FAST, elementwise, type_of
from eqopt.frontend.errors import Invalid, require, shorten
from eqopt.frontend.ir import types as t
from eqopt.frontend.ir.attributes import FLOAT_PREDICATES, INTEGER_PREDICATES, ROUNDINGS
from eqopt.frontend.ir.constraints import CASTS, is_signless, require_types
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.syntax.formats import Draft, Element, View
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo, Price, Role
from eqopt.frontend.syntax.properties import ANY, FASTMATH, OVERFLOW, UNIT, Kind, enumeration, optional
from eqopt.frontend.syntax.reader import Reader

SIGNED, UNSIGNED = True, False
# The syntax and the properties of each kind of flag.
Flags = tuple[str, Mapping[str, Kind]]
_PLAIN: Flags = ("attr-dict", {})
_WRAPS: Flags = ("[[ overflow ~$overflowFlags ]] attr-dict", {"overflowFlags": OVERFLOW})
_EXACT: Flags = ("[[ exact $isExact ]] attr-dict", {"isExact": UNIT})
_FAST: Flags = (FAST, {"fastmath": FASTMATH})
_EXTENDS: Flags = (FAST, {"fastmath": optional(FASTMATH)})  # here MLIR tells `none` from no flags
_ROUNDING = optional(enumeration(ROUNDINGS, t.I32))
_ROUNDS: Flags = (f"[[ $roundingmode ]] {FAST}", {"roundingmode": _ROUNDING, **_EXTENDS[1]})


def _binary(class_: str, name: str, meaning: tuple[Any, ...], flags: Flags = _PLAIN, **more: Any) -> OpInfo:
    signature = ("lhs:result rhs:result", f"result:{class_}", f"$lhs , $rhs {flags[0]} : type($result)", flags[1])
    return elementwise(f"arith.{name}", *signature, meaning=meaning, **more)


_integer, _float = partial(_binary, "IntLike"), partial(_binary, "FloatLike")


def _division(name: str, is_signed: bool, rounding: str, latency: int, busy: int, flags: Flags = _PLAIN) -> OpInfo:
    price = Price(latency, "call", busy)
    return _integer(name, ("divide", is_signed, rounding), flags, effect=Effect.MAY_TRAP, price=price)


def _extended(name: str, function: object, is_signed: bool) -> OpInfo:
    product = ("lhs:low rhs:low", "low:IntLike high:low", "$lhs , $rhs attr-dict : type($low)")
    sum_ = ("lhs:sum rhs:sum", "sum:IntLike overflow:bool(sum)", "$lhs , $rhs attr-dict : type($sum) , type($overflow)")
    signature, price = (product, Price(4, "multiply", 2)) if function is mul else (sum_, None)
    meaning = ("extended", function, is_signed)
    return elementwise(f"arith.{name}", *signature, meaning=meaning, price=price, commutative=True)


def _frame(type_: t.Type) -> tuple[object, t.Type]:
    """What a cast keeps, and the element that it changes."""
    if isinstance(type_, t.MemRefType):
        return ("memref", type_.shape), type_.element
    return t.with_element(type_, t.I1), t.element_of(type_)


def _verify_cast(cast: str, op: Op, context: Context) -> None:
    before, after = op.operands[0].type, op.results[0].type
    (frame, element), (new_frame, new_element) = _frame(before), _frame(after)
    if frame != new_frame or (cast and not CASTS[cast](element, new_element)):
        raise Invalid(f"cannot cast {shorten(before)} to {shorten(after)}")


def _cast(
    name: str, classes: str, cast: str, meaning: tuple[Any, ...], flags: Flags = _PLAIN, price: Price | None = None
) -> OpInfo:
    source, _, result = classes.partition(" to ")
    signature = (f"in:{source}", f"out:{result or source}", f"$in {flags[0]} : type($in) to type($out)", flags[1])
    verify = partial(_verify_cast, cast)
    return elementwise(f"arith.{name}", *signature, verify=verify, cast=cast, meaning=meaning, price=price)


def _scaling(name: str, cast: str, flags: Flags) -> OpInfo:
    syntax, verify = f"$in , $scale {flags[0]} : type($in) , type($scale) to type($out)", partial(_verify_cast, cast)
    return OpInfo(name, "in:FloatLike scale:FloatLike", "out:FloatLike", syntax, flags[1], verify=verify)


def _compare(name: str, class_: str, predicates: tuple[str, ...], flags: Flags, **more: Any) -> OpInfo:
    syntax = f"$predicate , $lhs , $rhs {flags[0]} : type($lhs)"
    signature = (
        f"lhs:{class_} rhs:lhs",
        "result:bool(lhs)",
        syntax,
        {"predicate": enumeration(predicates), **flags[1]},
    )
    return elementwise(name, *signature, predicate="predicate", **more)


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


_CONSTANT = ("", "result", "attr-dict typed($value,$result)", {"value": ANY})
_NEGATION = ("operand:result", "result:FloatLike", f"$operand {FAST} : type($result)", _FAST[1])

RECORDS = [
    OpInfo("arith.constant", *_CONSTANT, verify=_verify_constant, role=Role.CONSTANT, meaning=("constant",)),
    _integer("addi", ("wrapping", add), _WRAPS, commutative=True, identity="0"),
    _integer("muli", ("wrapping", mul), _WRAPS, commutative=True, identity="1", price=Price(3, "multiply")),
    _integer("subi", ("wrapping", sub), _WRAPS),
    _integer("andi", ("wrapping", and_), commutative=True, identity="-1"),
    _integer("ori", ("wrapping", or_), commutative=True, identity="0"),
    _integer("xori", ("wrapping", xor), commutative=True, identity="0"),
    _integer("minsi", ("pick", min, SIGNED), commutative=True, identity="greatest"),
    _integer("maxsi", ("pick", max, SIGNED), commutative=True, identity="least"),
    _integer("minui", ("pick", min, UNSIGNED), commutative=True, identity="-1"),
    _integer("maxui", ("pick", max, UNSIGNED), commutative=True, identity="0"),
    _integer("shli", ("shift_left",), _WRAPS),
    _integer("shrsi", ("shift_right", SIGNED), _EXACT),
    _integer("shrui", ("shift_right", UNSIGNED), _EXACT),
    _division("divsi", SIGNED, "toward_zero", 13, 7, _EXACT),
    _division("divui", UNSIGNED, "toward_zero", 12, 6, _EXACT),
    _division("ceildivsi", SIGNED, "upward", 17, 9),
    _division("ceildivui", UNSIGNED, "upward", 15, 8),
    _division("floordivsi", SIGNED, "downward", 17, 9),
    _division("remsi", SIGNED, "remainder", 13, 7),
    _division("remui", UNSIGNED, "remainder", 12, 6),
    _extended("addui_extended", add, UNSIGNED),
    _extended("mulsi_extended", mul, SIGNED),
    _extended("mului_extended", mul, UNSIGNED),
    _float("addf", ("arithmetic", add), _FAST, commutative=True, identity="-0.0", price=Price(3, "add")),
    _float("mulf", ("arithmetic", mul), _FAST, commutative=True, identity="1.0", price=Price(3.5, "multiply")),
    _float("subf", ("arithmetic", sub), _FAST, price=Price(3, "add")),
    _float("divf", ("arithmetic", truediv), _FAST, price=Price(13, "divide", 4.5)),
    _float("remf", ("remainder",), _FAST, price=Price(40, "call", 25)),
    _float("minimumf", ("extreme", min, "nan"), _FAST, commutative=True, identity="inf", price=Price(4, "add", 3)),
    _float("maximumf", ("extreme", max, "nan"), _FAST, commutative=True, identity="-inf", price=Price(4, "add", 3)),
    _float("minnumf", ("extreme", min, "number"), _FAST, identity="nan", price=Price(3, "add", 2)),
    _float("maxnumf", ("extreme", max, "number"), _FAST, identity="nan", price=Price(3, "add", 2)),
    elementwise("arith.negf", *_NEGATION, meaning=("sign", "flip")),
    _cast("extsi", "FixedIntLike", "wider", ("resize", SIGNED)),
    _cast("extui", "FixedIntLike", "wider", ("resize", UNSIGNED)),
    _cast("trunci", "FixedIntLike", "narrower", ("truncate",), _WRAPS),
    _cast("extf", "FloatLike", "wider", ("convert",), _EXTENDS, Price(3, "add")),
    _cast("truncf", "FloatLike", "narrower", ("convert",), _ROUNDS, Price(3, "add")),
    _cast("sitofp", "FixedIntLike to FloatLike", "", ("from_integer", SIGNED), price=Price(4, "add")),
    _cast("uitofp", "FixedIntLike to FloatLike", "", ("from_integer", UNSIGNED), price=Price(4, "add")),
    _cast("fptosi", "FloatLike to FixedIntLike", "", ("to_integer", SIGNED), price=Price(4, "add")),
    _cast("fptoui", "FloatLike to FixedIntLike", "", ("to_integer", UNSIGNED), price=Price(4, "add")),
    _cast("index_cast", "Any", "index", ("resize", SIGNED)),
    _cast("index_castui", "Any", "index", ("resize", UNSIGNED)),
    _cast("bitcast", "Any", "as wide", ("bitcast",)),
    _scaling("arith.scaling_extf", "wider", _EXTENDS),
    _scaling("arith.scaling_truncf", "narrower", _ROUNDS),
    _compare("arith.cmpi", "IntLike", INTEGER_PREDICATES, _PLAIN, meaning=("compare",)),
    _compare("arith.cmpf", "FloatLike", FLOAT_PREDICATES, _FAST, meaning=("compare_floats",), price=Price(2, "add")),
    elementwise(
        "arith.select",
        "condition:BoolLike true_value:result false_value:result",
        "result",
        "$condition , $true_value , $false_value attr-dict : select-types()",
        verify=_verify_select,
        meaning=("select",),
    ),
]
