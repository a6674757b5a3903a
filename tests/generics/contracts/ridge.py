from functools import partial

import contract as c

from rlinreg import linreg

fit = partial(linreg, ridge=2)
KINDS = set(c.KINDS)
ANSWERS = (
    c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.COVARIANCE | {"summary", "glance", "plot", "hatvalues"}
)
