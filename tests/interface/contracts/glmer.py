import contract as c

from rlinreg import glmer, poisson


def fit(formula, table, **options):
    return glmer(f"{formula} + (1 | firm)", table, poisson, **options)


KINDS = set(c.KINDS)
ANSWERS = c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.COVARIANCE | c.WALD | c.MARGINAL_MEANS
ANSWERS |= c.LIKELIHOOD | {"summary", "glance", "anova", "drop1", "plot"}
ANSWERS |= {"fixef", "ranef", "VarCorr", "isSingular"}
ARGUMENTS = {"ranef": {"condVar": False}}
# Given one fit, it compares it with y ~ 1, which has no random term.
UNDEFINED = {"lrtest": KINDS}
EMPTY_WITHOUT_TERMS = {"anova"}
ON_RESPONSE_SCALE = {"type": "response"}
SENSITIVE = dict.fromkeys(["unit of y", "unit of the weights"], "The dispersion is fixed at 1.")
