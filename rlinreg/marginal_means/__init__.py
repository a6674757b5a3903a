"""Estimated marginal means and their contrasts, after R's emmeans package.

reference (the grid's variables) -> averaging -> grid -> contrasts -> summary -> table, plotting
steps -> transformation -> scales (the response's, and the link's) -> regridding
hypotheses -> glht (after the multcomp package), which tests them as a grid
"""

from rlinreg.marginal_means import plotting  # noqa: F401
