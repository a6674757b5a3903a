"""Generalized linear models: R's `glm`, and MASS's `glm.nb`."""

from rlinreg.models.glm import anova, diagnostics, methods, profile, saving, selection  # noqa: F401
