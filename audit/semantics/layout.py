"""What the interpreter and the Z3 encoding both need to know of an op: its kind, operands and properties."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, TypeGuard, TypeVar

from eqopt.audit.semantics.engine import Datum
from eqopt.frontend.interfaces import (
    ACCESS,
    AFFINE,
    BRANCH,
    IF,
    LOAD,
    REDUCTION,
    RETURN,
    SCOPE,
    STORE,
    VECTOR_ACCESS,
    YIELD,
    meaning,
    where,
)
from eqopt.frontend.ir.affine import AffineMap, Dim, Symbol
from eqopt.frontend.ir.attributes import AffineMapAttr, FlagsAttr, IntegerSetAttr, integers_in, mixed
from eqopt.frontend.ir.floats import from_float
from eqopt.frontend.ir.ops import Op, Value
from eqopt.frontend.ir.types import I1, ComplexType, FloatType, MemRefType, TensorType, Type, VectorType, element_of
from eqopt.frontend.semantics.meaning import POISON, NoMeaning, has_meaning
from eqopt.frontend.semantics.meaning.scalars import Signature, width_of
from eqopt.frontend.syntax.properties import REDUCTION_KINDS, get

T = TypeVar("T")

# An `index` induction variable does not overflow. Bounds and steps below this keep sums and differences in range too.
LOOP_LIMIT = 1 << 62
MOST_LANES = 1 << 16

EXITS = RETURN | YIELD
LOADS_AND_STORES = LOAD | STORE | VECTOR_ACCESS
SYNCHRONIZING = where(lambda info: info.synchronizes)
AFFINE_VALUES = ("affine.apply", "affine.min", "affine.max")

FAST = FlagsAttr("fastmath", frozenset(["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"]))
ROUNDING_OPS = frozenset([*meaning("arithmetic"), *meaning("fused"), *meaning("square_root"), "arith.truncf"])
REGROUPED_OPS = ROUNDING_OPS | {"arith.negf", "arith.extf"}  # that regrouping may bring in or take out
EITHER_ZERO = ("arith.maxnumf", "arith.minnumf")  # of 0.0 and -0.0, these may give either
_TAKES_FAST_MATH = where(lambda info: "fastmath" in info.properties)


class OutOfModel(Exception):
    """The run does what programs are assumed not to do, such as overflow in an affine map. It shows nothing."""


def split(items: Sequence[T], counts: Sequence[int]) -> list[list[T]]:
    rest = iter(items)
    return [list(islice(rest, count)) for count in counts]


def segments(op: Op) -> list[list[Value]]:
    return split(op.operands, integers_in(op.properties["operandSegmentSizes"]))


def map_of(op: Op, key: str = "map") -> AffineMap:
    attribute = op.properties[key]
    if isinstance(attribute, IntegerSetAttr):
        constraints = attribute.set
        return AffineMap(constraints.dims, constraints.symbols, tuple(expr for expr, _ in constraints.constraints))
    assert isinstance(attribute, AffineMapAttr)
    return attribute.map


def equalities(op: Op) -> list[bool]:
    """For each constraint of an affine.if, whether it is `== 0` and not `>= 0`."""
    return [is_equality for _, is_equality in get(op, "condition", IntegerSetAttr).set.constraints]


def cases_of(op: Op) -> list[int] | None:
    """The bits of the first operand that choose each successor or region after the first, which is the default.

    None if the op tests nothing.
    """
    if op.name in SCOPE or (op.name in BRANCH and not BRANCH[op.name].fixed_operands):
        return None
    if op.name in IF or op.name == "cf.cond_br":
        return [0]
    count = 1 << width_of(op.operands[0].type)
    return [n % count for n in integers_in(op.properties.get("case_values") or op.properties.get("cases"))]


def is_select(op: Op) -> bool:
    """It chooses between two whole values, of any type."""
    return op.name == "arith.select" and op.operands[0].type == I1


def is_lanewise(op: Op) -> bool:
    """Its record's meaning gives each lane of its results."""
    return has_meaning(op.name) and not isinstance(op.results[0].type, TensorType | MemRefType)


def is_tensor(type_: Type) -> TypeGuard[TensorType]:
    """One with an encoding is an opaque value, since a sparse tensor's ops mean something else."""
    return isinstance(type_, TensorType) and type_.encoding is None


def position_of(expr: Dim | Symbol, dims: int) -> int:
    """Among the operands of a map."""
    return expr.position + (dims if isinstance(expr, Symbol) else 0)


def scalar_of(type_: Type) -> Type:
    return type_.element if isinstance(type_, VectorType | ComplexType) else type_


def lanes(type_: Type) -> int | None:
    """Vectors and complex numbers are flat tuples of this many scalars; other values are not tuples."""
    if isinstance(type_, VectorType):
        if type_.scalable:
            raise NoMeaning("scalable vectors are not modelled")
        if math.prod(type_.shape) > MOST_LANES:
            raise NoMeaning(f"vectors of over {MOST_LANES} elements are not modelled")
        return math.prod(type_.shape)
    return 2 if isinstance(type_, ComplexType) else None


def poison_of(type_: Type) -> Datum:
    count = lanes(type_)
    return POISON if count is None else (POISON,) * count


def bytes_of(type_: Type) -> int:
    """What an element takes in memory, where LLVM pads it to a power of two."""
    bits = max(width_of(scalar_of(type_)), 8) * (lanes(type_) or 1)
    return (1 << (bits - 1).bit_length()) // 8


def alignment_of(op: Op) -> int:
    """In bytes. The affine ops have it as a discardable attribute."""
    return max((1, *integers_in(op.properties.get("alignment") or op.attributes.get("alignment"))))


def signature_of(op: Op) -> Signature:
    operands, results = ([scalar_of(element_of(each.type)) for each in values] for values in (op.operands, op.results))
    return Signature(op.name, op.properties, operands, results)


def with_fast_math(op: Signature) -> Signature:
    takes_flags = op.name in _TAKES_FAST_MATH and any(isinstance(type_, FloatType) for type_ in op.operand_types)
    return op._replace(properties={**op.properties, "fastmath": FAST}) if takes_flags else op


class Applied(NamedTuple):
    """An affine map with its operands: dims, then symbols."""

    map: AffineMap
    operands: Sequence[Value]


class Axis(NamedTuple):
    """An induction variable that runs from the greatest result of `lower` to the least of `upper`."""

    lower: Applied
    upper: Applied
    step: Applied


def _bound(source: int | Value) -> Applied:
    if isinstance(source, int):
        return Applied(AffineMap(0, 0, (source,)), ())
    return Applied(AffineMap(0, 1, (Symbol(0),)), (source,))


def loop_parts(op: Op) -> tuple[list[Axis], list[Value]]:
    """The axes and the inits of a counted loop."""
    properties = op.properties
    if op.name == "scf.for":
        return [Axis(*map(_bound, op.operands[:3]))], op.operands[3:]
    if op.name == "affine.parallel":
        operands, sides = iter(op.operands), []
        for side in ("lower", "upper"):
            whole = map_of(op, f"{side}BoundsMap")
            used = list(islice(operands, whole.dims + whole.symbols))
            groups = split(whole.results, integers_in(properties[f"{side}BoundsGroups"]))
            sides.append([Applied(AffineMap(whole.dims, whole.symbols, tuple(group)), used) for group in groups])
        return list(map(Axis, *sides, map(_bound, integers_in(properties["steps"])))), []
    *bounds, inits = segments(op)
    if op.name == "affine.for":
        lower, upper = (Applied(map_of(op, f"{side}BoundMap"), bounds[k]) for k, side in enumerate(("lower", "upper")))
        return [Axis(lower, upper, _bound(*integers_in(properties["step"])))], inits
    if op.name == "scf.parallel":
        return [Axis(*map(_bound, parts)) for parts in zip(*bounds, strict=True)], inits
    keys = ("staticLowerBound", "staticUpperBound", "staticStep")
    columns = [mixed(properties[key], iter(values)) for key, values in zip(keys, bounds, strict=True)]
    return [Axis(*map(_bound, parts)) for parts in zip(*columns, strict=True)], inits


def subscripts(op: Op) -> tuple[Value, Applied]:
    """The memref of a load or store, and where in it."""
    memref, *indices = op.operands[ACCESS[op.name].fixed_operands - 1 :]
    if op.name in AFFINE:
        return memref, Applied(map_of(op), indices)
    return memref, Applied(AffineMap(0, len(indices), tuple(map(Symbol, range(len(indices))))), indices)


def atomic_memref(op: Op) -> Value:
    return op.operands[SYNCHRONIZING[op.name].writes[0]]


def reductions(op: Op) -> list[tuple[str, int]]:
    """The combining op and its identity, for each result of an affine.parallel. Other loops have none."""
    if op.name != "affine.parallel":
        return []
    found = []
    for number, result in zip(integers_in(op.properties.get("reductions")), op.results, strict=True):
        kind = REDUCTION_KINDS[number]
        if kind == "assign":
            raise NoMeaning("an `assign` reduction has no one result")
        found.append((f"arith.{kind}", identity_of(f"arith.{kind}", result.type)))
    return found


def identity_of(name: str, type_: Type) -> int:
    """The bits from which MLIR starts a reduction by this op."""
    text, top = REDUCTION[name].identity, 1 << (width_of(type_) - 1)
    if name.endswith("f"):
        return from_float(float(text) + 0.0, type_)  # a sum starts from 0.0, not from -0.0
    return int({"least": top, "greatest": top - 1}.get(text, text)) % (2 * top)
