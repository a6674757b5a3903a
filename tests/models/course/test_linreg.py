import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

from rlinreg import RlinregError, data, linreg, model_matrix, predict, selectlambda, summary, update

mtcars = data("mtcars")
y = mtcars.mpg.to_numpy()
X = np.column_stack([np.ones(32), mtcars.iloc[:, 1:]])
FORMS = {"formula": ("mpg ~ .", mtcars), "matrix": (y, X)}


@pytest.mark.parametrize("form", FORMS)
def test_the_mtcars_example(form):
    model, table = FORMS[form]
    best = selectlambda(model, table, n_lambda=30)
    assert (best.min_mean, best.min_lambda) == pytest.approx((52.45021, 2.068966), abs=5e-6)
    y_hat = predict(table, linreg(model, table, ridge=best.min_lambda))
    percentages = np.asarray(100 * abs(y - y_hat) / y)[:6]
    assert percentages == pytest.approx(
        [3.656302, 3.410764, 14.022872, 3.417813, 8.363229, 12.968367], abs=5e-7
    )


@pytest.mark.parametrize("form", FORMS)
def test_least_squares_on_mtcars(form):
    fit = linreg(*FORMS[form])
    assert fit.rss == pytest.approx(147.494430017, abs=1e-9)
    assert fit.coefficients.iloc[[0, 5]].tolist() == pytest.approx(
        [12.303374156, -3.715303928], abs=1e-9
    )


def test_the_five_point_example():
    fit = linreg("y ~ x", {"x": [1, 2, 4, 3, 5], "y": [1, 3, 3, 2, 5]})
    assert fit.coefficients.to_dict() == pytest.approx({"(Intercept)": 0.4, "x": 0.8})
    assert fit.predict({"x": 10}).tolist() == pytest.approx([8.4])


def assert_agrees_with_statsmodels(fit, response, design):
    theirs, ours = sm.OLS(response, design).fit(), summary(fit)
    table = np.column_stack([theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues])
    np.testing.assert_allclose(ours.coefficients, table, rtol=1e-9)
    np.testing.assert_allclose(
        [ours.r_squared, ours.adj_r_squared, ours.fstatistic["value"], fit.rss],
        [theirs.rsquared, theirs.rsquared_adj, theirs.mse_model / theirs.mse_resid, theirs.ssr],
        rtol=1e-9,
    )


@pytest.mark.parametrize(
    ("name", "formula"),
    [
        ("mtcars", "mpg ~ ."),
        ("cars", "dist ~ ."),
        ("iris", "Sepal.Length ~ ."),
        ("faithful", "eruptions ~ ."),
        ("anscombe", "y1 ~ x1"),
        ("longley", "Employed ~ ."),
        ("stackloss", "stack.loss ~ ."),
        ("trees", "Volume ~ ."),
        ("swiss", "Fertility ~ ."),
        ("airquality", "Ozone ~ ."),
        ("PlantGrowth", "weight ~ ."),
        ("ToothGrowth", "len ~ ."),
        ("warpbreaks", "breaks ~ ."),
    ],
)
def test_agrees_with_statsmodels_on_the_bundled_sets(name, formula):
    table = data(name)
    fit = linreg(formula, table, missing_action="omit")
    response = table.dropna()[formula.split()[0]]
    columns = table.dropna()[["x1"] if name == "anscombe" else table.columns.drop(response.name)]
    design = sm.add_constant(pd.get_dummies(columns, drop_first=True, dtype=float))
    by_name = {column.replace("_", ""): column for column in design}
    ordered = ["const", *(by_name[name] for name in fit.coefficients.index[1:])]
    assert_agrees_with_statsmodels(fit, response, design[ordered])


@given(st.integers(0, 2**32 - 1), st.sampled_from([12, 100, 2500]), st.integers(1, 8))
def test_agrees_with_statsmodels_on_generated_data(seed, rows, width):
    rng = np.random.default_rng(seed)
    design = sm.add_constant(rng.normal(size=(rows, width)) * rng.uniform(0.1, 10, width))
    response = design[:, 1] / rows**0.5 + rng.normal(size=rows)
    assert_agrees_with_statsmodels(linreg(response, design), response, design)


@pytest.mark.parametrize("rows", [32, 6])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("penalize_intercept", [True, False])
def test_ridge_is_the_textbook_estimator(rows, standardize, penalize_intercept):
    x, w = X[:rows], np.arange(1.0, rows + 1)
    to_data_scale = np.eye(11)
    if standardize:
        means = np.average(x, axis=0, weights=w)[1:]
        scales = np.sqrt(np.average((x[:, 1:] - means) ** 2, axis=0, weights=w))
        to_data_scale[0, 1:], to_data_scale[1:, 1:] = -means / scales, np.diag(1 / scales)
    z = x @ to_data_scale
    penalty = 2.5 * np.diag([penalize_intercept] + [1] * 10)
    estimator = to_data_scale @ np.linalg.solve(z.T * w @ z + penalty, z.T * w)
    effective_df = np.trace(x @ estimator)
    rss = w @ (y[:rows] - x @ estimator @ y[:rows]) ** 2

    options = {"standardize": standardize, "penalize_intercept": penalize_intercept}
    result = linreg(y[:rows], x, 2.5, weights=w, **options).summary()
    errors = np.sqrt((estimator / w @ estimator.T).diagonal() * rss / (rows - effective_df))
    wanted = np.column_stack([estimator @ y[:rows], errors])
    np.testing.assert_allclose(result.coefficients, wanted, rtol=1e-7)
    assert [result.effective_df, result.rss, result.gcv] == pytest.approx(
        [effective_df, rss, rows * rss / (rows - effective_df) ** 2]
    )


def test_standardizing_gives_a_constant_column_no_coefficient():
    fit = linreg("mpg ~ wt + k", mtcars.assign(k=0.1), ridge=1, standardize=True)
    without = linreg("mpg ~ wt", mtcars, ridge=1, standardize=True)
    assert fit.coefficients.tolist() == pytest.approx([*without.coefficients, 0])


def test_a_ridge_summary_states_its_convention_and_has_no_tests():
    fit = linreg("mpg ~ wt", mtcars, ridge=2, penalize_intercept=False)
    text = str(fit.summary())
    assert "lambda = 2 (intercept free, columns unscaled)" in text
    assert "Pr(" not in text
    assert "*" not in text
    with pytest.raises(RlinregError, match="biased"):
        fit.predict(mtcars, interval="confidence")


def test_a_fit_prints_as_in_r():
    assert str(linreg("mpg ~ wt", data=mtcars)) == (
        "\nCall:\nlinreg(formula = mpg ~ wt, data = mtcars)\n\nCoefficients:\n"
        "(Intercept)           wt  \n     37.285       -5.344  \n"
    )


def test_matrix_columns_are_named_by_number_or_by_label():
    assert linreg(y, X[:, :3]).coefficients.index.tolist() == ["(Intercept)", "x1", "x2"]
    fit = linreg(y=mtcars.mpg, X=sm.add_constant(mtcars[["wt"]]))
    assert fit.coefficients.index.tolist() == ["(Intercept)", "wt"]
    assert fit.residuals.index.equals(mtcars.index)


def test_without_an_intercept_x_is_taken_as_it_is():
    fit = linreg(y, X[:, 5], intercept=False)
    assert fit.coefficients.tolist() == pytest.approx(
        linreg("mpg ~ 0 + wt", mtcars).coefficients.tolist()
    )


def test_later_changes_to_the_data_change_no_result():
    table, response, design = mtcars.copy(), y.copy(), X.copy()
    fits = linreg("mpg ~ .", table), linreg(response, design)
    table.iloc[:, [0, 5]] = 0.0
    response[:], design[:] = 0, 0
    for fit in fits:
        coefficients = fit.coefficients
        coefficients.iloc[:] = 0
        assert np.square(fit.residuals).sum() == pytest.approx(147.494430017)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("ridge", [0, 1])
def test_a_fit_pickles(form, ridge):
    fit = linreg(*FORMS[form], ridge=ridge)
    copy = pickle.loads(pickle.dumps(fit))
    assert str(copy.summary()) == str(fit.summary())
    np.testing.assert_array_equal(copy.predict(FORMS[form][1]), fit.fitted_values)


def test_predict_multiplies_x_by_a_vector_or_by_any_fit():
    fit = linreg("mpg ~ .", mtcars)
    design = model_matrix(fit)
    for x, beta in [(X, fit), (X, fit.coefficients), (X.tolist(), fit.coefficients.tolist())]:
        np.testing.assert_allclose(predict(x, beta), fit.fitted_values)
    pd.testing.assert_series_equal(predict(X=design.iloc[:, ::-1], beta=fit), fit.fitted_values)


def test_a_column_y_or_beta_gets_a_column_prediction():
    fit = linreg(y[:, None], X)
    betas = fit, fit.coefficients, fit.coefficients.to_numpy()[:, None]
    for y_hat in (
        *(predict(X, beta) for beta in betas),
        fit.predict(X),
        fit.predict(),
        fit.fitted_values,
    ):
        assert np.square(np.asarray(y[:, None] - y_hat)).sum() == pytest.approx(fit.rss)


def test_a_one_column_frame_as_y_lines_up_with_its_prediction():
    response, design = mtcars[["mpg"]], sm.add_constant(mtcars[["wt"]])
    fit = linreg(response, design)
    assert ((response - predict(design, fit)) ** 2).mpg.sum() == pytest.approx(fit.rss)


def with_value(value):
    changed = X.copy()
    changed[[3, 7], 2] = value
    return changed


@pytest.mark.parametrize("beta", [linreg(y, X), linreg(y, X).coefficients])
def test_predict_refuses_or_omits_incomplete_rows(beta):
    with pytest.raises(RlinregError, match=r'2 rows, in .*2.*missing_action="omit"'):
        predict(with_value(np.nan), beta)
    kept = predict(with_value(np.nan), beta, missing_action="omit")
    np.testing.assert_allclose(kept, np.delete(predict(X, beta), [3, 7]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: linreg(y, X, ridge=-1), "ridge must be a finite number, 0 or more, not -1"),
        (lambda: linreg(y, X, ridge=np.nan), "ridge must be .* not nan"),
        (lambda: linreg(y[:30], X), "y has 30 values and X has 32 rows"),
        (lambda: linreg(y, X[:, 1:]), r"np.column_stack.*intercept=False"),
        (lambda: linreg(y, with_value(np.inf)), "X is infinite in 2 rows"),
        (lambda: linreg(y, with_value(np.nan)), r"2 rows of 32, in x2 \(2\)"),
        (lambda: linreg(y[:0], X[:0]), "no rows"),
        (lambda: linreg(y), "both y and X"),
        (lambda: linreg(mtcars, "mpg ~ wt"), "formula comes first"),
        (lambda: linreg(X, X), "Several responses"),
        (lambda: linreg(y, X * 1e200, intercept=False), "too large"),
        (lambda: linreg(y, X, weights=np.zeros(32)), "every weight is 0"),
        (lambda: linreg("mpg ~ wt", mtcars[:0]), "no rows"),
        (lambda: linreg("mpg ~ wgt", mtcars), "Did you mean 'wt'"),
        (lambda: linreg("mpg ~ wt", mtcars, missing_action="drop"), "'fail', 'omit'"),
        (lambda: linreg("mpg ~ wt", mtcars, intercept=False), r"y ~ 0 \+ x"),
        (
            lambda: linreg("Ozone ~ .", data("airquality")),
            r'42 rows of 153, in Ozone \(37\), Solar.R \(7\).*missing_action="omit"',
        ),
        (lambda: predict(X[:, 1:], linreg(y, X)), "10 columns, but there are 11 .* ones missing"),
        (lambda: predict(X[0], np.ones(11)), r"reshape\(1, -1\)"),
        (lambda: predict(X, np.full(11, np.nan)), "finite numbers"),
        (lambda: predict(with_value(np.inf), np.ones(11)), "infinite"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(RlinregError, match=message):
        call()


def test_columns_that_share_a_name_are_matched_in_turn():
    table = pd.DataFrame(X[:, :4], columns=["one", "a", "a", "b"])
    fit = linreg(y, table)
    for new in (table.rename(columns={"one": "const"}), table.iloc[:, [0, 3, 1, 2]]):
        np.testing.assert_allclose(predict(fit, new), fit.fitted_values)


@pytest.mark.filterwarnings("ignore:The fit is rank-deficient")
def test_a_row_that_cannot_be_estimated_is_not_a_missing_one():
    fit = linreg("mpg ~ wt + twice", mtcars.assign(twice=2 * mtcars.wt))
    new = pd.DataFrame({"wt": [2, 2, np.nan], "twice": [4, 5, 1]})
    assert predict(new, fit, "omit").isna().to_dict() == {0: False, 1: True}
    with pytest.raises(RlinregError, match="missing values in 1 row,"):
        predict(new, fit)


def test_a_design_matrix_is_checked_against_a_formula_fit():
    with_offset = linreg("mpg ~ wt + offset(qsec)", mtcars)
    with pytest.raises(RlinregError, match="has an offset"):
        predict(model_matrix(with_offset), with_offset)
    fit = linreg("mpg ~ wt + hp", mtcars)
    for beta in (fit, fit.coefficients):
        with pytest.raises(RlinregError, match="must be all ones"):
            predict(mtcars[["cyl", "wt", "hp"]].to_numpy(), beta)


def test_numbered_columns_are_matched_by_number():
    design = pd.DataFrame(X[:, :3])
    fit = linreg(y, design)
    for beta in (fit, fit.coefficients):
        np.testing.assert_allclose(predict(design[[0, 2, 1]], beta), fit.fitted_values)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_a_table_without_row_labels_pairs_with_a_series_by_position(convert):
    shuffled = mtcars.reset_index(drop=True).sample(frac=1, random_state=0).assign(one=1.0)
    table, design = convert(shuffled.reset_index(drop=True)), shuffled[["one", "wt"]]
    plain, weighted = (linreg("mpg ~ wt", shuffled, weights=w).coefficients for w in (None, "qsec"))
    by_series = linreg("mpg ~ wt", table, weights=shuffled.qsec)
    for fit, wanted in [
        (by_series, weighted),
        (update(pickle.loads(pickle.dumps(by_series))), weighted),
        (linreg("m ~ wt", table, env={"m": shuffled.mpg}), plain),
        (linreg("t$mpg ~ wt", shuffled, env={"t": table}), plain),
        (linreg(table.select(["mpg"]), design), plain),
        (linreg(shuffled.mpg, table.select(["one", "wt"])), plain),
    ]:
        np.testing.assert_allclose(fit.coefficients, wanted)


@pytest.mark.parametrize(
    "odd",
    [
        mtcars[["wt"]].to_records(),
        pd.MultiIndex.from_arrays([y, y]),
        range(10**12),
        y * 1j,
        {"a": y},
    ],
    ids=lambda odd: type(odd).__name__,
)
def test_odd_arrays_are_refused_wherever_they_are_given(odd):
    for call in (
        lambda: linreg(odd, X),
        lambda: linreg(y, odd),
        lambda: linreg(y, X, weights=odd),
        lambda: selectlambda(y, X, lambdas=odd),
        lambda: predict(X, odd),
    ):
        with pytest.raises(RlinregError):
            call()


def test_one_weight_serves_every_row_of_a_prediction_interval():
    fit, new = linreg("mpg ~ wt", mtcars, weights="qsec"), {"wt": [2, 3]}
    one, each = (predict(fit, new, interval="prediction", weights=w) for w in (0.05, [0.05, 0.05]))
    pd.testing.assert_frame_equal(one, each)


def test_a_table_whose_first_column_happens_to_be_ones_is_still_new_data():
    fit = linreg("y ~ log(x)", {"y": [1, 3, 3, 2, 5], "x": [1, 2, 4, 3, 5]})
    row = pd.DataFrame({"y": [1], "x": [5]})
    assert predict(row, fit).tolist() == pytest.approx([fit.coefficients @ [1, np.log(5)]])
