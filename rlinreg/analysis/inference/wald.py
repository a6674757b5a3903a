"""Wald tests of the coefficients, with the fit's own covariance or another."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.analysis import estimates
from rlinreg.analysis.distributions import chi_squared_test, f_test, ratio
from rlinreg.analysis.inference.restrictions import read_restrictions, spell_restriction
from rlinreg.arrays import Floats
from rlinreg.display.deparse import wrapped
from rlinreg.display.tables import AnovaTable, CoefficientTests
from rlinreg.errors import RlinregError, listing
from rlinreg.model.fit import Fit, require_least_squares
from rlinreg.solver.least_squares import LeastSquares, echelon
from rlinreg.solver.linear_algebra import solve_upper, upper_factor


def _covariance(fit: Fit, given: Any) -> Floats:
    """The given covariance of the coefficients that are not aliased, in their order."""
    given = given(fit) if callable(given) else given
    names = estimates.kept_names(fit)
    if isinstance(given, pd.DataFrame) and not isinstance(given.columns, pd.RangeIndex):
        if absent := [n for n in names if n not in given.index or n not in given.columns]:
            raise RlinregError(f"vcov has no entry for {listing(absent)}. Is it of another fit?")
        given = given if given.index.equals(names) else given.loc[names, names]
    wanted = f"a {fit.rank} x {fit.rank} matrix, or a function such as vcovHC"
    try:
        matrix = np.array(given, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise checks.refusal("vcov", wanted, given) from None
    if matrix.shape == (fit.design.width,) * 2:
        matrix = matrix[np.ix_(fit.solution.kept, fit.solution.kept)]
    if matrix.shape != (fit.rank, fit.rank) or (matrix.diagonal() < 0).any():
        raise RlinregError(f"vcov must be {wanted}, with no negative variance.")
    return matrix


def coeftest(
    fit: Fit, vcov: Any = None, df: float | None = None, *, vcov_: Any = None
) -> CoefficientTests:
    """The coefficient table under any covariance: R's `lmtest::coeftest`.

    `vcov` (also spelled `vcov_`, for R's `vcov.`) is a matrix, or a function of the fit.
    `df=math.inf` gives z tests.

    >>> from rlinreg import coeftest, data, lm, vcovHC
    >>> coeftest(lm("dist ~ speed", data("cars")), vcov=vcovHC)["Std. Error"].round(4).to_dict()
    {'(Intercept)': 5.9318, 'speed': 0.4275}
    """
    solution = require_least_squares(fit, "coeftest")
    is_normal = isinstance(df, int | float) and df in (0, math.inf)
    df = math.inf if is_normal else fit.df_residual if df is None else checks.positive("df", df)
    vcov = vcov_ if vcov is None else vcov
    if vcov is None:
        names, values, errors = (
            fit.design.names.view(),
            solution.coefficients,
            estimates.standard_errors(fit),
        )
    else:
        names, values = estimates.kept_names(fit), solution.coefficients[solution.kept]
        errors = np.sqrt(_covariance(fit, vcov).diagonal())
    columns = (
        [*estimates.TEST_COLUMNS[:2], "z value", "Pr(>|z|)"]
        if is_normal
        else estimates.TEST_COLUMNS.view()
    )
    return CoefficientTests.of(
        pd.DataFrame(estimates.coefficient_tests(values, errors, df), names, columns)
    )


def linearHypothesis(
    fit: Fit,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str = "F",
    vcov: Any = None,
    *,
    vcov_: Any = None,
) -> AnovaTable:
    """A test of linear restrictions on the coefficients: R's `car::linearHypothesis`.

    The restrictions are equations in text, or the rows of a matrix with `rhs` on the right.
    `test` is "F" or "Chisq". `vcov` is as in `coeftest`.

    >>> from rlinreg import data, linearHypothesis, lm
    >>> fit = lm("mpg ~ wt + hp + disp", data("mtcars"))
    >>> linearHypothesis(fit, "wt = 0")["F"].round(3).dropna().tolist()
    [12.709]
    """
    solution = require_least_squares(fit, "linearHypothesis")
    test, vcov = checks.choice("test", test, ("F", "Chisq")), vcov_ if vcov is None else vcov
    names = fit.design.names.tolist()
    rows = _restrictions(hypothesis_matrix, rhs, names, solution)
    multipliers, count, df = rows[:, solution.kept], len(rows), fit.df_residual
    gaps = multipliers @ solution.coefficients[solution.kept] - rows[:, -1]

    def second(value: float) -> list[float]:
        return [math.nan, float(value)]

    if vcov is None:
        standardized = solve_upper(
            upper_factor((multipliers @ solution.covariance_root).T), gaps, transposed=True
        )
        gain = float(standardized @ standardized)
        wald = ratio(gain, estimates.sigma(fit) ** 2)
        columns = {"RSS": [fit.rss + gain, fit.rss], "Df": second(count), "Sum of Sq": second(gain)}
    else:
        wald = _quadratic_form(multipliers @ _covariance(fit, vcov) @ multipliers.T, gaps)
        columns = {"Df": second(count)}
    if test == "F":
        columns |= {"F": second(wald / count), "Pr(>F)": second(f_test(wald / count, count, df))}
    else:
        columns |= {"Chisq": second(wald), "Pr(>Chisq)": second(chi_squared_test(wald, count))}
    heading = [
        "\nLinear hypothesis test:",
        *(spell_restriction(row, names) for row in rows),
        "",
        f"Model 1: restricted model\nModel 2: {wrapped(fit.problem.formula.text)}",
        "" if vcov is None else "\nNote: Coefficient covariance matrix supplied.\n",
    ]
    return AnovaTable.of(pd.DataFrame({"Res.Df": [df + count, df]} | columns, [1, 2]), heading)


def _quadratic_form(covariance: Floats, gaps: Floats) -> float:
    try:
        return float(gaps @ np.linalg.solve(covariance, gaps))
    except np.linalg.LinAlgError:
        raise RlinregError(
            "vcov is singular in the directions that the hypothesis tests."
        ) from None


def _restrictions(given: Any, rhs: Any, names: list[str], solution: LeastSquares) -> Floats:
    texts = (
        [given]
        if isinstance(given, str)
        else list(given)
        if pd.api.types.is_list_like(given)
        else []
    )
    if (
        texts
        and all(isinstance(text, str) for text in texts)
        and not isinstance(given, pd.DataFrame)
    ):
        rows = read_restrictions(texts, names)
    else:
        wanted = f"equations in text, or a matrix with {len(names)} columns"
        matrix = np.atleast_2d(checks.finite_array("The hypothesis", given, wanted, 2))
        if matrix.shape[1] != len(names):
            raise RlinregError(f"The hypothesis must be {wanted}, not {matrix.shape[1]}.")
        rows = np.column_stack([matrix, np.zeros(len(matrix))])
    if rhs is not None:
        values = checks.finite_array("rhs", rhs, "numbers")
        if len(values) != len(rows):
            raise RlinregError(f"rhs has {len(values)} values for {len(rows)} restrictions.")
        rows[:, -1] += values
    if not np.isfinite(rows).all():
        raise RlinregError("The hypothesis holds a number that is not finite.")
    involved = np.isnan(solution.coefficients) & rows[:, :-1].any(axis=0)
    if involved.any():
        aliased = [name for name, is_involved in zip(names, involved, strict=True) if is_involved]
        raise RlinregError(f"The hypothesis involves the aliased coefficients {listing(aliased)}.")
    directions = (rows[:, solution.kept] @ solution.covariance_root).T
    padded = np.column_stack([directions, np.zeros(len(directions))])
    if len(echelon(upper_factor(padded), 1e-10).kept) < len(rows):
        raise RlinregError("A restriction is empty, or follows from the others. Leave it out.")
    return rows
