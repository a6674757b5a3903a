"""Generalized linear models: R's `glm`, and MASS's `glm.nb`."""

from rlinreg.models.glm import (
    anova,  # noqa: F401
    checking,  # noqa: F401
    diagnostics,  # noqa: F401
    marginal,  # noqa: F401
    prediction,  # noqa: F401
    profile,  # noqa: F401
    refits,  # noqa: F401
    regression_tables,  # noqa: F401
    saving,  # noqa: F401
    selection,  # noqa: F401
    summary,  # noqa: F401
)
