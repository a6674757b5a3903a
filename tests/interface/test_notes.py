"""An ordered factor of two levels has a coefficient that is easily misread, so printouts say so."""

import pandas as pd
import pytest
from contract import TABLE, models
from numpy.testing import assert_allclose

import rlinreg as r

MODELS = models()
ARMS = pd.Categorical(TABLE.spare.gt(0).map({False: "control", True: "treated"}), ordered=True)
TRIAL = TABLE.assign(arm=ARMS)
NOTE = "arm is an ordered factor"


@pytest.mark.filterwarnings("ignore:The counts vary no more")
@pytest.mark.parametrize(
    "name",
    [
        name
        for name in MODELS
        if "vcov" in MODELS[name]["ANSWERS"] and name not in ("regsubsets", "nls")
    ],
)
def test_each_printout_of_coefficients_has_the_note(name, tmp_path):
    fit = MODELS[name]["fit"]("y ~ x + arm", TRIAL)
    r.save(fit, tmp_path / "fit.json")
    printouts = [fit, r.summary(fit), r.load(tmp_path / "fit.json")]
    printouts += [r.coeftest(fit)] if "coeftest" in MODELS[name]["ANSWERS"] else []
    assert [str(each).count(NOTE) for each in printouts] == [1] * len(printouts)


def test_the_note_is_true_and_its_advice_works():
    ordered, plain = r.lm("y ~ arm", TRIAL), r.lm("y ~ factor(arm, ordered = FALSE)", TRIAL)
    assert "factor(arm, ordered = FALSE)" in " ".join(str(ordered).split())
    difference = TRIAL.groupby("arm", observed=True).y.mean().diff().iloc[1]
    assert_allclose([ordered.coef["arm.L"] * 2**0.5, plain.coef.iloc[1]], difference)
    assert "Note" not in str(plain)


@pytest.mark.parametrize(
    ("formula", "contrasts"),
    [("y ~ 0 + arm", None), ("y ~ ordered(g)", None), ("y ~ arm", {"arm": "contr.treatment"})],
)
def test_other_codings_have_no_note(formula, contrasts):
    assert "Note" not in str(r.summary(r.lm(formula, TRIAL, contrasts=contrasts)))


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
@pytest.mark.parametrize("name", ["robust", "glm"])
def test_every_test_of_an_unfinished_fit_says_so(name):
    fit = MODELS[name]["fit"]("y ~ x + g", TABLE, maxit=1)
    tests = [r.coeftest(fit), r.Anova(fit), r.waldtest(fit, "x"), r.linearHypothesis(fit, "x = 0")]
    for printout in (*tests, r.deltaMethod(fit, "2 * x"), r.emmeans(fit, "g")):
        assert " ".join(str(printout).split()).count("not converge") == 1
