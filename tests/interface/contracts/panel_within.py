from functools import partial

import contract as c

from rlinreg import plm

fit = partial(plm, index=["firm", "period"])
KINDS = {"ordinary", "weighted"}
ANSWERS = c.ANY_MODEL | c.MEANS | c.COVARIANCE | c.WALD | c.SANDWICH - {"sandwich"}
ANSWERS |= {"summary", "glance", "tidy", "augment", "fixef"} | c.EFFECTS
# As in R, its fitted values are those of the demeaned rows.
FITS_EACH_ROW = False
# Without its regressors, nothing is left to compare it with.
UNDEFINED = {"waldtest": KINDS, "avg_predictions": KINDS}
