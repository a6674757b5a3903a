"""Tests of counts and proportions: Pearson's chi-squared, and the exact binomial test."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats, ratio
from rlinreg.classical.contingency import Observed, are_counts, read_counts, simulated_p_value
from rlinreg.classical.samples import name_of
from rlinreg.classical.sides import Alternative, Sides, read_number
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import DataError, RlinregError, listing, warn
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.porting import public

_LEAST_EXPECTED = 5


@dataclass(frozen=True, repr=False, kw_only=True)
class ChiSquaredTest(HypothesisTest):
    """It also has the counts, and their Pearson (`residuals`) and standardized residuals."""

    observed: pd.Series | pd.DataFrame = field(compare=False)
    expected: pd.Series | pd.DataFrame = field(compare=False)
    residuals: pd.Series | pd.DataFrame = field(compare=False)
    stdres: pd.Series | pd.DataFrame = field(compare=False)


def _pearson(observed: Floats, expected: Floats, correction: float) -> float:
    return float(ratio(np.square(np.abs(observed - expected) - correction), expected).sum())


def _warn_if_small(expected: Floats, instead: str) -> None:
    if expected.min() < _LEAST_EXPECTED:
        cause = f"an expected count is below {_LEAST_EXPECTED}"
        warn(f"Chi-squared approximation may be incorrect, since {cause}. Consider {instead}.")


@public
def chisq_test(
    x: Any,
    y: Any = None,
    correct: bool = True,
    p: Any = None,
    rescale_p: bool = False,
    simulate_p_value: bool = False,
    B: int = 2000,
    *,
    seed: int = 0,
) -> ChiSquaredTest:
    """Pearson's test of independence in a table, or of given probabilities: R's `chisq.test`.

    Args:
        x: A matrix or a vector of counts or, with `y`, a factor.
        y: A second factor. Two Series are paired by their labels.
        correct: Use Yates' continuity correction in a 2 x 2 table.
        p: The probabilities for a vector of counts, equal by default. A dict or a Series is
            matched to a Series by its labels.
        rescale_p: Scale `p` to sum to 1.
        simulate_p_value: Find the p-value from `B` random tables, drawn with `seed`.

    Returns:
        The test, with `statistic`, `parameter`, `p_value`, `observed`, `expected`, `residuals` and
        `stdres`.

    >>> from rlinreg import chisq_test
    >>> round(chisq_test([18, 55, 27], p=[0.25, 0.5, 0.25]).p_value, 4)
    0.2698
    """
    counts, correct = read_counts(x, y), checks.flag("correct", correct)
    if counts.values.ndim == 2 and 1 in counts.values.shape:
        longest = sorted(counts.axes, key=len)[-1:]
        counts = counts._replace(values=counts.values.ravel(), axes=longest)
    observed, total = counts.values, counts.values.sum()
    if observed.size < 2 or not total:
        raise DataError("x must hold two or more counts, and not only zeros.")
    if observed.ndim == 1:
        p = _read_probabilities(counts, p, checks.flag("rescale_p", rescale_p))
        method, expected, unexplained = "Chi-squared test for given probabilities", total * p, 1 - p
    elif p is not None:
        raise RlinregError("p goes with a vector of counts. A table is tested for independence.")
    else:
        rows, columns = _margin(counts, 0), _margin(counts, 1)
        method, expected = "Pearson's Chi-squared test", np.outer(rows, columns) / total
        unexplained = np.outer(1 - rows / total, 1 - columns / total)
    if checks.flag("simulate_p_value", simulate_p_value):
        statistic, df, weights = _pearson(observed, expected, 0), math.nan, 1 / expected.ravel()
        p_value, words = simulated_p_value(counts.whole(), lambda n: n**2.0 @ weights, B, seed, p)
    else:
        yates = correct and observed.shape == (2, 2)
        correction = min(0.5, np.abs(observed - expected).min()) if yates else 0
        words = " with Yates' continuity correction" if correction else ""
        statistic = _pearson(observed, expected, correction)
        df = float(math.prod(size - 1 for size in observed.shape))
        p_value = float(chi_squared_p_value(statistic, df))
        _warn_if_small(expected, "simulate_p_value=True")
    residuals = (observed - expected) / np.sqrt(expected)
    return ChiSquaredTest(
        *(method + words, counts.name, "X-squared", statistic, df, p_value),
        observed=counts.labelled(observed.copy()),
        expected=counts.labelled(expected),
        residuals=counts.labelled(residuals),
        stdres=counts.labelled(ratio(residuals, np.sqrt(unexplained))),
    )


def _margin(counts: Observed, axis: int) -> Floats:
    totals = counts.values.sum(axis=1 - axis)
    if not totals.all():
        labels = counts.axes[axis] if counts.axes else pd.RangeIndex(len(totals))
        raise DataError(
            f"The {('row', 'column')[axis]} {listing(labels[totals == 0])} has no counts, so none "
            "are expected in it. Leave it out, or pass the two factors as x and y."
        )
    return totals


def _read_probabilities(counts: Observed, given: Any, rescale: bool) -> Floats:
    p = np.ones(len(counts.values)) if given is None else counts.matched("p", given)
    if not (p.all() and are_counts(p)):
        raise DataError("Each probability in p must be above 0. Leave out impossible categories.")
    if given is not None and not rescale and abs(p.sum() - 1) > 1.5e-8:
        raise DataError(f"p sums to {p.sum():.9g}, not 1. To scale it, pass rescale_p=True.")
    return p / p.sum()


@public
def prop_test(
    x: Any,
    n: Any = None,
    p: Any = None,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
    correct: bool = True,
) -> HypothesisTest:
    """Whether proportions are equal, or have given values: R's `prop.test`.

    Args:
        x: The successes of each group or, without `n`, a table of successes and failures in two
            columns.
        n: The trials of each group.
        p: Their probabilities under the null hypothesis. One group's is 0.5 by default.
        alternative: "two.sided", or "less" or "greater" for one proportion or the first of two.
        conf_level: The level of the interval: Wilson's for one proportion, Wald's for a difference.
        correct: Use Yates' continuity correction, for one group or two.

    Returns:
        The test, with `statistic`, `parameter`, `p_value`, `estimate` and `conf_int`.

    >>> from rlinreg import prop_test
    >>> round(prop_test([15, 25], [50, 50]).p_value, 5)
    0.06619
    """
    sides, counts = Sides.read(alternative, conf_level), read_counts(x)
    if n is None:
        if counts.values.shape[-1] != 2 or (counts.values.ndim == 1 and not counts.axes):
            raise DataError("Give the trials as n, or two columns: successes and failures.")
        table, name = counts.values.reshape(-1, 2), counts.name
        counts = Observed(table[:, 0], counts.axes[:-1], name)
        trials = table.sum(axis=1)
    elif counts.values.ndim > 1:
        raise DataError("n goes with a vector x. A table of successes and failures needs none.")
    else:
        if not counts.axes and isinstance(n, pd.Series):  # Then p is matched to the labels of n.
            counts = counts._replace(axes=[n.index])
        trials, name = counts.matched("n", n), f"{counts.name} out of {name_of(n, 'n')}"
    successes, k = counts.values, len(trials)
    if not (trials.all() and are_counts(trials)) or (successes > trials).any():
        raise DataError("Each group needs 1 to 1e15 trials, and no more successes than trials.")
    shares, p = successes / trials, 0.5 if p is None and k == 1 else p
    chances = np.full(k, successes.sum() / trials.sum()) if p is None else counts.matched("p", p)
    if not 0 < chances.min() <= chances.max() < 1:
        raise DataError(
            "The trials are all successes or all failures, so there is nothing to compare."
            if p is None
            else "Each probability in p must be between 0 and 1."
        )
    correction, interval = checks.flag("correct", correct) * (k <= 2) / 2, None
    gap, z = shares[0] - (chances[0] if k == 1 else shares[1]), -special.ndtri(sides.tail)
    if k == 1:
        correction = min(correction, abs(successes[0] - trials[0] * chances[0]))
        low = _wilson(successes[0] - correction, trials[0], -z) if successes[0] > correction else 0
        high = _wilson(successes[0] + correction, trials[0], z) if shares[0] < 1 else 1
        interval = sides.interval(low, high, 0, 1)
    elif k == 2 and p is None:
        correction = min(correction, abs(gap) / (1 / trials).sum())
        error = math.sqrt(shares * (1 - shares) @ (1 / trials))
        margin = z * error + correction * (1 / trials).sum()
        interval = sides.interval(gap - margin, gap + margin, -1, 1)
    elif sides.tails == 1:
        raise RlinregError("Only one proportion, or the difference of two, has a one-sided test.")
    expected = trials * np.array([chances, 1 - chances])
    _warn_if_small(expected, "binom_test()" if k == 1 else "fisher_test()")
    statistic = _pearson(np.array([successes, trials - successes]), expected, correction)
    df, root = float(k - (p is None)), math.copysign(math.sqrt(statistic), gap)
    p_value = sides.normal_p_value(root) if interval else float(chi_squared_p_value(statistic, df))
    labels = ["p"] if k == 1 else [f"prop {group + 1}" for group in range(k)]
    kind = "test for equality of proportions" if p is None else "test for given proportions"
    method = f"{k}-sample {'proportions test' if k == 1 else kind}"
    method += f" {'with' if correction else 'without'} continuity correction"
    if p is not None:
        name += f", null {'probability' if k == 1 else 'probabilities'} {name_of(p, 'p')}"
    return HypothesisTest(
        *(method, name, "X-squared", statistic, df, p_value, sides.name),
        estimates=dict(zip(labels, shares.tolist(), strict=True)),
        null_values={} if p is None else dict(zip(labels, chances.tolist(), strict=True)),
        interval=interval,
        conf_level=sides.level,
    )


def _wilson(successes: float, trials: float, z: float) -> float:
    spread = math.sqrt(max(successes * (1 - successes / trials), 0) + z * z / 4)
    return (successes + z * z / 2 + z * spread) / (trials + z * z)


@public
def binom_test(
    x: Any,
    n: int | None = None,
    p: float = 0.5,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
) -> HypothesisTest:
    """The exact test of a probability of success: R's `binom.test`.

    Args:
        x: The number of successes or, without `n`, those of successes and failures.
        n: The number of trials.
        p: The probability under the null hypothesis.
        alternative: "two.sided", "less" or "greater".
        conf_level: The level of the Clopper-Pearson interval.

    Returns:
        The test, with `statistic`, `parameter`, `p_value`, `estimate` and `conf_int`.

    >>> from rlinreg import binom_test
    >>> round(binom_test(7, 20, p=0.25).p_value, 4)
    0.3055
    """
    from scipy.stats import binomtest

    sides, counts, p = Sides.read(alternative, conf_level), read_counts(x), read_number("p", p)
    whole = counts.whole()
    if whole.shape not in ((1,), (2,)) or (len(whole) == 1 and n is None):
        raise DataError("Give the successes as x and the trials as n, or x=[successes, failures].")
    if not 0 <= p <= 1:
        raise checks.refusal("p", "a probability, from 0 to 1", p)
    name = counts.name if n is None else f"{counts.name} and {name_of(n, 'n')}"
    k = int(whole[0])
    n = checks.count("n", whole.sum() if n is None else n, max(k, 1), 2**53)
    if len(whole) == 2 and n != whole.sum():
        raise DataError(f"The successes and failures in x sum to {whole.sum():g}. Leave out n.")
    side: Any = sides.name.replace(".", "-")
    low = special.betaincinv(k, n - k + 1, sides.tail) if k else 0
    high = special.betainccinv(k + 1, n - k, sides.tail) if k < n else 1
    return HypothesisTest(
        *("Exact binomial test", name, "number of successes", float(k)),
        *({"number of trials": float(n)}, float(binomtest(k, n, p, side).pvalue), sides.name),
        estimates={"probability of success": k / n},
        null_values={"probability of success": p},
        interval=sides.interval(low, high, 0, 1),
        conf_level=sides.level,
    )
