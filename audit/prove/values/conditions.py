"""The conditions of which an inferred guard is made, as text, with the plainest first."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations, permutations
from typing import NamedTuple

from eqopt.rules.language.inference import TypeVariable, Typing
from eqopt.rules.language.syntax import Kind, Rule, walk
from eqopt.rules.signatures import FLOAT, INTEGER


class Condition(NamedTuple):
    text: str
    label: str  # for a guard that consists of it
    asks_analysis: bool = False


# Each has a value at every match. Each holds of a precise analysis if it does of a coarse one.
_CONSTANT = {
    "is_pow2({C})": "power-of-two", "{C} != 0": "not-zero", "{C} == 0": "zero", "{C} == 1": "one",
    "{C} == -1": "all-ones", "{C} != -1": "not-all-ones", "{C} != 1": "not-one", "{C} > 0": "positive",
    "{C} >= 0": "not-negative", "{C} < 0": "negative", "{C} <= 0": "not-positive", "{C} > 1": "above-one",
    "unsigned({C}) < width({C})": "below-width", "unsigned({C}) >= width({C})": "past-width",
    "unsigned({C}) == width({C}) - 1": "last-bit", "{C} & ({C} + 1) == 0": "low-mask",
    "is_pow2(-{C})": "high-mask", "is_pow2({C} - 1)": "above-power-of-two", "{C} & 1 == 1": "odd",
    "{C} & 1 == 0": "even", "{C} - 1 < {C}": "not-least", "{C} - 1 > {C}": "least", "{C} + 1 > {C}": "not-greatest",
    "{C} + 1 < {C}": "greatest",
}  # fmt: skip
_TWO_CONSTANTS = {
    "{A} == {B}": "equal", "{A} != {B}": "different", "{A} & {B} == 0": "disjoint", "{A} | {B} == -1": "all-bits",
    "{A} + {B} == 0": "opposite", "{A} == ~{B}": "complements", "{A} ^ {B} >= 0": "same-sign",
    "unsigned({A}) + unsigned({B}) < width({A})": "sum-below-width",
    "unsigned({A}) + unsigned({B}) >= width({A})": "sum-past-width",
    "unsigned({A}) + unsigned({B}) == width({A})": "sum-is-width",
    **{f"{sign}({{A}} {op} {{B}}) == {sign}({{A}}) {op} {sign}({{B}})": f"{word}-fits"
       for op, word in (("+", "sum"), ("*", "product")) for sign in ("signed", "unsigned")},
}  # fmt: skip
_ORDERED_CONSTANTS = {
    "{A} < {B}": "below", "{A} <= {B}": "at-most", "unsigned({A}) < unsigned({B})": "below",
    "unsigned({A}) <= unsigned({B})": "at-most", "{A} & {B} == {A}": "subset", "{A} + 1 == {B}": "next",
    "signed({A} - {B}) == signed({A}) - signed({B})": "difference-fits",
    "{B} != 0 and signed({A}) % signed({B}) == 0": "divides",
    "{B} != 0 and unsigned({A}) % unsigned({B}) == 0": "divides",
    "unsigned({B}) < width({B}) and {A} | (-1 << {B}) == -1": "low-bits-set",
    "unsigned({B}) < width({B}) and {A} & (-1 << {B}) == {A}": "low-bits-clear",
    "unsigned({B}) < width({B}) and {A} | ~arith.shrui(-1, {B}) == -1": "kept-bits-set",
    "unsigned({B}) < width({B}) and arith.shrui({A} << {B}, {B}) == {A}": "shift-fits",
}  # fmt: skip
_VALUE = {
    "nonneg({x})": "not-negative", "nonzero({x})": "not-zero", "greatest({x}) < 0": "negative",
    "greatest({x}) + 1 > greatest({x})": "not-greatest", "least({x}) - 1 < least({x})": "not-least",
    "nonneg({x}) and greatest({x}) < width({x})": "below-width", "known_zeros({x}) & 1 == 1": "even",
    "known_ones({x}) & 1 == 1": "odd",
}  # fmt: skip
# {s} and {u} are the constant as a signed and as an unsigned count.
_VALUE_AND_CONSTANT = {
    "greatest({x}) < {C}": "below", "greatest({x}) <= {C}": "at-most", "least({x}) > {C}": "above",
    "least({x}) >= {C}": "at-least", "nonneg({x}) and greatest({x}) < {u}": "below",
    "nonneg({x}) and greatest({x}) <= {u}": "at-most",
    "known_zeros({x}) & {C} == {C}": "bits-clear", "known_zeros({x}) | {C} == -1": "other-bits-clear",
    "known_ones({x}) & {C} == {C}": "bits-set", "known_zeros({x}) | -{C} == -1": "low-bits-clear",
    "{u} < width({x}) and known_zeros({x}) | (-1 << {C}) == -1": "low-bits-clear",
    "{u} < width({x}) and arith.shrui(~known_zeros({x}) << {C}, {C}) == ~known_zeros({x})": "high-bits-clear",
    "{u} < width({x}) and (least({x}) << {C}) >> {C} == least({x}) "
    "and (greatest({x}) << {C}) >> {C} == greatest({x})": "shift-fits",
    **{f"nonneg({{x}}) and signed(greatest({{x}})) {op} {{u}} < 1 << width({{x}})": "no-wrap" for op in "+*"},
    **{" and ".join(f"signed({end}({{x}}) {op} {{C}}) == signed({end}({{x}})) {op} {{s}}"
                    for end in ("least", "greatest")): "no-overflow" for op in "+-*"},
}  # fmt: skip
_TWO_VALUES = {
    "known_zeros({x}) | known_zeros({y}) == -1": "disjoint",
    "nonneg({x}) and nonneg({y}) and signed(greatest({x})) * signed(greatest({y})) < 1 << width({x})": "no-wrap",
    " and ".join(f"signed({end}({{x}}) + {end}({{y}})) == signed({end}({{x}})) + signed({end}({{y}}))"
                 for end in ("least", "greatest")): "no-overflow",
}  # fmt: skip
_ORDERED_VALUES = {
    "greatest({x}) < least({y})": "below", "greatest({x}) <= least({y})": "at-most",
}  # fmt: skip
_FLOAT = {
    **{f"{{C}} {op} 0.0": word for op, word in ((">", "positive"), ("<", "negative"))},
    **{f"{{C}} {op} {number}": "value" for op in ("==", "!=") for number in ("0.0", "-0.0", "1.0", "-1.0", "2.0")},
    "{C} > -inf and {C} < inf": "finite",
}
_FLOATS = {"{A} < {B}": "below", "{A} <= {B}": "at-most", "{A} == {B}": "equal"}
_WIDTH = {"width({x}) > {k}": "wide-enough", "width({x}) != {k}": "other-width", "width({x}) == {k}": "one-width"}
_WIDTHS = {
    "width({x}) < width({y})": "narrower", "width({x}) <= width({y})": "no-wider",
    "width({x}) == width({y})": "as-wide", "2 * width({x}) <= width({y})": "twice-as-wide",
}  # fmt: skip


def literals(rule: Rule) -> list[int]:
    nodes = walk([*rule.patterns, *rule.expressions()])
    return list(dict.fromkeys(int(n.text) for n in nodes if n.kind is Kind.LITERAL and n.text.lstrip("-").isdigit()))


def conditions(rule: Rule, typing: Typing, widths: Iterable[int], numbers: list[int]) -> list[Condition]:
    """On the names that the pattern binds. Widths are compared with `widths`, and constants with `numbers`."""
    groups: dict[TypeVariable, dict[str, bool]] = {}  # the names of each type, and whether they are constants
    for node in rule.patterns[0].walk():
        if node.kind in (Kind.VARIABLE, Kind.NAMED) and node.text != "_" and (variable := typing.of(node)):
            groups.setdefault(variable, {}).setdefault(node.text, node.is_constant_name)
    found: list[Condition] = []
    free = [
        min(names, key=names.__getitem__)
        for each, names in groups.items()
        if each.element is None and "other" not in each.family
    ]
    for x in free:
        found += [each for k in sorted(widths) for each in _filled(_WIDTH, x=x, k=k)]
        found += [Condition(f"width({x}) <= {k}", "narrow-enough") for k in sorted(widths, reverse=True)]
    for x, y in permutations(free, 2):
        found += _filled(_WIDTHS, x=x, y=y)
    for variable, names in groups.items():
        constants, values = ([name for name in names if names[name] == wanted] for wanted in (True, False))
        if variable.family == FLOAT:
            found += [each for c in constants for each in _filled(_FLOAT, C=c)]
            found += [each for a, b in permutations(constants, 2) for each in _filled(_FLOATS, A=a, B=b)]
        elif variable.family <= INTEGER:
            found += _on_integers(constants, values, numbers)
            sizes = [
                f"unsigned({c}) {op} width({x})"
                for c in constants
                for x in free
                if x not in names
                for op in ("<", "==", ">=")
            ]
            found += [Condition(text, "fits-width") for text in sizes]
    return list({each.text: each for each in found}.values())


def _filled(table: dict[str, str], asks_analysis: bool = False, **names: object) -> list[Condition]:
    return [Condition(text.format(**names), label, asks_analysis) for text, label in table.items()]


def _on_integers(constants: list[str], values: list[str], numbers: list[int]) -> Iterator[Condition]:
    for c in constants:
        yield from _filled(_CONSTANT, C=c)
        yield from (Condition(f"{c} {op} {n}", "value") for n in numbers for op in ("==", "!=", "<", "<=", ">", ">="))
    for a, b in combinations(constants, 2):
        yield from _filled(_TWO_CONSTANTS, A=a, B=b)
    for a, b in permutations(constants, 2):
        yield from _filled(_ORDERED_CONSTANTS, A=a, B=b)
    for x in values:
        yield from _filled(_VALUE, True, x=x)
        for c in constants:
            yield from _filled(_VALUE_AND_CONSTANT, True, x=x, C=c, s=f"signed({c})", u=f"unsigned({c})")
        for n in (n for n in numbers if n > 0):
            yield from _filled(_VALUE_AND_CONSTANT, True, x=x, C=n, s=n, u=n)
    for x, y in combinations(values, 2):
        yield from _filled(_TWO_VALUES, True, x=x, y=y)
    for x, y in permutations(values, 2):
        yield from _filled(_ORDERED_VALUES, True, x=x, y=y)
