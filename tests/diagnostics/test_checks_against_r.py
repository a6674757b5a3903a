"""The questions of record_checks.R, asked of the same fits."""

import contextlib
import io
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from r_answers import assert_same, dataset, read_answers

import rlinreg as r
from rlinreg.display.abbreviation import abbreviated

ANSWERS = read_answers(Path(__file__).with_name("checks.jsonl"))
long = dataset("mixed")
d = long.iloc[:24]
TIGHT = {"control": {"epsilon": 1e-14, "maxit": 100}}
FITS = {
    "plain": lambda: r.lm("y ~ x + log(z) + k", d),
    "factors": lambda: r.lm("y ~ x + poly(z, 2) + a + l", d),
    "interaction": lambda: r.lm("y ~ x * a + z", long),
    "no_intercept": lambda: r.lm("y ~ 0 + x + z", d),
    "omitted": lambda: r.lm("y ~ x + z + gap", d, subset="z > 2"),
    "weighted": lambda: r.lm("y ~ x + z + a", d, weights="k"),
    "excluded": lambda: r.lm("y ~ x + z + gap", d, na_action="exclude"),
    "aliased": lambda: r.lm("y ~ x + I(2 * x) + z", d),
    "offset": lambda: r.lm("y ~ x + k + offset(z/2)", d),
    "poisson": lambda: r.glm("k ~ x + z + a", r.poisson, d, **TIGHT),
    "binomial": lambda: r.glm("cbind(k, w + 1) ~ x + z", r.binomial, d, **TIGHT),
    "gamma": lambda: r.glm("y ~ x + z", r.Gamma("log"), d, weights="k", **TIGHT),
}


@cache
def fit_named(name):
    return FITS[name]()


def both(*tables):
    return [table for table in tables for _ in range(2)]


def htests(*tests):
    return [part for t in tests for part in ([t.statistic, *t.parameters.values(), t.p_value], t)]


def tops(parts):
    return [part.head(4) for part in parts]


def headless(thing):
    return str(thing).partition(" :\n")[2]


def measures(fit):
    found = r.influence_measures(fit)
    return [found.infmat.head(3), found.is_inf.sum()]


def verbose(fit):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        r.linearHypothesis(fit, ["x", "k"], verbose=True)
    return output.getvalue().removesuffix("\n")


QUESTIONS = {
    "waldtest": lambda fit: both(r.waldtest(fit, r.update(fit, ". ~ . - x"))),
    "waldtest_robust": lambda fit: both(r.waldtest(fit, ". ~ . - x", vcov=r.vcovHC, test="Chisq")),
    "lrtest": lambda fit: both(r.lrtest(r.update(fit, ". ~ . - x"), fit)),
    "hypothesis": lambda fit: r.linearHypothesis(fit, "x = 0.1"),
    "coefci": lambda fit: r.coefci(fit, level=0.9),
    "confint": lambda fit: r.confint(r.coeftest(fit, r.vcovHC, type="HC1"), "x"),
    "delta": lambda fit: both(r.deltaMethod(fit, "exp(x / 10) * x^2 - pnorm(x)", level=0.9)),
    "delta_test": lambda fit: both(r.deltaMethod(fit, "-2 / x", vcov=r.vcovHC, rhs=1)),
    "lm_influence": lambda fit: tops(r.lm_influence(fit)),
    "influence": lambda fit: tops(r.influence(fit)),
    "measures": measures,
    "measures_printed": lambda fit: headless(r.influence_measures(fit)),
    "measures_summary": lambda fit: headless(r.summary(r.influence_measures(fit))),
    "outliers": lambda fit: [r.outlierTest(fit), r.outlierTest(fit, np.inf, 3, order=False)],
    "terms": lambda fit: tops(r.predict(fit, long.iloc[29:33], type="terms", se_fit=True)[:2]),
    "partial": lambda fit: r.resid(fit, "partial").head(4),
    "termplot": lambda fit: [t.iloc[:3, 1:] for t in r.termplot(fit, plot=False, se=True).values()],
    "avPlots": lambda fit: [points.head(3) for points in r.avPlots(fit, id=False).values()],
    "frame": lambda fit: fit.model.select_dtypes("number").head(3),
    "ncvTest": lambda fit: [r.ncvTest(fit), r.ncvTest(fit, "~ z + b")],
    "correlation": lambda fit: r.summary(fit, correlation=True),
    "white": lambda fit: both(r.linearHypothesis(fit, "x = 1", white_adjust="hc4")),
    "term_intervals": lambda fit: tops(r.predict(fit, type="terms", terms="x", interval="c")[:4]),
    "dwtest": lambda fit: htests(r.dwtest(fit), r.dwtest(fit, alternative="two", exact=False)),
    "dwtest_ordered": lambda fit: htests(r.dwtest(fit, "~ y", "less", exact=False)),
    "bgtest": lambda fit: htests(
        r.bgtest(fit, 3), r.bgtest(fit, 2, type="F", fill=None), r.bgtest(fit, fill=1)
    ),
    "bgtest_ordered": lambda fit: both(r.coeftest(r.bgtest(fit, 2, order_by=fit.model.x))),
    "reset": lambda fit: htests(r.resettest(fit), r.resettest(fit, 3), r.resettest(fit, 2, "prin")),
    "reset_regressor": lambda fit: htests(r.resettest(fit, 3, "regressor")),
    "reset_robust": lambda fit: [[r.resettest(fit, vcov=r.vcovHC).p_value]],
    "shapiro": lambda _: htests(r.shapiro_test(d.gap))[:1],
    "qqnorm": lambda _: [r.qqnorm(y, plot_it=False).x for y in (d.gap, d.k.iloc[:7])],
    "in_turn": lambda fit: both(r.waldtest(fit, "k", 1), r.waldtest(fit), r.lrtest(fit)),
    "formula": lambda _: htests(r.dwtest("y ~ x", data=d), r.bptest("y ~ x", "~ z + a", data=d)),
    "matrix": lambda fit: [
        r.model_matrix("~ a * x + o", d.head(3)),
        r.model_matrix("gap ~ 0 + b + l", d).head(6),
        r.model_matrix("~ a", d.head(3), {"a": "contr.sum"}),
        r.model_matrix(fit, data=long.iloc[49:52]),
    ],
    "contrasts": lambda _: [
        *(r.contr_sum(4), r.contr_helmert(4), r.contr_SAS(list("abc"))),
        *(r.contr_poly(5, [1, 2, 4, 8, 9]), r.contr_poly(3, contrasts=False)),
    ],
    "stepAIC": lambda _: r.stepAIC(r.lm("y ~ x + z + k + w + a", d), trace=0).anova,
    "verbose": verbose,
    "abbreviate": lambda _: "|".join(
        abbreviated(
            [
                *("Sepal.Width", "bDrug A", "bdrug b", "abcdef", "abcdfe", "ab cd ef gh ij"),
                *("poly(z, 2)1", "I(z == 2.03)TRUE", "a b", "income:typeprof"),
            ]
        )
    ),
}


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
@pytest.mark.parametrize("answer", ANSWERS, ids=lambda each: f"{each['question']}-{each['fit']}")
def test_the_answer_is_rs(answer):
    got = QUESTIONS[answer["question"]](fit_named(answer["fit"]))
    for part, wanted in zip(got if type(got) is list else [got], answer["parts"], strict=True):
        assert_same(part, wanted, rtol=1e-6)


def test_r_answered_every_question():
    assert {answer["question"] for answer in ANSWERS} == QUESTIONS.keys()
