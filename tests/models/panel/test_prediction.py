"""Which new rows a panel fit can predict, and what is added beside the fitted ones."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rlinreg as r

PANEL = pd.read_csv(Path(__file__).with_name("panel.csv")).eval("age = year - 1980 + firm")
pytestmark = pytest.mark.filterwarnings("ignore:The effects absorb")


@pytest.mark.parametrize("model", ["within", "pooling", "random"])
@pytest.mark.parametrize("effect", ["individual", "twoways"])
def test_a_fit_with_dropped_columns_predicts_the_rows_that_it_can_estimate(model, effect):
    table = PANEL.assign(double=2e6 * PANEL.x + 1)
    years = " + factor(year)" if effect == "individual" else ""
    fit = r.plm(f"y ~ x + double + age + size{years}", table, model=model, effect=effect)
    assert_allclose(r.predict(fit, table), r.predict(fit))
    moved = table.assign(x=table.x + 1, double=table.double + 2e6 * (table.firm > 1))
    with pytest.warns(r.RlinregWarning, match="cannot estimate 7 rows"):
        changes = r.predict(fit, moved) - r.predict(fit)
    assert_allclose(changes, np.where(table.firm > 1, fit.coef["x"], np.nan))


def test_a_new_individual_can_have_the_mean_effect_beside_a_collinear_column():
    new = {"firm": [99], "x": [PANEL.x.mean()]}
    assert_allclose(r.predict(r.plm("y ~ x + I(2 * x)", PANEL), new, na_fill=True), PANEL.y.mean())


PADDED = PANEL.firm.astype(str).str.zfill(2)
DAYS = pd.Timestamp("2020") + pd.to_timedelta(PANEL.firm, "D")


@pytest.mark.parametrize(
    ("fitted", "new"),
    [
        (PADDED, PANEL.firm),
        (PANEL.firm, PADDED),
        (PADDED.astype("category"), PANEL.firm.astype("category")),
        (PANEL.firm, PANEL.firm.astype(float).astype(str)),
        ("f" + PADDED, PANEL.firm),
        (DAYS, PANEL.firm),
    ],
)
def test_an_identifier_of_another_type_is_no_new_individual(fitted, new):
    fit = r.plm("y ~ x", PANEL.assign(firm=fitted))
    with pytest.raises(r.RlinregError, match="Convert it to the type"):
        r.predict(fit, PANEL.assign(firm=new), na_fill=True)


def test_identifiers_that_are_spelled_alike_match():
    fit = r.plm("y ~ x", PANEL.astype({"firm": str}))
    assert_allclose(r.predict(fit, PANEL.astype({"firm": float})), r.predict(fit))


def test_augment_of_random_effects_adds_up():
    table = PANEL.assign(x=PANEL.x.mask(PANEL.index == 3)).sample(frac=1, random_state=0)
    fit = r.plm("y ~ x + offset(z)", table, model="random", na_action="exclude")
    for added in (r.augment(fit), r.augment(fit, table).drop(3)):
        assert_allclose(added[".fitted"] + added[".resid"], added["y"])
        assert_allclose(added[".resid"], fit.residuals.dropna())


def test_the_f_test_has_the_fewest_clusters_less_one():
    fit = r.plm("y ~ x", PANEL)
    assert "1 and 13 DF" in str(r.summary(fit, vcov=r.vcovCL, cluster="firm"))
    assert "1 and 6 DF" in str(r.summary(fit, vcov=r.vcovCL(fit, "firm + year")))
