"""Unrelated nests are optimized as functions of their own."""

import pytest

import eqopt
from eqopt import pieces
from eqopt.explain.run import explain
from eqopt.frontend.semantics.functions import bodies
from eqopt.frontend.text.printer import print_module
from support.nests import GRID, by_columns, function
from support.optimizing import census, checked, module, optimized, optimizer

FIRST, SECOND = by_columns("%a", "%b"), by_columns("%c", "%d", "muli")
FLAT = "affine.for %i = 0 to 8 {{ affine.store %n, {}[0, %i] : " + GRID + " }}"
GLOBAL = f"memref.global @g : {GRID} = dense<0>\n"


def arguments_of_pieces(text):
    return [piece.positions for piece in pieces.cut(bodies(module(GLOBAL + text))[0])]


def test_a_piece_takes_the_arguments_that_it_uses():
    assert arguments_of_pieces(function("f", FIRST, SECOND)) == [[0, 1, 4], [2, 3, 4]]


@pytest.mark.parametrize(
    "body",
    [
        [FIRST, by_columns("%b", "%c")],
        [FIRST, SECOND, by_columns("%a", "%a")],
        [f"%v = memref.cast %b : {GRID} to {GRID}", FIRST, by_columns("%v", "%c")],
        [f"%t = memref.alloc() : {GRID}", by_columns("%a", "%t"), by_columns("%t", "%d")],
        [f"%k = affine.load %a[0, 0] : {GRID}", FIRST, SECOND.replace("%n", "%k")],
        ["%k = arith.divsi %n, %n : i32", FIRST.replace("%n", "%k"), SECOND.replace("%n", "%k")],
        [*(f"%{g} = memref.get_global @g : {GRID}" for g in "gh"), by_columns("%a", "%g"), by_columns("%h", "%d")],
        [FLAT.format("%a"), FLAT.format("%b")],
    ],
    ids=["buffer", "around", "view", "temporary", "loaded", "may-trap", "global", "single-loops"],
)
def test_related_nests_stay_together(body):
    assert not arguments_of_pieces(function("f", *body))


@pytest.mark.parametrize("flags", ["", "--assume-noalias", "--assume-noalias --target avx2"])
def test_a_nest_is_optimized_as_it_is_alone(flags):
    alone = [eqopt.optimize(function("f", each), optimizer(flags).options) for each in (FIRST, SECOND)]
    counts = census(checked(function("f", FIRST, SECOND), flags))
    for kind in ("loops", "loads", "stores", "scf.if"):
        assert counts[kind] == sum(census(str(each.module))[kind] for each in alone)
    assert alone[0].applied


def test_pieces_keep_marks_results_and_what_they_share():
    nests = [each.replace("%n", "%twice") for each in (FIRST, SECOND)]
    text = function("f", "%twice = arith.muli %n, %n : i32", *nests, marks=" {llvm.noalias}")
    text = text.replace("i32) {", "i32) -> i32 {").replace("return", "return %twice : i32")
    assert len(arguments_of_pieces(text)) == 2
    result = checked(text)
    assert result.count("arith.muli %n, %n") == 1 and not census(result)["scf.if"]
    assert result.index("to 72") < result.index("to 64")


def test_explain_follows_each_nest_through_its_piece():
    text = function("f", FIRST, SECOND)
    told = explain(optimizer("--assume-noalias"), [module(text)], "in.mlir")
    assert print_module(told.results[0]) == optimized(text, "--assume-noalias")
    assert [nest.steps[0].rule for nest in told.nests] == ["interchange-rectangle"] * 2
    assert all(nest.cost_after < nest.cost_before for nest in told.nests)


def test_unrelated_nests_still_fuse_on_request():
    assert census(checked(function("f", FIRST, SECOND), "--assume-noalias --force fuse-loops"))["loops"] == 2
