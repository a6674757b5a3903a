"""Tests of means: Student's and Welch's."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from rlinreg import checks
from rlinreg.arrays import EPSILON
from rlinreg.classical.samples import Groups, Source, check_sizes, read_samples
from rlinreg.classical.sides import Alternative, Sides, read_number
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import DataError
from rlinreg.fitting.unfitted import BareFormula
from rlinreg.inference.distributions import f_p_value
from rlinreg.porting import public


@dataclass(frozen=True, repr=False, kw_only=True)
class TTest(HypothesisTest):
    """It also has `stderr`, the standard error of the mean or of the difference."""

    stderr: float


@public
def t_test(
    x: Any = None,
    y: Any = None,
    alternative: Alternative = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    *,
    formula: str | None = None,
    data: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> TTest:
    """The t test of one mean, of pairs, or of two means (Welch's by default): R's `t.test`.

    Args:
        x: A sample, or the formula. Missing values are left out.
        y: A second sample or, after a formula, the data.
        alternative: "two.sided", or "less" or "greater" for the first sample.
        mu: The mean, or the difference in means, under the null hypothesis.
        paired: Test the differences `x - y`. Two Series are paired by their labels.
        var_equal: Pool the two variances.
        conf_level: The level of the interval.
        formula: "y ~ g" for two groups, "y ~ 1" for one sample, or "Pair(a, b) ~ 1" for pairs.
            `data`, `subset` and `env` are as in `lm`.

    Returns:
        The test, with `statistic`, `parameter`, `p_value`, `conf_int`, `estimate` and `stderr`.

    >>> from rlinreg import data, t_test
    >>> t_test("len ~ supp", data("ToothGrowth")).conf_int.round(3).tolist()
    [-0.171, 7.571]
    """
    sides, mu = Sides.read(alternative, conf_level), read_number("mu", mu)
    pooled, paired = checks.flag("var_equal", var_equal), checks.flag("paired", paired)
    source = Source.find(x, y, formula, data, subset, env)
    one, other, name, paired, levels, notes = read_samples(x, y, source, paired)
    samples = [one] if other is None else [one, other]
    sizes = np.array([len(each) for each in samples])
    check_sizes(1 if pooled and sizes.sum() > 2 else 2, *samples)
    means = [float(each.mean()) for each in samples]
    squares = np.array([each.var() for each in samples]) * sizes
    df = float((sizes - 1).sum())
    shares = (squares.sum() / df if pooled else squares / (sizes - 1)) / sizes
    stderr = math.sqrt(shares.sum())
    if stderr <= 10 * EPSILON * max(map(abs, means)):
        raise DataError(f"The {'differences' if paired else 'data'} are constant: there is no t.")
    if other is None:
        method, claim = ("Paired", "mean difference") if paired else ("One Sample", "mean")
        gap, labels = means[0], [claim if paired else "mean of x"]
    else:
        method, claim = "Two Sample", "difference in means"
        gap, labels = means[0] - means[1], ["mean of x", "mean of y"]
        if levels:
            claim += f" between group {levels[0]} and group {levels[1]}"
            labels = [f"mean in group {level}" for level in levels]
        if not pooled:
            method = "Welch Two Sample"
            df = 1 / float((shares / stderr**2) ** 2 @ (1 / (sizes - 1)))
    t, margin = (gap - mu) / stderr, -special.stdtrit(df, sides.tail) * stderr
    return TTest(
        *(f"{method} t-test", name, "t", t, df, sides.t_p_value(t, df), sides.name, notes),
        estimates=dict(zip(labels, means, strict=True)),
        null_values={claim: mu},
        interval=sides.interval(gap - margin, gap + margin),
        conf_level=sides.level,
        stderr=stderr,
    )


@public
def oneway_test(
    formula: str,
    data: Any = None,
    subset: Any = None,
    *,
    var_equal: bool = False,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Whether several groups have one mean, by Welch's test by default: R's `oneway.test`.

    Args:
        formula: "y ~ g". With more factors, each combination is a group. `data`, `subset` and
            `env` are as in `lm`.
        var_equal: Pool the variances, for the F test of a one-way analysis of variance.

    Returns:
        The test, with `statistic`, `parameter` and `p_value`.

    >>> from rlinreg import data, oneway_test
    >>> round(oneway_test("weight ~ group", data("PlantGrowth")).p_value, 5)
    0.01739
    """
    source = Source(BareFormula.read(formula, data, env), subset)
    pooled = checks.flag("var_equal", var_equal)
    groups = source.groups(crossed=True, word="and").two_or_more()
    f, between, within = pooled_f(groups) if pooled else _welch_f(groups)
    method = "One-way analysis of means" + ("" if pooled else " (not assuming equal variances)")
    dfs, p_value = {"num df": between, "denom df": within}, float(f_p_value(f, between, within))
    return HypothesisTest(method, groups.name, "F", f, dfs, p_value)


def pooled_f(groups: Groups) -> tuple[float, float, float]:
    """The F of a one-way analysis of variance, and its two degrees of freedom."""
    sizes, means, squares = groups.moments()
    if not squares.any():
        raise DataError("The values are constant within each group, so there is no F.")
    between, within = len(sizes) - 1.0, float(sizes.sum() - len(sizes))
    explained = sizes @ np.square(means - np.average(means, weights=sizes))
    return float(explained / between / (squares.sum() / within)), between, within


def _welch_f(groups: Groups) -> tuple[float, float, float]:
    """Welch (1951)."""
    sizes, means, variances = groups.variances()
    weights, count = sizes / variances, len(sizes)
    imbalance = float(np.square(1 - weights / weights.sum()) @ (1 / (sizes - 1))) / (count**2 - 1)
    explained = float(weights @ np.square(means - np.average(means, weights=weights)))
    f = explained / (count - 1) / (1 + 2 * (count - 2) * imbalance)
    return f, count - 1.0, 1 / (3 * imbalance)
