from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from rlinreg.display.summary import RidgeReport, SummaryReport

SHARED = {
    "call": "linreg(y ~ x)",
    "residuals": np.linspace(-3, 3, 13),
    "residual_names": range(1, 14),
    "weighted": False,
    "names": ["(Intercept)", "x"],
    "sigma": 2.03149,
}
SUMMARY = SummaryReport(
    **SHARED,
    table=np.array([[10.0, 2.0, 5.0, 0.0004], [-0.5, 0.25, -2.0, 0.07]]),
    df_residual=11,
    n_missing=0,
    r_squared=0.25,
    adj_r_squared=0.2,
    fstatistic=(4.0, 1, 11),
    f_p_value=0.07,
)
RIDGE = RidgeReport(
    **SHARED,
    table=SUMMARY.table[:, :2],
    ridge=0.5,
    convention="unscaled columns",
    df_residual=11.025,
    effective_df=1.8512,
    rss=45.5,
    gcv=4.75901,
    n_missing=2,
)


def test_a_ridge_summary_has_its_penalty_and_no_tests():
    assert [line.rstrip() for line in RIDGE.text().split("\n")] == [
        "",
        "Call:",
        "linreg(y ~ x)",
        "",
        "Residuals:",
        "   Min     1Q Median     3Q    Max",
        "  -3.0   -1.5    0.0    1.5    3.0",
        "",
        "Coefficients:",
        "            Estimate Std. Error",
        "(Intercept)    10.00       2.00",
        "x              -0.50       0.25",
        "",
        "Ridge penalty: lambda = 0.5 (unscaled columns)",
        "Residual standard error: 2.031 on 11.03 degrees of freedom",
        "  (2 observations deleted due to missingness)",
        "Effective degrees of freedom: 1.851,  RSS: 45.5,  GCV: 4.759",
        "Ridge estimates are biased, so there are no t tests or p-values.",
        "",
    ]


def test_ridge_lists_its_residuals_only_when_they_are_few():
    assert "Median" in replace(RIDGE, df_residual=0.5).text()
    few = replace(RIDGE, residuals=np.array([-1.0, 1.0]), residual_names=["a", "b"])
    assert "Residuals:\n a  b \n-1  1 \n" in few.text()


def test_large_degrees_of_freedom_print_as_in_r():
    text = replace(SUMMARY, df_residual=100_000, fstatistic=(100158.0, 1, 100_000)).text()
    assert "on 100000 degrees of freedom" in text
    assert "F-statistic: 1.002e+05 on 1 and 1e+05 DF" in text


@pytest.mark.parametrize("report", [SUMMARY, RIDGE])
class TestBothReports:
    def test_the_residual_section_can_be_left_out(self, report):
        assert "linreg(y ~ x)\n\nCoefficients:" in replace(report, residuals=None).text()

    def test_quartiles_neither_reorder_the_residuals_nor_read_their_names(self, report):
        residuals = report.residuals[::-1].copy()
        assert replace(report, residuals=residuals, residual_names=None).text() == report.text()
        assert residuals[0] == 3

    def test_the_html_says_what_the_text_says(self, report):
        shown = " ".join(ElementTree.fromstring(report.html()).itertext()).split()
        assert shown == [word for word in report.text().split() if word != "---"]

    def test_user_text_is_neither_markup_nor_mathematics(self, report):
        name = r"I(d$x < d$z) & <b>\(y\)</b>"
        page = ElementTree.fromstring(replace(report, call=name, names=[name, "x"]).html())
        assert "".join(page.itertext()).count(name) == 2
        assert page.find(".//b") is None
        assert all(len(text) == 1 for text in page.itertext() if "$" in text or "\\" in text)
