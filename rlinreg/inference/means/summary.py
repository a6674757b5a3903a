"""Intervals and tests of means and contrasts, as a table with notes on how they were made."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats, Integers
from rlinreg.display.numbers import format_number
from rlinreg.errors import RlinregError, warn
from rlinreg.generics.dispatch import NoMethod, generic
from rlinreg.generics.reports import predict, summary
from rlinreg.inference.distributions import ratio
from rlinreg.inference.estimates import confint, vcov
from rlinreg.inference.means.averaging import check_size
from rlinreg.inference.means.grid import Basis, EmmGrid, EmmList
from rlinreg.inference.means.labels import mean_names
from rlinreg.inference.means.scales import Scale
from rlinreg.inference.means.table import MeansTable
from rlinreg.inference.multiplicity.families import SIMULTANEOUS, Family, means_compared
from rlinreg.inference.multiplicity.multivariate_t import length_tail
from rlinreg.inference.tidy import tidy
from rlinreg.solver.linear_algebra import column_norms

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
            (rows, Family(adjust, root[rows], options.df, options.side, options.scheffe_rank))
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


def way_back(grid: EmmGrid) -> Scale | None:
    """The scale to leave, if results are to be shown on that of the response."""
    scale = grid.scale if grid.options.type == "response" else None
    if scale and scale.inverse is None:
        raise RlinregError(
            f"The response {scale.name} has no known inverse, so its means cannot be taken back. "
            'Leave out type="response", and transform the summary\'s numbers yourself.'
        )
    return scale


def taken_back(scale: Scale | None, values: Floats, estimates: Floats) -> Floats:
    """Values, such as the ends of intervals, that belong to the estimates."""
    if scale is None or scale.inverse is None:
        return values
    with np.errstate(all="ignore"):
        if scale.stops_at_zero:
            values = np.where(values * estimates < 0, np.copysign(0.0, estimates), values)
        return scale.inverse(values)


def _bounds(grid: EmmGrid, inference: Inference) -> dict[str, Floats]:
    options, estimates = grid.options, inference.estimates
    margins = np.tile(inference.margins(options.level), (2, 1))
    if options.side:
        margins[int(options.side > 0)] = np.inf
    ends = taken_back(way_back(grid), estimates + margins * [[-1], [1]], estimates)
    names = ("asymp.LCL", "asymp.UCL") if options.df == math.inf else ("lower.CL", "upper.CL")
    return dict(zip(names, (ends.min(axis=0), ends.max(axis=0)), strict=True))


def _nulls(grid: EmmGrid) -> Floats:
    if np.size(grid.options.null) not in (1, len(grid)):
        raise RlinregError(f"null must be one number, or one for each of the {len(grid):,} rows.")
    return np.zeros(len(grid)) + grid.options.null


def _tests(grid: EmmGrid, inference: Inference) -> dict[str, Floats]:
    nulls = _nulls(grid)
    statistics = ratio(inference.estimates - nulls, inference.errors)
    shown = taken_back(way_back(grid), nulls, nulls)
    name = "z.ratio" if grid.options.df == math.inf else "t.ratio"
    tests = {name: statistics, "p.value": inference.p_values(statistics)}
    return {"null": shown} | tests if shown.any() else tests


def _notes(grid: EmmGrid, inference: Inference) -> list[str]:
    options, back, notes = grid.options, way_back(grid), []
    if grid.averaged:
        notes.append(f"Results are averaged over the levels of: {', '.join(grid.averaged)}")
    if grid.stuck_on:
        notes.append(
            f"Note: contrasts are still on the {grid.stuck_on} scale. Consider using\n"
            "      regrid() if you want contrasts of back-transformed estimates."
        )
    if grid.scale and not back:
        notes.append(f"Results are given on the {grid.scale.name} (not the response) scale.")
    if options.infer[0]:
        is_own = inference.adjust in (*SIMULTANEOUS, "none")
        method = inference.adjust if is_own else "bonferroni"
        notes.append(f"Confidence level used: {format_number(options.level)}")
        notes += inference.adjustment_note("Conf-level", method, "estimates")
        notes += [f"Intervals are back-transformed from the {back.name} scale"] if back else []
    if options.infer[1]:
        notes += inference.adjustment_note("P value", inference.adjust, "tests")
        if options.side:
            notes.append(f"P values are {'left' if options.side < 0 else 'right'}-tailed")
        notes += [f"Tests are performed on the {back.name} scale"] if back else []
    return [f"{note} " for note in notes]


def _label_columns(grid: EmmGrid) -> dict[str, Any]:
    back, columns = way_back(grid), {}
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
    inference, back = Inference.of(grid), way_back(grid)
    estimates, errors = inference.estimates, inference.errors
    column = back.column if back else grid.column
    numbers = {
        column: taken_back(back, estimates, estimates),
        "SE": errors * np.abs(back.derivative(estimates)) if back else errors,
        "df": np.where(grid.is_estimable, grid.options.df, np.nan),
    }
    numbers |= _bounds(grid, inference) if grid.options.infer[0] else {}
    numbers |= _tests(grid, inference) if grid.options.infer[1] else {}
    table = _table(grid, _label_columns(grid), numbers)
    table.estimate_column, table.footer = column, tuple(_notes(grid, inference))
    return table


@summary.register(EmmGrid)
def _summary(grid: EmmGrid, infer: Any = None, **options: Any) -> MeansTable:
    return summarised(grid.changed("summary", options | {"infer": infer}))


@confint.register(EmmGrid)
def _confint(grid: EmmGrid, **options: Any) -> MeansTable:
    return summarised(grid.changed("confint", options | {"infer": (True, False)}))


@generic
def test(means: object, null: Any = None, joint: bool = False, **options: Any) -> Any:
    """Tests of means or contrasts, without intervals: emmeans' `test`.

    `null` is on the scale of the linear predictor. `joint=True` gives one F test for each group,
    that all its rows have their null values. The other options are those of `emmeans`.

    >>> from rlinreg import data, emmeans, lm, test
    >>> means = emmeans(lm("weight ~ group", data("PlantGrowth")), "group")
    >>> test(means, null=5)["p.value"].round(3).tolist()
    [0.872, 0.097, 0.013]
    """
    raise NoMethod(means)


# Or pytest would collect it from any module that imports it.
vars(test)["__test__"] = False


@test.register(EmmGrid)
def _test(grid: EmmGrid, null: Any = None, joint: bool = False, **options: Any) -> pd.DataFrame:
    grid = grid.changed("test", options | {"infer": (False, True), "null": null})
    return _joint_tests(grid) if checks.flag("joint", joint) else summarised(grid)


def _joint_tests(grid: EmmGrid) -> pd.DataFrame:
    gaps, root, df, rows = grid.estimates - _nulls(grid), grid.root, grid.options.df, []
    if not np.isfinite(root).all():
        raise RlinregError("Some rows are not estimable, so there is no joint test of them all.")
    for group in grid.groups:
        standardized, _, rank, _ = np.linalg.lstsq(root[group], gaps[group], rcond=1e-9)
        wald = standardized @ standardized
        labels = [grid.labels[name][group[0]] for name in grid.by]
        p = float(length_tail(wald**0.5, int(rank), df)) if rank else math.nan
        rows.append([*labels, rank, df, ratio(wald, rank), p])
    return pd.DataFrame(rows, columns=[*grid.by, "df1", "df2", "F.ratio", "p.value"])


@generic
def regrid(means: object) -> EmmGrid:
    """Means moved to the response's scale, so that contrasts are differences there: `regrid`.

    Their covariance is by the delta method.

    >>> from rlinreg import data, emmeans, lm, pairs, regrid, summary
    >>> means = emmeans(lm("log(breaks) ~ wool + tension", data("warpbreaks")), "wool")
    >>> summary(pairs(regrid(means)))["estimate"].round(2).tolist()
    [3.89]
    """
    raise NoMethod(means)


@regrid.register(EmmGrid)
def _regrid(grid: EmmGrid) -> EmmGrid:
    back = way_back(grid.changed("regrid", {"type": "response"}))
    if back is None:
        return grid
    eta, known = grid.estimates, grid.is_estimable[:, None]
    root = np.where(known, back.derivative(eta)[:, None] * grid.root, 0)
    basis = Basis(np.nan_to_num(taken_back(back, eta, eta)), root)
    linfct, offsets = np.where(known, np.eye(len(grid)), np.nan), np.zeros(len(grid))
    return replace(
        grid, linfct=linfct, offsets=offsets, basis=basis, column=back.column, scale=None
    )


@predict.register(EmmGrid)
def _predict(grid: EmmGrid, *, type: str | None = None) -> pd.Series:
    back = way_back(grid.changed("predict", {"type": type}))
    return pd.Series(taken_back(back, grid.estimates, grid.estimates), mean_names(grid.labels))


@vcov.register(EmmGrid)
def _vcov(grid: EmmGrid) -> pd.DataFrame:
    check_size(len(grid) ** 2, [*grid.labels])
    root, names = grid.root, mean_names(grid.labels)
    return pd.DataFrame(root @ root.T, names, names)


@tidy.register(EmmGrid)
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


summary.register(EmmList)(lambda parts, *given, **named: parts._mapped(summary, *given, **named))
confint.register(EmmList)(lambda parts, **options: parts._mapped(confint, **options))
test.register(EmmList)(lambda parts, *given, **named: parts._mapped(test, *given, **named))
