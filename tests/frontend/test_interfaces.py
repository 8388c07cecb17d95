"""Records agree with the interfaces that they join, and the cache keeps out of the way."""

import subprocess
import sys

import pytest

from eqopt.frontend import interfaces
from eqopt.frontend.dialects import OPS
from eqopt.frontend.semantics.meaning import PRIMITIVES
from eqopt.frontend.syntax import grammars


def test_records_name_what_exists():
    for info in OPS.values():
        assert not info.meaning or info.meaning[0] in PRIMITIVES
        assert {info.symbol, info.predicate} <= {"", *info.properties}
        assert not info.non_affine or OPS[info.non_affine].role is info.role


def test_the_memref_of_an_access_is_its_last_fixed_operand():
    for info in interfaces.ACCESS.values():
        assert info.reads + info.writes == (info.fixed_operands - 1,)


def test_records_need_no_solver():
    code = "import sys, eqopt.frontend.interfaces, eqopt.frontend.semantics.meaning; sys.exit('z3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("state", ["empty", "damaged", "unusable"])
def test_a_grammar_loads_whatever_the_cache_holds(state, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    if state == "unusable":
        (tmp_path / "eqopt").touch()
    grammars.load("structure", ["file", "word"])
    kept = list(tmp_path.glob("eqopt/*"))
    assert len(kept) == (state != "unusable")
    if state == "damaged":
        kept[0].write_bytes(kept[0].read_bytes()[:200])
    assert grammars.load("structure", ["file", "word"]).parse("x", "word")
    assert capfd.readouterr() == ("", "")
