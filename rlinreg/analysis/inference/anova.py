"""Analysis of variance: sequential for one fit, and a comparison for several."""

import math

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis.distributions import chi_squared_test, f_test, ratio
from rlinreg.analysis.summary import warn_if_perfect
from rlinreg.display.deparse import wrapped
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import RlinregError
from rlinreg.model.fit import Fit, require_least_squares
from rlinreg.model.rows import InMemory
from rlinreg.solver.linear_algebra import column_norms

_TITLE = "Analysis of Variance Table\n"


class Comparison(AnovaTable):
    """`formulas` has those of the fits compared, for `tidy`."""

    _metadata = [*AnovaTable._metadata, "formulas"]  # noqa: RUF012
    formulas: tuple[str, ...]


def anova(fit: Fit, *others: Fit, test: str | None = "F", scale: float = 0) -> AnovaTable:
    """Sequential sums of squares for one fit, or a comparison of several: R's `anova`.

    In a comparison, `test` is "F", "Chisq", "Cp" or None, and the fits must be of the same rows.
    `scale` is the error variance, which by default the largest model gives.

    >>> from rlinreg import anova, data, lm
    >>> anova(lm("weight ~ group", data("PlantGrowth")))
    Analysis of Variance Table
    <BLANKLINE>
    Response: weight
              Df  Sum Sq Mean Sq F value  Pr(>F)
    group      2  3.7663  1.8832  4.8461 0.01591 *
    Residuals 27 10.4921  0.3886
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    """
    test = None if test is None else checks.choice("test", test, ("F", "Chisq", "LRT", "Cp"))
    scale = checks.non_negative("scale", scale)
    return _comparison([fit, *others], test, scale) if others else _sequential(fit)


def _sequential(fit: Fit) -> AnovaTable:
    solution = require_least_squares(fit, "anova")
    warn_if_perfect(fit, solution, "this table")
    squares = solution.zero_filled(solution.effects**2).tolist()
    is_kept = solution.zero_filled(np.ones(fit.rank)).tolist()
    rows = [
        (label, df, sum(squares[span.start : span.stop]))
        for label, span in fit.design.labelled_spans()
        if (df := sum(is_kept[span.start : span.stop]))
    ]
    labels, *numbers = zip(*rows, ("Residuals", fit.df_residual, fit.rss), strict=True)
    dfs, sums = np.array(numbers, dtype=float)
    means = ratio(sums, dfs)
    f = np.append(ratio(means[:-1], means[-1]), np.nan)
    columns = {"Df": dfs.astype(int), "Sum Sq": sums, "Mean Sq": means, "F value": f}
    table = pd.DataFrame(columns | {"Pr(>F)": f_test(f, dfs, fit.df_residual)}, labels)
    return AnovaTable.of(table, [_TITLE, f"Response: {_response(fit)}"])


def _response(fit: Fit) -> str:
    response = fit.problem.terms.response
    return response.text if response else ""


def _comparison(fits: list[Fit], test: str | None, scale: float) -> Comparison:
    for number, fit in enumerate(fits, 1):
        require_least_squares(fit, "anova")
        _check_comparable(fits[0], fit, number)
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
        columns |= {"F": f, "Pr(>F)": f_test(f, np.abs(dfs), residual_dfs[largest])}
    elif test == "Cp":
        columns["Cp"] = rss + 2 * variance * (fits[0].reduced.tally.kept - residual_dfs)
    elif test:
        columns["Pr(>Chi)"] = chi_squared_test(scaled, np.abs(dfs))
    formulas = tuple(fit.problem.formula.text for fit in fits)
    width = len(str(len(fits)))
    models = [f"Model {number:{width}}: {wrapped(text)}" for number, text in enumerate(formulas, 1)]
    table = Comparison.of(
        pd.DataFrame(columns, range(1, len(fits) + 1)), [_TITLE, "\n".join(models)]
    )
    table.formulas = formulas
    return table


def _check_comparable(first: Fit, other: Fit, number: int) -> None:
    sizes = first.reduced.tally.kept, other.reduced.tally.kept
    pair = f"Models 1 and {number}"
    way_out = (
        "Fit them all to the same rows, for example after data.dropna(subset=[...]) on every "
        "column that any of them uses."
    )
    if sizes[0] != sizes[1]:
        raise RlinregError(
            f"{pair} were fitted to different rows ({sizes[0]:,} and {sizes[1]:,}). {way_out}"
        )
    one, another = _response(first), _response(other)
    if one != another and not (first.design.is_matrix_form or other.design.is_matrix_form):
        raise RlinregError(
            f"{pair} have different responses ({one} and {another}), so their sums of squares "
            "cannot be compared. Give them the same response."
        )
    if not np.allclose(_weighting(first), _weighting(other), rtol=1e-9):
        raise RlinregError(f"{pair} have different weights. Fit them with the same weights.")
    if not _same_rows(first, other):
        raise RlinregError(f"{pair} were fitted to different rows, though to as many. {way_out}")


def _weighting(fit: Fit) -> tuple[float, float]:
    return fit.reduced.triangle.weight, fit.reduced.log_weight


def _same_rows(first: Fit, other: Fit) -> bool:
    if isinstance(first.rows, InMemory) and isinstance(other.rows, InMemory):
        one, another = first.rows.frame, other.rows.frame
        assert one.response is not None and another.response is not None
        # Rows dropped from one table must be the same ones. Otherwise labels may well differ.
        one_table = one.table_size == another.table_size and one.size < one.table_size
        if one_table and not one.index.isin(another.index).all():
            return False
        pair = one.response, another.response
        return np.array_equal(*pair) or np.array_equal(np.sort(pair[0]), np.sort(pair[1]))
    if first.problem.spec.offsets != other.problem.spec.offsets:
        return True
    norms = [column_norms(fit.reduced.triangle.unshifted()[:, -1:])[0] for fit in (first, other)]
    return math.isclose(*norms, rel_tol=1e-12)
