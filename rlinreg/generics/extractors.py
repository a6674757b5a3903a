"""R's generics that read a part out of a fit."""

from typing import Any

from rlinreg.generics.dispatch import NoMethod, generic
from rlinreg.rows.labels import PerRow


@generic
def coef(fit: object, *arguments: Any, **options: Any) -> Any:
    """The coefficients of a fit, or the coefficient table of a summary: R's `coef`.

    >>> from rlinreg import coef, data, lm
    >>> coef(lm("dist ~ speed", data("cars"))).round(3).to_dict()
    {'(Intercept)': -17.579, 'speed': 3.932}
    """
    raise NoMethod(fit)


@generic
def fitted(fit: object) -> PerRow:
    """The fitted values, on the data's index: R's `fitted`.

    >>> from rlinreg import data, fitted, lm
    >>> fitted(lm("mpg ~ wt", data("mtcars"))).head(2).round(2).to_dict()
    {'Mazda RX4': 23.28, 'Mazda RX4 Wag': 21.92}
    """
    raise NoMethod(fit)


@generic
def resid(fit: object, type: str = "response") -> PerRow:
    """The residuals, on the data's index: R's `resid` and `residuals`.

    The types "pearson" and "deviance" multiply them by the square roots of the weights.

    >>> from rlinreg import data, lm, resid
    >>> resid(lm("mpg ~ wt", data("mtcars"))).head(2).round(2).to_dict()
    {'Mazda RX4': -2.28, 'Mazda RX4 Wag': -0.92}
    """
    raise NoMethod(fit)


@generic
def deviance(fit: object) -> float:
    """The weighted residual sum of squares: R's `deviance`.

    >>> from rlinreg import data, deviance, lm
    >>> round(deviance(lm("mpg ~ .", data("mtcars"))), 4)
    147.4944
    """
    raise NoMethod(fit)


@generic
def nobs(fit: object) -> int:
    """The number of rows fitted, not counting those of zero weight: R's `nobs`.

    >>> from rlinreg import data, lm, nobs
    >>> nobs(lm("Ozone ~ Wind", data("airquality")))
    116
    """
    raise NoMethod(fit)


@generic
def df_residual(fit: object) -> float:
    """The residual degrees of freedom: R's `df.residual`.

    >>> from rlinreg import data, df_residual, lm
    >>> df_residual(lm("dist ~ speed", data("cars")))
    48
    """
    raise NoMethod(fit)
