"""`coefplot`: the coefficients of one fit or several, with their intervals."""

import re
from collections.abc import Mapping, Sequence
from itertools import product
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from rlinreg import checks
from rlinreg.arrays import Floats
from rlinreg.design.specification import INTERCEPT, CodedTerm, Design
from rlinreg.errors import RlinregError, listing, warn
from rlinreg.formula.syntax import Name, walk
from rlinreg.frame.values import CODED
from rlinreg.inference.covariances.given import read_covariance
from rlinreg.inference.estimates import (
    intervals,
    reported,
    require_tests,
    standard_errors,
    usual_df,
)
from rlinreg.interface.dispatch import generic, has_method
from rlinreg.interface.hooks import contrast_df, estimates
from rlinreg.interface.model import Model
from rlinreg.plots.canvas import GUIDE, one_axes
from rlinreg.plots.series import Series, draw_series, label_ratios, legend_beside
from rlinreg.plots.text import LITERAL, LONGEST_LABEL, name_axes, name_levels, one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LABELS = 60
_NUMBER = re.compile(r"-?\d+\.?\d*(e[-+]\d+)?")
# Past this, exponentials leave no room for a logarithmic axis's margins.
_LARGEST_LOG = 200


class _Row(NamedTuple):
    """A coefficient. If it is that of a `level`, `factor` names the variable."""

    name: str
    label: str
    term: str = ""
    factor: str = ""
    level: str = ""
    place: int = 0
    is_baseline: bool = False


@generic
def coefplot(
    fit: Any,
    *,
    keep: str | Sequence[str] | None = None,
    omit: str | Sequence[str] | None = None,
    intercept: bool = False,
    baseline: bool = False,
    vcov: Any = None,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    vertical: bool | None = None,
    main: str = "",
    xlab: str | None = None,
    ylab: str | None = None,
    ax: Any = None,
) -> "Axes":
    """Draw coefficients with Wald's intervals, or for `pcr` and `plsr` R's `pls::coefplot`.

    `main`, `xlab` and `ylab` label the plot, and `ax` is as in `abline`. A coefficient that has no
    estimate is left out, as are thresholds and the bases of smooths. A fit without valid tests has
    no intervals, and a multinomial one has a series for each class.

    Args:
        fit: A fit, a list of fits, or a dict of them by the names for the legend.
        keep: Regular expressions, of which a coefficient's name must match one.
        omit: Those of which it must match none.
        intercept: Whether to draw the intercept too.
        baseline: Whether to draw each factor's baseline, as a hollow point with no effect.
        vcov: Another covariance, as in `coeftest`, or a list with one for each fit.
        conf_level: The intervals' coverage.
        exponentiate: Whether to draw odds or rate ratios, on a logarithmic axis.
        vertical: Whether the intervals stand upright. By default they do for one factor with its
            baseline, as in an event study.

    Other Parameters:
        ncomp (int | list): For `pcr` and `plsr`, which take only this, `intercept`, the labels and
            the styles of `abline`: the counts of components, with a line for each.

    Returns:
        The Axes.

    >>> from rlinreg import coefplot, data, lm
    >>> ax = coefplot(lm("mpg ~ wt + factor(cyl)", data("mtcars")), keep="cyl", baseline=True)
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['4', '6', '8']
    """
    many = dict(enumerate(fit, 1)) if isinstance(fit, list | tuple) else fit
    fits = dict(many) if isinstance(many, Mapping) else {"": fit}
    vcovs = vcov if len(fits) > 1 and isinstance(vcov, list | tuple) else [vcov] * len(fits)
    if not fits or len(vcovs) != len(fits):
        raise RlinregError("coefplot() needs at least one fit, and one vcov or one for each.")
    level = checks.proportion("conf_level", conf_level)
    is_ratio = checks.flag("exponentiate", exponentiate)
    wanted, unwanted = _patterns("keep", keep), _patterns("omit", omit)
    intercept, baseline = checks.flag("intercept", intercept), checks.flag("baseline", baseline)

    def is_shown(name: str) -> bool:
        is_kept = any(p.search(name) for p in wanted) if wanted else INTERCEPT not in name
        is_kept |= intercept and INTERCEPT in name
        return is_kept and not any(p.search(name) for p in unwanted)

    tables, titles, names = [], [], []
    for (key, each), covariance in zip(fits.items(), vcovs, strict=True):
        found, parts = _estimates(each, covariance, level), reported(each)
        for part in parts:
            own = pd.DataFrame(found[part.rows], part.names)
            tables.append(_labelled(each, own.loc[[*map(is_shown, part.names)]], baseline))
            of_class = part.response if len(parts) > 1 else ""
            titles.append(f"{key if many is fit else f'({key})'} {of_class}".strip())
            names += [*part.names]
    rows = list({row.name: row for table in tables for row in table}.values())
    if not rows:
        raise RlinregError(f"keep, omit and intercept leave nothing to draw, of {listing(names)}.")
    rows = _in_order(rows)
    is_one_factor = len({row.term for row in rows}) == 1 and bool(rows[0].factor)
    upright = is_one_factor and baseline if vertical is None else checks.flag("vertical", vertical)
    places, series = {row.name: place for place, row in enumerate(rows)}, []
    for title, table in zip(titles, tables, strict=True):
        numbers = np.array([*table.values()]).reshape(-1, 3).T
        numbers = _ratios(numbers) if is_ratio else numbers
        spots = np.array([places[row.name] for row in table], dtype=float)
        hollow = [at for at, row in enumerate(table) if row.is_baseline]
        series.append(Series(title, spots, numbers, hollow))

    axes = one_axes(ax)
    keys = draw_series(axes, series, upright=upright, joined=False)
    (axes.axhline if upright else axes.axvline)(int(is_ratio), zorder=0, **GUIDE)
    if is_ratio:
        (axes.set_yscale if upright else axes.set_xscale)("log")
        label_ratios(axes.yaxis if upright else axes.xaxis)
    labels = [row.level if is_one_factor else row.label for row in rows]
    if upright:
        name_levels(axes.xaxis, labels, most=_MOST_LABELS // 3)
        axes.set_xlim(-0.5, len(rows) - 0.5)
    else:
        shown = range(0, len(rows), -(-len(rows) // _MOST_LABELS))
        axes.set_yticks(shown, [one_line(labels[at], LONGEST_LABEL) for at in shown], **LITERAL)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        if ax is None:
            height = 1.2 + len(shown) * min(0.17 + 0.11 * len(series), 12 / len(shown))
            axes.figure.set_figheight(max(2.2, height))  # type: ignore[union-attr]
    has_intervals = any(np.isfinite(each.numbers[1]).any() for each in series)
    scale = "Ratio" if is_ratio else "Estimate"
    scale += f" and {100 * level:g}% confidence interval" * has_intervals
    x, y = (rows[0].factor * is_one_factor, scale)[:: 1 if upright else -1]
    name_axes(axes, x if xlab is None else xlab, y if ylab is None else ylab)
    axes.set_title(main, **LITERAL)
    if len(series) > 1:
        legend_beside(axes, keys, titles)
    return axes


def _patterns(argument: str, given: Any) -> list[re.Pattern[str]]:
    try:
        texts = [given] if isinstance(given, str) else [] if given is None else given
        return [re.compile(text) for text in texts]
    except (re.error, TypeError):
        raise checks.refusal(argument, "regular expressions", given) from None


def _estimates(fit: Model, vcov: Any, level: float) -> Floats:
    values = estimates(fit)
    bounds = np.full((len(values), 2), np.nan)
    if vcov is not None or has_method(contrast_df, fit):
        require_tests(fit)
        errors = standard_errors(fit, read_covariance(fit, vcov))
        bounds = intervals(values, errors, usual_df(fit, "summary"), level)
    return np.column_stack([values, bounds])


def _ratios(numbers: Floats) -> Floats:
    if (np.abs(numbers[0]) > _LARGEST_LOG).any():
        raise RlinregError("A ratio is too far from 1 to draw. Omit it, or rescale its variable.")
    return np.exp(numbers.clip(-_LARGEST_LOG, _LARGEST_LOG))


def _labelled(fit: Model, table: pd.DataFrame, baseline: bool) -> dict[_Row, Any]:
    """Each row's estimate and interval, with the baselines of the terms that are shown."""
    table = table[table[0].notna()]
    if not table.index.is_unique:
        twice = listing(table.index[table.index.duplicated()])
        raise RlinregError(f"Several coefficients are called {twice}. Rename a variable.")
    design = fit.recipe.design
    rows = [row for term in design.terms for row in _term_rows(design, term)]
    named = {row.name: row for row in rows if not row.is_baseline}
    pairs = zip(table.index, table.to_numpy(), strict=True)
    numbers = {named.get(name, _Row(name, name, name)): values for name, values in pairs}
    terms = {row.term for row in numbers if baseline}
    baselines = [row for row in rows if row.is_baseline and row.term in terms]
    if baseline and not baselines:
        warn("No term that is drawn has a baseline: that takes a factor with treatment contrasts.")
    return numbers | dict.fromkeys(baselines, np.array([0, np.nan, np.nan]))


def _term_rows(design: Design, term: CodedTerm) -> list[_Row]:
    """If just one of its variables has several columns, and is a factor, they go by its levels."""
    parts = {text: _variable_rows(design, term, text) for text in term.variables}
    factor = max(parts, key=lambda text: len(parts[text]))
    for text in parts.keys() - {factor}:
        parts[text] = [row for row in parts[text] if not row.is_baseline]
    if any(len(parts[text]) > 1 for text in parts.keys() - {factor}):
        parts[factor], factor = [row for row in parts[factor] if not row.is_baseline], ""
    rows: list[_Row] = []
    for cell in (cell[::-1] for cell in product(*[*parts.values()][::-1])):
        main = dict(zip(parts, cell, strict=True)).get(factor, _Row("", ""))
        name = ":".join(row.name for row in cell)
        label = " \N{MULTIPLICATION SIGN} ".join(row.label for row in cell)
        rows.append(main._replace(name=name, label=label, term=term.label, place=len(rows)))
    return rows


def _variable_rows(design: Design, term: CodedTerm, text: str) -> list[_Row]:
    variable, names = design.variables[text], [text + end for end in design.suffixes(term, text)]
    if variable.levels:
        coding = design.coding(term, text)
        is_used = np.count_nonzero(coding, axis=1) > 0
        # Only dummies stand for single levels.
        if np.array_equal(coding[is_used], np.eye(len(names))):
            inner = {n.name for n in walk(variable.node) if isinstance(n, Name)}
            is_plain = len(inner) == 1 and variable.kind in CODED
            factor, own = inner.pop() if is_plain else text, iter(names)
            rows = []
            for level, used in zip(variable.levels.labels, is_used, strict=True):
                row = _Row(next(own) if used else text + level, f"{factor}: {level}")
                rows.append(row._replace(factor=factor, level=level, is_baseline=not used))
            return rows
    return [_Row(name, name) for name in names]


def _in_order(rows: list[_Row]) -> list[_Row]:
    """A term's rows stay together. Levels that are numbers rise, wherever the baseline is."""
    terms: dict[str, list[_Row]] = {}
    for row in rows:
        terms.setdefault(row.term, []).append(row)
    for own in terms.values():
        are_numbers = all(_NUMBER.fullmatch(row.level) for row in own)
        own.sort(key=(lambda row: float(row.level)) if are_numbers else attrgetter("place"))
    return [row for own in terms.values() for row in own]
