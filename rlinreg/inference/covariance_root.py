"""A covariance that the user gives, as a root, which is how a fit holds its own."""

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError

_ROUNDING = 1e-13


def given_root(covariance: Floats) -> Floats:
    """A matrix that, times its transpose, is the covariance, which may be singular."""
    if np.isnan(covariance).any():
        raise RlinregError("vcov has missing values. Use another covariance.")
    # As a correlation, so that the units of the coefficients cost no digits.
    errors = np.sqrt(covariance.diagonal())
    units = np.where(errors > 0, errors, 1)
    sizes, axes = np.linalg.eigh(covariance / np.outer(units, units))
    if sizes.min(initial=0) < -1e-8:
        raise RlinregError("vcov gives some contrast a negative variance. Use another covariance.")
    sizes[sizes < _ROUNDING * sizes.max(initial=0)] = 0
    return errors[:, None] * axes * np.sqrt(sizes)
