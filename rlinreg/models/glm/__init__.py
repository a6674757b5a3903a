"""Generalized linear models: R's `glm`, and MASS's `glm.nb`."""

from rlinreg.models.glm import (  # noqa: F401
    anova,
    checking,
    diagnostics,
    marginal,
    prediction,
    profile,
    refits,
    saving,
    selection,
    side_by_side,
    summary,
)
