"""The Kolmogorov-Smirnov test, of a sample against a distribution or another sample."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats, Mask
from rlinreg.classical import distributions
from rlinreg.classical.samples import Source, check_sizes, read_samples
from rlinreg.classical.sides import Alternative, Sides
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.errors import ArgumentError, LimitError, RlinregError, warn
from rlinreg.porting import check_arguments, public

_EXACT_BELOW, _EXACT_BELOW_PAIRS = 100, 10_000
_MOST_EXACT, _MOST_EXACT_PAIRS = 10_000, 1_000_000
_TOO_LARGE = (
    f"The exact test takes {_MOST_EXACT:,} values, or two samples whose sizes multiply to "
    f"{_MOST_EXACT_PAIRS:,}. For the asymptotic distribution, pass exact=False."
)
# The distance, the size that scales it, and the exact p-value if that is wanted.
_Distance = tuple[float, float, float | None]
_LETTERS = {"two.sided": "D", "greater": "D^+", "less": "D^-"}


@public
def ks_test(
    x: Any = None,
    y: Any = None,
    *parameters: float,
    alternative: Alternative = "two.sided",
    exact: bool | None = None,
    formula: str | None = None,
    data: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    **named: float,
) -> HypothesisTest:
    """The Kolmogorov-Smirnov test of one sample or two: R's `ks.test`.

    Args:
        x: A sample, or the formula. Missing values are left out.
        y: A second sample, a continuous distribution function or its name, such as "pnorm", or,
            after a formula, the data.
        *parameters: Those of the distribution, in order or by name, as in `mean=5, sd=2`.
        alternative: "two.sided", or "less" or "greater" for the distribution function of `x`.
        exact: Use the exact distribution, as by default for fewer than 100 values without ties,
            or for two samples whose sizes multiply to less than 10,000.
        formula: "y ~ g" for two groups. `data`, `subset` and `env` are as in `lm`.

    Returns:
        The test, with `statistic` and `p_value`.

    >>> from rlinreg import ks_test
    >>> round(ks_test([1.1, 2.3, 0.4, 3.8], [2.9, 4.4, 5.1, 3.1, 6]).p_value, 4)
    0.1429
    """
    side, exact = Sides.read(alternative).name, checks.optional(checks.flag)("exact", exact)
    cdf, y = (y, None) if isinstance(y, str) or callable(y) else (None, y)
    source = Source.find(x, y, formula, data, subset, env)
    one, other, name, _, levels, _ = read_samples(x, y, source, infinite=True)
    check_sizes(1, one, other)
    if (cdf is None) == (other is None):
        raise RlinregError('ks_test() needs either a second sample or a distribution, as "pnorm".')
    if other is None:
        heights = _heights(cdf, one := np.sort(one), parameters, named)
        distance, size, p_value = _one_sample(one, heights, side, exact)
    elif parameters or named:
        unknown = next(iter(named), "further argument")
        raise ArgumentError(f"Two samples take alternative= and exact=, but no {unknown}.")
    else:
        distance, size, p_value = _two_samples(one, other, side, exact)
    kind = "Asymptotic" if p_value is None else "Exact"
    if p_value is None:
        z = math.sqrt(size) * distance
        p_value = special.kolmogorov(z) if side == "two.sided" else math.exp(-2 * z * z)
    first, second = levels or ("x", "y")
    count = "one" if other is None else "two"
    target = "the null hypothesis" if other is None else f"that of {second}"
    claim = f"the CDF of {first} lies {'above' if side == 'greater' else 'below'} {target}"
    return HypothesisTest(
        *(f"{kind} {count}-sample Kolmogorov-Smirnov test", name, _LETTERS[side], distance, None),
        *(float(min(p_value, 1)), "two-sided" if side == "two.sided" else claim),
    )


def _heights(cdf: Any, x: Floats, parameters: tuple[float, ...], named: dict[str, float]) -> Floats:
    """The distribution function at the sorted sample."""
    name = cdf if isinstance(cdf, str) else "y"
    if isinstance(cdf, str):
        cdf = getattr(distributions, name, None) if name.startswith("p") else None
        if not callable(cdf):
            raise checks.refusal("y", 'a distribution function or its name, such as "pnorm"', name)
    try:
        heights = np.asarray(cdf(x, *parameters, **named), dtype=float)
    except TypeError:
        check_arguments(name, cdf, (x, *parameters), named)
        raise
    if heights.shape != x.shape or not (np.diff(heights, prepend=0, append=1) > -1e-12).all():
        raise RlinregError("y must be a function that rises from 0 to 1, such as pnorm.")
    return heights


def _largest(above: Any, below: Any, side: str) -> Any:
    return {"greater": above, "less": below}.get(side, np.maximum(above, below))


def _one_sample(x: Floats, heights: Floats, side: str, exact: bool | None) -> _Distance:
    n = len(x)
    gaps = heights - np.arange(n) / n
    distance = float(_largest(1 / n - gaps.min(), gaps.max(), side))
    if has_ties := (x[1:] == x[:-1]).any():
        warn("Ties should not be present for the one-sample Kolmogorov-Smirnov test.")
    if not (n < _EXACT_BELOW and not has_ties if exact is None else exact):
        return distance, n, None
    if n > _MOST_EXACT:
        raise LimitError(_TOO_LARGE)
    if side != "two.sided":
        return distance, n, float(special.smirnov(n, max(distance, 0)))
    from scipy.stats import kstwo

    return distance, n, float(kstwo.sf(distance, n))


def _two_samples(x: Floats, y: Floats, side: str, exact: bool | None) -> _Distance:
    m, n = len(x), len(y)
    pooled = np.concatenate([np.sort(x), np.sort(y)])
    order = np.argsort(pooled, kind="stable")
    pooled = pooled[order]
    # The two distribution functions are compared only at the end of a run of equal values.
    ends = np.append(pooled[1:] != pooled[:-1], True)
    gaps = np.where(order < m, n, -m).cumsum()[ends]
    widest, p_value = int(_largest(gaps.max(), -gaps.min(), side)), None
    if m * n < _EXACT_BELOW_PAIRS if exact is None else exact:
        if m * n > _MOST_EXACT_PAIRS:
            raise LimitError(_TOO_LARGE)
        p_value = _crossing_share(m, n, widest, np.append(False, ends), side)
    elif not ends.all():
        warn("The p-value is approximate in the presence of ties.")
    return widest / (m * n), m * n / (m + n), p_value


def _crossing_share(m: int, n: int, widest: int, ends: Mask, side: str) -> float:
    """Of the ways to interleave two samples, the share whose gap reaches the widest observed.

    Each way is a path through a grid. A row holds the paths to each point, and those that crossed.
    """
    sign, (m, n) = 1 if m <= n else -1, sorted((m, n))
    columns = np.arange(n + 1)
    paths, crossed = (columns == 0).astype(float), np.zeros(n + 1)
    for row in range(m + 1):
        gaps = sign * (row * n - columns * m)
        crosses = (_largest(gaps, -gaps, side) >= widest) & ends[row : row + n + 1]
        paths, crossed = paths.cumsum(), crossed.cumsum()
        crossed += np.maximum.accumulate(np.where(crosses, paths - crossed, 0))
        paths, crossed = paths / paths[-1], crossed / paths[-1]
    return float(crossed[-1])
