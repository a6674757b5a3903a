import contract as c

from rlinreg import ivreg


def fit(formula, table, **options):
    return ivreg(f"{formula} | . - x - I(2 * x) + instrument", table, **options)


KINDS = set(c.KINDS) - {"intercept_only"}
ANSWERS = c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.COVARIANCE | c.WALD | c.SANDWICH
ANSWERS |= c.AUTOCORRELATION | c.MARGINAL_MEANS | {"summary", "glance", "anova", "hatvalues"}
# It takes two fits.
UNDEFINED = {"anova": KINDS}
