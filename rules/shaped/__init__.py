"""Ops on tensors and vectors as rules write them: operands by position, and all else by keyword."""

from eqopt.rules.shaped import linalg, packing, tensor, vector
from eqopt.rules.shaped.form import Form

FORMS: dict[str, Form] = {form.name: form for dialect in (linalg, packing, tensor, vector) for form in dialect.FORMS}
