"""The cf dialect."""

from __future__ import annotations

from eqopt.frontend.dialects.shared import spell_types
from eqopt.frontend.errors import Invalid, require
from eqopt.frontend.ir.attributes import DenseAttr
from eqopt.frontend.ir.constraints import types_of
from eqopt.frontend.ir.literals import integer_of_bits
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import IntegerType, Type, VectorType, element_of
from eqopt.frontend.syntax.formats import Draft, Element, View, claim_types
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo, Price, Role
from eqopt.frontend.syntax.properties import (
    I32_ARRAY,
    SEGMENTS,
    STRING,
    dense_of,
    elements,
    get,
    i32_array,
    instance,
    integers,
    optional,
)
from eqopt.frontend.syntax.reader import Reader


def _read_target(reader: Reader, draft: Draft) -> list[Value]:
    draft.successors.append(reader.successor())
    start = reader.at
    if not reader.accept("("):
        return []
    values = reader.values()
    types = reader.separated(reader.type) if reader.accept(":") else []
    claim_types(reader, values, types, start)
    reader.expect(")")
    return values


def _write_target(view: View, number: int, values: list[Value]) -> str:
    require(number < len(view.op.successors), "has too few successors")
    name = view.printer.names.block(view.op.successors[number])
    return f"{name}({view.printer.values(values)} : {spell_types(types_of(values))})" if values else name


class _Target(Element, word="target"):
    """`target($operands,number)`: `^block(%a : i32)`."""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.operands[self.name] = _read_target(reader, draft)

    def write(self, view: View) -> str:
        return _write_target(view, int(self.arguments[1]), view.groups[self.name])


def _integer(type_: Type) -> IntegerType:
    if not isinstance(type_, IntegerType):
        raise Invalid("switches on an integer")
    return type_


def _case_values(op: Op) -> tuple[int, ...]:
    return elements(get(op, "case_values", DenseAttr), len(op.successors)) if "case_values" in op.properties else ()


class _Cases(Element, word="switch-cases"):
    """`[default: ^a, 1: ^b(%x : i32)]`"""

    def read(self, reader: Reader, draft: Draft) -> None:
        type_ = _integer(draft.types["flag"][0])
        for word in ("[", "default", ":"):
            reader.expect(word)
        draft.operands["defaultOperands"] = _read_target(reader, draft)
        values, groups = [], []
        while reader.accept(","):
            values.append(reader.integer())
            reader.expect(":")
            groups.append(_read_target(reader, draft))
        reader.expect("]")
        draft.operands["caseOperands"] = [value for group in groups for value in group]
        draft.properties["case_operand_segments"] = i32_array(map(len, groups))
        if values:
            draft.properties["case_values"] = dense_of(values, VectorType((len(values),), type_))

    def write(self, view: View) -> str:
        op, type_ = view.op, _integer(view.op.operands[0].type)
        _verify_switch(op, None)
        lines, start = [f"default: {_write_target(view, 0, view.groups['defaultOperands'])}"], 0
        for bits, size in zip(_case_values(op), integers(op, "case_operand_segments"), strict=True):
            value = integer_of_bits(bits, type_)
            require(abs(value) < 1 << 63, "has a case that custom syntax cannot hold")
            lines.append(
                f"{value}: {_write_target(view, len(lines), view.groups['caseOperands'][start : start + size])}"
            )
            start += size
        indent = view.printer.indent
        return "[\n" + ",\n".join(f"{indent}  {line}" for line in lines) + f"\n{indent}]"


def _verify_switch(op: Op, context: Context | None) -> None:
    sizes = integers(op, "case_operand_segments")
    require(len(_case_values(op)) == len(sizes) == len(op.successors) - 1, "expects a value and a block for each case")
    fits = min(sizes, default=0) >= 0 and sum(sizes) == integers(op, SEGMENTS)[2]
    require(fits, "has case_operand_segments that do not match its operands")
    if sizes:
        require(
            element_of(get(op, "case_values", DenseAttr).type) == op.operands[0].type,
            "expects cases of its flag's type",
        )


def _verify_weights(op: Op, context: Context) -> None:
    if "branch_weights" in op.properties:
        require(len(integers(op, "branch_weights")) in (0, 2), "expects two branch weights")


RECORDS = [
    OpInfo("cf.assert", "arg:i1", "", "$arg , $msg attr-dict", {"msg": STRING}, effect=Effect.UNKNOWN),
    OpInfo("cf.br", "operands*", "", "target($operands,0) attr-dict", successors=1, terminator=True, role=Role.BRANCH),
    OpInfo(
        "cf.cond_br",
        "condition:i1 trueOperands* falseOperands*",
        "",
        "$condition [[ weights ~( $branch_weights ) ]] , target($trueOperands,0) , target($falseOperands,1) attr-dict",
        {"branch_weights": optional(I32_ARRAY)},
        successors=2,
        verify=_verify_weights,
        terminator=True,
        role=Role.BRANCH,
        price=Price(3, "integer"),
    ),
    OpInfo(
        "cf.switch",
        "flag:Integer defaultOperands* caseOperands*",
        "",
        "$flag : type($flag) , switch-cases($case_values,$case_operand_segments) attr-dict",
        {"case_values": optional(instance(DenseAttr, "dense integers")), "case_operand_segments": I32_ARRAY},
        successors=None,
        verify=_verify_switch,
        terminator=True,
        role=Role.BRANCH,
        price=Price(5, "integer"),
    ),
]
