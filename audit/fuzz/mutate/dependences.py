"""Changes to what depends on what: through memory, through a result, or through unknown code."""

from __future__ import annotations

from eqopt.audit.fuzz.constants import constant_op
from eqopt.audit.fuzz.mutate.mutant import ACCESSES, Change, Mutant
from eqopt.audit.fuzz.shrink.draft import blocks_of, retype, set_segments
from eqopt.audit.semantics.layout import segments
from eqopt.audit.semantics.scope import Scope
from eqopt.frontend.interfaces import FOR, RETURN
from eqopt.frontend.ir.attributes import ArrayAttr, DictAttr, StringAttr, SymbolRefAttr, TypeAttr, UnitAttr
from eqopt.frontend.ir.ops import Op, Region, Value
from eqopt.frontend.ir.types import INDEX, FunctionType, IndexType, IntegerType, MemRefType
from eqopt.frontend.syntax.properties import i32_array


def stored(mutant: Mutant) -> None:
    place = mutant.pick(mutant.code)
    values = mutant.visible(place)
    memref, type_ = mutant.pick([(value, value.type) for value in values if isinstance(value.type, MemRefType)])
    value, index = mutant.pick([value for value in values if value.type == type_.element]), constant_op(0, INDEX)
    subscripts = [mutant.pick([*index.results, *(v for v in values if v.type == INDEX)]) for _ in type_.shape or ()]
    mutant.insert(place, index, Op("memref.store", [value, memref, *subscripts]))


def neighbour(mutant: Mutant) -> None:
    """A store at or near the induction variables, to a buffer that the code uses, which makes a dependence."""
    (_, memref), place = mutant.access(), mutant.pick([op for op in mutant.code if mutant.loops_around(op)])
    ivs = [blocks_of(loop)[0].arguments[0] for loop in mutant.loops_around(place)]
    assert isinstance(memref.type, MemRefType)
    value = mutant.pick([value for value in mutant.visible(place) if value.type == memref.type.element])
    offsets = [constant_op(mutant.pick((0, 0, 1, 2)), INDEX) for _ in memref.type.shape or ()]
    sums = [Op("arith.addi", [mutant.pick([*ivs, *by.results]), *by.results], [INDEX]) for by in offsets]
    mutant.insert(place, *offsets, *sums, Op("memref.store", [value, memref, *(op.results[0] for op in sums)]))


def chained(mutant: Mutant) -> None:
    """What a load or a loop gives flows into later code."""
    source = mutant.producer()
    value = mutant.pick(source.results)
    uses = [(op, k) for op in mutant.behind(source) for k, old in enumerate(op.operands) if old.type == value.type]
    op, k = mutant.pick([(op, k) for op, k in uses if op.operands[k] is not value])
    op.operands[k] = value


def indirect(mutant: Mutant) -> None:
    """What a load or a loop gives chooses the element of a later access. One bit of it keeps that in bounds."""
    source = mutant.producer()
    value = mutant.pick([value for value in source.results if isinstance(value.type, IntegerType | IndexType)])
    op = mutant.pick([op for op in mutant.behind(source) if op.name in ACCESSES])
    k, type_ = mutant.pick([(k, v.type) for k, v in enumerate(op.operands) if isinstance(v.type, MemRefType)])
    one = constant_op(1, INDEX)
    casts = [] if value.type == INDEX else [Op("arith.index_cast", [value], [INDEX])]
    bit = Op("arith.andi", [casts[0].results[0] if casts else value, one.results[0]], [INDEX])
    mutant.insert(op, one, *casts, bit)
    op.name, op.properties = "memref." + op.name.partition(".")[2], {}
    op.operands[k + 1 :] = bit.results * len(type_.shape or ())


def carried(mutant: Mutant) -> None:
    """A loop carries one more value, which counts its iterations. The function returns it if it can."""
    loop = mutant.pick([op for op in mutant.code if op.name in FOR])
    body, one, function = blocks_of(loop)[0], constant_op(1, INDEX), mutant.parent[loop]
    mutant.insert(loop, one)
    if loop.name == "affine.for":
        *bounds, inits = segments(loop)
        set_segments(loop, [*bounds, [*inits, *one.results]])
    else:
        loop.operands += one.results
    body.arguments.append(Value(INDEX, None, body))
    loop.results.append(Value(INDEX, None, loop))
    count = Op("arith.addi", [body.arguments[-1], *one.results], [INDEX])
    mutant.insert(body.ops[-1], count)
    body.ops[-1].operands += count.results
    if (end := mutant.block[loop].ops[-1]).name in RETURN:
        end.operands.append(loop.results[-1])
        retype(function, [value.type for value in end.operands])


def distinct(mutant: Mutant) -> None:
    """Arguments that may alias stop most loop rules."""
    function = mutant.function(mutant.access()[0])
    assert function is not None
    marked, plain = DictAttr((("llvm.noalias", UnitAttr()),)), DictAttr(())
    marks = [marked if isinstance(value.type, MemRefType) else plain for value in blocks_of(function)[0].arguments]
    function.properties["arg_attrs"] = ArrayAttr(tuple(marks))


def localized(mutant: Mutant) -> None:
    """One loop's body gets a buffer of its own in place of a shared one."""
    op, memref = mutant.access()
    loop = mutant.pick(mutant.loops_around(op))
    local = Op("memref.alloca", (), [memref.type], {"operandSegmentSizes": i32_array([0, 0])})
    for inner in loop.walk():
        inner.operands = [local.results[0] if value is memref else value for value in inner.operands]
    blocks_of(loop)[0].ops.insert(0, local)


def observed(mutant: Mutant) -> None:
    place = mutant.pick(mutant.code)
    _call_unknown(mutant, place, mutant.pick(mutant.visible(place)))


def exposed(mutant: Mutant) -> None:
    _call_unknown(mutant, *mutant.access())


def _call_unknown(mutant: Mutant, place: Op, value: Value) -> None:
    """Hands a value to a function with no body, which may also read and write it if it is a memref."""
    symbols = Scope(mutant.module).symbols
    name = next(name for k in range(len(symbols) + 1) if (name := f"observe{k}") not in symbols)
    function = Op("func.func", regions=[Region()])
    function.properties = {
        "sym_name": StringAttr(name),
        "sym_visibility": StringAttr("private"),
        "function_type": TypeAttr(FunctionType((value.type,), ())),
    }
    blocks_of(mutant.module)[0].ops.insert(0, function)
    mutant.insert(place, Op("func.call", [value], (), {"callee": SymbolRefAttr((name,))}))


WEIGHTS: dict[Change, int] = {
    stored: 1,
    neighbour: 2,
    chained: 2,
    indirect: 1,
    carried: 2,
    distinct: 1,
    localized: 1,
    observed: 1,
    exposed: 2,
}
