import contract as c

from rlinreg.models.categorical.polr import polr


def fit(formula, table, weights=None):
    """Weights count cases."""
    return polr(formula, table, weights and f"ceiling({weights})")


KINDS = set(c.KINDS) - {"no_intercept"}
ANSWERS = c.ANY_MODEL | c.COVARIANCE | c.WALD | c.LIKELIHOOD | c.SELECTION | c.AUTOCORRELATION
ANSWERS |= {"fitted", "predict", "tidy", "augment", "summary", "glance", "anova"}
ANSWERS |= {"sandwich", "vcovCL"}
ANSWERS -= {"vif"}
ANSWERS |= c.EFFECTS
ARGUMENTS = {
    "predict": {"type": "probs"},
    "linearHypothesis": lambda fit: {"hypothesis_matrix": [[0] * (len(fit.names) - 1) + [1]]},
    "deltaMethod": lambda fit: {"g": f"`{fit.names[-1]}` / 2"},
}
UNDEFINED = {"anova": KINDS}
EMPTY_WITHOUT_TERMS = {"coef", "confint"}
ON_RESPONSE_SCALE = {"type": "probs"}
SENSITIVE = {"unit of y": "It only labels the classes.", "unit of the weights": "They count cases."}
