import contract as c

from rlinreg.models.nls.fit import nls

CURVES = {
    "y ~ x + z + g": ("y ~ a[g] * exp(b * x) + c * z", {"a": [0, 0, 0], "b": 0, "c": 0}),
    "y ~ 0 + x + z": ("y ~ a * exp(b * x) + c * z", {"a": 1, "b": 0, "c": 0}),
    "y ~ 1": ("y ~ a", {"a": 0}),
}


def fit(formula, table, **options):
    curve, start = CURVES[formula]
    return nls(curve, table, start, **options)


KINDS = set(c.KINDS) - {"aliased"}
ANSWERS = c.ANY_MODEL - {"model_matrix"} | c.MEANS | c.COVARIANCE | c.LIKELIHOOD
ANSWERS |= {"tidy", "augment", "summary", "glance", "anova", "confint", "confint_default"}
ANSWERS |= {"coeftest", "coefci", "linearHypothesis", "deltaMethod", "glht", "waldtest", "coefplot"}
ANSWERS |= c.EFFECTS
ARGUMENTS = {
    "linearHypothesis": lambda fit: {"hypothesis_matrix": fit.coef.index[-1]},
    "deltaMethod": lambda fit: {"g": f"{fit.coef.index[-1]} / 2"},
}
# They need a second fit.
UNDEFINED = dict.fromkeys(["anova", "waldtest", "lrtest"], KINDS) | {"coefplot": set()}


def SLOPES(fit):
    return ["b", "c"]
