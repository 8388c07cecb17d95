from concurrent.futures import ThreadPoolExecutor
from itertools import product

from hypothesis import given
from hypothesis import strategies as st

from eqopt.egraph.solver import formulas
from eqopt.egraph.solver.formulas import _isl_sample, affine_point, forget_answers
from eqopt.egraph.terms.affine_form import AffineForm

VARIABLES = range(4)
BOX = [(">=", AffineForm({v: sign}, 2)) for v in VARIABLES for sign in (1, -1)]
SMALL = st.integers(-3, 3)
sums = st.builds(AffineForm, st.dictionaries(st.sampled_from(VARIABLES), SMALL, max_size=3), SMALL)
comparisons = st.tuples(st.sampled_from([">=", "="]), sums)
conjuncts = comparisons | st.tuples(st.sampled_from(["and", "or"]), comparisons, comparisons)


def holds(formula, point):
    kind, *parts = formula
    if kind in ("and", "or"):
        return (all if kind == "and" else any)(holds(part, point) for part in parts)
    total = parts[0].constant + sum(coefficient * point[v] for v, coefficient in parts[0].coefficients.items())
    return total == 0 if kind == "=" else total >= 0


@given(st.lists(conjuncts, max_size=4))
def test_solving_parts_apart_agrees_with_trying_every_point(parts):
    formula = ("and", *BOX, *parts)
    point = affine_point(formula)
    if point is None:
        assert not any(holds(formula, each) for each in product(range(-2, 3), repeat=len(VARIABLES)))
    else:
        assert holds(formula, point)


def test_answers_are_remembered_until_they_are_forgotten():
    forget_answers()
    for _ in range(2):
        affine_point(("and", *BOX))
    assert _isl_sample.cache_info().misses == 1  # the four parts are alike
    forget_answers()
    assert _isl_sample.cache_info().currsize == 0


def test_wherever_isl_runs_out_of_steps_the_answer_is_right_or_undecided(monkeypatch):
    formula = ("and", (">=", AffineForm({0: 1, 1: 3}, -4)), ("=", AffineForm({0: -1, 1: 1}, -7)))
    endings = set()
    for steps in range(1, 2000):
        monkeypatch.setattr(formulas, "ISL_OPERATIONS", steps)
        formulas.forget_answers()
        try:
            point = formulas.affine_point(formula)
        except formulas.Undecided:
            endings.add("undecided")
        else:
            assert point[0] + 3 * point[1] >= 4 and point[1] - point[0] == 7
            endings.add("solved")
    assert endings == {"undecided", "solved"}


def test_threads_get_the_answers_to_their_own_questions():
    x, y, square = (AffineForm({v: 1}, 0) for v in range(3))

    def solve(number):
        formula = ("and", formulas.equal(x, formulas.constant(number)), formulas.equal(x, y))
        if number % 7 == 0:
            forget_answers()
        return affine_point(formula)[1], formulas.nonlinear_point(3, formula, [(square, x, y)])[2]

    numbers = [*range(20), *range(20)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(solve, numbers)) == [(number, number * number) for number in numbers]
