from hypothesis import given
from hypothesis import strategies as st

from eqopt.frontend.errors import Source
from eqopt.frontend.ir.ops import Block, Op, Region
from eqopt.frontend.semantics.cfg import immediate_dominators, successor_operands, successors
from eqopt.frontend.text.parser import parse


def region_of(edges):
    blocks = [Block() for _ in edges]
    for block, targets in zip(blocks, edges, strict=True):
        block.ops.append(Op("a.branch", successors=[blocks[target % len(blocks)] for target in targets]))
    return Region(blocks)


def reachable(entry, without=None):
    seen, stack = set(), [entry]
    while stack:
        block = stack.pop()
        if block not in seen and block is not without:
            seen.add(block)
            stack += successors(block)
    return seen


@given(st.lists(st.lists(st.integers(0, 50), min_size=1, max_size=3), min_size=1, max_size=14))
def test_dominators_meet_their_definition(edges):
    region = region_of(edges)
    entry, found = region.blocks[0], immediate_dominators(region)
    assert set(found) == reachable(entry)
    order = list(found)
    for block in found:
        chain, above = set(), found[block]
        while above is not None:
            assert order.index(above) < order.index(block)
            chain.add(above)
            above = found[above]
        assert chain == {other for other in found if other is not block and block not in reachable(entry, other)}


def test_a_long_ring_needs_no_recursion():
    region = region_of([[n + 1, 1] for n in range(20_000)])
    assert immediate_dominators(region)[region.blocks[-1]] is region.blocks[-2]


def test_successor_operands():
    text = """func.func @f(%a: i8, %b: i8) {
      cf.switch %a : i8, [default: ^one(%b : i8), 1: ^none, 2: ^one(%a : i8)]
    ^one(%x: i8): "a.branch"(%x)[^none] : (i8) -> ()
    ^none: return }"""
    switch, unknown, _ = list(parse(Source("test.mlir", text)).walk())[2:]
    assert [[value.name for value in group] for group in successor_operands(switch)] == [["b"], [], ["a"]]
    assert successor_operands(unknown) is None
