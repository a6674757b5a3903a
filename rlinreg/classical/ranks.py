"""Tests of location by ranks: Wilcoxon's, and Kruskal and Wallis's."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.classical.samples import Source, check_sizes, read_groups, read_samples
from rlinreg.classical.sides import Alternative, Sides, read_number
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import DataError, LimitError, warn
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.porting import public

_EXACT_BELOW = 50
_MOST_EXACT_VALUES = 1000
_MOST_EXACT_PAIRS = 40_000
_SEARCH_NOTE = (
    "R searches for the estimate and the limits, and stops within about 0.0001. These are exact, "
    "and the estimate is the Hodges-Lehmann median."
)


def ranked(values: Floats) -> tuple[Floats, Floats]:
    """The ranks, with ties given their mean, and the size of each run of equal values."""
    _, runs, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - (sizes - 1) / 2)[runs], sizes.astype(float)


class _RankSum(NamedTuple):
    """Wilcoxon's statistic, which runs from 0 to `most`, with its variance under the null."""

    statistic: float
    most: int
    variance: float
    has_ties: bool

    @classmethod
    def of(cls, x: Floats, y: Floats | None, digits: int | None = None) -> "_RankSum":
        values = np.abs(x) if y is None else np.concatenate([x, y])
        if digits is not None:
            values = np.array([float(f"{value:.{digits}g}") for value in values.tolist()])
        (ranks, ties), m, n = ranked(values), len(x), len(values)
        if y is None:
            statistic, most = float(ranks[x > 0].sum()), n * (n + 1) // 2
            return cls(statistic, most, float(ranks @ ranks) / 4, len(ties) < n)
        statistic = float(ranks[:m].sum() - m * (m + 1) / 2)
        return cls(statistic, m * len(y), _rank_sum_variance(m, len(y), ties), len(ties) < n)

    def p_value(self, sides: Sides, correction: float) -> float:
        gap, sd = self.statistic - self.most / 2, math.sqrt(self.variance)
        return sides.p_value(*special.ndtr([(correction + gap) / sd, (correction - gap) / sd]))


def _rank_sum_variance(m: int, n: int, ties: Floats) -> float:
    untied = m + n + 1 - float(ties @ (ties * ties - 1)) / ((m + n) * (m + n - 1))
    return m * n * untied / 12 if len(ties) > 1 else 0.0


@public
def wilcox_test(
    x: Any = None,
    y: Any = None,
    alternative: Alternative = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
    *,
    digits_rank: int | None = None,
    formula: str | None = None,
    data: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Wilcoxon's signed rank test, or his rank sum (Mann-Whitney) test: R's `wilcox.test`.

    `x`, `y`, `alternative`, `mu`, `paired`, `conf_level`, `formula`, `data`, `subset` and `env` are
    as in `t_test`.

    Args:
        exact: Use the exact distribution, as by default for samples of fewer than 50. With ties or
            zeros the normal approximation is used instead, with a warning.
        correct: Correct the normal approximation for continuity.
        conf_int: Also give the Hodges-Lehmann estimate and its interval.
        digits_rank: Round to this many significant digits before ranking.

    Returns:
        The test, with `statistic` and `p_value`, and `estimate` and `conf_int` if asked for.

    >>> from rlinreg import wilcox_test
    >>> round(wilcox_test([1.1, 2.3, 0.4, 3.8], [2.9, 4.4, 5.1, 3.1, 6]).p_value, 5)
    0.06349
    """
    sides, mu = Sides.read(alternative, conf_level), read_number("mu", mu)
    correction, conf_int = checks.flag("correct", correct) / 2, checks.flag("conf_int", conf_int)
    digits = checks.optional(checks.count, lowest=1, highest=22)("digits_rank", digits_rank)
    source, paired = Source.find(x, y, formula, data, subset, env), checks.flag("paired", paired)
    given, other, name, paired, _, notes = read_samples(x, y, source, paired, infinite=not conf_int)
    check_sizes(1, given, other)
    one = given[given != mu] if other is None else given
    found = _RankSum.of(one - mu, other, digits)
    if not found.variance:
        alike = "mu" if other is None else "one another"
        raise DataError(f"The values all equal {alike}, so they have no ranks.")
    sizes = (len(one),) if other is None else (len(one), len(other))
    exact = max(sizes) < _EXACT_BELOW if exact is None else checks.flag("exact", exact)
    if exact and (found.has_ties or len(one) < len(given)):
        cause, exact = "ties" if found.has_ties else "zeroes", False
        warn(f"Cannot compute exact p-value with {cause}. exact=False asks for the approximation.")
    cdf = _exact_cdf(*sizes) if exact else None
    if cdf is None:
        p_value = found.p_value(sides, correction)
        ending = "test with continuity correction" if correction else "test"
    else:
        at = int(found.statistic)
        p_value, ending = sides.p_value(cdf[at], cdf[found.most - at]), "exact test"
    kind, letter = ("signed rank", "V") if other is None else ("rank sum", "W")
    test = HypothesisTest(
        *(f"Wilcoxon {kind} {ending}", name, letter, found.statistic, None, p_value, sides.name),
        notes=notes,
        null_values={"location" if other is None and not paired else "location shift": mu},
    )
    return _with_interval(test, one, other, sides, cdf, correction) if conf_int else test


@lru_cache(maxsize=16)
def _exact_cdf(m: int, n: int | None = None) -> Floats:
    """Of the signed rank statistic of m values, or the rank sum statistic of m and n."""
    if m > _MOST_EXACT_VALUES if n is None else m * n > _MOST_EXACT_PAIRS:
        raise LimitError(
            f"The exact test takes {_MOST_EXACT_VALUES:,} values, or two samples whose sizes "
            f"multiply to {_MOST_EXACT_PAIRS:,}. For the normal approximation, pass exact=False."
        )
    if n is None:
        ways = np.zeros(m * (m + 1) // 2 + 1)
        ways[0] = 0.5**m
        for rank in range(1, m + 1):
            top = rank * (rank + 1) // 2 + 1
            ways[rank:top] += ways[: top - rank]
        return ways.cumsum()
    # The counts are the coefficients of the product of (1 - q^(n + i)) / (1 - q^i). Its terms
    # cancel, so the arithmetic is in whole numbers. Symmetry gives the upper half.
    (m, n), half = sorted((m, n)), m * n // 2 + 1
    total = math.comb(m + n, m)
    counts = np.zeros(half + m, dtype=np.int64 if total < 2**62 else object)
    counts[0] = 1
    for i in range(1, m + 1):
        used = counts[: -(-min(half, i * n + 1) // i) * i]
        used[n + i :] = used[n + i :] - used[: -n - i]
        used[:] = used.reshape(-1, i).cumsum(axis=0).ravel()
    lower = counts[:half].astype(float)
    return np.concatenate([lower, lower[: m * n + 1 - half][::-1]]).cumsum() / total


def _with_interval(
    test: HypothesisTest,
    x: Floats,
    y: Floats | None,
    sides: Sides,
    cdf: Floats | None,
    correction: float,
) -> HypothesisTest:
    """The limits are order statistics of the differences, or of one sample's pairwise means."""
    x, asked = np.sort(x), sides.level
    if y is None:
        sums, count = (x / 2, x / 2, np.arange(len(x))), len(x) * (len(x) + 1) // 2
    else:
        sums, count = (x, np.sort(-y), np.zeros(len(x), dtype=np.intp)), len(x) * len(y)
    if cdf is not None:
        depth = max(1, int(np.searchsorted(cdf, sides.tail * (1 - 1e-12))))
        missed = sides.tails * float(cdf[depth - 1])
        if missed > 1.5 * (1 - asked):
            sides = sides._replace(level=1 - (float(f"{missed:.2g}") if y is None else missed))
    else:
        # Between two order statistics, the only ties are those within a sample.
        if y is None:
            variance = _RankSum.of(ranked(x)[0], None).variance
            sides = _attainable(x, sides, correction)
        else:
            variance = _rank_sum_variance(len(x), len(y), np.append(ranked(x)[1], ranked(y)[1]))
        margin = correction - special.ndtri(sides.tail) * math.sqrt(variance)
        depth = min(max(1, math.ceil(count / 2 - margin)), count)
    if sides.level != asked:
        warn(f"There are too few values for conf_level={asked:g}. The level is {sides.level:.3g}.")
    places = depth, count + 1 - depth, (count + 1) // 2, count // 2 + 1
    low, high, *middle = (_order_statistic(*sums, place) for place in places)
    return replace(
        test,
        estimates={"(pseudo)median" if y is None else "difference in location": sum(middle) / 2},
        interval=sides.interval(low, high),
        conf_level=sides.level,
        notes=(*test.notes, _SEARCH_NOTE) if cdf is None else test.notes,
    )


def _attainable(x: Floats, sides: Sides, correction: float) -> Sides:
    """As in R, the error rate doubles until the test can reject at the ends of the sample."""
    ends = {"greater": x[:1], "less": x[-1:]}.get(sides.name, x[[0, -1]])
    if x[0] < x[-1]:
        least = max(_RankSum.of(x[x != end] - end, None).p_value(sides, correction) for end in ends)
        # For "less", R asks that the test reject at half the error rate.
        least *= 2 if sides.name == "less" else 1
        while sides.level > 0 and 1 - sides.level < least:
            sides = sides._replace(level=2 * sides.level - 1)
    if x[0] == x[-1] or sides.level <= 0:
        raise DataError("Too few values differ for an interval. Leave out conf_int.")
    return sides


def _order_statistic(a: Floats, b: Floats, first: Integers, place: int) -> float:
    """Of the sums a[i] + b[j] with j >= first[i], found by bisection without forming them all."""
    low, high = a[0] + b[0], a[-1] + b[-1]
    while True:
        middle = (low + high) / 2
        ends = np.maximum(np.searchsorted(b, middle - a, side="right"), first)
        # Each bound moves to a sum, so the search ends when the two meet.
        if (ends - first).sum() >= place:
            rows = ends > first
            bounds = low, min(high, (a[rows] + b[ends[rows] - 1]).max())
        else:
            rows = ends < len(b)
            bounds = max(low, (a[rows] + b[ends[rows]]).min(initial=high)), high
        if bounds[0] >= bounds[1] or bounds == (low, high):
            return float(bounds[1])
        low, high = bounds


@public
def kruskal_test(
    x: Any = None,
    g: Any = None,
    *,
    formula: str | None = None,
    data: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """The Kruskal-Wallis test that groups have one location: R's `kruskal.test`.

    Args:
        x: The responses, the formula, or a list, dict or table of samples.
        g: The group of each response or, after a formula, the data. Two Series are matched by
            their labels.
        formula: "y ~ g". `data`, `subset` and `env` are as in `lm`.

    Returns:
        The test, with `statistic`, `parameter` and `p_value`.

    >>> from rlinreg import data, kruskal_test
    >>> round(kruskal_test("weight ~ group", data("PlantGrowth")).p_value, 5)
    0.01842
    """
    groups = read_groups(x, g, Source.find(x, g, formula, data, subset, env), infinite=True)
    ranks, ties = ranked(groups.values)
    if len(ties) == 1:
        raise DataError("The values all equal one another, so they have no ranks.")
    ranks -= (len(ranks) + 1) / 2
    between = np.square(np.bincount(groups.codes, ranks)) @ (1 / groups.sizes)
    statistic, df = float((len(ranks) - 1) * between / (ranks @ ranks)), len(groups.labels) - 1.0
    method, p_value = "Kruskal-Wallis rank sum test", float(chi_squared_p_value(statistic, df))
    return HypothesisTest(method, groups.name, "Kruskal-Wallis chi-squared", statistic, df, p_value)
