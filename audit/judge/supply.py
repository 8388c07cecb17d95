"""Programs for one rule. It draws more from the sources whose programs the rule has met."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

from eqopt.audit.fuzz import generate
from eqopt.audit.fuzz.mutate import mutate
from eqopt.audit.judge import examples
from eqopt.audit.judge.instances import Instances
from eqopt.audit.results import AuditOptions
from eqopt.egraph.terms.shaped import STRUCTURED
from eqopt.frontend.errors import Source
from eqopt.frontend.interfaces import LINALG
from eqopt.frontend.ir.ops import Op
from eqopt.frontend.text.parser import parse, split_input
from eqopt.rules.language.syntax import Kind, Node, Rule
from eqopt.rules.language.vocabulary import Vocabulary

MUTANTS, PATTERN = "mutants", "pattern"
SEEDS = Path(__file__).parent / "seeds"  # a file for each built-in rule, with the witnesses of its guards
FAMILIES = [name for name in generate.FAMILIES if name != "matmuls"]  # its programs run long, and make poor witnesses
LARGEST_PARENT = 80  # ops
_KINDS = {
    "scf.for": "for", "affine.for": "for", "scf.if": "if", "affine.if": "if",
    "memref.load": "load", "affine.load": "load", "memref.store": "store", "affine.store": "store",
}  # fmt: skip


class Program(NamedTuple):
    module: Op
    origin: str  # for reports
    source: str  # a family, MUTANTS or PATTERN
    witness_of: str | None = None  # the guard for which it is stored


class Supply:
    def __init__(self, cases: Sequence[Rule], vocabulary: Vocabulary, options: AuditOptions) -> None:
        self.seed, self.random = options.seed, Random(f"{cases[0].name} {options.seed}")
        self.instances = [each for rule in cases if (each := Instances(rule, vocabulary)).types]
        self.needs = [needs(rule.patterns[0]) for rule in cases]
        self.given = [
            Program(examples.module_of(example), f"the example at {example.position}", MUTANTS)
            for example in cases[0].examples
        ]
        self.given += stored(cases[0]) if options.stored else []
        self.parents = dict.fromkeys(self.given, 1.0)  # each with its weight
        self.drawn: Counter[str] = Counter()
        self.shapes: Counter[object] = Counter()
        self.earned = dict.fromkeys([*FAMILIES, MUTANTS, PATTERN], 0.0)

    def draw(self) -> Program | None:
        """None if the program that came up lacks what the pattern needs."""
        sources = [*FAMILIES, *[MUTANTS] * bool(self.parents), *[PATTERN] * bool(self.instances)]
        weights = [((self.earned[name] + 0.5) / (self.drawn[name] + 1)) ** 1.5 for name in sources]
        if self.parents:  # mutants are alike, so they get a fixed share however well they do
            weights[len(FAMILIES)] = 0.8 * sum(weights[: len(FAMILIES)])
        (source,) = self.random.choices(sources, weights)
        number = self.drawn[source]
        self.drawn[source] += 1
        if source == MUTANTS:
            (parent,) = self.random.choices(list(self.parents), list(self.parents.values()))
            module, origin = mutate(parent.module, self.random), parent.origin.removesuffix(", mutated") + ", mutated"
        elif source == PATTERN:
            module, origin = self.instances[number % len(self.instances)].make(self.random), "its pattern"
        else:
            origin = f"{source} #{number} of seed {self.seed}"
            module = parse(Source(origin, generate.program(source, self.seed, number)))
        found = contents(module)
        return Program(module, origin, source) if any(each <= found for each in self.needs) else None

    def reward(self, program: Program, amount: float = 1.0) -> None:
        """The program will be mutated: the more often the smaller it is, and the fewer like it there are."""
        shape = frozenset((op.name, len(op.results)) for op in program.module.walk() if op.regions)
        self.shapes[shape, amount] += 1
        amount /= self.shapes[shape, amount] ** 0.5
        self.earned[program.source] += amount
        if (size := sum(1 for _ in program.module.walk())) <= LARGEST_PARENT:
            self.parents[program] = amount * 10 / size


def stored(rule: Rule) -> list[Program]:
    path = SEEDS / f"{rule.name}.mlir"
    if "user" in rule.groups or not path.exists():
        return []
    parts = split_input(Source(path.name, path.read_text(encoding="utf-8")))
    guards = [re.search(r"// without: (\S+)", part.text) for part in parts]
    return [
        Program(parse(part), "the stored seeds", MUTANTS, guard[1] if guard else None)
        for part, guard in zip(parts, guards, strict=True)
    ]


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
    found[STRUCTURED] = sum(found[name] for name in LINALG)
    found["basic_block"] = sum(len(r.blocks) for op in module.walk() for r in op.regions if len(r.blocks) > 1)
    return found
