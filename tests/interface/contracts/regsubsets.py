import contract as c

from rlinreg import regsubsets

fit = regsubsets
KINDS = set(c.KINDS) - {"intercept_only"}
ANSWERS = c.ANY_MODEL | {"fitted", "resid", "predict", "summary", "plot", "vcov", "tidy"}
TIDIES_COEFFICIENTS = False
SENSITIVE = {"baseline level": "Each dummy is chosen on its own."}
