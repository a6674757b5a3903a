"""Wald tests of linear restrictions, with the fit's own covariance or another."""

import math
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers, ratio
from rlinreg.display.deparse import wrapped
from rlinreg.display.layout import matrix_text, named_vector_text
from rlinreg.display.numbers import format_numbers
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import ArgumentError, RlinregError, listing
from rlinreg.inference.covariances.given import (
    CarType,
    adjusted_covariance,
    combined,
    either_spelling,
    is_singular,
)
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.inference.estimates import (
    check_singular_ok,
    chosen_covariance,
    is_normal,
    kept,
    require_residual_df,
    usual_df,
)
from rlinreg.inference.estimates import vcov as own_vcov
from rlinreg.inference.restrictions import read_restrictions, spell_restriction
from rlinreg.interface.dispatch import generic, has_method
from rlinreg.interface.hooks import (
    coefficient_names,
    covariance_root,
    estimates,
    joint_df,
    minimised_rss,
    residual_scale,
)
from rlinreg.interface.model import Model
from rlinreg.linalg.dense import column_norms, solve_upper, upper_factor
from rlinreg.linalg.least_squares import echelon
from rlinreg.linalg.tall import sparse_if_large
from rlinreg.porting import check_keywords

WaldTest = Literal["F", "Chisq"]

_DEPENDENCE = 1e-10


class HypothesisTable(AnovaTable):
    """`restrictions` has each restriction's estimate and error, for `tidy`."""

    _metadata = [*AnovaTable._metadata, "restrictions"]  # noqa: RUF012
    restrictions: pd.DataFrame


def sum_of_squares(root: Floats, gaps: Floats) -> float:
    """The rise in RSS when `gaps` are forced to 0. `root` is that of their unscaled covariance."""
    # Reversed, some rows of a triangular root are nearly their own factor.
    standardized = solve_upper(upper_factor(root.T[::-1, ::-1]), gaps[::-1], transposed=True)
    return float(standardized @ standardized)


@generic
def linearHypothesis(
    fit: Model,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: WaldTest | None = None,
    vcov: Any = None,
    *,
    vcov_: Any = None,
    white_adjust: bool | CarType = False,
    singular_ok: bool = True,
    verbose: bool = False,
    **options: Any,
) -> HypothesisTable:
    """A test of linear restrictions on the coefficients: R's `car::linearHypothesis`.

    Args:
        fit: A fit.
        hypothesis_matrix: Equations in text, or a matrix with a row for each. A DataFrame, Series
            or dict is matched to the coefficients by its labels.
        rhs: The right-hand sides, which are 0 by default.
        test: "F", the default where the coefficients have t tests, or "Chisq".
        vcov: A matrix, or a function of the fit. It is also spelled `vcov_`.
        white_adjust: In place of `vcov`: True for "hc3", or another type of `hccm`.
        singular_ok: False refuses a fit with aliased coefficients, even if none is tested.
        verbose: Whether to print the restrictions' matrix, estimates and covariance.

    Returns:
        A DataFrame of the restricted model and the fit, which prints as R's table does.

    >>> from rlinreg import data, linearHypothesis, lm
    >>> fit = lm("mpg ~ wt + hp + disp", data("mtcars"))
    >>> linearHypothesis(fit, "wt = 0")["F"].round(3).dropna().tolist()
    [12.709]
    """
    kind = read_test(test, is_normal(usual_df(fit, "linearHypothesis")))
    given = either_spelling(vcov, vcov_)
    _check_no_options(given, options)
    vcov, _, notes = adjusted_covariance(fit, given, white_adjust)
    check_singular_ok(fit, singular_ok)
    names = coefficient_names(fit).tolist()
    rows = read_restrictions(hypothesis_matrix, rhs, names)
    _check_testable(fit, rows)
    multipliers, count = rows[:, kept(fit)], len(rows)
    gaps = multipliers @ estimates(fit)[kept(fit)] - rows[:, -1]
    df = joint_df(fit, rows[:, :-1])

    # The table's first row is the restricted model, and its second holds the test.
    restricted: dict[str, float] = {"Res.Df": df + count}
    tested: dict[str, float] = {"Res.Df": df}
    wald = wald_statistic(fit, multipliers, gaps, vcov)
    if vcov is None:
        root = multipliers @ covariance_root(fit)
        errors = residual_scale(fit) * column_norms(root.T)
        if has_method(minimised_rss, fit):
            gain = sum_of_squares(root, gaps)
            restricted["RSS"] = minimised_rss(fit) + gain
            tested |= {"RSS": minimised_rss(fit), "Df": count, "Sum of Sq": gain}
    else:
        errors = np.sqrt(combined(multipliers, vcov).diagonal())
    tested["Df"] = count
    tested[kind], tested[f"Pr(>{kind})"] = wald_test(kind, wald, count, df)

    equations = [spell_restriction(row, names) for row in rows]
    if checks.flag("verbose", verbose):
        covariance = own_vcov(fit, complete=False).to_numpy() if vcov is None else vcov
        print(_verbose_text(names, rows, gaps, combined(multipliers, covariance)))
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
    return table.noting(*notes)


def read_test(given: Any, is_large_sample: bool) -> str:
    usual = "Chisq" if is_large_sample else "F"
    return usual if given is None else checks.choice("test", given, get_args(WaldTest))


def wald_test(kind: str, wald: float, count: int, df: float) -> tuple[float, float]:
    """The statistic and the p-value, from the chi-squared of `count` restrictions."""
    if kind == "F":
        return wald / count, f_p_value(wald / count, count, df)
    return wald, chi_squared_p_value(wald, count)


def _check_no_options(vcov: Any, options: dict[str, Any]) -> None:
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
    known = ["rhs", "test", "vcov", "white_adjust", "singular_ok", "verbose"]
    check_keywords("linearHypothesis", options, known)


def _verbose_text(names: list[str], rows: Floats, gaps: Floats, covariance: Floats) -> str:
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
    multipliers, values = np.eye(len(kept(fit)))[tested], estimates(fit)[kept(fit)[tested]]
    statistic = _statistic(fit, multipliers, values, vcov) if len(tested) else None
    return math.nan if statistic is None else statistic


def _statistic(fit: Model, multipliers: Floats, gaps: Floats, vcov: Floats | None) -> float | None:
    """None where the covariance is singular."""
    root, scale = sparse_if_large(multipliers) @ covariance_root(fit), residual_scale(fit)
    if (vcov := chosen_covariance(fit, vcov)) is None:
        return float(ratio(sum_of_squares(root, gaps), scale**2))
    covariance = combined(multipliers, vcov)
    if np.isnan(covariance).any():
        return math.nan
    if is_singular(multipliers, vcov, np.nan_to_num(scale * column_norms(root.T)) ** 2):
        return None
    return float(gaps @ np.linalg.solve(covariance, gaps))


def _check_testable(fit: Model, rows: Floats) -> None:
    require_residual_df(fit)
    aliased = np.isnan(estimates(fit)) & rows[:, :-1].any(axis=0)
    if aliased.any():
        names = listing(coefficient_names(fit)[aliased])
        raise RlinregError(
            f"The hypothesis involves aliased coefficients ({names}), "
            "which have no estimate. Leave them out of it."
        )
    directions = (rows[:, kept(fit)] @ covariance_root(fit)).T
    # `echelon` expects a response in the last column.
    factor = upper_factor(np.column_stack([directions, np.zeros(len(directions))]))
    if len(echelon(factor, _DEPENDENCE).kept) < len(rows):
        raise RlinregError("A restriction is empty, or follows from the others. Leave it out.")
