"""Generalized linear models: R's `glm`, and MASS's `glm.nb`."""

from rlinreg.models.glm import (  # noqa: F401
    anova,
    diagnostics,
    prediction,
    profile,
    saving,
    selection,
    summary,
)
