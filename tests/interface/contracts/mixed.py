import contract as c

import rlinreg as r


def fit(formula, table, **options):
    return r.lmer(f"{formula} + (1 | period)", table, REML=False, **options)


KINDS = set(c.KINDS)
ANSWERS = c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.COVARIANCE | c.WALD | c.MARGINAL_MEANS
ANSWERS |= c.LIKELIHOOD | {"summary", "glance", "plot", "anova", "drop1", "ranova"}
ANSWERS |= {"fixef", "ranef", "VarCorr", "isSingular"}
ARGUMENTS = {"ranef": {"condVar": False}}
# Given one fit, this fits y ~ 1, which has no random term.
UNDEFINED = {"lrtest": KINDS}
EMPTY_WITHOUT_TERMS = {"anova", "drop1"}
