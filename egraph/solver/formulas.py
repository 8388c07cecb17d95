"""Formulas over integers, and their solutions: from isl if they are affine, and from Z3 where variables multiply."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from eqopt.egraph.extensions import extension
from eqopt.egraph.terms.affine_form import AffineForm, combine

Sum = AffineForm[int, int]  # over numbered variables
Point = dict[int, int]  # a value for each variable
Formula = tuple[Any, ...]  # (">=", sum) and ("=", sum) compare with zero; ("and", ...), ("or", ...)
ZERO: Sum = AffineForm({}, 0)
TRUE: Formula = ("and",)
FALSE: Formula = ("or",)

ISL_OPERATIONS = 200_000
Z3_RESOURCES = 300_000  # a count of steps, not a time, so that answers are the same on every run


class Undecided(Exception):
    """A question found no answer. The guard that asked it does not hold."""


def constant(value: int) -> Sum:
    return AffineForm({}, value)


def value_at(point: Point, number: Sum) -> int:
    return number.constant + sum(factor * point[variable] for variable, factor in number.coefficients.items())


def at_most(left: Sum, right: Sum, margin: int = 0) -> Formula:
    return (">=", combine((right, 1), (left, -1), constant=-margin))


def equal(left: Sum, right: Sum) -> Formula:
    return ("=", combine((right, 1), (left, -1)))


def negation(formula: Formula) -> Formula:
    kind = formula[0]
    if kind in ("and", "or"):
        return ("or" if kind == "and" else "and", *[negation(part) for part in formula[1:]])
    below = at_most(formula[1], ZERO, 1)
    return below if kind == ">=" else ("or", below, at_most(ZERO, formula[1], 1))


def affine_point(formula: Formula) -> Point | None:
    """A solution, or None if there is none.

    Parts that share no variable are solved apart. The many orders of one nest differ as wholes, but not in their parts.
    """
    point: Point = {}
    undecided = None
    for part in _independent(formula):
        numbers: dict[int, int] = {}
        text = _isl_text(part, numbers)
        try:
            values = _isl_sample(len(numbers), text)
        except Undecided as error:
            undecided = error  # another part may still have no solution
            continue
        if values is None:
            return None
        point.update(zip(numbers, values, strict=True))
    if undecided:
        raise undecided
    return point


def nonlinear_point(count: int, formula: Formula, products: Sequence[tuple[Sum, Sum, Sum]]) -> Point | None:
    """A solution in which the first of each triple is the product of the others."""
    multiplied = "".join(f"(assert (= {_smt(p)} (* {_smt(a)} {_smt(b)})))" for p, a, b in products)
    values = _z3_sample(count, f"(assert {_smt_text(formula)}){multiplied}")
    return None if values is None else dict(enumerate(values))


def forget_answers() -> None:
    """For timing: a run is quicker where an earlier one has asked the same."""
    _isl_sample.cache_clear()
    _z3_sample.cache_clear()


def _independent(formula: Formula) -> list[Formula]:
    groups: list[tuple[set[int], list[Formula]]] = []
    for conjunct in _conjuncts(formula):
        variables, members = _variables(conjunct), []
        apart = []
        for group in groups:
            if variables.isdisjoint(group[0]):
                apart.append(group)
            else:
                variables |= group[0]
                members += group[1]
        groups = [*apart, (variables, [*members, conjunct])]
    # The last conjuncts are the question itself, so their part is the likeliest to have no solution.
    return [("and", *members) for _, members in reversed(groups)]


def _conjuncts(formula: Formula) -> Iterator[Formula]:
    if formula[0] == "and":
        for part in formula[1:]:
            yield from _conjuncts(part)
    else:
        yield formula


def _variables(formula: Formula) -> set[int]:
    if formula[0] in ("and", "or"):
        return set().union(*map(_variables, formula[1:]))
    return set(formula[1].coefficients)


def _isl_text(formula: Formula, numbers: dict[int, int]) -> str:
    """Variables are numbered as they appear, so that like questions have one text."""
    kind = formula[0]
    if kind in ("and", "or"):
        parts = [_isl_text(part, numbers) for part in formula[1:]]
        return f"({f' {kind} '.join(parts)})" if parts else "true" if kind == "and" else "false"
    coefficients, offset = formula[1]
    addends = [f"{factor}*v{numbers.setdefault(v, len(numbers))}" for v, factor in coefficients.items()]
    return f"{' + '.join([str(offset), *addends])} {kind} 0"


# Threads share these caches, so each question has a solver context of its own, and an answer is immutable.
@lru_cache(maxsize=1 << 14)
def _isl_sample(count: int, constraints: str) -> tuple[int, ...] | None:
    islpy = extension("islpy._isl")
    context = islpy.Context()
    context.set_max_operations(ISL_OPERATIONS)
    try:
        variables = ", ".join(f"v{number}" for number in range(count))
        point = islpy.Set.read_from_str(context, f"{{ [{variables}] : {constraints} }}").sample_point()
        context.set_max_operations(0)  # reading the point counts too, and fails with no error
        if point.is_void():
            return None
        return tuple(int(point.get_coordinate_val(islpy.dim_type.set, number).to_str()) for number in range(count))
    except islpy.Error:
        raise Undecided("isl reached its limit") from None


def _smt(number: Sum) -> str:
    addends = [f"(* {_literal(factor)} v{variable})" for variable, factor in number.coefficients.items()]
    return f"(+ 0 {_literal(number.constant)} {' '.join(addends)})"


def _literal(value: int) -> str:
    return f"(- {-value})" if value < 0 else str(value)


def _smt_text(formula: Formula) -> str:
    kind = formula[0]
    if kind in ("and", "or"):
        return f"({kind} {'true' if kind == 'and' else 'false'} {' '.join([_smt_text(p) for p in formula[1:]])})"
    return f"({kind} {_smt(formula[1])} 0)"


@lru_cache(maxsize=1 << 10)
def _z3_sample(count: int, assertions: str) -> tuple[int, ...] | None:
    import z3

    context = z3.Context()
    solver = z3.SimpleSolver(ctx=context)
    solver.set(rlimit=Z3_RESOURCES, ctrl_c=False)  # Z3 would swallow Ctrl-C and answer "unknown"
    solver.from_string("".join(f"(declare-const v{number} Int)" for number in range(count)) + assertions)
    verdict = solver.check()
    if verdict == z3.unsat:
        return None
    if verdict != z3.sat:
        raise Undecided("Z3 reached its limit")
    return tuple(solver.model().eval(z3.Int(f"v{number}", context), True).as_long() for number in range(count))
