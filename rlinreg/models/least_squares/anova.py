"""Analysis of variance: sequential for one fit, and a comparison for several."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import ratio
from rlinreg.design.specification import name_index
from rlinreg.display.tables import AnovaTable
from rlinreg.inference.comparison import Comparison, check_comparable, response_text
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import anova, nobs
from rlinreg.models.least_squares.fit import ZERO_WEIGHTS_NOTE, LeastSquaresFit
from rlinreg.models.least_squares.summary import warn_if_perfect

_TITLE = "Analysis of Variance Table\n"


@register(anova, LeastSquaresFit)
def _anova(
    fit: LeastSquaresFit, *others: LeastSquaresFit, test: str | None = "F", scale: float = 0
) -> AnovaTable:
    test = None if test is None else checks.choice("test", test, ("F", "Chisq", "LRT", "Cp"))
    scale = checks.non_negative("scale", scale)
    if others:
        return _comparison([fit, *others], test, scale)
    warn_if_perfect(fit, "this table")
    table = sequential_table(fit, dict(fit.design.labelled_spans()))
    return AnovaTable.of(table, [_TITLE, f"Response: {response_text(fit)}"])


def sequential_table(fit: LeastSquaresFit, sources: Mapping[str, Sequence[int]]) -> pd.DataFrame:
    """A row for each set of columns that is not wholly aliased, and one for the residuals."""
    squares = dict(zip(fit.solution.kept.tolist(), (fit.solution.effects**2).tolist(), strict=True))
    rows = [
        (label, len(own), math.fsum(own))
        for label, columns in sources.items()
        if (own := [squares[column] for column in columns if column in squares])
    ]
    labels, *numbers = zip(*rows, ("Residuals", fit.df_residual, fit.rss), strict=True)
    dfs, sums = np.array(numbers, dtype=float)
    means = ratio(sums, dfs)
    f = np.append(ratio(means[:-1], means[-1]), np.nan)
    columns = [dfs.astype(int), sums, means, f, f_p_value(f, dfs, fit.df_residual)]
    # Most of the time to make a small table is pandas' inference of its labels' type.
    table = pd.DataFrame(dict(enumerate(columns)), name_index(labels), copy=False)
    table.columns = name_index(("Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"))
    return table


def _comparison(fits: list[LeastSquaresFit], test: str | None, scale: float) -> Comparison:
    check_comparable(fits)
    residual_dfs, rss = np.array([(fit.df_residual, fit.rss) for fit in fits], dtype=float).T
    dfs, gains = (-np.diff(each, prepend=np.nan) for each in (residual_dfs, rss))
    columns = {"Res.Df": residual_dfs, "RSS": rss, "Df": dfs, "Sum of Sq": gains}

    largest = residual_dfs.argmin()
    variance = scale or ratio(rss[largest], residual_dfs[largest])
    scaled = ratio(gains * np.sign(dfs), variance)
    # Such a step nests neither model in the other.
    scaled[(dfs == 0) | (scaled < 0)] = np.nan
    if test == "F":
        f = ratio(scaled, np.abs(dfs))
        columns |= {"F": f, "Pr(>F)": f_p_value(f, np.abs(dfs), residual_dfs[largest])}
    elif test == "Cp":
        columns["Cp"] = rss + 2 * variance * (nobs(fits[0]) - residual_dfs)
    elif test:
        columns["Pr(>Chi)"] = chi_squared_p_value(scaled, np.abs(dfs))
    table = Comparison.between(fits, _TITLE, columns)
    is_unlike_r = test == "Cp" and nobs(fits[0]) < fits[0].tally.kept
    return table.noting(ZERO_WEIGHTS_NOTE) if is_unlike_r else table
