"""The examples of docs/experiments.md, and the plan under benchmarks/, work as written."""

import re
from pathlib import Path

import pytest

from eqopt.experiment.plan import read_plan

ROOT = Path(__file__).parents[2]


def example(language):
    page = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
    return re.search(f"```{language}\n(.*?)```", page, re.S)[1]


@pytest.mark.parametrize("plan", [None, "size.toml"])
def test_the_plans(plan, tmp_path):
    (tmp_path / "plan.toml").write_text(example("toml"))
    (tmp_path / "in.mlir").write_text("")
    path = ROOT / "benchmarks/study" / plan if plan else tmp_path / "plan.toml"
    assert "ilp" in {options.extractor for options in read_plan(str(path), [str(tmp_path)]).settings.values()}
