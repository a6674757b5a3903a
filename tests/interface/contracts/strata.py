import contract as c

from rlinreg import aov, tidy


def fit(formula, table, **options):
    return aov(f"{formula} + Error(factor(firm))", table, **options)


KINDS = set(c.KINDS) - {"weighted"}
ANSWERS = c.ANY_MODEL | {"summary", "tidy"}


def RESULTS(fit):
    return {"tests": tidy(fit)["statistic"].dropna()}
