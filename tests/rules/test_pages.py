"""The pages under docs/rewrites/ are true. Run this file as a script to refresh the rules and results in them."""

import re
import sys
import textwrap
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1]))  # for a run as a script

from eqopt.frontend.errors import InputError
from eqopt.frontend.printer import print_module
from eqopt.frontend.verifier import verify
from eqopt.rules.catalogue import Catalogue
from support.optimizing import checked, counterexamples, module, optimized, optimizer

FOLDER = Path(__file__).parents[2] / "docs" / "rewrites"
PAGES = {path.name: path.read_text() for path in sorted(FOLDER.glob("*.md"))}
RULES = {rule.name: rule for rule in Catalogue().rules}

RULE = re.compile(r"```text\nrule ([\w-]+)[^`]*```")
PROGRAM = r"```mlir\n// eqopt opt (?P<flags>.*)\n(?P<program>[^`]*)```"
EXAMPLE = re.compile(rf"(?P<before>{PROGRAM}\n\nbecomes\n\n)```mlir\n[^`]*```")
SHOWN = [name for page in PAGES.values() for name in RULE.findall(page)]
EXAMPLES = [found for page in PAGES.values() for found in EXAMPLE.finditer(page)]
WITNESSES = {
    found["flags"].rpartition(" ")[2]: found
    for page in PAGES.values()
    for found in re.finditer(PROGRAM, page)
    if "--without-guard" in found["flags"]
}


def refreshed(page):
    def rule(found):
        text = re.sub(r"\n *(fires|skips) [\s\S]*(?=\n})", "", RULES[found[1]].text)
        return f"```text\n{text}\n```"

    def example(found):
        inside = optimized(found["program"], found["flags"]).splitlines()[1:-1]
        result = textwrap.dedent("\n".join(inside))
        return f"{found['before']}```mlir\n{result}\n```"

    return EXAMPLE.sub(example, RULE.sub(rule, page))


@pytest.mark.parametrize("name", PAGES)
def test_page_is_current(name):
    assert PAGES[name] == refreshed(PAGES[name]), "run: python tests/rules/test_pages.py"


def test_index_links_each_page():
    assert set(re.findall(r"\]\(([\w-]+\.md)\)", PAGES["README.md"])) == set(PAGES) - {"README.md"}


def test_each_structural_rule_is_shown():
    groups = {"loops", "hoisting", "min-max"}
    assert {name for name, rule in RULES.items() if groups.intersection(rule.groups)} <= set(SHOWN)


def test_each_guard_has_a_program():
    guards = {f"{name}.{guard.name}" for name in SHOWN for guard in RULES[name].guards if guard.keyword == "where"}
    assert set(WITNESSES) == guards


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example["flags"])
def test_example_is_rewritten_rightly(example):
    assert checked(example["program"], example["flags"]) != optimized(example["program"], "--rules none")


@pytest.mark.parametrize("guard", WITNESSES)
def test_program_goes_wrong_only_without_its_guard(guard):
    program, flags = WITNESSES[guard]["program"], WITNESSES[guard]["flags"].removeprefix("--verify ")
    checked(program, flags.partition(" --without-guard")[0])
    result = optimizer(flags).run(module(program)).module
    try:
        verify(result)
    except InputError:
        return
    assert counterexamples(program, print_module(result), flags, tests=200)


if __name__ == "__main__":
    for name, page in PAGES.items():
        (FOLDER / name).write_text(refreshed(page))
