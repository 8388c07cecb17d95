"""The ops of the vector dialect that move lanes."""

from __future__ import annotations

from eqopt.egraph.terms import Terms, Values, shaped
from eqopt.rules.shaped.form import Fields, Form
from eqopt.rules.shaped.stored import IN_TYPE, Stored, StoredForm
from eqopt.rules.shaped.tensor import like_destination

_SHAPE, _POSITION = Stored("sizes", IN_TYPE), Stored("sizes", "static_position")


def _transposed(terms: Terms, operands: Values, fields: Fields) -> Values:
    sizes = shaped.sizes(terms, operands[0])
    return tuple(sizes[axis] for axis in fields["permutation"] if 0 <= axis < len(sizes))


def _extracted(terms: Terms, operands: Values, fields: Fields) -> Values:
    return shaped.sizes(terms, operands[0])[len(fields["position"]) :]


FORMS: list[Form] = [
    StoredForm("vector.broadcast", "any", "vector", shape=_SHAPE),
    StoredForm("vector.shape_cast", "vector", "vector", shape=_SHAPE),
    StoredForm("vector.from_elements", "element*", "vector", shape=_SHAPE),
    StoredForm("vector.transpose", "vector", "vector", _transposed, permutation=Stored("permutation", "permutation")),
    StoredForm("vector.extract", "vector", "part", _extracted, position=_POSITION),
    StoredForm("vector.insert", "any vector", "vector", like_destination, position=_POSITION),
]
