"""Maximise the likelihood by Newton's method, from an estimate by moments."""

from collections.abc import Sequence

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.models.mixed.solver.covariances import Pattern, is_singular
from rlinreg.models.mixed.solver.likelihood import Likelihood
from rlinreg.models.mixed.solver.sums import Split, Sums
from rlinreg.progress import progress

# A further start is given up if so many steps do not beat the best.
SCOUTING_STEPS = 25
# The search ends with a step that promises to lower the deviance by less than this.
_SETTLED = 1e-10
# Rounding may stop it sooner, which matters only if more than this was promised.
_NEGLIGIBLE = 1e-4


def moment_estimate(sums: Sums, split: Split, pattern: Pattern, rows: int) -> list[Floats]:
    """Roots near the optimum, from each factor's sums of the least-squares residuals, y."""
    total, covariances, shares = sums.fixed[-1, -1] / rows, list[Floats](), []
    spare = max(rows - np.count_nonzero(split.own.diagonal()), 1)
    within = max(split.within[-1, -1] / spare, 1e-12 * total)
    for each in sums.by_level:
        width, count, _ = each.shape
        squares, products = each[:, :, :width].transpose(0, 2, 1).reshape(-1, count), each[:, :, -1]
        summed = squares.sum(axis=1)
        pairs = (squares @ squares.T).reshape(4 * [width]).transpose(0, 2, 1, 3)
        pairs = pairs.reshape(width**2, -1) + 1e-6 * count * np.eye(width**2)
        excess = (products @ products.T).ravel() - (total if covariances else within) * summed
        covariance = np.linalg.solve(pairs, excess)
        covariances.append(covariance.reshape(width, width))
        shares.append(max(covariance @ summed / rows, 0))
    variance = max(within - sum(shares[1:]), within / 4)
    return pattern.roots_of([each / variance for each in covariances], least=0.3)


def maximised(start: Likelihood, pattern: Pattern, levels: list[int]) -> tuple[Likelihood, bool]:
    """The optimum, and whether it was reached. Each grouping factor has so many `levels`."""
    best, converged = _descended(start, pattern)
    for roots in pattern.further_starts(best.roots, levels):
        other = _descended(start.at(roots), pattern, SCOUTING_STEPS)[0]
        if other.deviance < best.deviance - 1e-6:
            other, is_settled = _descended(other, pattern)
            # With very few rows, the likelihood may rise without end. That is no maximum.
            best, converged = (other, True) if is_settled else (best, converged)
    return best, converged


def _descended(point: Likelihood, pattern: Pattern, most: int = 200) -> tuple[Likelihood, bool]:
    """The nearest maximum, and whether its gradient is 0 and no direction curves down.

    At a singular covariance, the second condition says that no variance would rather grow.
    """
    theta, promised, is_exact = pattern.parameters(point.roots), np.inf, False
    for number in progress(iter(range(most)), "Fitting"):
        if point.is_exact_fit:
            break
        slopes = point.slopes()
        gradient = pattern.parameters(slopes)
        hessian = differences(point, pattern)[0] if is_exact else point.curvature(pattern, slopes)
        step = newton_step(theta, gradient, hessian)
        promised, before = float(-gradient @ step), promised
        # The average information is cheap, but with few levels it can be far from the Hessian.
        is_exact |= number > 2 and promised > before / 10 and most > SCOUTING_STEPS
        rounding = 1e-14 * (abs(point.deviance) + point.rows)
        for _ in range(30):
            trial = point.at(pattern.roots(theta + step))
            if trial.deviance <= point.deviance + rounding:
                break
            step /= 3
        else:
            break
        gain, point, theta = point.deviance - trial.deviance, trial, theta + step
        if gain < _SETTLED + rounding and (promised < _SETTLED or promised > before / 2):
            break
    if is_singular(point.roots):
        point = point.at(pattern.rounded(point.roots))
    return point, promised < _NEGLIGIBLE and not point.is_exact_fit


def newton_step(theta: Floats, gradient: Floats, hessian: Floats) -> Floats:
    # Variances may differ by many orders of magnitude.
    sizes = 1 + np.abs(theta)
    values, vectors = np.linalg.eigh(hessian * sizes * sizes[:, None])
    along = -(gradient * sizes) @ vectors / np.maximum(np.abs(values), 1e-7)
    if values[0] < -1e-4:
        # The gradient is 0 at a variance of 0 even if that is a saddle, so it must be left.
        along[0] = np.copysign(max(abs(along[0]), 0.1), along[0])
    return sizes * (vectors @ along) / max(1, np.abs(along).max())


def differences(point: Likelihood, pattern: Pattern) -> tuple[Floats, Sequence[Floats]]:
    """The deviance's Hessian and the derivatives of `vcov`, by central differences.

    The latter are in the coordinates in which `vcov` is the identity.
    """
    theta, factor = pattern.parameters(point.roots), point.fixed_factor[:-1, :-1]

    def measured(moved: Floats) -> tuple[Floats, Floats]:
        near = point.at(pattern.roots(moved))
        root = np.linalg.solve(near.fixed_factor[:-1, :-1].T, factor.T)
        return pattern.parameters(near.slopes()), root.T @ root * (near.rss / point.rss)

    columns, derivatives = [], []
    for step in progress(np.diag(1e-4 * (1 + np.abs(theta))), "Differentiating"):
        (g_up, v_up), (g_down, v_down) = measured(theta + step), measured(theta - step)
        columns.append((g_up - g_down) / (2 * step.sum()))
        derivatives.append((v_up - v_down) / (2 * step.sum()))
    return (np.array(columns) + np.transpose(columns)) / 2, derivatives


def variance_errors(point: Likelihood, pattern: Pattern) -> Floats:
    """How `vcov` changes with each of the independent errors in the covariance's parameters."""
    hessian, derivatives = differences(point, pattern)
    sizes = 1 + np.abs(pattern.parameters(point.roots))
    values, vectors = np.linalg.eigh(hessian * sizes * sizes[:, None])
    # A direction in which the likelihood is flat leaves V, and so `vcov`, as it is.
    curved = values > 1e-6 + 1e-7 * values[-1]
    root = sizes[:, None] * vectors[:, curved] * np.sqrt(2 / values[curved])
    return np.tensordot(root.T, derivatives, 1)
