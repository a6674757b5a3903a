"""`avg_slopes`, `avg_comparisons` and `avg_predictions`, with errors by the delta method."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from rlinreg import checks, limits
from rlinreg.errors import LimitError, RlinregError, counted, listing, warn
from rlinreg.inference.covariances.given import annotated_covariance, given_root
from rlinreg.inference.estimates import coefficient_tests, intervals, over_all_coefficients, read_df
from rlinreg.inference.links import LINKS
from rlinreg.interface.dispatch import generic
from rlinreg.interface.hooks import covariance_root, residual_scale
from rlinreg.interface.model import Model
from rlinreg.linalg.dense import column_norms
from rlinreg.marginal_means.effects.population import Averages, Population
from rlinreg.marginal_means.effects.requests import Contrast, Target, read_variables
from rlinreg.marginal_means.effects.responses import response
from rlinreg.marginal_means.effects.scenarios import Scenario
from rlinreg.marginal_means.effects.table import NUMBERS, AverageEffects
from rlinreg.marginal_means.labels import as_list

# The scale on which two averages are compared, and R's labels for two levels and for a change.
_COMPARISONS = {
    "difference": ("identity", "{} - {}", "{}"),
    "ratio": ("identity", "mean({}) / mean({})", "mean({})"),
    "lnratio": ("log", "ln(mean({}) / mean({}))", "mean({})"),
    "lnor": ("logit", "ln(odds({}) / odds({}))", "{}"),
}


@generic
def avg_slopes(
    fit: Model,
    newdata: Any = None,
    variables: str | Sequence[str] | None = None,
    *,
    by: str | Sequence[str] | None = None,
    vcov: Any = None,
    conf_level: float = 0.95,
    wts: Any = None,
    df: float = math.inf,
) -> AverageEffects:
    """Average marginal effects on the response's scale: R's `marginaleffects::avg_slopes`.

    Each row's slope goes through every term that the variable is in. A factor, or a variable of 0
    and 1, has each level compared with the first. An effect that cannot be estimated is NaN.

    Args:
        fit: A fit with a mean and a covariance.
        newdata: The rows to average over, in place of the fitted ones.
        variables: Columns of the data that the formula reads. By default, all.
        by: Columns whose groups each get their own average.
        vcov: Another covariance: a matrix, a function of the fit, or text such as "HC3".
        conf_level: The intervals' coverage.
        wts: The rows' weights in the average, as R text or an array. True takes the fit's.
        df: The degrees of freedom of t. By default the tests are of z.

    Returns:
        A DataFrame with marginaleffects' columns, which prints as R's does.

    >>> from rlinreg import avg_slopes, binomial, data, glm
    >>> avg_slopes(glm("am ~ hp + wt", binomial, data("mtcars")))["estimate"].round(4).tolist()
    [0.0016, -0.3596]
    """
    if isinstance(variables, dict):
        raise checks.refusal("variables", "names (avg_comparisons takes values)", variables)
    job = _Job(fit, newdata, by, vcov, conf_level, wts, df)
    effects = [
        (target, contrast)
        for target, _ in read_variables(job.population, variables)
        for contrast in (
            target.contrasts(None, job.population) if target.is_discrete else [target.slope()]
        )
    ]
    return job.compared(effects, "difference")


@generic
def avg_comparisons(
    fit: Model,
    newdata: Any = None,
    variables: Any = None,
    *,
    comparison: str = "difference",
    by: str | Sequence[str] | None = None,
    vcov: Any = None,
    conf_level: float = 0.95,
    wts: Any = None,
    df: float = math.inf,
) -> AverageEffects:
    """How the average prediction changes with a variable: R's `marginaleffects::avg_comparisons`.

    `fit`, `newdata`, `by`, `vcov`, `conf_level`, `wts` and `df` are as in `avg_slopes`.

    Args:
        variables: Names, or a dict of names and contrasts. A number takes an increase (by default
            1), "sd", "2sd", "iqr" or "minmax". A factor takes "reference" (the default),
            "sequential", "pairwise" or "minmax". Either takes two values, as `[low, high]`.
        comparison: Of the two averages: "difference", "ratio", "lnratio", or "lnor" for the log
            of their odds ratio. As in R, even a ratio is tested against 0.

    Returns:
        A DataFrame with marginaleffects' columns, which prints as R's does.

    >>> from rlinreg import avg_comparisons, data, lm
    >>> fit = lm("mpg ~ log(hp) * wt", data("mtcars"))
    >>> avg_comparisons(fit, variables={"hp": [100, 200]})["contrast"].tolist()
    ['200 - 100']
    """
    job = _Job(fit, newdata, by, vcov, conf_level, wts, df)
    if checks.choice("comparison", comparison, _COMPARISONS) != "difference":
        job.require_level()
    asked = read_variables(job.population, variables)
    effects = [(t, each) for t, given in asked for each in t.contrasts(given, job.population)]
    return job.compared(effects, comparison)


@generic
def avg_predictions(
    fit: Model,
    newdata: Any = None,
    variables: Any = None,
    *,
    by: str | Sequence[str] | None = None,
    vcov: Any = None,
    conf_level: float = 0.95,
    wts: Any = None,
    df: float = math.inf,
) -> AverageEffects:
    """The average prediction on the response's scale: R's `marginaleffects::avg_predictions`.

    `fit`, `newdata`, `by`, `vcov`, `conf_level`, `wts` and `df` are as in `avg_slopes`.

    Args:
        variables: Names, or a dict of names and values. Every row is given each combination of the
            values in turn: by default a factor's levels, and Tukey's five numbers of a number.

    Returns:
        A DataFrame with marginaleffects' columns, which prints as R's does.

    >>> from rlinreg import avg_predictions, data, lm
    >>> fit = lm("mpg ~ factor(cyl) + wt", data("mtcars"))
    >>> avg_predictions(fit, variables="cyl")["estimate"].round(2).tolist()
    [23.68, 19.42, 17.61]
    """
    job = _Job(fit, newdata, by, vcov, conf_level, wts, df)
    job.require_level()
    asked = [] if variables is None else read_variables(job.population, variables)
    targets = [target for target, _ in asked]
    names, grids = [t.name for t in targets], [t.grid(v, job.population) for t, v in asked]
    if math.prod(map(len, grids)) > limits.DISTINCT_VALUES:
        raise LimitError(f"variables gives over {limits.DISTINCT_VALUES:,} combinations.")
    cells = list(product(*grids))
    labels = {t.name: t.column([cell[at] for cell in cells]) for at, t in enumerate(targets)}
    scenarios = [Scenario(tuple(zip(names, cell, strict=True))) for cell in cells]
    by, types = [name for name in job.by if name not in names], {t.name: t.values for t in targets}
    averages = job.population.averages(scenarios, types, by)
    table = job.table(pd.DataFrame(labels, pd.RangeIndex(len(cells))), averages)
    table["df"] = job.df
    return table


class _Job:
    """The arguments that all three take."""

    def __init__(
        self, fit: Model, newdata: Any, by: Any, vcov: Any, level: float, wts: Any, df: float
    ) -> None:
        self.response = response(fit)
        fit.call.form.require_formula("An average effect")
        self.population = Population(fit, self.response, newdata, wts)
        names = [] if by is None or by is True else as_list(by)
        if not all(isinstance(name, str) for name in names):
            raise checks.refusal("by", "the names of columns", by)
        self.by = list(dict.fromkeys(names))
        self.level = checks.proportion("conf_level", level)
        self.df = read_df(df)
        given = annotated_covariance(fit, vcov)
        if given.matrix is None:
            root = residual_scale(fit) * covariance_root(fit)
        else:
            root = given_root(given.matrix)
        self.root, self.notes = over_all_coefficients(fit, root), given.notes

    def require_level(self) -> None:
        if why := self.response.why_no_level:
            raise RlinregError(f"{why} Use avg_slopes, or the differences of avg_comparisons.")

    @np.errstate(all="ignore")
    def compared(self, effects: list[tuple[Target, Contrast]], comparison: str) -> AverageEffects:
        if not effects:
            raise RlinregError("The variables have only one level, so there is no contrast.")
        scenarios = list({s: None for _, c in effects for s in (c.high, c.low) if s is not None})
        averages = self.population.averages(
            scenarios, {t.name: t.values for t, _ in effects}, self.by
        )
        scale, of_levels, of_change = _COMPARISONS[comparison]
        link, values = LINKS[scale], averages.values
        values[..., 0] = link.forward(values[..., 0])
        values[..., 1:] /= link.derivative(values[..., :1])
        found = dict(zip([None, *scenarios], [np.zeros_like(values[0]), *values], strict=True))
        high, low = np.array([(found[c.high], found[c.low]) for _, c in effects]).swapaxes(0, 1)
        changes = high - low
        if comparison == "ratio":
            ratios = high[..., :1] / low[..., :1]
            changes = (high - ratios * low) / low[..., :1]
            changes[..., :1] = ratios
        labels = [
            (target.name, of_levels.format(*c.ends) if c.ends else of_change.format(c.label))
            for target, c in effects
        ]
        names = pd.DataFrame(labels, columns=["term", "contrast"])
        table = self.table(names, averages._replace(values=changes))
        if self.df < math.inf:
            table["df"] = self.df
        pairs = zip(effects, changes, strict=True)
        if flat := [target.name for (target, c), each in pairs if not (c.low or each.any())]:
            table = table.noting(
                f"The means are flat in {listing(flat)}, or change only by steps, which have no "
                "slope. To compare two values, use avg_comparisons."
            )
        return table

    def table(self, labels: pd.DataFrame, averages: Averages) -> AverageEffects:
        """With a row of `labels` for each scenario or contrast."""
        (groups, found, notes), classes = averages, self.response.classes
        own = [*labels, *["group"] * bool(classes), *groups, *NUMBERS, "df"]
        if clashes := {name for name in own if own.count(name) > 1}:
            raise RlinregError(f"{listing(clashes)} is a column of the result too. Rename yours.")
        rows, is_effect = labels.merge(groups, how="cross"), list(labels) == ["term", "contrast"]
        if classes:
            rows = pd.DataFrame({"group": classes}).merge(rows, how="cross")
            rows.insert(int(is_effect), "group", rows.pop("group"))
        found = np.moveaxis(found, 2, 0).reshape(len(rows), -1)
        known = np.asarray(np.isfinite(found).all(axis=1))
        gradients = np.where(known[:, None], found[:, 1:], 0)
        if self.response.is_estimable:
            known &= self.response.is_estimable(gradients)
        if not known.all():
            warn(
                f"{counted(int((~known).sum()), 'average')} cannot be estimated, and so NaN is "
                "given. Aliased coefficients would matter, the formula has no value or no slope "
                "in some row, or a mean is outside the comparison's range."
            )
        errors = column_norms((gradients[:, : len(self.root)] @ self.root).T)
        values = np.where(known, found[:, 0], np.nan)
        errors = np.where(known & (errors > 0), errors, np.nan)
        tests = coefficient_tests(values, errors, self.df)
        with np.errstate(divide="ignore"):
            surprise = np.abs(np.log2(tests[:, 3]))
        bounds = intervals(values, errors, self.df, self.level)
        rows[NUMBERS] = np.column_stack([tests, surprise, bounds])
        if is_effect:
            # R sorts terms and contrasts as text, and keeps the order of classes and groups.
            of_class, _, of_group = np.indices((len(classes) or 1, len(labels), len(groups)))
            keys = rows["contrast"], of_class.ravel(), of_group.ravel(), rows["term"]
            rows = rows.iloc[np.lexsort(keys)]
        table = AverageEffects(rows.reset_index(drop=True))
        table.conf_level, table.scale = self.level, "probs" if classes else "response"
        return table.noting(*self.notes, *notes)
