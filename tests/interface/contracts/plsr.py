import contract as c

from rlinreg import plsr


def fit(formula, table):
    return plsr(formula, data=table, scale=True, validation="CV")


KINDS = set(c.KINDS) - {"weighted", "intercept_only"}
ANSWERS = c.ANY_MODEL | c.MEANS | c.COMPONENTS | {"summary", "plot"}
SENSITIVE = {"baseline level": "The components are made from the dummies."}
