"""What the body of a structured op computes."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.audit.fuzz.generate import parts
from eqopt.audit.fuzz.generate.tensors.pool import Pool, Size, Tensor
from eqopt.audit.fuzz.generate.terms import Value, is_float


def formula(pool: Pool, given: Sequence[Value], loops: Sequence[Size]) -> Value:
    """A value of most of the given elements, and perhaps of indices and of values from outside."""
    b = pool.b
    values = [parts.convert(b, value, b.element) for value in given if not b.chance(8)]
    if loops and b.chance(20):
        values.append(parts.convert(b, _index(pool, loops), b.element))
    if b.chance(10) and (found := _looked_up(pool, loops)):
        values.append(found)
    if b.chance(15) or not values:
        values.append(parts.varying(b))
    if b.chance(8):
        values.append(parts.division(b))
    value, *rest = b.shuffled(values)
    for other in rest:
        value = binary(pool, b.pick("add", "sub", "mul", "add", "max"), value, other)
    return _twisted(pool, value) if b.chance(40) else value


def accumulated(pool: Pool, total: Value, term: Value) -> Value:
    """Mostly a plain reduction; or else a step that shows the order of the iterations."""
    if pool.b.perturb():
        return parts.mix(pool.b, total, term)
    return binary(pool, pool.b.pick("add", "add", "add", "max", "mul"), *pool.b.shuffled([total, term]))


def binary(pool: Pool, kind: str, left: Value, right: Value) -> Value:
    b = pool.b
    if kind == "max":
        return b.binary("maximumf" if is_float(left.type) else "maxsi", left, right)
    if is_float(left.type):
        return b.binary(f"{kind}f", left, right, "" if b.perturb() else pool.flags)
    return b.binary(f"{kind}i", left, right, " overflow<nsw>" * (b.perturb() and b.chance(30)))


def _index(pool: Pool, loops: Sequence[Size]) -> Value:
    b = pool.b
    index = b.define(f"linalg.index {b.between(0, len(loops) - 1)} : index", "index")
    if b.chance(25):
        return b.define(
            f"affine.apply affine_map<(d0) -> ({b.pick('d0 + 1', 'd0 mod 2', 'd0 * 3')})>({index})", "index"
        )
    return b.binary("addi", index, b.index(b.ivs[-1])) if b.ivs and b.chance(50) else index


def _looked_up(pool: Pool, loops: Sequence[Size]) -> Value | None:
    """An element of a tensor from outside: at the loops' indices where the sizes agree, or at a fixed place."""
    b, tensors = pool.b, pool.in_scope()
    table: Tensor | None = b.pick(*tensors) if tensors else None
    if table is None:
        return None
    if all(size in loops for size in table.sizes):
        return pool.element(table, [b.define(f"linalg.index {loops.index(n)} : index", "index") for n in table.sizes])
    position = pool.position(table)
    return None if position is None else pool.element(table, position)


def _twisted(pool: Pool, value: Value) -> Value:
    """Something for the rules on scalars, or an op that may trap."""
    b, type_ = pool.b, value.type
    how = b.pick("scale", "shift", "clip", "select", "cancel", "divide")
    if how in ("scale", "shift", "clip"):
        kind, number = {"scale": ("mul", b.pick(2, 1, 0, -1)), "shift": ("add", b.pick(1, 0))}.get(how, ("max", 0))
        return binary(pool, kind, value, b.constant(number, type_))
    other = parts.operand(b)
    if how == "select":
        return b.define(f"arith.select {parts.compare(b, value, other)}, {value}, {parts.operand(b)} : {type_}", type_)
    if how == "cancel":
        return binary(pool, "sub", binary(pool, "add", value, other), b.pick(other, value))
    if is_float(type_):
        return b.binary("divf", value, other)
    if b.chance(50):
        return b.binary(b.pick(*parts.DIVISIONS), value, b.parameter(type_))
    return b.binary(b.pick("divui", "remui"), other, b.binary("ori", value, b.constant(1, type_)))
