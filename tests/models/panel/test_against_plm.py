"""The answers of R's plm package, which record.R recorded."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from r_answers import assert_same, read_answers

import rlinreg as r

HERE = Path(__file__).parent
PANEL = pd.read_csv(HERE / "panel.csv")
CASES = read_answers(HERE / "answers.jsonl")

pytestmark = pytest.mark.filterwarnings("ignore:The effects absorb")


def words(printout):
    return re.sub(r"(?s)(Call:|Note: The).*?\n\n", "", str(printout)).split()


@pytest.mark.parametrize("case", CASES, ids=lambda c: f"{c['model']} {c['effect']} {c['formula']}")
def test_a_fit_is_rs(case):
    table = PANEL if case["rows"] == "TRUE" else PANEL[PANEL[case["rows"]]]
    shuffled = table.sample(frac=1, random_state=0)
    fit = r.plm(case["formula"], shuffled, model=case["model"], effect=case["effect"])
    assert_same(r.summary(fit).coefficients, case["table"])
    # R sweeps out two-way effects by iteration, to about eight digits.
    for function in (r.resid, r.predict):
        wanted = np.ravel(case[function.__name__]["values"])
        np.testing.assert_allclose(function(fit).sort_index(), wanted, atol=1e-7)
    assert_same(r.confint(fit), case["confint"])
    assert_same(r.coeftest(fit), case["coeftest"])
    for each in case.get("vcovHC", []):
        assert_same(np.diag(r.vcovHC(fit, **each["options"])), each["errors"])
    if "fixef" in case:
        assert_same(r.summary(r.fixef(fit)), case["fixef"])
        assert_same(r.summary(r.fixef(fit, type="dfirst")), case["dfirst"])
        assert_same(r.fixef(fit, type="dmean"), case["dmean"])
        assert str(r.pFtest(fit, r.update(fit, model="pooling"))) == case["pFtest"]
    if "phtest" in case:
        assert str(r.phtest(fit, r.update(fit, model="random"))) == case["phtest"]
    assert str(fit) == case["fit"]
    assert words(r.summary(fit)) == words(case["summary"])
    if "robust" in case:
        assert words(r.summary(fit, vcov=r.vcovHC)) == words(case["robust"])


def test_unbalanced_two_way_random_effects_are_gls_with_rs_variances():
    [recorded] = read_answers(HERE / "two_way_random.jsonl")
    table = PANEL[PANEL.gapped]
    fit = r.plm("y ~ x + z", table, model="random", effect="twoways")
    assert_same(fit.coefficients, recorded["coef"])
    assert_same(list(fit.variances), recorded["variances"])
    same = [np.equal.outer(v, v) for v in map(np.array, (table.index, table.firm, table.year))]
    precision = np.linalg.inv(np.tensordot(fit.variances, same, 1))
    x = np.column_stack([np.ones(len(table)), table.x, table.z])
    misses = table.y.to_numpy() - x @ fit.coefficients
    scale = misses @ precision @ misses / (len(x) - 3)
    np.testing.assert_allclose(r.vcov(fit), scale * np.linalg.inv(x.T @ precision @ x), rtol=1e-8)


@pytest.mark.parametrize("case", read_answers(HERE / "random_methods.jsonl"))
def test_the_other_variances_of_random_effects_are_rs(case):
    options = {"model": "random", "effect": case["effect"], "random_method": case["method"]}
    fit = r.plm(case["formula"], PANEL.sample(frac=1, random_state=0), **options)
    assert words(r.summary(fit)) == words(case["summary"])
    with pytest.raises(r.DataError, match="needs a balanced panel"):
        r.update(fit, subset="gapped")
