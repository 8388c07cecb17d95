"""eqopt against itself: generated programs under default settings, a forced rule, and random extraction."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from eqopt.audit import generate
from eqopt.audit.proofs.results import Witness
from eqopt.audit.proofs.supply import contents, needs
from eqopt.audit.proofs.trials import Bench, Request
from eqopt.frontend.errors import Source
from eqopt.frontend.parser import parse
from eqopt.rules.check import asks_context
from eqopt.rules.syntax import Rule

MODES = ("default", "forced", "random")


@dataclass
class Tally:
    programs: int = 0
    undecided: int = 0  # runs whose result could not be compared
    rewrote: Counter[tuple[str, str]] = field(default_factory=Counter)  # programs, by rule and mode or "any"
    faults: list[Witness] = field(default_factory=list)

    def add(self, other: Tally) -> None:
        self.programs += other.programs
        self.undecided += other.undecided
        self.rewrote += other.rewrote
        self.faults += other.faults


def structural(rules: Sequence[Rule]) -> list[Rule]:
    """Those on statements, loops and blocks, and those that lean on the loops around a value."""
    return [rule for rule in rules if rule.on_statements or rule.in_place or asks_context(rule)]


def self_test(numbers: range, rules: Sequence[Rule], selection: tuple[str, ...] | None, bench: Bench) -> Tally:
    """Tries the programs with these numbers. `rules` are those that may be forced."""
    tally, families, seed = Tally(), list(generate.FAMILIES), bench.options.seed
    wanted = [(rule, needs(rule.patterns[0])) for rule in rules]
    for number in numbers:
        index, family = number // len(families), families[number % len(families)]
        origin = f"{family} #{index} of seed {seed}"
        module, random = parse(Source(origin, generate.program(family, seed, index))), Random(origin)
        found = contents(module)
        # A rule that builds loops seldom wins on cost, so it has most to gain from being forced.
        fitting = [rule.name for rule, kinds in wanted if kinds <= found for _ in range(5 if rule.builds_loops else 1)]
        force = (random.choice(fitting) + random.choice(("", "=2", "=3")),) if fitting else ()
        requests = Request(selection), Request(selection, force=force), Request(selection, (), (), (), "random", index)
        rewrote = set()
        for mode, request in zip(MODES, requests, strict=True):
            trial = bench.run(module, request)
            rewrote |= {(name, key) for name in trial.chosen for key in (mode, "any")}
            tally.undecided += not (trial.fault or trial.agrees)
            if trial.fault:
                tally.faults.append(bench.shrunk(trial).witness(origin))
                break
        tally.programs += 1
        tally.rewrote.update(rewrote)
    return tally
