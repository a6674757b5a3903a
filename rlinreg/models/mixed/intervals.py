"""`confint` of a mixed model, whose first rows are its standard deviations and correlations."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.pieces import linear_predictor
from rlinreg.errors import listing, warn
from rlinreg.fitting.preparation import Prepared
from rlinreg.inference.estimates import (
    chosen_coefficients,
    confint,
    confint_default,
    interval_table,
    kept_names,
)
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import fixef
from rlinreg.models.mixed.base import MixedFit
from rlinreg.models.mixed.effects import correlations
from rlinreg.models.mixed.lmer import LinearMixedFit, fit_prepared
from rlinreg.models.mixed.solver.profile import Target, profile_interval
from rlinreg.models.mixed.structure import RandomTerm
from rlinreg.progress import progress
from rlinreg.rows.base import InMemory

# From a fit and a level to the function that gives the bounds of a parameter, by its place.
Method = Callable[[Any, float], Callable[[int], Floats]]


def entries(fit: MixedFit) -> Iterator[tuple[RandomTerm, int, int]]:
    """Of the terms' covariances, in R's order."""
    for term in fit.random.terms:
        effects = range(term.design.width)
        yield from ((term, i, i) for i in effects)
        yield from ((term, i, j) for i, j in combinations(effects, 2))


def _parameters(fit: MixedFit, oldNames: bool = True) -> pd.Series:
    """The standard deviations and correlations, and then the fixed effects."""
    names, values = [], []
    for number, (term, i, j) in enumerate(entries(fit), 1):
        covariance, effects = fit.covariance(term), term.design.names
        name = f"sd_{effects[i]}" if i == j else f"cor_{effects[j]}.{effects[i]}"
        names.append(f".sig{number:02}" if oldNames else f"{name}|{term.bar.name}")
        values.append(covariance[i, i] ** 0.5 if i == j else correlations(covariance)[i, j])
    if fit.has_residual:
        names, values = [*names, ".sigma" if oldNames else "sigma"], [*values, fit.scale]
    return pd.Series([*values, *fixef(fit)], pd.Index([*names, *kept_names(fit)], dtype=object))


def intervals_by(
    methods: Mapping[str, Method], fit: MixedFit, parm: Any, level: float, method: str, old: bool
) -> pd.DataFrame:
    """`confint` by Wald's method, or by one of a model's own."""
    level = checks.proportion("level", level)
    names = _parameters(fit, checks.flag("oldNames", old)).index
    first, bounds = len(names) - len(fit.solution.kept), np.full((len(names), 2), np.nan)
    sets = {"theta_": range(first), "beta_": range(first, len(names))}
    chosen = chosen_coefficients(names, sets.get(parm, parm) if isinstance(parm, str) else parm)
    if checks.choice("method", method, (*methods, "Wald")) == "Wald":
        bounds[first:] = confint_default(fit, level=level).to_numpy()[fit.solution.kept]
        return interval_table(bounds, names, level, chosen)
    bounds_at = methods[method](fit, level)
    for place in progress(chosen, "Profiling"):
        bounds[place] = bounds_at(place)
    if lost := [names[place] for place in chosen if np.isnan(bounds[place]).any()]:
        warn(f"The interval of {listing(lost)} could not be followed to a bound.")
    return interval_table(bounds, names, level, chosen)


@register(confint, LinearMixedFit)
def _confint(
    fit: LinearMixedFit,
    parm: Any = None,
    level: float = 0.95,
    method: str = "profile",
    *,
    nsim: int = 500,
    seed: int = 0,
    oldNames: bool = True,
) -> pd.DataFrame:
    methods: dict[str, Method] = {
        "profile": lambda *_: partial(_profiled, fit.refitted(False), ndtri((1 + level) / 2)),
        "boot": partial(_bootstrap, nsim, seed),
    }
    return intervals_by(methods, fit, parm, level, method, oldNames)


def _bootstrap(nsim: int, seed: int, fit: LinearMixedFit, level: float) -> Callable[[int], Floats]:
    random = np.random.default_rng(checks.count("seed", seed, 0, 2**63))
    runs = progress(range(checks.count("nsim", nsim, 2, 10**6)), "Bootstrapping")
    draws = pd.DataFrame([_parameters(_simulated(fit, random)).to_numpy() for _ in runs])
    bounds: Floats = draws.quantile([(1 - level) / 2, (1 + level) / 2]).to_numpy()
    return lambda place: bounds[:, place]


def _profiled(fit: LinearMixedFit, z: float, place: int) -> Floats:
    best, random = fit.optimum(), list(entries(fit))
    assert fit.problem
    ordinary, origin, unit = fit.problem.ordinary, 0.0, fit.problem.unit
    if place < len(random):
        term, i, j = random[place]
        rows = fit.random.bases[term.factor][term.columns, term.columns][sorted({i, j})]
        target = Target("sd" if i == j else "cor", rows, term.factor, term.columns)
        unit = unit if i == j else 1.0
    elif place == len(random):
        target = Target("sigma")
    else:
        at = place - len(random) - 1
        target = Target("fixed", ordinary.covariance_root[at])
        origin = ordinary.coefficients[ordinary.kept[at]]
    return origin + unit * profile_interval(best, fit.random.pattern, target, z)


def _simulated(fit: LinearMixedFit, random: np.random.Generator) -> LinearMixedFit:
    """The fit to a response drawn from this one."""
    frame, structure = fit.rows.whole('method="boot"'), fit.random
    noise = random.normal(size=frame.size)
    if frame.weights is not None:
        noise /= np.sqrt(np.where(frame.weights > 0, frame.weights, 1))
    codes = fit.cached("codes", lambda: [each.find(frame) for each in structure.groupings])
    for factor, (basis, root) in enumerate(zip(structure.bases, fit.roots, strict=True)):
        effects = random.normal(size=fit.modes[factor].shape) @ (basis @ root).T
        noise += (structure.columns(factor, frame) * effects[codes[factor]]).sum(axis=1)
    response = linear_predictor(fit.design, fit.solution.effective, frame) + fit.scale * noise
    return fit_prepared(Prepared(fit.call, fit.recipe, InMemory(replace(frame, response=response))))
