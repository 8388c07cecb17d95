"""A proof that goes through the operands of a minimum or maximum, however many they are."""

from importlib.resources import files

import pytest

from eqopt.audit.judge.refute import attempt
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue

TEXT = (files("eqopt.rules") / "library" / "loops" / "interchange.rules").read_text()
PUBLIC = {"_in_ones(inner)": "inner", "_in_ones(outer)": "outer", "_end(outer)": "affine.max(outer.lower, outer.upper)"}
PUBLIC["  where   safe-if"] = "  where ones: counts_in_ones(inner) and counts_in_ones(outer)\n  where   safe-if"


def failure(catalogue, skipped=None, is_narrowed=True):
    """A gap for the plainest loops is one for all, and is found sooner."""
    found = attempt(*catalogue.named(["interchange-triangle"]), catalogue.vocabulary, skipped, is_narrowed)
    assert found.claims
    return found.failure


def test_it_is_proved():
    assert failure(Catalogue(), is_narrowed=False) is None


@pytest.mark.parametrize("guard", ["known-effects", "no-dependence-reversed", "unit-slope"])
def test_the_proof_needs_each_guard(guard):
    assert isinstance(failure(Catalogue(), guard), Gap)


@pytest.mark.parametrize("guard", ["safe-if-empty", "unit-step"])
def test_the_proof_needs_each_guard_that_the_plainest_loops_do_not(guard):
    assert isinstance(failure(Catalogue(), guard, is_narrowed=False), Gap)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("j - _rest(b, i) + 1 for b in highs", "j - _rest(b, i) for b in highs"),
        ("affine.min(outer.upper, ends...)", "affine.max(outer.upper, ends...)"),
        # It is right for a bound of one term.
        ("range(affine.max(starts...)", "range(affine.min(starts...)"),
    ],
)
def test_a_wrong_variant_is_not_proved(right, wrong):
    assert TEXT.count(right) == 1
    text = TEXT.replace(right, wrong).replace(" undoes interchange", "")
    for private, public in PUBLIC.items():
        text = text.replace(private, public)
    assert isinstance(failure(Catalogue([Source("mine.rules", text)]), is_narrowed=False), Gap)
