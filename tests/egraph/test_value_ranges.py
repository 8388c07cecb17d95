"""Every transfer function, against the interpreter's meaning of its op."""

from functools import reduce
from itertools import product
from random import Random

import pytest

from eqopt.egraph.terms import Origin, Terms, linear, loops
from eqopt.egraph.terms.value_ranges import TRANSFERS, anything, between, join, meet, with_bits
from eqopt.frontend.ir.affine import Binary
from eqopt.frontend.ir.types import INDEX, IntegerType
from eqopt.frontend.semantics import meaning

BINARY = [head for head in TRANSFERS if head.startswith("arith.") and head[6:9] not in ("sel", "ext", "tru", "ind")]
CASTS = [
    ("arith.extsi", 3, 5),
    ("arith.extui", 3, 5),
    ("arith.extsi", 1, 4),
    ("arith.trunci", 5, 3),
    ("math.ctpop", 2, 2),
]


def admits(known, bits):
    number = bits - (bits >> (known.width - 1) << known.width)
    low, high = known.unsigned
    in_range = known.least <= number <= known.greatest and low <= bits <= high
    return in_range and not bits & known.zeros and bits & known.ones == known.ones


def some_fact(random, width):
    values = [random.randrange(1 << width) for _ in range(random.randint(1, 3))]
    known = reduce(join, [between(width, value, value) for value in values])
    assert all(admits(known, value) for value in values)
    return known


@pytest.mark.parametrize(
    ("head", "widths", "width"),
    [(head, (width, width), width) for head in BINARY for width in (1, 4)] + [(h, (a,), b) for h, a, b in CASTS],
)
def test_result_lies_within_what_is_known(head, widths, width):
    random = Random(0)
    for _ in range(60):
        facts = [some_fact(random, each) for each in widths]
        known = TRANSFERS[head](width, *facts)
        for operands in product(*[[bits for bits in range(1 << f.width) if admits(f, bits)] for f in facts]):
            try:
                (result,) = meaning.evaluate(head, {}, operands, [*map(IntegerType, widths)], [IntegerType(width)])
            except meaning.Undefined:
                continue
            assert not isinstance(result, int) or admits(known, result), (facts, operands)


def test_a_range_that_wraps_says_nothing():
    assert between(8, 120, 130) == anything(8)
    assert between(8, 130, 140)[1:3] == (-126, -116)


def test_ranges_and_bits_inform_each_other():
    assert between(8, 16, 19).zeros == 0b11101100
    assert with_bits(8, 0b11110000, 0b1)[1:3] == (1, 15)
    assert meet(between(8, 0, 9), between(8, 5, 20))[1:3] == (5, 9)


@pytest.mark.parametrize("kind", ["floordiv", "ceildiv", "mod"])
@pytest.mark.parametrize(("low", "high"), [(-7, 9), (1, 14), (-13, -2)])
def test_the_interval_of_a_division_is_tight(kind, low, high):
    terms = Terms()
    induction = terms.name(INDEX, Origin(interval=(low, high)))
    term = linear.divide(terms, kind, linear.add(terms, induction, 1), terms.index(4))
    values = [meaning.affine_value(Binary(kind, i + 1, 4), [], []) for i in range(low, high + 1)]
    assert loops.interval(term) == (min(values), max(values))


def test_no_interval_where_an_index_may_overflow_or_is_unknown():
    terms = Terms()
    large = terms.name(INDEX, Origin(interval=(1 << 62, (1 << 62) + 1)))
    assert loops.interval(linear.total(terms, [(large, 4)])) is None
    assert loops.interval(linear.add(terms, large, terms.name(INDEX, Origin()))) is None
