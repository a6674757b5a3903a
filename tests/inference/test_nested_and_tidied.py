import pickle

import pytest
from numpy.testing import assert_allclose

import rlinreg as r

CARS = r.data("mtcars")
FIT = r.lm("mpg ~ wt + hp", CARS)


@pytest.mark.parametrize("compare", [r.anova, r.waldtest, r.lrtest])
def test_a_fit_from_aov_is_compared_with_one_from_lm(compare):
    smaller = r.lm("mpg ~ wt", CARS)
    for pair in ((smaller, r.aov(FIT)), (r.aov(smaller), FIT)):
        assert_allclose(compare(*pair), compare(smaller, FIT))


def test_one_fit_is_compared_with_a_model_that_it_contains():
    origin, cells = r.lm("mpg ~ 0 + wt + hp", CARS), r.lm("mpg ~ 0 + factor(cyl)", CARS)
    for fit in (origin, cells):
        assert r.waldtest(fit).loc[2, "F"] == pytest.approx(r.summary(fit).fstatistic["value"])
    assert r.lrtest(origin)["#Df"].tolist() == [3, 1]
    assert r.lrtest(cells)["#Df"].tolist() == [4, 2]


@pytest.mark.parametrize(
    ("result", "columns"),
    [
        (r.shapiro_test(CARS.mpg), "statistic p.value method"),
        (r.dwtest(FIT), "statistic p.value method alternative"),
        (r.bgtest(FIT), "statistic p.value parameter method"),
        (r.resettest(FIT), "df1 df2 statistic p.value method"),
        (r.Anova(r.glm("am ~ wt", "binomial", CARS)), "term statistic df p.value"),
    ],
)
def test_a_tidied_test_has_broom_s_columns(result, columns):
    table = r.tidy(result)
    assert table.columns.tolist() == columns.split()
    words = table.select_dtypes(exclude="number").columns
    assert {*words} <= {"term", "method", "alternative"}


def test_an_aliased_column_does_not_make_a_cut_covariate_nested():
    plain = "mpg ~ factor(am) + cut(qsec, 3) + hp"
    rows = CARS.drop_duplicates("qsec")
    fits = r.lm(plain, rows), r.lm(f"{plain} + I(2 * hp)", rows)
    assert_allclose(*(r.predict(r.emmeans(fit, "am")) for fit in fits))


def test_a_coeftest_has_its_fit_s_criteria():
    tests = r.coeftest(FIT, r.vcovHC)
    assert (r.AIC(tests, k=3), r.logLik(tests)) == (r.AIC(FIT, k=3), r.logLik(FIT))
    assert r.BIC(FIT, tests)["BIC"].to_dict() == dict.fromkeys(["FIT", "tests"], r.BIC(FIT))
    with pytest.raises(r.RlinregError, match="does not hold the fit"):
        r.AIC(pickle.loads(pickle.dumps(tests)))
