"""Proofs of rules on blocks and on ops with regions."""

import pytest

from eqopt.audit.prove.logic.linearize import Unknown
from eqopt.audit.prove.logic.symbols import Unmodelled
from eqopt.audit.prove.schedules.sites import Gap
from eqopt.audit.prove.statements import prove
from eqopt.frontend.errors import Source
from eqopt.rules.catalogue import Catalogue

# Each with the guards that its proof needs.
BUILT_IN = {
    "merge-blocks": ["no-outside-uses", "same-data-flow"],
    "branch-on-true": [],
    "branch-on-false": [],
    "branch-to-one-block": [],
    "switch-on-constant": [],
    "pass-through-block": ["no-outside-uses"],
    "single-source-parameter": ["no-other-source"],
    "equal-arms": ["same-code"],
    "inline-region": [],
    "index-switch-on-constant": [],
    "while-never-repeats": ["first-test-fails"],
    "empty-parallel-loop": ["no-iteration", "no-reduction"],
    "single-trip-parallel-loop": ["one-iteration", "no-reduction"],
    "unchanged-while-value": ["unchanged"],
    "invariant-while-result": ["from-outside"],
    "repeated-while-result": [],
    "known-while-condition": ["is-condition"],
}
TWO_WAYS = "match { cf.cond_br(c, goto(l, xs...), goto(l, ys...)) }"
SWITCH = "match { s @ cf.switch(C, targets...) }"
FORWARDS = "match j @ goto(l, values...), l @ forwards(ps, next)"
SIMILAR = (
    "match { block l(ps) { _... } }, l @ similar(labels) where closed: self_contained(l)"
    " let common = shared_block(labels) let xs = differing_inputs(l, labels)"
)
MERGED = "refine { block l(ps) { cf.br(goto(common, xs...)) } }"
WHILE = "match { op @ scf.while(inits...) } let rs = op.results"
TESTED = f"{WHILE} each K in positions(rs) where g: identical(handed_on(op)[K], while_condition(op))"
CARRIED = f"{WHILE} each K in positions(inits) let p = parameters(op, 0)[K]"
PARALLEL = "match { op @ scf.parallel(_...) } where h: not has_results(op)"

RIGHT = {
    "negated branch": "match { cf.cond_br(c, a, b) } refine { cf.cond_br(arith.xori(c, true), b, a) }",
    "one target": "match { cf.cond_br(_, a, a) } refine { cf.br(a) }",
    "equal operands": "match { cf.cond_br(c, goto(l, x), goto(l, y)) } where g: x == y refine { cf.br(goto(l, y)) }",
    "default alone": "match { cf.switch(_, a) } refine { cf.br(a) }",
    "any similar blocks": f"{SIMILAR} where g: stands_for(common, xs, l) {MERGED}",
    "older pattern": "match { block l(ps) { _... } }, l @ twin(other, shape, xs) where g: self_contained(l, other)"
    " refine { block l(ps) { cf.br(goto(shape, xs...)) } }",
    "unused parameters": f"{FORWARDS} where g: self_contained(l) and unused(ps, next) refine j -> next",
    "region after a store": "match { w @ store(a, m, i); op @ scf.execute_region() }"
    " refine { w...; inlined(op, 0)... }",
    "the test alone is known": f"{TESTED} refine rs[K] -> false",
    "inits again": f"{CARRIED} where g: last(statements(statements(op.regions)[1].blocks.body)).operands[K] == inits[K]"
    " refine p -> inits[K]",
}
WRONG = {
    "other way": "match { cf.cond_br(true, _, b) } refine { cf.br(b) }",
    "any condition": "match { cf.cond_br(c, a, _) } refine { cf.br(a) }",
    "targets swap": "match { cf.cond_br(c, a, b) } refine { cf.cond_br(c, b, a) }",
    "selects swap": f"{TWO_WAYS} refine {{ cf.br(goto(l, selects(c, ys, xs)...)) }}",
    "first operands": f"{TWO_WAYS} refine {{ cf.br(goto(l, xs...)) }}",
    "no operands": f"{TWO_WAYS} refine {{ cf.br(goto(l)) }}",
    "two labels": "match { cf.cond_br(c, goto(l, xs...), goto(k, ys...)) }"
    " refine { cf.br(goto(l, selects(c, xs, ys)...)) }",
    "new test": "match { cf.br(goto(l, c)) } refine { cf.cond_br(c, goto(l, c), goto(l, c)) }",
    "dead edge that does not fit": "match { cf.br(a @ goto(l, x)) } refine { cf.cond_br(true, a, goto(l, x, x)) }",
    "store dropped": "match { store(a, m, i); cf.br(t) } refine { cf.br(t) }",
    "default": f"{SWITCH} refine {{ cf.br(targets[0]) }}",
    "case before": f"{SWITCH} refine {{ cf.br(targets[case_of(s, C) - 1]) }}",
    "other attribute": f'{SWITCH} where g: attribute(s, "cases") == [] refine {{ cf.br(targets[0]) }}',
    "not substituted": f"{FORWARDS} where g: self_contained(l) refine j -> next",
    "operands kept": f"{FORWARDS} where g: self_contained(l) refine j -> goto(next.label, values...)",
    "other block closed": f"{FORWARDS} where g: self_contained(next.label) refine j -> substituted(next, ps, values)",
    "some edge": "match p @ passed(x) where g: contains(p.incoming, x) refine p -> x",
    "other value": "match p @ passed(x) where g: only_passed(p, x) refine p -> x + 1",
    "operands from anywhere": f"{SIMILAR} where g: same_code(l.body, common.body, common.parameters, xs) {MERGED}",
    "other operands": f"{SIMILAR} where g: stands_for(common, differing_inputs(labels[0], labels), l) {MERGED}",
    "an old block": "match { block l(ps) { _... } }, l @ similar(labels) let common = labels[0]"
    f" let xs = differing_inputs(l, labels) where g: self_contained(l) and stands_for(common, xs, l) {MERGED}",
    "older pattern, unguarded": "match { block l(ps) { _... } }, l @ twin(other, shape, xs)"
    " where g: self_contained(other) refine { block l(ps) { cf.br(goto(shape, xs...)) } }",
    "arm with its own facts": "match { if _ { a... } else { b... } } where g: same_code(a, b, [], []) refine { a... }",
    "region dropped": "match { op @ scf.execute_region() } where g: not has_results(op) refine {}",
    "region twice": "match { op @ scf.execute_region() } refine { inlined(op, 0)...; inlined(op, 0)... }",
    "region before a store": "match { w @ store(a, m, i); op @ scf.execute_region() }"
    " refine { inlined(op, 0)...; w... }",
    "default region": "match { op @ scf.index_switch(C) } refine { inlined(op, 0)... }",
    "next region": "match { op @ scf.index_switch(C) } refine { inlined(op, case_of(op, C) + 1)... }",
    "first test holds": f"{WHILE} where g: evaluate(first_test(op)) == true refine {{ inlined(op, 0, inits)... }}",
    "body for test": f"{WHILE} where g: evaluate(first_test(op)) == false refine {{ inlined(op, 1, inits)... }}",
    "more inits than results": f"{WHILE} where g: length(inits) > length(rs) refine {{ inlined(op, 0, inits)... }}",
    "true after the loop": f"{TESTED} refine rs[K] -> true",
    "false in the body": f"{TESTED} refine parameters(op, 1)[K] -> false",
    "out of scope": f"{WHILE} each K in positions(rs) refine rs[K] -> handed_on(op)[K]",
    "first result": f"{WHILE} each K in positions(rs) refine rs[K] -> rs[0]",
    "handed on, not carried": f"{CARRIED} where g: handed_on(op)[K] == p refine p -> inits[K]",
    "other init": f"{CARRIED} where g: carried_round(op)[K] == p refine p -> inits[0]",
    "one trip for none": f"{PARALLEL} first a in axes(op) where g: trips(a) == 1 refine {{}}",
    "one axis": f"{PARALLEL} first a in axes(op) where g: trips(a) == 1"
    " refine { inlined(op, 0, lowers(axes(op)))... }",
    "upper bounds": f"{PARALLEL} where g: iterations(axes(op)) == 1"
    " refine { inlined(op, 0, [a.upper for a in axes(op)])... }",
}


def users(text):
    catalogue = Catalogue([Source("my.rules", f"rule mine {{ {text} }}")])
    return catalogue.user_rules[0], catalogue.vocabulary


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_rule_is_proved(name):
    catalogue = Catalogue()
    for rule in catalogue.named([name]):
        assert [guard.name for guard in rule.guards if guard.keyword == "where"] == BUILT_IN[name]
        assert prove(rule, catalogue.vocabulary)


@pytest.mark.parametrize(("name", "guard"), [(name, guard) for name, guards in BUILT_IN.items() for guard in guards])
def test_proof_needs_the_guard(name, guard):
    catalogue = Catalogue()
    with pytest.raises(Gap):
        prove(catalogue.named([name])[0], catalogue.vocabulary, guard)


@pytest.mark.parametrize("name", RIGHT)
def test_users_rule_is_proved(name):
    assert prove(*users(RIGHT[name]))


@pytest.mark.parametrize("name", WRONG)
def test_wrong_rule_is_not_proved(name):
    with pytest.raises((Gap, Unmodelled, Unknown)):
        prove(*users(WRONG[name]))
