"""R-style regression modelling: R's formulas, numbers, names and printout."""

from typing import TYPE_CHECKING

from rlinreg import elsewhere
from rlinreg.broom.augment import augment
from rlinreg.broom.plotting import coefplot
from rlinreg.broom.tidy import tidy
from rlinreg.classical.adjustment import p_adjust
from rlinreg.classical.association import Box_test, cor_test
from rlinreg.classical.autocorrelation import Autocorrelations, acf, pacf
from rlinreg.classical.boxplots import boxplot, interaction_plot
from rlinreg.classical.car_plots import influencePlot, qqPlot
from rlinreg.classical.correlation import cor, cov, sd, var
from rlinreg.classical.counts import table
from rlinreg.classical.distributions import (
    dbeta,
    dbinom,
    dchisq,
    dexp,
    dgamma,
    dlnorm,
    dlogis,
    dnorm,
    dpois,
    dunif,
    pbeta,
    pbinom,
    pchisq,
    pexp,
    pf,
    pgamma,
    plnorm,
    plogis,
    pnorm,
    ppois,
    pt,
    ptukey,
    punif,
    qbeta,
    qbinom,
    qchisq,
    qexp,
    qf,
    qgamma,
    qlnorm,
    qlogis,
    qnorm,
    qpois,
    qt,
    qtukey,
    qunif,
)

# These two stay out of `import *`, which would overwrite a user's table.
from rlinreg.classical.distributions import df as df
from rlinreg.classical.distributions import dt as dt
from rlinreg.classical.fisher import fisher_test
from rlinreg.classical.histograms import hist
from rlinreg.classical.kolmogorov import ks_test
from rlinreg.classical.means import oneway_test, t_test
from rlinreg.classical.proportions import binom_test, chisq_test, prop_test
from rlinreg.classical.ranks import kruskal_test, wilcox_test
from rlinreg.classical.scatterplots import lines, points
from rlinreg.classical.summaries import ColumnSummary, TableSummary
from rlinreg.classical.variances import bartlett_test, leveneTest, var_test
from rlinreg.datasets import data
from rlinreg.design.codings import (
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
)
from rlinreg.diagnostics.collinearity import vif
from rlinreg.diagnostics.influence import (
    cooks_distance,
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hat,
    hatvalues,
    rstandard,
    rstudent,
)
from rlinreg.diagnostics.lines import abline
from rlinreg.diagnostics.normality import qqline, qqnorm, shapiro_test
from rlinreg.diagnostics.outliers import influence, influence_measures, lm_influence, outlierTest
from rlinreg.diagnostics.term_plots import avPlots, crPlots, termplot
from rlinreg.errors import (
    DataError,
    FileError,
    FormulaError,
    LimitError,
    RlinregError,
    RlinregWarning,
)
from rlinreg.inference.coefficient_tests import coefci, coeftest
from rlinreg.inference.covariances.clustered import vcovCL
from rlinreg.inference.covariances.given import hccm
from rlinreg.inference.covariances.hac import NeweyWest, vcovHAC
from rlinreg.inference.covariances.sandwich import sandwich, vcovHC
from rlinreg.inference.criteria import AIC, BIC
from rlinreg.inference.delta import deltaMethod
from rlinreg.inference.estimates import confint, confint_default, sigma, vcov
from rlinreg.inference.extractors import formula, model_frame, model_matrix, weights
from rlinreg.inference.nested import lrtest, waldtest
from rlinreg.inference.prediction import predict_lm
from rlinreg.inference.term_tests import Anova
from rlinreg.inference.update import update
from rlinreg.inference.wald import linearHypothesis
from rlinreg.interface.generics import (
    anova,
    coef,
    deviance,
    df_residual,
    extractAIC,
    fitted,
    fixef,
    glance,
    logLik,
    nobs,
    plot,
    predict,
    resid,
    summary,
)

# So does this, which would hide Python's own.
from rlinreg.interface.printing import print as print
from rlinreg.marginal_means.contrasts import contrast, pairs
from rlinreg.marginal_means.effects.averages import avg_comparisons, avg_predictions, avg_slopes
from rlinreg.marginal_means.effects.table import AverageEffects
from rlinreg.marginal_means.glht import (
    Chisqtest,
    Ftest,
    adjusted,
    glht,
    univariate,
    univariate_calpha,
)
from rlinreg.marginal_means.hypotheses import mcp
from rlinreg.marginal_means.interaction_plot import emmip
from rlinreg.marginal_means.marginal import emmeans, emtrends
from rlinreg.marginal_means.multiplicity.pairwise import pairwise_t_test
from rlinreg.marginal_means.regridding import regrid
from rlinreg.marginal_means.summary import test
from rlinreg.models.categorical.multinom import MultinomialFit, MultinomialSummary, multinom
from rlinreg.models.categorical.polr import OrdinalFit, OrdinalSummary, polr
from rlinreg.models.components.errors import MSEP, R2, RMSEP, ValidationErrors, validationplot
from rlinreg.models.components.estimates import explvar
from rlinreg.models.components.fit import ComponentsFit, pcr, plsr
from rlinreg.models.components.summary import ComponentsSummary
from rlinreg.models.course.linreg import linreg
from rlinreg.models.descent.fit import GradientDescent, gradient_descent
from rlinreg.models.gam.fit import gam
from rlinreg.models.gam.model import AdditiveFit
from rlinreg.models.gam.plotting import gam_check
from rlinreg.models.gam.summary import AdditiveSummary
from rlinreg.models.glm.anova import anova_glm
from rlinreg.models.glm.families import (
    Family,
    Gamma,
    binomial,
    gaussian,
    inverse_gaussian,
    negative_binomial,
    poisson,
    quasi,
    quasibinomial,
    quasipoisson,
)
from rlinreg.models.glm.fit import glm, glm_control
from rlinreg.models.glm.methods import predict_glm
from rlinreg.models.glm.model import GeneralizedLinearModel
from rlinreg.models.glm.negative_binomial import NegativeBinomialFit, glm_nb
from rlinreg.models.glm.summary import GeneralizedSummary
from rlinreg.models.glmnet.fit import GlmnetFit, glmnet
from rlinreg.models.glmnet.validation import GlmnetValidation, cv_glmnet
from rlinreg.models.gls.fit import GlsFit, gls
from rlinreg.models.gls.structures import corAR1, corCompSymm, varExp, varFixed, varIdent, varPower
from rlinreg.models.gls.summary import GlsSummary, intervals
from rlinreg.models.instrumental.fit import InstrumentalFit, ivreg
from rlinreg.models.instrumental.summary import InstrumentalSummary
from rlinreg.models.least_squares.analysis_of_variance.aov import aov, summary_lm
from rlinreg.models.least_squares.analysis_of_variance.model_tables import model_tables
from rlinreg.models.least_squares.analysis_of_variance.tukey import TukeyHSD
from rlinreg.models.least_squares.assumptions.boxcox import boxcox
from rlinreg.models.least_squares.assumptions.breusch_pagan import bptest, ncvTest
from rlinreg.models.least_squares.assumptions.reset import resettest
from rlinreg.models.least_squares.assumptions.serial import bgtest, dwtest
from rlinreg.models.least_squares.fit import lm
from rlinreg.models.least_squares.summary import Summary
from rlinreg.models.linear import LinearModel
from rlinreg.models.lm_ridge.fit import RidgeTrace, lm_ridge, select
from rlinreg.models.loess.fit import LoessFit, loess
from rlinreg.models.loess.methods import LoessSummary
from rlinreg.models.loess.scatter import lowess
from rlinreg.models.mixed.comparison import ranova
from rlinreg.models.mixed.control import glmerControl, lmerControl
from rlinreg.models.mixed.effects import VarCorr, isSingular, ranef
from rlinreg.models.mixed.generalized.fit import glmer
from rlinreg.models.mixed.generalized.model import GeneralizedMixedFit
from rlinreg.models.mixed.lmer import LinearMixedFit, lmer
from rlinreg.models.mixed.summary import MixedSummary
from rlinreg.models.nls.fit import NonlinearFit, nls
from rlinreg.models.nls.methods import NonlinearSummary
from rlinreg.models.panel.fit import PanelFit, plm
from rlinreg.models.panel.specification import pFtest, phtest
from rlinreg.models.panel.summary import PanelSummary
from rlinreg.models.ridge.fit import RidgeSummary
from rlinreg.models.ridge.tuning import LambdaSelection, selectlambda
from rlinreg.models.robust.fit import RobustFit, rlm
from rlinreg.models.robust.psi import psi_bisquare, psi_hampel, psi_huber
from rlinreg.models.robust.summary import RobustSummary
from rlinreg.models.subsets.fit import Subsets, regsubsets
from rlinreg.models.subsets.summary import SubsetsSummary
from rlinreg.regression_tables.stargazer import stargazer
from rlinreg.saving.interface import load, save
from rlinreg.selection.cross_validation.estimate import CrossValidation, cv_glm
from rlinreg.selection.single_terms import add1, drop1
from rlinreg.selection.stepwise import step, stepAIC
from rlinreg.vignettes import vignette

__version__ = "0.3.0"

# R has two names for each of these.
coefficients = coef
residuals = resid
fitted_values = fitted
# In car these draw one term, whose name is their second argument.
avPlot, crPlot = avPlots, crPlots

__all__ = [
    "AIC",
    "BIC",
    "MSEP",
    "R2",
    "RMSEP",
    "AdditiveFit",
    "AdditiveSummary",
    "Anova",
    "Autocorrelations",
    "AverageEffects",
    "Box_test",
    "Chisqtest",
    "ColumnSummary",
    "ComponentsFit",
    "ComponentsSummary",
    "CrossValidation",
    "DataError",
    "Family",
    "FileError",
    "FormulaError",
    "Ftest",
    "Gamma",
    "GeneralizedLinearModel",
    "GeneralizedMixedFit",
    "GeneralizedSummary",
    "GlmnetFit",
    "GlmnetValidation",
    "GlsFit",
    "GlsSummary",
    "GradientDescent",
    "InstrumentalFit",
    "InstrumentalSummary",
    "LambdaSelection",
    "LimitError",
    "LinearMixedFit",
    "LinearModel",
    "LoessFit",
    "LoessSummary",
    "MixedSummary",
    "MultinomialFit",
    "MultinomialSummary",
    "NegativeBinomialFit",
    "NeweyWest",
    "NonlinearFit",
    "NonlinearSummary",
    "OrdinalFit",
    "OrdinalSummary",
    "PanelFit",
    "PanelSummary",
    "RidgeSummary",
    "RidgeTrace",
    "RlinregError",
    "RlinregWarning",
    "RobustFit",
    "RobustSummary",
    "Subsets",
    "SubsetsSummary",
    "Summary",
    "TableSummary",
    "TukeyHSD",
    "ValidationErrors",
    "VarCorr",
    "abline",
    "acf",
    "add1",
    "adjusted",
    "anova",
    "anova_glm",
    "aov",
    "augment",
    "avPlot",
    "avPlots",
    "avg_comparisons",
    "avg_predictions",
    "avg_slopes",
    "bartlett_test",
    "bgtest",
    "binom_test",
    "binomial",
    "boxcox",
    "boxplot",
    "bptest",
    "chisq_test",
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
    "cor",
    "corAR1",
    "corCompSymm",
    "cor_test",
    "cov",
    "covratio",
    "crPlot",
    "crPlots",
    "cv_glm",
    "cv_glmnet",
    "data",
    "dbeta",
    "dbinom",
    "dchisq",
    "deltaMethod",
    "deviance",
    "dexp",
    "df_residual",
    "dfbeta",
    "dfbetas",
    "dffits",
    "dgamma",
    "dlnorm",
    "dlogis",
    "dnorm",
    "dpois",
    "drop1",
    "dunif",
    "dwtest",
    "emmeans",
    "emmip",
    "emtrends",
    "explvar",
    "extractAIC",
    "fisher_test",
    "fitted",
    "fitted_values",
    "fixef",
    "formula",
    "gam",
    "gam_check",
    "gaussian",
    "glance",
    "glht",
    "glm",
    "glm_control",
    "glm_nb",
    "glmer",
    "glmerControl",
    "glmnet",
    "gls",
    "gradient_descent",
    "hat",
    "hatvalues",
    "hccm",
    "hist",
    "influence",
    "influencePlot",
    "influence_measures",
    "interaction_plot",
    "intervals",
    "inverse_gaussian",
    "isSingular",
    "ivreg",
    "kruskal_test",
    "ks_test",
    "leveneTest",
    "linearHypothesis",
    "lines",
    "linreg",
    "lm",
    "lm_influence",
    "lm_ridge",
    "lmer",
    "lmerControl",
    "load",
    "loess",
    "logLik",
    "lowess",
    "lrtest",
    "mcp",
    "model_frame",
    "model_matrix",
    "model_tables",
    "multinom",
    "ncvTest",
    "negative_binomial",
    "nls",
    "nobs",
    "oneway_test",
    "outlierTest",
    "pFtest",
    "p_adjust",
    "pacf",
    "pairs",
    "pairwise_t_test",
    "pbeta",
    "pbinom",
    "pchisq",
    "pcr",
    "pexp",
    "pf",
    "pgamma",
    "phtest",
    "plm",
    "plnorm",
    "plogis",
    "plot",
    "plsr",
    "pnorm",
    "points",
    "poisson",
    "polr",
    "ppois",
    "predict",
    "predict_glm",
    "predict_lm",
    "prop_test",
    "psi_bisquare",
    "psi_hampel",
    "psi_huber",
    "pt",
    "ptukey",
    "punif",
    "qbeta",
    "qbinom",
    "qchisq",
    "qexp",
    "qf",
    "qgamma",
    "qlnorm",
    "qlogis",
    "qnorm",
    "qpois",
    "qqPlot",
    "qqline",
    "qqnorm",
    "qt",
    "qtukey",
    "quasi",
    "quasibinomial",
    "quasipoisson",
    "qunif",
    "ranef",
    "ranova",
    "regrid",
    "regsubsets",
    "resettest",
    "resid",
    "residuals",
    "rlm",
    "rstandard",
    "rstudent",
    "sandwich",
    "save",
    "sd",
    "select",
    "selectlambda",
    "shapiro_test",
    "sigma",
    "stargazer",
    "step",
    "stepAIC",
    "summary",
    "summary_lm",
    "t_test",
    "table",
    "termplot",
    "test",
    "tidy",
    "univariate",
    "univariate_calpha",
    "update",
    "validationplot",
    "var",
    "varExp",
    "varFixed",
    "varIdent",
    "varPower",
    "var_test",
    "vcov",
    "vcovCL",
    "vcovHAC",
    "vcovHC",
    "vif",
    "vignette",
    "waldtest",
    "weights",
    "wilcox_test",
]


# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise AttributeError(elsewhere.absence(name))
