"""`lm_ridge` and `select`: ridge regression with the conventions of R's MASS package."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.distributions import ratio
from rlinreg.api.ridge_paths import check_path_size, draw_slopes, read_penalties
from rlinreg.arrays import Floats
from rlinreg.design.specification import Design
from rlinreg.display.layout import matrix_text, named_vector_text
from rlinreg.display.numbers import format_number, format_numbers
from rlinreg.errors import FormulaError
from rlinreg.frame.contrast_argument import read_contrasts
from rlinreg.model import arguments
from rlinreg.model.problem import prepare
from rlinreg.model.reduced import reduce_rows
from rlinreg.solver.ridge import Convention, RidgePath, ridge_path
from rlinreg.solver.triangle import Triangle

_MASS = Convention(penalize_intercept=False, standardize=True)


@dataclass(frozen=True, eq=False, repr=False)
class RidgeTrace:
    """What `lm_ridge` returns, with the fields of MASS's result.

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

    coefficients: Any
    coef: Any
    scales: pd.Series
    lambda_: Floats
    GCV: pd.Series
    kHKB: float
    kLW: float
    xm: pd.Series
    ym: float

    def plot(self, ax: Any = None) -> Any:
        """Draw the ridge trace of the scaled coefficients, and return the Axes."""
        return draw_slopes(
            pd.DataFrame(self.coef).T.set_axis(self.lambda_), "Scaled coefficient", ax
        )

    def __repr__(self) -> str:
        # MASS leaves the intercept's name blank.
        table = pd.DataFrame(self.coefficients.T).T
        names = [""] * (table.shape[1] - len(self.scales)) + list(self.scales.index)
        if len(table) == 1:
            return named_vector_text(names, table.iloc[0])
        return matrix_text(format_numbers(self.lambda_), names, table.to_numpy())


class RidgeChoice(NamedTuple):
    """Three choices of λ."""

    kHKB: float
    kLW: float
    GCV: float


def lm_ridge(
    formula: str,
    data: Any = None,
    lambda_: Any = 0,
    *,
    subset: Any = None,
    na_action: str = "omit",
    contrasts: Any = None,
    env: Any = None,
) -> RidgeTrace:
    """Ridge regression at one λ or many: R's `MASS::lm.ridge`.

    The intercept is free, and the columns are scaled by their root mean square about the mean.
    For standard errors or predictions, give the chosen λ to
    `linreg(..., standardize=True, penalize_intercept=False)`, which is the same fit.

    >>> from rlinreg import coef, data, lm_ridge
    >>> fit = lm_ridge("mpg ~ .", data("mtcars"), lambda_=5)
    >>> coef(fit)[["(Intercept)", "wt"]].round(6).tolist()
    [20.721984, -1.621993]
    """
    lambdas = read_penalties("lambda_", lambda_)
    request = arguments.formula_request(
        "lm_ridge",
        formula,
        data,
        env,
        na_action=arguments.read_na_action(na_action),
        contrasts=read_contrasts(contrasts),
    )
    problem = prepare(arguments.with_row_arguments(request, subset=subset))
    design = problem.design
    if design.width == design.intercept:
        raise FormulaError("lm_ridge() needs a formula with at least one predictor.")
    check_path_size(len(lambdas), design.width)
    return _trace(design, reduce_rows(problem).triangle, lambdas)


def _trace(design: Design, triangle: Triangle, lambdas: Floats) -> RidgeTrace:
    path = ridge_path(triangle, design.intercept, _MASS)
    first, rows = int(design.intercept), triangle.observations
    index, names = pd.Index(lambdas, name="lambda"), design.names[first:]
    coefficients = pd.DataFrame(path.coefficients(lambdas).T, index, design.names.view())
    scaled = coefficients.iloc[:, first:] * path.scales
    # MASS does not count the intercept among the degrees of freedom in GCV.
    gcv = ratio(path.rss(lambdas), (rows - path.effective_df(lambdas) + first) ** 2)
    hkb, lawless_wang = _plug_in_penalties(path, first, rows)
    # Beside an intercept, the factor's first row is a multiple of the means.
    top = triangle.unshifted()[0]
    means = top[1:] / top[0] if design.intercept else np.full(len(top), np.nan)
    is_single = len(lambdas) == 1
    return RidgeTrace(
        coefficients=coefficients.iloc[0].rename(None) if is_single else coefficients,
        coef=scaled.iloc[0].rename(None) if is_single else scaled.T,
        scales=pd.Series(path.scales, names),
        lambda_=lambdas,
        GCV=pd.Series(gcv, index),
        kHKB=hkb,
        kLW=lawless_wang,
        xm=pd.Series(means[:-1], names),
        ym=float(means[-1]),
    )


def _plug_in_penalties(path: RidgePath, first: int, rows: int) -> tuple[float, float]:
    """The HKB and L-W estimates, from least squares on the directions in which the data vary."""
    rank = len(path.singular)
    variance = path.floor / (rows - rank) if rows > rank else np.nan
    effects = path.effects[first:]
    slopes, noise = effects / path.singular[first:], (len(effects) - 2) * variance
    return float(ratio(noise, slopes @ slopes)), float(ratio(noise * rows, effects @ effects))


def select(fit: RidgeTrace) -> RidgeChoice:
    """Print the HKB, L-W and GCV choices of λ, and return them: R's `MASS::select`.

    >>> import numpy as np
    >>> from rlinreg import data, lm_ridge, select
    >>> choice = select(lm_ridge("mpg ~ .", data("mtcars"), lambda_=np.arange(201) / 10))
    modified HKB estimator is 2.58585
    modified L-W estimator is 1.837435
    smallest value of GCV  at 14.9
    """
    if not isinstance(fit, RidgeTrace):
        raise checks.refusal("The argument of select()", "the result of lm_ridge()", fit)
    choice = RidgeChoice(fit.kHKB, fit.kLW, float(fit.lambda_[fit.GCV.fillna(np.inf).argmin()]))
    titles = ("modified HKB estimator is", "modified L-W estimator is", "smallest value of GCV  at")
    for title, value in zip(titles, choice, strict=True):
        print(title, format_number(value), "")
    return choice
