"""The types at which a value rule is tried."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from eqopt.frontend.types import F16, F32, F64, I1, I8, I16, I32, I64, INDEX, IntegerType, Type, bit_width
from eqopt.rules.inference import TypeVariable, Typing
from eqopt.rules.signatures import admits, related
from eqopt.rules.syntax import Rule

I2, I3 = IntegerType(2), IntegerType(3)
USUAL: tuple[Type, ...] = (I1, I8, I16, I32, I64, INDEX, F16, F32, F64)
# Small literals wrap at i2 and i3, and a rule covers those widths too.
ALL = (I1, I2, I3, *USUAL[1:])
FEW = 32  # combinations, up to which the odd widths are among them
MOST = 256

Choice = dict[TypeVariable, Type]


def choices(rule: Rule, typing: Typing) -> tuple[list[Choice], bool]:
    """The types that the match can have, easiest first, and whether those are all of them."""
    matched = (typing.of(node) for node in rule.patterns[0].walk())
    variables = list(dict.fromkeys(each for each in matched if each is not None))
    found = list(islice(_extend({}, variables, typing, ALL), FEW + 1))
    if len(found) > FEW:
        found = list(islice(_extend({}, variables, typing, USUAL), MOST * MOST))
    spread = found[:: -(-len(found) // MOST) or 1]
    return sorted(spread, key=_difficulty), len(spread) == len(found)


def free_types(choice: Choice) -> tuple[Type, ...]:
    """Those that the rule leaves open, or else all."""
    return tuple(type_ for each, type_ in choice.items() if each.element is None) or tuple(choice.values())


def _extend(chosen: Choice, rest: Sequence[TypeVariable], typing: Typing, types: Sequence[Type]) -> Iterator[Choice]:
    for relation, *pair in typing.relations:
        a, b = (chosen.get(each.find()) or each.find().element for each in pair)
        if a and b and not related(relation, a, b):
            return
    if not rest:
        yield chosen
        return
    for type_ in [rest[0].element] if rest[0].element else types:
        if admits(rest[0].family, type_):
            yield from _extend({**chosen, rest[0]: type_}, rest[1:], typing, types)


def _difficulty(choice: Choice) -> tuple[int, ...]:
    """i8 comes before the narrower types, since its counterexamples read best."""
    widths = [bit_width(type_) or 0 for type_ in choice.values()]
    return max([8, *widths]), sum(width < 8 for width in widths), sum(widths)
