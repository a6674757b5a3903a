"""The path of an elastic net, in the conventions of Friedman, Hastie and Tibshirani's glmnet.

The objective is half the mean deviance plus λ Σ factor (alpha |b| + (1 - alpha) b² / 2), where b
are the slopes of the standardised columns. A Gaussian response is standardised too, and λ with it.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.errors import DataError
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.glmnet.solver.active_set import Penalty
from rlinreg.models.glmnet.solver.batches import Minimum
from rlinreg.models.glmnet.solver.conjugate import conjugate_minima
from rlinreg.models.glmnet.solver.deviance import BINOMIAL, POISSON, Canonical, Deviance
from rlinreg.models.glmnet.solver.hessians import ALL
from rlinreg.models.glmnet.solver.squares import Squares
from rlinreg.progress import progress

# A column whose spread is less than this share of its mean differs only by rounding.
_CONSTANT = 1e-14
# The default sequence begins with the fit at this λ, under the label of the least λ that holds the
# lasso at zero. Ridge has no such λ, and takes that of a lasso with a small alpha.
_HUGE_LAMBDA = 9.9e35
_LEAST_ALPHA = 1e-3
_LEAST_RATIO = 1e-6
# It ends early, but not within its first few, once nearly all is explained or little more is.
_FEWEST_LAMBDAS = 5
_MOST_EXPLAINED = 0.999
_LEAST_GAIN = 1e-5
_MOST_UNEVEN = 1e4
_FEWEST_IN_A_BATCH = 3
_FEW_SINGLES, _MOST_SINGLES = 3, 16
# With fewer columns in use, factorising afresh for each λ is as quick as conjugate gradients.
_MANY_IN_A_RIDGE, _MANY_IN_A_NET = 48, 128
_CONJUGATE_BATCH = 20
# Past this share of the columns, copying those that are wanted is slower than using them all.
_MOST_SCREENED = 0.3
# With fewer rows than this a column, a fold's fit is too far from the whole's to start there.
_ROWS_FOR_GUESSES = 10
_MOST_GUESSES = 100
_NOTHING_TO_EXPLAIN = "The response is constant, so there is nothing to explain."


class Settings(NamedTuple):
    """`factors` has a penalty factor for each slope, and `lambdas`, if given, descend.

    With a `family_object`, R does not scale the ridge penalty by a Gaussian response.
    """

    alpha: float
    factors: Floats
    standardize: bool = True
    intercept: bool = True
    lambdas: Floats | None = None
    length: int = 100
    min_ratio: float | None = None
    family_object: bool = False


class Path(NamedTuple):
    """`coefficients` has a column for each λ, with the intercept first even if it is held at 0."""

    lambdas: Floats
    coefficients: Floats
    explained: Floats
    null_deviance: float
    observations: int
    has_diverged: bool = False

    def at(self, lambdas: Floats) -> Floats:
        """The coefficients, linear between the path's λ and constant beyond its ends."""
        last = len(self.lambdas) - 1
        places = np.interp(-lambdas, -self.lambdas, np.arange(last + 1))
        above = places.astype(np.intp)
        below = np.minimum(above + 1, last)
        gaps = self.lambdas[above] - self.lambdas[below]
        # From the λ themselves, since a place keeps few digits of a small share.
        shares = np.divide(
            self.lambdas[above] - lambdas, gaps, out=np.zeros(len(gaps)), where=gaps > 0
        ).clip(0, 1)
        return self.coefficients[:, above] * (1 - shares) + self.coefficients[:, below] * shares


class _Scaling(NamedTuple):
    """The `used` columns are solved for as (x - centres) / lengths, whose mean square is 1.

    `lasso` and `ridge` are their penalties at λ = 1 on that scale.
    """

    used: Mask
    centres: Floats
    lengths: Floats
    lasso: Floats
    ridge: Floats

    @classmethod
    def of(cls, means: Floats, spreads: Floats, settings: Settings) -> "_Scaling":
        excluded = np.isinf(settings.factors)
        used = (spreads > _CONSTANT * np.abs(means)) & ~excluded
        if not used.any():
            raise DataError("Every predictor is constant or excluded, so there is nothing to fit.")
        factors = np.where(excluded, 1.0, settings.factors)
        factors = (factors / factors.mean())[used]
        means, spreads = means[used], spreads[used]
        lengths = spreads if settings.intercept else np.hypot(means, spreads)
        units = (spreads if settings.standardize else 1.0) / lengths
        return cls(used, means * settings.intercept, lengths, factors * units, factors * units**2)

    def restored(self, intercepts: Floats | float, slopes: Floats) -> Floats:
        """A column of coefficients on the data's scale for each row of `slopes`."""
        slopes = slopes / self.lengths
        coefficients = np.zeros((len(slopes), 1 + len(self.used)))
        coefficients[:, 0] = intercepts - slopes @ self.centres
        coefficients[:, slice(1, None) if self.used.all() else 1 + self.used.nonzero()[0]] = slopes
        return coefficients.T

    def standardised(self, coefficients: Floats) -> Floats:
        """The reverse, with the intercept first in each row."""
        slopes = coefficients[1:][self.used].T
        return np.column_stack([coefficients[0] + slopes @ self.centres, slopes * self.lengths])


def gaussian_path(triangle: Triangle, settings: Settings) -> Path:
    """From the factor of [1 X y]."""
    root, top = math.sqrt(triangle.weight), triangle.shifted[0]
    means = (top / top[0] + triangle.shift)[1:]
    # Below its first row, the factor is that of the centred columns.
    factor = triangle.shifted[1:, 1:]
    spreads = column_norms(factor) / root
    if not settings.intercept:
        factor = np.vstack([means * root, factor])
    centre = means[-1] * settings.intercept
    scale = math.hypot(spreads[-1], means[-1] - centre)
    if scale <= _CONSTANT * abs(centre):
        raise DataError(_NOTHING_TO_EXPLAIN)
    scaling = _Scaling.of(means[:-1], spreads[:-1], settings)
    columns = factor.T[:-1] if scaling.used.all() else factor.T[:-1][scaling.used]
    columns = np.divide(columns, root * scaling.lengths[:, None], order="C")
    squares = partial(Squares, y=factor[:, -1] / (root * scale))
    ridge = scaling.ridge * scale if settings.family_object else scaling.ridge
    sequence = _Sequence(squares, columns, scaling.lasso / scale, ridge / scale, settings)
    lambdas, slopes, explained = sequence.run(triangle.observations)
    coefficients = scaling.restored(centre, slopes * scale)
    return Path(lambdas, coefficients, explained, (root * scale) ** 2, triangle.observations)


def likelihood_path(
    family: Canonical,
    transposed: Floats,
    y: Floats,
    weights: Floats,
    offset: Floats | None,
    medians: Floats,
    settings: Settings,
    similar: Path | None = None,
) -> Path:
    """`transposed` is [1 X] with a column in each row, and is overwritten. No weight is 0.

    X is centred at `medians`, which may be rough. About a mean that an outlier has dragged away,
    the other rows would look like the intercept. The search starts from a `similar` path.
    """
    shares, x = weights / weights.sum(), transposed[1:]
    scaling = _Scaling.of(*_means_and_spreads(x, shares), settings)
    if not scaling.used.all():
        transposed = transposed[np.append(True, scaling.used)]
    if settings.intercept:
        scaling = scaling._replace(centres=medians[scaling.used])
        transposed[1:] -= scaling.centres[:, None]
    transposed[1:] /= scaling.lengths[:, None]
    transposed[0] = settings.intercept
    intercept = _null_intercept(family, y, shares, offset) if settings.intercept else 0.0
    guesses = None
    if similar and len(y) >= _ROWS_FOR_GUESSES * len(transposed):
        # The first fit of a default sequence needs no guess, and it may end a little later.
        steps = np.arange(settings.lambdas is None, len(similar.lambdas) + 2)[:_MOST_GUESSES]
        guesses = scaling.standardised(similar.coefficients.take(steps, axis=1, mode="clip"))

    def at_null_fit(columns: Floats) -> Deviance:
        others = np.zeros(len(columns) - 1)
        loss = Deviance(family, columns, y, shares, offset, np.append(intercept, others), guesses)
        if offset is not None:
            loss.minimise(Penalty(np.append(0.0, others + np.inf), None), ALL)
        if loss.value <= _CONSTANT * abs(loss.saturated):
            raise DataError(_NOTHING_TO_EXPLAIN)
        return loss

    lasso, ridge = np.append(0.0, scaling.lasso), np.append(0.0, scaling.ridge)
    sequence = _Sequence(at_null_fit, transposed, lasso, ridge, settings)
    lambdas, betas, explained = sequence.run(len(y), family)
    coefficients = scaling.restored(betas[:, 0], betas[:, 1:])
    null_deviance = 2 * sequence.null * float(weights.sum())
    return Path(lambdas, coefficients, explained, null_deviance, len(y), sequence.loss.has_diverged)


def _means_and_spreads(x: Floats, shares: Floats) -> tuple[Floats, Floats]:
    # Less its first value, a constant column is exactly zero.
    centred = x - x[:, :1]
    shifts = centred @ shares
    centred -= shifts[:, None]
    return x[:, 0] + shifts, np.sqrt(np.einsum("ij,ij,j->i", centred, centred, shares))


def _null_intercept(family: Canonical, y: Floats, shares: Floats, offset: Floats | None) -> float:
    """Exact, but for a binomial with an offset."""
    if not y.any() or (family is BINOMIAL and (y == 1).all()):
        raise DataError(_NOTHING_TO_EXPLAIN)
    if family is BINOMIAL:
        odds = (shares @ y) / (shares @ (1 - y))
        return math.log(odds) - (0.0 if offset is None else float(shares @ offset))
    if offset is None:
        return math.log(shares @ y)
    return math.log((shares @ y) / (shares @ np.exp(offset - offset.max()))) - float(offset.max())


def _has_levelled(explained: list[float], family: Canonical | None) -> bool:
    """By R's rule for each family, given the shares of deviance explained so far."""
    last = explained[-1]
    if family is POISSON:
        return last - explained[-_FEWEST_LAMBDAS] < 10 * _LEAST_GAIN * last
    return last - explained[-2] < _LEAST_GAIN * (1 if family is BINOMIAL else last)


class _Sequence:
    """Takes the loss of some columns, from its null fit, down a sequence of λ.

    `lasso` and `ridge` are the columns' penalties at λ = 1, before alpha divides it between them.
    """

    def __init__(
        self,
        loss_of: Callable[[Floats], Squares | Deviance],
        columns: Floats,
        lasso: Floats,
        ridge: Floats,
        settings: Settings,
    ) -> None:
        self.settings, self.alpha, self.lasso, self.ridge = settings, settings.alpha, lasso, ridge
        self.huge = _HUGE_LAMBDA / lasso.max(initial=1e-35)
        self.basis = None if self.alpha else _row_basis(columns, ridge)
        if self.basis is not None:
            columns, self.ridge = self.basis @ columns, np.square(self.basis) @ ridge
            self.lasso = np.zeros(len(columns))
        self.loss = loss_of(columns)
        self.null = self.loss.value
        self._start()
        gradient = self.loss.gradient
        if self.basis is not None:
            gradient = ridge * (gradient / np.where(self.ridge, self.ridge, 1) @ self.basis)
        steepest = (np.abs(gradient[lasso > 0]) / lasso[lasso > 0]).max(initial=0)
        self.lambda_max = float(steepest) / max(self.alpha, _LEAST_ALPHA)

    def _start(self) -> None:
        """At the huge λ, a penalised coefficient is too small to change the gradient."""
        loss, is_held = self.loss, self.ridge > 0
        if self.alpha:
            self._solve(self.huge, None)
            return
        loss.minimise(Penalty(np.where(is_held, np.inf, 0), None), ALL)
        loss.move(loss.beta + loss.gradient / np.where(is_held, self.huge * self.ridge, np.inf))

    def run(self, rows: int, family: Canonical | None = None) -> tuple[Floats, Floats, Floats]:
        """The λ reached, a row of coefficients for each, and the share of deviance explained."""
        given = self.settings.lambdas
        lambdas = _default(self.lambda_max, self.settings, rows) if given is None else given
        first = [(self.loss.beta, self.loss.value)] if given is None else []
        betas, explained = [], []
        minima = chain(first, self._minima(lambdas[len(first) :]))
        for beta, value in progress(minima, "Penalties", len(lambdas)):
            betas.append(beta)
            explained.append(min(1 - value / self.null, 1.0))
            may_end = given is None and len(betas) >= _FEWEST_LAMBDAS
            if may_end and (explained[-1] > _MOST_EXPLAINED or _has_levelled(explained, family)):
                break
        coefficients = np.array(betas) if self.basis is None else betas @ self.basis
        return lambdas[: len(betas)], coefficients, np.array(explained)

    def _minima(self, lambdas: Floats) -> Iterator[Minimum]:
        """A batch at a time. Where that falls short, the next few are solved one by one."""
        left, previous = lambdas.clip(max=self.huge).tolist(), self.lambda_max
        while left:
            minima, tried = self._solve_batch(left)
            yield from minima
            singles = left[len(minima) : tried][:_MOST_SINGLES]
            for place, value in enumerate(singles, len(minima)):
                self._solve(value, left[place - 1] if place else previous)
                yield self.loss.beta, self.loss.value
            done = len(minima) + len(singles)
            previous, left = left[done - 1], left[done:]

    def _solve_batch(self, lambdas: list[float]) -> tuple[list[Minimum], int]:
        """The minima under the first few λ, and how many were tried."""
        loss, alpha, count = self.loss, self.alpha, self.loss.batch_size
        sizes = np.trim_zeros(np.array(lambdas[: max(count, _CONJUGATE_BATCH)]))[:, None]
        is_many = np.count_nonzero(loss.beta) >= (_MANY_IN_A_NET if alpha else _MANY_IN_A_RIDGE)
        is_conjugate = is_many and alpha < 1 and not loss.has_diverged
        if len(sizes) < _FEWEST_IN_A_BATCH or (loss.is_screened and not is_conjugate):
            return [], _FEW_SINGLES
        lasso, ridge = sizes * alpha * self.lasso, sizes * (1 - alpha) * self.ridge
        minima = [] if loss.is_screened else loss.minimise_batch(lasso[:count], ridge[:count])
        if minima or not is_conjugate:
            return minima, count
        count = _CONJUGATE_BATCH
        return conjugate_minima(loss, lasso[:count], ridge[:count]), count

    def _solve(self, value: float, previous: float | None) -> None:
        loss, alpha = self.loss, self.alpha
        has_ridge = alpha < 1 and value > 0
        penalty = Penalty(
            value * alpha * self.lasso, value * (1 - alpha) * self.ridge if has_ridge else None
        )
        if alpha < 1 and not value:
            loss.restart()  # Without the ridge, the columns in use may be dependent.
        if not (loss.is_screened and alpha):
            loss.minimise(penalty, ALL)
            return
        # Tibshirani and others' strong rule guesses which columns matter, and the rest are checked.
        likely = 1.0 if previous is None or not value else min(2 - previous / value, 1.0)
        wanted = (np.abs(loss.gradient) >= likely * penalty.lasso) | (loss.beta != 0)
        while True:
            wanted |= wanted.mean() > _MOST_SCREENED
            loss.minimise(penalty, ALL if wanted.all() else wanted.nonzero()[0])
            missed = (np.abs(loss.gradient) > penalty.lasso) & ~wanted
            if not missed.any():
                return
            wanted |= missed


def _row_basis(columns: Floats, ridge: Floats) -> Floats | None:
    """Few combinations of a wide ridge's columns that hold its minimum, and are penalised apart.

    Columns with no penalty stay first, unchanged. Cross-validation of a binomial on 60 x 1,500
    takes eight times as long without it.
    """
    free, penalised = np.flatnonzero(ridge == 0), ridge > 0
    factors = ridge[penalised]
    # Combining mixes the columns, so it is only for those that are penalised about alike.
    if len(factors) <= 2 * columns.shape[1] or factors.max() >= _MOST_UNEVEN * factors.min():
        return None
    roots = np.sqrt(factors)
    directions, factor = np.linalg.qr(columns[penalised] / roots[:, None])
    # The tolerances of a loss are for columns of about the size that these had.
    unit = np.linalg.norm(factor) / np.linalg.norm(columns[penalised])
    basis = np.zeros((len(free) + len(factor), len(ridge)))
    basis[np.arange(len(free)), free] = 1
    basis[len(free) :, penalised] = directions.T / (roots * unit)
    return basis


def _default(top: float, settings: Settings, rows: int) -> Floats:
    ratio = settings.min_ratio
    if ratio is None:
        ratio = 0.01 if rows < len(settings.factors) else 1e-4
    return top * np.geomspace(1, max(ratio, _LEAST_RATIO), settings.length if top else 1)
