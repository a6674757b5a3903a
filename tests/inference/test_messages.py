"""Each refusal names its cause and the way out, and nonsense raises nothing else."""

import inspect

import numpy as np
import pandas as pd
import pytest

import rlinreg as r

REFUSALS = {
    "anova() needs a fit, such as one from lm(), not a list": lambda fit: r.anova([fit]),
    "Models 1 and 2 were fitted to different rows (32 and 21). Fit them all": lambda fit: r.anova(
        fit, r.update(fit, subset="cyl > 4")
    ),
    "different rows, though to as many": lambda fit: r.anova(
        r.update(fit, subset="1:16"), r.update(fit, subset="17:32")
    ),
    "different responses (mpg and log(mpg))": lambda fit: r.anova(fit, r.update(fit, "log(.) ~ .")),
    "Fit them with the same weights": lambda fit: r.anova(fit, r.update(fit, weights="cyl")),
    "no coefficient 'wtt'. Did you mean 'wt'?": lambda fit: r.confint(fit, "wtt"),
    "level must be a number between 0 and 1, such as 0.95": lambda fit: r.confint(fit, level=95),
    "type must be one of 'const', 'HC', 'HC0'": lambda fit: r.vcovHC(fit, "HC9"),
    "vcov must be a 3 x 3 matrix": lambda fit: r.coeftest(fit, np.eye(2)),
    "vcov has no entry for 'hp'": lambda fit: r.coeftest(fit, r.vcov(r.update(fit, "~ wt"))),
    "vcov is singular": lambda fit: r.linearHypothesis(fit, "wt", vcov=np.zeros((3, 3))),
    "Did you mean 'wt'": lambda fit: r.linearHypothesis(fit, "wtt = 0"),
    "follows from the others. Leave it out": lambda fit: r.linearHypothesis(fit, ["wt", "2 * wt"]),
    "rhs has 2 values for 1 restriction": lambda fit: r.linearHypothesis(fit, [0, 1, 0], [1, 2]),
    "aliased coefficients ('I(-wt)')": lambda fit: r.vif(r.update(fit, "~ . + I(-wt)")),
    "0 or less in 19 rows. Add a constant": lambda fit: r.boxcox(r.update(fit, "am ~ .")),
    "argument 'weight'. Did you mean 'weights'?": lambda fit: r.update(fit, weight="cyl"),
    "no term 'am' to drop. Its terms are: 'wt', 'hp'": lambda fit: r.drop1(fit, "am"),
    'no term to add. Write it as in "~ . + x"': lambda fit: r.add1(fit, "~ wt"),
    "the upper scope lacks: 'hp'": lambda fit: r.step(fit, "~ wt + am"),
    "terms that the model lacks: 'am'": lambda fit: r.step(fit, {"lower": "~ am"}),
    "its AIC is -Inf": lambda fit: r.step(r.update(fit, subset="1:3")),
    "For other rows, pass newdata=": lambda fit: r.augment(fit, r.data("cars")),
    "abline() needs a fit with at most one slope": r.abline,
}
TINY, EMPTY, MIXED, TABLE = 1e-320, [], ["wt", 1], pd.DataFrame()
NONSENSE = [
    *(None, -1, TINY, 10**400, np.nan, 1j, "", "~", "wt = = 1", b"wt", EMPTY, MIXED, {1: 2}),
    *(object(), np.ones((2, 2, 2)), pd.NA, TABLE),
]
# The few of those that mean something for an argument. For any other, only None may.
SENSIBLE = {
    **dict.fromkeys(["level", "conf_level", "scale", "k", "df", "ridge", "tol"], (None, TINY)),
    **dict.fromkeys(["rhs", "lambda_"], (None, TINY, -1)),
    "parm": (None, EMPTY, MIXED, TABLE),
    "ax": NONSENSE,  # Nothing is drawn.
}
OPTIONS = {
    r.vcovHC: ["type"],
    r.coeftest: ["type", "vcov_"],
    r.anova: ["test", "scale"],
    r.update: ["data", "ridge", "tol", "na_action"],
}
FUNCTIONS = [
    *(r.anova, r.confint, r.vcov, r.AIC, r.extractAIC, r.vcovHC, r.coeftest, r.linearHypothesis),
    *(r.bptest, r.rstandard, r.boxcox, r.update, r.drop1, r.add1, r.step, r.tidy, r.augment),
]
NEEDED = {
    r.linearHypothesis: {"hypothesis_matrix": "wt"},
    r.add1: {"scope": "am"},
    r.boxcox: {"plotit": False},
}


@pytest.mark.parametrize("message", REFUSALS)
def test_the_message(fit, message):
    with pytest.raises(r.RlinregError) as refusal:
        REFUSALS[message](fit)
    assert message in str(refusal.value)


@pytest.mark.parametrize("function", FUNCTIONS)
def test_nonsense_is_refused_by_our_own_error(fit, function):
    names = [*inspect.signature(function).parameters, *OPTIONS.get(function, [])]
    names = [name for name in names if name not in ("others", "arguments", "changes", "options")]
    valid = {names[0]: fit} | NEEDED.get(function, {})
    assert function(**valid) is not None
    for name in names:
        for nonsense in NONSENSE:
            try:
                function(**valid | {name: nonsense})
            except r.RlinregError:
                continue
            assert any(nonsense is each for each in SENSIBLE.get(name, [None])), (name, nonsense)


@pytest.mark.parametrize(
    ("level", "labels"),
    [(0.5, ["25 %", "75 %"]), (0.123, ["43.9 %", "56.1 %"]), (0.9999, ["0.005 %", "99.995 %"])],
)
def test_confint_labels_its_columns_as_r_does(fit, level, labels):
    assert list(r.confint(fit, level=level).columns) == labels


def test_defaults_may_be_spelled_out(fit):
    for table in (r.anova(fit), r.bptest(fit), r.linearHypothesis(fit, "wt")):
        assert r.tidy(table, conf_int=False, conf_level=0.95).equals(r.tidy(table))
    assert r.coeftest(fit, type=None).equals(r.coeftest(fit))
    assert r.predict([[1, 2]], [3, 4], None).tolist() == [11]
