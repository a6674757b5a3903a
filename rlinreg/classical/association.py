"""Tests of correlation: between two variables, and within a series."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any, Literal, get_args

import numpy as np
from scipy import special

from rlinreg import checks
from rlinreg.arrays import EPSILON, Floats
from rlinreg.classical.autocorrelation import acf
from rlinreg.classical.ranks import ranked
from rlinreg.classical.samples import Source, check_sizes, name_of, read_numbers, read_pairs
from rlinreg.classical.sides import Alternative, Sides
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import DataError, FormulaError, LimitError, warn
from rlinreg.inference.distributions import chi_squared_p_value
from rlinreg.porting import public

Method = Literal["pearson", "kendall", "spearman"]
Portmanteau = Literal["Box-Pierce", "Ljung-Box"]

_KENDALL_EXACT_BELOW = 50
_MOST_EXACT_KENDALL = 500
# R counts the permutations of this many ranks, and uses a series for up to the second number.
_MOST_COUNTED, _MOST_FOR_SERIES = 9, 1290
_TIES = "Cannot compute exact p-value with ties. exact=False asks for the approximation."


@public
def cor_test(
    x: Any = None,
    y: Any = None,
    alternative: Alternative = "two.sided",
    method: Method = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    *,
    formula: str | None = None,
    data: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Whether two variables are correlated: R's `cor.test`.

    Args:
        x: A variable, or the formula. Pairs with a missing value are left out.
        y: The other or, after a formula, the data. Two Series are paired by their labels.
        alternative: "two.sided", "less" for a negative correlation, or "greater".
        method: "pearson", "kendall" or "spearman".
        exact: For ranks without ties, use the exact distribution: by default Kendall's below 50
            pairs, and Spearman's, which is a series from 10 to 1,290 pairs.
        conf_level: The level of the interval, which only "pearson" has.
        continuity: Correct a rank test's approximation for continuity.
        formula: "~ x + y". `data`, `subset` and `env` are as in `lm`.

    Returns:
        The test, with `statistic`, `parameter`, `p_value`, `estimate` and `conf_int`.

    >>> from rlinreg import cor_test, data
    >>> cor_test("~ speed + dist", data("cars")).conf_int.round(3).tolist()
    [0.682, 0.886]
    """
    sides = Sides.read(alternative, conf_level)
    kind = checks.choice("method", method, get_args(Method))
    exact = checks.optional(checks.flag)("exact", exact)
    continuity = checks.flag("continuity", continuity)
    if source := Source.find(x, y, formula, data, subset, env):
        if source.formula.terms.response or len(source.predictors) != 2:
            raise FormulaError('The formula must be two variables on the right, as in "~ x + y".')
        one, other = source.columns(list(source.predictors.values()))
        name = " and ".join(source.predictors)
    else:
        one, other = read_pairs(x, y, infinite=kind != "pearson")
        name = f"{name_of(x, 'x')} and {name_of(y, 'y')}"
    check_sizes(3, one)
    if one.min() == one.max() or other.min() == other.max():
        raise DataError(f"One of {name} is constant, so they have no correlation.")
    if kind == "pearson":
        return _pearson(one, other, name, sides)
    rank_test = _kendall if kind == "kendall" else _spearman
    return rank_test(one, other, name, sides, exact, continuity)


def _correlation(x: Floats, y: Floats) -> float:
    x, y = x - x.mean(), y - y.mean()
    return float(np.clip(x @ y / math.sqrt(x @ x) / math.sqrt(y @ y), -1, 1))


def _t_of(r: float, df: float) -> float:
    return r * math.sqrt(df / (1 - r * r)) if abs(r) < 1 else math.copysign(math.inf, r)


def _pearson(x: Floats, y: Floats, name: str, sides: Sides) -> HypothesisTest:
    r, df = _correlation(x, y), len(x) - 2.0
    t, method = _t_of(r, df), "Pearson's product-moment correlation"
    test = HypothesisTest(
        *(method, name, "t", t, df, sides.t_p_value(t, df), sides.name),
        estimates={"cor": r},
        null_values={"correlation": 0},
    )
    if df < 2:
        return test
    # Fisher's z, which is atanh(r).
    z, margin = math.asinh(t / math.sqrt(df)), -special.ndtri(sides.tail) / math.sqrt(df - 1)
    limits = sides.interval(math.tanh(z - margin), math.tanh(z + margin), -1, 1)
    return replace(test, interval=limits, conf_level=sides.level)


def _kendall(
    x: Floats, y: Floats, name: str, sides: Sides, exact: bool | None, continuity: bool
) -> HypothesisTest:
    from scipy.stats import kendalltau

    (x, t), (y, u), n = ranked(x), ranked(y), len(x)
    exact = n < _KENDALL_EXACT_BELOW if exact is None else exact
    if exact and min(len(t), len(u)) < n:
        warn(_TIES)
        exact = False
    if exact and n > _MOST_EXACT_KENDALL:
        raise LimitError(f"The exact test takes {_MOST_EXACT_KENDALL} pairs. Pass exact=False.")
    side: Any = sides.name.replace(".", "-")
    found = kendalltau(x, y, method="exact" if exact else "asymptotic", alternative=side)
    tau, pairs = float(found.statistic), n * (n - 1.0)
    if exact:
        letter, statistic, p_value = "T", float(round((tau + 1) * pairs / 4)), float(found.pvalue)
    else:
        # Concordant less discordant pairs, and its variance under ties (Kendall, 1970).
        tt, uu = t * (t - 1), u * (u - 1)
        score = round(tau * math.sqrt((pairs - tt.sum()) * (pairs - uu.sum())) / 2)
        variance = (pairs * (2 * n + 5) - tt @ (2 * t + 5) - uu @ (2 * u + 5)) / 18
        variance += tt.sum() * uu.sum() / (2 * pairs)
        variance += (tt @ (t - 2)) * (uu @ (u - 2)) / (9 * pairs * (n - 2))
        statistic = float(score - continuity * np.sign(score)) / math.sqrt(variance)
        letter, p_value = "z", sides.normal_p_value(statistic)
    return HypothesisTest(
        *("Kendall's rank correlation tau", name, letter, statistic, None, p_value, sides.name),
        estimates={"tau": tau},
        null_values={"tau": 0},
    )


def _spearman(
    x: Floats, y: Floats, name: str, sides: Sides, exact: bool | None, continuity: bool
) -> HypothesisTest:
    (x, t), (y, u), n = ranked(x), ranked(y), len(x)
    rho, mean, has_ties = _correlation(x, y), (n**3 - n) / 6, min(len(t), len(u)) < n
    s = mean * (1 - rho) if has_ties else float((x - y) @ (x - y))
    if exact is not False and has_ties:
        warn(_TIES)
    p_value = sides.t_p_value(_t_of(1 - s / (mean + continuity), n - 2), n - 2)
    notes: tuple[str, ...] = ()
    if exact is not False and not has_ties and n <= _MOST_FOR_SERIES:
        # S falls as rho rises, and is symmetric about its mean.
        if series := sides.p_value(_spearman_tail(s, n), _spearman_tail(2 * mean - s, n)):
            p_value = series
        elif (p_value := max(p_value, sides.tails / math.factorial(n))) >= EPSILON:
            notes = ("R's series fails this far out, and gives 0. This p-value is from t.",)
    return HypothesisTest(
        *("Spearman's rank correlation rho", name, "S", s, None, p_value, sides.name, notes),
        estimates={"rho": rho},
        null_values={"rho": 0},
    )


def _spearman_tail(s: float, n: int) -> float:
    """The chance of at least s, by the Edgeworth series of Best and Roberts (1975, AS 89)."""
    if n <= _MOST_COUNTED:
        return float(_spearman_counts(n)[int(s) :].sum() / math.factorial(n))
    b = 1 / n
    z = (6 * (s - 1) / (n**3 - n) - 1) * math.sqrt(n - 1)
    coefficients = [
        0.2274 + 0.2531 * b + 0.1745 * b**2,
        -0.0758 + 0.1033 * b + 0.3932 * b**2,
        -0.0879 * b - 0.0151 * b**2,
        0.0072 * b - 0.0831 * b**2,
        0.0131 * b**2,
        -0.00046 * b**2,
    ]
    series = z * b * np.polyval(coefficients[::-1], z * z) * math.exp(-z * z / 2)
    return float(np.clip(special.ndtr(-z) + series, 0, 1)) if s else 1.0


@cache
def _spearman_counts(n: int) -> Floats:
    """How many permutations give each S. A row counts the ways to place a set of ranks first."""
    counts = np.zeros((2**n, (n**3 - n) // 3 + 1))
    counts[0, 0] = 1
    sets = np.arange(2**n)
    sizes = np.bitwise_count(sets)
    for place in range(n):
        for rank in range(n):
            free, step = sets[(sizes == place) & (sets >> rank & 1 == 0)], (place - rank) ** 2
            counts[free | 1 << rank, step:] += counts[free, : counts.shape[1] - step]
    return counts[-1].copy()


@public
def Box_test(
    x: Any, lag: int = 1, type: Portmanteau = "Box-Pierce", fitdf: int = 0
) -> HypothesisTest:
    """Whether a series has autocorrelation at any of its first lags: R's `Box.test`.

    Args:
        x: The series, in order of time. A missing value keeps its place.
        lag: How many autocorrelations to use.
        type: "Box-Pierce" or "Ljung-Box".
        fitdf: The degrees of freedom to subtract, if the series is the residuals of an ARMA fit.

    Returns:
        The test, with `statistic`, `parameter` and `p_value`.

    >>> from rlinreg import Box_test, data, lm, resid
    >>> round(Box_test(resid(lm("dist ~ speed", data("cars"))), 3, "Ljung-Box").statistic, 3)
    2.352
    """
    kind, values = checks.choice("type", type, get_args(Portmanteau)), read_numbers("x", x)
    n = int(np.count_nonzero(~np.isnan(values)))
    lag = checks.count("lag", lag, 1, max(n - 1, 1))
    df = float(lag - checks.count("fitdf", fitdf, 0, lag - 1))
    correlations = acf(values, lag, plot=False, na_action="pass").acf.to_numpy()[1:]
    if np.isnan(correlations).any():
        raise DataError("At some lag, no two values of x are that far apart. Fill in the gaps.")
    weights = 1 if kind == "Box-Pierce" else (n + 2) / (n - np.arange(1, lag + 1))
    statistic = float(n * (weights * correlations**2).sum())
    method = "Box-Pierce test" if kind == "Box-Pierce" else "Box-Ljung test"
    p_value = float(chi_squared_p_value(statistic, df))
    return HypothesisTest(method, name_of(x, "x"), "X-squared", statistic, df, p_value)
