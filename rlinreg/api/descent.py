"""`gradient_descent`: the classroom algorithm."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from rlinreg import checks, limits
from rlinreg.analysis.prediction import predict_from
from rlinreg.api.forms import either_form
from rlinreg.arrays import Floats
from rlinreg.design.pieces import augmented
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import fit_text
from rlinreg.display.numbers import format_number
from rlinreg.errors import RlinregError, counted
from rlinreg.model.fit import named_coefficients
from rlinreg.model.problem import Problem, prepare
from rlinreg.model.reduced import reduce_rows
from rlinreg.model.rows import InMemory
from rlinreg.plots.curves import draw_loss
from rlinreg.solver.descent import Diverged, descend
from rlinreg.solver.linear_algebra import squared_norms


@dataclass(frozen=True, eq=False, repr=False)
class GradientDescent:
    """What `gradient_descent` returns: `coefficients`, `rss`, and `rss_by_epoch`."""

    problem: Problem
    alpha: float
    estimates: Floats
    losses: Floats

    @property
    def coefficients(self) -> pd.Series:
        return named_coefficients(self.problem, self.estimates)

    @property
    def rss(self) -> float:
        return float(self.losses[-1])

    @property
    def rss_by_epoch(self) -> pd.Series:
        """The RSS after each epoch, counted from 1."""
        epochs = pd.RangeIndex(1, len(self.losses) + 1, name="epoch")
        return pd.Series(self.losses, epochs, name="rss", copy=True)

    def predict(self, newdata: Any = None) -> Any:
        """Predictions for new data, or for the fitted rows."""
        return predict_from(self.problem, self.estimates, newdata)

    def plot(self, ax: Any = None) -> Any:
        """Draw the RSS after each epoch, and return the Axes."""
        return draw_loss(self.losses, ax)

    def __repr__(self) -> str:
        note = (
            f"RSS after {counted(len(self.losses), 'epoch')} at alpha = "
            f"{format_number(self.alpha)}: {format_number(self.rss)}"
        )
        return fit_text(
            wrapped(self.problem.request.call), self.problem.design.names, self.estimates, note
        )


def gradient_descent(
    formula: Any = None,
    data: Any = None,
    alpha: float = 0.01,
    epochs: int = 10,
    missing_action: str = "fail",
    *,
    y: Any = None,
    X: Any = None,
    intercept: bool | None = None,
    env: Any = None,
) -> GradientDescent:
    """Fit by stochastic gradient descent, as courses teach it. Base R has no counterpart.

    The coefficients b start at 0. In each of `epochs` passes, for each row in order,
    err = x·b − y and b ← b − alpha·err·x. The other arguments are as in `linreg`.

    >>> from rlinreg import gradient_descent
    >>> points = {"x": [1, 2, 4, 3, 5], "y": [1, 3, 3, 2, 5]}
    >>> gradient_descent("y ~ x", points).coefficients.round(6).to_dict()
    {'(Intercept)': 0.253276, 'x': 0.849948}
    """
    alpha = checks.positive("alpha", alpha)
    epochs = checks.count("epochs", epochs, 1, limits.EPOCHS)
    request = either_form(
        "gradient_descent", (formula, y), (data, X), missing_action, intercept, env
    )
    problem = prepare(request)
    if not isinstance(problem.rows, InMemory):
        raise RlinregError(
            "gradient_descent() visits the rows one at a time, so it needs them in memory. Call "
            ".compute() on the Dask DataFrame, or use linreg(), which fits it in parallel."
        )
    tall = augmented(problem.design, problem.rows.frame)
    try:
        estimates, losses = descend(tall, reduce_rows(problem).triangle, alpha, epochs)
    except Diverged as diverged:
        longest = max(squared_norms(block[:, :-1]).max() for _, block in tall.blocks())
        raise RlinregError(
            f"Gradient descent diverged by epoch {diverged.epoch}: the RSS grows with "
            f"alpha={alpha:g}. Use a smaller alpha ({0.5 / longest:.1g} is safe here), or scale "
            "the predictors, as in y ~ scale(x)."
        ) from None
    return GradientDescent(problem, alpha, estimates, losses)
