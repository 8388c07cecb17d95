"""Proofs by symbolic execution: of rules on memory, on branches, and on carried values."""

import re
from importlib.resources import files

import pytest

from eqopt.audit.prove.execution import effects
from eqopt.audit.prove.logic.symbols import Unmodelled
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.audit.prove.statements import claims
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue

# Each with the guards that its proof needs.
BUILT_IN = {
    "forward-store": ["not-overwritten"],
    "repeated-load": ["not-overwritten"],
    "dead-store": ["not-read"],
    "store-back": ["not-overwritten"],
    "if-true": [],
    "if-false": [],
    "same-in-both-arms": ["same-value"],
    "if-to-select": [],
    "join-ifs": [],
    "nested-ifs": [],
    "assert-true": [],
    "unchanged-carried-value": ["unchanged"],
    "constant-carried-value": ["fixed-point"],
    "repeated-carried-value": ["same-start"],
    "invariant-loop-result": ["from-outside", "loop-runs"],
    "self-copy": [],
    "empty-copy": ["no-cell"],
    "dead-buffer": ["never-read"],
    "dead-copy": ["never-read"],
    "load-through-cast": [],
    "store-through-cast": [],
    "free-through-cast": [],
    "copy-from-cast": ["one-shape"],
    "copy-to-cast": ["one-shape"],
    "hoist-load": ["same-cell", "loop-runs", "not-written"],
    "hoist-many-loads": ["known-effects", "loop-runs", "not-written"],
    "carry-cell": ["same-cell", "loop-runs", "no-other-access"],
    "carry-scalar": ["no-other-access", "declared-outside"],
    "carry-in-cell": ["one-value", "same-type", "same-cell", "known-effects", "cell-unused"],
}
STORES = "match { w @ store(a, m, at...); between...; v @ store(b, m, at...) }"
REPEATED = "match { w @ store(a, m, at...); between...; v @ store(a, m, at...) }"
TWO_CELLS = "match { w @ store(a, m, i); v @ store(b, n, j) }"
FORWARD = "match { w @ store(a, m, at...); between...; x = load(m, at...) }"
PASSED = "match { w @ store(a, m, at...); between...; rest @ store(b, n, j) }"
BRANCH = "match { rs = if c { one...; yield xs } else { two...; yield ys } }"
UNSWITCH, UNSWITCHED = "match { for i in r { if c { b... } } }", "refine { if c { for i in r { b... } } }"
LOOP = "match { loop @ rs = for i in r carry args = inits { body...; yield next } } each K in positions(args)"

RIGHT = {
    "a store before a free": "match { w @ store(a, m, at...); memref.dealloc(m) } refine w -> {}",
    "one location": "match { w @ store(_, m, _...); between...; v @ store(_, n, _...) }"
    " where g: identical(w.location, v.location) and never_reads(between, w) refine w -> {}",
    "a test leaves its loop": f"{UNSWITCH} where g: invariant(c, i) and is_bounded(c) and is_steady(r) {UNSWITCHED}",
    "a dead store in a loop": "match { for i in r { store(a, m, at...); v @ store(b, m, at...) } }"
    " refine { for i in r { v... } }",
    "repeated store": f"{REPEATED} where g: never_writes(between, w) refine v -> {{}}",
    "stores swap": f"{TWO_CELLS} where g: commute(w, v) refine {{ v...; w... }}",
    "store sinks": f"{PASSED} where g: known_effects(between) and commute(between, w)"
    " refine { between...; w...; rest... }",
    "load passes another store": "match { w @ store(a, m, i); v @ store(b, n, j); x = load(m, i) }"
    " where g: never_writes(v, w) refine x -> a",
    "arms swap": f"{BRANCH}"
    " refine { rs = if arith.xori(c, true) { two...; yield ys } else { one...; yield xs } }",
    "both arms store": "match { if c { store(a, m, at...) } else { store(b, m, at...) } }"
    " refine { store(arith.select(c, a, b), m, at...) }",
    "repeated assertion": "match { cf.assert(c); between...; again @ cf.assert(c) } refine again -> {}",
    "inner test repeats": "match { if c { if c { body... } } } refine { if c { body... } }",
    "result alone": f"{LOOP} where g: next[K] == args[K] refine rs[K] -> inits[K]",
    "forwarding in a loop": "match { for i in r { w @ store(a, m, at...); between...; x = load(m, at...); _... } }"
    " where g: never_writes(between, w) refine x -> a",
}
WRONG = {
    "another buffer is freed": "match { w @ store(a, m, at...); memref.dealloc(n) } refine w -> {}",
    "the test may be poison": f"{UNSWITCH} where g: invariant(c, i) and is_steady(r) {UNSWITCHED}",
    "the test may be an argument that is poison": f"{UNSWITCH}"
    f" where g: invariant(c, i) and never_poison(c) and is_steady(r) {UNSWITCHED}",
    "the loop may never end": f"{UNSWITCH} where g: invariant(c, i) and is_bounded(c) {UNSWITCHED}",
    "any statement goes": "match { for i in r { body... } } each s in loads(body)"
    " refine { for i in r { without(body, s)... } }",
    "repeated store, other guard": f"{REPEATED} where g: never_reads(between, w) refine v -> {{}}",
    "repeated store, other victim": f"{REPEATED} where g: never_writes(between, w) refine w -> {{}}",
    "another value": f"{STORES} where g: never_touches(between, w) refine v -> {{}}",
    "the first constant may be poison": "match { store(0, m, i); v @ store(0, m, i) } refine v -> {}",
    "dead store, other guard": f"{STORES} where g: never_writes(between, w) refine w -> {{}}",
    "stores may alias": f"{TWO_CELLS} refine {{ v...; w... }}",
    "another cell is overwritten": f"{TWO_CELLS} refine w -> {{}}",
    "another memref": "match { store(a, m, i); x = load(n, i) } refine x -> a",
    "another subscript": "match { store(a, m, i); x = load(m, j) } refine x -> a",
    "subscripts swap": "match { store(a, m, i, j); x = load(m, j, i) } refine x -> a",
    "views may overlap in part": "match { store(a, m, i); y = load(n, j); store(y, n, j); x = load(m, i) }"
    " refine x -> a",
    "forwarding, other guard": f"{FORWARD} where g: never_reads(between, w) refine x -> a",
    "a guard on code that does not run": f"{FORWARD} where g: never_writes({{ if false {{ between... }} }}, w)"
    " refine x -> a",
    "commute sees no unknown op": f"{FORWARD} where g: commute(between, w) refine x -> a",
    "the later load is out of scope": "match { x = load(m, i); y = load(m, i) } refine x -> y",
    "the buffer may be read-only": "match { r @ x = load(m, i) } refine { r...; store(x, m, i) }",
    "the load may be out of bounds": "match { if c { r @ x = load(m, i); body... } } refine { r...; if c { body... } }",
    "the code may never return": "match { first @ cf.assert(c); between...; w @ store(a, m, i) }"
    " where g: never_touches(between, w) refine { first...; w...; between... }",
    "a use after free": "match { r @ x = load(m, i); f @ memref.dealloc(n) } refine { f...; r... }",
    "a second free": "match { f @ memref.dealloc(m) } refine { f...; f... }",
    "any copy": "match { memref.copy(s, t) } refine {}",
    "a copy turns round": "match { memref.copy(s, t) } refine { memref.copy(t, s) }",
    "the source is dead": "match { w @ memref.copy(s, t) } where g: is_dead(s) refine w -> {}",
    "the buffer may escape": "match { w @ store(_, m, _...) } where g: not m.allocation[0].is_read refine w -> {}",
    "a size of one": "match { memref.copy(s, t) } where g: contains(s.type.shape, 1) refine {}",
    "the cast may not fit": "match { x = load(m, i); store(x, v @ memref.cast(n), j); w @ store(a, n, k) }"
    " refine w -> { store(a, v, j) }",
    "any assertion": "match { cf.assert(c) } refine {}",
    "a failed assertion": "match { cf.assert(false) } refine {}",
    "the other arm": "match { rs = if true { _...; yield _ } else { b...; yield ys } } refine { b...; let rs = ys }",
    "the arm is dropped": "match { rs = if true { b...; yield xs } else { _...; yield _ } } refine { let rs = xs }",
    "arms swap": f"{BRANCH} refine {{ rs = if c {{ two...; yield ys }} else {{ one...; yield xs }} }}",
    "choices swap": "match { rs = if c { yield xs } else { yield ys } } refine { let rs = selects(c, ys, xs) }",
    "an arm may trap": f"{BRANCH} where g: unused(one, xs) and unused(two, ys)"
    " refine { let rs = selects(c, xs, ys); if c { one... } else { two... } }",
    "the inner test may be poison": "match { if c { if d { b... } } } refine { if arith.andi(c, d) { b... } }",
    "ifs swap": "match { if c { a... } if c { b... } } refine { if c { b...; a... } }",
    "other conditions": "match { if c { a... } if d { b... } } refine { if c { a...; b... } }",
    "code runs twice": "match { if c { a... } } refine { if c { a...; a... } }",
    "a call goes": "match { one @ func.call(xs...); two @ func.call(xs...); rest... } refine { one...; rest... }",
    "the terminator moves": "match { w @ store(a, m, i); rest... }"
    " where g: known_effects(rest) and commute(w, rest) refine { rest...; w... }",
    "another position": f"{LOOP} each L in positions(args) where g: next[K] == args[L] refine rs[K] -> inits[K]",
    "twins part": f"{LOOP} each L in positions(args) where g: inits[K] == inits[L] refine rs[K] -> rs[L]",
    "the first iteration differs": f"{LOOP} where g: invariant(next[K], loop) refine args[K] -> next[K]",
    "the result is not the last carried value": f"{LOOP} where g: trips(r) > 0 refine rs[K] -> args[K]",
    "the loop may be empty": f"{LOOP} where g: invariant(next[K], loop) and trips(r) >= 0 refine rs[K] -> next[K]",
    "one iteration passes the store on": "match { w @ store(a, m, j); for i in r { x = load(m, j); _... } }"
    " refine x -> a",
}

# A built-in rule, a piece of its text, and what makes it wrong in that place.
MUTANTS = [
    ("hoist-load", "never_writes(loop, read)", "never_reads(loop, read)"),
    ("hoist-load", "never_writes(loop, read)", "never_writes(ahead_of(body, read), read)"),
    ("hoist-load", "reaches(loop, read)", "trips(range) > 0"),
    ("hoist-load", "reaches(loop, read)", "known_effects(loop)"),
    ("hoist-load", "invariant(read.location, loop)", "invariant(read.location, body)"),
    ("hoist-load", "without(body, read)...; yield next", "without(body, read)...; yield args"),
    ("hoist-load", "without(body, read)...", "ahead_of(body, read)..."),
    ("hoist-many-loads", "{ reads...; ", "{ "),
    ("hoist-many-loads", "commute(loop, reads)", "commute(reads, reads)"),
    ("hoist-many-loads", "fixed_loads(loop)", "same_location(body, loads(body)[0])"),
    ("carry-cell", "never_touches(", "never_writes("),
    ("carry-cell", "never_touches(", "never_reads("),
    ("carry-cell", "[next..., closing.value]", "[next..., current]"),
    ("carry-cell", "last(stores(accesses))", "write"),
    ("carry-cell", "store(final,", "store(start,"),
    ("carry-cell", "store(final, write.location...)", ""),
    ("carry-cell", "accesses, current)", "accesses, start)"),
    ("carry-scalar", "scalar_stores(body)", "stores(body)"),
    ("carry-scalar", "scalar_stores(body)", "[each for each in stores(body) if each.subscripts == []]"),
    ("carry-in-cell", "store(inits[0], place...);", ""),
    ("carry-in-cell", "store(next[0], place...)", "store(current, place...)"),
    ("carry-in-cell", "body...; store(next[0], place...)", "body..."),
    ("carry-in-cell", " and commute(between, write)", ""),
    ("carry-in-cell", "commute(loop, write) and ", ""),
    ("carry-in-cell", "known_effects(loop, between)", "known_effects(loop)"),
]


def prove(catalogue, rule, skipped=None):
    found = list(claims(rule, catalogue.vocabulary, skipped))
    assert found
    for claim in found:
        effects.prove(claim)


def prove_text(text):
    catalogue = Catalogue([Source("test.rules", f"rule r {{ {text} }}")])
    prove(catalogue, *catalogue.user_rules)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_rule_is_proved_and_needs_each_guard(name):
    catalogue = Catalogue([])
    (rule,) = [each for each in catalogue.named([name]) if each.name == name]
    prove(catalogue, rule)
    for guard in BUILT_IN[name]:
        with pytest.raises(Gap):
            prove(catalogue, rule, guard)


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_rule_is_proved(name):
    prove_text(RIGHT[name])


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_rule_leaves_a_gap(name):
    with pytest.raises(Gap):
        prove_text(WRONG[name])


@pytest.mark.parametrize(("name", "right", "wrong"), MUTANTS)
def test_a_wrong_variant_of_a_rule_on_a_loop_is_not_proved(name, right, wrong):
    library = "".join(path.read_text() for path in (files("eqopt.rules") / "library" / "memory").iterdir())
    text = re.search(rf"^rule {name} [^{{]*{{(.*?)^}}", library, re.DOTALL | re.MULTILINE)[1]
    assert right in text
    with pytest.raises((Gap, Unmodelled)):
        prove_text(text.replace(right, wrong))
