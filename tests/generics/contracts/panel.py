import contract as c
import numpy as np

from rlinreg import plm


def fit(formula, table, **options):
    """The pooling model, whose fitted values are on the response's scale, as the test assumes."""
    panel = table.assign(firm=np.arange(len(table)) // 5)
    return plm(formula, panel, index="firm", model="pooling", **options)


KINDS = set(c.KINDS) - {"aliased"}
ANSWERS = c.ANY_MODEL | c.MEANS | c.COVARIANCE | c.WALD | c.SANDWICH - {"sandwich"}
ANSWERS |= {"summary", "glance", "tidy", "augment", "fixef"}
UNDEFINED = {"fixef": KINDS}
