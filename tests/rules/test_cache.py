import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from eqopt.frontend.errors import Source
from eqopt.rules import built_in
from eqopt.rules.language.parser import parse_rules

RULE = "rule {} {{ match arith.addi(x, 0) rewrite x }}"


@pytest.fixture
def names(tmp_path, monkeypatch):
    """Loads a library of one rule, as a new process would."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(built_in, "LIBRARY", tmp_path / "library")
    built_in.LIBRARY.mkdir()
    (built_in.LIBRARY / "one.rules").write_text(RULE.format("first"))
    return lambda: [rule.name for rule in built_in.library.__wrapped__().rules]


@pytest.mark.parametrize(
    "damage", [lambda saved: saved[:-9], lambda _: b"", lambda saved: saved[:32] + pickle.dumps(1)]
)
def test_a_damaged_file_is_replaced(names, tmp_path, monkeypatch, damage):
    names()
    (file,) = tmp_path.glob("cache/eqopt/library.*")
    file.write_bytes(damage(file.read_bytes()))
    assert names() == ["first"]
    monkeypatch.delattr(built_in, "_parse")
    assert names() == ["first"]


def test_versions_and_installations_keep_apart(names, tmp_path, monkeypatch):
    names()
    (built_in.LIBRARY / "one.rules").write_text(RULE.format("second"))
    assert names() == ["second"]
    monkeypatch.setattr(built_in, "LIBRARY", shutil.copytree(built_in.LIBRARY, tmp_path / "other"))
    names()
    assert len(list(tmp_path.glob("cache/eqopt/library.*"))) == 3


def test_no_cache_folder(names, tmp_path):
    (tmp_path / "cache").write_text("")
    assert names() == ["first"]


def test_threads_parse_side_by_side():
    wanted = [f"rule-{number}" for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        files = pool.map(lambda name: parse_rules(Source("my.rules", RULE.format(name))), wanted)
    assert [file.rules[0].name for file in files] == wanted
