"""Random effects: their variances, and the transformation that whitens the errors."""

from collections.abc import Sequence

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.linalg.dense import squared_norms
from rlinreg.linalg.groups import Groups
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.models.panel.solver.two_way import CELLS_PER_ROW, cross_table


def swamy_arora(
    groupings: Sequence[Groups],
    between: Sequence[tuple[Floats, LeastSquares]],
    idiosyncratic: float,
) -> Floats:
    """Equate each between regression's RSS to its expectation. A negative variance becomes 0.

    `between` has each grouping's means of [X y] times the roots of its sizes, and their fit.
    """
    expected, excess = np.empty((len(groupings), len(groupings))), np.empty(len(groupings))
    for row, (groups, (means, solved)) in enumerate(zip(groupings, between, strict=True)):
        basis = means[:, solved.kept] @ solved.leverage_root
        excess[row] = solved.rss - (groups.count - len(solved.kept)) * idiosyncratic
        for column, other in enumerate(groupings):
            if other is groups:
                expected[row, column] = groups.sizes @ (1 - squared_norms(basis))
            else:
                shared = other.sums((basis / np.sqrt(groups.sizes)[:, None])[groups.codes])
                expected[row, column] = groups.count - np.square(shared).sum()
    return np.maximum(np.linalg.solve(expected, excess), 0.0)


def balanced_variances(
    groupings: Sequence[Groups], residuals: Floats, within_rss: float, df: int
) -> Floats:
    """The errors' variance and then the effects', by the analysis of variance of residuals."""
    idiosyncratic = within_rss / df
    effects = [
        np.square(groups.means(residuals)).mean() - idiosyncratic / groups.sizes[0]
        for groups in groupings
    ]
    return np.maximum([idiosyncratic, *effects], 0.0)


def theta(ratio: float, sizes: Floats) -> Floats:
    """The share of a group's mean that is taken off, for this ratio of the variances."""
    return 1 - 1 / np.sqrt(1 + ratio * sizes)


def whiten(matrix: Floats, groupings: Sequence[Groups], ratios: Floats) -> None:
    """Multiply in place by an inverse root of the errors' covariance, over the idiosyncratic one.

    For one grouping, and for two in a balanced panel, this is the usual quasi-demeaning.
    """
    pairs = sorted(zip(groupings, ratios, strict=True), key=lambda pair: -pair[0].count)
    (many, ratio), *rest = pairs
    shares = theta(ratio, many.sizes)[:, None]

    def quasi_demean(columns: Floats) -> Floats:
        many.subtract(shares * many.means(columns), columns)
        return columns

    quasi_demean(matrix)
    for few, few_ratio in rest:
        # What is left is I + ratio AAᵀ, where A is the other dummies, quasi-demeaned.
        table = cross_table(many, few)
        if many.count * few.count <= CELLS_PER_ROW * table.nnz:
            table = table.toarray()  # A full table's product is far quicker dense.
        shared = table.T @ (table * (ratio / (1 + ratio * many.sizes))[:, None])
        values, vectors = np.linalg.eigh(np.diag(few.sizes) - shared)
        roots = np.sqrt(1 + few_ratio * values)
        sums = vectors.T @ few.sums(quasi_demean(matrix.copy(order="F")))
        effects = vectors @ (sums * (few_ratio / (roots * (1 + roots)))[:, None])
        matrix -= quasi_demean(effects[few.codes])
