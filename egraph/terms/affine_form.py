"""Affine forms over any kind of variable: terms, a solver's unknowns, loops."""

from __future__ import annotations

from typing import Generic, NamedTuple, TypeVar

Variable = TypeVar("Variable")
Number = TypeVar("Number", int, float)


class AffineForm(NamedTuple, Generic[Variable, Number]):
    """A coefficient for each variable, and a constant. Never changed once made."""

    coefficients: dict[Variable, Number]
    constant: Number


def combine(*scaled: tuple[AffineForm[Variable, Number], Number], constant: Number = 0) -> AffineForm[Variable, Number]:
    """The sum of the forms, each times its factor. Variables that cancel are left out."""
    coefficients: dict[Variable, Number] = {}
    for (addends, offset), factor in scaled:
        constant += offset * factor
        for variable, coefficient in addends.items():
            coefficients[variable] = coefficients.get(variable, 0) + coefficient * factor
    return AffineForm({variable: factor for variable, factor in coefficients.items() if factor}, constant)
