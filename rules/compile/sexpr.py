"""egglog as trees, and their text. A call is a tuple that starts with the function's name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Self, TypeAlias

from eqopt.egraph.terms import CONSTRUCTORS

Expr: TypeAlias = "int | str | tuple[Expr, ...]"


class Variable(str):
    """Any other string is a string literal."""

    sort: str

    def __new__(cls, name: str, sort: str = "i64") -> Self:
        variable = super().__new__(cls, name)
        variable.sort = sort
        return variable


def construct(name: str, **columns: Expr) -> Expr:
    """A node, from its columns by name."""
    return (name, *[columns[column] for column in CONSTRUCTORS[name].columns])


def variables(expressions: Iterable[Expr]) -> Iterator[Variable]:
    for each in expressions:
        if isinstance(each, tuple):
            yield from variables(each)
        elif isinstance(each, Variable):
            yield each


def show(expression: Expr) -> str:
    if isinstance(expression, tuple):
        return f"({' '.join([str(expression[0]), *map(show, expression[1:])])})"
    return f'"{expression}"' if type(expression) is str else str(expression)


def show_relation(name: str, columns: Iterable[Variable]) -> str:
    return f"(relation {name} ({' '.join(column.sort for column in columns)}))\n"


def show_rule(facts: Iterable[Expr], actions: Iterable[Expr], ruleset: str, name: int | None = None) -> str:
    options = f":ruleset {ruleset}" + ("" if name is None else f' :name "{name}"')
    return f"(rule ({' '.join(map(show, facts))})\n      ({' '.join(map(show, actions))})\n      {options})\n"
