"""The types at which a value rule is tried, and those that it admits beyond them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby, islice
from random import Random
from typing import NamedTuple

from eqopt.audit.prove.values.widths import WIDEST, Formula, Widths
from eqopt.frontend.ir.floats import FLOAT_TYPES
from eqopt.frontend.ir.types import INDEX, FloatType, IntegerType, Type, bit_width
from eqopt.rules.language.inference import TypeVariable, Typing
from eqopt.rules.language.syntax import Rule
from eqopt.rules.language.vocabulary import Vocabulary
from eqopt.rules.signatures import admits, related

USUAL_WIDTHS = (*range(1, 9), 16, 32, 64, 128)
NARROW_WIDTHS = range(1, 17)
USUAL_FLOATS = (
    "f16", "bf16", "f32", "f64", "f8E5M2", "f8E4M3", "f8E3M4", "f8E4M3FN", "f8E4M3FNUZ", "f8E4M3B11FNUZ", "f8E5M2FNUZ",
)  # fmt: skip
FEW = 64  # combinations, up to which all narrow widths are among them
MOST = 400
MOST_STEPS = 50_000  # of the search for combinations
BEYOND = (1 << 24) - 1  # MLIR's widest integer stands for all past WIDEST
_INTEGERS = [IntegerType(width) for width in (*range(1, WIDEST + 1), BEYOND)]

Choice = dict[TypeVariable, Type]
Pools = dict[TypeVariable, list[Type]]


@dataclass
class Gaps:
    """What a rule may apply to, and a proof does not cover."""

    types: set[Type] = field(default_factory=set)
    others: set[str] = field(default_factory=set)

    def add(self, other: Gaps) -> None:
        self.types |= other.types
        self.others |= other.others

    def words(self) -> list[str]:
        floats = [name for name, type_ in FLOAT_TYPES.items() if type_ in self.types]
        integers = spans(type_.width for type_ in self.types if isinstance(type_, IntegerType))
        return [*integers, *floats, *sorted(self.others)]


def spans(widths: Iterable[int]) -> list[str]:
    """Integer types in words, as in `i17 to i31`."""
    ordered, words = sorted(WIDEST + 1 if width == BEYOND else width for width in widths), []
    for _, group in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0]):
        run = [width for _, width in group]
        if run[-1] == WIDEST + 1:
            words.append(f"i{run[0]} and wider")
        else:
            words += [f"i{run[0]} to i{run[-1]}"] if len(run) > 3 else [f"i{width}" for width in run]
    return words


class _Constraint(NamedTuple):
    variables: frozenset[TypeVariable]
    holds: Callable[[Choice], bool]


class Coverage:
    """`choices` has the easiest first. If `guarded`, it lacks those that a guard other than `skipped` rules out."""

    def __init__(
        self, rule: Rule, typing: Typing, vocabulary: Vocabulary, skipped: str | None = None, guarded: bool = True
    ) -> None:
        self.rule, self.widths = rule, Widths(rule, typing, vocabulary)
        matched = (typing.of(node) for node in rule.patterns[0].walk())
        self.variables = list(dict.fromkeys(each for each in matched if each is not None))
        constraints = [_relation(name, a.find(), b.find()) for name, a, b in typing.relations]
        constraints += [_guard(formula) for formula in self.widths.guards(skipped) if guarded]
        self.constraints = [each for each in constraints if each.variables <= set(self.variables)]
        self.steps = MOST_STEPS

        singled_out = self.widths.singled_out()
        for usual, most in (({*USUAL_WIDTHS, *NARROW_WIDTHS}, FEW), (set(USUAL_WIDTHS), MOST)):
            floats = [FLOAT_TYPES[name] for name in (FLOAT_TYPES if self.widths.asked() else USUAL_FLOATS)]
            self.types: list[Type] = [*map(IntegerType, sorted(usual | singled_out)), INDEX, *floats]
            found = list(islice(self.extend({}, self.pools(self.types)), most + 1))
            if len(found) <= most:
                break
        self.is_whole = len(found) <= MOST and self.steps > 0
        self.choices = sorted(found if self.is_whole else self.sample(), key=_difficulty)

    def pools(self, types: Sequence[Type]) -> Pools:
        """Of these, what each variable may be, whatever the others are."""
        pools = {
            each: [each.element] if each.element else [type_ for type_ in types if admits(each.family, type_)]
            for each in self.variables
        }
        return self.narrowed({}, pools)

    def narrowed(self, chosen: Choice, pools: Pools, last: TypeVariable | None = None) -> Pools:
        pools = dict(pools)
        for constraint in self.constraints:
            open_ = constraint.variables - chosen.keys()
            if len(open_) == 1 and (last is None or last in constraint.variables):
                (each,) = open_
                pools[each] = [type_ for type_ in pools[each] if constraint.holds({**chosen, each: type_})]
            elif not constraint.variables and not constraint.holds({}):
                return {each: [] for each in pools}
        return pools

    def extend(self, chosen: Choice, pools: Pools) -> Iterator[Choice]:
        """Backtracks, from the variable that has the fewest types left."""
        if not pools:
            yield {each: chosen[each] for each in self.variables}
            return
        variable = min(pools, key=lambda each: len(pools[each]))
        rest = {each: pool for each, pool in pools.items() if each is not variable}
        for type_ in pools[variable]:
            self.steps -= 1
            if self.steps <= 0:
                return
            further = {**chosen, variable: type_}
            yield from self.extend(further, self.narrowed(further, rest, variable))

    def sample(self) -> list[Choice]:
        """Bounds are tight where widths are alike, so those come first; then each type in each place; then any."""
        pools, random, found = self.pools(self.types), Random(0), dict[tuple[Type, ...], Choice]()

        def shuffled() -> Pools:
            return {each: random.sample(pool, len(pool)) for each, pool in pools.items()}

        def near(type_: Type) -> Pools:
            return {each: sorted(pool, key=partial(_distance, type_)) for each, pool in pools.items()}

        def orders() -> Iterator[Pools]:
            yield from map(near, self.types)
            for variable, pool in pools.items():
                for type_ in pool:
                    yield from ({**others, variable: [type_]} for others in (near(type_), shuffled()))
            yield from (shuffled() for _ in range(MOST))

        for order in orders():
            self.steps = MOST_STEPS // 100
            found |= {tuple(choice.values()): choice for choice in islice(self.extend({}, order), 1)}
            if len(found) >= MOST:
                break
        return list(found.values())

    def gaps(self) -> Gaps:
        free = [each for each in self.variables if each.element is None]
        admitted = self.pools([*_INTEGERS, *FLOAT_TYPES.values()])
        gaps = Gaps({type_ for each in free for type_ in admitted[each]} - set(self.types))
        if any("other" in each.family for each in free):
            gaps.others.add("types that are not numbers")
        if not self.is_whole:
            gaps.others.add("other combinations of its types")
        return gaps


def free_types(choice: Choice) -> tuple[Type, ...]:
    """Those that the rule leaves open, or else all."""
    return tuple(type_ for each, type_ in choice.items() if each.element is None) or tuple(choice.values())


def _relation(name: str, source: TypeVariable, result: TypeVariable) -> _Constraint:
    open_ = frozenset(each for each in (source, result) if each.element is None)
    return _Constraint(open_, lambda of: related(name, source.element or of[source], result.element or of[result]))


def _guard(formula: Formula) -> _Constraint:
    def holds(choice: Choice) -> bool:
        return formula.value({each: bit_width(choice[each]) or 0 for each in formula.variables}) != 0

    return _Constraint(formula.variables, holds)


def _distance(one: Type, other: Type) -> tuple[bool, int]:
    return one != other, abs((bit_width(one) or 0) - (bit_width(other) or 0))


def _difficulty(choice: Choice) -> tuple[int, ...]:
    """i8 and f16 come before the narrower types, since their counterexamples read best."""
    widths = [(bit_width(type_) or 0, 16 if isinstance(type_, FloatType) else 8) for type_ in choice.values()]
    narrow = sum(width < plainest for width, plainest in widths)
    return max(map(max, widths), default=0), narrow, sum(width for width, _ in widths)
