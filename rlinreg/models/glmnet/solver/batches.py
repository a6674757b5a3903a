"""Minimise a quadratic under many penalties at once, with a row of each array for each penalty.

The rows of `lasso` and `ridge` are as in `Penalty`. They are multiples of one another, and not both
zero. One call of NumPy then serves them all. Unlike `active_set`, nothing here is sure to succeed,
so each function returns only the leading rows that it has solved.
"""

import numpy as np
from scipy.linalg import lapack

from rlinreg.arrays import Floats, Mask

# Each column must have this share of its square left by those before it.
_INDEPENDENT = 1e-5
_MOST_CONDITION = 1e12
# Changing all the wrong signs at once can go round in circles.
_MOST_ROUNDS = 25

# Coefficients, and the loss there.
Minimum = tuple[Floats, float]


def leading(holds: Mask) -> int:
    """How many hold before the first that does not."""
    return len(holds) if holds.all() else int(holds.argmin())


def are_independent(hessian: Floats) -> bool:
    """Whether every set of its columns solves well. One of zeros never joins a set."""
    squares = hessian.diagonal()
    factor, failed = lapack.dpotrf(hessian + np.diag(squares == 0))
    return not failed and bool((factor.diagonal() ** 2 > _INDEPENDENT * squares).all())


def pivoted_minima(
    hessians: Floats, at_zero: Floats, signs: Floats, lasso: Floats, ridge: Floats, noise: float
) -> tuple[Floats, Floats]:
    """The minima and their gradients, from the gradients `at_zero` and a guess at their signs.

    This is block principal pivoting (Júdice and Pires, 1994): solve with the signs, and change all
    that prove wrong, until none does.
    """
    signs, solved, rows = signs.copy(), np.zeros(lasso.shape), np.arange(len(lasso))
    for _ in range(_MOST_ROUNDS):
        guess, bounds = signs[rows], lasso[rows]
        is_active, subgradient = guess != 0, guess * bounds
        # The unknown of a column that is held at zero is its gradient.
        systems = hessians[rows]
        systems *= is_active[:, None].astype(float)
        np.einsum("kii->ki", systems)[:] += np.where(is_active, ridge[rows], 1)
        try:
            found = np.linalg.solve(systems, (at_zero[rows] - subgradient)[..., None])[..., 0]
        except np.linalg.LinAlgError:
            break
        solved[rows] = found
        leaves, joins = found * subgradient < 0, ~is_active & (np.abs(found) > bounds + noise)
        signs[rows] = np.where(joins, np.sign(found), guess * ~leaves)
        rows = rows[(leaves | joins).any(axis=1)]
        if not len(rows):
            break
    betas = np.where(signs, solved, 0.0)
    gradients = np.where(signs, signs * lasso + ridge * betas, solved)
    count = rows.min(initial=len(betas))
    return betas[:count], gradients[:count]


def ridge_minima(hessian: Floats, at_zero: Floats, ridge: Floats) -> tuple[Floats, Floats]:
    """Likewise for a ridge on every column, where one eigendecomposition serves all the rows.

    Cross-validation on 2,000 x 300 takes six times as long without it.
    """
    roots = np.sqrt(ridge[0])
    values, vectors = np.linalg.eigh(hessian / np.outer(roots, roots))
    values = values + ridge[:, :1] / ridge[0, 0]
    values = values[: leading(_MOST_CONDITION * values[:, 0] > values[:, -1])]
    vectors /= roots[:, None]
    betas = (at_zero @ vectors / values) @ vectors.T
    # Uneven penalties cost digits, which one refinement gets back.
    left = at_zero - betas @ hessian - ridge[: len(betas)] * betas
    betas += (left @ vectors / values) @ vectors.T
    return betas, at_zero - betas @ hessian
