"""Regressions among combinations of the instruments, the regressors and the response.

Both stages are of this kind, and so are those behind the diagnostic tests. All are solved on one
triangular factor, and each has the scores that a sandwich needs.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from rlinreg.arrays import Floats, Integers
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import CodedTerm, Design
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.inference.estimates import sigma
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import deviance, df_residual, nobs
from rlinreg.interface.hooks import Scores
from rlinreg.interface.model import Model
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.linalg.tall import Piece, Stored, TallMatrix
from rlinreg.linalg.triangle import Triangle
from rlinreg.rows.base import OfFrame


@dataclass(frozen=True, eq=False, repr=False)
class Combined(Model):
    """`triangle` is the factor of the `joint` design's columns and the response.

    Those times `to_regressors` are the working regressors, and times `to_residuals` the residuals.
    """

    joint: Design
    triangle: Triangle
    solution: LeastSquares
    to_regressors: Floats
    to_residuals: Floats

    @property
    def rank(self) -> int:
        """The number of coefficients that were estimated."""
        return len(self.solution.kept)

    @property
    def df_residual(self) -> int:
        return self.triangle.observations - self.rank


register(hooks.estimates, Combined)(lambda fit: fit.solution.coefficients)
register(hooks.solution, Combined)(lambda fit: fit.solution)
register(hooks.residual_scale, Combined)(sigma)
register(hooks.contrast_df, Combined)(lambda fit, _: fit.df_residual)
register(hooks.covariance_root, Combined)(lambda fit: fit.solution.covariance_root)
register(hooks.bread_root, Combined)(hooks.covariance_root)
register(df_residual, Combined)(lambda fit: fit.df_residual)
register(deviance, Combined)(lambda fit: fit.solution.rss)
register(nobs, Combined)(lambda fit: fit.triangle.observations)


@register(hooks.estfun, Combined)
def _estfun(fit: Combined) -> OfFrame[Scores]:
    return partial(_combinations, fit.joint, fit.to_regressors, fit.to_residuals)


def _combinations(
    joint: Design, to_regressors: Floats, to_residuals: Floats, frame: ModelFrame
) -> Scores:
    columns, pieces = augmented(joint, frame), list[Piece]()
    unweighted, sources = TallMatrix(columns.pieces, columns.rows), to_regressors.argmax(axis=0)
    # A run of the joint design's own columns is kept as it is, so a factor stays a look-up.
    is_own = (np.count_nonzero(to_regressors, axis=0) == 1) & (to_regressors.max(axis=0) == 1)
    ends = np.flatnonzero(np.diff(is_own) | (is_own[1:] & (np.diff(sources) <= 0))) + 1
    for run in np.split(np.arange(len(sources)), ends):
        if is_own[run].all():
            pieces += unweighted.select(sources[run].tolist()).pieces
        else:
            pieces.append(Stored(unweighted.times(to_regressors[:, run])))
    return Scores(TallMatrix(pieces, columns.rows, frame.weights), columns.times(to_residuals))


def joint_design(*designs: Design) -> tuple[Design, list[Integers]]:
    """One design with each term once, and where each design's own columns are in it."""
    terms = tuple(dict.fromkeys(term for design in designs for term in design.terms))
    variables = {text: each for design in designs for text, each in design.variables.items()}
    joint = Design(any(design.intercept for design in designs), variables, terms)
    spans: dict[CodedTerm, range] = dict(zip(terms, joint.spans, strict=True))
    places = [
        [*range(design.intercept), *(column for term in design.terms for column in spans[term])]
        for design in designs
    ]
    return joint, [np.array(each, dtype=np.intp) for each in places]
