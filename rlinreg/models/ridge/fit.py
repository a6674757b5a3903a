"""A ridge fit, and its summary."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from rlinreg import checks
from rlinreg.arrays import ratio
from rlinreg.display.layout import MODEL_DIGITS, Block
from rlinreg.display.numbers import format_number
from rlinreg.display.summary import missingness_lines, residual_error_line
from rlinreg.fitting.call import Call
from rlinreg.fitting.preparation import prepare
from rlinreg.fitting.reduced import misfit_of_rows, reduce_rows
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import refusal, register
from rlinreg.interface.generics import glance, nobs, summary
from rlinreg.linalg.refinement import refined
from rlinreg.linalg.ridge import Convention, ridge_path
from rlinreg.models.linear import LinearModel, LinearSummary

_TOLERATED_ERROR = 1e-8
CONVENTION_OPTIONS = dict.fromkeys(Convention._fields, checks.flag)


def convention_of(call: Call) -> Convention:
    return Convention._make(call.options[name] for name in Convention._fields)


@dataclass(frozen=True, eq=False, repr=False)
class RidgeFit(LinearModel):
    title = "a ridge fit"
    advice = (
        "Ridge estimates are biased, so the intervals, tests and criteria of least squares do not "
        "hold. Refit with update(fit, ridge=0), or compare penalties with selectlambda()."
    )

    @property
    def convention(self) -> str:
        return convention_of(self.call).describe(self.design.intercept)

    def _description(self) -> list[Block]:
        return [f"Ridge penalty: lambda = {format_number(self.ridge)} ({self.convention})", ""]

    if TYPE_CHECKING:

        def summary(self) -> "RidgeSummary": ...


def fit_ridge(call: Call) -> RidgeFit:
    model = prepare(call)
    reduced = reduce_rows(model)
    path = ridge_path(reduced.triangle, model.design.intercept, convention_of(call))
    ridge, triangle = call.options["ridge"], reduced.triangle
    solution = path.solution(ridge)
    # The error bound of a wide fit would cost more than the fit.
    if not triangle.is_wide:
        measure, penalty = partial(misfit_of_rows, model), partial(path.penalty, ridge)
        solution = refined(solution, triangle, measure, _TOLERATED_ERROR, penalty)
    return RidgeFit.of(model, reduced.tally, reduced, solution)


register(hooks.method_name, RidgeFit)(lambda _: ("ridge",))


@register(refusal, RidgeFit)
def _refusal(fit: RidgeFit, function: str) -> str:
    # predict() itself works, so only its interval can have been refused.
    what = "predict(interval=)" if function == "predict" else f"{function}()"
    return f"{what} has no valid meaning for {fit.title}. {fit.advice}"


@register(summary, RidgeFit)
class RidgeSummary(LinearSummary):
    """The summary of a ridge fit. It has no tests, since the estimates are biased.

    It has `coefficients` (estimates and the ridge estimator's standard errors), `ridge`,
    `convention`, `effective_df`, `rss`, `gcv`, `sigma`, `df`, `cov_unscaled` and `residuals`.
    """

    def __init__(self, fit: RidgeFit) -> None:
        super().__init__(fit)
        self.ridge, self.convention, self.rss = fit.ridge, fit.convention, fit.rss
        self.effective_df = fit.solution.model_df
        self.gcv = float(ratio(nobs(fit) * fit.rss, fit.df_residual**2))

    def _opening(self) -> list[Block]:
        # Unlike least squares, ridge can leave few degrees of freedom to very many rows.
        return self._residual_section(self._fit.tally.kept)

    def _closing(self) -> list[Block]:
        df, effective_df, rss, gcv = (
            format_number(value, MODEL_DIGITS, nan="NaN")
            for value in (self._fit.df_residual, self.effective_df, self.rss, self.gcv)
        )
        return [
            self._fit._description()[0],
            residual_error_line(self.sigma, df),
            *missingness_lines(self._fit.tally.dropped),
            f"Effective degrees of freedom: {effective_df},  RSS: {rss},  GCV: {gcv}",
            "Ridge estimates are biased, so there are no t tests or p-values.",
        ]


@register(glance, RidgeFit)
def _glance(fit: RidgeFit) -> pd.DataFrame:
    result = RidgeSummary(fit)
    row = {"lambda": fit.ridge, "sigma": result.sigma, "df": result.effective_df, "GCV": result.gcv}
    return pd.DataFrame(
        [row | {"deviance": fit.rss, "df.residual": fit.df_residual, "nobs": nobs(fit)}]
    )
