"""How a rule takes an op apart and puts one together."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eqopt.egraph.terms import Shaped, Term, Values, shaped, signed
from eqopt.frontend.dialects import OPS
from eqopt.frontend.errors import Invalid
from eqopt.frontend.ir.attributes import Attribute
from eqopt.frontend.ir.ops import Op, Region, Value
from eqopt.frontend.ir.types import Type
from eqopt.frontend.semantics.bodies import empty_body
from eqopt.frontend.semantics.verifier import verify_alone
from eqopt.rules.primitives.registry import Context, NoAnswer, Result

Fields = Mapping[str, Result]
# What a keyword holds, in the words of a definition's parameters. docs/tensors.md says what each is.
FIELD_KINDS = {
    "size": "value", "sizes": "list", "axis": "count", "axes": "list", "permutation": "list", "numbers": "list",
    "groups": "list", "maps": "list", "iterators": "list", "body": "value", "element": "value", "word": "text",
    "type": "any", "attribute": "any", "op": "value",
}  # fmt: skip


class Parts(NamedTuple):
    operands: Values
    fields: Fields


class Form(ABC):
    """Each of `operands` is `tensor`, `vector`, `index`, `element` (of the result) or `any`; one may end in `*`."""

    def __init__(self, name: str, operands: str, fields: Mapping[str, str], required: Sequence[str]) -> None:
        self.name = name
        self.operands = tuple(operands.split())
        self.fields = {"shape": "sizes", "element": "type", **fields}  # the kind of each
        self.required = tuple(required)  # in a result

    def words(self, count: int) -> list[str] | None:
        """One for each of so many operands, or None if the op does not take that many."""
        extra = count - sum(not word.endswith("*") for word in self.operands)
        found = [word.rstrip("*") for word in self.operands for _ in range(extra if word.endswith("*") else 1)]
        return found if extra >= 0 and len(found) == count else None

    @property
    def read_only(self) -> frozenset[str]:
        """The keywords that follow from the others, and so cannot be given in a result."""
        return frozenset()

    @property
    def has_more_operands(self) -> bool:
        """Whether sizes that are no constants follow those operands."""
        return False

    @abstractmethod
    def read(self, context: Context, op: Shaped) -> Parts | None:
        """None if the op has an attribute that no keyword holds, which a rewrite would lose."""

    @abstractmethod
    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        """Raises NoAnswer if that is no valid op."""

    def parts(self, context: Context, op: Shaped) -> Parts | None:
        known: dict[tuple[Form, Term], Parts | None] = context.memo.setdefault("parts", {})
        if (self, op) not in known:
            found = self.read(context, op)
            usual = {"shape": shaped.sizes(context.terms, op), "element": getattr(op.type, "element", op.type)}
            known[self, op] = found and Parts(found.operands, {**usual, **found.fields})
        return known[self, op]


def properties_of(context: Context, op: Shaped) -> dict[str, Attribute] | None:
    """None if the op has several results, or discardable attributes."""
    record = context.terms.records[op.attributes.flags]
    return None if record.result_types or record.attributes else dict(record.properties)


def static(sizes: Sequence[Term]) -> tuple[int | None, ...]:
    """Sizes as a type holds them."""
    numbers = tuple(map(signed, sizes))
    if any(number is not None and number < 0 for number in numbers):
        raise NoAnswer("a size would be negative")
    return numbers


def checked(
    context: Context, name: str, type_: Type, operands: Values, properties: dict[str, Attribute], yields: Values = ()
) -> Term:
    """The op, if the verifier accepts it."""
    op = shaped.op(context.terms, name, type_, operands, properties, yields)
    types, verdicts = [operand.type for operand in operands], context.memo.setdefault("checked", {})
    key = (op.attributes.flags, type_, *types, *[each.type for each in yields])
    if key not in verdicts:
        made = Op(name, map(Value, types), [type_], properties)
        if OPS[name].regions:
            made.regions.append(Region([body := empty_body(name, types, [type_])]))
            body.ops[-1].operands = [Value(each.type) for each in yields]
        try:
            verify_alone(made)
            verdicts[key] = ""
        except Invalid as error:
            verdicts[key] = f"the new {name} {error}"
    if verdicts[key]:
        raise NoAnswer(verdicts[key])
    return op
