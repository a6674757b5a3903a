"""R's `summary.glm`, and broom's `glance` of it."""

from functools import cached_property

import pandas as pd

from rlinreg.display.layout import MODEL_DIGITS, Block
from rlinreg.display.numbers import format_number, format_numbers
from rlinreg.display.summary import missingness_lines
from rlinreg.inference.criteria import BIC
from rlinreg.inference.summary import ModelSummary
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import glance, resid, summary
from rlinreg.models.glm.model import GLM, with_dispersion


@register(summary, GLM)
class GeneralizedSummary(ModelSummary):
    """The summary of a generalized linear model: R's `summary.glm`.

    It has `coefficients`, `dispersion`, `deviance`, `null_deviance`, `df_residual`, `df_null`,
    `aic`, `iter`, `family`, `deviance_resid`, `cov_scaled`, `cov_unscaled`, `df` and `aliased`.
    `summary(fit, dispersion=2)` takes the dispersion as known. Under `vcov` or `cluster`,
    `cov_scaled` is that covariance.
    """

    _fit: GLM

    def __init__(
        self, fit: GLM, dispersion: float | None = None, correlation: bool = False
    ) -> None:
        fit = with_dispersion(fit, dispersion)
        super().__init__(fit, correlation)
        self.family, self.dispersion = fit.family, fit.estimate.dispersion
        self.deviance, self.df_residual = fit.deviance, fit.df_residual
        self.null_deviance, self.df_null = fit.null_deviance, fit.df_null
        self.aic, self.iter = fit.aic, fit.iter

    @cached_property
    def cov_scaled(self) -> pd.DataFrame:
        return self.vcov

    @cached_property
    def deviance_resid(self) -> pd.Series:
        return resid(self._fit, "deviance")

    def _closing(self) -> list[Block]:
        deviances = format_numbers([self.null_deviance, self.deviance], MODEL_DIGITS + 1, "NaN")
        dfs = format_numbers([self.df_null, self.df_residual], 15)
        dispersion = format_number(self.dispersion, nan="NaN")
        return [
            f"(Dispersion parameter for {self.family.family} family taken to be {dispersion})\n",
            *(
                f"{title:>8} deviance: {deviance}  on {df}  degrees of freedom"
                for title, deviance, df in zip(("Null", "Residual"), deviances, dfs, strict=True)
            ),
            *missingness_lines(self._fit.tally.dropped),
            f"AIC: {format_number(self.aic, MODEL_DIGITS + 1)}\n",
            f"Number of Fisher Scoring iterations: {self.iter}",
        ]


@register(glance, GLM)
def _glance(fit: GLM) -> pd.DataFrame:
    row = {
        "null.deviance": fit.null_deviance,
        "df.null": fit.df_null,
        "logLik": fit.estimate.log_likelihood,
        "AIC": fit.aic,
        "BIC": BIC(fit),
        "deviance": fit.deviance,
        "df.residual": fit.df_residual,
        "nobs": fit.estimate.observations,
    }
    return pd.DataFrame([row])
