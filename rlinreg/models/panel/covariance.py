"""Robust covariances of a panel fit: plm's `vcovHC`, and `vcovCL` on the transformed rows."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers, ratio
from rlinreg.errors import DataError, RlinregError
from rlinreg.inference.covariances.cluster_sums import cluster_sums
from rlinreg.inference.covariances.clustered import clustered_covariance, vcovCL
from rlinreg.inference.covariances.sandwich import sandwich_covariance, vcovHC
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import deviance
from rlinreg.interface.hooks import Scores, estfun, minimised_rss
from rlinreg.linalg.dense import squared_norms
from rlinreg.models.panel.fit import PanelFit
from rlinreg.porting import check_keywords
from rlinreg.rows.base import InMemory


def _rows(fit: PanelFit) -> Integers | slice:
    if (rows := fit.transformed.rows) is None:
        raise RlinregError(
            "A between model has one row for each group, and so no clusters. Fit lm() to the "
            "groups' means for a robust covariance."
        )
    return rows


@register(vcovHC, PanelFit)
def _vcov_hc(
    fit: PanelFit, method: str = "arellano", type: str = "HC0", cluster: str = "group"
) -> pd.DataFrame:
    method = checks.choice("method", method, ("arellano", "white1", "white2"))
    kind = checks.choice("type", type, ("HC0", "sss", "HC1", "HC2", "HC3", "HC4"))
    by_time = checks.choice("cluster", cluster, ("group", "time")) == "time"
    rows, index = _rows(fit), fit.panel.index
    dimension = index.time if by_time else index.individual
    codes, count = dimension.codes[rows], dimension.size
    clusters = count if isinstance(rows, slice) else np.count_nonzero(np.bincount(codes))
    if clusters < 2 and method == "arellano":
        raise DataError(
            'All the rows are in one cluster. Use the other cluster=, or method="white1".'
        )
    regressors, root = fit.transformed.regressors(), fit.solution.covariance_root
    residuals = _adjusted_residuals(fit, kind)
    if method == "arellano":
        scores = cluster_sums(regressors, residuals, codes, count) @ root
    else:
        if method == "white2":
            variances = ratio(np.bincount(codes, residuals**2), np.bincount(codes))
            residuals = np.sqrt(variances)[codes]
        scores = regressors.times(root) * residuals[:, None]
    meat = scores.T @ scores
    size, left = fit.observations, fit.observations - fit.design.width or np.nan
    if kind == "HC1":
        meat *= ratio(size, left)
    elif kind == "sss":
        units = clusters if method == "arellano" else size
        meat *= ratio(size - 1, left) * ratio(units, units - 1)
    covariance = sandwich_covariance(fit, meat if fit.df_residual else meat * np.nan)
    # As in R, the summary's F test takes its degrees of freedom from this.
    covariance.attrs["clusters"] = int(clusters)
    return covariance


def _adjusted_residuals(fit: PanelFit, kind: str) -> Floats:
    """The weighted residuals, each enlarged for its leverage among the transformed rows."""
    residuals = fit.transformed.residuals(fit.solution.coefficients, weighted=True)
    if kind not in ("HC2", "HC3", "HC4"):
        return residuals
    leverage = fit.transformed.regressors().times(fit.solution.leverage_root, squared_norms)
    relative = leverage * fit.observations / fit.design.width
    power = np.minimum(4, relative) if kind == "HC4" else {"HC2": 1, "HC3": 2}[kind]
    if (leverage >= 1 - fit.solution.leverage_rounding).any():
        raise DataError(f"{kind} is undefined, since a row has leverage 1. Use HC0 or HC1.")
    return residuals / (1 - leverage) ** (power / 2)


@dataclass(frozen=True, eq=False, repr=False)
class _TransformedFit(PanelFit):
    """The fit on just its transformed rows, which are what `vcovCL` matches clusters to.

    A `PanelFit` itself has no `estfun`, since `NeweyWest` would take its rows for one series.
    """

    scores: Scores = field(kw_only=True)


register(minimised_rss, _TransformedFit)(deviance)
register(estfun, _TransformedFit)(lambda fit: lambda _: fit.scores)


@register(vcovCL, PanelFit)
def _vcov_cl(
    fit: PanelFit, cluster: Any = None, type: str | None = None, **options: Any
) -> pd.DataFrame:
    """For a within model it equals that of `lm` with dummies, whose leverages are not at hand."""
    if fit.estimator == "within" and str(type) in ("HC2", "HC3"):
        raise RlinregError(
            f"vcovCL's {type} needs the leverage of the effects, which were absorbed. Use HC0 or "
            f'HC1, or vcovHC(fit, type="{type}"), which counts that of the regressors alone.'
        )
    parts = {each.name: getattr(fit, each.name) for each in fields(fit) if each.init}
    parts["rows"] = InMemory(fit.panel.frame_of(_rows(fit)))
    residuals = fit.transformed.residuals(fit.solution.coefficients, weighted=True)
    regression = _TransformedFit(**parts, scores=Scores(fit.transformed.regressors(), residuals))
    check_keywords("vcovCL", options, ["cluster", "type", "fix", "cadjust", "multi0"])
    covariance = clustered_covariance(regression, cluster, type, **options)
    covariance.attrs.pop("notes", None)  # R has no vcovCL of a panel fit to differ from.
    return covariance
