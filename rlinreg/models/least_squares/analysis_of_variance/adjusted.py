"""The differences between a term's means, adjusted for all the other terms.

The means are those of `emmeans`, but on a grid of the predictors as the model has them: `cut(x, 3)`
is a factor like any other, and `log(x)` is held at its own mean.
"""

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import lstsq

from rlinreg.arrays import Floats, Integers, Mask, ratio
from rlinreg.formula.syntax import Name
from rlinreg.formula.terms import Term
from rlinreg.inference.estimates import sigma
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.marginal_means.averaging import averaged_design
from rlinreg.marginal_means.reference import Reference
from rlinreg.marginal_means.weighting import Layout, Weighting
from rlinreg.models.least_squares.fit import LeastSquaresFit


def predictor_grid(fit: LeastSquaresFit) -> Layout:
    """Offsets are left out, since they are the same for every mean."""
    recipe = fit.recipe
    variables = {t: each._replace(node=Name(t, t)) for t, each in fit.design.variables.items()}
    design, terms = replace(fit.design, variables=variables), replace(recipe.terms, offsets=())
    reference = Reference(replace(fit, recipe=replace(recipe, design=design, terms=terms)))
    return Layout(reference, reference.axes({}, ())[0])


class AdjustedMeans:
    """A mean for each cell of a term, with the first factor changing fastest."""

    def __init__(self, fit: LeastSquaresFit, grid: Layout, term: Term) -> None:
        rows, exists = _design_rows(fit, grid, term)
        self._sequential = _sequential_means(fit, term, rows, exists)
        # What the means share would only cancel, and take digits with it.
        rows -= rows[exists.argmax()].copy()
        root = sigma(fit) * rows[:, fit.solution.kept] @ fit.solution.covariance_root
        self.values: Floats = np.where(exists, rows @ fit.solution.effective, np.nan)
        self._covariance, self._groups = root @ root.T, _comparable(fit, rows, exists)

    def differences(self, first: Integers, second: Integers) -> tuple[Floats, Floats]:
        """Each second mean less the first, and its error. What cannot be estimated is NaN."""
        own = self._covariance.diagonal()
        variances = np.maximum(own[first] + own[second] - 2 * self._covariance[first, second], 0)
        both = self.values[second] - self.values[first], np.sqrt(variances)
        gaps, errors = np.where(self._groups[first] == self._groups[second], both, np.nan)
        return gaps, errors

    def are_as_in_r(self, first: Integers, second: Integers) -> bool:
        """Whether R's TukeyHSD has the same differences and, if weights are equal, errors."""
        means, variances = self._sequential
        in_r = means[second] - means[first], np.sqrt(variances[first] + variances[second])
        ours = self.differences(first, second)
        # Where errors are 0, rounding in the differences must not count.
        tolerance = 1e-7 * np.nan_to_num(np.abs(in_r)).max()
        return np.allclose(ours, in_r, rtol=0, atol=tolerance, equal_nan=True)


def _sequential_means(
    fit: LeastSquaresFit, term: Term, rows: Floats, exists: Mask
) -> tuple[Floats, Floats]:
    """The means that R compares, up to a constant, and the variances that it gives them.

    They are those of `model_tables`, found here without the data: a cell's mean of anything is its
    fitted value in a regression on the term and its margins, with a variance of 1 over its size.
    """
    design, solved = fit.design, fit.solution
    is_within = np.zeros(design.width, dtype=bool)
    for other, span in zip(design.terms, design.spans, strict=True):
        is_within[span] = set(other.variables) <= set(term)
    effects = np.where(is_within[solved.kept], solved.effects, 0)
    # Without an intercept, the constant is the sum of some factor's dummies.
    spans = zip(design.terms, design.spans, strict=True)
    dummies = (list(span) for other, span in spans if other.dummies == set(other.variables))
    constant = [0] if design.intercept else next(dummies, [])
    columns, cells = (
        np.vstack([matrix[:, constant].sum(axis=1), matrix[:, is_within].T])
        for matrix in (solved.rows[:, :-1], rows)
    )
    averages = lstsq(columns, cells, 1e-10, lapack_driver="gelsy")[0]
    means, sizes = np.full((2, len(rows)), np.nan)
    means[exists] = effects @ averages[:, exists]
    sizes[exists] = ratio(1, np.square(averages[:, exists]).sum(axis=0))
    return means, sigma(fit) ** 2 / sizes


def _design_rows(fit: LeastSquaresFit, grid: Layout, term: Term) -> tuple[Floats, Mask]:
    """The averaged row of the design for each cell, and whether the cell exists."""
    kept, cells = grid.with_grouping_factors(term), math.prod(grid.shape(term))
    rows = averaged_design(Weighting(grid, kept, "equal"))[:, :-1]
    if fit.solution.is_full_rank and len(rows) == cells:
        return rows, np.ones(cells, dtype=bool)
    # A nested level occurs within only one level of the factors around it.
    occurs = grid.table(kept, kept[::-1]).reshape(-1, cells) > 0
    return rows[occurs.argmax(axis=0) * cells + np.arange(cells)], occurs.sum(axis=0) > 0


def _comparable(fit: LeastSquaresFit, rows: Floats, exists: Mask) -> Floats:
    """A number that two means share if their difference can be estimated, and NaN for no mean.

    A term that is wholly aliased, as one confounded with blocks is, counts as absent.
    """
    groups, left, solved = np.full(len(rows), np.nan), np.flatnonzero(exists), fit.solution
    if solved.is_full_rank:
        return np.where(exists, 0, groups)
    is_present = np.ones(fit.design.width + 1)
    for span in fit.design.spans:
        is_present[span] = not np.isnan(solved.coefficients[span]).all()
    solved, rows = replace(solved, rows=solved.rows * is_present), rows * is_present[:-1]
    # Comparable means lie equally far along any null vector of the design, so sorting
    # along one brings them together, and only neighbours need testing.
    left = left[np.argsort((rows @ _null_vector(solved))[left])]
    is_new = ~solved.estimable(np.diff(rows[left], axis=0), fit.call.tol)
    groups[left] = np.append(0, is_new.cumsum())
    return groups


def _null_vector(solved: LeastSquares) -> Floats:
    """A random change of the coefficients that moves no fitted value."""
    columns = solved.rows[:, :-1]
    norms = column_norms(columns)
    direction = np.random.default_rng(0).uniform(1, 2, len(norms)) / np.where(norms, norms, 1)
    direction[solved.kept] = 0
    direction[solved.kept] = -solved.covariance_root @ (columns @ direction)
    return direction
