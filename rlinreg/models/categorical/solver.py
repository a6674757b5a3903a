"""The two likelihoods, and Newton's method.

Arrays have a column for each row of the data, so that arithmetic runs along contiguous memory.
"""

import math
import operator
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from rlinreg.arrays import Floats, Integers

Curve = Callable[[Floats], Floats]
# Information below this, for each case, is rounding.
FLAT = 1e-15


class Block(NamedTuple):
    """Some rows: their regressors, and the weight that each has in each class."""

    x: Floats
    counts: Floats
    offset: Floats | float


class Derivatives(NamedTuple):
    """The deviance, the log-likelihood's gradient, and minus its Hessian."""

    deviance: float
    score: Floats
    information: Floats

    def merge(self, other: "Derivatives") -> "Derivatives":
        return Derivatives._make(map(operator.add, self, other))


class Multinomial:
    """The parameters are the coefficients of each class but the first, one class after another."""

    has_thresholds = False

    def start(self, shares: Floats, means: Floats, offsets: Floats) -> Floats:
        """The fit of the classes' shares, for orthonormal regressors with these means."""
        return np.outer(np.log(shares[1:] / shares[0]), means).ravel()

    def fitted(self, at: Floats, block: Block) -> tuple[float, Floats]:
        """The deviance, and the probabilities of each class but the first."""
        eta = np.zeros(block.counts.shape)
        np.matmul(at.reshape(len(eta) - 1, len(block.x)), block.x, out=eta[1:])
        eta[1:] += block.offset
        eta -= eta.max(axis=0)
        totals = (odds := np.exp(eta)).sum(axis=0)
        eta -= np.log(totals)
        return -2 * float(np.einsum("ij,ij->", eta, block.counts)), odds[1:] / totals

    def derivatives(self, at: Floats, block: Block) -> Derivatives:
        (deviance, p), (x, counts, _) = self.fitted(at, block), block
        roots, width = np.sqrt(weights := counts.sum(axis=0)), len(x)
        spread = _by_class(p, weighted := x * roots)
        information = -_products(spread, spread)
        diagonal, each = information.reshape(len(p), width, len(p), width), np.arange(len(p))
        diagonal[each, :, each] += _products(spread, weighted).reshape(len(p), width, width)
        return Derivatives(deviance, ((counts[1:] - weights * p) @ x.T).ravel(), information)

    def scores(self, at: Floats, block: Block) -> Floats:
        expected = block.counts.sum(axis=0) * self.fitted(at, block)[1]
        return _by_class(block.counts[1:] - expected, block.x)

    def rivals(self, own: Integers, classes: int) -> Integers:
        """For each row, the classes against which its own could become certain, or -1."""
        return (own[:, None] + np.arange(1, classes)) % classes

    def margins(self, x: Floats, own: Integers, rival: Integers, classes: int) -> Floats:
        """Times the parameters, this is how far each row's class is ahead of the rival."""
        others = np.arange(1, classes)[:, None]
        return _by_class(1.0 * (others == own) - (others == rival), x)


def _products(left: Floats, right: Floats) -> Floats:
    """`left @ right.T`, in pieces too small to wake the BLAS's threads, which is slow."""
    if not 32 <= (step := 2**18 // (len(left) * len(right) + 1)) <= left.shape[1]:
        return left @ right.T
    end = left.shape[1] // step * step
    one, two = (each[:, :end].reshape(len(each), -1, step).swapaxes(0, 1) for each in (left, right))
    return (one @ two.mT).sum(axis=0) + left[:, end:] @ right[:, end:].T


def _by_class(multipliers: Floats, x: Floats) -> Floats:
    return (multipliers[:, None] * x).reshape(len(multipliers) * len(x), x.shape[1])


class Ordinal(NamedTuple):
    """The latent error's distribution. The parameters are the slopes, and then the thresholds.

    `slope` is the derivative of the log density. Logarithms keep the digits of the far tails.
    """

    quantile: Curve
    log_below: Curve
    log_above: Curve
    log_density: Curve
    slope: Curve
    # Which of the least, the mean and the greatest offset the thresholds start at. That keeps every
    # row out of a doubly exponential tail, from which Newton's method only creeps.
    origin: int = 1
    has_thresholds: bool = True

    @np.errstate(divide="ignore")
    def start(self, shares: Floats, means: Floats, offsets: Floats) -> Floats:
        thresholds = self.quantile(shares.cumsum()[:-1]) + offsets[self.origin]
        return np.append(np.zeros(len(means)), thresholds)

    @np.errstate(all="ignore")
    def log_between(self, lower: Floats, upper: Floats) -> Floats:
        logs = _log_difference(self.log_below(upper), self.log_below(lower))
        if (far := (lower > 0) & ~(logs > -500)).any():
            logs[far] = _log_difference(self.log_above(lower[far]), self.log_above(upper[far]))
        return logs

    def _ends(self, at: Floats, block: Block) -> tuple[float, Floats, Floats, Floats]:
        """The deviance, and three things at the lower and the upper end of each row's interval.

        They are the end's gradient, and the first and second derivatives of the row's probability
        with respect to the end, over that probability.
        """
        (x, counts, offset), own = block, block.counts.argmax(axis=0)
        edges, places = (
            np.concatenate([[-np.inf], at[len(x) :], [np.inf]]),
            np.add.outer([0, 1], own),
        )
        ends = edges[places] - (at[: len(x)] @ x + offset)
        logs = self.log_between(*ends)
        # Further out, the derivatives have no correct digits, and could pass for a maximum's.
        logs[logs < -1e7] = -np.inf
        first = np.where(np.isinf(ends), 0, np.exp(self.log_density(ends) - logs)) * [[-1], [1]]
        second = np.where(first == 0, 0, first * self.slope(ends))
        gradients = np.empty((2, len(at), len(own)))
        gradients[:, : len(x)] = -x
        gradients[:, len(x) :] = places[:, None] == np.arange(1, len(counts))[:, None]
        return -2 * float(logs @ counts.sum(axis=0)), gradients, first, second

    def derivatives(self, at: Floats, block: Block) -> Derivatives:
        deviance, gradients, first, second = self._ends(at, block)
        scores, weights = np.einsum("ejr,er->jr", gradients, first), block.counts.sum(axis=0)
        curvature = sum(map(_products, gradients * (weights * second)[:, None], gradients))
        information = _products(scores * weights, scores) - curvature
        return Derivatives(deviance, scores @ weights, information)

    @np.errstate(all="ignore")
    def scores(self, at: Floats, block: Block) -> Floats:
        _, gradients, first, _ = self._ends(at, block)
        return np.einsum("ejr,er->jr", gradients, first * block.counts.sum(axis=0))

    def rivals(self, own: Integers, classes: int) -> Integers:
        return np.column_stack([own - 1, np.where(own + 1 < classes, own + 1, -1)])

    def margins(self, x: Floats, own: Integers, rival: Integers, classes: int) -> Floats:
        between = np.arange(classes - 1)[:, None] == np.minimum(own, rival)
        return np.vstack([-x, between]) * (rival - own)


def _log_difference(larger: Floats, smaller: Floats) -> Floats:
    return np.where(larger == -np.inf, larger, larger + np.log(-np.expm1(smaller - larger)))


def _log_gumbel(u: Floats) -> Floats:
    """The logarithm of 1 - exp(-exp(u))."""
    rate = np.exp(u)
    return np.where(u < -40, u, np.where(u < 0, np.log(-np.expm1(-rate)), np.log1p(-np.exp(-rate))))


ORDINAL = {
    "logistic": Ordinal(
        special.logit,
        special.log_expit,
        lambda u: special.log_expit(-u),
        lambda u: -np.abs(u) - 2 * np.log1p(np.exp(-np.abs(u))),
        lambda u: -np.tanh(u / 2),
    ),
    "probit": Ordinal(
        special.ndtri,
        special.log_ndtr,
        lambda u: special.log_ndtr(-u),
        lambda u: -(u**2 + math.log(2 * math.pi)) / 2,
        np.negative,
    ),
    "loglog": Ordinal(
        lambda p: -np.log(-np.log(p)),
        lambda u: -np.exp(-u),
        lambda u: _log_gumbel(-u),
        lambda u: -u - np.exp(-u),
        lambda u: np.expm1(-u),
        origin=2,
    ),
    "cloglog": Ordinal(
        lambda p: np.log(-np.log1p(-p)),
        _log_gumbel,
        lambda u: -np.exp(u),
        lambda u: u - np.exp(u),
        lambda u: -np.expm1(u),
        origin=0,
    ),
    "cauchit": Ordinal(
        lambda p: np.tan(math.pi * (p - 0.5)),
        lambda u: np.log(np.arctan2(1, -u) / math.pi),
        lambda u: np.log(np.arctan2(1, u) / math.pi),
        lambda u: -np.log1p(u**2) - math.log(math.pi),
        lambda u: -2 * u / (1 + u**2),
    ),
}


class Maximum(NamedTuple):
    """`root` times its transpose is the inverse of the information."""

    at: Floats
    deviance: float
    root: Floats
    converged: bool


def newton(
    evaluate: Callable[[Floats], Derivatives],
    at: Floats,
    free: Floats,
    weight: float,
    tolerance: float,
    maxit: int,
) -> Maximum:
    """Climb along the columns of `free`, until a step would lower the deviance by `tolerance`.

    The regressors must have a mean square of 1, under weights that add up to `weight`.
    """
    here, root = evaluate(at), free
    for iteration in range(maxit + 1 if math.isfinite(here.deviance) else 0):
        # The step goes uphill even where the likelihood is flat to rounding, or is not concave.
        sizes, axes = linalg.eigh(free.T @ here.information @ free, driver="evd")
        root = free @ (axes / np.sqrt(np.maximum(np.abs(sizes), FLAT * weight)))
        step = root @ (effects := here.score @ root)
        # The gain is also small while an outlier's fading information holds the steps back.
        is_short = np.abs(step).max(initial=0) < 1e-4 * (1 + np.abs(at).max(initial=0))
        if effects @ effects < tolerance and (is_short or sizes[0] < FLAT * weight):
            return Maximum(at + is_short * step, here.deviance, root, True)
        if iteration == maxit:
            break
        step /= max(1, np.abs(step).max() / (10 + np.abs(at).max()))
        for _ in range(50):
            if (trial := evaluate(at + step)).deviance <= here.deviance + 1e-13 * weight:
                break
            step /= 2
        else:
            break
        at, here = at + step, trial
    return Maximum(at, here.deviance, root, False)
