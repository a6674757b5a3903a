"""Ramsey's RESET test of a model's functional form."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.design.pieces import augmented, model_matrix
from rlinreg.design.specification import Design
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import RlinregError
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.values import CODED
from rlinreg.inference.covariances.given import read_covariance
from rlinreg.inference.distributions import f_p_value
from rlinreg.inference.wald import wald_statistic
from rlinreg.interface.dispatch import generic
from rlinreg.interface.hooks import mean_function
from rlinreg.interface.model import remembered
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Built, RowIndex, Stored, TallMatrix
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.least_squares.assumptions.subject import (
    ALIASED_NOTE,
    FitOrFormula,
    ignored_by_r,
    tested_fit,
)
from rlinreg.models.least_squares.fit import LeastSquaresFit, lm
from rlinreg.rows.base import OfFrame

Raised = Literal["fitted", "regressor", "princomp"]
_HIGHEST_POWER = 20


class _Powers(NamedTuple):
    """Of some `columns`, once they are less their `centre` and times the `loadings`."""

    columns: OfFrame[Sequence[Floats]]
    centre: Floats
    loadings: Floats
    powers: list[int]

    def piece(self, frame: ModelFrame) -> Built:
        source = TallMatrix([*map(Stored, self.columns(frame))], range(frame.size))

        def read(rows: RowIndex) -> Floats:
            base = self.loadings.T @ source.take(rows).read(shift=self.centre).T
            # Repeated products are many times quicker than NumPy's powers.
            raised = list(accumulate([base] * self.powers[-1], np.multiply))
            return np.vstack([raised[power - 1] for power in self.powers]).T

        return Built(self.loadings.shape[1] * len(self.powers), read)


@generic
def resettest(
    formula: FitOrFormula,
    power: Any = (2, 3),
    type: Raised = "fitted",
    data: Any = None,
    vcov: Any = None,
    **options: Any,
) -> HypothesisTest:
    """Ramsey's test that powers would add to the model: R's `lmtest::resettest`.

    Args:
        formula: A least-squares fit, or a formula for `data`.
        power: The powers to add, from 2 to 20.
        type: What is raised to them: the "fitted" values, each numeric "regressor", or those
            variables' first principal component ("princomp").
        data: The formula's table or, beside a fit, its own table with further columns.
        vcov: A function, as in `coeftest`, to which further keywords go.

    Returns:
        A test with `statistic`, `parameter` and `p_value`.

    >>> from rlinreg import data, lm, resettest
    >>> round(resettest(lm("mpg ~ wt + hp", data("mtcars"))).statistic, 4)
    7.2384
    """
    kind = checks.choice("type", type, get_args(Raised))
    listed = checks.finite_array("power", power, "whole numbers")
    wanted = sorted({checks.count("A power", each, 2, _HIGHEST_POWER) for each in listed.tolist()})
    fit, name = tested_fit("resettest", formula, data)
    powers = _powers(fit, kind, wanted)
    triangle = fit.rows.reduce(partial(_extended, fit.design, powers))
    extra = len(triangle.shift) - 1 - fit.design.width
    solved = least_squares(triangle, np.append(fit.tolerances, [fit.call.tol] * extra))
    is_added = solved.kept >= fit.design.width
    added, df = int(is_added.sum()), triangle.observations - len(solved.kept)
    if not (added and df):
        raise RlinregError(
            "resettest() needs powers that the model does not already span, and rows to spare. "
            "Add a numeric predictor, or use fewer powers."
        )
    if vcov is None and not options:
        wald = ratio(np.square(solved.effects[is_added]).sum(), solved.rss / df)
    else:
        wald = _robust_statistic(fit, powers, solved.kept, added, vcov, options)
    statistic, dfs = float(wald / added), {"df1": added, "df2": df}
    p_value = float(f_p_value(statistic, added, df))
    notes = ignored_by_r(fit)
    # Equal weights leave a principal component as it is.
    has_weights = fit.reduced.heaviest > (fit.reduced.lightest if kind == "princomp" else 0)
    if kind != "fitted" and (has_weights or fit.recipe.spec.offsets):
        notes = (
            "R takes weights and offsets for regressors. This tests the model that was fitted.",
        )
    if not solved.is_full_rank:
        notes += (ALIASED_NOTE,)
    if vcov is not None:
        notes += ("df2 is the one that the p-value uses. R shows the smaller model's.",)
    return HypothesisTest("RESET test", name, "RESET", statistic, dfs, p_value, notes=notes)


def _powers(fit: LeastSquaresFit, kind: str, powers: list[int]) -> _Powers:
    design = fit.design
    numeric = [text for text, each in design.variables.items() if each.kind not in CODED]
    if kind == "fitted":
        columns = partial(_fitted, remembered(mean_function, fit))
    elif numeric:
        columns = partial(_variables, numeric)
    else:
        raise RlinregError(f'type="{kind}" needs a numeric predictor. Use type="fitted".')
    factor = fit.rows.reduce(partial(_with_constant, columns)).unshifted()
    means, centred = factor[0, 1:] / factor[0, 0], factor[1:, 1:] / abs(factor[0, 0])
    loadings = np.linalg.svd(centred).Vh[:1].T if kind == "princomp" else np.eye(len(means))
    # R centres the fitted values. Centring the others keeps their powers' digits, and changes
    # nothing else if all the lower powers are there.
    are_terms = {(text,) for text in numeric} <= {term.variables for term in design.terms}
    is_centred = kind == "fitted" or (are_terms and powers[-1] == len(powers) + 1)
    centre = means * (design.intercept and is_centred)
    sizes = np.hypot((means - centre) @ loadings, column_norms(centred @ loadings))
    # What is constant but for rounding has no powers.
    sizes[sizes <= 1e-13 * np.abs(centre @ loadings)] = np.inf
    return _Powers(columns, centre, loadings / sizes, powers)


def _fitted(means: OfFrame[Floats], frame: ModelFrame) -> list[Floats]:
    return [means(frame)]


def _variables(texts: list[str], frame: ModelFrame) -> list[Floats]:
    return [frame.predictors[text].data for text in texts]


def _with_constant(columns: OfFrame[Sequence[Floats]], frame: ModelFrame) -> Triangle:
    pieces = [*map(Stored, (np.ones(frame.size), *columns(frame)))]
    counts = None if frame.weights is None else np.sign(frame.weights)
    return triangulate(TallMatrix(pieces, range(frame.size), counts, True))


def _extended(design: Design, powers: _Powers, frame: ModelFrame) -> Triangle:
    *regressors, response = augmented(design, frame).pieces
    pieces = [*regressors, powers.piece(frame), response]
    return triangulate(TallMatrix(pieces, range(frame.size), frame.weights, design.intercept))


def _robust_statistic(
    fit: LeastSquaresFit, powers: _Powers, kept: Any, added: int, vcov: Any, options: Any
) -> float:
    """A covariance function needs the extended model as a fit."""
    if not callable(vcov):
        raise RlinregError(
            "Here vcov must be a function, such as vcovHC. Other keywords are for it."
        )
    frame = fit.rows.whole("resettest() with vcov")
    columns = np.hstack([model_matrix(fit.design, frame), powers.piece(frame).read(slice(None))])
    table = {"y": frame.response, "X": columns[:, kept]}
    extended = lm("y ~ 0 + X", table, weights=frame.weights, offset=frame.offset, tol=0)
    covariance = read_covariance(extended, vcov, **options)
    gaps = extended.solution.coefficients[-added:]
    return wald_statistic(extended, np.eye(len(kept))[-added:], gaps, covariance)
