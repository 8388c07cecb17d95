"""Directives and checks that several dialects use."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from eqopt.frontend.errors import Invalid, require
from eqopt.frontend.ir.attributes import DYNAMIC, FALSE, TRUE, Attribute, DenseAttr, FloatAttr, IntegerAttr, OpaqueAttr
from eqopt.frontend.ir.constraints import require_types, shape_of, types_of
from eqopt.frontend.ir.ops import Block, Op, Region, Value
from eqopt.frontend.ir.types import I32, INDEX, FunctionType, Type
from eqopt.frontend.syntax.formats import Draft, Element, View
from eqopt.frontend.syntax.opinfo import Context, OpInfo, Role
from eqopt.frontend.syntax.properties import ALIGNMENT, BOOL, Kind, get, i64_array, integers, keywords, optional
from eqopt.frontend.syntax.reader import Argument, Reader

FAST = "[[ fastmath ~$fastmath ]] attr-dict"
YIELD = "attr-dict [[ $operands : type($operands) ]]"
CAST = "$source attr-dict : type($source) to type($result)"
PREFETCH = ", $isWrite , locality ~$localityHint , $isDataCache attr-dict : type($memref)"

ACCESS_HINTS = {"nontemporal": optional(BOOL, FALSE), "alignment": ALIGNMENT}
PREFETCH_HINTS: dict[str, Kind] = {
    "isWrite": keywords({"read": FALSE, "write": TRUE}),
    "localityHint": keywords({f"<{level}>": IntegerAttr(level, I32) for level in range(4)}),
    "isDataCache": keywords({"instr": FALSE, "data": TRUE}),
}


elementwise = partial(OpInfo, role=Role.ELEMENTWISE)


def spell_types(types: Sequence[Type]) -> str:
    return ", ".join(map(str, types))


def type_of(attribute: Attribute) -> Type | None:
    return attribute.type if isinstance(attribute, IntegerAttr | FloatAttr | DenseAttr | OpaqueAttr) else None


def constant(value: Value) -> int | None:
    owner = value.owner
    if isinstance(owner, Op) and owner.name in ("arith.constant", "index.constant"):
        attribute = owner.properties.get("value")
        return attribute.value if isinstance(attribute, IntegerAttr) else None
    return None


class _Typed(Element, word="typed"):
    """`typed($value,$result)`: an attribute whose type is the result's."""

    def read(self, reader: Reader, draft: Draft) -> None:
        start, value = reader.at, reader.attribute()
        type_ = type_of(value)
        if type_ is None:
            raise reader.error("expected a constant with a type, such as 1 : i32", start)
        draft.properties[self.name], draft.types[self.arguments[1]] = value, [type_]

    def write(self, view: View) -> str:
        return str(get(view.op, self.name, Attribute))


class _Functional(Element, word="functional"):
    """`functional($a,$b,$results)`: `(types of a, types of b) -> types of results`. Only the last input may vary."""

    def read(self, reader: Reader, draft: Draft) -> None:
        type_ = reader.function_type()
        *singles, last, results = self.arguments
        for position, name in enumerate(singles):
            draft.types[name] = list(type_.inputs[position : position + 1])
        draft.types[last], draft.types[results] = list(type_.inputs[len(singles) :]), list(type_.results)

    def write(self, view: View) -> str:
        inputs = [value.type for name in self.arguments[:-1] for value in view.groups[name]]
        return str(FunctionType(tuple(inputs), tuple(types_of(view.groups[self.arguments[-1]]))))


class _Arrow(Element, word="arrow"):
    """`arrow($results)`: `-> (types)`, or nothing."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if reader.accept("->"):
            draft.types[self.name] = reader.result_types()

    def write(self, view: View) -> str:
        return f"-> ({spell_types(types_of(view.groups[self.name]))})" if view.groups[self.name] else ""


def read_mixed(reader: Reader, draft: Draft, dynamic: str, static: str, opener: str) -> None:
    values = draft.operands[dynamic] = []

    def entry() -> int:
        if reader.peek()[:1] != "%":
            return reader.integer()
        values.append(reader.value())
        return DYNAMIC

    draft.properties[static] = i64_array(reader.bracketed(opener, entry))


def write_mixed(view: View, dynamic: str, static: str) -> str:
    require_mixed(view.op, view.groups[dynamic], static)
    values = iter(view.groups[dynamic])
    entries = integers(view.op, static)
    return ", ".join(view.printer.names.use(next(values)) if entry == DYNAMIC else str(entry) for entry in entries)


def require_mixed(op: Op, values: list[Value], static: str, length: int | None = None) -> None:
    entries = integers(op, static)
    require(entries.count(DYNAMIC) == len(values), f"expects one operand for each dynamic entry of {static}")
    require(length in (None, len(entries)), f"expects {length} entries in {static}, but has {len(entries)}")


class _Mixed(Element, word="mixed"):
    """`mixed($dynamic,$static)`: `[%n, 4]`, or `(%n, 4)` given a third argument."""

    def read(self, reader: Reader, draft: Draft) -> None:
        read_mixed(reader, draft, self.name, self.arguments[1], "(" if self.arguments[2:] else "[")

    def write(self, view: View) -> str:
        text = write_mixed(view, *self.arguments[:2])
        return f"({text})" if self.arguments[2:] else f"[{text}]"


class _Induction(Element, word="induction"):
    """`%i`, the first argument of the body."""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.arguments.append(Argument(reader.new_name(), INDEX, reader.location()))

    def write(self, view: View) -> str:
        require(view.entry_arguments(), "has no induction variable")
        return view.declare(view.entry_arguments()[0])


class _Inductions(Element, word="inductions"):
    """`(%i, %j)`: the arguments of the body, less one for each operand of the slot given."""

    def read(self, reader: Reader, draft: Draft) -> None:
        draft.arguments += reader.bracketed("(", lambda: Argument(reader.new_name(), INDEX, reader.location()))

    def write(self, view: View) -> str:
        arguments = view.entry_arguments()
        count = len(arguments) - len(view.groups.get(self.name, ()))
        return f"({', '.join(map(view.declare, arguments[:count]))})"


def read_assignments(reader: Reader) -> tuple[list[int], list[Value]]:
    """`(%a = %x, %b = %y)`: where each new name stands, and its value."""

    def assignment() -> tuple[int, Value]:
        at = reader.new_name()
        reader.expect("=")
        return at, reader.value()

    pairs = reader.bracketed("(", assignment)
    return [at for at, _ in pairs], [value for _, value in pairs]


def write_assignments(view: View, slot: str) -> str:
    inits, arguments = view.groups[slot], view.entry_arguments()
    require(len(inits) <= len(arguments), "has too few block arguments")
    pairs = zip(arguments[len(arguments) - len(inits) :], inits, strict=True)
    return f"({', '.join(f'{view.declare(argument)} = {view.printer.names.use(init)}' for argument, init in pairs)})"


class _Carried(Element, word="carried"):
    """`carried($inits,keyword)`: `keyword(%a = %x) -> (i32)`, or nothing."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if reader.accept(self.arguments[1]):
            names, draft.operands[self.name] = read_assignments(reader)
            reader.expect("->")
            types = draft.types[self.name] = draft.types["results"] = reader.result_types()
            require(len(names) == len(types), "expects one result type for each carried value")
            draft.arguments += map(Argument, names, types)

    def write(self, view: View) -> str:
        if not view.groups[self.name]:
            return ""
        return f"{self.arguments[1]}{write_assignments(view, self.name)} -> ({spell_types(types_of(view.op.results))})"


def body(region: Region, arguments: Sequence[Type], terminator: str | None = None) -> Block:
    """The entry block, once it is seen to take these arguments and end in this op."""
    require(region.blocks, "has an empty region")
    block = region.blocks[0]
    require_types(block.arguments, list(arguments), "block arguments")
    if terminator is not None and not (block.ops and block.ops[-1].name == terminator):
        raise Invalid(f"expects its region to end in {terminator}")
    return block


def verify_yield(op: Op, context: Context) -> None:
    require_types(op.operands, types_of(context.parent.results), "operands")


def yield_op(name: str, *parents: str, verify: Callable[[Op, Context], None] = verify_yield) -> OpInfo:
    return OpInfo(name, "operands*", format=YIELD, verify=verify, terminator=True, parents=parents, role=Role.YIELD)


def load_and_store(
    name: str, place: str, properties: Mapping[str, Kind], verify: Callable[[Op, Context], None], non_affine: str = ""
) -> Iterator[OpInfo]:
    """`name` and `non_affine` lack their last word. `place` is the syntax of the memref and its subscripts."""
    vector, memref = "vector" in name, "base" if place.startswith("$base") else "memref"
    cell, moved = f"{memref}:MemRef indices*:index", "Vector" if vector else f"element({memref})"
    syntax = f"{place} attr-dict : type(${memref})"
    for word, role, operands, results, format_, reads, writes in (
        ("load", Role.LOAD, cell, f"result:{moved}", syntax + " , type($result)" * vector, (0,), ()),
        ("store", Role.STORE, f"value:{moved} {cell}", "", f"$value , {syntax}" + " , type($value)" * vector, (), (1,)),
    ):
        record = OpInfo(name + word, operands, results, format_, properties, verify=verify, reads=reads, writes=writes)
        yield replace(record, role=Role.VECTOR_ACCESS if vector else role, non_affine=non_affine and non_affine + word)


def verify_branches(op: Op, terminator: str) -> None:
    then, otherwise = op.regions
    body(then, (), terminator)
    require(otherwise.blocks or not op.results, "has results, so it needs an else region")
    if otherwise.blocks:
        body(otherwise, (), terminator)


def require_rank(memref: Value, count: int) -> None:
    if len(shape_of(memref)) != count:
        raise Invalid(f"has {count} subscripts for a memref of rank {len(shape_of(memref))}")
