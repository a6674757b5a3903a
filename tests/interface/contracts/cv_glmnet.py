from functools import partial

import contract as c

from rlinreg import cv_glmnet

fit = partial(cv_glmnet, nlambda=5, foldid="fold")
KINDS = set(c.KINDS) - {"intercept_only"}
ANSWERS = c.ANY_MODEL | c.MEANS | {"plot", "tidy", "glance"}
SENSITIVE = {"baseline level": "The penalty pulls each level towards the baseline."}
