"""What must hold of any fit."""

import pickle
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from r_answers import dataset

from rlinreg import RlinregError, augment, coef, fitted, hatvalues, lm, predict, resid, summary
from rlinreg.frame.functions.registry import FUNCTIONS

MIXED = dataset("mixed")
# The terms that reordering or repeating rows leaves as they are, and those that learn from rows.
PLAIN = ["x", "log(z)", "a", "b", "o", "l", "gap", "a:x", "l:z", "I(k > 4)", "C(o, sum):k"]
LEARNING = ["poly(z, 2)", "scale(k)", "ns(x, 3)", "bs(z, df = 4)", "cut(x, 3)", "I(z > mean(z))"]

pytestmark = pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")


def formulas(terms):
    sums = st.lists(st.sampled_from(terms), min_size=1, max_size=4, unique=True).map(" + ".join)
    return st.builds("y ~ {} + {}".format, st.sampled_from("01"), sums)


def assert_close(got, wanted):
    pd.testing.assert_series_equal(got, wanted, rtol=1e-7, atol=1e-8)


@given(formulas(PLAIN + LEARNING), st.integers(0, 1000))
def test_row_order_does_not_matter(formula, seed):
    fit, shuffled = lm(formula, MIXED), lm(formula, MIXED.sample(frac=1, random_state=seed))
    assert_close(shuffled.coefficients, fit.coefficients)
    assert_close(shuffled.residuals.sort_index(), fit.residuals)


@given(formulas(PLAIN + LEARNING), st.integers(-12, 12), st.integers(-12, 12))
def test_units_do_not_matter(formula, x_power, y_power):
    rescaled = MIXED.assign(x=MIXED.x * 10.0**x_power, y=MIXED.y * 10.0**y_power)
    fit, other = lm(formula, MIXED), lm(formula, rescaled)
    assert other.rank == fit.rank
    assert_close(other.fitted_values / 10.0**y_power, fit.fitted_values)


@given(formulas(PLAIN), st.integers(0, 1000))
def test_whole_weights_act_as_repeated_rows(formula, seed):
    counts = np.random.default_rng(seed).integers(0, 4, len(MIXED))
    weighted = lm(formula, MIXED, weights=counts)
    repeated = lm(formula, MIXED.loc[MIXED.index.repeat(counts)])
    assert_close(weighted.coefficients, repeated.coefficients)
    assert weighted.rss == pytest.approx(repeated.rss)


@given(formulas(PLAIN + LEARNING), st.lists(st.integers(0, 119), min_size=1, max_size=5))
def test_any_training_rows_predict_their_fitted_values(formula, rows):
    fit = lm(formula, MIXED, na_action="exclude")
    restored = pickle.loads(pickle.dumps(fit))
    assert_close(predict(restored, MIXED.iloc[rows]), fit.fitted_values.iloc[rows])


ATOMS = [
    *MIXED.columns,
    *[
        "0",
        "1",
        "2",
        "3",
        "-1",
        "0.5",
        "1e308",
        "Inf",
        "NA",
        "NULL",
        "TRUE",
        "'lo'",
        "''",
        ".",
        "c()",
        "1:3",
    ],
]
CALLS = sorted(FUNCTIONS.keys() - {"["})
OPERATORS = ["+", "-", "*", "/", ":", "^", "%in%", "%%", "%/%", "==", "<", "&", "|"]
NONSENSE = st.recursive(
    st.sampled_from(ATOMS),
    lambda parts: (
        st.builds(
            "{}({})".format, st.sampled_from(CALLS), st.lists(parts, max_size=3).map(",".join)
        )
        | st.builds("({} {} {})".format, parts, st.sampled_from(OPERATORS), parts)
        | st.builds("x[{}]".format, parts)
    ),
    max_leaves=6,
)


def test_nonsense_fits_or_is_refused():
    fitted_right_sides = set()

    @settings(max_examples=400)
    @given(st.sampled_from(["{}", "I({})", "x * {}"]), NONSENSE, st.none() | NONSENSE)
    def attempt(template, right, subset):
        try:
            fit = lm("y ~ " + template.format(right), MIXED, subset=subset)
        except RlinregError:
            return
        fitted_right_sides.add(right)
        assert "Residual" in str(summary(fit))
        assert fit.rss == pytest.approx(np.square(fit.residuals).sum(), rel=1e-6, abs=1e-9)
        with suppress(RlinregError):
            assert len(predict(fit, MIXED.head(2))) == 2

    attempt()
    assert len(fitted_right_sides) >= 15


@pytest.mark.parametrize("name", CALLS)
def test_every_function_accepts_something(name):
    def fits(arguments):
        with suppress(RlinregError):
            return lm(f"y ~ ifelse(is.na(x), 0, x) + I(x * length({name}({arguments})))", MIXED)

    plain = ["z / 9", "z", "a", "3", "z, 3", "a, 2", "l, 1, 2", "a, l", "x, z, 1"]
    assert any(map(fits, [*plain, "z, units = 'days'", "as.Date(k), as.Date(w)"]))


@pytest.mark.parametrize("extract", [coef, fitted, resid, hatvalues, predict])
def test_editing_a_result_leaves_the_fit_alone(extract):
    fit, untouched = lm("z ~ x", MIXED), lm("z ~ x", MIXED)
    result = extract(fit)
    result.iloc[0] = 99
    result *= 2
    result.name = result.index.name = "edited"
    pd.testing.assert_series_equal(extract(fit), extract(untouched))
    pd.testing.assert_frame_equal(augment(fit), augment(untouched))
