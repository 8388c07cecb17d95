"""What became of each loop nest, as plain data, as text and as JSON."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from eqopt.explain.listing import outline
from eqopt.frontend.errors import Position, shorten

# In the text, of the dearest nests.
MOST_LISTED = 12
MOST_WITH_CODE = 2
WIDTH = 120


@dataclass(frozen=True)
class Step:
    """A rule whose result was taken."""

    rule: str
    position: Position | None
    round: int
    stage: str
    on_loops: bool  # it replaced a loop, and not only something in one


@dataclass(frozen=True)
class RunnerUp:
    """A form that lost to the one which its round chose."""

    rule: str
    position: Position | None
    round: int
    cost: float
    other_cost: float
    code: str

    @property
    def message(self) -> str:
        at = f" at line {self.position.line}" if self.position else ""
        return f"{self.rule}{at}, cost {figure(self.cost)} against {figure(self.other_cost)} in round {self.round}"


@dataclass(frozen=True)
class Nest:
    function: str
    places: list[Position]  # of the input's outermost loops that went into it
    cost_before: float | None  # None if it was inlined
    cost_after: float | None  # None if no loop is left
    steps: list[Step]
    code: str | None
    runners_up: list[RunnerUp]

    @property
    def message(self) -> str:
        before = "inlined" if self.cost_before is None else f"cost {figure(self.cost_before)}"
        after = "no loop" if self.cost_after is None else "cost " * (self.cost_before is None) + figure(self.cost_after)
        lines = ", ".join(str(place.line) for place in self.places[1:])
        joined = f", joined with line{'s' * (len(self.places) > 2)} {shorten(lines)}" if lines else ""
        return f"in @{shorten(self.function)}{joined}: {before} -> {after}" + ", no rule taken" * (not self.steps)

    @property
    def rules(self) -> Iterator[tuple[str, str]]:
        """The rules on loops in their order, and then the others, each kind under its title."""
        runs = groupby(step.rule for step in self.steps if step.on_loops)
        if chain := " > ".join(_times(rule, len(list(run))) for rule, run in runs):
            yield "chain", chain
        if counts := Counter(step.rule for step in self.steps if not step.on_loops):
            yield "inside", ", ".join(_times(rule, count) for rule, count in counts.items())

    def lines(self, with_code: bool) -> Iterator[str]:
        yield f"{self.places[0]}: nest: {self.message}"
        for title, rules in self.rules:
            yield textwrap.fill(f"  {title}: {rules}", WIDTH, subsequent_indent="    ", break_on_hyphens=False)
        if with_code and self.code and (self.steps or self.runners_up):
            yield from ["  chosen:", *[f"    {line}" for line in outline(self.code)]]
        for each in self.runners_up[: None if with_code else 1]:
            yield f"  runner-up: {each.message}"
            yield from (f"    {line}" for line in outline(each.code) if with_code)

    def fields(self) -> dict[str, object]:
        return {
            "function": self.function,
            **place_fields(self.places[0]),
            "joined": [place_fields(place) for place in self.places[1:]],
            "cost_before": self.cost_before,
            "cost_after": self.cost_after,
            "code": self.code,
            "steps": [_fields(each) for each in self.steps],
            "runners_up": [_fields(each) for each in self.runners_up],
        }


def nest_lines(nests: Sequence[Nest], everything: bool) -> Iterator[str]:
    """In the order of the source, and with a blank line at the end."""
    dearest = sorted(range(len(nests)), key=lambda k: -max(nests[k].cost_before or 0, nests[k].cost_after or 0))
    listed, with_code = (dearest, dearest) if everything else (dearest[:MOST_LISTED], dearest[:MOST_WITH_CODE])
    for number in sorted(listed):
        yield from nests[number].lines(number in with_code)
    if more := len(nests) - len(listed):
        yield f"and {more} cheaper nest{'s' * (more > 1)}, with --all"
    yield from [""] * bool(nests)


def place_fields(place: Position | None) -> dict[str, object]:
    return {"line": place and place.line, "column": place and place.column}


def _fields(item: Step | RunnerUp) -> dict[str, object]:
    rest = {key: value for key, value in vars(item).items() if key != "position"}
    return {"rule": item.rule, **place_fields(item.position), **rest}


def _times(rule: str, count: int) -> str:
    return f"{rule} ({count})" if count > 1 else rule


def figure(cost: float) -> str:
    return f"{cost:,.0f}" if 1000 <= abs(cost) < 1e12 else f"{cost:.4g}"
