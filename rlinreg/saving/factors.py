"""Triangular factors and least-squares solutions, which have sums of products only if safe."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlinreg.arrays import Floats, Mask
from rlinreg.errors import warn
from rlinreg.fitting.reduced import Reduced
from rlinreg.frame.model_frame import Tally
from rlinreg.interface.generics import df_residual
from rlinreg.interface.model import Model
from rlinreg.linalg.dense import column_norms
from rlinreg.linalg.least_squares import LeastSquares
from rlinreg.linalg.triangle import Triangle
from rlinreg.saving.codecs import (
    AMOUNT,
    FLAG,
    NUMBER,
    POSITIVE_COUNT,
    Codec,
    Context,
    floats,
    optional,
    record,
    require,
)
from rlinreg.saving.column_means import with_means
from rlinreg.saving.withheld import TOO_FEW_ROWS, Withheld, is_nearly_saturated

_WITHHELD: Any = TOO_FEW_ROWS
_MATRIX = floats(None, None)


def shared_factor(triangle: Triangle) -> Floats | None:
    if isinstance(triangle.shifted, Withheld):
        return None
    columns = len(triangle.shift) - 1
    # The shift only guards the digits of later merges, and may be one row's values.
    is_safe = not is_nearly_saturated(triangle.observations - columns, columns)
    return triangle.unshifted() if is_safe else None


def _triangle(factor: Floats | None, observations: int, weight: float) -> Triangle:
    require(0 < weight < np.inf, "its weight is not positive")
    if factor is None:
        return Triangle(_WITHHELD, _WITHHELD, observations, weight)
    require(len(factor) == factor.shape[1] <= observations, "its factor is not square")
    require(np.abs(factor).max(initial=0) < 1e300, "its factor is too large")
    return Triangle(np.asfortranarray(factor), np.zeros(len(factor)), observations, weight)


def triangle(size: str = "columns and response") -> Codec:
    return record(
        _triangle,
        factor=optional(floats(None, size)).of(shared_factor),
        observations=POSITIVE_COUNT,
        weight=AMOUNT,
    )


def withheld_solution(coefficients: Floats, rss: float) -> LeastSquares:
    kept = np.flatnonzero(~np.isnan(coefficients))
    require(np.isfinite(coefficients[kept]).all(), "a coefficient is infinite")
    return LeastSquares(coefficients, kept, rss, len(kept), _WITHHELD)


@dataclass(frozen=True)
class _WithAliases(LeastSquares):
    """`stand_in` has the dependencies among the columns, and no other sum of products."""

    stand_in: LeastSquares

    def estimable(self, x: Floats, tol: float) -> Mask:
        return self.stand_in.estimable(x, tol)


def _with_factor(solved: LeastSquares, factor: Floats, width: int) -> LeastSquares:
    kept = solved.kept
    factor = factor if len(factor) else np.empty((0, width))
    require(factor.shape == (len(kept), width), "its factor is of another size")
    require(factor[np.arange(len(kept)), kept].all(), "its factor is singular")
    return replace(solved, rows=factor)


def _solution(coefficients: Floats, rss: float, factor: Any, aliases: Any) -> LeastSquares:
    solved, width = withheld_solution(coefficients, rss), len(coefficients)
    if factor is not None:
        return _with_factor(solved, factor, width + 1)
    if aliases is None:
        return solved
    return _WithAliases(**vars(solved), stand_in=_with_factor(solved, aliases, width))


def _aliases(solved: LeastSquares, spare_rows: float) -> Floats | None:
    """Each column in terms of the kept ones, with a row for each of those, times its norm."""
    if isinstance(solved, _WithAliases):
        return solved.stand_in.rows
    if solved.is_full_rank:
        return None
    # With no row to spare, these would tell the span of the rows themselves.
    if not spare_rows or isinstance(solved.rows, Withheld):
        warn(
            "The fit has more columns than its rows can estimate, and only those rows tell where "
            "it can predict. So the saved model cannot. Fit fewer terms, or a ridge or a lasso."
        )
        return None
    combinations = solved.covariance_root @ solved.rows[:, :-1]
    combinations[:, solved.kept] = np.eye(len(solved.kept))
    return column_norms(solved.upper)[:, None] * combinations


def solution(size: str = "columns") -> Codec:
    stored = record(
        _solution,
        coefficients=floats(size, finite=False),
        rss=AMOUNT,
        factor=optional(_MATRIX),
        aliases=optional(_MATRIX),
    )

    def write(solved: LeastSquares, context: Context) -> Any:
        shared = SimpleNamespace(**vars(solved), factor=solved.rows, aliases=None)
        spare_rows = df_residual(context.fit)
        if isinstance(solved.rows, Withheld) or is_nearly_saturated(spare_rows, len(solved.kept)):
            shared.factor, shared.aliases = None, _aliases(solved, spare_rows)
        return stored.write(shared, context)

    return Codec(write, stored.read)


def _sums(triangle: Triangle, log_weight: float, is_weighted: bool) -> Callable[[Tally], Reduced]:
    # The extreme weights are rows' values, and all that matters is whether they differ.
    return lambda tally: Reduced(triangle, tally, log_weight, 0.0, float(is_weighted))


def sums(size: str) -> Codec:
    """A linear model's `reduced`."""
    return record(
        _sums,
        products=triangle(size).of("triangle"),
        log_weight=NUMBER,
        is_weighted=FLAG.of(lambda reduced: reduced.lightest < reduced.heaviest),
    ).of("reduced")


SUMS = sums("columns and response")


def restored_with_sums(kind: type[Model]) -> Callable[..., Model]:
    return lambda model, tally, reduced, column_means, **more: kind.of(
        with_means(model, column_means), tally, reduced(tally), **more
    )
