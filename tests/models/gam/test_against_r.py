"""mgcv's answers, as record.R recorded them."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from r_answers import dataset, read_answers

import rlinreg as r

ANSWERS = read_answers(Path(__file__).with_name("answers.jsonl"))


def without_small_p_values(printout):
    """R's are inexact there, which also changes the widths of the columns."""
    return re.sub(r"< ?2e-16|\d\.\d+e-\d\d", "small", str(printout).split("\nNote:")[0]).split()


@pytest.mark.parametrize("case", ANSWERS, ids=lambda case: case["name"])
def test_a_fit_is_mgcvs(case):
    table = dataset(case["data"])
    family, *link = case["family"]
    family = getattr(r, family.replace(".", "_"))(*link)
    fit = r.gam(case["formula"], family, table, **dict(case["arguments"]))
    summary, new = fit.summary(), table.dropna().head(4)
    means, terms = (fit.predict(new, type=kind, se_fit=True) for kind in ("response", "terms"))
    ours = {
        "score": fit.gcv_ubre,
        "scale": fit.sig2,
        "df": r.logLik(fit).df,
        "r_sq": summary.r_sq,
        "dev_expl": summary.dev_expl,
        "p_table": summary.p_table,
        "means": np.column_stack(means[:2]),
        "terms": np.column_stack(terms[:2]),
        "resid": r.resid(fit).head(4),
    }
    if case["name"] != "known":
        ours["AIC"] = r.AIC(fit)
    for name, value in ours.items():
        assert_allclose(value, np.array(case[name], dtype=float), 2e-4, 1e-6, err_msg=name)
    assert fit.converged and summary.s_table.index.tolist() == case["labels"]
    if case["labels"]:
        assert_allclose(summary.s_table, case["s_table"], 2e-4, 2e-5)
    # Evenly spaced values leave R's basis to rounding, and R lists no sp that was given.
    if case["name"] not in ("probit", "fixed", "given"):
        assert_allclose(fit.coef.abs(), case["coef"], 1e-3, 1e-4)
        is_curved = summary.edf.min() > 2.01 or case["name"] in ("gcv", "reml")
        assert not is_curved or np.allclose(fit.sp, case["sp"], 1e-3, 0)
    for shown, wanted in zip((fit, summary, r.anova(fit)), case["printouts"] or (), strict=False):
        assert without_small_p_values(shown) == without_small_p_values(wanted)


def test_anova_of_several_fits_is_mgcvs():
    air = r.data("airquality")
    curved = r.gam("log(Ozone) ~ s(Temp) + s(Wind) + Solar.R", data=air)
    table = r.anova(r.update(curved, ". ~ Temp + Wind + Solar.R"), curved)
    assert_allclose(table.iloc[1], [101.74, 24.572, 5.261, 3.1028, 2.4774, 0.03424], 2e-4)
