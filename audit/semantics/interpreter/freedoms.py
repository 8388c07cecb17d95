"""Follows each float's freedom to vary from the op that grants it to the values that depend on that op."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from eqopt.audit.semantics.engine import Datum
from eqopt.audit.semantics.interpreter.relaxation import Relaxation
from eqopt.audit.semantics.interpreter.values import from_number
from eqopt.frontend.ir.types import FloatType
from eqopt.frontend.semantics.meaning import POISON, bind, is_exact
from eqopt.frontend.semantics.meaning.scalars import Function, Signature

# A freedom is the name of a fast-math flag, or one of these.
LIBRARY = "library"  # the result of an inexact function that one side folded or rewrote
OPEN = "open"  # it shows the bits of a NaN, or the sign of a zero that may have either


class _Free(int):
    freedoms: frozenset[str]
    fusable: bool  # a product with `contract`


def freedoms_of(scalar: Datum) -> frozenset[str]:
    return scalar.freedoms if isinstance(scalar, _Free) else frozenset()


@dataclass
class Freedoms(Relaxation):
    """Keeps every result, and marks it with the freedoms of the ops that it came from.

    `contract` only lets a product fuse with a sum, and `arcp` only lets a quotient become a product. With those
    flags in `undone`, each fused op is split and each quotient is such a product, so both forms round alike.
    """

    undone: Collection[str] = ()
    granted: set[str] = field(default_factory=set)
    leaked: set[str] = field(default_factory=set)  # reached an integer, and so may bear on anything

    @property
    def is_idle(self) -> bool:
        return False

    def apply(self, op: Signature, function: Function, operands: tuple[Any, ...]) -> Any:
        result = function(*operands)
        if POISON in operands or result is POISON or op.name == "arith.select":
            return result
        inherited = frozenset[str]().union(*map(freedoms_of, operands), [OPEN] * self.shows_open_bits(op, operands))
        if not isinstance(op.result_types[0], FloatType):
            self.leaked |= inherited
            return result
        fusable = any(isinstance(operand, _Free) and operand.fusable for operand in operands)
        own = self._grants(op, fusable)
        self.granted |= own
        fusable = "contract" in op.flags if op.name == "arith.mulf" else fusable and op.name in _KEEP_PRODUCTS

        def marked(bits: Datum) -> Datum:
            if bits is POISON:
                return bits
            free = _Free(bits)
            free.freedoms, free.fusable = inherited | own, fusable
            return free

        return tuple(map(marked, result)) if isinstance(result, tuple) else marked(self._plain(op, operands, result))

    def _grants(self, op: Signature, on_product: bool) -> set[str]:
        fuses = op.name == "math.fma" or (on_product and op.name in ("arith.addf", "arith.subf"))
        applies = {
            "reassoc": True,
            "nsz": True,
            "contract": fuses,
            "arcp": op.name == "arith.divf",
            "afn": not is_exact(op.name) or op.name in ("math.sqrt", "arith.divf"),
        }
        granted = {flag for flag in op.flags if applies.get(flag)}
        return granted.union(["reassoc"] * self.unordered, [LIBRARY] * (op.name in self.library))

    def _plain(self, op: Signature, operands: tuple[int, ...], result: Datum) -> Datum:
        type_ = op.result_types[0]

        def strict(name: str, a: Datum, b: Datum) -> Datum:
            return bind(f"arith.{name}", {}, [type_, type_], [type_])(a, b)

        if op.name == "math.fma" and "contract" in self.undone:
            return strict("addf", strict("mulf", *operands[:2]), operands[2])
        if op.name == "arith.divf" and "arcp" in self.undone:
            return strict("mulf", operands[0], strict("divf", from_number(1, type_), operands[1]))
        return result


_KEEP_PRODUCTS = ("arith.negf", "arith.extf")
