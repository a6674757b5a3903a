"""The shortcuts through the triangular factor must equal fitting again the slow way."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import rlinreg as r
from rlinreg.rows.base import InMemory

TERMS = ["x", "z", "g", "x:z", "x * g", "I(z^2)", "poly(u, 2)"]
ROWS = 30


@st.composite
def models(draw):
    """A table, and a fit to it that may be weighted or have an offset."""
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    table = pd.DataFrame(random.normal(size=(ROWS, 5)), columns=list("xzuvy"))
    table = table.assign(g=np.resize(list("abc"), ROWS), w=random.uniform(0.2, 5, ROWS))
    terms = draw(st.lists(st.sampled_from(TERMS), min_size=1, max_size=4, unique=True))
    weights, offset = draw(st.sampled_from([None, "w"])), draw(st.sampled_from([None, "w/2"]))
    return table, r.lm("y ~ " + " + ".join(terms), table, weights=weights, offset=offset)


@given(models(), st.integers(0, ROWS - 1))
def test_diagnostics_equal_a_refit_without_the_row(model, row):
    table, fit = model
    without = r.update(fit, subset=table.index != row)
    change, covariance = (fit.coefficients - without.coefficients).to_numpy(), r.vcov(fit)
    shrunk = r.sigma(without) / r.sigma(fit)
    wanted = {
        r.dfbeta: change,
        r.dfbetas: change / (shrunk * np.sqrt(np.diag(covariance))),
        r.rstudent: r.rstandard(fit)[row] / shrunk,
        r.cooks_distance: change @ np.linalg.solve(covariance, change) / fit.rank,
        r.covratio: np.linalg.det(r.vcov(without)) / np.linalg.det(covariance),
    }
    for function, value in wanted.items():
        assert_allclose(function(fit).loc[row], value, rtol=1e-6, atol=1e-10)
    assert r.hatvalues(fit).sum() == pytest.approx(fit.rank)


@settings(max_examples=25)
@given(models())
def test_drop1_and_add1_equal_refits(model):
    _, fit = model
    for sign, table in (("-", r.drop1(fit, test="F")), ("+", r.add1(fit, "~ . + v", test="F"))):
        for term, row in table.iloc[1:].iterrows():
            other = r.update(fit, f". ~ . {sign} {term}")
            wanted = other.rss, r.extractAIC(other)[1], r.anova(fit, other).loc[2, "Pr(>F)"]
            assert_allclose(row[["RSS", "AIC", "Pr(>F)"]], wanted, rtol=1e-6)


@settings(max_examples=25)
@given(models())
def test_step_ends_where_no_single_drop_helps(model):
    chosen = r.step(model[1], trace=0)
    assert r.drop1(chosen)["AIC"].idxmin() == "<none>"
    assert chosen.anova["AIC"].is_monotonic_decreasing
    assert chosen.anova["AIC"].iloc[-1] == pytest.approx(r.extractAIC(chosen)[1])


def test_step_reads_the_rows_once_for_the_scope_and_once_for_the_result(mtcars, monkeypatch):
    start, passes, reduce = r.lm("mpg ~ 1", mtcars), [], InMemory.reduce

    def counted(rows, summarise):
        passes.append(summarise.func.__name__)
        return reduce(rows, summarise)

    monkeypatch.setattr(InMemory, "reduce", counted)
    chosen = r.step(start, "~ (wt + hp + qsec + factor(cyl) + am)^2", trace=0)
    assert len(chosen.anova) > 3
    # The result's coefficients may take a pass or two of refinement.
    assert 2 <= len(passes) <= 4


PER_FIT = [
    *(r.anova, r.confint, r.vcov, r.vcovHC, r.coeftest, r.vif, r.hatvalues, r.rstudent),
    *(r.cooks_distance, r.dfbetas, r.glance),
    lambda fit: r.vcovHC(fit, "HC5"),
    lambda fit: r.bptest(fit).statistic,
    lambda fit: r.boxcox(fit, plotit=False).y,
]


def test_the_matrix_form_gives_the_formulas_numbers(fit, mtcars):
    matrix_fit = r.linreg(mtcars[["mpg"]], np.c_[np.ones(32), mtcars.wt, mtcars.hp])
    for function in [*PER_FIT, r.augment]:
        assert_allclose(function(matrix_fit), function(fit))
    assert r.anova(r.update(fit, ". ~ wt"), matrix_fit).loc[2, "F"] == pytest.approx(12.38133)


def test_partitions_give_the_numbers_of_one_table(mtcars):
    dask = pytest.importorskip("dask.dataframe")
    table = mtcars.reset_index(drop=True)
    whole, parts = (
        r.lm("mpg ~ wt + hp + qsec", each, weights="cyl")
        for each in (table, dask.from_pandas(table, 3))
    )
    for function in [*PER_FIT, lambda fit: r.step(fit, "~ . + am", trace=0).coefficients]:
        got = function(parts)
        assert_allclose(got.compute() if hasattr(got, "compute") else got, function(whole))
