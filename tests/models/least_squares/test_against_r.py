"""Whole fits against R's, as record.R recorded them."""

from pathlib import Path

import numpy as np
import pytest
from r_answers import assert_same, dataset, read_answers

from rlinreg import lm, model_matrix, predict, summary

ANSWERS = read_answers(Path(__file__).with_name("answers.jsonl"))
TABLES = {name: dataset(name) for name in {answer["data"] for answer in ANSWERS}}

# Extrapolation and the like warn here as in R. Other tests pin those warnings.
pytestmark = pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")


def new_rows(name):
    rows = TABLES[name].head(4)
    if name != "mixed":
        return rows
    return rows.assign(x=rows.x.add([0.1, -4, 5, np.nan]), z=rows.z.add([9, 0.2, 0, 0]))


@pytest.mark.parametrize("answer", ANSWERS, ids=lambda answer: answer["formula"])
def test_fit_agrees_with_r(answer):
    table = TABLES[answer["data"]]
    fit = lm(answer["formula"], table, **dict(answer["options"]))
    report = summary(fit)

    assert_same(fit.coefficients, answer["coefficients"])
    assert_same(report.coefficients["Std. Error"], answer["errors"])
    statistics = [report.sigma, report.r_squared, report.adj_r_squared, fit.df_residual]
    assert_same(statistics, answer["statistics"])
    assert_same(model_matrix(fit).iloc[0], answer["first_row"])
    assert len(fit.residuals) == answer["rows"]
    if "summary" in answer:
        assert str(report).rstrip().endswith(answer["summary"].rstrip())
    if "predictions" in answer:
        rows = new_rows(answer["data"])
        assert_same(predict(fit, rows, interval="prediction"), answer["predictions"])
        means = predict(fit, rows, interval="confidence", level=0.8, se_fit=True)
        assert_same(means.fit.assign(se=means.se_fit), answer["means"])
        first = fit.fitted_values.head(1)
        np.testing.assert_allclose(predict(fit, table.loc[first.index]), first)
