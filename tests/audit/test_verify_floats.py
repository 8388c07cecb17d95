"""A fast-math flag frees only the values that depend on its op, and only as far as it says."""

import pytest

from eqopt.audit.verify import Outcome
from support.pairs import verdict


def floats(text, flag):
    return "".join(f"{line} fastmath<{flag}> : f32;" for line in text.split(";"))


def judged(before, after, flag):
    return verdict(floats(before, flag), floats(after, flag), "f32", solver_seconds=1)


@pytest.mark.parametrize("flag", ["contract", "arcp", "afn", "contract,arcp"])
def test_only_reassoc_is_leave_to_regroup(flag):
    sums = "%s = arith.addf %f, %g; %r = arith.addf %s, %g", "%s = arith.addf %g, %g; %r = arith.addf %f, %s"
    assert judged(*sums, flag).outcome is Outcome.COUNTEREXAMPLE


@pytest.mark.parametrize(("flag", "first"), [("contract", "mulf"), ("arcp", "divf")])
def test_nor_around_a_product_or_a_quotient(flag, first):
    head = f"%p = arith.{first} %f, %g;"
    sums = "%s = arith.addf %p, %f; %r = arith.addf %s, %g", "%s = arith.addf %f, %g; %r = arith.addf %p, %s"
    found = judged(*(head + each for each in sums), flag)
    assert found.outcome is Outcome.UNDECIDED
    assert f"{flag} alone" in found.reason


def test_contract_lets_a_product_fuse_or_split():
    forms = "%p = arith.mulf %f, %g; %r = arith.addf %p, %f", "%r = math.fma %f, %g, %f"
    assert judged(*forms, "contract").outcome is Outcome.TESTED
    assert judged(*reversed(forms), "contract").outcome is Outcome.TESTED
    assert judged(*forms, "arcp").outcome is Outcome.COUNTEREXAMPLE


def test_arcp_lets_a_quotient_become_a_product():
    after = "%u = arith.constant 1.0 : f32;" + floats("%q = arith.divf %u, %g; %r = arith.mulf %f, %q", "arcp")
    assert verdict(floats("%r = arith.divf %f, %g", "arcp"), after, "f32", solver=False).outcome is Outcome.TESTED


@pytest.mark.parametrize("flag", ["reassoc", "nsz"])
def test_a_flag_may_not_spread_to_another_value(flag):
    plain, flagged = "%r = arith.addf %f, %g : f32", floats("%r = arith.addf %f, %g", flag)
    elsewhere = floats("%s = arith.addf %g, %g", flag) + "vector.print %s : f32;"
    for head in ("", elsewhere):
        found = verdict(head + plain, head + flagged, "f32")
        assert found.outcome is Outcome.UNDECIDED
        assert f"adds the flag {flag}" in found.reason
        assert verdict(head + flagged, head + plain, "f32").outcome is Outcome.PROVED


def test_one_library_function_does_not_pass_for_another():
    assert verdict("%r = math.sin %f : f32", "%r = math.tan %f : f32", "f32", solver=False).outcome is Outcome.UNDECIDED
