"""A response of several classes: anything that can be a factor, or a column of counts for each."""

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import DataError, counted
from rlinreg.frame.factors import as_factor
from rlinreg.frame.learning import Learner
from rlinreg.frame.values import Value

# Beside `OUTCOMES`, this extra says that the outcomes are classes, and not success and failure.
CLASSES = "(classes)"


def as_classes(value: Value, name: str, learn: Learner) -> Floats:
    """Each row's place among the levels. Counts have their mean place, to tell responses apart."""
    if value.data.ndim == 1 or value.data.shape[1] == 1:
        factor = as_factor(value.holding(value.data.reshape(-1)))
        return learn.with_fitted_levels(factor).data.astype(float)
    if negative := int((value.data < 0).any(axis=1).sum()):
        raise DataError(f"{name} must be counts, but is negative in {counted(negative, 'row')}.")
    totals = value.data.sum(axis=1)
    return value.data @ np.arange(value.data.shape[1]) / np.where(totals > 0, totals, 1)
