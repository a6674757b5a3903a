"""The parts of a table of models. Each gives its lines, and R names each by a letter."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby, repeat, zip_longest
from typing import Any, NamedTuple

import numpy as np

from rlinreg.regression_tables import covariates
from rlinreg.regression_tables.cells import Cell, Figures, Kind, Row, Rule, Run, plain
from rlinreg.regression_tables.columns import Column
from rlinreg.regression_tables.covariates import Covariate
from rlinreg.regression_tables.description import Statistic
from rlinreg.regression_tables.settings import Settings

_SQUARED = Run("2", Kind.RAISED)
_STATISTIC_LABELS = {
    "rsq": Cell((Run("R"), _SQUARED)),
    "adj.rsq": Cell((Run("Adjusted R"), _SQUARED)),
    "within.rsq": Cell((Run("Within R"), _SQUARED)),
    "within.adj.rsq": Cell((Run("Adjusted Within R"), _SQUARED)),
    "ll": plain("Log Likelihood"),
    "theta": plain("theta"),
    "aic": plain("Akaike Inf. Crit."),
    "bic": plain("Bayesian Inf. Crit."),
    "ser": plain("Residual Std. Error"),
    "f": plain("F Statistic"),
    "chisq.f": plain("Chi-squared"),
}
Lines = Iterator[Row | Rule]
Stars = list[tuple[float, str]]


def _inequalities(stars: Stars, figures: Figures) -> list[Cell]:
    runs: list[Run] = []
    for cutoff, sign in stars:
        runs += [Run("; "), Run(sign, Kind.RAISED), Run("p<"), figures.exact(cutoff)]
    return [Cell(tuple(runs[1:]))] if runs else []


def _sentences(stars: Stars, figures: Figures) -> list[Cell]:
    sentence = "Significant at the {} percent level."
    return [
        Cell((Run(sign, Kind.RAISED), Run(sentence.format(figures.exact(100 * cutoff).text))))
        for cutoff, sign in reversed(stars)
    ]


class Style(NamedTuple):
    layout: str = "=!ldmc#b-t-o-as=!n"
    caption: Cell = plain("Dependent variable:", italic=True)
    observations: Cell = plain("Observations")
    notes_label: Cell = plain("Note:", italic=True)
    notes_align: str = "r"
    legend: Callable[[Stars, Figures], list[Cell]] = _inequalities


_JOURNAL = Style(caption=Cell(), notes_label=plain("Notes:", italic=True), legend=_sentences)
STYLES = {
    "default": Style(),
    "aer": _JOURNAL._replace(layout="=!ldmc#b-toas-n", notes_align="l"),
    "qje": _JOURNAL._replace(layout="=!ldmc#b-toas=!n", observations=plain("N", italic=True)),
}


@dataclass(frozen=True)
class Contents:
    """The models' numbers and the settings, from which every part is made."""

    columns: Sequence[Column]
    settings: Settings

    @property
    def style(self) -> Style:
        return STYLES[self.settings.style]

    @cached_property
    def numbers(self) -> list[dict[Covariate, list[float]]]:
        pairs = zip(covariates.covariates_of(self.columns), self.columns, strict=True)
        return [dict(zip(rows, column.numbers.tolist(), strict=True)) for rows, column in pairs]

    @cached_property
    def every_covariate(self) -> list[Covariate]:
        return covariates.ordered([list(each) for each in self.numbers], self.settings)

    def row(self, label: Cell, cells: Iterable[Cell], spaced: bool = False) -> Row:
        """With cells added or cut, to span the models exactly."""
        room, fitted = len(self.columns), []
        for cell in cells:
            if room:
                fitted.append(cell._replace(span=min(cell.span, room)))
                room -= fitted[-1].span
        return Row(label, (*fitted, *[Cell()] * room), spaced)

    def note(self, label: Cell, note: Cell) -> Row:
        align = self.settings.notes_align or self.style.notes_align
        return Row(label, (note._replace(span=len(self.columns), align=align),), role="note")

    def spans(self, keys: Iterable[Any]) -> list[tuple[Any, int]]:
        """Neighbours that are alike share a heading."""
        if not self.settings.multicolumn:
            return [(key, 1) for key in keys]
        return [(key, len(list(run))) for key, run in groupby(keys)]

    def stars(self, p_value: float) -> tuple[Run, ...]:
        earned = [sign for cutoff, sign in self.settings.stars if p_value < cutoff]
        return (Run(earned[-1], Kind.RAISED),) if earned and earned[-1] else ()


def _caption(contents: Contents) -> Lines:
    given = contents.settings.dep_var_caption
    cell = contents.style.caption if given is None else contents.settings.cell(given)
    if cell.runs:
        yield contents.row(Cell(), [cell._replace(span=len(contents.columns))])
        yield Rule.SHORT


def _responses(contents: Contents) -> Lines:
    if contents.settings.dep_var_labels_include:
        spans = contents.spans(each.response for each in contents.columns)
        labels = contents.settings.dep_var_labels
        cells = [
            contents.settings.cell(label, name)._replace(span=span)
            for (name, span), label in zip_longest(spans, labels[: len(spans)])
        ]
        yield contents.row(Cell(), cells, spaced=True)


def _methods(contents: Contents) -> Lines:
    wanted, methods = contents.settings.model_names, {each.method for each in contents.columns}
    if len(methods) > 1 if wanted is None else wanted:
        spans = contents.spans((each.response, each.method) for each in contents.columns)
        lines = zip_longest(*(method for (_, method), _ in spans), fillvalue="")
        for number, line in enumerate(lines):
            cells = [
                plain(text, italic=True)._replace(span=span)
                for text, (_, span) in zip(line, spans, strict=True)
            ]
            yield contents.row(Cell(), cells, spaced=not number)


def _column_labels(contents: Contents) -> Lines:
    if labels := contents.settings.column_labels:
        pairs = zip(labels, chain(contents.settings.column_separate, repeat(1)), strict=False)
        yield contents.row(
            Cell(), [contents.settings.cell(text)._replace(span=span) for text, span in pairs]
        )


def _model_numbers(contents: Contents) -> Lines:
    count = len(contents.columns)
    if count > 1 and contents.settings.model_numbers is not False:
        yield contents.row(Cell(), [plain(f"({place + 1})") for place in range(count)], spaced=True)


def _object_names(contents: Contents) -> Lines:
    if contents.settings.object_names:
        names = [plain(each.object_name) for each in contents.columns]
        yield contents.row(Cell(), names, spaced=True)


def _coefficients(contents: Contents) -> Lines:
    settings, every = contents.settings, contents.every_covariate
    shown, lines = covariates.kept(every, settings), _reported_lines(settings)
    for covariate, label in zip(shown, covariates.labels_of(shown, every, settings), strict=True):
        for is_named, items in lines:
            cells = [
                _entry(contents, items, numbers.get(covariate)) for numbers in contents.numbers
            ]
            name = contents.settings.cell(label, covariate.shown_names[0]) if is_named else Cell()
            yield contents.row(name, cells)
        if not (settings.no_space or settings.single_row):
            yield contents.row(Cell(), [])


def _reported_lines(settings: Settings) -> list[tuple[bool, list[str]]]:
    """For each line of a coefficient: whether it bears the name, and its items, such as "c*"."""
    lines: list[tuple[bool, list[str]]] = []
    for name, item in re.findall(r"(?=.)(v?)([cstp]\*?)?", settings.report):
        if settings.single_row and item.startswith("s") and lines and not name:
            lines[-1][1].append(item)
        else:
            lines.append((bool(name), [item] if item else []))
    return lines


def _entry(contents: Contents, items: list[str], numbers: list[float] | None) -> Cell:
    if numbers is None or math.isnan(numbers[0]):
        return Cell()
    runs: list[Run] = []
    for item in items:
        if figure := _figure(contents.settings, item[0], numbers):
            runs += [Run(" "), *figure, *(contents.stars(numbers[3]) if "*" in item else ())]
    is_one_number = sum(run.kind is Kind.NUMBER for run in runs) == 1
    return Cell(tuple(runs[1:]), decimal=is_one_number and items[0][0] in "cs")


def _figure(settings: Settings, letter: str, numbers: list[float]) -> list[Run]:
    number, bounds = settings.figures.number, numbers[4:]
    values = bounds if letter == "s" and bounds else [numbers["cstp".index(letter)]]
    if any(map(math.isnan, values)):
        return []
    runs = [number(values[0], upwards=letter == "p")]
    if len(values) == 2:
        runs += [Run(settings.ci_separator), number(values[1])]
    if letter == "s":
        return [Run("("), *runs, Run(")")]
    return runs if letter == "c" else [Run(f"{letter} = "), *runs]


def _omitted(contents: Contents) -> Lines:
    settings = contents.settings
    yes, no = map(contents.settings.cell, settings.omit_yes_no)
    for choice, label in zip(settings.omit, settings.omit_labels, strict=False):
        omitted = covariates.matching("omit", choice, contents.every_covariate)
        cells = [no if each.keys().isdisjoint(omitted) else yes for each in contents.numbers]
        yield contents.row(contents.settings.cell(label), cells)


def _added(contents: Contents) -> Lines:
    for line in contents.settings.add_lines:
        label, *cells = map(contents.settings.cell, line or [None])
        yield contents.row(label, cells)


def _statistics(contents: Contents) -> Lines:
    settings = contents.settings
    for code, label in ({"n": contents.style.observations} | _STATISTIC_LABELS).items():
        if not settings.shows_statistic(code):
            continue
        found = [each.statistics.get(code, Statistic(math.nan)) for each in contents.columns]
        dfs = [_df(settings, each) for each in found if not math.isnan(each.value)]
        # Degrees of freedom that the models share are said once, in the label.
        is_shared = len(dfs) > 1 and len(set(dfs)) == 1
        if dfs:
            cells = [_statistic(contents, code, each, not is_shared) for each in found]
            yield contents.row(
                label._replace(runs=label.runs + dfs[0]) if is_shared else label, cells
            )


def _df(settings: Settings, statistic: Statistic) -> tuple[Run, ...]:
    text = "; ".join(f"{each:.15g}" for each in statistic.df)
    return (Run(f" (df = {text})"),) if text and settings.df else ()


def _statistic(contents: Contents, code: str, statistic: Statistic, with_df: bool) -> Cell:
    if math.isnan(statistic.value):
        return Cell()
    figures = contents.settings.figures
    value = figures.exact(statistic.value) if code == "n" else figures.number(statistic.value)
    runs = (value, *contents.stars(statistic.p_value))
    if not math.isnan(statistic.error):
        runs += (Run(" ("), figures.number(statistic.error), Run(")"))
    return Cell(runs + _df(contents.settings, statistic) if with_df else runs)


def _notes(contents: Contents) -> Lines:
    settings, style = contents.settings, contents.style
    notes = [contents.settings.cell(_with_cutoffs(note, settings)) for note in settings.notes]
    if settings.notes_append or not notes:
        untested = [
            plain(f"{_subject(contents, number)} has no tests, and so no stars.")
            for number, column in enumerate(contents.columns, 1)
            if settings.stars and column.names and np.isnan(column.numbers[:, 3]).all()
        ]
        notes[:0] = [*style.legend(settings.stars, settings.figures), *untested]
    given = settings.notes_label
    label = style.notes_label if given is None else settings.cell(given)
    for number, note in enumerate(notes):
        yield contents.note(Cell() if number else label, note)


def failures(contents: Contents) -> Lines:
    """No layout leaves these out, since the table would pass for final without them."""
    for number, column in enumerate(contents.columns, 1):
        if column.failure:
            yield contents.note(Cell(), plain(f"{_subject(contents, number)} {column.failure}."))


def _subject(contents: Contents, number: int) -> str:
    return f"Model ({number})" if len(contents.columns) > 1 else "The fit"


def _with_cutoffs(note: str, settings: Settings) -> str:
    """In a note, [**] is the second cutoff as 5, [0.**] as 0.05, and [.**] as .05."""
    for count, cutoff in enumerate(settings.star_cutoffs, 1):
        for lead, scale in (("", 100), ("0.", 1), (".", 1)) if cutoff else ():
            figure = settings.figures._replace(initial_zero=lead != ".").exact(cutoff * scale)
            note = note.replace(f"[{lead}{'*' * count}]", figure.text)
    return note


PARTS: dict[str, Callable[[Contents], Lines]] = {
    "l": _caption,
    "d": _responses,
    "m": _methods,
    "c": _column_labels,
    "#": _model_numbers,
    "b": _object_names,
    "t": _coefficients,
    "o": _omitted,
    "a": _added,
    "s": _statistics,
    "n": _notes,
}
