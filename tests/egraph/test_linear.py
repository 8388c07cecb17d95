from hypothesis import given
from hypothesis import strategies as st

from eqopt.egraph.terms import Origin, Terms, constants, linear, signed
from eqopt.egraph.terms.substitute import Substitution
from eqopt.frontend.ir.affine import Binary, Dim
from eqopt.frontend.ir.types import INDEX
from eqopt.frontend.semantics.meaning import affine_value

SMALL = st.integers(-9, 9)
EXPRESSIONS = st.recursive(
    SMALL | st.builds(Dim, st.integers(0, 1)),
    lambda inner: (
        st.builds(Binary, st.sampled_from("+*"), inner, inner)
        | st.builds(Binary, st.sampled_from(["floordiv", "ceildiv", "mod"]), inner, st.integers(1, 6))
    ),
    max_leaves=8,
)


def names(terms):
    return [terms.name(INDEX, Origin()) for _ in range(2)]


@given(EXPRESSIONS, SMALL, SMALL)
def test_the_normal_form_keeps_the_value(expr, x, y):
    terms = Terms()
    dims = names(terms)
    term = linear.from_expression(terms, expr, dims, [])
    closed = Substitution(terms, dict(zip(dims, map(terms.index, (x, y)), strict=True))).apply(term)
    assert signed(constants.evaluate(terms, closed, {})) == affine_value(expr, [x, y], [])


def test_equal_sums_are_one_term():
    terms = Terms()
    i, j = names(terms)
    assert linear.add(terms, linear.add(terms, i, 1), j) is linear.add(terms, linear.add(terms, j, i), 1)
    assert linear.add(terms, linear.add(terms, i, j), j, -1) is i


def test_multiples_leave_a_division():
    terms = Terms()
    i, j = names(terms)
    total, four = linear.total(terms, [(i, 8), (j, 1)]), terms.index(4)
    assert linear.divide(terms, "mod", total, four) is linear.divide(terms, "mod", j, four)
