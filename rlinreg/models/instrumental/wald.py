"""Tests and intervals for the coefficients. As in R, most default to their large-sample forms."""

import math
from inspect import unwrap
from typing import Any

import numpy as np

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.errors import RlinregError
from rlinreg.generics.reports import anova
from rlinreg.inference.comparison import Comparison, check_comparable
from rlinreg.inference.distributions import chi_squared_test, f_test, ratio
from rlinreg.inference.estimates import confint, confint_default, kept_names, sigma
from rlinreg.inference.wald import (
    HypothesisTable,
    linearHypothesis,
    read_covariance,
    sum_of_squares,
)
from rlinreg.models.instrumental.combined import Combined
from rlinreg.models.instrumental.fit import InstrumentalFit


def wald_statistic(fit: Combined, tested: Integers, covariance: Floats | None) -> float:
    """For the hypothesis that some of the kept coefficients are 0.

    It is NaN under a covariance that is singular in them, as one from few clusters is.
    """
    solved = fit.solution
    values = solved.coefficients[solved.kept[tested]]
    if not len(tested):
        return math.nan
    if covariance is None:
        return float(ratio(sum_of_squares(solved.covariance_root[tested], values), sigma(fit) ** 2))
    errors = np.sqrt(covariance.diagonal()[tested])
    if not (errors > 0).all():
        return math.nan
    spreads, axes = np.linalg.eigh(covariance[np.ix_(tested, tested)] / np.outer(errors, errors))
    if spreads[0] < 1e-13 * spreads[-1]:
        return math.nan
    return float(np.sum((values / errors @ axes) ** 2 / spreads))


confint.register(InstrumentalFit)(confint_default)


@linearHypothesis.register(InstrumentalFit)
def _linear_hypothesis(
    fit: InstrumentalFit,
    hypothesis_matrix: Any,
    rhs: Any = None,
    test: str | None = None,
    *arguments: Any,
    **options: Any,
) -> HypothesisTable:
    test = "Chisq" if test is None else test
    return unwrap(linearHypothesis)(fit, hypothesis_matrix, rhs, test, *arguments, **options)


@anova.register(InstrumentalFit)
def _anova(
    fit: InstrumentalFit,
    *others: InstrumentalFit,
    test: str = "F",
    vcov: Any = None,
    vcov_: Any = None,
    **options: Any,
) -> Comparison:
    """A Wald test, in the larger fit, of the coefficients that the smaller lacks."""
    test, fits = checks.choice("test", test, ("F", "Chisq")), [fit, *others]
    if len(fits) != 2:
        raise RlinregError(
            "anova() compares two instrumental-variable fits, one with some of the other's "
            "regressors. To test coefficients of one fit, use linearHypothesis()."
        )
    check_comparable(fits)
    smaller, larger = sorted(fits, key=lambda each: each.rank)
    tested = np.flatnonzero(~kept_names(larger).isin(kept_names(smaller)))
    offsets = [{node.text for node in each.recipe.spec.offsets} for each in fits]
    if not 0 < len(tested) == larger.rank - smaller.rank or offsets[0] != offsets[1]:
        raise RlinregError(
            "The fits are not nested: one must have all of the other's coefficients and more, "
            "with the same offset. For other restrictions, use linearHypothesis()."
        )
    covariance = read_covariance(larger, vcov, vcov_, **options)
    wald, count = wald_statistic(larger, tested, covariance), len(tested)
    dfs, rss = np.array([(each.df_residual, each.solution.rss) for each in fits], dtype=float).T
    changes = {"Df": -np.diff(dfs, prepend=np.nan), "Sum of Sq": -np.diff(rss, prepend=np.nan)}
    if test == "F":
        result = {"F": wald / count, "Pr(>F)": f_test(wald / count, count, larger.df_residual)}
    else:
        result = {"Chisq": wald, "Pr(>Chisq)": chi_squared_test(wald, count)}
    tests = {name: [np.nan, float(value)] for name, value in result.items()}
    if covariance is not None:
        return Comparison.between(fits, "Wald test\n", {"Res.Df": dfs, "Df": changes["Df"]} | tests)
    columns = {"Res.Df": dfs, "RSS": rss} | changes | tests
    return Comparison.between(fits, "Analysis of Variance Table\n", columns)
