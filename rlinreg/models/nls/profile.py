"""Confidence intervals from the profile of the sum of squares."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.errors import RlinregError, listing, warn
from rlinreg.inference.distributions import t_multiplier
from rlinreg.inference.estimates import (
    chosen_coefficients,
    confint,
    interval_table,
    require_residual_df,
    sigma,
)
from rlinreg.interface.dispatch import register
from rlinreg.interface.hooks import coefficient_names
from rlinreg.models.nls.fit import NonlinearFit, problem_of
from rlinreg.models.nls.solver import CONVERGED, Problem


@register(confint, NonlinearFit)
def _confint(fit: NonlinearFit, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    level, names = checks.proportion("level", level), coefficient_names(fit)
    chosen, problem = chosen_coefficients(names, parm), problem_of(fit, fit.curve)
    require_residual_df(fit)
    if not fit.converged:
        raise RlinregError("The fit did not converge, so it has no minimum from which to profile.")
    height = float(t_multiplier(level, fit.df_residual))
    ends = np.array([[_end(fit, problem, at, side, height) for side in (-1, 1)] for at in chosen])
    ends = ends.reshape(-1, 2)
    if len(lost := names[chosen][np.isnan(ends).any(axis=1)]):
        warn(
            f"The profile of {listing(lost)} levels off or breaks before a bound, which is left "
            "as NaN. The data may not limit it on that side."
        )
    return interval_table(ends, names[chosen], level).rename(columns=lambda c: c.replace(" ", ""))


@np.errstate(all="ignore")
def _end(fit: NonlinearFit, problem: Problem, place: int, side: int, height: float) -> float:
    """Where the profile's t reaches the height, by a guarded secant, or else the user's bound."""
    best, scale = fit.estimates, sigma(fit)
    norm = np.hypot.reduce(fit.covariance_root[place], initial=0.0)
    if fit.rss < (1e-13 * problem.size) ** 2:
        return best[place]
    room = abs((problem.lower if side < 0 else problem.upper)[place] - best[place])
    inside, outside, last = 0.0, math.inf, (0.0, 0.0)
    # Each fit starts on the line through the last two that lay inside the interval.
    point, trace = best, side * fit.covariance_root @ (fit.covariance_root[place] / norm) / norm
    error = scale * norm
    distance = height * error / 3
    for _ in range(40):
        distance = min(distance, room)
        held = problem.holding(place, best[place] + side * distance)
        found = held.solve(point + (distance - inside) * trace)
        t = math.sqrt(max(found.rss - fit.rss, 0)) / scale
        if not inside and t < 0.7 * distance / error and distance > 1e-3 * error:
            distance /= 4  # So long a step may have passed over a pole of the curve.
            continue
        is_known = t < height or found.offset < 100 * CONVERGED
        if (is_known and abs(t - height) < 1e-6) or (t < height and distance == room):
            return found.estimates[place]
        if outside == math.inf and distance > 10 * error and abs(t - last[1]) < 1e-6:
            break  # The profile is level.
        if t < height:
            trace = (found.estimates - point) / (distance - inside)
            point, inside = found.estimates, distance
        else:
            outside = distance
        guess = math.nan
        if is_known and t != last[1]:
            guess = distance + (height - t) * (distance - last[0]) / (t - last[1])
            last = distance, t
        if not inside < guess < min(outside, 2 * inside or math.inf):
            guess = (inside + outside) / 2 if outside < math.inf else 2 * inside
        if outside - inside < 1e-6 * inside:
            break
        distance = guess
    return math.nan
