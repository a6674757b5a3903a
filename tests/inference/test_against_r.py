"""Every function of the toolbox on every kind of fit, against what record.R recorded."""

import io
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from r_answers import assert_same, dataset, read_answers

import rlinreg as r

ANSWERS = read_answers(Path(__file__).with_name("answers.jsonl"))
d = dataset("mixed").head(28)
FITS = {
    "plain": ("y ~ x + z + k", {}),
    "factors": ("y ~ x * a + l", {}),
    "weighted": ("y ~ x + a", {"weights": "z"}),
    "zero_weights": ("y ~ x + z + l", {"weights": "w"}),
    "aliased": ("y ~ x + I(2 * x) + z", {}),
    "offset": ("y ~ x + l + offset(z/2)", {}),
    "no_intercept": ("y ~ 0 + a + x", {}),
    "intercept_only": ("y ~ 1", {}),
    "omitted": ("y ~ x + gap", {"subset": "z > 2"}),
    "excluded": ("y ~ x + gap", {"na_action": "exclude"}),
    "leverage_one": ("y ~ x + I(z == 2.03)", {}),
    "few_df": ("y ~ x + z", {"subset": "1:6"}),
}


@cache
def fit_named(name):
    formula, options = FITS[name]
    return r.lm(formula, d, **options)


def both(table):
    return [table, table]


def table_of(table):
    labels = table.filter(["term", "Step", "method"]).to_numpy().ravel()
    return [table.select_dtypes("number"), "|".join(labels)]


def with_output(function, *arguments, **options):
    with redirect_stdout(io.StringIO()) as output:
        return function(*arguments, **options), output.getvalue().removesuffix("\n")


def stepped(fit, *arguments, **options):
    chosen, trace = with_output(r.step, fit, *arguments, **options)
    return [*table_of(chosen.anova), trace, chosen.coefficients]


def first(fit):
    return fit.coefficients.index[0]


def last(fit):
    return fit.coefficients.index[-1]


def larger(fit):
    return r.update(fit, ". ~ . + o")


def added(table):
    return table.filter(regex=r"^\.").head(4)


def ridge(fit, lambda_):
    return r.lm_ridge(r.formula(fit), d, lambda_)


def scalars(fit):
    functions = r.sigma, r.deviance, r.nobs, r.df_residual, r.AIC, r.BIC
    return np.r_[[each(fit) for each in functions], r.extractAIC(fit), r.extractAIC(fit, 2, 3)]


def hc_types(fit):
    types = "HC0", "HC1", "HC2", "HC4", "HC4m", "HC5"
    return np.column_stack([np.diag(r.vcovHC(fit, each)) for each in types])


def robust_hypothesis(fit):
    equations = [f"{first(fit)} = 2 * {last(fit)}", "x"]
    return both(r.linearHypothesis(fit, equations, test="Chisq", vcov=r.vcovHC(fit, "HC0")))


def augment_new(fit):
    logged = r.update(fit, "log(.) ~ .")
    return added(r.augment(logged, newdata=d.head(4), interval="confidence", se_fit=True))


def ridge_fields(fit):
    path = ridge(fit, [1, 2])
    return [ridge(fit, 2), ridge(fit, [0.5, 10]), path.coef, np.r_[path.GCV, path.scales]]


def bptests(fit):
    return [r.bptest(fit), r.bptest(fit, studentize=False)]


QUESTIONS = {
    "anova": lambda fit: both(r.anova(fit)),
    "anova_f": lambda fit: both(r.anova(fit, larger(fit))),
    "anova_chisq": lambda fit: both(r.anova(larger(fit), fit, test="Chisq", scale=2)),
    "anova_cp": lambda fit: both(r.anova(fit, larger(fit), test="Cp")),
    "confint": lambda fit: r.confint(fit, level=0.975),
    "vcov": r.vcov,
    "scalars": scalars,
    "formula": r.formula,
    "logLik": r.logLik,
    "vcovHC": r.vcovHC,
    "hc_types": hc_types,
    "coeftest": r.coeftest,
    "coeftest_robust": lambda fit: r.coeftest(fit, r.vcovHC(fit, "HC1"), df=np.inf),
    "hypothesis": lambda fit: both(r.linearHypothesis(fit, f"{last(fit)} = 1.5")),
    "hypothesis_robust": robust_hypothesis,
    "bptest": bptests,
    "hatvalues": r.hatvalues,
    "rstandard": r.rstandard,
    "rstudent": r.rstudent,
    "cooks_distance": r.cooks_distance,
    "dffits": r.dffits,
    "covratio": r.covratio,
    "dfbeta": lambda fit: r.dfbeta(fit).head(),
    "dfbetas": lambda fit: r.dfbetas(fit).head(),
    "vif": r.vif,
    "boxcox": lambda fit: r.boxcox(fit, plotit=False, interp=True).y[::11],
    "update": lambda fit: r.update(fit, "log(.) ~ . - x + k:l", subset="k > 1").coefficients,
    "drop1": lambda fit: both(r.drop1(fit, test="F")),
    "drop1_scope": lambda fit: both(r.drop1(fit, "~ x", test="Chisq", k=3)),
    "add1": lambda fit: both(r.add1(fit, "~ . + o * b", test="Chisq")),
    "add1_cp": lambda fit: both(r.add1(fit, ["o", "b"], test="F", scale=2)),
    "step_backward": lambda fit: stepped(fit, k=4),
    "step_forward": lambda fit: stepped(fit, "~ . + o + a * z", direction="forward"),
    "step_both": lambda fit: stepped(fit, {"lower": "~ x", "upper": "~ . + a * z"}, scale=1),
    "tidy": lambda fit: table_of(r.tidy(fit, conf_int=True)),
    "tidy_anova": lambda fit: table_of(r.tidy(r.anova(fit))),
    "tidy_comparison": lambda fit: table_of(r.tidy(r.anova(fit, larger(fit)))),
    "tidy_coeftest": lambda fit: table_of(r.tidy(r.coeftest(fit), conf_int=True, conf_level=0.9)),
    "tidy_hypothesis": lambda fit: table_of(r.tidy(r.linearHypothesis(fit, ["x = 1", first(fit)]))),
    "glance": lambda fit: table_of(r.glance(fit)),
    "augment": lambda fit: [added(r.augment(fit)), "|".join(r.augment(fit).columns)],
    "augment_data": lambda fit: added(r.augment(fit, data=d)),
    "augment_new": augment_new,
    "lm_ridge": ridge_fields,
    "select": lambda fit: with_output(r.select, ridge(fit, np.arange(21) / 4))[1],
}


@pytest.mark.filterwarnings("ignore::rlinreg.RlinregWarning")
@pytest.mark.parametrize("answer", ANSWERS, ids=lambda each: f"{each['question']}-{each['fit']}")
def test_the_answer_is_rs(answer):
    got = QUESTIONS[answer["question"]](fit_named(answer["fit"]))
    for part, wanted in zip(got if type(got) is list else [got], answer["parts"], strict=True):
        assert_same(part, wanted, rtol=1e-7)


def test_r_answered_every_question():
    assert {answer["question"] for answer in ANSWERS} == QUESTIONS.keys()
