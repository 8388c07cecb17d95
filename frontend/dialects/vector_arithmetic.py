"""The vector ops that combine lanes: products and reductions."""

from __future__ import annotations

from collections.abc import Mapping

from eqopt.frontend.dialects.shared import FAST
from eqopt.frontend.dialects.vector_shared import (
    Axis,
    Types,
    as_vector,
    axes_of,
    enumerated,
    enumerator,
    inferred,
    lane_of,
    require_one_element,
    require_sizes,
    require_type,
    sizes_of,
    vector_with,
    word_of,
)
from eqopt.frontend.errors import require, shorten
from eqopt.frontend.ir.affine import Dim
from eqopt.frontend.ir.attributes import (
    AffineMapAttr,
    ArrayAttr,
    Attribute,
    DictAttr,
    StringAttr,
    integers_in,
    spell_dictionary,
)
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.ir.types import I64, FloatType, IndexType, IntegerType, Type, VectorType
from eqopt.frontend.syntax.formats import Draft, Element, View
from eqopt.frontend.syntax.opinfo import Context, OpInfo, Price
from eqopt.frontend.syntax.properties import (
    BOOL,
    FASTMATH,
    I64_ARRAY,
    MAP,
    array_of,
    get,
    integer,
    integers,
    narrow,
    optional,
)
from eqopt.frontend.syntax.reader import Reader

# By kind, the arith op that combines two integers, and the one that combines two floats.
_ON_INTEGERS = {kind: f"{kind}i" for kind in ("add", "mul", "and", "or", "xor")}
_ON_INTEGERS |= {kind: kind for kind in ("minui", "minsi", "maxui", "maxsi")}
_ON_FLOATS = {"add": "addf", "mul": "mulf"} | {kind: kind for kind in ("minnumf", "maxnumf", "minimumf", "maximumf")}

_KIND = enumerated("kind", list(_ON_INTEGERS | _ON_FLOATS))
_SUM = optional(_KIND, enumerator("kind", "add"))
_ITERATOR = enumerated("iterator_type", ("parallel", "reduction"))


def kind_of(op: Op) -> str:
    return word_of(op.properties.get("kind"), "kind") or "add"


def combiner_of(op: Op) -> str | None:
    """The arith op for its kind; None if that does not suit the elements, as a multi_reduction may have it."""
    element = lane_of(op.results[0].type)
    is_integer = isinstance(element, IntegerType | IndexType)
    name = (_ON_INTEGERS if is_integer else _ON_FLOATS if isinstance(element, FloatType) else {}).get(kind_of(op))
    return name and f"arith.{name}"


def _require_kind(op: Op) -> None:
    require(combiner_of(op), f"cannot combine {shorten(lane_of(op.results[0].type))} by <{kind_of(op)}>")


def _verify_fma(op: Op, context: Context) -> None:
    require(isinstance(lane_of(op.results[0].type), FloatType), "expects vectors of floats")


def _verify_reduction(op: Op, context: Context) -> None:
    source = as_vector(op.operands[0].type)
    require(len(source.shape) <= 1, "reduces a vector of at most one axis")
    require_type(op.results[0], source.element)
    _require_kind(op)


def _verify_multi_reduction(op: Op, context: Context) -> None:
    source, reduced = as_vector(op.operands[0].type, 1), integers(op, "reduction_dims")
    kept = [axis for number, axis in enumerate(axes_of(source)) if number not in reduced]
    require_type(op.results[0], vector_with(kept, source.element) if kept else source.element)


def _verify_scan(op: Op, context: Context) -> None:
    require_one_element(*op.operands)
    sizes, (axis,) = as_vector(op.operands[0].type, 1).shape, integers_in(op.properties["reduction_dim"])
    require(0 <= axis < len(sizes), f"has no axis {axis}")
    require_sizes(op.operands[1], sizes[:axis] + sizes[axis + 1 :], "its initial value")
    _require_kind(op)


def _outer_product(types: Types, properties: Mapping[str, Attribute]) -> list[Type]:
    lhs, rhs = as_vector(types["lhs"][0]), types["rhs"][0]
    is_flat = len(lhs.shape) == 1 and (not isinstance(rhs, VectorType) or len(rhs.shape) == 1)
    require(is_flat, "multiplies a vector of one axis by another, or by a scalar")
    return [vector_with(axes_of(lhs) + axes_of(rhs), lhs.element)]


def _verify_outer_product(op: Op, context: Context) -> None:
    lhs, rhs = op.operands[:2]
    require_one_element(lhs, rhs, op.results[0])
    (product,) = _outer_product({"lhs": [lhs.type], "rhs": [rhs.type]}, op.properties)
    require_sizes(op.results[0], sizes_of(product))
    require([axis.scalable for axis in axes_of(product)] != [True, False], "cannot have only its first axis scalable")
    _require_kind(op)


def indexing_of(contract: Op) -> list[tuple[int, ...]]:
    """For each operand, the loop that runs along each of its axes."""
    maps = [narrow(each, AffineMapAttr).map for each in get(contract, "indexing_maps", ArrayAttr).items]
    return [tuple(result.position for result in each.results if isinstance(result, Dim)) for each in maps]


def loops_of(contract: Op) -> list[Axis]:
    """How far each loop runs."""
    found: dict[int, Axis] = {}
    for loops, operand in zip(indexing_of(contract), contract.operands[:2], strict=False):
        found.update(zip(loops, axes_of(operand.type), strict=True))
    return [found[loop] for loop in range(len(found))]


def _verify_contract(op: Op, context: Context) -> None:
    lhs, rhs, acc = op.operands
    require_one_element(lhs, rhs)
    require(getattr(as_vector(lhs.type, 1).element, "prefix", "i") == "i", "expects signless integers")
    iterators = [word_of(each, "iterator_type") for each in get(op, "iterator_types", ArrayAttr).items]
    maps, indexing = get(op, "indexing_maps", ArrayAttr).items, indexing_of(op)
    require(len(maps) == 3, "expects one indexing map for each of its three operands")
    for attribute, loops, operand in zip(maps, indexing, op.operands, strict=True):
        map_ = narrow(attribute, AffineMapAttr).map
        require((map_.dims, map_.symbols) == (len(iterators), 0), "expects maps from its iterators, with no symbols")
        require(len(map_.results) == len(sizes_of(operand.type)), "expects a map to have a result for each axis")
        require(len(set(loops)) == len(map_.results), "expects maps that are projected permutations")
    left, right, _ = map(set, indexing)
    contracted = {loop for loop in left & right if iterators[loop] == "reduction"}
    require(contracted, "expects a reduction along an axis of both factors")
    require(len(left | right) == len(iterators), "expects each iterator to run along an axis of a factor")
    sizes = [axis.size for axis in loops_of(op)]
    require_sizes(lhs, (sizes[loop] for loop in indexing[0]), "its first factor")
    if len(contracted) < len(iterators):
        require_sizes(acc, (sizes[loop] for loop in indexing[2]))
    else:
        require(not isinstance(acc.type, VectorType), "reduces every axis, so it gives a scalar")
    _require_kind(op)


class _Accumulator(Element, word="accumulator"):
    """`, %acc`, or nothing. MLIR also reads the comma alone."""

    def read(self, reader: Reader, draft: Draft) -> None:
        if reader.accept(",") and reader.peek()[:1] == "%":
            draft.operands[self.name] = [reader.value()]

    def write(self, view: View) -> str:
        return f", {view.names(self.name)}" if view.groups[self.name] else ""


class _Contraction(Element, word="contraction"):
    """`{indexing_maps = ...} %a, %b, %c {...}`. The first dictionary names the iterators by strings."""

    def read(self, reader: Reader, draft: Draft) -> None:
        start, trait = reader.at, reader.attribute()
        if not isinstance(trait, DictAttr):
            raise reader.error("expected a dictionary with indexing_maps and iterator_types", start)
        operands = reader.values()
        require(len(operands) == 3, f"expects 3 operands, but has {len(operands)}")
        draft.operands = {slot.name: [value] for slot, value in zip(self.info.operand_slots, operands, strict=True)}
        others = reader.dictionary()
        require(others.keys().isdisjoint(dict(trait.entries)), "has a key in both of its dictionaries")
        draft.attributes = dict(trait.entries) | others
        if isinstance(iterators := draft.attributes.get("iterator_types"), ArrayAttr):
            draft.attributes["iterator_types"] = ArrayAttr(
                tuple(
                    enumerator("iterator_type", each.value) if isinstance(each, StringAttr) else each
                    for each in iterators.items
                )
            )

    def write(self, view: View) -> str:
        op = view.op
        words = (word_of(each, "iterator_type") or "" for each in get(op, "iterator_types", ArrayAttr).items)
        trait = op.properties | {"iterator_types": ArrayAttr(tuple(map(StringAttr, words)))}
        text = f"{spell_dictionary(sorted(trait.items()))} {view.printer.values(op.operands)}"
        return f"{text} {spell_dictionary(sorted(op.attributes.items()))}" if op.attributes else text


RECORDS = [
    OpInfo(
        "vector.fma",
        "lhs:Vector rhs:lhs acc:lhs",
        "result:lhs",
        "$lhs , $rhs , $acc attr-dict : type($lhs)",
        verify=_verify_fma,
        price=Price(4, "multiply"),
    ),
    OpInfo(
        "vector.reduction",
        "vector:Vector acc?:dest",
        "dest",
        f"$kind , $vector ~accumulator($acc) {FAST} : type($vector) into type($dest)",
        {"kind": _KIND, "fastmath": FASTMATH},
        verify=_verify_reduction,
        price=Price(12, "add", 4),
    ),
    OpInfo(
        "vector.multi_reduction",
        "source:Vector acc:dest",
        "dest",
        "$kind , $source , $acc attr-dict $reduction_dims : type($source) to type($dest)",
        {"kind": _KIND, "reduction_dims": I64_ARRAY},
        verify=_verify_multi_reduction,
        price=Price(16, "add", 8),
    ),
    OpInfo(
        "vector.scan",
        "source:Vector initial_value:Vector",
        "dest:source accumulated_value:initial_value",
        "$kind , $source , $initial_value attr-dict : type($source) , type($initial_value)",
        {"kind": _KIND, "reduction_dim": integer(I64, "an axis"), "inclusive": BOOL},
        verify=_verify_scan,
        price=Price(16, "add", 8),
    ),
    OpInfo(
        "vector.outerproduct",
        "lhs:Vector rhs acc?:result",
        "result:Vector",
        f"$lhs , $rhs [[ , $acc ]] attr-dict : type($lhs) , type($rhs) {inferred(_outer_product)}",
        {"kind": _SUM},
        verify=_verify_outer_product,
        price=Price(7, "multiply", 8),
    ),
    OpInfo(
        "vector.contract",
        "lhs:Vector rhs:Vector acc:result",
        "result",
        "contraction() : type($lhs) , type($rhs) into type($result)",
        {"indexing_maps": array_of(MAP), "iterator_types": array_of(_ITERATOR), "kind": _SUM},
        verify=_verify_contract,
        price=Price(32, "multiply", 32),
    ),
]
