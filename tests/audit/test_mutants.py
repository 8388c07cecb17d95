"""A prover that cannot fail proves nothing. `make mutants` tries all the mutants, of which these are a sample."""

from random import Random

import pytest

from eqopt.audit.prove import statements
from support.mutants import judge, mutants

QUICK = ["if-false", "distribute", "reduction-init", "single-trip-loop", "forward-store", "signed-min"]


@pytest.mark.parametrize("name", QUICK)
def test_no_mutant_that_goes_wrong_is_proved(name):
    found = list(mutants([name]))
    outcomes = {each.change: judge(each) for each in Random(0).sample(found, min(len(found), 2))}
    assert outcomes and "WRONGLY PROVED" not in outcomes.values(), outcomes


@pytest.mark.parametrize("guard", ["known-effects", "no-dependence-reversed"])
def test_a_prover_that_proves_anything_is_found_out(monkeypatch, guard):
    (mutant,) = (each for each in mutants(["interchange-rectangle"]) if f"where {guard}" in each.change)
    assert judge(mutant) == "not proved"
    monkeypatch.setattr(statements, "METHODS", [lambda claim: None])
    assert judge(mutant) == "WRONGLY PROVED"
