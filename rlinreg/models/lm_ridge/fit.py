"""`lm_ridge` and `select`: ridge regression with the conventions of R's MASS package."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats, ratio
from rlinreg.design.pieces import linear_predictor
from rlinreg.display.layout import blocks_text, matrix_text, named_vector_text, note_blocks
from rlinreg.display.numbers import format_number, format_numbers
from rlinreg.errors import FormulaError
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.fitting.reduced import reduce_rows
from rlinreg.frame.model_frame import Tally
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.generics import coef, plot
from rlinreg.interface.hooks import mean_function
from rlinreg.linalg.ridge import Convention, RidgePath, ridge_path
from rlinreg.porting import public
from rlinreg.rows.labels import Labelling
from rlinreg.saving.codecs import NUMBER, floats
from rlinreg.saving.documents import stores
from rlinreg.selection.paths import ManyFits, OneOrMany
from rlinreg.selection.penalties import check_path_size, draw_slopes, read_penalties

_MASS = Convention(penalize_intercept=False, standardize=True)
_ALIASED_AT_ZERO = "At lambda = 0, aliased columns share an effect. R fits rounding error."
_ALIASED_PLUG_IN = "Columns are aliased, so HKB and L-W use the rank. R's fit rounding error."


@dataclass(frozen=True, eq=False, repr=False)
class RidgeTrace(ManyFits):
    """What `lm_ridge` returns, with the fields of MASS's result.

    With several λ, fitted values, residuals and predictions have a column for each. `plot` draws
    the ridge trace of the scaled coefficients.

    Attributes:
        coefficients: On the data's scale, as `coef(fit)` gives them: a Series for one λ, and
            otherwise a DataFrame with a row for each.
        coef: As R's `fit$coef`: for the scaled columns, with no intercept, and a column for each λ.
        scales: What each column was divided by.
        lambda_: The penalties.
        GCV: The generalised cross-validation score of each.
        kHKB: The Hoerl-Kennard-Baldwin estimate of λ.
        kLW: The Lawless-Wang estimate of λ.
        xm: The columns' means.
        ym: The response's mean.
    """

    title = "a fit from lm_ridge()"
    advice = (
        "Give one lambda to linreg(..., standardize=True, penalize_intercept=False), which above 0 "
        "is the same fit."
    )

    path: Floats
    scales: pd.Series
    GCV: pd.Series
    kHKB: float
    kLW: float
    xm: pd.Series
    ym: float
    is_aliased: bool = False

    @property
    def lambda_(self) -> Floats:
        return self.call.options["lambda_"].copy()

    @property
    def coef(self) -> OneOrMany:  # type: ignore[override]
        first = int(self.design.intercept)
        return (self.coefficients.T.iloc[first:].T * self.scales.to_numpy()).T

    @property
    def labelling(self) -> Labelling:
        return Labelling(self.GCV.index if self.path.ndim > 1 else None)

    def __repr__(self) -> str:
        # MASS leaves the intercept's name blank.
        table = pd.DataFrame(self.coefficients.T).T
        names = [""] * (table.shape[1] - len(self.scales)) + list(self.scales.index)
        if len(table) == 1:
            text = named_vector_text(names, table.iloc[0])
        else:
            text = matrix_text(format_numbers(self.lambda_), names, table.to_numpy())
        notes = [_ALIASED_AT_ZERO] * (self.is_aliased and not self.lambda_.all())
        return blocks_text([text, *note_blocks(notes)])


@register(coef, RidgeTrace)
def _coef(fit: RidgeTrace) -> OneOrMany:
    names = fit.design.names.view()
    if fit.path.ndim == 1:
        return pd.Series(fit.path, names, copy=True)
    return pd.DataFrame(fit.path.T, fit.GCV.index.view(), names, copy=True)


register(mean_function, RidgeTrace)(lambda fit: partial(linear_predictor, fit.design, fit.path))


@register(plot, RidgeTrace)
def _plot(x: RidgeTrace, ax: Any = None) -> Any:
    return draw_slopes(pd.DataFrame(x.coef).T.set_axis(x.lambda_), "Scaled coefficient", ax)


class RidgeChoice(NamedTuple):
    """Three choices of λ."""

    kHKB: float
    kLW: float
    GCV: float


@public
def lm_ridge(
    formula: str,
    data: Any = None,
    lambda_: Any = 0,
    *,
    subset: Any = None,
    na_action: NaAction = "omit",
    contrasts: Any = None,
    env: Any = None,
) -> RidgeTrace:
    """Ridge regression at one λ or many: R's `MASS::lm.ridge`.

    The intercept is free, and the columns are scaled by their root mean square about the mean.
    Above λ = 0 that is the fit of `linreg(..., standardize=True, penalize_intercept=False)`, which
    also has standard errors. At 0, aliased columns share an effect here, and there one gets NaN.

    `formula`, `data`, `subset`, `na_action`, `contrasts` and `env` are as in `lm`.

    Args:
        lambda_: One penalty or several.

    Returns:
        A `RidgeTrace`, for `coef`, `predict`, `plot` and `select`.

    >>> from rlinreg import coef, data, lm_ridge
    >>> fit = lm_ridge("mpg ~ .", data("mtcars"), lambda_=5)
    >>> coef(fit)[["(Intercept)", "wt"]].round(6).tolist()
    [20.721984, -1.621993]
    """
    return _LM_RIDGE.call(formula, data, locals()).fit()


def _fit(call: Call) -> RidgeTrace:
    model, lambdas = prepare(call), call.options["lambda_"]
    design = model.design
    if design.width == design.intercept:
        raise FormulaError("lm_ridge() needs a formula with at least one predictor.")
    check_path_size(len(lambdas), design.width)
    triangle, tally, *_ = reduce_rows(model)
    path = ridge_path(triangle, design.intercept, _MASS)
    first, rows = int(design.intercept), triangle.observations
    # MASS does not count the intercept among the degrees of freedom in GCV.
    gcv = ratio(path.rss(lambdas), (rows - path.effective_df(lambdas) + first) ** 2)
    hkb, lawless_wang = _plug_in_penalties(path, first, rows)
    # Beside an intercept, the factor's first row is a multiple of the means.
    top = triangle.unshifted()[0]
    means = top[1:] / top[0] if design.intercept else np.full(len(top), np.nan)
    return _trace_of(
        model,
        tally,
        path.coefficients(lambdas),
        path.scales,
        gcv,
        means[:-1],
        kHKB=hkb,
        kLW=lawless_wang,
        ym=float(means[-1]),
        is_aliased=len(path.singular) < design.width,
    )


_LM_RIDGE = Fitter(lm_ridge, _fit, {"lambda_": read_penalties})


def _trace_of(
    model: Prepared,
    tally: Tally,
    path: Floats,
    scales: Floats,
    GCV: Floats,
    xm: Floats,
    **more: Any,
) -> RidgeTrace:
    lambdas, names = model.call.options["lambda_"], model.design.names[model.design.intercept :]
    return RidgeTrace.of(
        model,
        tally,
        path=path[:, 0] if len(lambdas) == 1 else path,
        scales=pd.Series(scales, names),
        GCV=pd.Series(GCV, pd.Index(lambdas, name="lambda")),
        xm=pd.Series(xm, names),
        **more,
    )


def _plug_in_penalties(path: RidgePath, first: int, rows: int) -> tuple[float, float]:
    """The HKB and L-W estimates, from least squares on the directions in which the data vary."""
    rank = len(path.singular)
    variance = path.floor / (rows - rank) if rows > rank else np.nan
    effects = path.effects[first:]
    slopes, noise = effects / path.singular[first:], (len(effects) - 2) * variance
    return float(ratio(noise, slopes @ slopes)), float(ratio(noise * rows, effects @ effects))


@generic
def select(fit: RidgeTrace) -> RidgeChoice:
    """Print the HKB, L-W and GCV choices of λ: R's `MASS::select`.

    Args:
        fit: A fit from `lm_ridge`.

    Returns:
        The three choices, as `kHKB`, `kLW` and `GCV`.

    >>> import numpy as np
    >>> from rlinreg import data, lm_ridge, select
    >>> choice = select(lm_ridge("mpg ~ .", data("mtcars"), lambda_=np.arange(201) / 10))
    modified HKB estimator is 2.58585
    modified L-W estimator is 1.837435
    smallest value of GCV  at 14.9
    """
    choice = RidgeChoice(fit.kHKB, fit.kLW, float(fit.lambda_[fit.GCV.fillna(np.inf).argmin()]))
    titles = ("modified HKB estimator is", "modified L-W estimator is", "smallest value of GCV  at")
    for title, value in zip(titles, choice, strict=True):
        print(title, format_number(value), "")
    if fit.is_aliased:
        print(blocks_text(note_blocks([_ALIASED_PLUG_IN])))
    return choice


stores(
    "lm_ridge",
    RidgeTrace,
    restore=_trace_of,
    path=floats("columns", "lambdas").of(lambda fit: fit.path.reshape(len(fit.path), -1)),
    scales=floats("slopes"),
    gcv=floats("lambdas", finite=False).of("GCV"),
    hkb=NUMBER.of("kHKB"),
    lawless_wang=NUMBER.of("kLW"),
    means=floats("slopes", finite=False).of("xm"),
    response_mean=NUMBER.of("ym"),
)
