"""Columns and rows that R text picks, and what prediction and update then make of them."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from rlinreg import DataError, FormulaError, augment, coef, fitted, lm, nobs, predict, update

D = pd.DataFrame(
    {
        "y": [3.1, 4.0, 5.2, 4.4, 7.9, 8.1, 9.7, 9.2, 12.5, 11.8, 14.9, 15.3],
        "x": np.arange(1.0, 13),
        "z": [2, 7, 1, 8, 2, 8, 1, 8, 4, 5, 9, 3],
        "g": list("abc") * 4,
    }
)
LINE = [1.46666666667, 1.13461538462]
seeded = settings(derandomize=True, max_examples=10, deadline=None, database=None)


class OtherFit:
    secret = "held by the other fit"

    def __init__(self, fit):
        self.parts = {"residuals": fit.residuals, "fitted": fit.fitted_values, "x": self.secret}

    def _r_call(self, name, kind):
        return self.parts[name]


@pytest.mark.parametrize(
    "term", ["d[[name]]", "d[[i]]", "d[, i]", 'd[, "x"]', "d[, name]", "d[, i + 0]", "get(name)"]
)
def test_a_picked_column_is_fitted_predicted_and_kept(term):
    fit = lm(f"y ~ {term}", D, env={"d": D, "name": "x", "i": 2})
    assert list(coef(fit).index) == ["(Intercept)", term]
    assert_allclose(coef(fit), LINE)
    assert_allclose(predict(fit, {"x": [0, 1]}), np.cumsum(LINE))
    assert_allclose(coef(update(pickle.loads(pickle.dumps(fit)))), LINE)
    moved_on = update(fit, ". ~ . + z", env={"d": D, "name": "g", "i": 4})
    assert_allclose(coef(moved_on), coef(lm("y ~ x + z", D)))


def test_a_picked_column_is_a_column_like_any_other():
    env = {"name": "y", "by": "g"}
    assert_allclose(coef(lm("get(name) ~ .", D, env=env)), coef(lm("y ~ .", D)))
    partitioned = lm("y ~ get(by)", dd.from_pandas(D, npartitions=2), env=env)
    assert_allclose(coef(partitioned), coef(lm("y ~ g", D)))
    with pytest.raises(FormulaError, match="already stands for g"):
        update(lm("y ~ get(by)", D, env=env), ". ~ . + get(by)", env={"by": "x"})


@pytest.mark.parametrize("column", ["D[keep, ]${}", 'D[keep, "{}"]', "D[-(1:3), ]${}"])
def test_rows_of_a_column(column):
    formula = f"{column.format('y')} ~ {column.format('x')}"
    fit = lm(formula, env={"D": D, "keep": D.x > 3})
    assert_allclose(coef(fit), coef(lm("y ~ x", D[3:])))
    assert coef(fit).index[1] == column.format("x")


@pytest.mark.parametrize(
    "formula", ["y[-1] ~ y[-12]", "tail(y, -1) ~ head(y, -1)", "tail(y, 11) ~ head(y, 11)"]
)
def test_shortened_variables(formula):
    fit = lm(formula, D)
    assert_allclose(coef(fit), [1.561085849512, 0.945242903693])
    with pytest.raises(DataError, match="says nothing of a new row"):
        predict(fit, {"y": D.y.to_numpy()})
    with pytest.raises(DataError, match="lengths differ"):
        update(fit, ". ~ . + x")
    with pytest.raises(FormulaError, match="Use a mask"):
        update(fit, subset=D.index[:8])
    assert_allclose(augment(fit, data=D)["y"], D.y[1:])
    assert fit.residuals.index.equals(D.index[1:])


def test_one_element_is_kept_for_prediction():
    fit = lm("y ~ I(x - x[1]) + I(z/tail(z, 1))", D)
    assert_allclose(predict(fit, D[4:7]), fitted(fit)[4:7])


@pytest.mark.parametrize(
    "term", ["I(1:12)", "x + I((1:12)^2)", "I(x * 1:12)", "seq(length(x))", "cbind(z, 1:12)"]
)
def test_a_typed_trend_predicts_no_new_rows(term):
    with pytest.raises(DataError, match="for the fitted rows only"):
        predict(lm(f"y ~ {term}", D), D[::-1])


@pytest.mark.parametrize(
    "kind", [np.array, list, tuple, pd.Index, pd.Series, lambda _: range(1, 6)]
)
@pytest.mark.parametrize(
    ("formula", "subset"),
    [("y ~ x", "rows"), ("y ~ x", "-rows"), ("y ~ x", "-c(rows, 1)"), ("y[rows] ~ x[rows]", None)],
)
def test_python_positions_in_quotes_are_refused(kind, formula, subset):
    with pytest.raises(FormulaError, match=r"count from 0, pass subset=rows.*count from 1"):
        lm(formula, D, subset=subset, env={"rows": kind([1, 3, 4, 8, 11])})


def test_masks_labels_and_numbers_in_quotes_have_one_reading():
    env = {"mask": D.x.to_numpy() > 4, "w": np.arange(12), "n": 8, "labels": list("abcdefgh")}
    for subset in ("mask", "which(w > 3)", "1:n", "labels"):
        assert nobs(lm("y ~ x", D.set_axis(list("abcdefghijkl")), subset=subset, env=env)) == 8


@seeded
@given(st.permutations(range(12)).filter(lambda order: order != list(range(12))))
def test_a_shuffled_series_is_refused_as_a_term_and_aligned_elsewhere(order):
    env = {"s": D.z.iloc[order], "mask": (D.z > 1).iloc[order]}
    for formula in ("s ~ x", "y ~ log(s)", "y ~ mask"):
        with pytest.raises(DataError, match=r"to_numpy\(\).*reindex"):
            lm(formula, D, env=env)
    want = coef(lm("y ~ x", D, weights="z", offset="z", subset="z > 1"))
    assert_allclose(coef(lm("y ~ x + offset(s)", D, weights="s", subset="mask", env=env)), want)
    s, mask = env.values()
    assert_allclose(coef(lm("y ~ x", D, weights=s, offset=s, subset=mask)), want)
    assert_allclose(coef(lm("y[mask] ~ x[mask]", D, env=env)), coef(lm("y ~ x", D[D.z > 1])))


@pytest.mark.parametrize("term", ["X", "scale(X)", "X[, 1]", "log(X)"])
def test_a_table_as_a_term_is_matched_by_its_labels(term):
    fit = lm(f"y ~ {term}", env={"y": D.y, "X": D[["x", "z"]]})
    assert_allclose(predict(fit, {"X": D[["z", "y", "x"]]}), fitted(fit))
    with pytest.raises((DataError, FormulaError), match="'x'"):
        predict(fit, {"X": D[["y", "z"]]})


@seeded
@given(st.permutations("abc"))
def test_a_contrast_matrix_is_matched_by_its_labels(order):
    coding = pd.DataFrame({"u": [2, -1, -1], "v": [0, 1, -1]}, index=list("abc"))
    want = coef(lm("y ~ g", D, contrasts={"g": coding.to_numpy()}))
    assert_allclose(coef(lm("y ~ g", D, contrasts={"g": coding.loc[order]})), want)
    fit = lm("y ~ C(g, M)", D, env={"M": coding.loc[order]})
    assert_allclose(coef(fit), want)
    assert_allclose(predict(fit, D), fitted(fit))
    with pytest.raises(FormulaError, match="Label its rows with the levels"):
        lm("y ~ g", D, contrasts={"g": coding.set_axis(list("abd"))})


@pytest.mark.parametrize("formula", ["y ~ x | z", "y ~ x + (1 | g)", "y ~ x || z"])
def test_a_bar_between_terms_is_refused(formula):
    with pytest.raises(FormulaError, match="random effect of a mixed model"):
        lm(formula, D)
    assert lm("y ~ I(x > 9 | z > 7)", D).rank == 2


def test_the_residuals_and_fitted_values_of_another_fit():
    first = lm("y ~ z", D)
    fit = lm("resid(other) ~ I(fitted(other)^2)", env={"other": OtherFit(first)})
    plain = lm("r ~ I(f^2)", {"r": first.residuals, "f": first.fitted_values})
    assert_allclose(coef(fit), coef(plain))
    stored = pickle.dumps(fit)
    assert OtherFit.secret.encode() not in stored
    assert_allclose(coef(update(pickle.loads(stored))), coef(plain))
    with pytest.raises(DataError, match="no value for a new row"):
        predict(fit, D)
    with pytest.raises(FormulaError, match="no fit named 'D'"):
        lm("residuals(D) ~ x", D)


@pytest.mark.parametrize("slope", ["coef(m)[2]", "coefficients(m)[2]", "m$coef[2]"])
@pytest.mark.parametrize("rows", [2, len(D)])
def test_a_coefficient_of_another_fit_is_a_constant(slope, rows):
    first = lm("y ~ x", D[:rows])
    fit = lm(f"y ~ offset({slope} * x)", D[:rows], env={"m": first})
    assert_allclose(coef(fit), coef(first).iloc[0])
    assert_allclose(predict(fit, D), predict(first, D))


def test_prediction_weights_summarise_the_new_rows():
    fit, new = lm("y ~ I(z/mean(z))", D), D[:5]
    got = predict(fit, new, interval="prediction", weights="z/mean(z)")
    assert_allclose(got, predict(fit, new, interval="prediction", weights=new.z / new.z.mean()))
    with pytest.raises(DataError, match="Compute them as a column"):
        predict(fit, dd.from_pandas(new, npartitions=2), interval="prediction", weights="z/mean(z)")


@pytest.mark.parametrize(
    ("call", "want"),
    [
        ("qlogis(p)", -2.197225),
        ("logit(p)", -2.197225),
        ("logit(100 * p, percents = TRUE)", -2.197225),
        ("car::logit(p, adjust = 0.1)", -1.516347),
        ("logit(p - 0.1, adjust = 0.025)", -3.663562),
    ],
)
def test_log_odds(call, want):
    assert_allclose(coef(lm(f"{call} ~ 1", {"p": [0.1, 0.1]})), want, rtol=1e-6)


@pytest.mark.parametrize(("p", "advice"), [(0, "adjust = 0.025"), (50, "percents = TRUE")])
def test_logit_does_not_guess(p, advice):
    with pytest.raises(FormulaError, match=advice):
        lm("logit(p) ~ 1", {"p": [0.1, p]})


@pytest.mark.parametrize(("name", "near"), [("sqr", True), ("lag", False), ("sort", False)])
def test_only_a_near_function_is_suggested(name, near):
    with pytest.raises(FormulaError) as caught:
        lm(f"y ~ {name}(x)", D)
    assert ("Did you mean" in str(caught.value)) == near


@pytest.mark.parametrize("worst", [8, np.int64(8)])
@pytest.mark.parametrize(
    ("formula", "subset"),
    [
        ("y ~ x", "-worst"),
        ("y ~ x", "1:12 != worst"),
        ("y ~ x", "!((1:12) %in% c(worst))"),
        ("y[-worst] ~ x[-worst]", None),
    ],
)
def test_one_python_position_in_quotes_is_refused(worst, formula, subset):
    with pytest.raises(FormulaError, match=r"write \(worst \+ 1\)"):
        lm(formula, D, subset=subset, env={"worst": worst})
    formula, subset = (text and text.replace("worst", "(worst + 1)") for text in (formula, subset))
    fit = lm(formula, D, subset=subset, env={"worst": worst})
    assert_allclose(coef(fit), coef(lm("y ~ x", D.drop(8))))


def test_row_numbers_are_not_matched_with_python_positions():
    with pytest.raises(FormulaError, match="out holds positions"):
        lm("y ~ x", D, subset="!(1:12 %in% out)", env={"out": np.array([2, 5])})


def test_the_count_of_rows_is_the_last_position():
    assert_allclose(coef(lm("y[-1] ~ y[-n]", D, env={"n": 12})), coef(lm("y[-1] ~ y[-12]", D)))
