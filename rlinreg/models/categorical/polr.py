"""`polr`: ordered classes, as intervals of a latent response."""

import math
from dataclasses import dataclass
from functools import cached_property, partial, wraps
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.broom.tidy import tidy
from rlinreg.display.layout import Block, Grid, named_vector_text
from rlinreg.display.numbers import format_numbers, round_decimals
from rlinreg.display.summary import missingness_lines
from rlinreg.display.text_grid import left_aligned
from rlinreg.errors import DataError, FormulaError, RlinregError, listing, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.values import Kind
from rlinreg.inference.comparison import response_text
from rlinreg.inference.criteria import BIC
from rlinreg.inference.distributions import t_multiplier
from rlinreg.inference.estimates import chosen_coefficients, confint, interval_table, kept
from rlinreg.inference.summary import ModelSummary
from rlinreg.inference.term_tests import Anova
from rlinreg.interface import generics, hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.model import default_method
from rlinreg.models.categorical.methods import Equation, cases, stores_categorical
from rlinreg.models.categorical.model import (
    CategoricalFit,
    correlation_blocks,
    prepare_classes,
    response_kinds,
)
from rlinreg.models.categorical.problem import Problem, likelihood_of
from rlinreg.models.categorical.solver import ORDINAL, Maximum
from rlinreg.porting import public, with_field_hints
from rlinreg.progress import progress
from rlinreg.rows.base import OfFrame
from rlinreg.rows.labels import PerRow

Method = Literal["logistic", "probit", "loglog", "cloglog", "cauchit"]


@dataclass(frozen=True, eq=False, repr=False)
class OrdinalFit(CategoricalFit):
    """What `polr` returns.

    It has R's fields `coefficients` (or `coef`), `zeta`, `lev`, `method`, `fitted_values`, `lp`,
    `deviance`, `edf` and `df_residual`, and also `converged` and `infinite`.
    """

    title = "an ordinal fit"

    @cached_property
    def names(self) -> pd.Index:
        return pd.Index([*self.design.names[1:], *map("|".join, pairwise(self.lev))])

    @property
    def columns(self) -> Integers:
        return np.append(np.arange(1, self.design.width), np.full(len(self.lev) - 1, -1))

    @property
    def slopes(self) -> slice:
        """Their place among the `estimates`."""
        return slice(self.design.width - 1)

    @property
    def zeta(self) -> pd.Series:
        """The thresholds between the classes."""
        return pd.Series(self.estimates, self.names, copy=True).iloc[self.slopes.stop :]

    @property
    def method(self) -> str:
        return self.call.options["method"]

    @property
    def lp(self) -> PerRow:
        """The linear predictor, with any offset."""
        return self.rows.per_row(self._latent_means(False))

    @property
    def df_residual(self) -> float:
        """The sum of the weights, less the number of parameters."""
        return max(cases(self) - self.edf, 0)

    def _latent_means(self, is_new: bool) -> OfFrame[Floats]:
        return self.predictor(np.append(0, self.estimates[self.slopes]), is_new).values

    def probabilities(self, is_new: bool) -> OfFrame[Floats]:
        edges = np.concatenate([[-np.inf], self.estimates[self.slopes.stop :], [np.inf]])
        return partial(_probabilities, self.method, edges, self._latent_means(is_new))

    def with_slopes(self, slopes: Block, thresholds: Block) -> list[Block]:
        opening = ["\nCoefficients:", slopes] if self.design.terms else ["\nNo coefficients"]
        dropped = map(str.strip, missingness_lines(self.tally.dropped))
        return [*self.framed([*opening, "\nIntercepts:", thresholds]), *dropped]

    def _blocks(self) -> list[Block]:
        parts = self.coefficients, self.zeta
        return self.with_slopes(*(named_vector_text(each.index, each) for each in parts))

    if TYPE_CHECKING:

        def summary(self, digits: int = 4, correlation: bool = False) -> "OrdinalSummary": ...


@np.errstate(all="ignore")
def _probabilities(method: str, edges: Floats, means: OfFrame[Floats], frame: ModelFrame) -> Floats:
    ends = edges - means(frame)[:, None]
    return np.exp(ORDINAL[method].log_between(ends[:, :-1], ends[:, 1:]))


@public
def polr(
    formula: str,
    data: Any = None,
    weights: Any = None,
    *,
    subset: Any = None,
    na_action: NaAction = "omit",
    contrasts: Any = None,
    Hess: bool = False,
    method: Method = "logistic",
    maxit: int = 100,
    env: Any = None,
) -> OrdinalFit:
    """Fit proportional odds, or another model of ordered classes: R's `MASS::polr`.

    The probability of class k or a lower one is F(zeta[k] - x'b), so a positive coefficient
    favours the higher classes. `data`, `subset`, `na_action`, `contrasts` and `env` are as in `lm`.

    Args:
        formula: Its response is a factor whose levels are in order, or numbers.
        weights: The number of cases that each row stands for.
        Hess: R's request for the covariance, which every fit has here.
        method: F: "logistic", "probit", "loglog", "cloglog" or "cauchit".
        maxit: The most steps of Newton's method.

    Returns:
        The fit. It warns of separation, an empty class or an aliased column, and prints a note.

    >>> from rlinreg import data, polr
    >>> fit = polr("tension ~ breaks", data("warpbreaks"))
    >>> fit.coefficients.round(3).to_dict(), fit.zeta.round(2).to_dict()
    ({'breaks': -0.085}, {'L|M': -3.17, 'M|H': -1.5})
    """
    return _POLR.call(formula, data, locals()).fit()


def _fit(call: Call) -> OrdinalFit:
    model = prepare_classes(call)
    if not model.design.intercept:
        raise FormulaError("The thresholds are polr()'s intercepts. Take out the 0 or the -1.")
    if any(kind is Kind.TEXT or counts for kind, counts in response_kinds(model)):
        raise DataError(
            "polr() needs one column of classes that have an order, and text has none. Write the "
            'response as in factor(y, levels = c("low", "mid", "high")), with counts as weights.'
        )
    fit = OrdinalFit.fitted_to(model)
    if len(fit.lev) < 3:
        raise DataError("polr() needs three or more classes. For two, use glm() with binomial.")
    return fit


_POLR = Fitter(
    polr,
    _fit,
    {
        "Hess": checks.flag,
        "method": partial(checks.choice, options=ORDINAL),
        "maxit": partial(checks.count, lowest=1, highest=100_000),
    },
)
stores_categorical("polr", OrdinalFit)

register(generics.nobs, OrdinalFit)(cases)
register(generics.df_residual, OrdinalFit)(lambda fit: fit.df_residual)
register(hooks.contrast_df, OrdinalFit)(lambda fit, _: fit.df_residual)
register(hooks.large_sample, OrdinalFit)(lambda _: {"confint", "linearHypothesis", "waldtest"})
register(hooks.distribution_name, OrdinalFit)(lambda fit: fit.method)
register(hooks.method_name, OrdinalFit)(lambda fit: ("ordered", fit.method))


@register(generics.coef, OrdinalFit)
def _coef(fit: OrdinalFit) -> pd.Series:
    return pd.Series(fit.estimates[fit.slopes], fit.names[fit.slopes], copy=True)


@register(hooks.equations, OrdinalFit)
def _equations(fit: OrdinalFit) -> list[Equation]:
    return [Equation.within(fit, response_text(fit), np.arange(fit.slopes.stop), n=cases(fit))]


@register(Anova, OrdinalFit)
@wraps(Anova)
def _anova(mod: OrdinalFit, *arguments: Any, **options: Any) -> Any:
    table = default_method(Anova)(mod, *arguments, **options)
    differs = mod.method != "logistic" and "LR Chisq" in table
    return (
        table.noting("Every model has this link. R's smaller ones are logistic.")
        if differs
        else table
    )


@register(confint, OrdinalFit)
def _confint(fit: OrdinalFit, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    """From the profile likelihood, and as in R for the slopes alone."""
    level, names = checks.proportion("level", level), fit.names[fit.slopes]
    chosen, estimated = chosen_coefficients(names, parm), kept(fit).tolist()
    if not (fit.converged or fit.infinite):
        raise RlinregError("The fit did not converge, so it has no profile. See its note.")
    problem, height = Problem.of(fit), float(t_multiplier(level, math.inf))
    best, bounds = problem.maximum(), np.full((len(chosen), 2), np.nan)
    for row, place in enumerate(progress(chosen, "Profiling")):
        if place in estimated:
            slope = problem.to_estimates[estimated.index(place)]
            bound = partial(_bound, problem, best, height, names[place] in fit.infinite)
            bounds[row] = -bound(-slope), bound(slope)
            if np.isnan(bounds[row]).any():
                warn(
                    f"A bound of {listing([names[place]])} is NaN, as its profile did not converge."
                )
    return interval_table(bounds, names[chosen], level)


def _bound(problem: Problem, best: Maximum, height: float, runs_off: bool, slope: Floats) -> float:
    """The largest value of this combination of the parameters at which the deviance is so high."""
    from scipy.optimize import brentq

    axis = slope / (size := math.hypot(*slope))
    free = np.linalg.svd(axis[None])[2][1:].T
    known, tries = {0.0: best}, iter(range(100))

    def excess(distance: float) -> float:
        """Each fit starts on the line through the two nearest. If it fails, half is tried."""
        share = 1.0
        while distance not in known:
            near, *others = sorted(known, key=lambda each: abs(each - distance))
            at, target = known[near].at, distance - (1 - share) * (distance - near)
            way = (known[others[0]].at - at) / (others[0] - near) if others else axis
            found = problem.climb(likelihood_of(problem.model), at + (target - near) * way, free)
            if found.converged:
                known[target] = found
            share = 1.0 if found.converged else share / 2
            if share < 1e-3 or next(tries, None) is None:
                raise ArithmeticError
        return math.sqrt(max(known[distance].deviance - best.deviance, 0)) - height

    # The error of an infinite estimate means nothing, so no first step moves the predictor by more
    # than 1. Far enough out, every probability has reached its end.
    inside, outside = 0.0, min(1.1 * height * float(np.linalg.norm(axis @ best.root)), 1.0)
    try:
        while excess(outside) < 0:
            if runs_off and outside > 1000 + 40 * np.abs(best.at).max():
                return math.inf
            inside, outside = outside, 2 * outside
        return size * float(axis @ best.at + brentq(excess, inside, outside, xtol=1e-7 * outside))
    except ArithmeticError:
        return math.nan


@register(tidy, OrdinalFit)
def _tidy(
    x: OrdinalFit,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    p_values: bool = False,
) -> pd.DataFrame:
    table = default_method(tidy)(x, False, conf_level, exponentiate)
    table = table if checks.flag("p_values", p_values) else table.drop(columns="p.value")
    if checks.flag("conf_int", conf_int):
        bounds = confint(x, level=conf_level).reset_index(drop=True).reindex(table.index)
        table[["conf.low", "conf.high"]] = np.exp(bounds) if exponentiate else bounds
    return table.assign(**{"coef.type": np.where(x.columns < 0, "scale", "coefficient")})


@register(generics.glance, OrdinalFit)
def _glance(fit: OrdinalFit) -> pd.DataFrame:
    row = {"edf": fit.edf, "logLik": -fit.deviance / 2, "AIC": fit.AIC, "BIC": BIC(fit)}
    row |= {"deviance": fit.deviance, "df.residual": fit.df_residual, "nobs": cases(fit)}
    return pd.DataFrame([row])


@register(generics.summary, OrdinalFit)
@with_field_hints
class OrdinalSummary(ModelSummary):
    """Its `coefficients` have a row for each slope, and then for each threshold."""

    _fit: OrdinalFit

    def __init__(self, fit: OrdinalFit, digits: int = 4, correlation: bool = False) -> None:
        super().__init__(fit, correlation)
        self._digits = checks.count("digits", digits, 1, 22)
        self._table, self._columns = (
            self._table[:, :3],
            pd.Index(["Value", "Std. Error", "t value"]),
        )
        self.zeta, self.deviance, self.edf = fit.zeta, fit.deviance, fit.edf

    def _sections(self) -> list[Block]:
        fit, digits, headings = self._fit, self._digits, self._columns.tolist()
        names, count = fit.names.tolist(), fit.slopes.stop
        slopes = [format_numbers(column, digits) for column in self._table[:count].T]
        # R rounds the thresholds' part of the table, and gives all of the table one format.
        cells = format_numbers([round_decimals(x, digits) for x in self._table.T.ravel().tolist()])
        thresholds = np.reshape(cells, (3, -1))[:, count:].tolist()
        blocks = fit.with_slopes(
            Grid(names[:count], headings, slopes), left_aligned(names[count:], headings, thresholds)
        )
        shown = self._shows_correlation
        return blocks + (
            correlation_blocks(self.correlation, digits, left_aligned) if shown else []
        )
