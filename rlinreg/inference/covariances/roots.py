"""A covariance that the user gives: its root, and the directions that it cannot test."""

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError

_ROUNDING = 1e-13


def given_root(covariance: Floats) -> Floats:
    """A matrix that, times its transpose, is the covariance, which may be singular."""
    if np.isnan(covariance).any():
        raise RlinregError("vcov has a missing or negative variance. Use another covariance.")
    # As a correlation, so that the units of the coefficients cost no digits.
    errors = np.sqrt(covariance.diagonal())
    units = np.where(errors > 0, errors, 1)
    sizes, axes = np.linalg.eigh(covariance / np.outer(units, units))
    if sizes.min(initial=0) < -1e-8:
        raise RlinregError("vcov gives some contrast a negative variance. Use another covariance.")
    sizes[sizes < _ROUNDING * sizes.max(initial=0)] = 0
    return errors[:, None] * axes * np.sqrt(sizes)


def combined(multipliers: Floats, covariance: Floats) -> Floats:
    """The covariance of combinations. An entry that none of them uses may be missing."""
    used = multipliers.any(axis=0)
    return multipliers[:, used] @ covariance[np.ix_(used, used)] @ multipliers[:, used].T


def is_singular(multipliers: Floats, covariance: Floats, ordinary: Floats) -> bool:
    """Whether some blend of the combinations has no variance beyond rounding, or a negative one.

    `ordinary` has their usual variances, against which one that is all rounding stands out.
    """
    among = combined(multipliers, covariance)
    if (among.diagonal() <= _ROUNDING * ordinary).any():
        return True
    # The errors before anything cancels, which set the size of the rounding.
    sizes = np.abs(multipliers) @ np.sqrt(np.nan_to_num(covariance.diagonal()))
    spreads = np.linalg.eigvalsh(among / np.outer(sizes, sizes))
    return bool(spreads[0] < _ROUNDING * max(spreads[-1], 1))
