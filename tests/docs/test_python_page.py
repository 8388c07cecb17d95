import doctest
from pathlib import Path

import eqopt

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_example_runs_as_written():
    outcome = doctest.testfile(str(PAGE), module_relative=False)
    assert outcome.attempted and not outcome.failed


def test_the_page_names_the_whole_api():
    assert [name for name in eqopt.__all__ if f"`{name}" not in PAGE.read_text()] == []
