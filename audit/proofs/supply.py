"""Programs for one rule. It draws more from the sources whose programs the rule has met."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from eqopt.audit import generate
from eqopt.audit.proofs import examples
from eqopt.audit.proofs.instances import Instances
from eqopt.audit.proofs.mutate import mutate
from eqopt.frontend.errors import Source
from eqopt.frontend.ir import Op
from eqopt.frontend.parser import parse
from eqopt.rules.syntax import Kind, Node, Rule
from eqopt.rules.vocabulary import Vocabulary

MUTANTS, PATTERN = "mutants", "pattern"
LARGEST_PARENT = 80  # ops
_KINDS = {
    "scf.for": "for", "affine.for": "for", "scf.if": "if", "affine.if": "if",
    "memref.load": "load", "affine.load": "load", "memref.store": "store", "affine.store": "store",
}  # fmt: skip


class Program(NamedTuple):
    module: Op
    origin: str  # for reports
    source: str  # a family, MUTANTS or PATTERN


class Supply:
    def __init__(self, cases: Sequence[Rule], vocabulary: Vocabulary, seed: int) -> None:
        self.seed, self.random = seed, Random(f"{cases[0].name} {seed}")
        self.instances = [each for rule in cases if (each := Instances(rule, vocabulary)).types]
        self.needs = [needs(rule.patterns[0]) for rule in cases]
        self.examples = [
            Program(examples.module_of(example), f"the example at {example.position}", MUTANTS)
            for example in cases[0].examples
        ]
        self.parents = list(self.examples)
        self.drawn: Counter[str] = Counter()
        self.earned = dict.fromkeys([*generate.FAMILIES, MUTANTS, PATTERN], 0.0)

    def draw(self) -> Program | None:
        """None if the program that came up lacks what the pattern needs."""
        sources = [*generate.FAMILIES, *[MUTANTS] * bool(self.parents), *[PATTERN] * bool(self.instances)]
        weights = [((self.earned[name] + 0.5) / (self.drawn[name] + 1)) ** 1.5 for name in sources]
        if self.parents:  # mutants are alike, so they get a fixed share however well they do
            weights[len(generate.FAMILIES)] = 0.5 * sum(weights[: len(generate.FAMILIES)])
        (source,) = self.random.choices(sources, weights)
        number = self.drawn[source]
        self.drawn[source] += 1
        if source == MUTANTS:
            parent = self.random.choice(self.parents)
            module, origin = mutate(parent.module, self.random), parent.origin.removesuffix(", mutated") + ", mutated"
        elif source == PATTERN:
            module, origin = self.instances[number % len(self.instances)].make(self.random), "its pattern"
        else:
            origin = f"{source} #{number} of seed {self.seed}"
            module = parse(Source(origin, generate.program(source, self.seed, number)))
        found = contents(module)
        return Program(module, origin, source) if any(each <= found for each in self.needs) else None

    def reward(self, program: Program, amount: float = 1.0) -> None:
        """A program that earns in full is also mutated."""
        self.earned[program.source] += amount
        if amount >= 1 and sum(1 for _ in program.module.walk()) <= LARGEST_PARENT:
            self.parents.append(program)


def needs(pattern: Node) -> Counter[str]:
    """Statements that every match has. Affine ops are left out, as they also stand in bounds and subscripts."""
    kinds = Counter[str]()
    for node in pattern.walk():
        if node.kind in (Kind.FOR, Kind.IF, Kind.BASIC_BLOCK):
            kinds[node.kind.name.lower()] += 1
        elif node.kind is Kind.DO:
            kinds[node.text] += 1
        elif node.kind is Kind.OP and not node.text.startswith("affine."):
            kinds[node.text] = 1
    return kinds


def contents(module: Op) -> Counter[str]:
    found = Counter(_KINDS.get(op.name, op.name) for op in module.walk())
    found["basic_block"] = sum(len(r.blocks) for op in module.walk() for r in op.regions if len(r.blocks) > 1)
    return found
