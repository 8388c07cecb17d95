"""The names of rules, groups, guards and rule functions, and rule files that use them."""

import json
import re
from pathlib import Path

import pytest

import eqopt

HERE = Path(__file__).parent
NAMES = json.loads((HERE / "names.json").read_text())
LIBRARY = tuple(sorted((HERE / "library").glob("*.rules")))
RULE_FILES = {path.stem: path for path in (*LIBRARY, *(HERE / "stored").glob("*.rules"))}
VALUES = (HERE / "stored" / "values.mlir").read_text()
PIPELINE = (HERE / "stored" / "pipeline.mlir").read_text()
EMPTY = "func.func @f() { return }"


def cases():
    for path in sorted((HERE / "programs").glob("*.mlir")):
        for number, text in enumerate(path.read_text().split("// -----")):
            mode, rule = re.search(r"// (FIRES|FORCED|OFFERED): (\S+)", text).groups()
            yield pytest.param(RULE_FILES[path.stem], mode, rule, text, id=f"{rule}-{number}")


def assert_right(before, result, options):
    verdicts = eqopt.verify(before, result.module, options)
    assert verdicts
    for verdict in verdicts:
        assert verdict.outcome in ("proved", "bounded", "tested"), f"{verdict.report}\n{result.module}"


def test_every_rule_and_group_can_be_named():
    groups = {group for rule in NAMES["rules"].values() for group in rule["groups"]}
    names = (*NAMES["rules"], *sorted(groups), "all", "none", "user")
    assert "arith.subi" not in str(eqopt.optimize(VALUES, eqopt.Options(rules=names)).module)
    assert "arith.subi" in str(eqopt.optimize(VALUES, eqopt.Options(disable=names)).module)
    assert not eqopt.optimize(EMPTY, eqopt.Options(force=names, schedule=(names,))).applied


def test_every_guard_can_be_named_by_its_rule_and_by_its_groups():
    rules = NAMES["rules"].items()
    guards = {f"{name}.{guard}" for key, rule in rules for name in (key, *rule["groups"]) for guard in rule["guards"]}
    assert eqopt.optimize(EMPTY, eqopt.Options(without_guards=tuple(sorted(guards)))).warnings


def test_the_rule_files_call_every_function():
    text = "".join(path.read_text() for path in RULE_FILES.values())
    assert set(NAMES["functions"]) <= set(re.findall(r"(\w+)\(", text))


@pytest.mark.parametrize(("rule_file", "mode", "rule", "text"), list(cases()))
def test_a_stored_rule_gives_a_right_program(rule_file, mode, rule, text):
    name = rule.partition("=")[0]
    force = () if mode == "OFFERED" else (rule,)
    options = eqopt.Options(rule_files=(rule_file,), rules=(name,), force=force, assume_noalias=True, max_rounds=1)
    result = eqopt.optimize(text, options)
    assert mode != "FIRES" or result.applied.get(name), result.module
    assert_right(text, result, options)


def test_the_whole_library_serves_as_a_users_rules():
    options = eqopt.Options(rule_files=LIBRARY, rules=("user",), assume_noalias=True, cost="size")
    text = VALUES + PIPELINE.replace("@f", "@g")
    result = eqopt.optimize(text, options)
    assert "arith.subi" not in str(result.module)
    assert "memref.alloc" not in str(result.module)
    assert_right(text, result, options)


def test_a_users_rule_takes_the_place_of_a_built_in_one():
    mine = eqopt.Source("mine.rules", "rule unsigned-divide-to-shift { match arith.divui(x, 1) rewrite x }")
    options = eqopt.Options(rule_files=(mine,), rules=("unsigned-divide-to-shift",))
    assert "arith.divui" in str(eqopt.optimize(VALUES, options).module)
