"""The figures are those of lmtest 0.9 in R 4.5, on the same calls."""

import pytest

from rlinreg import DataError, bptest, coeftest, data, lm, vcovHC

fit = lm("mpg ~ wt + factor(am)", data("mtcars"))


@pytest.mark.parametrize(
    ("varformula", "statistic", "df"),
    [("~ wt * hp + I(wt^2)", 6.31350971055, 4), ("~ factor(cyl)", 2.66149072176, 2)],
)
def test_bptest_on_other_terms(varformula, statistic, df):
    test = bptest(fit, varformula)
    assert (test.statistic, test.parameter) == pytest.approx((statistic, df), rel=1e-10)


def test_other_terms_must_be_known_for_every_fitted_row():
    with pytest.raises(DataError, match="missing values in fitted rows"):
        bptest(lm("Wind ~ Temp", data("airquality")), "~ Ozone")


def test_coeftest_passes_the_type_on():
    assert coeftest(fit, vcovHC, type="HC0").equals(coeftest(fit, vcovHC(fit, "HC0")))
