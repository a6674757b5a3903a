from functools import partial

import contract as c

from rlinreg import linreg

fit = partial(linreg, ridge=2)
KINDS = set(c.KINDS)
ANSWERS = (
    c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.COVARIANCE | {"summary", "glance", "plot", "hatvalues"}
)
SENSITIVE = {
    "unit of x": "The penalty is on the coefficients as they stand.",
    "unit of the weights": "The penalty is set against the weighted sum of squares.",
    "baseline level": "The penalty pulls each level towards the baseline.",
}
OMITTING = {"missing_action": "omit"}
