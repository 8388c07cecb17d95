"""`tree` and `ilp`: against exhaustive search on random e-graphs, then on programs."""

import itertools
import math
from graphlib import CycleError, TopologicalSorter
from random import Random

import pytest

from eqopt.audit.fuzz import generate
from eqopt.egraph.runtime.snapshot import Graph
from eqopt.egraph.terms import Origin, Terms
from eqopt.extract.extractors import greedy, ilp, tree
from eqopt.extract.problem import Option, Problem
from eqopt.frontend.ir.types import I64
from eqopt.frontend.text.printer import print_module
from support.algebra import CHAIN, arithmetic, function, long_sum, run
from support.optimizing import counterexamples

EAGER = 7


class Given(Problem):
    """Each class is a list of (operands, cost), or of (operands, cost, rule) for an edge."""

    def __init__(self, classes, roots, seconds=math.inf):
        terms = Terms()
        self.classes = [terms.name(I64, Origin()) for _ in classes]
        self._options = {
            class_: [Option(class_, tuple(self.classes[k] for k in needs), *rest) for needs, *rest in nodes]
            for class_, nodes in zip(self.classes, classes, strict=True)
        }
        self.graph = Graph()
        self.roots = [self.classes[k] for k in roots]
        self.eager, self.notes, self.seconds, self.first_new = {EAGER}, {}, seconds, len(terms.all)

    def is_acyclic(self, choice):
        needs = {each: (choice.get(each) or self.options(each)[0]).needs for each in self.reachable(choice)}
        try:
            TopologicalSorter(needs).prepare()
        except CycleError:
            return False
        return True

    def legal_choices(self):
        choices = (dict(zip(self.classes, each, strict=True)) for each in itertools.product(*self._options.values()))
        return filter(self.is_acyclic, choices)

    def tree_cost(self, choice, classes):
        return sum(choice[each].cost + self.tree_cost(choice, choice[each].needs) for each in classes)


def random_problem(seed, size=7, scale=1.0):
    """The first nodes need earlier classes only. The others need any, so cycles abound."""
    random = Random(seed)

    def node(below):
        return random.choices(range(below), k=random.randint(0, 2) if below else 0), scale * random.randint(0, 9)

    classes = [[node(k)] + [node(size) for _ in range(random.randint(0, 2))] for k in range(size)]
    return Given(classes, random.sample(range(size), 3))


def set_cover(seed, items, sets, seconds=math.inf):
    random = Random(seed)
    covers = [[([k], 0.0) for k in random.sample(range(sets), 3)] for _ in range(items)]
    return Given([[([], 1.0)]] * sets + covers, range(sets, sets + items), seconds)


@pytest.mark.parametrize("scale", [1.0, 1e-9, 1e25])
def test_ilp_finds_the_optimum(scale):
    improved = 0
    for seed in range(80):
        problem = random_problem(seed, scale=scale)
        choice = ilp.extract(problem)
        least = min(map(problem.cost, problem.legal_choices()))
        assert problem.is_acyclic(choice)
        assert problem.cost(choice) == problem.notes["cost"] == pytest.approx(least, rel=1e-9, abs=0)
        assert problem.notes["gap"] == 0
        improved += least < problem.notes["greedy_cost"]
    assert improved


def test_tree_finds_the_cheapest_trees():
    for seed in range(80):
        problem = random_problem(seed)
        choice = tree.extract(problem)
        assert problem.is_acyclic(choice)
        least = min(problem.tree_cost(each, problem.roots) for each in problem.legal_choices())
        assert problem.tree_cost(choice, problem.roots) == least


def test_ilp_sees_work_that_pays_only_when_shared():
    problem = Given([[([], 5.0)], [([], 3.0), ([0], 0.0)], [([], 3.0), ([0], 0.0)]], [1, 2])
    assert problem.cost(tree.extract(problem)) == 6
    assert problem.cost(ilp.extract(problem)) == 5


@pytest.mark.parametrize("extractor", [tree, ilp])
def test_an_eager_edge_is_taken_whatever_it_costs(extractor):
    problem = Given([[([], 1.0), ([1], 0.0, EAGER)], [([], 9.0)]], [0])
    assert problem.cost(extractor.extract(problem)) == 9


@pytest.mark.parametrize("extractor", [tree, ilp])
def test_eager_edges_close_no_cycle(extractor):
    problem = Given([[([], 1.0), ([1], 0.0, EAGER)], [([], 9.0), ([0], 0.0, EAGER)]], [0])
    choice = extractor.extract(problem)
    assert problem.is_acyclic(choice)
    assert problem.cost(choice) == 9


def test_without_time_ilp_gives_the_greedy_result_and_a_true_bound():
    best = set_cover(0, 30, 15)
    ilp.extract(best)
    hurried = set_cover(0, 30, 15, seconds=0)
    assert hurried.cost(ilp.extract(hurried)) == hurried.cost(greedy.extract(hurried)) > best.notes["cost"]
    assert hurried.notes["bound"] <= best.notes["cost"]
    assert hurried.notes["gap"] > 0


def test_ilp_reports_its_gap_at_the_time_limit():
    problem = set_cover(0, 1500, 300, seconds=0.5)
    choice, notes = ilp.extract(problem), problem.notes
    assert notes["bound"] < problem.cost(choice) <= notes["greedy_cost"]
    assert notes["gap"] == pytest.approx(1 - notes["bound"] / notes["cost"])


@pytest.mark.parametrize("extractor", ["tree", "ilp"])
def test_programs_get_simpler(extractor):
    assert arithmetic(run(CHAIN, extractor=extractor)[0].module) == {}
    products = function("p = muli a b\nq = muli a c\nr = addi p q")
    assert arithmetic(run(products, extractor=extractor)[0].module) == {"muli": 1, "addi": 1}


def test_tree_is_blind_to_sharing():
    text = function("p = muli a b\nq = muli a c\nr = addi p q", "%p, %q, %r")
    assert arithmetic(run(text, extractor="tree")[0].module).total() == 4
    assert arithmetic(run(text, extractor="ilp")[0].module).total() == 3


def test_tree_counts_one_op_in_an_exponentially_large_tree():
    squares = "\n".join(f"s{k + 1} = muli s{k} s{k}" for k in range(200))
    text = function(f"{squares}\np = muli a s200\nq = muli a c\nt = subi p p\nr = addi q t", "%r, %s200", ["s0", *"ac"])
    assert arithmetic(run(text, extractor="tree")[0].module) == {"muli": 201}


@pytest.mark.parametrize("extractor", ["tree", "ilp"])
def test_a_tie_changes_nothing(extractor):
    outcome, rounds = run(long_sum(4), extractor=extractor)
    assert not outcome.chosen
    assert len(rounds) == 1


@pytest.mark.parametrize("family", ["arithmetic", "tiles", "memory", "carried", "cfg"])
@pytest.mark.parametrize("extractor", ["tree", "ilp"])
def test_results_behave_as_their_inputs(extractor, family):
    text = generate.program(family)
    outcome, _ = run(text, rules=None, rule_files=(), extractor=extractor, ilp_time_limit=1)
    assert not counterexamples(text, print_module(outcome.module), tests=20)
