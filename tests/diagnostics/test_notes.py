"""A printout has a `Note:` line exactly when R 4.5 gives other numbers for the same call."""

from functools import partial

import numpy as np
import pytest

import rlinreg as r

CARS = r.data("mtcars").assign(one=1, two=2, some=np.tile([0, 1, 1, 1], 8))
CARS["gaps"] = CARS.qsec.mask(np.arange(32) < 3)
FITS = {
    "plain": r.lm("mpg ~ wt + hp", CARS),
    "ones": r.lm("mpg ~ wt + hp", CARS, weights="one"),
    "twos": r.lm("mpg ~ wt + hp", CARS, weights="two"),
    "weights": r.lm("mpg ~ wt + hp", CARS, weights="carb"),
    "zeros": r.lm("mpg ~ wt + hp", CARS, weights="some"),
    "offset": r.lm("mpg ~ wt + hp + offset(qsec)", CARS),
    "spanned": r.lm("mpg ~ wt + hp + offset(wt)", CARS),
    "binary": r.lm("mpg ~ wt + am", CARS),
    "aliased": r.lm("mpg ~ wt + hp + I(2 * wt)", CARS),
    "origin": r.lm("mpg ~ 0 + wt + hp", CARS),
    "reordered": r.lm("mpg ~ wt:hp + hp + wt", CARS),
}


def is_noted(result):
    return "\nNote: " in str(result)


@pytest.mark.parametrize(
    ("function", "noted"),
    [
        (r.bptest, "twos weights zeros offset"),
        (partial(r.bptest, studentize=False), "twos weights offset"),
        (r.ncvTest, "zeros"),
        (r.dwtest, "offset aliased"),
        (r.bgtest, "weights zeros offset"),
        (lambda fit: r.coeftest(r.bgtest(fit, type="F")), "weights zeros offset aliased"),
        (r.resettest, "weights zeros offset aliased"),
        (
            partial(r.resettest, type="regressor"),
            "ones twos weights zeros offset spanned binary aliased",
        ),
        (partial(r.resettest, type="princomp"), "weights zeros offset spanned aliased"),
        (partial(r.resettest, vcov=r.vcovHC), " ".join(FITS)),
        (r.lrtest, "offset spanned origin"),
        (partial(r.add1, scope="~ . + drat"), "reordered"),
        (r.drop1, ""),
        (partial(r.drop1, test="Chisq"), "zeros"),
        (lambda fit: r.stepAIC(fit, trace=0).anova, "zeros"),
        (r.influence_measures, ""),
    ],
)
def test_only_a_departure_is_noted(function, noted):
    assert [name for name, fit in FITS.items() if is_noted(function(fit))] == noted.split()


@pytest.mark.filterwarnings("ignore:The scope has missing values")
@pytest.mark.parametrize(
    ("fitter", "test", "noted"), [(r.lm, "F", True), (r.lm, "Chisq", False), (r.glm, None, True)]
)
def test_a_scope_with_missing_values(fitter, test, noted):
    assert is_noted(r.add1(fitter("mpg ~ wt", data=CARS), "~ . + gaps", test=test)) == noted


def test_a_last_column_dropped_beside_an_offset():
    assert is_noted(r.drop1(r.lm("mpg ~ 0 + wt + offset(qsec)", CARS)))
    assert not is_noted(r.drop1(r.lm("mpg ~ wt + offset(qsec)", CARS)))
    assert not is_noted(r.drop1(r.glm("mpg ~ 0 + wt + offset(qsec)", data=CARS)))


def test_a_search_notes_a_departure_once(capsys):
    chosen = r.stepAIC(FITS["reordered"], "~ . + qsec + drat")
    assert capsys.readouterr().out.count("Note: R loses 'wt:hp'") == 1
    assert is_noted(chosen.anova)


def test_likelihoods_that_cannot_be_nested():
    assert is_noted(r.lrtest(FITS["plain"], FITS["binary"]))
    assert not is_noted(r.lrtest(FITS["plain"], "hp"))


def test_influence_with_one_residual_degree_of_freedom():
    assert is_noted(r.influence_measures(r.lm("mpg ~ wt", CARS.iloc[[0, 2, 4]])))
