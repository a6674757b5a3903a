"""R's generics that each model answers in its own way.

Their result types follow the fit's own fields and its `summary` method, so a model declares those.
"""

from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, Self, TypeVar, overload

import pandas as pd

from rlinreg.display.layout import list_text
from rlinreg.display.numbers import format_number
from rlinreg.display.tables import AnovaTable
from rlinreg.fitting.new_levels import with_new_levels
from rlinreg.interface.dispatch import NoMethod, generic
from rlinreg.porting import with_field_hints

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Result = TypeVar("Result", covariant=True)
Interval = Literal["confidence", "prediction"]
NewLevels = Literal["error", "na", "average"]
Scale = Literal["link", "response"]


class HasSummary(Protocol[Result]):
    def summary(self) -> Result: ...


class HasCoefficients(Protocol[Result]):
    @property
    def coefficients(self) -> Result: ...


class HasFixedEffects(Protocol[Result]):
    def _fixed_effects(self) -> Result: ...


class HasFittedValues(Protocol[Result]):
    @property
    def fitted_values(self) -> Result: ...


@with_field_hints
class Prediction(NamedTuple):
    """What `predict(..., se_fit=True)` returns, as in R.

    `fit` and `se_fit` are Series, or tables with an interval or by terms.
    """

    fit: Any
    se_fit: Any
    df: float
    residual_scale: float

    def __repr__(self) -> str:
        return list_text(self._asdict())


@with_field_hints
class TermIntervals(NamedTuple):
    """What `predict(..., type="terms")` returns with an interval, as in R."""

    fit: pd.DataFrame
    se_fit: pd.DataFrame
    lwr: pd.DataFrame
    upr: pd.DataFrame
    df: float
    residual_scale: float

    def __repr__(self) -> str:
        return list_text(self._asdict())


class LogLikelihood(float):
    """A number that also has `df`, the count of parameters, and `nobs`."""

    df: int
    nobs: int

    def __new__(cls, value: float, df: int = 0, nobs: int = 0) -> Self:
        number = super().__new__(cls, value)
        number.df, number.nobs = df, nobs
        return number

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(float(self))} (df={self.df})"


@overload
def summary(fit: HasSummary[Result], *arguments: Any, **options: Any) -> Result: ...
@overload
def summary(fit: object, *arguments: Any, **options: Any) -> Any: ...
@generic
def summary(fit: object, *arguments: Any, **options: Any) -> Any:
    """The coefficient table and the statistics of a fit: R's `summary`.

    Args:
        fit: A fit, or the result of `emmeans`, `fixef` or `influence_measures`. Or data: a table,
            a column or an array.

    Other Parameters:
        maxsum (int): For data: the most lines for a factor. It also takes `digits`.
        correlation (bool): For `lm` and `glm`: whether to print the coefficients' correlations.
        dispersion (float): For `glm`: a dispersion to take as known.
        vcov (Any): For a model that has a sandwich: a robust covariance such as "HC3", for the
            errors and every test. It and `df` are as in `coeftest`.
        cluster (Any): For those too: the variables by which to cluster the errors, as in `vcovCL`.
        diagnostics (bool): For `ivreg`: whether to test the instruments. It also takes `df`.
        split (dict): For `aov`: contrasts to show within a factor. It also takes `intercept`.
        infer (bool | tuple): For `emmeans`: whether to show intervals, and whether tests. It takes
            the other options of `emmeans` too.
        all_best (bool): For `regsubsets`: False keeps only the best of each size.
            `matrix_logical` gives `outmat` as booleans.
        what (str): For `pcr` and `plsr`: "all", "validation" or "training", with `digits`.

    Returns:
        A result that prints as R's does and has R's fields: a `Summary` for `lm`, a
        `GeneralizedSummary` for `glm`, and so on. For `aov` and `emmeans` it is a DataFrame.
        For a table it is a `TableSummary`, and for a column a Series.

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


@overload
def predict(
    fit: object,
    newdata: Any = None,
    *,
    type: Literal["terms"],
    interval: Literal["confidence"],
    **options: Any,
) -> TermIntervals: ...
@overload
def predict(
    fit: object,
    newdata: Any = None,
    type: Scale | Literal["terms"] = ...,
    *,
    se_fit: Literal[True],
    interval: Interval | Literal["none"] | None = None,
    **options: Any,
) -> Prediction: ...
@overload
def predict(
    fit: object, newdata: Any = None, type: Scale = ..., *, interval: Interval, **options: Any
) -> pd.DataFrame: ...
@overload
def predict(
    fit: object, newdata: Any = None, *, type: Literal["terms", "scores", "probs"], **options: Any
) -> pd.DataFrame: ...
@overload
def predict(fit: object, newdata: Any = None, *, ncomp: int) -> pd.Series: ...
@overload
def predict(fit: object, newdata: Any = None, *, id: int) -> pd.Series: ...
@overload
def predict(fit: object, newdata: Any = None, *, size: int) -> pd.Series: ...
@overload
def predict(
    fit: HasFittedValues[Result],
    newdata: Any = None,
    type: Scale | Literal["class", "coefficients", "nonzero"] = ...,
    *,
    interval: Literal["none"] | None = None,
    new_levels: NewLevels = "error",
    **options: Any,
) -> Result: ...
@overload
def predict(fit: HasSummary[Any], *, type: Scale | None = None) -> pd.Series: ...
@overload
def predict(
    *X_and_beta: Any,
    missing_action: Literal["fail", "omit"] | None = None,
    X: Any = None,
    beta: Any = None,
) -> Any: ...
@with_new_levels
@generic
def predict(fit: object = None, newdata: Any = None, *arguments: Any, **options: Any) -> Any:
    """Predict, as `predict(fit, newdata)` (R's `predict`) or as `predict(X, beta)`.

    `predict(X, beta)` is X times beta, which is a vector or a fit. Missing values are refused
    unless `missing_action="omit"`. An (n, 1) y or beta gives an (n, 1) prediction.

    Args:
        fit: A fit, or the result of `emmeans`.
        newdata: A table or a dict of columns. Without it, the rows are those that were fitted.

    Other Parameters:
        type (str): For `glm`, the default `type="link"` is the linear predictor, such as the log
            odds, and `type="response"` is the mean, such as a probability. `"terms"` gives each
            term's share. `glmnet` also has `"class"`, `"coefficients"` and `"nonzero"`, and `pcr`
            and `plsr` have `"scores"`. `multinom` and `polr` have `"class"` and `"probs"`.
        interval (str): `"confidence"`, or without a link `"prediction"`, for a table of `fit`,
            `lwr` and `upr`.
        level (float): The interval's coverage.
        se_fit (bool): True returns `fit`, `se_fit`, `df` and `residual_scale` together.
        terms (Any): With `type="terms"`: those to show, by name or by number from 1.
        weights (Any): The new rows' weights in a prediction interval: a number, an array or R text.
        new_levels (str): `"error"` refuses a level that the fit never saw. `"na"` gives NaN for its
            rows, and `"average"` the factor's mean effect, with one warning that counts them.
            Every model takes it.
        dispersion (float): For `glm`: a dispersion to take as known.
        s (Any): For `glmnet`: the penalties, or for `cv_glmnet` also `s="lambda.min"` or
            `"lambda.1se"`. These take `newx`, `newoffset` and `exact` too.
        ncomp (Any): For `pcr` and `plsr`: the numbers of components.
        id (int): For `regsubsets`: which model, unless `size` chooses it.
        re_form (str): For mixed models: the random terms to use, as a formula, or "~0" for none.
            `allow_new_levels=True` gives a level that was not fitted effects of 0.
        na_fill (bool): For `plm`: whether an unseen individual gets the mean effect.

    Returns:
        A Series with a value for each row, in order, and NaN where an input is missing. An
        interval, the terms or a path of fits makes it a DataFrame. On Dask it is lazy.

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

    Args:
        fit: A fit of `lm`, `aov`, `glm`, `glm_nb` or `ivreg`.
        *others: Nested fits of the same kind, to the same rows.

    Other Parameters:
        test (str): "F", "Chisq", "Cp" or None. `glm` also has "LRT" and "Rao".
        scale (float): For `lm`: the error variance, which by default the largest model gives.
        dispersion (float): For `glm`: likewise.
        vcov (Any): For `ivreg`: another covariance, as in `coeftest`.
        type (int): For one fit of `lmer`: 1, 2 or by default 3. Its `ddf` is "Satterthwaite".

    Returns:
        A DataFrame that prints as R's table does.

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


@overload
def plot(x: HasFittedValues[Any], which: int, *arguments: Any, **options: Any) -> "Axes": ...
@overload
def plot(
    x: HasFittedValues[Any], which: list[int] | tuple[int, int, *tuple[int, ...]], **options: Any
) -> "Figure": ...
@overload
def plot(x: object, *arguments: Any, **options: Any) -> Any: ...
@generic
def plot(x: object, *arguments: Any, **options: Any) -> Any:
    """A picture of data, the diagnostic plots of a fit, or the plot of a result: R's `plot`.

    Args:
        x: A fit, or the result of `selectlambda`, `emmeans`, `TukeyHSD` or `MSEP`. Or data: a
            vector, two vectors, a table, or a formula "y ~ x" with `data`, `subset` and `env` as in
            `lm`. A factor as x gives boxes, and three or more columns give `pairs`.

    Other Parameters:
        type (str): For data: as in `lines`. It also takes `main`, `xlab`, `ylab`, `xlim`, `ylim`,
            `log`, `asp`, `col`, `bg`, `pch`, `cex`, `lty` and `lwd`, and draws on the current Axes
            if they are empty, or else on a new figure.
        ax (Any): The Axes to draw on, or one for each plot.
        which (Any): For `lm` and `glm`: some of 1 (residuals against fitted), 2 (Q-Q), 3
            (scale-location), 4 (Cook's distance), 5 (residuals against leverage) and 6 (Cook's
            distance against leverage), by default (1, 2, 3, 5). `id_n` rows are labelled. They
            take `caption`, `sub_caption`, `labels_id`, `cex_id`, `cook_levels`, `qqline`,
            `add_smooth`, `iter_smooth`, and R's `col`, `pch`, `cex` and `main`. For
            `selectlambda` it is "curve" or "path".
        residuals (bool): For `gam`: whether to add partial residuals to each smooth. It also takes
            `rug`, `se`, `shade`, `select`, `shift`, `trans`, `pages`, and `scale=0` for own axes.
        xvar (str): For `glmnet`: "lambda", "norm" or "dev", with `label` and `sign_lambda`.
        scale (str): For `regsubsets`: "bic", "Cp", "adjr2" or "r2".
        plottype (str): For `pcr` and `plsr`: "prediction", "validation" or "coefficients".
        comparisons (bool): For `emmeans`: whether to draw arrows that overlap where means do not
            differ.

    Returns:
        The Axes of one plot, or the Figure of several.

    >>> from rlinreg import data, lm, plot
    >>> plot(lm("mpg ~ wt", data("mtcars")), which=1).get_xlabel()
    'Fitted values'
    """
    raise NoMethod(x)


@generic
def glance(fit: object, **options: Any) -> pd.DataFrame:
    """Statistics about a whole fit: R's `broom::glance`.

    Args:
        fit: A fit. One by ridge has its penalty, effective degrees of freedom and GCV in place of
            the tests.

    Other Parameters:
        diagnostics (bool): For `ivreg`: whether to add the tests of the instruments.

    Returns:
        A table of one row, with broom's column names.

    >>> from rlinreg import data, glance, lm
    >>> glance(lm("dist ~ speed", data("cars")))[["r.squared", "AIC", "nobs"]].round(3)
       r.squared      AIC  nobs
    0      0.651  419.157    50
    """
    raise NoMethod(fit)


@overload
def coef(fit: object, one_of_a_path: float | str, /) -> pd.Series: ...
@overload
def coef(fit: object, *, s: float | str, **options: Any) -> pd.Series: ...
@overload
def coef(fit: HasCoefficients[Result], *arguments: Any, **options: Any) -> Result: ...
@overload
def coef(fit: object, *arguments: Any, **options: Any) -> Any: ...
@generic
def coef(fit: object, *arguments: Any, **options: Any) -> Any:
    """The coefficients of a fit, or the coefficient table of a summary: R's `coef`.

    Args:
        fit: A fit, or its summary.

    Other Parameters:
        s (Any): For `glmnet`: the penalties, or for `cv_glmnet` also `s="lambda.min"` or the
            default `"lambda.1se"`. `exact=True` solves there, and does not interpolate.
        id (Any): For `regsubsets`: which models, unless `size` chooses them.
        ncomp (Any): For `pcr` and `plsr`: the numbers of components, with `intercept`.
        complete (bool): For `aov`: whether to keep the aliased ones.

    Returns:
        A Series under R's names, with NaN for an aliased column. A summary or a path of fits
        gives a DataFrame, and a mixed model a dict of them, with a row for each level.

    >>> from rlinreg import coef, data, lm
    >>> coef(lm("dist ~ speed", data("cars"))).round(3).to_dict()
    {'(Intercept)': -17.579, 'speed': 3.932}
    """
    raise NoMethod(fit)


@overload
def fixef(
    fit: HasFixedEffects[Result],
    effect: Literal["individual", "time", "twoways"] | None = None,
    type: Literal["level", "dfirst", "dmean"] = "level",
    vcov: Any = None,
) -> Result: ...
@overload
def fixef(fit: HasSummary[Any]) -> pd.Series: ...
@generic
def fixef(fit: object, *arguments: Any, **options: Any) -> Any:
    """The fixed effects of a mixed model, or those that a within model absorbed: R's `fixef`.

    Args:
        fit: A fit of `lmer`, `glmer` or `plm`.

    Other Parameters:
        effect (str): For a two-way `plm`: `"individual"` (each one's intercept in the first
            period), `"time"` (the first individual's in each period) or `"twoways"` (each row's).
        type (str): For `plm`: `"level"`, or the difference from the first (`"dfirst"`) or the mean
            (`"dmean"`).
        vcov (Any): For `plm`: the slopes' covariance, as in `coeftest`, for the standard errors.

    Returns:
        A Series of the coefficients that are not aliased. For `plm` it is by individual or period,
        or for `"twoways"` on the data's index, and its `summary` tests one-way effects.

    >>> from rlinreg import data, fixef, plm
    >>> fixef(plm("len ~ dose", data("ToothGrowth"), index="supp")).round(2).to_dict()
    {'OJ': 9.27, 'VC': 5.57}
    """
    raise NoMethod(fit)


@overload
def fitted(fit: HasFittedValues[Result]) -> Result: ...
@overload
def fitted(fit: object) -> Any: ...
@generic
def fitted(fit: object) -> Any:
    """The fitted values, on the scale of the response: R's `fitted`.

    Args:
        fit: Any fit.

    Returns:
        A Series on the data's index, or for a path of fits a DataFrame. On Dask it is lazy.

    >>> from rlinreg import data, fitted, lm
    >>> fitted(lm("mpg ~ wt", data("mtcars"))).head(2).round(2).to_dict()
    {'Mazda RX4': 23.28, 'Mazda RX4 Wag': 21.92}
    """
    raise NoMethod(fit)


Residuals = Literal["response", "normalized", "working", "pearson", "deviance"]


@overload
def resid(fit: HasFittedValues[Any], type: Literal["partial"]) -> pd.DataFrame: ...
@overload
def resid(fit: HasFittedValues[Result], type: Residuals = ...) -> Result: ...
@generic
def resid(fit: object, type: str = "response") -> Any:
    """The residuals: R's `resid` and `residuals`.

    Args:
        fit: Any fit.
        type: "response", or for `lm` and `glm` also "working", "pearson", "deviance" or "partial".
            As in R, the default is "deviance" for `glm` and "pearson" for `plm`. For `lm`, those
            two are the residuals times the square roots of the weights.

    Returns:
        A Series on the data's index. Partial residuals have a column for each term.

    >>> from rlinreg import data, lm, resid
    >>> resid(lm("mpg ~ wt", data("mtcars"))).head(2).round(2).to_dict()
    {'Mazda RX4': -2.28, 'Mazda RX4 Wag': -0.92}
    """
    raise NoMethod(fit)


@generic
def deviance(fit: object) -> float:
    """How badly a model fits: R's `deviance`.

    Args:
        fit: A fit.

    Returns:
        The deviance, which for least squares is the weighted residual sum of squares. `glmnet`
        has one for each penalty.

    >>> from rlinreg import data, deviance, lm
    >>> round(deviance(lm("mpg ~ .", data("mtcars"))), 4)
    147.4944
    """
    raise NoMethod(fit)


@generic
def nobs(fit: object) -> int:
    """The number of observations: R's `nobs`.

    Args:
        fit: Any fit.

    Returns:
        The number of rows fitted, not counting those of zero weight.

    >>> from rlinreg import data, lm, nobs
    >>> nobs(lm("Ozone ~ Wind", data("airquality")))
    116
    """
    raise NoMethod(fit)


@generic
def df_residual(fit: object) -> float:
    """The residual degrees of freedom: R's `df.residual`.

    Args:
        fit: A fit.

    Returns:
        The observations less the rank or, for ridge, less the effective degrees of freedom.

    >>> from rlinreg import data, df_residual, lm
    >>> df_residual(lm("dist ~ speed", data("cars")))
    48
    """
    raise NoMethod(fit)


@generic
def logLik(fit: object, REML: bool = False) -> LogLikelihood:
    """The log-likelihood: R's `logLik`.

    Args:
        fit: A fit by maximum likelihood.
        REML: For `lm`: whether to give the restricted likelihood, which is that of the residuals.

    Returns:
        A number that also has `nobs` and `df`, which counts an estimated error variance.

    >>> from rlinreg import data, lm, logLik
    >>> logLik(lm("mpg ~ wt", data("mtcars")))
    'log Lik.' -80.01471 (df=3)
    """
    raise NoMethod(fit)


@generic
def extractAIC(fit: object, scale: float = 0, k: float = 2) -> tuple[int, float]:
    """The AIC that `step` uses: R's `extractAIC`.

    Args:
        fit: A fit of `lm` or `glm`.
        scale: For `lm`: a known error variance, which gives Mallows' Cp.
        k: The penalty for each coefficient.

    Returns:
        The rank, and the criterion.

    >>> from rlinreg import data, extractAIC, lm
    >>> rank, aic = extractAIC(lm("mpg ~ wt", data("mtcars")))
    >>> rank, round(aic, 4)
    (2, 73.2174)
    """
    raise NoMethod(fit)
