"""R-style linear and ridge regression: R's formulas, numbers, names and printout."""

from rlinreg.analysis.augment import augment
from rlinreg.analysis.diagnostics.breusch_pagan import bptest
from rlinreg.analysis.diagnostics.collinearity import vif
from rlinreg.analysis.diagnostics.influence import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hatvalues,
    rstandard,
    rstudent,
)
from rlinreg.analysis.estimates import confint, sigma, vcov
from rlinreg.analysis.extractors import (
    coef,
    deviance,
    df_residual,
    fitted,
    formula,
    model_matrix,
    nobs,
    resid,
)
from rlinreg.analysis.inference.anova import anova
from rlinreg.analysis.inference.criteria import AIC, BIC, extractAIC, logLik
from rlinreg.analysis.inference.robust import vcovHC
from rlinreg.analysis.inference.wald import coeftest, linearHypothesis
from rlinreg.analysis.selection.single_terms import add1, drop1
from rlinreg.analysis.selection.stepwise import step
from rlinreg.analysis.summary import RidgeSummary, Summary, summary
from rlinreg.analysis.tidy import glance, tidy
from rlinreg.analysis.update import update
from rlinreg.api.descent import GradientDescent, gradient_descent
from rlinreg.api.fitting import linreg, lm
from rlinreg.api.mass_ridge import RidgeTrace, lm_ridge, select
from rlinreg.api.plotting import abline, boxcox, plot
from rlinreg.api.predict import predict
from rlinreg.api.result import LinearModel
from rlinreg.api.tuning import LambdaSelection, selectlambda
from rlinreg.datasets import data
from rlinreg.errors import DataError, FormulaError, LimitError, RlinregError, RlinregWarning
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
