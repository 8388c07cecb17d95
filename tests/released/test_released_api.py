"""Each name in `eqopt.__all__`, with its fields, methods and arguments."""

import dataclasses
from pathlib import Path

import pytest

import eqopt

STORED = Path(__file__).parent / "stored"
VALUES = (STORED / "values.mlir").read_text()
WRONG = (STORED / "values.wrong.mlir").read_text()
PIPELINE = (STORED / "pipeline.mlir").read_text()
RIGHT = {"proved", "bounded", "tested"}


def test_the_names():
    names = "CostModel EGraph ENode InputError InternalError Module Options PricedOp Result Source Verdict"
    for name in [*names.split(), "audit_rules", "optimize", "parse", "verify"]:
        assert name in eqopt.__all__
        assert callable(getattr(eqopt, name))


def test_parse_and_print():
    module = eqopt.parse(text=VALUES, name="values.mlir")
    assert isinstance(module, eqopt.Module)
    assert str(module) == module.text() == module.text(generic=False)
    assert "arith.addi %x, %y : i32" in str(module)
    assert '"arith.addi"(' in module.text(generic=True)
    assert "arith.divui" in str(eqopt.parse(module.text(generic=True)))


def test_errors():
    with pytest.raises(eqopt.InputError) as caught:
        eqopt.parse(VALUES.replace("%sum, %y", "%nothing, %y"), "mine.mlir")
    assert str(caught.value).startswith("mine.mlir:4:")
    assert caught.value.message in str(caught.value)
    position = caught.value.position
    assert (position.source.name, position.line) == ("mine.mlir", 4)
    assert position.column > 0
    assert "mine" in str(eqopt.InputError(message="mine", position=None))
    assert issubclass(eqopt.InternalError, Exception)
    assert "mine" in str(eqopt.InternalError("mine"))
    for options in ({"rules": ("no-such-rule",)}, {"max_iterations": 0}, {"extractor": "no-such-extractor"}):
        with pytest.raises(eqopt.InputError):
            eqopt.optimize(VALUES, eqopt.Options(**options))


def test_optimize():
    module = eqopt.parse(VALUES)
    result = eqopt.optimize(module=module, options=None)
    assert isinstance(result, eqopt.Result)
    assert isinstance(result.module, eqopt.Module)
    assert "arith.subi" in str(module)
    assert "arith.subi" not in str(result.module)
    assert result.applied["unsigned-divide-to-shift"] >= 1
    assert result.warnings == ()
    assert str(eqopt.optimize(VALUES).module) == str(result.module)
    assert eqopt.Result(module=module, applied={}, warnings=()).module is module


def test_every_option():
    options = eqopt.Options(
        rules=("values", "fuse", "user"),
        disable=("reverse-loop",),
        rule_files=(STORED / "mine.rules", str(STORED / "loops.rules"), eqopt.Source("empty.rules", "")),
        cost="size",
        extractor="greedy",
        ilp_time_limit=5.0,
        seed=1,
        force=("fuse-loops",),
        without_guards=("fuse-loops.known-effects",),
        assume_noalias=True,
        fast_math=True,
        compute_tolerance=0.0,
        schedule=(("values", "user"), ("fuse-loops",)),
        max_nodes=10_000,
        max_iterations=8,
        max_rounds=2,
        max_loop_matches=50,
        backoff=100,
        time_limit=100.0,
    )
    result = eqopt.optimize(PIPELINE, options)
    assert result.applied["fuse-loops"] >= 1
    assert any("known-effects" in warning for warning in result.warnings)
    assert {verdict.outcome for verdict in eqopt.verify(PIPELINE, result.module, options)} <= RIGHT
    assert dataclasses.replace(options, seed=2).seed == 2


def test_the_defaults_assume_nothing():
    options = eqopt.Options()
    assert (options.assume_noalias, options.fast_math) == (False, False)
    assert options.disable == options.force == options.rule_files == options.without_guards == ()
    assert eqopt.Options(rules=None, schedule=None, max_rounds=None, time_limit=None).rules is None


@pytest.mark.parametrize("extractor", ["greedy", "tree", "ilp", "random"])
def test_extractors(extractor):
    result = eqopt.optimize(VALUES, eqopt.Options(extractor=extractor))
    assert [verdict.outcome for verdict in eqopt.verify(VALUES, result.module)] == ["proved"]


@pytest.mark.parametrize(
    ("cost", "op"),
    [
        ("speed", "arith.shrui"),
        (STORED / "machine.toml", "arith.shrui"),
        (str(STORED / "slow-shifts.toml"), "arith.divui"),
    ],
    ids=["speed", "every-key", "few-keys"],
)
def test_cost_files(cost, op):
    assert op in str(eqopt.optimize(VALUES, eqopt.Options(cost=cost)).module)


class SlowShifts(eqopt.CostModel):
    counts_trips = False

    def __init__(self):
        self.seen = []

    def cost(self, op):
        self.seen.append(op)
        return 50 if op.name == "arith.shrui" else 1


def test_a_cost_model():
    model = SlowShifts()
    assert "arith.divui" in str(eqopt.optimize(VALUES, eqopt.Options(cost=model)).module)
    assert all(isinstance(op, eqopt.PricedOp) for op in model.seen)
    seen = [(op.name, op.operand_types, op.result_types, op.constants) for op in model.seen]
    assert ("arith.divui", ("i32", "i32"), ("i32",), (None, 8)) in seen
    assert model.cost(eqopt.PricedOp(name="arith.shrui", operand_types=(), result_types=(), constants=())) == 50
    assert eqopt.CostModel.counts_trips is True


def test_an_extractor():
    graphs = []

    def shifts_first(graph):
        graphs.append(graph)
        nodes = [(key, position, node) for key, forms in graph.classes.items() for position, node in enumerate(forms)]
        return {key: position for key, position, node in nodes if node.op == "arith.shrui"}

    result = eqopt.optimize(VALUES, eqopt.Options(cost=SlowShifts(), extractor=shifts_first))
    assert "arith.shrui" in str(result.module)
    graph = graphs[0]
    assert isinstance(graph, eqopt.EGraph)
    assert graph.roots
    assert set(graph.roots) <= set(graph.classes)
    for node in (node for forms in graph.classes.values() for node in forms):
        assert isinstance(node, eqopt.ENode)
        assert set(node.children) <= set(graph.classes)
        assert node.cost >= 0
    leaf = eqopt.ENode(op="arith.shrui", children=(), cost=1.0)
    assert shifts_first(eqopt.EGraph(classes={7: [leaf]}, roots=(7,))) == {7: 0}


def test_verify():
    (verdict,) = eqopt.verify(before=eqopt.parse(VALUES), after=WRONG, options=eqopt.Options())
    assert isinstance(verdict, eqopt.Verdict)
    assert (verdict.name, verdict.outcome) == ("f", "counterexample")
    assert "counterexample" in verdict.report
    assert eqopt.Verdict(name="f", outcome="proved", report="").outcome == "proved"


def test_audit_rules():
    source = eqopt.Source(name="text.rules", text="rule nothing-set { match arith.andi(x : i8, 0) refine 0 }")
    assert (source.name, source.line(1)) == ("text.rules", source.text)
    verdicts = eqopt.audit_rules(source, STORED / "wrong.rules", str(STORED / "mine.rules"))
    outcomes = {verdict.name: verdict.outcome for verdict in verdicts}
    assert outcomes.pop("add-float-zero") == "counterexample"
    assert outcomes["nothing-set"] == outcomes["shift-twice"] == "proved"
    assert set(outcomes.values()) <= RIGHT
    assert all(verdict.name in verdict.report for verdict in verdicts)
    (verdict,) = eqopt.audit_rules(source, assume_noalias=True, fast_math=True)
    assert verdict.outcome in RIGHT
