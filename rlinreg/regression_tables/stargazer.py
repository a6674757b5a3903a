"""`stargazer`, which lays out the parts, and notes where their numbers differ from R's."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from rlinreg.display.tables import CoefficientTests
from rlinreg.errors import LimitError, RlinregError
from rlinreg.inference.estimates import reported
from rlinreg.interface.dispatch import NoMethod
from rlinreg.interface.model import Model
from rlinreg.limits import NESTING
from rlinreg.porting import public
from rlinreg.regression_tables.cells import Kind, Row, Rule, Table
from rlinreg.regression_tables.columns import column_of
from rlinreg.regression_tables.data_tables import data_lines
from rlinreg.regression_tables.parts import PARTS, Contents, failures
from rlinreg.regression_tables.settings import Journal, Markup, Settings, read_settings
from rlinreg.regression_tables.writers.result import ModelTable, save, written

_R_DIGITS = 7
_HEADINGS = "ldmc#b"
_RULES = {"-": Rule.SINGLE, "=": Rule.DOUBLE}


@public
def stargazer(
    *fits: Any,
    type: Markup = "latex",
    title: str = "",
    style: Journal = "default",
    out: Any = None,
    out_header: bool = False,
    column_labels: Any = None,
    column_separate: Any = None,
    covariate_labels: Any = None,
    dep_var_caption: str | None = None,
    dep_var_labels: Any = None,
    dep_var_labels_include: bool = True,
    model_names: bool | None = None,
    model_numbers: bool | None = None,
    object_names: bool = False,
    multicolumn: bool = True,
    coef: Any = None,
    se: Any = None,
    t: Any = None,
    p: Any = None,
    t_auto: bool = True,
    p_auto: bool = True,
    ci: Any = False,
    ci_custom: Any = None,
    ci_level: Any = 0.95,
    ci_separator: str = ", ",
    apply_coef: Any = None,
    apply_se: Any = None,
    apply_t: Any = None,
    apply_p: Any = None,
    apply_ci: Any = None,
    keep: Any = None,
    omit: Any = None,
    omit_labels: Any = None,
    omit_yes_no: Any = ("Yes", "No"),
    order: Any = None,
    intercept_bottom: bool = True,
    intercept_top: bool = False,
    report: str = "vc*s",
    single_row: bool = False,
    no_space: bool = False,
    add_lines: Any = None,
    keep_stat: Any = None,
    omit_stat: Any = None,
    df: bool = True,
    summary: bool = True,
    summary_stat: Any = None,
    omit_summary_stat: Any = None,
    nobs: bool = True,
    mean_sd: bool = True,
    min_max: bool = True,
    median: bool = False,
    iqr: bool = False,
    flip: bool = False,
    rownames: bool = True,
    digits: float | None = 3,
    digits_extra: int = 2,
    decimal_mark: str = ".",
    digit_separator: str = ",",
    initial_zero: bool = True,
    star_char: Any = "*",
    star_cutoffs: Any = (0.1, 0.05, 0.01),
    notes: Any = None,
    notes_align: str | None = None,
    notes_append: bool = True,
    notes_label: str | None = None,
    table_layout: str | None = None,
    omit_table_layout: str | None = None,
    header: bool = True,
    label: str = "",
    float: bool = True,
    float_env: str = "table",
    table_placement: str = "!htbp",
    font_size: str | None = None,
    column_sep_width: str = "5pt",
    align: bool = False,
    escape: bool = True,
) -> ModelTable:
    """Models side by side, as "latex", "html", "markdown" or "text": R's `stargazer::stargazer`.

    Args:
        *fits: Fits and `coeftest` results, or lists of them. Or one pandas table, to summarise.
        type: The form of the result's text. `style` is a journal's layout.
        out: A path, or several, to write too. The extension chooses the form, and `out_header`
            makes each a whole document.
        title: The caption. The other headings are `dep_var_caption`, `dep_var_labels` and
            `column_labels`, each of which spans as many models as `column_separate` says.
            `dep_var_labels_include`, `model_names`, `model_numbers` and `object_names` turn
            headings on or off, and `multicolumn` lets neighbours share one.
        covariate_labels: A list for the rows that are shown, or a dict by name.
        se: For each model: standard errors, a covariance matrix, a function of the fit that gives
            either, text such as "HC3" or "~ firm", or None for its own. One function or text serves
            for all. F follows a covariance, and is left out beside bare errors. `coef`, `t` and `p`
            replace those numbers, and `t_auto` and `p_auto` let the tests follow replaced ones.
        ci: Whether to show intervals for errors, of coverage `ci_level` or else as in `ci_custom`.
            `ci_separator` stands between their ends.
        apply_coef: A function, such as `math.exp`, for each estimate and its interval. `apply_se`,
            `apply_t`, `apply_p` and `apply_ci` are for the other numbers.
        keep: Regular expressions for the rows to show. `omit` leaves rows out, and `order` puts
            them first. `omit_labels` adds a line of `omit_yes_no` for each entry of `omit`.
            `intercept_bottom` and `intercept_top` place the constant.
        report: Letters for the name (v), coefficient (c), stars (*), error (s), t and p.
            `single_row` and `no_space` make it tighter.
        keep_stat: Codes of the statistics to show, such as "n" and "rsq". `omit_stat` leaves some
            out, `df` shows their degrees of freedom, and `add_lines` has rows of your own.
        summary: For a table: False shows its contents, with `rownames`. `flip` transposes either.
        summary_stat: For a table: some of "n", "mean", "sd", "min", "p25", "median", "p75" and
            "max". Or use `omit_summary_stat`, `nobs`, `mean_sd`, `min_max`, `median` and `iqr`.
        digits: The decimals, with up to `digits_extra` more for a small number. `decimal_mark`,
            `digit_separator` and `initial_zero` say how numbers are written.
        star_cutoffs: The p-values that earn one more `star_char`.
        notes: Lines at the foot, with `notes_label` and `notes_align`. Unless `notes_append`, they
            replace the legend.
        table_layout: Letters for the parts and rules, in order. `omit_table_layout` drops some.
        label: For LaTeX, as are `header`, `float`, `float_env`, `table_placement`, `font_size`,
            `column_sep_width`, and `align`, which aligns numbers at the decimal mark.
        escape: False writes your own titles, labels and notes as LaTeX, HTML or Markdown.

    Returns:
        The table. Like a summary, it shows itself at a prompt and in a notebook, and a script
        prints it with `print`.

    >>> from rlinreg import data, lm, stargazer, vcovHC
    >>> fits = [lm(formula, data("mtcars")) for formula in ("mpg ~ wt", "mpg ~ wt + hp")]
    >>> stargazer(fits, type="text", se=vcovHC, table_layout="#-t", single_row=True)
    ... # doctest: +NORMALIZE_WHITESPACE
                    (1)               (2)
    --------------------------------------------
    wt       -5.344*** (0.738) -3.878*** (0.769)
    hp                         -0.032*** (0.009)
    Constant 37.285*** (2.427) 37.227*** (2.230)
    """
    given = dict(locals())
    try:
        return _table(_flattened(fits), given)
    except NoMethod as error:
        raise NoMethod(error.subject, "stargazer") from None


def _table(models: list[Any], given: dict[str, Any]) -> ModelTable:
    if not models:
        raise RlinregError("stargazer() needs at least one fit, such as one from lm().")
    settings = read_settings(given, len(models))
    is_data = isinstance(models[0], pd.DataFrame) and not isinstance(models[0], CoefficientTests)
    if is_data and len(models) == 1:
        lines, differences = data_lines(models[0], settings), list[str]()
    else:
        lines, differences = _model_lines(models, settings)
    widths = (sum(cell.span for cell in row.cells) for row in lines if isinstance(row, Row))
    width = max(widths, default=len(models))
    table = Table(settings.cell(settings.title), width, tuple(lines), tuple(differences))
    for path in settings.out:
        save(table, settings, path)
    return ModelTable(table, written(table, settings, settings.type))


def _model_lines(models: list[Any], settings: Settings) -> tuple[list[Row | Rule], list[str]]:
    """The lines, and how R's numbers in them differ."""
    contents = Contents([column_of(fit, at, settings) for at, fit in enumerate(models)], settings)
    parts = re.findall(".!?", settings.table_layout or contents.style.layout)
    layout = [part for part in parts if part[0] not in (settings.omit_table_layout or "")]
    lines = [*_lines(contents, layout), *failures(contents)]
    return lines, list(_departures(contents, layout, lines))


def _flattened(fits: Iterable[Any], depth: int = 0) -> list[Any]:
    if depth > NESTING:
        raise LimitError(f"The lists of fits are nested over {NESTING} deep. Pass one flat list.")
    models: list[Any] = []
    for each in fits:
        each = list(each.values()) if isinstance(each, dict) else each
        if isinstance(each, list | tuple):
            models += _flattened(each, depth + 1)
        else:
            models += reported(each) if isinstance(each, Model) else [each]
    return models


def _lines(contents: Contents, layout: list[str]) -> list[Row | Rule]:
    """The parts in the layout's order. A rule right after another needs a "!" to be drawn."""
    lines = list[Row | Rule]()
    for letter, *is_forced in map(list, layout):
        if letter in _HEADINGS:
            part = PARTS[letter](contents)
            lines += [row._replace(role="heading") if isinstance(row, Row) else row for row in part]
        elif letter in PARTS:
            lines += PARTS[letter](contents)
        elif is_forced or not lines or lines[-1] not in _RULES.values():
            lines.append(_RULES[letter])
    return lines


def _departures(contents: Contents, layout: list[str], lines: list[Row | Rule]) -> Iterator[str]:
    """How R's numbers differ. `layout` has the letters of the parts that gave the `lines`."""
    settings = contents.settings
    if "t" in layout and _coefficients_differ(contents):
        yield (
            "Tests and intervals are found before apply_coef. R finds them after."
            if settings.apply_coef
            else "Intervals follow confint(). R's stargazer uses the normal distribution."
        )
    if "s" in layout:
        yield from dict.fromkeys(
            statistic.note
            for column in contents.columns
            for code, statistic in column.statistics.items()
            if statistic.note and settings.shows_statistic(code)
        )
    runs = (run for row in lines if isinstance(row, Row) for cell in row.cells for run in cell.runs)
    if any(_is_rounded_in_r(r.text, settings.decimal_mark) for r in runs if r.kind is Kind.NUMBER):
        yield "R's stargazer loses the decimals past a number's seventh digit."


def _coefficients_differ(contents: Contents) -> bool:
    if all(each.numbers_in_r is None for each in contents.columns):
        return False
    in_r = [
        each if each.numbers_in_r is None else each._replace(numbers=each.numbers_in_r)
        for each in contents.columns
    ]
    return [*PARTS["t"](contents)] != [*PARTS["t"](Contents(in_r, contents.settings))]


def _is_rounded_in_r(number: str, mark: str) -> bool:
    whole, _, decimals = number.rpartition(mark)
    decimals = decimals.rstrip("0")
    digits = "".join(filter(str.isdigit, whole + decimals)).lstrip("0")
    return mark in number and bool(decimals) and len(digits) > _R_DIGITS
