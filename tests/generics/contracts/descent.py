import contract as c

from rlinreg import gradient_descent

fit = gradient_descent
KINDS = set(c.KINDS) - {"weighted"}
ANSWERS = c.ANY_MODEL | c.MEANS | c.ESTIMATES | {"deviance", "plot"}
