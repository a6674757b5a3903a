import contract as c

from rlinreg.models.robust.fit import rlm

fit = rlm
KINDS = set(c.KINDS)
ANSWERS = c.ANY_MODEL | c.MEANS | c.ESTIMATES | c.COVARIANCE | c.WALD | c.SANDWICH
ANSWERS |= c.AUTOCORRELATION | c.MARGINAL_MEANS | c.LIKELIHOOD | c.DELETION | c.INFLUENCE
ANSWERS |= {"summary", "glance", "plot", "hatvalues"}
