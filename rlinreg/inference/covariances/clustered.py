"""Covariances of the coefficients that allow for correlation within clusters."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.errors import DataError, LimitError, warn
from rlinreg.fitting.extras import with_extras
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.panel_index import ranked
from rlinreg.frame.values import CODED, FACTORS, Value
from rlinreg.inference.covariances.cluster_sums import (
    cluster_sums,
    compressed_clusters,
    corrected_sums,
)
from rlinreg.inference.covariances.sandwich import (
    counted_rows,
    independent_meat,
    noted,
    sandwich_covariance,
    scores_of,
)
from rlinreg.inference.estimates import over_all_coefficients
from rlinreg.interface.dispatch import generic, has_method
from rlinreg.interface.generics import df_residual, nobs
from rlinreg.interface.hooks import Scores, bread_root, estfun, minimised_rss, solution
from rlinreg.interface.model import Model, default_method
from rlinreg.linalg.groups import Groups, varies_within
from rlinreg.rows.base import OfFrame

# Each further way doubles the work.
_MOST_WAYS = 8
# The power of I - H that divides a cluster's residuals.
_POWERS = {"HC0": 0.0, "HC": 0.0, "HC1": 0.0, "HC2": 0.5, "HC3": 1.0}


@generic
def vcovCL(
    fit: Model,
    cluster: Any = None,
    type: Literal["HC", "HC0", "HC1", "HC2", "HC3"] | None = None,
    *,
    fix: bool = False,
    cadjust: bool = True,
    multi0: bool = False,
) -> pd.DataFrame:
    """A covariance matrix clustered in one or more ways: R's `sandwich::vcovCL`.

    Args:
        fit: Any model that has scores.
        cluster: R text such as `"firm"` or `"~ firm + year"`, an array, or a table or list of
            arrays. It loses the rows that the fit lost. With None, each row is a cluster.
        type: `"HC0"` to `"HC3"`. The default is HC1 for least squares, and else HC0.
        fix: Whether to set negative eigenvalues, which several ways can leave, to 0.
        cadjust: Whether to multiply by G / (G - 1), for G clusters.
        multi0: Whether the last term of several ways is the plain HC0 matrix.

    Returns:
        A row and a column for each coefficient that is not aliased.

    >>> from rlinreg import data, lm, vcovCL
    >>> vcovCL(lm("mpg ~ wt", data("mtcars")), cluster="~ carb").round(3)
                 (Intercept)     wt
    (Intercept)        9.834 -2.651
    wt                -2.651  0.718
    """
    scores_of(fit)
    usual = "HC1" if has_method(minimised_rss, fit) else "HC0"
    kind = checks.choice("type", usual if type is None else type, _POWERS)
    fix, cadjust = checks.flag("fix", fix), checks.flag("cadjust", cadjust)
    multi0, power = checks.flag("multi0", multi0), _POWERS[kind]
    if cluster is None:
        terms = [_Term(independent_meat(fit, kind if power else "HC0"), nobs(fit), 1)]
    else:
        terms = _terms(fit, cluster, power)
    meats = [term.adjusted(power, cadjust) for term in terms]
    if kind == "HC1":
        meats = [meat * (nobs(fit) - 1) / (df_residual(fit) or np.nan) for meat in meats]
    if multi0 and len(terms) > 1:
        meats[-1] = terms[-1].sign * independent_meat(fit, "HC0")
    covariance = sandwich_covariance(fit, np.sum(meats, axis=0))
    if len(terms) > 1:
        covariance = _semidefinite(covariance, fix)
    if cluster is not None:
        # A panel summary's F test takes its degrees of freedom from this.
        covariance.attrs["clusters"] = min(term.clusters for term in terms)
    return noted(fit, covariance, *_notes(terms, kind, cadjust, multi0))


clustered_covariance: Callable[..., pd.DataFrame] = default_method(vcovCL)


class _Term(NamedTuple):
    """The meat of one way, or of an intersection of ways, before any factor is applied."""

    meat: Floats
    clusters: int
    sign: int
    has_unused_levels: bool = False
    weights_vary_within: bool = False

    def adjusted(self, power: float, cadjust: bool) -> Floats:
        if self.clusters < 2:
            raise DataError(
                "All the fitted rows are in one cluster, which leaves no variation between "
                "clusters to measure. Cluster by a variable with more values."
            )
        # HC2 and HC3 come with the inverse of the factor, as the jackknife does.
        exponent = int(cadjust) - bool(power)
        return self.sign * self.meat * (self.clusters / (self.clusters - 1)) ** exponent


def _notes(terms: list[_Term], kind: str, cadjust: bool, multi0: bool) -> Iterator[str]:
    """How R's matrix differs."""
    uses_leverage = bool(_POWERS[kind])
    if cadjust != uses_leverage and any(term.has_unused_levels for term in terms):
        yield "Only clusters that have rows are counted. R counts a factor's unused levels too."
    if any(term.weights_vary_within for term in terms):
        yield f"{kind} uses the leverage of the weighted rows. R applies the weights otherwise."
    if multi0 and len(terms) == 1 and (cadjust or kind == "HC1"):
        yield "multi0 has no effect on one way. In R it drops every correction."
    if multi0 and len(terms) > 1 and uses_leverage:
        yield f"multi0 subtracts the HC0 matrix. With {kind}, R subtracts another."


def _terms(fit: Model, cluster: Any, power: float) -> list[_Term]:
    """Cameron, Gelbach and Miller's sum: add each way, subtract each pair, and so on."""
    rows, ways = with_extras(fit, "cluster", cluster)
    if len(ways) > _MOST_WAYS:
        raise LimitError(
            f"cluster has {len(ways):,} variables, past the limit of {_MOST_WAYS}. Pass only the "
            "columns to cluster by."
        )
    crossings = [each for size in range(len(ways)) for each in combinations(ways, size + 1)]
    # The correction for leverage needs the regressors in a basis in which they are orthonormal.
    root = over_all_coefficients(fit, solution(fit).leverage_root if power else bread_root(fit))
    found = rows.reduce(partial(_Crossings.of, estfun(fit), root, crossings, bool(power)))
    terms = []
    for crossing, clusters in zip(crossings, found.each, strict=True):
        if clusters.owners is None:
            sums = clusters.rows @ root
        else:
            solved = solution(fit)
            sums = corrected_sums(clusters.rows, clusters.owners, power, solved.leverage_rounding)
            sums = sums @ np.linalg.solve(solved.leverage_root, bread_root(fit))
        sign, has_unused = 1 if len(crossing) % 2 else -1, clusters.levels > len(sums)
        terms.append(_Term(sums.T @ sums, len(sums), sign, has_unused, clusters.weights_vary))
    return terms


class _Clusters(NamedTuple):
    """What some rows tell of their clusters. `keys` has each cluster's value in each way.

    `rows` has each cluster's sum of scores or, to correct for leverage, a few rows of orthonormal
    regressors and residuals that stand for all of its own. `owners` numbers their clusters.
    `levels` counts those of a factor, and `weights_vary` is noticed only beside leverage.
    """

    keys: list[np.ndarray]
    rows: Floats
    owners: Integers | None = None
    levels: int = 0
    weights_vary: bool = False

    def merge(self, other: "_Clusters") -> "_Clusters":
        if not (len(self.rows) and len(other.rows)):
            return self if len(self.rows) else other
        pairs = zip(self.keys, other.keys, strict=True)
        codes, keys = _numbered([np.concatenate(pair) for pair in pairs])
        rows = np.vstack([self.rows, other.rows])
        if self.owners is None or other.owners is None:
            return self._replace(keys=keys, rows=Groups(codes, len(keys[0])).sums(rows))
        owners = np.concatenate([self.owners, other.owners + len(self.keys[0])])
        weights_vary = self.weights_vary or other.weights_vary
        return _Clusters(keys, *compressed_clusters(rows, codes[owners]), self.levels, weights_vary)


class _Crossings(NamedTuple):
    each: list[_Clusters]

    @classmethod
    def of(
        cls,
        row_scores: OfFrame[Scores],
        root: Floats,
        crossings: Sequence[Sequence[str]],
        needs_leverage: bool,
        frame: ModelFrame,
    ) -> "_Crossings":
        (regressors, residuals), extras = counted_rows(row_scores, frame)
        rows = np.column_stack([regressors.times(root), residuals]) if needs_leverage else None
        found = []
        for crossing in crossings:
            values = [extras[way] for way in crossing]
            codes, distinct = _numbered([value.data for value in values])
            keys = list(map(_keys, values, distinct))
            levels = len(values[0].labels) if len(values) == 1 and values[0].kind in FACTORS else 0
            if rows is None:
                sums = cluster_sums(regressors, residuals, codes, len(keys[0]))
                found.append(_Clusters(keys, sums, None, levels))
            else:
                weights = regressors.weights
                varies = weights is not None and varies_within(weights[regressors.rows], codes)
                found.append(_Clusters(keys, *compressed_clusters(rows, codes), levels, varies))
        return cls(found)

    def merge(self, other: "_Crossings") -> "_Crossings":
        return _Crossings(list(map(_Clusters.merge, self.each, other.each)))


def _numbered(columns: Sequence[np.ndarray]) -> tuple[Integers, list[np.ndarray]]:
    """A number for each row's combination of values, and each column's value in each of those."""
    codes, distinct = ranked(columns[0])
    keys = [distinct]
    for column in columns[1:]:
        inner, distinct = ranked(column)
        codes, cells = ranked(codes * len(distinct) + inner)
        earlier, last = np.divmod(cells, len(distinct))
        keys = [*(key[earlier] for key in keys), distinct[last]]
    return codes, keys


def _keys(value: Value, data: np.ndarray) -> np.ndarray:
    """Partitions code their text differently, so a cluster is known by its label."""
    return np.array(value.labels, dtype=object)[data] if value.kind in CODED else data


def _semidefinite(covariance: pd.DataFrame, fix: bool) -> pd.DataFrame:
    matrix = covariance.to_numpy()
    if not fix and (matrix.diagonal() < 0).any():
        warn("Clustering in several ways has left a negative variance. Pass fix=True to mend it.")
    if not (fix and np.isfinite(matrix).all()):
        return covariance
    values, vectors = np.linalg.eigh(matrix)
    return covariance - (vectors * np.minimum(values, 0)) @ vectors.T
