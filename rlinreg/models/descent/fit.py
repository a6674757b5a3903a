"""`gradient_descent`: the classroom algorithm."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import pandas as pd

from rlinreg import checks, limits
from rlinreg.arrays import Floats
from rlinreg.design.pieces import augmented
from rlinreg.display.layout import Block
from rlinreg.display.numbers import format_number
from rlinreg.errors import counted
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.matrix_form import either_form
from rlinreg.fitting.preparation import prepare
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import deviance, nobs, plot
from rlinreg.interface.hooks import estimates
from rlinreg.interface.model import Regression
from rlinreg.models.descent.solver import descend
from rlinreg.plots.curves import draw_loss
from rlinreg.porting import public
from rlinreg.saving.codecs import amounts, floats
from rlinreg.saving.documents import stores


@dataclass(frozen=True, eq=False, repr=False)
class GradientDescent(Regression):
    """What `gradient_descent` returns: a fit that also has `rss` and `rss_by_epoch`.

    `plot` draws the RSS after each epoch.
    """

    title = "a fit by gradient descent"
    advice = "It stops short of least squares, so for errors and tests, fit with linreg()."

    estimates: Floats
    losses: Floats

    @property
    def rss(self) -> float:
        return float(self.losses[-1])

    @property
    def rss_by_epoch(self) -> pd.Series:
        """The RSS after each epoch, counted from 1."""
        epochs = pd.RangeIndex(1, len(self.losses) + 1, name="epoch")
        return pd.Series(self.losses, epochs, name="rss", copy=True)

    def _description(self) -> list[Block]:
        note = (
            f"RSS after {counted(len(self.losses), 'epoch')} at alpha = "
            f"{format_number(self.call.options['alpha'])}: {format_number(self.rss)}"
        )
        return [note, ""]


register(estimates, GradientDescent)(lambda fit: fit.estimates)
register(deviance, GradientDescent)(lambda fit: fit.rss)
register(nobs, GradientDescent)(lambda fit: fit.tally.kept)
register(plot, GradientDescent)(lambda x, ax=None: draw_loss(x.losses, ax))


@public
def gradient_descent(
    formula: Any = None,
    data: Any = None,
    alpha: float = 0.01,
    epochs: int = 10,
    missing_action: Literal["fail", "omit", "exclude"] = "fail",
    *,
    y: Any = None,
    X: Any = None,
    intercept: bool | None = None,
    env: Any = None,
) -> GradientDescent:
    """Fit by stochastic gradient descent, as courses teach it. Base R has no counterpart.

    The coefficients b start at 0. In each pass, for each row in order, err = x·b − y and b ← b −
    alpha·err·x. `formula`, `data`, `missing_action`, `y`, `X`, `intercept` and `env` are as in
    `linreg`.

    Args:
        alpha: The learning rate.
        epochs: The number of passes over the rows.

    Returns:
        A fit that also has `rss` and `rss_by_epoch`, but no errors or tests.

    >>> from rlinreg import gradient_descent
    >>> points = {"x": [1, 2, 4, 3, 5], "y": [1, 3, 3, 2, 5]}
    >>> gradient_descent("y ~ x", points).coefficients.round(6).to_dict()
    {'(Intercept)': 0.253276, 'x': 0.849948}
    """
    return either_form(_DESCENT, locals()).fit()


def _fit(call: Call) -> GradientDescent:
    model, alpha = prepare(call), call.options["alpha"]
    tall = augmented(model.design, model.rows.whole("gradient_descent()"))
    reduced = reduce_rows(model)
    coefficients, losses = descend(tall, reduced.triangle, alpha, call.options["epochs"])
    return GradientDescent.of(model, reduced.tally, coefficients, losses)


_DESCENT = Fitter(
    gradient_descent,
    _fit,
    {"alpha": checks.positive, "epochs": partial(checks.count, lowest=1, highest=limits.EPOCHS)},
)
stores(
    "gradient_descent",
    GradientDescent,
    coefficients=floats("columns").of("estimates"),
    rss_by_epoch=amounts(None).where(len, "it has no epoch").of("losses"),
)
