"""Rules whose matches multiply stop at the node budget. Each runs in a process of its own, under a cap on memory."""

import subprocess
import sys

import pytest

from support.optimizing import counterexamples

CAPPED = """import resource, sys, eqopt.cli
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
sys.exit(eqopt.cli.launch())"""


def function(lines):
    return "func.func @f(%x: i32, %v0: i32) -> i32 {\n" + "\n".join(lines) + f"\nreturn %v{len(lines)} : i32 }}"


SUM = function(["%v1 = arith.addi %x, %v0 : i32"])
SHARED = function([f"%w{n} = arith.addi %x, %v{n} : i32 %v{n + 1} = arith.xori %w{n}, %v{n} : i32" for n in range(60)])
LADDER = function([f"%v{n + 1} = arith.addi %v{n}, {f'%v{n - 1}' if n else '%x'} : i32" for n in range(60)])
SIBLINGS = ", ".join(f"a{n} @ arith.addi(x, p{n})" for n in range(8))
DEEP = "".join(f"arith.addi(y{n}, " for n in range(40)) + "x" + ")" * 40
CASES = {
    "forms": (SUM, "match arith.addi(x, y) rewrite arith.addi(arith.addi(x, 1), arith.subi(y, 1))"),
    "further patterns": (SHARED, f"match arith.addi(x, y), {SIBLINGS} where never: p1 == x rewrite y"),
    "a deep pattern": (LADDER, f"match {DEEP} where never: x != x rewrite x"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", CASES)
def test_growth_stops_at_the_node_budget(name, tmp_path):
    text, rule = CASES[name]
    (tmp_path / "mine.rules").write_text(f"rule grow {{ {rule} }}")
    command = [sys.executable, "-c", CAPPED, "opt", "--rule-file", tmp_path / "mine.rules"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "node budget" in done.stderr
    assert not counterexamples(text, done.stdout)
