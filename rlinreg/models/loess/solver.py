"""Cleveland, Grosse and Shyu's local regression, by scikit-misc.

Its compiled code checks little, and crashes on what it cannot do, so every call is guarded here.
"""

import math
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.linalg import pinv

from rlinreg.arrays import EPSILON, Floats, Integers
from rlinreg.errors import DataError, LimitError
from rlinreg.limits import CELLS
from rlinreg.linalg.dense import column_norms, upper_factor

# Below this many rows, scikit-misc's errors are quicker than ours.
_FEW_ROWS = 200
_MOST_REFITS = 2000
_TOO_FEW = (
    "Some neighbourhood has too few distinct points for a local fit. Raise span, or lower degree. "
    "For a predictor with a few values, use lm() with factor()."
)


@dataclass(frozen=True)
class Smoother:
    """`x` has a column for each predictor. All the weights are positive until made robust."""

    x: Floats
    weights: Floats
    span: float
    degree: int
    surface: str

    def fit(self, y: Floats, trace: str = "approximate") -> Any:
        from skmisc.loess import loess

        rows, width = self.x.shape
        terms = math.comb(width + self.degree, width)
        if (count := int(rows * self.span + 1e-5)) <= terms:
            raise DataError(
                f"A span of {self.span:g} takes {count} of the {rows:,} rows, too "
                f"few for a local fit of {terms} terms. Raise span, or lower degree."
            )
        if self.surface == "direct":
            _check_size("surface='direct'", rows * rows, 'Use surface="interpolate"')
        _check_size("loess()", rows * (terms + 2**width) // 4, "Use fewer rows")
        options = {"span": self.span, "degree": self.degree, "surface": self.surface}
        found = loess(
            _by_columns(self.x), y.copy(), self.weights.copy(), normalize=False, **options
        )
        found.control.trace_hat = trace
        # A warning about the trace is harmless, but hides any other. The exact fit comes second.
        harmless = "trL" if trace == "exact" else None if self.degree else "trL<k"
        _guarded(found.fit, harmless=harmless)
        return found

    def robust(self, y: Floats, iterations: int) -> "Smoother":
        """With the biweights of the last residuals. scikit-misc's own differ from R's."""
        smoother = self
        for _ in range(iterations - 1):
            residuals = y - smoother.fit(y).outputs.fitted_values
            if (cutoff := 6 * np.median(np.abs(residuals))) <= 100 * EPSILON * np.abs(y).max():
                break  # The weights would be made of rounding error.
            biweights = (1 - np.minimum(np.abs(residuals) / cutoff, 1) ** 2) ** 2
            biweights[biweights < 0.002**2], biweights[np.abs(residuals) <= cutoff / 1000] = 0, 1
            smoother = replace(self, weights=self.weights * biweights)
        return smoother

    @np.errstate(all="ignore")
    def pseudo_residuals(self, y: Floats, fitted: Floats, biweights: Floats) -> Floats:
        """Those of the response whose ordinary smooth varies as the robust one does."""
        residuals = y - fitted
        sizes = np.abs(residuals) * np.sqrt(self.weights)
        slopes = np.sqrt(biweights) * (1 - 5 * (sizes / (6 * np.median(sizes) or np.inf)) ** 2)
        pseudo = fitted + biweights * residuals / slopes.mean()
        if not np.isfinite(pseudo).all():
            return pseudo
        return pseudo - self.fit(pseudo).outputs.fitted_values

    def predict(self, found: Any, y: Floats, new: Floats) -> Floats:
        """An interpolated surface is NaN outside the data."""
        if self.surface == "direct":
            return np.array([self._operator(point)[0] @ y for point in new])
        result, inside = np.full(len(new), np.nan), self._inside(new)
        if len(inside):
            result[inside] = _guarded(found.predict, _by_columns(new[inside])).values
        return result

    @np.errstate(all="ignore")
    def errors(self, new: Floats, prior: Floats) -> Floats:
        """At a scale of 1. scikit-misc's are wrong under weights, and need rows^2 numbers."""
        if self.surface == "direct":
            roots = np.sqrt(prior)
            return np.array([np.linalg.norm(self._operator(point)[0] / roots) for point in new])
        result, inside = np.full(len(new), np.nan), self._inside(new)
        rows, width = self.x.shape
        if not len(inside):
            return result
        if self.degree and not np.ptp(prior) and (width > 1 or rows < _FEW_ROWS):
            result[inside] = self._unweighted_errors(new[inside]) / np.sqrt(prior[0])
        elif width == 1:
            result[inside] = self._curve_errors(new[inside, 0])
        else:
            result[inside] = self._errors_by_row(new[inside])
        return result

    def _unweighted_errors(self, new: Floats) -> Floats:
        rows, width = self.x.shape
        cells = int(rows * rows * self.span * (width + 2) / 4)
        _check_size("The error of a prediction", cells, "Use fewer rows, or gam()")
        # Any response will do that leaves residuals, by whose scale the errors are multiplied.
        found = replace(self, weights=np.ones(rows)).fit(np.sin(np.arange(rows) ** 2.0))
        parts = filter(len, np.array_split(new, len(new) * rows // 10**7 + 1))
        answers = (_guarded(found.predict, _by_columns(part), True) for part in parts)
        return np.concatenate([each.stderr / each.residual_scale for each in answers])

    def _curve_errors(self, new: Floats) -> Floats:
        """The curve is the cubic through the local fits' heights and slopes at the cuts."""
        from scipy.interpolate import CubicHermiteSpline

        x, roots = np.sort(self.x[:, 0]), np.sqrt(self.weights)
        margin = 0.005 * (x[-1] - x[0])
        cuts = np.unique([x[0] - margin, *_cuts(x, int(len(x) * self.span * 0.2)), x[-1] + margin])
        _check_size("The error of a prediction", len(x) * len(cuts), "Raise span")
        root = upper_factor(np.vstack([self._operator(cut[None]) / roots for cut in cuts]).T).T
        spline = CubicHermiteSpline(cuts, root[::2], root[1::2])
        parts = np.array_split(new, len(new) * len(root) // 10**6 + 1)
        return np.concatenate([np.linalg.norm(spline(part), axis=1) for part in parts])

    def _errors_by_row(self, new: Floats) -> Floats:
        """The surface is linear in the response, so each row adds its own share of variance."""
        if (rows := len(self.x)) > _MOST_REFITS:
            raise LimitError(
                f"With several predictors, and weights or degree 0, errors are limited to "
                f'{_MOST_REFITS:,} rows. Use surface="direct".'
            )
        units = (np.eye(1, rows, row)[0] / np.sqrt(self.weights) for row in range(rows))
        return np.sqrt(sum(self.predict(self.fit(y), y, new) ** 2 for y in units))

    def _inside(self, new: Floats) -> Integers:
        return np.flatnonzero(((new >= self.x.min(0)) & (new <= self.x.max(0))).all(axis=1))

    def _operator(self, point: Floats) -> Floats:
        """Times the response, its rows are the local fit's height, and its first slope."""
        offsets, count = self.x - point, int(len(self.x) * self.span + 1e-5)
        distances = np.sqrt(np.vecdot(offsets, offsets))
        radius = np.partition(distances, count - 1)[count - 1]
        near = np.flatnonzero(distances < radius)
        shares = distances[near] / radius
        rest = 1 - shares * shares * shares
        roots = np.sqrt(self.weights[near] * rest) * rest
        factors = combinations_with_replacement([1, *(offsets[near].T / radius)], self.degree)
        design = np.array([math.prod(each, start=roots) for each in factors])
        norms = column_norms(design.T)
        inverse, rank = pinv(design.T / np.where(norms, norms, 1), rtol=1e-13, return_rank=True)
        if rank < len(design):
            raise DataError(_TOO_FEW)
        operator = np.zeros((2, len(self.x)))
        operator[: len(design), near] = inverse[:2] / norms[:2, None] * roots
        operator[1] /= radius
        return operator


def _cuts(x: Floats, most: int, walls: tuple[float, float] = (-np.inf, np.inf)) -> list[float]:
    """Halve sorted values, ties kept together, until a cell has `most` or its median is a wall."""
    ends, middle = np.flatnonzero(np.diff(x, append=np.inf)) + 1, (len(x) + 1) // 2
    if len(x) <= most:
        return []
    at = ends[np.abs(ends - middle - 0.25).argmin()]
    at = middle if at == len(x) else at
    if (cut := x[at - 1]) in walls:
        return []
    return [*_cuts(x[:at], most, (walls[0], cut)), cut, *_cuts(x[at:], most, (cut, walls[1]))]


def _check_size(purpose: str, cells: int, advice: str) -> None:
    if cells > CELLS:
        raise LimitError(f"{purpose} needs more than the limit of {CELLS:,} numbers. {advice}.")


def _by_columns(x: Floats) -> Floats:
    """scikit-misc reads the buffer by columns, whatever its layout."""
    return x[:, 0].copy() if x.shape[1] == 1 else x.T.copy().reshape(x.shape)


def _guarded(function: Any, *arguments: Any, harmless: str | None = None) -> Any:
    try:
        return function(*arguments)
    except ValueError as error:
        if not harmless or harmless not in str(error):
            raise DataError(_TOO_FEW) from None
