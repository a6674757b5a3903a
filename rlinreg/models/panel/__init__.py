"""Panel data: the models, tests and covariances of R's plm package."""

from rlinreg.models.panel import covariance, effects, prediction, saving  # noqa: F401
