"""A printout has a Note where R's numbers differ, and none where they do not."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlinreg as r

FULL = pd.read_csv(Path(__file__).with_name("panel.csv")).assign(one=1.0)
GAPPED = FULL[FULL.gapped]
DATED = FULL.assign(year=pd.to_datetime(FULL.year.astype(str), format="%Y"))
WAVES = FULL.assign(year="wave " + (FULL.year - 1994).astype(str))
UNUSED = pd.Categorical(FULL.firm, range(20))
pytestmark = pytest.mark.filterwarnings("ignore:.*would span a gap")


def plm(formula="y ~ x", table=FULL, **options):
    return r.summary(r.plm(formula, table, **options))


def clustered(weights=None, cluster="firm", **options):
    return r.coeftest(r.lm("y ~ x", FULL, weights=weights), r.vcovCL, cluster=cluster, **options)


def ivreg(formula="y ~ x | z + size", weights=None, **options):
    return r.summary(r.ivreg(formula, FULL, weights=weights), diagnostics=True, **options)


def anova(weights=None):
    formulas = "y ~ x + g | z + g", "y ~ x | z"
    return r.anova(*(r.ivreg(formula, FULL, weights=weights) for formula in formulas))


def two_way(table):
    return r.fixef(r.plm("y ~ x", table, effect="twoways"))


# What the Note says, a printout that has it, and a like one that agrees with R.
CASES = [
    ("across a gap", lambda: plm(table=GAPPED, model="fd"), lambda: plm(model="fd")),
    ("alphabetical", lambda: plm(table=WAVES, model="fd"), lambda: plm(table=DATED, model="fd")),
    ("its rank", lambda: plm("y ~ lag(x)", WAVES), lambda: plm("y ~ lag(x)", GAPPED)),
    (
        "its rank",
        lambda: plm("y ~ lag(x)", DATED[FULL.year != 2004]),
        lambda: plm("y ~ lag(x)", DATED[FULL.gapped]),
    ),
    ("does not lag", lambda: plm("y ~ lag(factor(g))"), lambda: plm("y ~ lag(g)")),
    (
        "means are unweighted",
        lambda: r.plm("y ~ x", FULL, weights="z"),
        lambda: r.plm("y ~ x", FULL, weights="size"),
    ),
    ("R-squared are weighted", lambda: plm(weights="size"), lambda: plm(weights="one")),
    ("offset", lambda: r.coeftest(r.plm("y ~ x + offset(z)", FULL)), plm),
    (
        "those of GLS",
        lambda: plm(table=GAPPED, model="random", effect="twoways"),
        lambda: plm(model="random", effect="twoways"),
    ),
    (
        "counts an intercept",
        lambda: plm("y ~ 0 + x", model="random"),
        lambda: plm("y ~ 0 + x", GAPPED, model="random"),
    ),
    ("same first period", lambda: two_way(FULL.drop(7)), lambda: two_way(FULL.drop(8))),
    (
        "of the differences",
        lambda: r.summary(r.fixef(r.plm("y ~ x", FULL), type="dmean")),
        lambda: r.fixef(r.plm("y ~ x", FULL), type="dmean"),
    ),
    ("zero weight", lambda: clustered("as.numeric(z > 2)"), lambda: clustered("z")),
    ("unused levels", lambda: clustered(None, UNUSED), lambda: clustered(None, UNUSED, type="HC2")),
    ("weighted rows", lambda: clustered("z", type="HC2"), lambda: clustered("size", type="HC2")),
    (
        "weighted rows",
        lambda: r.coeftest(
            r.glm("gapped ~ x", "binomial", FULL), r.vcovCL, cluster="firm", type="HC3"
        ),
        lambda: r.coeftest(r.glm("gapped ~ x", "binomial", FULL), r.vcovCL, cluster="firm"),
    ),
    (
        "no effect",
        lambda: clustered(multi0=True),
        lambda: clustered(None, "firm + year", multi0=True),
    ),
    (
        "subtracts another",
        lambda: clustered(None, "firm + year", multi0=True, type="HC3"),
        clustered,
    ),
    ("offset", lambda: ivreg("y ~ x + offset(size) | z"), ivreg),
    (
        "leverages",
        lambda: ivreg(weights="z", vcov=r.vcovHC),
        lambda: ivreg(weights="one", vcov=r.vcovHC),
    ),
    (
        "Sargan's",
        lambda: ivreg("y ~ 0 + x | 0 + z + size"),
        lambda: ivreg("y ~ 0 + g + x | 0 + g + z + size"),
    ),
    (
        "by its values",
        lambda: ivreg("y ~ x + I(2 * z) | z + size"),
        lambda: ivreg("y ~ x + z | z + size"),
    ),
    ("squares are weighted", lambda: anova("z"), anova),
]


@pytest.mark.parametrize(("note", "different", "same"), CASES, ids=[case[0] for case in CASES])
def test_a_note_marks_a_difference_from_r(note, different, same):
    assert note in " ".join(str(different()).partition("Note:")[2].split())
    assert "Note:" not in str(same()).replace("Note: The covariance is", "")


def test_random_effects_do_not_depend_on_how_the_constant_is_coded():
    with_it, without = (r.plm(f"y ~ {one} + g + x", FULL, model="random") for one in (1, 0))
    assert_allclose(with_it.variances, without.variances)
    assert np.isclose(with_it.coef["x"], without.coef["x"])
