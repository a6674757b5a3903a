"""Variance inflation factors."""

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.errors import RlinregError, listing, warn
from rlinreg.generics.dispatch import generic
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import require_tests, solution
from rlinreg.solver.linear_algebra import column_norms, invert_upper, upper_factor


@generic
def vif(fit: Model) -> pd.Series | pd.DataFrame:
    """Variance inflation factors: R's `car::vif`.

    If any term has several columns, the result is a table of Fox and Monette's generalised factors.

    >>> from rlinreg import data, lm, vif
    >>> vif(lm("mpg ~ wt + hp + disp", data("mtcars"))).round(3).to_dict()
    {'wt': 4.845, 'hp': 2.737, 'disp': 7.325}
    """
    require_tests(fit)
    solved, design = solution(fit), fit.design
    if not solved.is_full_rank:
        aliased = design.names[np.isnan(solved.coefficients)]
        raise RlinregError(
            f"The model has aliased coefficients ({listing(aliased)}), whose inflation is "
            "infinite. Leave those terms out first."
        )
    terms = design.labelled_spans()
    if len(terms) < 2:
        raise RlinregError("vif() needs a model with at least two terms. Add a predictor.")
    if not design.intercept:
        warn("The model has no intercept, so the inflation factors may not be sensible.")

    # A term's factor is the determinant of its block of the centred cross-products, times that
    # of its block of their inverse.
    root = solved.covariance_root
    centred, inverse = invert_upper(root)[int(design.intercept) :], root.T
    logs = [_log_volume(centred[:, span]) + _log_volume(inverse[:, span]) for _, span in terms]
    factors, dfs = np.exp(2 * np.array(logs)), np.array([len(span) for _, span in terms])
    labels = [label for label, _ in terms]
    if (dfs == 1).all():
        return pd.Series(factors, labels)
    columns = {"GVIF": factors, "Df": dfs, "GVIF^(1/(2*Df))": factors ** (0.5 / dfs)}
    return pd.DataFrame(columns, labels)


def _log_volume(columns: Floats) -> float:
    sides = column_norms(columns) if columns.shape[1] == 1 else upper_factor(columns).diagonal()
    return float(np.log(np.abs(sides)).sum())
