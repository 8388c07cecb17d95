"""The affine dialect."""

from __future__ import annotations

from eqopt.frontend.dialects import shared
from eqopt.frontend.dialects.affine_syntax import DMA_MAPS, dma_parts, map_of, parallel_bounds, require_inputs
from eqopt.frontend.dialects.shared import PREFETCH, PREFETCH_HINTS, body, require_rank
from eqopt.frontend.errors import require
from eqopt.frontend.ir.affine import AffineMap, IntegerSet
from eqopt.frontend.ir.attributes import DYNAMIC, FALSE, TRUE, ArrayAttr, DenseAttr, IntegerSetAttr, UnitAttr
from eqopt.frontend.ir.constraints import memref_of, require_types, types_of
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import I64, INDEX, element_of
from eqopt.frontend.syntax.opinfo import Context, Effect, OpInfo, Role
from eqopt.frontend.syntax.properties import (
    I64_ARRAY,
    MAP,
    REDUCTION,
    SEGMENTS,
    UNIT,
    array_of,
    get,
    instance,
    integer,
    integers,
)

_ACCESS = "$memref ~subscripts($map,$indices)"
_GROUPS = instance(DenseAttr, "dense integers")
_DISJOINT = UNIT._replace(admits=lambda value: value in (UnitAttr(), TRUE), default=FALSE)


def _require_operands(form: AffineMap | IntegerSet, values: list[Value], context: Context) -> None:
    require_inputs(form, values)
    context.require_affine(values, form.dims)


def _verify_access(op: Op, context: Context) -> None:
    first = int(op.name.endswith("store"))
    memref, map_ = op.operands[first], map_of(op)
    require_rank(memref, len(map_.results))
    indices = op.operands[first + 1 :]
    require_inputs(map_, indices)
    context.require_affine(indices, len(indices) if op.name == "affine.prefetch" else map_.dims)
    if "vector" in op.name:
        vector = (op.results + op.operands)[0]
        require(element_of(vector.type) == memref_of(memref).element, "expects a vector of the memref's elements")


def _verify_apply(op: Op, context: Context) -> None:
    require(len(map_of(op).results) == 1, "expects a map with one result")
    require_inputs(map_of(op), op.operands)
    context.require_no_dims(op.operands[map_of(op).dims :])


def _verify_extreme(op: Op, context: Context) -> None:
    require(map_of(op).results, "expects a map with at least one result")
    require_inputs(map_of(op), op.operands)


def _verify_for(op: Op, context: Context) -> None:
    lower, upper, _ = integers(op, SEGMENTS)
    for name, values in (("lowerBoundMap", op.operands[:lower]), ("upperBoundMap", op.operands[lower : lower + upper])):
        map_ = map_of(op, name)
        require(map_.results, "expects bounds with at least one result")
        _require_operands(map_, values, context)
    carried = types_of(op.operands[lower + upper :])
    require_types(op.results, carried, "results")
    body(op.regions[0], [INDEX, *carried], "affine.yield")


def _verify_if(op: Op, context: Context) -> None:
    _require_operands(get(op, "condition", IntegerSetAttr).set, op.operands, context)
    shared.verify_branches(op, "affine.yield")


def _verify_parallel(op: Op, context: Context) -> None:
    rank = len(get(op, "steps", ArrayAttr).items)
    for map_, groups, values in parallel_bounds(op):
        require(len(groups) == rank, "expects as many lower bounds, upper bounds and steps")
        _require_operands(map_, values, context)
    require(len(get(op, "reductions", ArrayAttr).items) == len(op.results), "expects one reduction for each result")
    body(op.regions[0], [INDEX] * rank, "affine.yield")


def _verify_basis(op: Op, context: Context) -> None:
    basis = integers(op, "static_basis")
    splits = op.name == "affine.delinearize_index"
    count = len(op.results) if splits else integers(op, SEGMENTS)[0]
    shared.require_mixed(op, op.operands[1 if splits else count :], "static_basis")
    require(count - len(basis) in (0, 1), "expects a basis entry for each index, or for each but the first")
    require(not splits or all(size > 0 or size == DYNAMIC for size in basis), "expects a positive basis")


def _verify_dma(op: Op, context: Context) -> None:
    accesses, rest = dma_parts(op)
    for memref, _, indices in accesses:
        memref_of(memref)
        context.require_affine(indices, len(indices))
    require_types(rest, [INDEX] * (3 if len(rest) > 1 and len(accesses) > 1 else 1), "a count and strides")


RECORDS = [
    *(
        OpInfo(
            f"affine.{name}",
            "operands*:index",
            "result:index",
            "applied($map,$operands) attr-dict",
            {"map": MAP},
            verify=verify,
            effect=Effect.MAY_TRAP,  # if it divides by a symbol
        )
        for name, verify in (("apply", _verify_apply), ("min", _verify_extreme), ("max", _verify_extreme))
    ),
    *shared.load_and_store("affine.", _ACCESS, {"map": MAP}, _verify_access, "memref."),
    *shared.load_and_store("affine.vector_", _ACCESS, {"map": MAP}, _verify_access, "vector."),
    OpInfo(
        "affine.prefetch",
        "memref:MemRef indices*:index",
        format=f"{_ACCESS} {PREFETCH}",
        properties={"map": MAP, **PREFETCH_HINTS},
        verify=_verify_access,
        reads=(0,),
        role=Role.PREFETCH,
        non_affine="memref.prefetch",
    ),
    OpInfo(
        "affine.for",
        "lower*:index upper*:index inits*",
        "results*",
        "induction() = bound($lowerBoundMap,$lower,max) to bound($upperBoundMap,$upper,min) affine-step($step) "
        "carried($inits,iter_args) $body attr-dict",
        {"lowerBoundMap": MAP, "upperBoundMap": MAP, "step": integer(INDEX, "a positive integer", lambda n: n > 0)},
        regions="body",
        verify=_verify_for,
        implicit_terminator="affine.yield",
        role=Role.FOR,
        non_affine="scf.for",
    ),
    OpInfo(
        "affine.if",
        "operands*:index",
        "results*",
        "applied($condition,$operands) arrow($results) $then [[ else $else ]] attr-dict",
        {"condition": instance(IntegerSetAttr, "an affine set")},
        regions="then else",
        verify=_verify_if,
        implicit_terminator="affine.yield",
        role=Role.IF,
        non_affine="scf.if",
    ),
    OpInfo(
        "affine.parallel",
        "operands*:index",
        "results*",
        "inductions() = parallel-head($lowerBoundsMap,$lowerBoundsGroups,$upperBoundsMap,$upperBoundsGroups,"
        "$steps,$reductions) arrow($results) $body attr-dict",
        {
            "lowerBoundsMap": MAP,
            "lowerBoundsGroups": _GROUPS,
            "upperBoundsMap": MAP,
            "upperBoundsGroups": _GROUPS,
            "steps": array_of(integer(I64, "an integer")),
            "reductions": array_of(REDUCTION),
        },
        regions="body",
        verify=_verify_parallel,
        implicit_terminator="affine.yield",
        role=Role.PARALLEL,
        non_affine="scf.parallel",
    ),
    shared.yield_op("affine.yield", "affine.for", "affine.if", "affine.parallel"),
    OpInfo(
        "affine.delinearize_index",
        "linear:index basis*:index",
        "results*:index",
        "$linear into mixed($basis,$static_basis,round) attr-dict : type($results)",
        {"static_basis": I64_ARRAY},
        verify=_verify_basis,
        effect=Effect.MAY_TRAP,
        role=Role.INDEXING,
    ),
    OpInfo(
        "affine.linearize_index",
        "indices*:index basis*:index",
        "result:index",
        "[[ disjoint $disjoint ]] [ $indices ] by mixed($basis,$static_basis,round) attr-dict : type($result)",
        {"static_basis": I64_ARRAY, "disjoint": _DISJOINT},
        verify=_verify_basis,
        role=Role.INDEXING,
    ),
    *(
        OpInfo(
            name,
            "operands*",
            format=f"affine-dma({','.join(f'${each}' for each in maps)})",
            properties=dict.fromkeys(maps, MAP),
            verify=_verify_dma,
            effect=Effect.UNKNOWN,
            has_custom_form=lambda op: not op.attributes,
            properties_in_dictionary=True,
        )
        for name, maps in DMA_MAPS.items()
    ),
]
