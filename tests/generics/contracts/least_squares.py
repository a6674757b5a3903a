import contract as c

from rlinreg import lm

fit = lm
KINDS = set(c.KINDS)
ANSWERS = (
    (c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.COVARIANCE | c.WALD | c.SANDWICH | c.DELETION)
    | (c.LIKELIHOOD | c.SELECTION)
    | {"summary", "glance", "anova", "plot", "hatvalues", "boxcox", "bptest"}
)
