"""Wald tests of the coefficients, with the fit's own covariance or another."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import matrix_text, named_vector_text
from rlinreg.display.numbers import format_numbers
from rlinreg.display.tables import AnovaTable, CoefficientTests
from rlinreg.errors import ArgumentError, RlinregError, listing, warn
from rlinreg.generics.dispatch import generic
from rlinreg.generics.extractors import df_residual
from rlinreg.generics.model import Model
from rlinreg.generics.primitives import minimised_rss, residual_scale, solution, wald_df
from rlinreg.inference.covariance_root import combined, is_singular
from rlinreg.inference.criteria import logLik
from rlinreg.inference.distributions import chi_squared_test, f_test, ratio
from rlinreg.inference.estimates import (
    chosen_coefficients,
    coefficient_columns,
    coefficient_tests,
    confint,
    interval_table,
    intervals,
    kept_names,
    standard_errors,
)
from rlinreg.inference.estimates import vcov as own_vcov
from rlinreg.inference.influence import influence_function
from rlinreg.inference.restrictions import read_restrictions, spell_restriction
from rlinreg.inference.sandwich import vcovHC
from rlinreg.porting import check_arguments, check_keywords
from rlinreg.solver.least_squares import echelon
from rlinreg.solver.linear_algebra import column_norms, solve_upper, upper_factor

_DEPENDENCE = 1e-10
_CAR_TYPES = ("hc0", "hc1", "hc2", "hc3", "hc4")


class HypothesisTable(AnovaTable):
    """`restrictions` has each restriction's estimate and error, for `tidy`."""

    _metadata = [*AnovaTable._metadata, "restrictions"]  # noqa: RUF012
    restrictions: pd.DataFrame


def sum_of_squares(root: Floats, gaps: Floats) -> float:
    """The rise in RSS when `gaps` are forced to 0. `root` is that of their unscaled covariance."""
    if len(gaps) == 1:
        t = float(gaps[0] / column_norms(root.T)[0])
        return t * t  # A power of a Python float raises an error on overflow.
    standardized = solve_upper(upper_factor(root.T), gaps, transposed=True)
    return float(standardized @ standardized)


def either_spelling(vcov: Any, vcov_: Any) -> Any:
    if vcov is not None and vcov_ is not None:
        raise ArgumentError("vcov and vcov_ are two spellings of one argument. Pass only one.")
    return vcov_ if vcov is None else vcov


def read_covariance(fit: Model, vcov: Any, vcov_: Any = None, /, **options: Any) -> Floats | None:
    """Read a `vcov` argument, in either spelling: a matrix, or a function that takes `options`.

    The result covers the coefficients that are not aliased, in their order. None is the fit's own.
    """
    given = either_spelling(vcov, vcov_)
    if callable(given):
        return _checked(fit, _called(given, fit, options))
    if options:
        raise ArgumentError(
            f"There is no argument {listing(options)}. A further keyword such as type is for a "
            'function in vcov, as in vcov=vcovHC, type="HC1".'
        )
    return None if given is None else _checked(fit, given)


def _called(function: Any, fit: Model, options: dict[str, Any]) -> Any:
    try:
        return function(fit, **options)
    except TypeError:
        check_arguments(getattr(function, "__name__", "vcov"), function, (fit,), options)
        raise


def _checked(fit: Model, given: Any) -> Floats:
    return matched_covariance(given, fit.design.names, solution(fit).kept)


def matched_covariance(given: Any, every: pd.Index, kept: Integers | None = None) -> Floats:
    """The part of a matrix that is for the `kept` ones among `every` name. Labels are matched."""
    kept = np.arange(len(every)) if kept is None else kept
    names = every if len(kept) == len(every) else every[kept]
    if isinstance(given, pd.DataFrame):
        given = _in_order(given, names, every).to_numpy()
    wanted = f"a {len(kept)} x {len(kept)} matrix, or a function such as vcovHC"
    matrix = checks.float_array("vcov", given, wanted)
    if len(kept) < len(every) and matrix.shape == (len(every), len(every)):
        matrix = matrix[np.ix_(kept, kept)]
    if matrix.shape != (len(kept), len(kept)):
        raise RlinregError(f"vcov must be {wanted}, not something of shape {matrix.shape}.")
    negative = matrix.diagonal() < 0
    if np.isinf(matrix).any() or (negative.any() and negative.all()):
        raise RlinregError("vcov has a negative or infinite variance, so it is no covariance.")
    if negative.any():
        # Clustering in two ways often does this to dummies, and the other errors still hold.
        warn(f"vcov has a negative variance for {listing(names[negative], 4)}, taken as missing.")
        return np.where(np.diag(negative), np.nan, matrix)
    return matrix


def _in_order(given: pd.DataFrame, names: pd.Index, every: pd.Index) -> pd.DataFrame:
    rows, columns = given.index, given.columns
    # Names can repeat, so a matrix that is already in order is left alone.
    if isinstance(columns, pd.RangeIndex) or (
        columns.equals(rows) and (rows.equals(names) or rows.equals(every))
    ):
        return given
    if absent := [name for name in names if name not in rows or name not in columns]:
        raise RlinregError(f"vcov has no entry for {listing(absent)}. Is it of another fit?")
    return given.loc[names, names]


@generic
def coeftest(
    fit: Model,
    vcov: Any = None,
    df: float | None = None,
    *,
    vcov_: Any = None,
    **options: Any,
) -> CoefficientTests:
    """The coefficient table under any covariance: R's `lmtest::coeftest`.

    `vcov` (also spelled `vcov_`, for R's `vcov.`) is a matrix, or a function of the fit.
    Any further keyword, such as `type` or `cluster`, is passed on to such a function.
    `df=math.inf` gives z tests.

    >>> from rlinreg import coeftest, data, lm, vcovHC
    >>> coeftest(lm("dist ~ speed", data("cars")), vcov=vcovHC)["Std. Error"].round(4).to_dict()
    {'(Intercept)': 5.9318, 'speed': 0.4275}
    """
    own_df, solved = wald_df(fit), solution(fit)
    df = own_df if df is None else df
    is_normal = isinstance(df, int | float) and df in (0, math.inf)
    df = math.inf if is_normal else checks.positive("df", df)
    vcov = read_covariance(fit, vcov, vcov_, **options)
    # As in lmtest, aliased coefficients have a row only under the fit's own covariance.
    if vcov is None:
        shown, errors = np.arange(fit.design.width), standard_errors(fit)
    else:
        shown, errors = solved.kept, np.sqrt(vcov.diagonal())
    tests = coefficient_tests(solved.coefficients[shown], errors, df)
    names = fit.design.names.view() if vcov is None else kept_names(fit)
    table = pd.DataFrame(tests, names, coefficient_columns(df), copy=False)
    result = CoefficientTests.of(table, df)
    result.fit = fit
    return result


def _tested_fit(tests: CoefficientTests) -> Any:
    if tests.fit is None:
        raise RlinregError("This table does not hold the fit that it tests. Pass that fit instead.")
    return tests.fit


logLik.register(CoefficientTests)(lambda tests: logLik(_tested_fit(tests)))


@confint.register(CoefficientTests)
def _test_intervals(fit: CoefficientTests, parm: Any = None, level: float = 0.95) -> pd.DataFrame:
    level, (values, errors) = checks.proportion("level", level), fit.to_numpy(float)[:, :2].T
    table = interval_table(intervals(values, errors, fit.df, level), fit.index.view(), level)
    if parm is None:
        return table
    names, wanted = fit.index.tolist(), parm if pd.api.types.is_list_like(parm) else [parm]
    positions = (
        names.index(each) if isinstance(each, str) and each in names else each for each in wanted
    )
    subject = "parm must name a coefficient, or its position"
    return table.iloc[[checks.count(subject, each, 0, len(names) - 1) for each in positions]]


@generic
def coefci(
    fit: Model,
    parm: Any = None,
    level: float = 0.95,
    vcov: Any = None,
    df: float | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Wald intervals under any covariance: R's `lmtest::coefci`, and `confint` of a `coeftest`.

    >>> from rlinreg import coefci, data, lm, vcovHC
    >>> coefci(lm("dist ~ speed", data("cars")), "speed", vcov=vcovHC, type="HC1").round(3)
           2.5 %  97.5 %
    speed  3.114   4.751
    """
    tests = coeftest(fit, vcov, df, **options)
    # Aliased coefficients keep their places, so that positions mean what they do in `coef`.
    bounds = np.full((fit.design.width, 2), np.nan)
    level, (values, errors) = checks.proportion("level", level), tests.to_numpy()[:, :2].T
    tested = solution(fit).kept if len(tests) < len(bounds) else ...
    bounds[tested] = intervals(values, errors, tests.df, level)
    table = interval_table(bounds, fit.design.names.view(), level)
    return table if parm is None else table.iloc[chosen_coefficients(fit, parm)]


@generic
def hccm(fit: Model, type: str = "hc3") -> pd.DataFrame:
    """`vcovHC` under car's name, with the types "hc0" to "hc4": R's `car::hccm`.

    >>> from rlinreg import data, hccm, lm
    >>> round(float(hccm(lm("dist ~ speed", data("cars"))).loc["speed", "speed"]), 3)
    0.183
    """
    influence_function(fit)  # These types are defined by the leverages of single rows.
    return vcovHC(fit, type=checks.choice("type", type, _CAR_TYPES).upper())


@generic
def linearHypothesis(
    fit: Model,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str | None = None,
    vcov: Any = None,
    *,
    vcov_: Any = None,
    white_adjust: bool | str = False,
    verbose: bool = False,
    **options: Any,
) -> HypothesisTable:
    """A test of linear restrictions on the coefficients: R's `car::linearHypothesis`.

    The restrictions are equations in text, or the rows of a matrix with `rhs` on the right. A
    DataFrame, Series or dict is matched to the coefficients by its labels.
    `test` is "F" or "Chisq", by default "F" where the coefficients have t tests.
    `vcov` is a matrix or a function of the fit. In its place, `white_adjust` is True for "hc3", or
    another type of `hccm`. `verbose` prints the restrictions' matrix, estimates and covariance.

    >>> from rlinreg import data, linearHypothesis, lm
    >>> fit = lm("mpg ~ wt + hp + disp", data("mtcars"))
    >>> linearHypothesis(fit, "wt = 0")["F"].round(3).dropna().tolist()
    [12.709]
    """
    usual_test, solved = "F" if wald_df(fit) < math.inf else "Chisq", solution(fit)
    test = usual_test if test is None else checks.choice("test", test, ("F", "Chisq"))
    vcov = _hypothesis_covariance(fit, either_spelling(vcov, vcov_), white_adjust, options)
    names, df = fit.design.names.tolist(), df_residual(fit)
    rows = read_restrictions(hypothesis_matrix, rhs, names)
    _check_testable(fit, rows)
    multipliers, count = rows[:, solved.kept], len(rows)
    gaps = multipliers @ solved.coefficients[solved.kept] - rows[:, -1]

    # The table's first row is the restricted model, and its second holds the test.
    restricted: dict[str, float] = {"Res.Df": df + count}
    tested: dict[str, float] = {"Res.Df": df}
    wald = wald_statistic(fit, multipliers, gaps, vcov)
    if vcov is None:
        root = multipliers @ solved.covariance_root
        errors = residual_scale(fit) * column_norms(root.T)
        if minimised_rss.handles(fit):
            gain = sum_of_squares(root, gaps)
            restricted["RSS"] = minimised_rss(fit) + gain
            tested |= {"RSS": minimised_rss(fit), "Df": count, "Sum of Sq": gain}
    else:
        errors = np.sqrt(combined(multipliers, vcov).diagonal())
    tested["Df"] = count
    if test == "F":
        tested |= {"F": wald / count, "Pr(>F)": f_test(wald / count, count, df)}
    else:
        tested |= {"Chisq": wald, "Pr(>Chisq)": chi_squared_test(wald, count)}

    equations = [spell_restriction(row, names) for row in rows]
    if checks.flag("verbose", verbose):
        covariance = own_vcov(fit, complete=False).to_numpy() if vcov is None else vcov
        print(_workings(names, rows, gaps, combined(multipliers, covariance)))
    heading = [
        "\nLinear hypothesis test:",
        *equations,
        "",
        f"Model 1: restricted model\nModel 2: {wrapped(fit.recipe.formula.text)}",
        "" if vcov is None else "\nNote: Coefficient covariance matrix supplied.\n",
    ]
    table = HypothesisTable.of(pd.DataFrame([restricted, tested], [1, 2]), heading)
    left_sides = [" ".join(equation.rpartition(" = ")[0].split()) for equation in equations]
    table.restrictions = pd.DataFrame(
        {"term": left_sides, "null.value": rows[:, -1], "estimate": gaps, "std.error": errors}
    )
    return table


def _hypothesis_covariance(
    fit: Model, vcov: Any, white_adjust: Any, options: dict[str, Any]
) -> Floats | None:
    if "type" in options:
        kind = str(options["type"])[:8]
        raise ArgumentError(
            "linearHypothesis() has no argument type, which R silently ignores. Pass "
            f'white_adjust="{kind.lower()}", or vcov=vcovHC(fit, type="{kind}").'
        )
    if options and callable(vcov):
        raise ArgumentError(
            f"linearHypothesis() has no argument {listing(options)}, which R silently ignores. "
            "Pass the matrix, as in vcov=vcovCL(fit, cluster=...)."
        )
    check_keywords("linearHypothesis", options, ["rhs", "test", "vcov", "white_adjust", "verbose"])
    return adjusted_covariance(fit, vcov, white_adjust)


def adjusted_covariance(fit: Model, vcov: Any, white_adjust: Any) -> Floats | None:
    """Read car's two ways to give a covariance."""
    if not (isinstance(white_adjust, str) or checks.flag("white_adjust", white_adjust)):
        return read_covariance(fit, vcov)
    if vcov is not None:
        raise ArgumentError("vcov and white_adjust each give the covariance. Pass only one.")
    kind = white_adjust if isinstance(white_adjust, str) else "hc3"
    return read_covariance(fit, hccm, type=checks.choice("white_adjust", kind, _CAR_TYPES))


def _workings(names: list[str], rows: Floats, gaps: Floats, covariance: Floats) -> str:
    labels = [spell_restriction(row, names).removesuffix(" = 0") for row in rows]
    sections = [
        "\nHypothesis matrix:\n" + matrix_text(labels, names, rows[:, :-1]),
        "Right-hand-side vector:\n[1] " + " ".join(format_numbers(rows[:, -1])),
        "Estimated linear function (hypothesis.matrix %*% coef - rhs)\n"
        + named_vector_text(labels, gaps),
        "\nEstimated variance/covariance matrix for linear function\n"
        + matrix_text(labels, labels, covariance),
    ]
    return "\n\n".join(sections) + "\n"


def wald_statistic(fit: Model, multipliers: Floats, gaps: Floats, vcov: Floats | None) -> float:
    """Chi-squared, for `gaps` in combinations of the coefficients that are not aliased."""
    statistic = _statistic(fit, multipliers, gaps, vcov)
    if statistic is None:
        raise RlinregError(
            "vcov is singular, or negative, in the directions that the hypothesis tests. G "
            "clusters can test at most G - 1 restrictions. Test fewer, or use another covariance."
        )
    return statistic


def joint_statistic(fit: Model, tested: Integers, vcov: Floats | None) -> float:
    """Chi-squared, for the hypothesis that some of the kept coefficients are 0.

    A summary must still print where that cannot be tested, as with too few clusters, so it is NaN.
    """
    solved = solution(fit)
    multipliers, values = np.eye(len(solved.kept))[tested], solved.coefficients[solved.kept[tested]]
    statistic = _statistic(fit, multipliers, values, vcov) if len(tested) else None
    return math.nan if statistic is None else statistic


def _statistic(fit: Model, multipliers: Floats, gaps: Floats, vcov: Floats | None) -> float | None:
    """None where the covariance is singular."""
    root, scale = multipliers @ solution(fit).covariance_root, residual_scale(fit)
    if vcov is None:
        return float(ratio(sum_of_squares(root, gaps), scale**2))
    covariance = combined(multipliers, vcov)
    if np.isnan(covariance).any():
        return math.nan
    if is_singular(multipliers, vcov, np.nan_to_num(scale * column_norms(root.T)) ** 2):
        return None
    return float(gaps @ np.linalg.solve(covariance, gaps))


def _check_testable(fit: Model, rows: Floats) -> None:
    if not df_residual(fit):
        raise RlinregError(
            "The fit has no residual degrees of freedom, so nothing can be tested. Use fewer terms."
        )
    solved = solution(fit)
    aliased = np.isnan(solved.coefficients) & rows[:, :-1].any(axis=0)
    if aliased.any():
        raise RlinregError(
            f"The hypothesis involves aliased coefficients ({listing(fit.design.names[aliased])}), "
            "which have no estimate. Leave them out of it."
        )
    directions = (rows[:, solved.kept] @ solved.covariance_root).T
    # `echelon` expects a response in the last column.
    factor = upper_factor(np.column_stack([directions, np.zeros(len(directions))]))
    if len(echelon(factor, _DEPENDENCE).kept) < len(rows):
        raise RlinregError("A restriction is empty, or follows from the others. Leave it out.")
