"""The scikit-learn estimators, against scikit-learn's checks and our own fits."""

import pickle
import subprocess
import sys

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from rlinreg import DataError, FormulaError, RlinregError, RlinregWarning, data, glm, linreg, lm
from rlinreg.sklearn import FormulaClassifier, FormulaRegressor

CARS = data("mtcars")
X, MPG, AM = CARS[["wt", "hp", "cyl"]], CARS["mpg"], CARS["am"]
FOLDS = KFold(4, shuffle=True, random_state=0)
BOTH = pytest.mark.parametrize(("kind", "y"), [(FormulaRegressor, MPG), (FormulaClassifier, AM)])


def cannot_apply(estimator):
    reason = "Its classes are separated, so the log odds have no finite estimate."
    is_logistic = isinstance(estimator, FormulaClassifier)
    return {"check_sample_weight_equivalence_on_dense_data": reason} if is_logistic else {}


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
@parametrize_with_checks(
    [FormulaRegressor(), FormulaRegressor(ridge=0.01, na_action="omit"), FormulaClassifier()],
    expected_failed_checks=cannot_apply,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_scikit_learn_is_optional():
    code = (
        "import sys, rlinreg\nassert 'sklearn' not in sys.modules\n"
        "sys.modules['sklearn'] = None\nimport rlinreg.sklearn"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert 'pip install "rlinreg[sklearn]"' in run.stderr.splitlines()[-1]


@pytest.mark.parametrize("options", [{}, {"ridge": 2}, {"ridge": 2, "standardize": True}])
def test_the_regressor_is_linreg(options):
    model = FormulaRegressor("~ log(wt) + factor(cyl)", **options).fit(X, MPG, CARS["qsec"])
    fit = linreg("mpg ~ log(wt) + factor(cyl)", CARS, weights="qsec", **options)
    pd.testing.assert_series_equal(model.fit_.coef, fit.coef)
    assert_allclose(model.predict(X), fit.fitted_values)


def test_a_free_intercept_gives_scikit_learns_ridge():
    ours = FormulaRegressor(ridge=3, penalize_intercept=False).fit(X, MPG)
    assert_allclose(ours.predict(X), Ridge(3).fit(X, MPG).predict(X))


def test_knots_and_scaling_are_learned_in_each_fold():
    right, expected = "~ ns(hp, 3) + scale(wt)", np.empty(32)
    for train, test in FOLDS.split(X):
        fit = linreg("mpg" + right, CARS.iloc[train], ridge=1)
        expected[test] = fit.predict(CARS.iloc[test])
    assert_allclose(cross_val_predict(FormulaRegressor(right, 1), X, MPG, cv=FOLDS), expected)


def test_a_search_in_processes_is_the_same():
    model = FormulaRegressor(env={"half": lambda x: x / 2, "k": 2})
    grid = {"formula": ["~ half(wt)", "~ poly(hp, k) + wt"], "ridge": [0, 1]}
    one, two = (
        GridSearchCV(model, grid, cv=FOLDS, n_jobs=n, error_score="raise").fit(
            X, MPG, sample_weight=CARS["qsec"]
        )
        for n in (1, 2)
    )
    assert_allclose(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])
    with pytest.raises(FormulaError, match="'absent' is not a column"):
        cross_val_score(FormulaRegressor("~ absent"), X, MPG, n_jobs=2, error_score="raise")


@BOTH
@pytest.mark.parametrize("name", ["y", "X", "X_train", "y_train", "mpg", "am", "MPG", "get('mpg')"])
def test_a_formula_sees_only_the_columns(kind, y, name):
    for target in (y, y.to_numpy()):
        with pytest.raises(FormulaError, match="is not a column"):
            cross_val_score(kind(f"~ wt + {name}"), X, target, error_score="raise")


@BOTH
@pytest.mark.parametrize("name", ["y", "two words", "."])
def test_a_column_named_like_the_response_is_a_predictor(kind, y, name):
    table = pd.DataFrame({"y": X["hp"], "two words": CARS["vs"]})
    model = kind().fit(table, y.rename(name))
    assert_allclose(model.fit_.coef, kind().fit(table.to_numpy(), y).fit_.coef)
    assert list(table) == ["y", "two words"]


@BOTH
@settings(max_examples=15, deadline=None, derandomize=True)
@given(order=st.permutations(range(32)), seed=st.integers(0, 99))
def test_weights_are_repeats_and_pair_by_position(kind, y, order, seed):
    counts = np.random.default_rng(seed).integers(1, 4, 32)
    index = CARS.index[order]
    weighted = kind("~ wt").fit(X, y.set_axis(index), pd.Series(counts, index[::-1]))
    rows = np.repeat(np.arange(32), counts)
    repeated = kind("~ wt").fit(X.iloc[rows], y.iloc[rows])
    assert_allclose(weighted.fit_.coef, repeated.fit_.coef, rtol=1e-5)


def test_fractional_weights_need_no_warning():
    model = FormulaClassifier("~ wt")
    assert_allclose(model.fit(X, AM, 0.3).predict_proba(X), model.fit(X, AM).predict_proba(X), 1e-4)


@pytest.mark.parametrize("labels", [("b", "A"), ("a", "B"), (True, False), (-1, 7), (2.0, 1.0)])
@pytest.mark.parametrize(
    "wrap", [list, pd.Series, pd.Categorical, pl.Series, lambda y: pd.Series(y).convert_dtypes()]
)
def test_any_two_labels(labels, wrap):
    model = FormulaClassifier("~ wt").fit(X, wrap([labels[int(each)] for each in AM]))
    manual = glm("am ~ wt", "binomial", CARS).fitted_values
    assert model.classes_.tolist() == sorted(labels)
    assert_allclose(model.predict_proba(X)[:, sorted(labels).index(labels[1])], manual)
    assert model.predict(X).tolist() == [labels[p > 0.5] for p in manual]


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([np.nan, *AM.map({0: "a", 1: "m"})[1:]], ["a", "m"]),
        (AM.astype("boolean").mask(np.arange(32) == 0), [False, True]),
    ],
)
def test_a_missing_label_is_no_class(y, classes):
    model = FormulaClassifier("~ wt", na_action="omit").fit(X, y)
    assert repr(model.classes_.tolist()) == repr(classes)
    assert_allclose(model.fit_.coef, glm("am ~ wt", "binomial", CARS[1:]).coef)


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
@pytest.mark.parametrize("names", [[3, 10, 5], ["b", "C", "a"]])
def test_more_classes_are_multinomial(names):
    y, table = CARS["gear"].map(dict(zip([3, 4, 5], names, strict=True))), X[["wt"]].assign(one=1)
    model, peer = FormulaClassifier().fit(table, y), LogisticRegression(C=np.inf, tol=1e-12)
    assert_allclose(model.predict_proba(table), peer.fit(table, y).predict_proba(table), atol=1e-5)
    assert model.predict(table).tolist() == peer.predict(table).tolist()
    weighted = FormulaClassifier().fit(table, y, 1.0 * (y != model.classes_[0]))
    assert not weighted.predict_proba(table)[:, 0].any()
    assert_allclose(weighted.predict_proba(table).sum(axis=1), 1)


@BOTH
def test_missing_values(kind, y):
    gappy, y = X.assign(wt=X["wt"].mask(np.arange(32) == 1)), y.mask(np.arange(32) == 2)
    with pytest.raises(DataError, match=r'2 rows of 32.*na_action="omit"'):
        kind("~ wt").fit(gappy, y)
    model = kind("~ wt", na_action="omit").fit(gappy, y)
    whole = gappy["wt"].notna() & y.notna()
    clean = kind("~ wt").fit(gappy[whole], y[whole])
    assert_allclose(model.fit_.coef, clean.fit_.coef)
    assert np.flatnonzero(pd.isna(model.predict(gappy))).tolist() == [1]
    with pytest.warns(RlinregWarning, match="no prediction for 1 row of 32"):
        score = model.score(gappy, y.fillna(0))
    predicted = pd.Series(model.predict(gappy), y.index)
    if kind is FormulaClassifier:
        assert score == pytest.approx((predicted == y.fillna(0)).mean())
    else:
        misses = (y.fillna(0) - predicted.fillna(y.fillna(0).mean())) ** 2
        assert score == pytest.approx(1 - misses.mean() / y.fillna(0).var(ddof=0))
    expected = pytest.approx(clean.score(gappy[whole], y[whole]))
    assert model.score(gappy, y, sample_weight=whole) == expected
    with pytest.warns(RlinregWarning, match="y is missing in 1 row of 31"):
        assert model.score(gappy.drop(X.index[1]), y.drop(X.index[1])) == expected
    with pytest.raises(DataError, match="y is missing in 1 row"):
        clean.score(X, y)
    with pytest.raises(DataError, match="1 row of 32"):
        clean.predict(gappy)


@BOTH
def test_a_level_that_the_fit_lacks(kind, y):
    rare = CARS["carb"] > 4
    table = X.assign(g=np.where(rare, "rare", np.resize(["a", "b"], 32)))
    model = kind("~ wt + relevel(g, 'b')").fit(table[~rare], y[~rare])
    with pytest.warns(RlinregWarning, match="mean effect for 2 rows"):
        assert not pd.isna(model.predict(table)).any()
    with pytest.raises(DataError, match='new_levels="na"'):
        model.set_params(new_levels="error").predict(table)
    model.set_params(new_levels="na")
    with pytest.warns(RlinregWarning, match="2 rows"):
        assert_array_equal(pd.isna(model.predict(table)), rare)
        assert model.score(table, y) < model.score(table[~rare], y[~rare])


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
@pytest.mark.parametrize("kind", [FormulaRegressor, FormulaClassifier])
def test_a_useless_column_that_is_missing_in_the_hard_rows_wins_no_search(kind):
    rng = np.random.default_rng(0)
    x, is_hard = rng.normal(size=600), rng.random(600) < 0.3
    y = x + rng.normal(size=600) * np.where(is_hard, 2, 0.3)
    table = pd.DataFrame({"x": x, "useless": np.where(is_hard, np.nan, rng.normal(size=600))})
    search = GridSearchCV(kind(na_action="omit"), {"formula": ["~ x + useless", "~ x"]})
    search.fit(table, y if kind is FormulaRegressor else y > 0)
    assert search.best_params_ == {"formula": "~ x"}


@settings(max_examples=30, deadline=None, derandomize=True)
@given(seed=st.integers(0, 999), rows=st.sampled_from([3, 5, 40]), intercept=st.booleans())
def test_an_aliased_fit_predicts_as_linear_regression_does(seed, rows, intercept):
    rng = np.random.default_rng(seed)
    x, new, y = rng.normal(size=(rows, 7)), rng.normal(size=(9, 7)), rng.normal(size=rows)
    x[:, 0], x[:, 2], x[:, 4], x[:, 5] = 0, 5, x[:, 1], x[:, 1] - 3 * x[:, 3] + 2
    weights = rng.integers(1, 4, rows)
    ours = FormulaRegressor("~ ." if intercept else "~ 0 + .").fit(x, y, weights)
    theirs = LinearRegression(fit_intercept=intercept).fit(x, y, weights)
    assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-8)


def test_an_aliased_classifier_predicts_as_an_unpenalised_logistic_regression_does():
    train, new = X[["wt"]].assign(twin=X["wt"], zero=0.0), X[["wt"]].assign(twin=2.0, zero=1.0)
    theirs = LogisticRegression(C=1e12, tol=1e-12).fit(train, AM)
    ours = FormulaClassifier().fit(train, AM)
    assert_allclose(ours.decision_function(new), theirs.decision_function(new), atol=1e-4)


@BOTH
def test_a_masked_value_is_missing(kind, y):
    x = np.ma.array(X[["wt"]].to_numpy(), mask=np.arange(32) == 1)
    masked = np.ma.array(y.to_numpy(), mask=np.arange(32) == 0)
    clean = kind().fit(x.data[2:], y[2:])
    for table in (x, {"x0": x[:, 0]}):
        model = kind(na_action="omit").fit(table, masked)
        assert_allclose(model.fit_.coef, clean.fit_.coef)
        assert np.flatnonzero(pd.isna(model.predict(table))).tolist() == [1]
    with pytest.raises(DataError, match="1 row of 32"):
        kind().fit(x.data, masked)
    with pytest.raises(DataError, match="y is missing"):
        clean.score(x.data, masked)
    with pytest.raises(DataError, match="sample_weight"):
        kind().fit(x.data, y, masked + 1)


def test_log_probabilities_are_exact_far_out():
    model, far = FormulaClassifier("~ wt").fit(X, AM), {"wt": [999.0]}
    assert_allclose(model.predict_log_proba(far), [[0, model.fit_.coef @ [1, 999]]])


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_a_pipeline_passes_names_on(output):
    air = data("airquality").dropna(subset="Ozone")
    impute = make_column_transformer(
        (SimpleImputer(), ["Solar.R"]), remainder="passthrough", verbose_feature_names_out=False
    )
    model = make_pipeline(impute, FormulaRegressor("~ Solar.R + factor(Month)"))
    table = pl.from_pandas(air) if output == "polars" else air
    model = clone(model.set_output(transform=output)).fit(table, table["Ozone"])
    expected = lm("Ozone ~ Solar.R + factor(Month)", air.fillna(air.mean())).fitted_values
    assert_allclose(pickle.loads(pickle.dumps(model)).predict(table), expected)


def test_new_columns_are_found_by_name():
    model = FormulaRegressor("~ wt + hp").fit(X, MPG)
    assert_array_equal(model.predict(CARS[["qsec", "hp", "wt"]]), model.predict(X))
    with pytest.raises(DataError, match="no column 'hp'"):
        model.predict(X[["wt"]])


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"formula": "mpg ~ wt"}, (X, MPG), "Write '~ wt'"),
        ({"new_levels": "drop"}, (X, MPG), "new_levels"),
        ({}, (X, MPG[:5]), "32 rows, but y has 5"),
        ({}, (X, MPG, "hp"), "sample_weight"),
        ({}, (X, MPG, np.full(32, np.nan)), "sample_weight"),
        ({}, (dd.from_pandas(X, 2), MPG), "in memory"),
    ],
)
def test_a_refused_refit_leaves_no_fit(options, arguments, message):
    model = FormulaRegressor().fit(X, MPG).set_params(**options)
    with pytest.raises(RlinregError, match=message):
        model.fit(*arguments)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_columns_that_are_labelled_by_numbers_are_found_by_them():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=[2020, 2021])
    model = FormulaRegressor().fit(table, table[2020])
    assert_allclose(model.predict(table[[2021, 2020]]), table[2020])


@pytest.mark.filterwarnings("ignore:The prediction takes the mean effect")
def test_a_rare_level_does_not_decide_a_search():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=100), "g": ["rare", *"abc" * 33]})
    y = table["x"] + 5 * (table["g"] == "b") + random.normal(size=100)
    search = GridSearchCV(FormulaRegressor(), {"formula": ["~ x", "~ x + g"]}).fit(table, y)
    assert search.best_params_ == {"formula": "~ x + g"}
