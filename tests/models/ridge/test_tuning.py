import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlinreg import RlinregError, RlinregWarning, data, linreg, lm, model_matrix, selectlambda

pytestmark = pytest.mark.filterwarnings("ignore:The minimum is at the top")
mtcars = data("mtcars")
GRID = [0, 0.3, 40]


def by_refitting(y, x, folds, weights=None, **options):
    """The mean and the standard error of the held-out RSS, fitting each fold from its rows."""
    w = np.ones(len(y)) if weights is None else weights
    scores = np.zeros((len(np.unique(folds)), len(GRID)))
    for row, fold in zip(scores, np.unique(folds), strict=True):
        out = folds == fold
        for at, ridge in enumerate(GRID):
            fit = linreg(y[~out], x[~out], ridge, weights=w[~out], **options)
            row[at] = w[out] @ (y[out] - x[out] @ fit.coefficients.fillna(0)) ** 2
    return np.column_stack([scores.mean(axis=0), scores.std(axis=0, ddof=1) / len(scores) ** 0.5])


def assert_curve(result, wanted):
    np.testing.assert_allclose(result.curve[["mean", "se"]], wanted, rtol=1e-7)


def test_the_grid_is_even_from_zero():
    grid = selectlambda("mpg ~ .", mtcars, n_lambda=4).curve["lambda"]
    assert grid.tolist() == pytest.approx([0, 6.666667, 13.333333, 20])


@given(
    st.integers(0, 2**32 - 1),
    st.sampled_from([(14, 3), (9, 20)]),
    st.sampled_from([2, 5, "loo"]),
    st.fixed_dictionaries({"standardize": st.booleans(), "penalize_intercept": st.booleans()}),
)
def test_scores_are_those_of_refitting_each_fold(seed, shape, folds, options):
    rng, rows = np.random.default_rng(seed), shape[0]
    x = np.column_stack([np.ones(rows), rng.normal(2, 1, shape)])
    y, w = x[:, 1] + rng.normal(size=rows), rng.uniform(0.5, 2, rows)
    result = selectlambda(y, x, lambdas=GRID, folds=folds, weights=w, **options)
    numbers = np.arange(rows) % (rows if folds == "loo" else folds)
    assert_curve(result, by_refitting(y, x, numbers, w, **options))


@pytest.mark.parametrize("lonely", ["a", "z"])
@pytest.mark.parametrize("folds", [5, "loo"])
@pytest.mark.parametrize("standardize", [False, True])
def test_a_level_absent_from_a_training_fold(lonely, folds, standardize):
    table = mtcars.assign(g=[lonely, *"mn" * 15, "m"])
    result = selectlambda("mpg ~ g + wt", table, lambdas=GRID, folds=folds, standardize=standardize)
    x = model_matrix(lm("mpg ~ g + wt", table)).to_numpy()
    numbers = np.arange(32) % (32 if folds == "loo" else folds)
    assert_curve(result, by_refitting(table.mpg.to_numpy(), x, numbers, standardize=standardize))


@pytest.mark.parametrize("labelled", [False, True])
def test_large_data_with_a_wide_factor(labelled):
    rng, rows = np.random.default_rng(0), 30_001
    table = pd.DataFrame({"x": rng.normal(size=rows), "g": rng.choice(list("abcdefghijk"), rows)})
    table["y"] = table.x + rng.normal(size=rows)
    numbers = rng.integers(0, 4, rows) if labelled else np.arange(rows) % 5
    result = selectlambda("y ~ x * g", table, lambdas=GRID, folds=numbers if labelled else 5)
    x = model_matrix(lm("y ~ x * g", table)).to_numpy()
    assert_curve(result, by_refitting(table.y.to_numpy(), x, numbers))


@pytest.mark.parametrize("folds", ["cyl", mtcars.cyl.astype(str).iloc[::-1], mtcars.cyl.tolist()])
def test_folds_by_label(folds):
    x = np.column_stack([np.ones(32), mtcars.wt])
    wanted = by_refitting(mtcars.mpg.to_numpy(), x, mtcars.cyl.to_numpy())
    assert_curve(selectlambda("mpg ~ wt", mtcars, lambdas=GRID, folds=folds), wanted)


def test_rows_are_counted_after_omission():
    air = data("airquality")
    omitted = selectlambda("Ozone ~ .", air, missing_action="omit", subset="Month > 5")
    clean = selectlambda("Ozone ~ .", air[air.Month > 5].dropna())
    pd.testing.assert_frame_equal(omitted.curve, clean.curve)


def test_a_seed_shuffles_repeatably():
    first, again, other, plain = (
        selectlambda("mpg ~ .", mtcars, seed=seed).min_mean for seed in (1, 1, 2, None)
    )
    assert first == again
    assert len({first, other, plain}) == 3


def test_the_path_and_the_one_standard_error_rule():
    result = selectlambda("mpg ~ wt + hp", mtcars, lambda_max=1, n_lambda=21)
    for ridge, coefficients in result.path.iterrows():
        wanted = linreg("mpg ~ wt + hp", mtcars, ridge).coefficients
        pd.testing.assert_series_equal(coefficients, wanted, check_names=False)
    curve = result.curve.set_index("lambda")
    within = curve["mean"] <= curve.loc[result.min_lambda].sum()
    assert result.min_lambda < result.one_se_lambda == curve.index[within].max() < 1


def test_says_when_the_minimum_is_at_the_top_of_the_grid():
    with pytest.warns(RlinregWarning, match="top of the grid"):
        result = selectlambda("mpg ~ .", mtcars, lambda_max=0.5)
    assert "Raise lambda_max" in str(result)
    assert "Raise lambda_max" not in str(selectlambda("mpg ~ .", mtcars))


def test_plots_show_the_curve_and_the_path():
    result = selectlambda("mpg ~ wt + hp", mtcars)
    for which, values in (("curve", result.curve["mean"]), ("path", result.path.wt)):
        drawn = [list(line.get_ydata()) for line in result.plot(which).lines]
        assert values.tolist() in drawn


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lambda_max": -1}, "lambda_max must be"),
        ({"n_lambda": 0}, "n_lambda must be a whole number"),
        ({"n_lambda": 10**9}, "n_lambda must be a whole number"),
        ({"lambdas": [1, -1]}, "none negative"),
        ({"lambdas": [np.nan]}, "none missing"),
        ({"folds": 1}, "folds must be"),
        ({"folds": 40}, "40 folds but only 32 rows"),
        ({"folds": [1, 2]}, "folds has 2 values and the data has 32"),
        ({"folds": [1] * 32}, "at least two folds"),
        ({"folds": "loo", "seed": 1}, "seed shuffles"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(RlinregError, match=message):
        selectlambda("mpg ~ wt", mtcars, **options)


@pytest.mark.parametrize("formula", ["y ~ day", "y ~ I(day == 'c') + x", "y ~ . - day"])
def test_folds_in_step_with_the_data_are_shuffled(formula):
    rows = np.arange(100)
    table = pd.DataFrame({"day": list("abcde") * 20, "y": rows % 5 * 2 + np.sin(rows), "x": rows})
    if "." in formula:
        noise = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 150))).add_prefix("n")
        table = table.join(noise).assign(monday=rows % 5 == 0)
    options = {"lambdas": [0, 1, 100, 10_000], "standardize": True, "penalize_intercept": False}
    result = selectlambda(formula, table, **options)
    assert result.shuffled
    assert "shuffled" in str(result)
    assert result.curve.equals(selectlambda(formula, table, seed=0, **options).curve)
    assert not selectlambda(formula, table, folds=4, **options).shuffled


@pytest.mark.parametrize("folds", [5, "loo"])
def test_the_one_standard_error_rule_looks_above_the_grid(folds):
    options = {"penalize_intercept": False, "folds": folds}
    found = selectlambda("mpg ~ wt + qsec", mtcars, lambda_max=0.5, **options)
    wide = selectlambda("mpg ~ wt + qsec", mtcars, lambdas=np.arange(1001) / 18, **options)
    assert 0.5 < found.one_se_lambda <= wide.one_se_lambda + 1 / 18 < 1.22 * found.one_se_lambda


def test_there_is_no_one_standard_error_choice_if_no_penalty_is_too_large():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=[*"yab"])
    result = selectlambda("y ~ .", noise, penalize_intercept=False)
    assert np.isnan(result.one_se_lambda)
    assert "Every lambda above the best" in str(result)


def large_columns(unit, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(unit * rng.normal(size=(60, 8))).add_prefix("x")
    return table.assign(y=table["x0"] / unit + rng.normal(size=60))


@pytest.mark.parametrize("options", [{}, {"folds": "loo"}, {"n_lambda": 30, "seed": 1}])
@pytest.mark.parametrize("unit", [3, 1e3, 1e9])
def test_the_default_grid_goes_on_to_the_minimum(unit, options):
    table, options = large_columns(unit), options | {"penalize_intercept": False}
    found = selectlambda("y ~ .", table, **options)
    options.pop("n_lambda", None)
    dense = selectlambda("y ~ .", table, lambdas=unit**2 * np.geomspace(0.1, 1e4, 3000), **options)
    assert found.extended
    assert not found.at_top_of_grid
    assert found.min_lambda == pytest.approx(dense.min_lambda, rel=0.01)
    assert found.min_mean == pytest.approx(dense.min_mean, rel=1e-5)
    assert found.one_se_lambda == pytest.approx(dense.one_se_lambda, rel=0.19, nan_ok=True)
    wanted = linreg("y ~ .", table, found.min_lambda, penalize_intercept=False).coefficients
    assert found.path.loc[found.min_lambda].tolist() == pytest.approx(
        wanted.tolist(), rel=1e-6, abs=0
    )


@pytest.mark.parametrize("folds", [5, "loo"])
def test_dask_goes_on_to_the_same_minimum(folds):
    table = large_columns(1e3)
    plain, lazy = (selectlambda("y ~ .", t, folds=folds) for t in (table, dd.from_pandas(table, 3)))
    assert lazy.min_lambda == plain.min_lambda > 20
    pd.testing.assert_frame_equal(lazy.curve, plain.curve)


@pytest.mark.parametrize("grid", [{"lambda_max": 20}, {"lambdas": np.linspace(0, 20, 10)}])
def test_a_given_grid_stays_and_its_curve_fills_the_plot(grid):
    with pytest.warns(RlinregWarning, match="top of the grid"):
        result = selectlambda("y ~ .", large_columns(1e3), **grid)
    assert (result.min_lambda, len(result.curve)) == (20, 10)
    ax = result.plot()
    assert ax.get_xlim()[1] < 25 < result.one_se_lambda
    assert ax.get_legend().get_texts()[-1].get_text().endswith("off the scale")


@pytest.mark.parametrize("standardize", [False, True])
def test_it_says_when_no_penalty_is_large_enough(standardize):
    table = pd.DataFrame(
        {"x": [1, 2, 3, 4] * 5, "y": np.outer([1, -1, 2, -2, 0], range(4)).ravel()}
    )
    options = {"penalize_intercept": False, "standardize": standardize}
    result = selectlambda("y ~ x", table, folds=np.arange(20) // 4, **options)
    assert result.at_top_of_grid
    assert "falls however large" in str(result)
    assert abs(result.path["x"].iloc[-1]) < 1e-4


def test_a_mask_is_no_grid():
    with pytest.raises(RlinregError, match="not True and False"):
        selectlambda("mpg ~ wt", mtcars, lambdas=mtcars["am"] == 1)
