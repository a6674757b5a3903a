"""The lasso and the elastic net, with the conventions of R's glmnet package."""

from rlinreg.models.glmnet import prediction, reports, saving  # noqa: F401 (They register methods.)
