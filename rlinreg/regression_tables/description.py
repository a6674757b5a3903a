"""The statistics under each model of a table."""

import math
from typing import NamedTuple

from rlinreg.interface.dispatch import has_method
from rlinreg.interface.generics import glance, nobs
from rlinreg.interface.model import Model


class Statistic(NamedTuple):
    """`note` says how R's value differs, if it does."""

    value: float
    df: tuple[float, ...] = ()
    p_value: float = math.nan
    error: float = math.nan
    note: str = ""


def glanced_statistics(fit: Model) -> dict[str, Statistic]:
    """Those that `glance` has. As in R, the likelihood stands in where there is no R squared."""
    row = glance(fit).iloc[0].to_dict() if has_method(glance, fit) else {}

    def statistic(name: str, *df: str, p_value: str = "") -> Statistic:
        known = tuple(row[each] for each in df) if all(each in row for each in df) else ()
        return Statistic(row.get(name, math.nan), known, row.get(p_value, math.nan))

    found = {"n": Statistic(nobs(fit))} if has_method(nobs, fit) else {}
    if "r.squared" not in row:
        return found | {"ll": statistic("logLik"), "aic": statistic("AIC")}
    return found | {
        "rsq": statistic("r.squared"),
        "adj.rsq": statistic("adj.r.squared"),
        "ser": statistic("sigma", "df.residual"),
        "f": statistic("statistic", "df", "df.residual", p_value="p.value"),
    }
