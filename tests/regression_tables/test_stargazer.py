"""What has no counterpart in R, or where R is wrong."""

import code
import math
import pickle
import re

import numpy as np
import pandas as pd
import pytest

import rlinreg as r
from rlinreg import RlinregError, stargazer


@pytest.fixture
def fits(mtcars, fit):
    return [r.lm("mpg ~ wt", mtcars), fit]


def text(*fits, **options):
    return str(stargazer(*fits, type="text", **options))


def words(*fits, layout="t", **options):
    return text(*fits, table_layout=layout, **options).split()


def robust(fit):
    return r.coeftest(fit, r.vcovHC)["Std. Error"]


@pytest.mark.parametrize(
    "spelling",
    [
        lambda fits: r.vcovHC,
        lambda fits: "HC3",
        lambda fits: robust,
        lambda fits: [r.vcovHC, r.vcovHC(fits[1])],
        lambda fits: [r.vcovHC(fit).iloc[::-1, ::-1] for fit in fits],
        lambda fits: [r.vcovHC(fit).to_numpy() for fit in fits],
        lambda fits: [r.vcovHC(fit).to_numpy().tolist() for fit in fits],
        lambda fits: [robust(fit).iloc[::-1] for fit in fits],
        lambda fits: [robust(fit).iloc[::-1].to_dict() for fit in fits],
        lambda fits: [robust(fit).reset_index(drop=True) for fit in fits],
    ],
)
def test_every_spelling_of_errors_gives_one_table(fits, spelling):
    wanted = words(fits, se=[robust(fit).tolist() for fit in fits])
    assert words(fits, se=spelling(fits)) == wanted != words(fits)


def test_one_model_needs_no_list(fit):
    for se in (robust(fit), robust(fit).tolist(), r.vcovHC(fit)):
        assert words(fit, se=se) == words(fit, se=r.vcovHC)


def test_errors_skip_an_aliased_coefficient(mtcars):
    fit = r.lm("mpg ~ wt + I(2 * wt) + hp", mtcars)
    wanted = ["wt", "(2.000)", "I(2", "*", "wt)", "hp", "(3.000)", "Constant", "(1.000)"]
    for se in ([1, 2, 3], [1, 2, math.nan, 3], np.diag([1.0, 4, 9])):
        assert words(fit, se=[se], report="vs") == wanted


def test_a_coefficient_with_no_error_has_no_stars(fit):
    shown = ["wt", "-3.878", "hp", "-0.032***", "(0.001)", "Constant", "37.227"]
    assert words(fit, se=[{"hp": 0.001, "other": 1}]) == shown
    assert words(fit, se=[math.nan]) == ["wt", "-3.878", "hp", "-0.032", "Constant", "37.227"]


def test_coefficients_that_share_a_name_keep_their_own_rows():
    table = pd.DataFrame({"a": list("abababab"), "ab": [1, 4, 2, 8, 5, 7, 1, 3], "y": range(8)})
    fit = r.lm("y ~ a + ab", table)
    first, second = (f"{each:.3f}" for each in fit.coef.iloc[1:])
    assert words(fit, report="vc", omit="Constant") == ["ab", first, "ab", second]


def test_odds_ratios_keep_their_tests(fit):
    options = {"apply_coef": math.exp, "keep": "wt", "report": "vc*t"}
    wanted = ["wt", "0.021***", "t", "=", "-6.129"]
    assert words(fit, **options)[:6] == [*wanted, "Note:"]
    assert words(fit, t_auto=False, p_auto=False, **options) == wanted


def bounds(*fits, **options):
    found = re.findall(
        r"\((-?[\d.]+), (-?[\d.]+)\)", text(*fits, ci=True, digits=5, intercept_top=True, **options)
    )
    return pytest.approx(np.array(found, dtype=float), abs=1e-5)


def test_intervals_are_the_models_own(fit, mtcars):
    tests, logistic = r.coeftest(fit, r.vcovHC), r.glm("am ~ wt", r.binomial, mtcars)
    instrumented = r.ivreg("mpg ~ wt | disp", data=mtcars)
    assert r.confint(fit, level=0.9).to_numpy() == bounds(fit, ci_level=0.9)
    assert r.confint(tests).to_numpy() == bounds(tests)
    assert r.confint(tests).to_numpy() == bounds(fit, se=r.vcovHC)
    assert r.confint(instrumented).to_numpy() == bounds(instrumented)
    assert r.confint_default(logistic).to_numpy() == bounds(logistic)
    assert words(r.linreg("mpg ~ wt", mtcars, ridge=5), ci=True, keep="wt")[2] == "Note:"


def test_intervals_are_transformed_once_with_the_estimate(mtcars):
    fit = r.glm("vs ~ scale(mpg)", r.binomial, mtcars)
    own = r.confint_default(fit).to_numpy()
    for more in ({}, {"apply_ci": np.exp}, {"apply_se": np.exp}, {"ci_custom": [np.exp(own)]}):
        assert np.exp(own) == bounds(fit, apply_coef=np.exp, **more)
    assert np.exp(own) == bounds(fit, apply_ci=np.exp)
    assert -own[:, ::-1] == bounds(fit, apply_coef=np.negative)
    with pytest.raises(RlinregError, match="apply_coef"):
        text(fit, coef=[np.exp(r.coef(fit))], ci=True)


def test_a_note_appears_only_if_the_printed_numbers_are_not_rs(fit, mtcars):
    def is_noted(*fits, **options):
        return "Note: " in text(*fits, omit_table_layout="n", **options)

    gaussian, counts = r.glm("mpg ~ wt", data=mtcars), r.glm("carb ~ wt", r.poisson, mtcars)
    assert is_noted(fit, ci=True)
    assert is_noted(gaussian)
    assert is_noted(r.glm_nb("hp ~ wt", mtcars))
    assert is_noted(fit, coef=[{"wt": 46031.016}])
    assert not is_noted(fit, coef=[{"wt": 46031.02, "hp": 1e9}])
    assert not is_noted(fit, ci=True, digits=2, keep="hp")
    assert not is_noted(fit, ci=True, report="vc*")
    assert not is_noted(gaussian, omit_stat="ll")
    assert not is_noted(counts, ci=True)
    assert "\n% Note: " in str(stargazer(gaussian))
    assert "<p>Note: " in stargazer(gaussian)._repr_html_()


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
@pytest.mark.parametrize("form", ["text", "latex", "html"])
def test_a_fit_that_did_not_converge_is_marked_in_any_layout(fit, mtcars, form):
    stopped = r.glm("am ~ wt", r.binomial, mtcars, maxit=2)
    table = stargazer(fit, stopped, r.coeftest(stopped), type=form, table_layout="t")
    assert re.findall(r"Model \((\d)\) did not converge", str(table)) == ["2", "3"]


def test_an_interaction_has_one_row_in_any_order(mtcars):
    table = mtcars.assign(time=["1:2:3", "1:3:2", "0:0:0", "3:2:1"] * 8)
    first, second = r.lm("mpg ~ time * wt * am", table), r.lm("mpg ~ am * wt * time", table)
    lines = text(first, r.coeftest(second), table_layout="t", report="vc", no_space=True)
    rows = [line.split() for line in lines.strip().splitlines()]
    assert len(rows) == len(first.coef)
    assert all(row[1:2] == row[2:] for row in rows)
    chosen = {"keep": "^am:wt$", "covariate_labels": {"am:wt": "Both"}, "report": "v"}
    assert words(first, second, **chosen) == ["Both"]
    with pytest.raises(RlinregError, match="as a dict"):
        text(first, second, covariate_labels=list("abcdefghijklmnop"))


def test_an_unknown_extension_is_refused_before_any_file_is_written(fit, tmp_path):
    with pytest.raises(RlinregError, match="docx"):
        stargazer(fit, out=[tmp_path / "a.tex", tmp_path / "a.docx"])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("escape", [True, False])
def test_signs_become_commands_but_greek_words_stay(fit, escape):
    latex = str(stargazer(fit, title="≥65 β₁ λογος", escape=escape))
    assert r"\ensuremath{\geq}65 \ensuremath{\beta}\ensuremath{{}_1} λογος" in latex


def test_models_without_tests_get_no_stars(mtcars):
    ridge = r.linreg("mpg ~ wt", mtcars, ridge=5)
    estimate, error = r.tidy(ridge).iloc[1, 1:3]
    assert words(ridge, keep="wt") == ["wt", f"{estimate:.3f}", f"({error:.3f})"]
    assert words(ridge, layout="m", model_names=True) == ["ridge"]


def test_the_log_likelihood_is_the_fits_own(mtcars):
    fit = r.glm("mpg ~ wt", data=mtcars)
    assert words(fit, layout="s", keep_stat="ll")[:3] == ["Log", "Likelihood", "-80.015"]


def test_large_numbers_keep_their_digits(fit):
    assert words(fit, coef=[{"wt": 12345678.9}], report="c")[0] == "12,345,678.900"


def test_an_omitted_term_is_looked_for_in_each_model(fits):
    assert words(fits, layout="o", omit="hp", omit_labels="Power") == ["Power", "No", "Yes"]


def test_rows_are_chosen_and_labelled(fit):
    assert words(fit, report="v", keep=["wt", "hp"], omit="hp") == ["wt"]
    assert words(fit, report="v", order=[2, 0], omit=1) == ["Constant", "hp"]
    labels = {"hp": "Power", "(Intercept)": "One"}
    assert words(fit, report="v", order=1, covariate_labels=labels) == ["Power", "wt", "One"]


def test_the_note_has_the_stars_that_are_used(fit):
    options = {"star_cutoffs": [0.1, None, 0.001], "star_char": ["+", "", "!"]}
    note = words(fit, layout="n", notes="[*] [0.***] [.*]", **options)
    assert note == ["Note:", "+p<0.1;", "!p<0.001", "10", "0.001", ".1"]
    assert words(fit, report="c*", star_cutoffs=None) == ["-3.878", "-0.032", "37.227"]


def test_added_lines_have_three_spellings(fits):
    for lines in ([["FE", "no", 2.5]], ["FE", "no", 2.5], {"FE": ["no", 2.5]}):
        assert words(fits, layout="a", add_lines=lines) == ["FE", "no", "2.5"]


def test_a_label_in_the_title_is_the_tables_label(fit):
    latex = str(stargazer(fit, title=r"\label{tab:a_1} 5% of cars"))
    assert "\\caption{5\\% of cars}\n  \\label{tab:a_1}" in latex


def test_only_labels_can_be_markup(mtcars):
    fit = r.lm("mpg ~ hp + I(wt^2)", mtcars)
    latex = str(stargazer(fit, covariate_labels=r"$\beta$", escape=False))
    assert "\n$\\beta$ &" in latex
    assert r"I(wt\textasciicircum{}2) &" in latex


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.tex", "latex"), ("a.htm", "html"), ("a.HTML", "html"), ("a.txt", "text"), ("a", None)],
)
@pytest.mark.parametrize("asked", ["latex", "html", "text"])
def test_the_extension_chooses_a_files_form(fit, tmp_path, name, form, asked):
    table = stargazer(fit, type=asked, out=tmp_path / name)
    assert str(table) == str(stargazer(fit, type=asked))
    assert (tmp_path / name).read_text() == f"{stargazer(fit, type=form or asked)}\n"


def test_a_file_can_be_a_whole_document(fit, tmp_path):
    latex, html = paths = [tmp_path / "a.tex", tmp_path / "a.html"]
    stargazer(fit, out=paths, out_header=True, align=True, title="Café")
    assert latex.read_text("utf-8").startswith("\\documentclass{article}\n\\usepackage{dcolumn}\n")
    assert re.fullmatch(r"(?s)<!DOCTYPE html>.*Caf&#233;.*</html>\n", html.read_text("ascii"))


def test_a_prompt_shows_it_once_and_a_script_prints_it(fit, capsys):
    code.InteractiveConsole({"stargazer": stargazer, "fit": fit}).push(
        "stargazer(fit, type='text')"
    )
    assert capsys.readouterr().out == text(fit) + "\n"
    print(stargazer(fit, type="text"))
    assert capsys.readouterr().out == text(fit) + "\n"


def test_a_notebook_gets_html_whatever_the_type(fit, capsys):
    table = pickle.loads(pickle.dumps(stargazer(fit)))
    assert str(stargazer(fit, type="html")) in table._repr_html_()
    assert not capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"se": [[1, 2, 3]]}, "se for model 1 has 3 values, but the model has 2 coefficients"),
        ({"se": [None, None, None]}, "one entry for each model, and the table has 2"),
        ({"se": np.eye(2)}, "one entry for each model"),
        ({"se": [None, np.eye(2)]}, "se for model 2 is read as a covariance .* 3 x 3"),
        ({"se": [{"weight": 1}]}, "is labelled 'weight'"),
        ({"se": [[1, -1]]}, "negative"),
        ({"p": [[0.5, 2]]}, "p for model 1 must be between 0 and 1"),
        ({"ci_custom": [[1, 2]]}, "lower and upper bounds"),
        ({"keep": "factor(cyl"}, r"re\.escape"),
        ({"keep": 3}, "from 0 to 2"),
        ({"order": [2, 1], "covariate_labels": ["A", "B"]}, "count from 0 here and from 1 in R"),
        ({"covariate_labels": {"wtt": "Weight"}}, "Did you mean 'wt'"),
        ({"omit": "hp", "omit_labels": ["a", "b"]}, "one label for each"),
        ({"add_lines": [["a", 1, 2, 3]]}, "too long"),
        ({"omit_stat": "r2"}, "omit_stat must be one of"),
        ({"star_cutoffs": [0.01, 0.05]}, "must fall"),
        ({"label": r"a}\input{b"}, "label must be"),
        ({"column_sep_width": r"1pt}\input{b"}, "a length"),
        ({"style": "apsr"}, "style must be one of"),
        ({"column_label": "a"}, "Did you mean 'column_labels'"),
        ({"out": "no/such/folder/a.tex"}, "out cannot be written"),
    ],
)
def test_bad_arguments_are_explained(fits, options, message):
    with pytest.raises(RlinregError, match=message):
        stargazer(fits, **options)


def test_what_has_no_coefficient_table_is_refused(mtcars, fit):
    endless = []
    endless.append(endless)
    for given, message in [
        ([], "at least one fit"),
        ("text", r"stargazer\(\) needs a fit"),
        ([fit, mtcars], "by itself"),
        (r.lm_ridge("mpg ~ wt + hp", mtcars), r"stargazer\(\) has no method"),
        (endless, "nested"),
    ]:
        with pytest.raises(RlinregError, match=message):
            stargazer(given)
    with pytest.raises(RlinregError, match="needs a fit that coeftest"):
        stargazer(r.coeftest(fit), se=r.vcovHC)
