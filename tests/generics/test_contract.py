"""Every model against every generic: it answers those that it claims, and refuses the rest by name.

A model joins with a module in contracts/, which has `fit(formula, table, **options)` and the sets
`ANSWERS` and `KINDS`. A new generic joins a group in contract.py.
"""

import copy
import pickle
from functools import cache
from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
from contract import ARGUMENTS, KINDS, TABLE, UNDEFINED
from numpy.testing import assert_allclose
from saving.alike import assert_same

import rlinreg as r

GENERICS = sorted(
    {each.__name__ for each in (getattr(r, name) for name in r.__all__) if hasattr(each, "handles")}
)
MODELS = {
    path.stem: run_path(str(path)) for path in sorted(Path(__file__).parent.glob("contracts/*.py"))
}
CASES = [(name, kind) for name, model in MODELS.items() for kind in KINDS if kind in model["KINDS"]]
# What every saved fit answers, if the fit itself does.
NEED_NO_ROWS = {"coef", "formula", "nobs", "summary", "glance", "tidy", "vcov", "sigma", "deviance"}
NEED_NO_ROWS |= {"df_residual", "logLik", "AIC", "BIC", "coeftest", "linearHypothesis"}

pytestmark = pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")


@cache
def fit_of(name, kind):
    formula, options = KINDS[kind]
    return MODELS[name]["fit"](formula, TABLE, **options)


def ask(name, generic, fit):
    arguments = (ARGUMENTS | MODELS[name].get("ARGUMENTS", {})).get(generic, {})
    return getattr(r, generic)(fit, **(arguments(fit) if callable(arguments) else arguments))


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_each_generic_answers_or_refuses_by_name(name, kind):
    fit, model = fit_of(name, kind), MODELS[name]
    undefined = UNDEFINED | model.get("UNDEFINED", {})
    assert model["ANSWERS"] <= set(GENERICS)
    for generic in GENERICS:
        if generic not in model["ANSWERS"]:
            with pytest.raises(r.RlinregError) as refusal:
                ask(name, generic, fit)
            assert str(refusal.value).startswith(f"{generic}() has no "), generic
            assert fit.title in str(refusal.value)
        elif kind in undefined.get(generic, ()):
            with pytest.raises(r.RlinregError, match=r"^(?!\w+\(\) has no (method|valid))"):
                ask(name, generic, fit)
        elif generic != "plot" or kind in ("ordinary", "intercept_only"):
            assert str(ask(name, generic, fit)) != "None", generic


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_the_answers_agree_with_one_another(name, kind):
    fit, answers = fit_of(name, kind), MODELS[name]["ANSWERS"]
    on_response_scale = MODELS[name].get("ON_RESPONSE_SCALE", {})
    coefficients = r.coef(fit)
    assert_allclose(fit.coefficients, coefficients)
    assert_allclose(r.coef(r.update(fit)), coefficients)
    assert repr(fit) != object.__repr__(fit)
    if {"fitted", "predict"} <= answers:
        assert_allclose(r.predict(fit, TABLE, **on_response_scale), r.fitted(fit), atol=1e-9)
    if {"fitted", "resid", "nobs"} <= answers and MODELS[name].get("FITS_EACH_ROW", True):
        assert_allclose((r.fitted(fit) + r.resid(fit, "response")).T - TABLE.y, 0, atol=1e-9)
        assert r.nobs(fit) == len(TABLE)
    if {"vcov", "tidy"} <= answers and MODELS[name].get("TIDIES_COEFFICIENTS", True):
        errors = r.tidy(fit)["std.error"].dropna()
        assert_allclose(np.diag(r.vcov(fit, complete=False)) ** 0.5, errors)
    if "confint" in answers:
        bounds = r.confint(fit).dropna()
        assert (bounds.iloc[:, 0] < coefficients.dropna()).all()
        assert (bounds.iloc[:, 1] > coefficients.dropna()).all()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))])
def test_a_copy_is_the_same_fit(name, duplicate):
    fit = fit_of(name, "ordinary")
    twin = duplicate(fit)
    assert repr(twin) == repr(fit)
    assert_allclose(r.coef(r.update(twin)), r.coef(fit))


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_a_saved_fit_answers_the_same_or_says_that_it_needs_the_data(name, kind, tmp_path):
    fit, model = fit_of(name, kind), MODELS[name]
    r.save(fit, tmp_path / "fit.json")
    loaded = r.load(tmp_path / "fit.json")
    table = TABLE.assign(firm=np.arange(len(TABLE)) // 5) if name == "panel" else TABLE
    assert repr(loaded) == repr(fit)
    assert_same(r.predict(loaded, table), r.predict(fit, table))
    assert_same(r.coef(r.update(loaded, data=table)), r.coef(fit))
    undefined, answered = UNDEFINED | model.get("UNDEFINED", {}), set()
    for generic in sorted(model["ANSWERS"]):
        if kind in undefined.get(generic, ()):
            continue
        try:
            answer = ask(name, generic, loaded)
        except r.DataError as refusal:
            assert str(refusal).startswith(f"{generic}() needs the data"), generic
        else:
            answered.add(generic)
            assert_same(answer, ask(name, generic, fit))
    assert answered >= model["ANSWERS"] & NEED_NO_ROWS


@pytest.mark.parametrize("generic", sorted({*GENERICS} - {"predict"}))
def test_what_is_no_fit_is_refused(generic):
    with pytest.raises(r.RlinregError, match=rf"^{generic}\(\) .* not a object"):
        getattr(r, generic)(object())
