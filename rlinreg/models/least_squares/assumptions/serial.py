"""Tests for serial correlation: Durbin and Watson's, and Breusch and Godfrey's."""

import math
from dataclasses import dataclass, field
from numbers import Real
from operator import attrgetter
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.display.tables import CoefficientTests
from rlinreg.errors import DataError, LimitError, RlinregError
from rlinreg.fitting.extras import with_extras
from rlinreg.frame.values import Kind
from rlinreg.inference.coefficient_tests import coeftest
from rlinreg.inference.covariances.sandwich import counted_rows
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.inference.estimates import coefficient_headings, coefficient_tests
from rlinreg.interface.dispatch import generic, register
from rlinreg.interface.hooks import Scores, estfun
from rlinreg.linalg.least_squares import least_squares
from rlinreg.linalg.reduction import triangulate
from rlinreg.linalg.tall import Built, Piece, RowIndex, Stored, TallMatrix
from rlinreg.models.least_squares.assumptions.quadratic_forms import probability_negative
from rlinreg.models.least_squares.assumptions.subject import (
    ALIASED_NOTE,
    FitOrFormula,
    has_weights_other_than_one,
    ignored_by_r,
    tested_fit,
)
from rlinreg.models.least_squares.fit import LeastSquaresFit

_EXACT_BY_DEFAULT = 100  # As in R, below this many rows.
_MOST_EXACT_ROWS = 2000
_MOST_LAGS = 1000
Alternative = Literal["greater", "two.sided", "less"]
Statistic = Literal["Chisq", "F"]
_CLAIMS = {"greater": "greater than", "two.sided": "not", "less": "less than"}


def _in_order(fit: LeastSquaresFit, order_by: Any, function: str) -> Scores:
    """The weighted regressors and residuals, without the rows of zero weight."""
    rows, keys = (fit.rows, []) if order_by is None else with_extras(fit, "order_by", order_by)
    frame = rows.whole(f"{function}() reads the rows in order, so it")
    scores, extras = counted_rows(estfun(fit), frame)
    if order_by is None:
        return scores
    if len(keys) > 1 or extras[keys[0]].kind is Kind.TEXT:
        raise RlinregError(
            'order_by takes one variable, such as "~ year". Convert text to dates, or to a '
            "Categorical with its levels in order."
        )
    order = np.argsort(extras[keys[0]].data, stable=True)
    return Scores(scores.regressors.take(order), scores.residuals[order])


def _check_same_order(given: FitOrFormula, fit: LeastSquaresFit, order_by: Any) -> None:
    """`fit` is the given one on `data`, which may be the same rows in another order."""
    if order_by is not None or isinstance(given, str) or given is fit:
        return
    old, new = (each.rows.if_in_memory(attrgetter("response")) for each in (given, fit))
    if old is not None and new is not None and not np.allclose(old, new, rtol=1e-9, atol=0):
        raise DataError("data has the fit's rows in another order. Leave it out, or give order_by.")


@generic
def dwtest(
    formula: FitOrFormula,
    order_by: Any = None,
    alternative: Alternative = "greater",
    *,
    exact: bool | None = None,
    data: Any = None,
) -> HypothesisTest:
    """The Durbin-Watson test for autocorrelation of the errors: R's `lmtest::dwtest`.

    Args:
        formula: A least-squares fit, or a formula for `data`.
        order_by: R text such as `"~ year"`, or an array, by which to sort the rows.
        alternative: The sign of the autocorrelation: "greater", "two.sided" or "less".
        exact: Whether the p-value is exact, as by default it is below 100 rows, or from a normal
            approximation.
        data: The formula's table or, beside a fit, its own table with further columns.

    Returns:
        A test with `statistic` and `p_value`.

    >>> from rlinreg import data, dwtest, lm
    >>> test = dwtest(lm("dist ~ speed", data("cars")))
    >>> round(test.statistic, 4), round(test.p_value, 5)
    (1.6762, 0.09522)
    """
    side = checks.choice("alternative", alternative, get_args(Alternative))
    fit, name = tested_fit("dwtest", formula, data)
    _check_same_order(formula, fit, order_by)
    regressors, residuals = _in_order(fit, order_by, "dwtest")
    if fit.df_residual < 2:
        raise RlinregError("dwtest() needs two residual degrees of freedom. Use fewer terms.")
    steps = np.diff(residuals)
    statistic = float(steps @ steps / (residuals @ residuals))
    is_exact = len(residuals) < _EXACT_BY_DEFAULT if exact is None else checks.flag("exact", exact)
    root = fit.solution.zero_filled(fit.solution.covariance_root)
    if is_exact:
        weights = _eigenvalues(regressors, root) - statistic
        below, above = probability_negative(weights), probability_negative(-weights)
    else:
        mean, variance = _moments(regressors, root)
        below, above = special.ndtr(ratio([statistic - mean, mean - statistic], variance**0.5))
    p_value = {"greater": below, "less": above, "two.sided": 2 * min(below, above)}[side]
    claim = f"true autocorrelation is {_CLAIMS[side]} 0"
    notes: tuple[str, ...] = ()
    # R refuses a weighted fit, so it has no numbers to differ from.
    if not has_weights_other_than_one(fit):
        notes = ignored_by_r(fit) + (() if fit.solution.is_full_rank else (ALIASED_NOTE,))
    return HypothesisTest(
        "Durbin-Watson test", name, "DW", statistic, None, float(p_value), claim, notes
    )


def _eigenvalues(regressors: TallMatrix, root: Floats) -> Floats:
    """Of the sum of squared differences, on the space of the residuals."""
    rows, rank = regressors.height, root.shape[1]
    if rows > _MOST_EXACT_ROWS:
        raise LimitError(
            f"The exact p-value is limited to {_MOST_EXACT_ROWS:,} rows, and the fit has {rows:,}. "
            "Leave out exact=True: with so many, the normal approximation is close."
        )
    steps = np.diff(regressors.times(root), axis=0)
    squared_differences = 2 * np.eye(rows - 1) - np.eye(rows - 1, k=-1)
    values = np.linalg.eigvalsh(squared_differences - steps @ steps.T)
    return np.append(0, values)[rank:]


def _moments(regressors: TallMatrix, root: Floats) -> tuple[float, float]:
    """Durbin and Watson's (1950) mean and variance, from differences of an orthonormal basis."""
    rows, rank = regressors.height, root.shape[1]
    gram, second_differences = np.zeros((rank, rank)), 0.0
    last_row, last_step = None, np.zeros(rank)
    for _, basis in regressors.products(root):
        steps = np.diff(basis, axis=0, prepend=basis[:1] if last_row is None else last_row)
        gram += steps.T @ steps
        changes = np.diff(steps, axis=0, prepend=last_step[None])
        second_differences += np.vdot(changes, changes)
        last_row, last_step = basis[-1:], steps[-1]
    df, trace = rows - rank, 2 * (rows - 1) - gram.trace()
    second_differences += float(last_step @ last_step)
    squares = 2 * (3 * rows - 4) - 2 * second_differences + np.vdot(gram, gram)
    return trace / df, 2 * (squares - trace**2 / df) / (df * (df + 2))


@dataclass(frozen=True, repr=False, kw_only=True)
class GodfreyTest(HypothesisTest):
    """It also has the auxiliary regression's `coefficients` and `vcov`, for `coeftest`."""

    names: list[str] = field(compare=False)
    values: Floats = field(compare=False)
    covariance: Floats = field(compare=False)

    @property
    def coefficients(self) -> pd.Series:
        return pd.Series(self.values, self.names, copy=True)

    @property
    def vcov(self) -> pd.DataFrame:
        return pd.DataFrame(self.covariance, self.names, self.names, copy=True)


@register(coeftest, GodfreyTest)
def _auxiliary_tests(fit: GodfreyTest) -> CoefficientTests:
    df = fit.parameters.get("df2", math.inf)
    tests = coefficient_tests(fit.values, fit.covariance.diagonal() ** 0.5, df)
    table = pd.DataFrame(tests, fit.names, coefficient_headings(df))
    return CoefficientTests.of(table, df).noting(*fit.notes)


@generic
def bgtest(
    formula: FitOrFormula,
    order: int = 1,
    order_by: Any = None,
    type: Statistic = "Chisq",
    data: Any = None,
    fill: float | None = 0,
) -> GodfreyTest:
    """The Breusch-Godfrey test for serial correlation up to an `order`: R's `lmtest::bgtest`.

    `formula`, `order_by` and `data` are as in `dwtest`.

    Args:
        order: The longest lag.
        type: "Chisq" or "F".
        fill: What stands for the residuals before the first row. None or NaN leaves out the rows
            that would need it.

    Returns:
        A test with `statistic`, `parameter` and `p_value`. `coeftest` of it shows the auxiliary
        regression.

    >>> from rlinreg import bgtest, data, lm
    >>> round(bgtest(lm("dist ~ speed", data("cars")), order=2).p_value, 4)
    0.2485
    """
    kind = checks.choice("type", type, get_args(Statistic))
    order = checks.count("order", order, 1, _MOST_LAGS)
    if not (fill is None or (isinstance(fill, Real) and not abs(fill) > 1e100)):
        raise checks.refusal("fill", "a number, or None", fill)
    fit, name = tested_fit("bgtest", formula, data)
    _check_same_order(formula, fit, order_by)
    regressors, residuals = _in_order(fit, order_by, "bgtest")
    skipped = order if fill is None or math.isnan(fill) else 0
    if fit.df_residual - skipped <= order:
        raise RlinregError(f"There are too few rows for {order} lags. Lower the order.")
    padded = np.concatenate([np.full(order, 0 if skipped else fill), residuals])
    # Each row has the lags from the first on, and then the residual.
    windows = np.lib.stride_tricks.sliding_window_view(padded, order + 1)[:, ::-1]
    pieces: list[Piece] = [_as_piece(regressors), Stored(windows[:, 1:]), Stored(windows[:, 0])]
    is_plain = fit.design.intercept and regressors.weights is None
    triangle = triangulate(TallMatrix(pieces, range(skipped, len(windows)), None, is_plain))
    solved = least_squares(triangle, np.append(fit.tolerances, [fit.call.tol] * order))

    explained, rows = float(solved.effects @ solved.effects), triangle.observations
    df, root = rows - len(solved.kept), solved.covariance_root
    parameter: Any = order
    notes = ignored_by_r(fit)
    if kind == "F":
        statistic, parameter = ratio(explained / order, solved.rss / df), {"df1": order, "df2": df}
        p_value = f_p_value(statistic, order, df)
        notes += () if fit.solution.is_full_rank else (ALIASED_NOTE,)
    else:
        statistic = rows * ratio(explained, explained + solved.rss)
        p_value = chi_squared_p_value(statistic, order)
    names = [*fit.design.names, *(f"lag(resid)_{lag + 1}" for lag in range(order))]
    method = f"Breusch-Godfrey test for serial correlation of order up to {order}"
    return GodfreyTest(
        *(method, name, "LM test", float(statistic), parameter, float(p_value)),
        notes=notes,
        names=[names[at] for at in solved.kept],
        values=solved.coefficients[solved.kept],
        covariance=root @ root.T * (solved.rss / df),
    )


def _as_piece(matrix: TallMatrix) -> Built:
    """The weighted rows in their order, so that other columns can stand beside them."""

    def read(rows: RowIndex) -> Floats:
        chosen = matrix.take(rows)
        return chosen.weighted(chosen.read())

    return Built(matrix.width, read)
