"""R's generics whose arguments and results are each model's own."""

from typing import Any

import pandas as pd

from rlinreg.display.tables import AnovaTable
from rlinreg.fitting.new_levels import with_new_levels
from rlinreg.generics.dispatch import NoMethod, generic


@generic
def summary(fit: object, **options: Any) -> Any:
    """The coefficient table and the statistics of a fit: R's `summary`.

    >>> from rlinreg import data, lm, summary
    >>> result = summary(lm("dist ~ speed", data("cars")))
    >>> round(result.r_squared, 4)
    0.6511
    >>> result.coefficients.round(4)
                 Estimate  Std. Error  t value  Pr(>|t|)
    (Intercept)  -17.5791      6.7584  -2.6011    0.0123
    speed          3.9324      0.4155   9.4640    0.0000
    """
    raise NoMethod(fit)


@with_new_levels
@generic
def predict(fit: object = None, newdata: Any = None, *arguments: Any, **options: Any) -> Any:
    """Predict, as `predict(fit, newdata)` (R's `predict.lm`) or as `predict(X, beta)`.

    `predict(fit, newdata)` returns a value for each row, in order, and NaN where an input is
    missing. With no `newdata` it gives the fitted values.

    `predict(X, beta)` is X times beta, which is a vector or a fit. Missing values are refused
    unless `missing_action="omit"`. An (n, 1) y or beta gives an (n, 1) prediction.

    Other Parameters:
        interval: `"confidence"` or `"prediction"`, for a table of `fit`, `lwr` and `upr`.
        level: The interval's coverage.
        se_fit: True returns `fit`, `se_fit`, `df` and `residual_scale` together.
        weights: The new rows' weights for a prediction interval: a number, an array or R text.
        new_levels: `"error"` refuses a level that the fit never saw. `"na"` gives NaN for its rows,
            and one warning that counts them. Every model takes it.

    >>> from rlinreg import data, lm, predict
    >>> fit = lm("dist ~ speed", data("cars"))
    >>> predict(fit, {"speed": [10, 20]}, interval="confidence").round(2)
         fit    lwr    upr
    0  21.74  15.46  28.03
    1  61.07  55.25  66.89
    >>> predict([[1, 10], [1, 20]], fit).round(2)
    array([21.74, 61.07])
    """
    raise NoMethod(fit)


@generic
def anova(fit: object, *others: Any, **options: Any) -> AnovaTable:
    """Sequential sums of squares for one fit, or a comparison of several: R's `anova`.

    In a comparison, `test` is "F", "Chisq", "Cp" or None, and the fits must be of the same rows.
    `scale` is the error variance, which by default the largest model gives.

    >>> from rlinreg import anova, data, lm
    >>> anova(lm("weight ~ group", data("PlantGrowth")))
    Analysis of Variance Table
    <BLANKLINE>
    Response: weight
              Df  Sum Sq Mean Sq F value  Pr(>F)
    group      2  3.7663  1.8832  4.8461 0.01591 *
    Residuals 27 10.4921  0.3886
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    """
    raise NoMethod(fit)


@generic
def plot(x: object, *arguments: Any, **options: Any) -> Any:
    """Diagnostic plots of a fit, as `plot(fit, which=(1, 2, 3, 5), ax=None, id_n=3)`: R's `plot`.

    `which` picks from 1 (residuals against fitted), 2 (Q-Q), 3 (scale-location), 4 (Cook's
    distance), 5 (residuals against leverage) and 6 (Cook's distance against leverage). `id_n` rows
    are labelled. It returns the Axes of one plot, or the Figure of several.

    The result of `selectlambda`, `lm_ridge` or `gradient_descent` has a plot of its own.

    >>> from rlinreg import data, lm, plot
    >>> plot(lm("mpg ~ wt", data("mtcars")), which=1).get_xlabel()
    'Fitted values'
    """
    raise NoMethod(x)


@generic
def glance(fit: object) -> pd.DataFrame:
    """One row of statistics about a fit: R's `broom::glance`.

    A ridge fit has its penalty, effective degrees of freedom and GCV in place of the tests.

    >>> from rlinreg import data, glance, lm
    >>> glance(lm("dist ~ speed", data("cars")))[["r.squared", "AIC", "nobs"]].round(3)
       r.squared      AIC  nobs
    0      0.651  419.157    50
    """
    raise NoMethod(fit)
