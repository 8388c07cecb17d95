"""linalg.pack and linalg.unpack."""

from __future__ import annotations

from eqopt.egraph.terms import Shaped, Term, Values, shaped
from eqopt.frontend.dialects import OPS
from eqopt.frontend.ir.attributes import DYNAMIC, Attribute, integers_in, mixed
from eqopt.frontend.syntax.properties import SEGMENTS, i32_array, i64_array
from eqopt.rules.primitives.registry import Context
from eqopt.rules.shaped.form import Fields, Form, Parts, checked, properties_of, static

_TILED, _TILES, _ORDER = "inner_dims_pos", "static_inner_tiles", "outer_dims_perm"


class _Packing(Form):
    """`tiled` are the axes that are cut into `tiles`, and `permutation` orders the outer axes."""

    def __init__(self, name: str, operands: str) -> None:
        fields = {"tiled": "axes", "tiles": "sizes", "permutation": "permutation"}
        super().__init__(name, operands, fields, tuple(fields))

    @property
    def has_more_operands(self) -> bool:
        return True

    def read(self, context: Context, op: Shaped) -> Parts | None:
        if (properties := properties_of(context, op)) is None:
            return None
        terms, tiled = context.terms, integers_in(properties[_TILED])
        count = len(op.operands) - integers_in(properties[_TILES]).count(DYNAMIC)
        rank = min(len(shaped.dimensions(each)) for each in op.operands[:2])
        fields = {
            "tiled": tiled,
            "tiles": terms.indices(mixed(properties[_TILES], iter(op.operands[count:]))),
            "permutation": integers_in(properties.get(_ORDER)) or tuple(range(rank)),
            "shape": shaped.sizes(terms, op.operands[1]),
        }
        return Parts(op.operands[:count], fields)

    def make(self, context: Context, operands: Values, fields: Fields) -> Term:
        tiles, order = static(fields["tiles"]), fields["permutation"]
        dynamic = [tile for tile, number in zip(fields["tiles"], tiles, strict=True) if number is None]
        properties: dict[str, Attribute] = {
            _TILED: i64_array(fields["tiled"]),
            _TILES: i64_array(DYNAMIC if number is None else number for number in tiles),
        }
        if order != tuple(range(len(order))):
            properties[_ORDER] = i64_array(order)
        if OPS[self.name].segmented:
            properties[SEGMENTS] = i32_array([1, 1, len(operands) - 2, len(dynamic)])
        return checked(context, self.name, operands[1].type, (*operands, *dynamic), properties)


FORMS: list[Form] = [_Packing("linalg.pack", "tensor tensor element*"), _Packing("linalg.unpack", "tensor tensor")]
