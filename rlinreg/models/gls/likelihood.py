"""The likelihood, with the coefficients and sigma profiled out (Pinheiro and Bates 2000, ch. 5)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from rlinreg.arrays import Floats, Integers
from rlinreg.linalg.dense import invert_upper, upper_factor
from rlinreg.models.gls.correlations import Independent

_COMPLEX_STEP, _DIFFERENCE = 1e-30, 1e-4


@dataclass(frozen=True)
class Likelihood:
    """`columns` has a row for each column of an orthonormal basis of [X y].

    The parameters are the correlation's `u`, and then a slope for each of the `strata`, which times
    the `covariate` is the log of the standard deviation. `known` is NaN for those to estimate.
    `counted` is the number of rows, less the rank for REML.
    """

    columns: Floats
    correlation: Independent
    strata: Integers
    covariate: Floats
    known: Floats
    counted: int

    @cached_property
    def free(self) -> Integers:
        return np.flatnonzero(np.isnan(self.known))

    def log_deviations(self, parameters: Floats) -> Floats:
        return parameters[1:][self.strata] * self.covariate

    @np.errstate(all="ignore")
    def _evaluate(self, parameters: Floats) -> tuple[float, Floats, Floats, Floats]:
        # With logs that sum to 0, the variances have no term of their own.
        logs = self.log_deviations(parameters)
        scaled = self.columns * np.exp(logs.mean() - logs)
        white, log_determinant = self.correlation.whitened(parameters[0], scaled)
        upper = upper_factor(white.T)
        counts = np.full(len(upper), float(self.counted < len(logs)))
        counts[-1] = self.counted
        return log_determinant + counts @ np.log(upper.diagonal() ** 2), upper, scaled, counts

    def deviance(self, parameters: Floats) -> float:
        """Minus twice the log-likelihood, less a constant."""
        return self._evaluate(parameters)[0]

    def factor(self, parameters: Floats) -> Floats:
        """The triangular factor of the whitened columns."""
        return self._evaluate(parameters)[1]

    @np.errstate(all="ignore")
    def with_gradient(self, parameters: Floats) -> tuple[float, Floats]:
        deviance, upper, scaled, counts = self._evaluate(parameters)
        basis, gradient = invert_upper(upper).T @ scaled, np.zeros(len(parameters))
        u = parameters[0] + (_COMPLEX_STEP * 1j if self.free[0] == 0 else 0)
        white, log_determinant = self.correlation.whitened(u, basis)
        squares = 2 * counts @ np.einsum("ji,ji->j", white.real, white.imag)
        gradient[0] = (squares + log_determinant.imag) / _COMPLEX_STEP
        if self.free[-1] > 0:
            shares = counts @ (basis * self.correlation.transposed(parameters[0], white.real))
            gradient[1:] = np.bincount(self.strata, 2 * (shares.mean() - shares) * self.covariate)
        return deviance, gradient[self.free]

    def optimum(self, near: Floats | None = None) -> Floats:
        """The best of the minima near each dip of a grid of correlations, or `near` another."""
        start, (lowest, highest) = np.nan_to_num(self.known), self.correlation.bounds
        if not len(self.free):
            return start
        if near is not None or self.free[0] > 0:
            return self._descend(start if near is None else near)
        # The longer the usual gap, or the larger a group, the more of u's range is near 0.
        levels = (-1.5, -0.5, *np.arange(0.5, 1.6 + math.log(self.correlation.reach) / 2))
        grid = [np.append(u, start[1:]) for u in levels if lowest < u < highest]
        heights = np.array([np.inf, *map(self.deviance, grid), np.inf])
        if np.ptp(heights[1:-1]) < 1e-9:
            return self._descend(start)
        dips = np.flatnonzero(heights[1:-1] <= np.minimum(heights[:-2], heights[2:]))
        # Under ML, the deviance can fall without end towards a singular matrix. That is no fit.
        ends = [self._descend(grid[at]) for at in dips]
        return min([end for end in ends if abs(end[0]) < highest] or ends, key=self.deviance)

    def _descend(self, start: Floats) -> Floats:
        parameters, rows = start.copy(), len(self.strata)

        def per_row(values: Floats) -> tuple[float, Floats]:
            parameters[self.free] = values
            deviance, gradient = self.with_gradient(parameters)
            return deviance / rows, gradient / rows

        bounds = [(-40, 40) if at else self.correlation.bounds for at in self.free]
        options: Any = {"ftol": 1e-15, "gtol": 1e-9, "maxcor": 30}
        parameters[self.free] = scipy.optimize.minimize(
            per_row, start[self.free], method="L-BFGS-B", jac=True, bounds=bounds, options=options
        ).x
        return parameters

    def is_minimum(self, parameters: Floats) -> bool:
        """Whether the deviance is level here, and rises beyond any parameter that is extreme."""
        if not len(self.free):
            return True
        deviance, gradient = self.with_gradient(parameters)
        # Where every gap is even, a correlation of 0 is a proper minimum at the bound.
        is_level = np.abs(gradient[parameters[self.free] != 0]) < 1e-5 * len(self.strata)
        outward = np.diag(np.sign(parameters))[[at for at in self.free if abs(parameters[at]) > 4]]
        rises = [self.deviance(parameters + step) > deviance + 1e-6 for step in outward]
        return bool(is_level.all()) and all(rises)

    def steps(self, parameters: Floats) -> Floats:
        """A row for each column of a root of the parameters' covariance, or NaN if it has none."""
        units = np.eye(len(parameters))[self.free]
        slopes = [
            self.with_gradient(parameters + step)[1] - self.with_gradient(parameters - step)[1]
            for step in units * _DIFFERENCE
        ]
        values, vectors = np.linalg.eigh(np.reshape(slopes, (len(units),) * 2) / (4 * _DIFFERENCE))
        return (vectors / np.sqrt(np.where(values > 1e-6, values, np.nan))).T @ units
