import contract as c

from rlinreg import plm


def fit(formula, table, **options):
    """The pooling model, whose fitted values are on the response's scale, as the test assumes."""
    return plm(formula, table, index=["firm", "period"], model="pooling", **options)


KINDS = set(c.KINDS) - {"aliased"}
ANSWERS = c.ANY_MODEL | c.MEANS | c.COVARIANCE | c.WALD | c.SANDWICH - {"sandwich"}
ANSWERS |= {"summary", "glance", "tidy", "augment", "fixef"} | c.EFFECTS
UNDEFINED = {"fixef": KINDS}
