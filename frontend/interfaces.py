"""What an op is. Each interface maps the names of its ops to their records: ask `op.name in LOOP`."""

from __future__ import annotations

from collections.abc import Callable

from eqopt.frontend.dialects import OPS
from eqopt.frontend.syntax.opinfo import Effect, OpInfo, Role


def where(test: Callable[[OpInfo], object]) -> dict[str, OpInfo]:
    return {name: info for name, info in OPS.items() if test(info)}


def playing(*roles: Role) -> dict[str, OpInfo]:
    return {name: info for name, info in OPS.items() if info.role in roles}


def meaning(*start: object) -> dict[str, OpInfo]:
    """The ops whose meaning is this primitive, with these first arguments."""
    return where(lambda info: info.meaning[: len(start)] == start)


SYMBOL_TABLE, FUNCTION, GLOBAL = playing(Role.SYMBOL_TABLE), playing(Role.FUNCTION), playing(Role.GLOBAL)
SYMBOL_USER = where(lambda info: info.symbol)
CALL, GET_GLOBAL = playing(Role.CALL, Role.INDIRECT_CALL), playing(Role.GET_GLOBAL)
DIRECT_CALL = playing(Role.CALL)

FOR, PARALLEL, WHILE = playing(Role.FOR), playing(Role.PARALLEL), playing(Role.WHILE)
COUNTED_LOOP = FOR | PARALLEL
LOOP = COUNTED_LOOP | WHILE
IF, SWITCH, SCOPE = playing(Role.IF), playing(Role.SWITCH), playing(Role.SCOPE)
STRUCTURED = LOOP | IF | SWITCH | SCOPE
BRANCH, YIELD, RETURN = playing(Role.BRANCH), playing(Role.YIELD), playing(Role.RETURN)
LINALG = playing(Role.LINALG)

ALLOCATION, SHAPE_QUERY, MEMREF_CAST = playing(Role.ALLOCATION), playing(Role.SHAPE_QUERY), playing(Role.MEMREF_CAST)
VIEW = where(lambda info: info.view_of is not None)
LOAD, STORE, VECTOR_ACCESS = playing(Role.LOAD), playing(Role.STORE), playing(Role.VECTOR_ACCESS)
ACCESS = LOAD | STORE | VECTOR_ACCESS | playing(Role.PREFETCH)
AFFINE = where(lambda info: info.non_affine)  # its subscripts, bounds or condition are an affine map or set

VALUE = where(lambda info: info.effect in (Effect.PURE, Effect.MAY_TRAP) and not info.terminator)
# Values of tensors or vectors that are more than element-wise. Some are so only where no operand is a memref.
SHAPED = where(
    lambda info: (
        info.name.startswith(("tensor.", "linalg.", "vector."))
        and info.role is not Role.ELEMENTWISE
        and (info.name in VALUE or info.pure_on_tensors)
    )
)
NEVER_TRAPS = where(lambda info: info.effect is Effect.PURE)
CONSTANT, ELEMENTWISE, INDEXING = playing(Role.CONSTANT), playing(Role.ELEMENTWISE), playing(Role.INDEXING)
COMPARISON = where(lambda info: info.predicate)
REDUCTION = where(lambda info: info.identity)
SIGNED_DIVISION, UNSIGNED_DIVISION = meaning("divide", True), meaning("divide", False)
