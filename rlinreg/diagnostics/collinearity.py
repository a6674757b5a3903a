"""Variance inflation factors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.design.specification import INTERCEPT
from rlinreg.errors import RlinregError, listing, warn
from rlinreg.frame.columns import read_object
from rlinreg.inference.estimates import require_tests
from rlinreg.interface.dispatch import generic
from rlinreg.interface.hooks import solution
from rlinreg.interface.model import Model
from rlinreg.linalg.dense import column_norms, invert_upper, upper_factor
from rlinreg.linalg.least_squares import Solution, least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Stored, TallMatrix


@generic
def vif(fit: Model | pd.DataFrame | np.ndarray) -> pd.Series | pd.DataFrame:
    """Variance inflation factors: R's `car::vif`.

    Args:
        fit: A fit or, as in the faraway package, a matrix of predictors, whose complete rows are
            used.

    Returns:
        A Series by term or, if any term has several columns, a table of Fox and Monette's
        generalised factors.

    >>> from rlinreg import data, lm, vif
    >>> vif(lm("mpg ~ wt + hp + disp", data("mtcars"))).round(3).to_dict()
    {'wt': 4.845, 'hp': 2.737, 'disp': 7.325}
    """
    if not isinstance(fit, Model):
        return _of_matrix(fit)
    require_tests(fit)
    design = fit.design
    if not design.intercept and len(design.terms) > 1:
        warn("The model has no intercept, so the inflation factors may not be sensible.")
    return _factors(solution(fit), design.names, design.labelled_spans())


def _of_matrix(fit: Any) -> pd.Series | pd.DataFrame:
    table = fit.drop(columns=INTERCEPT, errors="ignore") if isinstance(fit, pd.DataFrame) else fit
    value = read_object(table, "The matrix")
    if value.data.ndim != 2 or np.isinf(value.data).any() or value.missing().all():
        raise RlinregError("vif() needs a fit, or a matrix of finite numbers with complete rows.")
    x = value.data[~value.missing()] if value.missing().any() else value.data
    labels = list(table.columns if isinstance(table, pd.DataFrame) else range(x.shape[1]))
    pieces = [Stored(np.ones(len(x))), Stored(x), Stored(np.zeros(len(x)))]
    solved = least_squares(triangulate(TallMatrix(pieces, range(len(x)), has_constant=True)))
    terms = [(label, range(at, at + 1)) for at, label in enumerate(labels, 1)]
    return _factors(solved, pd.Index([INTERCEPT, *labels]), terms)


def _factors(
    solved: Solution, names: pd.Index, terms: Sequence[tuple[Any, range]]
) -> pd.Series | pd.DataFrame:
    if not solved.is_full_rank:
        raise RlinregError(
            f"There are aliased coefficients ({listing(names[np.isnan(solved.coefficients)])}), "
            "whose inflation is infinite. Leave those terms out first."
        )
    if len(terms) < 2:
        raise RlinregError("vif() needs at least two terms. Add a predictor.")
    # A term's factor is the determinant of its block of the centred cross-products, times that
    # of its block of their inverse.
    root = solved.covariance_root
    centred, inverse = invert_upper(root)[terms[0][1].start :], root.T
    logs = [_log_det(centred[:, span]) + _log_det(inverse[:, span]) for _, span in terms]
    factors, dfs = np.exp(logs), np.array([len(span) for _, span in terms])
    labels = [label for label, _ in terms]
    if (dfs == 1).all():
        return pd.Series(factors, labels)
    columns = {"GVIF": factors, "Df": dfs, "GVIF^(1/(2*Df))": factors ** (0.5 / dfs)}
    return pd.DataFrame(columns, labels)


def _log_det(columns: Floats) -> float:
    """The log determinant of their cross-products."""
    sides = column_norms(columns) if columns.shape[1] == 1 else upper_factor(columns).diagonal()
    return 2 * float(np.log(np.abs(sides)).sum())
