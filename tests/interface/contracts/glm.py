import contract as c

from rlinreg import glm, poisson


def fit(formula, table, **options):
    return glm(formula, poisson, table, **options)


KINDS = set(c.KINDS)
ANSWERS = c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.COVARIANCE | c.WALD | c.SANDWICH
ANSWERS |= c.AUTOCORRELATION | c.MARGINAL_MEANS | {"summary", "glance", "anova", "hatvalues"}
ANSWERS |= c.DELETION | c.INFLUENCE | c.TERM_PLOTS | c.LIKELIHOOD | c.SELECTION | {"plot"}
ANSWERS |= {"predict_glm", "anova_glm"}
ON_RESPONSE_SCALE = {"type": "response"}
SENSITIVE = dict.fromkeys(["unit of y", "unit of the weights"], "The dispersion is fixed at 1.")
