import pickle
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rlinreg as r
from rlinreg.models.glm import profile

CARS, WARP, INFERT = r.data("mtcars"), r.data("warpbreaks"), r.data("infert")
LINKS = sm.families.links


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.DomainWarning")
@pytest.mark.parametrize(
    ("response", "ours", "theirs"),
    [
        ("vs", r.binomial, sm.families.Binomial()),
        ("vs", r.binomial("probit"), sm.families.Binomial(LINKS.Probit())),
        ("vs", r.binomial("cloglog"), sm.families.Binomial(LINKS.CLogLog())),
        ("carb", r.poisson, sm.families.Poisson()),
        ("mpg", r.Gamma, sm.families.Gamma()),
        ("mpg", r.inverse_gaussian("log"), sm.families.InverseGaussian(LINKS.Log())),
        ("mpg", r.gaussian("log"), sm.families.Gaussian(LINKS.Log())),
    ],
)
def test_statsmodels_agrees(response, ours, theirs):
    fit = r.glm(f"{response} ~ wt + drat", ours, CARS, epsilon=1e-14, maxit=100)
    other = sm.GLM(CARS[response], r.model_matrix(fit), theirs).fit(tol=1e-13)
    assert_allclose(r.summary(fit).coefficients.iloc[:, :2], np.c_[other.params, other.bse], 1e-4)
    assert_allclose([fit.deviance, fit.null_deviance], [other.deviance, other.null_deviance])


@given(st.integers(0, 10**6))
@settings(max_examples=10, derandomize=True, deadline=None)
def test_every_form_of_a_binomial_response_gives_one_fit(seed):
    rng = np.random.default_rng(seed)
    counts = pd.DataFrame(rng.integers(1, 5, (6, 2)), columns=["s", "f"]).assign(x=range(6))
    long = counts.melt("x").pipe(lambda t: t.loc[t.index.repeat(t.value)]).reset_index(drop=True)
    long["y"] = long.variable == "s"
    long["kind"] = pd.Categorical(long.y.map({True: "a", False: "b"}), ["unused", "b", "a"])
    fits = [r.glm(f"{y} ~ x", "binomial", long) for y in ("y", "I(1 * y)", "variable", "kind")]
    fits.append(r.glm("cbind(s, f) ~ x", r.binomial, counts))
    fits.append(r.glm("s/(s + f) ~ x", r.binomial, counts, weights="s + f"))
    fits.append(r.glm("variable ~ x", r.binomial, pl.from_pandas(long)))
    for fit in fits[1:]:
        assert_allclose(fit.coef, fits[0].coef, atol=1e-6)


def test_dask_answers_as_memory_does_when_a_partition_has_one_outcome():
    table = INFERT.assign(case=INFERT.case.map({0: "no", 1: "yes"}))
    formula = "case ~ education + induced"
    one, two = (r.glm(formula, r.binomial, t) for t in (table, dd.from_pandas(table, 3)))
    assert str(r.summary(one)).split("Coeff")[1] == str(r.summary(two)).split("Coeff")[1]
    assert_allclose(r.drop1(two, test="Rao"), r.drop1(one, test="Rao"))
    assert_allclose(r.confint(two, "induced"), r.confint(one, "induced"))
    assert_allclose(r.rstudent(two).compute(), r.rstudent(one))
    assert_allclose(r.vcovHC(two), r.vcovHC(one))
    counts = r.glm_nb("breaks ~ wool", dd.from_pandas(WARP, 1))
    assert counts.theta == pytest.approx(r.glm_nb("breaks ~ wool", WARP).theta)


@pytest.mark.parametrize("family", [r.gaussian, r.poisson, r.Gamma, r.inverse_gaussian("log")])
def test_a_row_of_zero_weight_is_as_good_as_absent(family):
    weights = np.resize([0, 1, 2], 32)
    one = r.glm("carb ~ wt", family, CARS, weights)
    two = r.glm("carb ~ wt", family, CARS, weights, subset=weights > 0)
    for ask in r.glance, r.vcov, r.rstudent, r.drop1, r.confint:
        assert_allclose(ask(one), ask(two), rtol=1e-6)


def test_update_changes_the_family_and_a_pickle_keeps_the_rows():
    fit = r.glm("factor(am) ~ wt", r.binomial("probit"), CARS)
    assert 'family = binomial(link = "probit")' in str(fit.call)
    assert r.update(fit, "carb ~ .", family="poisson").family == r.poisson()
    before = r.rstudent(fit)
    assert_allclose(r.rstudent(pickle.loads(pickle.dumps(fit))), before)


def test_a_start_from_which_r_diverges_still_reaches_the_maximum():
    fit = r.glm("am ~ wt", r.binomial, CARS, start=[5, 1])
    assert_allclose(fit.coef, [12.04037, -4.02397], rtol=1e-5)  # R ends at 1e15, "converged".


def test_a_first_step_out_of_range_starts_again_from_the_mean():
    table = {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 3, 7, 21, 54]}
    fit = r.glm("y ~ x", r.gaussian("log"), table)
    assert_allclose(fit.coef, r.update(fit, start=[-2, 1]).coef, rtol=1e-5)


def test_an_unfinished_fit_says_so_wherever_it_is_shown():
    with pytest.warns(r.RlinregWarning, match="did not converge in 2 iterations"):
        fit = r.glm("am ~ wt", r.binomial, CARS, control=r.glm_control(maxit=2))
    assert not fit.converged
    with pytest.warns(r.RlinregWarning, match="did not converge"):
        summary = r.summary(fit)
    for text in str(fit), str(summary), summary._repr_html_():
        assert "Note: The fit did not converge" in text


def test_a_maximum_at_the_edge_of_the_range_is_reported():
    table = {"x": [0, 1, 2, 3, 4, 5], "y": [0, 0, 0, 1, 5, 12]}
    with pytest.warns(r.RlinregWarning) as caught:
        fit = r.glm("y ~ x", r.poisson("identity"), table)
    assert fit.boundary and "edge of its range" in str(caught[-1].message)


def test_counts_that_are_not_overdispersed_give_poisson_s_fit():
    with pytest.warns(r.RlinregWarning, match="theta is infinite"):
        fit = r.glm_nb("gear ~ wt", CARS)
    assert_allclose(fit.coef, r.glm("gear ~ wt", r.poisson, CARS).coef)
    assert "Theta:  Inf" in str(r.summary(fit))


@pytest.mark.parametrize("family", [r.poisson(), r.Gamma(), r.quasipoisson("sqrt")])
def test_a_profile_bound_raises_the_deviance_by_the_quantile(family):
    fit = r.glm("carb ~ wt + hp", family, CARS)
    for bound in r.confint(fit).loc["hp"]:
        held = r.update(fit, ". ~ wt", offset=bound * CARS.hp, epsilon=1e-12)
        rise = (held.deviance - fit.deviance) / r.summary(fit).dispersion
        assert rise == pytest.approx(3.841459, rel=1e-5)


@pytest.mark.parametrize("rows", [40, 3000])
@pytest.mark.parametrize(
    "family", [r.binomial(), r.binomial("cloglog"), r.quasipoisson(), r.negative_binomial(2)]
)
def test_bounds_found_together_are_those_found_one_by_one(family, rows, monkeypatch):
    rng = np.random.default_rng(0)
    d = pd.DataFrame({"x": rng.standard_t(3, rows), "year": 2000 + rng.normal(size=rows)})
    d = d.assign(g=rng.choice(list("ab"), rows), w=rng.choice([0, 1, 3], rows), twin=d.x)
    d["y"] = 1 * (rng.logistic(size=rows) < d.x / 2)
    fit = partial(r.glm, "y ~ x + twin + year + g + offset(w / 5)", family, weights="w")
    searches, bound = [], profile._Profile.bound
    monkeypatch.setattr(profile._Profile, "bound", lambda *a: searches.append(a) or bound(*a))
    together = [r.confint(fit(each), [4, 2, 0, 1]) for each in (d, dd.from_pandas(d, 2))]
    assert rows < 100 or not searches
    monkeypatch.setattr(profile, "_regular_bounds", lambda *_: np.nan)
    for each in together:
        assert_allclose(each, r.confint(fit(d), [4, 2, 0, 1]), rtol=1e-6, atol=1e-7)


def test_an_interval_for_the_mean_is_the_link_s_carried_through():
    fit, new = r.glm("mpg ~ wt", r.Gamma, CARS), {"wt": [2, np.nan, -0.3]}
    link = r.predict(fit, new, interval="confidence")
    means = r.predict(fit, new, "response", interval="confidence")
    assert_allclose(means.iloc[0], 1 / link.iloc[0, [0, 2, 1]])
    assert means.iloc[1].isna().all()
    assert link.lwr[2] < 0 < link.fit[2] and means.upr[2] == np.inf


def test_augment_and_the_plots_use_the_model_s_own_residuals():
    fit = r.glm("factor(am) ~ wt", r.binomial, CARS)
    table = r.augment(fit, type_predict="response", type_residuals="pearson")
    assert table["factor(am)"].dtype == "category"
    assert_allclose(table[".fitted"], r.fitted(fit))
    assert_allclose(table[".std.resid"], r.rstandard(fit, "pearson"))
    points = r.plot(fit, which=1).collections[0].get_offsets()
    assert_allclose(points, np.c_[r.predict(fit), r.resid(fit, "pearson")])
    points = (
        r.plot(fit, which=2, ax=r.plot(fit, 4).figure.add_subplot()).collections[0].get_offsets()
    )
    assert_allclose(points[:, 1], r.rstandard(fit).abs())


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("gear ~ wt", r.binomial), {}, "out of range in 32 rows .'Mazda RX4'.*from 0 to 1"),
        (("I(carb - 2) ~ wt", r.poisson), {}, "7 rows .'Datsun 710'.*0 or more"),
        (("am ~ wt", r.Gamma), {}, "above 0"),
        (("cbind(carb, 6 - carb) ~ wt", r.binomial), {}, "negative count in 1 row .'Maserati"),
        (("cbind(am, vs, am) ~ wt", r.binomial), {}, "3 columns"),
        (("cbind(am, vs) ~ wt", r.poisson), {}, "2 columns"),
        (("as.character(gear) ~ wt", r.binomial), {}, "needs two values"),
        (("am ~ wt", "binomal"), {}, "Did you mean 'binomial'"),
        (("am ~ wt", r.negative_binomial), {}, "Give theta"),
        (("am ~ wt", CARS), {}, "family comes before the data"),
        (("am ~ wt", r.binomial), {"start": [1]}, "each of the 2 coefficients"),
        (("am ~ wt", r.binomial("log")), {"start": [1, 1]}, "out of the family's range"),
        (("am ~ wt", r.binomial), {"control": {"maxiter": 5}}, "Did you mean 'maxit'"),
        (("am ~ wt", r.binomial), {"weights": "0 * wt"}, "no rows"),
        (("am ~ I(1e200 * wt)", r.binomial), {}, "too large"),
        (("am ~ wt", r.binomial), {"etastart": 1}, "unexpected keyword"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, options, message):
    with pytest.raises(r.RlinregError, match=message):
        r.glm(*arguments, data=CARS, **options)


def test_fits_that_are_not_nested_are_not_compared():
    fit = r.glm("breaks ~ wool", r.poisson, WARP)
    with pytest.raises(r.RlinregError, match="different families"):
        r.anova(fit, r.update(fit, ". ~ . + tension", family=r.Gamma("log")))
    with pytest.raises(r.RlinregError, match="different links"):
        r.anova(fit, r.update(fit, ". ~ . + tension", family=r.poisson("sqrt")))
    with pytest.raises(r.RlinregError, match="no finite AIC"):
        r.step(r.update(fit, family=r.quasipoisson))


@pytest.mark.parametrize("fitter", [partial(r.glm, family=r.poisson), r.glm_nb])
@pytest.mark.parametrize(
    "ask",
    [
        *(r.coef, r.vcov, r.tidy, r.glance, r.augment, r.stargazer, r.coeftest, r.confint_default),
        *(r.anova, r.drop1, r.step, r.AIC, r.deviance, r.predict, r.resid, r.cooks_distance),
        lambda fit: r.anova(r.update(fit, ". ~ 1", maxit=25), fit),
    ],
)
def test_whatever_comes_from_an_unfinished_fit_says_so(fitter, ask):
    with pytest.warns(r.RlinregWarning, match="did not converge"):
        fit = fitter("breaks ~ wool + tension", data=WARP, maxit=1)
    with pytest.warns(r.RlinregWarning, match="not converge"):
        ask(fit)


def test_a_summary_shows_correlations_if_asked():
    text = str(r.summary(r.glm_nb("breaks ~ wool", WARP), correlation=True))
    assert text.index("iterations") < text.index("woolB -0.70") < text.index("Theta")
    fit = r.glm("am ~ wt", r.binomial, CARS)
    assert "Correlation" in str(r.summary(fit, correlation=True))
    assert "Correlation" not in str(r.summary(fit))


def test_a_plot_takes_captions():
    axes = r.plot(r.glm("am ~ wt", r.binomial, CARS), which=1, caption="Mine", las=1)
    assert axes.get_title() == "Mine"


def test_the_fields_agree_with_the_functions():
    fit = r.glm("carb ~ wt + offset(log(gear))", r.quasipoisson, r.data("mtcars"))
    assert np.allclose(fit.linear_predictors, np.log(r.fitted(fit)))
    assert np.allclose(fit.summary().cov_scaled, r.vcov(fit))
    assert np.square(fit.summary().deviance_resid).sum() == pytest.approx(fit.deviance)
