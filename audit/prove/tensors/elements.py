"""Elements, and scalar ops on them.

By default an op is any function of its operands that has the few properties which its record gives, so that a proof
holds at every type. If the world has a list of types, each op has its own meaning at those.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import z3

from eqopt.audit.prove.tensors import logic
from eqopt.audit.prove.tensors.logic import Condition, Number, both, either, equal, negate, whether
from eqopt.audit.prove.tensors.values import POISON, Flags, Value
from eqopt.audit.prove.tensors.world import World
from eqopt.audit.prove.values.symbols import Inapplicable, Unmodelled
from eqopt.audit.semantics.smt import scalars, terms
from eqopt.audit.semantics.smt.terms import FALSE, Expr
from eqopt.egraph.terms import heads
from eqopt.egraph.terms.constants import literal_bits
from eqopt.frontend.dialects import OPS
from eqopt.frontend.interfaces import NEVER_TRAPS
from eqopt.frontend.ir.types import INDEX, Type
from eqopt.rules.language.inference import TypeVariable
from eqopt.rules.signatures import SIGNATURES, admits, related

SELECT = "arith.select"
_FLAGS = {"overflowFlags": heads.OVERFLOW_FLAGS, "fastmath": heads.FLOAT_FLAGS, "isExact": ("exact",)}
_STRICT = ("nsw", "nuw", "exact", "nnan", "ninf")  # the flags that the scalar semantics encodes
_NEVER_POISON = ("wrapping", "arithmetic", "pick", "extreme", "sign", "compare", "compare_floats", "select")


class Element(NamedTuple):
    value: Number
    poison: Condition = False
    expand: Callable[[], Any] | None = None  # gives it as a polynomial, if it is one; see sums.py


def pick(condition: Condition, a: Element, b: Element) -> Element:
    if isinstance(condition, bool):
        return a if condition else b
    return Element(logic.pick(condition, a.value, b.value), logic.pick(condition, a.poison, b.poison))


def same(a: Element, b: Element) -> Condition:
    return both(equal(a.poison, b.poison), either(a.poison, equal(a.value, b.value)))


def refines(before: Element, after: Element) -> Condition:
    return either(before.poison, both(negate(after.poison), equal(before.value, after.value)))


def flags_of(head: str) -> list[str]:
    """Those that the op can have."""
    info = OPS.get(heads.name_of(head))
    return [flag for key in (info.properties if info else ()) for flag in _FLAGS.get(key, ())]


def has_flag(op: Value, flag: str) -> Condition:
    flags: Flags = op.data
    if flag == "fast":
        return both(*[has_flag(op, each) for each in heads.FLOAT_FLAGS])
    is_open = bool(flags.open) and flag in flags_of(op.head)
    return bool(flags.written & heads.FLAGS[flag]) or (is_open and whether(f"{flags.open} has {flag}"))


def may_trap(head: str) -> bool:
    return heads.name_of(head) not in NEVER_TRAPS


class Elements:
    def __init__(self, world: World) -> None:
        self.world = world
        self.has_arithmetic = False  # whether the meaning of an op or a number could matter

    def type_of(self, variable: TypeVariable) -> Type:
        variable = variable.find()
        if variable.element is None:
            variable.element = self.world.choose(each for each in self.world.types if admits(variable.family, each))
        return variable.element

    def sort(self, variable: TypeVariable) -> Expr:
        is_abstract = not self.world.types or self.type_of(variable) == INDEX
        return logic.INT if is_abstract else terms.sort_of(self.type_of(variable))

    def _name(self, variable: TypeVariable) -> str:
        variable = variable.find()
        return str(variable.element or self.world.once(("type", variable), lambda: self.world.name("type")))

    def unknown(self, name: str, arguments: Sequence[Number], type_: TypeVariable) -> Element:
        return Element(logic.unknown(name, *arguments, sort=self.sort(type_)), whether(f"{name} poison", *arguments))

    def blank(self, type_: TypeVariable) -> Element:
        return Element(logic.unknown("blank", sort=self.sort(type_)), True)

    def literal(self, text: str, type_: TypeVariable) -> Element:
        if text == POISON:
            return self.blank(type_)
        self.has_arithmetic = True
        if type_.find().element == INDEX:
            return Element(int(text))
        if self.world.types:
            if (bits := literal_bits(text, self.type_of(type_))) is None:
                raise Inapplicable
            return Element(terms.constant(bits, self.type_of(type_)).value)
        if text in ("true", "false"):
            return Element(int(text == "true"))
        text = text if text == "-0.0" else text.removesuffix(".0")
        return Element(logic.unknown(f"{text} : {self._name(type_)}"))

    def bit(self, condition: Condition, type_: TypeVariable) -> Element:
        return pick(condition, self.literal("true", type_), self.literal("false", type_))

    def apply(self, op: Value, operands: Sequence[Element]) -> tuple[Element, Condition]:
        """The result, and whether the op is defined."""
        self.has_arithmetic = True
        name, values = heads.name_of(op.head), [each.value for each in operands]
        label = " ".join([op.head, *[self._name(each.element) for each in (*op.kids, op)]])
        if SIGNATURES[op.head if op.head in SIGNATURES else name].commutative and not self.world.types:
            is_ordered = logic.at_most(*values)
            values = [logic.pick(is_ordered, *values), logic.pick(is_ordered, *values[::-1])]
        result, is_defined = self._exact(op, operands) if self.world.types else self._any(op, label, values, operands)
        # A flag that only widens the results is taken to make poison, on operands of which nothing is known.
        flags = [each for each in flags_of(name) if not (self.world.types and each in _STRICT and not op.data.open)]
        given = {flag: has for flag in flags if (has := has_flag(op, flag)) is not False}
        broken = [both(has, whether(f"{label} breaks {flag}", *values)) for flag, has in given.items()]
        return Element(result.value, either(result.poison, *broken)), is_defined

    def _any(
        self, op: Value, label: str, values: list[Number], operands: Sequence[Element]
    ) -> tuple[Element, Condition]:
        poisons = [each.poison for each in operands]
        if op.head == SELECT:
            taken = pick(equal(values[0], 0), operands[2], operands[1])
            return Element(taken.value, either(poisons[0], taken.poison)), True
        result, kind = self.unknown(label, values, op.element), OPS[heads.name_of(op.head)].meaning[:1]
        poison = either(*poisons, not (kind and kind[0] in _NEVER_POISON) and result.poison)
        return Element(result.value, poison), not may_trap(op.head) or whether(f"{label} defined", *values, *poisons)

    def _exact(self, op: Value, operands: Sequence[Element]) -> tuple[Element, Condition]:
        name, properties, number = heads.split(op.head, op.data.written)
        types, result = [self.type_of(kid.element) for kid in op.kids], self.type_of(op.element)
        if INDEX in (*types, result):
            raise Unmodelled(f"it needs the meaning of {name} on an index")
        relation = SIGNATURES[op.head if op.head in SIGNATURES else name].relation
        if relation and not related(relation, types[0], result):
            raise Inapplicable
        given = [
            terms.Term(each.value, FALSE if each.poison is False else logic.term(each.poison)) for each in operands
        ]
        results = heads.result_types(name, types[0]) if name in heads.TWO_RESULTS else (result,)
        encoded = scalars.encode(name, dict(properties), given, types, results)
        return Element(*encoded.results[number]), encoded.undefined is FALSE or z3.Not(encoded.undefined)
