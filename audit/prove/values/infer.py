"""Finds a weak guard under which a value rule is right, from examples and Z3's counterexamples, as Alive-Infer does."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from random import Random

import z3

from eqopt.audit.fuzz.constants import some_bits
from eqopt.audit.prove.values.claim import Claim, require_plain
from eqopt.audit.prove.values.conditions import Condition, conditions, literals
from eqopt.audit.prove.values.coverage import Choice, Coverage, free_types
from eqopt.audit.prove.values.learn import Feature, best_conjunction
from eqopt.audit.prove.values.narrow_floats import constant
from eqopt.audit.prove.values.proof import Proof
from eqopt.audit.prove.values.prove import prove
from eqopt.audit.prove.values.shapes.prove import is_about_shapes
from eqopt.audit.prove.values.solve import check
from eqopt.audit.prove.values.symbolic import Evaluator, node_types
from eqopt.audit.prove.values.symbols import Facts, Inapplicable, Symbolic, Unmodelled, UnmodelledType
from eqopt.audit.results import AuditOptions
from eqopt.audit.semantics.smt.terms import FALSE, Expr, both, either, negate
from eqopt.frontend.errors import InputError
from eqopt.frontend.ir.types import FloatType, bit_width
from eqopt.frontend.semantics.meaning import NoMeaning
from eqopt.rules.language import inference
from eqopt.rules.language.drafts import new_guards, parsed_clauses, with_clauses
from eqopt.rules.language.syntax import Node, Rule
from eqopt.rules.language.vocabulary import Vocabulary

WIDTHS = frozenset([1, 2, 3, 4, 8, 16, 32, 64])  # at which examples are drawn, besides those that a rule singles out
MOST_TYPES, MOST_NUMBERS = 16, 3
SAMPLES = 600  # of which half are at the first types
MOST_ALTERNATIVES = 3  # on constants and widths, and as many again that ask an analysis
LEAST_GAIN = 0.05  # the share of the good examples that a further alternative must add
MOST_COUNTEREXAMPLES, MOST_PROOFS = 150, 6

Formula = list[tuple[int, ...]]  # alternatives, each the positions of its conditions


def infer(cases: Sequence[Rule], vocabulary: Vocabulary, options: AuditOptions) -> list[str]:
    """`where` clauses with which, after its own, Z3 proves each case. [] if none were found, or none is needed."""
    with suppress(Unmodelled):
        return _Learner(cases, vocabulary, options).guards()
    return []


def weaker(cases: Sequence[Rule], vocabulary: Vocabulary, options: AuditOptions) -> list[str] | None:
    """Proved clauses that could replace all its `where`s: they hold on each example that those do, and on more."""
    written = [[clause.value for clause in rule.clauses if clause.keyword == "where"] for rule in cases]
    bare = [replace(rule, clauses=tuple(c for c in rule.clauses if c.keyword != "where")) for rule in cases]
    with suppress(Unmodelled):
        learner = _Learner(bare, vocabulary, options, written)
        if guards := learner.guards():
            found, had = learner.covered(learner.formula), learner.good_masks[-1]
            return guards if found | had == found != had else None
    return None


def is_proved(proof: Proof) -> bool:
    return not (proof.witness or proof.gap or proof.doubt) and bool(proof.proved or not proof.timed_out)


class _Instance:
    """One case at one choice of types, with analyses that know each value exactly."""

    def __init__(self, claim: Claim, choice: Choice, features: Sequence[Sequence[Node]]) -> None:
        self.claim, self.label = claim, tuple(map(str, free_types(choice)))
        self.is_asked = all((bit_width(t) or 0) <= (16 if isinstance(t, FloatType) else 8) for t in choice.values())
        self.wrong = either(claim.wrong(), *[claim.wrong(True) for _ in range(claim.rule.verb == "rewrite")])
        self.holds = [both(*map(self._truth, nodes)) for nodes in features]
        matters = both(claim.reaches(), negate(claim.left.undefined), negate(claim.left.term.poison))
        one, zero = z3.BitVecVal(1, 1), z3.BitVecVal(0, 1)
        self.vector = z3.Concat(*[z3.If(each, one, zero) for each in reversed([self.wrong, matters, *self.holds])])

    def _truth(self, node: Node) -> Expr:
        evaluator = Evaluator(self.claim.matcher.vocabulary, {}, Facts(is_precise=True))
        evaluator.names = self.claim.names
        with suppress(Inapplicable, InputError, NoMeaning):
            return both(evaluator.truth(node), evaluator.facts.taken())
        return FALSE

    def samples(self, count: int, numbers: Sequence[int], random: Random) -> Iterator[Expr]:
        leaves = self.claim.matcher.leaves
        for point in dict.fromkeys(tuple(_draw(leaf, numbers, random) for leaf in leaves) for _ in range(count)):
            model = z3.Model()
            for leaf, bits in zip(leaves, point, strict=True):
                model.update_value(leaf.term.value, z3.simplify(constant(bits, leaf.type).value))
            yield model


def _draw(leaf: Symbolic, numbers: Sequence[int], random: Random) -> int:
    """Constants are often edge values. Other values are not, or guards would be learnt that ask for such a value."""
    width, luck = bit_width(leaf.type) or 1, random.random()
    if isinstance(leaf.type, FloatType) or (leaf.is_constant and luck < 0.6):
        return some_bits(leaf.type, random)
    if leaf.is_constant:
        return random.choice([*numbers, *range(min(width, 8))]) % (1 << width)
    bits = random.getrandbits(width if luck < 0.5 else random.randint((width + 1) // 2, width))
    return bits or random.getrandbits(width)


def _worth(condition: Condition) -> float:
    """A real analysis knows less than the one in the examples, and a short guard reads better."""
    return (0.92 if condition.asks_analysis else 0.97) - len(condition.text) / 10_000


class _Learner:
    """`probes` has, for each case, conditions that are evaluated on the examples, as a last feature, but not used."""

    def __init__(
        self,
        cases: Sequence[Rule],
        vocabulary: Vocabulary,
        options: AuditOptions,
        probes: Sequence[Sequence[Node]] = (),
    ) -> None:
        self.cases, self.vocabulary, self.options = cases, vocabulary, options
        for rule in cases:
            require_plain(rule)
            if is_about_shapes(rule):
                raise Unmodelled("")
        self.typings = [inference.infer(rule, vocabulary) for rule in cases]
        self.coverages = [Coverage(rule, typing, vocabulary) for rule, typing in zip(cases, self.typings, strict=True)]
        self.widths = WIDTHS.union(*(each.widths.singled_out() for each in self.coverages))
        self.numbers = [n for n in dict.fromkeys(n for rule in cases for n in literals(rule)) if n][:MOST_NUMBERS]
        self.conditions = conditions(cases[0], self.typings[0], self.widths, self.numbers)
        nodes = [[each.value] for each in parsed_clauses([f"where g: {c.text}" for c in self.conditions], vocabulary)]
        self.features = [[*nodes, probe] for probe in probes or [[] for _ in cases]]
        self.good_masks, self.bad_masks = [0] * (len(nodes) + 1), [0] * (len(nodes) + 1)
        self.good = self.bad = 0  # counts
        self.instances: list[_Instance] = []
        self.formula: Formula = []
        self.random, self.questions = Random(options.seed), MOST_COUNTEREXAMPLES
        for number, coverage in enumerate(self.coverages):
            choices = [c for c in coverage.choices if {bit_width(type_) for type_ in c.values()} <= self.widths]
            choices, most = choices or coverage.choices, max(MOST_TYPES // len(cases), 4)
            if len(choices) > most:
                choices = choices[: most // 2] + self.random.sample(choices[most // 2 :], most // 2)
            for k, choice in enumerate(choices):
                self.add(number, choice, SAMPLES // 2 // len(cases) // (len(choices) if k else 1))

    def add(self, case: int, choice: Choice, samples: int) -> _Instance | None:
        types, fast_math = node_types(self.typings[case], choice), self.options.fast_math
        with suppress(UnmodelledType):
            claim = Claim(self.cases[case], self.vocabulary, types, fast_math=fast_math, relaxed=True, precise=True)
            if claim.right is not None:
                self.instances.append(instance := _Instance(claim, choice, self.features[case]))
                for model in instance.samples(samples, self.numbers, self.random):
                    self.record(instance, model)
                return instance
        return None

    def record(self, instance: _Instance, model: Expr) -> None:
        vector = model.eval(instance.vector, model_completion=True)
        bits = vector.as_long() if z3.is_bv_value(vector) else 0
        if bits & 1:
            masks, number, self.bad = self.bad_masks, self.bad, self.bad + 1
        elif bits & 2:
            masks, number, self.good = self.good_masks, self.good, self.good + 1
        else:
            return
        for k in range(len(masks)):
            masks[k] |= (bits >> (k + 2) & 1) << number

    def covered(self, formula: Formula) -> int:
        every = (1 << self.good) - 1
        return reduce(operator.or_, (reduce(operator.and_, (self.good_masks[k] for k in c), every) for c in formula), 0)

    def is_refuted(self, conjunction: tuple[int, ...]) -> bool:
        for instance in (each for each in self.instances if each.is_asked):
            formula = both(instance.wrong, *(instance.holds[k] for k in conjunction))
            if formula is not FALSE and (model := check(formula, self.options.solver_seconds / 4).model) is not None:
                self.record(instance, model)
                return True
        return False

    def alternative(self, formula: Formula, asks_analysis: bool) -> tuple[int, ...] | None:
        """The conjunction that adds most to the formula, of those that Z3 does not refute at narrow types."""
        wanted = ((1 << self.good) - 1) & ~self.covered(formula)
        while (questions := self.questions) > 0:
            features = [
                Feature(good if asks_analysis or not each.asks_analysis else 0, bad, _worth(each))
                for each, good, bad in zip(self.conditions, self.good_masks, self.bad_masks, strict=False)
            ]
            least = LEAST_GAIN * self.good if formula else 0
            found = best_conjunction(features, wanted, (1 << self.bad) - 1, least)
            if found is None or not self.is_refuted(found):
                return found
            self.questions = questions - 1
        return None

    def learn(self) -> Formula:
        formula: Formula = []
        for asks_analysis in (False, True):
            for _ in range(MOST_ALTERNATIVES):
                if (found := self.alternative(formula, asks_analysis)) is None:
                    break
                formula.append(found)
        for each in list(formula):
            others = [other for other in formula if other is not each]
            if others and (self.covered([each]) & ~self.covered(others)).bit_count() < LEAST_GAIN * self.good / 2:
                formula.remove(each)
        return formula

    def guards(self) -> list[str]:
        refuted = set[tuple[int, tuple[str, ...]]]()
        for _ in range(MOST_PROOFS):
            if not (formula := self.learn()):
                break
            formula = self.best_proved(formula)
            if is_proved((proofs := self.proofs(formula))[-1]):
                self.formula = formula
                return self.written(formula)
            case, label = len(proofs) - 1, proofs[-1].refuted_at
            wrong_at = [each for each in self.coverages[case].choices if tuple(map(str, free_types(each))) == label]
            is_new = wrong_at and (case, label) not in refuted
            if not is_new or (instance := self.add(case, wrong_at[0], SAMPLES // 20)) is None:
                # The examples do not show the fault, which may lie in one alternative alone.
                self.formula = next(([each] for each in formula if is_proved(self.proofs([each])[-1])), [])
                return self.written(self.formula) if self.formula else []
            instance.is_asked = True
            refuted.add((case, label))
        return []

    def proofs(self, formula: Formula, share: float = 1) -> list[Proof]:
        """Of each case under these guards, up to the first that fails."""
        found: list[Proof] = []
        options = replace(self.options, solver_seconds=self.options.solver_seconds * share)
        for rule in with_clauses(self.cases, self.written(formula), self.vocabulary):
            found.append(prove(rule, self.vocabulary, options))
            if not is_proved(found[-1]):
                break
        return found

    def best_proved(self, formula: Formula) -> Formula:
        """Further alternatives are not worth types at which the proof then times out."""
        main = max(formula, key=lambda each: self.covered([each]).bit_count())
        on_constants = self.covered([tuple(k for k in main if not self.conditions[k].asks_analysis)])
        fewer = [each for each in formula if not self.covered([each]) & ~on_constants]
        if len(fewer) == len(formula):
            return formula
        return min(formula, fewer, key=lambda each: sum(len(proof.timed_out) for proof in self.proofs(each, 0.1)))

    def written(self, formula: Formula) -> list[str]:
        """What holds in all alternatives gets a guard of its own."""
        covered = self.covered(formula)
        used = sorted({k for conjunction in formula for k in conjunction})
        common = [
            k for k in used
            if all(k in c for c in formula)
            or (not self.conditions[k].asks_analysis and not covered & ~self.good_masks[k])
        ]  # fmt: skip
        parts = [self.conditions[k] for k in common]
        rests = [" and ".join(self.conditions[k].text for k in c if k not in common) for c in formula]
        if all(rests):
            text = " or ".join(f"({rest})" if " and " in rest and len(rests) > 1 else rest for rest in rests)
            parts.append(Condition(text, "safe-case"))
        return new_guards(self.cases, [(part.label, part.text) for part in parts])
