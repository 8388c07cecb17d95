"""Each program under programs/ is optimized with its FLAGS, meets its CHECK lines, and still does what it did."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.optimizing import checked, header

PROGRAMS = sorted((Path(__file__).parent / "programs").rglob("*.mlir"))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program(path):
    text = path.read_text()
    result = checked(text, " ".join(header(text, "FLAGS")))
    done = subprocess.run([sys.executable, "-m", "filecheck", path], input=result, capture_output=True, text=True)
    assert done.returncode == 0, f"{done.stdout}{done.stderr}\n{result}"
