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
from rlinreg.generics import primitives
from rlinreg.generics.extractors import deviance, df_residual, nobs
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import WorkingRows
from rlinreg.inference.estimates import sigma
from rlinreg.rows.base import OfFrame
from rlinreg.solver.least_squares import LeastSquares
from rlinreg.solver.tall import Built, RowIndex, TallMatrix
from rlinreg.solver.triangle import Triangle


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


primitives.estimates.register(Combined)(lambda fit: fit.solution.coefficients)
primitives.solution.register(Combined)(lambda fit: fit.solution)
primitives.residual_scale.register(Combined)(sigma)
primitives.wald_df.register(Combined)(lambda fit: fit.df_residual)
df_residual.register(Combined)(lambda fit: fit.df_residual)
deviance.register(Combined)(lambda fit: fit.solution.rss)
nobs.register(Combined)(lambda fit: fit.triangle.observations)


@primitives.working_rows.register(Combined)
def _working_rows(fit: Combined) -> OfFrame[WorkingRows]:
    return partial(_combinations, fit.joint, fit.to_regressors, fit.to_residuals)


def _combinations(
    joint: Design, to_regressors: Floats, to_residuals: Floats, frame: ModelFrame
) -> WorkingRows:
    columns = augmented(joint, frame)

    def read(rows: RowIndex) -> Floats:
        return (to_regressors.T @ columns.take(rows).read().T).T

    regressors = TallMatrix([Built(to_regressors.shape[1], read)], range(frame.size), frame.weights)
    return WorkingRows(regressors, columns.times(to_residuals))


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
