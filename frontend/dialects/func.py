"""The func dialect."""

from __future__ import annotations

from eqopt.frontend.dialects.shared import YIELD, body
from eqopt.frontend.errors import Invalid, require
from eqopt.frontend.ir.attributes import ArrayAttr, Attribute, DictAttr, StringAttr, SymbolRefAttr, TypeAttr
from eqopt.frontend.ir.constraints import require_types
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import FunctionType, Type
from eqopt.frontend.syntax.formats import Draft, Element, View
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo, Price, Role
from eqopt.frontend.syntax.properties import (
    SYMBOL,
    SYMBOL_NAME,
    TYPE,
    UNIT,
    VISIBILITY,
    array_of,
    get,
    instance,
    optional,
)
from eqopt.frontend.syntax.reader import Argument, Reader

_NO_ATTRIBUTES = DictAttr(())
_DICTIONARIES = optional(array_of(instance(DictAttr, "a dictionary")))
_ATTRIBUTES = {"arg_attrs": _DICTIONARIES, "res_attrs": _DICTIONARIES}


def _type(function: Op) -> FunctionType:
    type_ = get(function, "function_type", TypeAttr).type
    if not isinstance(type_, FunctionType):
        raise Invalid("needs a function type as the function_type of the function")
    return type_


def _attributes(function: Op, name: str, count: int) -> tuple[Attribute, ...]:
    if name not in function.properties:
        return (_NO_ATTRIBUTES,) * count
    items = get(function, name, ArrayAttr).items
    require(len(items) == count, f"expects {count} dictionaries in {name}")
    return items


class _Signature(Element, word="signature"):
    """`(%a: i32 {attributes}) -> i32`. A declaration needs no names."""

    def read(self, reader: Reader, draft: Draft) -> None:
        named = reader.words[reader.at + 1][:1] == "%"

        def result() -> tuple[Type, DictAttr]:
            return reader.type(), DictAttr(tuple(reader.dictionary().items()))

        def argument() -> tuple[Type, DictAttr]:
            if not named:
                entry = result()
                reader.location()
                return entry
            at = reader.new_name()
            reader.expect(":")
            entry = result()
            draft.arguments.append(Argument(at, entry[0], reader.location()))
            return entry

        inputs, results = reader.bracketed("(", argument), []
        if reader.accept("->"):
            results = reader.bracketed("(", result) if reader.peek() == "(" else [(reader.type(), _NO_ATTRIBUTES)]
        type_ = FunctionType(tuple(each for each, _ in inputs), tuple(each for each, _ in results))
        draft.properties["function_type"] = TypeAttr(type_)
        for name, entries in (("arg_attrs", inputs), ("res_attrs", results)):
            if any(attributes.entries for _, attributes in entries):
                draft.properties[name] = ArrayAttr(tuple(attributes for _, attributes in entries))

    def write(self, view: View) -> str:
        op, type_ = view.op, _type(view.op)
        inputs, results = self._entries(op, "arg_attrs", type_.inputs), self._entries(op, "res_attrs", type_.results)
        if op.regions and op.regions[0].blocks:
            pairs = zip(body(op.regions[0], type_.inputs).arguments, inputs, strict=True)
            inputs = [f"{view.declare(value)}: {text} {value.location or ''}".rstrip() for value, text in pairs]
        text = f"({', '.join(inputs)})"
        if len(results) == 1 and "res_attrs" not in op.properties and not isinstance(type_.results[0], FunctionType):
            return f"{text} -> {results[0]}"
        return f"{text} -> ({', '.join(results)})" if results else text

    def _entries(self, op: Op, name: str, types: tuple[Type, ...]) -> list[str]:
        pairs = zip(types, _attributes(op, name, len(types)), strict=True)
        return [str(type_) if each == _NO_ATTRIBUTES else f"{type_} {each}" for type_, each in pairs]


class _CalleeType(Element, word="callee-type"):
    """The type of an indirect call's callee, which gives those of its operands and results."""

    def read(self, reader: Reader, draft: Draft) -> None:
        type_ = reader.function_type()
        draft.types.update(callee=[type_], operands=list(type_.inputs), results=list(type_.results))

    def write(self, view: View) -> str:
        return str(view.op.operands[0].type)


def _verify_function(op: Op, context: Context) -> None:
    type_ = _type(op)
    _attributes(op, "arg_attrs", len(type_.inputs))
    _attributes(op, "res_attrs", len(type_.results))
    context.require_symbol_table()
    if op.regions[0].blocks:
        body(op.regions[0], type_.inputs)
    else:
        public = op.properties.get("sym_visibility") in (None, StringAttr("public"))
        require(not public, "has no body, so it must be private")


def _referenced(op: Op, name: str, context: Context) -> FunctionType:
    return _type(context.lookup(get(op, name, SymbolRefAttr).path[0], "func.func"))


def _verify_call(op: Op, context: Context) -> None:
    direct = op.name == "func.call"
    type_ = _referenced(op, "callee", context) if direct else op.operands[0].type
    assert isinstance(type_, FunctionType)
    require_types(op.operands if direct else op.operands[1:], type_.inputs, "operands")
    require_types(op.results, type_.results, "results")


RECORDS = [
    OpInfo(
        "func.func",
        format="[[ $sym_visibility ]] $sym_name ~signature($function_type,$arg_attrs,$res_attrs) "
        "attr-dict-with-keyword [[ $body ]]",
        properties={
            "sym_name": SYMBOL_NAME,
            "function_type": TYPE,
            "sym_visibility": VISIBILITY,
            "no_inline": UNIT,
            **_ATTRIBUTES,
        },
        regions="body",
        verify=_verify_function,
        effect=Effect.UNKNOWN,
        isolated=True,
        role=Role.FUNCTION,
    ),
    OpInfo(
        "func.return",
        "operands*",
        format=YIELD,
        verify=lambda op, context: require_types(op.operands, _type(context.parent).results, "operands"),
        terminator=True,
        parents=("func.func",),
        role=Role.RETURN,
    ),
    OpInfo(
        "func.call",
        "operands*",
        "results*",
        "$callee ~( $operands ) attr-dict : functional($operands,$results)",
        {"callee": SYMBOL, "no_inline": UNIT, **_ATTRIBUTES},
        verify=_verify_call,
        effect=Effect.UNKNOWN,
        role=Role.CALL,
        symbol="callee",
        price=Price(10, "call", 10),
    ),
    OpInfo(
        "func.call_indirect",
        "callee:Function operands*",
        "results*",
        "$callee ~( $operands ) attr-dict : callee-type()",
        _ATTRIBUTES,
        verify=_verify_call,
        effect=Effect.UNKNOWN,
        role=Role.INDIRECT_CALL,
    ),
    OpInfo(
        "func.constant",
        "",
        "result:Function",
        "attr-dict $value : type($result)",
        {"value": SYMBOL},
        verify=lambda op, context: require_types(op.results, [_referenced(op, "value", context)], "a result"),
        symbol="value",
    ),
]
