"""Extractors see the forms of loops, and what they choose is built."""

import json
from pathlib import Path
from random import Random

import pytest

import eqopt
from eqopt.cli import main
from support.optimizing import counterexamples

MATMUL = (Path(__file__).parents[2] / "examples" / "matmul.mlir").read_text()
COLUMNS = """func.func @f(%m: memref<512x512xf32>, %x: f32) {
  affine.for %j = 0 to 512 { affine.for %i = 0 to 512 { affine.store %x, %m[%i, %j] : memref<512x512xf32> } }
  return
}"""


def taking(label):
    def extractor(graph):
        return {c: k for c in graph.roots for k, node in enumerate(graph.classes[c]) if node.op == label}

    return extractor


@pytest.mark.parametrize(
    ("extractor", "applied"),
    [
        (lambda graph: {}, {"interchange-rectangle": 1}),
        (taking("keep"), {}),
        (taking("apply coalesce"), {"coalesce": 1}),
    ],
)
def test_a_users_extractor_decides(extractor, applied):
    options = eqopt.Options(rules=("interchange", "coalesce"), extractor=extractor, max_rounds=1)
    assert eqopt.optimize(COLUMNS, options).applied == applied


def test_a_form_costs_what_it_loses_against_the_best():
    seen = []
    eqopt.optimize(COLUMNS, eqopt.Options(rules=("interchange",), extractor=lambda graph: seen.append(graph) or {}))
    (nodes,) = [seen[0].classes[root] for root in seen[0].roots if len(seen[0].classes[root]) > 1]
    assert [node.op for node in nodes] == ["apply interchange-rectangle", "keep"]
    assert nodes[0].cost == 0 and nodes[1].cost > 100_000


@pytest.mark.parametrize("extractor", ["tree", "ilp"])
def test_the_exact_extractors_find_the_best_chain(extractor):
    greedy, exact = (
        eqopt.optimize(MATMUL, eqopt.Options(assume_noalias=True, extractor=x)) for x in ("greedy", extractor)
    )
    assert exact.applied == greedy.applied and exact.cost_after == greedy.cost_after < greedy.cost_before


@pytest.mark.parametrize("seed", range(4))
def test_any_choice_without_a_cycle_is_right(seed):
    small, random = MATMUL.replace("128", "9").replace("160", "10").replace("96", "8"), Random(seed)

    def wander(graph):
        chosen, open_ = {}, set()

        def choose(class_):
            if class_ not in chosen and class_ not in open_:
                open_.add(class_)
                nodes = list(enumerate(graph.classes[class_]))
                for position, node in random.sample(nodes, len(nodes)):
                    if all(map(choose, node.children)):
                        chosen[class_] = position
                        break
                open_.remove(class_)
            return class_ in chosen

        assert all(map(choose, graph.roots))
        return chosen

    result = eqopt.optimize(small, eqopt.Options(assume_noalias=True, extractor=wander, max_rounds=1))
    assert result.applied and not counterexamples(small, str(result.module), "--assume-noalias", tests=6)


def test_the_json_export_has_the_regret_of_each_form(tmp_path, capsys):
    (path := tmp_path / "in.mlir").write_text(COLUMNS)
    assert main(["export", str(path), "--rules=interchange", "--stage=loops", "--format=json"]) == 0
    nodes = json.loads(capsys.readouterr().out)["nodes"].values()
    (best,) = [node for node in nodes if node["op"] == "refine interchange-rectangle" and node.get("regret") == 0]
    (own,) = [node for node in nodes if node["eclass"] == best["eclass"] and node is not best]
    assert own["regret"] > 100_000
