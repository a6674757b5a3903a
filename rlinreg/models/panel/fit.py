"""`plm`, and the fit that it makes."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers, ratio
from rlinreg.design.specification import Design
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import Block, named_vector_text
from rlinreg.errors import DataError, RlinregError, counted, listing, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.preparation import Prepared, prepare
from rlinreg.frame.panel_index import Dimension
from rlinreg.inference.estimates import sigma
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import deviance, df_residual, nobs, resid
from rlinreg.interface.model import Model
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.models.panel.index import ROLES, read_index, with_index
from rlinreg.models.panel.transformation import TRANSFORMATIONS, Panel, Transformed
from rlinreg.porting import public, public_field

if TYPE_CHECKING:
    from rlinreg.models.panel.effects import FixedEffects
    from rlinreg.models.panel.summary import PanelSummary

Effect = Literal["individual", "time", "twoways"]
Estimator = Literal["within", "random", "pooling", "fd", "between"]
RandomMethod = Literal["swar", "walhus", "amemiya"]
DIGITS = 5  # plm prints one more than lm.


@dataclass(frozen=True, eq=False)
class Estimated(Design):
    """The `columns` of a `whole` design that have estimates. As in R, the rest are not shown."""

    whole: Design
    columns: tuple[int, ...]

    @classmethod
    def of(cls, whole: Design, columns: list[int]) -> "Estimated":
        kept = set(columns)
        terms = [t for t, span in zip(whole.terms, whole.spans, strict=True) if kept & {*span}]
        intercept = whole.intercept and 0 in kept
        return cls(intercept, whole.variables, tuple(terms), whole, tuple(columns))

    def zero_filled(self, coefficients: Floats) -> Floats:
        """For the whole design, with 0 for each column that has no estimate."""
        wide = np.zeros(self.whole.width)
        wide[list(self.columns)] = coefficients
        return wide

    @cached_property
    def widths(self) -> list[int]:
        kept = set(self.columns)
        return [width for span in self.whole.spans if (width := len(kept & {*span}))]

    @cached_property
    def names(self) -> pd.Index:
        return self.whole.names[list(self.columns)]


class Shape(NamedTuple):
    """A panel's size. `shortest` and `longest` count an individual's rows."""

    individuals: int
    periods: int
    rows: int
    shortest: int
    longest: int

    @property
    def is_balanced(self) -> bool:
        return self.rows == self.individuals * self.periods


class LevelEffects(NamedTuple):
    """Each level's effect and its connected part of the panel, and their mean over the rows."""

    levels: Dimension
    values: Floats
    mean: float
    parts: Integers


@dataclass(frozen=True, eq=False, repr=False)
class PanelFit(Model):
    """What `plm` returns.

    It has R's fields `coefficients`, `residuals`, `fitted_values` and `df_residual`. `absorbed`
    names the columns that the transformation removed, and `collinear` the others without estimates.
    """

    title = "a panel fit"

    estimated: Estimated
    solution: LeastSquares
    shape: Shape
    observations: int
    df_residual: int
    tss: float
    r_squared: float
    variances: tuple[float, ...]
    absorbed: tuple[str, ...]
    collinear: tuple[str, ...]
    # Those of a loaded fit, which has no rows to find them from.
    saved_effects: dict[str, LevelEffects] = field(default_factory=dict)

    if TYPE_CHECKING:

        def summary(self, vcov: Any = None, **options: Any) -> "PanelSummary": ...
        def _fixed_effects(self) -> "FixedEffects": ...

    @property
    def design(self) -> Design:
        return self.estimated

    @property
    @public_field
    def residuals(self) -> pd.Series:
        """As in R, times the roots of the weights."""
        return resid(self)

    @property
    def estimator(self) -> Estimator:
        """The `model` that was asked for."""
        return self.call.options["model"]

    @property
    def effect(self) -> Effect:
        return self.call.options["effect"]

    @property
    def roles(self) -> list[str]:
        """Those of the index's variables that have effects."""
        return [role for role in ROLES if self.effect in (role, "twoways")]

    @property
    def panel(self) -> Panel:
        return self.cached(Panel, lambda: Panel.of(Prepared(self.call, self.recipe, self.rows)))

    @property
    def transformed(self) -> Transformed:
        """With just the columns that have estimates."""
        transform = TRANSFORMATIONS[self.estimator]
        return self.cached(
            Transformed, lambda: _estimated_columns(transform(self.panel), self.estimated)
        )

    def _blocks(self) -> list[Block]:
        coefficients = named_vector_text(self.design.names, self.solution.coefficients, DIGITS)
        formula = wrapped(self.recipe.formula.text)
        return ["", f"Model Formula: {formula}", "", "Coefficients:", coefficients, ""]


register(hooks.estimates, PanelFit)(lambda fit: fit.solution.coefficients)
register(hooks.solution, PanelFit)(lambda fit: fit.solution)
register(hooks.residual_scale, PanelFit)(sigma)
register(hooks.contrast_df, PanelFit)(lambda fit, _: fit.df_residual)
register(hooks.covariance_root, PanelFit)(lambda fit: fit.solution.covariance_root)
register(hooks.bread_root, PanelFit)(hooks.covariance_root)
register(deviance, PanelFit)(lambda fit: fit.solution.rss)
register(df_residual, PanelFit)(lambda fit: fit.df_residual)
register(nobs, PanelFit)(lambda fit: fit.observations)


@public
def plm(
    formula: str,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: NaAction = "omit",
    effect: Effect = "individual",
    model: Estimator = "within",
    *,
    index: Any = None,
    random_method: RandomMethod = "swar",
    contrasts: Any = None,
    tol: float = 1e-7,
    env: Any = None,
) -> PanelFit:
    """Fit a linear model to panel data: R's `plm::plm`.

    In the formula, `lag`, `lead` and `diff` go by the time index. `formula`, `data`, `subset`,
    `na_action`, `contrasts`, `tol` and `env` are as in `lm`.

    Args:
        weights: For the within and pooling models.
        effect: `"individual"`, `"time"` or `"twoways"`.
        model: `"within"` (fixed effects), `"random"`, `"pooling"`, `"fd"` (first differences) or
            `"between"`.
        index: The names of the individual and the time, or of the individual alone. By default
            they are the two levels of a pandas index, or else the first two columns.
        random_method: Whose variances random effects have: `"swar"` (Swamy and Arora), or in a
            balanced panel `"walhus"` (Wallace and Hussain) or `"amemiya"`.

    Returns:
        A `PanelFit`, for `summary`, `vcovHC`, `fixef`, `phtest` and `pFtest`.

    >>> from rlinreg import data, plm
    >>> plm("Ozone ~ Temp + lag(Wind)", data("airquality"), index=["Month", "Day"]).coef.round(2)
    Temp         2.59
    lag(Wind)   -0.11
    dtype: float64
    """
    return FITTER.call(formula, data, locals()).fit()


def fit_panel(call: Call) -> PanelFit:
    _check_combination(call)
    model = prepare(with_index(call))
    panel, estimator, design = Panel.of(model), call.options["model"], model.design
    whole = TRANSFORMATIONS[estimator](panel)
    has_constant = design.intercept and estimator not in ("within", "random")
    solved = whole.solve(model.tolerances, has_constant)
    first = design.width - len(solved.coefficients)
    names = design.names[first:]
    absorbed = tuple(names[whole.vanished])
    collinear = tuple(names[np.isnan(solved.coefficients) & ~whole.vanished])
    _check_estimates(estimator, absorbed, len(solved.kept), whole.gaps)

    estimated = Estimated.of(design, (first + solved.kept).tolist())
    transformed, solved = _estimated_columns(whole, estimated), _without_aliased(solved)
    observations = len(whole.matrix)
    df = observations - whole.effects - len(solved.kept)
    if not df:
        solved = replace(solved, rss=0.0)
    fit = PanelFit.of(
        model,
        panel.frame.tally,
        estimated,
        solved,
        _shape(panel),
        observations,
        df,
        *_tss_and_r_squared(transformed, solved),
        whole.variances,
        absorbed,
        collinear,
    )
    fit.cached(Panel, lambda: panel)
    fit.cached(Transformed, lambda: transformed)
    return fit


def _check_combination(call: Call) -> None:
    estimator, effect = call.options["model"], call.options["effect"]
    if estimator == "fd" and effect != "individual":
        raise RlinregError(
            'First differences remove individual effects, so effect must be "individual". For '
            "time effects, add the time to the formula."
        )
    if estimator == "between" and effect == "twoways":
        raise RlinregError('The between model averages one way: effect="individual" or "time".')
    if "weights" in call.per_row and estimator not in ("within", "pooling"):
        raise RlinregError(f'weights are for model="within" or "pooling", and not {estimator!r}.')


def absorbed_text(estimator: str, names: tuple[str, ...]) -> str:
    cause = "The means remove" if estimator == "between" else "The effects absorb"
    count = f" ({len(names):,} columns)" if len(names) > 4 else ""
    return f"{cause} {listing(names, 4)}{count}"


def _check_estimates(estimator: str, absorbed: tuple[str, ...], rank: int, gaps: int) -> None:
    if not rank:
        cause = absorbed_text(estimator, absorbed) if absorbed else "The model has no regressors"
        raise DataError(
            f"{cause}, so there is nothing to estimate. Add a regressor that varies within the "
            "groups, or choose another model or effect."
        )
    if absorbed:
        verb = "has" if len(absorbed) == 1 else "have"
        warn(f"{absorbed_text(estimator, absorbed)}, which therefore {verb} no estimate.")
    if gaps:
        warn(
            f"{counted(gaps, 'difference')} would span a gap in time, and so cannot be used. If "
            "the periods are successive waves, number them 1, 2, 3."
        )


def _estimated_columns(whole: Transformed, estimated: Estimated) -> Transformed:
    width = whole.matrix.shape[1] - 1
    if estimated.width == width:
        return whole
    columns = [*(np.array(estimated.columns) - (estimated.whole.width - width)), -1]
    return whole._replace(matrix=whole.matrix[:, columns], shares=whole.shares[columns])


def _without_aliased(solved: LeastSquares) -> LeastSquares:
    kept = solved.kept
    rows = solved.rows[:, [*kept, -1]]
    return LeastSquares(
        solved.coefficients[kept], np.arange(len(kept)), solved.rss, len(kept), rows
    )


def _shape(panel: Panel) -> Shape:
    individual, time = panel.index.individual, panel.index.time
    counts = np.bincount(individual.codes)
    return Shape(individual.size, time.size, len(time.codes), int(counts.min()), int(counts.max()))


def _tss_and_r_squared(transformed: Transformed, solved: LeastSquares) -> tuple[float, float]:
    """The response's sum of squares about its mean, and its squared correlation with the fit."""
    if transformed.effects:
        explained = float(solved.effects @ solved.effects)
        return explained + solved.rss, float(ratio(explained, explained + solved.rss))
    matrix, weights = transformed.matrix, transformed.weights

    def centred(column: Floats) -> Floats:
        column = column - column[0]
        column -= np.average(column, weights=weights)
        return column if weights is None else column * np.sqrt(weights)

    response, means = centred(matrix[:, -1]), centred(matrix[:, :-1] @ solved.coefficients)
    tss, spread = float(response @ response), math.sqrt(means @ means)
    return tss, float(ratio((response @ means / spread) ** 2, tss)) if spread else 0.0


FITTER = Fitter(
    plm,
    fit_panel,
    options={
        "effect": partial(checks.choice, options=get_args(Effect)),
        "model": partial(checks.choice, options=get_args(Estimator)),
        "index": read_index,
        "random_method": partial(checks.choice, options=get_args(RandomMethod)),
    },
)
