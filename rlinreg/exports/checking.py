from rlinreg.inference.codings import (
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
)
from rlinreg.inference.delta import deltaMethod
from rlinreg.inference.extractors import model_frame, weights
from rlinreg.inference.nested import lrtest, waldtest
from rlinreg.inference.normality import qqline, qqnorm, shapiro_test
from rlinreg.inference.outliers import influence, influence_measures, lm_influence, outlierTest
from rlinreg.inference.step_aic import stepAIC
from rlinreg.inference.term_plots import avPlots, crPlots, termplot
from rlinreg.inference.wald import coefci, hccm
from rlinreg.models.glm import checking  # noqa: F401
from rlinreg.models.least_squares.breusch_pagan import ncvTest
from rlinreg.models.least_squares.reset import resettest
from rlinreg.models.least_squares.serial import bgtest, dwtest

# In car these draw one term, whose name is their second argument.
avPlot, crPlot = avPlots, crPlots

__all__ = [
    "avPlot",
    "avPlots",
    "bgtest",
    "coefci",
    "contr_SAS",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "crPlot",
    "crPlots",
    "deltaMethod",
    "dwtest",
    "hccm",
    "influence",
    "influence_measures",
    "lm_influence",
    "lrtest",
    "model_frame",
    "ncvTest",
    "outlierTest",
    "qqline",
    "qqnorm",
    "resettest",
    "shapiro_test",
    "stepAIC",
    "termplot",
    "waldtest",
    "weights",
]
