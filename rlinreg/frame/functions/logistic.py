"""The log odds of a proportion."""

import numpy as np

from rlinreg.frame.functions.mathematics import log
from rlinreg.frame.functions.registry import function
from rlinreg.frame.learning import Learner
from rlinreg.frame.operators import elementwise
from rlinreg.frame.values import ONE, ZERO, Misuse, Value, flag, numbers, scalar


@function("qlogis")
def qlogis(learn: Learner, p: Value, location: Value = ZERO, scale: Value = ONE) -> Value:
    centre, spread = scalar(location, "location"), scalar(scale, "scale")
    if spread <= 0:
        raise Misuse("scale must be positive")
    log_odds = log(learn, elementwise(lambda share: share / (1 - share), [p]))
    return elementwise(lambda standard: centre + spread * standard, [log_odds])


@function("logit")
def logit(
    learn: Learner, p: Value, percents: Value | None = None, adjust: Value | None = None
) -> Value:
    """car's and faraway's agree between 0 and 1. Elsewhere car guesses from the whole column."""
    shares = numbers(p) / (100 if percents and flag(percents, "percents") else 1)
    if np.any((shares < 0) | (shares > 1)):
        raise Misuse("it needs proportions from 0 to 1. For percentages, add percents = TRUE")
    if adjust is None and np.any((shares == 0) | (shares == 1)):
        raise Misuse(
            "a proportion of 0 or 1 has an infinite logit. To move all of them inwards, as car "
            "does, add adjust = 0.025"
        )
    margin = scalar(adjust or ZERO, "adjust")
    if not 0 <= margin < 0.5:
        raise Misuse("adjust must be at least 0 and below 0.5")
    return qlogis(learn, p.holding(margin + (1 - 2 * margin) * shares))
