import contract as c

from rlinreg import glm, poisson


def fit(formula, table, **options):
    return glm(formula, poisson, table, **options)


KINDS = set(c.KINDS)
ANSWERS = (
    (c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.COVARIANCE | c.WALD | c.SANDWICH | c.DELETION)
    | (c.LIKELIHOOD | c.SELECTION)
    | {
        "summary",
        "glance",
        "anova",
        "plot",
        "hatvalues",
        "sandwich",
        "vcovCL",
        "NeweyWest",
        "vcovHAC",
    }
)
ON_RESPONSE_SCALE = {"type": "response"}
