"""`vcov=` and `cluster=` in `summary`, `tidy` and `confint`."""

import math
from dataclasses import dataclass

import dask.dataframe as dd
import numpy as np
import pytest
from contract import TABLE
from numpy.testing import assert_allclose
from scipy import stats

import rlinreg as r
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.model import Regression

INDEX = ["firm", "period"]
FITS = {
    "lm": lambda: r.lm("y ~ x + z", TABLE, weights="w"),
    "aliased": lambda: r.lm("y ~ x + I(2 * x) + z", TABLE),
    "poisson": lambda: r.glm("y ~ x + z", r.poisson, TABLE),
    "quasi": lambda: r.glm("y ~ x + z", r.quasipoisson, TABLE),
    "glm_nb": lambda: r.glm_nb("I(y^2) ~ x + z", TABLE),
    "rlm": lambda: r.rlm("y ~ x + z", TABLE),
    "ivreg": lambda: r.ivreg("y ~ x + z | instrument + w + z", TABLE),
    "plm": lambda: r.plm("y ~ x + z", TABLE, index=INDEX),
}
# Each way to ask, and the matrix that it stands for.
SPELLINGS = [
    ({"vcov": "HC1"}, lambda fit: r.vcovHC(fit, type="HC1")),
    ({"vcov": r.vcovHC, "type": "HC0"}, lambda fit: r.vcovHC(fit, type="HC0")),
    ({"cluster": "firm", "df": 11}, lambda fit: r.vcovCL(fit, "firm")),
    ({"vcov": "~ firm"}, lambda fit: r.vcovCL(fit, "firm")),
    ({"vcov": "HC0", "cluster": TABLE["g"]}, lambda fit: r.vcovCL(fit, "g", "HC0")),
]


@pytest.mark.parametrize("model", FITS)
def test_every_report_agrees_with_coeftest(model):
    fit = FITS[model]()
    before = str(r.summary(fit))
    for asked, matrix in SPELLINGS:
        wanted = r.coeftest(fit, matrix(fit), asked.get("df"))
        bounds = r.confint(wanted, level=0.9)
        result = fit.summary(**asked)
        assert_allclose(result.coefficients, wanted.iloc[:, : result.coefficients.shape[1]])
        assert_allclose(result.vcov, matrix(fit))
        assert_allclose(result.correlation, matrix(fit) / np.outer(*[wanted["Std. Error"]] * 2))
        assert "vcovCL(" in str(result) or "vcovHC(" in str(result)
        assert_allclose(r.coeftest(fit, **asked), wanted)
        assert_allclose(r.confint(fit, level=0.9, **asked).dropna(), bounds)
        assert_allclose(r.coefci(fit, level=0.9, **asked).dropna(), bounds)
        table = r.tidy(fit, True, 0.9, **asked).dropna().set_index("term")
        assert_allclose(table, r.tidy(wanted, True, 0.9)[table.columns])
    assert str(r.summary(fit, vcov=None, cluster=None)) == before


def test_clustered_odds_ratios_are_those_of_a_plain_sandwich(mtcars):
    fit = r.glm("am ~ wt", r.binomial, mtcars, control={"epsilon": 1e-14})
    x, p, beta = r.model_matrix(fit), r.fitted(fit), fit.coef.to_numpy()
    bread = np.linalg.inv(x.T @ x.mul(p * (1 - p), axis=0))
    sums = x.mul(mtcars["am"] - p, axis=0).groupby(mtcars["carb"]).sum().to_numpy()
    margins = stats.norm.ppf(0.975) * np.sqrt(np.diag(bread @ sums.T @ sums @ bread) * 6 / 5)
    tests = r.coeftest(fit, cluster="carb")
    for table in (
        r.tidy(fit, conf_int=True, exponentiate=True, cluster="carb"),
        r.tidy(tests, conf_int=True, exponentiate=True),
    ):
        found = table[["estimate", "conf.low", "conf.high"]].T
        assert_allclose(found, np.exp([beta, beta - margins, beta + margins]), rtol=1e-5)
    assert_allclose(tests["Estimate"], beta)
    assert_allclose(r.summary(fit, cluster="carb").cov_scaled, r.vcovCL(fit, "carb"))


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ 0 + x + z", "y ~ x + I(2 * x) + z"])
def test_the_f_of_least_squares_is_walds(formula):
    fit, names = r.lm(formula, TABLE), ["x", "z"]
    slopes = fit.coef[names]
    wald = slopes @ np.linalg.solve(r.vcovCL(fit, "firm").loc[names, names], slopes)
    result = r.summary(fit, cluster="firm", df=11)
    assert_allclose(result.fstatistic, [wald / 2, 2, 11])
    assert f"F-statistic: {wald / 2:.4g} on 2 and 11 DF" in " ".join(str(result).split())
    assert "p-value: NA" not in str(r.summary(fit, cluster="firm", df=math.inf))
    for each in (fit, r.aov(formula, TABLE)):
        assert f"{wald / 2:.3f}" in str(r.stargazer(each, se="~ firm", keep_stat="f"))


def test_thetas_error_is_said_to_be_the_ordinary_one():
    printed = str(r.summary(FITS["glm_nb"](), vcov="HC0"))
    assert "not used for theta's standard error" in " ".join(printed.split())


def test_tidy_gives_wald_intervals(mtcars):
    fit = r.glm("am ~ wt", r.binomial, mtcars)
    table = r.tidy(fit, conf_int=True, conf_method="Wald")
    assert_allclose(table[["conf.low", "conf.high"]], r.confint_default(fit))
    assert table.iloc[:, :5].equals(r.tidy(fit))


def test_a_new_model_needs_only_its_scores_and_its_bread():
    @dataclass(frozen=True, eq=False, repr=False)
    class Borrowed(Regression):
        source: Regression

    def borrow(*functions):
        for function in functions:
            register(function, Borrowed)(lambda fit, *rest, f=function: f(fit.source, *rest))

    source = r.lm("y ~ x", TABLE)
    fit = Borrowed.of(source, source.tally, source)
    borrow(hooks.estimates, hooks.covariance_root, hooks.contrast_df, r.nobs, r.df_residual)
    with pytest.raises(r.RlinregError, match="need a sandwich"):
        r.summary(fit, cluster="firm")
    borrow(hooks.estfun, hooks.bread_root)
    wanted = r.coeftest(source, "HC0", cluster="firm")
    assert_allclose(r.summary(fit, cluster="firm").coefficients, wanted)
    assert_allclose(r.tidy(fit, True, cluster="firm").iloc[:, 5:], r.confint(wanted))
    register(r.tidy, Borrowed)(lambda x: r.tidy(x.source))
    with pytest.raises(r.RlinregError, match="to coeftest"):
        r.tidy(fit, cluster="firm")


def test_on_dask():
    fit = r.lm("y ~ x", dd.from_pandas(TABLE, npartitions=3))
    wanted = r.coeftest(r.lm("y ~ x", TABLE), r.vcovCL, cluster="firm")
    assert_allclose(r.summary(fit, cluster="firm").coefficients, wanted)


def test_random_effects_keep_their_z_tests_as_in_r():
    fit = r.plm("y ~ x + z", TABLE, index=INDEX, model="random")
    wanted = r.coeftest(fit, r.vcovHC, math.inf)
    assert_allclose(r.summary(fit, r.vcovHC).coefficients, wanted)


def test_the_printout_names_the_covariance_and_what_ignores_it():
    fit = FITS["ivreg"]()
    printed = " ".join(str(r.summary(fit, cluster="firm", diagnostics=True)).split())
    assert "is vcovCL(cluster='firm'), with 12 clusters. It is not used for Sargan" in printed
    printed = " ".join(str(r.summary(fit, r.vcovHC(fit), diagnostics=True)).split())
    assert "is the given matrix. It is not used for the diagnostic tests" in printed
    assert "covariance" not in str(r.summary(fit, diagnostics=True))
    by_text, by_function = (r.summary(fit, v, diagnostics=True) for v in ("HC3", r.vcovHC))
    assert_allclose(by_text.diagnostics, by_function.diagnostics)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: r.summary(fit, vcov="firm"), 'clusters such as "~ firm"'),
        (lambda fit: r.summary(fit, vcov="HC9"), "type must be one of"),
        (lambda fit: r.summary(fit, clusters="firm"), "Did you mean 'cluster'"),
        (lambda fit: r.tidy(fit, vcov="HC1", type="HC2"), "already gives the type"),
        (lambda fit: r.tidy(fit, vcov="HC1", lag=2), "unexpected keyword argument 'lag'"),
        (lambda fit: r.tidy(fit, conf_method="boot"), "conf_method must be"),
        (lambda fit: r.confint(fit, vcov=r.vcov(fit), cluster="g"), "no argument 'cluster'"),
        (lambda _: r.summary(r.aov("y ~ g", TABLE), vcov="HC1"), "to coeftest"),
        (lambda _: r.tidy(r.aov("y ~ g", TABLE), vcov="HC1"), "to coeftest"),
        (lambda _: r.confint(r.gls("y ~ x", TABLE), vcov="HC1"), "need a sandwich"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(r.RlinregError, match=message):
        call(FITS["lm"]())
