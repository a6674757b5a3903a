"""`pairwise_t_test`: a t test of every pair of groups, from the data themselves."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from rlinreg import checks
from rlinreg.arrays import Floats, Integers, ratio
from rlinreg.broom.tidy import tidy
from rlinreg.display.layout import Block, as_labels
from rlinreg.display.markup import Printout
from rlinreg.display.numbers import format_p_values
from rlinreg.display.text_grid import left_aligned
from rlinreg.errors import DataError, RlinregError, listing
from rlinreg.formula import syntax
from rlinreg.frame.callers import variable_name
from rlinreg.frame.evaluate import explained
from rlinreg.frame.factors import Levels, as_factor
from rlinreg.frame.scope import Scope
from rlinreg.frame.table import DictTable
from rlinreg.frame.values import Misuse, column_numbers
from rlinreg.inference.distributions import t_p_value
from rlinreg.interface.dispatch import register
from rlinreg.marginal_means.multiplicity.p_values import METHODS, Method, p_adjust
from rlinreg.porting import public, with_field_hints
from rlinreg.progress import progress

Alternative = Literal["two.sided", "less", "greater"]

_MOST_GROUPS = 2000


@with_field_hints
@dataclass(frozen=True, eq=False, repr=False)
class PairwiseTests(Printout):
    """`p_value` is a lower triangle, with a row and a column for each pair's groups."""

    method: str
    data_name: str
    p_value: pd.DataFrame
    p_adjust_method: str

    def _blocks(self) -> list[Block]:
        table = self.p_value
        cells = format_p_values(table.to_numpy().ravel(order="F"), 2, nan="-")
        columns = np.reshape(cells, (-1, len(table))).tolist()
        return [
            f"\n\tPairwise comparisons using {self.method} \n\ndata:  {self.data_name} \n",
            left_aligned(as_labels(table.index), as_labels(table.columns), columns),
            f"\nP value adjustment method: {self.p_adjust_method} ",
        ]


@register(tidy, PairwiseTests)
def _tidy(x: PairwiseTests) -> pd.DataFrame:
    rows, columns = np.nonzero(x.p_value.notna().to_numpy())
    groups = {"group1": x.p_value.index[rows], "group2": x.p_value.columns[columns]}
    return pd.DataFrame(groups | {"p.value": x.p_value.to_numpy()[rows, columns]})


@public
def pairwise_t_test(
    x: Any,
    g: Any,
    p_adjust_method: Method = "holm",
    pool_sd: bool | None = None,
    paired: bool = False,
    alternative: Alternative = "two.sided",
    *,
    var_equal: bool = False,
) -> PairwiseTests:
    """A t test of every pair of groups, with adjusted p-values: R's `pairwise.t.test`.

    Args:
        x: The responses.
        g: The group of each. Two Series are matched by their index.
        p_adjust_method: "holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr" or "none".
        pool_sd: Whether all groups share one standard deviation, as by default unless `paired`.
        paired: Pair the groups' responses in their order.
        alternative: "two.sided", or "less" or "greater" for the later group of each pair.
        var_equal: With `pool_sd=False`, pool within each pair in place of Welch's test.

    Returns:
        A result that prints as R's does, with the table in `p_value`.

    >>> from rlinreg import data, pairwise_t_test
    >>> plants = data("PlantGrowth")
    >>> pairwise_t_test(plants["weight"], plants["group"]).p_value.round(3)
           ctrl   trt1
    trt1  0.194    NaN
    trt2  0.175  0.013
    """
    method = checks.choice("p_adjust_method", p_adjust_method, METHODS)
    side = checks.choice("alternative", alternative, get_args(Alternative))
    paired, var_equal = checks.flag("paired", paired), checks.flag("var_equal", var_equal)
    pooled = not paired if pool_sd is None else checks.flag("pool_sd", pool_sd)
    if paired and pooled:
        raise RlinregError("Paired tests have no pooled SD. Leave out pool_sd.")
    values, codes, labels = _read_groups(x, g)
    first, second = pairs = np.array(np.triu_indices(len(labels), 1))
    if paired:
        gaps, variances, df = _paired(values, codes, len(labels))
    else:
        gaps, variances, df = _unpaired(values, codes, labels, pairs, pooled, var_equal)
    t = ratio(gaps, np.sqrt(variances))
    p = t_p_value(t, df) if side == "two.sided" else special.stdtr(df, t if side == "less" else -t)
    table = np.full((len(labels) - 1,) * 2, np.nan)
    table[second - 1, first] = p_adjust(p, method)
    title = "paired t tests" if paired else f"t tests with {'' if pooled else 'non-'}pooled SD"
    name = f"{_name(x, 'x')} and {_name(g, 'g')}"
    groups = pd.Index(labels)
    p_values = pd.DataFrame(table, groups[1:], groups[:-1], copy=False)
    return PairwiseTests(title, name, p_values, method)


def _name(vector: Any, otherwise: str) -> str:
    own = getattr(vector, "name", None)
    return own if isinstance(own, str) and own else variable_name(vector, otherwise)


def _read_groups(x: Any, g: Any) -> tuple[Floats, Integers, list[str]]:
    """The rows that have a group. A missing response stays, to keep the pairs in step."""
    for name, given in {"x": x, "g": g}.items():
        if not pd.api.types.is_list_like(given) or isinstance(given, dict | set):
            raise checks.refusal(name, 'a value for each row, such as the column df["y"]', given)
    scope = Scope(DictTable({"x": x, "g": g}), {})
    try:
        values = column_numbers(scope.value(syntax.name("x")))
        groups = as_factor(scope.value(syntax.name("g")))
    except Misuse as misuse:
        raise explained(misuse, "pairwise_t_test()") from None
    if len(values) != groups.size:
        raise DataError(f"The lengths differ: x has {len(values):,} values and g {groups.size:,}.")
    values, groups = values[groups.data >= 0], groups.take(groups.data >= 0)
    if np.isinf(values).any() or np.isnan(values).all():
        raise DataError("x must hold some numbers, and none infinite. Remove any rows that are.")
    levels = Levels.of(groups).without_unused()
    if not 2 <= len(levels.labels) <= _MOST_GROUPS:
        raise DataError(
            f"g must have from 2 to {_MOST_GROUPS:,} groups, and has {len(levels.labels):,}. "
            "The responses come first, and then their groups."
        )
    return values, levels.impose(groups).data, list(levels.labels)


def _paired(values: Floats, codes: Integers, count: int) -> tuple[Floats, Floats, Any]:
    if np.ptp(np.bincount(codes)):
        raise DataError("Paired tests need groups of one size, with their rows in the same order.")
    groups = values[np.argsort(codes, kind="stable")].reshape(count, -1)
    parts = []
    for first in progress(range(count - 1), "Comparing groups"):
        differences = groups[first + 1 :] - groups[first]
        sizes = np.count_nonzero(~np.isnan(differences), axis=1)
        if sizes.min() < 2:
            raise DataError("Paired tests need two or more complete pairs in each two groups.")
        variances = np.nanvar(differences, axis=1, ddof=1) / sizes
        parts.append([np.nanmean(differences, axis=1), variances, sizes - 1])
    gaps, variances, df = np.concatenate(parts, axis=1)
    return gaps, variances, df


def _unpaired(
    values: Floats,
    codes: Integers,
    labels: list[str],
    pairs: Integers,
    pooled: bool,
    var_equal: bool,
) -> tuple[Floats, Floats, Any]:
    """Each pair's difference, with its variance and degrees of freedom."""
    present, count = ~np.isnan(values), len(labels)
    values, codes = values[present], codes[present]
    # So that a large common level costs the sums no digits.
    values = values - values[0]
    sizes = np.bincount(codes, minlength=count)
    means = ratio(np.bincount(codes, values, count), sizes)
    squares = np.bincount(codes, np.square(values - means[codes]), count)
    gaps, n = means[pairs[1]] - means[pairs[0]], sizes[pairs]
    if pooled or var_equal:
        df = len(values) - np.count_nonzero(sizes) if pooled else n.sum(axis=0) - 2
        spread = squares.sum() if pooled else squares[pairs].sum(axis=0)
        return gaps, ratio(spread, df) * ratio(1, n).sum(axis=0), df
    if sizes.min() < 2:
        lone = listing(np.array(labels)[sizes < 2].tolist())
        raise DataError(f"{lone} has too few rows for an SD of its own. Use pool_sd=True.")
    shares = squares[pairs] / (n * (n - 1.0))
    variances = shares.sum(axis=0)
    return gaps, variances, ratio(np.square(variances), (np.square(shares) / (n - 1)).sum(axis=0))
