"""A second opinion, on the full-rank fits with an intercept where statsmodels agrees with R."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.outliers_influence import variance_inflation_factor

import rlinreg as r

FORMULA = "mpg ~ wt + hp + qsec"


@pytest.fixture
def pair(mtcars):
    return r.lm(FORMULA, mtcars), smf.ols(FORMULA, mtcars).fit()


@pytest.mark.parametrize("weights", [None, "cyl"])
def test_inference(mtcars, weights):
    ours = r.lm(FORMULA, mtcars, weights=weights)
    theirs = smf.wls(FORMULA, mtcars, weights=mtcars[weights] if weights else 1).fit()
    assert_allclose(r.vcov(ours), theirs.cov_params())
    assert_allclose(r.confint(ours, level=0.9), theirs.conf_int(0.1))
    assert_allclose(r.logLik(ours), theirs.llf)
    # R counts the error variance as a parameter.
    assert_allclose([r.AIC(ours), r.BIC(ours)], [theirs.aic + 2, theirs.bic + np.log(32)])
    for kind in ("HC0", "HC1", "HC2", "HC3"):
        errors = r.coeftest(ours, r.vcovHC(ours, kind))["Std. Error"]
        assert_allclose(errors, getattr(theirs, f"{kind}_se"))
    test = r.linearHypothesis(ours, ["wt = -3", "hp = 2 * qsec"])
    wanted = theirs.f_test("wt = -3, hp = 2 * qsec")
    assert_allclose(test.loc[2, ["F", "Pr(>F)"]], [wanted.fvalue, wanted.pvalue])


def test_analysis_of_variance(pair, mtcars):
    ours, theirs = pair
    assert_allclose(r.anova(ours), sm.stats.anova_lm(theirs))
    assert_allclose(r.drop1(ours, test="F")["F value"][1:], sm.stats.anova_lm(theirs, typ=2).F[:-1])
    wanted = sm.stats.anova_lm(smf.ols("mpg ~ wt", mtcars).fit(), theirs)
    assert_allclose(r.anova(r.lm("mpg ~ wt", mtcars), ours).iloc[1], wanted.iloc[1])


def test_diagnostics(pair):
    ours, theirs = pair
    influence, x = theirs.get_influence(), theirs.model.exog
    for function, wanted in {
        r.hatvalues: influence.hat_matrix_diag,
        r.rstandard: influence.resid_studentized_internal,
        r.rstudent: influence.resid_studentized_external,
        r.cooks_distance: influence.cooks_distance[0],
        r.dffits: influence.dffits[0],
        r.dfbeta: influence.dfbeta,
        r.dfbetas: influence.dfbetas,
        r.covratio: influence.cov_ratio,
        r.vif: [variance_inflation_factor(x, column) for column in (1, 2, 3)],
    }.items():
        assert_allclose(function(ours), wanted, rtol=1e-6, err_msg=function.__name__)
    for studentize in (True, False):
        test = r.bptest(ours, studentize=studentize)
        wanted = het_breuschpagan(theirs.resid, x, robust=studentize)[:2]
        assert_allclose([test.statistic, test.p_value], wanted)
