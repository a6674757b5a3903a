"""Other packages' spellings name ours, and each way out works."""

import re

import pytest
from contract import TABLE
from numpy.testing import assert_allclose

import rlinreg as r
from rlinreg.porting import _STATSMODELS


def test_a_fit_needs_no_fitting():
    with pytest.raises(AttributeError, match="fitted when it is made"):
        r.lm("y ~ x", TABLE).fit()


@pytest.mark.parametrize("name", sorted(_STATSMODELS.keys() - {"fit"}))
def test_a_name_from_statsmodels_leads_to_ours(name):
    fit = r.lm("y ~ x", TABLE)
    with pytest.raises(AttributeError, match="For statsmodels'") as caught:
        getattr(fit, name)
    way_out = re.search(r"write (.*)\.$", str(caught.value))[1]
    names = {each: getattr(r, each) for each in r.__all__} | {"fit": fit, "newdata": TABLE}
    assert eval(way_out, names) is not None  # noqa: S307


def test_fixed_effects_after_a_bar_lead_to_plm():
    data = TABLE.rename(columns={"firm": "id", "period": "year"})
    with pytest.raises(r.FormulaError, match="pyfixest") as caught:
        r.lm("y ~ x | id + year", data)
    fit = eval(re.search(r"plm\(.*?\)", str(caught.value))[0], {"plm": r.plm, "data": data})  # noqa: S307
    assert_allclose(fit.coef["x"], r.lm("y ~ x + factor(id) + factor(year)", data).coef["x"])
    one_way = r.plm("y ~ x", data, index="id")
    assert_allclose(one_way.coef["x"], r.lm("y ~ x + factor(id)", data).coef["x"])
