"""What average effects need of a model: each row's means, and their gradient in its estimates."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from rlinreg.arrays import Floats, Integers, Mask
from rlinreg.design.pieces import predictors
from rlinreg.design.specification import Design
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.estimates import is_rank_deficient, require_tests
from rlinreg.inference.links import Link
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import NoMethod, hook, register
from rlinreg.interface.model import Model, Regression
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import TOLERANCE, Solution
from rlinreg.linalg.tall import Stored, TallMatrix
from rlinreg.rows.base import OfFrame


class Groups(NamedTuple):
    """Each row's group, out of a `number`, and its weight."""

    codes: Integers
    number: int
    weights: Floats

    def times(self, factors: Floats) -> "Groups":
        return self._replace(weights=np.where(self.weights == 0, 0, self.weights * factors))

    def totals(self, matrix: TallMatrix | Floats) -> Floats:
        """The weighted sums of the columns, with a row for each group."""
        if isinstance(matrix, np.ndarray):
            known = np.where(self.weights[:, None] == 0, 0, matrix)
            matrix = TallMatrix([Stored(known)], range(len(known)))
        dense, columns, factors = matrix.split()
        sums = np.zeros((self.number, matrix.width))
        for part, block in dense.blocks():
            weights, size = self.weights[part], len(block)
            entries = weights, self.codes[part], np.arange(size + 1)
            if self.number > 1:
                sums[:, columns] += scipy.sparse.csc_array(entries, (self.number, size)) @ block
            else:
                sums[:, columns] += weights @ block
        for span, factor in factors:
            weights = self.weights if factor.slope is None else self.weights * factor.slope
            cells = len(factor.coding)
            by_cell = np.bincount(self.codes * cells + factor.cells, weights, self.number * cells)
            sums[:, span] = by_cell.reshape(-1, cells) @ factor.coding
        return sums


class Response(NamedTuple):
    """`means` gives each row one number, or one for each of the `classes`.

    Given those, `gradients` sums their derivatives: by groups, classes and coefficients. Any
    coefficients past the `estimates` are for `is_estimable` alone. New data must have the variables
    of `designs` and `extras` too. If only differences are known, `why_no_level` says why.
    """

    means: OfFrame[Floats]
    gradients: Callable[[ModelFrame, Floats, Groups], Floats]
    is_estimable: Callable[[Floats], Mask] | None = None
    classes: Sequence[str] = ()
    designs: Sequence[Design] = ()
    extras: Sequence[str] = ()
    why_no_level: str = ""


@hook
def response(fit: Model) -> Response:
    """A `Regression` has one already."""
    raise NoMethod(fit)


@register(response, Regression)
def regression_response(fit: Regression) -> Response:
    require_tests(fit)
    gradients = partial(linear_gradients, fit.design, hooks.link(fit))
    check = partial(is_estimable, hooks.solution(fit)) if is_rank_deficient(fit) else None
    return Response(hooks.mean_function(fit), gradients, check)


def linear_gradients(
    design: Design, link: Link | None, frame: ModelFrame, means: Floats, groups: Groups
) -> Floats:
    if link and link.name != "identity":
        groups = groups.times(link.derivative(link.forward(means[:, 0])))
    return groups.totals(predictors(design, frame))[:, None]


def is_estimable(solution: Solution, gradients: Floats) -> Mask:
    """The solution's tolerance is for rows of the design, so each is scaled to a leverage of 1."""
    sizes = column_norms((gradients[:, solution.kept] @ solution.covariance_root).T)
    fits = solution.estimable(gradients / np.where(sizes > 0, sizes, 1)[:, None], TOLERANCE)
    return np.where(sizes > 0, fits, ~gradients.any(axis=1))
