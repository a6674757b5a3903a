import contract as c

from rlinreg import lm


def fit(formula, table, **options):
    return lm(formula.replace("y ~", "cbind(y, again = y) ~"), table, **options)


KINDS = set(c.KINDS)
ANSWERS = c.ANY_MODEL | c.MEANS | c.COVARIANCE | {"summary", "tidy", "confint"}
