import contract as c

from rlinreg import gradient_descent

fit = gradient_descent
KINDS = set(c.KINDS) - {"weighted"}
ANSWERS = c.ANY_MODEL | c.MEANS | c.ESTIMATES | {"deviance", "plot"}
SENSITIVE = dict.fromkeys(
    ["unit of x", "row order", "baseline level"], "It takes fixed steps, and stops short."
)
OMITTING = {"missing_action": "omit"}
