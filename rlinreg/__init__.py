"""R-style linear and ridge regression: R's formulas, numbers, names and printout."""

from rlinreg import exports as _exports
from rlinreg.datasets import data
from rlinreg.errors import DataError, FormulaError, LimitError, RlinregError, RlinregWarning
from rlinreg.exports.checking import *  # noqa: F403
from rlinreg.exports.experiments import *  # noqa: F403
from rlinreg.exports.glm import *  # noqa: F403
from rlinreg.exports.instruments import *  # noqa: F403
from rlinreg.exports.lasso import *  # noqa: F403
from rlinreg.exports.panels import *  # noqa: F403
from rlinreg.exports.saving import *  # noqa: F403
from rlinreg.exports.side_by_side import *  # noqa: F403
from rlinreg.exports.subsets import *  # noqa: F403
from rlinreg.generics.extractors import coef, deviance, df_residual, fitted, nobs, resid
from rlinreg.generics.reports import anova, glance, plot, predict, summary
from rlinreg.inference.augment import augment
from rlinreg.inference.collinearity import vif
from rlinreg.inference.criteria import AIC, BIC, extractAIC, logLik
from rlinreg.inference.estimates import confint, sigma, vcov
from rlinreg.inference.extractors import formula, model_matrix
from rlinreg.inference.influence import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hatvalues,
    rstandard,
    rstudent,
)
from rlinreg.inference.lines import abline
from rlinreg.inference.sandwich import vcovHC
from rlinreg.inference.selection.single_terms import add1, drop1
from rlinreg.inference.selection.stepwise import step
from rlinreg.inference.tidy import tidy
from rlinreg.inference.update import update
from rlinreg.inference.wald import coeftest, linearHypothesis
from rlinreg.models.course.linreg import linreg
from rlinreg.models.descent import GradientDescent, gradient_descent
from rlinreg.models.least_squares.boxcox import boxcox
from rlinreg.models.least_squares.breusch_pagan import bptest
from rlinreg.models.least_squares.fit import lm
from rlinreg.models.least_squares.summary import Summary
from rlinreg.models.linear import LinearModel
from rlinreg.models.lm_ridge import RidgeTrace, lm_ridge, select
from rlinreg.models.ridge.fit import RidgeSummary
from rlinreg.models.ridge.tuning import LambdaSelection, selectlambda
from rlinreg.vignettes import vignette

__version__ = "0.1.0"

# R has two names for each of these.
coefficients = coef
residuals = resid
fitted_values = fitted

__all__ = [
    "AIC",
    "BIC",
    "DataError",
    "FormulaError",
    "GradientDescent",
    "LambdaSelection",
    "LimitError",
    "LinearModel",
    "RidgeSummary",
    "RidgeTrace",
    "RlinregError",
    "RlinregWarning",
    "Summary",
    "abline",
    "add1",
    "anova",
    "augment",
    "boxcox",
    "bptest",
    "coef",
    "coefficients",
    "coeftest",
    "confint",
    "cooks_distance",
    "covratio",
    "data",
    "deviance",
    "df_residual",
    "dfbeta",
    "dfbetas",
    "dffits",
    "drop1",
    "extractAIC",
    "fitted",
    "fitted_values",
    "formula",
    "glance",
    "gradient_descent",
    "hatvalues",
    "linearHypothesis",
    "linreg",
    "lm",
    "lm_ridge",
    "logLik",
    "model_matrix",
    "nobs",
    "plot",
    "predict",
    "resid",
    "residuals",
    "rstandard",
    "rstudent",
    "select",
    "selectlambda",
    "sigma",
    "step",
    "summary",
    "tidy",
    "update",
    "vcov",
    "vcovHC",
    "vif",
    "vignette",
]
__all__ += [name for each in vars(_exports).values() for name in getattr(each, "__all__", ())]
