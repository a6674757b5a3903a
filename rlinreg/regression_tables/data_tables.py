"""`stargazer` of a table of data: its columns' summary statistics, or else its contents."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rlinreg.errors import DataError, LimitError
from rlinreg.regression_tables import covariates
from rlinreg.regression_tables.cells import Cell, Row, Rule, plain
from rlinreg.regression_tables.settings import SUMMARY_STATISTICS, Settings

_MOST_CELLS = 100_000
_DESCRIBED = {"sd": "std", "p25": "25%", "median": "50%", "p75": "75%"}


def data_lines(table: pd.DataFrame, settings: Settings) -> list[Row | Rule]:
    if settings.summary:
        table = table.select_dtypes(["number", "bool"], exclude=["timedelta", "complex"])
    # As in R, the first of a list of labels heads the column of the rows' names.
    corner = plain("Statistic") if settings.summary else Cell()
    has_corner = settings.rownames and not (settings.summary or settings.flip)
    if has_corner and isinstance(given := settings.covariate_labels, list) and given:
        corner, settings.covariate_labels = settings.cell(given[0]), given[1:]

    every = covariates.numbered([str(name) for name in table.columns], {})
    shown = covariates.kept(covariates.ordered([every], settings), settings)
    if not shown:
        raise DataError("The table has no column to show. Summary statistics need one of numbers.")
    names = [
        settings.cell(given, each.names[0])
        for each, given in zip(shown, covariates.labels_of(shown, every, settings), strict=True)
    ]
    columns = [table.iloc[:, every.index(each)] for each in shown]
    if settings.summary:
        codes = _statistics(settings)
        headings = [plain(SUMMARY_STATISTICS[code]) for code in codes]
        cells = [_summary(column, codes, settings) for column in columns]
    elif len(table) * len(shown) > _MOST_CELLS:
        raise LimitError(f"The table has over {_MOST_CELLS:,} cells. Pass its head().")
    else:
        headings = [settings.cell(None, str(name)) for name in table.index]
        cells = [[_entry(value, settings) for value in column] for column in columns]

    grid = [(corner, *headings), *((name, *row) for name, row in zip(names, cells, strict=True))]
    if settings.summary == settings.flip:
        grid = list(zip(*grid, strict=True))
    first = int(not (settings.summary or settings.rownames))
    heading, *body = (Row(row[first], row[first + 1 :]) for row in grid)
    notes = [
        Row(settings.cell(note)._replace(span=len(grid[0]) - first), (), role="note")
        for note in settings.notes
    ]
    outer, inner = Rule.DOUBLE, Rule.SINGLE
    if settings.style == "qje":
        outer, inner = inner, outer
    return [outer, heading._replace(role="heading"), inner, *body, inner, *notes]


def _statistics(settings: Settings) -> list[str]:
    is_wanted = {
        "n": settings.nobs,
        **dict.fromkeys(("mean", "sd"), settings.mean_sd),
        **dict.fromkeys(("min", "max"), settings.min_max),
        **dict.fromkeys(("p25", "p75"), settings.iqr),
        "median": settings.median,
    }
    codes = settings.summary_stat or filter(is_wanted.get, SUMMARY_STATISTICS)
    return [code for code in codes if code not in settings.omit_summary_stat]


def _summary(column: pd.Series, codes: list[str], settings: Settings) -> list[Cell]:
    """Missing values are left out. As in R, quantiles of whole numbers have at most one decimal."""
    values, figures = column.dropna().astype(float), settings.figures
    described = values.describe()
    is_whole = bool((values == values.round()).all())

    def cell(code: str) -> Cell:
        if code == "n":
            return Cell((figures.exact(len(values)),))
        value = described[_DESCRIBED.get(code, code)]
        if math.isnan(value):
            return Cell()
        is_short = is_whole and code not in ("mean", "sd")
        run = figures.exact(round(value, 1)) if is_short else figures.number(value)
        return Cell((run,), decimal=True)

    return list(map(cell, codes))


def _entry(value: Any, settings: Settings) -> Cell:
    if pd.isna(value) is True:
        return Cell()
    if isinstance(value, bool | np.bool_):
        return plain(str(value).upper())
    if isinstance(value, int | np.integer):
        return Cell((settings.figures.exact(int(value)),), decimal=True)
    if not isinstance(value, float | np.floating):
        return settings.cell(None, str(value))
    write = settings.figures.exact if float(value).is_integer() else settings.figures.number
    return Cell((write(float(value)),), decimal=True)
