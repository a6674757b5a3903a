from rlinreg.inference.means.contrasts import contrast, pairs
from rlinreg.inference.means.marginal import emmeans, emtrends
from rlinreg.inference.means.summary import regrid, test
from rlinreg.inference.multiplicity.pairwise import pairwise_t_test
from rlinreg.inference.term_tests import Anova
from rlinreg.models.glm import marginal  # noqa: F401
from rlinreg.models.least_squares.aov import aov, summary_lm
from rlinreg.models.least_squares.model_tables import model_tables
from rlinreg.models.least_squares.tukey import TukeyHSD

__all__ = [
    "Anova",
    "TukeyHSD",
    "aov",
    "contrast",
    "emmeans",
    "emtrends",
    "model_tables",
    "pairs",
    "pairwise_t_test",
    "regrid",
    "summary_lm",
    "test",
]
