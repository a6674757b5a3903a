"""`anova`, `drop1` and `confint` of a generalized linear mixed model."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.deparse import wrapped
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError
from rlinreg.formula.terms import label
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.inference.estimates import confint
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import anova
from rlinreg.interface.hooks import fit_failure
from rlinreg.models.mixed.comparison import compared
from rlinreg.models.mixed.formula import separated
from rlinreg.models.mixed.generalized.model import GLMM
from rlinreg.models.mixed.generalized.search import Region, fixed_factor
from rlinreg.models.mixed.intervals import entries, intervals_by
from rlinreg.models.mixed.structure import RandomTerm
from rlinreg.progress import progress
from rlinreg.selection.scope import Scope, droppable
from rlinreg.selection.single_terms import drop1, terms_to_drop


@register(anova, GLMM)
def _anova(fit: GLMM, *others: Any, test: str | None = "Chisq") -> AnovaTable:
    """As in R, one fit's table takes the variances as known, and has no tests."""
    if others:
        return compared([fit, *others], test)
    squares = np.square(fixed_factor(fit.optimum()) @ fit.solution.effects)
    own = {term: squares[np.isin(fit.solution.kept, s)] for term, s in fit.design.labelled_spans()}
    rows = {name: (len(s), s.sum(), s.mean(), s.mean()) for name, s in own.items() if len(s)}
    table = pd.DataFrame(list(rows.values()), list(rows), ["npar", "Sum Sq", "Mean Sq", "F value"])
    return AnovaTable.of(table, ["Analysis of Variance Table"])


@register(drop1, GLMM)
def _drop1(fit: GLMM, scope: Scope | None = None, test: str = "none", k: float = 2) -> AnovaTable:
    test, k = checks.choice("test", test, ("none", "Chisq", "LRT")), checks.non_negative("k", k)
    terms, bars, fits = fit.recipe.terms, separated(fit.recipe.formula)[1], {"<none>": fit}
    dropped = droppable(terms.terms) if scope is None else terms_to_drop(fit, scope)
    for term in progress(dropped, "Refitting"):
        fixed = terms.formula([each for each in terms.terms if each != term])
        fits[label(term)] = fit.smaller(fixed, bars)
    npar, criteria = np.array([(each.npar, each.criterion) for each in fits.values()]).T
    dfs, rises = np.array([fit.npar - npar, (criteria - fit.criterion).clip(0)])
    dfs[0] = rises[0] = math.nan
    columns = {"npar": dfs, "AIC": criteria + k * npar}
    if test != "none":
        columns["LRT"] = rises
        columns["Pr(Chi)"] = chi_squared_p_value(rises, np.where(dfs > 0, dfs, math.nan))
    heading = ["Single term deletions", "\nModel:", wrapped(fit.recipe.formula.text)]
    return AnovaTable.of(pd.DataFrame(columns, list(fits)), heading)


@register(confint, GLMM)
def _confint(
    fit: GLMM, parm: Any = None, level: float = 0.95, method: str = "profile", oldNames: bool = True
) -> pd.DataFrame:
    return intervals_by({"profile": _profile}, fit, parm, level, method, oldNames)


def _profile(fit: GLMM, level: float) -> Callable[[int], Floats]:
    if failure := fit_failure(fit):
        raise RlinregError(f'The fit {failure}, so it has no profile. Use drop1(fit, test="LRT").')
    region, random = Region(fit.optimum(), float(chdtri(1, 1 - level))), list(entries(fit))
    multipliers = np.pad(fit.solution.covariance_root, (len(random), 0))
    return lambda at: (
        _random_bounds(fit, region, *random[at])
        if at < len(random)
        else region.ends(multipliers[at].dot)
    )


def _random_bounds(fit: GLMM, region: Region, term: RandomTerm, i: int, j: int) -> Floats:
    """Of a standard deviation, or of a correlation."""
    rows, pattern = fit.random.bases[term.factor][term.columns][[i, j]], fit.random.pattern
    unit = math.hypot(*rows[0])

    def value(parameters: Floats) -> float:
        """A correlation, or a stand-in for a deviation that is smooth at 0."""
        one, two = rows @ pattern.roots(parameters[: pattern.size])[term.factor] / unit
        return math.hypot(1, *one) if i == j else one @ two / math.hypot(*one) / math.hypot(*two)

    if i == j:
        deviations = np.sqrt(region.ends(value) ** 2 - 1)
        return np.where(deviations < 1e-3, 0, deviations * unit)
    # If either effect may have no variance, their correlation may be anything.
    is_free = any(_random_bounds(fit, region, term, at, at)[0] == 0 for at in (i, j))
    return np.array([-1.0, 1.0]) if is_free else region.ends(value)
