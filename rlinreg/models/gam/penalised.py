"""The coefficients at given smoothing parameters, by penalised reweighted least squares.

The columns are those in which every penalty is diagonal, so a penalty is a vector.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.errors import DataError
from rlinreg.linalg.dense import invert_upper, squared_norms, upper_factor
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glm.families import Family
from rlinreg.models.glm.likelihood import Likelihood, Observed
from rlinreg.models.glm.solver.scoring import Observations, linearise

_MOST_STEPS = 100
_MOST_HALVINGS = 30


class Quadratic(NamedTuple):
    """A deviance, or its approximation, as |effects - upper @ b|² + rest."""

    upper: Floats
    effects: Floats
    rest: float

    @classmethod
    def of(cls, triangle: Triangle) -> "Quadratic":
        factor, width = upper_factor(triangle.unshifted()), len(triangle.shift) - 1
        return cls(factor[:width, :-1], factor[:width, -1], float(np.sum(factor[width:] ** 2)))

    def about(self, coefficients: Floats, deviance: float) -> "Quadratic":
        """From the regression of the working residuals at these coefficients."""
        effects = self.effects + self.upper @ coefficients
        return Quadratic(self.upper, effects, deviance - float(self.effects @ self.effects))

    def solved(self, penalty: Floats) -> "Solved":
        width = len(penalty)
        stacked = np.zeros((len(self.upper) + width, width + 1), order="F")
        stacked[width:, :-1], stacked[width:, -1] = self.upper, self.effects
        np.fill_diagonal(stacked[:width], np.sqrt(penalty))
        factor = upper_factor(stacked)
        root = invert_upper(factor[:width, :width])
        coefficients = root @ factor[:width, -1]
        misses = self.effects - self.upper @ coefficients
        log_determinant = 2 * np.log(np.abs(factor.diagonal()[:width])).sum()
        deviance = self.rest + float(misses @ misses)
        return Solved(self, coefficients, deviance, root, root, log_determinant)


class Solved(NamedTuple):
    """Each root times its transpose is the inverse of the penalty plus an information matrix.

    That is the expected one for `root`, and the observed one for `observed_root` and the
    `log_determinant`. `drift` is how far a further step would move a linear predictor.
    """

    quadratic: Quadratic
    coefficients: Floats
    deviance: float
    root: Floats
    observed_root: Floats
    log_determinant: float
    converged: bool = True
    drift: float = 0.0

    @property
    def edf(self) -> float:
        return float(np.square(self.quadratic.upper @ self.root).sum())


class Weights(NamedTuple):
    """Each row's information, and its derivative in the linear predictor."""

    expected: Floats
    expected_slope: Floats
    observed: Floats
    observed_slope: Floats


@dataclass(frozen=True)
class Reweighting:
    """A deviance that is not quadratic. `scale` is a typical one, to which tolerances refer."""

    family: Family
    rows: Observations
    scale: float

    def linearised(self, coefficients: Floats) -> tuple[float, Quadratic | None]:
        deviance, triangle = linearise(Observed(self.family), coefficients, self.rows)
        return deviance, triangle and Quadratic.of(triangle).about(coefficients, deviance)

    def start(self, flat: Iterable[Floats], penalty: Floats) -> Solved:
        """Level means if any are in range, and else one step from the responses themselves."""

        def candidates() -> Iterable[Floats]:
            yield from flat
            if triangle := linearise(Likelihood(self.family), None, self.rows).triangle:
                yield Quadratic.of(triangle).solved(penalty).coefficients

        for each in candidates():
            if quadratic := self.linearised(each)[1]:
                return quadratic.solved(penalty)._replace(coefficients=each)
        raise DataError(
            f"No start keeps every mean in the range of the {self.family.link} link. Give the "
            "model an intercept, or use another link."
        )

    def solved(self, penalty: Floats, start: Floats) -> tuple[Solved, Weights]:
        coefficients, converged = start, False
        deviance, quadratic = self.linearised(start)
        for _ in range(_MOST_STEPS):
            assert quadratic
            step = quadratic.solved(penalty).coefficients - coefficients
            promised = np.square(quadratic.upper @ step).sum() + penalty @ step**2
            total = deviance + penalty @ coefficients**2
            rounding = 1e-12 * abs(total) + 1e-15 * self.scale
            if converged := promised <= rounding / 100:
                break
            for _ in range(_MOST_HALVINGS):
                moved = coefficients + step
                trial = self.linearised(moved)
                if trial[0] + penalty @ moved**2 <= total + rounding:
                    break
                step /= 2
            else:
                break
            coefficients, (deviance, quadratic) = moved, trial
        drift = 0.0 if self.family.is_power else float(np.abs(self.rows.x.times(step)).max())
        found, weights = self._at(coefficients + step * converged, penalty)
        return found._replace(converged=bool(converged), drift=drift), weights

    @np.errstate(all="ignore")
    def _at(self, coefficients: Floats, penalty: Floats) -> tuple[Solved, Weights]:
        family, rows, y = self.family, self.rows, self.rows.y
        eta, likelihood = rows.predictor(coefficients), Likelihood(family)
        # Central differences serve every family and link, and are good to eight digits.
        nudge = 2e-4 * (np.abs(eta) if family.is_power else 1)
        low, now, high = (likelihood.terms(y.values, eta + side * nudge) for side in (-1, 0, 1))
        parts = [now.information, (high.information - low.information) / (2 * nudge)] * 2
        if not family.is_canonical:
            parts[2] = (low.scores - high.scores) / (2 * nudge)
            parts[3] = (2 * now.scores - low.scores - high.scores) / nudge**2
        weights = Weights._make(np.nan_to_num(y.weighted(each)) for each in parts)
        deviance, expected, residuals = likelihood.step(y, now)
        if not math.isfinite(deviance):
            raise DataError(
                f"A mean reaches the edge of its range, so the {family.link} link does not suit "
                "the data. Use another."
            )
        quadratic = Quadratic.of(rows.factor(expected, residuals)).about(coefficients, deviance)
        found = quadratic.solved(penalty)._replace(coefficients=coefficients, deviance=deviance)
        if family.is_canonical:
            return found, weights
        excess = weights.observed - weights.expected
        blocks = rows.x.products(found.root)
        ratio = np.eye(len(penalty)) + sum(block.T * excess[part] @ block for part, block in blocks)
        values, vectors = np.linalg.eigh(ratio)
        values = np.maximum(values, 1e-8)
        return found._replace(
            observed_root=found.root @ vectors / np.sqrt(values),
            log_determinant=found.log_determinant + np.log(values).sum(),
        ), weights

    def trace_slopes(self, slopes: Floats, root: Floats) -> Floats:
        """The gradient in the coefficients of tr(rootᵀ XᵀWX root), from the weights' slopes."""
        blocks = self.rows.x.blocks()
        terms = (slopes[part] * squared_norms(block @ root) @ block for part, block in blocks)
        return np.sum(list(terms), axis=0)
