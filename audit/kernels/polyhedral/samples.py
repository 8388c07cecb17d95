"""Sizes and integer arguments at which a kernel is defined, as far as its affine parts say."""

from __future__ import annotations

from collections.abc import Mapping

import islpy as isl

from eqopt.audit.kernels.form import Failure, Kernel
from eqopt.audit.kernels.polyhedral.forms import PARAM, SET, Forms, Set
from eqopt.audit.kernels.polyhedral.model import Model
from eqopt.audit.kernels.terms import Parameter

ISL_OPERATIONS = 2_000_000

Sample = dict[Parameter, int]


def _nearest(parameters: Set, forms: Forms, wishes: Mapping[Parameter, int]) -> Sample | None:
    """Each in turn gets its wish, or else the nearest value below it, or else above."""
    found: Sample = {}
    for parameter, wish in wishes.items():
        if parameter not in forms.parameters:
            found[parameter] = wish
            continue
        name = forms.parameters[parameter]
        below = parameters.intersect(forms.between(name, min(wish, 0), wish))
        above = parameters.intersect(forms.between(name, wish, 1 << 62))
        side = next((each for each in (below, above, parameters) if not each.is_empty()), None)
        if side is None:
            return None
        values = isl.Set.from_params(side)
        values = values.move_dims(SET, 0, PARAM, values.find_dim_by_name(PARAM, name), 1).project_out_all_params()
        point = (values.lexmin() if side is above else values.lexmax()).sample_point()
        value = found[parameter] = int(point.get_coordinate_val(SET, 0).to_str())
        parameters = parameters.intersect(forms.between(name, value, value))
    return found


def least_sample(parameters: Set, forms: Forms) -> Sample | None:
    try:
        return _nearest(parameters, forms, {each: 1 for each in forms.parameters if isinstance(each, Parameter)})
    except isl.Error:
        return None


class Sampler:
    def __init__(self, kernel: Kernel) -> None:
        self._context = isl.Context()
        self._context.set_max_operations(ISL_OPERATIONS)
        self._forms = Forms(self._context)
        try:
            undefined = Model(kernel, self._forms, self._context.reset_operations).failures(*Failure)
            self._defined = self._forms.ranges.subtract(undefined)
        except (isl.Error, RecursionError):
            self._defined = None

    def near(self, wishes: Mapping[Parameter, int]) -> Sample:
        self._context.reset_operations()
        try:
            return (self._defined is not None and _nearest(self._defined, self._forms, wishes)) or dict(wishes)
        except isl.Error:
            return dict(wishes)
