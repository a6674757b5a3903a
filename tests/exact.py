"""Least squares and ridge in rational arithmetic, on the very doubles that a fit is given."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np


class Exact(NamedTuple):
    coefficients: np.ndarray
    errors: np.ndarray
    rss: float


def _integers(column):
    """A column as Python integers over one power of two."""
    ratios = [value.as_integer_ratio() for value in column.tolist()]
    denominator = max(bottom for _, bottom in ratios)
    return np.array([top * (denominator // bottom) for top, bottom in ratios], object), denominator


def solve(x, y, weights=None, penalties=None):
    """The standard errors are those of least squares, so they apply only without `penalties`."""
    columns = [_integers(column) for column in np.column_stack([x, y]).T]
    w, w_bottom = _integers(np.ones(len(y)) if weights is None else np.asarray(weights, float))
    gram = np.array(
        [[Fraction(a * w @ b, da * db * w_bottom) for b, db in columns] for a, da in columns]
    )
    width = len(columns) - 1
    table = np.column_stack([gram[:-1], np.eye(width, dtype=int).astype(object)])
    for at, penalty in enumerate([] if penalties is None else penalties):
        table[at, at] += Fraction(penalty)
    for at in range(width):
        table[at] /= table[at, at]
        others = np.arange(width) != at
        table[others] -= np.outer(table[others, at], table[at])
    to_residuals = np.append(-table[:, width], 1)
    rss = to_residuals @ gram @ to_residuals
    variances = table[:, width + 1 :].diagonal() * rss / max(len(y) - width, 1)
    return Exact(
        table[:, width].astype(float), np.array(list(map(math.sqrt, variances))), float(rss)
    )


def relative_error(got, wanted):
    return float(np.abs(np.asarray(got) / wanted - 1).max())
