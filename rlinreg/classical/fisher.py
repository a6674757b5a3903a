"""Fisher's exact test of independence in a table of counts."""

import math
from typing import Any

import numpy as np
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.classical.contingency import read_counts, simulated_p_value
from rlinreg.classical.network import TIE, exact_p_value
from rlinreg.classical.sides import Alternative, Sides
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import DataError, LimitError, RlinregError
from rlinreg.porting import public

_METHOD = "Fisher's Exact Test for Count Data"
_MOST_TABLES = 10_000_000
_SEARCH_NOTE = "R stops its search for these odds ratios early, so its last digits differ."


@public
def fisher_test(
    x: Any,
    y: Any = None,
    *,
    or_: float = 1,
    alternative: Alternative = "two.sided",
    conf_int: bool = True,
    conf_level: float = 0.95,
    simulate_p_value: bool = False,
    B: int = 2000,
    seed: int = 0,
    workspace: float | None = None,
) -> HypothesisTest:
    """Fisher's exact test of independence, in a table of any shape: R's `fisher.test`.

    Args:
        x: A matrix of counts or, with `y`, a factor.
        y: A second factor. Two Series are paired by their labels.
        or_: In a 2 x 2 table, the odds ratio under the null hypothesis.
        alternative: "two.sided" or, in a 2 x 2 table, "less" or "greater".
        conf_int: Give the interval of a 2 x 2 table's odds ratio, at `conf_level`.
        simulate_p_value: In a larger table, find the p-value from `B` random tables, drawn with
            `seed`.
        workspace: R's limit of memory. It changes nothing.

    Returns:
        The test, with `p_value` and, for a 2 x 2 table, `conf_int` and the conditional maximum
        likelihood `estimate` of the odds ratio.

    >>> from rlinreg import fisher_test
    >>> round(fisher_test([[3, 1], [1, 3]], alternative="greater").p_value, 4)
    0.2429
    """
    sides, null = Sides.read(alternative, conf_level), checks.positive("or_", or_)
    simulates = checks.flag("simulate_p_value", simulate_p_value)
    counts, conf_int = read_counts(x, y), checks.flag("conf_int", conf_int)
    table = counts.whole()
    if table.ndim < 2 or min(table.shape) < 2:
        raise DataError("x must have two or more rows and columns, or be a factor, with y.")
    if table.shape == (2, 2):
        return _two_by_two(table, counts.name, sides, null, conf_int)
    if sides.tails == 1 or null != 1:
        raise RlinregError("alternative and or_ are about an odds ratio, so need a 2 x 2 table.")
    table, words = table[table.any(axis=1)][:, table.any(axis=0)], ""
    if min(table.shape) < 2:
        p_value = 1.0
    elif simulates:
        p_value, words = simulated_p_value(table, lambda n: special.gammaln(n + 1).sum(1), B, seed)
    else:
        p_value = exact_p_value(table.astype(np.int64))
    return HypothesisTest(_METHOD + words, counts.name, "", math.nan, None, p_value, sides.name)


def _two_by_two(
    table: Floats, name: str, sides: Sides, null: float, conf_int: bool
) -> HypothesisTest:
    from scipy.optimize import brentq

    (a, b), (c, d) = table.tolist()
    if min(a, d) + min(b, c) > _MOST_TABLES:
        raise LimitError(f"The smallest margin is past {_MOST_TABLES:,}. Use chisq_test().")
    # Each table with these margins has the first cell a + shift. The observed one is `at`.
    shifts, at = np.arange(-min(a, d), min(b, c) + 1), int(min(a, d))
    steps = (b - shifts[:-1]) * (c - shifts[:-1]) / ((a + shifts[1:]) * (d + shifts[1:]))
    logs = np.append(0, np.log(steps).cumsum())
    chances = special.softmax(logs + math.log(null) * shifts)
    p_value = sides.p_value(chances[: at + 1].sum(), chances[at:].sum())
    if sides.tails == 2:
        p_value = min(1.0, float(chances[chances <= chances[at] * (1 + TIE)].sum()))

    guess = math.log((a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5)))
    error = math.sqrt((1 / (table + 0.5)).sum())
    # At any odds ratio that is tried, tables many standard deviations away have no weight.
    near = np.abs(shifts) < 100 + 40 / error
    shifts, logs = shifts[near], logs[near]

    def odds_ratio(excess: Any) -> float:
        """That at which the mean of `excess`, which rises with the first cell, is 0."""

        def mean(log_odds: float) -> float:
            tilted = logs + log_odds * shifts
            weights = np.exp(tilted - tilted.max())
            return float(weights @ excess / weights.sum())

        return math.exp(brentq(mean, guess - 100 * error, guess + 100 * error))

    is_least, is_most = not min(a, d), not min(b, c)
    estimate = 0.0 if is_least else math.inf if is_most else odds_ratio(shifts)
    interval = None
    if conf_int:
        low = 0 if is_least else odds_ratio((shifts >= 0) - sides.tail)
        high = math.inf if is_most else odds_ratio(sides.tail - (shifts <= 0))
        interval = sides.interval(low, high, 0)
    was_searched = any(0 < each < math.inf for each in (estimate, *(interval or ())))
    return HypothesisTest(
        *(_METHOD, name, "", math.nan, None, p_value, sides.name),
        notes=(_SEARCH_NOTE,) if was_searched else (),
        estimates={"odds ratio": estimate},
        null_values={"odds ratio": null},
        interval=interval,
        conf_level=sides.level,
    )
