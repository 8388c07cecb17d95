"""The dependence analysis asks about groups of accesses at once. It must agree with trying every pair."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

import eqopt
from eqopt.observer import Observer
from eqopt.pipeline import Optimizer
from support.optimizing import module

M = "memref<4000x4000xi32>"
TRIPS = 4
OFFSETS = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=5)
INTERCHANGE = Optimizer(eqopt.Options(rules=(), force=("interchange-rectangle",), max_rounds=1))


def nest(strides, reads, writes, bounds=(f"0 to {TRIPS}",) * 2):
    def at(row, column):
        return f"%m[%i * {strides[0]} + {row}, %j * {strides[1]} + {column}] : {M}"

    body = ["%x0 = arith.constant 1 : i32"]
    for k, offsets in enumerate(reads):
        body += [f"%y{k} = affine.load {at(*offsets)}", f"%x{k + 1} = arith.addi %x{k}, %y{k} : i32"]
    body += [f"affine.store %x{len(reads)}, {at(*offsets)}" for offsets in writes]
    loops = f"affine.for %i = {bounds[0]} {{ affine.for %j = {bounds[1]} {{"
    return "\n".join([f"func.func @f(%m: {M}, %n: index) {{", loops, *body, "} } return }"])


@settings(max_examples=60)
@given(st.tuples(st.integers(0, 6), st.integers(0, 6)), OFFSETS, OFFSETS)
def test_a_nest_is_interchanged_just_if_no_pair_of_accesses_forbids_it(strides, reads, writes):
    def cells(offsets, i, j):
        return {(i * strides[0] + row, j * strides[1] + column) for row, column in offsets}

    reversed_ = [((i, j), (k, m)) for i, j, k, m in product(range(TRIPS), repeat=4) if i < k and j > m]
    clashes = any(
        cells(writes, *one) & cells(reads + writes, *other) or cells(reads, *one) & cells(writes, *other)
        for one, other in reversed_
    )
    assert bool(INTERCHANGE.run(module(nest(strides, reads, writes))).chosen) == (not clashes)


def test_a_long_body_takes_few_questions():
    rounds = []
    text = nest((400, 1), [(2 * k, 0) for k in range(150)], [(k, 0) for k in range(0, 300, 3)])
    assert INTERCHANGE.run(module(text), Observer(rounds.append)).chosen
    assert sum(each.program.questions for each in rounds) < 20


def test_every_operand_of_a_bound_limits_the_counter():
    def is_interchanged(limit):
        bounds = f"0 to min affine_map<()[n] -> (n, {limit})>()[%n]", f"0 to {TRIPS}"
        return bool(INTERCHANGE.run(module(nest((1, 1), [(0, 1)], [(5, 0)], bounds))).chosen)

    assert is_interchanged(5) and not is_interchanged(6)
