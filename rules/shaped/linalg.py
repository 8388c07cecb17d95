"""The structured ops, on tensors and with one result. The last operand is the output."""

from __future__ import annotations

from eqopt.egraph.analysis.structured import is_structured, space
from eqopt.egraph.terms import Shaped, Term, Values, shaped
from eqopt.frontend.dialects import OPS
from eqopt.frontend.dialects.linalg_bodies import scalar_type
from eqopt.frontend.interfaces import LINALG
from eqopt.frontend.ir.attributes import AffineMapAttr, ArrayAttr, Attribute, OpaqueAttr, integers_in
from eqopt.frontend.ir.types import TensorType, VectorType
from eqopt.frontend.semantics.structured import default_region
from eqopt.frontend.syntax.properties import SEGMENTS, i32_array, i64_array
from eqopt.rules.primitives.registry import Context, NoAnswer
from eqopt.rules.shaped.form import Fields, Form, Parts, checked, properties_of

GENERIC = "linalg.generic"
_SPACE = {"maps": "maps", "iterators": "iterators", "body": "body"}
_LISTS = {"linalg.transpose": {"permutation": "permutation"}, "linalg.broadcast": {"dimensions": "axes"}}
_WITH_REGION = (GENERIC, "linalg.map", "linalg.reduce")


class _Structured(Form):
    """A new one is a linalg.generic, or with `like` the same op as another but for its operands."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "any* tensor", _SPACE | {"like": "op"}, ())

    @property
    def read_only(self) -> frozenset[str]:
        return frozenset(["shape", "element"])

    def read(self, context: Context, op: Shaped) -> Parts | None:
        properties = properties_of(context, op)
        if properties is None or not properties.keys().isdisjoint(("doc", "library_call")):
            return None
        if any(isinstance(operand.type, VectorType) for operand in op.operands):  # the body is given it whole
            return None
        found = space(context.program, op)
        fields = {"maps": found.maps, "iterators": found.iterators, "body": found.yields[0], "like": op}
        return Parts(op.operands, fields | {"shape": shaped.sizes(context.terms, op.operands[-1])})

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        if (model := fields.get("like")) is None:
            if missing := _SPACE.keys() - fields.keys():
                raise NoAnswer(f"a new {self.name} needs `like` or `{min(missing)}`")
            return _generic(context, operands, fields)
        properties = properties_of(context, model) if is_structured(model) else None
        if properties is None or list(map(_outline, operands)) != list(map(_outline, model.operands)):
            raise NoAnswer("`like` needs a structured op on operands of these ranks and element types")
        return checked(context, model.head, operands[-1].type, operands, properties, model.attributes.yields)


def _outline(operand: Term) -> object:
    return len(shaped.dimensions(operand)), scalar_type(operand.type)


def _generic(context: Context, operands: Values, fields: Fields) -> Term:
    terms, iterators = context.terms, fields["iterators"]
    elements = [shaped.element(terms, k, scalar_type(operand.type)) for k, operand in enumerate(operands)]
    try:
        maps = [AffineMapAttr(shaped.indexing_map(each, len(iterators))) for each in fields["maps"]]
        body = shaped.applied(
            terms, [fields["body"]], elements, [shaped.index(terms, k) for k in range(len(iterators))]
        )
    except LookupError:
        raise NoAnswer("a map is not affine in the loops, or the body uses what it is not given") from None
    if not {"parallel", "reduction"}.issuperset(iterators):
        raise NoAnswer('an iterator is "parallel" or "reduction"')
    properties: dict[str, Attribute] = {
        "indexing_maps": ArrayAttr(tuple(maps)),
        "iterator_types": ArrayAttr(tuple(OpaqueAttr(f"#linalg.iterator_type<{each}>") for each in iterators)),
        SEGMENTS: i32_array([len(operands) - 1, 1]),
    }
    return checked(context, GENERIC, operands[-1].type, operands, properties, body)


class _Named(_Structured):
    """The op as its name alone describes it: on one element type, with no attribute but those of its keywords."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.lists = _LISTS.get(name, {})
        self.fields |= self.lists
        self.required = tuple(self.lists)

    @property
    def read_only(self) -> frozenset[str]:
        return frozenset(self.fields.keys() - self.lists.keys())

    def read(self, context: Context, op: Shaped) -> Parts | None:
        found, properties = super().read(context, op), properties_of(context, op) or {}
        lists = {key: integers_in(properties.get(key)) for key in self.lists}
        try:
            plain = self.make(context, op.operands, lists)
        except NoAnswer:
            return None
        assert isinstance(plain, Shaped)
        is_plain = found and space(context.program, plain) == space(context.program, op)
        return Parts(op.operands, {**found.fields, **lists}) if found and is_plain else None

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        if len({scalar_type(each.type) for each in operands}) > 1 or not isinstance(operands[-1].type, TensorType):
            raise NoAnswer(f"the operands of a {self.name} in a rule have one element type")
        properties: dict[str, Attribute] = {key: i64_array(fields[key]) for key in self.lists}
        if "kind" in OPS[self.name].properties or self.name == "linalg.contract":
            raise NoAnswer(f"its name does not describe a {self.name}; write {shaped.STRUCTURED}")
        if OPS[self.name].segmented:
            properties[SEGMENTS] = i32_array([len(operands) - 1, 1])
        if default_region(self.name, [each.type for each in operands], properties) is None:
            raise NoAnswer(f"{self.name} cannot take these operands")
        return checked(context, self.name, operands[-1].type, operands, properties)


FORMS: list[Form] = [
    _Structured(shaped.STRUCTURED),
    *(_Structured(name) if name in _WITH_REGION else _Named(name) for name in LINALG),
]
