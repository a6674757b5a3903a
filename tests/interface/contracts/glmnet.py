from functools import partial

import contract as c

from rlinreg import glmnet

fit = partial(glmnet, nlambda=5)
KINDS = set(c.KINDS) - {"intercept_only"}
ANSWERS = c.ANY_MODEL | c.MEANS | {"plot", "tidy", "glance", "deviance"}
SENSITIVE = {"baseline level": "The penalty pulls each level towards the baseline."}
