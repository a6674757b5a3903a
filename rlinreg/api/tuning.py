"""`selectlambda`: choose the ridge penalty by cross-validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks, limits
from rlinreg.analysis.cross_validation import k_fold, leave_one_out
from rlinreg.api.forms import either_form
from rlinreg.api.ridge_paths import check_path_size, draw_slopes, read_penalties
from rlinreg.arrays import Floats
from rlinreg.display.numbers import format_number
from rlinreg.errors import RlinregError, warn
from rlinreg.model import arguments
from rlinreg.model.problem import prepare
from rlinreg.plots.curves import draw_validation_curve
from rlinreg.solver.validation import Scores, coefficient_path

_TOP_OF_GRID = "The minimum is at the top of the grid. Raise lambda_max to look further."


@dataclass(frozen=True, eq=False, repr=False)
class LambdaSelection:
    """What `selectlambda` returns.

    Attributes:
        min_lambda: The λ with the least mean held-out RSS.
        min_mean: That mean.
        one_se_lambda: The largest λ whose mean is within one standard error of the least.
        curve: `lambda`, `mean` and `se` for each λ tried, in ascending order.
        path: The coefficients on all the rows, with a row for each λ.
        folds: The number of folds.
    """

    min_lambda: float
    min_mean: float
    one_se_lambda: float
    curve: pd.DataFrame
    path: pd.DataFrame
    folds: int

    @property
    def at_top_of_grid(self) -> bool:
        """Whether the largest λ tried was the best, so that a larger one may be better still."""
        return len(self.curve) > 1 and self.min_lambda == float(self.path.index[-1])

    def plot(self, which: str = "curve", ax: Any = None) -> Any:
        """Draw the cross-validation `"curve"` or the coefficient `"path"`, and return the Axes."""
        lambdas, mean, error = self.curve.to_numpy().T
        if checks.choice("which", which, ("curve", "path")) == "curve":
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
        if self.at_top_of_grid:
            lines += ["", _TOP_OF_GRID]
        return "\n".join(lines)


def selectlambda(
    formula: Any = None,
    data: Any = None,
    lambda_max: float = 20,
    n_lambda: int = 10,
    missing_action: str = "fail",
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
    weight keeps its place, and a fold with no other rows is left out. The score of a λ is the mean
    over folds of the held-out RSS. The arguments not listed here are as in `linreg`.

    Args:
        lambda_max: The top of the grid, which starts at 0.
        n_lambda: The number of evenly spaced values in the grid.
        lambdas: Your own grid instead.
        folds: A count, `"loo"` to leave out one row at a time, or a label for each row, as an
            array or as R text such as a column's name.
        seed: Shuffles the rows among the folds. Without it nothing is random.

    >>> from rlinreg import data, selectlambda
    >>> best = selectlambda("mpg ~ .", data("mtcars"), n_lambda=30)
    >>> round(best.min_lambda, 6), round(best.min_mean, 5)
    (2.068966, 52.45021)
    """
    grid = _grid(lambda_max, n_lambda, lambdas)
    is_loo = isinstance(folds, str) and folds.lower() == "loo"
    is_count = not (isinstance(folds, str) or pd.api.types.is_list_like(folds))
    count = checks.count("folds", folds, 2, 10**9) if is_count else 0
    if seed is not None:
        seed = checks.count("seed", seed, 0, 2**63)
        if not is_count:
            raise RlinregError("seed shuffles rows among a count of folds. Leave it out here.")
    convention = arguments.read_convention(penalize_intercept, standardize)
    request = either_form(
        "selectlambda",
        (formula, y),
        (data, X),
        missing_action,
        intercept,
        env,
        convention=convention,
    )
    groups = None if is_loo or is_count else folds
    problem = prepare(
        arguments.with_row_arguments(request, subset=subset, weights=weights, groups=groups)
    )
    check_path_size(len(grid), problem.design.width)

    scores, whole = leave_one_out(problem, grid) if is_loo else k_fold(problem, grid, count, seed)
    path = coefficient_path(whole, grid, problem.design.intercept, convention)
    selection = _selection(grid, scores, path, problem.design.names)
    if selection.at_top_of_grid:
        warn(_TOP_OF_GRID)
    return selection


def _grid(lambda_max: Any, n_lambda: Any, lambdas: Any) -> Floats:
    top = checks.non_negative("lambda_max", lambda_max)
    count = checks.count("n_lambda", n_lambda, 1, limits.PENALTIES)
    grid = np.linspace(0, top, count) if lambdas is None else read_penalties("lambdas", lambdas)
    return np.unique(grid)


def _selection(grid: Floats, scores: Scores, path: Floats, names: pd.Index) -> LambdaSelection:
    best, errors = int(scores.mean.argmin()), scores.standard_error
    within_one_se = grid[scores.mean <= scores.mean[best] + errors[best]]
    return LambdaSelection(
        min_lambda=float(grid[best]),
        min_mean=float(scores.mean[best]),
        one_se_lambda=float(within_one_se.max(initial=grid[best])),
        curve=pd.DataFrame({"lambda": grid, "mean": scores.mean, "se": errors}),
        path=pd.DataFrame(path.T, pd.Index(grid, name="lambda"), names.view()),
        folds=scores.folds,
    )
