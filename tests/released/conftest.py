import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def folder(tmp_path):
    """A user's folder, with a copy of stored/."""
    return shutil.copytree(Path(__file__).parent / "stored", tmp_path / "work")


@pytest.fixture
def run(folder):
    """Runs the installed command in that folder, and gives its standard output."""
    program = shutil.which("eqopt", path=Path(sys.executable).parent)

    def command(line, status=0, stdin=""):
        words = [program, *shlex.split(line)]
        done = subprocess.run(words, cwd=folder, input=stdin, capture_output=True, encoding="utf-8")
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return command
