import json
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from egglog import bindings

from eqopt.audit.fuzz import generate
from eqopt.cli import main
from eqopt.egraph.runtime.snapshot import Snapshot
from eqopt.export.program import to_egglog
from eqopt.observer import Observer
from support.algebra import CHAIN, RULES, long_sum, run

LOOPS = """
func.func @"f\\0A(panic \\22x\\22)"(%a: memref<64xi32>, %x: i32, %t: !odd.type<"\\\\N\\"];">) {
  %b = memref.alloc() : memref<64xi32>
  affine.for %i = 0 to 64 { affine.store %x, %b[%i] : memref<64xi32> }
  affine.for %i = 0 to 64 {
    %y = affine.load %b[%i] : memref<64xi32>
    affine.store %y, %a[%i] : memref<64xi32>
  }
  "odd.op\\22 ]; a -> b"(%b) : (memref<64xi32>) -> ()
  return
}
"""


def replay(text, seminaive=True):
    egraph = bindings.EGraph(seminaive=seminaive)
    egraph.run_program(*egraph.parse_program(text))
    return egraph


def fingerprint(egraph):
    """Every row of every table, with classes known by their contents and not by egglog's numbers."""
    tables = {name: table for name, table in egraph.freeze().functions.items() if table.rows}
    plain = {"i64": egraph.value_to_i64, "String": egraph.value_to_string}
    rows = [
        (
            name,
            [(sort, value) for sort, value in zip(table.input_sorts, row.inputs, strict=True)],
            table.output_sort,
            row,
        )
        for name, table in tables.items()
        for row in table.rows
    ]
    colours = {}

    def spell(name, cells):
        return name, *[plain[sort](value) if sort in plain else colours.get((sort, value)) for sort, value in cells]

    kinds = None
    while kinds != len(set(colours.values())):
        kinds, members = len(set(colours.values())), defaultdict(set)
        for name, cells, sort, row in rows:
            if sort in ("Val", "Vals", "Stmt", "Seq"):
                members[sort, row.output].add(spell(name, cells))
        colours = {class_: hash(frozenset(nodes)) for class_, nodes in members.items()}
    return Counter((spell(name, cells), colours.get((sort, row.output))) for name, cells, sort, row in rows)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CHAIN, {}),
        (long_sum(5), {"backoff": 1}),
        (long_sum(9), {"max_nodes": 100}),
        (LOOPS, {"rules": None, "cost": "speed"}),
        *[(generate.program(family), {"rules": None}) for family in ("arithmetic", "tiles", "cfg", "memory")],
    ],
    ids=["chain", "back-off", "budget", "loops", "arithmetic", "tiles", "cfg", "memory"],
)
def test_plain_egglog_replays_every_round_to_the_same_egraph(text, options, monkeypatch):
    originals, whole = [], Snapshot.whole
    monkeypatch.setattr(Snapshot, "whole", lambda self: originals.append(fingerprint(self.egraph)) or whole(self))
    _, rounds = run(text, Observer(log=True), max_rounds=1, **options)
    assert len(rounds) == len(originals) > 0
    for round_, original in zip(rounds, originals, strict=True):
        program = to_egglog(round_)
        assert not re.search(r"^\((input|include)", program, re.M)
        assert fingerprint(replay(program)) == original
        assert fingerprint(replay(program, seminaive=False)) == original


def test_plain_egglog_replays_the_loops_of_the_example(tmp_path, monkeypatch):
    originals, whole = [], Snapshot.whole
    monkeypatch.setattr(Snapshot, "whole", lambda self: originals.append(fingerprint(self.egraph)) or whole(self))
    example, program = Path(__file__).parents[2] / "examples" / "matmul.mlir", tmp_path / "matmul.egg"
    assert main(["export", str(example), "--assume-noalias", "--stage=loops", "-o", str(program)]) == 0
    egraph = replay(f"(include {json.dumps(str(program))})(check (Becomes a b c d))")
    assert fingerprint(egraph) == originals[-1]


@pytest.fixture
def export(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "algebra.rules").write_text(RULES)

    def call(text, *flags, status=0):
        (tmp_path / "in.mlir").write_text(text)
        assert main(["export", "in.mlir", "--rule-file=algebra.rules", *flags]) == status
        captured = capfd.readouterr()
        return captured.err if status else captured.out

    return call


def test_the_solvers_answers_are_in_the_program(export):
    program = export(LOOPS, "--rules=fuse")
    replay(program + '(check (Holds m "no-dependence-reversed"))(check (Becomes a b c d))')
    with pytest.raises(bindings.EggSmolError):
        replay(re.sub(r"^\(Holds \d.*", "", program, flags=re.M) + "(check (Becomes a b c d))")


def least_tree_cost(graph):
    """Reads the file as extraction-gym's bottom-up extractor would."""
    nodes, costs = graph["nodes"], defaultdict(lambda: float("inf"))
    for _ in nodes:
        for node in nodes.values():
            cost = node["cost"] + sum(costs[nodes[child]["eclass"]] for child in node["children"])
            costs[node["eclass"]] = min(costs[node["eclass"]], cost)
    return sum(costs[root] for root in graph["root_eclasses"])


def test_json_has_classes_costs_and_roots(export):
    graph = json.loads(export(CHAIN, "--format=json", "--rules=user", "--cost=size"))
    assert graph["version"] == 1
    classes = {node["op"]: node["eclass"] for node in graph["nodes"].values()}
    assert classes["arith.muli"] == classes["%a"]
    assert classes["arith.subi"] == classes["refine minus-self"] != classes["0 : i32"]
    assert graph["class_data"][classes["%a"]] == {"type": "i32"}
    assert least_tree_cost(graph) == 1  # the return
    assert least_tree_cost(json.loads(export(CHAIN, "--format=json", "--rules=none", "--cost=size"))) == 4


def test_json_has_the_forms_of_loops(export):
    graph = json.loads(export(LOOPS, "--format=json", "--stage=loops"))
    assert any(node["op"].startswith("refine fuse") for node in graph["nodes"].values())
    assert 0 < least_tree_cost(graph) < float("inf")


def test_dot_shows_the_same_nodes_and_keeps_text_as_text(export):
    dot, graph = export(LOOPS, "--format=dot"), json.loads(export(LOOPS, "--format=json"))
    bare = re.sub(r'"(\\.|[^"\\])*"', "STRING", dot)
    assert "odd.op" in dot
    assert "odd.op" not in bare
    assert bare.count("label=") == len(graph["nodes"])
    assert bare.count("->") == sum(len(node["children"]) for node in graph["nodes"].values())


def test_the_suffix_names_the_format(export, tmp_path):
    export(CHAIN, "-o", "graph.dot")
    assert (tmp_path / "graph.dot").read_text().startswith("digraph")


def test_every_listed_round_can_be_exported(export):
    lines = export(LOOPS, "--list", "--rules=fuse,user").splitlines()
    assert {line.split()[1] for line in lines} == {"simplify", "loops"}
    for line in lines:
        assert "(sort Val)" in export(LOOPS, "--rules=fuse,user", *line.partition(":")[0].split())


def test_a_later_round_starts_from_the_result_of_the_last(export):
    assert "arith.muli" in export(CHAIN, "--format=json")
    assert "arith.muli" not in export(CHAIN, "--format=json", "--round=2")


def test_a_round_that_is_not_there(export):
    assert "no round 99" in export(CHAIN, "--round=99", status=2)
    assert "simplify" in export(CHAIN, "--stage=nope", status=2)
    assert "no function" in export("func.func private @f()", status=2)
