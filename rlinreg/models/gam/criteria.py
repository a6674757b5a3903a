"""GCV, UBRE and REML, with their derivatives in the log smoothing parameters (Wood, 2011)."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rlinreg.arrays import Floats, ratio
from rlinreg.models.gam.penalised import Measures, Solved
from rlinreg.models.glm.distributions import stirling_error

Method = Literal["GCV", "UBRE", "REML"]


@dataclass(frozen=True)
class Criterion:
    """Its `value` is on the scale of a log-likelihood, and so has one tolerance in any units.

    `spare` is the rows less the cost of the unpenalised columns. `scale` is 0 if it is unknown. A
    deviance below the `floor` is only rounding. `shapes` has a Gamma family's distinct weights and
    their counts, on which its saturated likelihood depends.
    """

    method: Method
    rows: int
    spare: float
    gamma: float
    scale: float
    floor: float
    shapes: tuple[Floats, Floats] | None = None

    def value(self, found: Measures) -> float:
        """For REML it lacks terms that no smoothing parameter changes."""
        if self.method == "REML":
            deviance, scale = self.reml_scale(found)
            fit = deviance / scale + self.spare * math.log(2 * math.pi * scale)
            if self.shapes:
                fit += 2 * float(self.shapes[1] @ stirling_error(self.shapes[0] / scale))
            return (fit / self.gamma + found.log_ratio) / 2
        if self.method == "UBRE":
            return found.deviance / (2 * self.scale) + self.gamma * found.edf
        left = self.rows - self.gamma * found.edf
        if left < 1e-6:
            return math.inf
        return self.rows * (math.log(max(found.deviance, self.floor)) / 2 - math.log(left))

    def score(self, found: Solved) -> float:
        """GCV or UBRE, as mgcv prints it."""
        cost = self.gamma * found.edf
        if self.method == "UBRE":
            return (found.deviance + 2 * cost * self.scale) / self.rows - self.scale
        return float(ratio(self.rows * found.deviance, (self.rows - cost) ** 2))

    def reml_scale(self, found: Measures) -> tuple[float, float]:
        """The penalised deviance, and the scale that is best for it."""
        deviance, spare = max(found.penalised_deviance, self.floor), self.spare
        if self.scale or not self.shapes:
            return deviance, self.scale or deviance / spare
        from scipy.optimize import brentq

        weights, counts = self.shapes

        def slope(df: float) -> float:
            shapes = weights * df / deviance
            return df - spare + 2 * float(counts @ (shapes * stirling_error(shapes, 1)))

        return deviance, deviance / brentq(slope, spare, spare + self.rows)

    def trace_root(self, found: Solved) -> Floats:
        """Changes of the weights W move the value as they move tr(rootᵀ XᵀWX root)."""
        if self.method == "REML":
            return found.observed_root / math.sqrt(2)
        return found.root @ found.root.T * np.sqrt(found.penalty * self._price(found))

    def _price(self, found: Solved) -> float:
        """What a degree of freedom adds to the value."""
        share = self.rows / (self.rows - self.gamma * found.edf) if self.method == "GCV" else 1
        return self.gamma * abs(share)

    def derivatives(self, found: Solved, parts: Floats) -> tuple[Floats, Floats]:
        """The gradient and Hessian at fixed weights. `parts` has each free share of the penalty."""
        penalty, inverse = found.penalty, found.observed_root @ found.observed_root.T
        pulls, moves = parts * found.coefficients, found.slopes(parts)
        if self.method == "REML":
            deviance, scale = self.reml_scale(found.measures)
            per_deviance = (deviance > self.floor) / (2 * scale * self.gamma)
            first, second = pulls @ found.coefficients, 2 * pulls @ moves.T
            shares = parts / np.where(penalty > 0, penalty, 1)
            gradient = (parts @ inverse.diagonal() - shares.sum(axis=1)) / 2
            hessian = (shares @ shares.T - parts @ inverse**2 @ parts.T) / 2
        else:
            upper, deviance = found.quadratic.upper, max(found.deviance, self.floor)
            per_deviance = (deviance > self.floor) / (2 * (self.scale or deviance / self.rows))
            pull, fits = penalty * found.coefficients, moves @ upper.T
            crossed = parts * (inverse @ pull) @ moves.T
            first, second = -2 * moves @ pull, 2 * (fits @ fits.T + crossed + crossed.T)
            half, price = upper @ found.root @ found.root.T, self._price(found)
            sandwich = half.T @ half
            gradient = -price * parts @ sandwich.diagonal()
            hessian = 2 * price * parts @ (inverse * sandwich) @ parts.T
            if self.method == "GCV":
                hessian += np.outer(gradient, gradient) / self.rows
        if not self.scale:
            second -= np.outer(first, first / deviance)
        gradient += per_deviance * first
        return gradient, hessian + per_deviance * second + np.diag(gradient)
