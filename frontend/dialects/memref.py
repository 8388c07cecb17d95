"""The memref dialect, less its views."""

from __future__ import annotations

from eqopt.frontend.dialects import memref_views, shared
from eqopt.frontend.dialects.shared import ACCESS_HINTS, PREFETCH, PREFETCH_HINTS, body, require_rank
from eqopt.frontend.errors import Invalid, require
from eqopt.frontend.ir.affine import Dim
from eqopt.frontend.ir.attributes import (
    AffineMapAttr,
    DenseAttr,
    OpaqueAttr,
    StridedAttr,
    SymbolRefAttr,
    TypeAttr,
    UnitAttr,
)
from eqopt.frontend.ir.constraints import memref_of, require_types, shape_of
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import INDEX, MemRefType, TensorType, Type
from eqopt.frontend.syntax.formats import Draft, Element, View, claim_types
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo, Price, Role
from eqopt.frontend.syntax.properties import (
    ALIGNMENT,
    ANY,
    REDUCTION,
    SEGMENTS,
    STRING,
    SYMBOL,
    SYMBOL_NAME,
    TYPE,
    UNIT,
    VISIBILITY,
    get,
    integers,
    narrow,
    optional,
)
from eqopt.frontend.syntax.reader import Reader

_ACCESS = "$memref ~[ $indices ]"
_CELL = "memref:MemRef indices*:index"
_QUOTED_VISIBILITY = optional(STRING._replace(admits=VISIBILITY.admits, description=VISIBILITY.description))


def _contents(type_: Type) -> TensorType:
    """The type of a global's initial value."""
    if not isinstance(type_, MemRefType) or type_.shape is None or None in type_.shape:
        raise Invalid("expects a memref type of static shape")
    return TensorType(type_.shape, type_.element)


class _InitialValue(Element, word="initial-value"):
    """`uninitialized`, or elements without their type."""

    def read(self, reader: Reader, draft: Draft) -> None:
        contents = _contents(narrow(draft.properties["type"], TypeAttr).type)
        suffix = "" if reader.peek()[:1] == "#" else f" : {contents}"  # an alias has its type
        draft.properties[self.name] = UnitAttr() if reader.accept("uninitialized") else reader.attribute(suffix)

    def write(self, view: View) -> str:
        value = view.op.properties[self.name]
        if isinstance(value, UnitAttr):
            return "uninitialized"
        text, suffix = str(value), f" : {_contents(get(view.op, 'type', TypeAttr).type)}"
        require(text.endswith(suffix), "has an initial value of another type")
        return text.removesuffix(suffix)

    def present(self, view: View) -> bool:
        return self.name in view.op.properties


def _dma_parts(op: Op) -> tuple[list[list[Value]], Value, list[Value]]:
    """Source, target and tag, each a memref and its indices; the count; and the strides."""
    accesses, rest, count = [], op.operands, []
    for number in range(3):
        if number == 2:
            count, rest = rest[:1], rest[1:]
        require(rest and len(rest) > len(shape_of(rest[0])), "has too few operands")
        end = 1 + len(shape_of(rest[0]))
        accesses.append(rest[:end])
        rest = rest[end:]
    return accesses, count[0], rest


class _Dma(Element, word="dma"):
    """`%a[%i], %b[%j], %count, %tag[%k], %stride, %run {attributes} : three types`"""

    def read(self, reader: Reader, draft: Draft) -> None:
        start, memrefs = reader.at, []
        operands = draft.operands["operands"] = []

        def part() -> None:
            operands.append(reader.value())
            if reader.peek() == "[":
                memrefs.append(operands[-1])
                operands.extend(reader.bracketed("[", reader.value))

        reader.separated(part)
        draft.attributes = reader.dictionary()
        reader.expect(":")
        claim_types(reader, memrefs, reader.separated(reader.type), start)

    def write(self, view: View) -> str:
        accesses, count, strides = _dma_parts(view.op)
        use = view.printer.names.use
        texts = [f"{use(memref)}[{view.printer.values(indices)}]" for memref, *indices in accesses]
        texts.insert(2, use(count))
        return f"{', '.join([*texts, *map(use, strides)])} : {', '.join(str(each[0].type) for each in accesses)}"


def _verify_dma(op: Op, context: Context) -> None:
    accesses, count, strides = _dma_parts(op)
    require(len(strides) in (0, 2), "expects a stride and a number of elements for each, or neither")
    indices = [count, *strides, *(index for access in accesses for index in access[1:])]
    require_types(indices, [INDEX] * len(indices), "indices")


def _verify_alloc(op: Op, context: Context) -> None:
    sizes, symbols = integers(op, SEGMENTS)
    require(sizes == shape_of(op.results[0]).count(None), "expects one size for each dynamic dimension")
    layout, expected = memref_of(op.results[0]).layout, 0
    if isinstance(layout, AffineMapAttr):
        is_identity = layout.map.results == tuple(map(Dim, range(layout.map.dims)))  # which is no layout at all
        expected = 0 if is_identity else layout.map.symbols
    elif isinstance(layout, StridedAttr):
        expected = (layout.offset, *layout.strides).count(None)
    require(symbols == expected or isinstance(layout, OpaqueAttr), "expects one operand for each symbol of the layout")


def _verify_realloc(op: Op, context: Context) -> None:
    source, result = op.operands[0], op.results[0]
    require(len(shape_of(source)) == len(shape_of(result)) == 1, "expects memrefs of rank 1")
    require(memref_of(source).element == memref_of(result).element, "cannot change the element type")
    require(len(op.operands) - 1 == shape_of(result).count(None), "expects a size just if the result's is dynamic")


def _verify_access(op: Op, context: Context) -> None:
    first = int(op.name in ("memref.store", "memref.atomic_rmw"))
    require_rank(op.operands[first], len(op.operands) - first - 1 - (op.name == "memref.dma_wait"))


def _verify_atomic_region(op: Op, context: Context) -> None:
    _verify_access(op, context)
    body(op.regions[0], [op.results[0].type], "memref.atomic_yield")


def _verify_scope(op: Op, context: Context) -> None:
    body(op.regions[0], (), "memref.alloca_scope.return")


def _verify_global(op: Op, context: Context) -> None:
    context.require_symbol_table()
    contents, value = _contents(get(op, "type", TypeAttr).type), op.properties.get("initial_value", UnitAttr())
    fits = isinstance(value, UnitAttr) or (isinstance(value, DenseAttr | OpaqueAttr) and value.type == contents)
    require(fits, f"expects an initial value of type {contents}")


def _verify_get_global(op: Op, context: Context) -> None:
    definition = context.lookup(get(op, "name", SymbolRefAttr).path[0], "memref.global")
    require_types(op.results, [get(definition, "type", TypeAttr).type], "a result")


RECORDS = [
    *memref_views.RECORDS,
    *(
        OpInfo(
            name,
            "dynamicSizes*:index symbols*:index",
            "result:MemRef",
            "~( $dynamicSizes ) [[ ~[ $symbols ] ]] attr-dict : type($result)",
            {"alignment": ALIGNMENT},
            verify=_verify_alloc,
            allocates=True,
            role=Role.ALLOCATION,
            stack=name == "memref.alloca",
            price=price,
        )
        for name, price in (("memref.alloc", Price(50, "call", 50)), ("memref.alloca", None))
    ),
    OpInfo(
        "memref.realloc",
        "source:MemRef size?:index",
        "result:MemRef",
        "$source [[ ~( $size ) ]] attr-dict : type($source) to type($result)",
        {"alignment": ALIGNMENT},
        verify=_verify_realloc,
        reads=(0,),
        frees=(0,),
        allocates=True,
    ),
    OpInfo(
        "memref.dealloc",
        "memref:AnyMemRef",
        "",
        "$memref attr-dict : type($memref)",
        frees=(0,),
        price=Price(30, "call", 30),
    ),
    *shared.load_and_store("memref.", _ACCESS, ACCESS_HINTS, _verify_access),
    OpInfo(
        "memref.copy",
        "source:AnyMemRef target:AnyMemRef",
        "",
        "$source , $target attr-dict : type($source) to type($target)",
        verify=lambda op, _: memref_views.require_compatible(*op.operands),
        reads=(0,),
        writes=(1,),
        price=Price(50, "call", 50),
    ),
    OpInfo(
        "memref.prefetch",
        _CELL,
        format=f"{_ACCESS} {PREFETCH}",
        properties=PREFETCH_HINTS,
        verify=_verify_access,
        has_custom_form=lambda op: not op.attributes,
        reads=(0,),
        role=Role.PREFETCH,
    ),
    OpInfo(
        "memref.atomic_rmw",
        f"value:element(memref) {_CELL}",
        "result:value",
        f"$kind $value , {_ACCESS} attr-dict : ( type($value) , type($memref) ) -> type($result)",
        {"kind": REDUCTION},
        verify=_verify_access,
        reads=(1,),
        writes=(1,),
        synchronizes=True,
    ),
    OpInfo(
        "memref.generic_atomic_rmw",
        _CELL,
        "result:element(memref)",
        f"{_ACCESS} : type($memref) $body attr-dict",
        regions="body",
        verify=_verify_atomic_region,
        reads=(0,),
        writes=(0,),
        synchronizes=True,
        single_block=True,
    ),
    OpInfo(
        "memref.atomic_yield",
        "value",
        format="$value attr-dict : type($value)",
        verify=shared.verify_yield,
        terminator=True,
        parents=("memref.generic_atomic_rmw",),
    ),
    OpInfo(
        "memref.alloca_scope",
        "",
        "results*",
        "arrow($results) $body attr-dict",
        regions="body",
        verify=_verify_scope,
        implicit_terminator="memref.alloca_scope.return",
        role=Role.SCOPE,
        stack=True,
    ),
    shared.yield_op("memref.alloca_scope.return", "memref.alloca_scope"),
    OpInfo(
        "memref.global",
        format="[[ $sym_visibility ]] [[ constant $constant ]] $sym_name : $type "
        "[[ = initial-value($initial_value) ]] attr-dict",
        properties={
            "sym_name": SYMBOL_NAME,
            "sym_visibility": _QUOTED_VISIBILITY,
            "type": TYPE._replace(read=lambda reader: TypeAttr(reader.type())),
            "initial_value": optional(ANY),
            "constant": UNIT,
            "alignment": ALIGNMENT,
        },
        verify=_verify_global,
        effect=Effect.UNKNOWN,
        role=Role.GLOBAL,
    ),
    OpInfo(
        "memref.get_global",
        "",
        "result:MemRef",
        "$name : type($result) attr-dict",
        {"name": SYMBOL},
        verify=_verify_get_global,
        role=Role.GET_GLOBAL,
        symbol="name",
    ),
    OpInfo(
        "memref.dim",
        "source:AnyMemRef index:index",
        "result:index",
        "attr-dict $source , $index : type($source)",
        verify=lambda op, _: require(memref_of(op.operands[0]).shape != (), "expects a memref of rank 1 or more"),
        effect=Effect.MAY_TRAP,
        role=Role.SHAPE_QUERY,
    ),
    OpInfo(
        "memref.rank", "memref:AnyMemRef", "result:index", "$memref attr-dict : type($memref)", role=Role.SHAPE_QUERY
    ),
    OpInfo(
        "memref.dma_start",
        "operands*",
        format="dma()",
        verify=_verify_dma,
        effect=Effect.UNKNOWN,
        has_custom_form=lambda op: not op.attributes,
    ),
    OpInfo(
        "memref.dma_wait",
        f"{_CELL} count:index",
        format=f"{_ACCESS} , $count attr-dict : type($memref)",
        verify=_verify_access,
        effect=Effect.UNKNOWN,
    ),
]
