import contract as c

from rlinreg import gam


def fit(formula, table, **options):
    return gam(f'{formula} + s(spare, bs = "cr", k = 5)', data=table, **options)


KINDS = set(c.KINDS)
ANSWERS = c.ANY_MODEL | c.MEANS | c.COVARIANCE | c.LIKELIHOOD
ANSWERS |= {"tidy", "augment", "summary", "glance", "anova", "plot", "gam_check", "coefplot"}
ANSWERS |= c.EFFECTS | c.WALD - {"vif", "waldtest", "Anova", "glht"}
ARGUMENTS = {"gam_check": {"plot": False, "k_rep": 5}}
# Given one fit, it compares it with y ~ 0, which has nothing to fit.
UNDEFINED = {"lrtest": {"no_intercept"}}
# The smooth has a variable in every fit.
UNDEFINED |= {"avg_slopes": set(), "avg_comparisons": set()}
TIDIES_COEFFICIENTS = False
