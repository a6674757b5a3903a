"""Intervals and tests of means and contrasts, as a table with notes on how they were made."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers, ratio
from rlinreg.broom.tidy import tidy
from rlinreg.display.numbers import format_number
from rlinreg.errors import RlinregError, warn
from rlinreg.inference.estimates import confint
from rlinreg.interface.dispatch import NoMethod, generic, register
from rlinreg.interface.generics import summary
from rlinreg.interface.hooks import df_method
from rlinreg.interface.model import Model
from rlinreg.linalg.dense import column_norms
from rlinreg.marginal_means.grid import EmmGrid, EmmList
from rlinreg.marginal_means.multiplicity.families import SIMULTANEOUS, Family, means_compared
from rlinreg.marginal_means.multiplicity.multivariate_t import length_tail
from rlinreg.marginal_means.steps import derivative
from rlinreg.marginal_means.table import MeansTable

_TIDY_COLUMNS = {
    "SE": "std.error",
    **dict.fromkeys(["emmean", "estimate"], "estimate"),
    **dict.fromkeys(["lower.CL", "asymp.LCL"], "conf.low"),
    **dict.fromkeys(["upper.CL", "asymp.UCL"], "conf.high"),
    **dict.fromkeys(["t.ratio", "z.ratio"], "statistic"),
}


class Inference(NamedTuple):
    """On the scale of the linear predictor. Each group's rows that can be tested are a family."""

    estimates: Floats
    errors: Floats
    adjust: str
    families: list[tuple[Integers, Family]]

    @classmethod
    def of(cls, grid: EmmGrid) -> "Inference":
        root, options, adjust = grid.root, grid.options, _adjustment(grid)
        errors = column_norms(np.nan_to_num(root).T)
        errors[np.isnan(root).any(axis=1) | ~grid.is_estimable] = np.nan
        families = [
            (rows, Family(adjust, root[rows], grid.dfs[rows], options.side, options.scheffe_rank))
            for rows in (group[errors[group] > 0] for group in grid.groups)
            if len(rows)
        ]
        return cls(grid.estimates, errors, adjust, families)

    def margins(self, level: float) -> Floats:
        margins = self.errors.copy()
        for rows, family in self.families:
            margins[rows] *= family.multiplier(level)
        return margins

    def p_values(self, statistics: Floats) -> Floats:
        p = np.full(len(statistics), np.nan)
        for rows, family in self.families:
            p[rows] = family.p_values(statistics[rows])
        return p

    def adjustment_note(self, title: str, method: str, noun: str) -> list[str]:
        if method == "none" or not self.families:
            return []
        sizes = {each.rank if method == "scheffe" else each.size for _, each in self.families}
        size, is_one = max(sizes), len(sizes) == 1
        if method == "scheffe":
            scope = f"with rank {size}" if is_one else "with varying rank"
        elif method == "tukey":
            family = f"comparing a family of {format_number(means_compared(size), 3)} estimates"
            scope = f"for {family if is_one else 'varying family sizes'}"
        else:
            scope = f"for {size if is_one else 'varying numbers of'} {noun}"
        return [f"{title} adjustment: {method} method {scope}"]


def _adjustment(grid: EmmGrid) -> str:
    """The adjustment that was asked for, or Šidák's where that one does not hold."""
    adjust = grid.options.adjust
    if len(grid) == len(grid.groups) and adjust != "scheffe":
        return "none"
    if grid.options.side and adjust in ("tukey", "scheffe", "dunnettx"):
        warn(f'adjust="{adjust}" is not for one-sided inference, so "sidak" is used.')
    elif adjust == "tukey" and grid.pairs_by != frozenset(grid.by):
        warn('adjust="tukey" is only for one set of pairwise comparisons, so "sidak" is used.')
    else:
        return adjust
    return "sidak"


def _bounds(grid: EmmGrid, inference: Inference) -> dict[str, Floats]:
    options, estimates = grid.options, inference.estimates
    margins = np.tile(inference.margins(options.level), (2, 1))
    if options.side:
        margins[int(options.side > 0)] = np.inf
    ends = grid.on_shown_scale(estimates + margins * [[-1], [1]], estimates)
    names = ("asymp.LCL", "asymp.UCL") if grid.is_asymptotic else ("lower.CL", "upper.CL")
    return dict(zip(names, (ends.min(axis=0), ends.max(axis=0)), strict=True))


def _nulls(grid: EmmGrid) -> Floats:
    if np.size(grid.options.null) not in (1, len(grid)):
        raise RlinregError(f"null must be one number, or one for each of the {len(grid):,} rows.")
    return np.zeros(len(grid)) + grid.options.null


def _tests(grid: EmmGrid, inference: Inference) -> dict[str, Floats]:
    nulls = _nulls(grid)
    statistics = ratio(inference.estimates - nulls, inference.errors)
    shown = grid.on_shown_scale(nulls)
    name = "z.ratio" if grid.is_asymptotic else "t.ratio"
    tests = {name: statistics, "p.value": inference.p_values(statistics)}
    return {"null": shown} | tests if shown.any() else tests


def _footer(grid: EmmGrid, inference: Inference) -> list[str]:
    options, scale, back, notes = grid.options, grid.scale, grid.back_transformation, []
    if grid.averaged:
        notes.append(f"Results are averaged over the levels of: {', '.join(grid.averaged)}")
    if isinstance(fit := options.df or grid.basis.df, Model) and (method := df_method(fit)):
        notes.append(f"Degrees-of-freedom method: {method}")
    if scale and not back and (options.type == "response" or not scale.is_change_of_units):
        notes.append(
            f"Note: contrasts are still on the {scale.name} scale. Consider using\n"
            "      regrid() if you want contrasts of back-transformed estimates."
            if scale.steps == ()
            else f"Results are given on the {scale.name} (not the response) scale."
        )
    if options.infer[0]:
        is_own = inference.adjust in (*SIMULTANEOUS, "none")
        method = inference.adjust if is_own else "bonferroni"
        notes.append(f"Confidence level used: {format_number(options.level)}")
        notes += inference.adjustment_note("Conf-level", method, "estimates")
        notes += [f"Intervals are back-transformed from the {back.full_name} scale"] if back else []
    if options.infer[1]:
        notes += inference.adjustment_note("P value", inference.adjust, "tests")
        if options.side:
            notes.append(f"P values are {'left' if options.side < 0 else 'right'}-tailed")
        notes += [f"Tests are performed on the {back.full_name} scale"] if back else []
    return [f"{note} " for note in notes]


def _differences_from_r(grid: EmmGrid, inference: Inference, p_values: Floats) -> list[str]:
    notes: list[str] = []
    if grid.scale and grid.options.type == "response":
        notes += grid.scale.notes(grid.estimates)
    size = max((family.size for _, family in inference.families), default=0)
    # Smaller p-values print alike, as <0.0001.
    if grid.options.infer[0] or (p_values >= 1e-4).any():
        if inference.adjust == "dunnettx" and size > 1:
            notes.append("Dunnett's distribution is exact here. R approximates it.")
        if inference.adjust == "mvt" and size > 2:
            notes.append("R simulates the mvt adjustment, so its last digits vary and may differ.")
    return notes


def _label_columns(grid: EmmGrid) -> dict[str, Any]:
    back, columns = grid.back_transformation, {}
    for name, labels in grid.labels.items():
        if labels.dtype != object:
            columns[name] = labels
            continue
        codes, levels = pd.factorize(labels)
        if back and back.column.endswith("ratio") and name in grid.primary:
            levels = np.array([level.replace(" - ", " / ") for level in levels], dtype=object)
        columns[name] = pd.Categorical.from_codes(codes, pd.Index(levels), validate=False)
    return columns


def _table(grid: EmmGrid, labels: dict[str, Any], numbers: dict[str, Any]) -> MeansTable:
    if clash := sorted(labels.keys() & numbers.keys()):
        raise RlinregError(f"The table has its own column {clash[0]!r}. Rename that variable.")
    table = MeansTable(labels | numbers)
    table.by = grid.by
    return table


def summarised(grid: EmmGrid) -> MeansTable:
    inference, back = Inference.of(grid), grid.back_transformation
    estimates, errors = inference.estimates, inference.errors
    column = back.column if back else grid.column
    numbers = {
        column: grid.on_shown_scale(estimates),
        "SE": errors * np.abs(derivative(back.invertible(), estimates)) if back else errors,
        "df": grid.dfs,
    }
    numbers |= _bounds(grid, inference) if grid.options.infer[0] else {}
    numbers |= _tests(grid, inference) if grid.options.infer[1] else {}
    table = _table(grid, _label_columns(grid), numbers)
    table.estimate_column, table.footer = column, tuple(_footer(grid, inference))
    p_values = numbers.get("p.value", np.empty(0))
    return table.noting(*grid.notes, *_differences_from_r(grid, inference, p_values))


@register(summary, EmmGrid)
def _summary(grid: EmmGrid, infer: Any = None, **options: Any) -> MeansTable:
    return summarised(grid.changed("summary", options | {"infer": infer}))


@register(confint, EmmGrid)
def _confint(grid: EmmGrid, **options: Any) -> MeansTable:
    return summarised(grid.changed("confint", options | {"infer": (True, False)}))


@generic
def test(means: object, null: Any = None, joint: bool = False, **options: Any) -> pd.DataFrame:
    """Tests of means or contrasts, without intervals: emmeans' `test`.

    Args:
        means: The result of `emmeans` or `contrast`, whose options it takes too.
        null: The value that is tested, on the scale of the linear predictor.
        joint: Whether to give one F test for each group, that all its rows have their null values.

    Returns:
        A DataFrame with a row for each test, or one for each part of an `EmmList`.

    >>> from rlinreg import data, emmeans, lm, test
    >>> means = emmeans(lm("weight ~ group", data("PlantGrowth")), "group")
    >>> test(means, null=5)["p.value"].round(3).tolist()
    [0.872, 0.097, 0.013]
    """
    raise NoMethod(means)


# Or pytest would collect it from any module that imports it.
vars(test)["__test__"] = False


@register(test, EmmGrid)
def _test(grid: EmmGrid, null: Any = None, joint: bool = False, **options: Any) -> pd.DataFrame:
    grid = grid.changed("test", options | {"infer": (False, True), "null": null})
    return _joint_tests(grid) if checks.flag("joint", joint) else summarised(grid)


def _joint_tests(grid: EmmGrid) -> pd.DataFrame:
    gaps, root, rows = grid.estimates - _nulls(grid), grid.root, []
    if not np.isfinite(root).all():
        raise RlinregError("Some rows are not estimable, so there is no joint test of them all.")
    for group in grid.groups:
        standardized, _, rank, _ = np.linalg.lstsq(root[group], gaps[group], rcond=1e-9)
        wald, df = standardized @ standardized, grid.joint_df(group, int(rank))
        labels = [grid.labels[name][group[0]] for name in grid.by]
        p = float(length_tail(wald**0.5, int(rank), df)) if rank else math.nan
        rows.append([*labels, rank, df, ratio(wald, rank), p])
    return pd.DataFrame(rows, columns=[*grid.by, "df1", "df2", "F.ratio", "p.value"])


@register(tidy, EmmGrid)
def _tidy(
    grid: EmmGrid, conf_int: bool = False, conf_level: float = 0.95, **options: Any
) -> pd.DataFrame:
    infer = checks.flag("conf_int", conf_int), True
    summary = summarised(grid.changed("tidy", {"infer": infer, "level": conf_level} | options))
    is_adjusted = any(note.startswith("P value adjustment") for note in summary.footer)
    names = _TIDY_COLUMNS | ({"p.value": "adj.p.value"} if is_adjusted else {})
    table = summary.rename(columns={k: v for k, v in names.items() if k not in grid.labels})
    table = table.astype({name: str for name in grid.labels if grid.labels[name].dtype == object})
    if not grid.term:
        return table
    table = table[[*grid.by, *(name for name in table.columns if name not in grid.by)]]
    table.insert(len(grid.by), "term", grid.term, allow_duplicates=True)
    table.insert(len(grid.labels) + 1, "null.value", _nulls(grid))
    return table


register(summary, EmmList)(lambda parts, *given, **named: parts._mapped(summary, *given, **named))
register(confint, EmmList)(lambda parts, **options: parts._mapped(confint, **options))
register(test, EmmList)(lambda parts, *given, **named: parts._mapped(test, *given, **named))
