"""`anova`, `drop1` and `confint` of a generalized linear mixed model."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtri

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.display.deparse import wrapped
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError, listing, warn
from rlinreg.formula.terms import label
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.inference.estimates import (
    chosen_coefficients,
    confint,
    confint_default,
    interval_table,
)
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import anova
from rlinreg.interface.hooks import fit_failure
from rlinreg.models.mixed.comparison import compared
from rlinreg.models.mixed.formula import joined, separated
from rlinreg.models.mixed.generalized.model import GLMM
from rlinreg.models.mixed.generalized.search import Region, fixed_factor
from rlinreg.models.mixed.intervals import _entries, parameters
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
    terms, spec, fits = fit.recipe.terms, fit.recipe.spec, {"<none>": fit}
    # A row stays out of the smaller models if it lacks a variable that they do without.
    variables, bars = (*spec.auxiliary, *spec.predictors.values()), separated(fit.recipe.formula)[1]
    dropped = droppable(terms.terms) if scope is None else terms_to_drop(fit, scope)
    for term in progress(dropped, "Refitting"):
        fixed = terms.formula([each for each in terms.terms if each != term])
        fits[label(term)] = fit.call.with_formula(joined(fixed, bars), variables).fit()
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
    level, names = checks.proportion("level", level), parameters(fit, oldNames).index
    first, bounds = fit.random.pattern.size, np.full((len(names), 2), np.nan)
    sets = {"theta_": range(first), "beta_": range(first, len(names))}
    chosen = chosen_coefficients(names, sets.get(parm, parm) if isinstance(parm, str) else parm)
    if checks.choice("method", method, ("profile", "Wald")) == "Wald":
        bounds[first:] = confint_default(fit, level=level).to_numpy()[fit.solution.kept]
        return interval_table(bounds, names, level, chosen)
    if failure := fit_failure(fit):
        raise RlinregError(f'The fit {failure}, so it has no profile. Use drop1(fit, test="LRT").')
    region, entries = Region(fit.optimum(), float(chdtri(1, 1 - level))), list(_entries(fit))
    multipliers = np.pad(fit.solution.covariance_root, [(first, 0), (first, 0)])
    for place in progress(chosen, "Profiling"):
        if place < first:
            bounds[place] = _random_bounds(fit, region, *entries[place])
        else:
            bounds[place] = region.ends(multipliers[place].dot)
    if lost := [names[place] for place in chosen if np.isnan(bounds[place]).any()]:
        warn(f"The profile of {listing(lost)} could not be followed to a bound.")
    return interval_table(bounds, names, level, chosen)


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
