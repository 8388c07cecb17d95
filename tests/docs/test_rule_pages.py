"""The pages on rules say what the commands do."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from eqopt.cli import main
from eqopt.rules.catalogue import Catalogue

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", ["tutorial.md", "explain.md"])
def test_commands_run_as_written(page, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    _, *pieces = re.split(r"^\$ (.*)\n", "".join(blocks(page, "console")), flags=re.M)
    assert pieces
    for command, shown in zip(pieces[::2], pieces[1::2], strict=True):
        program, *words = shlex.split(command)
        if program == "cat":
            Path(*words).write_text(shown)
            continue
        assert program == "eqopt"
        status, (out, err) = main(words), capfd.readouterr()
        wanted = re.sub(r"(?<= )-?\d+(?=,|\n)", "...", shown) if "counterexample at" in shown else shown
        assert doctest.OutputChecker().check_output(wanted, err + out, doctest.ELLIPSIS), f"$ {command}\n{err}{out}"
        assert status == ("counterexample" in shown)


def test_the_rules_of_the_reference_pass_the_audit(tmp_path, capfd):
    rules = blocks("language.md", "rules")
    (tmp_path / "all.rules").write_text("\n".join(rules))
    assert main(["audit", str(tmp_path / "all.rules"), "--matches", "3", "--jobs", "1"]) == 0
    assert f"{len(rules)} rules" in capfd.readouterr().out


def test_the_catalogue_is_current(capfd):
    assert main(["rules", "--markdown"]) == 0
    written = (DOCS / "rules.md").read_text("utf-8")
    assert capfd.readouterr().out == written, "run `eqopt rules --markdown > docs/rules.md`"


def test_every_function_is_described(capfd):
    assert main(["rules", "--functions"]) == 0
    described = re.findall(r"^(\w+)\(.*\) -> \w+\n    \S", capfd.readouterr().out, re.M)
    assert described == [name for name in Catalogue().vocabulary.functions if name != "[]"]


def test_a_comment_stays_text_in_its_table(tmp_path, capfd):
    (tmp_path / "my.rules").write_text("// x | x = x * 1 <b>\nrule r { match arith.ori(x, x) rewrite x }")
    assert main(["rules", "user", "--markdown", "--rule-file", str(tmp_path / "my.rules")]) == 0
    assert r"| `r` | x \| x = x \* 1 \<b> | rewrite |" in capfd.readouterr().out


def test_only_a_comments_first_paragraph_is_in_the_table(tmp_path, capfd):
    text = "// Says.\n//\n// Reason.\nrule r { match arith.ori(x, x) rewrite x }\n"
    (tmp_path / "my.rules").write_text(text)
    assert main(["rules", "user", "--markdown", "--rule-file", str(tmp_path / "my.rules")]) == 0
    assert "| `r` | Says. | rewrite |" in capfd.readouterr().out
    assert main(["rules", "r", "--rule-file", str(tmp_path / "my.rules")]) == 0
    assert capfd.readouterr().out == text
