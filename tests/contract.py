"""What the contract asks of each model: the kinds of fit, and the generics in groups.

A model joins with a module in interface/contracts/, which has `fit(formula, table, **options)` and
the sets `ANSWERS` and `KINDS`. Its `SENSITIVE` gives the reason for each change of the data that
rightly changes its results. A new generic joins a group here.
"""

from pathlib import Path
from runpy import run_path

import numpy as np
import pandas as pd

import rlinreg as r

_random = np.random.default_rng(0)
# Positive whole numbers as the response, so that they suit counts too.
TABLE = pd.DataFrame(_random.normal(size=(60, 3)), columns=["x", "z", "spare"]).assign(
    g=np.resize(list("abc"), 60),
    w=_random.uniform(0.5, 2, 60),
    instrument=lambda table: table.x + table.spare,
    firm=np.arange(60) // 5,
    period=np.arange(60) % 5,
    fold=np.arange(60) // 2 % 3 + 1,
    y=lambda table: 1.0 + _random.poisson(np.exp(1 + table.x / 2)),
)

KINDS = {
    "ordinary": ("y ~ x + z + g", {}),
    "weighted": ("y ~ x + z + g", {"weights": "w"}),
    "aliased": ("y ~ x + I(2 * x) + z", {}),
    "no_intercept": ("y ~ 0 + x + z", {}),
    "intercept_only": ("y ~ 1", {}),
}

# What follows from a recipe, from a mean function, and from one vector of estimates.
ANY_MODEL = {"coef", "formula", "model_matrix", "model_frame", "update", "nobs", "weights"}
MEANS = {"fitted", "resid", "predict"}
ESTIMATES = {"tidy", "augment", "abline", "coefplot"}
# What follows from each further hook.
COVARIANCE = {"vcov", "sigma", "deviance", "df_residual"}
WALD = {"confint", "coeftest", "coefci", "linearHypothesis", "waldtest", "deltaMethod", "vif"}
WALD |= {"confint_default", "Anova", "glht", "coefplot"}
SANDWICH = {"vcovHC", "vcovCL", "sandwich"}
AUTOCORRELATION = {"NeweyWest", "vcovHAC"}
EFFECTS = {"avg_slopes", "avg_comparisons", "avg_predictions"}
MARGINAL_MEANS = {"emmeans", "emtrends", "emmip"} | EFFECTS
COMPONENTS = {"MSEP", "RMSEP", "R2", "validationplot", "coefplot", "explvar"}
DELETION = {"rstandard", "rstudent", "cooks_distance", "dffits", "covratio", "dfbeta", "dfbetas"}
DELETION |= {"influencePlot"}
INFLUENCE = {"lm_influence", "influence", "influence_measures", "outlierTest", "hccm"}
TERM_PLOTS = {"termplot", "avPlots", "crPlots"}
LIKELIHOOD = {"logLik", "AIC", "BIC", "lrtest"}
SELECTION = {"drop1", "add1", "step", "stepAIC", "extractAIC"}

# What a generic needs beside the fit, or a function of the fit that gives it.
ARGUMENTS = {
    "add1": {"scope": "~ . + spare"},
    "boxcox": {"plotit": False},
    "linearHypothesis": lambda fit: {"hypothesis_matrix": fit.design.names[-1]},
    "deltaMethod": lambda fit: {"g": f"`{fit.design.names[-1]}` / 2"},
    "stepAIC": {"trace": 0},
    # One panel each, since drawing is slow.
    "termplot": {"plot": False},
    "avPlots": lambda fit: {"terms": fit.design.names[-1]},
    "crPlots": lambda fit: {"terms": ["x"][: len(fit.design.terms)]},
    "step": {"trace": 0},
    "vcovCL": {"cluster": "g"},
    "emmeans": {"specs": "~ 1"},
    "emtrends": {"var": "x"},
    "emmip": {"formula": "~ x"},
}

# The kinds of fit for which a generic that has a method has no answer.
UNDEFINED = {
    "abline": {"ordinary", "weighted", "aliased", "no_intercept"},
    **{
        name: {"intercept_only"}
        for name in ("bptest", "ncvTest", "resettest", "crPlots", "emtrends")
    },
    **{name: {"intercept_only"} for name in ("avg_slopes", "avg_comparisons", "emmip", "coefplot")},
    **{
        name: {"aliased", "no_intercept", "intercept_only"} for name in ("TukeyHSD", "model_tables")
    },
    "glht": {"aliased"},
    "waldtest": {"intercept_only"},
    "vif": {"aliased", "intercept_only"},
}


def models():
    paths = sorted(Path(__file__).parent.glob("interface/contracts/*.py"))
    return {path.stem: run_path(str(path)) for path in paths}


def estimates(fit):
    """A mixed model's `coef` has a table for each grouping factor."""
    if isinstance(fit, r.MultinomialFit):
        return r.coeftest(fit)["Estimate"]
    return r.fixef(fit) if isinstance(found := r.coef(fit), dict) else found


def arguments(model, generic, fit):
    found = (ARGUMENTS | model.get("ARGUMENTS", {})).get(generic, {})
    return found(fit) if callable(found) else found
