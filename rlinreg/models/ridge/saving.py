"""What a saved ridge fit holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rlinreg.arrays import Floats
from rlinreg.linalg.least_squares import Solution
from rlinreg.models.ridge.fit import RidgeFit
from rlinreg.saving.codecs import AMOUNT, floats, optional, record
from rlinreg.saving.column_means import MEANS
from rlinreg.saving.documents import stores
from rlinreg.saving.factors import SUMS, restored_with_sums, shared_factor
from rlinreg.saving.withheld import TOO_FEW_ROWS, Withheld


@dataclass(frozen=True)
class _Loaded(Solution):
    root: Any

    @property
    def covariance_root(self) -> Floats:
        return np.asarray(self.root)

    @property
    def leverage_root(self) -> Floats:
        return np.asarray(Withheld())


def _root(fit: RidgeFit) -> Floats | None:
    """It is made of the singular vectors, and so says as much as the factor."""
    return None if shared_factor(fit.reduced.triangle) is None else fit.solution.covariance_root


def _solution(coefficients: Floats, rss: float, model_df: float, covariance_root: Any) -> _Loaded:
    root = TOO_FEW_ROWS if covariance_root is None else covariance_root
    return _Loaded(coefficients, np.arange(len(coefficients)), rss, model_df, root)


stores(
    "ridge",
    RidgeFit,
    functions=("linreg",),
    restore=restored_with_sums(RidgeFit),
    sums=SUMS,
    column_means=MEANS,
    solution=record(
        _solution,
        coefficients=floats("columns").of("solution.coefficients"),
        rss=AMOUNT.of("solution.rss"),
        effective_df=AMOUNT.of("solution.model_df"),
        covariance_root=optional(floats("columns", None)).of(_root),
    ).of(lambda fit: fit),
)
