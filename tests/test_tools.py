"""What users' tools show: help, an editor's signatures, a type checker, and tracebacks."""

import inspect
import re
import subprocess
import sys
import traceback

import jedi
import pytest
from mypy import api

import rlinreg as r

FUNCTIONS = sorted(name for name in r.__all__ if inspect.isfunction(getattr(r, name)))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_help_gives_every_argument_and_the_result(name):
    function = getattr(r, name)
    text, signature = inspect.getdoc(function).partition(">>>")[0], inspect.signature(function)
    named = [
        key
        for key, each in signature.parameters.items()
        if each.kind is not each.VAR_KEYWORD and key != "arguments"
    ]
    assert [key for key in named if not re.search(rf"(?m)`{key}\b|^ +\*?{key}:", text)] == []
    assert "Returns:" in text or signature.return_annotation is None


@pytest.mark.parametrize(
    ("name", "phrase"), {"predict": 'type="response"', "coef": 's="lambda.min"'}.items()
)
def test_help_has_the_arguments_of_each_model(name, phrase):
    assert phrase in getattr(r, name).__doc__


@pytest.mark.parametrize(
    ("name", "argument"),
    {
        "predict": "newdata",
        "vcovHC": "type",
        "emmeans": "specs",
        "lm": "weights",
        "step": "scope",
    }.items(),
)
def test_an_editor_shows_the_arguments(name, argument, pytestconfig):
    project = jedi.Project(pytestconfig.rootpath)
    script = jedi.Script(
        f"import rlinreg\nrlinreg.{name}(",
        project=project,
        environment=jedi.InterpreterEnvironment(),
    )
    signature = script.get_signatures()[0]
    assert signature.name == name
    assert argument in [each.name for each in signature.params]


def test_a_type_checker_finds_just_the_mistakes_of_users_scripts(pytestconfig, monkeypatch):
    monkeypatch.chdir(pytestconfig.rootpath)
    scripts = sorted(pytestconfig.rootpath.glob("tests/user_scripts/*.py"))
    report = api.run([*map(str, scripts), "--follow-imports=silent"])[0]
    marked = {
        (script.name, str(number))
        for script in scripts
        for number, line in enumerate(script.read_text("utf-8").splitlines(), 1)
        if line.endswith("# mistake")
    }
    assert marked
    assert set(re.findall(r"(\w+\.py):(\d+): error", report)) == marked, report


@pytest.mark.skipif(sys.flags.dev_mode, reason="Development mode keeps the whole traceback.")
@pytest.mark.parametrize(
    "mistake",
    [
        lambda fit: r.lm("mpg ~ weigth", r.data("mtcars")),
        lambda fit: r.predict(fit, {"weight": [3]}),
        lambda fit: fit.predict({"wt": [3]}, intervl="confidence"),
        lambda fit: fit.summary(correlation="yes"),
        lambda fit: r.update(fit, ". ~ . + log(nothing)"),
        lambda fit: r.emmeans(fit, "wt").summary(adjust="tuky"),
        lambda fit: r.load("no such folder/fit.json"),
        lambda fit: r.stargazer(fit, out="no such folder/table.tex"),
        lambda fit: r.TukeyHSD(r.linreg("mpg ~ wt", r.data("mtcars"), 1)),
    ],
)
def test_our_own_errors_show_only_the_users_line(mistake, fit):
    with pytest.raises(r.RlinregError) as caught:
        mistake(fit)
    printed = "".join(traceback.format_exception(caught.value))
    assert set(re.findall(r'File "(.*)"', printed)) == {__file__}


@pytest.mark.skipif(sys.flags.dev_mode, reason="Development mode keeps the whole traceback.")
@pytest.mark.parametrize(
    ("fitter", "field"), [(r.lm, "x"), (r.lm, "y"), (r.glm, "residuals"), (r.glm, "prior_weights")]
)
def test_a_field_that_needs_the_rows_shows_only_the_users_line(fitter, field, tmp_path):
    r.save(fitter("mpg ~ wt", data=r.data("mtcars")), tmp_path / "fit.json")
    with pytest.raises(r.DataError, match=f"^The field {field} needs the data") as caught:
        getattr(r.load(tmp_path / "fit.json"), field)
    assert len(traceback.extract_tb(caught.tb)) == 1


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_shortens_its_tracebacks(name):
    assert getattr(r, name).__code__ is r.lm.__code__


def test_development_mode_shows_the_whole_traceback():
    command = [sys.executable, "-X", "dev", "-c", "import rlinreg; rlinreg.lm('y ~ x', {'y': [1]})"]
    assert "preparation.py" in subprocess.run(command, capture_output=True, text=True).stderr
