"""The public names beyond least squares and ridge. They load when the first is asked for."""

# ruff: noqa: F401
# These register what the models that load at once add to the functions below.
import rlinreg.models.descent.saving
import rlinreg.models.least_squares.checking
import rlinreg.models.least_squares.refits
import rlinreg.models.least_squares.saving
import rlinreg.models.least_squares.side_by_side
import rlinreg.models.lm_ridge.saving
import rlinreg.models.ridge.saving
import rlinreg.models.ridge.side_by_side
from rlinreg.inference.clustered import vcovCL
from rlinreg.inference.codings import (
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
)
from rlinreg.inference.coefficient_tests import coefci
from rlinreg.inference.cross_validation.estimate import CrossValidation, cv_glm
from rlinreg.inference.delta import deltaMethod
from rlinreg.inference.estimates import confint_default
from rlinreg.inference.extractors import model_frame, weights
from rlinreg.inference.given_covariance import hccm
from rlinreg.inference.hac import NeweyWest, vcovHAC
from rlinreg.inference.means.contrasts import contrast, pairs
from rlinreg.inference.means.marginal import emmeans, emtrends
from rlinreg.inference.means.regridding import regrid
from rlinreg.inference.means.summary import test
from rlinreg.inference.multiplicity.pairwise import pairwise_t_test
from rlinreg.inference.nested import lrtest, waldtest
from rlinreg.inference.normality import qqline, qqnorm, shapiro_test
from rlinreg.inference.outliers import influence, influence_measures, lm_influence, outlierTest
from rlinreg.inference.sandwich import sandwich
from rlinreg.inference.side_by_side.stargazer import stargazer
from rlinreg.inference.step_aic import stepAIC
from rlinreg.inference.term_plots import avPlots, crPlots, termplot
from rlinreg.inference.term_tests import Anova
from rlinreg.models.components.errors import MSEP, R2, RMSEP, ValidationErrors, validationplot
from rlinreg.models.components.estimates import coefplot, explvar
from rlinreg.models.components.fit import ComponentsFit, pcr, plsr
from rlinreg.models.components.summary import ComponentsSummary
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
from rlinreg.models.glm.model import GeneralizedLinearModel
from rlinreg.models.glm.negative_binomial import NegativeBinomialFit, glm_nb
from rlinreg.models.glm.summary import GeneralizedSummary
from rlinreg.models.glmnet.fit import GlmnetFit, glmnet
from rlinreg.models.glmnet.validation import GlmnetValidation, cv_glmnet
from rlinreg.models.instrumental.fit import InstrumentalFit, ivreg
from rlinreg.models.instrumental.summary import InstrumentalSummary
from rlinreg.models.least_squares.aov import aov, summary_lm
from rlinreg.models.least_squares.breusch_pagan import ncvTest
from rlinreg.models.least_squares.model_tables import model_tables
from rlinreg.models.least_squares.reset import resettest
from rlinreg.models.least_squares.serial import bgtest, dwtest
from rlinreg.models.least_squares.tukey import TukeyHSD
from rlinreg.models.panel.effects import fixef
from rlinreg.models.panel.fit import plm
from rlinreg.models.panel.specification import pFtest, phtest
from rlinreg.models.subsets.fit import Subsets, regsubsets
from rlinreg.models.subsets.summary import SubsetsSummary
from rlinreg.saving.interface import load, save

# In car these draw one term, whose name is their second argument.
avPlot, crPlot = avPlots, crPlots
