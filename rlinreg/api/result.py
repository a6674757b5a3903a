"""The fit as users hold it."""

from typing import Any

from rlinreg.analysis.prediction import predict_fit
from rlinreg.analysis.summary import RidgeSummary, Summary, summary
from rlinreg.api.plotting import DEFAULT_PLOTS, plot_fit
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import fit_text
from rlinreg.display.numbers import format_number
from rlinreg.model.fit import Fit


class LinearModel(Fit):
    """What `lm` and `linreg` return.

    It has R's fields `coefficients`, `residuals`, `fitted_values`, `rank` and `df_residual`, and
    also `rss` and `ridge`. Everything else is a function of a fit, as in R.
    """

    def summary(self) -> Summary | RidgeSummary:
        """The same as `summary(fit)`."""
        return summary(self)

    def predict(
        self,
        newdata: Any = None,
        *,
        interval: str | None = None,
        level: float = 0.95,
        se_fit: bool = False,
        weights: Any = None,
    ) -> Any:
        """The same as `predict(fit, ...)`."""
        return predict_fit(self, newdata, interval, level, se_fit, weights)

    def plot(self, which: Any = DEFAULT_PLOTS, ax: Any = None, id_n: int = 3) -> Any:
        """The same as `plot(fit, ...)`."""
        return plot_fit(self, which, ax, id_n)

    def __repr__(self) -> str:
        request, note = self.problem.request, ""
        if self.ridge:
            convention = request.convention.describe(self.design.intercept)
            note = f"Ridge penalty: lambda = {format_number(self.ridge)} ({convention})"
        return fit_text(wrapped(request.call), self.design.names, self.solution.coefficients, note)
