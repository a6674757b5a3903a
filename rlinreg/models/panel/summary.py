"""R's `summary.plm`, and what `glance` and `stargazer` show of it."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.arrays import Floats
from rlinreg.display.columns import coefficient_blocks
from rlinreg.display.deparse import wrapped
from rlinreg.display.hypothesis import HypothesisTest
from rlinreg.display.layout import Block, Grid, NamedVector, as_labels, call_blocks
from rlinreg.display.numbers import (
    format_number,
    format_numbers,
    format_p_values,
    format_significant,
    round_decimals,
    round_to_smallest,
    zap_small,
)
from rlinreg.display.summary import SIX_NAMES, six_numbers
from rlinreg.inference.covariances.reporting import with_covariance
from rlinreg.inference.distributions import chi_squared_p_value, f_p_value
from rlinreg.inference.estimates import is_normal, usual_df
from rlinreg.inference.summary import ModelSummary
from rlinreg.inference.wald import joint_statistic
from rlinreg.interface.dispatch import register
from rlinreg.interface.generics import glance, summary
from rlinreg.interface.hooks import method_name, table_statistics
from rlinreg.models.panel.fit import DIGITS, PanelFit, absorbed_text
from rlinreg.models.panel.methods import labelled
from rlinreg.models.panel.notes import summary_notes
from rlinreg.models.panel.solver.error_components import theta
from rlinreg.regression_tables.description import Statistic
from rlinreg.rows.base import Absent
from rlinreg.rows.labels import Labelling

_EFFECTS = {
    "individual": "Oneway (individual) effect",
    "time": "Oneway (time) effect",
    "twoways": "Twoways effects",
}
_MODELS = {
    "within": "Within Model",
    "random": "Random Effect Model \n   ({}'s transformation)",
    "fd": "First-Difference Model",
    "between": "Between Model",
}
_AUTHORS = {"swar": "Swamy-Arora", "walhus": "Wallace-Hussain", "amemiya": "Amemiya"}


def test_columns(df: Floats | float) -> pd.Index:
    letter = "z" if is_normal(df) else "t"
    return pd.Index(["Estimate", "Std. Error", f"{letter}-value", f"Pr(>|{letter}|)"], dtype=object)


@register(summary, PanelFit)
class PanelSummary(ModelSummary):
    """The summary of a panel fit, under any covariance: R's `summary.plm`.

    It has `coefficients`, `r_squared` (`rsq` and `adjrsq`), `fstatistic`, `df`, `vcov` and
    `residuals`, and prints as R's does. Further keywords go to a function in `vcov`.
    """

    _fit: PanelFit

    def __init__(self, fit: PanelFit, vcov: Any = None, **options: Any) -> None:
        if fit.estimator == "random" and not fit.errors:
            options.setdefault("df", math.inf)  # As in R, though its coeftest has t tests.
        super().__init__(fit := with_covariance(fit, vcov, **options))
        self._columns, self._notes = test_columns(usual_df(fit, "summary")), summary_notes(fit)

    def _covariance_notes(self) -> list[str]:
        """The heading names it, as in R."""
        return []

    @cached_property
    def r_squared(self) -> pd.Series:
        fit = self._fit
        adjusted = 1 - (1 - fit.r_squared) * (fit.observations - 1) / (fit.df_residual or math.nan)
        return pd.Series({"rsq": fit.r_squared, "adjrsq": adjusted})

    @cached_property
    def residuals(self) -> pd.Series:
        """Times the square roots of the weights."""
        fit = self._fit
        values = fit.transformed.residuals(fit.solution.coefficients, weighted=True)
        return labelled(fit, values, Labelling(padded=False))

    @cached_property
    def fstatistic(self) -> HypothesisTest | None:
        """The test that all the slopes are 0, or None if there are none."""
        fit, first = self._fit, int(self._fit.design.intercept)
        if not (count := fit.design.width - first):
            return None
        wald = joint_statistic(fit, first + np.arange(count), None)
        data = fit.recipe.formula.text
        claim = "at least one coefficient is not null"
        if fit.estimator == "random":
            p_value = float(chi_squared_p_value(wald, count))
            title = "Wald test for joint significance"
            return HypothesisTest(title, data, "Chisq", wald, count, p_value, claim)
        df = fit.errors.clusters - 1 if fit.errors and fit.errors.clusters else fit.df_residual
        p_value, dfs = float(f_p_value(wald / count, count, df)), {"df1": count, "df2": df}
        title = "F test for joint significance"
        return HypothesisTest(title, data, "F", wald / count, dfs, p_value, claim)

    def _sections(self) -> list[Block]:
        fit, title = self._fit, "Coefficients:"
        if fit.collinear:
            title += f" ({len(fit.collinear)} dropped because of singularities)"
        names, columns = as_labels(fit.design.names), as_labels(self._columns)
        return [
            *self._heading(),
            *call_blocks(wrapped(self.call)),
            *self._opening(),
            title,
            *coefficient_blocks(names, columns, self._table, DIGITS),
            "",
            *self._closing(),
        ]

    def _heading(self) -> list[Block]:
        fit, lines = self._fit, list[Block](["Pooling Model"])
        if fit.estimator != "pooling":
            authors = _AUTHORS[fit.call.options["random_method"]]
            lines = [f"{_EFFECTS[fit.effect]} {_MODELS[fit.estimator].format(authors)}"]
        if fit.errors and fit.errors.matrix is not None:
            supplied = f"Coefficient variance-covariance matrix supplied: {fit.errors.name}"
            lines += ["", f"Note: {supplied}"]
        if fit.absorbed:
            lines += ["", f"Note: {absorbed_text(fit.estimator, fit.absorbed)}."]
        return lines

    def _opening(self) -> list[Block]:
        fit, shape = self._fit, self._fit.shape
        kind, periods = "Balanced", str(shape.periods)
        if not shape.is_balanced:
            kind, periods = "Unbalanced", f"{shape.shortest}-{shape.longest}"
        size = f"{kind} Panel: n = {shape.individuals}, T = {periods}, N = {shape.rows}"
        if fit.estimator in ("fd", "between"):
            size += f"\nObservations used in estimation: {fit.observations}"
        components = [*_variance_components(fit), ""] if fit.variances else []
        if isinstance(fit.rows, Absent):
            return [size, "", *components]
        residuals = _residual_block(self.residuals, fit.df_residual)
        return [size, "", *components, "Residuals:", residuals, ""]

    def _closing(self) -> list[Block]:
        fit, test = self._fit, self.fstatistic
        numbers = {
            "Total Sum of Squares:    ": fit.tss,
            "Residual Sum of Squares: ": fit.solution.rss,
            "R-Squared:      ": fit.r_squared,
            "Adj. R-Squared: ": self.r_squared["adjrsq"],
        }
        lines: list[Block] = [
            label + format_significant(number, DIGITS) for label, number in numbers.items()
        ]
        if test:
            name = "F-statistic" if test.statistic_name == "F" else "Chisq"
            df = " and ".join(map(str, test.parameters.values()))
            [p_value] = format_p_values([test.p_value], DIGITS)
            statistic = format_significant(test.statistic, 6)
            lines.append(f"{name}: {statistic} on {df} DF, p-value: {p_value}")
        return lines


def _residual_block(residuals: pd.Series, df: int) -> Block:
    """As in R: each one if few are free, or else the quartiles, with the mean if it is not 0."""
    if not df:
        return f"ALL {len(residuals)} residuals are 0: no residual degrees of freedom!"
    if df <= 5:
        return NamedVector(as_labels(residuals.index), format_numbers(residuals, DIGITS))
    numbers = six_numbers(residuals.to_numpy())
    if abs(numbers[3]) > 1e-8 * max(1, abs(numbers[0])):
        return NamedVector(SIX_NAMES, format_numbers(zap_small(numbers, 7), 3))
    names, five = [*SIX_NAMES[:3], *SIX_NAMES[4:]], [*numbers[:3], *numbers[4:]]
    return NamedVector(names, format_numbers(five, DIGITS))


def _variance_components(fit: PanelFit) -> list[Block]:
    variances = np.array(fit.variances)
    sizes = format_numbers(round_to_smallest([*variances, *np.sqrt(variances)], 4), 4)
    columns = [
        sizes[: len(variances)],
        sizes[len(variances) :],
        format_numbers([round_decimals(share, 3) for share in variances / variances.sum()], 4),
    ]
    table = Grid(["idiosyncratic", *fit.roles], ["var", "std.dev", "share"], columns)
    return ["Effects:", table, *_thetas(fit)]


def _thetas(fit: PanelFit) -> list[Block]:
    ratios = np.array(fit.variances[1:]) / fit.variances[0]
    if fit.shape.is_balanced:
        counts = {"individual": fit.shape.periods, "time": fit.shape.individuals}
        sizes = [np.array([counts[role]], dtype=float) for role in fit.roles]
    elif isinstance(fit.rows, Absent):
        return []
    else:
        sizes = [groups.sizes[groups.codes] for groups in fit.panel.groupings]
    thetas = list(map(theta, ratios, sizes))
    if len(thetas) == 2:
        thetas.append(thetas[0] + thetas[1] - theta(1.0, ratios @ np.array(sizes)))
    names = ["id", "time", "total"]
    if fit.shape.is_balanced:
        shown = [format_number(round(float(each[0]), 14), 4) for each in thetas]
        named = [f"{number} ({name})" for number, name in zip(shown, names, strict=False)]
        return ["theta: " + " ".join(shown if len(shown) == 1 else named)]
    table = np.array(list(map(six_numbers, thetas))).round(14)
    if len(thetas) == 1:
        return ["theta:", NamedVector(SIX_NAMES, format_numbers(table[0].tolist(), 4))]
    return ["theta:", Grid(names, SIX_NAMES, list(map(format_numbers, table.T.tolist())))]


@register(glance, PanelFit)
def _glance(fit: PanelFit) -> pd.DataFrame:
    result = PanelSummary(fit)
    test = result.fstatistic
    row = {
        "r.squared": fit.r_squared,
        "adj.r.squared": result.r_squared["adjrsq"],
        "statistic": test.statistic if test else math.nan,
        "p.value": test.p_value if test else math.nan,
        "deviance": fit.solution.rss,
        "df.residual": fit.df_residual,
        "nobs": fit.observations,
    }
    return pd.DataFrame([row])


register(method_name, PanelFit)(lambda _: ("panel", "linear"))


@register(table_statistics, PanelFit)
def _statistics(fit: PanelFit, glanced: dict[str, Statistic]) -> dict[str, Statistic]:
    """As in R, the chi-squared of random effects stands in the row of F, with no df."""
    test = PanelSummary(fit).fstatistic
    if test and test.statistic_name == "F":
        glanced["f"] = glanced["f"]._replace(df=tuple(test.parameters.values()))
    if fit.estimator == "within":
        glanced["within.rsq"], glanced["within.adj.rsq"] = map(glanced.pop, ("rsq", "adj.rsq"))
    return glanced
