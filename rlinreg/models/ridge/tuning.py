"""`selectlambda`: choose the ridge penalty by cross-validation."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from rlinreg import checks, limits
from rlinreg.arrays import Floats, Mask
from rlinreg.design.pieces import augmented
from rlinreg.design.specification import Design
from rlinreg.display.numbers import format_number
from rlinreg.errors import RlinregError, warn
from rlinreg.fitting.call import Fitter
from rlinreg.fitting.matrix_form import either_form
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import plot
from rlinreg.linalg.least_squares import LeastSquares, least_squares
from rlinreg.linalg.ridge import RidgePath, ridge_path
from rlinreg.linalg.triangle import Triangle
from rlinreg.models.ridge.fit import CONVENTION_OPTIONS, convention_of
from rlinreg.plots.curves import draw_validation_curve
from rlinreg.porting import public, with_field_hints
from rlinreg.selection.cross_validation import folds as folding
from rlinreg.selection.cross_validation.held_out import (
    Scores,
    coefficient_path,
    fold_scores,
    leave_one_out_scores,
)
from rlinreg.selection.penalties import check_path_size, draw_slopes, read_penalties

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Picture = Literal["curve", "path"]

_TOP_OF_GRID = "The minimum is at the top of the grid. Raise lambda_max to look further."
_SHUFFLED = "The rows were shuffled, as by seed=0: taken in turn, one fold held a whole level."
_NO_ONE_SE = "Every lambda above the best is within one standard error of it."
_NO_MINIMUM = "The held-out RSS falls however large lambda is, so the predictors may be of no use."
_DEFAULT_TOP = 20
# Above a grid, lambda doubles in this many steps.
_STEPS_TO_DOUBLE = 4
# Means within this share of each other may differ only by rounding.
_TIED = 1e-11


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class LambdaSelection:
    """What `selectlambda` returns.

    Attributes:
        min_lambda: The λ with the least mean held-out RSS.
        min_mean: That mean.
        one_se_lambda: The largest λ whose mean is within one standard error of the least. If
            the whole top of the grid is, the search goes on above it, in steps of 19%. It is NaN
            if no λ is too large, which says that the predictors may be of no use.
        curve: `lambda`, `mean` and `se` for each λ of the grid, in ascending order.
        path: The coefficients on all the rows, with a row for each λ.
        folds: The number of folds.
        shuffled: Whether the folds fell in step with the data, and a fixed shuffle replaced them.
        extended: Whether the grid goes on above the default one, whose top was its best.
    """

    min_lambda: float
    min_mean: float
    one_se_lambda: float
    curve: pd.DataFrame
    path: pd.DataFrame
    folds: int
    shuffled: bool
    extended: bool

    @property
    def at_top_of_grid(self) -> bool:
        """Whether the largest λ tried was the best, so that a larger one may be better still."""
        return len(self.curve) > 1 and self.min_lambda == float(self.path.index[-1])

    @public
    def plot(self, which: Picture = "curve", ax: "Axes | None" = None) -> "Axes":
        """Draw the cross-validation `"curve"` or the coefficient `"path"`, and return the Axes."""
        lambdas, mean, error = self.curve.to_numpy().T
        if checks.choice("which", which, get_args(Picture)) == "curve":
            return draw_validation_curve(
                lambdas, mean, error, self.min_lambda, self.one_se_lambda, ax
            )
        return draw_slopes(self.path, "Coefficient", ax)

    def __repr__(self) -> str:
        lowest, highest = (format_number(self.path.index[end]) for end in (0, -1))
        lines = [
            f"{self.folds}-fold cross-validation of {len(self.curve)} values of lambda "
            f"from {lowest} to {highest}",
            "",
            *(
                f"{name:>13}: {format_number(getattr(self, name))}"
                for name in ("min_lambda", "min_mean", "one_se_lambda")
            ),
        ]
        notes = [_NO_MINIMUM if self.extended else _TOP_OF_GRID] * self.at_top_of_grid
        notes += [_SHUFFLED] * self.shuffled
        notes += [_NO_ONE_SE] * math.isnan(self.one_se_lambda)
        return "\n".join([*lines, *([""] if notes else []), *notes])


register(plot, LambdaSelection)(LambdaSelection.plot)


@public
def selectlambda(
    formula: Any = None,
    data: Any = None,
    lambda_max: float | None = None,
    n_lambda: int = 10,
    missing_action: Literal["fail", "omit"] = "fail",
    *,
    y: Any = None,
    X: Any = None,
    lambdas: Any = None,
    folds: Any = 5,
    seed: int | None = None,
    penalize_intercept: bool = True,
    standardize: bool = False,
    intercept: bool | None = None,
    subset: Any = None,
    weights: Any = None,
    env: Any = None,
) -> LambdaSelection:
    """Choose `linreg`'s ridge penalty by cross-validation: the R course package's `selectlambda`.

    Row i, counted from 0 among the selected and complete rows, is in fold i mod 5. A row of zero
    weight keeps its place, and a fold with no other rows is left out. If a fold then holds a whole
    level or dummy, as with weekdays, a fixed shuffle is used, and the result says so. The score of
    a λ is the mean over folds of the held-out RSS.

    `formula`, `data`, `missing_action`, `y`, `X`, `penalize_intercept`, `standardize`, `intercept`,
    `subset`, `weights` and `env` are as in `linreg`.

    Args:
        lambda_max: The top of the grid, which starts at 0. Without it the top is 20, and if that is
            the best, the grid goes on in steps of 19% and the minimum is found to three digits.
        n_lambda: The number of evenly spaced values in the grid.
        lambdas: Your own grid instead.
        folds: A count, `"loo"` to leave out one row at a time, or a label for each row, as an
            array or as R text such as a column's name.
        seed: Shuffles the rows among the folds. Without it, every run has the same folds.

    Returns:
        A `LambdaSelection`, with `min_lambda`, `min_mean` and the whole `curve`.

    >>> from rlinreg import data, selectlambda
    >>> best = selectlambda("mpg ~ .", data("mtcars"), n_lambda=30)
    >>> round(best.min_lambda, 6), round(best.min_mean, 5)
    (2.068966, 52.45021)
    """
    given = dict(locals())
    grid = _grid(lambda_max, n_lambda, lambdas)
    is_loo = isinstance(folds, str) and folds.lower() == "loo"
    is_count = not (isinstance(folds, str) or pd.api.types.is_list_like(folds))
    count = folding.read_fold_count("folds", folds) if is_count else 0
    seed = folding.read_seed("seed", seed)
    if seed is not None and not is_count:
        raise RlinregError("seed shuffles rows among a count of folds. Leave it out here.")
    call = either_form(_SELECTLAMBDA, given | {"folds": None if is_loo or is_count else folds})
    model = call.fit()
    check_path_size(len(grid), model.design.width)
    validation = _validation(model, count, seed, is_loo)
    selection = _selection(model, validation, grid, lambda_max is None and lambdas is None)
    if selection.at_top_of_grid and not selection.extended:
        warn(_TOP_OF_GRID)
    return selection


def _grid(lambda_max: Any, n_lambda: Any, lambdas: Any) -> Floats:
    top = _DEFAULT_TOP if lambda_max is None else checks.non_negative("lambda_max", lambda_max)
    count = checks.count("n_lambda", n_lambda, 1, limits.PENALTIES)
    if lambdas is not None and (top, count) != (_DEFAULT_TOP, 10):
        raise RlinregError("Pass lambdas, or lambda_max and n_lambda, which make another grid.")
    grid = np.linspace(0, top, count) if lambdas is None else read_penalties("lambdas", lambdas)
    return np.unique(grid)


class _Validation(NamedTuple):
    score: Callable[[Floats], Scores]
    whole: Triangle
    shuffled: bool = False


def _path(model: Prepared, triangle: Triangle, lambdas: Floats) -> Floats:
    convention = convention_of(model.call)
    return coefficient_path(triangle, lambdas, model.design.intercept, convention, model.tolerances)


def _validation(model: Prepared, count: int, seed: int | None, is_loo: bool) -> _Validation:
    if is_loo and not convention_of(model.call).standardize:
        return _leave_one_out(model)
    if is_loo:
        # Each fold has its own scaling, so there is no shortcut from the full fit.
        frame = model.rows.whole('folds="loo" with standardize=True')
        folds = folding.factors_in_turn(model, frame.size)
    elif seed is None and "folds" not in model.call.per_row:
        folds = folding.fixed_folds(model, count)
    else:
        chosen = folding.labelled_or_shuffled(model, "folds", count, seed)
        folds = folding.fold_factors(model, chosen)

    def score(lambdas: Floats) -> Scores:
        return fold_scores(folds.triangles, lambda training: _path(model, training, lambdas))

    return _Validation(score, folds.whole, folds.shuffled)


def _leave_one_out(model: Prepared) -> _Validation:
    whole = reduce_rows(model).triangle
    folding.check_fold_count(whole.observations)
    path = ridge_path(whole, model.design.intercept, convention_of(model.call))
    ordinary = least_squares(whole, model.tolerances)
    left_out = partial(_left_out, model.design, path, ordinary, whole.observations)
    return _Validation(lambda lambdas: model.rows.reduce(partial(left_out, lambdas)), whole)


def _left_out(
    design: Design,
    path: RidgePath,
    ordinary: LeastSquares,
    rows: int,
    lambdas: Floats,
    frame: ModelFrame,
) -> Scores:
    return leave_one_out_scores(augmented(design, frame), path, ordinary, rows, lambdas)


def _selection(
    model: Prepared, validation: _Validation, grid: Floats, may_extend: bool
) -> LambdaSelection:
    scores, given = validation.score(grid), len(grid)
    if may_extend and given > 1 and _are_least(scores.mean)[-1]:
        grid = np.union1d(grid, _extension(grid[-1], validation))
        scores = validation.score(grid)
    best, errors = int(scores.mean.argmin()), scores.standard_error
    ceiling = scores.mean[best] + errors[best]
    one_se = float(grid[scores.mean <= ceiling].max(initial=grid[best]))
    path = _path(model, validation.whole, grid)
    return LambdaSelection(
        min_lambda=float(grid[best]),
        min_mean=float(scores.mean[best]),
        one_se_lambda=one_se if one_se < grid[-1] else _last_under(ceiling, one_se, validation),
        curve=pd.DataFrame({"lambda": grid, "mean": scores.mean, "se": errors}),
        path=pd.DataFrame(path.T, pd.Index(grid, name="lambda"), model.design.names.view()),
        folds=scores.folds,
        shuffled=validation.shuffled,
        extended=len(grid) > given,
    )


def _are_least(means: Floats) -> Mask:
    return np.asarray(means <= means.min() * (1 + _TIED))


def _steps_from(top: float, validation: _Validation) -> Floats:
    """`top`, and geometric steps from there to where every penalty gives the same fit."""
    # That is far above the sum of squares of X, whether or not it is standardized.
    squares = float(np.square(validation.whole.unshifted()[:, :-1]).sum())
    start, end = top or 1e-3, min(1e4 * max(squares, validation.whole.weight), 1e300)
    doublings = max(math.log2(end) - math.log2(start), 0)
    powers = np.arange(1, doublings * _STEPS_TO_DOUBLE + 1) / _STEPS_TO_DOUBLE
    return np.append(top, 2 ** (math.log2(start) + powers))


def _extension(top: float, validation: _Validation) -> Floats:
    """The minimum from `top` up, and steps to a little beyond it and its one-SE choice."""
    steps = _steps_from(top, validation)
    scores = validation.score(steps)
    are_least = _are_least(scores.mean)
    best = int(are_least.argmax())
    if are_least[-1]:
        return steps[: best + 1]
    between = np.geomspace(steps[max(best - 1, 0)], steps[best + 1], 400)
    between = np.unique([float(f"{each:.3g}") for each in between])
    minimum = between[validation.score(between).mean.argmin()]
    one_se = np.flatnonzero(scores.mean <= scores.mean[best] + scores.standard_error[best])[-1]
    last = best + 2 * _STEPS_TO_DOUBLE if one_se == len(steps) - 1 else one_se
    return np.append(steps[: last + _STEPS_TO_DOUBLE], minimum)


def _last_under(ceiling: float, top: float, validation: _Validation) -> float:
    """The last λ from `top` up whose mean stays under the ceiling, or NaN if all do."""
    steps = _steps_from(top, validation)
    is_over = validation.score(steps).mean[1:] > ceiling
    return float(steps[is_over.argmax()]) if is_over.any() else math.nan


_SELECTLAMBDA = Fitter(
    selectlambda,
    prepare,
    CONVENTION_OPTIONS,
    extras=("folds",),
    handled=("lambda_max", "n_lambda", "lambdas", "seed"),
)
