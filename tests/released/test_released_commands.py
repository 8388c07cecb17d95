"""Every flag of every command, and the files that the commands read and write."""

import csv
import json
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest

HERE = Path(__file__).parent
WRITTEN = HERE / "written"
FAMILIES = ",".join(json.loads((HERE / "names.json").read_text())["families"])
OPTIMIZER = (
    "--rules values,fuse,user --disable reverse-loop --rule-file mine.rules --rule-file loops.rules "
    "--force fuse-loops --without-guard fuse-loops.known-effects --assume-noalias --fast-math --cost machine.toml "
    "--extractor ilp --ilp-time-limit 5 --seed 1 --compute-tolerance 0.5 --schedule values,user/fuse-loops "
    "--max-nodes 10000 --max-iterations 8 --max-rounds 2 --max-loop-matches 50 --backoff 100 --time-limit 100"
)
# The command that wrote each file in written/, and its exit status.
REPORTS = {
    "stats": ("opt values.mlir --extractor ilp --stats stats.json -o out.mlir", 0),
    "explain": ("explain pipeline.mlir --all --json", 0),
    "egraph": ("export values.mlir --format json", 0),
    "verify": ("verify values.mlir values.wrong.mlir --json --save saved.mlir", 1),
    "audit": ("audit mine.rules --rule-file wrong.rules --json --jobs 1 --solver-time 20", 1),
    "guards": ("audit mine.rules --guards --rules shift-twice --json -j 1", 0),
    "self": ("audit --self 3 --rules fuse,values --seed 1 --json -j 1", 0),
    "hunt": ("audit values.mlir --pass 'sed s/arith.addi/arith.xori/' --json -j 1 --shrink-time 1 -o faults", 1),
}
# Objects whose keys are data, and not names of fields.
KEYED_BY_DATA = {"chosen", "matches_by_rule", "seconds_by_rule", "nodes", "class_data", "programs", "rewrote"}


def fields(value, path=""):
    """The path and kind of every value in a report. A null has no kind."""
    if isinstance(value, dict):
        by_data = path.rpartition(".")[2] in KEYED_BY_DATA
        inner = [fields(item, f"{path}.{'*' if by_data else key}") for key, item in value.items()]
        return {(path, "object")}.union(*inner)
    if isinstance(value, list):
        return {(path, "list")}.union(*(fields(item, f"{path}[]") for item in value))
    kinds = {str: "string", bool: "truth", int: "number", float: "number", type(None): None}
    return {(path, kinds[type(value)])}


def assert_holds_all_of(new, old):
    """Each field is there with its kind, unless what would hold it is empty or null in this report."""
    kinds = {}
    for path, kind in fields(new):
        kinds.setdefault(path, set()).add(kind)
    for path, kind in fields(old):
        if path in kinds:
            assert kind is None or kinds[path] <= {None} or kind in kinds[path], path
        elif not path.endswith(("[]", "*")):
            assert "object" not in kinds.get(path.rpartition(".")[0], ()), path
    assert [key for key, value in old.items() if value and isinstance(value, list) and not new[key]] == []
    assert new.get("version") == old.get("version")


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.parametrize("name", REPORTS)
def test_a_json_report_keeps_its_fields(name, run, folder):
    text = run(*REPORTS[name])
    new = json.loads((folder / "stats.json").read_text() if name == "stats" else text)
    assert_holds_all_of(new, json.loads((WRITTEN / f"{name}.json").read_text()))
    made = {"stats": ["out.mlir"], "verify": ["saved.mlir", "saved.after.mlir"], "hunt": ["faults"]}
    assert all((folder / file).exists() for file in made.get(name, []))


def test_help(run):
    listed = run("--help")
    assert all(name in listed for name in ("opt", "fmt", "rules", "explain", "verify", "audit", "export", "experiment"))
    assert "--rules" in run("opt -h")


def test_opt(run, folder):
    parts = [(folder / name).read_text() for name in ("pipeline.mlir", "values.mlir")]
    flags = "--verify --split-input-file --print-generic --output out.mlir"
    run(f"opt - {OPTIMIZER} {flags}", stdin="// -----\n".join(parts))
    loops, values = (folder / "out.mlir").read_text().split("// -----")
    assert loops.count('.for"(') <= 1
    assert '"arith.shrui"(' in values


def test_fmt(run, folder):
    text = (folder / "values.mlir").read_text()
    run("fmt --split-input-file --print-generic -o generic.mlir", stdin=f"{text}// -----\n{text}")
    run("fmt generic.mlir --split-input-file --output custom.mlir")
    assert (folder / "generic.mlir").read_text().count('"arith.subi"(') == 2
    assert (folder / "custom.mlir").read_text().count("= arith.subi ") == 2
    assert run("fmt -", status=2, stdin="func.func @f(") == ""


def test_rules(run):
    assert "unroll-jam" in run("rules")
    assert "nonzero(x)" in run("rules never-zero --rule-file mine.rules")
    assert "commute" in run("rules --functions")
    assert "fuse-loops" in run("rules fuse --markdown")


def test_explain(run, folder):
    flags = "--rule fuse --html page.html --verify --split-input-file --print-generic"
    run(f"explain pipeline.mlir {OPTIMIZER} {flags} --output remarks.txt")
    assert "fuse-loops" in (folder / "remarks.txt").read_text()
    assert "<html" in (folder / "page.html").read_text()
    run("explain -o values.txt", stdin=(folder / "values.mlir").read_text())
    assert "unsigned-divide-to-shift" in (folder / "values.txt").read_text()


def test_export(run, folder):
    run(f"export pipeline.mlir {OPTIMIZER} --format egglog --output round.txt")
    assert "(rule" in (folder / "round.txt").read_text()
    run("export values.mlir --stage simplify --round 1 --format dot -o round.dot")
    assert "digraph" in (folder / "round.dot").read_text()
    assert "simplify" in run("export values.mlir --list")


def test_verify(run, folder):
    flags = "--function f --assume-noalias --fast-math --poison-arguments --rule-file mine.rules --seed 1"
    same = (folder / "values.mlir").read_text().replace("addi %x, %y", "addi %y, %x")
    assert "proved" in run(f"verify values.mlir - {flags} --steps 100000 --unroll 2 --timeout 60", stdin=same)
    assert "counterexample" in run("verify values.mlir values.wrong.mlir --no-solver --tests 100", status=1)


def test_audit(run):
    flags = "--assume-noalias --fast-math --matches 200 --search-time 60 --fresh -j 1"
    assert "twice" in run(f"audit mine.rules --rules twice {flags}")


def test_audit_of_a_pass(run):
    flags = "--programs 2 --time 100 --stop-after 1 --solver --timeout 60 --output faults --json -j 1"
    report = json.loads(run(f"audit --pass 'cat {{}}' --families {FAMILIES} {flags}"))
    assert report["programs"] == 2


def test_a_plan_with_every_key(run, folder):
    run("experiment every-key.toml values.mlir -o results -j 1 --fresh")
    (row,) = rows(folder / "results" / "results.csv")
    assert (row["input"], row["setting"], row["status"]) == ("values.mlir", "everything", "ok")
    assert int(row["ops_after"]) < int(row["ops_before"])


def test_an_experiment_resumes_from_its_journal(run, folder):
    results = folder / "results"
    results.mkdir()
    shutil.copy(WRITTEN / "journal.jsonl", results)
    run("experiment plan.toml --output results --jobs 2")
    assert (results / "journal.jsonl").read_text().startswith((WRITTEN / "journal.jsonl").read_text())
    assert set(rows(results / "summary.csv")[0]) >= set(rows(WRITTEN / "summary.csv")[0])
    new = {(row["input"], row["setting"]): row for row in rows(results / "results.csv")}
    for old in rows(WRITTEN / "results.csv"):
        row = new[old["input"], old["setting"]]
        assert set(row) >= set(old)
        assert row["status"] == "ok"
        if version("eqopt") == "0.1.0":  # under another version each trial runs again
            assert float(row["seconds"]) == float(old["seconds"])
