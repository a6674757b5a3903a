"""Best subsets of the columns of a design."""

from rlinreg.models.subsets import estimates, saving  # noqa: F401  (They register methods.)
