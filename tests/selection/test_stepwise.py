"""The tests in `step`'s trace, and the printout of its path, against R's."""

import pytest

import rlinreg as r

CARS = r.data("mtcars")


def test_each_row_of_the_trace_has_its_own_kind_of_test(capsys):
    chosen = r.step(r.lm("mpg ~ wt + drat", CARS), "~ . + hp", test="F", steps=1)
    rows = {line[:6]: line.split()[6:8] for line in capsys.readouterr().out.splitlines()}
    assert rows["+ hp  "] == ["13.0425", "0.001178"]
    assert rows["- drat"] == ["0.9781", "0.330854"]
    assert repr(chosen.anova).splitlines() == [
        "  Step Df Deviance Resid. Df Resid. Dev      AIC",
        "1      NA       NA        29   269.2413 74.15591",
        "2 + hp -1 85.55941        28   183.6819 63.91902",
    ]


def test_a_glm_is_traced_with_likelihood_ratios(capsys):
    r.step(r.glm("am ~ wt + drat", r.binomial, CARS), "~ . + disp", test="Chisq", steps=1)
    rows = {line[:6]: line.split() for line in capsys.readouterr().out.splitlines()}
    assert float(rows["- wt  "][5]) == pytest.approx(5.6286, abs=1e-4)
    assert float(rows["+ disp"][5]) == pytest.approx(16.0214 - float(rows["+ disp"][3]), abs=1e-3)
