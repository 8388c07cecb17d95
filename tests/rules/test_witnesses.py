"""Each program under witnesses/ comes out right under its FLAGS, and wrong or invalid without its GUARD."""

from pathlib import Path

import pytest

from eqopt.frontend.errors import InputError
from eqopt.frontend.semantics.verifier import verify
from eqopt.frontend.text.printer import print_module
from eqopt.rules.catalogue import Catalogue
from support.optimizing import checked, counterexamples, header, module, optimizer

HERE = Path(__file__).parent
PARTS = [part for path in sorted(HERE.glob("witnesses/*.mlir")) for part in path.read_text().split("// -----\n")]
WITNESSES = {header(part, "GUARD")[0]: part for part in PARTS}


def test_each_guard_of_a_structural_rule_has_a_witness():
    seeds = HERE.parents[1] / "audit" / "judge" / "seeds"
    stored = {f"{path.stem}.{guard}" for path in seeds.glob("*.mlir") for guard in header(path.read_text(), "without")}
    rules = Catalogue().named(["loops", "hoisting", "min-max"])
    guards = {f"{rule.name}.{clause.name}" for rule in rules for clause in rule.clauses if clause.keyword == "where"}
    assert guards <= stored | set(WITNESSES)


@pytest.mark.parametrize("guard", WITNESSES)
def test_program_goes_wrong_only_without_its_guard(guard):
    program = WITNESSES[guard]
    (flags,) = header(program, "FLAGS")
    checked(program, flags)
    result = optimizer(f"{flags} --without-guard {guard}").run(module(program)).module
    try:
        verify(result)
    except InputError:
        return
    assert counterexamples(program, print_module(result), flags, tests=200)
