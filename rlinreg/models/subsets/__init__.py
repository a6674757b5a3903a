"""Best subsets of the columns of a design."""

from rlinreg.models.subsets import estimates  # noqa: F401  (It registers methods.)
