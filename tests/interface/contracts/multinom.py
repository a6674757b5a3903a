import contract as c

from rlinreg.models.categorical.multinom import multinom


def fit(formula, table, **options):
    """The larger counts are too rare to be classes."""
    return multinom(formula, table, subset="y < 4.5 * min(y, na.rm = TRUE)", **options)


def SLOPES(fit):
    return [name for name in fit.names if name.endswith((":x", ":z"))]


KINDS = set(c.KINDS)
ANSWERS = c.ANY_MODEL | c.MEANS | c.COVARIANCE | c.WALD | c.LIKELIHOOD | c.SELECTION
ANSWERS |= c.AUTOCORRELATION | {"tidy", "augment", "summary", "glance", "anova"}
ANSWERS |= {"sandwich", "vcovCL"}
ANSWERS -= {"vif"}
ANSWERS |= c.EFFECTS
ARGUMENTS = {
    "predict": {"type": "probs"},
    "linearHypothesis": lambda fit: {"hypothesis_matrix": fit.names[-1]},
    "deltaMethod": lambda fit: {"g": f"`{fit.names[-1]}` / 2"},
}
UNDEFINED = {"anova": KINDS}
FITS_EACH_ROW = False
ON_RESPONSE_SCALE = {"type": "probs"}
SENSITIVE = {"unit of y": "It only labels the classes.", "unit of the weights": "They count cases."}
