from functools import partial

import contract as c

from rlinreg import lm_ridge

fit = partial(lm_ridge, lambda_=[0.5, 4])
KINDS = set(c.KINDS) - {"weighted", "intercept_only"}
ANSWERS = c.ANY_MODEL | c.MEANS | {"plot", "select"}
SENSITIVE = {"baseline level": "The penalty pulls each level towards the baseline."}
