"""Proofs of rules that replace loads by the code that computed what they read."""

import re
from importlib.resources import files

import pytest

from eqopt.audit.prove import statements
from eqopt.audit.prove.logic.symbols import Unmodelled
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue

LIBRARY = files("eqopt.rules") / "library"
# The rule and its definitions as a user's. The built-in `perfect_nest` has an axiom, which a copy would lack.
TEXT = (
    (LIBRARY / "loops" / "fuse.rules").read_text().partition("// A nest that fills a temporary")[2].partition("\n")[2]
)
TEXT = re.sub(r"^def perfect_nest.*?^}", "", TEXT, flags=re.M | re.S)

# For each guard, the obligation that needs it first.
GUARDS = {
    "private-temporary": "one value for each induction variable",
    "nothing-carried": "carries no value",
    "one-cell-per-iteration": "one value for each induction variable",
    "known-effects": "has known effects",
    "every-cell-produced": "has an iteration",
    "inputs-unchanged": "what the copy reads",
}
# A piece of the text, what makes the rule wrong in its place, and the obligation that then fails.
MUTANTS = [
    ("[write.value], [read.value]", "[read.value], [read.value]", "the value that is stored"),
    ("write.subscripts, read.subscripts", "write.subscripts, write.subscripts", "has an iteration"),
    ("without(last(nest).body, write)", "last(nest).body", "writes nothing"),
    ("without(last(nest).body, write)", "without(last(nest).body, statements(last(nest).body))", "leaves out"),
    ("without(last(nest).body, write)", "without(nest[0].body, write)", "innermost body"),
    ("stores(last(nest).body)", 'nested(last(nest).body, "store")', "holds the store"),
    ("known_effects(producer, readers)", "known_effects(producer)", "has known effects"),
    ("not found[0].escapes and ", "", ""),
    (" and not found[0].is_viewed", "", ""),
    ('all([name_of(user) == "load" for user in without(found[0].users, write)])', "true", "nothing else writes"),
    ("without(found[0].users, [write, nested(later)...]) == []", "true", "what the copy reads"),
    ("without(names, at) == [] and ", "", "one value for each"),
    (" and without(at, names) == []", "", "one value for each"),
    ("index_of(at, at[k]) == k", "index_of(at, at[k]) <= k", "one value for each"),
    ("write.accesses[0].is_exact", "true", "nothing else writes"),
    ("not loop.allocates", "true", "makes no buffer"),
    ("loop.accesses if access.writes", "write.accesses if access.writes", "writes nothing"),
    ("last(found) + 1", "last(found)", "is replaced"),
    ("last(found) + 1", "found[0] + 1", "is replaced"),
    ("sublist(items, 0,", "sublist(items, found[0],", "has known effects"),
    ("r.lower <= x and ", "", "has an iteration"),
    ("x < r.upper", "x <= r.upper", "has an iteration"),
    (" and (x - r.lower) % r.step == 0", "", "has an iteration"),
    ("substituted(loop.range, names, values)", "loop.range", "has an iteration"),
    ("for inner in _plain_nest(loop)])", "for inner in [loop]])", "has an iteration"),
    ('nested(producer, "store")', 'nested(producer, "load", "store")', "what the copy reads"),
]


def prove(text, skipped=None):
    catalogue = Catalogue([Source("mine.rules", text)])
    assert statements.prove(*catalogue.user_rules, catalogue.vocabulary, skipped)


def changed(old, new):
    assert TEXT.count(old) == 1
    return TEXT.replace(old, new)


def test_the_built_in_rule_and_a_users_copy_are_proved():
    catalogue = Catalogue()
    assert statements.prove(*catalogue.named(["fuse-recompute"]), catalogue.vocabulary)
    prove(TEXT)


def test_the_loop_may_stay():
    prove(changed("refine  { replaced", "refine  { producer...; replaced").replace("last(found) + 1", "last(found)"))


@pytest.mark.parametrize("guard", GUARDS)
def test_the_proof_needs_each_guard(guard):
    with pytest.raises(Gap, match=GUARDS[guard]):
        prove(TEXT, guard)


@pytest.mark.parametrize(("right", "wrong", "obligation"), MUTANTS)
def test_a_wrong_variant_leaves_a_gap(right, wrong, obligation):
    with pytest.raises(Gap, match=obligation or None):
        prove(changed(right, wrong))


def test_a_users_recursion_has_no_axiom():
    with pytest.raises((Gap, Unmodelled)):
        prove(TEXT + "def perfect_nest(loop: code): list { yield [loop, perfect_nest(statements(loop.body)[0])...] }")
