"""Tiles, shifted fusion and wavefronts: right at every size, and taken where the data outgrow the cache."""

import pytest

from eqopt import Options, optimize
from support.optimizing import counterexamples

M = "memref<?x?xi32>"


def loop(dialect, name, lower, upper, body):
    if dialect == "affine":
        return f"affine.for %{name} = {lower} to {upper} {{ {body} }}"
    return f"""%{name}0 = arith.constant {lower} : index
      %{name}1 = arith.constant {upper} : index
      scf.for %{name} = %{name}0 to %{name}1 step %one {{ {body} }}"""


def function(size, body):
    type_ = f"memref<{size}x{size}xi32>"
    head = f"func.func @f(%a: {type_} {{llvm.noalias}}, %b: {type_} {{llvm.noalias}})"
    return f"{head} {{ %one = arith.constant 1 : index\n{body.replace(M, type_)}\nreturn }}"


def transpose(size, dialect="affine"):
    prefix = "affine" if dialect == "affine" else "memref"
    body = f"%x = {prefix}.load %a[%j, %i] : {M}\n{prefix}.store %x, %b[%i, %j] : {M}"
    return function(size, loop(dialect, "i", 0, size, loop(dialect, "j", 1, size, body)))


def stencil(size, steps, dialect="affine"):
    def sweep(name, source, target):
        body = f"""%up = arith.subi %{name}, %one : index
          %down = arith.addi %{name}, %one : index
          %x = memref.load %{source}[%up, %j] : {M}
          %y = memref.load %{source}[%down, %j] : {M}
          %z = arith.subi %x, %y : i32
          memref.store %z, %{target}[%{name}, %j] : {M}"""
        return loop(dialect, name, 1, size - 1, loop(dialect, "j", 0, size, body))

    return function(size, loop(dialect, "t", 0, steps, sweep("i", "a", "b") + "\n" + sweep("k", "b", "a")))


def forced(text, rule):
    result = optimize(text, Options(rules=(), force=(rule,), max_rounds=1))
    assert result.applied
    return str(result.module)


@pytest.mark.parametrize("dialect", ["affine", "scf"])
@pytest.mark.parametrize("size", [1, 4, 9, 11])
def test_tiles_cover_the_nest(size, dialect):
    text = transpose(size, dialect)
    assert not counterexamples(text, forced(text, "tile=4"), tests=6)


@pytest.mark.parametrize("dialect", ["affine", "scf"])
@pytest.mark.parametrize(("size", "steps"), [(2, 3), (3, 1), (7, 4), (8, 5)])
def test_a_stencil_is_fused_with_a_shift_and_then_skewed(size, steps, dialect):
    text = stencil(size, steps, dialect)
    fused = forced(text, "shift-and-fuse")
    assert not counterexamples(text, fused, tests=6)
    assert not counterexamples(text, forced(fused, "skew=2"), tests=6)


@pytest.mark.parametrize("dialect", ["affine", "scf"])
def test_a_large_stencil_is_tiled_in_time_in_one_round(dialect):
    assert "skew" in optimize(stencil(4000, 16, dialect), Options(max_rounds=1)).applied


def test_a_stencil_that_fits_the_cache_is_left_alone():
    assert not {"skew", "shift-and-fuse"} & optimize(stencil(40, 16)).applied.keys()


def test_a_large_transpose_is_tiled_so_that_its_loads_need_no_gather():
    text = transpose(2048).replace("= 1 to", "= 0 to")
    rows_first = text.replace("%a[%j, %i]", "%a[%i, %j]").replace("%b[%i, %j]", "%b[%j, %i]")
    assert optimize(text).applied == {"tile": 1, "interchange-rectangle": 1}
    assert optimize(rows_first).applied == {"tile": 1}
