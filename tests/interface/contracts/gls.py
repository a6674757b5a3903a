import contract as c

from rlinreg.models.gls.fit import gls
from rlinreg.models.gls.structures import corAR1, varIdent


def fit(formula, table, **options):
    return gls(formula, table, corAR1(form="~ period | firm"), varIdent(form="~ 1 | g"), **options)


KINDS = set(c.KINDS) - {"weighted"}
OMITTING = {"na_action": "omit"}
ANSWERS = c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.WALD | c.MARGINAL_MEANS | c.LIKELIHOOD
ANSWERS |= c.COVARIANCE - {"deviance"} | {"summary", "glance", "plot", "anova", "intervals"}
