"""The checks of a model where R is no guide: large and partitioned data, weights, and refusals."""

import pickle

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from r_answers import dataset
from scipy.special import ndtr

import rlinreg as r
from rlinreg.inference.delta import _FUNCTIONS

MIXED, MTCARS = dataset("mixed"), r.data("mtcars")
FIT = r.lm("mpg ~ wt + hp", MTCARS)
FORMULA = "y ~ x * g + z"


@pytest.fixture(scope="module")
def tall():
    """Past the size at which the design is built whole, with a column constant within a level."""
    random, rows = np.random.default_rng(0), 40_000
    table = pd.DataFrame({"x": random.normal(size=rows), "z": random.uniform(1, 2, rows)})
    table["g"] = pd.Categorical(random.choice(list("abcdefghijkl"), rows))
    table.loc[table.g == "c", "x"] = 0.0
    table["w"] = random.integers(0, 3, rows)
    table["y"] = 1e4 + table.x + table.z**2 + random.standard_t(3, rows)
    return table


def with_residuals(fit, table):
    return table.assign(e=r.resid(fit), f=r.fitted(fit) - r.fitted(fit).mean())


def test_on_tall_data_each_test_is_its_auxiliary_regression(tall):
    fit = r.lm(FORMULA, tall)
    table = with_residuals(fit, tall).assign(lag=lambda t: t.e.shift(fill_value=0))
    godfrey = r.summary(r.lm("e ~ x * g + z + lag", table)).r_squared * len(table)
    assert r.bgtest(fit).statistic == pytest.approx(godfrey)
    reset = r.anova(fit, r.lm(f"{FORMULA} + I(f^2) + I(f^3)", table))["F"][2]
    assert r.resettest(fit).statistic == pytest.approx(reset)
    score = r.anova(r.lm("I(e^2 / mean(e^2)) ~ f", table))["Sum Sq"]["f"] / 2
    assert r.ncvTest(fit).ChiSquare == pytest.approx(score)
    points = r.avPlots(fit, "z")["z"]
    assert_allclose(points.z, r.resid(r.lm("z ~ x * g", tall)), atol=1e-9)
    assert_allclose(points.y, r.resid(r.lm("y ~ x * g", tall)), atol=1e-7)


def test_the_normal_approximation_is_the_same_across_blocks_of_rows(tall):
    fit = r.lm(FORMULA, tall)
    basis = np.linalg.qr(r.model_matrix(fit).loc[:, fit.coef.notna()]).Q
    steps = np.diff(basis, axis=0)
    bends, rows, df = np.diff(steps, axis=0, prepend=0, append=0), len(tall), fit.df_residual
    trace = 2 * (rows - 1) - np.sum(steps**2)
    squares = 2 * (3 * rows - 4) - 2 * np.sum(bends**2) + np.sum((steps.T @ steps) ** 2)
    spread = np.sqrt(2 * (squares - trace**2 / df) / (df * (df + 2)))
    test = r.dwtest(fit)
    assert test.p_value == pytest.approx(ndtr((test.statistic - trace / df) / spread), rel=1e-9)


def test_a_dask_fit_gives_the_same_answers(tall):
    whole, parts = (r.lm(FORMULA, t, weights="w") for t in (tall, dd.from_pandas(tall, 3)))
    for ask in (
        lambda fit: r.resettest(fit, type="regressor").statistic,
        lambda fit: r.ncvTest(fit).ChiSquare,
        lambda fit: r.outlierTest(fit, n_max=4).bonf_p,
        lambda fit: r.waldtest(fit, "z", vcov=r.vcovHC),
        lambda fit: r.lrtest(fit),
        lambda fit: r.summary(r.influence_measures(fit)),
    ):
        assert_allclose(ask(parts), ask(whole), rtol=1e-6, atol=1e-9)
    assert_allclose(r.resid(parts, "partial").compute(), r.resid(whole, "partial"), atol=1e-7)
    lazy = r.model_matrix("~ scale(x) + g", dd.from_pandas(tall, 3))
    assert_allclose(lazy.compute(), r.model_matrix("~ scale(x) + g", tall), atol=1e-12)
    for function in (r.dwtest, r.bgtest):
        with pytest.raises(r.DataError, match="reads the rows in order"):
            function(parts)


@pytest.mark.parametrize("rows", [40, 120])
@pytest.mark.parametrize("test", [r.dwtest, r.bgtest])
def test_a_weighted_fit_is_tested_as_the_regression_that_it_solves(test, rows):
    table = MIXED.head(rows)
    weighted = r.lm("y ~ x", table, weights="w")
    scaled = r.lm("I(sqrt(w) * y) ~ 0 + sqrt(w) + I(sqrt(w) * x)", table, subset="w > 0")
    assert test(weighted, order_by="~ z").p_value == pytest.approx(
        test(scaled, order_by="z").p_value
    )


def test_reset_keeps_weights_and_offsets_and_counts_only_new_columns():
    fit = r.lm("y ~ x + offset(z)", MIXED, weights="w")
    larger = r.lm("y ~ x + I(x^2) + I(x^3) + offset(z)", MIXED, weights="w")
    assert r.resettest(fit, type="regressor").p_value == pytest.approx(
        r.anova(fit, larger).iloc[1, -1]
    )
    assert r.resettest("mpg ~ wt + am", type="regressor", data=MTCARS).parameter["df1"] == 2


def test_the_exact_p_value_has_digits_far_into_the_tail():
    wave = {"x": np.arange(60.0), "y": np.sin(np.arange(60) / 5)}
    assert 0 < r.dwtest("y ~ x", data=wave).p_value < 1e-30


def test_a_dropped_variable_keeps_its_missing_rows_out():
    fit = r.lm("y ~ x + gap", MIXED)
    smaller = r.lm("y ~ x", MIXED.dropna())
    assert_allclose(r.lrtest(fit, "gap"), r.lrtest(fit, smaller))
    assert_allclose(r.waldtest(fit, "gap"), r.waldtest(fit, smaller))


def test_models_of_two_kinds_can_be_nested():
    breaks = r.data("warpbreaks")
    fits = r.glm("breaks ~ wool", r.poisson, breaks), r.glm_nb("breaks ~ wool", breaks)
    assert r.lrtest(*fits)["Chisq"][2] == pytest.approx(2 * (r.logLik(fits[1]) - r.logLik(fits[0])))


@given(st.sampled_from(sorted(_FUNCTIONS)), st.floats(0.1, 0.9))
def test_the_delta_method_has_each_functions_derivative(name, x):
    def at(value):
        return r.deltaMethod({"a": value}, f"{name}(a)^2 / (1 + 2^a)", [[1]]).iloc[0]

    slope = (at(x + 1e-6).Estimate - at(x - 1e-6).Estimate) / 2e-6
    assert pytest.approx(abs(slope), rel=1e-6, abs=1e-7) == at(x).SE


def test_the_delta_method_reads_rs_names():
    fit = r.lm("mpg ~ wt + I(wt^2)", MTCARS)
    named = r.deltaMethod(
        fit, "-b1 / (k * b2)", parameterNames=["b0", "b1", "b2"], constants={"k": 2}
    )
    for text in ("-wt / (2 * `I(wt^2)`)", "-wt / (2 * I(wt^2))"):
        assert_allclose(r.deltaMethod(fit, text), named)


def test_a_formula_can_use_the_residuals_and_fitted_values_of_a_fit():
    for fit in (r.lm("y ~ x + gap", MIXED), r.glm("k ~ x + gap", r.poisson, MIXED)):
        table = MIXED.assign(e=r.resid(fit), f=r.fitted(fit))
        inside = r.lm("resid(fit) ~ fitted(fit) + I(fitted(fit)^2)")
        assert_allclose(inside.coef, r.lm("e ~ f + I(f^2)", table).coef)
        lagged = r.lm("tail(residuals(fit), -1) ~ head(residuals(fit), -1)")
        assert_allclose(lagged.coef, r.lm("e[-1] ~ e[-108]", table.dropna()).coef)


def test_a_fit_has_rs_fields():
    fit = r.lm("y ~ a + b + l + gap", MIXED, "a != 'hi'", "k", "exclude", x=True, y=True)
    assert fit.xlevels == {"a": ["lo", "mid"], "b": ["control", "Drug A", "drug b", "Placebo"]}
    used = MIXED[MIXED.a != "hi"]
    assert_allclose(r.weights(fit), used.k.where(used.gap.notna()))
    expected = used.dropna()[["y", "a", "b", "l", "gap", "k"]].rename(columns={"k": "(weights)"})
    expected["a"] = expected.a.cat.remove_unused_categories()
    pd.testing.assert_frame_equal(fit.model, expected, check_dtype=False, check_categorical=False)
    assert fit.model.a.cat.categories.tolist() == ["lo", "mid"]
    assert_allclose(np.linalg.lstsq(fit.x, fit.y)[0], r.update(fit, weights=None).coef)
    assert r.weights(FIT) is None
    assert pickle.loads(pickle.dumps(fit)).model.equals(fit.model)
    assert r.model_frame("b ~ log(z)", MIXED).columns.tolist() == ["b", "log(z)"]


@pytest.mark.parametrize("scheme", ["treatment", "sum", "helmert", "poly", "SAS"])
def test_a_contrast_matrix_codes_a_factor_as_its_name_does(scheme):
    named = r.lm("y ~ a", MIXED, contrasts={"a": f"contr.{scheme}"}).coef
    for levels in (3, ["lo", "mid", "hi"]):
        matrix = getattr(r, f"contr_{scheme}")(levels)
        assert_allclose(r.lm("y ~ a", MIXED, contrasts={"a": matrix}).coef, named)


def test_other_spellings_give_the_same_answer():
    pd.testing.assert_series_equal(r.vif(MTCARS[["wt", "hp"]]), r.vif(FIT))
    assert_allclose(r.vif(r.model_matrix(FIT)), r.vif(FIT))
    assert_allclose(
        r.boxcox("mpg ~ wt + hp", data=MTCARS, plotit=False), r.boxcox(FIT, plotit=False)
    )
    wider = MTCARS.assign(new=MTCARS.qsec)
    assert r.bptest(FIT, "~ new", data=wider).statistic == r.bptest(FIT, "~ qsec").statistic
    assert_allclose(r.rstandard(FIT, infl=r.influence(FIT)), r.rstandard(FIT))
    with_tilde, plain = (r.predict(FIT, MTCARS, interval="p", weights=w) for w in ("~ wt", "wt"))
    assert_allclose(with_tilde, plain)


@pytest.mark.parametrize(
    "given",
    [{"a": 1, "b": 2}, {"coef": [1, 2]}, {"reg": r.lm("y ~ x", {"x": [0, 1], "y": [1, 3]})}],
)
def test_a_line_can_be_given_in_rs_ways(given):
    for line in (r.abline(**given), r.abline(*given.values())):
        assert (line.get_xy1()[1], line.get_slope()) == pytest.approx((1, 2))


def test_level_and_upright_lines():
    level, _, upright = r.abline(h=[1, 2], v=3, col="red")
    assert (level.get_ydata()[0], upright.get_xdata()[0], upright.get_color()) == (1, 3, "red")


def test_a_q_q_plot_has_its_points_and_the_line_through_the_quartiles():
    points, line = r.qqnorm(MTCARS.mpg, main="$x", pch=19), r.qqline(MTCARS.mpg)
    assert_allclose(line.axes.collections[0].get_offsets(), np.transpose(points))
    assert line.axes.get_title() == "$x"
    assert line.get_slope() == pytest.approx(
        np.diff(MTCARS.mpg.quantile([0.25, 0.75]))[0] / 1.3489795
    )


def test_term_plots_show_the_partial_residuals_against_the_variable():
    fit = r.lm("mpg ~ log(hp) + wt", MTCARS)
    partial = r.resid(fit, "partial")["log(hp)"]
    raw, transformed = r.termplot(fit, terms=1, partial_resid=True), r.crPlot(fit, "log(hp)")
    assert_allclose(raw.collections[0].get_offsets(), np.c_[MTCARS.hp, partial])
    assert_allclose(transformed.collections[0].get_offsets(), np.c_[np.log(MTCARS.hp), partial])
    of_matrix = r.termplot(r.linreg(MTCARS.mpg, r.model_matrix(fit)), plot=False)
    assert_allclose(of_matrix["wt"], r.termplot(fit, plot=False)["wt"])


def test_diagnostic_plots_take_rs_captions():
    figure = r.plot(FIT, [1, 3], caption=["one", "two", "three"], sub_caption="all", las=1)
    assert [ax.get_title() for ax in figure.axes] == ["one", "three"]
    assert figure.get_suptitle() == "all"
    assert r.plot(FIT, 1, ax=plt.figure().gca(), caption=None).get_title() == ""


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (
            lambda: r.linearHypothesis(FIT, "wt", vcov=r.vcovHC, type="HC1"),
            r'white_adjust="hc1", or vcov=vcovHC\(fit, type="HC1"\)',
        ),
        (lambda: r.linearHypothesis(FIT, "wt", vcov=r.vcovCL, cluster="cyl"), "Pass the matrix"),
        (lambda: r.linearHypothesis(FIT, "wt", vcov=r.vcovHC, white_adjust=True), "only one"),
        (lambda: r.coeftest(FIT, lambda fit: r.vcov(fit), lag=2), "keyword argument 'lag'"),
        (lambda: r.waldtest(FIT, r.lm("mpg ~ qsec", MTCARS)), "not nested by name"),
        (lambda: r.waldtest(FIT, "wt", "hp", vcov=r.vcov(FIT)), "One matrix"),
        (lambda: r.lrtest(FIT, r.lm("log(mpg) ~ wt", MTCARS)), "different responses"),
        (lambda: r.bptest(FIT, data=MTCARS.assign(wt=MTCARS.qsec)), "not what the model was"),
        (lambda: r.rstandard(FIT, infl=r.influence(r.lm("mpg ~ wt", MTCARS))), "this same fit"),
        (lambda: r.dwtest("y ~ 1", data={"y": np.sin(range(2001))}, exact=True), "2,000 rows"),
        (lambda: r.termplot(FIT, terms=0), "from 1 to 2"),
        (lambda: r.crPlots(r.lm("mpg ~ wt * hp", MTCARS)), "interactions"),
        (lambda: r.deltaMethod(FIT, "log(wt)"), "no finite value"),
        (lambda: r.deltaMethod(FIT, "max(wt, hp)"), "cannot be differentiated"),
        (lambda: r.shapiro_test(FIT), r"Pass resid\(fit\)"),
        (lambda: r.shapiro_test(np.arange(5001)), "3 to 5,000"),
        (lambda: r.qqnorm([1, 2], colour="red"), "Did you mean 'col'"),
        (lambda: r.abline(1), "an intercept and a slope"),
    ],
)
def test_a_refusal_names_the_cause(ask, message):
    with pytest.raises(r.RlinregError, match=message):
        ask()


def test_the_delta_method_needs_only_the_variances_that_it_uses(fit):
    covariance = r.vcov(fit)
    covariance.loc["hp", "hp"] = -1
    with pytest.warns(r.RlinregWarning, match="negative"):
        found = r.deltaMethod(fit, "2 * wt", vcov=covariance)
    assert found["SE"].item() == pytest.approx(2 * covariance.loc["wt", "wt"] ** 0.5)


def test_the_delta_method_refuses_a_constant_whose_name_is_no_text(fit):
    with pytest.raises(r.RlinregError):
        r.deltaMethod(fit, "k * wt", constants={1: 2})
