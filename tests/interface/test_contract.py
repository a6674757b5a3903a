"""Every model against every generic: it answers those that it claims, and refuses the rest."""

import copy
import inspect
import pickle
import re
import subprocess
import sys
from ast import literal_eval
from functools import cache

import numpy as np
import pandas as pd
import pytest
from contract import KINDS, TABLE, UNDEFINED, arguments, estimates, models
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.testing import assert_allclose
from saving.alike import assert_same

import rlinreg as r

GENERICS = sorted(
    {
        each.__name__
        for each in (getattr(r, name) for name in r.__all__)
        if hasattr(each, "dispatch")
    }
)
MODELS = models()
CASES = [(name, kind) for name, model in MODELS.items() for kind in KINDS if kind in model["KINDS"]]
# What every saved fit answers, if the fit itself does.
NEED_NO_ROWS = {"coef", "formula", "nobs", "summary", "glance", "tidy", "vcov", "sigma", "deviance"}
NEED_NO_ROWS |= {"df_residual", "logLik", "AIC", "BIC", "coeftest", "linearHypothesis"}
DRAW = {"plot", "abline", "avPlots", "crPlots", "coefplot", "validationplot", "influencePlot"}
DRAW |= {"emmip"}
# A pickled fit keeps only the columns that it uses.
NEED_OTHER_COLUMNS = {"add1"}
EMPTY_WITHOUT_TERMS = {"termplot"}

pytestmark = pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")


@cache
def fit_of(name, kind):
    formula, options = KINDS[kind]
    return MODELS[name]["fit"](formula, TABLE, **options)


def ask(name, generic, fit):
    return getattr(r, generic)(fit, **arguments(MODELS[name], generic, fit))


def is_substantial(answer):
    """Whether it has finite numbers, a drawing, or a printout with numbers and none missing."""
    match answer:
        case pd.Series() | pd.DataFrame():
            numbers = pd.DataFrame(answer).select_dtypes(["number", "bool"]).to_numpy(float)
            return np.isfinite(numbers).any() and not np.isinf(numbers).all(axis=1).any()
        case np.ndarray() | float() | int():
            return np.size(answer) and np.isfinite(answer).all()
        case tuple() | list():
            return answer and all(map(is_substantial, answer))
        case dict():
            return is_substantial(list(answer.values()))
        case Figure():
            return is_substantial(answer.axes)
        case Axes():
            return answer.has_data()
        case Line2D():
            return answer.axes is not None
        case str():
            return re.match(r"(y|cbind\(y, .*\)) ~ ", answer)
    return re.search(r"\d", str(answer)) and not re.search(r"\bnan\b| at 0x", str(answer))


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_each_generic_answers_or_refuses_by_name(name, kind):
    fit, model = fit_of(name, kind), MODELS[name]
    undefined = UNDEFINED | model.get("UNDEFINED", {})
    empty = EMPTY_WITHOUT_TERMS | model.get("EMPTY_WITHOUT_TERMS", set())
    assert model["ANSWERS"] <= set(GENERICS)
    for generic in GENERICS:
        if generic not in model["ANSWERS"]:
            with pytest.raises(r.RlinregError) as refusal:
                ask(name, generic, fit)
            # With no variable to draw against, it is the formula that is refused.
            if (generic, kind) == ("emmip", "intercept_only"):
                continue
            assert str(refusal.value).startswith(f"{generic}() has no "), generic
            assert fit.title in str(refusal.value)
        elif kind in undefined.get(generic, ()):
            with pytest.raises(r.RlinregError, match=r"^(?!\w+\(\) has no (method|valid))"):
                ask(name, generic, fit)
        elif generic != "plot" or kind in ("ordinary", "intercept_only"):
            answer = ask(name, generic, fit)
            if answer is None:
                assert generic == "weights" and kind != "weighted"
            elif kind == "intercept_only" and generic in empty:
                assert not is_substantial(answer), generic
            else:
                assert is_substantial(answer), generic


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_the_answers_agree_with_one_another(name, kind):
    fit, answers = fit_of(name, kind), MODELS[name]["ANSWERS"]
    on_response_scale = MODELS[name].get("ON_RESPONSE_SCALE", {})
    coefficients = estimates(fit)
    assert_same(fit.coefficients, r.coef(fit))
    assert_allclose(estimates(r.update(fit)), coefficients)
    assert repr(fit) != object.__repr__(fit)
    if {"fitted", "predict"} <= answers and MODELS[name].get("FITS_EACH_ROW", True):
        assert_allclose(r.predict(fit, TABLE, **on_response_scale), r.fitted(fit), atol=1e-9)
    if {"fitted", "resid", "nobs"} <= answers and MODELS[name].get("FITS_EACH_ROW", True):
        assert_allclose((r.fitted(fit) + r.resid(fit, "response")).T - TABLE.y, 0, atol=1e-9)
        assert r.nobs(fit) == len(TABLE)
    if {"vcov", "tidy"} <= answers and MODELS[name].get("TIDIES_COEFFICIENTS", True):
        errors = r.tidy(fit)["std.error"].dropna()
        assert_allclose(np.diag(r.vcov(fit, complete=False)) ** 0.5, errors)
    if "confint" in answers:
        if coefficients.ndim > 1:
            coefficients = coefficients.unstack().set_axis(r.confint(fit).index)
        bounds = r.confint(fit).dropna().iloc[-coefficients.count() :]
        assert (bounds.iloc[:, 0] < coefficients.dropna()).all()
        assert (bounds.iloc[:, 1] > coefficients.dropna()).all()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))])
def test_a_copy_is_the_same_fit(name, duplicate):
    fit = fit_of(name, "ordinary")
    twin = duplicate(fit)
    assert repr(twin) == repr(fit)
    assert_allclose(estimates(r.update(twin)), estimates(fit))


@pytest.fixture(scope="module")
def printed_elsewhere():
    """What a fresh process prints, whose only import is that of unpickling."""
    script = (
        "import pickle, sys; questions = pickle.load(sys.stdin.buffer); r = sys.modules['rlinreg'];"
        "print(repr({name: {each: str(getattr(r, each)(fit, **named)) for each, named in asked}"
        " for name, (fit, asked) in questions.items()}))"
    )
    questions = {}
    for name, model in MODELS.items():
        fit, generics = fit_of(name, "ordinary"), printable(model)
        questions[name] = fit, [(each, arguments(model, each, fit)) for each in generics]
    command = [sys.executable, "-W", "ignore", "-c", script]
    printed = subprocess.check_output(command, input=pickle.dumps(questions))
    return literal_eval(printed.decode().splitlines()[-1])


def printable(model):
    undefined = UNDEFINED | model.get("UNDEFINED", {})
    answers = model["ANSWERS"] - DRAW - NEED_OTHER_COLUMNS
    return sorted(each for each in answers if "ordinary" not in undefined.get(each, ()))


@pytest.mark.parametrize("name", MODELS)
def test_a_fresh_process_gives_the_same_answers(name, printed_elsewhere):
    fit = pickle.loads(pickle.dumps(fit_of(name, "ordinary")))
    here = {generic: str(ask(name, generic, fit)) for generic in printable(MODELS[name])}
    assert printed_elsewhere[name] == here


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_a_saved_fit_answers_the_same_or_says_that_it_needs_the_data(name, kind, tmp_path):
    fit, model = fit_of(name, kind), MODELS[name]
    r.save(fit, tmp_path / "fit.json")
    loaded = r.load(tmp_path / "fit.json")
    assert repr(loaded) == repr(fit)
    if "predict" in model["ANSWERS"]:
        assert_same(r.predict(loaded, TABLE), r.predict(fit, TABLE))
    assert_same(estimates(r.update(loaded, data=TABLE)), estimates(fit))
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


@pytest.mark.parametrize("name", MODELS)
def test_a_column_given_as_any_option_raises_only_our_own_error(name):
    fit, escaped = fit_of(name, "ordinary"), []
    for generic in sorted(MODELS[name]["ANSWERS"] - DRAW):
        function, usual = getattr(r, generic), arguments(MODELS[name], generic, fit)
        for option in list(inspect.signature(function.dispatch(type(fit))).parameters)[1:]:
            try:
                function(fit, **usual | {option: TABLE.g})
            except r.RlinregError:
                pass
            except Exception as error:
                escaped.append(f"{generic}({option}=): {error!r}")
    assert not escaped
