"""Tests of whether groups have one variance."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from rlinreg import checks
from rlinreg.arrays import EPSILON, Floats
from rlinreg.broom.tidy import tidy
from rlinreg.classical import samples
from rlinreg.classical.means import pooled_f
from rlinreg.classical.samples import Groups, Source, name_of, read_groups, read_samples
from rlinreg.classical.sides import Alternative, Sides
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.display.layout import Block, Grid, as_labels
from rlinreg.display.tables import AnovaTable
from rlinreg.errors import DataError, FormulaError, RlinregError
from rlinreg.formula.terms import Terms
from rlinreg.frame.model_frame import ModelFrame
from rlinreg.frame.values import CATEGORICAL
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.interface.dispatch import NoMethod, register
from rlinreg.interface.generics import df_residual
from rlinreg.interface.hooks import minimised_rss
from rlinreg.interface.model import Model
from rlinreg.plots.boxes import split_by
from rlinreg.porting import public

Center = Literal["median", "mean"]


@public
def var_test(
    x: Any = None,
    y: Any = None,
    ratio: float = 1,
    alternative: Alternative = "two.sided",
    conf_level: float = 0.95,
    *,
    formula: str | None = None,
    data: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """The F test of the ratio of two normal samples' variances: R's `var.test`.

    `x` and `y` are two samples, or two fits of `lm`. `alternative`, `conf_level`, `formula`,
    `data`, `subset` and `env` are as in `t_test`.

    Args:
        ratio: The ratio of the first variance to the second under the null hypothesis.

    Returns:
        The test, with `statistic`, `parameter`, `p_value`, `conf_int` and `estimate`.

    >>> from rlinreg import data, var_test
    >>> round(var_test("len ~ supp", data("ToothGrowth")).p_value, 4)
    0.2331
    """
    sides, ratio = Sides.read(alternative, conf_level), checks.positive("ratio", ratio)
    source = Source.find(x, y, formula, data, subset, env)
    if isinstance(x, Model) and isinstance(y, Model):
        name = f"{name_of(x, 'x')} and {name_of(y, 'y')}"
        try:
            spreads = [(minimised_rss(fit), float(df_residual(fit))) for fit in (x, y)]
        except NoMethod as error:
            raise NoMethod(error.subject, "var_test") from None
    else:
        one, other, name, *_ = read_samples(x, y, source)
        if other is None:
            raise RlinregError('var_test() compares two samples. Give x and y, or "y ~ g".')
        samples.check_sizes(2, one, other)
        spreads = [((each - each[0]).var() * len(each), len(each) - 1.0) for each in (one, other)]
    (top, df1), (bottom, df2) = spreads
    if not (top and bottom and df1 and df2):
        raise DataError("A sample is constant, so its variance is 0 and there is no F.")
    estimate = float(top / df1 / (bottom / df2))
    f, tail = estimate / ratio, sides.tail
    p_value = sides.p_value(special.fdtr(df1, df2, f), special.fdtrc(df1, df2, f))
    limits = estimate * special.fdtri(df2, df1, tail), estimate / special.fdtri(df1, df2, tail)
    dfs = {"num df": df1, "denom df": df2}
    return HypothesisTest(
        *("F test to compare two variances", name, "F", f, dfs, p_value, sides.name),
        estimates={"ratio of variances": estimate},
        null_values={"ratio of variances": ratio},
        interval=sides.interval(*limits, least=0),
        conf_level=sides.level,
    )


@public
def bartlett_test(
    x: Any = None,
    g: Any = None,
    *,
    formula: str | None = None,
    data: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> HypothesisTest:
    """Bartlett's test that normal groups have one variance: R's `bartlett.test`.

    `x`, `g`, `formula`, `data`, `subset` and `env` are as in `kruskal_test`.

    Returns:
        The test, with `statistic`, `parameter` and `p_value`.

    >>> from rlinreg import bartlett_test, data
    >>> round(bartlett_test("count ~ spray", data("InsectSprays")).statistic, 2)
    25.96
    """
    groups = read_groups(x, g, Source.find(x, g, formula, data, subset, env))
    sizes, _, variances = groups.variances()
    dfs, df = sizes - 1, len(sizes) - 1.0
    correction = 1 + ((1 / dfs).sum() - 1 / dfs.sum()) / (3 * df)
    statistic = float(dfs @ np.log(np.average(variances, weights=dfs) / variances) / correction)
    method = "Bartlett test of homogeneity of variances"
    p_value = float(chi_squared_p_value(statistic, df))
    return HypothesisTest(method, groups.name, "Bartlett's K-squared", statistic, df, p_value)


class LeveneTable(AnovaTable):
    """An analysis of variance whose row of residuals has no name."""

    def _has_r_shape(self) -> bool:
        return len(self) == 2 and super()._has_r_shape()

    def _printout(self, values: Floats) -> list[Block]:
        named = AnovaTable.of(self.set_axis(["group", "Residuals"]), self.heading)
        return [
            replace(block, row_names=as_labels(self.index)) if isinstance(block, Grid) else block
            for block in named._printout(values)
        ]


@register(tidy, LeveneTable)
def _tidy(x: LeveneTable, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
    (df, f, p_value), (residual, _, _) = x.to_numpy()
    return pd.DataFrame([{"statistic": f, "p.value": p_value, "df": df, "df.residual": residual}])


@public
def leveneTest(
    y: Any,
    group: Any = None,
    center: Center | Callable[[Floats], Any] = "median",
    *,
    trim: float = 0,
    data: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
) -> AnovaTable:
    """Levene's test that groups have one variance: R's `car::leveneTest`.

    Args:
        y: The responses, a formula such as "y ~ a * b" whose factors are crossed, or a fit of such
            a formula. `data`, `subset` and `env` are as in `lm`.
        group: The group of each response or, after a formula, the data.
        center: "median" (Brown and Forsythe's test), "mean" (Levene's own), or a function.
        trim: With "mean", the share to leave out at each end of a group.

    Returns:
        The analysis of variance of the distances from each group's centre.

    >>> from rlinreg import data, leveneTest
    >>> leveneTest("weight ~ group", data("PlantGrowth"))["Pr(>F)"].round(4)["group"].item()
    0.3412
    """
    centre_of, title = _read_center(center, trim)
    if source := Source.find(y, group, None, data, subset, env):
        terms = source.formula.terms
        groups = _cells(terms, source.frame(terms.response, source.predictors))
    elif isinstance(y, Model) and group is None:
        groups = _cells(y.recipe.parts[0].terms, y.rows.whole("leveneTest()"))
    else:
        groups = read_groups(y, group)
    centres = [
        centre_of(each) for each in split_by(groups.values, groups.codes, len(groups.labels))
    ]
    if not all(map(pd.api.types.is_number, centres)):
        raise RlinregError("center must give one number for a group's values, as np.median does.")
    distances = groups._replace(values=np.abs(groups.values - np.array(centres)[groups.codes]))
    # Both values of a group of two are as far from its centre, but for rounding.
    noise = len(groups.values) * (4 * EPSILON * np.abs(groups.values).max()) ** 2
    if not distances.moments()[2].sum() > noise:
        raise DataError(
            "The distances from the centre are constant within each group, so there is no F. "
            "Some group needs three or more values that differ."
        )
    f, df1, df2 = pooled_f(distances)
    columns = {"Df": [df1, df2], "F value": [f, np.nan], "Pr(>F)": [f_p_value(f, df1, df2), np.nan]}
    heading = f"Levene's Test for Homogeneity of Variance (center = {title})"
    return LeveneTable.of(pd.DataFrame(columns, ["group", " "]), [heading])


def _read_center(center: Any, trim: float) -> tuple[Callable[[Floats], Any], str]:
    if callable(center):
        function, title = center, getattr(center, "__name__", "function")
    else:
        title = checks.choice("center", center, get_args(Center))
        function = np.median if title == "median" else np.mean
    if not checks.non_negative("trim", trim):
        return function, title
    if title != "mean" or trim >= 0.5:
        raise RlinregError('trim must be below 0.5, and goes with center="mean".')
    from scipy.stats import trim_mean

    return lambda values: trim_mean(values, trim), f"mean: {trim:g}"


def _cells(terms: Terms, frame: ModelFrame) -> Groups:
    for name, value in frame.predictors.items():
        if value.kind not in CATEGORICAL:
            raise DataError(f"The test compares groups. If {name} is one, write factor({name}).")
    if not terms.response or max(map(len, terms.terms), default=-1) != len(frame.predictors):
        raise FormulaError('The test needs a response and crossed factors, as in "y ~ a * b".')
    if frame.weights is not None or frame.offset is not None:
        raise DataError("Levene's test takes no weights or offset. Give it the formula and data.")
    return Groups.of_frame(frame, terms.response.text).two_or_more()
