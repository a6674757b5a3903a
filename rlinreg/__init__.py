"""R-style regression modelling: R's formulas, numbers, names and printout."""

# ruff: noqa: F405
from importlib import import_module
from typing import TYPE_CHECKING

from rlinreg import elsewhere
from rlinreg.datasets import data
from rlinreg.errors import (
    DataError,
    FileError,
    FormulaError,
    LimitError,
    RlinregError,
    RlinregWarning,
)
from rlinreg.generics.extractors import coef, deviance, df_residual, fitted, nobs, resid
from rlinreg.generics.reports import anova, glance, plot, predict, summary
from rlinreg.inference.augment import augment
from rlinreg.inference.coefficient_tests import coeftest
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
from rlinreg.inference.wald import linearHypothesis
from rlinreg.models.course.linreg import linreg
from rlinreg.models.descent.fit import GradientDescent, gradient_descent
from rlinreg.models.least_squares.boxcox import boxcox
from rlinreg.models.least_squares.breusch_pagan import bptest
from rlinreg.models.least_squares.fit import lm
from rlinreg.models.least_squares.summary import Summary
from rlinreg.models.linear import LinearModel
from rlinreg.models.lm_ridge.fit import RidgeTrace, lm_ridge, select
from rlinreg.models.ridge.fit import RidgeSummary
from rlinreg.models.ridge.tuning import LambdaSelection, selectlambda
from rlinreg.vignettes import vignette

__version__ = "0.2.0"

# R has two names for each of these.
coefficients = coef
residuals = resid
fitted_values = fitted

__all__ = [
    "AIC",
    "BIC",
    "MSEP",
    "R2",
    "RMSEP",
    "Anova",
    "ComponentsFit",
    "ComponentsSummary",
    "CrossValidation",
    "DataError",
    "Family",
    "FileError",
    "FormulaError",
    "Gamma",
    "GeneralizedLinearModel",
    "GeneralizedSummary",
    "GlmnetFit",
    "GlmnetValidation",
    "GradientDescent",
    "InstrumentalFit",
    "InstrumentalSummary",
    "LambdaSelection",
    "LimitError",
    "LinearModel",
    "NegativeBinomialFit",
    "NeweyWest",
    "RidgeSummary",
    "RidgeTrace",
    "RlinregError",
    "RlinregWarning",
    "Subsets",
    "SubsetsSummary",
    "Summary",
    "TukeyHSD",
    "ValidationErrors",
    "abline",
    "add1",
    "anova",
    "aov",
    "augment",
    "avPlot",
    "avPlots",
    "bgtest",
    "binomial",
    "boxcox",
    "bptest",
    "coef",
    "coefci",
    "coefficients",
    "coefplot",
    "coeftest",
    "confint",
    "confint_default",
    "contr_SAS",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "contrast",
    "cooks_distance",
    "covratio",
    "crPlot",
    "crPlots",
    "cv_glm",
    "cv_glmnet",
    "data",
    "deltaMethod",
    "deviance",
    "df_residual",
    "dfbeta",
    "dfbetas",
    "dffits",
    "drop1",
    "dwtest",
    "emmeans",
    "emtrends",
    "explvar",
    "extractAIC",
    "fitted",
    "fitted_values",
    "fixef",
    "formula",
    "gaussian",
    "glance",
    "glm",
    "glm_control",
    "glm_nb",
    "glmnet",
    "gradient_descent",
    "hatvalues",
    "hccm",
    "influence",
    "influence_measures",
    "inverse_gaussian",
    "ivreg",
    "linearHypothesis",
    "linreg",
    "lm",
    "lm_influence",
    "lm_ridge",
    "load",
    "logLik",
    "lrtest",
    "model_frame",
    "model_matrix",
    "model_tables",
    "ncvTest",
    "negative_binomial",
    "nobs",
    "outlierTest",
    "pFtest",
    "pairs",
    "pairwise_t_test",
    "pcr",
    "phtest",
    "plm",
    "plot",
    "plsr",
    "poisson",
    "predict",
    "qqline",
    "qqnorm",
    "quasi",
    "quasibinomial",
    "quasipoisson",
    "regrid",
    "regsubsets",
    "resettest",
    "resid",
    "residuals",
    "rstandard",
    "rstudent",
    "sandwich",
    "save",
    "select",
    "selectlambda",
    "shapiro_test",
    "sigma",
    "stargazer",
    "step",
    "stepAIC",
    "summary",
    "summary_lm",
    "termplot",
    "test",
    "tidy",
    "update",
    "validationplot",
    "vcov",
    "vcovCL",
    "vcovHAC",
    "vcovHC",
    "vif",
    "vignette",
    "waldtest",
    "weights",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if TYPE_CHECKING:
    from rlinreg.chapters import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(elsewhere.absence(name))
        found = globals()[name] = getattr(import_module("rlinreg.chapters"), name)
        return found
