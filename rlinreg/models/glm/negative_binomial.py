"""MASS's `glm.nb`: a negative binomial model whose theta is estimated too."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.display.layout import Block
from rlinreg.display.numbers import format_number
from rlinreg.display.tables import AnovaTable, PlainTable
from rlinreg.errors import DataError, warn
from rlinreg.fitting.arguments import NaAction
from rlinreg.fitting.call import Call, Fitter
from rlinreg.fitting.preparation import prepare
from rlinreg.inference.comparison import check_comparable, response_text
from rlinreg.inference.distributions import chi_squared_p_value, t_p_value
from rlinreg.interface import hooks
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import anova, summary
from rlinreg.models.glm.anova import analysis_of_deviance
from rlinreg.models.glm.distributions import stirling_error
from rlinreg.models.glm.estimation import Estimate, estimate, refit
from rlinreg.models.glm.families import Family, negative_binomial, read_link
from rlinreg.models.glm.fit import OPTIONS, finished, first_estimate, names_first
from rlinreg.models.glm.methods import table_statistics
from rlinreg.models.glm.model import GeneralizedLinearModel, final_estimate
from rlinreg.models.glm.problem import Problem
from rlinreg.models.glm.solver.scoring import Observations
from rlinreg.models.glm.summary import GeneralizedSummary
from rlinreg.porting import public
from rlinreg.progress import progress
from rlinreg.regression_tables.description import Statistic

# Past this multiple of the mean count, theta adds too little variance to tell from rounding.
_LARGEST_THETA = 1e7
_MOST_NEWTON_STEPS = 100


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomialFit(GeneralizedLinearModel):
    """What `glm_nb` returns. It adds `theta`, `SE_theta` and `twologlik` to what `glm` does."""

    title = "a negative binomial fit"

    SE_theta: float

    if TYPE_CHECKING:

        def summary(
            self, dispersion: float | None = None, correlation: bool = False, **covariance: Any
        ) -> "NegativeBinomialSummary": ...

    @property
    def theta(self) -> float:
        assert self.family.theta is not None
        return self.family.theta

    @property
    def twologlik(self) -> float:
        return 2 * final_estimate(self).log_likelihood

    def estimate_again(self, problem: Problem) -> Estimate:
        return _alternate(problem, None)


@public
@names_first
def glm_nb(
    formula: str,
    data: Any = None,
    weights: Any = None,
    subset: Any = None,
    na_action: NaAction = "omit",
    start: Any = None,
    *,
    offset: Any = None,
    control: Mapping[str, Any] | None = None,
    contrasts: Any = None,
    init_theta: float | None = None,
    link: str = "log",
    env: Any = None,
    epsilon: float | None = None,
    maxit: int | None = None,
    trace: bool | None = None,
) -> NegativeBinomialFit:
    """Fit counts of variance mu + mu²/theta, and estimate theta: MASS's `glm.nb`.

    `formula`, `data`, `weights`, `subset`, `na_action`, `start`, `offset`, `control`, `contrasts`,
    `env`, `epsilon`, `maxit` and `trace` are as in `glm`.

    Args:
        init_theta: The theta from which to start. By default, the first fit is Poisson's.
        link: "log", "sqrt" or "identity".

    Returns:
        A fit like that of `glm`, which also has `theta`, `SE_theta` and `twologlik`.

    >>> from rlinreg import data, glm_nb
    >>> round(glm_nb("breaks ~ wool + tension", data("warpbreaks")).theta, 3)
    9.944
    """
    return _GLM_NB.call(formula, data, locals()).fit()


def _fit(call: Call) -> NegativeBinomialFit:
    family, model = negative_binomial(1, call.options["link"]), prepare(call)
    problem = Problem.of(model, family)
    if not problem.responses.total:
        raise DataError("Every count is 0, so theta cannot be estimated.")
    problem = replace(problem, family=replace(family, theta=call.options["init_theta"] or math.inf))
    found = _alternate(problem, first_estimate(model, problem).coefficients)
    problem = Problem.of(model, found.family)  # Its null deviance depends on theta.
    theta, error = found.family.theta, math.nan
    if theta == math.inf:
        warn("The counts vary no more than Poisson counts, so theta is infinite. Use poisson.")
    else:
        _, curvature = problem.total(partial(_slopes, found.family, found.coefficients))
        error = (-curvature) ** -0.5 if curvature < 0 else math.nan
    return finished(NegativeBinomialFit, model, problem, found, error)


def _alternate(problem: Problem, start: Floats | None) -> Estimate:
    """Maximise over the coefficients and over theta in turn, until theta stands still."""
    for _ in progress(iter(range(problem.control.maxit)), "Rounds for theta:"):
        start = refit(problem, start).coefficients
        before, theta = problem.family.theta or 0, _best_theta(problem, start)
        problem = replace(problem, family=replace(problem.family, theta=theta))
        if is_still := math.isclose(before, theta, rel_tol=1e-7 * max(1, min(before, 1e4))):
            break
    found = estimate(problem, start)
    return found._replace(
        parameters=found.rank + 1,
        dispersion=1.0,
        has_known_dispersion=True,
        converged=found.converged and is_still,
        iterations=found.iterations if is_still else problem.control.maxit,
    )


def _best_theta(problem: Problem, coefficients: Floats) -> float:
    """By Newton's method in log theta, with steps kept short and downhill ones turned round."""
    family, largest = problem.family, _LARGEST_THETA * max(problem.responses.mean, 1)
    theta = family.theta if family.theta and family.theta < math.inf else 1.0
    for _ in range(_MOST_NEWTON_STEPS):
        slope, curvature = problem.total(
            partial(_slopes, replace(family, theta=theta), coefficients)
        )
        bend = slope + theta * curvature
        step = np.clip(-slope / bend, -1, 1) if bend < 0 else math.copysign(1, slope)
        theta *= math.exp(step)
        if theta > largest:
            return math.inf
        if abs(step) < 1e-5:
            break
    return theta


def _slopes(family: Family, coefficients: Floats, rows: Observations) -> Floats:
    """The log-likelihood's first two derivatives in theta."""
    theta, total = family.theta, np.zeros(2)
    assert theta
    for _, y, eta in rows.blocks(coefficients):
        # Counts repeat, and the polygamma functions are slow.
        places, counts = pd.factorize(y.values)
        sums, alone = counts + theta, np.array(theta)
        first = stirling_error(sums, 1) - stirling_error(alone, 1) + counts / (2 * theta * sums)
        second = stirling_error(sums, 2) - stirling_error(alone, 2)
        second -= counts * (sums + theta) / (2 * (theta * sums) ** 2)
        log_mu = eta if family.link == "log" else np.log(family.link_functions.inverse(eta))
        mu = np.exp(np.minimum(log_mu, 700))
        excess = (y.values - mu) / (mu + theta)
        far_below = np.log(y.values + theta) - np.logaddexp(log_mu, math.log(theta))
        logs = np.where(excess > -0.5, np.log1p(np.maximum(excess, -0.5)), far_below)
        total[0] += y.total(first[places] + (logs - excess))
        total[1] += y.total(second[places] + excess**2 / (y.values + theta))
    return total


@register(summary, NegativeBinomialFit)
class NegativeBinomialSummary(GeneralizedSummary):
    """It adds `theta`, `SE_theta` and `twologlik`."""

    _unrobust = "theta's standard error"

    def __init__(
        self, fit: NegativeBinomialFit, dispersion: float | None = None, correlation: bool = False
    ) -> None:
        super().__init__(fit, dispersion, correlation)
        self.theta, self.SE_theta, self.twologlik = fit.theta, fit.SE_theta, fit.twologlik

    def _sections(self) -> list[Block]:
        is_finite = self.SE_theta > 0
        decimals = max(2 - math.floor(math.log10(self.SE_theta)), 0) if is_finite else 0
        theta, error = (
            f"{each:.{decimals}f}" if math.isfinite(each) else format_number(each)
            for each in (self.theta, self.SE_theta)
        )
        return [
            *super()._sections()[:-1],
            f"\n\n{'Theta:':>20}  {theta} \n{'Std. Err.:':>20}  {error} \n",
            f" 2 x log-likelihood:  {round(self.twologlik, 3):.{max(decimals, 3)}f} ",
        ]


@register(anova, NegativeBinomialFit)
def _anova(
    fit: NegativeBinomialFit, *others: NegativeBinomialFit, test: str | bool | None = "Chisq"
) -> AnovaTable:
    """One fit's terms are tested at its own theta, and several fits by their likelihoods."""
    if not others:
        return analysis_of_deviance(fit, test=test)
    checks.choice("test", test, ("Chisq", "LRT"))
    check_comparable([fit, *others])
    fits = sorted([fit, *others], key=lambda each: -each.df_residual)
    dfs, doubled = np.array([(each.df_residual, each.twologlik) for each in fits]).T
    gained, ratios = 0 - np.diff(dfs, prepend=np.nan), np.diff(doubled, prepend=np.nan)
    columns = {
        "Model": [each.recipe.formula.right.text for each in fits],
        "theta": [each.theta for each in fits],
        "Resid. df": dfs,
        "   2 x log-lik.": doubled,
        "Test": ["", *(f"{number} vs {number + 1}" for number in range(1, len(fits)))],
        "   df": gained,
        "LR stat.": ratios,
        "Pr(Chi)": chi_squared_p_value(ratios, gained),
    }
    heading = [
        "Likelihood ratio tests of Negative Binomial Models\n",
        f"Response: {response_text(fit)}",
    ]
    return PlainTable.of(pd.DataFrame(columns, range(1, len(fits) + 1)), heading)


register(hooks.method_name, NegativeBinomialFit)(lambda _: ("negative", "binomial"))


@register(hooks.table_statistics, NegativeBinomialFit)
def _statistics_with_theta(
    fit: NegativeBinomialFit, glanced: dict[str, Statistic]
) -> dict[str, Statistic]:
    p_value = float(t_p_value(ratio(fit.theta, fit.SE_theta), math.inf))
    return table_statistics(fit, glanced) | {
        "theta": Statistic(fit.theta, (), p_value, fit.SE_theta)
    }


_GLM_NB = Fitter(
    glm_nb, _fit, {"init_theta": checks.optional(checks.positive), "link": read_link, **OPTIONS}
)
