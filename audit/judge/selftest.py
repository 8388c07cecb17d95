"""eqopt against itself: generated programs under default settings, a forced rule, and random extraction."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from random import Random
from typing import Any

from eqopt.audit.fuzz import generate
from eqopt.audit.judge.search import factors
from eqopt.audit.judge.supply import contents, needs
from eqopt.audit.judge.trials import Bench, Request
from eqopt.audit.results import Witness
from eqopt.frontend.errors import Source
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.text.parser import parse
from eqopt.rules.language.syntax import Rule
from eqopt.rules.language.vocabulary import Vocabulary

MODES = ("default", "forced", "random")
RANDOM_SEEDS = 4  # each costs an optimizer of its own
TARGETS = (None, "sse2", None, "neon")  # short vectors suit small programs; these have 16 and 32 registers
PREPARING = ("reduction-init",)  # does little by itself, and lets unroll-jam fire


@dataclass
class Tally:
    programs: Counter[str] = field(default_factory=Counter)  # by mode
    undecided: int = 0  # runs whose result could not be compared
    rewrote: Counter[tuple[str, str]] = field(default_factory=Counter)  # programs, by rule and mode
    faults: list[Witness] = field(default_factory=list)
    numbers: range = range(0)  # of the programs, for one task

    def as_data(self) -> dict[str, Any]:
        """For a journal."""
        rewrote = [[*key, count] for key, count in self.rewrote.items()]
        faults = list(map(asdict, self.faults))
        return {"programs": self.programs, "undecided": self.undecided, "rewrote": rewrote, "faults": faults}

    @staticmethod
    def from_data(data: dict[str, Any]) -> Tally:
        rewrote = Counter({(rule, mode): count for rule, mode, count in data["rewrote"]})
        return Tally(
            Counter(data["programs"]), data["undecided"], rewrote, [Witness(**each) for each in data["faults"]]
        )

    def add(self, other: Tally) -> None:
        self.programs += other.programs
        self.undecided += other.undecided
        self.rewrote += other.rewrote
        self.faults += other.faults


def structural(rules: Sequence[Rule], vocabulary: Vocabulary) -> list[Rule]:
    """Those on statements, loops, blocks, tensors and vectors, and those that lean on the loops around a value."""
    return [
        rule for rule in rules if rule.on_statements or rule.in_place or rule.asks_context or vocabulary.is_shaped(rule)
    ]


def self_test(
    numbers: range, families: Sequence[str], rules: Sequence[Rule], selection: tuple[str, ...] | None, bench: Bench
) -> Tally:
    """Tries the programs with these numbers, each in one mode. `rules` are those that may be forced."""
    tally, seed = Tally(numbers=numbers), bench.options.seed
    for number in numbers:
        index, place = divmod(number, len(families))
        origin, mode = f"{families[place]} #{index} of seed {seed}", MODES[(index + place) % len(MODES)]
        module = parse(Source(origin, generate.program(families[place], seed, index)))
        request = Request(selection, target=TARGETS[index % len(TARGETS)])
        if mode == "forced":
            request = _forcing(request, rules, module, Random(origin))
        elif mode == "random":
            request = replace(request, extractor="random", seed=index % RANDOM_SEEDS)
        trial = bench.run(module, request)
        tally.programs[mode] += 1
        tally.rewrote.update((name, mode) for name in trial.chosen)
        tally.undecided += not (trial.fault or trial.agrees)
        if trial.fault:
            tally.faults.append(bench.shrunk(trial).witness(origin))
    return tally


def _forcing(request: Request, rules: Sequence[Rule], module: Op, random: Random) -> Request:
    """Forces a rule that may match. The other modes try the loop rules together, so here they rest."""
    found = contents(module)
    fitting = [rule for rule in rules if needs(rule.patterns[0]) <= found and (request.target or not rule.is_tiling)]
    if not fitting:
        return request
    # A rule that builds loops seldom wins on cost, so it has most to gain from being forced.
    (rule,) = random.choices(fitting, [5 if rule.builds_loops else 1 for rule in fitting])
    resting = {each.name for each in rules if each.builds_loops} - {rule.name, *PREPARING}
    force = rule.name + random.choice(factors([rule]))
    return replace(request, disable=tuple(sorted(resting)), force=(force,), max_rounds=2)
